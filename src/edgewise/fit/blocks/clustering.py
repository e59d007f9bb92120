"""Groups of nodes that link alike."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from edgewise.analysis import analysis
from edgewise.budget import spend
from edgewise.errors import InputError, check_choice
from edgewise.fit.block_models import block_model
from edgewise.fit.blocks.starts import likeliest_labels, with_degree_groups
from edgewise.fit.graph import Graph, presence
from edgewise.fit.kmeans import kmeans
from edgewise.fit.partition import (
    Labelled,
    Partition,
    check_k,
    fill_empty,
    in_order_of_appearance,
    join_sides,
)
from edgewise.fit.spectrum import MOST_VECTORS, beyond_degrees, spectrum
from edgewise.methods import step
from edgewise.models.base import Model
from edgewise.network import Network
from edgewise.notes import Note, option
from edgewise.parallel import ANALYSIS_SEED, Seed, generator
from edgewise.results import Row, row
from edgewise.text import counted, joined

METHODS = ("auto", "laplacian")
_DENSE_NODES = 300
SECONDS_A_LINK = 3e-5
"""A cautious forecast for a search for groups."""


@dataclass(frozen=True, repr=False, eq=False)
class Clustering(Labelled):
    """The groups that `cluster` found. Its table gives each group's share of the nodes."""

    labels: np.ndarray
    """Each node's group, counted from 0. If bipartite: rows, then columns, each side from 0."""
    k: int | tuple[int, int]
    """The number of groups on each side; a pair only where a pair was asked for."""
    method: str
    network: Network
    embedding: np.ndarray | None
    """With ``method="laplacian"``, the eigenvectors that k-means was run on."""
    notes: tuple[Note, ...]

    @cached_property
    def _blocks(self) -> Partition:
        graph = Graph.of(presence(self.network)[0], bipartite=self.network.kind == "bipartite")
        return Partition.of_sides(graph, self.labels)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """The share of pairs linked, between each two groups; 0 where there is no pair."""
        shares = self._blocks.table(self._blocks.shares).copy()
        shares.flags.writeable = False
        return shares

    @cached_property
    def model(self) -> Model:
        """The block model with these groups' shares and probabilities, and no degree correction."""
        return block_model(self._blocks)

    def rows(self) -> list[Row]:
        sides = {"group": self.labels}
        if self.network.kind == "bipartite":
            sides = {"row group": self.row_labels, "column group": self.column_labels}
        return [
            row(f"{name} {group}", size / len(labels), method=self.method, count=size)
            for name, labels in sides.items()
            for group, size in enumerate(np.bincount(labels))
        ]


@analysis
def cluster(
    data: Any,
    k: int | tuple[int, int] | None = None,
    method: str = "auto",
    *,
    kind: str | None = None,
    rng: Seed = ANALYSIS_SEED,
) -> Clustering:
    """Split the nodes into groups that link alike, whether to their own group or to others.

    Parameters
    ----------
    data
        A network. Only the presence of links is used; the notes say what was ignored.
    k
        The number of groups; if bipartite, that of each side, or (row groups, column groups).
        By default, the number of eigenvalues that stand clear of the noise, plus any groups
        that differ sharply in degree. That is 1 for a random graph, even one with hubs.
    method
        "auto": a regularised spectral start, refined under a degree-corrected block model by
        likelihood sweeps and, where labels are uncertain, belief propagation. "laplacian": k-means
        on k eigenvectors of D^(-1/2) A D^(-1/2), as in section 6.1 of Wu, Olhede and Wolfe,
        "Tractably Modelling Dependence in Networks Beyond Exchangeability".
    kind
        The kind of network, where ``data`` leaves it open.
    rng
        The seed of the starts.

    Returns
    -------
    Clustering
        Each node's group in ``labels``, and their number ``k``.

    References
    ----------
    Karrer and Newman (2011), "Stochastic blockmodels and community structure in networks".

    Examples
    --------
    >>> two_cliques = np.kron(np.eye(2), 1 - np.eye(5))
    >>> cluster(two_cliques).labels.tolist()
    [0, 0, 0, 0, 0, 1, 1, 1, 1, 1]
    """
    check_choice("method", method, METHODS)
    net, random = Network(data, kind), generator(rng)
    adjacency, converted = presence(net)
    graph = Graph.of(adjacency, bipartite=net.kind == "bipartite")
    if min(graph.sides) == 0:
        raise InputError("The network has no nodes to cluster.")
    spend(SECONDS_A_LINK * net.n_links)
    ks, notes = None if k is None else check_k(k, graph.sides), list(converted)
    linked, found, embedding = graph.without_isolated(), None, None
    if linked.n and (ks is None or method == "auto"):
        found = spectrum(linked, max(ks) if ks else None, random)
        found = found if ks else beyond_degrees(linked, found)
    if ks is None:
        ks = (min(found.rank, *linked.sides) if found else 1,) * len(graph.sides)
    if not linked.n:
        labels = [np.arange(n) % count for n, count in zip(graph.sides, ks, strict=True)]
        notes.append(
            Note("no_links", "The network has no links, so nothing tells its nodes apart.")
        )
    elif method == "laplacian":
        embedding = _laplacian_embedding(graph, min(ks), random)
        sides = zip(graph.by_side(embedding), ks, strict=True)
        labels = [kmeans(x, count, random, restarts=10, exact=True) for x, count in sides]
    else:
        assert found is not None
        fitted = likeliest_labels(linked, found, tuple(map(min, ks, linked.sides)), random)
        if k is None and not graph.bipartite:
            fitted = with_degree_groups(linked, fitted, random)
            ks = (int(fitted.max()) + 1,)
        labels = _with_isolated(graph, linked.by_side(fitted))
    if k is None:
        notes.append(_why_this_k(ks[0]))
    if 0 < linked.n < graph.n:
        template = "No link tells the group of {nodes:# isolated node}."
        notes.append(Note("isolated", template, nodes=graph.n - linked.n))
    if k is not None and found and 1 == found.rank < min(ks):
        said = "No eigenvalue shows groups, so these reflect only degrees or chance."
        notes.append(Note("no_groups", said))
    shown = (ks[0], ks[1]) if np.ndim(k) and graph.bipartite else ks[0]  # type: ignore[arg-type]
    said = "Nodes were put into {k} by the presence of their links, with " + (
        "k-means on the eigenvectors of the Laplacian ({WU})"
        if method == "laplacian"
        else "a spectral start refined under a degree-corrected block model ({KARRER})"
    )
    said += "; that number was chosen from the spectrum" * (k is None) + "."
    nouns = (" of rows", " of columns") if graph.bipartite else ("",)
    made = step(said, k=joined([counted(x, "group") + y for x, y in zip(ks, nouns, strict=True)]))
    labelled = _numbered(graph, labels, ks)
    return Clustering(labelled, shown, method, net, embedding, tuple(notes)).with_steps(made)


