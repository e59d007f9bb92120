"""Indices of an undirected or directed network. Isolated nodes count, and loops do not."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from edgewise.convert import Matrix
from edgewise.measures.links import (
    Undefined,
    both_ways,
    canonical_order,
    check_weights,
    link_list,
    row_starts,
    shared,
)
from edgewise.network import Network

EXACT_NODES, SOURCES = 10_000, 1024
"""If more nodes than the first have links that leave them, paths start from a sample this large."""
_BLOCK_PATHS = 2**22
_DENSE_NODES = 4000
_DENSE_GAIN = 100  # how much faster a dense product does each multiplication


def links(net: Network) -> float:
    """The number of pairs with a weight other than 0, without loops. From 0 up; for any kind."""
    return float(net.n_links - net.n_loops)


def assortativity(net: Network) -> float:
    """Pearson's correlation of the degrees at the two ends of a link (Newman 2002). From -1 to 1.

    If directed, it is of the source's out-degree and the target's in-degree (Newman 2003), as in
    networkx's ``degree_assortativity_coefficient``. Weights play no part.

    >>> round(assortativity(Network([[0, 1, 1], [1, 0, 0], [1, 0, 0]])), 9)
    -1.0
    """
    present = _presence(net)
    out, into = _degrees(net)
    if not (count := out.sum()):
        raise Undefined("the network has no links")
    x, y = out - out @ out / count, into - into @ into / count
    spread = (out @ x**2) * (into @ y**2)
    if not spread:
        raise Undefined("the degree at one end is the same for every link")
    return float(np.clip(x @ (present @ y) / np.sqrt(spread), -1, 1))


@shared
def _presence(net: Network) -> Matrix:
    """The links as 0 and 1, without loops; dense if the network is."""
    check_one_mode(net)
    if sparse.issparse(net.matrix):
        return net.adjacency().astype(float)
    present = (net.matrix != 0).astype(float)
    np.fill_diagonal(present, 0)
    return present


@shared
def _degrees(net: Network) -> tuple[np.ndarray, np.ndarray]:
    ones = np.ones(net.shape[0])
    out = _presence(net) @ ones
    return out, out if net.kind == "undirected" else ones @ _presence(net)


def check_one_mode(net: Network) -> None:
    """Raise `Undefined` unless the network is one-mode and has a pair of nodes."""
    if net.kind == "bipartite":
        raise Undefined("the network is bipartite")
    if net.shape[0] < 2:
        raise Undefined("it needs two nodes")


def clustering(net: Network) -> float:
    """The mean over nodes of the share of their pairs of partners that are linked. From 0 to 1.

    Watts and Strogatz (1998); if directed, Fagiolo's (2007) count of all directed triangles. A node
    with under two partners scores 0. It equals networkx's ``average_clustering``.
    """
    return float(local_clustering(net, fill=0).mean())


def weighted_clustering(net: Network) -> float:
    """`clustering`, with each triangle worth the geometric mean of its weights. From 0 to 1.

    Weights are divided by the largest (Onnela and others 2005; Fagiolo 2007 if directed), as in
    networkx's ``average_clustering(weight="weight")``.
    """
    return float(local_clustering(net, weighted=True, fill=0).mean())


def local_clustering(net: Network, *, weighted: bool = False, fill: float = np.nan) -> np.ndarray:
    """Each node's term of `clustering` or `weighted_clustering`; ``fill`` if it has no link."""
    matrix = present = _presence(net)
    n, (out, into) = net.shape[0], _degrees(net)
    if weighted:
        check_weights(net)
        rows, columns, weights = link_list(net)
        roots = np.cbrt(weights / weights.max())
        if sparse.issparse(present):
            matrix = sparse.csr_array((roots, columns, row_starts(rows, n)), shape=(n, n))
        else:
            matrix = np.zeros((n, n))
            matrix.ravel()[rows * n + columns] = roots
    if net.kind == "undirected":
        degree, possible = out, out * (out - 1)
    else:
        matrix, degree = matrix + matrix.T, out + into
        possible = 2 * (degree * (degree - 1) - 2 * (present * present.T).sum(axis=1))
    return np.where(degree > 0, _closed_walks(matrix, degree) / np.maximum(possible, 1), fill)


