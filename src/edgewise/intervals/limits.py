"""Confidence limits and the tests that agree with them, for many statistics at once."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from edgewise.intervals.calibration import KNEE

Bounds = tuple[float, float]
ANY: Bounds = (-math.inf, math.inf)
Numbers = Any
"""An array with an entry for each statistic, or one number for all."""

quietly = np.errstate(all="ignore")
"""A decorator for arithmetic in which NaN and infinity are ordinary values."""
_FAR = 700.0
_HALVINGS, _FARTHEST = 48, 32.0
"""A test's score is sought by bisection, up to the sinh of this."""


def quantile(level: float, df: Numbers) -> Numbers:
    """The t quantile of a two-sided interval."""
    return special.stdtrit(np.minimum(df, 1e12), (1 + level) / 2)


class Limits(ABC):
    """Limits at every level, which are NaN for a statistic that has no interval."""

    estimate: Numbers
    df: Numbers

    @abstractmethod
    def limit(self, score: Numbers) -> Numbers:
        """The limit that lies ``score`` standard errors away."""

    def limits(self, level: float, alternative: str = "two-sided") -> tuple[Numbers, Numbers]:
        """The values that a test keeps. Against a one-sided alternative, one end is infinite."""
        score = quantile(level if alternative == "two-sided" else 2 * level - 1, self.df)
        low, high = self.limit(np.multiply.outer([-1, 1], score + np.zeros_like(self.estimate)))
        endless = np.where(np.isnan(low), np.nan, np.inf)
        return (
            -endless if alternative == "less" else low,
            endless if alternative == "greater" else high,
        )

    def p_values(self, null: float, alternative: str = "two-sided") -> Numbers:
        """One less the level at which `limits` just reach ``null``.

        It is found from the limits themselves, and rounded up, so the two cannot disagree.
        """
        sign: Numbers = {"less": 1, "greater": -1}.get(alternative)
        sign = sign or np.where(null > self.estimate, 1, -1)
        low, width = np.full(np.shape(self.estimate), -_FARTHEST), 2 * _FARTHEST
        for _ in range(_HALVINGS):
            width /= 2
            holds = sign * (self.limit(sign * np.sinh(low + width)) - null) >= 0
            low = np.where(holds, low, low + width)
        tail = special.stdtr(np.minimum(self.df, 1e12), -np.sinh(low - 1e-10))
        tail = np.where(low + width == _FARTHEST, 0.0, tail)
        both = np.minimum(1.0, 2 * tail) if alternative == "two-sided" else tail
        return np.where(np.isnan(self.limit(1.0)), np.nan, both)


@dataclass(frozen=True, eq=False)
class Scale:
    """The scale that maps a range onto the whole line: logit, log, or the number itself."""

    low: Numbers = -math.inf
    high: Numbers = math.inf

    @cached_property
    def is_plain(self) -> Numbers:
        """Whether it is the number itself."""
        return np.isinf(self.low) & np.isinf(self.high)

    def holds(self, x: Numbers) -> Numbers:
        """Whether ``x`` lies strictly inside the range."""
        return (self.low < x) & (x < self.high)

    def where(self, kept: Numbers) -> Scale:
        """This scale for some statistics, and the plain one for the others."""
        return Scale(np.where(kept, self.low, -np.inf), np.where(kept, self.high, np.inf))

    @quietly
    def forward(self, x: Numbers) -> Numbers:
        """From the statistic to this scale."""
        above = np.where(self.low > -np.inf, np.maximum(x - self.low, 0), 1)
        below = np.where(self.high < np.inf, np.maximum(self.high - x, 0), 1)
        return np.where(self.is_plain, x, np.log(above) - np.log(below))

    @quietly
    def back(self, z: Numbers) -> Numbers:
        """From this scale to the statistic."""
        low, high, odds = self.low, self.high, np.exp(np.minimum(np.maximum(-z, -_FAR), _FAR))
        capped = np.where(low == -np.inf, high - odds, low + (high - low) / (1 + odds))
        return np.where(self.is_plain, z, np.where(high == np.inf, low + 1 / odds, capped))

    @quietly
    def slope(self, x: Numbers) -> Numbers:
        """The derivative of `forward`."""
        return np.reciprocal(x - self.low) + np.reciprocal(self.high - x) + self.is_plain

    @quietly
    def bend(self, x: Numbers) -> Numbers:
        """The second derivative of `back` over its first: 1 for the log scale, 0 for none."""
        return (np.reciprocal(x - self.low) - np.reciprocal(self.high - x)) / self.slope(x)


