"""The sequence of the nodes, and a cheap screen for edges that depend on their neighbours in it.

Nodes sorted by group or degree make neighbouring pairs alike too, but that has two marks which a
chain lacks: it reaches pairs a few steps on as well, and it shows equally along the rows and down
the columns of the upper triangle. The screen contrasts both away. Nodes numbered as a crawl or a
list of links met them make true runs, but only of the one link that brought each node up.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from edgewise.errors import InputError, check_choice
from edgewise.network import Network
from edgewise.notes import Note
from edgewise.orders import NAMED_ORDERS, Order, as_order

_MOST_LINKS, _MOST_SCREENED = 100_000, 25_000
_BANDS = 8
_FAR = (3, 4, 5)
_SIGNIFICANT = 3.2
"""Standard errors that make an excess plain."""
_ONE_SIDED = 2.4
"""Standard errors by which the excess along rows must differ from that down columns."""
_CONFIRMED = 2.0
"""Standard errors that an excess must keep without the links that may have numbered the nodes."""

BY_APPEARANCE = Note(
    "by_appearance",
    "The nodes seem to be numbered as a crawl or a list of links met them, which by itself puts "
    "links side by side. If they have an order of their own, number them by it.",
)


def chosen_order(net: Network, order: Any) -> Order | None:
    """What an analysis's ``order`` argument stands for; None where edges count as independent.

    >>> [chosen_order(Network(1 - np.eye(30)), x) for x in (None, "independent", "auto", "row")]
    [None, None, None, 'row']
    """
    if isinstance(order, str):
        check_choice("order", order, ("independent", "auto", *NAMED_ORDERS, "random"))
        order = screen_orders(net) if order == "auto" else None if order == "independent" else order
    if order is None:
        return None
    if net.kind == "bipartite":
        raise InputError("An order is for one-mode networks, and this one is bipartite.")
    chosen = as_order(order)
    chosen.check_size(net.shape[0])
    return chosen


class NodeOrder(NamedTuple):
    """``permutation[t]`` is the position in the network of the node that comes t-th."""

    permutation: np.ndarray
    note: Note


def node_order(net: Network) -> NodeOrder:
    """The nodes by numeric id where all names are numbers, else as they are; rows, then columns.

    >>> path = Network([[0, 1, 0], [1, 0, 1], [0, 1, 0]], row_names=["10", "9", "2"])
    >>> node_order(path).permutation.tolist()
    [2, 1, 0]
    """
    parts = net.parts()
    sides = [parts.row_names, parts.column_names][: 1 + (net.kind == "bipartite")]
    ids = [_as_numbers(names) for names in sides]
    permutation = np.concatenate(
        [
            first + (np.arange(size) if keys is None else np.argsort(keys, kind="stable"))
            for keys, size, first in zip(ids, net.shape, (0, net.shape[0]), strict=False)
        ]
    )
    how = ["in the order given" if keys is None else "in order of numeric id" for keys in ids]
    template = "Rows were taken {rows}, and columns {columns}."
    template = template if how[0] != how[-1] else "Nodes were taken {rows}."
    return NodeOrder(permutation, Note("node_order", template, rows=how[0], columns=how[-1]))


def _as_numbers(names: object) -> np.ndarray | None:
    if names is None:
        return None
    values = np.asarray(names, dtype=None if isinstance(names, np.ndarray) else object)
    try:
        numbers = values.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    if numbers.ndim != 1 or not np.isfinite(numbers).all():
        return None
    if np.abs(numbers).max(initial=0) < 2**53:
        return numbers
    from decimal import Decimal

    return np.array([Decimal(str(name)) for name in values], dtype=object)


@dataclass(frozen=True, eq=False)
class UpperLinks:
    """The links i < j among ``n`` nodes in sequence, sorted by i and then by j."""

    i: np.ndarray
    j: np.ndarray
    n: int
    nodes: np.ndarray
    """The position in the network of each of these nodes."""


def links_in_sequence(
    adjacency: sparse.csr_array, permutation: np.ndarray, most: int = _MOST_LINKS
) -> UpperLinks:
    """A symmetric matrix's links; of a large one, those within evenly spread bands of nodes."""
    n = len(permutation)
    share = np.sqrt(2 * most / max(adjacency.nnz, 1))
    nodes = permutation[np.arange(n) * _BANDS % max(n, 1) < share * n]
    place = np.full(n, -1)
    place[nodes] = np.arange(len(nodes))
    rows = adjacency if np.array_equal(nodes, np.arange(n)) else adjacency[nodes]
    i, j = np.repeat(np.arange(len(nodes)), np.diff(rows.indptr)), place[rows.indices]
    i, j = np.divmod(np.sort((i * len(nodes) + j)[j > i]), max(len(nodes), 1))
    return UpperLinks(i, j, len(nodes), nodes)


