"""How many nodes a clustering puts in the wrong group."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgewise.errors import InputError, check_choice, described
from edgewise.models.parameters import as_array
from edgewise.text import counted


def misclustered(found: Any, truth: Any, *, method: str = "matching") -> int:
    """The number of nodes in the wrong group.

    Parameters
    ----------
    found
        Labels, or a result that has them. The two sides of a bipartite result are matched apart.
    truth
        The true group of each node: numbers or text.
    method
        "matching": the fewest disagreements under any one-to-one matching of the groups.
        "centroids": the count in section 6.2 of Wu, Olhede and Wolfe, "Tractably Modelling
        Dependence in Networks Beyond Exchangeability": nodes whose k-means centroid is at least
        1 / sqrt(2 P) from their own group's rotated population centroid, P being the size of the
        largest group. It needs the result of ``cluster(..., method="laplacian")``.

    Returns
    -------
    int
        That number.

    Examples
    --------
    >>> misclustered([1, 1, 0, 0, 0], ["a", "a", "a", "b", "b"])
    1
    """
    check_choice("method", method, ("matching", "centroids"))
    labels, true = _codes(getattr(found, "labels", found), "found"), _codes(truth, "truth")
    if len(labels) != len(true):
        raise InputError(
            f"Got {counted(len(true), 'true label')} for {counted(len(labels), 'node')}. "
            "Give one for each node, rows before columns."
        )
    network = getattr(found, "network", None)
    cuts = [network.shape[0]] if network is not None and network.kind == "bipartite" else []
    if method == "matching":
        return sum(map(_unmatched, np.split(labels, cuts), np.split(true, cuts)))
    embedding = getattr(found, "embedding", None)
    if embedding is None or cuts or embedding.shape[1] != true.max() + 1:
        raise InputError(
            "method='centroids' needs the result of cluster(data, k, method='laplacian') on a "
            "one-mode network, with k the number of true groups."
        )
    return _far_from_centroid(embedding, labels, true)


def _codes(labels: Any, what: str) -> np.ndarray:
    values = as_array(what, labels)
    if values.ndim != 1:
        raise InputError(f"{what} must be one label for each node; got {described(labels)}.")
    if values.dtype.kind in "fO":
        if any(x is None or (isinstance(x, float) and x != x) for x in values.tolist()):
            raise InputError(f"{what} has a missing label. Leave that node out of both lists.")
        values = values.astype(str)
    return np.unique(values, return_inverse=True)[1]


def _unmatched(labels: np.ndarray, true: np.ndarray) -> int:
    """Sparse matching, so that many small groups need no square table."""
    from scipy import sparse
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not len(labels):
        return 0
    shared = sparse.csr_array((np.ones(len(labels)), (labels, true)))
    shared.data += 1  # each group may instead take a partner of its own, of weight 1
    table = sparse.hstack([shared, sparse.eye_array(shared.shape[0])], format="csr")
    chosen = min_weight_full_bipartite_matching(table, maximize=True)
    return len(labels) - int(table[chosen].sum() - shared.shape[0])


def _far_from_centroid(embedding: np.ndarray, labels: np.ndarray, true: np.ndarray) -> int:
    """The population eigenvectors are Z (Z'Z)^(-1/2) times a rotation, which O absorbs."""
    sizes = np.bincount(true)
    population = np.diag(sizes**-0.5)[true]
    left, _, right = np.linalg.svd(population.T @ embedding)
    centroids = np.array([embedding[labels == c].mean(axis=0) for c in range(labels.max() + 1)])
    gaps = centroids[labels] - population @ left @ right
    return int(((gaps**2).sum(axis=1) >= 1 / (2 * sizes.max())).sum())
