"""Estimates with their intervals. Each statistic has an axis of its own."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewise.errors import InputError, check_choice
from edgewise.inference.groups.design import labels_of
from edgewise.report.plots import lettering as words
from edgewise.report.plots.canvas import BLUE, GREY, PALE, WIDTH, Canvas, mark_of
from edgewise.report.plots.lettering import LINE, SMALL
from edgewise.results import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PANELS = 48
MOST_NAMED = 100
_LOG_RATIO = 30
"""Positive numbers that span more than this factor go on a logarithmic axis."""


def numbers_of(rows: Sequence[Row]) -> np.ndarray:
    """Three arrays: the estimates, their lower limits and their upper limits."""
    keys = ("estimate", "conf_low", "conf_high")
    return np.array([[row.get(key) for row in rows] for key in keys], float)


def scale_for(values: np.ndarray, *, log: bool | None = None) -> tuple[bool, float, float]:
    """Whether an axis for these values is logarithmic, and its two ends."""
    finite = values[np.isfinite(values)]
    positive = finite[finite > 0]
    if log is None:
        log = 0 < len(positive) == len(finite) and finite.max() / _LOG_RATIO > finite.min()
    if log and len(positive):
        margin = max((math.log(positive.max()) - math.log(positive.min())) * 0.06, 0.1)
        return True, positive.min() / math.exp(margin), positive.max() * math.exp(margin)
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    margin = 0.07 * (high - low) if high - low > 1e-9 * abs(high) else abs(high) * 0.1 or 1.0
    return False, low - margin, high + margin


def set_scale(ax: Axes, values: np.ndarray, ticks: int, *, log: bool | None = None) -> bool:
    """Fit the horizontal axis to these values, and say whether it is logarithmic."""
    log, low, high = scale_for(values, log=log)
    ax.set(xscale="log" if log else "linear", xlim=(low, high))
    words.number_ticks(ax.xaxis, ticks)
    return log


def draw_intervals(
    ax: Axes, places: Any, numbers: np.ndarray, *, upright: bool = False, **style: Any
) -> Any:
    """Points with bars. What lies beyond the axis, such as 0 on a log scale, gets an arrowhead."""
    style = {"color": BLUE, "marker": "o", "markersize": 4.5, "linestyle": "none", **style}
    ends, places = ax.get_ylim() if upright else ax.get_xlim(), np.asarray(places, float)
    estimate, low, high = numbers.clip(*ends)

    def points(values: np.ndarray, kept: np.ndarray, **changes: Any) -> Any:
        pair = (places[kept], values[kept]) if upright else (values[kept], places[kept])
        return ax.plot(*pair, **(style | changes))[0]

    bars = ax.vlines if upright else ax.hlines
    bars(places, low, high, color=style["color"], linewidth=style["markersize"] / 3.5)
    for values, end, head in zip((low, high), ends, "v^" if upright else "<>", strict=True):
        if (values == end).any():
            points(values, values == end, marker=head, markerfacecolor="white", clip_on=False)
    return points(estimate, estimate == numbers[0])


def chosen(items: Sequence[Any], names: Sequence[str], terms: Any) -> list[Any]:
    """The items that ``terms`` picks by name, if they are few enough for a panel each."""
    if terms is not None:
        asked = terms if isinstance(terms, Iterable) and not isinstance(terms, str) else [terms]
        places = [check_choice("term", term, list(dict.fromkeys(names))) for term in asked]
        items = [x for term in places for x, name in zip(items, names, strict=True) if name == term]
    if not 0 < len(items) <= MOST_PANELS:
        raise InputError(
            f"A plot has 1 to {MOST_PANELS} panels, and this one would have {len(items):,}. "
            "Choose the statistics with terms=."
        )
    return list(items)


def strips(
    canvas: Canvas, rows: Sequence[Row], caption: str, reference: float | None, terms: Any
) -> None:
    """One strip for each row of a table, with its name to the left and its numbers to the right.

    On a narrow page both stand above it.
    """
    rows = chosen(rows, [row["term"] for row in rows], terms)
    notes = [_in_figures(row) for row in rows]
    margins = words.inches(row["term"] for row in rows) + 1.6
    width, height = max(WIDTH, margins + 3), 0.54 * len(rows) + 0.4
    stacked = canvas.most[0] < width
    height += 0.12 * len(rows) * stacked
    ticks = 5 if canvas.room(width, height)[0] > 4 else 2
    panels = canvas.panels(len(rows), 1, width, height)
    if stacked:  # so that each name lies nearer its own strip than the numbers of the last
        panels[0].figure.figure.set_layout_engine("constrained", h_pad=0.07)
    for ax, row, note in zip(panels, rows, notes, strict=True):
        numbers = numbers_of([row])
        ax.set_ylim(-1, 1)
        if stacked:
            ax.set_yticks([])
            figures = f": {note}".replace("\n", "; ") * bool(np.isfinite(numbers[0, 0]))
            ax.set_title(
                textwrap.fill(words.label(row["term"]) + figures, 70), loc="left", pad=0, **SMALL
            )
        else:
            words.name_ticks(ax.yaxis, [0], [row["term"]])
        ax.spines["left"].set_visible(False)
        if not np.isfinite(numbers[0, 0]):
            ax.set_xticks([])
            ax.spines["bottom"].set_visible(False)
            reason = words.label(row.get("method") or "undefined")
            ax.text(0, 0, reason, color=GREY, va="center", in_layout=False, **SMALL)
            continue
        # With 0 on every axis, a bar's length shows its precision.
        alike = numbers_of([x for x in rows if _statistic(x) == _statistic(row)])
        set_scale(ax, np.append(alike, [0, reference or 0]), ticks, log=False)
        if reference is not None:
            ax.axvline(reference, color=GREY, linestyle="--", linewidth=0.8)
        draw_intervals(ax, [0], numbers)
        if not stacked:
            beside: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
            ax.annotate(note, (1, 0.5), (14, 0), va="center", **beside, **SMALL)
    panels[-1].set_xlabel(caption, **SMALL)


def _statistic(row: Row) -> str:
    return row.get("statistic") or row["term"]


def _in_figures(row: Row) -> str:
    estimate, low, high = numbers_of([row])[:, 0]
    text = f"{words.number(estimate)} ({words.span(low, high)})"
    if row.get("p_value") is None:
        return text
    return f"{text}\n{words.p_text(row['p_value'], row.get('p_adjusted'))}"


def forest(
    canvas: Canvas,
    found: Mapping[str, Any],
    rows_of: Callable[[Any], Sequence[Row]],
    caption: str,
    terms: Any,
    groups: Any,
    *,
    shares: bool = False,
) -> None:
    """A panel for each statistic, with a line for each network. ``shares`` run from 0 to 1."""
    names, tables = list(found), {name: rows_of(x) for name, x in found.items()}
    labels = [""] * len(names) if groups is None else labels_of(groups, "groups", found, names)
    order = sorted(range(len(names)), key=lambda k: labels[k])
    names, kinds = [names[k] for k in order], np.array([labels[k] for k in order])
    by_term = [{row["term"]: row for row in tables[name]} for name in names]
    every = list(dict.fromkeys(term for table in by_term for term in table))
    shown = chosen(every, every, terms)
    most = 4 if len(names) <= 24 or len(names) > MOST_NAMED else 7
    least = max(1.5, words.inches(shown) + 0.25)
    most = max(1, int(min(most, (canvas.most[0] - words.inches(names) - 0.4) / least + 0.1)))
    lines = math.ceil(len(shown) / most)
    columns = math.ceil(len(shown) / lines)
    pitch = 0.22 if len(names) <= 24 else LINE * 1.05
    tall = pitch * len(names) + 0.8 if len(names) <= MOST_NAMED else 3.0
    wide = max(least, 3.6 / columns)
    size = wide * columns + words.inches(names) + 0.4, tall * lines + 0.3 * (groups is not None)
    named = canvas.room(*size)[1] / lines >= LINE * len(names) and len(names) <= MOST_NAMED
    panels = canvas.panels(len(shown), columns, *canvas.room(*size))
    for at, (ax, term) in enumerate(zip(panels, shown, strict=True)):
        numbers = numbers_of([table.get(term, {}) for table in by_term])
        handles = _forest_panel(ax, numbers, kinds, named, 2 if columns > 2 else 4, shares)
        expected = np.array([table.get(term, {}).get("expected") for table in by_term], float)
        if named and np.isfinite(expected).any():
            ax.plot(expected, range(len(names)), "|", color=GREY, markersize=7)
        words.title(ax, words.label(term))
        if at % columns == 0 and named:
            small = "small" if len(names) <= 24 else "x-small"
            words.name_ticks(ax.yaxis, range(len(names)), names, fontsize=small)
        elif at % columns == 0:
            ax.set_ylabel(f"{len(names):,} networks, ranked in each panel", **SMALL)
        if at == 0 and groups is not None:
            across = (canvas.room(*size)[0] - words.inches(names)) / (words.inches(labels) + 0.6)
            words.legend_above(ax, [*handles.values()], [*handles], 16, int(np.clip(across, 1, 4)))
    corner = panels[(lines - 1) * columns]
    corner.set_xlabel(f"{corner.get_xlabel()}\n{caption}".strip(), **SMALL)


def _forest_panel(
    ax: Axes, numbers: np.ndarray, groups: np.ndarray, named: bool, ticks: int, shares: bool
) -> dict[str, Any]:
    count = numbers.shape[1]
    places = np.arange(count) if named else np.argsort(np.lexsort((-numbers[0], groups)))
    ax.set(ylim=(count - 0.4, -0.6), yticks=[])
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x", color=PALE, linewidth=0.6)
    positive = numbers[numbers > 0]
    wide = not (numbers < 0).any() and scale_for(positive)[0]
    wide = wide and bool(np.median(positive) < 0.15 * positive[np.isfinite(positive)].max())
    if shares:
        set_scale(ax, np.array([0.0, 1.0]), 4, log=False)
    elif set_scale(ax, numbers, ticks + wide, log=wide):
        ax.set_xlabel("log scale", **SMALL)
    for place in places[np.isnan(numbers[0])] if named else ():
        across = ax.get_yaxis_transform()
        ax.text(0.02, place, "no value", transform=across, va="center", color=GREY, size="x-small")
    size = 4.5 if count <= 24 else 3.2 if named else 1.5
    return {
        group: draw_intervals(
            ax, places[groups == group], numbers[:, groups == group], markersize=size, **mark_of(k)
        )
        for k, group in enumerate(dict.fromkeys(groups.tolist()))
    }
