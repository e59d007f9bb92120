"""The links of a network in the forms that its indices share, each computed once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from edgewise.errors import InputError
from edgewise.network import Network
from edgewise.notes import Note, coded

T = TypeVar("T")

# Colour refinement stops once it has had this many rounds and has passed this many links.
_LEAST_ROUNDS, _REFINED_LINKS = 20, 10**7


class Undefined(InputError):
    """An index has no meaning on this network. Its argument is a clause that says why."""

    @property
    def reason(self) -> str:
        """That clause."""
        return self.args[0]

    def __str__(self) -> str:
        return f"{self.reason[0].upper()}{self.reason[1:]}."


def shared(function: Callable[[Network], T]) -> Callable[[Network], T]:
    """Keep a function's result for as long as the network lives. It must not hold the network."""
    results: WeakKeyDictionary[Network, T] = WeakKeyDictionary()

    @wraps(function)
    def cached(net: Network) -> T:
        if (result := results.get(net)) is None:
            result = results[net] = function(net)
        return result

    return cached


@shared
def link_list(net: Network) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and weight of each cell that is not 0, row by row and without loops."""
    m, n = net.shape
    if isinstance(net.matrix, np.ndarray):
        present = net.matrix != 0
        if net.kind != "bipartite":
            np.fill_diagonal(present, False)
        cells = np.flatnonzero(present)
        rows = cells // max(n, 1)
        return rows, cells - rows * n, net.matrix.take(cells).astype(float, copy=False)
    rows = np.repeat(np.arange(m), np.diff(net.matrix.indptr))
    kept = rows != net.matrix.indices if net.n_loops else slice(None)
    weights = net.matrix.data[kept].astype(float, copy=False)
    return rows[kept], net.matrix.indices[kept].astype(np.intp), weights


def check_weights(net: Network) -> None:
    """Raise `Undefined` unless there are links, and all weigh more than 0."""
    weights = link_list(net)[2]
    if not len(weights):
        raise Undefined("the network has no links")
    if weights.min() < 0:
        raise Undefined("some weights are negative")


def is_signed(net: Network) -> bool:
    """Whether any link between two nodes weighs less than 0."""
    return net.weight_range[0] < 0 and bool((link_list(net)[2] < 0).any())


def is_complete(net: Network) -> bool:
    """Whether every pair has a measurement, such as a correlation, so that none could be 0.

    Counts and records could have been 0, so a small table that happens to be full is not meant. Nor
    is one pair, row or column, which is full whenever it lists only nodes that were seen.
    """
    (m, n), two_mode = net.shape, net.kind == "bipartite"
    pairs = m * (n - (not two_mode)) // (1 + (net.kind == "undirected"))
    full = min(m, n) > 2 - two_mode and net.n_links - net.n_loops == pairs
    recorded = net.n_surveys or (net.source and not net.source.is_series)
    return full and not (net.is_whole or recorded or _cut_to_density(net))


def has_fixed_density(net: Network) -> bool:
    """Whether its number of links was chosen, by a cut to a density that took some away."""
    cut = _cut_to_density(net)
    return cut is not None and cut.fields["kept"] < cut.fields["links"]


def _cut_to_density(net: Network) -> Note | None:
    return next((x for x in coded(net.notes, "cut")[-1:] if x.fields.get("density")), None)


def row_starts(rows: np.ndarray, m: int) -> np.ndarray:
    """Where each of ``m`` rows begins among links sorted by row, and where the last one ends."""
    return np.searchsorted(rows, np.arange(m + 1))


def entropy(weights: np.ndarray) -> float:
    """Shannon's entropy, in nats, of the shares of positive weights."""
    shares = weights / weights.sum()
    return abs(float(shares @ np.log(shares)))


