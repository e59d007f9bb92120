"""Statistics at a lower effort, and networks brought to one effort."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from edgewise.errors import InputError
from edgewise.intervals import calibration
from edgewise.intervals.estimates import Estimates
from edgewise.intervals.limits import quietly
from edgewise.measures.catalogue import Index
from edgewise.network import Network
from edgewise.notes import option
from edgewise.parallel import Seed, repeat
from edgewise.resampling import subsets
from edgewise.resampling.leaving_out import Replicates, on_subsets, table_of, with_question
from edgewise.resampling.statistics import Statistics, Values
from edgewise.resampling.units import Observations, Series, Surveys, Thinning, common_units

EFFORTS = ("common", "visits", "observed")


def thinnings(units: Observations) -> int:
    """How many subsamples a mean at a lower effort rests on."""
    return min(max(units.most_subsets, calibration.FEWEST_SUBSETS), calibration.THINNINGS)


def mean_of(values: np.ndarray) -> np.ndarray:
    """The mean of each column where it is defined; NaN if that is under half the time."""
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return np.where(known.mean(axis=0) >= 0.5, means, np.nan)


def _mean(units: Observations, values: Values, way: Thinning, draws: int, rng: Seed) -> np.ndarray:
    def draw(stream: np.random.Generator) -> np.ndarray:
        return values(*units.records.part(way(1, stream)[0]))

    return mean_of(np.array(repeat(draw, draws, rng, label="Thinnings")))


class Subsamples:
    """Some statistics of one network at any effort up to its own."""

    def __init__(self, units: Observations, statistics: Statistics, rng: Seed) -> None:
        self.units, self.statistics, self.rng = units, statistics, rng
        self.values = Values(statistics, units.net)

    def _of_surveys(self, effort: int) -> Replicates:
        assert isinstance(self.units, Surveys)
        chosen = self.units.of_effort(effort, thinnings(self.units))
        return on_subsets(self.units, chosen, self.values)

    def mean(self, effort: int, *, rough: bool = False) -> np.ndarray:
        """The mean over subsamples of so many surveys, or single visits."""
        units = self.units
        if effort >= units.effort:
            return (
                self.values.observed
                if units.whole is units.net
                else self.values(*units.records.part(units.records.weights))
            )
        if not np.isnan(exact := self._exact(effort)).any():
            return exact
        if isinstance(units, Surveys):
            drawn = mean_of(self._of_surveys(effort).values)
        else:
            way = partial(units.thinned, effort)
            drawn = _mean(
                units,
                self.values,
                way,
                calibration.FEWEST_SUBSETS if rough else thinnings(units),
                self.rng,
            )
        return np.where(np.isnan(exact), drawn, exact)

    def _exact(self, effort: int) -> np.ndarray:
        """Hurlbert's (1971) formula for each term that counts things seen; NaN for the others."""
        units, found = self.units, np.full(len(self.statistics.items), np.nan)
        for at, item in enumerate(self.statistics.items):
            if (owners := getattr(item, "counted", "")) and not units.net.source:
                seen = frequencies(units, units.records.weights, getattr(units.records, owners))
                found[at] = (1 - _missed(seen, units.effort, effort)).sum()
        return found[self.values.owners].round(9)

    def rival_means(self, effort: int) -> list[np.ndarray]:
        """The mean under each other way in which less effort might have come about."""
        ways = self.units.rival_thinnings(effort) if effort < self.units.effort else ()
        draws = thinnings(self.units) // 2
        return [_mean(self.units, self.values, way, draws, subsets.DEALING_SEED) for way in ways]

    def estimates(self, effort: int, whole: Estimates) -> Estimates:
        """The means with intervals, given those of the ``whole`` network.

        A mean over subsets of the surveys is a U-statistic of them, and those subsets are also a
        delete-d jackknife's, whose variance bounds its own. Any other mean keeps the whole
        network's error, on the scale of its interval: it rests on all the same data.
        """
        units, values = self.units, self.values
        if effort >= units.effort:
            return whole
        if not isinstance(units, Surveys) or whole.units[0] != units.effort_unit:
            return whole.changed(whole.intervals.moved_to(self.mean(effort)))
        side, exact = self._of_surveys(effort), self._exact(effort)
        mean = np.where(np.isnan(exact), mean_of(side.values), exact)
        return table_of(values.terms, mean, [side], values.bounds, units, whole.level)

    def allowing_for_bursts(self, found: Estimates, effort: int) -> Estimates:
        """With limits that also hold the `rival_means`."""
        intervals, scale = found.intervals, found.intervals.scale
        for rival in self.rival_means(effort):
            intervals = intervals.allowing(scale.forward(intervals.estimate) - scale.forward(rival))
        return found.changed(intervals)

    def within_reach(self, found: Estimates, effort: int) -> Estimates:
        """With limits that so many visits, or surveys of these nodes, could give."""
        items, own = self.statistics.items, found.intervals
        by_visit, (least, most) = self.units.effort_unit == "visit", np.zeros((2, len(items)))
        for at, item in enumerate(items):
            capped = by_visit and isinstance(item, Index) and item.range[1] == math.inf
            most[at] = item.most_from(effort) if capped else math.inf
            least[at] = 1 if by_visit and bool(getattr(item, "counted", None)) else -math.inf
        least, most = least[self.values.owners], most[self.values.owners]
        reach = {"least": np.maximum(own.least, least), "most": np.minimum(own.most, most)}
        return found.changed(replace(own, **reach))


