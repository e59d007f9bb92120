"""The mean link between each two groups of nodes, with the interval of a density.

Between two groups a mean is the density, or mean weight, of a bipartite network, and inside one
that of a one-mode network. The engine would give each its interval, one block at a time. But for a
density its sums come down to each node's total to each group, which gives the same intervals for
all blocks in O(links + nodes + groups^2).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.fit.partition import members
from edgewise.intervals import calibration, jackknife
from edgewise.intervals.estimates import Estimates
from edgewise.intervals.jackknife import Moments, Spread
from edgewise.intervals.limits import Intervals, Scale, quietly
from edgewise.results import read_only
from edgewise.ustats.allowances import unseen_factor


class _Side:
    """The rows, or the columns, of all blocks: each node's total in each block that it is in."""

    def __init__(self, totals: Any, blocks: np.ndarray, labels: np.ndarray, size: Any) -> None:
        """``totals`` is nodes by groups, and ``blocks`` numbers each two groups, or is -1."""
        self.totals, self.blocks, self.labels, self.size = totals, blocks, labels, size
        entries = totals.tocoo()
        block = blocks[labels[entries.row], entries.col]
        self.block, self.total = block[block >= 0], entries.data[block >= 0]
        self.seen = np.bincount(self.block, minlength=len(size))
        self.mean = self._sum(self.total) / size
        gaps = self.total - self.mean[self.block]
        squares, zeros = gaps * gaps, (size - self.seen) * self.mean**2
        self.squares = self._sum(squares) + zeros
        self.cubes = self._sum(squares * gaps) - zeros * self.mean
        self.fourths = self._sum(squares * squares) + zeros * self.mean**2

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.block, values, len(self.size))

    def moments(self, weight: np.ndarray) -> Moments:
        """Of the influences, which are ``weight`` times a total's distance below the mean."""
        unit = np.where(self.squares > 0, self.squares, np.inf)
        shape = -self.cubes / unit**1.5, self.fourths / unit**2
        return Moments(self.size, weight**2 * self.squares, *shape)

    def largest(self) -> np.ndarray:
        """Each block's greatest total."""
        found = np.zeros(len(self.size))
        np.maximum.at(found, self.block, self.total)
        return found

    def hill(self) -> np.ndarray:
        """Each block's Hill estimate, as the engine makes it."""
        order = np.argsort(-self.total)
        order = order[np.argsort(self.block[order], kind="stable")]
        block, total, starts = self.block[order], self.total[order], self.seen.cumsum() - self.seen
        count = np.minimum(np.sqrt(self.size).astype(int) + 1, self.seen)
        top = np.arange(len(block)) - starts[block] < count[block]
        least, lowest = (total[(starts + x - 1)[block]] for x in (self.seen, count))
        logs = top * np.log((total + least) / (lowest + least))
        return np.bincount(block, logs, len(count)) / np.maximum(count - 1, 1)

    def influence(self, weight: np.ndarray) -> sparse.csr_array:
        """Blocks by nodes."""
        nodes, groups = np.nonzero(self.blocks[self.labels] >= 0)
        block = self.blocks[self.labels[nodes], groups]
        values = weight[block] * (self.mean[block] - self.totals.toarray()[nodes, groups])
        return sparse.csr_array((values, (block, nodes)), (len(weight), len(self.labels)))


