"""What the sample's spread cannot show: a stronger node unseen, and events too rare to occur."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np

from edgewise.ustats import expressions as ex
from edgewise.ustats.intervals import Scale
from edgewise.ustats.kernels import Bounds, Kernel, Statistic
from edgewise.ustats.means import Means

_UNSEEN_EVENTS = -math.log(0.025)
"""The 97.5% upper limit of a Poisson mean when nothing was counted."""
_SQUARED_WEIGHT, _MEAN_WEIGHT = 2.0, 0.7
"""A statistic that multiplies a node's weights together misses far more than a mean does."""


class UnseenNode:
    """Under a heavy tail, the strongest node of the population is often not in the sample.

    So imagine one more: the strongest seen, scaled by exp(H), with H the Hill estimate of the
    tail from the top sqrt(m) totals.
    """

    def __init__(self, means: Means) -> None:
        self.means = means
        self._found: dict[tuple[int, int], tuple[np.ndarray, float]] = {}

    @cached_property
    def _directions(self) -> list[list[int]]:
        return {"bipartite": [[1], [-1]], "undirected": [[0]], "directed": [[1, -1]]}[
            self.means.net.kind
        ]

    def _strongest(self, axis: int, power: int) -> tuple[np.ndarray, float]:
        if (axis, power) not in self._found:
            means = self.means
            sides = (means.sides[axis], means.sides[-1 - axis])
            links = [ex.link(power, direction, sides) for direction in self._directions[axis]]
            totals: Any = sum(
                means.sums.executor.value(ex.apply(x, ex.ones(sides[1]))) for x in links
            )
            count = min(math.isqrt(len(totals)) + 1, len(totals))
            top = np.sort(np.partition(totals, -count)[-count:])
            top = top[top > 0]
            scale = math.exp(np.log(top[1:] / top[0]).mean()) if len(top) > 1 else 1.0
            if power == 0 and len(top):
                scale = min(scale, len(links) * means.sizes[-1 - axis] / top[-1])
            self._found[axis, power] = np.flatnonzero(totals >= totals.max() * (1 - 1e-12)), scale
        return self._found[axis, power]

    def shifts(self, statistic: Statistic, scale: Scale) -> tuple[float, float]:
        """What that node adds, in quadrature, to the two half-widths of a 95% interval."""
        means = self.means
        forms = [means.forms[kernel].parts for kernel in statistic.kernels]
        growing = all(x is not None and all(c > 0 for p in x for _, c in p.patterns) for x in forms)
        if means.signed or not growing:  # only then does a scaled node mean anything
            return 0.0, 0.0
        power = int(statistic.weighted and not means.binary)
        centre, moves = scale.forward(statistic.value(means.of)), [0.0]
        for axis in range(len(means.sides)):
            moved = means.with_scaled_copy(statistic, axis, *self._strongest(axis, power))
            move = scale.forward(statistic.value(moved)) - centre
            move *= _SQUARED_WEIGHT if means.top_power(statistic, axis) > 1 else _MEAN_WEIGHT
            moves += [move] if math.isfinite(move) else []
        return -min(moves), max(moves)


def resolution(statistic: Statistic, means: Means) -> Bounds:
    """How far the statistic could fall and rise by events too rare to have been seen.

    It stands in for a 95% interval where the data show no spread at all, as with a count of 0.
    Copies of a pattern come in clumps, so the Poisson limit is multiplied by its number of nodes.
    """
    centre, ranges, moves = statistic.value(means.of), means.ranges(), [0.0]
    for kernel in statistic.kernels:
        shape = kernel.nodes(means.net.kind)
        share = _UNSEEN_EVENTS * sum(shape) / math.prod(map(math.comb, means.sizes, shape))
        step = -math.expm1(-share) * _one_event(kernel, means)
        for moved in np.clip(means.of[kernel] + np.array([-step, step]), *ranges[kernel]):
            move = statistic.value({**means.of, kernel: moved}) - centre
            moves += [float(move)] if math.isfinite(move) else []
    return -min(moves), max(moves)


def _one_event(kernel: Kernel, means: Means) -> float:
    """The size of the kernel's value on a submatrix that differs from the rest."""
    low, high = means.ranges()[kernel]
    if math.isfinite(high - low):
        return high - low
    weights = means.net.weights
    typical = np.abs(weights, dtype=float).sum() / max(np.count_nonzero(weights), 1)
    patterns = [x for part in means.forms[kernel].parts or () for x in part.patterns]
    sizes = (abs(c) * typical ** sum(k for *_, k in pattern.edges) for pattern, c in patterns)
    return max(sizes, default=abs(means.of[kernel]) or typical)
