"""Fit the bipartite expected degree distribution (BEDD) model by its moments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import log, prod
from typing import Any

import numpy as np

from edgewise.analysis import analysis, timed
from edgewise.budget import spend
from edgewise.errors import InputError, check_choice, check_level
from edgewise.intervals.estimates import Estimates
from edgewise.methods import step
from edgewise.models.bipartite.cells import FAMILIES
from edgewise.models.bipartite.exchangeable import BEDD
from edgewise.models.bipartite.profiles import Profile, step_profile
from edgewise.models.nulls.fixed_margins import is_counts, stripped
from edgewise.network import Network, as_network
from edgewise.notes import Note, option
from edgewise.ustats.estimates import carry_out, request_for
from edgewise.ustats.kernels import Statistic, kernel
from edgewise.ustats.named import resolve

_HETEROGENEITY = ["row_heterogeneity", "column_heterogeneity"]
_GRID, _EM_STEPS = 64, 30
_SECONDS_A_LINK = 1e-7


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class BEDDFit(Estimates):
    """Estimates of "intensity", "F2" to "F4" and "G2" to "G4", by term, and the fitted model.

    ``row_factors`` and ``column_factors`` are each node's total over the mean total, noise
    included. ``f`` and ``g`` are step functions of them, with the noise taken out.
    """

    model: BEDD
    row_factors: np.ndarray
    column_factors: np.ndarray

    @property
    def family(self) -> str:
        """Either "poisson" or "bernoulli"."""
        return self.model.family

    @property
    def intensity(self) -> float:
        """The mean of a cell, lambda."""
        return self.model.intensity

    @property
    def f(self) -> Profile:
        """The rows' rising function on [0, 1]."""
        return self.model.f

    @property
    def g(self) -> Profile:
        """The columns' rising function on [0, 1]."""
        return self.model.g


@analysis
@timed
def fit_bedd(
    data: Any,
    *,
    family: str | None = None,
    level: float = 0.95,
    kind: str | None = None,
) -> BEDDFit:
    """Estimate lambda, f, g and the moments F_k and G_k up to k = 4, with intervals.

    The product of k distinct cells of one row has mean lambda^k F_k in either family, so each
    moment is a ratio of U-statistics (Le Minh, "Weak convergence of U-statistics on a row-column
    exchangeable matrix").

    Parameters
    ----------
    family
        "poisson" fits the weights, and "bernoulli" fits presence. By default a 0/1 network is
        Bernoulli and any other Poisson.

    Returns
    -------
    BEDDFit
        A table of the moments, with ``f``, ``g`` and the fitted ``model``.

    References
    ----------
    Le Minh, "Weak convergence of U-statistics on a row-column exchangeable matrix".

    Examples
    --------
    >>> fit = fit_bedd(BEDD(1.5, 2.0, intensity=3).sample((300, 400), rng=1))
    >>> bool(fit["F2"].conf_low < 1.5 < fit["F2"].conf_high)
    True
    >>> fit.model.sample((10, 20), rng=1).shape
    (10, 20)
    """
    check_level(level)
    net = as_network(data, kind)
    if net.kind != "bipartite":
        raise InputError(
            f"BEDD is a bipartite model, and this network is {net.kind}. If its rows and columns "
            f"are different nodes, give {option('kind', 'bipartite')}."
        )
    _check_weights(net)
    if family is not None and check_choice("family", family, FAMILIES) == "bernoulli":
        net = stripped(net, binary=True)
    request = request_for(net, _moments())
    spend(request.plan.seconds + _SECONDS_A_LINK * net.n_links)
    estimates, _ = carry_out(request, level)
    factors = _factors(net)
    model, notes = _model(net, factors, [estimates[x].estimate for x in ("F2", "G2")], family)
    found = estimates.extended(
        BEDDFit, model=model, row_factors=factors[0], column_factors=factors[1]
    )
    said = (
        "The bipartite expected degree distribution model, with {family} cells, was fitted by its "
        "moments ({LE_MINH})."
    )
    found = found.with_steps(step(said, family=model.family.capitalize()))
    return found.as_u_statistics(net.shape, net.kind).with_notes(notes)


def link_factors(net: Network) -> np.ndarray:
    """A number for each row, then each column, whose products are the chances of a 0/1 web's links.

    Each is the node's expected strength given its degree, by empirical Bayes. The nodes' own
    degrees, or the fitted f and g, would credit the model with their noise.
    """
    rows, columns = _factors(net)
    density = net.n_links / prod(net.shape)
    chances = [_posterior(x * density, other) for x, other in ((rows, columns), (columns, rows))]
    return np.concatenate([chances[0], chances[1] / density])


