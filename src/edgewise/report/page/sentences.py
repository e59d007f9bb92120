"""Findings in plain words. Each says no more than its interval or test shows."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from edgewise.report.page.content import Report, Section
from edgewise.report.page.terms import spoken
from edgewise.report.plots.lettering import number, p_text, percent, span
from edgewise.text import joined

_MOST_NAMED, _MOST_LEADING = 3, 2
ONE_AT_A_TIME = "The p-values are adjusted for the number of statistics; the intervals are not."


def quoted(names: Sequence[str]) -> str:
    """Users' names in a sentence."""
    return joined([f"“{name}”" for name in names])


def range_of(values: Any) -> str:
    """``1 to 2``."""
    low, high = number(min(values)), number(max(values))
    return low if low == high else f"{low} to {high}"


def interval(found: Any, level: float) -> str:
    """``95% interval 1 to 2``."""
    limits = span(found.conf_low, found.conf_high)
    return limits if math.isnan(found.conf_low) else f"{percent(level)} interval {limits}"


def share(value: float) -> str:
    """A share, as a percentage."""
    return f"{number(100 * value)}%"


def shares(found: Any) -> str:
    """`interval`, in percentages."""
    if math.isnan(found.conf_low):
        return "no interval"
    return f"{percent(found.level)} interval {share(found.conf_low)} to {share(found.conf_high)}"


def _p_value(test: Any) -> float:
    return test.p_value if test.p_adjusted is None else test.p_adjusted


def needs_dates(p_independent: float) -> str:
    """Why a table of counts leaves a question open."""
    return (
        "needs dates: bursts of visits alone could give it (if all visits were independent, "
        f"{p_text(p_independent)})"
    )


def is_clear(test: Any, level: float) -> bool:
    """Whether a test rejects at this level, after any adjustment."""
    return _p_value(test) <= 1 - level + 1e-12


def differences(
    section: Section, found: Sequence[Any], whom: str, report: Report, told: Callable[[Any], str]
) -> None:
    """Each difference as it is ``told``, the clearest first. The page opens with the first few."""
    level, sides = report.level, report.sides
    tested = sorted((x for x in found if not math.isnan(x.p_value)), key=lambda x: x.p_value)
    clear = [x for x in tested if is_clear(x, level)]
    lines, unclear = list(map(told, tested)), [x for x in tested if not is_clear(x, level)]
    if unclear:
        names = [spoken(x.term, sides) for x in unclear]
        which = joined(names, "or")
        if names[_MOST_NAMED:]:
            which = f"{'the other' if clear else 'any of the'} {len(names)} statistics"
        least = p_text(unclear[0].p_value, unclear[0].p_adjusted)
        lines.insert(
            len(clear),
            f"The {whom} do not differ clearly in {which} ({'smallest ' * bool(names[1:])}{least})"
            ". That does not show that they are alike: the intervals say how large a difference "
            "could be.",
        )
    section.lead(*lines[:_MOST_LEADING])
    section.findings += lines[_MOST_LEADING:]
    if hints := [spoken(x.term, sides) for x in unclear if x.p_value <= 1 - level]:
        section.findings.append(
            f"Tested alone, {joined(hints)} would count as differing; but with {len(tested)} "
            "statistics tried, that could be chance."
        )


def gap(
    term: str, found: Any, names: Sequence[str], values: Sequence[float], report: Report
) -> str:
    """One difference with its interval. It has a direction only if it is clear."""
    (a, b), (x, y) = names, map(number, values)
    told = f"{x} in “{a}” and {y} in “{b}”, with no clear difference"
    if is_clear(found, report.level):
        way = "higher" if found.estimate > 0 else "lower"
        told = f"{way} in “{a}” than in “{b}”: {x} against {y}"
    return (
        f"{spoken(term, report.sides)} is {told} (difference {number(found.estimate)}, "
        f"{interval(found, report.level)}; {p_text(found.p_value, found.p_adjusted)})."
    )
