"""The differences of two tables of estimates: their limits, their tests, and one overall test."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from edgewise.analysis import ByPair, of_both
from edgewise.errors import InputError
from edgewise.inference import p_values
from edgewise.intervals.estimates import Estimate, Estimates, a_test
from edgewise.intervals.jackknife import as_correlation
from edgewise.intervals.limits import Intervals, Limits, Numbers, quietly
from edgewise.methods import Step, step
from edgewise.notes import Note
from edgewise.results import NUMBER_COLUMNS, Result, Row, Table, items_of, row, some
from edgewise.text import counted, percent

_RIDGE = 0.1
_LEAST_KEPT = 1e-12
"""So that rounding alone makes no difference between a network and itself."""
_MOSTLY_APART = 0.7
"""With less of their variance kept, differences do not move together as the estimates do."""
_INDEPENDENT = step("The two sets of estimates were taken as independent.")


class Differences(Limits):
    """First less second, by the method of variance estimates recovery (Zou and Donner 2008).

    Each limit is built from the two estimates' own limits, so it keeps their skew. Where they have
    a ``covariance``, what they share cancels, and the limits come that much nearer to Student's.
    """

    @quietly
    def __init__(
        self,
        first: Intervals,
        second: Intervals,
        covariance: Numbers = 0.0,
        most_df: Numbers = np.inf,
    ) -> None:
        self._first, self._second = first, second
        self.estimate = first.estimate - second.estimate
        self._apart = np.hypot(first.std_error, second.std_error) + 0 * self.estimate
        self.kept = np.nan_to_num(1 - 2 * covariance / self._apart**2, nan=1).clip(0, 2)
        """The variance, as a share of that between independent estimates."""
        self.std_error = self._apart * np.sqrt(self.kept)
        a, b = (((x.below + x.above) / 2) ** 2 for x in (first, second))
        welch = (a + b) ** 2 / (a**2 / first.df + b**2 / second.df)
        alike = first.scale.is_plain == second.scale.is_plain
        df = np.where(alike & (welch > 0), welch, np.minimum(first.df, second.df))
        self.df = np.minimum(df, most_df)

    def limit(self, score: Numbers) -> Numbers:
        a, b, own = self._first, self._second, np.minimum(self.kept, 1)
        distance = np.hypot(a.reach(score) - a.estimate, b.reach(-score) - b.estimate)
        distance = np.hypot(own**0.5 * distance, (1 - own) ** 0.5 * score * self._apart)
        distance = distance * np.sqrt(np.maximum(self.kept, _LEAST_KEPT))
        return np.where(score == 0, self.estimate, self.estimate + np.copysign(distance, score))


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """The first network's statistic less the second's. ``first`` and ``second`` are Estimates.

    At a common effort they are the standardised values, and ``observed`` has the two as they are.
    """

    term: str
    estimate: float
    std_error: float
    conf_low: float
    conf_high: float
    p_value: float
    method: str
    first: Estimate
    second: Estimate
    p_adjusted: float | None = None
    """The p-value adjusted for the other statistics of its table."""
    notes: tuple[Note, ...] = ()
    observed: tuple[float, float] | None = None

    def rows(self) -> list[Row]:
        more = {name: getattr(self, name) for name in NUMBER_COLUMNS}
        more |= {"first": self.first.estimate, "second": self.second.estimate}
        more |= dict(zip(("first_observed", "second_observed"), self.observed or (), strict=False))
        more |= {} if self.p_adjusted is None else {"p_adjusted": self.p_adjusted}
        return [row(self.term, method=self.method, **more)]


@dataclass(frozen=True, repr=False, eq=False)
class Comparisons(Table[Comparison]):
    """Several comparisons of two networks. ``p_value`` tests that none of them differs."""

    first: Estimates
    second: Estimates
    _numbers: np.ndarray
    """A row for each of the shared columns."""
    _adjusted: np.ndarray
    _observed: np.ndarray | None
    p_value: float
    level: float
    notes: tuple[Note, ...] = ()

    @property
    def terms(self) -> list[str]:
        return self.first.terms

    def _item(self, at: int) -> Comparison:
        first, second = self.first[at], self.second[at]
        method = first.method
        if second.method != method:
            method = f"first: {method}; second: {second.method}"
        value, error, low, high, p = self._numbers[:, at].tolist()
        found = Comparison(first.term, value, error, low, high, p, method, first, second)
        observed = None if self._observed is None else tuple(self._observed[:, at].tolist())
        adjusted = float(self._adjusted[at])
        return replace(found, p_adjusted=adjusted, observed=observed, _steps=self._steps)

    @cached_property
    def drivers(self) -> tuple[str, ...]:
        """The terms that differ at this level after adjustment, the plainest first."""
        terms, order = self.terms, np.argsort(self._numbers[-1], kind="stable")
        return tuple(terms[at] for at in order if self._adjusted[at] < 1 - self.level)

    def remarks(self) -> tuple[Note, ...]:
        template = (
            "Estimates are first less second. Overall test of no difference: p = {p_value:.4g}. "
            "Differing after adjustment: {terms}."
        )
        which = some(self.drivers, 20) or "none"
        return (Note("overall_test", template, p_value=self.p_value, terms=which), *self.notes)


def across_pairs(found: ByPair[Any], options: Mapping[str, Any]) -> ByPair[Any]:
    """The comparisons of each two networks, with their p-values adjusted as one family."""
    each = [[x.p_value for x in items_of(own)] for own in found.values()]
    adjusted = p_values.adjust(np.concatenate(each), options.get("adjust", "holm"))
    parts = np.split(adjusted, np.cumsum(list(map(len, each)))[:-1])
    results = {
        key: replace(x, _adjusted=p)
        if isinstance(x, Comparisons)
        else replace(x, p_adjusted=float(p[0]))
        for (key, x), p in zip(found.items(), parts, strict=True)
    }
    tests = f"tests in {counted(len(found), 'pair')} of networks"
    made = p_values.adjustment(adjusted, options.get("adjust", "holm"), tests)
    return replace(found, _results={key: x.with_steps(*made) for key, x in results.items()})


def shared_terms(a: Estimates, b: Estimates) -> tuple[list[str], list[Note]]:
    """The terms that two tables have in common, and a note on the others."""
    if not (shared := a.terms if a.terms == b.terms else [x for x in a.terms if x in b]):
        raise InputError("The two tables have no term in common, so there is nothing to compare.")
    alone = [x for x in (*a.terms, *b.terms) if x not in a or x not in b]
    note = Note("unmatched_terms", "Only in one table: {terms}.", terms=some(alone, 20))
    return shared, [note] * bool(alone)


def compared(
    a: Estimates,
    b: Estimates,
    alternative: str,
    adjust: str,
    notes: Sequence[Note] = (),
    observed: np.ndarray | None = None,
    shared: Numbers = (0.0, np.inf),
    steps: Sequence[Step] = (_INDEPENDENT,),
) -> Comparisons:
    """The differences of two tables that have the same terms. See `Differences` for ``shared``."""
    gaps = Differences(a.intervals, b.intervals, *shared)
    p = gaps.p_values(0.0, alternative)
    numbers = np.array([gaps.estimate, gaps.std_error, *gaps.limits(a.level, alternative), p])
    two_sided = p if alternative == "two-sided" else gaps.p_values(0.0)
    overall = np.fmin(_joint_p(gaps, two_sided, a, b), np.fmin.reduce(p_values.adjust(p, "bh")))
    own = [x.about("First network") for x in a.notes if x not in b.notes and x.code != "question"]
    own += [x.about("Second network") for x in b.notes if x not in a.notes and x.code != "question"]
    questions = [x for x in a.notes if x.code == "question"]
    own += [x for x in a.notes if x in b.notes and x not in questions] + questions
    adjusted = p_values.adjust(p, adjust)
    found = Comparisons(a, b, numbers, adjusted, observed, float(overall), a.level, (*notes, *own))
    said = (
        "The {level} interval of a difference was built from the two networks' own limits ({ZOU}), "
        "and its {test} inverts that interval."
    )
    return found.with_steps(*of_both(a.steps(), b.steps())).with_steps(
        *steps,
        step(said, level=percent(a.level), test=a_test(alternative)),
        *p_values.adjustment(p, adjust),
    )


def _joint_p(gaps: Differences, each: np.ndarray, a: Estimates, b: Estimates) -> float:
    """A Wald test on normal scores, for many small differences; doubled, as it is a second try.

    The first try is the clearest single difference, so the overall test never denies a row. Motif
    frequencies nearly determine each other, along curves, and a ridge keeps this test from reading
    that curvature as a difference.
    """
    kept = np.flatnonzero((gaps.std_error > 0) & ~np.isnan(each))
    if len(kept) < 2 or math.isnan(a.covariance[kept[0], kept[1]]):
        return math.nan
    if np.median(gaps.kept[kept]) < _MOSTLY_APART:
        return math.nan
    covariance = (a.covariance + b.covariance)[np.ix_(kept, kept)]
    if np.isnan(covariance).any():
        return math.nan
    scores = -np.sign(gaps.estimate[kept]) * special.ndtri(np.maximum(each[kept] / 2, 1e-300))
    values, vectors = np.linalg.eigh(as_correlation(covariance))
    wald = ((scores @ vectors) ** 2 / (values + _RIDGE)).sum()
    shares = values / (values + _RIDGE)
    scale = (shares @ shares) / shares.sum()
    df = min(np.median(gaps.df[kept]), 1e6)
    joint = float(special.fdtrc(shares.sum() / scale, 2 * df, wald / shares.sum()))
    return min(1.0, 2 * joint)
