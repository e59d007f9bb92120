"""The least-squares block fit, equation (5.1) of Wu, Olhede and Wolfe, and its choice of k.

The exact problem is NP-hard. Spectral labels are improved by single-node moves until none helps;
a small network also gets restarts from perturbed and from random labels. Along an order of the
pairs, the chain's likelihood then refines them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.errors import InputError
from edgewise.fit.blocks.chain_labels import MOST_REFINED, ChainLikelihood, Scored
from edgewise.fit.dependence.screen import node_order
from edgewise.fit.graph import Graph, presence
from edgewise.fit.kmeans import kmeans
from edgewise.fit.partition import (
    Partition,
    check_k,
    cyclic_labels,
    in_order_of_appearance,
    join_sides,
)
from edgewise.fit.spectrum import spectrum
from edgewise.models.parameters import as_array
from edgewise.network import Network
from edgewise.notes import Note, option
from edgewise.orders import CustomOrder, Order
from edgewise.text import counted
from edgewise.ustats.attributes import named_attribute

MOST_CHOSEN = 64
_TRIED_KS = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, MOST_CHOSEN)
_RESTART_WORK = 80_000
_MOST_RESTARTS = 60
_MOST_SWEEPS = 100
_FEW_RUN_ENDS = 0.9
_MOST_CUT = 4


class BlockSearch:
    """Keeps the best partition seen for each number of blocks."""

    def __init__(self, graph: Graph, order: Order | None, rng: np.random.Generator) -> None:
        self.graph, self.rng = graph, rng
        self.likelihood = None if order is None else ChainLikelihood(graph, order, rng)
        self.seen: dict[int, Scored] = {}
        self.wanted: int | None = None

    def with_k(self, ks: tuple[int, ...]) -> Partition:
        """The best partition into so many blocks on each side."""
        k = self.wanted = sum(ks)
        if self.likelihood is None or not 1 < k <= MOST_REFINED:
            return least_squares(self.graph, ks, self.rng)
        if k > 2:
            self._start_afresh((k - 1,))
        self._start_afresh(ks)
        if k < self.graph.n:
            self._start_afresh((k + 1,))
            self._offer(self.seen[k + 1].blocks.merged())
        return self.seen[k].blocks

    def choose_k(self) -> Partition:
        """Try ever more blocks until well past the best, then merge back down through it."""
        for tried in _TRIED_KS:
            self._start_afresh(tuple(min(tried, n) for n in self.graph.sides))
            best = max(self._best().ks)
            if tried >= max(best + 2, 1.25 * best) or tried >= max(self.graph.sides):
                break
        k = max(self.seen)
        while k > max(self._best().k - 1, len(self.graph.sides)):
            merged = self.seen[k].blocks.merged()
            if not (self.likelihood and self.likelihood.lines):
                descend(self.graph, labels := merged.labels.copy(), merged.ks)
                merged = Partition(self.graph, labels)
            self._offer(merged)
            k -= 1
        return self._best()

    def with_faint_blocks(self) -> Partition:
        """As many blocks as there are eigenvalues clear of the noise.

        The complete likelihood pays in full for every label, so it passes over blocks that are
        certain to exist but too faint to place each node.
        """
        rank = spectrum(self.graph, None, self.rng).rank if len(self.graph.neighbours) else 1
        ks = tuple(min(rank, MOST_CHOSEN, n) for n in self.graph.sides)
        return least_squares(self.graph, ks, self.rng)

    def _best(self) -> Partition:
        return max(self.seen.values(), key=lambda found: (found.score, -found.blocks.k)).blocks

    def _start_afresh(self, ks: tuple[int, ...]) -> None:
        self._offer(least_squares(self.graph, ks, self.rng))
        k, n = ks[0], self.graph.n
        if self.likelihood is not None and 1 < k <= MOST_REFINED:
            self._offer(Partition(self.graph, np.arange(n) * k // n))  # the nodes may be sorted
            run_ends = self.likelihood.run_ends
            if len(run_ends.neighbours) < _FEW_RUN_ENDS * len(self.graph.neighbours):
                self._offer(Partition(self.graph, least_squares(run_ends, ks, self.rng).labels))
            if (fewer := self.seen.get(k - 1)) is not None:
                self._cut_sorted(fewer.blocks)

    def _cut_sorted(self, blocks: Partition) -> None:
        """Where blocks are stretches of nodes, try a new border at a few places in each."""
        if blocks.k == 1 or np.count_nonzero(np.diff(blocks.labels)) > 2 * blocks.k:
            return
        for block in np.argsort(-blocks.sizes, kind="stable")[:_MOST_CUT]:
            members = np.flatnonzero(blocks.labels == block)
            for share in (1 / 3, 2 / 3):
                labels = blocks.labels.copy()
                labels[members[int(share * len(members)) :]] = blocks.k
                self._offer(Partition.of(self.graph, labels))

    def _offer(self, blocks: Partition) -> None:
        rivals = [found.score for k, found in self.seen.items() if self.wanted in (None, k)]
        rival = max(rivals, default=-np.inf)
        plain = [Scored(blocks.log_links + blocks.log_labels, blocks)]
        for found in (
            plain if self.likelihood is None else self.likelihood.improvements(blocks, rival)
        ):
            known = self.seen.get(found.blocks.k)
            if known is None or found.score > known.score:
                self.seen[found.blocks.k] = found


@dataclass(frozen=True, eq=False)
class OrderedGraph:
    """A network's links with the nodes in sequence; ``nodes`` gives their positions in it."""

    adjacency: sparse.csr_array
    graph: Graph
    nodes: np.ndarray
    conversions: tuple[Note, ...]
    sequence_note: Note

    @classmethod
    def of(cls, net: Network, order: Order | None) -> OrderedGraph:
        """A named order takes the nodes by id; otherwise they stay as the network lists them."""
        adjacency, conversions = presence(net)
        two_mode = net.kind == "bipartite"
        if min(net.shape) < 2 - two_mode:
            raise InputError("The network has no pair of nodes, so there is nothing to fit.")
        nodes = np.arange(sum(net.shape[: 1 + two_mode]))
        note = Note("node_order", "Nodes were counted from 0 in the order given.")
        if order is not None and not isinstance(order, CustomOrder):
            nodes, note = node_order(net)
        if (np.diff(nodes) < 0).any():
            adjacency = adjacency[nodes][:, nodes]
            adjacency.sort_indices()
        return cls(adjacency, Graph.of(adjacency, bipartite=two_mode), nodes, conversions, note)

    def least_squares(
        self, k: Any, order: Order | None, rng: np.random.Generator
    ) -> tuple[Partition, tuple[Note, ...]]:
        """The blocks of equation (5.1), refined along ``order``, and a sentence on a chosen k."""
        search = BlockSearch(self.graph, order, rng)
        found = search.choose_k() if k is None else search.with_k(check_k(k, self.graph.sides))
        basis = "integrated likelihood"
        if k is None and order is None and max(found.ks) == 1:
            found = search.with_faint_blocks()
            basis = basis if max(found.ks) == 1 else "the eigenvalues that stand clear of the noise"
        blocks = Partition(self.graph, in_order_of_appearance(found.labels))
        if k is not None:
            return blocks, ()
        template = "Chose k = {k} by {basis}."
        if max(blocks.ks) > 0.8 * MOST_CHOSEN:
            template += f" The search stops at {MOST_CHOSEN} blocks; give {option('k')} for more."
        return blocks, (Note("chose_k", template, k=" x ".join(map(str, blocks.ks)), basis=basis),)

    def known_blocks(
        self, net: Network, labels: Any, k: Any
    ) -> tuple[Partition, tuple[tuple[str, ...], ...]]:
        """The blocks that ``labels`` gives or names, in sorted order, and their names by side."""
        import pandas as pd

        if k is not None:
            raise InputError(
                f"Labels fix k. Give {option('k')} or {option('labels', flag='attribute')} alone."
            )
        if isinstance(labels, str):
            labels = named_attribute(net, labels)
        values = as_array("labels", labels)
        if values.shape != (self.graph.n,) or pd.isna(values).any():
            raise InputError(
                f"labels needs one value for each of the {counted(self.graph.n, 'node')}, with "
                "none missing; in a bipartite network, rows come first and then columns."
            )
        values = np.array(values.tolist()) if values.dtype.kind == "O" else values
        values = values.astype(str) if values.dtype.kind == "O" else values
        found = [np.unique(x, return_inverse=True) for x in self.graph.by_side(values[self.nodes])]
        check_k(tuple(len(names) for names, _ in found), self.graph.sides)
        names = tuple(
            tuple(str(x).removesuffix(".0" * isinstance(x, float)) for x in side.tolist())
            for side, _ in found
        )
        return Partition.of_sides(self.graph, np.concatenate([x for _, x in found])), names

    def labels_of(self, blocks: Partition) -> np.ndarray:
        """The labels in the network's own order of nodes, counted from 0 on each side."""
        labels = np.empty(self.graph.n, np.int64)
        labels[self.nodes] = np.concatenate(
            [x - x.min() for x in self.graph.by_side(blocks.labels)]
        )
        return labels


