"""Intervals for any statistic, by leaving out a network's units."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgewise.budget import seconds_left
from edgewise.errors import check_level
from edgewise.intervals import calibration, jackknife
from edgewise.intervals.estimates import Estimates, Joint, by_jackknife, merged
from edgewise.intervals.jackknife import Moments, Spread
from edgewise.intervals.limits import Intervals, Scale, quietly
from edgewise.network import Network
from edgewise.notes import Note, option, without
from edgewise.parallel import ANALYSIS_SEED, Seed, chunked_map, spans
from edgewise.resampling.statistics import Item, Statistics, Values
from edgewise.resampling.subsets import Subsets
from edgewise.resampling.units import QUESTIONS, Nodes, Units, units_of
from edgewise.ustats.estimates import carry_out, request_for
from edgewise.ustats.kernels import Statistic
from edgewise.ustats.named import find

_SECONDS_A_LINK = 1e-7
_CELLS_AT_ONCE = 2**16


class Replicates(NamedTuple):
    """Statistics on each of some subsets: a row for each subset."""

    values: np.ndarray
    subsets: Subsets


def evaluate(function: Callable[[Any], Any], pieces: Sequence[Any]) -> np.ndarray:
    """``function`` of each piece, on all cores if that proves worth it."""
    return np.array(chunked_map(function, pieces, python_bound=True, label="Subsets"), float)


def on_subsets(units: Units, side: Subsets, function: Callable[..., np.ndarray]) -> Replicates:
    """``function`` of the `Part` that each subset makes."""
    values = evaluate(lambda at: function(*units.without(side, at)), range(len(side.masks)))
    return Replicates(values, side)


def batch_size(units: Units) -> int:
    """For how many subsets, or draws, the records' weights fit in a cache at once."""
    return max(1, _CELLS_AT_ONCE // max(len(units.records), 1))


def at_once(units: Units, side: Subsets, function: Callable[..., np.ndarray]) -> Replicates:
    """`on_subsets`, for a ``function`` of the side and a slice of its subsets, which numpy does."""
    pieces = spans(len(side.masks), batch_size(units))
    return Replicates(np.vstack([function(side, slice(*span)) for span in pieces]), side)


def left_out(units: Units, function: Callable[..., np.ndarray]) -> list[Replicates]:
    """`on_subsets`, for the units' own jackknife."""
    return [on_subsets(units, side, function) for side in units.sides]


@quietly
def influences(value: np.ndarray, side: Replicates, scale: Scale) -> np.ndarray:
    """The delete-d jackknife: V is (1 - share) / share times the variance over the subsets.

    An index drifts as data are taken away, and its spread drifts with it. So the spread is measured
    on ``scale`` and carried back to the whole data's value. The drift itself tells what a random
    number of units adds, which is the last column.
    """
    known, share = np.isfinite(side.values), side.subsets.share
    count = known.sum(axis=0)
    middle = np.where(known, side.values, 0).sum(axis=0) / count
    carry = np.where(scale.holds(middle), scale.slope(middle) / scale.slope(value), 1)
    found = np.where(known, side.values - middle, 0) * np.sqrt((1 - share) / share / count)
    if side.subsets.count_variance:
        drift = (value - middle) * (1 - share) / share
        found = np.vstack([found, drift * math.sqrt(side.subsets.count_variance)])
    return (found * carry).T


def table_of(
    terms: Sequence[str],
    observed: np.ndarray,
    sides: Sequence[Replicates],
    bounds: Any,
    units: Units,
    level: float,
    reasons: Sequence[str] = (),
    why: str | None = None,
) -> Estimates:
    """The estimates with their intervals, or with the reason that they have none.

    There is no cell term: it would count the jumps of an index with ties as noise.
    """
    observed = np.where(np.isfinite(observed), observed, np.nan)
    why, found, joint = why or units.why_no_interval(), Intervals(observed), None
    methods = np.full(len(terms), f"no interval: {why}", object)
    if not why:
        least, most = (np.broadcast_to(x, observed.shape) for x in bounds)
        scale = Scale(np.minimum(least, 0.0), most)
        scale = scale.where(scale.holds(observed))
        moves = [influences(observed, side, scale) for side in sides]
        spread = Spread(
            observed,
            [Moments.of(x) for x in moves],
            skewed=isinstance(units, Nodes),
            most_df=sum(x.subsets.units - 1 for x in sides),
            spare_df=calibration.SPARE_DF,
        )
        found = jackknife.intervals(spread, scale, least, most)
        undefined = np.max([np.mean(~np.isfinite(x.values), axis=0) for x in sides], axis=0)
        fragile, still = undefined > calibration.MOST_UNDEFINED, found.std_error == 0
        methods[:] = f"jackknife over {units.name}s"
        methods[still] = "no interval: leaving out data does not change it"
        methods[fragile] = "no interval: it is undefined on less data"
        found = found.only(~(fragile | still))
        joint = Joint.of(partial(np.hstack, moves), found.std_error)
    for at in np.flatnonzero(np.isnan(observed)).tolist():
        reason = reasons[at] if reasons else "it is undefined on most subsamples"
        methods[at] = f"undefined: {reason}"
    table = Estimates(terms, found, methods.tolist(), level, units.name, _joint=joint)
    return table.with_steps(by_jackknife(level, units.name, units.count, table.with_intervals))


def by_leaving_out(values: Values, units: Units, level: float, why: str | None = None) -> Estimates:
    """The estimates of statistics that are called again on each subset."""
    sides = [] if why else left_out(units, values.near)
    known = values.terms, values.observed, sides, values.bounds
    found = table_of(*known, units, level, values.reasons, why)
    # A number of nodes is often at its ceiling, where no subset shows that the next might lack one.
    whole = [getattr(x, "counted", "") in ("rows", "columns") for x in values.statistics.items]
    return (
        found.changed(found.intervals.widened(np.array(whole)[values.owners] / 2))
        if any(whole)
        else found
    )


def units_for(item: Item, net: Network, over: str | None) -> Units:
    """Kernels are about the nodes by default, unless the network was computed from something."""
    by_node = over is None and isinstance(item, Statistic) and not net.source
    return units_of(net, "nodes" if by_node else over)


def estimates_of(
    net: Network,
    statistics: Statistics,
    over: str | None,
    level: float,
    method: str = "jackknife",
    rng: Seed = ANALYSIS_SEED,
    *,
    lenient: bool = False,
) -> Estimates:
    """Each item by the way that suits it: kernels over nodes from the engine, others by calls.

    If ``lenient``, the slowest lose their intervals where time is short.
    """
    level = check_level(level)
    kinds: dict[str, Units] = {}
    ways: dict[tuple[str, Units], list[int]] = {}
    for at, item in enumerate(statistics.items):
        units = units_for(item, net, over)
        units, way = kinds.setdefault(units.name, units), "calls"
        if isinstance(units, Nodes) and isinstance(item, Statistic):
            way = "engine"
        elif isinstance(units, Nodes) and getattr(item, "as_density", None):
            way = f"density {at}"
        ways.setdefault((way, units), []).append(at)

    def seconds(way: str, units: Units, own: Statistics) -> float:
        if way == "engine":
            plan = request_for(net, own.items, method, own.binary).plan
            plan.check_memory()
            return plan.seconds + _SECONDS_A_LINK * net.n_links
        return own.seconds(net) + (way == "calls") * units.calls * own.seconds(net, near=True)

    for (way, units), places in list(ways.items()) if lenient else ():
        while places and way == "calls":
            own = statistics.only(places)
            if seconds(way, units, own) + statistics.seconds(net) <= seconds_left():
                break
            slowest = np.argmax([x.seconds(net, near=True) for x in own.each()])
            ways.setdefault(("values", units), []).append(places.pop(slowest))
    ways = {key: places for key, places in ways.items() if places}
    for key, places in ways.items():
        statistics.only(places).spend(partial(seconds, *key))

    tables, owners = [], []
    for (way, units), places in ways.items():
        own, rows = statistics.only(places), np.array(places)
        if way == "engine":
            found = carry_out(request_for(net, own.items, method, own.binary), level, rng)[0]
            tables.append(found.as_u_statistics(net.shape, net.kind, method))
        elif way in ("calls", "values"):
            why = "it would pass the limit on time" if way == "values" else None
            found = by_leaving_out(values := Values(own, net), units, level, why)
            said = "The intervals of {terms} would pass " + option("max_seconds") + "."
            note = Note("no_time", said, terms=", ".join(own.names), bare=tuple(own.names))
            tables.append(found.with_notes([note] if why else []))
            rows = rows[values.owners]
        else:
            tables.append(_as_density(Values(own, net), level))
        owners.append(rows)
    return with_question(merged(tables, np.argsort(np.concatenate(owners), kind="stable")))


def _as_density(values: Values, level: float) -> Estimates:
    """One quantity gets one interval: this index takes that of the density which it is."""
    net, factor = values.statistics.items[0].as_density(values.net)
    density = (factor * find("density", net.kind)).named(values.terms[0])
    found = carry_out(request_for(net, [density]), level)[0]
    made = by_jackknife(level, "node", Nodes(net).count, found.with_intervals)
    return found.changed(replace(found.intervals, estimate=values.observed)).with_steps(made)


def with_question(found: Estimates) -> Estimates:
    """With a note, for each kind of interval in the table, on which question it answers."""
    terms: dict[str, list[str]] = {}
    for term, unit, has in zip(found.terms, found.units, found.intervals.exist, strict=True):
        if has:
            terms.setdefault(unit, []).append(term)
    notes = [
        Note("question", f"The intervals{{which}}{QUESTIONS[unit]}", unit=unit, which=which)
        for unit, own in terms.items()
        for which in [f" of {', '.join(own[:12])}{', ...' * (len(own) > 12)}" * (len(terms) > 1)]
    ]
    return replace(found, notes=(*without(found.notes, "question"), *notes))
