"""Clustering against scikit-network and scikit-learn; graphons against a truncated spectrum."""

from functools import partial

import numpy as np
from scipy import sparse

import edgewise as ew


def _blocks(n, inside, between, k=4):
    model = ew.CompositeSBM(np.where(np.eye(k, dtype=bool), min(inside, 1), min(between, 1)))
    return sparse.csr_matrix(model.sample(n, rng=1).to_scipy())


def _hubs(n):
    """Four groups, mean degree about 20, and Pareto activities."""
    rng = np.random.default_rng(1)
    activity = 1 + rng.pareto(1.5, n)
    i, j = rng.choice(n, (2, 25 * n), p=activity / activity.sum()).astype(np.int32)
    kept = (i != j) & ((i % 4 == j % 4) | (rng.random(len(i)) < 0.2))
    links = sparse.csr_matrix((np.ones(kept.sum(), bool), (i[kept], j[kept])), shape=(n, n))
    return (links + links.T).astype(np.int32)


def _two_mode(m, n):
    means = np.where(np.eye(4, dtype=bool), 80, 10) / max(n, 80)
    net = ew.LatentBlockModel(means, family="bernoulli").sample((m, n), rng=1)
    return sparse.csr_matrix(net.to_scipy())


def _truncated(matrix):
    from scipy.sparse.linalg import eigsh

    return eigsh(matrix.astype(float), 10)


def _thresholded(matrix):
    """Universal singular value thresholding (Chatterjee 2015)."""
    values, vectors = np.linalg.eigh(matrix)
    kept = abs(values) > 2.01 * np.sqrt(len(matrix) * matrix.mean())
    return (vectors[:, kept] * values[kept] @ vectors[:, kept].T).clip(0, 1)


def cases(scale: float = 1.0):
    from scipy.optimize import linear_sum_assignment
    from sklearn.cluster import KMeans, SpectralClustering
    from sklearn.metrics.cluster import contingency_matrix
    from sknetwork.embedding import Spectral

    def spectral(matrix, k=4):
        return KMeans(k, n_init=1, random_state=0).fit_predict(
            Spectral(k - 1).fit_transform(matrix)
        )

    def size(n):
        return max(100, int(n * scale))

    peer, n = "scikit-network Spectral + k-means", size(100_000)
    usual = _blocks(n, 50 / n, 10 / n)
    for name, build, k in [
        ("100 nodes", lambda: _blocks(100, 0.5, 0.1), 4),
        ("dense", lambda: _blocks(size(2000), 0.14, 0.09), 4),
        ("sparse", lambda: usual, 4),
        ("sparse, k chosen", lambda: usual, None),
        ("near the threshold", lambda: _blocks(n, 38 / n, 14 / n), 4),
        ("hubs", lambda: _hubs(n), 4),
        ("bipartite", lambda: _two_mode(n // 4, n // 2), 4),
        ("ten times", lambda: _blocks(10 * n, 5 / n, 1 / n), 4),
    ]:
        matrix = build()
        ours = partial(ew.cluster, matrix, k)
        yield f"cluster, {name}, {matrix.shape[0]:,} rows", ours, peer, partial(spectral, matrix)
    many = _blocks(size(20_000), 400 / size(20_000), 5 / size(20_000), 30)
    yield "cluster, 30 groups", partial(ew.cluster, many, 30), peer, partial(spectral, many, 30)

    learner = SpectralClustering(4, affinity="precomputed", eigen_solver="lobpcg", random_state=0)
    ours = partial(ew.cluster, usual, 4, "laplacian")
    yield "cluster, laplacian", ours, "scikit-learn lobpcg", partial(learner.fit_predict, usual)

    labels = np.random.default_rng(1).integers(20, size=(2, 10 * n))
    yield (
        "misclustered",
        partial(ew.misclustered, *labels),
        "scikit-learn table + scipy matching",
        lambda: linear_sum_assignment(contingency_matrix(*labels), maximize=True),
    )

    for nodes in (size(500), size(2000)):
        graphon = ew.CompositeGraphon(lambda u, v: np.sin(5 * np.pi * (u + v - 1) + 1) / 2 + 0.5)
        dense = graphon.sample(nodes, rng=1).to_numpy().astype(float)
        ours, baseline = partial(ew.fit_graphon, dense), partial(_thresholded, dense)
        yield f"fit_graphon, dense, {nodes:,} nodes", ours, "singular value thresholding", baseline
    for name, matrix in [("sparse", usual), ("hubs", _hubs(n))]:
        ours, baseline = partial(ew.fit_graphon, matrix), partial(_truncated, matrix)
        yield f"fit_graphon, {name}", ours, "scipy eigsh, 10 vectors", baseline
