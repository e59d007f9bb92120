"""Do groups of networks differ? The network, or its whole cluster, is the unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, overload

import numpy as np

from edgewise.analysis import timed, with_workers
from edgewise.errors import InputError, check_choice
from edgewise.inference import p_values
from edgewise.inference.definitions import at_effort, defined
from edgewise.inference.estimates import One
from edgewise.inference.groups import curves
from edgewise.inference.groups.linear import GroupModel, Untestable
from edgewise.inference.groups.measuring import by_term, less_what_is_fixed, measured, under_all
from edgewise.inference.groups.permutation import Outcome, all_groups
from edgewise.inference.groups.rearrangements import Settings
from edgewise.inference.groups.results import Contrast, GroupComparison, GroupComparisons, steps_of
from edgewise.inference.groups.sample import Cohort
from edgewise.measures.catalogue import NODE_INDICES
from edgewise.notes import Note, on_command_line, option
from edgewise.parallel import ANALYSIS_SEED, Seed, fixed_seed
from edgewise.resampling.effort import CommonEffort
from edgewise.resampling.statistics import Statistics, is_many
from edgewise.results import NUMBER_COLUMNS
from edgewise.text import counted, show

_MOST_EFFECTS = 3
Pair = tuple[int, int]


@overload
def compare_groups(
    nets: object, groups: object, statistic: One, *args: Any, **options: Any
) -> GroupComparison: ...
@overload
def compare_groups(
    nets: object, groups: object, statistic: object, *args: Any, **options: Any
) -> GroupComparisons: ...
@with_workers
@timed
def compare_groups(
    nets: Any,
    groups: Any,
    statistic: Any,
    clusters: Any = None,
    *,
    pairs: Any = None,
    covariates: Any = None,
    slope: bool | None = None,
    densities: Any = None,
    effort: str | None = None,
    adjust: str = "holm",
    level: float = 0.95,
    alternative: str = "two-sided",
    n: int = 9999,
    binary: bool = False,
    rng: Seed = ANALYSIS_SEED,
    executor: Executor | None = None,
    kind: str | None = None,
) -> GroupComparison | GroupComparisons:
    """Compare the mean of a statistic between groups of networks, or test its slope.

    The p-value is the larger of a studentised permutation test's and Welch's, with an allowance for
    skew. The interval holds the differences that this test would not reject, so the two always
    agree. Three or more groups also get one test of all, by Welch's analysis of variance.

    Parameters
    ----------
    nets
        A mapping from names to networks, or a list of networks.
    groups, clusters, pairs
        A label for each network: a mapping from its name, a sequence, or the name of a column of
        ``nets.metadata``. Groups are taken in alphabetical order, the first less the second.
        Networks of one cluster, such as a site, are averaged and permuted together. Networks of
        one pair are compared with each other. If a column of the metadata gathers several networks
        of a group, ``clusters`` must be given; "none" says that the networks are independent.
    statistic
        As in `estimate`. Several values give a table.
    covariates
        What to adjust for, by Freedman and Lane's permutation: names of columns of the metadata, a
        data frame, or a dict from each covariate's name to its values. Numbers enter as a line and
        text as categories; "factor(batch)" takes a column of numbers as categories.
    slope
        Whether ``groups`` holds numbers to regress the statistic on. By default it does if most of
        the numbers belong to one network, cluster or pair alone, or if there are over 50.
    densities
        Cut each network to its heaviest links at each of these densities. The test is then of the
        area under the curve, and ``bands`` hold along the whole curve.
    effort
        "common" first brings all networks to the least number of surveys or visits, "visits" to
        the least number of single visits, and "observed" takes them as they are. By default
        surveys are brought level, and tables of counts are taken as observed; but if the groups
        differ plainly in their visits, it asks whether that is effort or biology.
    adjust
        "holm", "bh" or "none", for ``p_adjusted`` when there are several tests.
    n
        Random rearrangements to draw; if there are no more than that, all are tried.
    binary
        Use presence alone.

    Returns
    -------
    GroupComparison or GroupComparisons
        One has the difference as its ``estimate``, with limits and a ``p_value``; the groups'
        ``means``; and with three groups or more, each two in ``pairwise``.

    References
    ----------
    Freedman and Lane (1983), "A nonstochastic interpretation of reported significance levels".
    Bell and McCaffrey (2002), "Bias reduction in standard errors for linear regression with
    multi-stage samples".

    Examples
    --------
    >>> nets = [np.arange(20).reshape(4, 5) < links for links in (9, 10, 12, 13, 2, 3, 5, 6)]
    >>> found = compare_groups(nets, ["meadow"] * 4 + ["road"] * 4, "density")
    >>> found.contrast, round(found.estimate, 3), round(found.p_value, 3)
    ('meadow - road', 0.35, 0.029)
    """
    check_choice("adjustment", adjust, p_values.ADJUSTMENTS)
    settings = Settings.of(n, level, alternative, rng)
    sample = Cohort.of(nets, groups, clusters, pairs, covariates, slope, kind)
    for item in statistic if is_many(statistic) else [statistic]:
        if isinstance(item, str) and item in NODE_INDICES:
            raise InputError(
                f"{item!r} has a value for each node. Test those with "
                + ("" if on_command_line() else "compare_links and ")
                + f"{option('statistic', item, flag='per-node')}."
            )
    statistics, nets = Statistics.of(statistic, sample.kind, binary), list(sample.networks.values())
    statistics, fixed = less_what_is_fixed(statistics, nets)
    more: list[Note] = []
    steps = defined(statistics, nets[0])
    if densities is not None:
        if effort not in (None, "observed"):
            raise InputError(f"Densities are cut as observed. Leave out {option('effort')}.")
        cuts = curves.check_densities(densities, sample)
        statistics.spend(lambda own: len(cuts) * sum(map(own.seconds, nets)))
        terms, traced = by_term(partial(curves.trace, statistics, cuts), nets, executor)
        free, more = curves.free_curves(terms[1:], traced.swapaxes(0, 1), cuts, sample)
        found = [
            curves.with_bands(
                _compare(term, area[None], sample, settings), x, cuts, sample, settings
            )
            for term, x, area in free
        ]
    else:
        trend = partial(_trend, sample, settings)
        own = measured(nets, statistics, effort, trend, fixed_seed(rng), executor)
        found = [
            _compare(term, own.values[..., at], sample, settings)
            for at, term in enumerate(own.terms)
        ]
        more += [_on_effort(own.efforts, found[0], own.levelled)] if own.efforts else []
        steps.append(at_effort(own.efforts, own.levelled))
    found = _adjusted(found, adjust)
    preface, unreachable = _reach(found, adjust, sample.study.unit, settings.n)
    preface = sample.warnings + preface
    found = [replace(one, notes=sample.notes + one.notes) for one in found]
    said = dict.fromkeys(note for one in found for note in one.notes)
    notes = (*preface, *unreachable, *said, *fixed, *more)
    steps += steps_of(found, sample, settings, adjust)
    if not is_many(statistic) and [x.term for x in found] == statistics.names:
        return replace(found[0], notes=notes, preface=preface).with_steps(*steps)
    return GroupComparisons(found, notes, preface=preface).with_steps(*steps)


def _on_effort(efforts: CommonEffort, found: GroupComparison, common: bool) -> Note:
    groups = np.array(["all"] * len(found.names) if found.slope else found.groups)
    amounts, coverages = np.array(efforts.efforts), np.array(efforts.coverages)
    each = (
        f"{name}: {show(amounts[groups == name].mean())}"
        + f", {coverages[groups == name].mean():.1%}" * (efforts.unit != "time")
        for name in sorted(set(groups.tolist()))
    )
    how = f"at {counted(efforts.least, efforts.unit)} each" if common else "as observed"
    template = (
        "Compared {how}. Mean {unit}s" + " and coverage" * (efforts.unit != "time") + ": {groups}."
    )
    return Note("group_effort", template, how=how, unit=efforts.unit, groups="; ".join(each))


def _trend(sample: Cohort, settings: Settings, values: np.ndarray) -> tuple[float, float]:
    """How far apart the groups' means of these values lie, and the p-value of that."""
    try:
        found = _test(values, sample, None, replace(settings, alternative="two-sided", n=999))
    except Untestable:
        return 0.0, 1.0
    numbers = sample.study.numbers
    return abs(found.estimate) * (1 if numbers is None else np.ptp(numbers)), found.p_value