def least_squares(graph: Graph, ks: tuple[int, ...], rng: np.random.Generator) -> Partition:
    """The ``ks`` blocks on each side that minimise the sum of (A[i, j] - its block's mean)^2.

    >>> from scipy import sparse
    >>> two_links = Graph.of(sparse.csr_array(np.kron(np.eye(2), [[0, 1], [1, 0]])))
    >>> least_squares(two_links, (2,), np.random.default_rng(0)).labels.tolist()
    [0, 0, 1, 1]
    """
    return Partition(graph, in_order_of_appearance(_best_of_starts(graph, ks, rng)))


def descend(graph: Graph, labels: np.ndarray, ks: tuple[int, ...]) -> float:
    """Improve ``labels`` in place, and return the number of links less the squared error."""
    from edgewise.fit.blocks import least_squares_loops as loops

    lists, ends = (graph.starts, graph.neighbours), graph.link_ends(labels, sum(ks))
    return loops.descend(*lists, labels, ends, graph.sides[0], ks[0], _MOST_SWEEPS)


def _best_of_starts(graph: Graph, ks: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    sides = list(zip(graph.sides, ks, strict=True))
    if max(ks) == 1 or graph.sides == ks:
        return cyclic_labels(graph, ks)
    found = spectrum(graph, min(ks), rng)
    best, most = np.empty(0), -np.inf
    for width in sorted({min(ks), min(found.rank, *ks)}):
        points = graph.by_side(found.profiles(width))
        labels = join_sides([kmeans(x, k, rng) for x, k in zip(points, ks, strict=True)], ks)
        explained = descend(graph, labels, ks)
        if explained > most:
            best, most = labels, explained
    sweep_work = len(graph.neighbours) + 8 * graph.n * sum(ks)
    for restart in range(min(_MOST_RESTARTS, _RESTART_WORK // sweep_work)):
        labels = join_sides([rng.permutation(n) % k for n, k in sides], ks)
        if restart % 2 == 0:
            perturbed = graph.by_side(np.where(rng.random(graph.n) < 0.4, labels, best))
            labels = join_sides([x - f for x, f in zip(perturbed, (0, ks[0]), strict=False)], ks)
        explained = descend(graph, labels, ks)
        if explained > most:
            best, most = labels, explained
    return best
