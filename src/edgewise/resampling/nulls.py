"""Random networks that keep something of a given one, and a statistic's values on them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgewise.budget import spend
from edgewise.errors import InputError, check_choice
from edgewise.fit.bedd import link_factors
from edgewise.models.base import Model
from edgewise.models.nulls.connectance import FITTING_DRAWS, fitted_connectance, fixed_connectance
from edgewise.models.nulls.expected import ExpectedWeights
from edgewise.models.nulls.fixed_margins import (
    Sampler,
    degrees_seconds,
    fixed_degrees,
    fixed_totals,
    stripped,
    swaps_seconds,
    totals_seconds,
)
from edgewise.network import Network, as_network, holds_several
from edgewise.notes import option
from edgewise.parallel import ANALYSIS_SEED, generator, repeat
from edgewise.resampling.leaving_out import evaluate
from edgewise.resampling.records import Records, has_counts
from edgewise.resampling.statistics import Values, is_own
from edgewise.resampling.units import Links, Shuffle, Surveys, units_of

NULLS = ("auto", "surveys", "degrees", "totals", "connectance", "shuffled", "bedd")
_NESTED_DRAWS = 50, 300  # as many as the draws, within these limits


@dataclass(frozen=True)
class Null:
    """A null hypothesis for one network. A finding must hold under each of its ways of drawing."""

    name: str
    networks: str
    """What the draws are, in words."""
    ways: Sequence[Shuffle]
    seconds: float
    """A forecast of one draw. Setting up a way already costs several."""
    calibrated: bool = False
    """Whether a draw's own null is another one, so that the plain test rejects too often."""
    independent: Null | None = None
    """For counts that may hold bursts, the null that takes them as independent."""
    given: Sequence[Network] = ()
    """Draws that the user made."""


class Draws(NamedTuple):
    """The statistics on random networks, a row for each: by each way, and others to test too."""

    ways: list[np.ndarray]
    rivals: list[np.ndarray]


def check_null(null: Any, kind: str) -> Any:
    """A null's name, a model, a fit that samples, a Network of expected weights, or a list."""
    if null is None or isinstance(null, str):
        null = check_choice("null", "auto" if null is None else null, NULLS)
        if null == "bedd" and kind != "bipartite":
            raise InputError(
                f"BEDD is a bipartite model, and this network is {kind}. Give "
                f"{option('null', 'degrees')}, or in Python a fitted model such as "
                "fit_blocks(data).model."
            )
        return null
    if hasattr(null, "null_sampler"):
        return null
    if isinstance(model := getattr(null, "model", null), Model):
        if model.kind != kind:
            raise InputError(
                f"The null model is {model.kind}, but the network is {kind}. Give a model of the "
                "network's kind, or null='degrees'."
            )
        return model
    null = list(null.values()) if holds_several(null) else null
    try:
        first = null[0] if isinstance(null, list | tuple | np.ndarray) and len(null) else ()
        if hasattr(first, "edges") or len(getattr(first, "shape", None) or np.shape(first)) == 2:
            return [as_network(x, kind) for x in null]
        return as_network(null, kind)
    except InputError as error:
        raise InputError(
            f"null must be one of {', '.join(NULLS)}; a model or fit; a matrix of expected "
            f"weights; or a list of networks. {error}"
        ) from error


def null_of(null: Any, net: Network, values: Values) -> Null:
    """What a checked ``null`` stands for. ``net`` is the network as given, with its surveys."""
    plain = values.net
    weighted = not plain.is_binary and any(is_own(x) or x.weighted for x in values.statistics.items)
    if isinstance(null, list):
        return Null("given networks", "the given networks", [], 0.0, given=null)
    if isinstance(null, Network):
        return _expected(net if weighted else stripped(net, binary=True), null)
    if hasattr(null, "null_sampler"):
        drawn = [lambda _: null.null_sampler(net)]
        return Null("fitted regression", "networks drawn from the fit", drawn, 0.0)
    if null in ("auto", "surveys"):
        units = units_of(net)
        if isinstance(units, Surveys):
            name, words = units.null
            if weighted and not net.source and units.equals is not None:
                words = "networks whose records of equal weight were swapped within each survey"
            return Null(name, words, units.shuffles(weighted), units.shuffle_seconds)
        if null == "surveys":
            raise InputError(
                "The network has no surveys to swap records within. If its file has dated records, "
                f"give {option('survey')}."
            )
        totals = null_of("totals", net, values)
        if not isinstance(units, Links):
            return totals
        words = "random networks with the same links' weights at each node"
        seconds = swaps_seconds(units.count)
        return Null(
            "swaps of equal weights", words, units.shuffles(True), seconds, independent=totals
        )
    if null in ("degrees", "shuffled"):
        name = "fixed degrees, shuffled weights" if weighted else "fixed degrees"
        way = partial(fixed_degrees, plain, weights=weighted)
        return Null(name, "random networks with the same degrees", [way], degrees_seconds(plain))
    if null == "totals":
        words, way = "random networks with the same totals", partial(fixed_totals, plain)
        return Null("fixed totals", words, [way], totals_seconds(plain))
    if null == "connectance":
        words, seconds = "random networks with the same connectance", 2e-4 + 6e-7 * net.n_links
        return Null("fixed connectance", words, [lambda _: fixed_connectance(plain)], seconds, True)
    # BEDD is drawn given the totals. Fresh nodes would add a spread that the fit has taken out.
    if null == "bedd" and not plain.is_binary:  # given its totals, it has no parameter left
        return replace(null_of("totals", net, values), name="Poisson BEDD given the totals")
    if null == "bedd":
        way = partial(fixed_degrees, plain, factors=link_factors(plain))
        name = "Bernoulli BEDD given the degrees"
        return Null(name, "draws of the BEDD model", [way], degrees_seconds(plain))
    drawn = [lambda _: partial(_from_model, null, plain)]
    return Null(type(null).__name__, "draws of the model", drawn, 0.0)


