"""Do two networks differ?"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, overload

import numpy as np

from edgewise.analysis import ByPair, of_two, timed
from edgewise.errors import ALTERNATIVES, InputError, check_choice, check_level
from edgewise.inference.comparison.differences import (
    Comparison,
    Comparisons,
    across_pairs,
    compared,
    shared_terms,
)
from edgewise.inference.definitions import at_effort, defined
from edgewise.inference.estimates import One, estimated, with_links
from edgewise.inference.motifs import motifs_up_to
from edgewise.intervals import calibration
from edgewise.intervals.estimates import Estimates, merged
from edgewise.intervals.limits import quietly
from edgewise.methods import Step, step
from edgewise.network import Network
from edgewise.notes import Note, on_command_line, option
from edgewise.parallel import ANALYSIS_SEED, Seed, fixed_seed
from edgewise.resampling.effort import EFFORTS, CommonEffort
from edgewise.resampling.leaving_out import units_for, with_question
from edgewise.resampling.sharing import Shared
from edgewise.resampling.statistics import Statistics, Values, is_many
from edgewise.resampling.units import Nodes, units_of
from edgewise.results import some
from edgewise.text import show
from edgewise.ustats.kernels import Statistic
from edgewise.ustats.named import named_statistics

_of_two: Callable[[Any], Any] = partial(of_two, finish=across_pairs)


@overload
def compare(a: Mapping[Any, Any], **options: Any) -> ByPair[Any]: ...
@overload
def compare(a: object, b: object, statistic: One, **options: Any) -> Comparison: ...
@overload
def compare(a: object, b: object, statistic: object = None, **options: Any) -> Comparisons: ...
@_of_two
@timed
def compare(
    a: Any,
    b: Any,
    statistic: Any = None,
    *,
    over: str | None = None,
    effort: str = "common",
    kind: str | None = None,
    level: float = 0.95,
    method: str = "jackknife",
    alternative: str = "two-sided",
    adjust: str = "holm",
    binary: bool = False,
    order: Any = "independent",
    rng: Seed = ANALYSIS_SEED,
) -> Comparison | Comparisons:
    """The difference a - b between two networks, of any sizes.

    The interval is built from each network's own limits, so it keeps their skew. The p-value is the
    level at which it just reaches 0. Nodes that both networks have, by name or else by position,
    are left out of both at once, and so are dates. So they may be the same people at two times.

    Parameters
    ----------
    a, b
        Two networks; a dict of them, for each pair, adjusted across the pairs; or two independent
        results that hold estimates, such as those of `mixing`, `fit_blocks`, `motifs` or `nodes`.
    statistic
        As in `estimate`; by default all those of `summary`. Values are matched by term. Several
        also get p-values adjusted by ``adjust`` ("holm", "bh" or "none"), and one overall test.
    effort
        "common": networks with surveys, and bipartite tables of counts, are first brought to the
        same effort, since nearly every statistic moves with it. "visits" thins single visits to the
        lesser number, with or without surveys, and allows for no bursts. "observed" takes the
        networks as they are.
    alternative
        "two-sided", or whether a is "greater" or "less". The interval is then one-sided too.

    Returns
    -------
    Comparison or Comparisons
        One has ``estimate``, ``conf_low``, ``conf_high``, ``p_value``, ``first`` and ``second``.
        A table of them has an overall ``p_value`` and its ``drivers``.

    References
    ----------
    Zou and Donner (2008), "Construction of confidence limits about effect measures: a general
    approach".

    Examples
    --------
    >>> import edgewise as ew
    >>> even, uneven = (ew.BEDD(f2, 1.5).sample((40, 60), rng=1) for f2 in (1.0, 2.0))
    >>> compare(uneven, even, "row_heterogeneity").conf_low > 0
    True
    """
    check_choice("alternative", alternative, ALTERNATIVES)
    check_choice("effort", effort, EFFORTS)
    a, b = (getattr(x, "estimates", x) for x in (a, b))
    if isinstance(a, Estimates) and isinstance(b, Estimates):
        terms, notes = shared_terms(a, b)
        if statistic is not None:
            asked = list(statistic) if is_many(statistic) else [statistic]
            terms, notes = [a[x].term for x in asked], []
        return compared(a.picked(terms), b.picked(terms), alternative, adjust, notes)
    nets, level, seed = _pair(a, b, kind), check_level(level), fixed_seed(rng)
    if statistic is None:
        statistics, left_out = Statistics.usual(named_statistics(nets[0].kind), nets, binary)
    else:
        statistics, left_out = Statistics.of(statistic, nets[0].kind, binary), []
    whole = partial(estimated, level=level, method=method, order=order, rng=seed)
    common = None if effort == "observed" else CommonEffort.of(nets, effort)
    tables, plain, sharing, notes, steps = _estimates(
        nets, statistics, over, common, whole, seed, paired=method == "jackknife"
    )
    if effort == "common" and not common and not all(x.is_binary and not x.n_surveys for x in nets):
        why = "Compared as observed: a common effort needs surveys or a table of counts in both."
        notes.append(Note("observed_effort", why))
    (terms, unmatched), observed = shared_terms(*tables), None
    if common:
        each = (Values(statistics, net) for net in nets)
        by_term = [dict(zip(x.terms, x.observed, strict=True)) for x in each]
        observed = np.array([[x.get(term, np.nan) for term in terms] for x in by_term])
    first, second = (with_question(x.picked(terms)) for x in tables)
    shared = np.array([sharing.get(term, (0.0, np.inf)) for term in terms]).T
    notes = left_out + notes + unmatched
    found = compared(first, second, alternative, adjust, notes, observed, shared, steps)
    more = []
    if common and any(x is not y for x, y in zip(tables, plain, strict=True)):
        other = compared(plain[0].picked(terms), plain[1].picked(terms), alternative, adjust)
        more += _at_equal_visits(found, other)
    if all(x.n_surveys and x.has_names for x in nets):
        said = "Webs that are alike in an index may well differ in their links: {test} tests that."
        more.append(
            Note(
                "see_turnover",
                said,
                test="edgewise turnover" if on_command_line() else "turnover(a, b)",
            )
        )
    found = replace(found, notes=(*found.notes, *more))
    if statistic is None or is_many(statistic) or terms != statistics.names:
        return found
    return replace(found[0], p_adjusted=None, notes=found.notes)


def _at_equal_visits(found: Comparisons, other: Comparisons) -> list[Note]:
    """The answer of the plainer thinning, for the terms on which it disagrees."""
    alpha = 1 - found.level
    if not (
        differing := [
            y
            for x, y in zip(found, other, strict=True)
            if (x.p_value < alpha) != (y.p_value < alpha) and y.p_value >= 0
        ]
    ):
        return []
    each = [
        f"{x.term} {show(x.estimate)} ({show(x.conf_low)} to {show(x.conf_high)}, "
        f"p = {show(x.p_value)})"
        for x in differing
    ]
    said = (
        "At equal visits ({option}) the answer differs: {answers}. That is the fair comparison if "
        "the lesser web lacks single visits, and not whole bursts or days."
    )
    fields: dict[str, Any] = {"option": option("effort", "visits"), "answers": some(each)}
    return [Note("equal_visits", said, **fields, terms=tuple(x.term for x in differing))]


def _estimates(
    nets: Sequence[Network],
    statistics: Statistics,
    over: str | None,
    common: CommonEffort | None,
    whole: Callable[..., Estimates],
    seed: int,
    *,
    paired: bool,
) -> tuple[
    list[Estimates], list[Estimates], dict[str, tuple[float, float]], list[Note], list[Step]
]:
    """Each network's table, over what both can answer for; and the same at equal visits.

    For terms that rest on shared units, also their covariance and their most degrees of freedom.
    """
    ways: dict[tuple[str, bool], list[int]] = {}
    for at, item in enumerate(statistics.items):
        by_node = any(isinstance(units_for(item, net, over), Nodes) for net in nets)
        way = "nodes" if by_node else "surveys", by_node and isinstance(item, Statistic)
        ways.setdefault(way, []).append(at)
    sharing: dict[str, tuple[float, float]] = {}
    parts, used, notes, steps = [], {}, [], []
    for (own, by_engine), places in ways.items():
        asked = statistics.only(places)
        samples = common.networks if common else nets
        tables = wholes = [whole(x, statistics=asked, over=own) for x in samples]
        plain = tables
        if common:
            tables, used[own], plain = common.estimates(asked, own, wholes, seed)
        parts.append(tables + plain)
        shared = Shared.of([units_of(x, own) for x in samples]) if paired else None
        steps += [*defined(asked, nets[0]), *_steps(common, used.get(own), shared, wholes[0].terms)]
        if shared:
            covariances = (shared.by_engine if by_engine else shared.by_calls)(asked, wholes)
            terms, df = list(covariances), sum(shared.sizes) - 1 + calibration.SPARE_DF
            errors = (
                np.array([x.matched_to(terms).std_error for x in y]) for y in (tables, wholes)
            )
            kept = np.nan_to_num(list(covariances.values()) * _ratios(*errors).prod(axis=0))
            sharing |= {term: (x, df) for term, x in zip(terms, kept.tolist(), strict=True)}
            notes.append(_on_sharing(shared))
    found = []
    for each in zip(*parts, strict=True):
        terms = [term for table in each for term in table.terms]
        found.append(merged(each, _as_asked(terms, statistics.names)))
    notes = [*(_on_effort(common, used, nets) if common else ()), *dict.fromkeys(notes)]
    return found[:2], found[2:], sharing, notes, steps


def _steps(
    common: CommonEffort | None, used: list[int] | None, shared: Shared | None, terms: list[str]
) -> list[Step]:
    """At which effort these terms were compared, and whether they were paired."""
    effort = at_effort(common, True, terms)
    if common and used and used != [common.least] * 2:
        said = (
            "The networks had {first:,} and {second:# visit}, and were compared in {terms} at "
            "equal sample coverage ({CHAO_JOST}), with {a:,} and {b:# visit}."
        )
        first, second, a, b = map(int, (*common.efforts, *used))
        effort = step(said, terms, first=first, second=second, a=a, b=b)
    if shared is None:
        return [effort, step("For {terms}, the two networks were taken as independent.", terms)]
    said = (
        f"For {{terms}}, the {{count:# {shared.units[0].name}}} that the networks share were left "
        "out of both at once, which pairs them."
    )
    return [effort, step(said, terms, count=int(shared.count))]


@quietly
def _ratios(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Thinning may shrink what two errors share, and adds nothing to it."""
    return np.minimum(now / before, 1)


