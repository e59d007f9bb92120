"""Many outcomes tested under the same rearrangements: max-T, and the network-based statistic.

Permutation is exact when the groups are alike. When their spreads differ it misjudges the far tail
of t, which is where the largest of many lies. Changing the signs of whole units' residuals keeps
each unit's spread, but leans on symmetry. So each p-value is the larger of the two.

Neither is sound where the values are skewed and the spreads differ too. A bootstrap of each group's
own residuals is, but has no power for sparse counts, so it joins them only if
`spreads_differ` and the residuals `are_skewed`.
"""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from edgewise.inference.groups.linear import GroupModel, Moments, bounded, unit_length
from edgewise.inference.groups.rearrangements import CELLS_PER_PIECE, Settings
from edgewise.parallel import spans

_DRAWS_AT_ONCE = 64
_SPREAD_DRAWS, _SPREAD_OUTCOMES, _SPREAD_P = 199, 2000, 0.025
_SKEW_P = 0.25  # lax, since to miss a skew costs the level, and to see one only power
_TIE = 1e-9
"""Scores, which lie between -1 and 1, count as equal when this close."""


@dataclass(frozen=True)
class LinkEnds:
    """The two ends of each outcome's link, and the t or F that it must pass to join a component."""

    ends: np.ndarray
    threshold: float

    def components(self, links: np.ndarray, layers: np.ndarray) -> np.ndarray:
        """A label for each of these links, shared by those that are connected within a layer."""
        if not len(links):
            return links
        keys = layers * (int(self.ends.max()) + 1) + self.ends[:, links]
        nodes, places = np.unique(keys.ravel(), return_inverse=True)
        tails, heads = places.reshape(2, -1)
        joined = sparse.csr_array((np.ones(len(links)), (tails, heads)), (len(nodes),) * 2)
        return connected_components(joined, directed=False)[1][tails]


@dataclass(frozen=True)
class Family:
    """Each outcome's score and own p-value, and the largest score and component of each draw.

    The last two have an array for each kind of draw, which begins with the data as observed.
    """

    scores: np.ndarray
    p_values: np.ndarray
    peaks: list[np.ndarray]
    extents: list[np.ndarray]
    passing: float
    """The score above which a link joins a component."""

    @property
    def p_adjusted(self) -> np.ndarray:
        """The share of draws in which any outcome scores as high."""
        return exceeded(self.peaks, self.scores - _TIE)

    def critical(self, alpha: float) -> float:
        """The t that the largest of the family passes in at most ``alpha`` of the draws."""
        ranks = [int(alpha * len(x) + 1e-9) for x in self.peaks]
        if not min(ranks):
            return np.inf
        score = max(np.sort(x)[-k] for x, k in zip(self.peaks, ranks, strict=True))
        return float(np.sqrt(max(score, 0) / (1 - score))) if score < 1 - _TIE else np.inf


def exceeded(draws: list[np.ndarray], observed: np.ndarray) -> np.ndarray:
    """The share of draws at least as large, under the kind of draw that makes it largest."""
    return np.max([(len(x) - np.searchsorted(np.sort(x), observed)) / len(x) for x in draws], 0)


def seconds(model: GroupModel, outcomes: int, settings: Settings) -> float:
    """A rough forecast of `scan` on one core."""
    draws = (model.slots.exact(settings) or settings.n) + settings.n * model.slots.single.any()
    products = model.directions.size + len(model.mates[0])
    return float(draws * outcomes * (1e-8 + 7e-11 * products))