class Excess(NamedTuple):
    """How many more links lie side by side than in a control position, and its variance."""

    total: float
    variance: float

    @property
    def z(self) -> float:
        """The excess in standard errors."""
        return self.total / (self.variance + 1) ** 0.5


def excesses(links: UpperLinks) -> dict[str, Excess]:
    """The excess of neighbouring links along each named order."""
    i, j, n = links.i, links.j, links.n
    mirrored = np.divmod(np.sort((n - 1 - j) * n + (n - 1 - i)), max(n, 1))
    return {
        "row": _along_rows(i, j, n),
        "diagonal": _along_diagonals(i, j, n),
        "column": _along_rows(*mirrored, n),
    }


def _along_rows(i: np.ndarray, j: np.ndarray, n: int) -> Excess:
    """The sum of (x[0] - x[f+1]) (x[1] - x[f]) over windows x of a row, for each f in ``_FAR``."""

    def whole_windows(at: np.ndarray, back: int, far: int) -> np.ndarray:
        starts = j[at] - np.array([[0], [back]])
        return ((starts > i[at]) & (starts + far + 1 < n)).sum(axis=0) / (2 * len(_FAR))

    keys = i * 2 * n + j
    gaps = [keys[step:] - keys[:-step] for step in range(1, max(_FAR) + 1)]
    near = np.flatnonzero(gaps[0] == 1)
    places, scores = [near], [np.sum([whole_windows(near, far, far) for far in _FAR], axis=0)]
    for far in _FAR:
        places.append(np.concatenate([np.flatnonzero(gap == far) for gap in gaps[:far]]))
        scores.append(-whole_windows(places[-1], 1, far))
    at = np.concatenate(places)
    return _summed(np.concatenate(scores), i[at], j[at])


def _along_diagonals(i: np.ndarray, j: np.ndarray, n: int) -> Excess:
    """The sum of the determinants of all 2 x 2 windows, in which each node's own effect cancels."""
    keys = i * 2 * n + j
    below = np.searchsorted(keys, keys + 2 * n - 1)
    padded = np.append(keys, [-1, -1, -1])
    rising = np.flatnonzero(padded[below] == keys + 2 * n - 1)
    found = [padded[below + step] == keys + 2 * n + 1 for step in range(3)]
    falling = np.flatnonzero((found[0] | found[1] | found[2]) & (j > i + 1))
    scores = np.repeat([1.0, -1.0], [len(falling), len(rising)])
    rows = np.concatenate([i[falling], i[rising]])
    return _summed(scores, rows, np.concatenate([j[falling], j[rising] - 1]))


def _summed(scores: np.ndarray, i: np.ndarray, j: np.ndarray) -> Excess:
    """Scores that share a node go together, so that a few hubs or borders cannot be plain."""
    variance = max(np.square(np.bincount(node, scores)).sum() for node in (i, j))
    return Excess(float(scores.sum()), float(variance))