def _why_this_k(k: int) -> Note:
    why = ", the number of groups that stand clear of the noise."
    if k == 1:
        why = ": no groups stand clear of the noise, once degrees are allowed for."
    elif k >= MOST_VECTORS:
        why = f", as many as the search allows. There may be more: give {option('k')}."
    return Note("chose_k", "Chose k = {k}" + why, k=k)


def _with_isolated(graph: Graph, fitted: list[np.ndarray]) -> list[np.ndarray]:
    """Labels for each side, in which the nodes with no link join the largest group."""
    labels = []
    for known, degrees in zip(fitted, graph.by_side(graph.degrees), strict=True):
        known = in_order_of_appearance(known)
        side = np.full(len(degrees), np.bincount(known).argmax())
        side[degrees > 0] = known
        labels.append(side)
    return labels


def _numbered(graph: Graph, labels: list[np.ndarray], ks: tuple[int, ...]) -> np.ndarray:
    """Groups numbered as they appear; a column group takes the number of its row group."""
    sides = [in_order_of_appearance(fill_empty(x, k)) for x, k in zip(labels, ks, strict=True)]
    if graph.bipartite and ks[0] == ks[1] > 1 and len(graph.neighbours):
        from scipy.optimize import linear_sum_assignment

        links = graph.link_ends(join_sides(sides, ks), sum(ks))[ks[0] :, : ks[0]]
        excess = links - np.outer(links.sum(axis=1), links.sum(axis=0)) / links.sum()
        sides[1] = linear_sum_assignment(excess, maximize=True)[1][sides[1]]
    return np.concatenate(sides)


def _laplacian_embedding(graph: Graph, k: int, rng: np.random.Generator) -> np.ndarray:
    """The n x k orthonormal eigenvectors whose eigenvalues are largest in absolute value.

    This is section 6.1 of Wu, Olhede and Wolfe. A node with no links has a row of zeros. The
    spectrum of a bipartite graph is its own mirror image, so there the largest are taken.
    """
    from scipy.sparse.linalg import ArpackError, eigsh

    if graph.n <= max(_DENSE_NODES, 3 * k):  # then n x n is no larger than the solver's own basis
        values, vectors = np.linalg.eigh(graph.laplacian().toarray())
    else:
        which, start = "LA" if graph.bipartite else "LM", rng.standard_normal(graph.n)
        try:
            values, vectors = eigsh(
                graph.laplacian(), k, which=which, v0=start, ncv=2 * k + 30, tol=1e-6, maxiter=1000
            )
        except ArpackError as error:
            raise InputError(
                f"The Laplacian's first {k} eigenvalues lie too close to the next to tell apart, "
                f"as happens with long chains or many components. Use {option('method', 'auto')}."
            ) from error
    strength = values if graph.bipartite else np.abs(values) + 1e-9 * np.sign(values)
    return vectors[:, np.argsort(-strength)[:k]]
