"""How far links join nodes that are alike: three measures, with their values without each node."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.fit.partition import members
from edgewise.intervals import calibration, jackknife
from edgewise.intervals.estimates import Estimates, Joint
from edgewise.intervals.jackknife import Moments, Spread
from edgewise.intervals.limits import Bounds, Intervals, Scale
from edgewise.ustats.cell_terms import margins_square

_ROUNDING = 1e-12


class GroupLinks:
    """Sums of the mixing matrix E: its total, its trace, and the product a.b of its margins.

    A bipartite network counts as directed from rows to columns, with groups matched by name.
    """

    def __init__(
        self,
        matrix: sparse.csr_array,
        labels: Sequence[np.ndarray],
        groups: Sequence[Sequence[str]],
    ) -> None:
        names, places = np.unique(np.concatenate(groups), return_inverse=True)
        rows, columns = places[labels[0]], places[len(places) - len(groups[-1]) + labels[-1]]
        self.sizes, self.matrix = tuple(map(len, labels)), matrix / matrix.data.max()
        senders, receivers = self.matrix.tocoo().coords
        self.ends = rows[senders], columns[receivers]
        self.labels, shape = (rows, columns), (len(names),) * 2
        self.mixing = sparse.coo_array((self.matrix.data, self.ends), shape).toarray()
        self.margins = a, b = self.mixing.sum(axis=1), self.mixing.sum(axis=0)
        self.sums = np.array([a.sum(), self.mixing.trace(), a @ b])

        def losses(links: Any, own: np.ndarray, other: np.ndarray, a: Any, b: Any) -> Any:
            """What the sums lose with the links that each node sends, and its totals by group."""
            to = (links @ members(other, len(names))).tocsr()
            total, within = to.sum(axis=1), to[np.arange(len(own)), own]
            return np.array([total, within, total * (b[own] - within) + to @ a]), to

        out, sent = losses(self.matrix, rows, columns, a, b)
        into, received = losses(self.matrix.T, columns, rows, b, a)
        self.losses = [out, into]
        if len(labels) == 1:  # a node takes from both margins at once, so add back their product
            self.losses = [out + into]
            self.losses[0][2] -= out[0] * into[0] + sent.multiply(received).sum(axis=1)


class NumberLinks:
    """Sums over links of 1, u, v, u^2, v^2 and u v, with u and v the numbers at their two ends."""

    def __init__(self, matrix: sparse.csr_array, numbers: Sequence[np.ndarray]) -> None:
        self.sizes, self.matrix = tuple(map(len, numbers)), matrix / matrix.data.max()
        senders, receivers = self.matrix.tocoo().coords
        each = numbers[0][senders], numbers[-1][receivers]
        self.ends = u, v = [x - np.average(x, weights=self.matrix.data) for x in each]
        terms = self.matrix.data * np.array([np.ones(len(u)), u, v, u * u, v * v, u * v])
        self.sums = terms.sum(axis=1)
        out, into = (
            np.array([np.bincount(nodes, x, size) for x in terms])
            for nodes, size in zip((senders, receivers), matrix.shape, strict=True)
        )
        self.losses = [out + into] if len(numbers) == 1 else [out, into]
        self.is_constant = not all(map(np.ptp, each))


class Homophily(ABC):
    """A function of the sums of `GroupLinks` or `NumberLinks`, with the nodes as its units."""

    term: str
    bounds: Bounds
    undefined = "all links lie in one group"

    def __init__(self, links: Any) -> None:
        self.links, self.sizes = links, links.sizes
        self.orders = (1, 1) if len(self.sizes) == 2 else (2,)
        self.value = float(self._of(links.sums))

    @abstractmethod
    def _ratio(self, sums: np.ndarray) -> tuple[Any, Any]:
        """The numerator and the denominator."""

    @abstractmethod
    def cell_variance(self) -> float:
        """The cell term of its tangent."""

    def _of(self, sums: np.ndarray) -> np.ndarray:
        above, below = self._ratio(sums)
        least = _ROUNDING * self._ratio(self.links.sums)[1]
        return np.clip(above / np.where(below > least, below, np.nan), *self.bounds)

    def without(self, axis: int) -> np.ndarray:
        """Its value without each node. Where it is then undefined, that node shows no change."""
        values = self._of(self.links.sums[:, None] - self.links.losses[axis])
        return np.where(np.isnan(values), self.value, values)

    def resolution(self) -> float:
        """What unseen links of another kind could change, in clumps of two."""
        total, links = self.links.sums[0], self.links.matrix.data
        effective = total**2 / (links @ links) / self.orders[0]
        return -math.expm1(-calibration.UNSEEN_EVENTS * 2 / effective) * self._gain()

    def _gain(self) -> float:
        """How far the measure moves with the share within groups."""
        return 1.0


class OfGroups(Homophily):
    """A function of the mixing matrix E."""

    nets_out_degrees = False

    @abstractmethod
    def _slopes(self) -> np.ndarray:
        """The derivative in each entry of E."""

    def cell_variance(self) -> float:
        """The cell term of its tangent; with ``nets_out_degrees``, on the weights less their fit.

        The fit is out_i in_j E[g, h] / (a_g b_h). The curvature of a.b cancels most of it, and to
        take away all only widens the interval.
        """
        links, slopes = self.links, self._slopes()
        (rows, columns), (a, b), cells = links.labels, links.margins, links.matrix.copy()
        sent, received = cells.sum(axis=1), cells.sum(axis=0)
        fit = self.nets_out_degrees * slopes * links.mixing / np.maximum(np.outer(a, b), 1e-300)
        cells.data *= slopes[links.ends]
        by_group = partial(np.bincount, minlength=len(a))
        fit_squares = by_group(rows, sent**2) @ fit**2 @ by_group(columns, received**2)
        margins = [
            cells.sum(axis=1) - sent * (fit @ b)[rows],
            cells.sum(axis=0) - received * (a @ fit)[columns],
        ]
        if both_ways := len(self.sizes) == 1:  # a pair holds both of its links
            cells, margins = cells + cells.T, [margins[0] + margins[1]]
            own, loops = by_group(rows, sent * received), sent * received * fit[rows, rows]
            fit_squares = 2 * (fit_squares + own @ (fit * fit.T) @ own) - 4 * loops @ loops
        i, j = cells.tocoo().coords
        cross = (1 + both_ways) * cells.data @ (sent[i] * received[j] * fit[rows[i], columns[j]])
        squares = cells.data @ cells.data - 2 * cross + fit_squares
        return jackknife.pair_weight(self.sizes) * max(0.0, squares - margins_square(margins))


class WithinShare(OfGroups):
    """tr E / sum E."""

    term, bounds = "within_share", (0.0, 1.0)

    def _ratio(self, sums: np.ndarray) -> tuple[Any, Any]:
        return sums[1], sums[0]

    def _slopes(self) -> np.ndarray:
        return (np.eye(len(self.links.mixing)) - self.value) / self.links.sums[0]


class Assortativity(OfGroups):
    """(tr E sum E - a.b) / ((sum E)^2 - a.b)."""

    term, bounds = "assortativity", (-1.0, 1.0)
    nets_out_degrees = True

    def _ratio(self, sums: np.ndarray) -> tuple[Any, Any]:
        total, within, chance = sums
        return within * total - chance, total**2 - chance

    def _slopes(self) -> np.ndarray:
        links, r = self.links, self.value
        (a, b), (total, within, chance) = links.margins, links.sums
        above = np.eye(len(a)) * total + within - (1 - r) * np.add.outer(b, a) - 2 * r * total
        return above / (total**2 - chance)

    def _gain(self) -> float:
        total, _, chance = self.links.sums
        return total**2 / (total**2 - chance)


class Correlation(Homophily):
    """Pearson's correlation of the numbers at the two ends of a link."""

    term, bounds = "assortativity", (-1.0, 1.0)
    undefined = "the number at one end is the same for every link"

    def _ratio(self, sums: np.ndarray) -> tuple[Any, Any]:
        total, u, v, uu, vv, uv = sums
        spreads = np.maximum(total * uu - u * u, 0) * np.maximum(total * vv - v * v, 0)
        return total * uv - u * v, np.sqrt(spreads) * (not self.links.is_constant)

    def cell_variance(self) -> float:
        links, cells = self.links, self.links.matrix.copy()
        u, v = (x / np.sqrt(y) for x, y in zip(links.ends, links.sums[3:5], strict=True))
        cells.data *= u * v - self.value * (u * u + v * v) / 2
        cells = cells + cells.T if len(self.sizes) == 1 else cells
        margins = [cells.sum(axis=1), cells.sum(axis=0)][: len(self.sizes)]
        squares = cells.data @ cells.data - margins_square(margins)
        return jackknife.pair_weight(self.sizes) * max(0.0, squares)


