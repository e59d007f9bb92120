"""Is there more structure than chance would give? Tests of a statistic against a null model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from edgewise.analysis import ByNetwork, analysis, timed
from edgewise.errors import InputError, check_choice, check_draws
from edgewise.fit.graph import loops_left_out
from edgewise.inference import p_values
from edgewise.inference.definitions import defined
from edgewise.inference.estimates import One
from edgewise.intervals.estimates import a_test
from edgewise.measures.catalogue import Index
from edgewise.methods import Step, step
from edgewise.models.base import Model
from edgewise.models.nulls.fixed_margins import stripped
from edgewise.network import Network, as_network
from edgewise.notes import Note, coded, option, without
from edgewise.parallel import ANALYSIS_SEED, Seed, streams
from edgewise.resampling.nulls import Draws, Null, check_null, null_of, prepared
from edgewise.resampling.statistics import Statistics, Values, is_many, is_own
from edgewise.resampling.units import has_effort
from edgewise.results import Listed, Result, Row, Table, row, some
from edgewise.sources import looks_like_correlations

_ALPHA = 0.05


@dataclass(frozen=True, repr=False, eq=False)
class NullTest(Result):
    """A statistic beside its distribution under a null model.

    ``estimate`` is the observed value and ``draws`` are the null values. ``effect_size`` is their
    distance in null standard deviations. ``p_adjusted`` allows for the other statistics tested in
    the same call. For counts that may hold bursts, ``independent`` is the same test if each count
    were independent, as R's null models take it to be.
    """

    term: str
    estimate: float
    draws: np.ndarray
    null_mean: float
    null_sd: float
    effect_size: float
    p_value: float
    p_adjusted: float | None
    alternative: str
    method: str
    notes: tuple[Note, ...] = ()
    against: str = "random networks"
    """What the draws are, in words."""
    independent: NullTest | None = None

    @property
    def p_independent(self) -> float | None:
        """The p-value if each count were independent; None where that is not in question."""
        return self.independent.p_value if self.independent else None

    @property
    def needs_dates(self) -> bool:
        """Whether a table of counts leaves this open, since bursts alone could explain it."""
        if self.independent is None or _is_constant(self.independent):
            return False
        return _is_constant(self) or self.independent.p_value <= _ALPHA < self.p_value

    def beside(self) -> Row:
        """The columns for independent counts."""
        if (other := self.independent) is None:
            return {}
        return {"p_independent": other.p_value, "z_independent": other.effect_size}

    @property
    def z_score(self) -> float:
        """Another name for ``effect_size``."""
        return self.effect_size

    def rows(self) -> list[Row]:
        names = ("p_value", "null_mean", "null_sd", "effect_size", "p_adjusted")
        more = {name: getattr(self, name) for name in names}
        return [row(self.term, self.estimate, method=self.method, **more, **self.beside())]


@overload
def null_test(
    data: Mapping[Any, Any], statistic: Any, *args: Any, **options: Any
) -> ByNetwork[Any]: ...
@overload
def null_test(data: object, statistic: One, *args: Any, **options: Any) -> NullTest: ...
@overload
def null_test(data: object, statistic: object, *args: Any, **options: Any) -> Table[NullTest]: ...
@analysis
@timed
def null_test(
    data: Any,
    statistic: Any,
    null: Any = None,
    *,
    n: int = 999,
    alternative: str = "two-sided",
    binary: bool = False,
    adjust: str = "holm",
    rng: Seed = ANALYSIS_SEED,
    executor: Executor | None = None,
    kind: str | None = None,
) -> NullTest | Table[NullTest]:
    """Compare a statistic with its values on ``n`` random networks.

    Parameters
    ----------
    statistic
        As in `estimate`. Several values give a table, which leaves out, and names, any that the
        null holds constant.
    null
        By default ("auto"), one that suits how the network was collected. With surveys that is
        "surveys": records swap partners within each survey. On a table of counts, a statistic that
        reads them is tested by swaps among links of equal weight, which bursts of visits cannot
        reject; or by "totals" if they were declared independent. Sightings are swapped between
        groups, and series shifted in time. Anything else gets "degrees".

        "degrees" (or "shuffled") keeps each node's number of links, and shuffles any weights among
        the links. "totals" keeps each node's total count. "connectance" keeps the numbers of
        links and of visits, as R's vaznull does. "bedd" samples the fitted BEDD, given each node's
        total. A model, or a fit, is sampled at the size of the data. A matrix gives each pair's
        expected weight, up to a factor. A list of networks is taken as the draws themselves.
    alternative
        "two-sided", "greater" or "less": where the observed value would lie.
    binary
        Test presence alone.
    adjust
        "holm", "bh" or "none", for ``p_adjusted`` when there are several statistics.
    max_seconds
        Refuse draws that are forecast to take longer than this on one core.

    Returns
    -------
    NullTest, or a Table of them
        One has the observed ``estimate``, ``null_mean``, ``effect_size``, ``p_value`` and
        ``draws``.

    References
    ----------
    Besag and Clifford (1989), "Generalized Monte Carlo significance tests". Patefield (1981), "An
    efficient method of generating random R x C tables with given row and column totals".

    Examples
    --------
    >>> two_modules = np.kron(np.eye(2), np.ones((4, 5)))
    >>> null_test(two_modules, "butterfly", alternative="greater", n=99).p_value
    0.01
    """
    check_choice("alternative", alternative, p_values.ALTERNATIVES)
    check_choice("adjustment", adjust, p_values.ADJUSTMENTS)
    n, given = check_draws(n), as_network(data, kind)
    null, net, notes = check_null(null, given.kind), stripped(given), loops_left_out(given)
    if net.n_links == 0:
        raise InputError("The network has no links between distinct nodes, so nothing to test.")
    if not binary and not net.is_binary and isinstance(null, Model) and _is_binary(null):
        binary = True
        notes.append(
            Note("presence_only", "Tested presence alone, since the model has no weights.")
        )
    if _is(null, "connectance"):
        said = (
            "This null keeps the totals only on average, which makes real and random webs alike "
            "look unusual. The p-value corrects for that. null_mean and effect_size are "
            "uncorrected, as with R's vaznull."
        )
        notes.append(Note("calibrated_null", said))
    statistics, net = Statistics.of(statistic, net.kind, binary), stripped(net, binary=binary)
    statistics.check(given)
    statistics.spend(lambda own: own.seconds(net))
    runs, choices = [], [(null, np.ones(len(statistics.items), bool))]
    if given.n_surveys and (_is(null, "surveys") or _is(null, "auto")):
        reads = np.array([is_own(x) or x.weighted for x in statistics.items])
        choices = [(null, ~reads), (null, reads)]
    elif _is(null, "auto") and not given.source:
        _ask_of_correlations(given)
        reads = np.array([has_effort(net) and _reads_weights(net, x) for x in statistics.each()])
        choices = [("degrees", ~reads), (null, reads)]
    for (chosen, marks), stream in zip(choices, streams(rng, 2), strict=False):
        if places := np.flatnonzero(marks).tolist():
            values = Values(statistics.only(places), net)
            own = null_of(chosen, given, values)
            each = [own, own.independent] if own.independent else [own]
            runs.append((places, values, each, [prepared(x, values, n, stream) for x in each]))
    tests: list[tuple[int, NullTest]] = []
    steps = defined(statistics, given)
    for places, values, each, draws in runs:
        found = _tests(values, each, [draw(executor) for draw in draws], alternative, notes)
        steps += _steps(found, each[0])
        tests += zip((places[at] for at in values.owners), found, strict=True)
    ordered = [test for _, test in sorted(tests, key=lambda x: x[0])]
    single = not is_many(statistic) and [x.term for x in ordered] == statistics.names
    if single:
        return replace(ordered[0], notes=(*ordered[0].notes, *_on_bursts(ordered))).with_steps(
            *steps
        )
    return _table(ordered, adjust, notes, steps)


def _steps(tests: Sequence[NullTest], null: Null) -> list[Step]:
    """What these tests were made against."""
    said = "The {test} of {terms} used {n:,} {networks}"
    said += " (null model: {name})" * (not null.given)
    if null.ways[1:]:
        said += (
            "; it had to hold with weights kept by either end of a link, with so many draws each"
        )
    if null.calibrated:
        said += ", and its p-value was calibrated by a double bootstrap"
    if null.independent:
        said += (
            ". As counts may come in bursts, it had to hold also against {n:,} {others}, which "
            "alone give the p-value for independent counts"
        )
    fields: dict[str, Any] = {"n": len(tests[0].draws), "name": null.name}
    fields["networks"] = null.networks.removeprefix("the ")
    fields["others"] = null.independent and null.independent.networks
    made = [x.term for x in tests if not np.isnan(x.p_value)]
    return [
        step(said + ".", made, test=a_test(tests[0].alternative), **fields),
        step(
            "Without dates, these counts cannot tell structure in {terms} from bursts.",
            [x.term for x in tests if x.needs_dates],
        ),
    ]


def _ask_of_correlations(net: Network) -> None:
    if coded(net.notes, "correlations") or looks_like_correlations(net.matrix, net.kind):
        raise InputError(
            "Which null is meant? These weights look like correlations, and two series that are "
            "each like a third are like each other, so even pure noise looks clustered and modular "
            "beside rewired networks. To ask whether there is more than noise, start from the "
            f"series ({option('series', True)}, or Network.from_series). To compare with rewired "
            f"networks all the same, give {option('null', 'degrees')}."
        )


def _is(null: Any, name: str) -> bool:
    return isinstance(null, str) and null == name


def _tests(
    values: Values, nulls: list[Null], draws: list[Draws], alternative: str, notes: list[Note]
) -> list[NullTest]:
    """A test of each term, which must hold under all the draws. It shows the nearest way's."""
    (null, *others), (own, *more) = nulls, draws
    beside = _tests(values, others, more, alternative, []) if others else None
    p = p_values.under_all(values.observed, [x for each in draws for x in each.ways], alternative)
    for rival in own.rivals:
        p = np.maximum(p, p_values.monte_carlo_p(values.observed, rival, alternative))
    nearest = np.argmax(
        [p_values.monte_carlo_p(values.observed, x, alternative) for x in own.ways], 0
    )
    found = []
    for at, (term, value) in enumerate(zip(values.terms, values.observed.tolist(), strict=True)):
        test = _test(
            term, value, own.ways[nearest[at]][:, at], p[at], alternative, null.name, notes
        )
        test = replace(test, against=null.networks, independent=beside[at] if beside else None)
        if test.needs_dates:
            own_notes = tuple(without(test.notes, "constant_draws"))
            test = replace(test, method=f"needs dates ({null.name})", notes=own_notes)
        found.append(test)
    return found


