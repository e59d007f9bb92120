"""Random networks that keep something of a given one, and a statistic's values on them."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgewise.budget import spend
from edgewise.errors import InputError, check_choice, described
from edgewise.fit.bedd import link_factors
from edgewise.models.base import Model
from edgewise.models.nulls.connectance import fitted_connectance, fixed_connectance
from edgewise.models.nulls.fixed_margins import (
    Sampler,
    degrees_seconds,
    fixed_degrees,
    fixed_totals,
    totals_seconds,
)
from edgewise.network import Network
from edgewise.notes import option
from edgewise.parallel import ANALYSIS_SEED, generator, repeat
from edgewise.resampling.statistics import Values, is_own

NULLS = ("degrees", "totals", "connectance", "shuffled", "bedd")
_NESTED_DRAWS = 50, 300  # as many as the draws, within these limits


@dataclass(frozen=True)
class Null:
    """A null hypothesis for one network. Setting up a sampler already costs several draws."""

    name: str
    sampler: Callable[[np.random.Generator], Sampler]
    seconds: float
    """A forecast of one draw."""
    calibrated: bool = False
    """Whether a draw's own null is another one, so that the plain test rejects too often."""


class Draws(NamedTuple):
    """The statistics on random networks, a row for each; and any others to test against too."""

    values: np.ndarray
    rivals: list[np.ndarray]


def check_null(null: Any, kind: str) -> Any:
    """A null's name, a model, or None."""
    if null is None:
        return None
    if isinstance(null, str):
        if check_choice("null", null, NULLS) == "bedd" and kind != "bipartite":
            raise InputError(
                f"BEDD is a bipartite model, and this network is {kind}. Give "
                f"{option('null', 'degrees')}, or in Python a fitted model such as "
                "fit_blocks(data).model."
            )
        return null
    model = getattr(null, "model", null)
    if not isinstance(model, Model):
        raise InputError(
            f"null must be a model or one of: {', '.join(NULLS)}; got {described(null)}."
        )
    if model.kind != kind:
        raise InputError(
            f"The null model is {model.kind}, but the network is {kind}. Give a model of the "
            "network's kind, or null='degrees'."
        )
    return model


def null_of(null: Any, net: Network, values: Values) -> Null:
    """What a checked ``null`` argument stands for."""
    if null in ("degrees", "shuffled"):
        items = values.statistics.items
        weights = not net.is_binary and any(is_own(x) or x.weighted for x in items)
        name = "fixed degrees, shuffled weights" if weights else "fixed degrees"
        return Null(name, partial(fixed_degrees, net, weights=weights), degrees_seconds(net))
    if null == "totals":
        return Null("fixed totals", partial(fixed_totals, net), totals_seconds(net))
    if null == "connectance":
        seconds = 2e-4 + 5e-7 * net.n_links
        return Null("fixed connectance", lambda _: fixed_connectance(net), seconds, calibrated=True)
    # BEDD is drawn given the totals. Fresh nodes would add a spread that the fit has taken out.
    if null == "bedd" and not net.is_binary:  # given its totals, it has no parameter left
        return replace(null_of("totals", net, values), name="Poisson BEDD given the totals")
    if null == "bedd":
        sampler = partial(fixed_degrees, net, factors=link_factors(net))
        return Null("Bernoulli BEDD given the degrees", sampler, degrees_seconds(net))
    return Null(type(null).__name__, lambda _: partial(_from_model, null, net), 0.0)


def _from_model(model: Model, net: Network, stream: np.random.Generator) -> Network:
    """The nodes keep their names, and the attributes that the model does not draw."""
    drawn = model.sample(net.shape if net.kind == "bipartite" else net.shape[0], rng=stream)
    parts = replace(net.parts(), matrix=drawn.matrix, notes=[], surveys=None)
    return Network.from_parts(replace(parts, attributes={**net.attributes, **drawn.attributes}))


def prepared(
    null: Null, net: Network, values: Values, n: int, rng: np.random.Generator
) -> Callable[[Executor | None], Draws]:
    """Take the time for ``n`` draws, and give the function that makes them."""
    nested = min(max(n, _NESTED_DRAWS[0]), _NESTED_DRAWS[1]) * null.calibrated
    calls, mend = n + 3 * nested, f"lower {option('n')}"
    spend(calls * null.seconds, mend)
    sampler = null.sampler(rng)
    example = sampler(generator(ANALYSIS_SEED))  # it may be far denser than the data
    values.statistics.spend(lambda own: calls * own.seconds(example), mend)

    def draw(executor: Executor | None) -> Draws:
        run = partial(repeat, rng=rng, executor=executor, label="Draws")
        found = np.array(run(lambda stream: values(sampler(stream)), n))
        if not nested:
            return Draws(found, [])
        again = run(partial(_draw_and_redraw, values, fitted_connectance(net, rng)), nested)
        return Draws(found, [_calibrated(found, np.array(again))])

    return draw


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