def _posterior(shares: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """Each node's mean chance of a link, given its share of links, under a prior fitted by EM."""
    seen, places, counts = np.unique(shares, return_inverse=True, return_counts=True)
    # Uneven partners narrow a degree's law to about that of a binomial with fewer trials.
    ceiling = max(1 / np.mean(partners**2), seen[-1])
    grid = seen[-1] * ((np.arange(_GRID) + 0.5) / _GRID) ** 2
    logs = np.outer(seen, np.log(grid)) + np.outer(ceiling - seen, np.log(ceiling - grid))
    likelihood = np.exp(len(partners) * (logs - logs.max(axis=1, keepdims=True)))
    prior = np.sqrt(grid)
    for _ in range(_EM_STEPS):
        posterior = likelihood * prior
        posterior /= posterior.sum(axis=1, keepdims=True)
        prior = counts @ posterior
    return (posterior @ grid)[places]


def _check_weights(net: Network) -> None:
    if net.n_links == 0:
        raise InputError("The network has no links, so there are no degrees to fit.")
    if net.weight_range[0] < 0:
        raise InputError(
            "BEDD is a model of counts, but some weights are negative. Set them to 0, or take "
            "absolute values."
        )


@cache
def _moments() -> list[Statistic]:
    mean, f2, g2 = resolve(["mean_weight", *_HETEROGENEITY], "bipartite")
    square = kernel(lambda y: y[0, 0] * y[1, 1], (2, 2), name="the product of two cells apart")
    found = [mean.named("intensity")]
    for letter, second in (("F", f2), ("G", g2)):
        found.append(second.named(f"{letter}2"))
        for k, power in ((3, square * mean), (4, square**2)):
            star = kernel(lambda y: prod(y.flat), shape=(1, k) if letter == "F" else (k, 1))
            found.append((star / power).named(f"{letter}{k}", bounds=second.known_range))
    return found


def _factors(net: Network) -> list[np.ndarray]:
    matrix = net.matrix if isinstance(net.matrix, np.ndarray) else net.matrix.astype(float)
    totals = [matrix.sum(axis=axis, dtype=float) for axis in (1, 0)]
    return [side / side.mean() for side in totals]


def _model(
    net: Network, factors: list[np.ndarray], seconds: Sequence[float], family: str | None
) -> tuple[BEDD, list[Note]]:
    family = family or ("bernoulli" if net.is_binary else "poisson")
    intensity = net.total_weight / prod(net.shape)
    notes = [Note("family", "Fitted as {family}.", family=family.capitalize())]
    if not is_counts(net):
        said = "The weights are not whole numbers, but the fitted model draws counts."
        notes.append(Note("not_counts", said))
    sides = [_shrunk(side, second) for side, second in zip(factors, seconds, strict=True)]
    top = intensity * sides[0].max() * sides[1].max()
    if family == "bernoulli" and top > 1 + 1e-12:
        caps = _caps(sides, intensity)
        sides = [_capped(side, cap) for side, cap in zip(sides, caps, strict=True)]
        template = (
            "The strongest row and column would be linked with probability {top:.3g}, so the "
            "model levels off f at {caps[0]:.3g} and g at {caps[1]:.3g}; its F2 is "
            "{moments[0]:.4g} and its G2 is {moments[1]:.4g}."
        )
        moments = tuple(float(np.mean(x**2)) for x in sides)
        notes.append(Note("levelled_off", template, top=top, caps=tuple(caps), moments=moments))
    return BEDD(step_profile(sides[0], "f"), step_profile(sides[1], "g"), intensity, family), notes


def _shrunk(factors: np.ndarray, second: float) -> np.ndarray:
    """Factors drawn towards 1 until their mean square is ``second``, which has no noise in it."""
    variance = float(factors.var())
    if not variance > second - 1:  # an undefined moment included
        return factors
    return 1 + (factors - 1) * (max(second - 1, 0) / variance) ** 0.5 if variance else factors


def _caps(sides: list[np.ndarray], intensity: float) -> list[float]:
    """Ceilings on f and g whose product is 1 / intensity, over F2 and G2 if that is possible."""
    room = -log(intensity)
    low, high = np.log([np.mean(side**2) for side in sides]), np.log([x.max() for x in sides])
    if low.sum() >= room:
        low, high = np.zeros(2), low
    return np.exp(low + (high - low) * (room - low.sum()) / (high - low).sum()).tolist()


def _capped(factors: np.ndarray, cap: float) -> np.ndarray:
    """Factors stretched and held within [0, cap], with the same mean and, if it can be, spread."""
    from scipy.optimize import brentq

    if factors.max() <= cap * (1 + 1e-12):
        return factors
    values, places, counts = np.unique(factors, return_inverse=True, return_counts=True)
    shares = counts / len(factors)

    def stretched(slope: float) -> np.ndarray:
        def at(shift: float) -> np.ndarray:
            return np.clip(shift + slope * values, 0, cap)

        return at(brentq(lambda x: shares @ at(x) - 1, -slope * values[-1], cap, xtol=1e-14))

    def excess(slope: float) -> float:
        return float(shares @ (stretched(slope) ** 2 - values**2))

    steepest = 16.0
    slope = steepest if excess(steepest) <= 0 else brentq(excess, 0, steepest, rtol=1e-9)
    return stretched(slope)[places]
