"""The one jackknife: from the influence of each unit on each statistic, to intervals.

A unit's influence is the statistic's value without it, centred and scaled so that the squares sum
to the jackknife's variance. Arrays have a row for each statistic. docs/methods/intervals.md has the
formulas and their reasons.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from edgewise.intervals import calibration
from edgewise.intervals.limits import Intervals, Numbers, Scale, quantile, quietly

_Z = float(quantile(calibration.LEVEL, math.inf))
_ROUNDING = 1e-13


def influence_of(without: np.ndarray) -> np.ndarray:
    """The influences, from the statistics without each unit of one side."""
    size = without.shape[1]
    influence = without - without.mean(axis=1, keepdims=True)
    influence *= math.sqrt((size - 1) / size)
    return influence


class Moments(NamedTuple):
    """Sums of powers of the influences on one side, such as the rows, which has ``size`` units."""

    size: Numbers
    variance: Numbers
    skewness: Numbers
    """With ``kurtosis``, the sums of cubes and fourth powers where the squares sum to 1."""
    kurtosis: Numbers

    @classmethod
    @quietly
    def of(cls, influence: np.ndarray) -> Moments:
        """From the influences themselves."""
        variance = np.vecdot(influence, influence)
        unit = influence / np.sqrt(np.where(variance > 0, variance, 1))[:, None]
        squares = unit * unit
        return cls(unit.shape[1], variance, np.vecdot(squares, unit), np.vecdot(squares, squares))


@dataclass
class Spread:
    """All that the limits need to know of how some statistics move when units are left out."""

    value: np.ndarray
    sides: Sequence[Moments]
    orders: Sequence[Numbers] = (1, 1)
    """For each side, the most units that count one piece of noise: a kernel's shape."""
    cell_variance: Numbers = 0.0
    """What is counted twice, by both ends of a pair."""
    added_variance: Numbers = 0.0
    """Noise in the value that leaving out units does not show."""
    curvature: Numbers = 0.0
    """a'Ha / 2, with a the influences and H the centred values without two units."""
    curvature_known: Numbers = 0.0
    """The share of the variance that lies on the sides for which H is known."""
    unseen: Callable[[Scale], Any] | None = None
    """What units beyond the sample's range add, in quadrature, to the two half-widths."""
    resolution: Callable[[np.ndarray], Any] | None = None
    """The two half-widths of the statistics at these places, whose data show no spread at all."""
    skewed: bool = True
    """Only many units, such as nodes, show their skew well enough to correct for it."""
    most_df: Numbers = math.inf
    spare_df: float = 0.0


@quietly
def variance_of(spread: Spread) -> tuple[np.ndarray, np.ndarray]:
    """V = max(V_row + V_col - V_cell, V_row / p, V_col / q), with Satterthwaite's df."""
    total: Any = sum(side.variance for side in spread.sides)
    variance, scatter, normal_scatter = total - spread.cell_variance, 0.0, 0.0
    for side, order in zip(spread.sides, spread.orders, strict=False):
        variance, share = np.maximum(variance, side.variance / order), (side.variance / total) ** 2
        scatter += share * (side.kurtosis - 1 / side.size)
        normal_scatter += share / (side.size - 1)
    # The df come from the scatter of the squared influences, and are no more than if normal.
    df = np.maximum(calibration.LEAST_DF, 2 / np.maximum(scatter, 1e-300))
    df = np.minimum(df, 1 / normal_scatter)
    # A difference is less sure than its parts.
    df = np.maximum(df * variance / total, np.minimum(df, calibration.LEAST_DF_OF_DIFFERENCE))
    df = np.minimum(df, spread.most_df) + spread.spare_df
    still = total <= (_ROUNDING * spread.value) ** 2 * sum(side.size for side in spread.sides)
    return np.where(still, 0.0, variance + spread.added_variance), np.where(still, np.inf, df)


def skew(spread: Spread, own_bend: Numbers) -> np.ndarray:
    """By what share of the half-width both 95% limits should move up.

    This is the second-order term of the studentised statistic's Edgeworth expansion,
    ((2 z^2 + 1) g / 6 + (z^2 + 1) c) / z. Here g is the skewness of the units' effects, and c the
    curvature along them. The interval's scale already supplies ``own_bend``, and stands in where
    the curvature is too costly.
    """
    total: Any = sum(side.variance for side in spread.sides)
    skewness = -sum(side.skewness * (side.variance / total) ** 1.5 for side in spread.sides)
    moved = (2 * _Z**2 + 1) * skewness / 6 + (_Z**2 + 1) * spread.curvature / total**1.5
    return moved / _Z - _Z * spread.curvature_known * own_bend / 2


