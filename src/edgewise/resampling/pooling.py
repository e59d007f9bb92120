"""Several networks on one list of nodes, and all their observations as those of one network."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from edgewise import convert
from edgewise.errors import InputError
from edgewise.measures.links import node_count
from edgewise.network import Network
from edgewise.resampling.records import Records
from edgewise.resampling.units import Links, Observations, Surveys, Thinning, Visits

_FEWEST_EXCHANGES = 200
"""So that a p-value can reach .01."""


def matched_nodes(nets: Sequence[Network]) -> tuple[list[np.ndarray], list[Sequence[Any]]] | str:
    """Each network's nodes as places among all their nodes, and those nodes' names by side.

    Nodes are matched by name, or by position in unnamed networks of one shape. If they cannot be,
    this gives the reason.
    """
    if not all(x.has_names for x in nets) and len({(x.has_names, x.shape) for x in nets}) > 1:
        return "Nodes are matched by name. Give every network its names."
    sides = ("row_names", "column_names")[: 2 if nets[0].kind == "bipartite" else 1]
    names: list[Sequence[Any]] = []
    places, start = [], 0
    for side in sides:
        each = [getattr(net, side) for net in nets] if nets[0].has_names else []
        if not each:
            size = nets[0].shape[len(names)]
            names.append(range(size))
            places.append([np.arange(start, start := start + size)] * len(nets))
            continue
        if any(len(set(own)) < len(own) for own in each):
            return "Nodes are matched by name, and two share one. Rename or merge them."
        names.append(sorted(set().union(*each)))
        number = {name: at for at, name in enumerate(names[-1], start)}
        places.append([np.fromiter(map(number.__getitem__, own), np.intp) for own in each])
        start += len(number)
    return [np.concatenate(own) for own in zip(*places, strict=True)], names


class Pool:
    """The sum of some networks. Where they have surveys, it has all of those.

    ``units`` are the sum's, and its ``links`` are those that any of the networks has.
    """

    def __init__(self, each: Sequence[Observations]) -> None:
        if isinstance(matched := matched_nodes([x.net for x in each]), str):
            raise InputError(matched)
        (places, names), kind, by_survey = matched, each[0].net.kind, isinstance(each[0], Surveys)
        shape, first = (len(names[0]), len(names[-1])), len(names[0]) * (kind == "bipartite")
        ends = [
            [own[x] for x in units.records.ends] for own, units in zip(places, each, strict=True)
        ]
        rows, columns = np.hstack(ends)
        counts = [x.count if by_survey else 1 for x in each]
        starts = np.cumsum([0, *counts])
        surveys = np.hstack([x.records.surveys + at for x, at in zip(each, starts, strict=False)])
        weights = np.abs(np.hstack([x.records.weights for x in each]))
        days = convert.Surveys(
            tuple(map(str, range(starts[-1]))), surveys, rows, columns - first, weights
        )
        parts = convert.from_surveyed(days, shape, kind, each_once=True)
        parts.kind, parts.row_names, parts.column_names = kind, names[0], names[-1]
        parts.surveys = parts.surveys if by_survey else None
        kinds = {type(x) for x in each}
        self.units = (Surveys if by_survey else Visits if kinds == {Visits} else Links)(
            Network.from_parts(parts)
        )
        self.efforts = [x.effort for x in each]
        records = self.units.records
        once = np.flatnonzero(np.diff(records.links, prepend=-1))
        self.links = tuple(x[once] for x in records.ends)
        keys = _keys(records, *self.links)
        order = np.argsort(keys)
        self._to_links = [
            _summing(order[np.searchsorted(keys, _keys(records, *own), sorter=order)], len(keys))
            for own in ends
        ]
        self._to_links.append(_summing(records.links, len(keys)))

    def splits(self) -> list[Thinning]:
        """The ways in which the first network could have got its share of all the units."""
        if isinstance(self.units, Surveys):
            return [partial(self._exchanged, _rounds(self.efforts))]
        share = self.efforts[0]
        return [partial(self.units.thinned, share), *self.units.rival_thinnings(share)]

    def _exchanged(self, rounds: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Surveys change networks within rounds, which takes the season out of the comparison."""
        owners = np.repeat(range(len(self.efforts)), self.efforts)
        kept = np.empty((draws, len(owners)), bool)
        order = np.argsort(rounds + rng.random(kept.shape), axis=1)
        np.put_along_axis(kept, order, owners[np.argsort(rounds, kind="stable")] == 0, axis=1)
        return self.units.records.weights * kept[:, self.units.records.surveys]

    def by_link(self, weights: np.ndarray, network: int = -1) -> np.ndarray:
        """Rows of weights on the records of one network, or of the sum, as weights on ``links``."""
        return (self._to_links[network] @ np.atleast_2d(weights).T).T


def _rounds(surveys: list[int]) -> np.ndarray:
    """Each survey's round, by its place in its network's order: as many as leave a fair test."""
    for count in range(min(surveys), 0, -1):
        each = [(2 * np.arange(n) + 1) * count // (2 * n) for n in surveys]
        sizes = zip(np.bincount(np.hstack(each)), np.bincount(each[0]), strict=True)
        if math.prod(math.comb(*x) for x in sizes) >= _FEWEST_EXCHANGES:
            break
    return np.hstack(each)


def _keys(records: Records, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if records.net.kind == "undirected":
        first, second = np.minimum(first, second), np.maximum(first, second)
    return first * node_count(records.net) + second


def _summing(owners: np.ndarray, count: int) -> Any:
    places = owners, np.arange(len(owners))
    return sparse.csr_array((np.ones(len(owners)), places), (count, len(owners)))
