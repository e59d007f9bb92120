"""Orders of the pairs of nodes: the sequence along which dependent edges form a chain.

To add an order, subclass `Order`, write ``_rank`` and ``_pair``, and list it in ``_BY_NAME``.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgewise.errors import InputError, check_choice, check_count

NAMED_ORDERS = ("row", "diagonal", "column")
MAX_NODES = 2**31 - 1
_TABLED_BITS = 15
Pairs = tuple[np.ndarray, np.ndarray]


def n_pairs(n: int) -> int:
    """The number of pairs among ``n`` nodes."""
    return int(n) * (int(n) - 1) // 2


class Order(ABC):
    """A one-to-one numbering of the pairs of ``n`` nodes. Nodes and ranks count from 0.

    Examples
    --------
    >>> as_order("diagonal").rank([0, 1, 2], [1, 2, 0], 4).tolist()
    [0, 1, 3]
    >>> [end.tolist() for end in as_order("column").pair([0, 1, 2], 4)]
    [[0, 0, 1], [1, 2, 2]]
    """

    name: str
    step: tuple[int, int] | None = None
    """How (i, j) moves from one pair to the next, if the order sweeps straight lines."""

    def rank(self, i: ArrayLike, j: ArrayLike, n: int) -> np.ndarray:
        """The place of each pair {i, j} in the order, as int64."""
        n = self.check_size(n)
        i, j = _indices("node", i, n), _indices("node", j, n)
        low, high = np.minimum(i, j), np.maximum(i, j)
        if np.any(low == high):
            raise InputError("A pair needs two different nodes; leave the loops out.")
        return self._rank(low.ravel(), high.ravel(), n).reshape(low.shape)

    def pair(self, rank: ArrayLike, n: int) -> Pairs:
        """The nodes i < j of the pair at each rank, as int64."""
        n = self.check_size(n)
        rank = _indices("rank", rank, n_pairs(n))
        i, j = self._pair(rank.ravel(), n)
        return i.reshape(rank.shape), j.reshape(rank.shape)

    def check_size(self, n: int) -> int:
        """Return ``n`` if this order can number the pairs of so many nodes."""
        n = check_count("The number of nodes", n, least=0)
        if n > MAX_NODES:
            raise InputError(f"An order takes at most {MAX_NODES:,} nodes; got {n:,}.")
        return n

    @abstractmethod
    def _rank(self, i: np.ndarray, j: np.ndarray, n: int) -> np.ndarray:
        """`rank` for flat int64 arrays with i < j."""

    @abstractmethod
    def _pair(self, rank: np.ndarray, n: int) -> Pairs:
        """`pair` for a flat int64 array."""

    def __repr__(self) -> str:
        return repr(self.name)


class ColumnOrder(Order):
    """(0, 1), (0, 2), (1, 2), (0, 3), ...: each node arrives and meets those before it."""

    name = "column"
    step = (1, 0)

    def _rank(self, i: np.ndarray, j: np.ndarray, n: int) -> np.ndarray:
        return (j * (j - 1) >> 1) + i

    def _pair(self, rank: np.ndarray, n: int) -> Pairs:
        # Rounding moves the root by far less than 1/2, so the floor is right or one too low.
        j = (np.sqrt(2.0 * rank + 0.25) + 0.25).astype(np.int64)
        i = rank - (j * (j - 1) >> 1)
        beyond = i >= j
        return i - beyond * j, j + beyond


class RowOrder(Order):
    """(0, 1), (0, 2), ..., (1, 2), ...: the paper's omega_1, and the order of a sorted file."""

    name = "row"
    step = (0, 1)

    def _rank(self, i: np.ndarray, j: np.ndarray, n: int) -> np.ndarray:
        return (i * (2 * n - 3 - i) >> 1) + j - 1

    def _pair(self, rank: np.ndarray, n: int) -> Pairs:
        i, j = _COLUMN._pair(n_pairs(n) - 1 - rank, n)
        return n - 1 - j, n - 1 - i


