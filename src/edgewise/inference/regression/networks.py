"""The regression of networks: one statistic of each, on their metadata."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from typing import Any

import numpy as np

from edgewise.budget import TooCostly, budget, spend
from edgewise.errors import InputError
from edgewise.inference.definitions import at_effort, defined
from edgewise.inference.groups.design import Study, clusters_of, independent_units
from edgewise.inference.groups.labels import labels_of
from edgewise.inference.groups.measuring import Measured, less_what_is_fixed, measured
from edgewise.inference.groups.rearrangements import Settings
from edgewise.inference.regression.curves import Curves, centred_covariance
from edgewise.inference.regression.design import Design, complete, finite, listed, offset_of, taken
from edgewise.inference.regression.formula import Formula
from edgewise.inference.regression.metadata import variable
from edgewise.inference.regression.results import Regression, joint_test
from edgewise.inference.regression.terms import Terms, Tested
from edgewise.intervals.estimates import Joint
from edgewise.intervals.jackknife import as_correlation
from edgewise.intervals.limits import Intervals, quantile, quietly
from edgewise.io.many import Networks
from edgewise.methods import Step, step
from edgewise.notes import Note, option
from edgewise.resampling.effort import Subsamples
from edgewise.resampling.leaving_out import by_leaving_out
from edgewise.resampling.statistics import Statistics
from edgewise.results import NUMBER_COLUMNS

_SPARE_NETWORKS = 2
_NOISE_SECONDS = 60.0
"""The most time that the networks' own errors may take."""


def regress_networks(
    nets: Networks,
    formula: Formula,
    clusters: Any,
    pairs: Any,
    effort: str | None,
    settings: Settings,
    seed: int,
    executor: Executor | None,
) -> Regression:
    """The regression whose rows are networks."""
    formula.refuse_ends("networks")
    if not formula.terms:
        raise InputError("A regression of networks needs a term on its right side.")
    keys, notes = list(nets), list(nets.notes)
    statistics = Statistics.of(formula.outcome, nets[keys[0]].kind)
    less_what_is_fixed(statistics, list(nets.values()))
    leaves = {name: variable(nets, name) for name in formula.leaves}
    partners = None if pairs is None else labels_of(pairs, "pairs", nets, keys)
    labels = _clusters(clusters, nets, leaves, partners), partners

    def lacking(label: str, lost: np.ndarray) -> None:
        text, names = (
            "Left out {count:# network} with no value of {name}: {names}.",
            listed(keys, lost),
        )
        notes.append(Note("left_out", text, count=int(lost.sum()), name=label, names=names))

    def terms_on(kept: np.ndarray) -> Terms:
        if (count := int(kept.sum())) <= _SPARE_NETWORKS:
            raise InputError("Too few networks have a value of everything in the formula.")
        design, x = Design.of(formula, taken(leaves, kept), count, "network")
        design.check_columns(x, "network", _SPARE_NETWORKS)
        units = independent_units(count, *(y and tuple(np.array(y)[kept]) for y in labels))
        return Terms(design, x, Study((), np.zeros(count, int), *units), settings)

    used = complete(leaves, np.ones(len(keys), bool), lacking)
    terms, own = terms_on(used), [nets[keys[at]] for at in np.flatnonzero(used)]
    count, size = terms.x.shape
    spend(5e-9 * settings.n * (count * (size + 10) + 300) * size, f"lower {option('n')}")
    found = measured(own, statistics, effort, terms.trend, seed, executor)
    values = np.full((len(found.values), len(keys)), np.nan)
    values[:, used] = np.where(np.isfinite(found.values[..., 0]), found.values[..., 0], np.nan)
    kept = complete({formula.outcome: values[0]}, used, lacking)
    terms, leaves = terms if (kept == used).all() else terms_on(kept), taken(leaves, kept)
    ways = np.array(
        [finite(formula.response, {formula.outcome: x[kept]}, "network") for x in values]
    )
    y, design = ways[0], terms.design
    ways = ways - offset_of(formula, leaves, "network")

    owners = {k: term for term, columns in design.terms.items() for k in columns}
    slopes = [terms.test(owners[k], [k], ways) for k in sorted(owners)]
    tested, residuals, level = terms.with_intercept(slopes, ways[0])
    joint = {k: terms.test(k, columns, ways) for k, columns in design.terms.items() if columns[1:]}
    estimate, error, low, high, p_value = (
        np.array([getattr(x.outcome, name) for x in tested]) for name in NUMBER_COLUMNS
    )
    moves, df = np.array([x.moves for x in tested]), np.array([x.df for x in tested])
    score, covariance = quantile(settings.level, df), centred_covariance(moves, level, error**2)
    share, said = _noise(found, statistics, formula, kept[used], residuals, len(tested), seed)
    return Regression(
        design.names,
        Intervals(estimate, error, (estimate - low) / score, (high - estimate) / score, df),
        [x.method for x in tested],
        settings.level,
        terms.study.unit,
        (*notes, *_on_design(terms, slopes), *_on_effort(found), *said),
        _joint=Joint(moves.copy, as_correlation(moves @ moves.T).copy),
        p_value=p_value,
        formula=formula.text,
        n_rows=len(y),
        _steps=(*defined(statistics, own[0]), *_steps(terms, found)),
        noise_share=share,
        curves=Curves(design, leaves, y, y - residuals, estimate, covariance, df),
        _joint_tests={
            k: joint_test(k, len(design.terms[k]), x.outcome.p_value, x.method)
            for k, x in joint.items()
        },
    )


