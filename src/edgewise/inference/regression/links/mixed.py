"""A generalised linear model with an effect for each row and each column, by Newton's method.

A node's effect is shrunk towards what its traits predict, by a ridge penalty whose size is
estimated as in Schall (1991), "Estimation in generalized linear models with random effects". A
penalty of 0 gives fixed effects, and one of infinity gives none.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from edgewise.inference.regression.families import Family, NegativeBinomial
from edgewise.inference.regression.links.cells import Cells, Pairs, Partialled, Point, Sides, Sums

_MOST_DIRECT = 300
"""Up to this many nodes on the smaller side, their equations are solved by factorisation."""
_MOST_STEPS, _MOST_TUNINGS = 100, 40
_DAMPING = 1e-10
_SAFE_STEP = 1.0
"""A step that moves no predictor further than this cannot overshoot."""
_MOST_VARIANCE = 25.0


class Diverged(ArithmeticError):
    """The likelihood has no maximum. ``slopes`` is the direction in which it keeps rising."""

    def __init__(self, slopes: np.ndarray) -> None:
        self.slopes = slopes


class NodeEquations:
    """The nodes' block of the Hessian: two diagonals, joined by the pairs' weights."""

    def __init__(self, sums: Sums, penalties: tuple[float, float]) -> None:
        least = _DAMPING * sums.node_w[0].mean()
        rows, columns = (
            w * (1 + _DAMPING) + x + least * _DAMPING
            for w, x in zip(sums.node_w, penalties, strict=True)
        )
        self.diagonal: Sides = rows, columns
        self._flip = len(rows) < len(columns)
        self._w = sums.w.T if self._flip else sums.w
        self._long, self._short = self.diagonal[:: -1 if self._flip else 1]
        self._absent, self._factor = math.inf in penalties, None
        if not self._absent and isinstance(sums.w, np.ndarray) and len(self._short) <= _MOST_DIRECT:
            half = self._w / np.sqrt(self._long)[:, None]
            factor, failed = lapack.dpotrf(np.diag(self._short) - half.T @ half)
            self._factor = None if failed else factor

    def solve(self, right: Sides) -> Sides:
        """For several right sides, as columns. The longer side is eliminated first."""
        if self._absent:
            return np.zeros_like(right[0]), np.zeros_like(right[1])
        long, short = right[:: -1 if self._flip else 1]
        short = short - self._w.T @ (long / self._long[:, None])
        short = (
            self._iterate(short) if self._factor is None else lapack.dpotrs(self._factor, short)[0]
        )
        long = (long - self._w @ short) / self._long[:, None]
        return (short, long) if self._flip else (long, short)

    def _iterate(self, left: np.ndarray) -> np.ndarray:
        """Conjugate gradients, with the diagonal as preconditioner."""
        diagonal, found = self._short[:, None], np.zeros_like(left)
        direction = left / diagonal
        size = (left * direction).sum(axis=0)
        enough = 1e-18 * size + 1e-24 * diagonal.sum()
        for _ in range(500):
            if not (going := size > enough).any():
                break
            image = diagonal * direction - self._w.T @ (self._w @ direction / self._long[:, None])
            step = going * size / np.maximum((direction * image).sum(axis=0), 1e-300)
            found, left = found + step * direction, left - step * image
            before, size = size, (left**2 / diagonal).sum(axis=0)
            direction = left / diagonal + going * size / np.maximum(before, 1e-300) * direction
        return found

    @property
    def log_determinant(self) -> float:
        """Exact if factorised; else that of the diagonal, which it nears as networks grow."""
        short = self._short if self._factor is None else np.diag(self._factor) ** 2
        return float(np.log(self._long).sum() + np.log(short).sum())


@dataclass(frozen=True, eq=False)
class Model:
    """All that is held fixed while the coefficients are sought."""

    cells: Cells
    family: Family
    traits: Sides
    """Nodes by coefficients: what each adds to a node's effect. It is 0 for the pairs' own."""
    penalties: tuple[float, float]
    prior: np.ndarray
    """The prior precision of each coefficient."""

    @property
    def is_shrunk(self) -> bool:
        """Whether the nodes have effects that are neither free nor absent."""
        return 0 < self.penalties[0] < math.inf

    @property
    def pulls(self) -> tuple[float, float]:
        """The penalties, where there are effects for them to act on."""
        return self.penalties if self.is_shrunk else (0.0, 0.0)

    @property
    def ridge(self) -> np.ndarray:
        """The prior, in the units of the loss."""
        return self.prior * self.family.dispersion * self.cells.copies

    def own_effects(self, at: Point) -> Sides:
        """What the traits leave of each node's effect."""
        return at.effects[0] - self.traits[0] @ at.slopes, at.effects[1] - self.traits[
            1
        ] @ at.slopes

    def penalty(self, at: Point) -> float:
        """That on the nodes' effects."""
        rows, columns = self.own_effects(at)
        return float(self.pulls[0] * rows @ rows + self.pulls[1] * columns @ columns) / 2

    def objective(self, at: Point) -> float:
        """What the fit makes least."""
        return self.cells.loss(self.family, at) + self.penalty(at) + self.ridge @ at.slopes**2 / 2