class DiagonalOrder(Order):
    """(0, 1), (1, 2), ..., (0, 2), (1, 3), ...: the paper's omega_2, by j - i and then by i."""

    name = "diagonal"
    step = (1, 1)

    def _rank(self, i: np.ndarray, j: np.ndarray, n: int) -> np.ndarray:
        return _ROW._rank(j - i - 1, j, n)

    def _pair(self, rank: np.ndarray, n: int) -> Pairs:
        line, j = _ROW._pair(rank, n)
        return j - line - 1, j


class RandomOrder(Order):
    """A pseudo-random order, fixed by ``seed``, that takes no memory.

    Ranks pass through a keyed Feistel network on their bits, again and again until they fall in
    range (Black and Rogaway's cycle walking).
    """

    name = "random"
    _ROUNDS = 6

    def __init__(self, seed: int = 0) -> None:
        self.seed = check_count("seed", seed, least=0)
        keys = np.random.SeedSequence(self.seed).generate_state(self._ROUNDS, np.uint64)
        self._keys = tuple(keys)

    def _rank(self, i: np.ndarray, j: np.ndarray, n: int) -> np.ndarray:
        return self._walk(_COLUMN._rank(i, j, n), n_pairs(n), range(self._ROUNDS))

    def _pair(self, rank: np.ndarray, n: int) -> Pairs:
        return _COLUMN._pair(self._walk(rank, n_pairs(n), range(self._ROUNDS)[::-1]), n)

    def _walk(self, values: np.ndarray, total: int, rounds: range) -> np.ndarray:
        bits = max(2, (total - 1).bit_length())
        values = self._scramble(values, bits, rounds)
        outside = np.flatnonzero(values >= total)
        while outside.size:
            values[outside] = again = self._scramble(values[outside], bits, rounds)
            outside = outside[again >= total]
        return values

    def _scramble(self, values: np.ndarray, bits: int, rounds: range) -> np.ndarray:
        widths = (bits // 2, bits - bits // 2)
        halves = [values & 2 ** widths[0] - 1, values >> widths[0]]
        mixed = np.empty_like(values)
        tables = _round_tables(self._keys, widths) if widths[1] <= _TABLED_BITS else None
        for turn in rounds:
            source = halves[1 - turn % 2]
            if tables is None:
                halves[turn % 2] ^= _round(source, self._keys[turn], widths[turn % 2])
            else:
                halves[turn % 2] ^= tables[turn].take(source, out=mixed, mode="wrap")
        halves[1] <<= widths[0]
        halves[1] |= halves[0]
        return halves[1]

    def __repr__(self) -> str:
        return f"RandomOrder({self.seed})" if self.seed else super().__repr__()


def _round(half: np.ndarray, key: np.uint64, width: int) -> np.ndarray:
    """The Feistel network's round function: ``width`` pseudo-random bits for each half."""
    mixed = (half.view(np.uint64) + key) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xD6E8FEB86659FD93)
    return (mixed >> np.uint64(64 - width)).view(np.int64)


@lru_cache(maxsize=4)
def _round_tables(keys: tuple[np.uint64, ...], widths: tuple[int, int]) -> list[np.ndarray]:
    """`_round` of every half, for each round: one look-up then stands for six operations."""
    halves = np.arange(2 ** widths[1], dtype=np.int64)
    return [_round(halves, key, widths[turn % 2]) for turn, key in enumerate(keys)]