def _on_sharing(shared: Shared) -> Note:
    unit, named = shared.units[0].name, shared.units[0].net.has_names
    how = "by name" if named or unit != "node" else "by position"
    said = "The networks share {count:# unit} ({how}); each is left out of both at once."
    return Note("shared_units", said.replace("unit", unit), count=shared.count, how=how)


def _as_asked(terms: list[str], names: list[str]) -> Any:
    """The order of the terms, if each is a statistic that was named."""
    distinct = sorted(terms) == sorted(set(names))
    return [terms.index(name) for name in names] if distinct and len(terms) == len(names) else None


def _on_effort(
    common: CommonEffort, used: dict[str, list[int]], nets: Sequence[Network]
) -> list[Note]:
    unit, least = common.unit, common.least
    by_coverage = unit == "visit" and "nodes" in used and not common.visits_only
    level = [f"{{least:# {unit}}}"] * ("surveys" in used or not by_coverage)
    if by_coverage:
        level.append("equal coverage ({used[0]:,} and {used[1]:# visit})")
        level[-1] += " over nodes" * (len(level) > 1)
    template = f"Compared at {', or '.join(level)}. The first has {{efforts[0]:# {unit}}}"
    template += (
        " (coverage {coverages[0]:.1%})" * (unit != "time") + " and the second {efforts[1]:,}"
    )
    template += " ({coverages[1]:.1%})" * (unit != "time") + "; {off} keeps all."
    fields: dict[str, Any] = {
        "efforts": tuple(common.efforts),
        "coverages": tuple(common.coverages),
        "unit": unit,
    }
    fields |= {
        "least": least,
        "used": tuple(used.get("nodes", ())),
        "off": option("effort", "observed"),
    }
    notes = [Note("common_effort", template, **fields)]
    if sum(net.n_surveys > 0 for net in nets) == 1:
        notes.append(Note("surveys_unused", "Only one network has surveys, so they were not used."))
    return notes


