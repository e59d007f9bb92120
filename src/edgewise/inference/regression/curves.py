"""What a fit predicts along one of its variables, with all else as observed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from edgewise.errors import InputError, check_choice
from edgewise.inference.regression.design import Design, taken
from edgewise.inference.regression.families import Family
from edgewise.inference.regression.formula import Expression
from edgewise.intervals.limits import quantile
from edgewise.parallel import generator

_MOST_ROWS, _POINTS = 10_000, 41


class Curve(NamedTuple):
    """The estimates and their two limits on a ``grid``, and the data's own places along it."""

    label: str
    grid: np.ndarray
    numbers: np.ndarray
    x: np.ndarray
    is_discrete: bool
    is_logarithmic: bool
    """Whether the grid rises by equal factors, as it does for a skewed, positive variable."""


def some_rows(count: int) -> np.ndarray:
    """All rows, or as many as a picture can use."""
    if count <= _MOST_ROWS:
        return np.arange(count)
    return np.sort(generator(0).choice(count, _MOST_ROWS, replace=False))


@dataclass(frozen=True, eq=False)
class Curves:
    """Rows of the data: their ``leaves``, their outcomes ``y``, and their fitted predictors."""

    design: Design
    leaves: Mapping[str, Any]
    y: np.ndarray
    predictor: np.ndarray
    slopes: np.ndarray
    covariance: np.ndarray
    """Of the slopes, with the mean predictor in the intercept's place."""
    df: np.ndarray
    family: Family = field(default_factory=Family)

    @property
    def variables(self) -> dict[str, Expression | None]:
        """What a curve can run along: a leaf, or else an expression in several."""
        found: dict[str, Expression | None] = {}
        for factor in self.design.formula.factors.values():
            first, *others = factor.variable.leaves.values()
            if others:
                found[factor.variable.label] = factor.variable
            elif np.ndim(self.leaves[first.label]) == 1:
                found[first.label] = None
        return found

    def along(self, variable: str | None, level: float) -> Curve:
        """Set it to each value in turn, for all rows, and average their predictions."""
        variables, count = self.variables, len(self.y)
        if not variables:
            raise InputError("This formula has no variable to draw a curve along.")
        alike = (x for x in variables if x.replace(" ", "") == str(variable or x).replace(" ", ""))
        label = check_choice("variable", next(alike, variable), variables)
        expression = variables[label]
        x = np.asarray(expression(self.leaves) if expression else self.leaves[label])
        factors = self.design.formula.factors.values()
        levels = np.unique(x)
        is_discrete = x.dtype == object or len(levels) <= 2
        is_discrete |= any(y.basis.startswith("C(") and y.variable.label == label for y in factors)
        skewed = (
            not is_discrete
            and levels[0] > 0
            and np.median(x) < levels[-1] / 8
            and levels[-1] > 30 * levels[0]
        )
        spaced = np.geomspace if skewed else np.linspace
        grid = levels if is_discrete else spaced(levels[0], levels[-1], _POINTS)
        observed, slopes, found = (
            self.design.matrix(self.leaves, count),
            np.nan_to_num(self.slopes),
            [],
        )
        for value in grid:
            column = {label: np.full(count, value, x.dtype)}
            leaves = taken(self.leaves, slice(None)) | ({} if expression else column)
            change = self.design.matrix(leaves, count, column if expression else {}) - observed
            contrast = np.append(1, change.mean(axis=0)[1:])
            used = np.abs(contrast) > 0
            variance = contrast[used] @ self.covariance[np.ix_(used, used)] @ contrast[used]
            reach = (
                quantile(level, self.df[used].min())
                * np.sqrt(np.maximum(variance, 0))
                * np.array([[0], [-1], [1]])
            )
            found.append(self.family.mean(self.predictor + change @ slopes + reach).mean(axis=1))
        return Curve(label, grid, np.transpose(found), x, is_discrete, bool(skewed))


def centred_covariance(moves: np.ndarray, level: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """What `Curves` needs, from a jackknife's moves of the slopes and of the mean predictor."""
    moves = np.vstack([level, moves[1:]])
    sizes = np.sqrt(
        np.append(level @ level, variance[1:]) / np.maximum((moves**2).sum(axis=1), 1e-300)
    )
    return moves @ moves.T * np.outer(sizes, sizes)
