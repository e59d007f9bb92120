"""The search for labels and for the number of blocks, by integrated complete likelihood."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from edgewise.fit.chain_labels import MOST_REFINED, ChainJudge, Scored
from edgewise.fit.least_squares import join_sides, least_squares, least_squares_bipartite
from edgewise.fit.partition import Partition
from edgewise.fit.prepare import Graph
from edgewise.orders import Order

MOST_CHOSEN = 64
_LADDER = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, MOST_CHOSEN)
_SPECTRAL_WORK = 2e7
"""Nodes times blocks squared. Past it, more blocks come from splitting those already found."""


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

    def with_k(self, ks: tuple[int, ...]) -> Partition:
        """The best partition into so many blocks on each side."""
        k = sum(ks)
        if self.judge is None or not 1 < k <= MOST_REFINED:
            return self._least_squares(ks)
        self._start_afresh(ks)
        if k < self.graph.n:
            self._start_afresh((k + 1,))
            self._offer(self.seen[k + 1].blocks.merged())
        return self.seen[k].blocks

    def choose_k(self) -> Partition:
        """Try ever more blocks until well past the best, then merge back down through it."""
        last = None
        for rung in _LADDER:
            ks = tuple(min(rung, n) for n in self.graph.sides)
            if last is not None and rung > 6 and self.graph.n * rung**2 > _SPECTRAL_WORK:
                last = last.split(sum(ks) - last.k, self.rng).descended()
                self._offer(last)
            else:
                last = self._start_afresh(ks)
            best = max(self._best().ks)
            if rung >= max(best + 2, 1.25 * best) or rung >= max(self.graph.sides):
                break
        k = max(self.seen)
        while k > max(self._best().k - 1, len(self.graph.sides)):
            merged = self.seen[k].blocks.merged()
            self._offer(merged if self.judge and self.judge.lines else merged.descended())
            k -= 1
        return self._best()

    def _best(self) -> Partition:
        return max(self.seen.values(), key=lambda found: (found.score, -found.blocks.k)).blocks

    def _least_squares(self, ks: tuple[int, ...]) -> Partition:
        if self.graph.bipartite:
            sides = least_squares_bipartite(self.adjacency, ks[0], ks[1], self.rng)
            return Partition(self.graph, join_sides(list(sides), ks))
        return Partition(self.graph, least_squares(self.adjacency, ks[0], self.rng))

    def _start_afresh(self, ks: tuple[int, ...]) -> Partition:
        blocks = self._least_squares(ks)
        self._offer(blocks)
        if self.judge is not None and 1 < ks[0] <= MOST_REFINED:  # the nodes may be sorted
            self._offer(Partition(self.graph, np.arange(self.graph.n) * ks[0] // self.graph.n))
        return blocks

    def _offer(self, blocks: Partition) -> None:
        plain = [Scored(blocks.log_links + blocks.log_labels, blocks)]
        for found in plain if self.judge is None else self.judge.improvements(blocks):
            known = self.seen.get(found.blocks.k)
            if known is None or found.score > known.score:
                self.seen[found.blocks.k] = found
