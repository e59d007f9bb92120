"""What the jackknife needs, from the engine's sums and with no node really left out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from edgewise.intervals import jackknife
from edgewise.intervals.jackknife import Moments, Spread
from edgewise.intervals.limits import quietly
from edgewise.parallel import chunked_map, spans
from edgewise.ustats import cell_terms
from edgewise.ustats.algebra.patterns import Part
from edgewise.ustats.allowances import resolution, unseen_node
from edgewise.ustats.cell_terms import CellTerm
from edgewise.ustats.kernels import Kernel, Statistic
from edgewise.ustats.means import Means

_THREADED_NODES = 2**16
_CELLS_AT_ONCE = 2**16


class NodesLeftOut:
    """Functions of U-statistics, with the nodes as their units.

    ``influences`` has an array for each side, and ``cells`` the centred values without each pair
    of nodes, for the statistics whose cell term is exact.
    """

    def __init__(self, statistics: Sequence[Statistic], means: Means) -> None:
        self.statistics, self.means, self.request = statistics, means, means.request
        self.value = np.array([x.value(means.of) for x in statistics], float)
        self.influences: list[np.ndarray] = []
        self.cells: dict[int, np.ndarray] = {}

    def spread(self) -> Spread:
        """For the default interval."""
        statistics, means, request = self.statistics, self.means, self.request
        for axis in range(len(request.sizes)):
            self.influences.append(jackknife.influence_of(means.without(statistics, axis)))
        sides = [Moments.of(x) for x in self.influences]
        cell_variance, curvature = self._exact_cell_terms()
        self._other_cell_terms(cell_variance)
        known = np.zeros(len(statistics))
        for axis, side in enumerate(sides):
            own, is_known = self._curvature(axis)
            curvature, known = curvature + own, known + is_known * side.variance
        return Spread(
            self.value,
            sides,
            list(np.array([request.shape(x) for x in statistics]).T),
            cell_variance,
            self.sampling_variance(),
            curvature,
            known / sum(side.variance for side in sides),
            partial(unseen_node, statistics, means),
            lambda places: np.array([resolution(statistics[at], means) for at in places]).T,
        )

    def _without_pairs(self, places: list[int], axes: tuple[int, int]) -> Any:
        """The centred values without two nodes, for as many statistics at once as fit a cache."""
        cells = math.prod(self.request.sizes[axis] for axis in axes)
        for start, stop in spans(len(places), max(1, _CELLS_AT_ONCE // cells)):
            some = places[start:stop]
            values = self.means.without([self.statistics[at] for at in some], *axes)
            yield some, jackknife.centred(values, one_mode=axes[0] == axes[1])

    def _exact_cell_terms(self) -> tuple[np.ndarray, np.ndarray]:
        """V_cell, and the curvature between the two ends of a pair."""
        request, (variance, curvature) = self.request, np.zeros((2, len(self.statistics)))
        exact = [
            k for k, x in enumerate(self.statistics) if request.cell_terms[x] is CellTerm.EXACT
        ]
        for some, cells in self._without_pairs(exact, request.cell_axes):
            flat = cells.reshape(len(some), -1)
            variance[some] = jackknife.pair_weight(request.sizes) * np.vecdot(flat, flat)
            first, last = self.influences[0][some], self.influences[-1][some]
            curvature[some] = (
                np.vecdot(first, (cells @ last[:, :, None])[:, :, 0]) * len(request.sizes) / 2
            )
            self.cells |= zip(some, flat, strict=True)
        return variance, curvature

    def _curvature(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """The curvature along two nodes of one side, and whether that is known."""
        request, curvature = self.request, np.zeros(len(self.statistics))
        known = np.array([request.is_straight(x, axis) for x in self.statistics])
        if len(request.sizes) == 1:  # the cell term has given it
            known[list(self.cells)] = True
        axes, wanted = (axis, axis), request.curvature_axes
        curved = [k for k, x in enumerate(self.statistics) if axes in wanted.get(x, ())]
        for some, pairs in self._without_pairs(curved, axes):
            own = self.influences[axis][some]
            curvature[some], known[some] = (
                np.vecdot(own, (pairs @ own[:, :, None])[:, :, 0]) / 2,
                True,
            )
        return curvature, known

    def _other_cell_terms(self, variance: np.ndarray) -> None:
        """Fill in those found without a matrix of cells: side by side on a large network."""
        request, ways = self.request, (CellTerm.LINEAR, CellTerm.PARTIAL, CellTerm.BOUND)
        places = [k for k, x in enumerate(self.statistics) if request.cell_terms[x] in ways]
        statistics, one = [self.statistics[at] for at in places], quietly(self._linear_cell_term)
        if sum(request.sizes) < _THREADED_NODES or request.pair_parts:
            variance[places] = list(map(one, statistics))
            return
        for statistic in request.using(CellTerm.LINEAR, CellTerm.PARTIAL):
            for node in request.square_sum(statistic).nodes():
                self.means.sums.executor.value(node)
        variance[places] = chunked_map(one, statistics)

    def _linear_cell_term(self, statistic: Statistic) -> float:
        means, request = self.means, self.request
        weights = dict.fromkeys(request.parts_of([statistic]), 0.0)
        for kernel, slope in statistic.gradient(means.of).items():
            for part in request.forms[kernel].parts or ():
                weights[part] += slope / part.choices(request.fewer(*request.cell_axes))
        if request.cell_terms[statistic] is CellTerm.BOUND:
            squares = self._square_sum_bound(statistic, *weights.items())
        else:
            row_weights = np.array(list(weights.values()))
            squares = request.square_sum(statistic).evaluate(means.sums.executor, row_weights)
        margins: list[Any] = [
            sum(
                w * _partners(part, axis) * means.node_sums(axis)[request.parts.index(part)]
                for part, w in weights.items()
            )
            for axis in range(len(request.sizes))
        ]
        left = max(0.0, squares - cell_terms.margins_square(margins))
        return jackknife.pair_weight(request.sizes) * left

    def asymptotic_variance(self) -> np.ndarray:
        """Le Minh's Theorem 2: Var = p^2 var(mu) / m + q^2 var(nu) / n, by the delta method."""
        means, kind = self.means, self.request.net.kind
        for axis, size in enumerate(self.request.sizes):
            influence = np.zeros((len(self.statistics), size))
            for own, statistic in zip(influence, self.statistics, strict=True):
                for kernel, slope in statistic.gradient(means.of).items():
                    taken = kernel.nodes(kind)[axis]
                    own += slope * (size - taken) * means.without([kernel], axis)[0]
            self.influences.append(jackknife.influence_of(influence) / (size - 1))
        return sum(np.vecdot(x, x) for x in self.influences) + self.sampling_variance()

    def sampling_variance(self) -> np.ndarray:
        """The noise of sampled kernels that the leave-out terms do not already hold.

        Each side counts that noise once for each node it gives, and the cell term takes it away
        once for each cell.
        """
        variance = np.zeros(len(self.statistics))
        for kernel, enumerated in self.means.enumerated.items():
            shape, nodes = enumerated.shape, sum(enumerated.shape)
            cells = math.prod(shape) if len(shape) == 2 else math.comb(nodes, 2)
            noise = enumerated.sampled * enumerated.values.var() / len(enumerated.values)
            slopes = np.array([x.gradient(self.means.of).get(kernel, 0) for x in self.statistics])
            variance += np.nan_to_num((1 - nodes + cells) * slopes**2 * noise)
        return variance

    def _square_sum_bound(self, motif: Statistic, weighted: tuple[Part, float]) -> float:
        """Each cell holds a whole number of copies, and their sums on and off links are known."""
        (part, weight), net = weighted, self.request.net
        assert isinstance(motif, Kernel) and motif.links is not None
        (p, q), orders = motif.shape, math.prod(map(math.factorial, part.shape))
        count, links = self.means.total(part) / orders, net.n_links - net.n_loops
        if net.kind == "bipartite":
            own, all_cells, twice = p * q, math.prod(net.shape), 1
        else:
            own, all_cells, twice = math.comb(p, 2), math.comb(net.shape[0], 2), 2
        on = cell_terms.least_square_sum(count * motif.links, links)
        off = cell_terms.least_square_sum(count * (own - motif.links), all_cells)
        return twice * (weight * orders) ** 2 * (on + off)


def _partners(part: Part, axis: int) -> int:
    """How many cells of one of the part's submatrices a node of this side lies in."""
    return part.shape[1 - axis] if len(part.shape) == 2 else max(part.shape[0] - 1, 0)
