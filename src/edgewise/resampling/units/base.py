"""What every kind of unit can do; and the nodes, which any network has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from edgewise.intervals import calibration
from edgewise.measures.links import node_count
from edgewise.models.nulls.fixed_margins import Chain, Sampler, tallied
from edgewise.network import Network
from edgewise.resampling import subsets
from edgewise.resampling.records import Part, Records
from edgewise.resampling.subsets import Subsets

Thinning = Callable[[int, np.random.Generator], np.ndarray]
"""From a number of draws and a random stream to the records' weights in each, at a lower effort."""
Shuffle = Callable[[np.random.Generator], Sampler]
"""Sets up one way of drawing networks in which nothing pairs the nodes."""
_AGAIN = "what would another survey of this community give, with the same effort?"
QUESTIONS = {
    "node": " are over nodes: what would other nodes, drawn in the same way, give?",
    "survey": f" are over surveys: {_AGAIN}",
    "group": f" are over the groups that were seen: {_AGAIN}",
    "block": " are over blocks of time: what would another recording of this length give?",
    "visit": f" are over single counts, which were declared independent: {_AGAIN}",
    "link": f" leave out whole links, for want of surveys: {_AGAIN}",
}
"""What an interval over each kind of unit answers."""


@dataclass(frozen=True, eq=False)
class Units(ABC):
    """A network as the independent units that it was sampled in."""

    net: Network
    drops_unseen: bool = False
    """Whether a node goes when it has no link, even if the network lists such nodes."""

    name: ClassVar[Any]
    fewest: ClassVar[int] = calibration.FEWEST_SURVEYS

    @cached_property
    def records(self) -> Records:
        """Its links or, by survey, its surveys' links."""
        found = Records.of(self.net, by_survey=self.name == "survey")
        return replace(found, drops_unseen=self.drops_unseen)

    @cached_property
    def whole(self) -> Network:
        """The network with all its units."""
        return self.records.part(self.records.weights).net if self.drops_unseen else self.net

    @property
    @abstractmethod
    def count(self) -> int:
        """How many there are."""

    @property
    def most_subsets(self) -> int:
        """How many subsets, or thinnings, a network of this size can afford."""
        return subsets.most_subsets(self.net.n_links + node_count(self.net))

    def why_no_interval(self) -> str | None:
        """Why leaving out these units says nothing, if that is so."""
        if self.count < self.fewest:
            return f"needs at least {self.fewest} {self.name}s, but the network has {self.count}"
        return None

    @cached_property
    def sides(self) -> list[Subsets]:
        """The subsets of a jackknife: one set, one for each side, or none if it has no interval."""
        return [] if self.why_no_interval() else self._sides()

    def _sides(self) -> list[Subsets]:
        return [subsets.one_by_one(np.arange(self.count), self.most_subsets)]

    @property
    def calls(self) -> int:
        """How often a jackknife calls a statistic."""
        return 1 + sum(len(x.masks) for x in self.sides)

    @abstractmethod
    def without(self, side: Subsets, at: int) -> Part:
        """The network that one subset makes."""


class Nodes(Units):
    """The nodes, drawn from a population of them."""

    name = "node"

    @property
    def count(self) -> int:
        return node_count(self.net)

    def why_no_interval(self) -> str | None:
        return "needs at least 3 nodes on a side" if min(self.net.shape) < 3 else None

    @property
    def calls(self) -> int:
        sizes = self.net.shape[: 2 if self.net.kind == "bipartite" else 1]
        return 1 + sum(min(size, self.most_subsets) for size in sizes)

    def _sides(self) -> list[Subsets]:
        ranks, found = self.records.ranks, []
        for side in np.split(np.arange(len(ranks)), [self.records.first_column]):
            if len(side):
                own = subsets.one_by_one(np.argsort(np.argsort(ranks[side])), self.most_subsets)
                groups = np.full(len(ranks), len(own.masks))
                groups[side] = own.groups
                found.append(own._replace(groups=groups))
        return found

    def without(self, side: Subsets, at: int) -> Part:
        return self.records.part(self.records.weights, side.kept(at))


class Observations(Units):
    """Units of sampling effort. Each brings some records, and they can be thinned."""

    effort_unit: ClassVar[Any]

    @property
    @abstractmethod
    def effort(self) -> int:
        """The number of surveys, or of visits."""

    @abstractmethod
    def weights(self, side: Subsets, at: int | slice = slice(None)) -> np.ndarray:
        """The records' weights in one subset, or a row for each of several."""

    def without(self, side: Subsets, at: int) -> Part:
        return self.records.part(self.weights(side, at))

    @abstractmethod
    def thinned(self, effort: int, draws: int, rng: np.random.Generator) -> np.ndarray:
        """The records' weights with so many surveys, or single visits: a row for each draw."""

    def rival_thinnings(self, effort: int) -> Sequence[Thinning]:
        """Other ways in which less effort might have come about, as far as the data can tell."""
        return ()

    @cached_property
    def equals(self) -> np.ndarray | None:
        """Each record's class by survey and weight; None if most in surveys are alone in theirs."""
        own = self.records
        alike = np.unique([own.surveys, own.weights], axis=1, return_inverse=True)[1].ravel()
        return (
            alike if self.name != "survey" or np.mean(np.bincount(alike)[alike] > 1) > 0.5 else None
        )

    def shuffles(self, weighted: bool) -> Sequence[Shuffle]:
        """Records of one survey swap ends, and where weights are read, only records of one weight.

        A burst's size may belong to either end, and that holds whichever it is. Where few weights
        are equal, any two swap: once with the weights kept by the rows, and once by the columns.
        """
        own = self.records
        if weighted and self.equals is not None:
            return [partial(self._swaps, self.equals, 1)]
        ways = (1, -1) if weighted and self.net.kind != "undirected" else (1,)
        return [partial(self._swaps, own.surveys, way) for way in ways]

    def _swaps(self, strata: np.ndarray, way: int, rng: np.random.Generator) -> Sampler:
        own, order = self.records, np.argsort(strata, kind="stable")
        rows, columns = (own.rows[order], own.columns[order])[::way]
        shape, kind, days = self.net.shape[::way], self.net.kind, own.surveys[order]
        chain = Chain(shape, kind, rows, columns, rng, strata=strata[order], layers=days)

        def draw(stream: np.random.Generator) -> Network:
            i, j = chain.draw(stream)[::way]
            return tallied(self.net, i, j, own.weights[order])

        return draw
