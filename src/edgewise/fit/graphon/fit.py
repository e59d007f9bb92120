"""The probability of every link, estimated with no tuning and kept as two thin matrices."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from edgewise.analysis import analysis
from edgewise.errors import InputError
from edgewise.fit.block_models import step_model
from edgewise.fit.graph import Graph, presence
from edgewise.fit.graphon.smooth import smooth_factors
from edgewise.fit.kmeans import kmeans
from edgewise.fit.partition import Partition, group_sums, join_sides
from edgewise.fit.spectrum import MOST_VECTORS, Spectrum, spectrum
from edgewise.methods import Step, step
from edgewise.models.base import Model
from edgewise.models.parameters import as_array
from edgewise.network import Network
from edgewise.notes import Note
from edgewise.parallel import ANALYSIS_SEED, Seed, generator, spans
from edgewise.results import Result, Row, row

MOST_DENSE_CELLS = 10**9
_MODEL_TYPES = 128
_SPARE_BLOCKS = 3
_MOST_CELLS = 2e7
_FEWEST_NODES = 200
"""With fewer, a smooth graphon can pass for blocks."""


@dataclass(frozen=True, repr=False, eq=False)
class GraphonFit(Result):
    """Link probabilities: ``row_factors @ column_factors.T``, kept between 0 and 1."""

    row_factors: np.ndarray
    column_factors: np.ndarray
    method: str
    """"blocks" or "smooth"."""
    network: Network
    notes: tuple[Note, ...]

    @property
    def rank(self) -> int:
        """The width of the factors."""
        return self.row_factors.shape[1]

    def steps(self) -> tuple[Step, ...]:
        said = "The probability of each link ({WU}) was estimated, at rank {rank:,}, from " + (
            "a block model."
            if self.method == "blocks"
            else "the eigenvectors that stand clear of the noise, denoised by empirical Bayes."
        )
        return (*self._steps, step(said, rank=self.rank))

    def predict(self, i: ArrayLike, j: ArrayLike) -> float | np.ndarray:
        """The probability of a link between the nodes at positions ``i`` and ``j``.

        Arrays of positions broadcast. In a bipartite network ``i`` is a row and ``j`` a column;
        otherwise a node has probability 0 with itself.
        """
        rows, columns = map(_positions, (i, j), self.network.shape)
        try:
            rows, columns = np.broadcast_arrays(rows, columns)
        except ValueError as error:
            raise InputError(
                f"i and j have shapes {rows.shape} and {columns.shape}. Give one j for each i, or "
                "i[:, None] for every combination."
            ) from error
        if self.network.kind != "bipartite":
            rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
        chances = np.empty(rows.size)
        for first, last in spans(rows.size, 2**14):
            left = self.row_factors[rows.flat[first:last]]
            right = self.column_factors[columns.flat[first:last]]
            chances[first:last] = np.einsum("ij,ij->i", left, right)
        chances = chances.clip(0, 1).reshape(rows.shape)
        if self.network.kind != "bipartite":
            chances[rows == columns] = 0
        return chances if chances.ndim else float(chances)

    def to_numpy(self) -> np.ndarray:
        """All the probabilities, as a new dense array."""
        m, n = self.network.shape
        if m * n > MOST_DENSE_CELLS:
            raise InputError(
                f"A {m:,} x {n:,} array would take {8e-9 * m * n:,.0f} GB. Use .predict(i, j) for "
                "the pairs that you need."
            )
        chances = self.row_factors @ self.column_factors.T
        if self.network.kind != "bipartite":
            np.fill_diagonal(chances, 0)
            for first, last in spans(n, 256):  # mirror, so that rounding leaves it symmetric
                band = np.triu(chances[first:last, first:])
                chances[first:, first:last] = band.T
                chances[first:last, first:last] += band[:, : last - first]
        return chances.clip(0, 1, out=chances)

    @cached_property
    def model(self) -> Model:
        """The fit as a step graphon, on at most 128 types of node a side."""
        sides = [_types(self.row_factors, self.column_factors)]
        if self.network.kind == "bipartite":
            sides.append(_types(self.column_factors, self.row_factors))
        rows, columns = (
            group_sums(factors, types) / np.bincount(types)[:, None]
            for factors, types in ((self.row_factors, sides[0]), (self.column_factors, sides[-1]))
        )
        return step_model((rows @ columns.T).clip(0, 1), *(np.bincount(x) / len(x) for x in sides))

    def rows(self) -> list[Row]:
        return [row("rank", self.rank, method=self.method)]


@analysis
def fit_graphon(data: Any, *, kind: str | None = None, rng: Seed = ANALYSIS_SEED) -> GraphonFit:
    """Estimate the probability of a link for every pair of nodes.

    Where a few sharp blocks leave nothing but noise, the estimate is that block model. Otherwise
    it is built from the eigenvectors that stand clear of the noise, denoised by empirical Bayes,
    and from a fine block fit to what they leave out. Memory grows with nodes and links, not pairs.

    Parameters
    ----------
    data
        A network. Only the presence of links is used; the notes say what was ignored.
    kind
        The kind of network, where ``data`` leaves it open.
    rng
        The seed of the starts.

    Returns
    -------
    GraphonFit
        The fitted ``probabilities``, and the ``model`` that they make.

    References
    ----------
    Wu, Olhede and Wolfe, "Tractably Modelling Dependence in Networks Beyond Exchangeability".
    Li and Le (2021), "Network estimation by mixing: adaptivity and more".

    Examples
    --------
    >>> two_cliques = np.kron(np.eye(2), 1 - np.eye(5))
    >>> fit_graphon(two_cliques).predict(0, [1, 9]).round(2).tolist()
    [1.0, 0.0]
    """
    net, random = Network(data, kind), generator(rng)
    adjacency, notes = presence(net)
    graph = Graph.of(adjacency, bipartite=net.kind == "bipartite")
    m, n = net.shape
    pairs = m * n if graph.bipartite else n * (n - 1)
    if not pairs:
        raise InputError("A graphon needs at least one pair of nodes, and this network has none.")
    if adjacency.nnz in (0, pairs):
        constant = np.full((m, 1), adjacency.nnz / pairs), np.ones((n, 1))
        return GraphonFit(*constant, "blocks", net, notes)
    found = spectrum(graph, None, random)
    if found.rank == MOST_VECTORS:
        template = "Kept the {vectors} strongest eigenvectors; finer structure is averaged."
        notes += (Note("most_vectors", template, vectors=MOST_VECTORS),)
    if factors := _block_factors(graph, found, random):
        return GraphonFit(*factors, "blocks", net, notes)
    return GraphonFit(*smooth_factors(graph, found, random), "smooth", net, notes)


def _positions(positions: Any, n: int) -> np.ndarray:
    places = as_array("Positions", positions)
    if places.size and (places.dtype.kind not in "iu" or places.min() < 0 or places.max() >= n):
        raise InputError(
            f"Give nodes by position, as whole numbers from 0 to {n - 1:,}. For a name, use "
            ".network.row_names.index(name) or .network.column_names.index(name)."
        )
    return places.astype(np.int64, copy=False)


def _types(factors: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """Group the nodes whose rows of probabilities are close."""
    spreads, axes = np.linalg.eigh(partners.T @ partners)
    points = factors @ (axes * np.sqrt(np.maximum(spreads, 0)))
    points /= max(np.abs(points).max(), 1e-300)
    distinct, labels = np.unique(points.round(3), axis=0, return_inverse=True)
    if len(distinct) <= _MODEL_TYPES:
        return labels
    return kmeans(points, _MODEL_TYPES, generator(ANALYSIS_SEED), restarts=1)


def _block_factors(
    graph: Graph, found: Spectrum, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray] | None:
    """The fewest blocks that leave nothing but noise, if few more than the rank will do."""
    points = graph.by_side(found.profiles(found.rank))
    for ks in _candidates(graph, found.rank):
        starts = [kmeans(x, k, rng, restarts=8) for x, k in zip(points, ks, strict=True)]
        if (fit := _classification_em(Partition(graph, join_sides(starts, ks)))) is None:
            continue
        blocks, memberships = fit
        if max(ks) > 1 and not _spans(memberships, found):
            continue
        certain = max(ks) == 1 or np.isin(blocks.shares, (0, 1)).all()
        if not certain and min(graph.sides) < _FEWEST_NODES:
            return None
        sides = graph.by_side(memberships)
        return sides[0][:, : ks[0]] @ blocks.table(blocks.shares), sides[-1][:, -ks[-1] :]
    return None


def _candidates(graph: Graph, rank: int) -> list[tuple[int, ...]]:
    spare = sorted(np.ndindex((_SPARE_BLOCKS + 1,) * len(graph.sides)), key=sum)
    choices = [
        tuple(rank + more for more in extra) for extra in spare if sum(extra) <= _SPARE_BLOCKS
    ]
    return [
        ks
        for ks in choices
        if all(k <= n for k, n in zip(ks, graph.sides, strict=True))
        and graph.n * sum(ks) <= _MOST_CELLS
    ]


def _classification_em(blocks: Partition) -> tuple[Partition, np.ndarray] | None:
    """The Bernoulli block model, and each node's posterior by block; None if it does not fit."""
    graph, k, may_link = blocks.graph, blocks.k, blocks.same_side != blocks.graph.bipartite
    for turn in range(10):
        counts = blocks.neighbour_counts
        partners, chance = (blocks.sizes - np.eye(k)) * may_link, blocks.smoothed
        even = _is_binomial(counts, blocks.labels, partners, blocks.shares)
        if turn == 2 and not even:
            return None
        absent = np.log1p(-chance) * may_link
        scores = counts @ (np.log(chance) - absent)
        scores += (partners @ absent + np.log(blocks.sizes))[blocks.labels]
        memberships = softmax(np.where(blocks.same_side[blocks.labels], scores, -np.inf), axis=1)
        labels = memberships.argmax(axis=1)
        if np.mean(blocks.labels != labels) < 1e-4 or turn == 9:
            break
        if (blocks := Partition.of(graph, labels)).k < k:
            return None
    sharp = memberships.max(axis=1).mean() > 0.98
    return (blocks, memberships) if even and sharp else None