class BlockMeans:
    """The mean of ``matrix`` in each block, in the order of ``ends``.

    ``matrix`` has no loops, and is 0/1 unless ``weighted``. ``labels`` has an array for each side.
    ``dependence`` is the variance that the jackknife cannot see, over the binomial variance.
    """

    @quietly
    def __init__(
        self,
        matrix: sparse.csr_array,
        labels: Sequence[np.ndarray],
        kind: str,
        *,
        weighted: bool = False,
        dependence: np.ndarray | float = 0.0,
    ) -> None:
        self.weighted, self._kind, self._labels = weighted, kind, (labels[0], labels[-1])
        self._most = np.inf if weighted else 1.0
        sizes = [np.bincount(x).astype(float) for x in self._labels]
        every = np.ones([len(x) for x in sizes], bool)
        g, h = np.nonzero(np.triu(every) if kind == "undirected" else every)
        self.ends = g, h
        self._blocks = np.full(every.shape, -1)
        self._blocks[g, h] = np.arange(len(g))
        self.places = self._blocks
        """For each two groups, the number of their block."""
        if kind == "undirected":
            self.places = np.maximum(self._blocks, self._blocks.T)
        self._inside = inside = (g == h) & (kind != "bipartite")
        self._m, self._n = m, n = sizes[0][g], sizes[1][h]
        self._sides: tuple[_Side, _Side] = self._sides_of(matrix)
        self._weights = (
            np.where(inside, 1 / (m - 2), 1 / n) / np.sqrt(m * (m - 1)),
            ~inside / m / np.sqrt(n * (n - 1)),
        )
        self._sums = self._sides[0].mean * m / (1 + inside)
        self._twice = 1 + inside * (kind == "undirected")
        self.totals: np.ndarray = self._sums / self._twice
        self.pairs: np.ndarray = m * (n - inside) / self._twice
        if not weighted:
            self.totals = np.rint(self.totals)
        spread = self._spread(matrix, np.broadcast_to(dependence, every.shape)[g, h])
        found = jackknife.intervals(spread, Scale(0.0, self._most), 0.0, self._most)
        self.too_few = np.minimum(m, n) < 2 + inside
        """Whether a block has too few nodes to show a spread. Its limits are the whole range."""
        widths = np.where(self.too_few, np.inf, [found.below, found.above])
        found = replace(found.only(~self.too_few), below=widths[0], above=widths[1])
        self.intervals: Intervals = replace(found, df=np.where(self.too_few, np.inf, found.df))

    def _sides_of(self, matrix: sparse.csr_array) -> tuple[_Side, _Side]:
        """Inside a group there is one side, on which a node's two totals add up."""
        (rows, columns), k, j = self._labels, len(self._blocks), len(self._blocks.T)
        sent, back = matrix @ members(columns, j), self._blocks.T.copy()
        received = sent if self._kind == "undirected" else (matrix.T @ members(rows, k)).tocsr()
        if self._kind != "bipartite":
            sent = sent + received * members(rows, k)
            np.fill_diagonal(back, -1)
        return _Side(sent, self._blocks, rows, self._m), _Side(received, back, columns, self._n)

    def _spread(self, matrix: sparse.csr_array, dependence: np.ndarray) -> Spread:
        inside, m, n = self._inside, self._m, self._n
        rows, columns = self._sides
        links, means = matrix.tocoo(), self.totals / self.pairs
        block = self._blocks[self._labels[0][links.row], self._labels[1][links.col]]
        i, j, y, block = (x[block >= 0] for x in (links.row, links.col, links.data, block))
        residual = mutual = np.bincount(block, y * y, len(m)) - self._sums * means
        if self._kind == "directed":
            mutual = np.bincount(block, y * matrix[j, i], len(m)) - self._sums * means
        # Without both ends of a pair, the mean is their effects and the pair's weight over this.
        divisor = np.where(inside, (m - 2) * (m - 3), (m - 1) * (n - 1))
        between = jackknife.pair_weight([m, n]) * (
            residual - rows.squares / n - columns.squares / m
        )
        within = 2 * jackknife.pair_weight([m]) * (residual + mutual - rows.squares / (m - 2))
        cells = np.where(divisor > 0, np.where(inside, within, between) / divisor**2, 0)
        exact = (divisor > 0) & (m * n <= calibration.LINEAR_CELLS)
        curvature = self._curvature(*(x[exact[block]] for x in (i, j, y, block))) / divisor

        heaviest, usual = np.zeros(len(m)), self._sums / np.bincount(block, minlength=len(m))
        np.maximum.at(heaviest, block, y)
        degrees = self._sides_of(matrix.sign()) if self.weighted else self._sides
        step = -np.expm1(-2 * calibration.UNSEEN_EVENTS / self.pairs)
        step *= np.where(heaviest > 0, usual, y.sum() / len(y) if len(y) else 1)
        return Spread(
            means,
            [side.moments(x) for side, x in zip(self._sides, self._weights, strict=True)],
            (1 + inside, 1),
            np.maximum(cells, 0),
            dependence * residual / self._twice / self.pairs**2,
            np.where(exact, curvature, 0),
            exact | ~inside,
            lambda scale: self._unseen(scale, degrees, heaviest),
            lambda at: np.minimum(step[at], [means[at], self._most - means[at]]),
        )

    def _curvature(self, i: Any, j: Any, y: np.ndarray, block: np.ndarray) -> np.ndarray:
        """a'Yb, with a and b the influences on the two sides and Y the centred weights."""
        inside, m, (rows, columns) = self._inside, self._m, self._sides
        if not len(y):
            return np.zeros(len(m))
        g, h = self._labels[0][i], self._labels[1][j]
        first = rows.totals[i, h] - rows.mean[block]
        last = columns.totals[j, g] - columns.mean[block]
        if inside.any():
            last = np.where(inside[block], rows.totals[j, g] - rows.mean[block], last)
        no_loops = rows.cubes / (m - 2) + rows.squares * rows.mean / (2 * m - 2)
        products = np.bincount(block, y * first * last, len(m)) + np.where(inside, no_loops, 0)
        return products * self._weights[0] * np.where(inside, *self._weights)

    def _unseen(self, scale: Scale, degrees: Sequence[_Side], heaviest: np.ndarray) -> np.ndarray:
        """A copy of a block's strongest node, made stronger, can only raise its mean."""
        inside, cells, shift = self._inside, self.pairs * self._twice, np.zeros(len(heaviest))
        for side, presence, others in zip(self._sides, degrees, (self._n, self._m), strict=True):
            top, size = side.largest(), side.size
            counts = np.array([top, presence.largest(), others * (1 + inside)])
            total, degree, partners = counts / self._twice
            factor = unseen_factor(side.hill(), total, degree, partners, heaviest)
            plain, scaled = (
                ((size - inside) * self._sums + size * x * top) / (size + 1) / cells
                for x in (1, factor)
            )
            gain = scale.forward(scaled) - scale.forward(plain)
            shift = np.maximum(shift, np.where(np.isfinite(gain), gain, 0))
        return np.array([0 * shift, shift])

    def influence(self) -> sparse.csr_array:
        """Blocks by nodes; in a bipartite network, rows and then columns."""
        weights = np.nan_to_num(self._weights, posinf=0, neginf=0)
        rows, columns = (x.influence(w) for x, w in zip(self._sides, weights, strict=True))
        return (
            sparse.hstack([rows, columns], "csr") if self._kind == "bipartite" else rows + columns
        )

    def methods(self, usual: str) -> np.ndarray:
        """For each block, how its interval was made or why it has none."""
        texts = np.array([usual, "no interval: too few nodes", "undefined: no pair"], object)
        return texts[np.where(self.pairs > 0, self.too_few, 2)]


