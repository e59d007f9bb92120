"""A linear model of a study, refitted under many rearrangements and for many outcomes at once.

The outcome is regressed on the groups, or a slope, and on the covariates, with an intercept for
each unit that has several slots. Freedman and Lane's permutation rearranges the residuals of the
model without the groups. The variance is Bell and McCaffrey's sandwich over units, so with no
covariate t is Welch's or the paired one, and F is Brown and Forsythe's.

That variance is a quadratic form in the outcome: a block for each unit, less a matrix of low rank.
So a batch of rearrangements costs two matrix products, and no residuals are formed.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import fdtrc, stdtrit

from edgewise.errors import InputError
from edgewise.inference.groups.design import Study
from edgewise.inference.groups.permutation import Outcome, shift_test, shrunk
from edgewise.inference.groups.rearrangements import Rearrangements, Settings
from edgewise.inference.p_values import TIE_TOLERANCE, monte_carlo_p
from edgewise.notes import option
from edgewise.parallel import spans

Moments = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
_SINGULAR = 1e-8
_ROUNDING = 1e-13
"""What a sum of squares may be off by, where the outcome's is 1."""


class Untestable(InputError):
    """The design cannot tell the effect from the covariates, or from chance."""


@dataclass(frozen=True)
class Fit:
    """For each outcome, the effect as observed: a difference, a slope, or the range of the means.

    ``statistic`` is t or F, and ``freedom`` its Satterthwaite degrees of freedom. ``reduced`` holds
    the residuals without the effect, and ``residuals`` those with it; both are 0 where only
    rounding is left.
    """

    estimate: np.ndarray
    std_error: np.ndarray
    statistic: np.ndarray
    freedom: np.ndarray
    means: np.ndarray
    reduced: np.ndarray
    residuals: np.ndarray


def _basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal columns with the same span, given columns whose entries are of size 1."""
    u, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return u[:, sizes > _SINGULAR]


def _off(basis: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return columns - basis @ (basis.T @ columns)


def unit_length(columns: np.ndarray) -> np.ndarray:
    """Each column scaled so that its squares sum to 1, or left at 0."""
    sizes = np.linalg.norm(columns, axis=0)
    return columns / np.where(sizes > 0, sizes, 1)


def _indicators(codes: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


class Confounded(Untestable):
    """These covariates leave nothing of the effect; with none, the units themselves do."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"The effect cannot be told from {', '.join(names) or 'the units'}.")
        self.names = names