def _closed_walks(matrix: Matrix, degree: np.ndarray) -> np.ndarray:
    """The diagonal of the cube of a symmetric matrix with no loops."""
    n = len(degree)
    if n <= _DENSE_NODES and n**3 < _DENSE_GAIN * (degree @ degree + 1e5):
        matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
        return np.einsum("ij,ij->i", matrix @ matrix.T, matrix)
    # With links pointing up by degree, a hub starts few paths. A triangle is low, middle and high.
    order = np.argsort(degree)
    up = sparse.triu(sparse.csr_array(matrix)[order][:, order], format="csr")
    walks = np.zeros(n)
    for left, credits_high in ((up, True), (up.T.tocsr(), False)):
        paths = np.append(0, np.diff(up.indptr)[left.indices].cumsum())[left.indptr[:-1]]
        cuts = np.flatnonzero(np.diff(paths // _BLOCK_PATHS)) + 1
        for a, b in zip([0, *cuts], [*cuts, n], strict=True):
            closed = (left[a:b] @ up) * up[a:b]
            walks[order[a:b]] += 2 * closed.sum(axis=1)
            if credits_high:
                walks[order] += 2 * closed.sum(axis=0)
    return walks


def efficiency(net: Network) -> float:
    """The mean of 1 / distance over ordered pairs (Latora and Marchiori 2001). From 0 to 1.

    Distance is the fewest links, followed in their direction, and a pair with no path scores 0. It
    equals networkx's ``global_efficiency`` and bctpy's ``efficiency_bin``. If links leave more than
    10,000 nodes, it is estimated from 1,024 of them, spread evenly over their degrees.
    """
    counts, n = _distances(net), net.shape[0]
    return min(1.0, float(counts @ (1 / np.arange(1, len(counts) + 1))) / (n * (n - 1)))


def path_length(net: Network) -> float:
    """The mean distance over the ordered pairs that a path joins. From 1 up.

    Distances and their sampling are as in `efficiency`. It equals networkx's
    ``average_shortest_path_length`` on a connected network, and igraph's ``average_path_length``.

    >>> round(path_length(Network([[0, 1, 1], [1, 0, 0], [1, 0, 0]])), 3)
    1.333
    """
    counts = _distances(net)
    if not counts.any():
        raise Undefined("the network has no links")
    return float(counts @ np.arange(1, len(counts) + 1) / counts.sum())


@shared
def _distances(net: Network) -> np.ndarray:
    """The number of ordered pairs at each distance from 1 up."""
    from edgewise.measures.graph_loops import count_distances

    check_one_mode(net)
    (rows, columns, _), (sources, factor) = link_list(net), _sources(net)
    return count_distances(row_starts(rows, net.shape[0]), columns, sources) * factor


@shared
def _sources(net: Network) -> tuple[np.ndarray, float]:
    """The nodes that paths start from, and how many nodes each stands for."""
    from edgewise.measures.graph_loops import compress

    rows, columns, _ = link_list(net)
    degree = np.bincount(rows, minlength=net.shape[0])
    sources = np.flatnonzero(degree)
    if len(sources) <= EXACT_NODES:
        return sources, 1
    tails, heads, _ = both_ways(net, rows, columns, rows)
    backward = np.arange(len(tails)) // len(rows)
    order = canonical_order(compress(tails, heads, backward, len(degree)), degree)
    order = order[np.argsort(degree[order], kind="stable")][-len(sources) :]
    sample = order[(2 * np.arange(SOURCES) + 1) * len(order) // (2 * SOURCES)]
    return sample, len(sources) / SOURCES


def weighted_efficiency(net: Network) -> float:
    """`efficiency`, where a link is as long as 1 / its weight (Rubinov and Sporns 2010).

    It is in the unit of the weights, and equals bctpy's ``efficiency_wei``.

    >>> round(weighted_efficiency(Network([[0, 2, 2], [2, 0, 0], [2, 0, 0]])), 3)
    1.667
    """
    return float(_path_sums(net)[2]) / (net.shape[0] * (net.shape[0] - 1))


def weighted_path_length(net: Network) -> float:
    """`path_length`, where a link is as long as 1 / its weight.

    On a connected network it equals bctpy's ``charpath`` of ``distance_wei`` of those lengths.
    """
    pairs, distances, *_ = _path_sums(net)
    return float(distances / pairs)


@shared
def _path_sums(net: Network) -> np.ndarray:
    sources, factor = _sources(net)
    return shortest_paths(net, sources, through=False).sum(axis=1) * factor


def shortest_paths(net: Network, sources: np.ndarray, *, through: bool) -> np.ndarray:
    """`graph_loops.weighted_paths`, with 1 / weight as a link's length."""
    from edgewise.measures.graph_loops import weighted_paths

    check_one_mode(net)
    check_weights(net)
    rows, columns, weights = link_list(net)
    with np.errstate(over="ignore"):
        graph = row_starts(rows, net.shape[0]), columns.astype(np.uint32), 1 / weights
    return weighted_paths(graph, sources, through)


def degree_centralisation(net: Network) -> float:
    """How far the degrees fall short of the greatest, over the same for a star. From 0 to 1.

    Freeman (1979). If directed, a degree counts links in and out, and the star's links are mutual.

    >>> degree_centralisation(Network([[0, 1, 1], [1, 0, 0], [1, 0, 0]]))
    1.0
    """
    degree, n = sum(_degrees(net)), net.shape[0]
    if n < 3:
        raise Undefined("it needs three nodes")
    return float(np.sum(np.max(degree) - degree) / (2 * (n - 1) * (n - 2)))


def rich_club(net: Network) -> dict[int, float]:
    """For each k, the density among the nodes of degree over k, while there are two of them.

    Colizza and others (2006). It equals networkx's ``rich_club_coefficient(normalized=False)``. If
    directed, a degree counts links in and out, as in bctpy's ``rich_club_bd``. Hubs meet by chance
    too, so judge it against fixed degrees.

    >>> rich_club(Network([[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]]))
    {0: 0.5, 1: 1.0}
    """
    (out, into), (rows, columns, _) = _degrees(net), link_list(net)
    if not len(rows):
        raise Undefined("the network has no links")
    degree = (out + into * (net.kind == "directed")).astype(np.intp)
    nodes, among = (
        len(x) - np.bincount(x, minlength=degree.max()).cumsum()[: np.sort(degree)[-2]]
        for x in (degree, np.minimum(degree[rows], degree[columns]))
    )
    return dict(enumerate((among / (nodes * (nodes - 1))).tolist()))


def clustering_seconds(net: Network) -> float:
    """A forecast for `clustering`: the cheaper of a dense product and one over two-link paths."""
    n, count = net.shape[0], net.n_links
    by_paths = 1e-3 + 4e-7 * count + 2e-8 * count**2 / max(n, 1)
    return min(by_paths, 5e-5 + 1e-8 * n**2 + 3e-11 * n**3) if n <= _DENSE_NODES else by_paths


def paths_seconds(net: Network) -> float:
    """A forecast for `efficiency` and `path_length`. Few links for each node make long searches."""
    n, count = net.shape[0], net.n_links
    sweeps = min(64.0, 2 + 30 * n / max(count, 1))
    searches = (n if n <= EXACT_NODES else SOURCES) / 64 + 1
    return 5e-5 + 3e-9 * searches * sweeps * (count + n) * max(1.0, n / 3e4) ** 0.35


def weighted_paths_seconds(net: Network, *, sampled: bool = True) -> float:
    """A forecast for a search by Dijkstra's method from each node, or from their sample."""
    n = net.shape[0]
    searches = SOURCES if sampled and n > EXACT_NODES else n
    return 5e-5 + searches * (3e-9 * net.n_links + 1e-8 * n * math.log2(n + 1))
