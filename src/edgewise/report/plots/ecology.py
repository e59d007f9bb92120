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
from edgewise.inference.ecology.turnover import Turnover
from edgewise.measures.nodes import CONNECTOR_C, HUB_Z
from edgewise.report.plots import forests, matrices
from edgewise.report.plots import lettering as words
from edgewise.report.plots.appearance import PLAINLY, Appearance
from edgewise.report.plots.canvas import BLUE, GREY, RED, WIDTH, Canvas, mark_of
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


def turnover_by_pair(
    canvas: Canvas, found: Mapping[str, Turnover], *, terms: Any = None, groups: Any = None
) -> None:
    """Each term, with a line for each pair of webs."""
    caption = f"Estimate and\n{words.percent(next(iter(found.values())).level)} interval"
    caption += "\nGrey: sampling alone" * any(np.isfinite(x.expected).any() for x in found.values())
    forests.forest(canvas, found, Turnover.rows, caption, terms, groups, shares=True)
