"""Motif profiles with intervals, and each node's positions in the motifs."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewise.analysis import analysis, timed
from edgewise.budget import seconds_left, spend
from edgewise.errors import InputError, check_choice, check_count
from edgewise.inference.estimates import allowing_for_order, with_links
from edgewise.intervals.estimates import Estimates
from edgewise.methods import Step, step
from edgewise.network import Network, as_network
from edgewise.notes import Note, option
from edgewise.parallel import ANALYSIS_SEED, Seed
from edgewise.resampling.leaving_out import with_question
from edgewise.resampling.statistics import Statistics
from edgewise.results import Result, Row
from edgewise.ustats.estimates import carry_out, request_for
from edgewise.ustats.execute.plan import Plan, make_plan
from edgewise.ustats.execute.sums import Sums
from edgewise.ustats.kernels import Statistic
from edgewise.ustats.means import Means
from edgewise.ustats.motifs import Motif, catalogue, positions_on
from edgewise.ustats.request import Request

if TYPE_CHECKING:
    import pandas as pd

NORMALISATIONS: dict[str, Callable[[Motif], object] | None] = {
    "nodesets": None,
    "sum": lambda motif: None,
    "sizeclass": lambda motif: motif.size,
    "levelsize": lambda motif: motif.shape,
}
"""bmotif's names; all but the first give the class of motifs that a count is a share of."""
_SECONDS_A_LINK = 1e-7


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class MotifProfile(Estimates):
    """Each motif's frequency, interval and exact ``count``; ``motifs`` holds their matrices."""

    motifs: tuple[Motif, ...] = ()
    normalise: str = "nodesets"


@analysis
@timed
def motifs(
    data: Any,
    max_nodes: int = 4,
    *,
    kind: str | None = None,
    normalise: str = "nodesets",
    level: float = 0.95,
    method: str = "jackknife",
    order: Any = "independent",
    rng: Seed = ANALYSIS_SEED,
) -> MotifProfile:
    """Every connected, induced motif: its exact count, its frequency and an interval.

    Bipartite networks have 44 motifs of 2 to 6 nodes, in the numbering of bmotif (Simmons et al.,
    2019). Undirected ones have 9 graphlets of 2 to 4 nodes, and directed ones 13 triads. Each
    row's ``term`` is a statistic's name for `estimate`, `compare` and `null_test`.

    Parameters
    ----------
    data
        A network, or a dict of them, which gives one table with a ``network`` column.
    normalise
        What a count is divided by. "nodesets": the submatrices of its shape, which alone does not
        depend on the network's size. "sum": the counts of all motifs. "sizeclass": of those with
        as many nodes. "levelsize": of those with as many rows and columns.
    order
        As in `estimate`.
    max_seconds
        A census estimated to take longer than this on one core is refused at once.

    Returns
    -------
    MotifProfile
        A table of estimates, each with its ``count``.

    References
    ----------
    Simmons and others (2019), "bmotif: a package for motif analyses of bipartite networks".

    Examples
    --------
    >>> [x.count for x in motifs([[1, 1, 0], [1, 1, 1]])]
    [5, 4, 2, 0, 2, 1, 1]
    """
    check_choice("normalisation", normalise, NORMALISATIONS)
    net = with_links(data, kind)

    def planned(chosen: tuple[Motif, ...]) -> tuple[Plan, Any]:
        statistics = _normalised(chosen, normalise, () if normalise == "nodesets" else net.shape)
        request = request_for(net, statistics, method, True)
        return request.plan, request

    chosen, request = _affordable(net, max_nodes, planned)
    Statistics(chosen, [x.name for x in chosen]).check(net)
    found, means = carry_out(request, level, rng)
    found = found.with_steps(_counted(net, chosen, normalise))
    found = found.as_u_statistics(net.shape, net.kind, method)
    found = with_question(allowing_for_order(order, found, net, request.asked, rng))
    counts = _counts(chosen, means)
    return found.extended(MotifProfile, _counts=counts, motifs=chosen, normalise=normalise)


def _counted(net: Network, chosen: tuple[Motif, ...], normalise: str | None = None) -> Step:
    said = "The connected, induced motifs of up to {size} nodes were counted exactly, on presence"
    said += ", in the numbering of bmotif ({SIMMONS})" * (net.kind == "bipartite")
    said += {
        None: ", with the position that each node holds in them.",
        "nodesets": "; each count was divided by the number of sets of nodes of its shape.",
        "sum": "; each count was divided by the sum of all.",
        "sizeclass": "; each count was divided by the sum for motifs with as many nodes.",
        "levelsize": "; each count was divided by the sum for motifs of the same shape.",
    }[normalise]
    return step(said, size=chosen[-1].size)


