"""Who links to whom, by a known attribute of the nodes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.analysis import analysis
from edgewise.errors import InputError, check_level
from edgewise.fit.blocks.means import BlockMeans, BlockTable, BlockTerms
from edgewise.fit.graph import loops_left_out
from edgewise.fit.partition import MOST_GROUPS
from edgewise.inference.attributes.homophily import (
    Assortativity,
    GroupLinks,
    WithinShare,
    estimates_of,
)
from edgewise.inference.estimates import with_links
from edgewise.intervals.estimates import Estimates, Joint
from edgewise.intervals.limits import Intervals
from edgewise.network import Network
from edgewise.notes import Note
from edgewise.ustats.attributes import checked_attribute, side_values
from edgewise.ustats.execute.plan import loop_free


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Mixing(BlockTable):
    """How groups link. Index it by term for an interval: ``"assortativity"``, or ``"p[a,b]"``.

    Attributes
    ----------
    assortativity, within_share
        Newman's coefficient, and the share of links within groups. Both count links; a weighted
        network also has the terms ``weighted_assortativity`` and ``weighted_within_share``.
    row_groups, column_groups
        The groups' names: of senders and receivers, or of a bipartite network's two sides.
    probabilities, std_error, conf_low, conf_high
        The share of pairs that are linked, for each two groups; NaN within a group of one node.
    mean_weights
        The mean weight of those pairs, zeros included. Its terms are ``mean_weight[a,b]``.
    links, pairs
        The counts behind ``probabilities``.
    """

    assortativity: float
    within_share: float
    row_groups: tuple[str, ...]
    column_groups: tuple[str, ...]
    mean_weights: np.ndarray
    kind: str


@analysis
def mixing(
    data: Any,
    attribute: Any,
    *,
    kind: str | None = None,
    binary: bool = False,
    level: float = 0.95,
) -> Mixing:
    """The chance of a link between each two groups, and how far links stay within groups.

    With e[g, h] the share of links that run from group g to group h, and a and b its margins, the
    share within groups is tr e, and the assortativity is (tr e - a.b) / (1 - a.b). The
    intervals treat the nodes as a sample. Directions are kept, and a weighted network gets each
    measure on its weights too.

    Parameters
    ----------
    attribute
        The name of a node attribute, one value for each node, or a dict by node name. Each value
        is a group. Nodes with none are left out with their links, and a note says so. In a
        bipartite network, a side with no values at all is one group.
    binary
        Leave out the measures on weights.

    Returns
    -------
    Mixing
        A table of estimates, with the ``assortativity`` and the matrix of ``probabilities``.

    References
    ----------
    Newman (2003), "Mixing patterns in networks".

    Examples
    --------
    >>> import networkx as nx
    >>> found = mixing(nx.karate_club_graph(), "club")
    >>> round(found.assortativity, 3), found["assortativity"].conf_low > 0
    (0.718, True)
    >>> found.probabilities.round(2).tolist()
    [[0.26, 0.04], [0.04, 0.24]]
    """
    net, level = with_links(data, kind), check_level(level)
    if net.weight_range[0] < 0:
        raise InputError(
            "mixing is meant for counts or presences, but the network has negative weights, down "
            f"to {net.weight_range[0]:g}. Set them to 0, or take absolute values."
        )
    if not binary and net.weight_range[1] > 1e75:  # the variance's df takes fourth powers
        raise InputError("The weights are so large that they overflow. Divide them by a constant.")
    kept, labels, groups = zip(*_sides(net, attribute), strict=True)
    weights = loop_free(net, dense=False).astype(float)
    if not all(x.all() for x in kept):
        weights = weights[kept[0]][:, kept[-1]]
    if not weights.nnz:
        raise InputError("No link joins two nodes that both have a value of the attribute.")
    matrices = {"p": weights.sign()}
    matrices |= {} if binary or (weights.data == 1).all() else {"mean_weight": weights}
    tables = [BlockMeans(x, labels, net.kind, weighted=k != "p") for k, x in matrices.items()]
    blocks, parts, overall = tables[0], [], []
    if shared := not set(groups[0]).isdisjoint(groups[-1]):
        links = [GroupLinks(matrix, labels, groups) for matrix in matrices.values()]
        measures = [measure(x) for x in links for measure in (Assortativity, WithinShare)]
        overall = ["weighted_" * (at > 1) + x.term for at, x in enumerate(measures)]
        parts.append(estimates_of(measures, overall, level))
    found = Intervals.joined([*(x.intervals for x in parts), *(x.intervals for x in tables)])
    counts = np.full(len(found.estimate), None)
    counts[len(overall) :][: len(blocks.totals)] = blocks.totals
    return Mixing(
        BlockTerms(overall, list(matrices), groups, blocks),
        found,
        np.concatenate([*(x.method for x in parts), *(x.methods("jackknife") for x in tables)]),
        level,
        notes=tuple(_notes(net, kept, weights.nnz, blocks, labels[0], shared)),
        _joint=Joint.of(partial(_influence, parts, tables), found.std_error),
        _counts=counts,
        _cells=len(overall) + blocks.places,
        links=blocks.totals.astype(np.int64)[blocks.places],
        pairs=blocks.pairs.astype(np.int64)[blocks.places],
        assortativity=float(found.estimate[0]) if shared else math.nan,
        within_share=float(found.estimate[1]) if shared else math.nan,
        row_groups=groups[0],
        column_groups=groups[-1],
        mean_weights=tables[-1].intervals.estimate[blocks.places],
        kind=net.kind,
    )


def _influence(overall: Sequence[Estimates], tables: Sequence[BlockMeans]) -> sparse.csr_array:
    blocks = [x.influence() for x in tables]
    nodes = blocks[0].shape[1]
    first = [sparse.csr_array(x.influence if x._joint else (len(x), nodes)) for x in overall]
    return sparse.vstack([*first, *blocks], "csr")


def _sides(
    net: Network, attribute: Any
) -> Iterator[tuple[np.ndarray, np.ndarray, tuple[str, ...]]]:
    """For each side, the nodes that are kept, their groups from 0, and the groups' names."""
    sides = side_values(net, checked_attribute(attribute))
    for (known, values), noun in zip(sides, ("rows", "columns"), strict=False):
        if not len(values):
            yield ~known, np.zeros(len(known), int), (f"all {noun}",)
            continue
        levels, labels = np.unique(values, return_inverse=True)
        if len(levels) > MOST_GROUPS:
            raise InputError(
                f"The attribute has {len(levels):,} different values, and the most groups is "
                f"{MOST_GROUPS:,}. Bin it, or give a number to edgewise.kernel(attribute=)."
            )
        names = (str(x).removesuffix(".0" * isinstance(x, float)) for x in levels.tolist())
        yield known, labels, tuple(names)


def _notes(
    net: Network,
    kept: Sequence[np.ndarray],
    entries: int,
    blocks: BlockMeans,
    labels: np.ndarray,
    shared: bool,
) -> Iterator[Note]:
    if missing := sum(int((~x).sum()) for x in kept):
        lost = net.n_links - net.n_loops - entries // (1 + (net.kind == "undirected"))
        template = (
            "Left out {nodes:# node} with no value of the attribute, and with that {links:# link}."
        )
        yield Note("no_attribute", template, nodes=missing, links=lost)
    yield from loops_left_out(net)
    if net.kind == "directed":
        yield Note("direction", "p[a,b] is the share of pairs with a link from group a to group b.")
    if not shared:
        yield Note(
            "no_shared_group",
            "Rows and columns share no group, so there is no assortativity or share within.",
        )
    if blocks.too_few[blocks.pairs > 0].any():
        yield Note(
            "small_block",
            "Where a group has too few nodes to show a spread, the limits are the whole range.",
        )
    if 2 * (labels.max() + 1) > len(labels) > 10:
        yield Note(
            "many_groups",
            "Each value is a group, and most have one node. If it is a measurement, bin it first.",
        )
