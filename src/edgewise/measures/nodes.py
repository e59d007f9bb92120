"""Indices of nodes: one value for each, rows then columns. Loops play no part.

A directed network's links count at both ends, except in paths and clustering.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from edgewise.errors import InputError
from edgewise.measures.links import (
    Side,
    Undefined,
    both_ways,
    check_weights,
    link_list,
    node_count,
    node_links,
    row_starts,
    shared,
    sides,
    weighted_sides,
)
from edgewise.measures.modules import best_partition
from edgewise.measures.one_mode import check_one_mode, shortest_paths
from edgewise.network import Network

CONNECTOR_C, HUB_Z = 0.62, 2.5
"""The cut-offs of Olesen and others (2007), after Guimera and Amaral (2005)."""
_MOST_STEPS = 10**11  # of the search for all shortest paths: a few minutes
_MOST_PROJECTED = 10**8
_RESTARTS, _NOISE = 300, 1e-6  # of the search for an eigenvector


@shared
def _ends(net: Network) -> tuple[Side, np.ndarray]:
    """All nodes as one side, with each link seen from both ends, and the partner at the other."""
    tails, heads, weights = both_ways(net, *node_links(net))
    return Side.of(tails, node_count(net), weights), heads


def degree(net: Network) -> np.ndarray:
    """The number of links."""
    own, _ = _ends(net)
    return own.spread(own.degree, 0).astype(np.int64)


def strength(net: Network) -> np.ndarray:
    """The sum of the weights, with their signs (Barrat and others 2004)."""
    own, _ = _ends(net)
    return own.spread(own.total, 0)


def total(net: Network) -> np.ndarray:
    """`strength`, under the name that it has in a web, where "strength" is `species_strength`."""
    return strength(net)


def out_degree(net: Network) -> np.ndarray:
    """The number of links that it sends."""
    return _at_end(net, 0, weighted=False)


def in_degree(net: Network) -> np.ndarray:
    """The number of links that it receives."""
    return _at_end(net, 1, weighted=False)


def out_strength(net: Network) -> np.ndarray:
    """The sum of the weights that it sends."""
    return _at_end(net, 0, weighted=True)


def in_strength(net: Network) -> np.ndarray:
    """The sum of the weights that it receives."""
    return _at_end(net, 1, weighted=True)


def _at_end(net: Network, end: int, *, weighted: bool) -> np.ndarray:
    check_one_mode(net)
    links = link_list(net)
    return np.bincount(links[end], links[2] if weighted else None, net.shape[0])


def eigenvector(net: Network) -> np.ndarray:
    """Its entry in the leading eigenvector of the weights, whose squares sum to 1 (Bonacich 1972).

    If directed, a node draws on those that link to it, as in networkx's ``eigenvector_centrality``
    with weights. In a network of several pieces, all but the leading piece score 0.
    """
    from scipy.sparse import csgraph, linalg

    check_one_mode(net)
    check_weights(net)
    (rows, columns, weights), n = link_list(net), net.shape[0]
    # ARPACK needs three nodes, so there is a spare one.
    matrix = sparse.csr_array((weights / weights.max(), (columns, rows)), (n + 1, n + 1))
    solve, which = (linalg.eigs, "LR") if net.kind == "directed" else (linalg.eigsh, "LA")
    if csgraph.connected_components(matrix, connection="strong")[0] > n:
        raise Undefined("no path returns to its start, so no eigenvector leads")
    try:
        vector = solve(matrix, 1, which=which, v0=np.ones(n + 1), maxiter=_RESTARTS)[1][:n, 0]
    except linalg.ArpackError:
        raise Undefined("no eigenvector clearly leads") from None
    vector = np.real(vector / vector[np.abs(vector).argmax()])
    piece = csgraph.connected_components(matrix, directed=False)[1][:n]
    if vector.min() < -_NOISE or np.ptp(piece[vector > _NOISE]):
        raise Undefined("no eigenvector clearly leads")
    return (vector / np.linalg.norm(vector)).round(12).clip(0) + 0.0


def normalised_degree(net: Network) -> np.ndarray:
    """Degree over the most it could be; if bipartite, over the other side's nodes with links."""
    if net.kind == "bipartite":
        rows, columns = sides(net)
        return degree(net) / np.repeat([len(columns), len(rows)], net.shape)
    check_one_mode(net)
    return degree(net) / ((net.shape[0] - 1) * (2 if net.kind == "directed" else 1))


def species_strength(net: Network) -> np.ndarray:
    """The sum of its shares of its partners' totals (Bascompte and others 2006)."""
    check_weights(net)
    own, partner = _ends(net)
    return own.spread(own.sum(own.weights / total(net)[partner]), 0)


def effective_partners(net: Network) -> np.ndarray:
    """e to the entropy of the shares of its links (Bersier and others 2002). From 1 to degree."""
    check_weights(net)
    own, _ = _ends(net)
    return own.spread(own.partners)


def paired_difference(net: Network) -> np.ndarray:
    """The paired difference index (Poisot and others 2011): 0 for a generalist, 1 for a specialist.

    The mean of 1 - weight / strongest weight, over all possible partners but the strongest. Those
    are the other side's nodes with links; it is NaN if there is only one.
    """
    rows, columns = weighted_sides(net)
    values = []
    for own, n in ((rows, len(columns)), (columns, len(rows))):
        strongest = np.zeros(len(own))
        np.maximum.at(strongest, own.node, own.weights)
        values.append(own.spread((n - own.total / strongest) / (n - 1 or np.nan)))
    return np.concatenate(values)


