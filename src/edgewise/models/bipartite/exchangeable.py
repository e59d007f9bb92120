"""Row-column exchangeable models, in which cells are independent given their two nodes.

They follow Le Minh, "Weak convergence of U-statistics on a row-column exchangeable matrix".
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import floor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgewise.errors import InputError, check_choice, check_count
from edgewise.models.base import Grid, Model
from edgewise.models.bipartite.cells import (
    FAMILIES,
    SMALL,
    check_size,
    check_top,
    draw_every_cell,
    draw_links,
    with_latent,
)
from edgewise.models.bipartite.profiles import as_profile
from edgewise.models.parameters import evaluate, number, numbers, row_share, shares
from edgewise.models.quadrature import fitted_rule, gauss_rule
from edgewise.network import Network
from edgewise.notes import Note
from edgewise.parallel import Seed, generator

_MOST_POINTS = 80  # a Gauss rule gains nothing from more
_MOST_CLASSES = 40
_PROBES = (np.arange(1, 98) * (5**0.5 - 1) / 2) % 1


class BEDD(Model):
    """The bipartite expected degree distribution model.

    Row i and column j draw uniform U_i and V_j, and their cell has mean
    ``intensity * f(U_i) * g(V_j)``. A sparse sample costs time in proportion to its links.

    Parameters
    ----------
    f, g
        Functions on [0, 1], at least 0 and possibly unbounded. They give the shape only: each is
        divided by its integral, which ``notes`` records where that is not 1. A number is the F2
        (or G2) of the power function (a + 1) u^a; 1 makes all nodes alike.
    intensity
        The mean of a cell, lambda.
    family
        "poisson" for counts, or "bernoulli", for which a mean over 1 is refused.

    Examples
    --------
    >>> model = BEDD(2.0, lambda v: 2 * v, intensity=0.5)
    >>> model
    <BEDD: poisson, intensity 0.5, F2 = 2, G2 = 1.333>
    >>> model.sample((20, 40), rng=1).shape
    (20, 40)
    """

    kind = "bipartite"

    def __init__(
        self,
        f: Callable[..., Any] | float,
        g: Callable[..., Any] | float,
        intensity: float = 1.0,
        family: str = "poisson",
    ) -> None:
        self.family = check_choice("family", family, FAMILIES)
        self.intensity = number("intensity", intensity, high=1e100)
        self.f, self.g = as_profile(f, "f"), as_profile(g, "g")
        self.notes = tuple(
            Note(
                "rescaled",
                "Divided {side} by its integral, {integral:.6g}, so that intensity is the mean "
                "of a cell.",
                side=side.name,
                integral=side.integral,
            )
            for side in (self.f, self.g)
            if abs(side.integral - 1) > 1e-6
        )
        if family == "bernoulli":
            self._check(self.f.values, self.g.values)

    def _check(self, f: np.ndarray, g: np.ndarray) -> None:
        check_top(self.intensity * f.max() * g.max(), self.family, "intensity * f * g")

    def sample(self, size: Any, rng: Seed = None) -> Network:
        """Draw a network of ``size`` (rows, columns); its "latent" attribute is U, then V."""
        (m, n), rng = check_size(size, self), generator(rng)
        u, v = rng.random(m), rng.random(n)
        f, g = self.f(u), self.g(v)
        self._check(f, g)
        f *= self.intensity

        def means(i: np.ndarray, j: np.ndarray) -> np.ndarray:
            return f[i] * g[j]

        if m * n <= SMALL:
            matrix = draw_every_cell(means, (m, n), self.family, rng)
        else:
            (rows, row_tops), (columns, column_tops) = _dyadic_classes(f), _dyadic_classes(g)
            tops = np.outer(row_tops, column_tops)
            matrix = draw_links(means, (rows, columns), tops, self.family, rng)
        return with_latent(matrix, u, v, self.notes)

    def grid(self, points: int) -> Grid:
        """The Gauss rules of the laws of f(U) and g(V), which jumps and tails do not upset."""
        points = min(check_count("points", points), _MOST_POINTS)
        unit = 1 + 10 * self.intensity  # so that the rule resolves where cells begin to fill
        f, rows = gauss_rule(unit * self.f.values, self.f.weights, points)
        g, columns = gauss_rule(unit * self.g.values, self.g.weights, points)
        return Grid(rows, columns, self.intensity * np.outer(f / unit, g / unit), self.family)

    def __repr__(self) -> str:
        moments = f"F2 = {self.f.moment(2):.4g}, G2 = {self.g.moment(2):.4g}"
        head = f"<BEDD: {self.family}, intensity {self.intensity:.4g}, {moments}>"
        return "\n".join([head, *self.notes])


def _dyadic_classes(factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Classes within which factors differ by less than 2, and a bound for each class."""
    top = factors.max() or 1.0
    classes = (-np.log2(np.maximum(factors / top, 2.0**-_MOST_CLASSES))).astype(np.uint8)
    return classes, factors.max() * 0.5 ** np.arange(int(classes.max()) + 1)


