"""Kernels, and the statistics made by combining their U-statistics."""

from __future__ import annotations

import hashlib
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from edgewise.errors import InputError, check_count, described
from edgewise.intervals.limits import ANY, Bounds
from edgewise.ustats.algebra import polynomials
from edgewise.ustats.algebra.patterns import Part, parts_of
from edgewise.ustats.algebra.tracing import Tracer
from edgewise.ustats.attributes import checked_attribute

MOST_NODES = 6
_KEPT_FORMS = 8

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "log": np.log,
    "sqrt": np.sqrt,
    "exp": np.exp,
}
_UFUNCS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}


def _operator(symbol: str, *, reflected: bool = False) -> Callable[[Statistic, Any], Statistic]:
    def method(self: Statistic, other: Any) -> Statistic:
        if not isinstance(other, Statistic | Real):
            return NotImplemented
        return Combined(symbol, *((other, self) if reflected else (self, other)))

    return method


class Statistic:
    """A smooth function of U-statistics. Combine with + - * / **, log, sqrt and exp."""

    name: str
    kernels: tuple[Kernel, ...]
    known_range: Bounds | None = None
    """The range of the population value, where more is known than the formula shows."""
    needs_counts: bool = False
    """Whether negative weights would make the statistic meaningless."""
    is_heterogeneity: bool = False

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", reflected=True)

    def __neg__(self) -> Statistic:
        return -1 * self

    def log(self) -> Statistic:
        """The natural logarithm; ``np.log(statistic)`` is the same."""
        return Combined("log", self)

    def sqrt(self) -> Statistic:
        """The square root; ``np.sqrt(statistic)`` is the same."""
        return Combined("sqrt", self)

    def exp(self) -> Statistic:
        """The exponential; ``np.exp(statistic)`` is the same."""
        return Combined("exp", self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        symbol = _UFUNCS.get(ufunc.__name__, ufunc.__name__)
        if method != "__call__" or options or symbol not in _OPERATIONS:
            return NotImplemented
        return Combined(symbol, *operands)

    def named(self, name: str, *, bounds: Bounds | None = None) -> Self:
        """The same statistic under another name, with its range if that is known."""
        renamed = copy(self)
        renamed.name, renamed.known_range = name, bounds or self.known_range
        return renamed

    @property
    def weighted(self) -> bool:
        """Whether the statistic reads the weights, rather than presence alone."""
        return any(not kernel.presence for kernel in self.kernels)

    def value(self, means: Mapping[Kernel, Any]) -> Any:
        """The statistic, given the mean of each kernel as a numpy number or array."""
        raise NotImplementedError

    def bounds(self, ranges: Mapping[Kernel, Bounds]) -> Bounds:
        """What the formula can give when each kernel's mean stays in its range."""
        raise NotImplementedError

    def gradient(self, means: Mapping[Kernel, Any]) -> dict[Kernel, float]:
        """The derivative in each kernel's mean, by a complex step, which does not cancel."""
        steps = np.array([1e-30 * (abs(means[k]) or 1.0) for k in self.kernels])
        moved = {k: means[k] + 1j * e for k, e in zip(self.kernels, np.diag(steps), strict=True)}
        return dict(zip(self.kernels, self.value(moved).imag / steps, strict=True))

    def __repr__(self) -> str:
        return f"<Statistic: {self.name}>"


@dataclass(frozen=True)
class Form:
    """A kernel on one kind of data. ``parts`` is None where it is not a polynomial."""

    parts: tuple[Part, ...] | None
    bounds: Bounds

    @cached_property
    def grows(self) -> bool:
        """Whether it is a polynomial whose terms all grow with the weights."""
        return self.parts is not None and all(c > 0 for x in self.parts for _, c in x.patterns)


class Kernel(Statistic):
    """The mean of a function over all submatrices of one shape. Make one with `kernel`."""

    links: int | None = None
    """For a motif, its number of links."""

    def __init__(
        self,
        function: Callable[..., Any],
        shape: tuple[int, int],
        name: str,
        *,
        presence: bool = False,
        only: str | None = None,
    ) -> None:
        self.function, self.shape, self.name = function, shape, name
        self.presence, self.only = presence, only
        self.kernels = (self,)
        self._forms: dict[tuple[Any, ...], Form] = {}

    def value(self, means: Mapping[Kernel, Any]) -> Any:
        return means[self.kernels[0]]  # a renamed copy still stands for the original

    def bounds(self, ranges: Mapping[Kernel, Bounds]) -> Bounds:
        return ranges[self.kernels[0]]

    def nodes(self, kind: str) -> tuple[int, ...]:
        """How many nodes it takes from each side of a network of this kind."""
        p, q = self.shape
        if self.only is not None and kind not in self.only.split(" or "):
            raise InputError(f"{self.name} is for {self.only} networks, but this one is {kind}.")
        if kind == "bipartite" and p + q > MOST_NODES:
            raise InputError(_too_large(self.shape))
        if kind != "bipartite" and p != q:
            raise InputError(
                f"A kernel of shape {self.shape} needs a bipartite network, but this one is "
                f"{kind}. For k nodes of a one-mode network, give shape=(k, k)."
            )
        return self.shape if kind == "bipartite" else (p,)

    def form(self, kind: str, binary: bool) -> Form:
        """Its polynomial and its range on non-negative weights, or on 0/1 data."""
        key = (kind, binary or self.presence)
        if key not in self._forms:
            self.nodes(kind)
            self._forms[key] = self._expand(*key)
        return self._forms[key]

    def _expand(self, kind: str, binary: bool) -> Form:
        polynomial = polynomials.expand(self.function, self.shape, kind)
        cells = polynomials.cells_of(self.shape, kind)
        if binary and len(cells) <= (
            12 if polynomial is not None else polynomials.MOST_TABLE_CELLS
        ):
            submatrices = polynomials.binary_submatrices(self.shape, kind)
            table = np.array([polynomials.call(self.function, y) for y in submatrices])
            if not np.isfinite(table).all():
                return Form(None, ANY)
            parts = parts_of(polynomials.from_table(table, cells), kind)
            return Form(parts, (float(table.min()), float(table.max())))
        if polynomial is None:
            return Form(None, ANY)
        parts = parts_of(polynomial.on_presence() if binary else polynomial, kind)
        positive = all(c > 0 for part in parts for _, c in part.patterns)
        return Form(parts, (0.0, math.inf) if positive else ANY)


class AttributeKernel(Kernel):
    """A kernel whose function also takes its nodes' values of an attribute."""

    attribute: Any

    def form(self, kind: str, binary: bool) -> Form:
        raise InputError(
            f"{self.name} reads an attribute of the nodes, which a model's limit does not have. "
            "Average it over edgewise.replicate instead."
        )

    def form_on(self, values: Sequence[np.ndarray], number: int, kind: str, binary: bool) -> Form:
        """Its form given each side's ``values``, which formulas call attribute ``number``."""
        sides, binary = [np.unique(x) for x in values], binary or self.presence
        key = (
            kind,
            binary,
            number,
            *((x.dtype, hashlib.sha256(x.tobytes()).digest()) for x in sides),
        )
        if (form := self._forms.get(key)) is None:
            levels = [x for x, k in zip(sides, self.nodes(kind), strict=True) for _ in range(k)]
            tracer, form = Tracer(self.function, self.shape, kind, levels), Form(None, ANY)
            if (polynomial := tracer.expand(binary)) is not None:
                parts = parts_of(tracer.separated(polynomial), kind, self.shape[0], number)
                form = Form(parts, tracer.bounds(polynomial))
            self._forms = dict([*self._forms.items(), (key, form)][-_KEPT_FORMS:])
        return form


class Combined(Statistic):
    """An operation on statistics and numbers."""

    def __init__(self, symbol: str, *operands: Any) -> None:
        self.symbol, self.operands = symbol, operands
        inner = [x for x in operands if isinstance(x, Statistic)]
        self.kernels = tuple(dict.fromkeys(kernel for x in inner for kernel in x.kernels))
        self.needs_counts = any(x.needs_counts for x in inner)

    @cached_property
    def name(self) -> str:  # type: ignore[override]
        names = [x.name if isinstance(x, Statistic) else f"{x:g}" for x in self.operands]
        if len(names) == 1:
            return f"{self.symbol}({names[0]})"
        return f" {self.symbol} ".join(f"({name})" if " " in name else name for name in names)

    def value(self, means: Mapping[Kernel, Any]) -> Any:
        values = (x.value(means) if isinstance(x, Statistic) else x for x in self.operands)
        return _OPERATIONS[self.symbol](*values)

    def bounds(self, ranges: Mapping[Kernel, Bounds]) -> Bounds:
        spans = [x.bounds(ranges) if isinstance(x, Statistic) else (x, x) for x in self.operands]
        if self.symbol in ("**", "log", "sqrt") and spans[0][0] < 0:
            return (0.0, math.inf) if self.symbol == "sqrt" else ANY
        if self.symbol == "/" and spans[1][0] < 0 <= spans[1][1]:
            return ANY
        corners = _OPERATIONS[self.symbol](*np.meshgrid(*np.array(spans, dtype=float)))
        corners = corners[~np.isnan(corners)]
        return (float(corners.min()), float(corners.max())) if corners.size else ANY


def _too_large(shape: tuple[int, int]) -> str:
    return f"A kernel may have at most {MOST_NODES} nodes; shape {shape} has more."


def kernel(
    function: Callable[..., Any],
    shape: int | tuple[int, ...] = (2, 2),
    *,
    name: str | None = None,
    binary: bool = False,
    attribute: Any = None,
) -> Kernel:
    """The U-statistic of ``function``: its mean over all submatrices of one shape.

    The mean runs over ordered choices of distinct rows and distinct columns, so the function need
    not be symmetric. A polynomial, and any function of 0/1 data, is computed exactly without
    visiting the submatrices. Any other is enumerated if there are few, and sampled if not.

    Parameters
    ----------
    function
        Takes an array ``y`` of the given shape and returns a number.
    shape
        (p, q) for p rows and q columns. For k nodes of a one-mode network, (k, k) or k: ``y`` is
        then their adjacency matrix, with zeros on its diagonal. At most 6 nodes.
    name
        The ``term`` of its results.
    binary
        Give the function presences, 0 or 1, in place of weights.
    attribute
        The name of a node attribute, one value for each node, or a dict by node name. The function
        then takes ``(y, x)``, with ``x`` the array of its nodes' values: numbers or text. In a
        bipartite network ``x`` has the p rows and then the q columns, and one side may have none.

    Returns
    -------
    Kernel
        A statistic for `estimate`, `compare` or `null_test`, which combines with others.

    References
    ----------
    Le Minh, "Weak convergence of U-statistics on a row-column exchangeable matrix".

    Examples
    --------
    >>> import edgewise as ew
    >>> same_row = ew.kernel(lambda y: y[0, 0] * y[0, 1], shape=(2, 2))
    >>> apart = ew.kernel(lambda y: y[0, 0] * y[1, 1], shape=(2, 2))
    >>> ew.estimate([[3, 3, 3], [1, 1, 1]], same_row / apart).estimate
    1.6666666666666667
    >>> gap = ew.kernel(lambda y, x: y[0, 1] * abs(x[0] - x[1]), shape=2, attribute=[20, 30, 50])
    >>> ew.estimate([[0, 1, 0], [1, 0, 1], [0, 1, 0]], gap).estimate
    10.0
    """
    if not callable(function):
        raise InputError("A kernel needs a function of a submatrix, such as lambda y: y[0, 0].")
    sizes = [check_count("shape", size) for size in np.atleast_1d(shape).tolist()]
    if len(sizes) not in (1, 2):
        raise InputError(
            f"shape must be (rows, columns) or a number of nodes; got {described(shape)}."
        )
    p, q = sizes[0], sizes[-1]
    if (p if p == q else p + q) > MOST_NODES:
        raise InputError(_too_large((p, q)))
    own_name = getattr(function, "__name__", "")
    name = name or (own_name if own_name.isidentifier() else "kernel")
    only = "undirected or directed" if len(sizes) == 1 else None
    if attribute is None:
        return Kernel(function, (p, q), name, presence=binary, only=only)
    made = AttributeKernel(function, (p, q), name, presence=binary, only=only)
    made.attribute = checked_attribute(attribute)
    return made
