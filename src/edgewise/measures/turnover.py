"""How two webs differ in their species and their links."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from edgewise.intervals.limits import quietly

TERMS = ("species", "whole", "shared", "by_species")
ONE_MODE_TERMS = tuple(term.replace("species", "nodes") for term in TERMS)


class Partition:
    """The partition of Poisot and others (2012), with a common denominator (Fruend 2021).

    Each term is a Sorensen dissimilarity, sum |x - y| / sum (x + y), or a part of one, from 0 to 1.
    ``species`` is that of the nodes, and ``whole`` that of the links. ``whole`` is the sum of
    ``shared``, from links between nodes that both webs have, and ``by_species``, from the others.

    A node with no link is absent. With ``weighted``, links and nodes count by their shares of each
    web's total, which makes the dissimilarity Bray and Curtis's.

    >>> of = Partition(np.array([0, 1, 0, 1]), np.array([2, 3, 3, 2]), weighted=False)
    >>> of(np.array([[1, 1, 0, 0]]), np.array([[0, 0, 1, 1]])).tolist()
    [[0.0, 1.0, 1.0, 0.0]]
    """

    def __init__(self, first: np.ndarray, second: np.ndarray, *, weighted: bool) -> None:
        """``first`` and ``second`` are the two nodes of each link that either web has."""
        self.ends, self.weighted = (first, second), weighted
        links = np.tile(np.arange(len(first)), 2)
        self._of_nodes = sparse.csr_array((np.ones(len(links)), (np.hstack(self.ends), links)))

    @quietly
    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The terms, a row for each row of weights on the links; NaN where a web is empty."""
        a, b = (x.T / x.sum(axis=1) if self.weighted else 1.0 * (x.T != 0) for x in (a, b))
        x, y = self._of_nodes @ a, self._of_nodes @ b
        in_both, totals = (x > 0) & (y > 0), (a.sum(axis=0), b.sum(axis=0))
        if not self.weighted:
            x, y = np.sign(x), np.sign(y)
        change = np.abs(a - b)
        whole = change.sum(axis=0)
        change *= in_both[self.ends[0]] & in_both[self.ends[1]]
        shared = change.sum(axis=0)
        species = np.abs(x - y).sum(axis=0) / (x + y).sum(axis=0)
        found = np.array([species, *(np.array([whole, shared, whole - shared]) / sum(totals))])
        return np.where(totals[0] * totals[1] > 0, found.round(14).clip(0, 1), np.nan).T
