"""Degree tails beside igraph; blocks and dependence, which no peer has, beside plain baselines."""

from functools import partial

import numpy as np
from scipy import sparse

import edgewise as ew
from edgewise.fit.dependence.screen import screen_orders
from edgewise.fit.tail import degree_slope


def _networks(scale: float):
    """Simulated networks of mean degree 20, with four blocks or with hubs."""
    for n in (300, 10_000, 100_000):
        n = max(int(n * scale), 100)
        chances = (10 + 40 * np.eye(4)) / n
        yield f"{n:,} nodes, independent", ew.CompositeSBM(chances).sample(n, rng=0)
        yield f"{n:,} nodes, row chain", ew.CompositeSBM(chances, persistence=0.6).sample(n, rng=0)
    n, rng = max(int(10_000 * scale), 100), np.random.default_rng(0)
    ends = rng.permutation(n)[(n * rng.random((2, 10 * n)) ** 3).astype(int)]
    links = sparse.csr_array((np.ones(10 * n), tuple(ends)), shape=(n, n))
    yield f"{n:,} nodes, hubs", ew.Network(links + links.T)


def _spectral_blocks(adjacency):
    from sklearn.cluster import KMeans
    from sknetwork.embedding import Spectral

    labels = KMeans(4, n_init=1, random_state=0).fit_predict(Spectral(3).fit_transform(adjacency))
    members = np.eye(4)[labels]
    return members.T @ (adjacency @ members) / np.outer(members.sum(0), members.sum(0))


def _side_by_side(adjacency):
    """The links that follow a link along rows, down columns and along diagonals."""
    upper = sparse.triu(adjacency, 1, format="csr")
    shifts = (
        (upper[:, 1:], upper[:, :-1]),
        (upper[1:], upper[:-1]),
        (upper[1:, 1:], upper[:-1, :-1]),
    )
    return [a.multiply(b).nnz for a, b in shifts]


def _relabelled(adjacency, draws):
    rng = np.random.default_rng(0)
    orders = (rng.permutation(adjacency.shape[0]) for _ in range(draws))
    return [_side_by_side(adjacency[order][:, order]) for order in orders]


def _polyfit_slope(degrees):
    values, counts = np.unique(degrees, return_counts=True)
    return np.polyfit(np.log(values), np.log(counts), 1)[0]


def cases(scale: float = 1.0):
    import igraph

    rng = np.random.default_rng(0)
    for size in (10_000, 1_000_000):
        size = max(int(size * scale), 200)
        samples = {
            "power law 2.5": rng.zipf(2.5, size),
            "power law 2": rng.zipf(2.0, size),
            "Poisson": 1 + rng.poisson(10, size),
        }
        for law, x in samples.items():
            peer = partial(igraph.power_law_fit, x.tolist(), p_precision=0.5)
            yield f"fit_tail, {size:,} values, {law}", partial(ew.fit_tail, x), "igraph", peer
        slopes = partial(degree_slope, x), "np.unique and polyfit", partial(_polyfit_slope, x)
        yield f"degree_slope, {size:,} values", *slopes
    for name, net in _networks(scale):
        adjacency = sparse.csr_matrix(net.adjacency(), dtype=float)
        spectral = "scikit-network and k-means, k = 4", partial(_spectral_blocks, adjacency)
        counts = "shifted sparse products", partial(_side_by_side, adjacency)
        yield f"screen_orders, {name}", partial(screen_orders, net), *counts
        yield f"fit_blocks, k = 4, {name}", partial(ew.fit_blocks, net, 4, "auto"), *spectral
        if net.shape[0] <= 10_000:
            yield (
                f"fit_blocks, k chosen, {name}",
                partial(ew.fit_blocks, net, None, "auto"),
                *spectral,
            )
            yield f"fit_dependence, k = 4, {name}", partial(ew.fit_dependence, net, k=4), *spectral
            test = partial(ew.exchangeability_test, net, n=99)
            loop = "a loop of sparse relabellings", partial(_relabelled, adjacency, 99)
            yield f"exchangeability_test, {name}", test, *loop