@dataclass
class Side:
    """The rows, or the columns, that have a link."""

    kept: np.ndarray
    """For each node of the network's side, whether it has a link."""
    node: np.ndarray
    """For each link, its node, numbered among those kept."""
    degree: np.ndarray
    weights: np.ndarray
    """For each link, its weight."""

    @classmethod
    def of(cls, ends: np.ndarray, size: int, weights: np.ndarray) -> Side:
        """The side of ``size`` nodes on which the links have these ends."""
        degree = np.bincount(ends, minlength=size)
        kept = degree > 0
        if kept.all():
            return cls(kept, ends, degree, weights)
        return cls(kept, (kept.cumsum() - 1)[ends], degree[kept], weights)

    def __len__(self) -> int:
        return len(self.degree)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of its links' values."""
        return np.bincount(self.node, values)

    @cached_property
    def total(self) -> np.ndarray:
        """For each node, the sum of its weights."""
        return self.sum(self.weights)

    @cached_property
    def share(self) -> np.ndarray:
        """For each link, its share of its node's total."""
        return self.weights / self.total[self.node]

    @cached_property
    def partners(self) -> np.ndarray:
        """For each node, e to the entropy of its shares."""
        return np.exp(-self.sum(self.share * np.log(self.share)))

    def spread(self, values: np.ndarray, fill: float = np.nan) -> np.ndarray:
        """Values of the kept nodes, with ``fill`` put in for the others."""
        full = np.full(len(self.kept), fill, float)
        full[self.kept] = values
        return full


@shared
def sides(net: Network) -> tuple[Side, Side]:
    """The rows and the columns of a bipartite network that has links."""
    if net.kind != "bipartite":
        raise Undefined("the network is not bipartite")
    rows, columns, weights = link_list(net)
    if not len(weights):
        raise Undefined("the network has no links")
    return Side.of(rows, net.shape[0], weights), Side.of(columns, net.shape[1], weights)


@shared
def weighted_sides(net: Network) -> tuple[Side, Side]:
    """`sides`, for an index that reads weights as amounts."""
    check_weights(net)
    return sides(net)


def node_count(net: Network) -> int:
    """All nodes: the rows and the columns, if those differ."""
    return sum(net.shape) if net.kind == "bipartite" else net.shape[0]


def node_links(net: Network) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`link_list` with the columns of a bipartite network numbered after its rows."""
    rows, columns, weights = link_list(net)
    return rows, columns + net.shape[0] if net.kind == "bipartite" else columns, weights


def both_ways(
    net: Network, tails: np.ndarray, heads: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The links of ``net``, each once from either end. Undirected ones are listed so already."""
    if net.kind == "undirected":
        return tails, heads, values
    return np.concatenate([tails, heads]), np.concatenate([heads, tails]), np.tile(values, 2)


def node_ranks(net: Network) -> np.ndarray:
    """Each node's place in `canonical_order`; those with no link come last."""
    from edgewise.measures.graph_loops import compress

    ranks = np.arange(n := node_count(net)) + n
    if len(link_list(net)[0]):
        tails, heads, weights = node_links(net)
        graph = compress(*both_ways(net, tails, heads, weights), n)
        order = canonical_order(graph, np.bincount(tails, minlength=n).astype(np.int64))
        ranks[order] = np.arange(len(order))
    return np.argsort(np.argsort(ranks))


def canonical_order(graph: tuple[np.ndarray, ...], colours: np.ndarray) -> np.ndarray:
    """The nodes with links, in an order that follows from the links and not from their numbers.

    ``graph`` has the links `both_ways` in CSR form. Their values and ``colours`` are any 64 bits.
    Colour refinement tells nodes apart by their partners, their partners' partners, and so on.
    Nodes that it leaves tied are interchangeable, except in lattices and regular graphs.
    """
    from edgewise.measures.graph_loops import break_ties, recolour

    graph = graph[0], graph[1], graph[2].view("u8")
    nodes = np.flatnonzero(np.diff(graph[0]))
    colours, ties = colours.view("u8"), len(nodes)
    for _ in range(max(_LEAST_ROUNDS, _REFINED_LINKS // len(graph[1]))):
        colours = recolour(*graph, colours)
        ranked = np.sort(colours[nodes])
        same = ranked[1:] == ranked[:-1]
        before, ties = ties, int(np.count_nonzero(same))
        if ties in (0, before):
            break
    order, tied = nodes[np.argsort(colours[nodes])], np.zeros(len(nodes), bool)
    tied[1:] = same
    tied[:-1] |= same
    order[tied] = break_ties(*graph, colours, order[tied])
    return order