class BlockTerms(Sequence[str]):
    """Some terms, and then ``symbol[g,h]`` for each block. There may be millions, made on use."""

    def __init__(
        self, first: Sequence[str], symbols: Sequence[str], groups: Any, blocks: BlockMeans
    ) -> None:
        self._first, self._symbols, self._groups, self._ends = first, symbols, groups, blocks.ends

    def __len__(self) -> int:
        return len(self._first) + len(self._symbols) * len(self._ends[0])

    def __getitem__(self, at: Any) -> Any:
        if at < len(self._first):
            return self._first[at]
        table, block = divmod(at - len(self._first), len(self._ends[0]))
        g, h = (self._groups[side][self._ends[side][block]] for side in (0, -1))
        return f"{self._symbols[table]}[{g},{h}]"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class BlockTable(Estimates):
    """A table that has the terms ``p[g,h]``, and shows them as matrices too."""

    _cells: np.ndarray
    """For each two groups, the row of their probability."""
    links: np.ndarray
    pairs: np.ndarray

    def _matrix(self, column: int) -> np.ndarray:
        return read_only(self._numbers[column, self._cells])

    probabilities = property(
        lambda self: self._matrix(0), doc="The share of pairs that are linked."
    )
    std_error = property(lambda self: self._matrix(1), doc="The probabilities' standard errors.")
    conf_low = property(lambda self: self._matrix(2), doc="The probabilities' lower limits.")
    conf_high = property(lambda self: self._matrix(3), doc="The probabilities' upper limits.")
