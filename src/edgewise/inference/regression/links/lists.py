"""Lists with a line for each pair, whose further columns are variables of a regression."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from edgewise.errors import InputError
from edgewise.inference.regression.design import as_variable, is_known
from edgewise.network import Network
from edgewise.notes import Note, coded, option
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import spell
from edgewise.tables.frames import from_frame
from edgewise.tables.nodes import values_of
from edgewise.tables.pair_list import PairList
from edgewise.tables.table import Column, Table

_OFTEN = 0.25
"""A list that gives this many zeros for each pair that it lacks is taken to give all it knows."""


def places_of(names: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """Where each name stands among others, or -1."""
    places = {name: at for at, name in enumerate(among)}
    if len(places) < len(among):
        raise InputError("Nodes are matched by name, and some of them share one.")
    return np.array([places.get(name, -1) for name in names], int)


@dataclass(frozen=True, eq=False)
class Listing:
    """Each line's row ``i`` and column ``j`` in the network, or -1; and its columns by name."""

    net: Network
    i: np.ndarray
    j: np.ndarray
    names: list[str]
    column: Callable[[str], Any]

    @property
    def cells(self) -> np.ndarray:
        """The places of its pairs in the flattened matrix, an undirected one's both ways."""
        kind, n = self.net.kind, self.net.shape[1]
        used = (self.i >= 0) & (self.j >= 0) & ((self.i != self.j) | (kind == "bipartite"))
        i, j = self.i[used], self.j[used]
        return np.concatenate([i * n + j, j * n + i][: 1 + (kind == "undirected")])

    def _placed(self, name: str, size: int, places: Sequence[np.ndarray]) -> np.ndarray | None:
        """The column's values at these places, or None if two that meet there differ."""
        values = as_variable(self.column(name))
        used = (self.i >= 0) & (self.j >= 0) & is_known(values)
        at, values = np.concatenate([x[used] for x in places]), np.tile(values[used], len(places))
        found = np.full(size, None if values.dtype == object else np.nan)
        found[at] = values
        return found if (found[at] == values).all() else None

    def matrix(self, name: str) -> np.ndarray:
        """A column as a matrix, in which a pair that is not listed has no value."""
        m, n = self.net.shape
        places = [self.i * n + self.j, self.j * n + self.i][: 1 + (self.net.kind == "undirected")]
        if (found := self._placed(name, m * n, places)) is None:
            raise InputError(
                f"Some pairs are listed more than once, with different values of {name!r}. Keep "
                "one value for each pair, or split the table into networks."
            )
        return found.reshape(m, n)

    def of_nodes(self, name: str, side: int) -> np.ndarray | None:
        """A column that has one value for each row, or for each column; else None."""
        return self._placed(name, self.net.shape[side], [(self.i, self.j)[side]])


def listings_of(net: Network, given: Any) -> list[Listing]:
    """The list that the network was read from, and then the user's own."""
    found = _kept(net, "columns", "zero_weights")
    if given is not None:
        found.append(_of_table(net, given if isinstance(given, Table) else from_frame(given)))
    return found


def _kept(net: Network, *codes: str) -> list[Listing]:
    """The lists that these kinds of note hold."""
    found, turned = [], len(coded(net.notes, "transposed")) % 2
    for own in (x.fields["listed"] for x in coded(net.notes, *codes) if "listed" in x.fields):
        ends = enumerate((own.sources, own.targets)[:: -1 if turned else 1])
        i, j = (_nodes_of(x, net, side) for side, x in ends)
        titles = (own.further and own.further.header) or []
        found.append(Listing(net, i, j, titles, partial(_further, own)))
    return found


def _further(own: PairList, name: str) -> np.ndarray:
    assert own.further and own.further.header
    return values_of(own.further, own.further.header.index(name), own.decimal)


def _nodes_of(end: Column, net: Network, side: int) -> np.ndarray:
    """Each line's node, or -1. If a table of nodes renamed them, an attribute has their ids."""
    codes, lines = np.unique(end.values, return_inverse=True)
    labels = [spell(x) if end.labels is None else end.labels[x] for x in codes.tolist()]
    names: Sequence[str] = (net.row_names, net.column_names)[side]
    for note in coded(net.notes, "nodes_joined") if coded(net.notes, "nodes_named") else ():
        ids = list(map(spell, net.attributes[note.fields["column"]].tolist()))
        names = ids[-net.shape[1] :] if side else ids[: net.shape[0]]
    return np.where(codes >= 0, places_of(labels, names), -1)[lines]


def unknown_pairs(net: Network, unlisted: str | None, notes: list[Note]) -> Any:
    """Which pairs have no known weight, as a function that makes the matrix; None if none."""
    gaps, lists = _kept(net, "unknown"), _kept(net, "columns", "zero_weights")
    if unlisted == "unknown" and not lists:
        raise InputError(
            f"{option('unlisted', unlisted)} needs a list of pairs that gives its zeros. For NA in "
            f"a file, give {option('missing', 'unknown')}."
        )
    if lists and unlisted is None and coded(net.notes, "zero_weights"):
        (m, n), copies = net.shape, 1 + (net.kind == "undirected")
        count = len(np.unique(lists[0].cells)) // copies
        absent = m * (n - (net.kind != "bipartite")) // copies - count
        zeros = count - net.n_links + net.n_loops - sum(len(x.i) for x in gaps)
        unlisted = "unknown" if zeros >= _OFTEN * absent > 0 else "zero"
        other = option("unlisted", "zero" if unlisted == "unknown" else "unknown")
        text = (
            "The list gives {zeros:# pair} as 0 and lacks {absent:,}, which were taken as {taken}"
        )
        if absent and zeros > 0:
            notes.append(
                Note(
                    "unlisted",
                    text + f"; {other} would not.",
                    zeros=zeros,
                    absent=absent,
                    taken=unlisted,
                )
            )
    return (
        partial(_marked, net, gaps, lists if unlisted == "unknown" else [])
        if gaps or unlisted == "unknown"
        else None
    )


def _marked(net: Network, gaps: list[Listing], lists: list[Listing]) -> np.ndarray:
    found = np.full(net.shape, bool(lists))
    for mark, each in ((False, lists), (True, gaps)):
        for listing in each:
            found.flat[listing.cells] = mark
    return found


def _of_table(net: Network, table: Table) -> Listing:
    """Its ends are the two columns that name the most nodes, and little else."""
    names = {
        k: table.columns[k].as_names()
        for k in table.used
        if (table.heading(k) or not table.header or k)
        and (table.columns[k].is_text or table.columns[k].may_be_ids)
    }
    ends, places = list[int](), dict[tuple[int, int], np.ndarray]()
    for side, own in enumerate((net.row_names, net.column_names)):
        places |= {(side, k): places_of(x.labels or [], own) for k, x in names.items()}
        found = {k: places[side, k][np.unique(x.values)] >= 0 for k, x in names.items()}
        merits = {k: x.sum() * x.mean() for k, x in found.items() if k not in ends and x.sum() > 1}
        if not merits:
            raise InputError(f"No column of the list of pairs names nodes such as {own[0]!r}.")
        ends.append(max(merits, key=merits.__getitem__))
    if net.kind != "bipartite":
        ends.sort(key=lambda k: (words.mentions(words.TARGET, table.heading(k)), k))
    i, j = (places[side, k][names[k].values] for side, k in enumerate(ends))
    others = {table.title(k): k for k in table.used if k not in ends}
    return Listing(net, i, j, list(others), lambda name: values_of(table, others[name], None))