@overload
def compare_motifs(a: Mapping[Any, Any], **options: Any) -> ByPair[Comparisons]: ...
@overload
def compare_motifs(a: object, b: object, max_nodes: int = 4, **options: Any) -> Comparisons: ...
@_of_two
@timed
def compare_motifs(
    a: Any,
    b: Any,
    max_nodes: int = 4,
    *,
    effort: str = "common",
    kind: str | None = None,
    level: float = 0.95,
    adjust: str = "holm",
    order: Any = "independent",
    rng: Seed = ANALYSIS_SEED,
) -> Comparisons:
    """Compare two motif profiles. It is `compare`, with every motif as a statistic.

    The frequencies compared are shares of all submatrices, which do not depend on size. They do
    depend on sampling: ``effort`` is as in `compare`. A dict gives each pair.

    Returns
    -------
    Comparisons
        A row for each motif, one overall ``p_value``, and the ``drivers`` of the difference.

    References
    ----------
    Le Minh, "Weak convergence of U-statistics on a row-column exchangeable matrix".

    Examples
    --------
    >>> import edgewise as ew
    >>> sparse, dense = (ew.LatentBlockModel([[p]]).sample((30, 40), rng=1) for p in (0.2, 0.4))
    >>> compare_motifs(sparse, dense).p_value < 0.001
    True
    """
    first, second = (Network.from_parts(replace(x.parts(), notes=[])) for x in _pair(a, b, kind))
    options = {"effort": effort, "level": level, "adjust": adjust, "order": order, "rng": rng}
    return compare(first, second, motifs_up_to(first.kind, max_nodes), **options)


def _pair(a: Any, b: Any, kind: str | None) -> tuple[Network, Network]:
    first, second = with_links(a, kind), with_links(b, kind)
    if first.kind != second.kind:
        raise InputError(
            f"The first network is {first.kind} and the second {second.kind}, so their statistics "
            f"mean different things. If they are of one kind, say which with {option('kind')}."
        )
    return first, second
