"""The discrete power law P(x) = x^-s / zeta(s, xmin) fitted to a histogram, and its rivals.

The method is that of Clauset, Shalizi and Newman, "Power-law distributions in empirical data":
exact maximum likelihood at each possible start of the tail, then the start whose fit has the
least Kolmogorov-Smirnov distance, then likelihood ratios against other laws on that tail.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

LEAST_POINTS = 10
LEAST_DISTINCT = 3
_DIRECT_TERMS = 6
_BERNOULLI = (1 / 12, -1 / 720, 1 / 30240, -1 / 1209600)
"""B_2k / (2k)!, for the Euler-Maclaurin formula."""
_KNOTS = 32
_RESAMPLES = 200
_SUMMED_TERMS = 1024
_FARTHEST = 80.0
"""The logarithm of the greatest distance from xmin that a normalising sum reaches."""


def log_scaled_zeta(s: np.ndarray | float, q: np.ndarray | float) -> np.ndarray:
    """log(q^s zeta(s, q)), which stays finite where Hurwitz's zeta itself underflows."""
    end = q + _DIRECT_TERMS
    rest, factor = end / (s - 1) + 0.5, s / end
    for k, bernoulli in enumerate(_BERNOULLI):
        rest = rest + bernoulli * factor
        factor = factor * ((s + (2 * k + 1)) * (s + (2 * k + 2)) / end**2)
    total = rest * np.exp(-s * np.log1p(_DIRECT_TERMS / q))
    for k in range(1, _DIRECT_TERMS):
        total += np.exp(-s * np.log1p(k / q))
    return np.log1p(total)


def survival(s: np.ndarray | float, xmin: np.ndarray | float, x: np.ndarray) -> np.ndarray:
    """P(X >= x), for x of at least ``xmin``."""
    return np.exp(log_scaled_zeta(s, x) - log_scaled_zeta(s, xmin) - s * np.log(x / xmin))


