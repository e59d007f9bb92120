"""The search for labels and for the number of blocks, by integrated complete likelihood."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from edgewise.fit.chain_labels import MOST_REFINED, ChainJudge, Scored
from edgewise.fit.least_squares import join_sides, least_squares, least_squares_bipartite
from edgewise.fit.partition import Partition
from edgewise.fit.prepare import Graph
from edgewise.fit.spectral import spectrum
from edgewise.orders import Order

MOST_CHOSEN = 64
_LADDER = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, MOST_CHOSEN)
_FEW_RUN_ENDS = 0.9
_MOST_CUT = 4


class BlockSearch:
    """Keeps the best partition seen for each number of blocks."""

    def __init__(
        self,
        adjacency: sparse.csr_array,
        graph: Graph,
        order: Order | None,
        rng: np.random.Generator,
    ) -> None:
        self.adjacency, self.graph, self.rng = adjacency, graph, rng
        self.judge = None if order is None else ChainJudge(graph, order, rng)
        self.seen: dict[int, Scored] = {}
        self.wanted: int | None = None

    def with_k(self, ks: tuple[int, ...]) -> Partition:
        """The best partition into so many blocks on each side."""
        k = self.wanted = sum(ks)
        if self.judge is None or not 1 < k <= MOST_REFINED:
            return self._least_squares(ks)
        if k > 2:
            self._start_afresh((k - 1,))
        self._start_afresh(ks)
        if k < self.graph.n:
            self._start_afresh((k + 1,))
            self._offer(self.seen[k + 1].blocks.merged())
        return self.seen[k].blocks

    def choose_k(self) -> Partition:
        """Try ever more blocks until well past the best, then merge back down through it."""
        for rung in _LADDER:
            self._start_afresh(tuple(min(rung, n) for n in self.graph.sides))
            best = max(self._best().ks)
            if rung >= max(best + 2, 1.25 * best) or rung >= max(self.graph.sides):
                break
        k = max(self.seen)
        while k > max(self._best().k - 1, len(self.graph.sides)):
            merged = self.seen[k].blocks.merged()
            self._offer(merged if self.judge and self.judge.lines else merged.descended())
            k -= 1
        return self._best()

    def with_faint_blocks(self) -> Partition:
        """As many blocks as there are eigenvalues clear of the noise.

        The complete likelihood pays in full for every label, so it passes over blocks that are
        certain to exist but too faint to place each node.
        """
        rank = spectrum(self.graph, None, self.rng).rank if self.adjacency.nnz else 1
        return self._least_squares(tuple(min(rank, MOST_CHOSEN, n) for n in self.graph.sides))

    def _best(self) -> Partition:
        return max(self.seen.values(), key=lambda found: (found.score, -found.blocks.k)).blocks

    def _least_squares(self, ks: tuple[int, ...]) -> Partition:
        if self.graph.bipartite:
            sides = least_squares_bipartite(self.adjacency, ks[0], ks[1], self.rng)
            return Partition(self.graph, join_sides(list(sides), ks))
        return Partition(self.graph, least_squares(self.adjacency, ks[0], self.rng))

    def _start_afresh(self, ks: tuple[int, ...]) -> None:
        self._offer(self._least_squares(ks))
        k, n = ks[0], self.graph.n
        if self.judge is not None and 1 < k <= MOST_REFINED:
            self._offer(Partition(self.graph, np.arange(n) * k // n))  # the nodes may be sorted
            if self.judge.run_ends.nnz < _FEW_RUN_ENDS * self.adjacency.nnz:
                self._offer(Partition(self.graph, least_squares(self.judge.run_ends, k, self.rng)))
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
        for found in plain if self.judge is None else self.judge.improvements(blocks, rival):
            known = self.seen.get(found.blocks.k)
            if known is None or found.score > known.score:
                self.seen[found.blocks.k] = found
