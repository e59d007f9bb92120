"""Values that scatter: draws under a null, and the networks of a study."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewise.inference.dependence.exchangeability import ExchangeabilityTest
from edgewise.inference.groups.results import GroupComparison
from edgewise.inference.nulls import NullTest
from edgewise.network import Network
from edgewise.report.plots import differences, forests
from edgewise.report.plots import lettering as words
from edgewise.report.plots.canvas import BLUE, GREY, INK, RED, SKY, Canvas, mark_of
from edgewise.report.plots.forests import chosen, scale_for, set_scale
from edgewise.report.plots.lettering import PLAIN, SMALL
from edgewise.results import Row, items_of
from edgewise.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _grid(canvas: Canvas, count: int, width: float, height: float) -> list[Axes]:
    columns = math.ceil(count / math.ceil(count / max(1, int(9 / width))))
    lines = math.ceil(count / columns)
    return canvas.panels(count, columns, max(4.2, width * columns), max(2.9, height * lines))


def nulls(canvas: Canvas, tests: Sequence[NullTest], *, terms: Any = None) -> None:
    """For each statistic, its values under the null and the value observed."""
    tests = chosen(tests, [test.term for test in tests], terms)
    for ax, test in zip(_grid(canvas, len(tests), 3.0, 2.4), tests, strict=True):
        _null_panel(ax, test.draws, test.estimate, test.term)
        words.title(
            ax, f"{test.method.capitalize()}\n{words.p_text(test.p_value, test.p_adjusted)}"
        )


def relabellings(canvas: Canvas, test: ExchangeabilityTest) -> None:
    """The test's statistic under random relabellings, and as observed."""
    ax = canvas.panel(4.4, 2.9)
    _null_panel(ax, test.draws, test.statistic, "Largest standardised count of consecutive links")
    words.title(ax, f"Nodes relabelled at random\n{words.p_text(test.p_value)}: {test.verdict}")


def _null_panel(ax: Axes, draws: np.ndarray, observed: float, name: str) -> None:
    draws = draws[np.isfinite(draws)]
    set_scale(ax, np.append(draws, observed), 4, log=False)
    low, high = ax.get_xlim()
    values, counts = np.unique(
        draws.round(12 - math.floor(math.log10(high - low))), return_counts=True
    )
    if len(values) > 40:
        counts, edges = np.histogram(draws, _edges(values))
        ax.stairs(counts, edges, fill=True, facecolor=SKY, edgecolor=BLUE, linewidth=0.6)
    elif len(values):
        width = np.diff(values).min(initial=(high - low) / 15)
        ax.bar(values, counts, 0.8 * width, color=SKY, edgecolor=BLUE, linewidth=0.6)
    ax.set(ylim=(0, 1.18 * counts.max(initial=1)), ylabel=counted(len(draws), "null draw"))
    words.number_ticks(ax.yaxis, 4, whole=True)
    ax.set_xlabel(words.label(name), **SMALL)
    if not np.isfinite(observed):
        ax.text(0.5, 0.93, "No finite observed value", transform=ax.transAxes, ha="center", **SMALL)
        return
    ax.axvline(observed, color=RED, linewidth=1.4)
    left = observed > (low + high) / 2
    ax.annotate(
        "Observed",
        (observed, 0.99),
        (-4 if left else 4, 0),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="right" if left else "left",
        va="top",
        color=RED,
        **SMALL,
    )


def _edges(values: np.ndarray) -> np.ndarray:
    """About 25 bins. Where the values lie on a lattice, each bin holds as many of its points."""
    step, extent = np.median(np.diff(values)), values[-1] - values[0]
    width = step * math.ceil(extent / 25 / step)
    return values[0] - step / 2 + width * np.arange(math.floor((extent + step) / width) + 2)


def groups(canvas: Canvas, found: Sequence[GroupComparison], *, terms: Any = None) -> None:
    """For each statistic, the networks of each group, their clusters' means and the group's."""
    found = chosen(found, [one.term for one in found], terms)
    if found[0].slope:
        for ax, one in zip(_grid(canvas, len(found), 3.0, 2.8), found, strict=True):
            _slope(ax, one)
        return
    levels = found[0].levels
    turned = words.inches(levels) > 1.0
    width = max(2.2, 0.6 + len(levels) * (0.4 if turned else max(0.5, words.inches(levels) + 0.1)))
    panels = _grid(canvas, len(found), width, 2.6 + turned * words.inches(levels))
    for ax, one in zip(panels, found, strict=True):
        for place in range(len(levels)):
            _group(ax, one, place)
        _, low, high = scale_for(np.append(one.values, one.means), log=False)
        ax.set(xlim=(-0.6, len(levels) - 0.4), ylim=(low, high))
        words.name_ticks(ax.xaxis, range(len(levels)), levels, rotation=90 if turned else 0)
        _heading(ax, one)


