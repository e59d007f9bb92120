"""Plan first: which contractions a call needs, on which storage, at what cost."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.budget import MOST_SECONDS, TooCostly
from edgewise.network import Network
from edgewise.text import counted, text_table
from edgewise.ustats.algebra import expressions as ex
from edgewise.ustats.algebra.assembly import Assembly
from edgewise.ustats.algebra.expressions import Node
from edgewise.ustats.algebra.patterns import sides_of
from edgewise.ustats.execute.costs import Cost, DenseCost, SizeProfile, SparseCost
from edgewise.ustats.execute.dense import DenseExecutor
from edgewise.ustats.execute.executor import Attributes, Executor
from edgewise.ustats.execute.sparse import SparseExecutor
from edgewise.workers import one_blas_thread

MOST_BYTES = 2**31
SMALL_CELLS = 2**17
"""Up to this size a network is simply held dense, however it came."""
_THREADS_WORTH = 0.005
MEND = "use a kernel with fewer nodes or cycles, or thin the network"
_COMPILER_WORTH = 0.01
"""Compiled loops are used only where the work without them costs more seconds than this."""


@dataclass(frozen=True)
class Plan:
    """The contractions of one call, and the way chosen to compute them. Print it for the cost."""

    nodes: tuple[Node, ...]
    cost: Cost
    dense: bool
    compiled: bool

    @property
    def seconds(self) -> float:
        """The estimated time on one core."""
        return self.cost.seconds

    @property
    def bytes(self) -> float:
        """The size of the largest array."""
        return self.cost.largest

    def __repr__(self) -> str:
        rows = [
            {"method": k, "seconds": float(f"{x:.1g}")} for k, x in self.cost.seconds_by.items()
        ]
        return (
            f"Plan: {counted(len(self.nodes), 'shared contraction')} on "
            f"{'dense' if self.dense else 'sparse'} storage; {self.price()}.\n{text_table(rows)}"
        )

    def price(self) -> str:
        """Its cost in words."""
        seconds = f"{self.seconds:,.0f}" if self.seconds >= 10 else f"{self.seconds:.1g}"
        return f"about {seconds} s on one core, largest array {self.bytes / 1e6:,.1f} MB"

    def is_affordable(self, max_seconds: float = MOST_SECONDS) -> bool:
        """Whether it is within the limits on time and memory."""
        return self.seconds <= max_seconds and self.bytes <= MOST_BYTES

    def check_memory(self, mend: str = MEND) -> None:
        """Refuse it if its largest array is too large."""
        if self.bytes > MOST_BYTES:
            raise TooCostly(
                f"This would take {self.price()}; the limit is {MOST_BYTES / 1e6:,.0f} MB. "
                f"To mend that, {mend}."
            )

    def threads(self) -> AbstractContextManager[None]:
        """Around the work. BLAS's idle threads spin, so they are kept only where BLAS dominates."""
        mostly_blas = 2 * self.cost.seconds_by.get("BLAS", 0) > self.seconds
        return nullcontext() if mostly_blas or self.seconds < _THREADS_WORTH else one_blas_thread

    def start(
        self, net: Network, dtype: type = np.float64, attributes: Attributes = ()
    ) -> Executor:
        """An executor for ``net``, with the work that is best done in batches already done."""
        sizes, small = dict(self.cost.profile.sizes), self.cost.small
        weights = loop_free(net, dense=self.dense)
        make = DenseExecutor if self.dense else SparseExecutor
        executor = make(weights, sizes, small, dtype, self.compiled)
        executor.attributes = attributes
        executor.prepare(self.nodes)
        return executor


def loop_free(net: Network, *, dense: bool) -> Any:
    """The weights in the storage asked for, with loops left out."""
    matrix = net.matrix
    if dense:
        matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
        return np.where(np.eye(len(matrix), dtype=bool), 0, matrix) if net.n_loops else matrix
    matrix = matrix if sparse.issparse(matrix) else sparse.csr_array(matrix)
    if net.n_loops:
        matrix = matrix - sparse.diags_array(matrix.diagonal(), dtype=matrix.dtype, format="csr")
    return matrix


def sizes_of(net: Network) -> tuple[tuple[str, int], ...]:
    """Each side with its number of nodes."""
    return tuple(zip(sides_of(net.kind), net.shape, strict=False))


