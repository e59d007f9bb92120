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
from edgewise.models.nulls.fixed_margins import Chain, Sampler, is_counts, tallied
from edgewise.network import Network
from edgewise.notes import option
from edgewise.parallel import generator
from edgewise.resampling import subsets
from edgewise.resampling.records import Part, Records, has_counts
from edgewise.resampling.subsets import Subsets

OVER = ("nodes", "surveys")
Thinning = Callable[[int, np.random.Generator], np.ndarray]
"""From a number of draws and a random stream to the records' weights in each, at a lower effort."""
Shuffle = Callable[[np.random.Generator], Sampler]
"""Sets up one way of drawing networks in which nothing pairs the nodes."""
_AGAIN = "what would another survey of this community give, with the same effort?"
QUESTIONS = {
    "node": " are over nodes: what would other nodes, drawn in the same way, give?",
    "survey": f" are over surveys: {_AGAIN}",
    "visit": f" are over single counts, which were declared independent: {_AGAIN}",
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
    def thinned(self, effort: int, draws: int, rng: np.random.Generator) -> np.ndarray:
        """The records' weights with so many surveys, or single visits: a row for each draw."""

    def rival_thinnings(self, effort: int) -> Sequence[Thinning]:
        """Other ways in which less effort might have come about, as far as the data can tell."""
        return ()

    def shuffles(self, weighted: bool) -> Sequence[Shuffle]:
        """Records of one survey swap ends, and where weights are read, only records of one weight.

        A burst's size may belong to either end, and that holds whichever it is. Where few weights
        are equal, any two swap: once with the weights kept by the rows, and once by the columns.
        """
        own = self.records
        alike = np.unique([own.surveys, own.weights], axis=1, return_inverse=True)[1].ravel()
        if weighted and (self.name != "survey" or np.mean(np.bincount(alike)[alike] > 1) > 0.5):
            return [partial(self._swaps, alike, 1)]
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


class Surveys(Observations):
    """Days, transects or camera nights."""

    name = effort_unit = "survey"

    @property
    def count(self) -> int:
        return self.net.n_surveys

    effort = count

    def weights(self, side: Subsets, at: int | slice = slice(None)) -> np.ndarray:
        return self.records.weights * side.kept(at)[..., self.records.surveys]

    def thinned(self, effort: int, draws: int, rng: np.random.Generator) -> np.ndarray:
        kept = rng.permuted(np.tile(np.arange(self.count) < effort, (draws, 1)), axis=1)
        return self.records.weights * kept[:, self.records.surveys]


class Visits(Observations):
    """The single counts of a table, taken as independent."""

    name = effort_unit = "visit"
    fewest = calibration.FEWEST_LINKS

    @cached_property
    def effort(self) -> int:
        return int(self.records.weights.sum())

    @property
    def count(self) -> int:
        return self.effort

    def _sides(self) -> list[Subsets]:
        planes = subsets.in_planes(min(self.count, calibration.MOST_SUBSETS), self.most_subsets)
        return [planes._replace(groups=np.arange(planes.masks.shape[1]), count_variance=0.0)]

    @cached_property
    def _dealt(self) -> np.ndarray:
        """Each link's visits at each point of the plane. Their sums vary, as the total would."""
        points, weights = len(self.sides[0].groups), self.records.weights
        return generator(subsets.DEALING_SEED).multinomial(weights, np.full(points, 1 / points)).T

    def weights(self, side: Subsets, at: int | slice = slice(None)) -> np.ndarray:
        if isinstance(at, slice):
            return np.array([self.weights(side, k) for k in range(len(side.masks))[at]])
        return self.records.weights - self._dealt[~side.masks[at]].sum(axis=0)

    def thinned(self, effort: int, draws: int, rng: np.random.Generator) -> np.ndarray:
        weights = self.records.weights.astype(np.int64, copy=False)
        if self.effort > _MOST_DEALT:
            return rng.binomial(weights, effort / self.effort, (draws, len(weights)))
        return rng.multivariate_hypergeometric(weights, effort, draws)


class Links(Visits):
    """The links of a table of counts, each with all its visits, which may have come in bursts."""

    name = "link"

    @property
    def count(self) -> int:
        return self.net.n_links - self.net.n_loops

    def why_no_interval(self) -> str | None:
        if not has_counts(self.net):
            return "the network has neither surveys nor counts"
        return super().why_no_interval()

    def _sides(self) -> list[Subsets]:
        planes = subsets.in_planes(self.count, self.most_subsets)
        return [planes._replace(count_variance=planes.count_variance + calibration.WEATHER**2)]

    def weights(self, side: Subsets, at: int | slice = slice(None)) -> np.ndarray:
        return self.records.weights * side.kept(at)

    def rival_thinnings(self, effort: int) -> Sequence[Thinning]:
        """Each node of one side keeps its own share of its visits, and each link one near that."""

        def draw(owners: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
            of_nodes, of_links = calibration.BURST_CONCENTRATIONS
            shares = np.full((draws, owners.max() + 1), effort / self.effort)
            shares = _around(_around(shares, of_nodes, rng)[:, owners], of_links, rng)
            return rng.binomial(self.records.weights, shares)

        ranks = (self.records.ranks[x] for x in self.records.ends)
        return [partial(draw, np.unique(x, return_inverse=True)[1]) for x in ranks]


def _around(shares: np.ndarray, concentration: float, rng: np.random.Generator) -> np.ndarray:
    shares = shares.clip(1e-9, 1 - 1e-9)
    return rng.beta(concentration * shares, concentration * (1 - shares))


def has_effort(net: Network) -> bool:
    """Whether it has surveys, or counts: those of a bipartite table, or declared independent."""
    counted = net.kind == "bipartite" or net.counts == "independent"
    return bool(net.n_surveys) or (counted and has_counts(net))


def _observations(net: Network, by_survey: bool = True) -> type[Observations]:
    if net.n_surveys and by_survey:
        return Surveys
    return Visits if net.counts == "independent" and has_counts(net) else Links


def units_of(net: Network, over: str | None = None) -> Units:
    """What the network was made from, or its nodes if that is not known or ``over`` says so."""
    if over is None:
        over = OVER[has_effort(net)]
    return Nodes(net) if check_choice("over", over, OVER) == "nodes" else _observations(net)(net)


def effort_of(net: Network, what: str) -> Observations:
    """The network's units of effort, for an analysis that needs them."""
    if not net.n_surveys and not has_counts(net):
        raise InputError(
            f"{what} needs counts of visits, or surveys, and this network has neither. If its file "
            f"has dated records, give {option('survey')}."
        )
    if net.n_links == net.n_loops:
        raise InputError("The network has no links between different nodes.")
    return _observations(net)(net)


def common_units(nets: Sequence[Network], *, visits: bool = False) -> list[Observations] | None:
    """Units that all share: surveys, or else counts, or with ``visits`` single ones; or None."""
    by_survey = not visits and all(net.n_surveys for net in nets)
    counted = is_counts if visits else has_counts
    if not by_survey and not all(has_effort(net) and counted(net) for net in nets):
        return None
    found = [Visits(net) if visits else _observations(net, by_survey)(net) for net in nets]
    listed = [x.records.lists_unseen for x in found]
    drops = any(listed) and not all(listed)
    return [replace(x, drops_unseen=True) for x in found] if drops else found
