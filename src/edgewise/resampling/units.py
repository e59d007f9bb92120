"""What a network was made from, and so what is left out or thinned. `units_of` alone decides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from edgewise.errors import InputError, check_choice
from edgewise.intervals import calibration
from edgewise.measures.links import node_count
from edgewise.network import Network
from edgewise.notes import option
from edgewise.resampling import subsets
from edgewise.resampling.records import Part, Records, has_counts
from edgewise.resampling.subsets import Subsets

OVER = ("nodes", "surveys")
Thinning = Callable[[np.random.Generator], np.ndarray]
"""From a random stream to the records' weights at a lower effort."""
_AGAIN = "what would another survey of this community give, with the same effort?"
QUESTIONS = {
    "node": " are over nodes: what would other nodes, drawn in the same way, give?",
    "survey": f" are over surveys: {_AGAIN}",
    "link": f" leave out whole links, for want of surveys: {_AGAIN}",
}
"""What an interval over each kind of unit answers."""
_MOST_DEALT = 10**9 - 1  # numpy's limit for hypergeometric draws


@dataclass(frozen=True, eq=False)
class Units(ABC):
    """A network as the independent units that it was sampled in."""

    net: Network
    drops_unseen: bool = False
    """Whether a node goes when it has no link, even if the network lists such nodes."""

    name: ClassVar[str]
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

    effort_unit: ClassVar[str]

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
    def thinned(self, effort: int, rng: np.random.Generator) -> np.ndarray:
        """The records' weights with so many surveys, or single visits, drawn at random."""

    def rival_thinnings(self, effort: int) -> Sequence[Thinning]:
        """Other ways in which less effort might have come about, as far as the data can tell."""
        return ()


class Surveys(Observations):
    """Days, transects or camera nights."""

    name = effort_unit = "survey"

    @property
    def count(self) -> int:
        return self.net.n_surveys

    effort = count

    def weights(self, side: Subsets, at: int | slice = slice(None)) -> np.ndarray:
        return self.records.weights * side.kept(at)[..., self.records.surveys]

    def thinned(self, effort: int, rng: np.random.Generator) -> np.ndarray:
        return self.records.weights * (rng.permutation(self.count) < effort)[self.records.surveys]


class Links(Observations):
    """The links of a table of counts, each with all its visits, which may have come in bursts."""

    name, effort_unit, fewest = "link", "visit", calibration.FEWEST_LINKS

    @property
    def count(self) -> int:
        return self.net.n_links - self.net.n_loops

    @cached_property
    def effort(self) -> int:
        return int(self.records.weights.sum())

    def why_no_interval(self) -> str | None:
        if not has_counts(self.net):
            return "the network has neither surveys nor counts"
        return super().why_no_interval()

    def _sides(self) -> list[Subsets]:
        return [subsets.in_planes(self.count, self.most_subsets)]

    def weights(self, side: Subsets, at: int | slice = slice(None)) -> np.ndarray:
        return self.records.weights * side.kept(at)

    def thinned(self, effort: int, rng: np.random.Generator) -> np.ndarray:
        if self.effort > _MOST_DEALT:
            return rng.binomial(self.records.weights, effort / self.effort)
        return rng.multivariate_hypergeometric(self.records.weights, effort)

    def rival_thinnings(self, effort: int) -> Sequence[Thinning]:
        """A burst may be a whole link, a whole row or a whole column."""

        def draw(owners: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            kept = rng.random(owners.max() + 1) < effort / self.effort
            return self.records.weights * kept[owners]

        bursts = np.arange(self.count), *(self.records.ranks[x] for x in self.records.ends)
        return [partial(draw, owners) for owners in bursts]


def has_effort(net: Network) -> bool:
    """Whether it has surveys, or is a bipartite table of counts."""
    return bool(net.n_surveys) or (net.kind == "bipartite" and has_counts(net))


def units_of(net: Network, over: str | None = None) -> Units:
    """What the network was made from, or its nodes if that is not known or ``over`` says so."""
    if over is None:
        over = OVER[has_effort(net)]
    if check_choice("over", over, OVER) == "nodes":
        return Nodes(net)
    return Surveys(net) if net.n_surveys else Links(net)


def effort_of(net: Network, what: str) -> Observations:
    """The network's units of effort, for an analysis that needs them."""
    if not net.n_surveys and not has_counts(net):
        raise InputError(
            f"{what} needs counts of visits, or surveys, and this network has neither. If its file "
            f"has dated records, give {option('survey')}."
        )
    if net.n_links == net.n_loops:
        raise InputError("The network has no links between different nodes.")
    return Surveys(net) if net.n_surveys else Links(net)


def common_units(nets: Sequence[Network]) -> list[Observations] | None:
    """Units of one kind for all: surveys if all have them, else counts; None if there are none."""
    kind: type[Observations] = Surveys
    if not all(net.n_surveys for net in nets):
        if not all(has_effort(net) and has_counts(net) for net in nets):
            return None
        kind = Links
    found = [kind(net) for net in nets]
    listed = [x.records.lists_unseen for x in found]
    return found if all(listed) or not any(listed) else [kind(net, True) for net in nets]
