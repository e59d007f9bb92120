"""Would more sampling change a statistic?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.analysis import analysis, timed
from edgewise.errors import InputError, check_count, check_level
from edgewise.inference.definitions import defined, subsamples
from edgewise.intervals.estimates import Estimates
from edgewise.intervals.limits import Intervals
from edgewise.methods import Step, step
from edgewise.network import as_network
from edgewise.notes import Note, coded
from edgewise.parallel import ANALYSIS_SEED, Seed, fixed_seed
from edgewise.resampling.effort import Subsamples, thinnings
from edgewise.resampling.leaving_out import estimates_of
from edgewise.resampling.statistics import Statistics
from edgewise.resampling.units import effort_of
from edgewise.results import Result, Row

_POINTS = 10


@dataclass(frozen=True, repr=False, eq=False)
class Rarefaction(Result):
    """Statistics against effort."""

    efforts: tuple[int, ...]
    effort_unit: str
    tables: tuple[Estimates, ...]
    """The estimates at each effort."""
    notes: tuple[Note, ...]
    _parts = ("tables",)

    def rows(self) -> list[Row]:
        return [
            {"term": term, "effort": effort} | found[term].rows()[0]
            for term in self.tables[0].terms
            for effort, found in zip(self.efforts, self.tables, strict=True)
        ]


@analysis
@timed
def rarefy(
    data: Any,
    statistic: Any = "links",
    efforts: Sequence[int] | None = None,
    *,
    kind: str | None = None,
    level: float = 0.95,
    binary: bool = False,
    rng: Seed = ANALYSIS_SEED,
) -> Rarefaction:
    """Any statistic against effort: its mean over subsamples, with an interval at each effort.

    Whole surveys are drawn if the network has any, and otherwise single visits. A curve that is
    still moving at the full effort belongs to a statistic that more sampling would change.
    The means of "links", "rows" and "columns" are exact.

    Parameters
    ----------
    efforts
        Numbers of surveys or visits, up to the network's own. By default ten, evenly spread.

    Returns
    -------
    Rarefaction
        Its ``tables`` have the estimates at each of its ``efforts``.

    References
    ----------
    Gotelli and Colwell (2001), "Quantifying biodiversity: procedures and pitfalls in the
    measurement and comparison of species richness".

    Examples
    --------
    >>> rarefy([[5, 2, 1], [1, 1, 0]], "links", [1, 10]).to_frame()["estimate"].tolist()
    [1.0, 5.0]
    """
    net, level = as_network(data, kind), check_level(level)
    units, statistics = effort_of(net, "Rarefaction"), Statistics.of(statistic, net.kind, binary)
    most, unit = units.effort, units.effort_unit
    if efforts is None:
        efforts = _evenly(most)
    steps = sorted({check_count("An effort", x) for x in np.ravel(efforts).tolist()})
    if not steps or steps[-1] > most:
        raise InputError(f"Give efforts from 1 to {most:,}, the network's number of {unit}s.")
    means = len(steps) * (1 + len(units.rival_thinnings(most)) / 2)
    statistics.spend(lambda own: means * thinnings(units) * own.seconds(net))
    whole = estimates_of(net, statistics, "surveys", level)
    own = Subsamples(units, statistics, fixed_seed(rng))
    tables = tuple(
        own.within_reach(own.allowing_for_bursts(own.estimates(x, whole), x), x) for x in steps
    )
    said = "Effort is in {unit}s."
    if units.name == "link":
        said += " Estimates take visits as independent, as R does; the limits allow for bursts."
    note = Note("effort_unit", said, unit=unit)
    found = Rarefaction(tuple(steps), unit, tables, (note, *coded(whole.notes, "question")))
    return found.with_steps(*_steps(own, len(steps)), *whole.steps())


@analysis
def link_curve(data: Any) -> Rarefaction:
    """`rarefy` of the links with no intervals, which is quick enough for a large study."""
    units = effort_of(net := as_network(data, None), "Rarefaction")
    own = Subsamples(units, Statistics.of("links", net.kind), ANALYSIS_SEED)
    efforts = sorted(set(_evenly(units.effort)))
    own.statistics.spend(
        lambda x: len(efforts) * (thinnings(units) if net.source else 1) * x.seconds(net)
    )
    tables = (Estimates(["links"], Intervals(own.mean(x)), ["no interval"], 0.95) for x in efforts)
    found = Rarefaction(tuple(efforts), units.effort_unit, tuple(tables), ())
    return found.with_steps(*_steps(own, len(efforts)))


def _evenly(most: int) -> list[int]:
    return [-(-most * k // _POINTS) for k in range(1, _POINTS + 1)]


def _steps(own: Subsamples, points: int) -> list[Step]:
    statistics, net, unit = own.statistics, own.units.net, own.units.effort_unit
    each = zip(statistics.names, statistics.items, strict=True)
    exact = [name for name, x in each if getattr(x, "counted", "") and not net.source]
    said = (
        f"The curve of {{terms}} is the mean over {subsamples(unit)}, at {{points:# effort}} "
        f"out of {{most:# {unit}}}."
    )
    return [
        *defined(statistics, net),
        step(said, own.values.terms, points=points, most=int(own.units.effort)),
        step("The mean number of {terms} at each effort is exact ({HURLBERT}).", exact),
    ]