class LinearModel:
    """The test of some columns, the ``effect``, given the ``covariates``.

    Each array has a row for each slot, and entries of about size 1. ``averaging`` makes the slots
    from the networks. Slots with the same ``labels`` have the same row of the design, and single
    slots of one of the ``kinds`` share a variance. ``fixed`` columns are adjusted for unnamed.
    Unless ``pooled``, a unit with several slots has its own intercept.
    """

    def __init__(
        self,
        averaging: sparse.csr_array,
        units: np.ndarray,
        effect: np.ndarray,
        covariates: dict[str, np.ndarray],
        *,
        labels: np.ndarray,
        kinds: np.ndarray,
        unit: str,
        fixed: np.ndarray | None = None,
        scale: float = 1.0,
        pooled: bool = False,
    ) -> None:
        self.slots = slots = Rearrangements(units, labels)
        self.averaging, self.by_unit = averaging[slots.order], _indicators(slots.units)
        self.effect, self.scale = effect[slots.order].astype(float), scale
        self.unit, self.pooled = unit, pooled
        kinds = np.where(slots.single, kinds[slots.order], -1)
        self.kinds = np.unique(kinds, return_inverse=True)[1]
        always = [(slots.single | pooled)[:, None].astype(float)]
        always += [] if fixed is None else [self._centred(fixed[slots.order])]
        others = {k: self._centred(x[slots.order]) for k, x in covariates.items()}
        self._adjust(np.hstack(always), others)
        self._sandwich(", or fewer covariates" * bool(covariates))

    def _centred(self, columns: np.ndarray) -> np.ndarray:
        """Less their own mean, in units with several slots."""
        if self.pooled or self.slots.single.all():
            return columns.astype(float, copy=False)
        units = self.slots.units
        shares = ~self.slots.single / np.bincount(units)[units]
        return columns - shares[:, None] * (self.by_unit @ columns.astype(float))[units]

    def _adjust(self, fixed: np.ndarray, covariates: dict[str, np.ndarray]) -> None:
        """Take the covariates out of the effect, and refuse those that leave nothing of it."""
        effect, self.rank = self._centred(self.effect), self.effect.shape[1]

        def span(names: list[str]) -> np.ndarray:
            return _basis(np.hstack([fixed, *(covariates[name] for name in names)]))

        def hides(names: list[str]) -> bool:
            return _basis(_off(span(names), effect)).shape[1] < self.rank

        if hides(names := list(covariates)):
            for name in names[::-1]:
                if hides(fewer := [x for x in names if x != name]):
                    names = fewer
            raise Confounded(names)
        ranks = [span(names[:k]).shape[1] for k in range(len(names) + 1)]
        self.idle = [name for name, gain in zip(names, np.diff(ranks), strict=True) if not gain]
        self.nuisance = span(names)
        self.adjusted = _off(self.nuisance, effect)
        self.contrasts = _basis(self.adjusted) if self.rank > 1 else unit_length(self.adjusted)

    def _sandwich(self, mend: str) -> None:
        """Each slot's weight in its unit's score, and the variance as a quadratic form."""
        full, units = np.hstack([self.nuisance, self.contrasts]), self.slots.units
        self.spare = 1 - (full**2).sum(axis=1)
        self.weights = self.contrasts * _inverse_root(self.spare)[:, None]
        for unit in np.unique(units[~self.slots.single]):
            own = np.flatnonzero(units == unit)
            sizes, axes = np.linalg.eigh(np.eye(len(own)) - full[own] @ full[own].T)
            self.weights[own] = axes * _inverse_root(sizes) @ axes.T @ self.contrasts[own]
        together = (self.by_unit.T @ self.by_unit).tocoo()
        i, j = together.row, together.col
        blocks = sparse.csr_array(((self.weights[i] * self.weights[j]).sum(axis=1), (i, j)))
        self.mates = i[i <= j], j[i <= j]
        leaning = blocks @ full
        space = _basis(np.hstack([full, leaning / (np.abs(leaning).max() or 1)]))
        q, b = space.T @ full, space.T @ leaning
        sizes, axes = np.linalg.eigh(q @ b.T + b @ q.T - q @ (full.T @ leaning) @ q.T)
        needed = np.abs(sizes) > _ROUNDING
        self.sizes, axes = sizes[needed], space @ axes[:, needed]
        self.directions = np.hstack([self.contrasts, axes]).T
        diagonal = blocks.diagonal() - axes**2 @ self.sizes
        if diagonal.sum() < self.rank - 1e-6:  # it is unbiased unless one unit decides the effect
            raise Untestable(
                f"The effect rests on a single {self.unit}, so it cannot be told from "
                f"chance. It needs more {self.unit}s{mend}."
            )
        self.by_kind = by = _indicators(self.kinds)
        self.traces = by @ diagonal
        self.squares = sum(
            by[:, a:z] @ (blocks[a:z].toarray() - axes[a:z] * self.sizes @ axes.T) ** 2 @ by.T
            for a, z in spans(len(units), 256)
        )

    @property
    def ties(self) -> int:
        """How many rearrangements give any data the same F."""
        return 1

    def fit(self, values: np.ndarray) -> Fit:
        """Fit networks-by-outcomes values."""
        y = self.averaging @ values
        scale = np.abs(y).max(axis=0)
        y /= np.where(scale > 0, scale, 1)
        reduced = _off(self.nuisance, self._centred(y - y[0]))
        residuals = _off(self.contrasts, reduced)
        along = self.contrasts.T @ reduced
        for part in (reduced, residuals, along):
            part[:, np.abs(part).max(axis=0) <= TIE_TOLERANCE] = 0
        scores = (self.by_unit @ (w[:, None] * residuals) for w in self.weights.T)
        variance = sum((x**2).sum(axis=0) for x in scores)
        slopes = np.linalg.solve(self.contrasts.T @ self.adjusted, along)
        spreads = self.spreads(residuals)
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = (along**2).sum(axis=0) / variance
            freedom = (self.traces @ spreads) ** 2 / (spreads * (self.squares @ spreads)).sum(0)
        offsets = np.vstack([slopes, np.zeros_like(scale)]) - self.effect.mean(axis=0) @ slopes
        means = (y.mean(axis=0) + offsets) * scale
        if self.rank == 1:
            estimate, statistic = slopes[0], np.sign(along[0]) * np.sqrt(statistic)
            error = np.sqrt(variance) / np.linalg.norm(self.adjusted)
        else:
            estimate, error = np.ptp(offsets, axis=0), np.full_like(scale, np.nan)
        estimate, error = (x * scale / self.scale for x in (estimate, error))
        return Fit(estimate, error, statistic, np.fmax(freedom, 1), means, reduced, residuals)

    def spreads(self, residuals: np.ndarray) -> np.ndarray:
        """The residual variance of each outcome, in each group that has a variance of its own."""
        room = np.maximum(self.by_kind @ self.spare, _SINGULAR)
        return self.by_kind @ residuals**2 / room[:, None]

    def moments(self, indices: np.ndarray, times: np.ndarray | None = None) -> Moments:
        """For these rearrangements, a function of slots-by-outcomes residuals.

        ``times`` says how often each slot counts in each draw; -1 is once, with its sign changed.
        It gives the contrasts, by draw and outcome, and the sum of their variances.
        """
        places, (i, j) = np.argsort(indices, axis=0).T, self.mates
        linear = self.directions[:, places] * (1 if times is None else times.T)
        flat = linear.reshape(-1, len(indices))
        quadratic = (self.weights[places[:, i]] * self.weights[places[:, j]]).sum(axis=2)
        quadratic = quadratic * (1 + (i < j)) * (1 if times is None else np.abs(times[i]).T)

        def of(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            found = (flat @ y).reshape(*linear.shape[:2], -1)
            low = found[self.rank :].reshape(len(self.sizes), found[0].size)
            fitted = (self.sizes @ np.square(low, out=low)).reshape(found.shape[1:])
            return found[: self.rank], np.subtract(quadratic @ (y[i] * y[j]), fitted, out=fitted)

        return of

    def test(self, values: np.ndarray, settings: Settings) -> Outcome:
        """The larger of the permutation's and the classical p-value, for one value a network."""
        fit = self.fit(values[:, None])
        if self.pooled:
            return self._test_classical(fit, settings)
        exact = self.slots.exact(settings)
        test = self._test_one if self.rank == 1 else self._test_all
        return replace(test(fit, settings), arrangements=exact)

    def _test_one(self, fit: Fit, settings: Settings) -> Outcome:
        estimate, error = float(fit.estimate[0]), float(fit.std_error[0])
        noise = unit_length(fit.residuals)
        parts = np.hstack([noise, self.contrasts, noise + self.contrasts])

        def moments(indices: np.ndarray) -> np.ndarray:
            (d,), variances = self.moments(indices)(parts)
            plain, square, both = variances.T
            found = np.array([d[:, 0], d[:, 1], plain, (both - plain - square) / 2, square])
            return np.where(np.abs(found) > _ROUNDING, found, 0)

        found = self.slots.stack(moments, settings)
        scale = error / found[2, 0] ** 0.5 if found[2, 0] > 0 else abs(estimate) or 1.0
        observed = estimate / scale, error / scale, float(fit.freedom[0]), self._skewness(fit)
        return shift_test(*observed, found, settings).scaled(scale)

    def _skewness(self, fit: Fit) -> float:
        """That of the estimate, if the units are single and their errors of one shape; else 0."""
        spreads = np.sqrt(self.spreads(fit.residuals)[self.kinds, 0])
        freedom = (2 * self.spare - 1).sum()  # a third moment loses two for each coefficient
        if not (self.slots.single.all() and spreads.all() and freedom > _SINGULAR):
            return 0.0
        cubes = (fit.residuals[:, 0] / spreads) ** 3 / np.maximum(self.spare, _SINGULAR)
        parts = unit_length(self.contrasts[:, 0] * spreads)
        return float(shrunk(cubes.sum() / freedom, freedom) * (parts**3).sum())

    def _test_all(self, fit: Fit, settings: Settings) -> Outcome:
        y = unit_length(fit.reduced)
        f = self.slots.stack(lambda x: bounded(*self.moments(x)(y))[:, 0], settings)
        p_value = float(monte_carlo_p(f[0], f[1:], "greater")) if fit.estimate[0] else 1.0
        least_p = (self.ties if self.slots.exact(settings) else 1) / len(f)
        return Outcome(
            float(fit.estimate[0]), p_value=max(p_value, self._box(fit)), least_p=least_p
        )

    def _box(self, fit: Fit) -> float:
        """The p-value of F, with Box's degrees of freedom; 0 if there are no residuals."""
        if not (scores := self.by_unit @ (self.weights * fit.residuals)).any():
            return 0.0
        freedom = (scores**2).sum() ** 2 / ((scores.T @ scores) ** 2).sum()
        left = fit.freedom[0] * (1 if self.slots.single.all() else freedom / self.rank)
        return float(fdtrc(freedom, left, fit.statistic[0]))

    def _test_classical(self, fit: Fit, settings: Settings) -> Outcome:
        """Two-sided, for an effect between units whose slots cannot be exchanged."""
        estimate, error, freedom = (float(x[0]) for x in (fit.estimate, fit.std_error, fit.freedom))
        if self.rank > 1:
            return Outcome(estimate, p_value=self._box(fit))
        half = float(stdtrit(freedom, 1 - settings.alpha / 2)) * error
        p_value = float(fdtrc(1, freedom, fit.statistic[0] ** 2))
        return Outcome(estimate, error, estimate - half, estimate + half, p_value)

    def influence(self, values: np.ndarray) -> np.ndarray:
        """For one contrast, each unit's part in its error: their squares sum to the variance."""
        scores = self.by_unit @ (self.weights * self.fit(values[:, None]).residuals)[:, 0]
        return (
            scores
            * np.abs(self.averaging @ values).max()
            / np.linalg.norm(self.adjusted)
            / self.scale
        )


class GroupModel(LinearModel):
    """The preset for all groups or the slope; with ``pair``, for one group less another."""

    def __init__(
        self, study: Study, kept: np.ndarray | None = None, pair: tuple[int, int] | None = None
    ) -> None:
        averaging, units, groups = study.slots(study.testable(kept))
        self.study, self.present = study, np.unique(groups)
        if len(self.present) < 2 or not np.isin(pair or (), self.present).all():
            raise Untestable(f"Each group needs two {study.unit}s.")
        covariates = {x.name: averaging @ x.columns for x in study.covariates}
        design = np.column_stack([groups, *covariates.values()])
        own: dict[str, Any] = {"labels": np.unique(design, axis=0, return_inverse=True)[1].ravel()}
        if study.numbers is not None:
            own |= {"scale": np.ptp(study.numbers), "kinds": np.full(len(groups), -1)}
            effect = (study.numbers[groups, None] - study.numbers[0]) / own["scale"]
        else:
            others = groups[:, None] == np.setdiff1d(self.present, pair or self.present)
            own |= {"fixed": others, "kinds": groups}
            effect = groups[:, None] == (pair[:1] if pair else self.present[:-1])
        try:
            super().__init__(averaging, units, effect, covariates, unit=study.unit, **own)
        except Confounded as error:
            raise Untestable(_on_confounding(error.names, study.unit)) from None
        self.groups = groups[self.slots.order]

    @property
    def ties(self) -> int:
        return self.slots.ties if self.study.is_plain else 1

    def fit(self, values: np.ndarray) -> Fit:
        """With a mean for each of the study's groups."""
        found, study = super().fit(values), self.study
        means = np.full((len(study.levels) * (study.numbers is None), values.shape[1]), np.nan)
        if len(means) and self.rank == len(self.present) - 1:
            means[self.present] = found.means
        return replace(found, means=means)


def _on_confounding(names: list[str], unit: str) -> str:
    if not names:
        return (
            f"Some groups differ only within {unit}s and others only between them, so one "
            "model cannot compare them all. Compare two groups at a time."
        )
    subject = "covariates {} are together" if names[1:] else "covariate {} is"
    return (
        f"The {subject.format(' and '.join(map(repr, names)))} confounded with the groups: "
        f"their effects cannot be told apart. Leave it out of {option('covariates')}; "
        f"if it names sites or subjects, give it as {option('clusters')}."
    )


def _inverse_root(sizes: np.ndarray) -> np.ndarray:
    return np.where(sizes > _SINGULAR, sizes, np.inf) ** -0.5


def bounded(contrasts: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """F / (1 + F), with F = t^2 for one contrast. It stays finite where the variance is 0."""
    between = np.einsum("kij,kij->ij", contrasts, contrasts)
    whole = variance + _ROUNDING
    whole += between
    return np.divide(between, whole, out=whole)