def _on_bursts(tests: Sequence[NullTest]) -> list[Note]:
    said = (
        "p_value allows for visits that came in bursts. p_independent and z_independent take each "
        "visit as independent, as R does; if they were, give {declared}."
    )
    notes = [Note("independent", said, declared=option("counts", "independent"))]
    if unsettled := [x.term for x in tests if x.needs_dates]:
        said = (
            "The test of {terms} needs dates ({survey}): a table of counts cannot tell this "
            "structure from bursts. So a large p_value is no sign that it is absent."
        )
        notes.insert(
            0, Note("needs_dates", said, terms=some(unsettled, 20), survey=option("survey"))
        )
    return notes if any(x.independent for x in tests) else []


def _is_binary(model: Model) -> bool:
    return (getattr(model, "family", None) or model.grid(8).family) == "bernoulli"


def _reads_weights(net: Network, statistic: Statistics) -> bool:
    """A function cannot say whether it reads weights, so it is tried with other ones."""
    (item,) = statistic.items
    if not is_own(item) and not item.weighted:
        return False
    if isinstance(item, Index):
        return True
    values, parts = Values(statistic, net), net.parts()
    tripled = Network.from_parts(replace(parts, matrix=net.matrix.astype(float) * 3, surveys=None))
    try:
        with np.errstate(all="ignore"):
            others = [values(other) for other in (stripped(net, binary=True), tripled)]
    except Exception:  # it worked on the real weights, so it needs them
        return True
    return not np.allclose(others, values.observed, rtol=1e-9, atol=0, equal_nan=True)


