"""Analysis of variance that assumes no equal spreads, for many rearrangements at once.

Independent groups get Welch's. Where a unit has values in several groups, the statistic is the
spread of the means over its expectation, with Box's degrees of freedom: for a full table, the
repeated-measures analysis with the correction of Greenhouse and Geisser.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

_LEAST_VARIANCE = 1e-20
"""Stands in for a variance of 0 among values of size 1, so that F stays finite."""


class Anova:
    """Values in slots, each of one unit and one group. Every group has two slots or more."""

    def __init__(self, units: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
        self.units, self.groups = np.unique(units, return_inverse=True)[1], groups
        self.values = values / (np.abs(values).max() or 1.0)
        self.sizes = np.bincount(groups)[:, None]
        self.independent = self.units.max() + 1 == len(units)
        ones, slots = np.ones(len(units)), np.arange(len(units))
        self._by_unit, self._by_group = (
            sparse.csr_array((ones, (labels, slots))) for labels in (self.units, groups)
        )

    def bounded(self, indices: np.ndarray) -> np.ndarray:
        """F / (1 + F) for each column of ``indices``, which says what value each slot takes."""
        means, parts = self._means(self.values[indices])
        f = (self._welch if self.independent else self._box)(means, parts)[0]
        return f / (1 + f)

    def p_value(self) -> float:
        """By the F distribution, for the values as they stand."""
        means, parts = self._means(self.values[:, None])
        if self.independent:
            f, freedom = self._welch(means, parts)
            return float(fdtrc(len(means) - 1, freedom[0], f[0]))
        f, expected = self._box(means, parts)
        table = np.zeros((self.units.max() + 1, len(means)))
        table[self.units, self.groups] = parts[:, 0]
        table -= table.mean(axis=1, keepdims=True)
        squares = ((table.T @ table) ** 2).sum()
        freedom = np.clip(expected[0] ** 2 / squares if squares else 1, 1, len(means) - 1)
        return float(fdtrc(freedom, freedom * (self.sizes.min() - 1), f[0]))

    def _means(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The groups' means, and parts whose squares sum to the variance of each."""
        means = self._by_group @ values / self.sizes
        scales = (self.sizes * (self.sizes - 1.0)) ** -0.5
        return means, (values - means[self.groups]) * scales[self.groups]

    def _welch(self, means: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """F, and the degrees of freedom of its denominator."""
        k = len(means)
        weights = 1 / np.maximum(self._by_group @ parts**2, _LEAST_VARIANCE)
        shares = weights / weights.sum(axis=0)
        between = (weights * (means - (shares * means).sum(axis=0)) ** 2).sum(axis=0) / (k - 1)
        doubt = ((1 - shares) ** 2 / (self.sizes - 1)).sum(axis=0) / (k**2 - 1)
        return between / (1 + 2 * (k - 2) * doubt), 1 / (3 * doubt)

    def _box(self, means: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """F, and its denominator."""
        shared = ((self._by_unit @ parts) ** 2).sum(axis=0) / len(means)
        expected = np.maximum((parts**2).sum(axis=0) - shared, _LEAST_VARIANCE)
        return means.var(axis=0) * len(means) / expected, expected