def spreads_differ(
    model: GroupModel, residuals: np.ndarray, values: np.ndarray, settings: Settings
) -> bool:
    """Whether the groups differ in spread at the typical outcome, by a permutation test.

    Medians over the outcomes are not moved by the few that differ in their means. One median finds
    a group that is more spread out throughout, and another spreads that differ either way.
    """
    some = slice(None, None, -(-values.shape[1] // _SPREAD_OUTCOMES))
    # The residuals of a pair are each other's opposites, and say nothing of either's spread.
    y = residuals[:, some] if model.slots.single.all() else model.averaging @ values[:, some]
    y, groups = unit_length(y - y.mean(axis=0)), model.groups
    if model.study.numbers is not None:
        groups = groups > (groups.min() + groups.max()) / 2
    members = (groups == np.unique(groups)[:, None]).astype(float)
    sizes = members.sum(axis=1)[:, None, None]

    def medians(indices: np.ndarray) -> np.ndarray:
        chosen = members[:, np.argsort(indices, axis=0).T]
        spreads = (chosen @ y**2 - (chosen @ y) ** 2 / sizes) / np.maximum(sizes - 1, 1)
        gaps = spreads / (spreads.mean(axis=0) + _TIE) - 1
        return np.array(
            [np.ptp(np.median(gaps, axis=2), axis=0), np.median(np.ptp(gaps, axis=0), 1)]
        )

    found = np.hstack(model.slots.map(medians, replace(settings, n=_SPREAD_DRAWS), _DRAWS_AT_ONCE))
    p_values = np.mean(found >= found[:, :1] - 100 * _TIE, axis=1)
    return bool(p_values.min() <= max(_SPREAD_P, model.ties / found.shape[1]))


def are_skewed(model: GroupModel, residuals: np.ndarray, settings: Settings) -> bool:
    """Whether there is any sign that they are, one way throughout or either way by outcome.

    Their cubes are set against those with whole units' signs changed. Matched designs cannot tell.
    """
    if not model.slots.single.all():
        return True
    y = residuals[:, :: -(-residuals.shape[1] // _SPREAD_OUTCOMES)]
    cubes = (y / np.sqrt(model.spreads(y)[model.kinds] + _TIE**2)) ** 3

    def sizes(signs: np.ndarray) -> np.ndarray:
        sums = signs.T @ cubes
        return np.array([np.abs(sums.mean(axis=1)), (sums**2).mean(axis=1)])

    few = replace(settings, n=_SPREAD_DRAWS)
    found = np.hstack(model.slots.map_signs(sizes, few, _DRAWS_AT_ONCE, None))
    return bool(np.mean(found >= found[:, :1], axis=1).min() <= _SKEW_P)


def scan(
    model: GroupModel,
    residuals: np.ndarray,
    settings: Settings,
    graph: LinkEnds | None = None,
    *,
    bootstrap: bool = False,
) -> Family:
    """Test each column of slots-by-outcomes residuals."""
    slots = model.slots
    width = max(64, CELLS_PER_PIECE // (_DRAWS_AT_ONCE * len(model.directions)))
    blocks = [(a, z, unit_length(residuals[:, a:z])) for a, z in spans(residuals.shape[1], width)]
    way = {"greater": 1, "less": -1}.get(settings.alternative, 0) if model.rank == 1 else 0
    least = 0 if graph is None else graph.threshold ** (2 if model.rank == 1 else 1)
    passing = least / (1 + least) + _TIE

    def scored(moments: Moments, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        contrasts, variance = moments(y)
        scores = bounded(contrasts, variance)
        return np.copysign(scores, way * contrasts[0]) if way else scores, contrasts[0]

    unmoved = model.moments(slots.identity)
    observed = np.concatenate([scored(unmoved, y)[0][0] for _, _, y in blocks])
    bar, lock = observed - _TIE, threading.Lock()

    def draws(moments: Moments, counts: np.ndarray, blocks: list[Any] = blocks) -> np.ndarray:
        own, peaks, above = np.empty_like(counts), [], []
        for a, z, y in blocks:
            scores, contrast = scored(moments, y)
            own[a:z] = (scores >= bar[a:z]).sum(axis=0, dtype=np.uint8)
            peaks.append(scores.max(axis=1))
            if graph is not None:
                cells = np.flatnonzero(scores > passing)
                draw, link = np.divmod(cells, z - a)
                above.append((a + link, 2 * draw + (contrast.take(cells) > 0) * (model.rank == 1)))
        with lock:
            counts += own
        extents = np.zeros(len(scores))
        if graph is not None:
            links, layers = np.concatenate(above, axis=1)
            labels = graph.components(links, layers)
            np.maximum.at(extents, layers // 2, np.bincount(labels)[labels])
        return np.array([np.max(peaks, axis=0), extents])

    counts = np.zeros((3, len(observed)), np.int64)
    how, weighed = (settings, _DRAWS_AT_ONCE), partial(model.moments, slots.identity)
    runs = [slots.map(lambda x: draws(model.moments(x), counts[0]), *how, "Permutations")]
    if slots.single.any():
        runs.append(slots.map_signs(lambda x: draws(weighed(x), counts[1]), *how, "Sign flips"))
    if bootstrap:
        centred = [(a, z, y - model.contrasts @ (model.contrasts.T @ y)) for a, z, y in blocks]
        own = counts[len(runs)]
        again = slots.map_resamples(lambda x: draws(weighed(x), own, centred), model.kinds, *how)
        runs.append([draws(unmoved, own), *again])
    found = [np.concatenate(run, axis=1) for run in runs]
    p_values = np.max([own / x.shape[1] for own, x in zip(counts, found, strict=False)], axis=0)
    return Family(observed, p_values, [x[0] for x in found], [x[1] for x in found], passing)
