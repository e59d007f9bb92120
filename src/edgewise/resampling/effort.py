"""Statistics at a lower effort, and networks brought to one effort."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import special

from edgewise.intervals import calibration
from edgewise.intervals.estimates import Estimates
from edgewise.intervals.limits import quietly
from edgewise.network import Network
from edgewise.parallel import Seed, repeat
from edgewise.resampling import subsets
from edgewise.resampling.leaving_out import Replicates, on_subsets, table_of, with_question
from edgewise.resampling.statistics import Statistics, Values
from edgewise.resampling.units import Observations, Surveys, Thinning, common_units

EFFORTS = ("common", "observed")


def thinnings(units: Observations) -> int:
    """How many subsamples a mean at a lower effort rests on."""
    return min(max(units.most_subsets, calibration.FEWEST_SUBSETS), calibration.THINNINGS)


def mean_of(values: np.ndarray) -> np.ndarray:
    """The mean of each column where it is defined; NaN if that is under half the time."""
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return np.where(known.mean(axis=0) >= 0.5, means, np.nan)


def _mean(units: Observations, values: Values, way: Thinning, rng: Seed) -> np.ndarray:
    def draw(stream: np.random.Generator) -> np.ndarray:
        return values(*units.records.part(way(stream)))

    return mean_of(np.array(repeat(draw, thinnings(units), rng, label="Thinnings")))


class Subsamples:
    """Some statistics of one network at any effort up to its own."""

    def __init__(self, units: Observations, statistics: Statistics, rng: Seed) -> None:
        self.units, self.statistics, self.rng = units, statistics, rng
        self.values = Values(statistics, units.net)

    def _of_surveys(self, effort: int) -> Replicates:
        chosen = subsets.of_size(self.units.count, effort, thinnings(self.units))
        return on_subsets(self.units, chosen, self.values)

    def mean(self, effort: int) -> np.ndarray:
        """The mean over subsamples of so many surveys, or single visits."""
        units = self.units
        if effort >= units.effort:
            return self.values(*units.records.part(units.records.weights))
        if isinstance(units, Surveys):
            return mean_of(self._of_surveys(effort).values)
        return _mean(units, self.values, partial(units.thinned, effort), self.rng)

    def estimates(self, effort: int, whole: Estimates) -> Estimates:
        """The same with intervals, given those of the ``whole`` network.

        A mean over subsets of the surveys is a U-statistic of them, and those subsets are also a
        delete-d jackknife's, whose variance bounds its own. Any other mean keeps the whole
        network's error, on the scale of its interval: it rests on all the same data.
        """
        units, values = self.units, self.values
        if effort >= units.effort:
            return whole
        if whole.units[0] != "survey":
            return whole.changed(whole.intervals.moved_to(self.mean(effort)))
        side = self._of_surveys(effort)
        return table_of(
            values.terms, mean_of(side.values), [side], values.bounds, units, whole.level
        )

    def allowing_for_bursts(self, found: Estimates, effort: int) -> Estimates:
        """With limits that also hold what the units' rival ways of thinning give."""
        intervals = found.intervals
        for way in self.units.rival_thinnings(effort) if effort < self.units.effort else ():
            rival, scale = _mean(self.units, self.values, way, self.rng), intervals.scale
            bias = scale.forward(intervals.estimate) - scale.forward(rival)
            intervals = intervals.allowing(bias)
        return found.changed(intervals)


@dataclass(frozen=True, eq=False)
class CommonEffort:
    """The units of several networks, all surveys or all counts."""

    units: Sequence[Observations]

    @classmethod
    def of(cls, nets: Sequence[Network]) -> CommonEffort | None:
        """None unless all have surveys, or all are tables of counts."""
        return None if (units := common_units(nets)) is None else cls(units)

    @property
    def unit(self) -> str:
        """What effort is counted in: "survey" or "visit"."""
        return self.units[0].effort_unit

    @property
    def efforts(self) -> list[int]:
        """Each network's own."""
        return [x.effort for x in self.units]

    @property
    def least(self) -> int:
        """The effort that all have reached."""
        return min(self.efforts)

    @cached_property
    def coverages(self) -> list[float]:
        """Each network's sample coverage."""
        return [coverage(x) for x in self.units]

    def seconds(self, statistics: Statistics, means: int = 1) -> float:
        """A forecast of so many means at a lower effort, for each network that has more."""
        each = (x for x in self.units if x.effort > self.least)
        return means * sum(thinnings(x) * statistics.seconds(x.net) for x in each)

    def estimates(
        self, statistics: Statistics, over: str, whole: Callable[[Network], Estimates], rng: Seed
    ) -> tuple[list[Estimates], list[int]]:
        """Two networks' estimates at the common effort, and the effort that was used of each."""
        statistics.spend(partial(self.seconds, means=1 + 3 * (self.unit == "visit")))
        nets = [x.whole for x in self.units]
        if self.unit == "visit":  # surveys that only one has are not used
            nets = [Network.from_parts(replace(x.parts(), surveys=None)) for x in nets]
        tables = list(map(whole, nets))
        each = [
            Subsamples(type(x)(net), statistics, rng)
            for x, net in zip(self.units, nets, strict=True)
        ]
        if over == "nodes" and self.unit == "visit":
            return _at_one_coverage(each, tables)
        tables = [x.estimates(self.least, own) for x, own in zip(each, tables, strict=True)]
        if over == "surveys" and self.unit == "survey":
            tables = _pooled(tables, self.efforts)
        elif over == "surveys":
            tables = [
                x.allowing_for_bursts(own, self.least) for x, own in zip(each, tables, strict=True)
            ]
        return list(map(with_question, tables)), [self.least] * len(tables)


