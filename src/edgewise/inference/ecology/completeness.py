"""How much of a community the sampling has seen."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.analysis import analysis
from edgewise.budget import spend
from edgewise.errors import InputError, check_level
from edgewise.intervals import calibration
from edgewise.intervals.estimates import Estimates, merged
from edgewise.intervals.limits import Intervals
from edgewise.methods import Step, step
from edgewise.network import as_network
from edgewise.notes import Note, option
from edgewise.parallel import ANALYSIS_SEED, Seed
from edgewise.resampling.effort import Rarities, burst_theta, coverage, frequencies
from edgewise.resampling.leaving_out import Replicates, table_of
from edgewise.resampling.units import Observations, effort_of
from edgewise.results import Row
from edgewise.text import percent

_SECONDS_A_RECORD = 3e-8


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Completeness(Estimates):
    """Sample coverage, and the numbers of nodes and links that full sampling would show.

    An item's ``count`` is the number seen, and the table's ``completeness`` is that over the
    estimate. ``effort`` counts surveys or visits, as ``effort_unit`` says. For counts that may
    hold bursts, ``independent`` is the coverage if they did not, as R's iNEXT gives it.
    """

    effort: int
    effort_unit: str
    independent: float | None = None

    def rows(self) -> list[Row]:
        found = [
            x.rows()[0] | ({} if x.count is None else {"completeness": x.count / x.estimate})
            for x in self
        ]
        if self.independent is not None:
            found[0]["independent"] = self.independent
        return found


@analysis
def completeness(
    data: Any, *, kind: str | None = None, level: float = 0.95, rng: Seed = ANALYSIS_SEED
) -> Completeness:
    """Sample coverage, and Chao's estimates of the numbers of rows, columns and links.

    Coverage is the share of all interactions that belong to a link already seen (Chao and Jost
    2012). With surveys it counts a link once in each survey. A table of counts is first split into
    bursts of visits, unless its counts were declared independent.

    The estimates are Chao2 from surveys, or else Chao1 from counts: the number seen plus
    (n - 1) / n f1^2 / (2 f2), where f1 and f2 were seen once and twice in n surveys or visits.
    They are lower bounds, with Chao's (1987) lognormal intervals.

    Returns
    -------
    Completeness
        The terms "coverage", "rows" and "columns" (or "nodes"), and "links".

    References
    ----------
    Chao and Jost (2012), "Coverage-based rarefaction and extrapolation: standardizing samples by
    completeness rather than size". Chao (1987), "Estimating the population size for
    capture-recapture data with unequal catchability".

    Examples
    --------
    >>> links = completeness([[5, 2, 1], [1, 1, 0]])["links"]
    >>> links.count, round(links.estimate, 2)
    (5, 9.05)
    """
    net, level = as_network(data, kind), check_level(level)
    units = effort_of(net, "Completeness")
    if units.effort_unit == "time":
        raise InputError("Completeness is about what was seen, and series leave no node unseen.")
    records, unit = units.records, units.effort_unit
    if unit != "visit" and units.effort < 2:
        raise InputError(
            f"One survey cannot show what others would add. Leave out {option('survey')}."
        )
    spend(units.calls * (3e-5 + _SECONDS_A_RECORD * len(records)))
    sides: dict[str, tuple[np.ndarray, ...]] = {"nodes": records.ends}
    if net.kind == "bipartite":
        sides = {"rows": (records.rows,), "columns": (records.columns,)}
    sides["links"] = (records.links,)
    seen = [frequencies(units, records.weights, *owners) for owners in sides.values()]
    richness = Estimates(
        list(sides),
        Intervals.joined([_richness(x, units) for x in seen]),
        ["Chao2" if unit != "visit" else "Chao1"] * len(sides),
        level,
        _counts=list(map(np.count_nonzero, seen)),
    )
    template = f"From {{effort:# {unit}}}. The estimates are lower bounds."
    notes = [Note("effort", template, effort=units.effort, unit=unit)]
    found, independent = merged([_coverage(units, level), richness]), None
    if units.name == "link":
        independent = coverage(units, theta=math.inf)
        said = (
            "Coverage, and the upper limits, allow for visits that came in bursts. The column "
            "independent takes each visit as independent, as R does. Dates ({survey}) settle it."
        )
        notes.append(Note("independent", said, survey=option("survey")))
    more = {"effort": units.effort, "effort_unit": unit, "independent": independent}
    found = found.with_steps(*_steps(units, list(sides), level))
    return found.extended(Completeness, notes=tuple(notes), **more)


def _steps(units: Observations, counted: list[str], level: float) -> list[Step]:
    unit, bursts = units.effort_unit, units.name == "link"
    covered = f"Sample coverage ({{CHAO_JOST}}) was estimated from {{effort:# {unit}}}"
    covered += f", counting each link once in a {unit}" * (unit != "visit")
    covered += ", allowing for their coming in bursts" * bursts
    bounded = (
        f"The numbers of {{terms}} that full sampling would show are Chao{1 + (unit != 'visit')} "
        f"lower bounds from {{effort:# {unit}}}, with lognormal {{level}} intervals ({{CHAO}})"
    )
    bounded += ", whose upper limits allow for bursts" * bursts
    fields: dict[str, Any] = {"effort": int(units.effort), "level": percent(level)}
    return [step(covered + ".", ["coverage"], **fields), step(bounded + ".", counted, **fields)]


def _coverage(units: Observations, level: float) -> Estimates:
    sides = []
    for side in units.sides:
        each = (units.weights(side, at) for at in range(len(side.masks)))
        sides.append(
            Replicates(np.array([[coverage(units, x, 1 - side.share)] for x in each]), side)
        )
    value = np.array([coverage(units)])
    found = table_of(["coverage"], value, sides, (0.0, 1.0), units, level, ["it needs two visits"])
    own = found.intervals
    for theta in (calibration.BURST_THETAS[0], math.inf) if units.name == "link" else ():
        other = np.array([coverage(units, theta=theta)])
        own = own.allowing(own.scale.forward(value) - own.scale.forward(other))
    return found.changed(own)


def _richness(seen: np.ndarray, units: Observations) -> Intervals:
    """Bursts make rare things look common, so the upper limit is also that of the bursts."""
    found = _chao(seen, units.effort if units.effort_unit != "visit" else seen.sum(), math.inf)
    if units.name != "link":
        return found
    bursts, scale = _chao(seen, seen.sum(), burst_theta(units)), found.scale
    return found.allowing(scale.forward(found.estimate) - scale.forward(bursts.estimate))


def _chao(frequencies: np.ndarray, n: float, theta: float) -> Intervals:
    """The estimate from how often each thing was seen, in ``n`` surveys or visits."""
    seen, (f1, f2, _) = np.count_nonzero(frequencies), Rarities.of(frequencies, theta)
    k = (n - 1) / n
    if f2:
        unseen, ratio = k * f1**2 / (2 * f2), f1 / f2
        variance = f2 * (k * ratio**2 / 2 + k**2 * ratio**3 + k**2 * ratio**4 / 4)
    else:
        unseen = k * f1 * (f1 - 1) / 2
        variance = unseen + k**2 * f1 * ((2 * f1 - 1) ** 2 - f1**3 / (seen + unseen)) / 4
    value = np.array([seen + unseen], float)
    if unseen:
        spread = math.sqrt(math.log1p(variance / unseen**2))
        return Intervals(value, math.sqrt(variance), spread, spread, scale_low=seen, knee=math.inf)
    missed = np.exp(-frequencies[frequencies > 0].astype(float))  # each one's chance of that
    variance, stretch = float(missed @ (1 - missed)), 1 / (1 - missed.mean())
    above = stretch * math.sqrt(variance) + seen * (stretch - 1) / 2
    return Intervals(value, math.sqrt(variance), 0.0, above, least=seen)