def _expected(net: Network, expected: Network) -> Null:
    """The network's units fall on pairs in proportion to the expected weights."""
    law, words = ExpectedWeights(net, expected), "random networks with the expected weights"
    weights = Records.of(net, by_survey=True).weights
    made = partial(Null, "expected weights", words, seconds=1e-4 + 3e-8 * len(law.shares))
    if net.is_binary:
        return made([lambda _: law.of_links(net.n_links - net.n_loops)])
    by_record = [lambda _: law.of_records(weights)]
    if not has_counts(net):
        return made(by_record)
    by_visit = made([lambda _: law.of_visits(int(weights.sum()))])
    return by_visit if units_of(net).name == "visit" else made(by_record, independent=by_visit)


def _from_model(model: Model, net: Network, stream: np.random.Generator) -> Network:
    """The nodes keep their names, and the attributes that the model does not draw."""
    drawn = model.sample(net.shape if net.kind == "bipartite" else net.shape[0], rng=stream)
    parts = replace(net.parts(), matrix=drawn.matrix, notes=[], surveys=None)
    return Network.from_parts(replace(parts, attributes={**net.attributes, **drawn.attributes}))


def prepared(
    null: Null, values: Values, n: int, rng: np.random.Generator
) -> Callable[[Executor | None], Draws]:
    """Take the time for ``n`` draws by each way, and give the function that makes them."""
    if given := null.given:
        values.statistics.spend(lambda own: sum(map(own.seconds, given)))
        return lambda _: Draws([evaluate(lambda x: values(stripped(x)), given)], [])
    nested = min(max(n, _NESTED_DRAWS[0]), _NESTED_DRAWS[1]) * null.calibrated
    calls, mend = n * len(null.ways) + 3 * nested, f"lower {option('n')}"
    spend((calls + nested + FITTING_DRAWS * null.calibrated) * null.seconds, mend)
    samplers = [way(rng) for way in null.ways]
    example = samplers[0](generator(ANALYSIS_SEED))  # it may be far denser than the data
    values.statistics.spend(lambda own: calls * own.seconds(example), mend)

    def draw(executor: Executor | None) -> Draws:
        run = partial(repeat, rng=rng, executor=executor, label="Draws")
        found = [np.array(run(partial(_on_draw, values, x), n)) for x in samplers]
        if not nested:
            return Draws(found, [])
        again = run(partial(_draw_and_redraw, values, fitted_connectance(values.net, rng)), nested)
        return Draws(found, [_calibrated(found[0], np.array(again))])

    return draw


def _on_draw(values: Values, sampler: Sampler, stream: np.random.Generator) -> np.ndarray:
    return values(sampler(stream))


def _draw_and_redraw(values: Values, sampler: Sampler, stream: np.random.Generator) -> np.ndarray:
    """The values on a draw, and on two draws from that draw's own null."""
    first = sampler(stream)
    again = fixed_connectance(first)
    return np.array([values(net) for net in (first, again(stream), again(stream))])


def _calibrated(draws: np.ndarray, nested: np.ndarray) -> np.ndarray:
    """The draws, moved and widened to lie as a web from the null lies from its own null's mean.

    Fixed connectance keeps the totals only on average, so a draw's own null is another one, and
    the plain test rejects its draws too often. This is a double bootstrap of the mean and spread,
    from webs that have about the totals of the data.
    """
    first, second, third = np.ma.masked_invalid(nested).transpose(1, 0, 2)
    gaps, values = first - (second + third) / 2, np.ma.masked_invalid(draws)
    variance = gaps.var(axis=0) - ((second - third) ** 2).mean(axis=0) / 4
    ratio = np.sqrt(np.ma.filled(variance / values.var(axis=0), 1).clip(1))
    mean = np.ma.filled(values.mean(axis=0), np.nan)
    return mean + np.ma.filled(gaps.mean(axis=0), 0) + (draws - mean) * ratio
