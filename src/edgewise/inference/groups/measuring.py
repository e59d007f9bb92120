"""Each network's values of some statistics, at an effort that makes them comparable."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgewise.errors import InputError, check_choice
from edgewise.inference.groups.permutation import Outcome
from edgewise.network import Network
from edgewise.notes import Note, option
from edgewise.parallel import chunked_map
from edgewise.resampling.effort import EFFORTS, CommonEffort, Subsamples
from edgewise.resampling.statistics import Statistics, Values
from edgewise.resampling.units import Observations

_PLAIN_RATIO, _PLAIN_P = 1.5, 0.05
"""Visits differ plainly along a design if they do so by this factor, and at this level."""


class Measured(NamedTuple):
    """A study's values."""

    terms: list[str]
    values: np.ndarray
    """By way of thinning, network and term. The first way is reported, and a finding must hold
    under all. It is NaN where a network lacks a term."""
    efforts: CommonEffort | None
    levelled: bool


def measured(
    nets: Sequence[Network],
    statistics: Statistics,
    effort: str | None,
    trend: Callable[[np.ndarray], tuple[float, float]],
    seed: int,
    executor: Executor | None,
) -> Measured:
    """By default, surveys are brought level, and tables of counts are taken as they are.

    Only the user can say whether more visits mean more effort, so where they go with the design it
    asks. ``trend`` gives the range of a number's fitted means along the design, and its p-value.
    """
    efforts = CommonEffort.of(nets, check_choice("effort", effort or "common", EFFORTS))
    if effort == "common" and efforts is None:
        raise InputError(
            "A common effort needs surveys, or a bipartite table of counts, for every network. "
            f"Leave out {option('effort')}."
        )
    if effort is None and efforts and efforts.unit == "visit":
        gap, p_value = trend(np.log(efforts.efforts))
        of_visits = statistics.names == ["mean_weight"]  # then they are the question
        if np.exp(gap) >= _PLAIN_RATIO and p_value <= _PLAIN_P and not of_visits:
            raise InputError(
                f"The networks differ {np.exp(gap):.2g}-fold in their visits along the design, and "
                "nearly every statistic moves with visits. Is that effort or biology? If they were "
                f"sampled unequally, give {option('effort', 'common')}, or read their dates with "
                f"{option('survey')}. If the effort was equal, give {option('effort', 'observed')}."
            )
        effort = "observed"
    statistics.spend(lambda own: sum(map(own.seconds, nets)))
    if efforts is None or effort == "observed" or (effort is None and np.ptp(efforts.efforts) == 0):
        return Measured(*by_term(partial(_as_observed, statistics), nets, executor), efforts, False)
    statistics.spend(efforts.seconds)
    ways = 1 + max(len(x.rival_thinnings(efforts.least)) for x in efforts.units)
    measure = partial(_at, statistics, efforts.least, ways, seed)
    return Measured(*by_term(measure, efforts.units, executor), efforts, True)


def less_what_is_fixed(
    statistics: Statistics, nets: Sequence[Network]
) -> tuple[Statistics, list[Note]]:
    """Without those that a cut to a density has fixed in every network; and a note on them."""
    fixed = set(statistics.names).intersection(*map(statistics.fixed_by_cut, nets))
    said = "No test of {terms}, which the cut to a density fixes."
    note = Note("fixed_by_cut", said, terms=", ".join(sorted(fixed)))
    if not (free := [at for at, name in enumerate(statistics.names) if name not in fixed]):
        raise InputError(note)
    return statistics.only(free), [note] * bool(fixed)


def _as_observed(statistics: Statistics, net: Network) -> tuple[list[str], np.ndarray]:
    return (values := Values(statistics, net)).terms, values.observed[None]


def _at(
    statistics: Statistics, effort: int, ways: int, seed: int, units: Observations
) -> tuple[list[str], np.ndarray]:
    own = Subsamples(units, statistics, seed)
    mean = own.mean(effort)
    rivals = [np.where(np.isnan(x), mean, x) for x in own.rival_means(effort)]
    return own.values.terms, np.array([mean, *(rivals or [mean] * (ways - 1))])


def by_term(
    measure: Callable[[Any], tuple[list[str], np.ndarray]],
    pieces: Sequence[Any],
    executor: Executor | None,
) -> tuple[list[str], np.ndarray]:
    """The terms that any network has, and the values by row of ``measure``, network and term."""
    each = chunked_map(measure, pieces, executor=executor, python_bound=True, label="Networks")
    if all(terms == each[0][0] for terms, _ in each):
        return each[0][0], np.stack([values for _, values in each], axis=1)
    places = {x: at for at, x in enumerate(dict.fromkeys(x for terms, _ in each for x in terms))}
    found = np.full((len(each[0][1]), len(each), len(places)), np.nan)
    for at, (terms, values) in enumerate(each):
        found[:, at, [places[x] for x in terms]] = values
    return list(places), found


def under_all(outcomes: Sequence[Outcome]) -> Outcome:
    """The first test, with limits that hold what any of them would accept."""
    lows, highs, signs = np.array(
        [(x.conf_low, x.conf_high, np.sign(x.estimate)) for x in outcomes]
    ).T
    p_value = 1.0 if np.ptp(signs) > 1 else float(np.max([x.p_value for x in outcomes]))
    return replace(outcomes[0], conf_low=lows.min(), conf_high=highs.max(), p_value=p_value)
