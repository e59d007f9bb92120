"""Estimates with their intervals: the engine from end to end."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edgewise.errors import ALTERNATIVES, InputError, check_choice, check_level
from edgewise.network import Network
from edgewise.parallel import ANALYSIS_SEED, Seed
from edgewise.results import Result, Row, Table, row
from edgewise.ustats import allowances, jackknife
from edgewise.ustats.intervals import Interval, Scale, p_value, quantile
from edgewise.ustats.jackknife import Spread
from edgewise.ustats.kernels import ANY, Statistic
from edgewise.ustats.means import Means
from edgewise.ustats.plan import MOST_SECONDS

METHODS = ("jackknife", "asymptotic")
_SKEW_WEIGHT, _BEND_WEIGHT = 2.0, 1.4
"""A small sample understates its own skew, and the log scale overstates it. These, and the caps in
`_stretch`, were set on simulated networks of all three kinds."""


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(Result):
    """A statistic with its interval. Where it is undefined it is NaN, and ``method`` says why."""

    term: str
    estimate: float
    std_error: float = math.nan
    conf_low: float = math.nan
    conf_high: float = math.nan
    method: str = ""
    level: float = 0.95
    count: int | None = None
    interval: Interval | None = None
    notes: tuple[str, ...] = ()

    def rows(self) -> list[Row]:
        numbers = {k: getattr(self, k) for k in ("std_error", "conf_low", "conf_high")}
        counted = {} if self.count is None else {"count": self.count}
        return [row(self.term, self.estimate, method=self.method, **numbers, **counted)]

    def with_interval(self, interval: Interval, **changes: object) -> Estimate:
        """The same estimate with the limits of ``interval``."""
        low, high = interval.limits(self.level)
        return replace(self, conf_low=low, conf_high=high, interval=interval, **changes)  # type: ignore[arg-type]

    def test(self, null: float, alternative: str = "two-sided") -> Test:
        """Test that the statistic equals ``null``, against "two-sided", "greater" or "less".

        The two-sided p-value is below 1 - level just when the interval leaves out ``null``.
        """
        check_choice("alternative", alternative, ALTERNATIVES)
        if not isinstance(null, int | float | np.number) or not math.isfinite(null):
            raise InputError(f"The null value must be a finite number; got {null!r}.")
        interval = self.interval
        if interval is None:
            return Test(self, float(null), alternative, math.nan)
        score = interval.score(float(null))
        low, high = interval.bounds
        if alternative == "two-sided" and (
            (null == low and score < 0) or (null == high and score > 0)
        ):
            score = 0.0  # nothing lies beyond the end of the range
        return Test(self, float(null), alternative, p_value(score, interval.df, alternative))


@dataclass(frozen=True, repr=False, eq=False)
class Test(Result):
    """The test of one value of a statistic."""

    __test__ = False  # not a test case for pytest to collect

    tested: Estimate
    null: float
    alternative: str
    p_value: float

    @property
    def term(self) -> str:
        """The statistic's name."""
        return self.tested.term

    @property
    def estimate(self) -> float:
        """The statistic's value."""
        return self.tested.estimate

    def rows(self) -> list[Row]:
        return [self.tested.rows()[0] | {"p_value": self.p_value}]

    def remarks(self) -> tuple[str, ...]:
        relation = {"greater": "is above", "less": "is below"}.get(self.alternative, "differs from")
        return (f"Alternative: {self.term} {relation} {self.null:g}.",)


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(Table[Estimate]):
    """Several estimates from one network; index them by position or by term."""

    covariance: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    """Their joint covariance, in the same order; NaN for those with no standard error."""


def estimate_all(net: Network, statistics: Sequence[Statistic], level: float = 0.95) -> Estimates:
    """All the statistics from one plan, with the default interval."""
    means = plan_means(net, statistics, "jackknife", binary=False)
    return from_means(means, statistics, level, ANALYSIS_SEED, MOST_SECONDS)


def plan_means(net: Network, statistics: Sequence[Statistic], method: str, binary: bool) -> Means:
    """Plan what ``method`` needs."""
    leave_out = 2 if check_choice("method", method, METHODS) == "jackknife" else 1
    with np.errstate(all="ignore"):
        return Means(net, statistics, binary=binary, leave_out=leave_out)