def participation(net: Network) -> np.ndarray:
    """c: 1 - the sum of the squared shares of its links in each module. From 0 to 1.

    Guimera and Amaral (2005), in the partition of greatest modularity.
    """
    own, _, reached = _by_module(net)
    shares = sparse.csr_array((1 / own.degree[own.node], (own.node, reached)))
    return own.spread(np.maximum(0, 1 - (shares * shares).sum(axis=1)))


def within_module_degree(net: Network) -> np.ndarray:
    """z: its links within its module, in standard deviations above the module's mean.

    Guimera and Amaral (2005). A node is compared with those of its own side, by their sample
    standard deviation, and scores 0 if they are all alike or it is alone.
    """
    own, module, reached = _by_module(net)
    inside = own.sum(module[own.node] == reached)
    is_column = np.flatnonzero(own.kept) >= net.shape[0]
    group = np.unique(2 * module + is_column, return_inverse=True)[1]
    size = np.bincount(group)
    mean = (np.bincount(group, inside) / size)[group]
    spread = np.sqrt(np.bincount(group, (inside - mean) ** 2) / np.maximum(size - 1, 1))[group]
    return own.spread((inside - mean) / np.where(spread > 1e-12 * mean, spread, np.inf))


def _by_module(net: Network) -> tuple[Side, np.ndarray, np.ndarray]:
    """The nodes with links, their modules, and the module at the far end of each link."""
    module, (own, partner) = best_partition(net)[0], _ends(net)
    return own, module[own.kept], module[partner]


def role(c: ArrayLike, z: ArrayLike) -> np.ndarray:
    """Each node's role (Olesen and others 2007), or None where c or z is NaN.

    A connector has c above 0.62, a module hub has z above 2.5, and a network hub has both.

    >>> role([0.1, 0.7, 0.1, 0.7], [0, 0, 3, 3]).tolist()
    ['peripheral', 'connector', 'module hub', 'network hub']
    """
    c, z = np.asarray(c, float), np.asarray(z, float)
    names = np.array(["peripheral", "connector", "module hub", "network hub", None])
    return names[np.where(np.isnan(c + z), 4, (c > CONNECTOR_C) + 2 * (z > HUB_Z))]


def betweenness(net: Network) -> np.ndarray:
    """The share of shortest paths that pass through it (Freeman 1977). Weights play no part.

    One-mode, it is the mean over pairs of other nodes, as in networkx. Bipartite, paths run among
    the nodes of one side, linked if they share a partner, and a side sums to 1 or is all 0.
    """
    return _centralities(net)[0].copy()


def closeness(net: Network) -> np.ndarray:
    """Harmonic closeness: the mean of 1 / its distance to the others, or 0 if it has no path.

    Marchiori and Latora (2000). Bipartite, it is within one side and scaled as `betweenness` is.
    """
    return _centralities(net)[1].copy()


def weighted_betweenness(net: Network) -> np.ndarray:
    """`betweenness` in a one-mode network, where a link is as long as 1 / its weight."""
    n = net.shape[0]
    return _weighted_paths(net)[3] / max(1, (n - 1) * (n - 2))


def weighted_closeness(net: Network) -> np.ndarray:
    """`closeness` with those lengths. It is in the unit of the weights."""
    return _weighted_paths(net)[2] / (net.shape[0] - 1)


@shared
def _weighted_paths(net: Network) -> np.ndarray:
    return shortest_paths(net, np.arange(net.shape[0]), through=True)


@shared
def _centralities(net: Network) -> tuple[np.ndarray, np.ndarray]:
    if net.kind != "bipartite":
        check_one_mode(net)
        n, (tails, heads, _) = net.shape[0], link_list(net)
        between, close = _all_paths(row_starts(tails, n), heads)
        return between / max(1, (n - 1) * (n - 2)), close / (n - 1)
    rows, columns = sides(net)
    values = []
    for own, other in ((rows, columns), (columns, rows)):
        if min(len(own) ** 2, other.degree @ other.degree) > _MOST_PROJECTED:
            raise _too_large()
        links = sparse.csr_array((np.ones(len(own.node), bool), (own.node, other.node)))
        projection = links @ links.T
        found = _all_paths(projection.indptr, projection.indices)
        values.append([own.spread(x / (x.sum() or 1)) for x in found])
    between, close = np.hstack(values)
    return between, close


def _all_paths(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from edgewise.measures.graph_loops import centralities

    if np.count_nonzero(np.diff(starts)) * len(ends) > _MOST_STEPS:
        raise _too_large()
    return centralities(starts.astype(np.int64), ends.astype(np.int32))


def paths_seconds(net: Network) -> float:
    """A forecast for `betweenness` and `closeness`."""
    return 2e-4 + 5e-9 * node_count(net) * net.n_links


def _too_large() -> InputError:
    return InputError(
        "Betweenness and closeness need the paths between all pairs of nodes, and this network has "
        "too many. Leave them out, or take a part of the network."
    )
