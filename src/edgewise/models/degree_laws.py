"""Exact degree laws of a constant chain, under any order.

A node's pairs lie at known gaps along the order. By Corollary 7.1 they form a two-state chain of
their own, in which pairs a gap g apart have correlation (p1 - p0)^g.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from edgewise.errors import InputError
from edgewise.orders import Order
from edgewise.parallel import chunked_map, spans

MAX_NODES = 100_000
_NODES_PER_TASK = 128
_BATCH = 12_000
"""Pairs ranked in one call: enough to share its overhead, few enough to stay in the cache."""


def node_ranks(order: Order, n: int, node: int | np.ndarray) -> np.ndarray:
    """The rising ranks of a node's pairs; for a column of nodes, a row of them for each."""
    others = np.arange(n - 1)
    ranks = order.rank(node, others + (others >= node), n)
    ranks = ranks.astype(np.int32) if n < 2**16 else ranks  # which sorts twice as fast
    ranks.sort()
    return ranks


@dataclass(frozen=True)
class Counter:
    """Laws of counts of edges in a chain of stationary probability ``share``."""

    share: float
    correlation: float
    _binomials: dict[int, tuple[np.ndarray, int]] = field(default_factory=dict)

    def slopes(self, ranks: np.ndarray) -> np.ndarray:
        """Each pair's correlation with the one before it; 0 where rounding would hide it."""
        hidden = max(2.0**-54 * self.share * (1 - self.share), 1e-300)
        reach = np.inf
        if abs(self.correlation) < 1:
            reach = np.log(hidden) / np.log(max(abs(self.correlation), 1e-300))
        gaps = np.diff(ranks)
        near = np.flatnonzero(gaps <= reach)
        slopes = np.zeros(len(ranks))
        if near.size and gaps[near].max() < len(near):
            slopes[near + 1] = (self.correlation ** np.arange(gaps[near].max() + 1))[gaps[near]]
        else:
            slopes[near + 1] = self.correlation ** gaps[near]
        return slopes

    def law(self, slopes: np.ndarray) -> np.ndarray:
        """The law of the number of edges among pairs with these ``slopes``."""
        from edgewise.models.degree_loops import count_linked

        linked, first, alone = count_linked(slopes, self.share)
        binomial, least = self._binomial(alone)
        found, law = np.convolve(linked, binomial), np.zeros(len(slopes) + 1)
        law[first + least : first + least + len(found)] = found
        return law

    def _binomial(self, trials: int) -> tuple[np.ndarray, int]:
        """The part of a binomial law that matters, by ratios from the mode, and where it starts."""
        from edgewise.models.degree_loops import NEGLIGIBLE

        if self.share in (0, 1):
            return np.ones(1), int(trials * self.share)
        if trials not in self._binomials:
            mode = min(int((trials + 1) * self.share), trials)
            count, odds = np.arange(trials), self.share / (1 - self.share)
            ratios = (trials - count) / (count + 1) * odds
            below, above = (1 / ratios[:mode][::-1]).cumprod()[::-1], ratios[mode:].cumprod()
            law = np.concatenate([below, [1], above])
            kept = np.flatnonzero(law > NEGLIGIBLE)
            self._binomials[trials] = law[kept] / law.sum(), int(kept[0])
        return self._binomials[trials]

    def mean_degree_law(self, order: Order, n: int) -> np.ndarray:
        """The mean of all nodes' degree laws.

        Nodes whose slopes are the last node's, then one of their own, then the first node's share
        one recursion. Under the row and column orders that is all of them.
        """
        from edgewise.models.degree_loops import count_spliced

        if n > MAX_NODES:
            raise InputError(
                f"The exact degree distribution takes up to {MAX_NODES:,} nodes; got {n:,}. "
                "degree_law gives the law of one node among more."
            )
        if n < 3 or self.correlation == 0:
            return self.law(np.zeros(n - 1))
        head, tail = (self.slopes(node_ranks(order, n, node)) for node in (n - 1, 0))

        def of_nodes(span: tuple[int, int]) -> tuple[np.ndarray, list[tuple[int, float]]]:
            total, splices = np.zeros(n), []
            batches = np.array_split(
                np.arange(*span)[:, None], min(span[1] - span[0], 1 + _NODES_PER_TASK * n // _BATCH)
            )
            for slopes in (self.slopes(x) for b in batches for x in node_ranks(order, n, b)):
                place = int((slopes != head).argmax()) or n - 2
                if np.array_equal(slopes[place + 1 :], tail[place + 1 :]):
                    splices.append((place, slopes[place]))
                else:
                    total += self.law(slopes)
            return total, splices

        totals, splices = zip(*chunked_map(of_nodes, spans(n, _NODES_PER_TASK)), strict=True)
        places, joints = map(
            np.array, zip(*sorted(s for part in splices for s in part), strict=True)
        )
        return (sum(totals) + count_spliced(head, tail, places, joints, self.share)) / n
