"""Estimates, tests and differences, as forests of intervals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from edgewise.inference.comparison.differences import Comparison
from edgewise.inference.groups.results import Contrast
from edgewise.intervals.estimates import Estimate, Test
from edgewise.report.plots import forests, lettering
from edgewise.report.plots.canvas import Canvas
from edgewise.results import items_of


def estimates(canvas: Canvas, items: Sequence[Estimate], *, terms: Any = None) -> None:
    """A strip for each; estimates of one term are taken for those of several networks."""
    if len({x.term for x in items}) == 1 < len(items):
        by_network(canvas, {str(k): x for k, x in enumerate(items, 1)}, terms=terms)
    else:
        forests.strips(canvas, [x.rows()[0] for x in items], _caption(items), None, terms)


def _caption(items: Sequence[Estimate], gap: str = " ") -> str:
    levels = " or ".join(dict.fromkeys(lettering.percent(x.level) for x in items))
    return f"Estimate and{gap}{levels} interval"


def tests(canvas: Canvas, tests: Sequence[Test], *, terms: Any = None) -> None:
    """Each tested estimate beside its null value."""
    nulls = {test.null for test in tests}
    null = nulls.pop() if len(nulls) == 1 else None
    caption = _caption([x.tested for x in tests]) + ("" if null is None else "; dashed: the null")
    forests.strips(canvas, [x.rows()[0] for x in tests], caption, null, terms)


def differences(canvas: Canvas, items: Sequence[Comparison], *, terms: Any = None) -> None:
    """Differences between two networks."""
    caption = f"First less second, with {lettering.percent(items[0].first.level)} interval"
    forests.strips(canvas, [x.rows()[0] for x in items], caption, 0, terms)


def contrasts(canvas: Canvas, items: Sequence[Contrast], *, terms: Any = None) -> None:
    """Differences between groups, or slopes."""
    items = forests.chosen(items, [x.term for x in items], terms)
    pairs = [pair for x in items for pair in getattr(x, "pairwise", None) or [x]]
    what = "Slope" if getattr(items[0], "slope", False) else "Difference of means"
    rows, caption = [x.rows()[0] for x in pairs], f"{what}, with its interval"
    if len({x.contrast for x in pairs}) == 1:
        caption += "\n" + lettering.label(pairs[0].contrast)
    else:
        rows = [x | {"statistic": x["term"], "term": f"{x['term']}: {x['contrast']}"} for x in rows]
    forests.strips(canvas, rows, caption, 0, None)


def by_network(
    canvas: Canvas, found: Mapping[str, Any], *, terms: Any = None, groups: Any = None
) -> None:
    """A panel for each statistic, with a line for each network."""
    caption = _caption([x for one in found.values() for x in items_of(one)], "\n")
    forests.forest(canvas, found, lambda x: x.rows(), caption, terms, groups)
