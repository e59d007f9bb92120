"""The rearrangements that a design allows.

A slot holds one unit's value in one group. Units with one slot exchange their values with each
other; a unit with several exchanges them among its own slots.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import combinations
from math import factorial, prod
from typing import TypeVar

import numpy as np

from edgewise.errors import ALTERNATIVES, check_choice, check_draws, check_level
from edgewise.parallel import Seed, chunked_map, generator, in_batches, spans

T = TypeVar("T")
CELLS_PER_PIECE = 2**17


@dataclass(frozen=True)
class Settings:
    """How to test: at most ``n`` rearrangements, drawn from ``seed`` if there are more."""

    n: int
    level: float
    alternative: str
    seed: int

    @classmethod
    def of(cls, n: int, level: float, alternative: str, rng: Seed) -> Settings:
        """From a user's arguments."""
        check_choice("alternative", alternative, ALTERNATIVES)
        seed = int(generator(rng).integers(2**63))
        return cls(check_draws(n), check_level(level), alternative, seed)

    @property
    def alpha(self) -> float:
        """The level of the tests."""
        return round(1 - self.level, 12)

    @property
    def sides(self) -> int:
        """How many tails share that level."""
        return 2 if self.alternative == "two-sided" else 1


class Rearrangements:
    """Slots put in ``order`` by stratum. To exchange two with one label changes nothing."""

    def __init__(self, units: np.ndarray, labels: np.ndarray) -> None:
        single = np.bincount(units)[units] == 1
        strata = np.where(single, -1, units)
        self.order = np.lexsort((labels, strata))
        self.units, self.labels, self.single = (x[self.order] for x in (units, labels, single))
        self.strata = np.unique(strata[self.order], return_inverse=True)[1]
        by_stratum, by_label = defaultdict(list), defaultdict(list)
        cells = Counter(zip(self.strata.tolist(), self.labels.tolist(), strict=True))
        for (stratum, label), count in cells.items():
            by_stratum[stratum].append(count)
            by_label[label].append((stratum, count))
        self.counts = tuple(map(tuple, by_stratum.values()))
        self.total = prod(factorial(sum(c)) // prod(map(factorial, c)) for c in self.counts)
        # Groups with the same slots can change places whole, which ties any F.
        self.ties = prod(map(factorial, Counter(map(tuple, by_label.values())).values()))
        self.identity = np.arange(len(units))[:, None]

    def exact(self, settings: Settings) -> int | None:
        """Their number if all are tried, else None."""
        return self.total if self.total <= settings.n + 1 else None

    def map(
        self,
        function: Callable[[np.ndarray], T],
        settings: Settings,
        size: int | None = None,
        label: str | None = None,
    ) -> list[T]:
        """``function`` of slots-by-rearrangements indices, ``size`` at once, the observed first."""
        size = size or max(64, CELLS_PER_PIECE // len(self.units))
        if self.exact(settings):
            every, cuts = _enumerate(self.counts), spans(self.total, size)
            return chunked_map(lambda s: function(every[:, s[0] : s[1]]), cuts, label=label)

        def drawn(count: int, stream: np.random.Generator) -> T:
            keys = self.strata + stream.random((count, len(self.units))) / 2
            return function(np.ascontiguousarray(np.argsort(keys).T))

        return [
            function(self.identity),
            *in_batches(drawn, settings.n, size, settings.seed, label=label),
        ]

    def stack(self, function: Callable[[np.ndarray], np.ndarray], settings: Settings) -> np.ndarray:
        """`map`, joined along the last axis."""
        return np.concatenate(self.map(function, settings), axis=-1)

    def map_signs(
        self, function: Callable[[np.ndarray], T], settings: Settings, size: int, label: str | None
    ) -> list[T]:
        """As `map`, of slots-by-draws signs. The slots of a unit change sign together."""

        def drawn(count: int, stream: np.random.Generator) -> T:
            return function(stream.choice([-1.0, 1.0], (self.units.max() + 1, count))[self.units])

        observed = function(np.ones(self.identity.shape))
        return [observed, *in_batches(drawn, settings.n, size, settings.seed + 1, label=label)]

    def map_resamples(
        self, function: Callable[[np.ndarray], T], kinds: np.ndarray, settings: Settings, size: int
    ) -> list[T]:
        """As `map`, of how often each slot is drawn. Units are drawn among those of their kind."""
        _, first, unit = np.unique(self.units, return_index=True, return_inverse=True)
        each = [np.flatnonzero(kinds[first] == kind) for kind in np.unique(kinds)]

        def drawn(count: int, stream: np.random.Generator) -> T:
            times = np.empty((len(first), count))
            for own in each:
                times[own] = stream.multinomial(len(own), np.full(len(own), 1 / len(own)), count).T
            return function(times[unit])

        return in_batches(drawn, settings.n, size, settings.seed + 2, label="Bootstrap")


def _deals(slots: tuple[int, ...], sizes: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Each way to deal ``slots`` into groups of these sizes, the present one first."""
    if len(sizes) == 1:
        yield slots
        return
    for first in combinations(slots, sizes[0]):
        rest = tuple(sorted(set(slots).difference(first)))
        yield from (first + others for others in _deals(rest, sizes[1:]))


@lru_cache(maxsize=8)
def _enumerate(counts: tuple[tuple[int, ...], ...]) -> np.ndarray:
    def crossed(every: np.ndarray, sizes: tuple[int, ...]) -> np.ndarray:
        slots = tuple(range(len(every), len(every) + sum(sizes)))
        own = np.array(list(_deals(slots, sizes)), np.int32).T
        return np.vstack([np.tile(every, own.shape[1]), np.repeat(own, every.shape[1], axis=1)])

    return reduce(crossed, counts, np.empty((0, 1), np.int32))