@dataclass(frozen=True, eq=False)
class Screen:
    """The evidence of dependence in a symmetric matrix, with its nodes in sequence."""

    adjacency: sparse.csr_array
    permutation: np.ndarray
    most_links: int = _MOST_LINKS

    @cached_property
    def links(self) -> UpperLinks:
        """The links that are looked at."""
        return links_in_sequence(self.adjacency, self.permutation, self.most_links)

    @cached_property
    def excesses(self) -> dict[str, Excess]:
        """The excess along each named order."""
        return excesses(self.links)

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each node's place in the sequence, and those of its first and last neighbours."""
        own, starts = np.argsort(self.permutation), self.adjacency.indptr
        linked, others = np.diff(starts) > 0, own[self.adjacency.indices]
        first, last = own.copy(), own.copy()
        first[linked] = np.minimum.reduceat(others, starts[:-1][linked])
        last[linked] = np.maximum.reduceat(others, starts[:-1][linked])
        return own, first, last

    @cached_property
    def crawled(self) -> bool:
        """Whether the links numbered the nodes, forwards or backwards.

        Then each node is linked to an earlier one or to the next. In an order that has nothing to
        do with the links, a node of degree d comes before all its neighbours once in d + 1 times.
        """
        (own, first, last), degrees = self._places, np.diff(self.adjacency.indptr)
        by_chance = (1 / (degrees[degrees > 0] + 1)).sum()
        leaders = min(np.count_nonzero(first > own + 1), np.count_nonzero(last < own - 1))
        return bool(by_chance > 5 and leaders < 0.05 * by_chance)

    def beyond_numbering(self, name: str) -> bool:
        """Whether this order's excess is more than numbering the nodes by their links could make.

        The link that numbers a node is mostly that to its first neighbour (or last, backwards), so
        those are left out. In a crawl it can be any, so each node loses a link of a run instead.
        """
        links, sign = self.links, np.sign(self.excesses[name].total)
        if self.crawled and sign > 0:
            ranks = as_order(name).rank(links.i, links.j, links.n)
            in_run = np.flatnonzero(np.isin(ranks - 1, ranks))
            kept = np.ones(len(ranks), bool)
            for end in {"row": [links.j], "column": [links.i]}.get(name, [links.i, links.j]):
                kept[in_run[np.unique(end[in_run], return_index=True)[1]]] = False
        else:
            own, first, last = (x[links.nodes] for x in self._places)
            kept = (name == "column") | (own[links.i] != first[links.j])
            kept &= (name == "row") | (own[links.j] != last[links.i])
        return (
            sign * excesses(replace(links, i=links.i[kept], j=links.j[kept]))[name].z > _CONFIRMED
        )

    def runs(self, leniency: float = 0.0) -> str | None:
        """The order with the plainest excess that sorted nodes do not explain."""
        found = self.excesses
        row, column = found["row"], found["column"]
        lead = Excess(row.total - column.total, row.variance + column.variance).z
        gap = row.z - column.z  # long runs along one make the other noisy, which hides the lead
        one_sided = {"row": max(lead, gap), "column": -min(lead, gap), "diagonal": np.inf}
        passed = [
            name
            for name, excess in found.items()
            if excess.z > _SIGNIFICANT - leniency and one_sided[name] > _ONE_SIDED - leniency / 2
        ]
        return max(passed, key=lambda name: found[name].z, default=None)

    def order(self, leniency: float = 0.0) -> str | None:
        """That order, unless the numbering of the nodes explains its runs."""
        name = self.runs(leniency)
        return name if name and self.beyond_numbering(name) else None


def screen_orders(net: Network) -> str | None:
    """The named order along which neighbouring edges plainly depend on each other, or None."""
    if net.kind == "bipartite":
        return None
    adjacency = net.adjacency(undirected=True)
    return Screen(adjacency, node_order(net).permutation, _MOST_SCREENED).order()