def _rounded(x: float) -> float:
    """To half an octave, so that similar networks share a plan."""
    return 2 ** (round(2 * math.log2(x)) / 2) if x > 0 else 0.0


def rough_profile(net: Network) -> SizeProfile:
    """Size and density: these do not depend on the storage, nor on the order of the nodes."""
    cells = math.prod(net.shape)
    links = (net.n_links - net.n_loops) * (2 if net.kind == "undirected" else 1)
    return SizeProfile(sizes_of(net), min(1.0, _rounded(links / max(cells, 1))))


def _column_degrees(net: Network) -> np.ndarray:
    if net.kind == "undirected":
        return np.diff(net.matrix.indptr)
    return np.bincount(net.matrix.indices, minlength=net.shape[1])


def _full_profile(net: Network) -> SizeProfile:
    matrix = net.matrix
    if sparse.issparse(matrix):
        degrees = [np.diff(matrix.indptr), _column_degrees(net)]
    else:
        degrees = [np.count_nonzero(matrix, axis=axis) for axis in (1, 0)]
    links = max(float(degrees[0].sum()), 1.0)
    squares = [float(np.square(d, dtype=float).sum()) for d in degrees]
    skews = [_rounded(s * len(d) / links**2) for s, d in zip(squares, degrees, strict=True)]
    wedges = _rounded(min(*squares, links**1.5))
    by_side = zip("rc", skews, strict=True) if net.kind == "bipartite" else [("n", max(skews))]
    return rough_profile(net)._replace(skews=tuple(by_side), wedges=wedges)


def _cost_rank(plan: Plan) -> tuple[bool, float]:
    return plan.bytes > MOST_BYTES, plan.seconds + _COMPILER_WORTH * plan.compiled


def make_plan(net: Network, wanted: Sequence[Assembly | Node], *, dense: bool = False) -> Plan:
    """The cheapest way to compute what is ``wanted``; ``dense`` insists on dense storage."""
    needs = tuple(wanted)
    cells = math.prod(net.shape)
    stored_dense = not sparse.issparse(net.matrix)
    if dense or cells <= SMALL_CELLS:
        plan = _cheapest(needs, rough_profile(net), True, False)
        if dense or plan.seconds < 1:
            return plan
    if not any(node.op in ("path", "core") for node in _needed(needs)[1]):
        profile = SizeProfile(sizes_of(net), 1.0) if stored_dense else rough_profile(net)
        return _cheapest(needs, profile, stored_dense, not stored_dense)
    if stored_dense and rough_profile(net).density > 0.1:
        return _cheapest(needs, rough_profile(net), True, False)
    may_densify = stored_dense or cells <= max(2**22, 32 * net.n_links)
    return _cheapest(needs, _full_profile(net), may_densify, True)


def _roots(needs: Iterable[Assembly | Node]) -> Iterable[Node]:
    return (x for need in needs for x in (need.nodes() if isinstance(need, Assembly) else [need]))


@lru_cache(maxsize=256)
def _needed(needs: tuple[Assembly | Node, ...]) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    roots = tuple(dict.fromkeys(_roots(needs)))
    return roots, tuple(ex.walk(roots))


@lru_cache(maxsize=256)
def _cheapest(
    needs: tuple[Assembly | Node, ...], profile: SizeProfile, as_dense: bool, as_sparse: bool
) -> Plan:
    roots, nodes = _needed(needs)
    plans = []
    for dense in [True] * as_dense + [False] * as_sparse:
        for compiled in (False, True):
            cost = (DenseCost if dense else SparseCost)(profile, compiled).add(roots)
            if dense:
                _add_pair_assemblies(cost, needs)
            plans.append(Plan(nodes, cost, dense, compiled))
    return min(plans, key=_cost_rank)


def _add_pair_assemblies(cost: Cost, needs: Iterable[Assembly | Node]) -> None:
    for need in needs:
        if isinstance(need, Assembly) and len(need.sides) == 2:
            cells = math.prod(cost.sizes[side] for side in need.sides)
            cost.seconds_by["leaving out pairs"] += 1.5e-9 * cells * (len(need.pieces) + 8)