class LatentBlockModel(Model):
    """Rows and columns fall into blocks at random, and a cell's mean depends on its two blocks.

    Parameters
    ----------
    means
        Row blocks by column blocks: probabilities, or mean counts.
    row_proportions, column_proportions
        The chance of each block, summing to 1. By default all are equal.
    family
        "bernoulli" or "poisson".

    Examples
    --------
    >>> model = LatentBlockModel([[1, 0], [0, 1]], [0.3, 0.7])
    >>> net = model.sample((5, 8), rng=1)
    >>> blocks = net.attributes["latent"]
    >>> bool((net.to_numpy() == (blocks[:5, None] == blocks[5:])).all())
    True
    """

    kind = "bipartite"

    def __init__(
        self,
        means: ArrayLike,
        row_proportions: ArrayLike | None = None,
        column_proportions: ArrayLike | None = None,
        family: str = "bernoulli",
    ) -> None:
        self.family = check_choice("family", family, FAMILIES)
        self.means = numbers("means", means, high=np.inf, ndim=(2,))
        if not self.means.size:
            raise InputError("means is empty; give a matrix with at least one block.")
        check_top(self.means.max(), family, "means")
        rows, columns = self.means.shape
        self.row_proportions = shares("row_proportions", row_proportions, rows)
        self.column_proportions = shares("column_proportions", column_proportions, columns)

    def sample(self, size: Any, rng: Seed = None) -> Network:
        """Draw a network of ``size`` (rows, columns); its "latent" attribute is the blocks."""
        (m, n), rng = check_size(size, self), generator(rng)
        rows = np.searchsorted(self.row_proportions.cumsum()[:-1], rng.random(m), "right")
        columns = np.searchsorted(self.column_proportions.cumsum()[:-1], rng.random(n), "right")

        def means(i: np.ndarray, j: np.ndarray) -> np.ndarray:
            return self.means[rows[i], columns[j]]

        if m * n <= SMALL:
            matrix = draw_every_cell(means, (m, n), self.family, rng)
        else:
            matrix = draw_links(means, (rows, columns), self.means, self.family, rng)
        return with_latent(matrix, rows, columns)

    def grid(self, points: int) -> Grid:
        """The blocks themselves."""
        return Grid(self.row_proportions, self.column_proportions, self.means, self.family)

    def __repr__(self) -> str:
        rows, columns = self.means.shape
        return f"<LatentBlockModel: {self.family}, {rows} x {columns} blocks>"


class BipartiteGraphon(Model):
    """Row i and column j draw uniform U_i and V_j, and their cell has mean ``w(U_i, V_j)``.

    Nothing bounds ``w`` beforehand, so a sample visits every cell.

    Parameters
    ----------
    w
        A function of two numbers in [0, 1]. One that takes arrays is much faster.
    family
        "bernoulli", for which a mean over 1 is refused, or "poisson".

    Examples
    --------
    >>> BipartiteGraphon(lambda u, v: u * v).sample((20, 40), rng=1).is_binary
    True
    """

    kind = "bipartite"

    def __init__(self, w: Callable[..., Any], family: str = "bernoulli") -> None:
        self.family = check_choice("family", family, FAMILIES)
        if not callable(w):
            raise InputError(
                "w must be a function of two numbers, such as lambda u, v: u * v. For a matrix "
                "of block means, use LatentBlockModel."
            )
        self.w = w
        probes = np.concatenate([_PROBES, [1e-9, 1 - 1e-9]])
        self._means(probes[:, None], probes[None, :])

    def _means(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        means = evaluate("w", self.w, u, v, high=np.inf)
        if self.family == "bernoulli":
            check_top(means.max(), self.family, "w")
        return means

    def sample(self, size: Any, rng: Seed = None) -> Network:
        """Draw a network of ``size`` (rows, columns); its "latent" attribute is U, then V."""
        (m, n), rng = check_size(size, self, every_cell=True), generator(rng)
        u, v = rng.random(m), rng.random(n)

        def means(i: np.ndarray, j: np.ndarray) -> np.ndarray:
            found = self._means(u[i], v[j])
            check_top(found.max(), self.family, "w")
            return found

        return with_latent(draw_every_cell(means, (m, n), self.family, rng), u, v)

    def grid(self, points: int) -> Grid:
        """A product rule, cut where ``w`` jumps along a whole row or column."""
        across = _PROBES[None, :]
        mix = np.linspace(1, 2, len(_PROBES)) * (1 + _PROBES)  # uneven, so that no jumps cancel
        u, rows = fitted_rule(lambda u: self._means(u[:, None], across) @ mix, points)
        v, columns = fitted_rule(lambda v: self._means(across, v[:, None]) @ mix, points)
        return Grid(rows, columns, self._means(u[:, None], v[None, :]), self.family)

    def __repr__(self) -> str:
        return f"<BipartiteGraphon: {self.family}>"


def growth_size(step: int, c: float = 0.5) -> tuple[int, int]:
    """Rows and columns at step N of a network that grows with a share ``c`` of rows.

    m = 2 + floor(c (N + 1)) and n = 2 + floor((1 - c)(N + 1)). They sum to N + 4, or to N + 5
    when c (N + 1) is a whole number.

    Returns
    -------
    The two numbers m and n.

    References
    ----------
    Le Minh, "Weak convergence of U-statistics on a row-column exchangeable matrix".

    Examples
    --------
    >>> [growth_size(step, 0.3) for step in (0, 8, 9)]
    [(2, 2), (4, 8), (5, 9)]
    """
    nodes = check_count("step", step, 0) + 1
    share = Fraction(row_share(c)).limit_denominator(10**9)
    return 2 + floor(share * nodes), 2 + floor((1 - share) * nodes)