class Expansion:
    """The objective to second order around one point, with the nodes' effects profiled out."""

    def __init__(self, model: Model, at: Point, sums: Sums | None = None) -> None:
        self.model, self.at = model, at
        self.sums = sums = sums or model.cells.sums(model.family, at)
        self.nodes, q = NodeEquations(sums, model.penalties), len(sums.xr)
        self.hessian, score = np.diag(model.ridge), -model.ridge * at.slopes
        self.hessian[:q, :q] += sums.xwx
        score[:q] += sums.xr
        right = []
        for side, own in enumerate(model.own_effects(at)):
            pull, traits = model.pulls[side], model.traits[side]
            columns = np.column_stack([-pull * traits, sums.node_r[side] - pull * own])
            columns[:, :q] += sums.node_wx[side]
            self.hessian += pull * traits.T @ traits
            score += pull * own @ traits
            right.append(columns)
        self._solved = self.nodes.solve((right[0], right[1]))
        taken = right[0].T @ self._solved[0] + right[1].T @ self._solved[1]
        self.hessian -= taken[:-1, :-1]
        self._score, self._node_gain = score - taken[:-1, -1], taken[-1, -1]

    @property
    def partialled(self) -> Partialled:
        """The covariates' fit on the nodes."""
        return Partialled((self._solved[0][:, :-1], self._solved[1][:, :-1]), self.nodes.diagonal)

    @cached_property
    def inverse(self) -> np.ndarray:
        """That of the profiled Hessian."""
        return np.linalg.inv(steadied(self.hessian))

    def along(self, slopes: np.ndarray) -> Point:
        """A change of the coefficients, and how the nodes' effects follow it."""
        rows, columns = self.partialled.fitted
        return Point(slopes, (-rows @ slopes, -columns @ slopes))

    def step(self) -> tuple[Point, float]:
        """Newton's step, and twice the fall in the objective that it promises."""
        slopes = self.inverse @ self._score
        rows, columns = (x[:, -1] - x[:, :-1] @ slopes for x in self._solved)
        gain = (self._score @ slopes + self._node_gain) / self.model.family.dispersion
        return Point(slopes, (rows, columns)), float(gain)

    @property
    def freedoms(self) -> list[float]:
        """The effective number of effects on each side."""
        return [
            float((w / d).sum()) for w, d in zip(self.sums.node_w, self.nodes.diagonal, strict=True)
        ]


def steadied(hessian: np.ndarray) -> np.ndarray:
    """With just enough on the diagonal to have an inverse."""
    return hessian + np.diag(np.abs(np.diag(hessian)) * 1e-13 + 1e-200)


def _advance(near: Expansion, step: Point) -> Point:
    """As much of the step as lowers the objective."""
    model, share = near.model, 1.0
    reach = (
        sum(np.abs(x).max() for x in step.effects)
        + 2 * np.abs(step.slopes[: len(model.cells.x)]).sum()
    )
    if model.family.ratio and reach > _SAFE_STEP:
        before, share = model.objective(near.at), min(1.0, 30 / reach)
        while share * reach > 1e-3 and not model.objective(near.at.moved(step, share)) <= before:
            share /= 2
    return near.at.moved(step, share)


def converge(near: Expansion, tolerance: float = 1e-9) -> tuple[Expansion, Point]:
    """The last expansion on the way to the optimum, and the optimum."""
    for _ in range(_MOST_STEPS):
        step, gain = near.step()
        if not np.isfinite(gain):
            break
        if gain < tolerance:
            return near, near.at.moved(step)
        model, at = near.model, _advance(near, step)
        del near  # its arrays are as large as the network
        near = Expansion(model, at)
    raise Diverged(near.at.slopes)


def fit(
    model: Model, start: Point, count: float, *, estimate_dispersion: bool
) -> tuple[Expansion, Point]:
    """`converge`, with the penalties and the family's own parameter estimated on the way.

    ``count`` is the number of known pairs.
    """
    near = Expansion(model, start)
    tunes = model.is_shrunk or estimate_dispersion or isinstance(model.family, NegativeBinomial)
    for _ in range(_MOST_TUNINGS * tunes):
        step, gain = near.step()
        at = _advance(near, step)
        tuned = _tuned(near, at, count, estimate_dispersion)
        settled = gain < 1e-2 * max(1, count / 1e4) and np.allclose(
            _sizes(tuned), _sizes(model), rtol=0.02, atol=0
        )
        del near
        near = Expansion(model := tuned, at)
        if settled:
            break
    return converge(near)


def _sizes(model: Model) -> list[float]:
    return [*model.pulls, model.family.dispersion, getattr(model.family, "shape", 1.0)]


def _tuned(near: Expansion, at: Point, count: float, estimate_dispersion: bool) -> Model:
    model, family, freedoms = near.model, near.model.family, near.freedoms
    if isinstance(family, NegativeBinomial) and isinstance(model.cells, Pairs):
        rows, columns = (1 / x for x in near.nodes.diagonal)
        family = family.stepped(model.cells.shape_slopes(family, at, (rows, columns)))
    elif estimate_dispersion:
        left = max(count - sum(freedoms) - model.cells.copies * len(model.cells.x), 1)
        family = replace(
            family, dispersion=max(model.cells.pearson(near.sums, near.at) / left, 1e-12)
        )
    if not model.is_shrunk:
        return replace(model, family=family)
    penalties = []
    for own, freedom, before in zip(model.own_effects(at), freedoms, model.penalties, strict=True):
        # One more square keeps the variance off 0, as in Chung and others (2013).
        variance = (own @ own + model.family.dispersion / before) / max(freedom, 1e-3)
        penalties.append(family.dispersion / min(variance, _MOST_VARIANCE))
    return replace(model, family=family, penalties=(penalties[0], penalties[1]))


def log_likelihood(near: Expansion, family: Family, constant: float) -> float:
    """With shrunk effects integrated out by Laplace's method. ``constant`` is the family's."""
    model = near.model
    found = (model.cells.loss(family, near.at) + model.penalty(near.at)) / family.dispersion
    if model.is_shrunk:
        sizes = (
            len(w) * math.log(x) for w, x in zip(near.sums.node_w, model.penalties, strict=True)
        )
        found += (near.nodes.log_determinant - sum(sizes)) / 2
    return -(found + constant) / model.cells.copies