def _counts(chosen: tuple[Motif, ...], means: Means) -> list[int]:
    request = means.request
    totals = dict(zip(request.parts, means.sums.integers(request.assembly("")), strict=True))
    return [int(totals.get(motif.part, 0)) // motif.orders for motif in chosen]


@lru_cache(maxsize=64)
def _normalised(chosen: tuple[Motif, ...], how: str, shape: tuple[int, ...]) -> list[Statistic]:
    class_of = NORMALISATIONS[how]
    if class_of is None:
        return list(chosen)
    sets = {m: math.prod(map(math.comb, shape, m.nodes(m.kind))) for m in chosen}
    counts = {motif: float(number) * motif for motif, number in sets.items() if number}
    shares: list[Statistic] = []
    for motif in chosen:
        alike = [count for other, count in counts.items() if class_of(other) == class_of(motif)]
        share = counts[motif] / sum(alike[1:], alike[0]) if motif in counts else motif
        shares.append(share.named(motif.name, bounds=(1.0 if len(alike) == 1 else 0.0, 1.0)))
    return shares


def motifs_up_to(kind: str, max_nodes: int) -> tuple[Motif, ...]:
    """The motifs of at most so many nodes."""
    every = catalogue(kind)
    if not every[0].size <= check_count("max_nodes", max_nodes) <= max(every[-1].size, 4):
        raise InputError(
            f"{kind.capitalize()} motifs have {every[0].size} to {every[-1].size} nodes; got "
            f"{option('max_nodes', max_nodes)}. For other patterns, write an edgewise.kernel."
        )
    return tuple(motif for motif in every if motif.size <= max_nodes)


def _affordable(
    net: Network, max_nodes: int, planned: Callable[[tuple[Motif, ...]], tuple[Plan, Any]]
) -> tuple[tuple[Motif, ...], Any]:
    """The motifs asked for with their plan; or a refusal that names a request that would work."""
    up_to, least = partial(motifs_up_to, net.kind), catalogue(net.kind)[0].size
    (plan, work), mend = planned(up_to(max_nodes)), "thin the network with a threshold"
    for fewer in () if plan.is_affordable(seconds_left()) else range(max_nodes - 1, least - 1, -1):
        if (smaller := planned(up_to(fewer))[0]).is_affordable(seconds_left()):
            mend = f"give {option('max_nodes', fewer)}, which would take {smaller.price()}"
            break
    plan.check_memory(mend)
    spend(plan.seconds + _SECONDS_A_LINK * net.n_links, mend)
    return up_to(max_nodes), work


@dataclass(frozen=True, repr=False, eq=False)
class Positions(Result):
    """``counts[v, k]`` is how often node v holds position ``terms[k]``; rows come first."""

    counts: np.ndarray
    terms: tuple[str, ...]
    network: Network
    notes: tuple[Note, ...] = ()

    @property
    def nodes(self) -> tuple[str, ...]:
        """The name of each node."""
        return self.network.node_names

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.counts, dtype=dtype, copy=copy)

    def rows(self) -> list[Row]:
        each = zip(self.nodes, self.counts.tolist(), strict=True)
        return [{"node": name, **dict(zip(self.terms, x, strict=True))} for name, x in each]

    def to_frame(self) -> pd.DataFrame:
        """A row for each node, and a column for each position."""
        import pandas as pd

        return pd.DataFrame(self.counts, pd.Index(self.nodes, name="node"), self.terms)


@analysis
@timed
def positions(data: Any, max_nodes: int = 4, *, kind: str | None = None) -> Positions:
    """How often each node holds each position in the motifs, exactly.

    These are bmotif's 148 positions (from 1), the 15 orbits of graphlets in ORCA's order (from 0),
    or the 30 positions in triads (from 1).

    Returns
    -------
    Positions
        Its ``counts`` have a row for each node and a column for each position.

    References
    ----------
    Simmons and others (2019), "bmotif: a package for motif analyses of bipartite networks".
    Hocevar and Demsar (2014), "A combinatorial approach to graphlet counting".

    Examples
    --------
    >>> positions([[1, 1, 0], [1, 1, 1]], max_nodes=2).counts.tolist()
    [[0, 2], [0, 3], [2, 0], [2, 0], [1, 0]]
    """
    net = Network(data, kind) if not isinstance(data, Network) else as_network(data, kind)

    def planned(chosen: tuple[Motif, ...]) -> tuple[Plan, Any]:
        request = Request(net, chosen, binary=True, leave_out=0)
        sides = [positions_on(chosen, side, request.small) for side in request.sides]
        plan = make_plan(net, [request.assembly(""), *(side.assembly for side in sides)])
        return plan, (plan, request, sides)

    chosen, (plan, request, sides) = _affordable(net, max_nodes, planned)
    with np.errstate(all="ignore"), plan.threads():
        sums = Sums(net, plan, request.assembly(""))
        found = [sums.integers(side.assembly).T // side.repeats for side in sides]
    total = sum(len(side.columns) for side in sides)
    counts = np.zeros((sum(request.sizes), total), np.result_type(*found))
    for start, side, values in zip((0, net.shape[0]), sides, found, strict=False):
        counts[start : start + len(values), side.columns] = values
    word, first = ("orbit", 0) if net.kind == "undirected" else ("position", 1)
    terms = tuple(f"{word}_{first + k}" for k in range(total))
    return Positions(counts, terms, net).with_steps(_counted(net, chosen))
