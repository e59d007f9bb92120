"""From a study's labels (groups, clusters, pairs) to its independent units."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.errors import InputError, described
from edgewise.inference.groups.covariates import Covariate
from edgewise.inference.groups.labels import columns_in, is_missing, labels_of, numbers_in
from edgewise.notes import option

_MOST_GROUPS = 50
FEW_CLUSTERS = 5
"""No more clusters than this cannot tell two groups apart at 5%, if each holds both."""


def clusters_of(
    given: Any,
    nets: Any,
    keys: list[Any],
    groups: tuple[str, ...],
    pairs: tuple[str, ...] | None = None,
    explained: Collection[str] = (),
    slope: bool = False,
) -> tuple[str, ...] | None:
    """Each network's cluster, or None. Where the metadata suggest clusters, the user must say.

    Columns that are ``explained``, as covariates or a slope, suggest none. One with a few values
    that cut across the groups is more likely a trait: it comes last, and never with a ``slope``.
    """
    if given is not None:
        declined = isinstance(given, str) and given == "none"
        return None if declined else labels_of(given, "clusters", nets, keys)
    metadata = getattr(nets, "metadata", None) or {}
    others = (c for c in columns_in(metadata) if c not in explained)
    columns = {c: [metadata.get(key, {}).get(c) for key in keys] for c in others}
    within = ("",) * len(keys) if slope else groups
    nested = {c: _is_within(_codes([*map(str, x)]), _codes(groups)) for c, x in columns.items()}
    counts = {c: len({str(x) for x in own if not is_missing(x)}) for c, own in columns.items()}
    shared = [c for c, values in columns.items() if _gathers(values, within, pairs or keys)]
    likely = [c for c in shared if nested[c] or counts[c] > FEW_CLUSTERS]
    if shared := likely if likely or slope else shared:
        example = max(shared, key=lambda c: (nested[c], counts[c]))
        raise InputError(
            f"Several {'pairs' if pairs else 'networks'} of one group have the same "
            f"{example!r}. If they are repeats of one site or subject, they "
            "are not independent, and p-values would be far too small: give "
            f"{option('clusters', example)}. If they are independent, give "
            f"{option('clusters', 'none')}, and a trait to adjust for, such as age, as "
            f"{option('covariates')}."
        )
    return None


def _gathers(values: list[Any], groups: tuple[str, ...], units: Sequence[Any]) -> bool:
    """Whether a column joins several units of a group, and could stand for clusters.

    It cannot if it only renames the groups, or has two values, as sex does: two give no test. Nor
    can a measurement, such as a latitude, that a few units happen to share.
    """
    cells = defaultdict(set)
    for value, group, unit in zip(values, groups, units, strict=True):
        cells[group, None if is_missing(value) else str(value)].add(unit)
    labels = [x for x in {x for _, x in cells} if x is not None]
    joined = sum(len(own) for (_, x), own in cells.items() if x is not None and len(own) > 1)
    numbers = numbers_in(labels)
    measured = numbers is not None and (numbers % 1).any() and 2 * joined < len(set(units))
    return joined > 0 and not measured and len(cells) > len(set(groups)) and len(labels) > 2


def are_measurements(units: np.ndarray) -> bool:
    """Numbers are labels of groups unless there are too many, or most belong to one unit.

    ``units`` counts, for each different number, the units that have it.
    """
    return len(units) > _MOST_GROUPS or (len(units) > 2 and bool(np.mean(units == 1) > 0.5))


def _codes(labels: Any) -> np.ndarray:
    return np.unique(np.array(labels), return_inverse=True)[1]


def _is_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each inner label occurs with one outer label only."""
    return len(set(zip(inner.tolist(), outer.tolist(), strict=True))) == inner.max() + 1


