"""The partition of greatest modularity, for any kind of network."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from edgewise.measures.links import (
    Undefined,
    both_ways,
    canonical_order,
    check_weights,
    link_list,
    node_count,
    node_links,
    shared,
)
from edgewise.network import Network
from edgewise.parallel import ANALYSIS_SEED, generator

_PASSES = 3
_COARSE_NODES = 100  # in a larger one-mode network, trials move small parts, which is quicker
# The most trials, and the most nodes that they may visit in all. Links play no part, since some
# null models change their number.
_TRIALS, _VISITS = 100, 60_000
_GRAPH_TRIALS, _TINY_NODES = 10, 25  # fewer for a one-mode network, unless it is tiny
_EXACT_SIDE, _EXACT_NODES = 8, 100


def modularity(net: Network) -> float:
    """How much more weight lies within modules than the nodes' totals alone would put there.

    Q is the sum of w_ij / W - out_i in_j / W^2 over the pairs in one module, for the best
    partition that `find_modules` finds. That is Barber's (2007) modularity on weights if the
    network is bipartite, Newman's (2004) if undirected, and Leicht and Newman's (2008) if
    directed. From 0 to 1. Equally good partitions give one value. It is a lower bound on the true
    maximum: on webs of up to 800 species, other seeds move it by a standard deviation under 0.002.

    An undirected network may have negative weights. It then gets Rubinov and Sporns's (2011) Q*,
    bctpy's "negative_asym": Q of the positive weights, less Q of the negative ones times their
    share of all weight. That stays under 1.5.
    """
    return best_partition(net)[1]


def modularity_near(net: Network) -> Callable[[np.ndarray, Network], float]:
    """`modularity` of parts of ``net``, by a short search from the modules of the whole."""
    try:
        labels = best_partition(net)[0]
    except Undefined:
        labels = np.full(node_count(net), -1)
    return lambda nodes, part: find_modules(part, start=labels[nodes])[1]


@shared
def best_partition(net: Network) -> tuple[np.ndarray, float]:
    """`find_modules`, kept for as long as the network lives."""
    return find_modules(net)


def find_modules(net: Network, start: np.ndarray | None = None) -> tuple[np.ndarray, float]:
    """A module for each node, rows then columns, and the `modularity` of that partition.

    Modules are numbered from 0 by falling size, and a node with no link gets -1. The search is the
    Leiden algorithm on the nodes in a canonical order, so their given order does not matter. A web
    of up to 100 nodes with at most 8 on one side gets the exact optimum.

    Parameters
    ----------
    start
        Labels to begin from, with one pass; a node with a negative label begins alone. The result
        is at least as good.

    Examples
    --------
    >>> labels, q = find_modules(Network([[2, 2, 0], [0, 0, 4]]))
    >>> labels.tolist(), q
    ([0, 1, 0, 0, 1], 0.5)
    """
    from edgewise.measures.modules_loops import search

    if net.kind != "undirected" or not (link_list(net)[2] > 0).any():
        check_weights(net)
    nodes, graph, total, negative = _canonical_graph(net)
    first, passes, trials = np.arange(len(nodes)), _PASSES, _trials(net.kind, len(nodes))
    if start is not None:
        given = start[nodes]
        first = np.unique(np.where(given < 0, ~first, given), return_inverse=True)[1]
        passes, trials = 1, 0
    elif net.kind == "bipartite" and len(nodes) <= _EXACT_NODES:
        few = min(nodes < net.shape[0], nodes >= net.shape[0], key=np.count_nonzero)
        if np.count_nonzero(few) <= _EXACT_SIDE:
            first, passes, trials = _best_of_all(graph, few), 1, 0
    coarse = net.kind != "bipartite" and len(nodes) > _COARSE_NODES
    found, loss = search(
        graph, first.astype(np.int32), passes, trials, coarse, generator(ANALYSIS_SEED)
    )
    loss += negative
    if loss > total:  # worse than one module for all
        found, loss = np.zeros_like(found), total
    labels = np.full(node_count(net), -1)
    labels[nodes] = np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]
    return labels, 1 - loss / total


def search_seconds(net: Network) -> float:
    """A forecast for `modularity`."""
    nodes = node_count(net)
    passes = _PASSES + _trials(net.kind, nodes) * (1.5 if net.kind == "bipartite" else 0.3)
    return 3e-4 + passes * (2e-8 * net.n_links + 1.5e-7 * nodes) * max(1.0, nodes / 1e3) ** 0.3


def _trials(kind: str, nodes: int) -> int:
    most = _TRIALS if kind == "bipartite" or nodes <= _TINY_NODES else _GRAPH_TRIALS
    return min(most, _VISITS // max(nodes, 1))


def _best_of_all(graph: tuple[np.ndarray, ...], few: np.ndarray) -> np.ndarray:
    """Try each partition of one side. Given that, each other node simply takes its best module."""
    starts, ends, weights, out, into = graph
    gains = -np.outer(out, into) - np.outer(into, out)
    gains[np.repeat(np.arange(len(out)), np.diff(starts)), ends] += weights
    m = int(np.count_nonzero(few))
    members = np.arange(2**m)[:, None] >> np.arange(m) & 1
    by_subset, partitions = members @ gains[few][:, ~few], _partitions(m)
    offers = by_subset[partitions[0]]
    for subsets in partitions[1:]:
        np.maximum(offers, by_subset[subsets], out=offers)
    best = partitions[:, offers.sum(axis=1).argmax()]
    labels = np.empty(len(out), np.int64)
    labels[few], labels[~few] = members[best].argmax(axis=0), by_subset[best].argmax(axis=0)
    return labels


@cache
def _partitions(m: int) -> np.ndarray:
    """A column for each partition of ``m`` items: its subsets as bits, and then empty ones."""
    found = [[0] * m]
    for item in range(m):
        found = [
            [*subsets[:k], subsets[k] | 1 << item, *subsets[k + 1 :]]
            for subsets in found
            for k in range(subsets.index(0) + 1)
        ]
    return np.array(found).T.copy()


def _canonical_graph(net: Network) -> tuple[np.ndarray, tuple[np.ndarray, ...], float, float]:
    """The nodes with links in canonical order, their graph, and its total weight of each sign.

    Negative weights are scaled as Q* asks. Its expected weights are then a a' - b b', with a and b
    the scaled strengths of each sign, and the search takes that as (a + b)(a - b)'.
    """
    from edgewise.measures.graph_loops import compress, reorder

    tails, heads, weights = node_links(net)
    # As whole numbers with a sum under 2^52, weights add up to the same in any order. Pi keeps
    # a round sum from the step between two powers of 2, where its own rounding would decide.
    below, weights = weights < 0, np.abs(weights) / np.abs(weights).max()
    weights = np.ceil(weights * 2.0 ** (51 - math.frexp(math.pi * weights.sum())[1]))
    n, negative = node_count(net), float(weights[below].sum())
    total = float(weights.sum()) - negative
    out = into = np.bincount(tails, weights * ~below, n)
    if negative:
        weights[below] = -np.ceil(weights[below] * (total / (total + negative)))
        against = np.bincount(tails[below], -weights[below], n)
        negative = float(against.sum())
        out, into = (out + x * math.sqrt(total / negative) * against for x in (1, -1))
    if net.kind == "undirected":
        weights = 2 * weights
    else:
        into = np.bincount(heads, weights, n)
    links = compress(*both_ways(net, tails, heads, weights), n)
    nodes = canonical_order(links, out)
    return nodes, (*reorder(*links, nodes), out[nodes], into[nodes] / total), total, negative
