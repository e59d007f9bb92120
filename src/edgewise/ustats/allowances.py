"""What the sample's spread cannot show: a stronger node unseen, and events too rare to occur."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from edgewise.intervals import calibration
from edgewise.intervals.limits import Bounds, Numbers, Scale
from edgewise.ustats.algebra import expressions as ex
from edgewise.ustats.execute.plan import loop_free
from edgewise.ustats.kernels import Kernel, Statistic
from edgewise.ustats.means import Means


def unseen_factor(
    hill: Numbers, total: Numbers, degree: Numbers, partners: Numbers, heaviest: Numbers
) -> Numbers:
    """How much stronger than the strongest node seen, of this ``total``, an unseen one may be.

    Under a heavy tail, the strongest node of the population is often not in the sample. The factor
    is (1 + z sqrt(1/d - 1/n)) exp(w H). Its first part adds z binomial standard errors to the
    largest degree, d of n partners. H is the Hill estimate of the tail from the top sqrt(m) totals;
    z and w are in `calibration`. The total stops at that of a node with the heaviest link to all.
    """
    noise = calibration.UNSEEN_ERRORS * np.sqrt(np.maximum(1 / degree - 1 / partners, 0))
    factor = (1 + noise) * np.exp(calibration.UNSEEN_TAIL * hill)
    return np.minimum(factor, partners * heaviest / total)


def unseen_node(statistics: Sequence[Statistic], means: Means, scale: Scale) -> np.ndarray:
    """What one more node adds, in quadrature, to the two half-widths of each 95% interval.

    It is a copy of one of the strongest seen, with its weights multiplied by `unseen_factor`. The
    jackknife already allows for a plain copy, so only what the factor adds is counted.
    """
    request, shifts = means.request, np.zeros((2, len(statistics)))
    by_power: dict[int, list[int]] = {}
    for at, x in enumerate(statistics):  # a scaled node means something only if all terms grow
        if not request.signed and all(request.forms[k].grows for k in x.kernels):
            by_power.setdefault(int(x.weighted and not request.binary), []).append(at)
    for (power, places), axis in product(by_power.items(), range(len(request.sides))):
        nodes, factor = _strongest(means, axis, power)
        own, factors = [statistics[at] for at in places], np.array([1.0, factor])
        plain, scaled = means.with_scaled_copy(own, axis, nodes, factors).transpose(1, 2, 0)
        if not len(nodes):
            continue
        on = Scale(scale.low[places], scale.high[places])
        gains = np.where(on.holds(plain) & on.holds(scaled), scaled - plain, np.nan)
        ends = np.argmax(np.fmax([-gains, gains], -np.inf), axis=1), np.arange(len(places))
        forward = on.forward(np.array([scaled[ends], plain[ends]]))
        moves = np.where(np.isnan(gains[ends]), 0, forward[0] - forward[1])
        shifts[:, places] = np.maximum(shifts[:, places], [-moves.min(0), moves.max(0)])
    return shifts


def _strongest(means: Means, axis: int, power: int) -> tuple[np.ndarray, float]:
    """The nodes to copy, with all that tie, and the factor on their weights."""
    request, net = means.request, means.request.net
    directions = {"bipartite": [1 - 2 * axis], "undirected": [0], "directed": [1, -1]}[net.kind]
    sides = request.sides[axis], request.sides[-1 - axis]

    def totals_of(power: int) -> Any:
        links = (ex.link(power, direction, sides) for direction in directions)
        return sum(means.sums.executor.value(ex.apply(x, ex.ones(sides[1]))) for x in links)

    totals = totals_of(power)
    count = min(math.isqrt(len(totals)) + 1, len(totals))
    top = np.sort(np.partition(totals, -count)[-count:])
    if not len(top := top[top > 0]):
        return np.empty(0, int), 1.0
    # Among totals of one or two links, ratios are mostly noise: so all start one higher.
    logs = np.log(top + totals.min(where=totals > 0, initial=top[0]))
    hill = (logs - logs[0]).sum() / max(len(top) - 1, 1)
    heaviest = net.weight_range[1] if power else 1
    if power and net.n_loops:
        heaviest = loop_free(net, dense=isinstance(net.matrix, np.ndarray)).max()
    partners = len(directions) * request.sizes[-1 - axis]
    factor = unseen_factor(hill, top[-1], totals_of(0).max(), partners, float(heaviest))
    return np.flatnonzero(totals >= top[-calibration.UNSEEN_COPIES :][0] * (1 - 1e-12)), factor


def resolution(statistic: Statistic, means: Means) -> Bounds:
    """How far the statistic could fall and rise by events too rare to have been seen.

    It stands in for a 95% interval where the data show no spread at all, as with a count of 0.
    Copies of a pattern come in clumps, so the Poisson limit is multiplied by its number of nodes.
    """
    centre, ranges, moves = statistic.value(means.of), means.request.ranges(), [0.0]
    for kernel in statistic.kernels:
        # A node that the kernel never reads makes no new place for an event.
        shapes = [part.shape for part in means.request.forms[kernel].parts or ()]
        shape = tuple(map(max, zip(*shapes, strict=True))) or kernel.nodes(means.request.net.kind)
        share = (
            calibration.UNSEEN_EVENTS
            * sum(shape)
            / math.prod(map(math.comb, means.request.sizes, shape))
        )
        step = -math.expm1(-share) * _one_event(kernel, means)
        for moved in np.clip(means.of[kernel] + np.array([-step, step]), *ranges[kernel]):
            move = statistic.value({**means.of, kernel: moved}) - centre
            moves += [float(move)] if math.isfinite(move) else []
    return -min(moves), max(moves)


def _one_event(kernel: Kernel, means: Means) -> float:
    """The size of the kernel's value on a submatrix that differs from the rest."""
    low, high = means.request.ranges()[kernel]
    if math.isfinite(high - low):
        return high - low
    weights = means.request.net.weights
    typical = np.abs(weights, dtype=float).sum() / max(np.count_nonzero(weights), 1)
    patterns = [x for part in means.request.forms[kernel].parts or () for x in part.patterns]
    sizes = (abs(c) * typical ** sum(k for *_, k in pattern.edges) for pattern, c in patterns)
    return max(sizes, default=abs(means.of[kernel]) or typical)
