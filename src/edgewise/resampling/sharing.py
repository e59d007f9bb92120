"""Units that two networks share, such as people or dates, are left out of both at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.intervals.estimates import Estimates
from edgewise.intervals.limits import Scale, quietly
from edgewise.measures.links import node_count
from edgewise.models.nulls.fixed_margins import stripped
from edgewise.network import Network
from edgewise.resampling import subsets
from edgewise.resampling.leaving_out import influences, on_subsets
from edgewise.resampling.pooling import matched_nodes
from edgewise.resampling.statistics import Statistics, Values
from edgewise.resampling.units import Nodes, Units

_FEWEST_SORTED = 6
"""Fewer nodes than this may fall in the order of their totals by chance."""


@dataclass(frozen=True)
class Shared:
    """Each network's units as places among all of theirs, of which each side has ``sizes``."""

    units: Sequence[Units]
    places: Sequence[np.ndarray]
    sizes: Sequence[int]

    @classmethod
    def of(cls, units: Sequence[Units]) -> Shared | None:
        """Nodes are matched by name, or else by position, and surveys by date. None if none are."""
        nets = [x.net for x in units]
        if all(isinstance(x, Nodes) for x in units):
            if isinstance(matched := matched_nodes(nets), str) or _sorted_alike(nets, matched[0]):
                return None
            found = cls(units, matched[0], list(map(len, matched[1])))
        elif all(x.name == "survey" and x.net.surveys and not _numbered(x.net) for x in units):
            dates = [net.surveys.names for net in nets if net.surveys]
            every = np.unique(np.hstack(dates))
            found = cls(units, [every.searchsorted(x) for x in dates], [len(every)])
        else:
            return None
        return found if found.count else None

    @property
    def count(self) -> int:
        """How many units both have."""
        return sum(map(len, self.places)) - sum(self.sizes)

    def by_calls(self, statistics: Statistics, tables: Sequence[Estimates]) -> dict[str, float]:
        """The covariance of each term's two estimates, from subsets that both networks share."""
        statistics.spend(lambda own: sum(x.calls * own.seconds(x.net) for x in self.units))
        most, found = min(x.most_subsets for x in self.units), []
        for units, places in zip(self.units, self.places, strict=True):
            values, sides = Values(statistics, units.net), []
            for start, size in zip(np.cumsum([0, *self.sizes]), self.sizes, strict=False):
                own = subsets.one_by_one(np.arange(size), most)
                groups = np.full(sum(self.sizes), len(own.masks))
                groups[start : start + size] = own.groups
                sides.append(on_subsets(units, own._replace(groups=groups[places]), values.near))
            each = [influences(values.observed, x, Scale()) for x in sides]
            found.append(dict(zip(values.terms, np.nan_to_num(np.hstack(each)), strict=True)))
        terms = [x for x in found[0] if x in found[1]]
        a, b = (np.array([own[x] for x in terms]) for own in found)
        errors = np.prod([table.matched_to(terms).std_error for table in tables], axis=0)
        return dict(zip(terms, (_cosine(a, b) * errors).tolist(), strict=True)) if terms else {}

    @quietly
    def by_engine(self, statistics: Statistics, tables: Sequence[Estimates]) -> dict[str, float]:
        """The same for kernels, from their influences.

        Nodes count each pair's noise twice, and each table's error has had that taken out. What the
        two share of it follows from the correlation of their cells. As for one network, at most
        half of the variance of the difference is taken out.
        """
        if tables[0].influence is None or tables[1].influence is None:
            return {}
        a, b = np.zeros((2, len(tables[0]), sum(self.sizes)))
        for wide, table, places in zip((a, b), tables, self.places, strict=True):
            wide[:, places] = table.influence
        variances = [x.std_error**2 for x in tables]
        twice = [
            np.maximum(np.vecdot(x, x) - own, 0) for x, own in zip((a, b), variances, strict=True)
        ]
        binary = statistics.binary or all(x.net.is_binary for x in self.units)
        reads = [x.weighted and not binary for x in statistics.items]
        cells = {weights: self._cell_correlation(weights) for weights in set(reads)}
        shared = np.vecdot(a, b) - np.array([cells[x] for x in reads]) * np.sqrt(
            np.multiply(*twice)
        )
        most = (np.add(*variances) - np.vecdot(a - b, a - b) / 2) / 2
        return dict(zip(tables[0].terms, np.minimum(shared, most).tolist(), strict=True))

    def _cell_correlation(self, weighted: bool) -> float:
        """Between what row and column effects leave of the two matrices."""
        nets = [stripped(x.net, binary=not weighted) for x in self.units]
        whole = [x.to_scipy().astype(float) for x in nets]
        whole = [x + x.T for x in whole] if nets[0].kind == "directed" else whole
        nodes = np.intersect1d(self.places[0], self.places[1], return_indices=True)[1:]
        common = [_among(net, x, own) for net, x, own in zip(nets, whole, nodes, strict=True)]
        if min(common[0].shape) < 2:
            return 0.0
        scale = _inner(whole[0], whole[0]) * _inner(whole[1], whole[1])
        return _inner(*common) / scale**0.5 if scale > 0 else 0.0


def _among(net: Network, matrix: sparse.csr_array, nodes: np.ndarray) -> Any:
    if np.array_equal(nodes, np.arange(node_count(net))):
        return matrix
    first = node_count(net) - net.shape[1]
    return matrix[nodes[nodes < net.shape[0]]][:, nodes[nodes >= first] - first]


def _inner(a: Any, b: Any) -> float:
    """The inner product of two sparse matrices, as if each had been doubly centred."""
    margins = sum(a.sum(axis=k) @ b.sum(axis=k) / a.shape[k] for k in (0, 1))
    return float(a.multiply(b).sum() - margins + a.sum() * b.sum() / a.shape[0] / a.shape[1])


@quietly
def _cosine(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))


def _numbered(net: Network) -> bool:
    """Whether its surveys only count from 1, which says nothing of when they were made."""
    return bool(
        net.surveys and set(net.surveys.names) == set(map(str, range(1, net.n_surveys + 1)))
    )


def _sorted_alike(nets: Sequence[Network], places: Sequence[np.ndarray]) -> bool:
    """Whether both list their rows by rank, as published webs do. Like places are then no sign
    of like nodes, and would make the two seem to agree."""

    def is_sorted(matrix: Any) -> bool:
        each = (np.diff(x.sum(axis=1)) for x in (matrix, matrix != 0))
        return any(x.any() and (x.min() >= 0 or x.max() <= 0) for x in each)

    def has_sorted_side(net: Network) -> bool:
        return any(
            x.shape[0] >= _FEWEST_SORTED and is_sorted(x) for x in (net.matrix, net.matrix.T)
        )

    return np.array_equal(places[0], places[1]) and all(map(has_sorted_side, nets))
