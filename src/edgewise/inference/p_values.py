"""P-values from simulated draws, and their adjustment for many tests."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from edgewise.errors import ALTERNATIVES, InputError, check_choice
from edgewise.methods import Step, step

ADJUSTMENTS = ("holm", "bh", "none")
TIE_TOLERANCE = 1e-12
"""Values this close, relative to their size, differ by rounding alone and count as equal."""


def monte_carlo_p(
    observed: ArrayLike, draws: ArrayLike, alternative: str = "two-sided"
) -> np.ndarray:
    """(1 + draws at least as extreme) / (1 + draws), which is never 0 and holds its level.

    Ties count as extreme. A two-sided p-value is twice the smaller tail, at most 1. Draws that are
    NaN are left out, so the test is conditional on the statistic being defined.

    Parameters
    ----------
    observed
        One value, or one for each statistic.
    draws
        The draws along the first axis; the other axes match ``observed``.

    Returns
    -------
    The p-values, shaped like ``observed``: NaN where it, or every draw, is NaN.

    Examples
    --------
    >>> float(monte_carlo_p(3, [1, 2, 3], "greater"))
    0.5
    """
    check_choice("alternative", alternative, ALTERNATIVES)
    observed, draws = np.asarray(observed, float), np.asarray(draws, float)
    defined = np.count_nonzero(~np.isnan(draws), axis=0)
    typical = np.abs(draws).sum(axis=0, where=np.isfinite(draws)) / np.maximum(defined, 1)
    size = np.maximum(typical, np.where(np.isfinite(observed), np.abs(observed), 0))
    above = np.count_nonzero(draws >= observed - TIE_TOLERANCE * size, axis=0)
    below = np.count_nonzero(draws <= observed + TIE_TOLERANCE * size, axis=0)
    extreme = {
        "greater": 1 + above,
        "less": 1 + below,
        "two-sided": 2 * (1 + np.minimum(above, below)),
    }[alternative]
    p_values = np.minimum(extreme / (1 + defined), 1.0)
    return np.where(np.isnan(observed) | (defined == 0), np.nan, p_values)[()]


def is_borderline(p_value: float, draws: int) -> bool:
    """Whether more draws could change the verdict: some draw was as extreme, yet not many.

    Draws stop early otherwise, after Besag and Clifford (1991), "Sequential Monte Carlo p-values".
    """
    return 1.5 / (draws + 1) < p_value < 0.2


def under_all(observed: ArrayLike, draws: Sequence[ArrayLike], alternative: str) -> np.ndarray:
    """The p-value of a finding that must hold, and in one direction, under several sets of draws.

    >>> float(under_all(5, [[1, 2, 3], [7, 8, 9]], "two-sided"))
    1.0
    """
    if alternative != "two-sided":
        return np.max([monte_carlo_p(observed, x, alternative) for x in draws], axis=0)
    return np.minimum(
        2 * np.minimum(*(under_all(observed, draws, x) for x in ("greater", "less"))), 1
    )


def adjustment(p_values: ArrayLike, method: str, tests: str = "tests") -> list[Step]:
    """The step of `adjust`, if these p-values are several."""
    count = int(np.count_nonzero(~np.isnan(np.asarray(p_values, float))))
    said = {
        "holm": "P-values were adjusted for {count:,} {tests} by Holm's method ({HOLM}).",
        "bh": "P-values were adjusted for false discoveries among {count:,} {tests} ({BENJAMINI}).",
        "none": "P-values were not adjusted for there being {count:,} {tests}.",
    }
    return [step(said[method], code="adjustment", count=count, tests=tests)] * (count > 1)


def adjust(p_values: ArrayLike, method: str = "holm") -> np.ndarray:
    """P-values adjusted for their number. NaN stays NaN and does not count as a test.

    "holm" bounds the chance of any false rejection, under any dependence. "bh" (Benjamini and
    Hochberg) bounds the expected share of false ones, for independent or positively related tests.

    Examples
    --------
    >>> adjust([0.01, np.nan, 0.04], "holm").tolist()
    [0.02, nan, 0.04]
    """
    check_choice("adjustment", method, ADJUSTMENTS)
    adjusted = np.array(p_values, float, order="C")
    flat = adjusted.reshape(-1)
    if ((flat < 0) | (flat > 1)).any():
        raise InputError("P-values must lie between 0 and 1; write NaN for a missing one.")
    count = np.count_nonzero(~np.isnan(flat))
    order = np.argsort(flat)[:count]
    ranks = np.arange(1, count + 1)
    if method == "holm":
        flat[order] = np.maximum.accumulate(flat[order] * ranks[::-1])
    elif method == "bh":
        flat[order] = np.minimum.accumulate((flat[order] * count / ranks)[::-1])[::-1]
    return np.minimum(adjusted, 1.0)