def _compare(term: str, ways: np.ndarray, sample: Cohort, settings: Settings) -> GroupComparison:
    """``ways`` has a row of the networks' values for each way of thinning."""
    values = ways[0]
    study, notes = sample.study, sample.left_out(term, values)
    classical = "Welch" if study.is_plain else "robust errors"

    def contrast(pair: Pair | None) -> Contrast:
        name = sample.contrast(pair)
        try:
            outcome = under_all([_test(x, sample, pair, settings) for x in ways])
        except Untestable as error:
            outcome, template = Outcome(), "No test of {term} for {contrast}. {why}"
            notes.append(Note("untestable", template, term=term, contrast=name, why=str(error)))
        numbers: dict[str, Any] = {x: float(getattr(outcome, x)) for x in NUMBER_COLUMNS}
        method = f"{sample.method(bool(outcome.arrangements))}, {classical}"
        drawn = not outcome.arrangements
        return Contrast(term, name, **numbers, method=method, least_p=outcome.least_p, _drawn=drawn)

    pairwise = tuple(map(contrast, study.contrasts)) if len(study.contrasts) > 1 else ()
    head = contrast(None)
    return GroupComparison(
        **vars(replace(head, notes=tuple(notes))),
        pairwise=pairwise,
        levels=study.levels,
        means=_means(values, sample, head.estimate),
        names=sample.names,
        values=values,
        groups=sample.groups,
        clusters=sample.clusters,
        level=settings.level,
        covariates=tuple(x.name for x in study.covariates),
        slope=study.numbers is not None,
    )


