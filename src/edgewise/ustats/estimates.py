"""The engine from end to end: values alone, or estimates with their intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from edgewise.errors import check_choice, check_level
from edgewise.intervals import jackknife
from edgewise.intervals.estimates import Estimates, Joint
from edgewise.intervals.limits import Intervals, Scale, quietly
from edgewise.network import Network
from edgewise.notes import Note
from edgewise.parallel import ANALYSIS_SEED, Seed
from edgewise.ustats.cell_terms import CellTerm
from edgewise.ustats.kernels import Statistic
from edgewise.ustats.leave_out import NodesLeftOut
from edgewise.ustats.means import Means
from edgewise.ustats.request import Request

METHODS = ("jackknife", "asymptotic")


@quietly
def point_values(net: Network, statistics: Sequence[Statistic], binary: bool = False) -> np.ndarray:
    """The value of each statistic, or NaN where it is undefined."""
    request = request_for(net, statistics, None, binary)
    with request.plan.threads():
        return _values(Means(request))


def _values(means: Means) -> np.ndarray:
    defined = set(means.request.statistics)
    values = np.array([x.value(means.of) if x in defined else np.nan for x in means.request.asked])
    return np.where(np.isfinite(values), values, np.nan)


@quietly
def request_for(
    net: Network,
    statistics: Sequence[Statistic],
    method: str | None = "jackknife",
    binary: bool = False,
) -> Request:
    """Plan what ``method`` needs; None asks for the values alone."""
    leave_out = 0 if method is None else 2 - METHODS.index(check_choice("method", method, METHODS))
    return Request(net, statistics, binary=binary, leave_out=leave_out)


@quietly
def carry_out(request: Request, level: float, rng: Seed = ANALYSIS_SEED) -> tuple[Estimates, Means]:
    """The estimates that were asked for, and the sums behind them."""
    level, asked = check_level(level), request.asked
    with request.plan.threads():
        means = Means(request, rng)
        values = _values(means)
        methods = [_why_not(x, value, means) for x, value in zip(asked, values, strict=True)]
        places = [at for at, why in enumerate(methods) if not why]
        found, joint = Intervals(values), None
        if places:
            left_out = NodesLeftOut([asked[at] for at in places], means)
            found = _intervals(left_out).placed_among(values, places)
            influence = partial(_influence, left_out.influences, places, len(asked))
            joint = Joint.of(influence, found.std_error, _cell_products(left_out, places))
    for at, smooth in zip(places, found.take(places).exist.tolist(), strict=True):
        methods[at] = (
            _method(asked[at], means) if smooth else "no interval: the statistic is not smooth here"
        )
    terms, notes = [x.name for x in asked], _below_one(asked, values)
    return Estimates(terms, found, methods, level, notes=notes, _joint=joint), means


def _intervals(left_out: NodesLeftOut) -> Intervals:
    request = left_out.request
    if not request.cell_terms:
        error = np.sqrt(left_out.asymptotic_variance())
        return Intervals(left_out.value, error, error, error).only(np.isfinite(error))
    ranges, ends = request.ranges(), []
    for statistic in left_out.statistics:
        formula = statistic.bounds(ranges)
        bounds = statistic.known_range or formula
        ends.append((*(bounds if math.isfinite(bounds[1] - bounds[0]) else formula), *bounds))
    low, high, least, most = np.array(ends, float).T
    return jackknife.intervals(left_out.spread(), Scale(low, high), least, most)


def _influence(sides: list[np.ndarray], places: list[int], count: int) -> np.ndarray:
    found = np.zeros((count, sum(x.shape[1] for x in sides)))
    found[places] = np.hstack(sides)
    return found


def _cell_products(left_out: NodesLeftOut, places: list[int]) -> np.ndarray | None:
    if len(left_out.cells) < 2:
        return None
    found, at = np.full((len(left_out.request.asked),) * 2, np.nan), np.array(places)
    cells, at = np.array(list(left_out.cells.values())), at[list(left_out.cells)]
    found[at[:, None], at] = cells @ cells.T
    return found


def too_few_nodes(statistic: Statistic, request: Request, spare: int = 0) -> str:
    """In words, what the statistic needs and what the network has."""
    need, have = ([k + spare for k in request.shape(statistic)], request.sizes)
    if len(need) == 1:
        return f"needs at least {need[0]} nodes, but the network has {have[0]}"
    return f"needs at least {need[0]} x {need[1]} nodes, but the network is {have[0]} x {have[1]}"


def _why_not(statistic: Statistic, value: float, means: Means) -> str:
    """Why it can have no interval; empty if it can."""
    request = means.request
    if (spare := request.spare_nodes(statistic)) < 0:
        return f"undefined: {too_few_nodes(statistic, request)}"
    if not math.isnan(value):
        return "" if spare else f"no interval: {too_few_nodes(statistic, request, 1)}"
    if broken := [k.name for k in statistic.kernels if not math.isfinite(means.of[k])]:
        return f"undefined: {broken[0]} is not finite on some submatrix"
    if zero := [k.name for k in statistic.kernels if means.of[k] == 0]:
        return f"undefined: {zero[-1]} is 0 on this network"
    return "undefined: a division by 0, or a root or logarithm of a negative number"


def _method(statistic: Statistic, means: Means) -> str:
    way, method = means.request.cell_terms.get(statistic), "asymptotic"
    if way is not None:
        method = "jackknife" + ", conservative" * (way not in (CellTerm.EXACT, CellTerm.LINEAR))
    sampled = any(k in means.enumerated and means.enumerated[k].sampled for k in statistic.kernels)
    return method + ", sampled submatrices" * sampled


def _below_one(statistics: Sequence[Statistic], values: np.ndarray) -> tuple[Note, ...]:
    """A note on the heterogeneities that lie below their least true value, if any do."""
    each = zip(statistics, values.tolist(), strict=True)
    if not (low := [x.name for x, value in each if x.is_heterogeneity and value < 1]):
        return ()
    template = (
        "Below 1: {terms}. A heterogeneity leaves out a node's weight on any one partner, so the "
        "nodes' totals may still differ widely."
    )
    return (Note("below_one", template, terms=", ".join(low)),)