@quietly
def _pooled(tables: list[Estimates], surveys: list[int]) -> list[Estimates]:
    """A few surveys show their own variance badly, and the other network's subsets show it too.

    So the lesser network's variance is at least the two pooled, with their degrees of freedom.
    """
    at = int(np.argmin(surveys))
    few, many, own = surveys[at], surveys[1 - at], tables[at].intervals
    other = tables[1 - at].matched_to(tables[at].terms)
    weight, both = (many - few) / max(many - 1, 1), own.exist & other.exist
    excess = np.where(both, weight * (other.std_error**2 * many / few - own.std_error**2), 0)
    df = own.df + np.where(both, weight * other.df, 0)
    tables[at] = tables[at].changed(replace(own.widened(np.sqrt(np.maximum(excess, 0))), df=df))
    return tables


def _at_one_coverage(
    each: Sequence[Subsamples], tables: list[Estimates]
) -> tuple[list[Estimates], list[int]]:
    """Communities of different size get different numbers of visits from one effort.

    So over nodes, counts are brought to one coverage, and the noise of that is carried along.
    """
    counts = [x.units.records.weights for x in each]
    missed = [missed_share(x, x.sum()).sum() for x in counts]
    used = [_visits_for(x, max(missed)) for x in counts]
    tables = [x.estimates(n, own) for x, n, own in zip(each, used, tables, strict=True)]
    at = int(np.argmin(missed))
    lower, now = max(used[at] * 2 // 3, 1), missed_share(counts[at], used[at]).sum()
    if now > 0 and (step := math.log(missed_share(counts[at], lower).sum() / now)) > 0:
        moved = each[at].mean(lower) - tables[at].intervals.estimate
        noise = math.hypot(*(_log_error(x.units, n) for x, n in zip(each, used, strict=True)))
        tables[at] = tables[at].with_shared_error(np.nan_to_num(moved * noise / step))
    return tables, used


def _visits_for(counts: np.ndarray, missed: float) -> int:
    """The most visits that still miss this share of the interactions."""

    def enough(visits: int) -> bool:
        return missed_share(counts, visits).sum() < missed * (1 - 1e-9)

    return max(bisect(range(1, int(counts.sum()) + 1), False, key=enough), 1)


def _log_error(units: Observations, effort: int) -> float:
    """The standard error over nodes of the log of the missed share, from its tangent."""
    records = units.records
    parts = missed_share(records.weights, effort)
    cells = parts / (parts.sum() or 1) - records.weights / units.effort
    rows, columns = (np.square(np.bincount(x, cells)).sum() for x in records.ends)
    return math.sqrt(max(rows + columns - cells @ cells, rows, columns))


def missed_share(counts: np.ndarray, visits: int) -> np.ndarray:
    """Each link's part in one less the coverage, with so many of the visits (Chao and Jost 2012).

    It is the chance that the next visit is to that link, and is its first.
    """
    total = float(counts.sum())
    n, others = min(visits, total - 1), total - counts
    logs = special.betaln(1 + n, total - n) - special.betaln(1 + n, np.maximum(others - n + 1, 1))
    return np.where(others >= n, counts / (others + 1) * np.exp(logs), 0)


def frequencies(units: Observations, weights: np.ndarray, *owners: np.ndarray) -> np.ndarray:
    """In how many surveys, or visits, each owner of a record was seen, given these weights."""
    owner, weights = np.concatenate(owners), np.tile(weights, len(owners))
    if units.effort_unit == "visit":
        return np.bincount(owner, weights)
    cells = owner * units.count + np.tile(units.records.surveys, len(owners))
    return np.bincount(np.unique(cells[weights != 0]) // units.count)


def coverage(units: Observations, weights: np.ndarray | None = None, share: float = 1) -> float:
    """1 - f1 / total times (n - 1) f1 / ((n - 1) f1 + 2 f2), for a share of the units."""
    seen = frequencies(
        units, units.records.weights if weights is None else weights, units.records.links
    )
    once, twice, total = np.sum(seen == 1), np.sum(seen == 2), seen.sum()
    n = round(share * units.count) if units.effort_unit == "survey" else total
    if not once:
        return 1.0 if total else math.nan
    unseen, found = ((n - 1) * once, 2 * twice) if twice else ((n - 1) * (once - 1), 2)
    return float(1 - once / total * unseen / (unseen + found)) if n > 1 else math.nan