@dataclass(frozen=True, eq=False)
class Intervals(Limits):
    """Estimates and errors. On `scale`, a limit is a t multiple of ``below`` or ``above``."""

    estimate: Numbers
    std_error: Numbers = math.nan
    below: Numbers = math.nan
    above: Numbers = math.nan
    df: Numbers = math.inf
    scale_low: Numbers = -math.inf
    scale_high: Numbers = math.inf
    least: Numbers = -math.inf
    """With ``most``, the range that the statistic can have."""
    most: Numbers = math.inf
    slack_below: Numbers = 0.0
    """With ``slack_above``, what each limit allows for bias, on the scale."""
    slack_above: Numbers = 0.0
    knee: Numbers = KNEE

    @cached_property
    def scale(self) -> Scale:
        """The scale on which the limits are built."""
        return Scale(self.scale_low, self.scale_high)

    @property
    def exist(self) -> Numbers:
        """Whether each estimate has an interval."""
        return ~np.isnan(self.below + self.estimate)

    def _columns(self) -> dict[str, Numbers]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def take(self, places: Any) -> Intervals:
        """Those at these places."""
        each = self._columns().values()
        return Intervals(*(x[places] if isinstance(x, np.ndarray) else x for x in each))

    @classmethod
    def joined(cls, parts: Sequence[Intervals]) -> Intervals:
        """Several, end to end."""
        if len(parts) == 1:
            return parts[0]
        each = ([x + np.zeros(len(own.estimate)) for x in own._columns().values()] for own in parts)
        return cls(*np.hstack(list(each)))

    def placed_among(self, values: np.ndarray, places: Any) -> Intervals:
        """These at ``places``, among other values that have no interval."""
        if len(places) == len(values):
            return self
        order = np.arange(len(values))
        order[places] = len(values) + np.arange(len(places))
        return Intervals.joined([Intervals(values), self]).take(order)

    def only(self, kept: Numbers) -> Intervals:
        """The same estimates, with intervals for some alone."""
        errors = {x: getattr(self, x) for x in ("std_error", "below", "above")}
        return replace(self, **{k: np.where(kept, x, np.nan) for k, x in errors.items()})

    @cached_property
    def _centre(self) -> tuple[Numbers, Numbers]:
        """The estimate on its scale, and the sign that leads away from the scale's nearer end."""
        x, scale = self.estimate, self.scale
        outward = np.where(x - scale.low < scale.high - x, 1, -1) * ~scale.is_plain
        return scale.forward(x), outward

    @quietly
    def reach(self, score: Numbers) -> Numbers:
        """The limit that lies ``score`` standard errors away, before the range is applied."""
        (centre, outward), sign, upward = self._centre, np.sign(score), score > 0
        step = np.abs(score) * np.where(upward, self.above, self.below)
        bent = (step > self.knee) & (sign == outward)
        step = np.where(bent, self.knee + np.log1p(step - self.knee), step)
        step += np.where(upward, self.slack_above, self.slack_below)
        return self.scale.back(centre + sign * step)

    def limit(self, score: Numbers) -> Numbers:
        """`reach` within the statistic's range, which it leaves only to hold the estimate."""
        found, x = np.minimum(np.maximum(self.reach(score), self.least), self.most), self.estimate
        found = np.where(score > 0, np.maximum(found, x), np.minimum(found, x))
        return np.where(score == 0, x, found)

    @quietly
    def widened(self, error: Numbers) -> Intervals:
        """With an independent standard error added to their own."""
        extra = error * self.scale.slope(self.estimate)
        below, above = np.hypot(self.below, extra), np.hypot(self.above, extra)
        return replace(self, std_error=np.hypot(self.std_error, error), below=below, above=above)

    def allowing(self, bias: Numbers) -> Intervals:
        """Limits that hold whether or not the estimates have this bias, on their scale."""
        below, above = np.fmax(self.slack_below, bias), np.fmax(self.slack_above, -bias)
        return replace(self, slack_below=below, slack_above=above)

    @quietly
    def moved_to(self, values: Numbers) -> Intervals:
        """Around other values, with the same errors or, if that is less, the same on the scale."""
        inside, slope = self.scale.holds(values), self.scale.slope(self.estimate)
        scale = self.scale.where(inside)
        ratio = scale.slope(values) / slope
        shrink = np.where(inside, np.minimum(ratio, 1), ratio)
        moved = values, self.std_error * shrink / ratio, self.below * shrink, self.above * shrink
        return Intervals(*moved, self.df, scale.low, scale.high, self.least, self.most)
