"""Run a plan, and keep sums of whole numbers exact where floating point would not."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from edgewise.errors import InputError
from edgewise.network import Network
from edgewise.ustats.assembly import Assembly
from edgewise.ustats.executor import Executor
from edgewise.ustats.plan import Plan

_FLOAT_EXACT = 2.0**53
_RECOVERABLE = 2.0**110
"""Below this, a float is within 2^63 of the truth, which its residue modulo 2^64 then fixes."""
_NOISE = 1e-14
_HARMFUL = 1e5
"""A sum is redone exactly when its terms are this many times larger than itself."""


class Sums:
    """The values of assemblies on one network. ``totals`` tells how large they all get."""

    def __init__(self, net: Network, plan: Plan, totals: Assembly) -> None:
        self.net, self.plan = net, plan
        self.executor = plan.start(net)
        self._magnitudes = totals.weights(self.executor, absolute=True).sum(axis=1)
        if not np.isfinite(self._magnitudes).all():
            raise InputError(
                "The weights are so large that their products overflow. Divide them by a constant."
            )
        self._whole = totals.is_whole
        self.totals = totals.evaluate(self.executor)
        cancelled = self._magnitudes > _HARMFUL * np.abs(self.totals)
        self._exact = bool((cancelled & (self._magnitudes >= _FLOAT_EXACT)).any()) and (
            self._recoverable
        )
        if self._exact:
            self.totals = self.evaluate(totals)
        self.noise = _NOISE * (np.abs(self.totals) if self._exact else self._magnitudes)
        """For each total, the size below which a difference from it is rounding error."""
        if not self._exact and (np.abs(self.totals) < 1e3 * self.noise).any():
            self._settle_small_totals()

    def _settle_small_totals(self) -> None:
        if self._magnitudes.max(initial=0) < _FLOAT_EXACT and self._recoverable:
            self.noise = np.minimum(self.noise, 0.5)
            return
        sizes = np.abs(self.net.weights[self.net.weights != 0], dtype=float)
        if sizes.size and sizes.max() > 1e8 * sizes.min():
            raise InputError(
                f"The weights run from {sizes.min():g} to {sizes.max():g}, and rounding error from "
                "the largest would swamp the result. Take their logarithms, or use binary=True."
            )
        self.totals = np.where(np.abs(self.totals) <= self.noise, 0.0, self.totals)

    @cached_property
    def _recoverable(self) -> bool:
        weighted = any(x.op == "link" and x.detail[0] for x in self.plan.nodes)
        low, high = self.net.weight_range if weighted else (0, 1)
        whole = not weighted or (self.net.is_whole and max(-low, high) < 2**63)
        return self._whole and whole and self._magnitudes.max(initial=0) < _RECOVERABLE

    @cached_property
    def _modular(self) -> Executor:
        return self.plan.start(self.net, np.uint64)

    def _split(self, assembly: Assembly, at: Any) -> tuple[np.ndarray, np.ndarray]:
        """The exact values as high * 2^64 + low."""
        low = assembly.evaluate(self._modular, at).view(np.int64)
        return np.rint((assembly.evaluate(self.executor, at) - low) / 2.0**64), low

    def evaluate(self, assembly: Assembly, at: Any = slice(None)) -> np.ndarray:
        """Its rows as floats."""
        if not self._exact:
            return assembly.evaluate(self.executor, at)
        high, low = self._split(assembly, at)
        return high * 2.0**64 + low

    def integers(self, assembly: Assembly) -> np.ndarray:
        """Its rows exactly: as int64, or as Python integers where those would overflow."""
        if self._magnitudes.max(initial=0) < _FLOAT_EXACT:
            return assembly.evaluate(self.executor).astype(np.int64)
        if not self._recoverable:
            raise InputError("These counts pass 2^110, the limit of exact counting.")
        high, low = self._split(assembly, slice(None))
        return high.astype(np.int64).astype(object) * 2**64 + low if high.any() else low
