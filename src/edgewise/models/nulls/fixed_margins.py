"""Random networks with the degrees, or the totals, of a given one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import log
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from edgewise.convert import Matrix, from_records
from edgewise.errors import InputError
from edgewise.models.bipartite.cells import SMALL
from edgewise.network import Network
from edgewise.notes import option

Sampler = Callable[[np.random.Generator], Network]

_MOST_REWIRED = 10**8
_MOST_TOTAL = 10**9 - 1  # numpy's limit for hypergeometric draws
_LEAST_ACCEPTANCE = 1 / 64
_CELL_UNITS = 8  # a hypergeometric draw costs about as much as shuffling this many units
# Rough seconds on one core: for a step with and without a table of links, and to tally a unit.
_SIMPLE_STEP_SECONDS, _STEP_SECONDS, _UNIT_SECONDS = 5e-8, 1e-8, 2e-8
_CACHE_BYTES = 2**22


def fixed_degrees(
    net: Network, rng: np.random.Generator, *, weights: bool = False, factors: ArrayLike = ()
) -> Sampler:
    """A sampler that is uniform on the 0/1 networks with the degrees of ``net``, without loops.

    With ``weights``, the weights of ``net`` are dealt at random to the links of each draw. With
    ``factors``, for the rows and then the columns of a bipartite network, the law is not uniform
    but that of independent links whose chances are their products, given the degrees.
    """
    values = _links(net)[2]
    moving, inverted = _moving(net)
    chain = Chain(net.shape, net.kind, *moving, rng, factors=factors, inverted=inverted)

    def draw(stream: np.random.Generator) -> Network:
        i, j = _absent(net, *chain.draw(stream)) if inverted else chain.draw(stream)
        return _like(net, _matrix(net, i, j, stream.permutation(values) if weights else None))

    return draw


def _moving(net: Network) -> tuple[tuple[np.ndarray, np.ndarray], bool]:
    """The links to rewire, and whether they are the absent ones, which move faster if fewer."""
    rows, columns, _ = _links(net)
    m, n = net.shape
    pairs = {"bipartite": m * n, "directed": n * (n - 1), "undirected": n * (n - 1) // 2}[net.kind]
    inverted = 2 * len(rows) > pairs
    return _absent(net, rows, columns) if inverted else (rows, columns), inverted


def degrees_seconds(net: Network) -> float:
    """A forecast for one draw of `fixed_degrees`."""
    (rows, columns), _ = _moving(net)
    if net.kind == "undirected":
        rows, columns = np.append(rows, columns), np.append(columns, rows)
    # A swap fails if either of its new links, whose ends are drawn by degree, is there already.
    taken = np.sum(np.bincount(rows)[rows] / len(rows) * np.bincount(columns)[columns] / len(rows))
    count = len(rows) // (2 if net.kind == "undirected" else 1)
    steps = _moves(count) / max((1 - float(taken)) ** 2, _LEAST_ACCEPTANCE)
    return steps * _SIMPLE_STEP_SECONDS * _slowing(56 * count) + net.n_links * _UNIT_SECONDS


def swaps_seconds(count: int) -> float:
    """A forecast for one draw of a `Chain` with strata, in which half the swaps fail."""
    return 2 * _moves(count) * _SIMPLE_STEP_SECONDS * _slowing(72 * count) + count * _UNIT_SECONDS


def totals_seconds(net: Network) -> float:
    """A forecast for one draw of `fixed_totals`."""
    total = _units(net)
    if net.kind == "bipartite":
        return min(total, _CELL_UNITS * net.shape[0] * net.shape[1]) * _UNIT_SECONDS
    return _moves(total) * _STEP_SECONDS * _slowing(8 * total) + total * _UNIT_SECONDS


def _slowing(size: int) -> float:
    """How much slower random access is in ``size`` bytes than within the processor's cache."""
    return max(1.0, size / _CACHE_BYTES) ** 0.5


def _moves(count: int) -> int:
    """Enough swaps that the links never moved are lost in a statistic's noise."""
    return int(count * (4 + log(max(count, 1)) / 2) / 2) + 64


def fixed_totals(net: Network, rng: np.random.Generator) -> Sampler:
    """A sampler of counts with the row and column totals of ``net``, without loops.

    Each pairing of the units' two ends is equally likely. That is the law of Poisson counts with
    product means given their totals, and for a bipartite network it is Patefield's.
    """
    if _units(net) > _CELL_UNITS * net.shape[0] * net.shape[1] and net.kind == "bipartite":
        return _row_by_row(net)
    rows, columns, values = _links(net)
    counts = values.astype(np.int64)
    rows, columns = np.repeat(rows, counts), np.repeat(columns, counts)
    if net.kind == "bipartite":
        ends = columns.astype(np.intp)  # numpy shuffles words fastest
        return lambda stream: tallied(net, rows, stream.permutation(ends))
    chain = Chain(net.shape, net.kind, rows, columns, rng, simple=False)
    return lambda stream: tallied(net, *chain.draw(stream))


def _units(net: Network) -> int:
    """The sum of the counts, if their totals can be fixed."""
    mend = (
        f"Give {option('null', 'degrees')} to keep the degrees and shuffle the weights, or "
        f"{option('binary', True)} to test presence."
    )
    if not is_counts(net):
        raise InputError(f"Fixed totals need counts: whole numbers of at least 0. {mend}")
    total = _links(net)[2].sum(dtype=float)
    most = _MOST_TOTAL if net.kind == "bipartite" else _MOST_REWIRED
    if total > most:
        raise InputError(f"The counts sum to {total:.3g}; fixed totals allow {most:,}. {mend}")
    return int(total)