def _test(values: np.ndarray, sample: Cohort, pair: Pair | None, settings: Settings) -> Outcome:
    """With nothing to adjust for, two groups are tested without the others, and more by Welch."""
    study, kept = sample.study, np.isfinite(values)
    if study.is_plain:
        groups = np.array(pair or range(len(study.levels)))
        table = study.table(values, groups.tolist())
        tested = np.count_nonzero(~np.isnan(table), axis=0) >= 2
        if len(groups) > 2 and tested.sum() >= 2:
            return all_groups(table[:, tested], settings)
        return GroupModel(study, kept & np.isin(study.groups, groups)).test(values, settings)
    model = GroupModel(study, kept, pair)
    if pair is None and len(sample.study.contrasts) > 1 and model.rank == 1:
        either = model.test(values, replace(settings, alternative="two-sided"))
        return Outcome(abs(either.estimate), p_value=either.p_value, least_p=either.least_p)
    return model.test(values, settings)


def _means(values: np.ndarray, sample: Cohort, estimate: float) -> np.ndarray:
    """Each level's mean, adjusted for any covariates, or its place on the fitted line."""
    study, kept = sample.study, np.isfinite(values)
    if study.is_plain:
        table = study.table(values, list(range(len(study.levels))))
        counts = np.count_nonzero(~np.isnan(table), axis=0)
        return np.nansum(table, axis=0) / np.where(counts, counts, np.nan)
    if np.isnan(estimate):
        return np.full(len(study.levels), np.nan)
    if study.numbers is None:
        return GroupModel(study, kept).fit(values[:, None]).means[:, 0]
    averaging, _, groups = study.slots(study.testable(kept))
    return (averaging @ values).mean() + estimate * (study.numbers - study.numbers[groups].mean())


