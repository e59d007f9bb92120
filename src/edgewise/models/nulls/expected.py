"""Random networks whose weights are expected to follow a given matrix, up to a factor."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from edgewise.errors import InputError
from edgewise.models.nulls.fixed_margins import Sampler, tallied
from edgewise.network import Network


class ExpectedWeights:
    """The pairs that may be linked in ``net``, and each one's share of the expected total.

    ``expected`` is matched to ``net`` by name if both have names, and otherwise by position.
    """

    def __init__(self, net: Network, expected: Network) -> None:
        matrix = sparse.csr_array(expected.matrix)
        if net.has_names and expected.has_names:
            rows = _places(net.row_names, expected.row_names)
            matrix = matrix[rows][:, _places(net.column_names, expected.column_names)]
        if matrix.shape != net.shape:
            raise InputError(
                f"The expected weights have the shape {matrix.shape}, and the network {net.shape}."
            )
        if expected.weight_range[0] < 0:
            raise InputError("Expected weights cannot be negative.")
        cells = sparse.coo_array(matrix)
        kept = np.full(cells.nnz, True) if net.kind == "bipartite" else cells.row != cells.col
        kept &= (cells.row < cells.col) | (net.kind != "undirected")
        self.net, self.rows, self.columns = net, cells.row[kept], cells.col[kept]
        if not kept.any():
            raise InputError("The expected weights are all 0.")
        self.shares = cells.data[kept] / cells.data[kept].sum(dtype=float)

    def of_visits(self, total: int) -> Sampler:
        """Each of so many visits falls on a pair independently."""

        def draw(stream: np.random.Generator) -> Network:
            counts = stream.multinomial(total, self.shares)
            return self._on(np.flatnonzero(counts), counts[counts > 0])

        return draw

    def of_records(self, weights: np.ndarray) -> Sampler:
        """Each record falls on a pair independently, with all its weight."""
        ends = np.cumsum(self.shares)[:-1]
        return lambda stream: self._on(ends.searchsorted(stream.random(len(weights))), weights)

    def of_links(self, count: int) -> Sampler:
        """So many distinct pairs, with chances in proportion (Rosen 1997, Pareto sampling)."""
        if count > len(self.shares):
            raise InputError(
                f"The network has {count:,} links, but only {len(self.shares):,} pairs have an "
                "expected weight above 0."
            )
        falling = np.sort(self.shares)[::-1]
        factors = (count - np.arange(count)) / np.cumsum(falling[::-1])[::-1][:count]
        factor = factors[np.argmax(factors * falling[:count] <= 1 + 1e-12)]  # the rest are certain
        odds_against = np.maximum(1 / (factor * self.shares) - 1, 0)

        def draw(stream: np.random.Generator) -> Network:
            dice = stream.random(len(odds_against))
            return self._on(np.argpartition(dice / (1 - dice) * odds_against, count - 1)[:count])

        return draw

    def _on(self, pairs: np.ndarray, weights: np.ndarray | None = None) -> Network:
        return tallied(self.net, self.rows[pairs], self.columns[pairs], weights)


def _places(wanted: tuple[str, ...], names: tuple[str, ...]) -> list[int]:
    if wanted == names:
        return list(range(len(names)))
    place = {name: at for at, name in enumerate(names)}
    if len(place) < len(names):
        raise InputError("Expected weights are matched by name, and two of their nodes share one.")
    for name in wanted:
        if name not in place:
            raise InputError(f"Expected weights are matched by name, and they lack {name!r}.")
    return [place[name] for name in wanted]
