"""Intervals that hold when edges depend on each other along an order.

Dependence does two things that leaving out nodes cannot see. It adds variance between pairs that
share no node, and it biases patterns whose pairs can lie side by side in the order. Both are
measured on networks simulated from the fitted block model.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from edgewise.errors import InputError
from edgewise.fit.blocks.search import OrderedGraph
from edgewise.fit.dependence.persistence import fit_persistence
from edgewise.fit.dependence.sequence import EdgeSequence
from edgewise.fit.dependence.variance import unseen_variance
from edgewise.intervals.estimates import Estimates
from edgewise.intervals.limits import Intervals
from edgewise.methods import step
from edgewise.models.chain.composite_sbm import CompositeSBM
from edgewise.network import Network
from edgewise.notes import Note, option
from edgewise.orders import Order
from edgewise.parallel import ANALYSIS_SEED, Seed, generator, repeat
from edgewise.ustats.estimates import point_values, request_for
from edgewise.ustats.kernels import AttributeKernel, Statistic
from edgewise.ustats.leave_out import NodesLeftOut
from edgewise.ustats.means import Means

_MOST_DRAWS, _FEWEST_DRAWS, _LINKS_A_ROUND = 200, 8, 2_000_000
_MOST_ROUNDS, _MOST_LINKS = 16, 30_000_000
_PRECISION = 0.008
"""Simulation stops when its error in every bias is under this share of the interval's width."""


def widen(
    found: Estimates, net: Network, statistics: Sequence[Statistic], order: Order, rng: Seed
) -> Estimates:
    """``found`` with intervals that hold under a composite graphon with this order."""
    if net.kind != "undirected":
        raise InputError(
            f"{option('order')} is for undirected networks, but this one is {net.kind}."
        )
    if any(isinstance(kernel, AttributeKernel) for x in statistics for kernel in x.kernels):
        raise InputError("order= simulates networks, which lack the attribute that a kernel reads.")
    starts, random = generator(ANALYSIS_SEED), generator(rng)  # one network, one fitted model
    blocks = OrderedGraph.of(net, order).least_squares(None, order, starts)[0]
    sequence = EdgeSequence(blocks, order, starts)
    chain = fit_persistence(sequence, 0.95)
    free = CompositeSBM(blocks.shares, labels=blocks.labels)
    persistence = min(chain.for_model, 0.995)
    tied = CompositeSBM(
        blocks.shares, None, order, persistence, labels=blocks.labels, lags=chain.lags
    )
    size = net.n_links + net.shape[0]
    draws = int(np.clip(_LINKS_A_ROUND // size, _FEWEST_DRAWS, _MOST_DRAWS))
    drawn: list[list[np.ndarray]] = [[], []]
    with np.errstate(all="ignore"):
        unseen = unseen_variance(sequence, chain).overall
        extras = np.sqrt(unseen * _edge_noise(free, statistics, max(draws // 2, 2), random))
        for _ in range(np.clip(_MOST_LINKS // (draws * size), 1, _MOST_ROUNDS)):
            for model, values in zip((tied, free), drawn, strict=True):
                draw = partial(_values, model, statistics)
                values += repeat(draw, draws, random, label="Simulating dependence")
            biased, unbiased = (_means(free, np.array(values)) for values in drawn)
            widened, precise = _widened(found.intervals, biased, unbiased, extras)
            if precise:
                break
    template = (
        "The intervals are widened for edges that depend on each other along the {order} order "
        "(persistence {persistence:.2g}). The estimates are as they would be without it."
    )
    note = Note("widened", template, order=order.name, persistence=chain.estimate)
    each = zip(found.method, widened.exist.tolist(), strict=True)
    methods = [f"{x}, {order.name} order" if has else x for x, has in each]
    said = (
        "The intervals were widened, by simulation from a fitted block model, for edges that "
        "depend on each other along the {order} order ({WU})."
    )
    found = found.with_steps(step(said, order=order.name))
    return replace(found.changed(widened, methods), notes=(*found.notes, note))


def _sample(model: CompositeSBM, rng: np.random.Generator) -> Network:
    assert isinstance(model.labels, np.ndarray)
    return model.sample(len(model.labels), rng)


def _values(
    model: CompositeSBM, statistics: Sequence[Statistic], rng: np.random.Generator
) -> np.ndarray:
    """The statistics of one sample, and last its number of links."""
    net = _sample(model, rng)
    return np.append(point_values(net, statistics), net.n_links)


def _means(model: CompositeSBM, drawn: np.ndarray) -> np.ndarray:
    """Each statistic's mean and its standard error, with the links as a control variate."""
    values, links = np.ma.masked_invalid(drawn[:, :-1]), drawn[:, -1]
    sizes = np.bincount(np.asarray(model.labels))
    expected = (sizes @ model.probabilities @ sizes - sizes @ model.probabilities.diagonal()) / 2
    if links.var():
        slopes = (values * (links - links.mean())[:, None]).mean(axis=0) / links.var()
        values = values - np.outer(links - expected, slopes)
    moments = values.mean(axis=0), values.std(axis=0, ddof=2) / math.sqrt(len(links))
    return np.ma.filled(np.ma.column_stack(moments), np.nan)


def _edge_noise(
    model: CompositeSBM, statistics: Sequence[Statistic], draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Each statistic's variance given the labels, or a little more.

    Every pair's noise reaches the influences of at least two nodes. So each sample measures that
    variance once for each node, where the statistic itself would measure it once in all.
    """
    total, squares = np.zeros(()), np.zeros(())
    for _ in range(draws):
        request = request_for(_sample(model, rng), statistics, "asymptotic")
        left_out = NodesLeftOut(request.statistics, Means(request))
        left_out.asymptotic_variance()
        influences = np.zeros((len(statistics), request.sizes[0]))
        defined = [x in request.statistics for x in statistics]
        influences[defined] = np.nan_to_num(left_out.influences[0], posinf=0, neginf=0)
        total, squares = total + influences, squares + (influences**2).sum(axis=1)
    return np.maximum(squares - (total**2).sum(axis=1) / draws, 0) / (draws - 1) / 2


def _widened(
    found: Intervals, tied: np.ndarray, free: np.ndarray, extra: np.ndarray
) -> tuple[Intervals, bool]:
    """The wider intervals, and whether the simulation was precise enough for them.

    Both effects are carried over on an interval's scale, so as shares of the statistic. A bias
    counts as far as it exceeds twice its Monte Carlo error. Where the simulated networks never show
    a pattern, its interval stays as it is.
    """
    scale = found.scale
    gap = scale.forward(tied[:, 0]) - scale.forward(free[:, 0])
    shown = np.isfinite(gap) & found.exist
    noise = np.hypot(*(np.nan_to_num(x[:, 1]) * scale.slope(x[:, 0]) for x in (tied, free)))
    bias = np.where(shown, np.sign(gap) * np.maximum(np.abs(gap) - 2 * noise, 0), 0)
    error = np.where(shown, extra * scale.slope(free[:, 0]) / scale.slope(found.estimate), 0)
    wider = found.widened(error).allowing(bias)
    width = 2 * (wider.below + wider.above) + np.abs(bias)
    return wider, bool((~shown | (np.abs(gap) <= noise) | (noise <= _PRECISION * width)).all())
