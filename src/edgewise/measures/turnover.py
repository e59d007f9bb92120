"""How two webs differ in their species and their links."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from edgewise.intervals.limits import quietly

DISTANCES = ("sorensen", "jaccard")
_TERMS = ("species", "whole", "shared", "by_species", "by_rows", "by_columns", "by_both")


class Partition:
    """The partition of Poisot and others (2012), with a common denominator (Fruend 2021).

    Each term is a dissimilarity, or a part of one, from 0 to 1: Sorensen's, sum |x - y| / sum
    (x + y), or Jaccard's, sum |x - y| / sum max(x, y). ``species`` is that of the nodes, and
    ``whole`` that of the links. ``whole`` is the sum of ``shared``, from links between nodes that
    both webs have, and ``by_species``, from the others. With two ``sides``, that is split by
    whether one web lacks a link's row, its column, or both.

    A node with no link is absent. With ``weighted``, links and nodes count by their shares of each
    web's total, which makes the dissimilarity Bray and Curtis's, or Ruzicka's.

    >>> of = Partition(np.array([0, 1, 0, 1]), np.array([2, 3, 3, 2]))
    >>> of(np.array([[1, 1, 0, 0]]), np.array([[0, 0, 1, 1]])).tolist()
    [[0.0, 1.0, 1.0, 0.0]]
    """

    def __init__(
        self,
        first: np.ndarray,
        second: np.ndarray,
        *,
        weighted: bool = False,
        distance: str = "sorensen",
        sides: bool = False,
    ) -> None:
        """``first`` and ``second`` are the two nodes of each link that either web has."""
        self.ends, self.weighted, self.distance = (first, second), weighted, distance
        self.terms = _TERMS if sides else _TERMS[:4]
        links = np.tile(np.arange(len(first)), 2)
        self._of_nodes = sparse.csr_array((np.ones(len(links)), (np.hstack(self.ends), links)))

    def among_shared(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Which links join nodes that both of two webs have."""
        in_both = (self._of_nodes @ (a[0] != 0) > 0) & (self._of_nodes @ (b[0] != 0) > 0)
        return in_both[self.ends[0]] & in_both[self.ends[1]]

    def _amounts(self, weights: np.ndarray) -> np.ndarray:
        return weights.T / weights.sum(axis=1) if self.weighted else 1.0 * (weights.T != 0)

    @quietly
    def rewiring(self, a: np.ndarray, b: np.ndarray, links: np.ndarray) -> np.ndarray:
        """The term "shared", had these been the links among the shared nodes."""
        a, b = self._amounts(a), self._amounts(b)
        change = np.abs(a - b)
        return links @ change / self._denominator((a + b).sum(axis=0), change.sum(axis=0))

    @quietly
    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The terms, a row for each row of weights on the links; NaN where a web is empty."""
        a, b = self._amounts(a), self._amounts(b)
        x, y = self._of_nodes @ a, self._of_nodes @ b
        in_both, totals = (x > 0) & (y > 0), (a.sum(axis=0), b.sum(axis=0))
        if not self.weighted:
            x, y = np.sign(x), np.sign(y)
        change, (row, column) = np.abs(a - b), (in_both[end] for end in self.ends)
        whole, rewired = change.sum(axis=0), (change * (row & column)).sum(axis=0)
        parts, nodes = [whole, rewired, whole - rewired], np.abs(x - y).sum(axis=0)
        for links in (column & ~row, row & ~column, ~(row | column)) if self.terms[4:] else ():
            parts.append((change * links).sum(axis=0))
        species = nodes / self._denominator((x + y).sum(axis=0), nodes)
        found = np.array([species, *(np.array(parts) / self._denominator(np.add(*totals), whole))])
        return np.where(totals[0] * totals[1] > 0, found.round(14).clip(0, 1), np.nan).T

    def _denominator(self, total: np.ndarray, change: np.ndarray) -> np.ndarray:
        return total if self.distance == "sorensen" else (total + change) / 2


@quietly
def hellinger(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The squared Hellinger distance between the shares in each row of two arrays, from 0 to 1."""
    return 1 - np.sqrt(a * b).sum(axis=1) / np.sqrt(a.sum(axis=1) * b.sum(axis=1))