@dataclass(frozen=True)
class Study:
    """Each network's group, independent unit, and pair or cluster within that unit, as numbers."""

    levels: tuple[str, ...]
    groups: np.ndarray
    units: np.ndarray
    parts: np.ndarray
    pairs: np.ndarray | None
    unit: str
    """What an independent unit is: "network", "cluster" or "pair"."""
    numbers: np.ndarray | None = None
    """For a slope, the number that each level stands for, in rising order."""
    covariates: tuple[Covariate, ...] = ()

    @classmethod
    def of(
        cls,
        groups: tuple[str, ...],
        clusters: tuple[str, ...] | None,
        pairs: tuple[str, ...] | None,
        slope: bool | None = False,
    ) -> Study:
        """The study that these labels describe. ``slope=None`` lets the labels decide."""
        paired = None if pairs is None else _codes(pairs)
        parts = np.arange(len(groups)) if clusters is None else _codes(clusters)
        if paired is None:
            unit, units = "network" if clusters is None else "cluster", parts
        elif _is_within(parts, paired):
            unit, units = "pair", paired
        elif _is_within(paired, parts):
            unit, units, parts = "cluster", parts, paired
        else:
            raise InputError(
                "Pairs and clusters cross: each pair must lie in one cluster, or each cluster in "
                "one pair. If pairs are numbered afresh in each cluster, give them distinct "
                f"labels; if they are dates shared by all sites, give {option('clusters')} alone."
            )
        study = cls(tuple(sorted(set(groups))), _codes(groups), units, parts, paired, unit)
        return study._with_slope(slope)

    def _with_slope(self, slope: bool | None) -> Study:
        """The same study, of a slope if that is asked for or the labels are measurements."""
        if slope is not None and not isinstance(slope, bool | np.bool_):
            raise InputError(f"slope must be True, False or None; got {described(slope)}.")
        numbers, count = numbers_in(self.levels), len(self.levels)
        if slope is None and numbers is not None:
            slope = are_measurements(np.bincount(self.slots(np.ones(len(self.groups), bool))[2]))
        if not slope:
            if not 2 <= count <= _MOST_GROUPS:
                raise InputError(
                    f"groups must hold 2 to {_MOST_GROUPS} different labels; got {count}."
                )
            return self
        if numbers is None:
            wrong = next(x for x in self.levels if numbers_in([x]) is None)
            raise InputError(f"A slope needs a number for each network, but groups has {wrong!r}.")
        numbers, first, codes = np.unique(numbers, return_index=True, return_inverse=True)
        if len(numbers) < 2:
            raise InputError("A slope needs different numbers, but groups has only one.")
        levels = tuple(self.levels[k] for k in first)
        return replace(self, levels=levels, groups=codes[self.groups], numbers=numbers)

    @property
    def contrasts(self) -> list[tuple[int, int] | None]:
        """Each two of three or more groups; else None, for the study's one contrast."""
        if self.numbers is not None or len(self.levels) == 2:
            return [None]
        return list(combinations(range(len(self.levels)), 2))

    @property
    def is_plain(self) -> bool:
        """Whether it compares the means of groups, with nothing to adjust for."""
        return self.numbers is None and not self.covariates

    def usable(self, values: np.ndarray, columns: list[int]) -> np.ndarray:
        """The networks in these groups that have a value and, in a paired study, a partner."""
        kept = np.isfinite(values) & np.isin(self.groups, columns)
        if self.pairs is None:
            return kept
        seen = np.zeros((self.pairs.max() + 1, len(self.levels)), bool)
        seen[self.pairs[kept], self.groups[kept]] = True
        return kept & (seen.sum(axis=1) >= 2)[self.pairs]

    def testable(self, kept: np.ndarray | None = None) -> np.ndarray:
        """Of the ``kept`` networks, the usable ones in groups that have two units or more."""
        values = np.zeros(len(self.groups)) if kept is None else np.where(kept, 0, np.nan)
        kept = self.usable(values, list(range(len(self.levels))))
        if self.numbers is not None:
            return kept
        return self.usable(values, np.flatnonzero(np.bincount(self.slots(kept)[2]) > 1).tolist())

    def slots(self, kept: np.ndarray) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """A matrix that averages networks into slots, and each slot's unit and group.

        A slot is the mean of a unit's parts in one group, each the mean of its networks.
        """
        count, groups = len(self.levels), self.groups[kept]
        cells, slot = np.unique(self.units[kept] * count + groups, return_inverse=True)
        _, first, part = np.unique(
            self.parts[kept] * count + groups, return_index=True, return_inverse=True
        )
        shares = 1 / (np.bincount(part)[part] * np.bincount(slot[first])[slot])
        shape = len(cells), len(kept)
        averaging = sparse.csr_array((shares, (slot, np.flatnonzero(kept))), shape)
        return averaging, cells // count, cells % count

    def table(self, values: np.ndarray, columns: list[int]) -> np.ndarray:
        """Units by groups: the value of each slot, or NaN."""
        averaging, units, groups = self.slots(self.usable(values, columns))
        means = np.full((self.units.max() + 1, len(self.levels)), np.nan)
        means[units, groups] = averaging @ values
        return means[:, columns]