class CustomOrder(Order):
    """The user's own order, for one number of nodes.

    Parameters
    ----------
    sequence
        The pairs in their order, as rows (i, j) or by their ranks in the row order; or the nodes
        in their order, whose pairs then follow ``within``. Three numbers are taken as nodes.
    within
        The order of the pairs once the nodes are put in sequence.
    """

    name = "custom"

    def __init__(self, sequence: ArrayLike, *, within: str | Order = "row") -> None:
        listed = _whole_numbers("order", sequence)
        self._within = as_order(within)
        self._lists_pairs = listed.ndim == 2 and listed.shape[1] == 2
        if not self._lists_pairs and listed.ndim != 1:
            raise InputError(
                f"An order is a name ({', '.join(_BY_NAME)}), a permutation, or a list of pairs; "
                f"got an array of shape {listed.shape}."
            )
        self._sequence = _row_ranks(listed) if self._lists_pairs else listed.copy()
        self._place = np.argsort(_indices("order entry", self._sequence, len(listed)))
        repeats = np.flatnonzero(np.diff(self._sequence[self._place]) == 0)
        if repeats.size:
            first, second = sorted(self._place[repeats[0] : repeats[0] + 2])
            raise InputError(
                f"The order is no bijection: entries {first} and {second} are both "
                f"{listed[second].tolist()}. List each once."
            )

    def check_size(self, n: int) -> int:
        n = super().check_size(n)
        if not self._lists_nodes(n) and len(self._sequence) != n_pairs(n):
            raise InputError(
                f"The order has {len(self._sequence):,} entries, but there are {n:,} nodes and "
                f"{n_pairs(n):,} pairs. List every node, or every pair, once."
            )
        return n

    def _lists_nodes(self, n: int) -> bool:
        return not self._lists_pairs and len(self._sequence) == n

    def _rank(self, i: np.ndarray, j: np.ndarray, n: int) -> np.ndarray:
        if self._lists_nodes(n):
            return self._within.rank(self._place[i], self._place[j], n)
        return self._place[_ROW._rank(i, j, n)]

    def _pair(self, rank: np.ndarray, n: int) -> Pairs:
        if not self._lists_nodes(n):
            return _ROW._pair(self._sequence[rank], n)
        i, j = (self._sequence[end] for end in self._within.pair(rank, n))
        return np.minimum(i, j), np.maximum(i, j)

    def __repr__(self) -> str:
        return f"<custom order of {len(self._sequence):,} entries>"


_ROW, _COLUMN = RowOrder(), ColumnOrder()
_BY_NAME = {order.name: order for order in (_ROW, DiagonalOrder(), _COLUMN, RandomOrder())}


def as_order(order: Any) -> Order:
    """What an ``order`` argument stands for: a name, an `Order`, or a `CustomOrder`'s sequence."""
    if isinstance(order, Order):
        return order
    if isinstance(order, str) or order is None:
        return _BY_NAME[check_choice("order", order, _BY_NAME)]
    return CustomOrder(order)


def _row_ranks(pairs: np.ndarray) -> np.ndarray:
    n = int(_COLUMN._pair(np.array([len(pairs)]), 0)[1][0])
    if n_pairs(n) != len(pairs):
        raise InputError(
            f"The order lists {len(pairs):,} pairs, but {n} nodes have {n_pairs(n):,} and "
            f"{n + 1} have {n_pairs(n + 1):,}. List every pair once."
        )
    wrong = np.flatnonzero((pairs[:, 0] == pairs[:, 1]) | ((pairs < 0) | (pairs >= n)).any(axis=1))
    if wrong.size:
        raise InputError(
            f"Entry {wrong[0]} of the order, {pairs[wrong[0]].tolist()}, is not a pair of "
            f"different nodes from 0 to {n - 1}."
        )
    return _ROW.rank(pairs[:, 0], pairs[:, 1], n)


def _whole_numbers(what: str, values: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The {what} must be an array of whole numbers: {error}") from error
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"The {what} must be given in whole numbers, not as {array.dtype}.")
    return array.astype(np.int64, copy=False)


def _indices(what: str, values: ArrayLike, stop: int) -> np.ndarray:
    array = _whole_numbers(what, values)
    if array.size and (array.min() < 0 or array.max() >= stop):
        at = np.flatnonzero((array < 0) | (array >= stop))[0]
        raise InputError(
            f"Each {what} must lie from 0 to {stop - 1:,}; entry {at} is {array.ravel()[at]:,}."
        )
    return array
