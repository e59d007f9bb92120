"""Studentised permutation tests: of one contrast, and of whether any of several means differ.

Permutation is exact when the groups are alike, but too bold when a small group is the more spread
out. Welch's test is the reverse: sound under unequal spreads, but it leans on normality, so for two
groups it is also taken with Hall's correction for skew. Each p-value is the largest of these, and
each interval holds what any of them would accept.

The analysis of variance takes a table of units by groups, NaN where a unit has no value in a group.
Independent groups get Welch's. Where a unit has values in several groups, the statistic is the
spread of the means over its expectation, with Box's degrees of freedom: for a full table, the
repeated-measures analysis with the correction of Greenhouse and Geisser.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import fdtrc, stdtr, stdtrit

from edgewise.inference.groups.rearrangements import Rearrangements, Settings
from edgewise.inference.p_values import TIE_TOLERANCE, monte_carlo_p

_HALVINGS = 30


@dataclass(frozen=True)
class Outcome:
    """A test. ``arrangements`` is their number where all were tried, else None.

    ``least_p`` is the smallest p-value that any data could have given.
    """

    estimate: float = np.nan
    std_error: float = np.nan
    conf_low: float = np.nan
    conf_high: float = np.nan
    p_value: float = np.nan
    arrangements: int | None = None
    least_p: float = np.nan

    def scaled(self, scale: float) -> Outcome:
        """The same test in other units."""
        numbers = self.estimate, self.std_error, self.conf_low, self.conf_high
        estimate, error, low, high = (x * scale for x in numbers)
        return replace(self, estimate=estimate, std_error=error, conf_low=low, conf_high=high)


def shrunk(shape: float, freedom: float) -> float:
    """A sample's skewness, shrunk by its sampling variance under normality."""
    return shape**3 / (shape**2 + 6 / freedom)


def _unskewed(t: float, skewness: float) -> float:
    """Hall's rising cubic ("On the removal of skewness by transformation")."""
    bend = skewness * t / 3
    return t * (1 + bend + bend**2 / 3) + skewness / 6


