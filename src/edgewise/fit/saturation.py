"""Eigenvalues that the degrees alone explain.

Two hubs can share only one link, however many their degrees call for. That bends the matrix of
probabilities away from rank one, and the bend shows as eigenvalues that are no sign of groups.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edgewise.fit.prepare import Graph
from edgewise.fit.spectral import Spectrum

Cap = Callable[[np.ndarray], np.ndarray]
_CAPS: tuple[Cap, ...] = (lambda x: np.minimum(x, 1), lambda x: x / (1 + x))
"""From x_i x_j to a probability: the Chung-Lu model, and the beta model."""


def beyond_degrees(graph: Graph, found: Spectrum) -> Spectrum:
    """``found`` without the eigenpairs that a random graph with these degrees would also have."""
    sides = graph.by_side(graph.degrees)
    if found.rank == 1 or sides[0].max() * sides[-1].max() < sides[0].sum():
        return found
    side = np.arange(graph.n) >= graph.sides[0]
    keys, classes = np.unique(2 * np.rint(8 * np.log(graph.degrees)) + side, return_inverse=True)
    sizes = np.bincount(classes)
    degrees = np.bincount(classes, graph.degrees) / sizes
    may_link = np.not_equal.outer(keys % 2, keys % 2) | (not graph.bipartite)
    sums = np.array([np.bincount(classes, v * found.scale) for v in found.vectors.T])
    keep = np.ones(len(found.values), bool)
    for cap in _CAPS:
        expected = ((sums @ _chances(degrees, sizes, may_link, cap)) * sums).sum(axis=1)
        keep &= np.sign(found.values) * (found.values - expected) > found.edge
    keep[0] = True
    keep |= np.abs(found.values) <= found.edge
    return replace(found, values=found.values[keep], vectors=found.vectors[:, keep])


def _chances(degrees: np.ndarray, sizes: np.ndarray, may_link: np.ndarray, cap: Cap) -> np.ndarray:
    """cap(x_a x_b) between classes of degree, with x scaled until the degrees come out right."""
    partners = (sizes - np.eye(len(sizes))) * may_link
    x = degrees / np.sqrt(sizes @ degrees)
    for _ in range(100):
        x *= np.sqrt(degrees / (cap(np.outer(x, x)) * partners).sum(axis=1))
    return cap(np.outer(x, x)) * may_link
