"""Other laws for a tail, each fitted by maximum likelihood and set against the power law."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from edgewise.fit.power_law import log_scaled_zeta

_SUMMED_TERMS = 1024
_FARTHEST = 80.0
"""The logarithm of the greatest distance from xmin that a normalising sum reaches."""


@dataclass(frozen=True)
class Rival:
    """A law fitted to the same tail as the power law.

    ``log_ratio`` is the power law's log-likelihood less this law's, so below 0 favours this law.
    """

    parameters: Mapping[str, float]
    log_ratio: float
    p_value: float
    method: str


def compare_rivals(
    values: np.ndarray, counts: np.ndarray, exponent: float, xmin: float
) -> Mapping[str, Rival]:
    """The exponential, lognormal and cut-off forms, for a tail's distinct values and counts."""
    own = -exponent * np.log(values / xmin) - log_scaled_zeta(exponent, xmin)
    grid, weights = _support(values, counts, xmin)
    rivals = {"exponential": _exponential(values - xmin, counts, own)}
    bends = {
        "lognormal": ("curvature", lambda x: np.log(x / xmin) ** 2),
        "cutoff": ("rate", lambda x: x - xmin),
    }
    for name, (parameter, bend) in bends.items():
        seen, everywhere = (np.stack([np.log(x / xmin), bend(x)]) for x in (values, grid))
        theta, mean_fit = _fit_bent(seen @ counts / counts.sum(), everywhere, weights, exponent)
        gain = max(float(counts.sum() * mean_fit - counts @ own), 0.0) if theta[1] else 0.0
        rivals[name] = Rival(
            {"exponent": float(theta[0]), parameter: float(theta[1])},
            0.0 - gain,
            0.5 * math.erfc(gain**0.5) if gain else 1.0,
            "nested likelihood ratio",
        )
    return rivals


def _exponential(excess: np.ndarray, counts: np.ndarray, own: np.ndarray) -> Rival:
    """The geometric law. It does not hold the power law as a special case, hence Vuong's test."""
    mean = np.average(excess, weights=counts)
    rate = math.log1p(1 / mean)
    ratios = own + math.log1p(mean) + rate * excess
    total = float(counts @ ratios)
    spread = math.sqrt(2 * counts @ (ratios - total / counts.sum()) ** 2)
    return Rival({"rate": rate}, total, math.erfc(abs(total) / spread), "Vuong's test")


def _support(values: np.ndarray, counts: np.ndarray, xmin: float) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights for a sum over all x >= xmin: term by term, then by quadrature."""
    mean = np.average(values - xmin, weights=counts)
    spread = np.sqrt(np.average((values - xmin - mean) ** 2, weights=counts))
    bulk = mean + spread * np.arange(-8, 9)
    first = math.log(_SUMMED_TERMS - 0.5)
    edges = np.union1d(np.arange(first, _FARTHEST), np.log(bulk[bulk > _SUMMED_TERMS]))
    nodes, weights = np.polynomial.legendre.leggauss(8)
    halves = np.diff(edges)[:, None] / 2
    far = np.exp(edges[:-1, None] + halves * (nodes + 1))
    return (
        xmin + np.append(np.arange(_SUMMED_TERMS), far),
        np.append(np.ones(_SUMMED_TERMS), far * halves * weights),
    )


def _fit_bent(
    means: np.ndarray, statistics: np.ndarray, weights: np.ndarray, exponent: float
) -> tuple[np.ndarray, float]:
    """Maximise the likelihood of P(x) ~ exp(-theta . statistics(x)) over theta[1] >= 0.

    theta = (exponent, 0) is the power law. The family is exponential, so the log-likelihood is
    concave and damped Newton steps find its top. Returns theta and the mean log-likelihood.
    """
    centred = statistics / means[:, None] - 1

    def evaluate(theta: np.ndarray) -> tuple[float, np.ndarray]:
        logs = -theta @ centred
        mass = weights * np.exp(logs - logs.max())
        return -logs.max() - math.log(mass.sum()), mass / mass.sum()

    theta = np.array([exponent * means[0], 0.0])
    fit, mass = evaluate(theta)
    if centred[1] @ mass <= 0:
        return theta / means, fit
    theta[1] = 0.01
    fit, mass = evaluate(theta)
    for _ in range(200):
        gradient = centred @ mass
        curvature = (centred * mass) @ centred.T - np.outer(gradient, gradient)
        step = np.linalg.lstsq(curvature, gradient)[0]
        if step[1] < -0.9 * theta[1]:
            step[1] = -0.9 * theta[1]
            step[0] = (gradient[0] - curvature[0, 1] * step[1]) / curvature[0, 0]
        while (trial := evaluate(theta + step))[0] < fit and gradient @ step > 1e-14:
            step /= 2
        theta, (fit, mass) = theta + step, trial
        if gradient @ step < 1e-13:
            break
    return theta / means, fit