def _adjusted(found: list[GroupComparison], method: str) -> list[GroupComparison]:
    """The statistics' own tests are one family, and all their pairwise tests another."""
    heads = p_values.adjust([one.p_value for one in found], method).tolist()
    pairs = p_values.adjust([[pair.p_value for pair in one.pairwise] for one in found], method)
    return [
        replace(
            one,
            p_adjusted=head if len(found) > 1 else None,
            pairwise=tuple(
                replace(x, p_adjusted=p) for x, p in zip(one.pairwise, own, strict=True)
            ),
        )
        for one, head, own in zip(found, heads, pairs.tolist(), strict=True)
    ]


def _reach(
    found: list[GroupComparison], adjust: str, unit: str, n: int
) -> tuple[tuple[Note, ...], tuple[Note, ...]]:
    """A preface if no test of a family could be significant; a note if only some could not."""
    alpha = round(1 - found[0].level, 12)
    families: dict[str, Sequence[Contrast]] = {
        "": found,
        " for any two groups": [pair for one in found for pair in one.pairwise],
    }
    notes = []
    for scope, family in families.items():
        tests = [test for test in family if not np.isnan(test.p_value)]
        floors = p_values.adjust([test.least_p for test in tests], adjust)
        out = [test for test, floor in zip(tests, floors, strict=True) if floor > alpha + 1e-12]
        if not out:
            continue
        cause = f"permutations ({option('n')})" if _is_drawn(out[0], n) else f"{unit}s"
        if len(out) < len(tests):
            names = "; ".join(dict.fromkeys(x.contrast if scope else x.term for x in out))
            template = "There are too few {cause} to reach the level for: {names}."
            notes.append(Note("partly_unreachable", template, cause=cause, names=names))
            continue
        least = min(test.least_p for test in tests)
        limit = (
            f"This design cannot reach the {100 * alpha:g}% level{scope}, whatever the data: it "
            f"has too few {cause} for any p-value below {show(least)}"
        )
        if floors.min() > least:
            limit += f", or {show(floors.min())} after adjustment for {len(tests)} tests"
        limit += ". So a large p-value is no sign that the groups are alike."
        if least <= alpha and len(found) > 1 and not scope:
            limit += " One statistic, chosen beforehand, could reach it."
        return (Note("unreachable", limit, least_p=least), *_effects(found, alpha)), tuple(notes)
    return (), tuple(notes)


def _is_drawn(test: Contrast, n: int) -> bool:
    """Whether its floor comes from the number of random rearrangements."""
    return test._drawn and test.least_p <= 2 / (n + 1)


def _effects(found: list[GroupComparison], alpha: float) -> Iterator[Note]:
    """The differences that would count if tested alone, clearest first; or else the clearest."""
    tested = [
        (pair, one.levels, one.means, places)
        for one in found
        for pair, places in zip(
            one.pairwise or [one],
            [(-1, 0)] if one.slope else combinations(range(len(one.levels)), 2),
            strict=True,
        )
        if not np.isnan(pair.p_value)
    ]
    tested.sort(key=lambda x: (x[0].p_value, -abs(x[0].estimate) / (x[0].std_error or 1e-300)))
    count = min(max(1, sum(x[0].p_value <= alpha for x in tested)), _MOST_EFFECTS)
    for pair, levels, means, (a, b) in tested[:count]:
        way = "higher" if pair.estimate > 0 else "lower" if pair.estimate < 0 else "no higher"
        yield Note(
            "as_observed",
            f"As observed, {{term}} is {way} in {{groups[0]!r}} than in {{groups[1]!r}}: "
            f"{show(means[a])} against {show(means[b])} ({'difference' if a >= 0 else 'slope'} "
            f"{show(pair.estimate)}, unadjusted p = {show(pair.p_value)}).",
            term=pair.term,
            groups=(levels[a], levels[b]),
        )
