"""The rates and regimes that Wu, Olhede and Wolfe prove for composite graphons.

A rate leaves out its theorem's unknown constant: it compares settings, and bounds no one error.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgewise.errors import InputError, check_count
from edgewise.models.parameters import number, numbers
from edgewise.orders import n_pairs


def _inflation(chi: float) -> float:
    gap = 1 - number("chi", chi)
    return 1 / gap if gap else math.inf


def block_rate(n: int, k: int, *, chi: float = 0.0) -> float:
    """Theorem 5.1: a k-block fit's mean squared error, (k^2/n^2 + log(k)/n) / (1 - chi)^2.

    >>> round(block_rate(100, 1, chi=0.5), 6)
    0.0004
    """
    n, k = check_count("n", n), check_count("k", k)
    return (k**2 / n**2 + math.log(k) / n) * _inflation(chi) ** 2


def _smoothness(alpha: float) -> float:
    if not number("alpha", alpha, 0, math.inf):
        raise InputError("alpha, the graphon's Holder exponent, must be above 0.")
    return min(float(alpha), 1.0)


def graphon_blocks(n: int, *, alpha: float = 1.0) -> int:
    """Theorem 5.2's number of blocks: n^(1 / (1 + min(alpha, 1))), rounded up.

    >>> graphon_blocks(400)
    20
    """
    return math.ceil(check_count("n", n) ** (1 / (1 + _smoothness(alpha))) - 1e-9)


def graphon_rate(n: int, *, alpha: float = 1.0, chi: float = 0.0) -> float:
    """Theorem 5.2: n^(-2a / (1 + a)) log(n) / (1 - chi)^2, with a = min(alpha, 1).

    >>> round(graphon_rate(100), 4)
    0.0461
    """
    n, a = check_count("n", n, 2), _smoothness(alpha)
    return n ** (-2 * a / (1 + a)) * math.log(n) * _inflation(chi) ** 2


def sparse_graphon_rate(n: int, scale: float, *, alpha: float = 1.0, chi: float = 0.0) -> float:
    """Remark 5.2: the least over k of scale^2 k^(-2a) + scale * `block_rate`.

    The remark prints (1 - chi)^2 where its theorem gives (1 - chi)^-2.

    >>> sparse_graphon_rate(1000, 0.01) < sparse_graphon_rate(1000, 0.01, chi=0.9)
    True
    """
    scale, a = number("scale", scale), _smoothness(alpha)
    low, high = 1, graphon_blocks(n, alpha=alpha) * 2

    def rate(k: int) -> float:
        return scale**2 * k ** (-2 * a) + scale * block_rate(n, k, chi=chi) if scale else 0.0

    while low < high:  # the rate is convex in log(k)
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rate(middle + 1) < rate(middle) else (low, middle)
    return rate(min(low, n))


def misclustering_rate(probabilities: ArrayLike, sizes: ArrayLike, *, chi: float = 0.0) -> float:
    """Theorem 6.1: the order of the number of nodes that spectral clustering gets wrong.

    It is P log(n)^2 G / (lambda^4 tau^4 n (1 - chi)), with P the largest of the blocks'
    ``sizes``, lambda the population Laplacian's k-th eigenvalue by absolute value, tau the least
    expected degree over n, and G the sum of r^3 chi^(r/2) up to the number of pairs. G is 0 at
    chi = 0, where the theorem says nothing; it is taken as at least 1, which leaves the rate of
    Rohe, Chatterjee and Yu for independent edges. Blocks that cannot be told apart give infinity.

    >>> round(misclustering_rate([[1, 0], [0, 1]], [50, 50]), 1)
    169.7
    """
    matrix = numbers("probabilities", probabilities, ndim=(2,))
    counts = numbers("sizes", sizes, 1, 1e18, ndim=(1,))
    if not counts.size or matrix.shape != (len(counts),) * 2 or not np.allclose(matrix, matrix.T):
        raise InputError("probabilities must be symmetric, with a row for each of the sizes.")
    n, degrees, inflation = counts.sum(), matrix @ counts, _inflation(chi)
    if not degrees.all():
        return math.inf
    root = np.sqrt(counts / degrees)
    eigenvalue = np.abs(np.linalg.eigvalsh(root[:, None] * matrix * root)).min()
    if eigenvalue < 1e-12:
        return math.inf
    spread = max(_cubic_sum(math.sqrt(chi), n_pairs(n)), 1) * inflation
    return float(
        counts.max() * math.log(n) ** 2 * spread / (eigenvalue * degrees.min() / n) ** 4 / n
    )


def _cubic_sum(x: float, last: int) -> float:
    """The sum of r^3 x^r for r = 0, ..., ``last``, by doubling, in which nothing cancels."""
    sums, count = np.zeros(4), 0  # of r^u x^r over r < count, for u = 0, ..., 3
    for bit in f"{last + 1:b}":
        shifted = [
            sum(math.comb(u, v) * float(count) ** (u - v) * sums[v] for v in range(u + 1))
            for u in range(4)
        ]
        sums, count = sums + x**count * np.array(shifted), 2 * count
        if bit == "1":
            sums, count = sums + x**count * float(count) ** np.arange(4), count + 1
    return float(sums[3])


@dataclass(frozen=True)
class Regimes:
    """Theorem C.1's verdicts for large n: True, False, or None where it is silent."""

    connected: bool | None
    """True if both p0 and p1 are above log(n) / n, False if both are below."""
    giant_component: bool | None
    """True if both are above 1 / n, False if both are below."""


def regimes(n: Any, p0: float, p1: float) -> Regimes:
    """Theorem C.1. Its part (b) holds for p = lambda / n, not the printed lambda log(n) / n."""
    n = check_count("The number of nodes", n, 2)

    def verdict(threshold: float) -> bool | None:
        if min(p0, p1) > threshold:
            return True
        return False if max(p0, p1) < threshold else None

    return Regimes(verdict(math.log(n) / n), verdict(1 / n))
