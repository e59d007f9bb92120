"""Intervals that hold when edges depend on each other along an order.

Dependence does two things that leaving out nodes cannot see. It adds variance between pairs that
share no node, and it biases patterns whose pairs can lie side by side in the order. Both are
measured on networks simulated from the fitted block model, with and without the dependence.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgewise.errors import InputError
from edgewise.fit.dependence import fit_dependence
from edgewise.fit.screen import node_order
from edgewise.models.composite_sbm import CompositeSBM
from edgewise.orders import CustomOrder, as_order
from edgewise.parallel import Seed, chunked_map, generator, streams
from edgewise.ustats.estimates import Estimate, Estimates, estimate_all
from edgewise.ustats.kernels import Statistic
from edgewise.ustats.means import Means
from edgewise.ustats.values import point_values

_MOST_DRAWS, _FEWEST_DRAWS, _SECONDS = 80, 6, 1.0
_DRAWS_A_JACKKNIFE = 6


class _Simulated(NamedTuple):
    """For each statistic: its mean, its variance, and what the jackknife makes of the variance."""

    mean: np.ndarray
    variance: np.ndarray
    seen: np.ndarray


def _draw(
    model: CompositeSBM, statistics: Sequence[Statistic], job: tuple[int, np.random.Generator]
) -> np.ndarray:
    assert isinstance(model.labels, np.ndarray)
    net = model.sample(len(model.labels), job[1])
    if job[0] % _DRAWS_A_JACKKNIFE:
        return np.array([point_values(net, statistics), np.full(len(statistics), np.nan)])
    return np.array([(x.estimate, x.std_error**2) for x in estimate_all(net, statistics)]).T


def _simulate(
    model: CompositeSBM, statistics: Sequence[Statistic], draws: int, rng: Seed
) -> _Simulated:
    jobs = enumerate(streams(rng, draws))
    found = chunked_map(partial(_draw, model, statistics), jobs, label="Simulating dependence")
    values, seen = np.ma.masked_invalid(found).transpose(1, 0, 2)
    moments = (values.mean(axis=0), values.var(axis=0, ddof=1), seen.mean(axis=0))
    return _Simulated(*(np.ma.filled(x, np.nan) for x in moments))


def widen(
    found: Estimates, means: Means, statistics: Sequence[Statistic], order: Any, rng: Seed
) -> Estimates:
    """``found`` with intervals that hold under a composite graphon with this order."""
    net, random, order = means.net, generator(rng), as_order(order)
    if net.kind != "undirected":
        raise InputError(f"order= is for undirected networks, but this one is {net.kind}.")
    fit = fit_dependence(net, order, max_lag=1, rng=random)
    assert isinstance(fit.model, CompositeSBM)
    own = isinstance(order, CustomOrder)
    labels = fit.labels if own else fit.labels[node_order(net).permutation]
    persistence = float(np.clip(np.nan_to_num(fit.estimate), -1, 0.995))
    blocks = partial(CompositeSBM, fit.model.probabilities, labels=labels)
    tied = blocks(order=order, persistence=persistence, lags=fit.lag_weights or (1.0,))
    draws = int(np.clip(_SECONDS / max(means.plan.seconds, 1e-9), _FEWEST_DRAWS, _MOST_DRAWS))
    with np.errstate(all="ignore"):
        with_chain = _simulate(tied, statistics, draws, random)
        without = _simulate(blocks(), statistics, max(draws // 2, _FEWEST_DRAWS), random)
    unseen = (with_chain.variance - without.variance) - (with_chain.seen - without.seen)
    moments = zip(found, with_chain.mean, without.mean, np.fmax(unseen, 0), strict=True)
    widened = [_widened(*x, draws - 1, f"{order.name} order") for x in moments]
    with np.errstate(all="ignore"):
        growth = np.array([a.std_error for a in widened]) / [b.std_error for b in found]
    covariance = found.covariance * np.outer(*[np.where(np.isfinite(growth), growth, 1.0)] * 2)
    np.fill_diagonal(covariance, [x.std_error**2 for x in widened])
    note = (
        f"The intervals are widened for edges that depend on each other along the {order.name} "
        f"order (persistence {fit.estimate:.2g}). The estimates are as they would be without it."
    )
    return replace(found, items=tuple(widened), covariance=covariance, notes=(*found.notes, note))


def _widened(
    found: Estimate, tied: float, free: float, unseen: float, draws: int, label: str
) -> Estimate:
    """Both effects are carried over on the interval's scale, so as shares of the statistic."""
    interval = found.interval
    if interval is None:
        return found
    scale, method = interval.scale, f"{found.method}, {label}"
    bias = scale.forward(tied) - scale.forward(free)
    if not math.isfinite(bias):  # the simulated networks never show this pattern
        return replace(found, method=method)
    extra, slope = math.sqrt(unseen) * scale.slope(tied), scale.slope(found.estimate)
    own = (found.std_error * slope) ** 2
    scatter = own**2 / interval.df + extra**4 / draws
    wider = replace(
        interval,
        below=math.hypot(interval.below, extra),
        above=math.hypot(interval.above, extra),
        df=(own + extra**2) ** 2 / scatter if scatter else interval.df,
        bias=bias,
    )
    error = math.hypot(found.std_error, extra / slope)
    return found.with_interval(wider, std_error=error, method=method)