def _missed(seen: np.ndarray, total: int, drawn: int) -> np.ndarray:
    """The chance that none of a thing's ``seen`` units is among those drawn from the total."""
    others = np.maximum(total - seen, drawn)
    logs = special.betaln(1 + drawn, total - drawn + 1) - special.betaln(
        1 + drawn, others - drawn + 1
    )
    return np.where(total - seen >= drawn, np.exp(logs) * (total + 1) / (others + 1), 0)


class Levelled(NamedTuple):
    """Two networks' estimates at a common effort."""

    tables: list[Estimates]
    used: list[int]
    """The effort that was used of each."""
    at_equal_visits: list[Estimates]
    """The same by thinning single visits, and no more; or ``tables``, where that cannot differ."""


@dataclass(frozen=True, eq=False)
class CommonEffort:
    """The units of several networks, all surveys or all counts."""

    units: Sequence[Observations]
    visits_only: bool = False
    """Whether single visits are thinned, whatever the networks were made from."""

    @classmethod
    def of(cls, nets: Sequence[Network], effort: str = "common") -> CommonEffort | None:
        """None unless all have surveys, or all are tables of counts."""
        units = common_units(nets, visits=effort == "visits")
        if units is None and effort == "visits":
            raise InputError(
                f"{option('effort', 'visits')} needs counts of visits in every network: whole "
                "numbers, in a bipartite table or with surveys."
            )
        return None if units is None else cls(units, effort == "visits")

    @property
    def unit(self) -> str:
        """What effort is counted in: "survey", "visit", "group" or "time"."""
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

    def seconds(self, statistics: Statistics) -> float:
        """A forecast of the means at the common effort, for each network that has more."""
        return sum(
            (1 + len(x.rival_thinnings(self.least)) / 2) * thinnings(x) * statistics.seconds(x.net)
            for x in self.units
            if x.effort > self.least
        )

    @cached_property
    def networks(self) -> list[Network]:
        """The networks with all their units. Surveys that only some have are not used."""
        nets = [x.whole for x in self.units]
        if len({x.net.n_surveys > 0 for x in self.units}) == 1:
            return nets
        return [Network.from_parts(replace(x.parts(), surveys=None)) for x in nets]

    def estimates(
        self, statistics: Statistics, over: str, tables: list[Estimates], rng: Seed
    ) -> Levelled:
        """Two networks' estimates at the common effort, from the ``tables`` of `networks`."""
        statistics.spend(self.seconds)
        pairs = zip(self.units, self.networks, strict=True)
        each = [Subsamples(type(x)(net), statistics, rng) for x, net in pairs]
        if over == "nodes" and self.unit == "visit" and not self.visits_only:
            found, used = _at_one_coverage(each, tables)
            return Levelled(found, used, found)
        found = plain = [x.estimates(self.least, y) for x, y in zip(each, tables, strict=True)]
        if self.unit == "visit":
            found = [x.allowing_for_bursts(y, self.least) for x, y in zip(each, found, strict=True)]
        elif over == "surveys" and self.unit != "time":
            found = plain = _pooled(found, self.efforts)
            if visits := common_units(self.networks, visits=True):
                plain = CommonEffort(visits, True).estimates(statistics, over, tables, rng).tables
        return Levelled(list(map(with_question, found)), [self.least] * len(found), plain)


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
        moved = each[at].mean(lower, rough=True) - tables[at].intervals.estimate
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
    total = int(counts.sum())
    n = min(visits, total - 1)
    return counts / total * _missed(counts - 1, total - 1, n)


def frequencies(units: Observations, weights: np.ndarray, *owners: np.ndarray) -> np.ndarray:
    """In how many surveys, or visits, each owner of a record was seen, given these weights."""
    owner, weights = np.concatenate(owners), np.tile(weights, len(owners))
    if units.effort_unit == "visit":
        return np.bincount(owner, weights)
    cells = owner * units.count + np.tile(units.records.surveys, len(owners))
    return np.bincount(np.unique(cells[weights != 0]) // units.count)


class Rarities(NamedTuple):
    """How many things were seen in one unit only, and in two; and the units summed over things."""

    once: float
    twice: float
    total: float

    @classmethod
    def of(cls, seen: np.ndarray, theta: float = math.inf) -> Rarities:
        """From `frequencies`. With a finite ``theta`` the units are bursts, by Ewens's law."""
        n = seen[seen > 0].astype(float)
        if theta == math.inf:
            return cls(np.sum(n == 1), np.sum(n == 2), n.sum())
        once = theta * special.beta(n, theta)
        twice = once * theta * (special.digamma(n) - special.digamma(1))
        bursts = theta * (special.digamma(theta + n) - special.digamma(theta))
        return cls(once.sum(), twice.sum(), bursts.sum())


def burst_theta(units: Observations) -> float:
    """The parameter for `Rarities` that suits these units."""
    return calibration.BURST_THETAS[1] if units.name == "link" else math.inf


def coverage(
    units: Observations,
    weights: np.ndarray | None = None,
    share: float = 1,
    theta: float | None = None,
) -> float:
    """1 - f1 / total times (n - 1) f1 / ((n - 1) f1 + 2 f2), for a share of the units."""
    if isinstance(units, Series):
        return math.nan
    records = units.records
    seen = frequencies(units, records.weights if weights is None else weights, records.links)
    once, twice, total = Rarities.of(seen, burst_theta(units) if theta is None else theta)
    n = round(share * units.count) if units.effort_unit != "visit" else total
    if not once:
        return 1.0 if total else math.nan
    unseen, found = ((n - 1) * once, 2 * twice) if twice else ((n - 1) * (once - 1), 2)
    return float(1 - once / total * unseen / (unseen + found)) if n > 1 + 1e-9 else math.nan
