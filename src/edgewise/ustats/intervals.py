"""Intervals and the tests that agree with them."""

from __future__ import annotations

import math
from dataclasses import dataclass

from scipy import special

from edgewise.ustats.kernels import ANY, Bounds

_FAR = 700.0
_KNEE = 1.5
"""Past this many units of the log scale, a limit grows in a line and no longer exponentially.

Errors that large come from a single node, and the delta method behind the scale overstates them.
"""


def quantile(level: float, df: float) -> float:
    """The t quantile of a two-sided interval."""
    return float(special.stdtrit(min(df, 1e12), (1 + level) / 2))


def p_value(score: float, df: float, alternative: str) -> float:
    """The tail probability of a t score."""
    less, greater = (float(special.stdtr(min(df, 1e12), x)) for x in (score, -score))
    return {"less": less, "greater": greater}.get(alternative, 2 * min(less, greater))


@dataclass(frozen=True)
class Scale:
    """The scale that maps a range onto the whole line: logit, log, or the number itself."""

    bounds: Bounds = ANY

    def forward(self, x: float) -> float:
        """From the statistic to this scale."""
        low, high = self.bounds
        if x <= low or x >= high:
            return math.copysign(math.inf, 1 if x >= high else -1)
        if self.bounds == ANY:
            return x
        above = math.log(x - low) if low > -math.inf else 0.0
        return above - (math.log(high - x) if high < math.inf else 0.0)

    def back(self, z: float) -> float:
        """From this scale to the statistic."""
        low, high = self.bounds
        if self.bounds == ANY:
            return z
        z = min(max(z, -_FAR), _FAR)
        if high == math.inf:
            return low + math.exp(z)
        return high - math.exp(-z) if low == -math.inf else low + (high - low) / (1 + math.exp(-z))

    def slope(self, x: float) -> float:
        """The derivative of `forward`."""
        low, high = self.bounds
        return 1.0 if self.bounds == ANY else 1 / (x - low) + 1 / (high - x)

    def bend(self, x: float) -> float:
        """The second derivative of `back` over its first: 1 for the log scale, 0 for none."""
        low, high = self.bounds
        return (1 / (x - low) - 1 / (high - x)) / self.slope(x)


@dataclass(frozen=True)
class Interval:
    """Confidence limits at every level: on ``scale``, a t multiple of ``below`` and ``above``."""

    estimate: float
    below: float
    above: float
    df: float = math.inf
    scale: Scale = Scale()
    bounds: Bounds = ANY
    bias: float = 0.0
    """A known bias of the estimate on ``scale``: the limits hold it both with and without."""

    def _slack(self, upward: bool) -> float:
        return max(-self.bias if upward else self.bias, 0.0)

    def _is_outward(self, upward: bool) -> bool:
        """Whether that way leads away from the nearer end of a log or logit scale."""
        low, high = self.scale.bounds
        return (low, high) != ANY and upward == (self.estimate - low < high - self.estimate)

    def reach(self, score: float) -> float:
        """The limit that lies ``score`` standard errors away, before the range is applied."""
        step = abs(score) * (self.above if score > 0 else self.below)
        if step > _KNEE and self._is_outward(score > 0):
            step = _KNEE + math.log1p(step - _KNEE)
        step = math.copysign(step + self._slack(score > 0), score)
        return self.scale.back(self.scale.forward(self.estimate) + step)

    def limits(self, level: float) -> tuple[float, float]:
        """The interval; it leaves the statistic's range only to hold the estimate."""
        score = quantile(level, self.df)
        low, high = (
            min(max(self.reach(x), self.bounds[0]), self.bounds[1]) for x in (-score, score)
        )
        return min(low, self.estimate), max(high, self.estimate)

    def score(self, null: float) -> float:
        """How many standard errors the estimate lies above ``null``."""
        gap = self.scale.forward(self.estimate) - self.scale.forward(null)
        error = self.below if gap > 0 else self.above
        step = max(abs(gap) - self._slack(gap < 0), 0.0)
        if step > _KNEE and self._is_outward(gap < 0):
            step = _KNEE + math.expm1(min(step - _KNEE, _FAR))
        gap = math.copysign(step, gap)
        return gap / error if error else math.copysign(math.inf, gap) if gap else 0.0