def _clusters(given: Any, nets: Networks, leaves: dict[str, Any], pairs: Any) -> Any:
    """As in `compare_groups`, with each distinct row of the design as a group."""
    groups = tuple(map(repr, zip(*(x.tolist() for x in leaves.values()), strict=True)))
    slope = any(x.dtype != object and len(np.unique(x)) > 2 for x in leaves.values())
    return clusters_of(given, nets, [*nets], groups, pairs, [*leaves], slope, adjusting="a term")


def _on_design(terms: Terms, slopes: list[Tested]) -> list[Note]:
    notes, unit, design = [], terms.study.unit, terms.design
    if unit != "network":
        within = ", ".join(k for k, own in design.terms.items() if terms.varies_within[own].any())
        text = f"The independent units are {{count:# {unit}}}."
        text += " Estimated within them: {terms}." * bool(within)
        notes.append(Note("unit", text, count=terms.units, terms=within))
    each = zip(design.names[1:], slopes, strict=True)
    if short := [name for name, x in each if x.outcome.least_p > terms.settings.alpha + 1e-12]:
        text = "There are too few {unit}s, or permutations, to reach the level for: {names}."
        notes.append(Note("partly_unreachable", text, unit=unit, names=", ".join(short)))
    return notes


def _on_effort(found: Measured) -> list[Note]:
    if not (efforts := found.efforts) or not np.ptp(efforts.efforts):
        return []
    text = "The networks had {least:,} to {most:,} {unit}s. "
    if found.levelled:
        text += f"Each was brought to {{least:,}}; {option('effort', 'observed')} would not."
    else:
        text += f"They were taken as observed; {option('effort', 'common')} brings them level."
    fields: dict[str, Any] = {"least": efforts.least, "most": max(efforts.efforts)}
    return [Note("group_effort", text, **fields, unit=efforts.unit, levelled=found.levelled)]


@quietly
def _noise(
    found: Measured,
    statistics: Statistics,
    formula: Formula,
    kept: np.ndarray,
    residuals: np.ndarray,
    columns: int,
    seed: int,
) -> tuple[float, list[Note]]:
    """The mean of the networks' own variances, as a share of the variance between them."""
    if (efforts := found.efforts) is None:
        return math.nan, []
    errors, units = [], [efforts.units[at] for at in np.flatnonzero(kept).tolist()]
    try:
        with budget(_NOISE_SECONDS):
            spend(sum(x.calls * statistics.seconds(x.net, near=True) for x in units))
            spend(efforts.seconds(statistics) if found.levelled else 0)
    except TooCostly:
        return math.nan, [Note("no_noise", "The networks' own errors would take too long to find.")]
    for own in units:
        each = Subsamples(own, statistics, seed)
        table = by_leaving_out(each.values, own, 0.95)
        errors.append(each.estimates(efforts.least, table) if found.levelled else table)
    values, steps = found.values[0, kept, 0], 1e-4 * np.array([x.std_error[0] for x in errors])
    y, moved = (formula.response({formula.outcome: x}) for x in (values, values + steps))
    variances = ((moved - y) * 1e4) ** 2
    if np.isfinite(variances).mean() < 0.5 or not y.var():
        return math.nan, []
    spreads = np.array([y.var(ddof=1), residuals @ residuals / (len(y) - columns)])
    share, rest = np.minimum(variances[np.isfinite(variances)].mean() / spreads, 1).tolist()
    text = (
        "Sampling noise makes up about {share:.0%} of the variance between the networks, and "
        "{rest:.0%} of what the terms leave."
    )
    return share, [Note("noise", text, share=share, rest=rest)]


def _steps(terms: Terms, found: Measured) -> list[Step]:
    fitted = (
        "We fitted {formula} to {count:# network} by least squares, with the {unit} as the unit."
    )
    tests = (
        "Where a term could be permuted, its p-value is the larger of a studentised permutation "
        "test's ({FREEDMAN}), on up to {n:,} rearrangements, and that from robust errors; its "
        "interval holds what either would accept."
    )
    return [
        step(fitted, formula=terms.design.formula.text, count=len(terms.x), unit=terms.study.unit),
        at_effort(found.efforts, found.levelled),
        step(tests, n=terms.settings.n),
    ]
