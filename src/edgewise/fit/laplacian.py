"""The embedding of section 6.1 of Wu, Olhede and Wolfe: eigenvectors of D^(-1/2) A D^(-1/2)."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from edgewise.errors import InputError
from edgewise.fit.prepare import Graph

_DENSE_NODES = 300


def laplacian_embedding(graph: Graph, k: int, rng: np.random.Generator) -> np.ndarray:
    """The n x k orthonormal eigenvectors whose eigenvalues are largest in absolute value.

    A node with no links has a row of zeros in the Laplacian. The spectrum of a bipartite graph is
    its own mirror image, so there the largest eigenvalues are taken.
    """
    scale = np.maximum(graph.degrees, 1) ** -0.5
    entries = np.repeat(scale, np.diff(graph.starts)) * scale[graph.neighbours]
    pattern = graph.neighbours.view(np.int32), graph.starts.view(np.int32)
    laplacian = sparse.csr_array((entries, *pattern), shape=(graph.n, graph.n))
    if graph.n <= max(_DENSE_NODES, 3 * k):  # then n x n is no larger than the solver's own basis
        values, vectors = np.linalg.eigh(laplacian.toarray())
    else:
        values, vectors = _leading_pairs(laplacian, k, "LA" if graph.bipartite else "LM", rng)
    strength = values if graph.bipartite else np.abs(values) + 1e-9 * np.sign(values)
    return vectors[:, np.argsort(-strength)[:k]]


def _leading_pairs(
    matrix: sparse.csr_array, k: int, which: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    from scipy.sparse.linalg import ArpackError, eigsh

    start = rng.standard_normal(matrix.shape[0])
    try:
        return eigsh(matrix, k, which=which, v0=start, ncv=2 * k + 30, tol=1e-6, maxiter=1000)
    except ArpackError as error:
        raise InputError(
            f"The Laplacian's first {k} eigenvalues lie too close to the next to tell apart, as "
            "happens with long chains or many components. Use method='auto' (--method auto)."
        ) from error