def estimates_of(measures: Sequence[Homophily], terms: Sequence[str], level: float) -> Estimates:
    """The measures with their intervals."""
    values, sizes, orders = (
        np.array([x.value for x in measures]),
        measures[0].sizes,
        measures[0].orders,
    )
    known = ~np.isnan(values)
    few = any(size <= k for size, k in zip(sizes, orders, strict=True))
    usual = "no interval: too few nodes" if few else "jackknife"
    methods = [usual if x else f"undefined: {measures[0].undefined}" for x in known]
    if few or not known.any():
        return Estimates(terms, Intervals(values), methods, level)
    without = [np.array([x.without(axis) for x in measures]) for axis in range(len(sizes))]
    influences = [np.nan_to_num(jackknife.influence_of(x)) for x in without]
    spread = Spread(
        values,
        [Moments.of(x) for x in influences],
        orders,
        np.array(
            [x.cell_variance() if own else np.nan for x, own in zip(measures, known, strict=True)]
        ),
        resolution=lambda places: [[measures[at].resolution() for at in places]] * 2,
    )
    least, most = np.array([x.bounds for x in measures]).T
    found = jackknife.intervals(spread, Scale(least, most), least, most).only(known)
    # No node links to itself, so a.b overstates chance by about 1 / n. The limits allow for it.
    bias = sum((x.shape[1] - 1) * (x.mean(axis=1) - values) for x in without)
    found = found.allowing(np.where(found.scale.is_plain, 0, bias * found.scale.slope(values)))
    joint = Joint.of(partial(np.hstack, influences), found.std_error)
    return Estimates(terms, found, methods, level, _joint=joint)
