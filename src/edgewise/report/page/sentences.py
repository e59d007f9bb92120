"""Findings in plain words. Each says no more than its interval or test shows."""

import math
from collections.abc import Sequence
from typing import Any

from edgewise.report.page.terms import Sides, spoken
from edgewise.report.plots.lettering import number, p_text, percent, span

ONE_AT_A_TIME = "The p-values are adjusted for the number of statistics; the intervals are not."


def joined(parts: Sequence[str], word: str = "and") -> str:
    """``a, b and c``."""
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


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
        return "too few data for an interval"
    return f"{percent(found.level)} interval {share(found.conf_low)} to {share(found.conf_high)}"


def _p_value(test: Any) -> float:
    return test.p_value if test.p_adjusted is None else test.p_adjusted


def is_clear(test: Any, level: float) -> bool:
    """Whether a test rejects at this level, after any adjustment."""
    return _p_value(test) <= 1 - level + 1e-12


def unclear_differences(found: Sequence[Any], whom: str, level: float, sides: Sides) -> list[str]:
    """The sentences for the differences that a test does not show."""
    tested = [one for one in found if not math.isnan(one.p_value)]
    if not (unclear := [one for one in tested if not is_clear(one, level)]):
        return []
    least, names = (
        min(unclear, key=_p_value),
        joined([spoken(x.term, sides) for x in unclear], "or"),
    )
    lines = [
        f"The {whom} do not differ clearly in {names} "
        f"({'smallest ' * (len(unclear) > 1)}{p_text(least.p_value, least.p_adjusted)}). That "
        "does not show that they are alike: the intervals say how large a difference could be."
    ]
    if hints := [spoken(x.term, sides) for x in unclear if x.p_value <= 1 - level]:
        lines.append(
            f"Tested alone, {joined(hints)} would count as differing; but with {len(tested)} "
            "statistics tried, that could be chance."
        )
    return lines


def gap(
    found: Any,
    names: Sequence[str],
    values: Sequence[float],
    level: float,
    sides: Sides,
) -> str:
    """The end of a sentence on one clear difference."""
    way, p = "higher" if found.estimate > 0 else "lower", p_text(found.p_value, found.p_adjusted)
    return (
        f"{spoken(found.term, sides)} is {way} in “{names[0]}” than in “{names[1]}”: "
        f"{number(values[0])} against {number(values[1])} "
        f"(difference {number(found.estimate)}, {interval(found, level)}; {p})."
    )
