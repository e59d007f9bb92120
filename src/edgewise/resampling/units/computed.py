"""The units of a network that was computed from sightings or from series."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from edgewise import convert
from edgewise.convert import Matrix
from edgewise.intervals import calibration
from edgewise.models.nulls.fixed_margins import Chain, Sampler, swaps_seconds
from edgewise.network import Network
from edgewise.resampling.records import Part, Records
from edgewise.resampling.subsets import Subsets
from edgewise.resampling.units.base import Shuffle
from edgewise.resampling.units.observed import Surveys
from edgewise.sources import Source, membership
from edgewise.tables.adjust import keep_nodes


class Computed(Surveys):
    """Runs of rows of the table that the network was computed from. Each part is built again."""

    @property
    def source(self) -> Source:
        """The table, and how the network follows from it."""
        assert self.net.source is not None
        return self.net.source

    @property
    @abstractmethod
    def lots(self) -> np.ndarray:
        """Each row's unit."""

    @property
    def count(self) -> int:
        return int(self.lots[-1]) + 1

    @property
    def shuffle_seconds(self) -> float:
        rows, n = self.source.table.shape
        cuts = len(self.source.steps) * (5e-4 + 5e-8 * min(n * n, 20 * self.net.n_links))
        return 2e-4 + cuts + (1e-10 * rows * n * n if self.source.is_series else 0)

    def without(self, side: Subsets, at: int) -> Part:
        kept = side.kept(at)
        net = self.built(
            self.source.table[kept if len(kept) == len(self.lots) else kept[self.lots]]
        )
        return Part(net, np.arange(net.shape[0]))

    def built(self, table: Matrix) -> Network:
        """The network that another table gives."""
        parts = replace(self.net.parts(), matrix=self.source.matrix(table), notes=[])
        if not self.source.is_series:
            parts.attributes = {**parts.attributes, "sightings": self.source.sightings(table)}
        return Network.from_parts(parts)


class Sightings(Computed):
    """The surveys in which groups were seen, if those are known, and else the groups."""

    null = "swaps between groups", "networks whose individuals were swapped between the groups"

    @property
    def name(self) -> str:
        return "group" if self.source.surveys is None else "survey"

    effort_unit = name

    @cached_property
    def lots(self) -> np.ndarray:
        known = self.source.surveys
        return np.arange(self.source.table.shape[0]) if known is None else known

    @cached_property
    def records(self) -> Records:
        """Each link's weight, shared among the units by how often its ends were together there."""
        table, net = sparse.csr_array(self.source.table), self.net
        table.resize((table.shape[0], table.shape[1] + 1))
        cells, n = table[:, self.source.columns].tocoo(), net.shape[0]
        apart = (cells.data, (cells.row, self.lots[cells.row].astype(np.int64) * n + cells.col))
        by_unit = sparse.csr_array(apart, (table.shape[0], self.count * n))
        pairs, total = (by_unit.T @ by_unit).tocoo(), cells.tocsc().T @ cells.tocsc()
        (unit, i), j = np.divmod(pairs.row, n), pairs.col % n
        weights = pairs.data / total[i, j] * net.to_scipy()[i, j]
        days = convert.Surveys(tuple(map(str, range(self.count))), unit, i, j, weights)
        parts = replace(net.parts(), surveys=days.take(weights != 0), source=None)
        return Records.of(Network.from_parts(parts), by_survey=True)

    @property
    def shuffle_seconds(self) -> float:
        return super().shuffle_seconds + swaps_seconds(int(self.source.table.sum()))

    def without(self, side: Subsets, at: int) -> Part:
        """Individuals that were not seen go, unless the whole network lists such ones."""
        net, nodes = super().without(side, at)
        seen = net.attributes["sightings"] > 0
        if seen.all() or not self.source.sightings(self.source.table).all():
            return Part(net, nodes)
        return Part(Network.from_parts(keep_nodes(net.parts(), seen)), nodes[seen])

    def shuffles(self, weighted: bool) -> Sequence[Shuffle]:
        """Groups keep their sizes, and individuals their sightings in each survey."""

        def way(rng: np.random.Generator) -> Sampler:
            (groups, members), shape = self.source.table.nonzero(), self.source.table.shape
            strata = () if self.source.surveys is None else self.source.surveys[groups]
            chain = Chain(shape, "bipartite", groups, members, rng, strata=strata)
            return lambda stream: self.built(membership(*chain.draw(stream), shape))

        return [way]


class Series(Computed):
    """Blocks of time, long enough for the series to forget one in the next."""

    name, effort_unit = "block", "time"
    null = "shifted series", "networks whose series were each shifted by a random lag"

    @property
    def effort(self) -> int:
        return len(self.source.table)

    @cached_property
    def lots(self) -> np.ndarray:
        scores = self.source.table - self.source.table.mean(axis=0)
        lag = np.mean(((scores[1:] * scores[:-1]).sum(axis=0) / (scores**2).sum(axis=0)) ** 2)
        memory = (1 + lag) / max(1 - lag, 1e-9)  # of a product of two series, in times
        count = int(np.clip(self.effort / memory / calibration.BLOCK_MEMORIES, *calibration.BLOCKS))
        return np.arange(self.effort) * count // self.effort

    def of_effort(self, effort: int, most: int) -> Subsets:
        """Windows of so many times, evenly spread."""
        starts = np.unique(np.linspace(0, self.effort - effort, calibration.BLOCKS[1]).astype(int))
        since = np.arange(self.effort) - starts[:, None]
        masks = (since >= 0) & (since < effort)
        return Subsets(np.arange(self.effort), masks, 1 - effort / self.effort, self.count)

    def shuffles(self, weighted: bool) -> Sequence[Shuffle]:
        """Each series keeps its own course in time, wrapped round from a random start."""
        twice = np.tile(self.source.table.T, 2)
        windows = np.lib.stride_tricks.sliding_window_view(twice, self.effort, axis=1)

        def draw(stream: np.random.Generator) -> Network:
            lags = stream.integers(self.effort, size=len(twice))
            return self.built(windows[np.arange(len(twice)), lags].T)

        return [lambda _: draw]
