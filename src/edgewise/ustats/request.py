"""What a call asks of the engine: its kernels' forms, the sums that they need, and the plan."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from edgewise.errors import InputError
from edgewise.intervals import calibration
from edgewise.intervals.limits import ANY, Bounds
from edgewise.network import Network
from edgewise.notes import option
from edgewise.ustats import cell_terms
from edgewise.ustats.algebra.assembly import Assembly, rooted_sums
from edgewise.ustats.algebra.expressions import Node
from edgewise.ustats.algebra.patterns import Part, sides_of
from edgewise.ustats.attributes import complete_values
from edgewise.ustats.cell_terms import CellTerm
from edgewise.ustats.execute.costs import SizeProfile
from edgewise.ustats.execute.plan import Plan, make_plan, rough_profile
from edgewise.ustats.kernels import AttributeKernel, Form, Kernel, Statistic

Axes = tuple[int, ...]
"""The side of each node that is left out: 0 for rows or one-mode nodes, 1 for columns."""


class Request:
    """Statistics of one network, planned but not computed.

    ``leave_out`` is how many nodes are left out at a time: 0, 1, or 2 for the cell term.
    """

    def __init__(
        self, net: Network, statistics: Sequence[Statistic], *, binary: bool, leave_out: int
    ) -> None:
        self.asked = statistics
        self.net, self.sides = net, sides_of(net.kind)
        self.sizes = net.shape[: len(self.sides)]
        self.small = self.sides[self.sizes[-1] < self.sizes[0]]
        self.signed = net.weight_range[0] < 0
        if self.signed:
            _refuse_negative(net, statistics, binary)
        kernels = dict.fromkeys(kernel for s in statistics for kernel in s.kernels)
        self.binary = binary or not any(s.weighted for s in statistics) or net.is_binary
        self.attributes: list[dict[str, np.ndarray]] = []
        self.attribute_of: dict[Kernel, int] = {}
        """For each kernel that reads one, its place among ``attributes``."""
        self.forms = {kernel: self._form(kernel) for kernel in kernels}
        self._shapes = {s: _shape(s.kernels, net.kind) for s in statistics}
        self.statistics = [s for s in statistics if self.spare_nodes(s) >= 0]
        self.parts = self.parts_of(self.statistics)
        self.cell_terms = {s: self._cell_term(s) for s in self.statistics if leave_out == 2}
        self.cell_axes = (0, len(self.sides) - 1)
        self.plan = self._make_plan(leave_out)
        if self.pair_parts and self._largest_matrix() > calibration.DENSE_CELLS:
            # Exact cell terms need dense storage, which is too dear for the rest of this call.
            for statistic in self.using(CellTerm.EXACT):
                self.cell_terms[statistic] = cell_terms.fallback(_is_motif(statistic))
            self.plan = self._make_plan(leave_out)

    def _form(self, kernel: Kernel) -> Form:
        if not isinstance(kernel, AttributeKernel):
            return kernel.form(self.net.kind, self.binary)
        values = complete_values(self.net, kernel.attribute)
        number = self.attribute_of[kernel] = len(self.attributes)
        self.attributes.append(dict(zip(self.sides, values, strict=True)))
        return kernel.form_on(values, number, self.net.kind, self.binary)

    def _largest_matrix(self) -> int:
        sizes = dict(self._profile.sizes)
        return max((math.prod(map(sizes.__getitem__, x.sides)) for x in self.plan.nodes), default=0)

    def _make_plan(self, leave_out: int) -> Plan:
        self.curvature_axes = {s: self._curvature_axes(s) for s in self.using(CellTerm.EXACT)}
        users: dict[Axes, list[Statistic]] = {}
        for statistic, sides in self.curvature_axes.items():
            for axes in {self.cell_axes, *sides}:
                users.setdefault(axes, []).append(statistic)
        self.pair_parts = {axes: self.parts_of(found) for axes, found in users.items()}
        open_sides = ("", *self.sides) if leave_out else ("",)
        needs: list[Assembly | Node] = [self.assembly(sides) for sides in open_sides]
        needs += map(self.pair_assembly, self.pair_parts)
        for statistic in self.using(CellTerm.LINEAR, CellTerm.PARTIAL):
            needs += self.square_sum(statistic).nodes()
        return make_plan(self.net, needs, dense=bool(self.pair_parts))

    def shape(self, statistic: Statistic) -> tuple[int, ...]:
        """The most nodes that any of its kernels takes from each side."""
        return self._shapes[statistic]

    def spare_nodes(self, statistic: Statistic) -> int:
        """How many nodes of one side could go with the statistic still defined."""
        return min(map(operator.sub, self.sizes, self._shapes[statistic]))

    def parts_of(self, statistics: Iterable[Statistic]) -> tuple[Part, ...]:
        """The different parts of their polynomial kernels."""
        forms = self.forms
        parts = [part for s in statistics for k in s.kernels for part in forms[k].parts or ()]
        return tuple(dict.fromkeys(parts))

    def assembly(self, sides: str) -> Assembly:
        """All parts, with ``sides`` left open."""
        return rooted_sums(self.parts, sides, self.small)

    def square_sum(self, statistic: Statistic) -> cell_terms.SquareSum:
        """The pieces of a cell term that is found without a matrix of cells."""
        return cell_terms.square_sum(self.parts_of([statistic]), self.net.kind, self.small)

    def ranges(self) -> dict[Kernel, Bounds]:
        """The range of each kernel's mean on data like these."""
        return {kernel: ANY if self.signed else form.bounds for kernel, form in self.forms.items()}

    def using(self, *ways: CellTerm) -> list[Statistic]:
        """The statistics whose cell term is found in one of these ways."""
        return [statistic for statistic, way in self.cell_terms.items() if way in ways]

    def is_straight(self, statistic: Statistic, axis: int) -> bool:
        """Whether none of its kernels takes two nodes of this side."""
        parts = (part for k in statistic.kernels for part in self.forms[k].parts or ())
        return all(part.shape[axis] <= 1 for part in parts)

    def _is_polynomial(self, statistic: Statistic) -> bool:
        return all(self.forms[kernel].parts is not None for kernel in statistic.kernels)

    def _cell_term(self, statistic: Statistic) -> CellTerm:
        if self.spare_nodes(statistic) < (1 if len(self.sides) == 2 else 2):
            return CellTerm.NONE
        way = cell_terms.choose(self.parts_of([statistic]), self._profile, _is_motif(statistic))
        if not self._is_polynomial(statistic):
            return way if math.prod(self.net.shape) <= calibration.LINEAR_CELLS else CellTerm.NONE
        return way

    def _curvature_axes(self, statistic: Statistic) -> list[Axes]:
        if not self._is_polynomial(statistic):
            return []
        cheap = cell_terms.curvature_sides(self.parts_of([statistic]), self._profile)
        spare = [size - k for size, k in zip(self.sizes, self.shape(statistic), strict=True)]
        return [(k, k) for k, side in enumerate(self.sides) if side in cheap and spare[k] >= 2]

    def pair_assembly(self, axes: Axes) -> Assembly:
        """The parts that need two nodes left out, with these two open."""
        return rooted_sums(self.pair_parts[axes], "".join(self.sides[k] for k in axes), self.small)

    @cached_property
    def _profile(self) -> SizeProfile:
        return rough_profile(self.net)

    def fewer(self, *axes: int) -> list[int]:
        """The sizes with one node less for each of ``axes``."""
        return [size - axes.count(axis) for axis, size in enumerate(self.sizes)]


def _shape(kernels: Sequence[Kernel], kind: str) -> tuple[int, ...]:
    return tuple(map(max, zip(*(kernel.nodes(kind) for kernel in kernels), strict=True)))


def _is_motif(statistic: Statistic) -> bool:
    return isinstance(statistic, Kernel) and statistic.links is not None


def _refuse_negative(net: Network, statistics: Sequence[Statistic], binary: bool) -> None:
    for statistic in statistics:
        if statistic.needs_counts or binary or any(k.presence for k in statistic.kernels):
            raise InputError(
                f"{statistic.name} is meant for counts or presences, but the network has negative "
                f"weights, down to {net.weight_range[0]:g}. Keep the strongest pairs with "
                f"{option('threshold')} or, say, {option('density', 0.1)} when you read it."
            )