def from_means(
    means: Means, statistics: Sequence[Statistic], level: float, rng: Seed, max_seconds: float
) -> Estimates:
    """Carry out a plan from `plan_means`."""
    level = check_level(level)
    with np.errstate(all="ignore"), means.plan.threads():
        unseen = allowances.UnseenNode(means.run(rng, max_seconds))
        found = means.each(lambda x: _estimate(x, means, unseen, level), statistics)
        estimates, spreads = zip(*found, strict=True)
        if len(estimates) == 1:
            return Estimates(estimates, covariance=np.array([[estimates[0].std_error ** 2]]))
        return Estimates(estimates, covariance=jackknife.covariance(list(spreads)))


def too_few_nodes(statistic: Statistic, means: Means, spare: int = 0) -> str:
    """In words, what the statistic needs and what the network has."""
    need, have = ([k + spare for k in means.shape(statistic)], means.sizes)
    if len(need) == 1:
        return f"needs at least {need[0]} nodes, but the network has {have[0]}"
    return f"needs at least {need[0]} x {need[1]} nodes, but the network is {have[0]} x {have[1]}"


def _estimate(
    statistic: Statistic, means: Means, unseen: allowances.UnseenNode, level: float
) -> tuple[Estimate, Spread | None]:
    result, spare = Estimate(statistic.name, math.nan, level=level), means.spare_nodes(statistic)
    if spare < 0:
        return replace(result, method=f"undefined: {too_few_nodes(statistic, means)}"), None
    value = float(statistic.value(means.of))
    if not math.isfinite(value):
        return replace(result, method=f"undefined: {_why_undefined(statistic, means)}"), None
    result = replace(result, estimate=value)
    if spare == 0:
        return replace(result, method=f"no interval: {too_few_nodes(statistic, means, 1)}"), None
    by_jackknife = statistic in means.cell_terms
    spread = (jackknife.jackknife if by_jackknife else jackknife.asymptotic)(statistic, means)
    if not math.isfinite(spread.variance):
        return replace(result, method="no interval: the statistic is not smooth here"), None
    error = math.sqrt(spread.variance)
    method, interval = "asymptotic", Interval(value, error, error)
    if by_jackknife:
        method = "jackknife" + means.cell_terms[statistic].value
        interval = _default_interval(statistic, means, spread, unseen)
    if any(k in means.visited and means.visited[k].sampled for k in statistic.kernels):
        method += ", sampled submatrices"
    return result.with_interval(interval, std_error=error, method=method), spread


def _why_undefined(statistic: Statistic, means: Means) -> str:
    if broken := [k.name for k in statistic.kernels if not math.isfinite(means.of[k])]:
        return f"{broken[0]} is not finite on some submatrix"
    if zero := [k.name for k in statistic.kernels if means.of[k] == 0]:
        return f"{zero[-1]} is 0 on this network"
    return "a division by 0, or a root or logarithm of a negative number"


def _default_interval(
    statistic: Statistic, means: Means, spread: Spread, unseen: allowances.UnseenNode
) -> Interval:
    value, formula = float(statistic.value(means.of)), statistic.bounds(means.ranges())
    bounds = statistic.known_range or formula
    scale = Scale(bounds if math.isfinite(bounds[1] - bounds[0]) else formula)
    if spread.variance == 0 or not math.isfinite(scale.forward(value)):
        error = math.sqrt(spread.variance)
        steps = (x / quantile(0.95, math.inf) for x in allowances.resolution(statistic, means))
        below, above = (math.hypot(error, step) for step in steps)
        return Interval(value, below, above, bounds=bounds)
    error, score = math.sqrt(spread.variance) * scale.slope(value), quantile(0.95, spread.df)
    skew = jackknife.skew(statistic, means, spread, _BEND_WEIGHT * error * scale.bend(value))
    relative = math.inf if scale.bounds == ANY else score * error
    below, above = (
        math.hypot(error * _stretch(sign * _SKEW_WEIGHT * skew, relative), allowance / score)
        for sign, allowance in zip((-1, 1), unseen.shifts(statistic, scale), strict=True)
    )
    return Interval(value, below, above, spread.df, scale, bounds)


def _stretch(share: float, relative_width: float) -> float:
    """The factor on one half-width. The expansion fails when it is large, so it is capped.

    It shortens only half as readily as it lengthens, and lengthens further where that moves the
    limit by under a tenth of the statistic.
    """
    if share < 0:
        return 1 + max(share, -0.55) / 2
    return 1 + min(share, max(0.55, min(0.1 / relative_width, 1.5)))