def _test(
    term: str,
    observed: float,
    draws: np.ndarray,
    p_value: float,
    alternative: str,
    method: str,
    notes: list[Note],
) -> NullTest:
    notes = list(notes)
    finite = draws[np.isfinite(draws)]
    scale = float(np.abs(finite).max(initial=0)) or 1.0  # so that squares do not overflow
    mean = float(np.mean(finite / scale)) * scale if len(finite) else np.nan
    spread = float(np.std(finite / scale, ddof=1)) * scale if len(finite) > 1 else np.nan
    if np.isnan(observed):
        template = "{term} is undefined on this network (0/0, or too few nodes): no test."
        notes.append(Note("undefined", template, term=term))
    elif undefined := int(np.isnan(draws).sum()):
        template = "{term} is undefined in {draws:# draw}, which are left out."
        notes.append(Note("undefined_draws", template, term=term, draws=undefined))
    if spread <= p_values.TIE_TOLERANCE * scale:
        spread = 0.0
        template = "{term} is the same in every draw ({null}), so it has no effect size."
        notes.append(Note("constant_draws", template, term=term, null=method))
    return NullTest(
        term=term,
        estimate=float(observed),
        draws=draws,
        null_mean=mean,
        null_sd=spread,
        effect_size=(float(observed) - mean) / spread if spread else np.nan,
        p_value=float(p_value),
        p_adjusted=None,
        alternative=alternative,
        method=method,
        notes=tuple(notes),
    )


def _is_constant(test: NullTest) -> bool:
    """Whether the data and all draws share one value. That treats them alike, so levels hold."""
    tails = (p_values.monte_carlo_p(test.estimate, test.draws, x) for x in ("greater", "less"))
    return all(p == 1 for p in tails)


def _table(
    tests: Sequence[NullTest], adjust: str, notes: list[Note], steps: list[Step]
) -> Table[NullTest]:
    kept: list[NullTest] = []
    constant: dict[str, list[str]] = {}
    for test in tests:
        if _is_constant(test) and not test.needs_dates:
            constant.setdefault(test.method, []).append(test.term)
        else:
            kept.append(test)
    template = (
        "Left out of the table and the adjustment, as constant under the null ({null}): {terms}."
    )
    notes += [Note("constant", template, null=k, terms=some(x, 20)) for k, x in constant.items()]
    notes += [*(note for test in kept for note in test.notes), *_on_bursts(kept)]
    possible = [np.nan if _is_constant(test) else test.p_value for test in kept]
    adjusted = np.maximum(
        np.nan_to_num(p_values.adjust(possible, adjust)), [x.p_value for x in kept]
    ).tolist()
    items = [replace(test, p_adjusted=p) for test, p in zip(kept, adjusted, strict=True)]
    found = Listed(items, tuple(dict.fromkeys(notes)))
    return found.with_steps(*steps, *p_values.adjustment(possible, adjust))
