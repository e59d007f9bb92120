"""The pairs of a network as the sums that a fit needs: pair by pair, or by classes of nodes.

The predictor of a pair is its offset, plus its own covariates times their slopes, plus an effect of
its row and one of its column. The traits of nodes act through those effects, and never appear here.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from edgewise.inference.regression.families import Family, NegativeBinomial, Poisson
from edgewise.parallel import spans

_AT_ONCE = 2**15
Sides = tuple[np.ndarray, np.ndarray]
"""An array for the rows, and one for the columns."""
Shares = Callable[[slice], tuple[np.ndarray, ...]]


class Point(NamedTuple):
    """All coefficients, with the pairs' own first; and each node's whole effect, traits and all."""

    slopes: np.ndarray
    effects: Sides

    def moved(self, step: Point, share: float = 1.0) -> Point:
        """So far along a step."""
        (a, b), (da, db) = self.effects, step.effects
        return Point(self.slopes + share * step.slopes, (a + share * da, b + share * db))


class Sums(NamedTuple):
    """With w the working weights, r the residuals and x the pairs' covariates, at one point."""

    w: Any
    """A matrix, or an operator that multiplies as one."""
    node_w: Sides
    node_r: Sides
    node_wx: Sides
    xwx: np.ndarray
    xr: np.ndarray
    r: Any = None


class Partialled(NamedTuple):
    """What a node takes with it when it is left out needs these, for each side."""

    fitted: Sides
    """The ridge regression of each covariate on the nodes: nodes by covariates."""
    diagonal: Sides
    """Each node's weight and penalty together."""


@dataclass(frozen=True, eq=False)
class Cells(ABC):
    """Weights ``y``, covariates ``x`` (the first axis), an ``offset``, and which are ``known``."""

    y: Any
    x: np.ndarray
    offset: Any
    known: np.ndarray
    kind: str

    @property
    def copies(self) -> int:
        """How often each pair occurs."""
        return 2 if self.kind == "undirected" else 1

    def unweighted(self) -> Sums:
        """The sums with a weight of 1 for each known pair."""
        zeros = Point(np.zeros(len(self.x)), (np.zeros(self.y.shape[0]), np.zeros(self.y.shape[1])))
        return replace(self, offset=0.0).sums(Poisson(), zeros)

    @abstractmethod
    def sums(self, family: Family, at: Point) -> Sums:
        """What one Newton step needs."""

    @abstractmethod
    def loss(self, family: Family, at: Point) -> float:
        """The family's loss, over the known pairs."""

    @abstractmethod
    def pearson(self, sums: Sums, at: Point) -> float:
        """The sum of the squared residuals, each over its weight."""

    @abstractmethod
    def shares(self, side: int, sums: Sums, by: Partialled) -> Shares:
        """For each node of a slice, over its pairs, the sums of w, r, w z, r z and w z z'.

        z is a covariate less its fit on the nodes. Each pair is scaled up by the share of its
        partner's weight that it makes up, since the partner's effect moves too.
        """

    @abstractmethod
    def pair_variance(
        self, sums: Sums, at: Point, by: Partialled, inverse: np.ndarray
    ) -> np.ndarray:
        """For each row of ``inverse``, the sum of the squared moves without single pairs."""


