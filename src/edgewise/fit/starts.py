"""The default clustering: several spectral starts, of which the likeliest is carried on."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from edgewise.fit.kmeans import kmeans
from edgewise.fit.least_squares import dealt_labels, in_order_of_appearance, join_sides
from edgewise.fit.likelihood import propagate_beliefs, refine
from edgewise.fit.prepare import Graph
from edgewise.fit.spectral import Spectrum

_RESTART_WORK = 2_000_000


def likeliest_labels(
    graph: Graph, found: Spectrum, ks: tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    """Labels for a graph with no isolated node; those of columns follow those of rows."""
    if max(ks) == 1 or ks == graph.sides:
        return dealt_labels(graph, ks)
    starts: list[np.ndarray] = []
    for points, trusted in _directions(found, min(ks)):
        for _ in range(_tries(graph, found, ks)):
            start = _kmeans_by_side(graph, points, trusted, ks, rng)
            if all(np.mean(start != other) > 0.02 for other in starts):
                starts.append(start)
    # With more groups than the spectrum shows, a free omega spends the spare ones on degrees.
    planted = not graph.bipartite and found.rank < ks[0] and _is_assortative(found)
    fits = [(refine(graph, start, ks, planted=planted), start) for start in starts]
    rank = min(found.rank, *ks)
    if rank < max(ks):  # some groups may differ in degree alone
        start = _kmeans_by_side(graph, found.profiles(rank), np.ones(graph.n, bool), ks, rng)
        fit = refine(graph, start, ks, planted=False)
        if fit.even_degrees or not planted or not fits:
            fits.append((fit, start))
    fit, start = max(fits, key=lambda pair: pair[0].score)
    return propagate_beliefs(graph, start, fit, ks)


def _tries(graph: Graph, found: Spectrum, ks: tuple[int, ...]) -> int:
    """Runs of k-means on each embedding: one where the spectrum shows just k groups."""
    if found.rank == max(ks) <= 4 and graph.n > 500:
        return 1
    return int(np.clip(_RESTART_WORK / (graph.n * sum(ks) * min(ks)), 1, 4))


def _is_assortative(found: Spectrum) -> bool:
    """Whether nearly all the clear structure is of groups that link to themselves."""
    clear = found.values[1 : found.rank]
    return bool((clear[clear < 0] ** 2).sum() <= 0.2 * (clear**2).sum() and found.rank > 1)


def _directions(found: Spectrum, width: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Choices of eigenvectors with rows of unit length, and the rows that were more than rounding.

    The leading ones, the leading assortative ones, and those clear of the noise.
    """
    order = np.arange(len(found.values))
    choices = {tuple(x[:width]) for x in (order, order[found.values > 0], order[: found.rank])}
    for columns in sorted(choice for choice in choices if len(choice) > 1):
        points = found.vectors[:, columns]
        lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
        points /= np.maximum(lengths, 1e-20)[:, None]
        yield points, lengths > 0.05 * lengths.mean()


def _kmeans_by_side(
    graph: Graph,
    points: np.ndarray,
    trusted: np.ndarray,
    ks: tuple[int, ...],
    rng: np.random.Generator,
) -> np.ndarray:
    sides = zip(graph.by_side(points), graph.by_side(trusted), ks, strict=True)
    labels = [kmeans(x, k, rng, trusted=sure) for x, sure, k in sides]
    return join_sides([in_order_of_appearance(side) for side in labels], ks)
