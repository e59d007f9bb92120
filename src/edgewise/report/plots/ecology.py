"""Rarefaction curves, completeness, modules, roles and turnover."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from edgewise.errors import InputError
from edgewise.inference.ecology.completeness import Completeness
from edgewise.inference.ecology.modules import Modules
from edgewise.inference.ecology.nodes import Nodes
from edgewise.inference.ecology.rarefaction import Rarefaction
from edgewise.inference.ecology.turnover import Turnover, Turnovers
from edgewise.inference.groups.design import labels_of
from edgewise.measures.nodes import CONNECTOR_C, HUB_Z
from edgewise.notes import option
from edgewise.report.plots import forests, matrices
from edgewise.report.plots import lettering as words
from edgewise.report.plots.appearance import PLAINLY, Appearance
from edgewise.report.plots.canvas import BLUE, COLOURS, GREY, RED, WIDTH, Canvas, mark_of
from edgewise.results import Row

_MOST_NAMED = 8


def rarefaction(canvas: Canvas, found: Rarefaction, *, terms: Any = None) -> None:
    """Each statistic against effort, with its band."""
    names = forests.chosen(found.tables[0].terms, found.tables[0].terms, terms)
    columns = min(len(names), 3)
    size = min(WIDTH, 4.4 * columns), 2.6 * -(-len(names) // columns)
    for ax, term in zip(canvas.panels(len(names), columns, *size), names, strict=True):
        mean, low, high = forests.numbers_of([x[term].rows()[0] for x in found.tables])
        ax.fill_between(found.efforts, low, high, color=BLUE, alpha=0.18, linewidth=0)
        ax.plot(found.efforts, mean, color=BLUE, marker="o", markersize=3)
        ax.set_xlabel(f"{found.effort_unit.capitalize()}s")
        ax.set_ylabel(words.label(term), **words.PLAIN)
        words.number_ticks(ax.xaxis, 4, whole=True)


def curves_by_network(
    canvas: Canvas, found: Mapping[str, Rarefaction], *, terms: Any = None, groups: Any = None
) -> None:
    """Each statistic against effort, with a line for each network."""
    every = list(dict.fromkeys(term for x in found.values() for term in x.tables[0].terms))
    names, units = forests.chosen(every, every, terms), {x.effort_unit for x in found.values()}
    if len(units) > 1:
        raise InputError("These networks count their effort in different units. Draw each alone.")
    labels = [*found] if len(found) <= len(COLOURS) else [""] * len(found)
    labels = labels if groups is None else list(labels_of(groups, "groups", found, [*found]))
    kinds, columns = sorted(set(labels)), min(len(names), 3)
    size = min(WIDTH, 4.6 * columns), 2.8 * -(-len(names) // columns) + 0.2 * len(kinds)
    panels, lines = canvas.panels(len(names), columns, *size), {}
    for ax, term in zip(panels, names, strict=True):
        for kind, own in zip(labels, found.values(), strict=True):
            means = [x[term].estimate if term in x else np.nan for x in own.tables]
            style: dict[str, Any] = mark_of(kinds.index(kind)) | {
                "markevery": [-1],
                "ms": 3.5,
                "lw": 0.9,
            }
            (lines[kind],) = ax.plot(own.efforts, means, **style)
        ax.set_xlabel(f"{min(units).capitalize()}s")
        ax.set_ylabel(words.label(term), **words.PLAIN)
        words.number_ticks(ax.xaxis, 4, whole=True)
    if kinds[1:]:
        across = max(1, int(3.5 / (words.inches(kinds) + 0.6)))
        words.legend_above(panels[0], [lines[x] for x in kinds], kinds, 2, ncols=across)


def shares_seen(found: Completeness) -> list[Row]:
    """The coverage, and the number seen of each thing over its estimate."""
    ends = {"estimate": "estimate", "conf_low": "conf_high", "conf_high": "conf_low"}
    return [found[0].rows()[0]] + [
        {"term": x.term, "count": x.count}
        | {k: x.count / getattr(x, end) for k, end in ends.items()}
        for x in found
        if x.count
    ]


def completeness(
    canvas: Canvas, found: Completeness, *, names: Mapping[str, str] | None = None
) -> None:
    """The share of each that was seen, with its interval. ``names`` may rename the terms."""
    rows = shares_seen(found)
    seen = (f"{(names or {}).get(x['term'], x['term'])} ({x['count']:,} seen)" for x in rows[1:])
    ax = _shares(canvas, ["interactions (coverage)", *seen], forests.numbers_of(rows))
    ax.set_xlabel(f"Share seen, with {words.percent(found[0].level)} interval")


def turnover(canvas: Canvas, found: Turnover) -> None:
    """Each term with its interval, above what sampling alone would give."""
    ax = _shares(canvas, found.terms, forests.numbers_of(found.rows()))
    label = f"Turnover, with {words.percent(found[0].level)} interval"
    if np.isfinite(found.expected).any():
        expected = np.array([found.expected, found.expected, found.expected_high])
        forests.draw_intervals(ax, np.arange(len(found)) + 0.25, expected, color=GREY, marker="s")
        label += "\nGrey: from sampling alone"
    ax.set_xlabel(label)


def _shares(canvas: Canvas, names: list[str], numbers: np.ndarray) -> Any:
    ax = canvas.panel(5.2, 0.4 * len(names) + 0.9)
    ax.set(xlim=(-0.02, 1.02), ylim=(len(names) - 0.4, -0.5))
    forests.draw_intervals(ax, np.arange(len(names)), numbers)
    words.name_ticks(ax.yaxis, np.arange(len(names)), names)
    return ax


def modules(
    canvas: Canvas, found: Modules, *, bins: int | None = None, appearance: Appearance = PLAINLY
) -> None:
    """The matrix ordered by module, with a frame around each."""
    from matplotlib.patches import Rectangle

    sides = [np.where(x < 0, found.k, x) for x in (found.row_labels, found.column_labels)]
    ax = matrices.sorted_matrix(canvas, found.network, sides, True, bins, appearance)
    heights, widths = (np.bincount(x, minlength=found.k)[: found.k] for x in sides)
    for k in range(min(found.k, 200)):
        corner = widths[:k].sum(), heights[:k].sum()
        ax.add_patch(Rectangle(corner, widths[k], heights[k], fill=False, color=RED, linewidth=0.9))


def roles(canvas: Canvas, found: Nodes, *, italic: bool | str = False) -> None:
    """The c-z plot. The nodes that stand out most are named in the margin."""
    if "c" not in found or "z" not in found or np.isnan(found["c"]).all():
        raise InputError("These nodes have no c and z, so there is nothing to plot. See the notes.")
    c, z, net = found["c"], found["z"], found.network
    furthest = np.argsort(-np.nan_to_num(np.maximum(c / CONNECTOR_C, z / HUB_Z)), kind="stable")
    named = [k for k in furthest[:_MOST_NAMED] if c[k] > CONNECTOR_C or z[k] > HUB_Z]
    named.sort(key=lambda k: (z[k], -c[k]))
    names = words.labels(found["node"][named].tolist())
    ax = canvas.panel(max(4.6, 3.0 + words.inches(names)), 3.6)
    sides = np.arange(len(c)) >= net.shape[0]
    style: dict[str, Any] = {"ls": "none", "ms": 4, "alpha": 0.7, "rasterized": len(c) > 2000}
    marks = [ax.plot(c[sides == k], z[sides == k], **style, **mark_of(k))[0] for k in (0, 1)]
    if sides.any():
        words.legend_above(ax, marks, [x[1] for x in words.side_nouns(net)], 2, ncols=2)
    ax.axvline(CONNECTOR_C, color=GREY, linewidth=0.7, linestyle="--")
    ax.axhline(HUB_Z, color=GREY, linewidth=0.7, linestyle="--")
    ax.set(
        xlim=(-0.03, 1.03), xlabel="c: links across modules", ylabel="z: links within its module"
    )
    words.number_ticks(ax.xaxis)
    words.number_ticks(ax.yaxis, 6)
    leader = {"arrowstyle": "-", "color": GREY, "lw": 0.4, "relpos": (0, 0.5), "shrinkB": 2}
    for rank, (k, name) in enumerate(zip(named, names, strict=True)):
        place = 1.04, (rank + 1) / (len(named) + 0.5)
        style = {"textcoords": "axes fraction", "va": "center", "arrowprops": leader, **words.SMALL}
        ax.annotate(name, (c[k], z[k]), place, **style, **Appearance(italic).slant(int(sides[k])))


def seen_by_network(
    canvas: Canvas, found: Mapping[str, Completeness], *, terms: Any = None, groups: Any = None
) -> None:
    """The shares that were seen, with a line for each network."""
    caption = f"Share seen, {words.percent(next(iter(found.values())).level)} interval"
    forests.forest(canvas, found, shares_seen, caption, terms, groups, shares=True)


def turnover_matrix(canvas: Canvas, found: Turnovers, *, terms: Any = "whole") -> None:
    """One term for each two webs, with alike webs side by side. A pair with no value is white."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    every = next(iter(found.values())).terms
    term, *others = forests.chosen(every, every, terms)
    if others:
        raise InputError(f"A matrix shows one term. For several, give {option('style', 'forest')}.")
    names = list(dict.fromkeys(x for pair in found.pairs.values() for x in pair))
    places, cells = {x: k for k, x in enumerate(names)}, np.full((len(names),) * 2, np.nan)
    for key, own in found.items():
        i, j = (places[x] for x in found.pairs[key])
        cells[i, j] = cells[j, i] = own[term].estimate
    order = leaves_list(
        linkage(np.nan_to_num(cells[np.triu_indices(len(names), 1)], nan=1), "average")
    )
    shown = [names[k] for k in order] if len(names) <= matrices.MOST_NAMED else None
    ax, _ = matrices.named_frame(canvas, cells.shape, [shown, shown])
    ordered = np.ma.masked_invalid(cells[np.ix_(order, order)])
    matrices.paint(ax, ordered, cells.shape, f"Turnover ({term})")


def turnover_by_pair(
    canvas: Canvas, found: Mapping[str, Turnover], *, terms: Any = None, groups: Any = None
) -> None:
    """Each term, with a line for each pair of webs."""
    caption = f"Estimate and\n{words.percent(next(iter(found.values())).level)} interval"
    caption += "\nGrey: sampling alone" * any(np.isfinite(x.expected).any() for x in found.values())
    forests.forest(canvas, found, Turnover.rows, caption, terms, groups, shares=True)
