"""Each coefficient and term of a regression of networks, by the linear model of `compare_groups`.

A term that varies within clusters or pairs is estimated within them, and any other from means.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from edgewise.errors import InputError
from edgewise.inference.groups.design import Study
from edgewise.inference.groups.linear import Confounded, LinearModel, Untestable
from edgewise.inference.groups.measuring import under_all
from edgewise.inference.groups.permutation import Outcome
from edgewise.inference.groups.rearrangements import Settings
from edgewise.inference.regression.design import Design
from edgewise.intervals.limits import quantile, quietly


class Tested(NamedTuple):
    """A test and its name. One of a single coefficient has each unit's influence on it, too."""

    outcome: Outcome
    method: str
    moves: np.ndarray
    df: float


@dataclass(frozen=True, eq=False)
class Terms:
    """The design's columns ``x`` on the networks that are used, and their independent units."""

    design: Design
    x: np.ndarray
    study: Study
    settings: Settings

    @property
    def units(self) -> int:
        """How many are independent."""
        return int(self.study.units.max()) + 1

    @cached_property
    def varies_within(self) -> np.ndarray:
        """Which columns differ between the networks of some unit."""
        first = np.unique(self.study.units, return_index=True)[1][self.study.units]
        return (np.abs(self._scaled - self._scaled[first]) > 1e-10).any(axis=0)

    @cached_property
    def _scaled(self) -> np.ndarray:
        return (self.x - self.x.min(axis=0)) / np.append(1, np.ptp(self.x[:, 1:], axis=0))

    def _model(self, term: str, columns: list[int]) -> LinearModel:
        """That which tests some columns of a term, given all others.

        A term between units cannot be told from its own interaction with one within them, once
        that is averaged. Then all networks are pooled, and the errors alone allow for the units.
        """
        labels = ({x.label for x in own} for own in self.design.formula.terms)
        factors = dict(zip(self.design.terms, labels, strict=True))
        below = (own for x, own in self.design.terms.items() if factors[x] <= factors[term])
        try:
            return self._on_slots(columns, [k for own in below for k in own], pooled=False)
        except Confounded:
            return self._on_slots(columns, list(range(self.x.shape[1])), pooled=True)

    def _on_slots(self, columns: list[int], parts: list[int], pooled: bool) -> LinearModel:
        """Networks of one unit that agree in the columns ``parts`` are averaged."""
        levels, groups = np.unique(self._scaled[:, parts].round(10), axis=0, return_inverse=True)
        study = replace(self.study, levels=("",) * len(levels), groups=groups.ravel())
        kept = study.usable(np.zeros(len(self.x)), list(range(len(levels))))
        averaging, units, groups = study.slots(kept | (pooled or not kept.any()))
        x, names = averaging @ self._scaled, list(enumerate(self.design.names))[1:]
        discrete = np.isin(levels, (0, 1)).all() and np.bincount(groups).min() > 1
        return LinearModel(
            averaging,
            units,
            x[:, columns],
            {name: x[:, [k]] for k, name in names if k not in columns},
            labels=np.unique(x.round(10), axis=0, return_inverse=True)[1].ravel(),
            kinds=groups if discrete else np.full(len(groups), -1),
            unit=study.unit,
            scale=np.ptp(self.x[:, columns[0]]),
            pooled=pooled,
        )

    def test(self, term: str, columns: list[int], ways: np.ndarray) -> Tested:
        """``ways`` has a row of the networks' values for each way of thinning."""
        try:
            model = self._model(term, columns)
        except Untestable as error:
            raise InputError(f"No test of {term}. {error}") from None
        method = f"permutation by {model.unit}, " * (not model.pooled) + "robust errors"
        moves = np.zeros(self.units)
        if len(columns) == 1:
            moves[: model.by_unit.shape[0]] = model.influence(ways[0])
        outcome = under_all([model.test(y, self.settings) for y in ways])
        return Tested(outcome, method, moves, float(model.fit(ways[0][:, None]).freedom[0]))

    @quietly
    def with_intercept(
        self, slopes: list[Tested], y: np.ndarray
    ) -> tuple[list[Tested], np.ndarray, np.ndarray]:
        """The line passes through the means. Also its residuals, and the moves of its mean."""
        means, values = self.x.mean(axis=0)[1:], np.array([x.outcome.estimate for x in slopes])
        estimate = y.mean() - means @ values
        residuals = y - estimate - self.x[:, 1:] @ values
        df = max(self.units - int(np.count_nonzero(~self.varies_within)), 1)
        level = np.bincount(self.study.units, residuals) / len(y) * math.sqrt(self.units / df)
        moves = level - means @ np.array([x.moves for x in slopes])
        error = float(np.linalg.norm(moves))
        half, p_value = (
            quantile(self.settings.level, df) * error,
            2 * special.stdtr(df, -abs(estimate / error)),
        )
        outcome = Outcome(estimate, error, estimate - half, estimate + half, p_value)
        return [Tested(outcome, "robust errors", moves, df), *slopes], residuals, level

    def trend(self, values: np.ndarray) -> tuple[float, float]:
        """The range of these values' fitted means, and the least p-value of a term, adjusted."""
        p_values, quick = [1.0], replace(self.settings, n=999)
        for term, own in self.design.terms.items():
            with suppress(Untestable):
                p_values.append(self._model(term, own).test(values, quick).p_value)
        fitted = self.x @ np.linalg.lstsq(self.x, values)[0]
        return float(np.ptp(fitted)), min(p_values) * len(self.design.terms)