def log_moments(s: np.ndarray, xmin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of log(X / xmin): two derivatives of the log normaliser."""
    step = 1e-4 * (s - 1)
    below, at, above = (log_scaled_zeta(s + shift, xmin) for shift in (-step, 0, step))
    return (below - above) / (2 * step), (below - 2 * at + above) / step**2


def exponents(mean_logs: np.ndarray, xmin: np.ndarray) -> np.ndarray:
    """The exponents of greatest likelihood, given the means of log(x / xmin), all above 0."""
    s = 1 + 1 / (mean_logs - np.log1p(-0.5 / xmin))
    for _ in range(50):
        mean, variance = log_moments(s, xmin)
        step = np.log(mean / mean_logs) * mean / variance
        s = np.maximum(s + step, (s + 1) / 2)
        if (np.abs(step) < 1e-5 * (s - 1)).all():
            break
    return s


def _tail_sums(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


def mean_log_excess(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean of log(x / v) over x >= v, for each of the sorted distinct values v."""
    tails = _tail_sums(counts)
    rises = np.log1p(np.diff(values) / values[:-1]) * tails[1:]
    return _tail_sums(np.append(rises, 0)) / tails


def n_starts(counts: np.ndarray) -> int:
    """How many of the distinct values leave enough above them to start a tail."""
    enough = np.count_nonzero(_tail_sums(counts) >= LEAST_POINTS)
    return max(0, min(int(enough), len(counts) - LEAST_DISTINCT + 1))


def _gaps(
    s: np.ndarray | float,
    xmin: np.ndarray | float,
    x: np.ndarray,
    before: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """The greatest gap between P(X >= v) and ``shares``, for whole v above ``before`` up to ``x``.

    The observed share is flat over that stretch and the fitted one falls, so it is at an end.
    """
    ends = (x, np.maximum(before + 1, xmin))
    return np.maximum(*(np.abs(survival(s, xmin, end) - shares) for end in ends))


def _previous(values: np.ndarray) -> np.ndarray:
    return np.append(0.0, values[:-1])


def distance(values: np.ndarray, counts: np.ndarray, s: float, xmin: float) -> np.ndarray:
    """The Kolmogorov-Smirnov distance over the whole numbers that lead up to each value.

    The last also has those beyond it, so the greatest is the supremum over all whole numbers.
    """
    found = _gaps(s, xmin, values, _previous(values), _tail_sums(counts) / counts.sum())
    found[-1] = max(found[-1], survival(s, xmin, values[-1] + 1))
    return found


def best_start(values: np.ndarray, counts: np.ndarray) -> int:
    """The index of the value at which the best-fitting tail starts.

    The gap at any one value bounds a start's distance from below. So a few values rule out most
    starts, each start that is checked in full yields one more value to try on the others, and the
    search is exact without taking quadratic time.
    """
    starts, tails, before = np.arange(n_starts(counts)), _tail_sums(counts), _previous(values)
    s = exponents(mean_log_excess(values, counts)[starts], values[starts])

    def gaps(at: np.ndarray) -> np.ndarray:
        return _gaps(s[starts], values[starts], values[at], before[at], tails[at] / tails[starts])

    bounds = np.zeros(len(starts))
    for share in (0.9, 0.7, 0.5, 0.3, 0.1):
        at = np.searchsorted(-tails, -share * tails[starts])
        bounds = np.maximum(bounds, gaps(np.minimum(at, len(values) - 1)))
    best, least = 0, np.inf
    while starts.size:
        start = int(starts[bounds.argmin()])
        found = distance(values[start:], counts[start:], s[start], values[start])
        if found.max() < least:
            best, least = start, found.max()
        bounds = np.maximum(bounds, gaps(np.maximum(start + found.argmax(), starts)))
        still_open = (bounds < least) & (starts != start)
        starts, bounds = starts[still_open], bounds[still_open]
    return best


def resampled_exponents(
    values: np.ndarray, counts: np.ndarray, start: int, rng: np.random.Generator
) -> np.ndarray:
    """The exponent in bootstrap samples, with the start of the tail searched for again in each.

    The histogram is first merged into a few bins, finest around ``start``, so that the cost does
    not grow with the data. A bin's sum of logarithms is drawn from its normal approximation.
    """
    knots = _knots(counts, start)
    sizes = np.add.reduceat(counts, knots)
    above_knot = np.log(values / np.repeat(values[knots], np.diff(knots, append=len(values))))
    mean, square = (np.add.reduceat(counts * above_knot**p, knots) / sizes for p in (1, 2))
    drawn = rng.multinomial(sizes.sum(), sizes / sizes.sum(), _RESAMPLES)
    noise = np.sqrt(drawn * np.maximum(square - mean**2, 0)) * rng.standard_normal(drawn.shape)
    x, before, tails = values[knots], _previous(values)[knots], _tail_sums(drawn)
    log_sums = np.maximum(drawn * mean + noise, 0)
    log_sums[:, :-1] += tails[:, 1:] * np.log(x[1:] / x[:-1])
    mean_logs = _tail_sums(log_sums) / np.maximum(tails, 1)
    usable = (tails >= LEAST_POINTS) & (mean_logs > 0) & (knots < n_starts(counts))
    s, distances = np.ones(drawn.shape), np.full(drawn.shape, np.inf)
    s[usable] = exponents(mean_logs[usable], np.broadcast_to(x, s.shape)[usable])
    for first in np.flatnonzero(usable.any(axis=0)):
        rows = usable[:, first]
        shares = tails[rows, first:] / tails[rows, first, None]
        gaps = _gaps(s[rows, first, None], x[first], x[first:], before[first:], shares)
        distances[rows, first] = gaps.max(axis=1)
    return s[np.arange(_RESAMPLES), distances.argmin(axis=1)][usable.any(axis=1)]


def _knots(counts: np.ndarray, start: int) -> np.ndarray:
    tails = _tail_sums(counts)
    targets = np.geomspace(tails[0], 1, _KNOTS // 2)
    near_start = tails[start] * np.geomspace(4, 1 / 16, _KNOTS // 2)
    found = np.searchsorted(-tails, -np.append(targets, near_start))
    return np.unique(np.minimum(np.append(found, [start, start + 1]), len(counts) - 1))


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
    extra_terms = {
        "lognormal": ("curvature", lambda x: np.log(x / xmin) ** 2),
        "cutoff": ("rate", lambda x: x - xmin),
    }
    for name, (parameter, extra) in extra_terms.items():
        seen, everywhere = (np.stack([np.log(x / xmin), extra(x)]) for x in (values, grid))
        theta, mean_fit = _fit_nesting(seen @ counts / counts.sum(), everywhere, weights, exponent)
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


def _fit_nesting(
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
