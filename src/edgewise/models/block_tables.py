"""Transition tables between classes of pairs, as in section 4.1.1 of Wu, Olhede and Wolfe."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from edgewise.errors import InputError
from edgewise.models.parameters import numbers
from edgewise.models.rules import Tables

PAPER_TABLES = {
    "two-group": ([0.1, 0.01, 0.2], [[0.4, 0.05, 0.3], [0.3, 0.1, 0.1], [0.2, 0.03, 0.6]]),
    "three-group": (
        [0.3, 0.01, 0.02, 0.3, 0.06, 0.3],
        [
            [0.5, 0.02, 0.05, 0.3, 0.02, 0.04],
            [0.3, 0.1, 0.05, 0.2, 0.02, 0.04],
            [0.2, 0.1, 0.08, 0.05, 0.02, 0.04],
            [0.15, 0.02, 0.02, 0.6, 0.02, 0.04],
            [0.15, 0.1, 0.05, 0.01, 0.1, 0.04],
            [0.2, 0.01, 0.02, 0.05, 0.02, 0.7],
        ],
    ),
}
_ROUNDING = 1e-12


def tables_rule(after_none: ArrayLike, after_edge: ArrayLike) -> Tables:
    """Complete the tables by constraints (a) and (b), or say which entry makes that impossible."""
    given = numbers("after_none", after_none, ndim=(1, 2))
    rho1 = numbers("after_edge", after_edge, ndim=(2,))
    count = len(given)
    k = (math.isqrt(8 * count + 1) - 1) // 2
    square = (count, count)
    if (
        not 0 < count == k * (k + 1) // 2
        or rho1.shape != square
        or given.shape not in (square, (count,))
    ):
        raise InputError(
            "k blocks make k (k + 1) / 2 classes of pairs. after_none needs a value for each, and "
            f"after_edge a row and a column for each; got shapes {given.shape} and {rho1.shape}."
        )
    marginals = _marginals(given.diagonal() if given.ndim == 2 else given, rho1.diagonal())
    rho0 = _complete(marginals, rho1)
    if given.ndim == 2:
        wrong = np.abs(given - rho0) * (1 - marginals[:, None]) > 1e-9 * marginals + _ROUNDING
        for r, c in np.argwhere(wrong)[:1]:
            raise InputError(
                f"after_none[{r}, {c}] is {given[r, c]:.10g}, but only {rho0[r, c]:.10g} keeps "
                f"class {c} at its probability. Give just the diagonal, and the rest is solved."
            )
    classes = np.zeros((k, k), np.int64)
    classes[np.triu_indices(k)] = np.arange(count)
    return Tables(np.maximum(classes, classes.T), marginals, rho0, rho1)


def _marginals(rho0: np.ndarray, rho1: np.ndarray) -> np.ndarray:
    for c in np.flatnonzero((rho0 == 0) & (rho1 == 1))[:1]:
        raise InputError(
            f"after_none is 0 for class {c} and after_edge[{c}, {c}] is 1, which leaves its "
            "probability open. Change either."
        )
    return rho0 / (1 - rho1 + rho0)


def _complete(marginals: np.ndarray, rho1: np.ndarray) -> np.ndarray:
    before = marginals[:, None]
    missing = marginals - rho1 * before
    for r, c in np.argwhere(
        (missing < -_ROUNDING * marginals) | (missing > 1 - before + _ROUNDING)
    )[:1]:
        least = max(0, marginals[r] + marginals[c] - 1) / marginals[r]
        raise InputError(
            f"after_edge[{r}, {c}] = {rho1[r, c]:.6g} is infeasible: with class {r} at probability "
            f"{marginals[r]:.6g} and class {c} at {marginals[c]:.6g}, it must lie in "
            f"[{least:.6g}, {min(1, marginals[c] / marginals[r]):.6g}]."
        )
    return np.divide(missing, 1 - before, out=np.zeros_like(rho1), where=before < 1).clip(0, 1)