def comparison(canvas: Canvas, found: Sequence[GroupComparison], *, terms: Any = None) -> None:
    """The curves, if there are any; else the groups."""
    (groups if found[0].densities is None else differences.curves)(canvas, found, terms=terms)


def _heading(ax: Axes, found: GroupComparison) -> None:
    words.number_ticks(ax.yaxis, 5)
    name = words.label(found.term) + ("" if found.densities is None else ", area")
    words.title(ax, f"{textwrap.fill(name, 30)}\n{words.p_text(found.p_value, found.p_adjusted)}")
    if found.covariates:
        ax.set_ylabel("Points as observed, line adjusted")


def _slope(ax: Axes, found: GroupComparison) -> None:
    numbers = np.array(found.groups).astype(float)
    ax.plot(numbers, found.values, linestyle="none", markersize=4, mew=0, **mark_of(0))
    ax.plot(np.array(found.levels).astype(float), found.means, color=INK, linewidth=1.3)
    set_scale(ax, numbers, 5, log=False)
    ax.set_xlabel(words.label(found.contrast.removeprefix("slope").removeprefix(" on ")), **PLAIN)
    _heading(ax, found)


def _group(ax: Axes, found: GroupComparison, place: int) -> None:
    """Each cluster has a column of its own, so that repeated visits are seen as such."""
    members = (np.array(found.groups) == found.levels[place]) & np.isfinite(found.values)
    values = found.values[members]
    units = np.arange(len(found.values)) if found.clusters is None else np.array(found.clusters)
    unit = np.unique(units[members], return_inverse=True)[1]
    sizes = np.bincount(unit)
    x = place + 0.64 * ((np.arange(len(sizes)) + 0.5) / max(len(sizes), 1) - 0.5)
    style = {"linestyle": "none", "markeredgewidth": 0, **mark_of(place)}
    if found.clusters is not None:
        ax.plot(x[unit], values, markersize=2.8, alpha=0.45, **style)
    ax.plot(x, np.bincount(unit, values) / sizes, markersize=5.5 if len(x) < 30 else 3, **style)
    ax.hlines(found.means[place], place - 0.4, place + 0.4, color=INK, linewidth=1.3, zorder=3)


def sizes(canvas: Canvas, nets: Mapping[str, Network]) -> None:
    """Each network's links against its nodes."""
    nodes = [sum(x.shape) if x.kind == "bipartite" else x.shape[0] for x in nets.values()]
    links = np.array([net.n_links for net in nets.values()], float)
    ax = canvas.panel()
    ax.plot(nodes, links, "o", color=BLUE, markersize=4.5, markeredgecolor="white", mew=0.4)
    set_scale(ax, np.array(nodes, float), 5)
    log, low, high = scale_for(links)
    ax.set(yscale="log" if log else "linear", ylim=(low, high), xlabel="Nodes", ylabel="Links")
    words.number_ticks(ax.yaxis, 5, whole=True)
    ax.set_title(counted(len(nets), "network"), loc="left", color=GREY, **SMALL)


def effect_sizes(
    canvas: Canvas, found: Mapping[str, Any], *, terms: Any = None, groups: Any = None
) -> None:
    """Each network's distance from its null."""
    tests = [x for one in found.values() for x in items_of(one)]
    terms = terms or list({x.term: x for x in tests if np.isfinite(x.effect_size)}) or None
    caption = "Effect size\nBars: 95% of null draws"
    forests.forest(
        canvas, found, lambda x: list(map(_against_null, items_of(x))), caption, terms, groups
    )


def _against_null(test: NullTest) -> Row:
    """The effect size, and the middle of the null draws on the same scale."""
    low = high = None
    if np.isfinite(test.effect_size) and test.null_sd > 0:
        middle = np.quantile(test.draws[np.isfinite(test.draws)], [0.025, 0.975])
        low, high = (middle - test.null_mean) / test.null_sd
    return {"term": test.term, "estimate": test.effect_size, "conf_low": low, "conf_high": high}