@dataclass(frozen=True, eq=False)
class Pairs(Cells):
    """Every pair has its own place in each array."""

    def _blocks(self) -> Iterator[slice]:
        m, n = self.y.shape
        return (slice(*x) for x in spans(m, max(1, _AT_ONCE // n)))

    def predictor(self, at: Point, rows: slice = slice(None)) -> np.ndarray:
        """The linear predictor of these rows."""
        eta, x = at.effects[0][rows, None] + at.effects[1], self.x[:, rows]
        if len(x):
            eta += (at.slopes[: len(x)] @ x.reshape(len(x), -1)).reshape(eta.shape)
        if np.ndim(self.offset):
            eta += self.offset[rows]
        return eta

    def sums(self, family: Family, at: Point) -> Sums:
        (m, n), q = self.y.shape, len(self.x)
        w, r = np.empty((m, n)), np.empty((m, n))
        row_wx, column_wx, xwx, xr = (
            np.empty((m, q)),
            np.zeros((n, q)),
            np.zeros((q, q)),
            np.zeros(q),
        )
        for rows in self._blocks():
            weights, residuals = family.working(self.y[rows], self.predictor(at, rows))
            np.multiply(weights, self.known[rows], out=w[rows])
            np.multiply(residuals, self.known[rows], out=r[rows])
            wx, flat = self.x[:, rows] * w[rows], self.x[:, rows].reshape(q, weights.size)
            row_wx[rows] = wx.sum(axis=2).T
            column_wx += wx.sum(axis=1).T
            xwx += wx.reshape(flat.shape) @ flat.T
            xr += flat @ r[rows].ravel()
        return Sums(w, (w.sum(1), w.sum(0)), (r.sum(1), r.sum(0)), (row_wx, column_wx), xwx, xr, r)

    def loss(self, family: Family, at: Point) -> float:
        each = ((family.loss(self.y[x], self.predictor(at, x)), x) for x in self._blocks())
        return sum(float(loss.sum(where=self.known[rows])) for loss, rows in each)

    def pearson(self, sums: Sums, at: Point) -> float:
        return sum(
            float((sums.r[x] ** 2 / np.maximum(sums.w[x], 1e-300)).sum()) for x in self._blocks()
        )

    def shape_slopes(self, family: NegativeBinomial, at: Point, doubts: Sides) -> np.ndarray:
        """`NegativeBinomial.shape_slopes`, given the variance of each node's effect."""
        found = np.zeros(2)
        for rows in self._blocks():
            each = self.y[rows], self.predictor(at, rows), doubts[0][rows, None] + doubts[1]
            found += family.shape_slopes(*(x[self.known[rows]] for x in each))
        return found

    def without(self, side: int, node: int) -> Self:
        """With that node's pairs unknown."""
        known = self.known.copy()
        if side == 0:
            known[node] = False
        if side == 1 or self.kind != "bipartite":
            known[:, node] = False
        return replace(self, known=known)

    def shares(self, side: int, sums: Sums, by: Partialled) -> Shares:
        others = np.ascontiguousarray(by.fitted[1 - side].T)

        def of(nodes: slice) -> tuple[np.ndarray, ...]:
            w, r = ((x.T if side else x)[nodes] for x in (sums.w, sums.r))
            gain = _gain(w, by.diagonal[1 - side])
            w, r, z = w * gain, r * gain, -by.fitted[side][nodes, :, None] - others
            z[:, : len(self.x)] += self.x.transpose((2, 0, 1) if side else (1, 0, 2))[nodes]
            wz, rz = z * w[:, None], (z @ r[:, :, None])[:, :, 0]
            return w.sum(1), r.sum(1), wz.sum(2), rz, wz @ z.transpose(0, 2, 1)

        return of

    def pair_variance(
        self, sums: Sums, at: Point, by: Partialled, inverse: np.ndarray
    ) -> np.ndarray:
        r = sums.r * _gain(sums.w, by.diagonal[0][:, None])
        r *= _gain(sums.w, by.diagonal[1])
        found = []
        for own in inverse:
            moves = replace(self, offset=0.0).predictor(
                Point(own, (-by.fitted[0] @ own, -by.fitted[1] @ own))
            )
            moves *= r
            back = 0 if self.kind == "bipartite" else np.einsum("ij,ji", moves, moves)
            found.append(np.vdot(moves, moves) + back)
        return np.array(found)


def _gain(w: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(1 - w / diagonal, 1e-6)


@dataclass(frozen=True, eq=False)
class _Product:
    """The matrix u[i] v[j] table[class of i, class of j], less a diagonal, never formed."""

    factors: Sides
    members: tuple[Any, Any]
    """Classes by nodes, as sparse indicators."""
    table: np.ndarray
    diagonal: Any

    @property
    def T(self) -> _Product:
        return _Product(self.factors[::-1], self.members[::-1], self.table.T, self.diagonal)

    def __matmul__(self, columns: np.ndarray) -> np.ndarray:
        totals = self.table @ (self.members[1] @ (self.factors[1][:, None] * columns))
        found = self.factors[0][:, None] * (self.members[0].T @ totals)
        return found if self.diagonal is None else found - self.diagonal[:, None] * columns


@dataclass(frozen=True, eq=False)
class Classes(Cells):
    """``y`` is sparse, and the other arrays have a place for each pair of classes of nodes.

    Under a logarithmic link the mean is a product, so sums over partners are totals of classes.
    That holds for the Poisson family alone.
    """

    classes: Sides

    @cached_property
    def _members(self) -> tuple[Any, Any]:
        rows, columns = (
            sparse.csr_array((np.ones(len(x)), (x, np.arange(len(x)))), (size, len(x)))
            for x, size in zip(self.classes, self.known.shape, strict=True)
        )
        return rows, columns

    @cached_property
    def totals(self) -> tuple[np.ndarray, Sides]:
        """The weight between each two classes, and of each node."""
        between = (self._members[0] @ self.y @ self._members[1].T).toarray()
        return between, (self.y.sum(axis=1), self.y.sum(axis=0))

    def table(self, at: Point) -> np.ndarray:
        """The predictor of each two classes, without the nodes' effects."""
        return np.tensordot(at.slopes[: len(self.x)], self.x, 1) + self.offset

    def _means(self, at: Point) -> _Product:
        u, v, table = (Poisson().mean(x) for x in (*at.effects, self.table(at)))
        table = table * self.known
        own = None if self.kind == "bipartite" else u * v * table[self.classes]
        return _Product((u, v), self._members, table, own)

    def sums(self, family: Family, at: Point) -> Sums:
        w, (between, totals), node_w, node_wx = self._means(at), self.totals, [], []
        sizes = [members @ x for members, x in zip(self._members, w.factors, strict=True)]
        tables = np.concatenate([np.ones((1, *self.known.shape)), self.x]) * w.table
        for side, own in enumerate((tables, tables.transpose(0, 2, 1))):
            found = w.factors[side][:, None] * (own @ sizes[1 - side]).T[self.classes[side]]
            if w.diagonal is not None:
                found -= (w.factors[0] * w.factors[1] * tables[:, *self.classes]).T
            node_w.append(found[:, 0])
            node_wx.append(found[:, 1:])
        expected = w.table * np.outer(*sizes)
        if w.diagonal is not None:
            np.subtract.at(expected, self.classes, w.diagonal)
        flat = self.x.reshape(len(self.x), expected.size)
        xwx, xr = flat * expected.ravel() @ flat.T, flat @ (between - expected).ravel()
        node_r = totals[0] - node_w[0], totals[1] - node_w[1]
        return Sums(w, (node_w[0], node_w[1]), node_r, (node_wx[0], node_wx[1]), xwx, xr)

    def loss(self, family: Family, at: Point) -> float:
        between, (rows, columns) = self.totals
        seen = np.vdot(between, self.table(at)) + rows @ at.effects[0] + columns @ at.effects[1]
        return float((self._means(at) @ np.ones((len(columns), 1))).sum() - seen)

    def _links(self, at: Point) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each link's row, column and mean."""
        i, j = self.y.tocoo().coords
        eta = self.table(at)[self.classes[0][i], self.classes[1][j]]
        return i, j, Poisson().mean(eta + at.effects[0][i] + at.effects[1][j])

    def pearson(self, sums: Sums, at: Point) -> float:
        y = self.y.data
        return float(y @ (y / self._links(at)[2] - 2) + sums.node_w[0].sum())

    def shares(self, side: int, sums: Sums, by: Partialled) -> Shares:
        """No pair is a notable share of a partner. In w z z', partners count as their class."""
        w, y = (sums.w.T, self.y.T.tocsr()) if side else (sums.w, self.y)
        x, others = self.x.transpose((2, 0, 1) if side else (1, 0, 2)), by.fitted[1 - side]
        totals, by_class = w.members[1] @ w.factors[1], sparse.csr_array(y @ w.members[1].T)
        means = w.members[1] @ (w.factors[1][:, None] * others) / totals[:, None]
        beside = by_class @ means - y @ others

        def of(nodes: slice) -> tuple[np.ndarray, ...]:
            own, seen = self.classes[side][nodes], by_class[nodes].toarray()
            expected = w.factors[0][nodes, None] * w.table[own] * totals
            if w.diagonal is not None:
                expected[np.arange(len(own)), own] -= w.diagonal[nodes]
            z = -by.fitted[side][nodes, :, None] - means.T
            z[:, : len(self.x)] += x[own]
            wz, r = z * expected[:, None], seen - expected
            rz = (z @ r[:, :, None])[:, :, 0] + beside[nodes]
            return expected.sum(1), r.sum(1), wz.sum(2), rz, wz @ z.transpose(0, 2, 1)

        return of

    def pair_variance(
        self, sums: Sums, at: Point, by: Partialled, inverse: np.ndarray
    ) -> np.ndarray:
        """Over the links alone. The other pairs add little, and without them errors are wider."""
        (i, j, mean), found, q = self._links(at), [], len(self.x)
        places, r = (self.classes[0][i], self.classes[1][j]), self.y.data - mean
        for own in inverse:
            z = (
                np.tensordot(own[:q], self.x, 1)[places]
                - (by.fitted[0] @ own)[i]
                - (by.fitted[1] @ own)[j]
            )
            moves = sparse.csr_array((z * r, self.y.indices, self.y.indptr), self.y.shape)
            back = moves.data @ moves.data if self.kind == "undirected" else 0
            if self.kind == "directed":
                back = moves.multiply(moves.T).sum()
            found.append(moves.data @ moves.data + back)
        return np.array(found)