def _is_binomial(
    counts: np.ndarray, labels: np.ndarray, partners: np.ndarray, shares: np.ndarray
) -> bool:
    """Whether nodes' links to each block vary within a block no more than chance makes them."""
    means = partners * shares
    variances = means * (1 - shares)
    excess = noise = 0.0
    for block, (mean, variance) in enumerate(zip(means, variances, strict=True)):
        used = variance > 0
        standard = (counts[labels == block][:, used] - mean[used]) / np.sqrt(variance[used])
        size, width = standard.shape
        if width:
            rare = (1 / variance[used]).max()  # rare links give heavy tails
            limit = np.sqrt(size) + np.sqrt(width) + 2.5 * np.sqrt(1 + rare / 2)
            if np.linalg.eigvalsh(standard.T @ standard)[-1] > 1.05 * limit**2:
                return False
            excess += (standard**2).sum() - 1.03 * (size - 1) * width
            noise += size * (2 + 1 / variance[used]).sum()
    return bool(excess <= 3 * np.sqrt(noise))


def _spans(memberships: np.ndarray, found: Spectrum) -> bool:
    """Whether every clear eigenvector is in good part constant on the blocks."""
    indicators = memberships / np.maximum(np.linalg.norm(memberships, axis=0), 1e-9)
    overlaps = indicators.T @ found.vectors[:, : found.rank]
    return bool(np.linalg.svd(overlaps, compute_uv=False)[-1] > 0.5)
