"""Is there structure beyond the degrees? Tests of a statistic against a null model."""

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
from edgewise.inference.estimates import One
from edgewise.measures.catalogue import Index
from edgewise.models.base import Model
from edgewise.models.nulls.fixed_margins import is_counts, stripped
from edgewise.network import Network, as_network
from edgewise.notes import Note
from edgewise.parallel import ANALYSIS_SEED, Seed, streams
from edgewise.resampling.nulls import check_null, null_of, prepared
from edgewise.resampling.statistics import Statistics, Values, is_many, is_own
from edgewise.results import Listed, Result, Row, Table, row, some


@dataclass(frozen=True, repr=False, eq=False)
class NullTest(Result):
    """A statistic beside its distribution under a null model.

    ``estimate`` is the observed value and ``draws`` are the null values. ``effect_size`` is their
    distance in null standard deviations. ``p_adjusted`` allows for the other statistics tested in
    the same call.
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

    @property
    def z_score(self) -> float:
        """Another name for ``effect_size``."""
        return self.effect_size

    def rows(self) -> list[Row]:
        names = ("p_value", "null_mean", "null_sd", "effect_size", "p_adjusted")
        more = {name: getattr(self, name) for name in names}
        return [row(self.term, self.estimate, method=self.method, **more)]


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
    null: str | Model | None = None,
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
        "degrees" (or "shuffled") keeps each node's number of links, and shuffles any weights among
        the links. "totals" keeps each node's total count. "connectance" keeps the numbers of
        links and of visits, as R's vaznull does. "bedd" samples the fitted BEDD, given
        each node's total. A model, or a fit, is sampled at the size of the data. The default is
        "degrees", but "totals" for a statistic that reads the counts of a bipartite table.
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
    if null == "connectance":
        said = (
            "This null keeps the totals only on average, which makes real and random webs alike "
            "look unusual. The p-value corrects for that. null_mean and effect_size are "
            "uncorrected, as with R's vaznull."
        )
        notes.append(Note("calibrated_null", said))
    statistics, net = Statistics.of(statistic, net.kind, binary), stripped(net, binary=binary)
    statistics.spend(lambda own: own.seconds(net))
    choices = ["degrees", "totals"] if null is None else [null]
    nulls = choices[:1] * len(statistics.items)
    if null is None and net.kind == "bipartite" and is_counts(net) and not net.is_binary:
        nulls = ["totals" if _reads_weights(net, x) else "degrees" for x in statistics.each()]
    runs = []
    for chosen, stream in zip(choices, streams(rng, 2), strict=False):
        if places := [at for at, own in enumerate(nulls) if own == chosen]:
            values = Values(statistics.only(places), net)
            own = null_of(chosen, net, values)
            runs.append((places, values, own.name, prepared(own, net, values, n, stream)))
    tests: list[tuple[int, NullTest]] = []
    for places, values, method, draw in runs:
        draws, rivals = draw(executor)
        each = (p_values.monte_carlo_p(values.observed, x, alternative) for x in (draws, *rivals))
        numbers = zip(values.observed.tolist(), draws.T, np.max(list(each), axis=0), strict=True)
        for term, at, found in zip(values.terms, values.owners, numbers, strict=True):
            tests.append((places[at], _test(term, *found, alternative, method, notes)))
    ordered = [test for _, test in sorted(tests, key=lambda x: x[0])]
    single = not is_many(statistic) and [x.term for x in ordered] == statistics.names
    return ordered[0] if single else _table(ordered, adjust, notes)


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


def _table(tests: Sequence[NullTest], adjust: str, notes: list[Note]) -> Table[NullTest]:
    kept: list[NullTest] = []
    constant: dict[str, list[str]] = {}
    for test in tests:
        if _is_constant(test):
            constant.setdefault(test.method, []).append(test.term)
        else:
            kept.append(test)
    template = (
        "Left out of the table and the adjustment, as constant under the null ({null}): {terms}."
    )
    notes += [Note("constant", template, null=k, terms=some(x, 20)) for k, x in constant.items()]
    notes += [note for test in kept for note in test.notes]
    adjusted = p_values.adjust([test.p_value for test in kept], adjust).tolist()
    items = [replace(test, p_adjusted=p) for test, p in zip(kept, adjusted, strict=True)]
    return Listed(items, tuple(dict.fromkeys(notes)))
