"""Lists with a line for each pair, whose further columns are variables of a regression."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.errors import InputError
from edgewise.inference.regression.design import as_variable, is_known
from edgewise.network import Network
from edgewise.tables import vocabulary as words
from edgewise.tables.frames import from_frame
from edgewise.tables.nodes import _values
from edgewise.tables.table import Table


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
    return (
        []
        if given is None
        else [_of_table(net, given if isinstance(given, Table) else from_frame(given))]
    )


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
    return Listing(net, i, j, list(others), lambda name: _values(table, others[name], None))