def _bounded_t(difference: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """t / sqrt(1 + t^2), which ranks as t does and stays finite where the variance is 0."""
    size = np.sqrt(difference**2 + np.maximum(variance, 0))
    return np.divide(difference, size, out=np.zeros_like(size), where=size > 0)


def _welch_p(t: float, freedom: float, skewness: float, alternative: str) -> float:
    """The larger of the p-values with and without the correction for skew."""
    both = np.array([t, _unskewed(t, skewness)])
    below, above = stdtr(freedom, both.max()), stdtr(freedom, -both.min())
    two_sided = min(1.0, 2 * min(above, below))
    return float({"greater": above, "less": below, "two-sided": two_sided}[alternative])


def _unit_scale(table: np.ndarray) -> float:
    """A power of two that brings the values near 1, so that squares stay in range."""
    return float(np.ldexp(1.0, np.frexp(np.nanmax(np.abs(table)))[1] - 1))


def shift_test(
    estimate: float,
    error: float,
    freedom: float,
    skewness: float,
    moments: np.ndarray,
    settings: Settings,
) -> Outcome:
    """Test an effect of 0, and find the effects that would not be rejected.

    ``moments`` has, for each rearrangement, the contrast of the residuals and that of a unit
    effect, and the three coefficients of the variance of their weighted sum.
    """
    d, slope, plain, mixed, square = moments

    def p_of(shift: float) -> float:
        gap = estimate - shift
        t = _bounded_t(d + gap * slope, plain + gap * (2 * mixed + gap * square))
        permuted = float(monte_carlo_p(t[0], t[1:], settings.alternative))
        if error == 0:  # Welch has nothing to say, so the permutations decide
            return permuted if gap else 1.0
        return max(permuted, _welch_p(gap / error, freedom, skewness, settings.alternative))

    alpha, sides = settings.alpha, settings.sides
    tail, least_p = alpha / sides, min(1.0, sides / len(d))
    half = float(stdtrit(freedom, 1 - tail)) * error
    ends = []
    for sign, unbounded in ((-1, "less"), (1, "greater")):
        if settings.alternative == unbounded or 1 / len(d) > tail:
            ends.append(sign * np.inf)
        else:
            step = sign * (error or abs(estimate) or 1.0)
            ends.append(_limit(lambda shift: p_of(shift) > alpha, estimate + sign * half, step))
    return Outcome(estimate, error, ends[0], ends[1], p_of(0.0), least_p=least_p)


def _limit(accepts: Callable[[float], bool], inside: float, step: float) -> float:
    """Move the end ``inside`` out past the shifts that are accepted, and past 0 only if it is."""
    if inside * step <= 0 and accepts(0.0):
        inside = 0.0
    elif not accepts(inside):
        return inside
    if inside * step < 0:
        outside = 0.0
    else:
        reaches = (inside + step * 4.0**power for power in range(1, _HALVINGS // 2))
        outside = next((x for x in reaches if not accepts(x)), step * np.inf)
    if np.isinf(outside):
        return outside
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if accepts(middle) else (inside, middle)
    return inside


def all_groups(table: np.ndarray, settings: Settings) -> Outcome:
    """Test whether any two columns' means differ, by an analysis of variance."""
    design = Rearrangements(*np.nonzero(~np.isnan(table)))
    values = table[design.units, design.labels] / _unit_scale(table)
    spread = float(np.ptp(np.nanmean(table, axis=0)))
    anova = Anova(design.units, design.labels, values - np.median(values))
    f, arrangements = design.stack(anova.bounded, settings), design.exact(settings)
    least_p = (design.ties if arrangements else 1) / len(f)
    if spread <= TIE_TOLERANCE * np.nanmax(np.abs(table)):
        return Outcome(0.0, p_value=1.0, arrangements=arrangements, least_p=least_p)
    p_value = max(float(monte_carlo_p(f[0], f[1:], "greater")), anova.p_value())
    return Outcome(spread, p_value=p_value, arrangements=arrangements, least_p=least_p)


_LEAST_VARIANCE = 1e-20
"""Stands in for a variance of 0 among values of size 1, so that F stays finite."""


class Anova:
    """Values in slots, each of one unit and one group. Every group has two slots or more."""

    def __init__(self, units: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
        self.units, self.groups = np.unique(units, return_inverse=True)[1], groups
        self.values = values / (np.abs(values).max() or 1.0)
        self.sizes = np.bincount(groups)[:, None]
        self.independent = self.units.max() + 1 == len(units)
        ones, slots = np.ones(len(units)), np.arange(len(units))
        self._by_unit, self._by_group = (
            sparse.csr_array((ones, (labels, slots))) for labels in (self.units, groups)
        )

    def bounded(self, indices: np.ndarray) -> np.ndarray:
        """F / (1 + F) for each column of ``indices``, which says what value each slot takes."""
        means, parts = self._means(self.values[indices])
        f = (self._welch if self.independent else self._box)(means, parts)[0]
        return f / (1 + f)

    def p_value(self) -> float:
        """By the F distribution, for the values as they stand."""
        means, parts = self._means(self.values[:, None])
        if self.independent:
            f, freedom = self._welch(means, parts)
            return float(fdtrc(len(means) - 1, freedom[0], f[0]))
        f, expected = self._box(means, parts)
        table = np.zeros((self.units.max() + 1, len(means)))
        table[self.units, self.groups] = parts[:, 0]
        table -= table.mean(axis=1, keepdims=True)
        squares = ((table.T @ table) ** 2).sum()
        freedom = np.clip(expected[0] ** 2 / squares if squares else 1, 1, len(means) - 1)
        return float(fdtrc(freedom, freedom * (self.sizes.min() - 1), f[0]))

    def _means(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The groups' means, and parts whose squares sum to the variance of each."""
        means = self._by_group @ values / self.sizes
        scales = (self.sizes * (self.sizes - 1.0)) ** -0.5
        return means, (values - means[self.groups]) * scales[self.groups]

    def _welch(self, means: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """F, and the degrees of freedom of its denominator."""
        k = len(means)
        weights = 1 / np.maximum(self._by_group @ parts**2, _LEAST_VARIANCE)
        shares = weights / weights.sum(axis=0)
        between = (weights * (means - (shares * means).sum(axis=0)) ** 2).sum(axis=0) / (k - 1)
        spread = ((1 - shares) ** 2 / (self.sizes - 1)).sum(axis=0) / (k**2 - 1)
        return between / (1 + 2 * (k - 2) * spread), 1 / (3 * spread)

    def _box(self, means: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """F, and its denominator."""
        shared = ((self._by_unit @ parts) ** 2).sum(axis=0) / len(means)
        expected = np.maximum((parts**2).sum(axis=0) - shared, _LEAST_VARIANCE)
        return means.var(axis=0) * len(means) / expected, expected