def is_counts(net: Network) -> bool:
    """Whether every weight is a whole number of at least 0."""
    return net.is_whole and net.weight_range[0] >= 0


def _row_by_row(net: Network) -> Sampler:
    """Fixed totals at a cost that grows with the cells, not with the counts."""
    counts = net.to_numpy().astype(np.int64)
    tall = counts.shape[0] > counts.shape[1]
    row_totals, column_totals = counts.sum(axis=int(not tall)), counts.sum(axis=int(tall))

    def draw(stream: np.random.Generator) -> Network:
        table, left = np.empty((len(row_totals), len(column_totals)), np.int64), column_totals
        for i, total in enumerate(row_totals):
            table[i] = stream.multivariate_hypergeometric(left, total)
            left = left - table[i]
        return _like(net, np.ascontiguousarray(table.T) if tall else table)

    return draw


class Chain:
    """Draws that are exchangeable with the observed links, however slowly the chain mixes.

    As in Besag and Clifford's parallel test, the reversible chain runs once from the data to a
    hub, and then afresh from the hub for each draw. Links keep their places in the arrays. They
    are in order of their rows or, if there are any, of their ``strata``; `rewire` has the moves.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        kind: str,
        rows: np.ndarray,
        columns: np.ndarray,
        rng: np.random.Generator,
        *,
        simple: bool = True,
        factors: ArrayLike = (),
        inverted: bool = False,
        strata: ArrayLike = (),
        layers: np.ndarray | int = 0,
    ) -> None:
        count = len(rows)
        if count > _MOST_REWIRED:
            raise InputError(
                f"At most {_MOST_REWIRED:,} links can be rewired; got {count:,}. In Python, give a "
                "fitted model as the null."
            )
        starts = np.searchsorted(rows, np.arange(shape[0] + 1))
        first, last = (np.searchsorted(strata, strata, side) for side in ("left", "right"))
        moves = kind == "undirected", kind == "directed", simple, np.array(factors, float), inverted
        peers = np.column_stack([first, last - first, np.zeros_like(first) + layers])
        self._setting = starts, shape[1], *moves, peers
        self._hub = rows.astype(np.int32), columns.astype(np.int32)
        self._steps = 0
        if count > 1:
            wanted = _moves(count)
            pilot = self._hub[0].copy(), self._hub[1].copy()
            self._run(pilot, 2 * wanted, rng)
            acceptance = self._run(pilot, 2 * wanted, rng) / (2 * wanted)
            self._steps = int(wanted / max(acceptance, _LEAST_ACCEPTANCE))
            self._run(self._hub, self._steps, rng)

    def _run(self, links: tuple[np.ndarray, ...], steps: int, rng: np.random.Generator) -> int:
        from edgewise.models.nulls.fixed_margins_loops import rewire

        return rewire(*links, *self._setting, steps, np.uint64(rng.bit_generator.random_raw()))

    def draw(self, stream: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the columns of the links."""
        links = self._hub[0].copy(), self._hub[1].copy()
        if self._steps:
            self._run(links, self._steps, stream)
        return links


def _links(net: Network) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Row, column and weight of each link but loops, in order of rows; an undirected one once."""
    entries = sparse.coo_array(net.matrix)
    rows, columns = entries.row, entries.col
    if net.kind == "bipartite":
        return rows, columns, entries.data
    kept = rows < columns if net.kind == "undirected" else rows != columns
    return rows[kept], columns[kept], entries.data[kept]


def _absent(net: Network, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that are not among these links."""
    free = np.ones(net.shape, bool) if net.kind == "bipartite" else ~np.eye(*net.shape, dtype=bool)
    free[rows, columns] = False
    i, j = np.nonzero(np.triu(free & free.T) if net.kind == "undirected" else free)
    return i, j


def _is_dense(net: Network, links: int) -> bool:
    return net.shape[0] * net.shape[1] <= max(SMALL, 8 * links)


def _matrix(net: Network, i: np.ndarray, j: np.ndarray, weights: np.ndarray | None) -> Matrix:
    """The matrix of distinct links."""
    if not _is_dense(net, len(i)):
        return from_records(i, j, weights, net.shape, net.kind).matrix
    matrix = np.zeros(net.shape, np.int8 if weights is None else weights.dtype)
    matrix[i, j] = 1 if weights is None else weights
    return matrix + matrix.T if net.kind == "undirected" else matrix


def tallied(net: Network, i: np.ndarray, j: np.ndarray, weights: Any = None) -> Network:
    """The network of these records among the nodes of ``net``. Those that meet are summed."""
    if not _is_dense(net, len(i)):
        return _like(net, from_records(i, j, weights, net.shape, net.kind).matrix)
    m, n = net.shape
    matrix = np.bincount(i.astype(np.intp) * n + j, weights, m * n).reshape(m, n)
    matrix = matrix if weights is None else matrix.astype(weights.dtype)
    return _like(net, matrix + matrix.T if net.kind == "undirected" else matrix)


def _like(net: Network, matrix: Matrix) -> Network:
    """Other links among the nodes of ``net``, which keep their names and attributes."""
    return Network.from_parts(replace(net.parts(), matrix=matrix, notes=[], surveys=None))


def stripped(net: Network, *, binary: bool = False) -> Network:
    """``net`` without its loops and, with ``binary``, without its weights."""
    if not net.n_loops and (net.is_binary or not binary):
        return net
    rows, columns, values = _links(net)
    return _like(net, _matrix(net, rows, columns, None if binary else values))
