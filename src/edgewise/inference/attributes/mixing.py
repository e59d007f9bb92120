"""Who links to whom, by a known attribute of the nodes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.analysis import analysis
from edgewise.convert import Parts
from edgewise.errors import InputError, check_level, described, named
from edgewise.fit.blocks.means import BlockMeans, BlockTable, BlockTerms
from edgewise.fit.graph import loops_left_out
from edgewise.fit.partition import MOST_GROUPS, members
from edgewise.inference.attributes.homophily import (
    Assortativity,
    Correlation,
    GroupLinks,
    Homophily,
    NumberLinks,
    WithinShare,
    estimates_of,
)
from edgewise.inference.estimates import with_links
from edgewise.inference.groups.design import are_measurements
from edgewise.inference.groups.labels import numbers_in
from edgewise.intervals.estimates import Estimates, Joint, by_jackknife
from edgewise.intervals.limits import Intervals, quietly
from edgewise.measures.links import is_complete, is_signed, node_count
from edgewise.methods import step
from edgewise.network import Network
from edgewise.notes import Note, option, without
from edgewise.resampling.leaving_out import left_out, table_of, units_for, with_question
from edgewise.resampling.statistics import needs_cut
from edgewise.resampling.units import Nodes, Units
from edgewise.ustats.attributes import SideValues, checked_attribute, side_values
from edgewise.ustats.execute.plan import loop_free
from edgewise.ustats.named import find

_MOST_REPLICATES = 2**26
"""The most numbers, for all terms on all subsets, that intervals over surveys may hold."""


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Mixing(BlockTable):
    """How groups link. Index it by term for an interval: ``"assortativity"``, or ``"p[a,b]"``.

    Attributes
    ----------
    assortativity, within_share
        Newman's coefficient, and the share of links within groups. Both count links; a weighted
        network also has the terms ``weighted_assortativity`` and ``weighted_within_share``. For a
        measurement, the assortativity is a correlation, and there are no groups.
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
    numeric: bool | None = None,
    over: str | None = None,
    kind: str | None = None,
    binary: bool = False,
    level: float = 0.95,
) -> Mixing:
    """The chance of a link between each two groups, and how far links stay within groups.

    With e[g, h] the share of links that run from group g to group h, and a and b its margins, the
    share within groups is tr e, and the assortativity is (tr e - a.b) / (1 - a.b). For a
    measurement, such as age, it is the correlation between the two ends of a link. Directions are
    kept, and a weighted network gets each measure on its weights too.

    Parameters
    ----------
    attribute
        The name of a node attribute, one value for each node, or a dict by node name. Nodes with
        none are left out with their links, and a note says so. In a bipartite network, a side
        with no values at all is one group.
    numeric
        Whether the values are measurements, or each is a group. By default numbers are measurements
        if there are over 50 different ones, or if most of three or more belong to one node each.
    over
        "nodes", the default: what if other nodes had been drawn? "surveys": what if the same
        community were surveyed again?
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
    if is_signed(net) or (binary and is_complete(net)):
        raise InputError(f"mixing has no meaning here, since {needs_cut(net)}")
    if not binary and net.weight_range[1] > 1e75:  # the variance's df takes fourth powers
        raise InputError("The weights are so large that they overflow. Divide them by a constant.")
    sides = side_values(net, checked_attribute(attribute))
    kept = np.concatenate([x.known | (not len(x.values)) for x in sides])
    numbers, notes = _measurements(sides, numeric)
    labels, groups = ((), ()) if numbers is not None else zip(*_groups(sides), strict=True)
    codes = np.full(len(kept), np.nan)
    codes[kept] = np.concatenate(labels) if numbers is None else numbers
    known = _with_values(net, codes)
    if not known.n_links:
        raise InputError("No link joins two nodes that both have a value of the attribute.")
    weighted = [False, True][: 1 if binary or known.is_binary else 2]
    if numbers is None:
        found, again, bounds = _of_groups(known, labels, groups, weighted, level)
    else:
        found, again, bounds = _of_numbers(known, weighted[is_complete(net) :], level)
    units = units_for(find("density", net.kind), net, over)
    if not isinstance(units, Nodes):
        found = _over(units, found, codes, again, bounds)
    said = (
        "Mixing was measured between known groups of nodes, by the share of pairs that are linked"
        + " and by the assortativity ({NEWMAN_MIXING})" * (not math.isnan(found.assortativity))
        if numbers is None
        else "Assortativity is the correlation of an attribute between the ends of a link "
        "({NEWMAN_MIXING})"
    )
    said += ", among the {nodes:# node} that have a value" * (not kept.all()) + "."
    count = node_count(known) if isinstance(units, Nodes) else units.count
    made = by_jackknife(level, units.name, count, what="the measures of mixing")
    found = found.with_steps(step(said, nodes=node_count(known)), made)
    return found.with_notes([*_left_out(net, known, kept), *notes])


Made = tuple[Mixing, Callable[[Network], Any], Any]
"""A table over nodes, the function that gives its values on another network, and their ranges."""


def _with_values(net: Network, codes: np.ndarray) -> Network:
    """The links among the nodes that have a number, with those as its attribute."""
    kept, weights = ~np.isnan(codes), loop_free(net, dense=False).astype(float)
    if not kept.all():
        weights = weights[kept[: net.shape[0]]][:, kept[len(kept) - net.shape[1] :]]
    return Network.from_parts(Parts(weights, net.kind, attributes={"value": codes[kept]}))


def _by_side(net: Network) -> list[np.ndarray]:
    return np.split(net.attributes["value"], [net.shape[0]] * (net.kind == "bipartite"))


def _matrices(net: Network, weighted: list[bool]) -> list[sparse.csr_array]:
    return [net.matrix if x else net.matrix.sign() for x in weighted]


def _over(units: Units, found: Mixing, codes: np.ndarray, again: Any, bounds: Any) -> Mixing:
    """The same estimates, with intervals over units other than nodes."""
    if len(found) * units.calls > _MOST_REPLICATES:
        raise InputError(
            f"There are too many groups for intervals over {units.name}s. Merge some, or give "
            f"{option('over', 'nodes')}."
        )

    def values(part: Network, nodes: np.ndarray) -> Any:
        part = _with_values(part, codes[nodes])
        return again(part) if part.n_links else np.full(len(found), np.nan)

    reasons = [x.removeprefix("undefined: ") for x in found.method]
    known = found.terms, found.intervals.estimate, left_out(units, values), bounds
    new = with_question(table_of(*known, units, found.level, reasons))
    notes = (*without(found.notes, "small_block"), *new.notes)
    found = found.changed(new.intervals, new.method)
    return replace(found, _units=units.name, _joint=new._joint, notes=notes)


def _measurements(sides: list[SideValues], numeric: Any) -> tuple[np.ndarray | None, list[Note]]:
    """The values, rescaled, if they are measurements; and a note on how numbers were taken."""
    if numeric is not None and not isinstance(numeric, bool | np.bool_):
        raise InputError(f"{named('numeric')} must be True or False; got {described(numeric)}.")
    each = [
        numbers_in(x.values.tolist()) if x.values.dtype.kind == "U" else x.values for x in sides
    ]
    usable = [x for x in each if x is not None and x.dtype.kind in "biuf" and len(x)]
    if len(usable) < len(sides) or not all(np.isfinite(x).all() for x in usable):
        if numeric:
            raise InputError(
                f"{option('numeric', True)} needs finite numbers, at both ends of the links, and "
                "the attribute has other values."
            )
        return None, []
    counts = np.unique(np.concatenate(usable), return_counts=True)[1]
    if not (are_measurements(counts) if numeric is None else numeric):
        said = "Each of the {count} numbers is a group. If they are measurements, give {other}."
        note = Note("numbers_as_groups", said, count=len(counts), other=option("numeric", True))
        return None, [note] * (numeric is None and len(counts) > 2)
    said = "The assortativity is the correlation of the numbers at a link's two ends."
    said += " If each is a group, give {other}." * (numeric is None)
    numbers = np.concatenate([x / (np.abs(x * 1.0).max() or 1) for x in usable])
    return numbers, [Note("numeric", said, other=option("numeric", False))]


def _of_numbers(net: Network, weighted: list[bool], level: float) -> Made:
    def measures(own: Network) -> list[Correlation]:
        return [Correlation(NumberLinks(x, _by_side(own))) for x in _matrices(own, weighted)]

    terms, empty = ["weighted_" * x + Correlation.term for x in weighted], np.empty((0, 0), int)
    found = estimates_of(measures(net), terms, level)
    table = Mixing(
        found.terms,
        found.intervals,
        found.method,
        level,
        _joint=found._joint,
        _cells=empty,
        links=empty,
        pairs=empty,
        assortativity=float(found.estimate[0]),
        within_share=math.nan,
        row_groups=(),
        column_groups=(),
        mean_weights=empty,
        kind=net.kind,
    )
    return table, lambda part: [x.value for x in measures(part)], Correlation.bounds


def _of_groups(net: Network, labels: Any, groups: Any, weighted: list[bool], level: float) -> Made:
    symbols = ["p", "mean_weight"][: len(weighted)]
    matrices = _matrices(net, weighted)
    each = zip(matrices, weighted, strict=True)
    tables = [BlockMeans(matrix, labels, net.kind, weighted=x) for matrix, x in each]
    blocks, parts, overall, measures = tables[0], [], [], []
    if shared := not set(groups[0]).isdisjoint(groups[-1]):
        measures = _homophily(matrices, labels, groups)
        overall = ["weighted_" * (at > 1) + x.term for at, x in enumerate(measures)]
        parts.append(estimates_of(measures, overall, level))
    found = Intervals.joined([*(x.intervals for x in parts), *(x.intervals for x in tables)])
    counts = np.full(len(found.estimate), None)
    counts[len(overall) :][: len(blocks.totals)] = blocks.totals
    table = Mixing(
        BlockTerms(overall, symbols, groups, blocks),
        found,
        np.concatenate([*(x.method for x in parts), *(x.methods("jackknife") for x in tables)]),
        level,
        notes=tuple(_notes(net.kind, blocks, labels[0], shared)),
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

    @quietly
    def again(part: Network) -> np.ndarray:
        own, (g, h) = [x.astype(int) for x in _by_side(part)], blocks.ends
        rows, columns = (members(own[side], len(groups[side])) for side in (0, -1))
        pairs = rows.sum(axis=0)[g] * (columns.sum(axis=0)[h] - (g == h) * (len(own) == 1))
        links = _matrices(part, weighted)
        first = [x.value for x in _homophily(links, own, groups)] if shared else []
        return np.hstack([first, *((rows.T @ x @ columns).toarray()[g, h] / pairs for x in links)])

    ranges = [x.bounds for x in measures] + [(0, np.inf if x else 1) for x in weighted]
    sizes = [1] * len(measures) + [len(blocks.totals)] * len(weighted)
    return table, again, np.repeat(np.array(ranges, float).T, sizes, axis=1)


def _homophily(matrices: Sequence[Any], labels: Any, groups: Any) -> list[Homophily]:
    links = [GroupLinks(matrix, labels, groups) for matrix in matrices]
    return [measure(x) for x in links for measure in (Assortativity, WithinShare)]


def _influence(overall: Sequence[Estimates], tables: Sequence[BlockMeans]) -> sparse.csr_array:
    blocks = [x.influence() for x in tables]
    nodes = blocks[0].shape[1]
    first = [sparse.csr_array(x.influence if x._joint else (len(x), nodes)) for x in overall]
    return sparse.vstack([*first, *blocks], "csr")


def _groups(sides: list[SideValues]) -> Iterator[tuple[np.ndarray, tuple[str, ...]]]:
    """For each side, the groups of the nodes that are kept, from 0, and the groups' names."""
    for (known, values), noun in zip(sides, ("rows", "columns"), strict=False):
        if not len(values):
            yield np.zeros(len(known), int), (f"all {noun}",)
            continue
        levels, labels = np.unique(values, return_inverse=True)
        if len(levels) > MOST_GROUPS:
            raise InputError(
                f"The attribute has {len(levels):,} different values, and the most groups is "
                f"{MOST_GROUPS:,}. Merge some of them."
            )
        names = (str(x).removesuffix(".0" * isinstance(x, float)) for x in levels.tolist())
        yield labels, tuple(names)


def _left_out(net: Network, known: Network, kept: np.ndarray) -> Iterator[Note]:
    if missing := int((~kept).sum()):
        lost = net.n_links - net.n_loops - known.n_links
        template = (
            "Left out {nodes:# node} with no value of the attribute, and with that {links:# link}."
        )
        yield Note("no_attribute", template, nodes=missing, links=lost)
    yield from loops_left_out(net)
    if is_complete(net):
        yield Note("needs_cut", "Only the terms on weights tell, since {why}", why=needs_cut(net))


def _notes(kind: str, blocks: BlockMeans, labels: np.ndarray, shared: bool) -> Iterator[Note]:
    if kind == "directed":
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
            "Each value is a group, and most have one node. Merge some, or give numbers.",
        )
