"""The means of a request's kernels, and so its statistics, with and without given nodes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgewise.parallel import ANALYSIS_SEED, Seed
from edgewise.ustats.algebra.assembly import by_degree
from edgewise.ustats.algebra.patterns import Part
from edgewise.ustats.enumeration import Enumeration
from edgewise.ustats.execute.sums import Sums
from edgewise.ustats.kernels import Kernel, Statistic
from edgewise.ustats.request import Axes, Request


class Means:
    """Carries out a request's plan. The totals come at once, and the rest when asked for."""

    def __init__(self, request: Request, rng: Seed = ANALYSIS_SEED) -> None:
        request.plan.check_memory()
        self.request = request
        self.sums = Sums(request.net, request.plan, request.assembly(""), request.attributes)
        self._row = {part: k for k, part in enumerate(request.parts)}
        kernels = _kernels(request.statistics)
        self._rows = {k: [self._row[x] for x in request.forms[k].parts or ()] for k in kernels}
        self.enumerated = {
            k: Enumeration(request, k, rng) for k in kernels if request.forms[k].parts is None
        }
        self._node_sums: dict[int, np.ndarray] = {}
        self._pair_sums: dict[Axes, np.ndarray] = {}
        self.of: dict[Kernel, Any] = self._kernel_means(kernels, ())

    def total(self, part: Part) -> Any:
        """The part's sum over all choices of distinct nodes."""
        return self.sums.totals[self._row[part]]

    def node_sums(self, axis: int) -> np.ndarray:
        """For each part and each node of one side, the sum over the choices that hold the node."""
        if axis not in self._node_sums:
            assembly = self.request.assembly(self.request.sides[axis])
            self._node_sums[axis] = self.sums.evaluate(assembly)
        return self._node_sums[axis]

    def without(self, statistics: Sequence[Statistic], *axes: int) -> np.ndarray:
        """Each statistic without each node of one side, or each pair from two.

        Where it is then undefined, its tangent stands in.
        """
        moved = self._kernel_means(_kernels(statistics), axes)
        found = np.array([x.value(moved) for x in statistics])
        for at in np.flatnonzero(~np.isfinite(found.reshape(len(found), -1).sum(axis=1))).tolist():
            slopes = statistics[at].gradient(self.of).items()
            tangent = sum(x * (moved[k] - self.of[k]) for k, x in slopes)
            tangent += statistics[at].value(self.of)
            found[at] = np.where(np.isfinite(found[at]), found[at], tangent)
        return found

    def _kernel_means(self, kernels: Sequence[Kernel], axes: Axes) -> dict[Kernel, Any]:
        """From S, or S - T_i, or S - T_i - T_j + T_ij. What is within rounding of 0 is 0."""
        request, rows = self.request, [row for k in kernels for row in self._rows[k]]
        sizes, sums = request.fewer(*axes), self.sums.totals[rows]
        choices = np.array([request.parts[row].choices(sizes) for row in rows], float)
        noise, column = self.sums.noise[rows] / choices, (slice(None), *[None] * len(axes))
        if axes and rows:
            sums = sums[:, None] - self.node_sums(axes[0])[rows]
        if axes[1:] and rows:
            sums, without_one = self._both(rows, axes), sums
            sums -= self.node_sums(axes[1])[rows][:, None]
            sums += without_one[:, :, None]
        means, start = sums / choices[column], 0
        found: dict[Kernel, Any] = {}
        for kernel in kernels:
            own = slice(start, start := start + len(self._rows[kernel]))
            if kernel in self.enumerated:
                enumerated = self.enumerated[kernel]
                found[kernel] = enumerated.without(axes) if axes else enumerated.mean
            elif own.start == own.stop:
                found[kernel] = np.zeros([request.sizes[axis] for axis in axes])[()]
            else:
                mean = means[own.start] if start == own.start + 1 else means[own].sum(axis=0)
                found[kernel] = mean * (abs(mean) > sum(noise[own]))
        return found

    def _both(self, rows: list[int], axes: Axes) -> np.ndarray:
        """T_ij of these parts: the sums over the choices that hold both of two nodes."""
        if axes not in self._pair_sums:
            self._pair_sums[axes] = self.sums.evaluate(self.request.pair_assembly(axes))
        have = self.request.pair_parts[axes]
        return self._pair_sums[axes][[have.index(self.request.parts[row]) for row in rows]]

    def with_scaled_copy(
        self, statistics: Sequence[Statistic], axis: int, nodes: np.ndarray, factors: np.ndarray
    ) -> np.ndarray:
        """The statistics with one node more: a copy, by factor on its weights and by node.

        A part that takes p of the side's m nodes gains m / (m + 1 - p) times the copied node's own
        sum, in which a term of degree d in that node's weights is multiplied by factor^d.
        """
        parts, size = self.request.parts, self.request.sizes[axis]
        assembly, owners, powers = by_degree(parts, self.request.sides[axis], self.request.small)
        own = self.sums.evaluate(assembly, nodes)
        owned = owners == np.arange(len(parts))[:, None, None]
        added = np.where(owned, factors[:, None] ** powers, 0.0) @ own
        kept = np.array([size + 1 - part.shape[axis] for part in parts]) * self.sums.totals
        choices = np.array([(size + 1) * part.choices(self.request.sizes) for part in parts])
        means = (kept[:, None, None] + size * added) / choices[:, None, None]
        copies = {k: means[self._rows[k]].sum(axis=0) for k in _kernels(statistics)}
        return np.array([x.value(copies) for x in statistics])


def _kernels(statistics: Sequence[Statistic]) -> list[Kernel]:
    return list(dict.fromkeys(kernel for x in statistics for kernel in x.kernels))