@quietly
def intervals(spread: Spread, scale: Scale, least: Numbers, most: Numbers) -> Intervals:
    """The limits: built on ``scale``, moved for skew, and held within the statistics' range."""
    value, (variance, df) = spread.value, variance_of(spread)
    error = np.sqrt(variance)
    usual = (variance != 0) & scale.holds(value)
    scale, df = scale.where(usual), np.where(usual, df, np.inf)
    widths = np.array([error * scale.slope(value)] * 2)
    if spread.skewed:
        shift = skew(spread, widths[0] * scale.bend(value))
        shifts = np.multiply.outer([-1, 1], np.where(usual, shift, 0))
        shifts = np.minimum(np.maximum(shifts, -calibration.MOST_SKEW), calibration.MOST_SKEW)
        widths *= 1 + np.where(shifts > 0, shifts, calibration.SHORTENING * shifts)
    if spread.unseen is not None:
        allowance = spread.unseen(scale) / quantile(calibration.LEVEL, df)
        widths = np.hypot(widths, np.where(usual, allowance, 0))
    if spread.resolution is not None and len(flat := np.flatnonzero(~usual & (error >= 0))):
        widths[:, flat] = np.hypot(widths[:, flat], np.divide(spread.resolution(flat), _Z))
    found = Intervals(value, error, widths[0], widths[1], df, scale.low, scale.high, least, most)
    return found if np.isfinite(variance).all() else found.only(np.isfinite(variance))


def pair_weight(sizes: Sequence[Numbers]) -> Numbers:
    """The factor on the sum of squares over all cells that makes the term right for iid noise."""
    if len(sizes) == 2:
        return math.prod((size - 1) / size for size in sizes)
    (n,) = sizes
    return (n - 2) * (n - 3) / (2 * n * (n - 1))


def centred(cells: np.ndarray, one_mode: bool) -> np.ndarray:
    """What is left of each matrix after the best fit by row and column effects. It is changed."""
    _, m, n = cells.shape
    if not one_mode:
        cells -= (cells @ np.full(n, 1 / n))[:, :, None]
        cells -= (np.full(m, 1 / m) @ cells)[:, None]
        return cells
    diagonal = slice(None), np.arange(n), np.arange(n)
    cells -= cells[:, :1, 1:2].copy()
    cells[diagonal] = 0
    sums = cells @ np.ones(n)
    effects = (sums - sums.sum(axis=1, keepdims=True) / (2 * (n - 1))) / (n - 2)
    cells -= effects[:, :, None]
    cells -= effects[:, None]
    cells[diagonal] = 0
    return cells


@quietly
def correlation(influence: Any, variances: np.ndarray, cells: np.ndarray | None) -> np.ndarray:
    """The statistics' correlations: positive semi-definite, and NaN where there is no variance.

    ``cells`` has the inner products of their cell terms, or NaN where a statistic has none.
    """
    result, known = np.full((len(variances),) * 2, np.nan), np.flatnonzero(np.isfinite(variances))
    joint = influence[known] @ influence[known].T
    joint = joint.toarray() if sparse.issparse(joint) else joint
    shared = as_correlation(joint)
    if cells is not None:
        own = cells[np.ix_(known, known)]
        exact = np.isfinite(own.diagonal())
        shared = np.where(np.outer(exact, exact), as_correlation(own), shared)
    taken = np.sqrt(np.clip(np.diag(joint) - variances[known], 0, None))
    values, vectors = np.linalg.eigh(as_correlation(joint - shared * np.outer(taken, taken)))
    result[np.ix_(known, known)] = as_correlation((vectors * np.clip(values, 0, None)) @ vectors.T)
    return result


def as_correlation(covariance: np.ndarray) -> np.ndarray:
    """The correlations, with 0 beside a statistic that does not vary."""
    scale = np.sqrt(np.clip(np.diag(covariance), 0, None))
    scale[scale == 0] = np.inf
    result = covariance / scale / scale[:, None]
    np.fill_diagonal(result, 1.0)
    return result
