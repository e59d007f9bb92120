"""The units of field records: surveys, single visits, and links with all their visits."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from edgewise.intervals import calibration
from edgewise.models.nulls.fixed_margins import swaps_seconds
from edgewise.parallel import generator
from edgewise.resampling import subsets
from edgewise.resampling.records import has_counts
from edgewise.resampling.subsets import Subsets
from edgewise.resampling.units.base import Observations, Thinning

_MOST_DEALT = 10**9 - 1  # numpy's limit for hypergeometric draws


class Surveys(Observations):
    """Days, transects or camera nights."""

    name: ClassVar[Any] = "survey"
    effort_unit: ClassVar[Any] = "survey"
    null = "swaps within surveys", "networks whose records were swapped within each survey"
    """The name of what `shuffles` do, and the draws in words."""

    @property
    def count(self) -> int:
        return self.net.n_surveys

    @property
    def effort(self) -> int:
        return self.count

    @property
    def shuffle_seconds(self) -> float:
        """A forecast of one draw."""
        return swaps_seconds(len(self.records))

    def of_effort(self, effort: int, most: int) -> Subsets:
        """At most so many subsets that each have this effort."""
        return subsets.of_size(self.count, effort, most)

    def weights(self, side: Subsets, at: int | slice = slice(None)) -> np.ndarray:
        return self.records.weights * side.kept(at)[..., self.records.surveys]

    def thinned(self, effort: int, draws: int, rng: np.random.Generator) -> np.ndarray:
        kept = rng.permuted(np.tile(np.arange(self.count) < effort, (draws, 1)), axis=1)
        return self.records.weights * kept[:, self.records.surveys]


class Visits(Observations):
    """The single counts of a table, taken as independent."""

    name = effort_unit = "visit"
    fewest = calibration.FEWEST_LINKS

    @cached_property
    def effort(self) -> int:
        return int(self.records.weights.sum())

    @property
    def count(self) -> int:
        return self.effort

    def _sides(self) -> list[Subsets]:
        planes = subsets.in_planes(min(self.count, calibration.MOST_SUBSETS), self.most_subsets)
        return [planes._replace(groups=np.arange(planes.masks.shape[1]), count_variance=0.0)]

    @cached_property
    def _dealt(self) -> np.ndarray:
        """Each link's visits at each point of the plane. Their sums vary, as the total would."""
        points, weights = len(self.sides[0].groups), self.records.weights
        return generator(subsets.DEALING_SEED).multinomial(weights, np.full(points, 1 / points)).T

    def weights(self, side: Subsets, at: int | slice = slice(None)) -> np.ndarray:
        if isinstance(at, slice):
            return np.array([self.weights(side, k) for k in range(len(side.masks))[at]])
        return self.records.weights - self._dealt[~side.masks[at]].sum(axis=0)

    def thinned(self, effort: int, draws: int, rng: np.random.Generator) -> np.ndarray:
        weights = self.records.weights.astype(np.int64, copy=False)
        if self.effort > _MOST_DEALT:
            return rng.binomial(weights, effort / self.effort, (draws, len(weights)))
        method: Any = "count" if self.effort < 10 * len(weights) else "marginals"
        return rng.multivariate_hypergeometric(weights, effort, draws, method=method)


class Links(Visits):
    """The links of a table of counts, each with all its visits, which may have come in bursts."""

    name = "link"

    @property
    def count(self) -> int:
        return self.net.n_links - self.net.n_loops

    def why_no_interval(self) -> str | None:
        if not has_counts(self.net):
            return "the network has neither surveys nor counts"
        return super().why_no_interval()

    def _sides(self) -> list[Subsets]:
        planes = subsets.in_planes(self.count, self.most_subsets)
        return [planes._replace(count_variance=planes.count_variance + calibration.WEATHER**2)]

    def weights(self, side: Subsets, at: int | slice = slice(None)) -> np.ndarray:
        return self.records.weights * side.kept(at)

    def rival_thinnings(self, effort: int) -> Sequence[Thinning]:
        """Each node of one side keeps its own share of its visits, and each link one near that."""

        def draw(
            owners: np.ndarray, concentrations: np.ndarray, draws: int, rng: np.random.Generator
        ) -> np.ndarray:
            of_nodes, of_links = concentrations
            shares = np.full((draws, owners.max() + 1), effort / self.effort)
            shares, weights = _around(shares, of_nodes, rng)[:, owners], self.records.weights
            kept, several = (rng.random(shares.shape) < shares).astype(np.int64), weights > 1
            shares = _around(shares[:, several], of_links, rng)
            kept[:, several] = rng.binomial(weights[several], shares)
            return kept

        sides = (
            np.unique(self.records.ranks[x], return_inverse=True)[1] for x in self.records.ends
        )
        return [partial(draw, owners, self._concentrations(owners)) for owners in sides]

    def _concentrations(self, owners: np.ndarray) -> np.ndarray:
        """The usual ones, unless the table is too even for bursts of that size to be in it.

        Shares with a concentration k come from counts whose squared coefficient of variation is
        1 / k beyond Poisson's. So that of the totals, or of the cells given them, bounds it.
        """
        y = self.records.weights.astype(float)
        totals = np.bincount(owners, y)
        of_nodes = (totals @ (totals - 1)) * len(totals) / y.sum() ** 2 - 1
        rows, columns = (np.bincount(x, y) / y.sum() for x in self.records.ends)
        expected = y.sum() * rows[self.records.ends[0]] * columns[self.records.ends[1]]
        squares = y.sum() ** 2 * (rows @ rows) * (columns @ columns)
        of_links = (y @ (y - 1 - 2 * expected)) / squares + 1
        of_links += 2 * np.sqrt(2 / squares)  # two standard errors
        return np.maximum(
            calibration.BURST_CONCENTRATIONS, 1 / np.maximum([of_nodes, of_links], 1e-3)
        )


def _around(shares: np.ndarray, concentration: float, rng: np.random.Generator) -> np.ndarray:
    shares = shares.clip(1e-9, 1 - 1e-9)
    return rng.beta(concentration * shares, concentration * (1 - shares))
