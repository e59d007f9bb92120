"""What is known of a network's pairs: from their nodes, from other networks, and from lists."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.errors import InputError, check_choice, described
from edgewise.inference.regression.design import as_variable, finite, is_known, listed, taken
from edgewise.inference.regression.formula import Leaf
from edgewise.inference.regression.links.lists import Listing, listings_of, places_of
from edgewise.network import Network, as_network
from edgewise.notes import option
from edgewise.tables.frames import is_frame
from edgewise.tables.table import Table

RECIPROCAL = "reciprocal"


@dataclass(frozen=True, eq=False)
class Ends:
    """A leaf that is made from a value of each row and of each column."""

    end: str
    values: tuple[Any, Any]
    """None for a side that it does not read."""

    def known(self, side: int) -> Any:
        """Which nodes of a side have a value."""
        return True if self.values[side] is None else is_known(self.values[side])

    def at(self, i: np.ndarray, j: np.ndarray) -> Any:
        """Its value for these pairs."""
        import pandas as pd

        rows, columns = self.values
        if self.end in ("row", "column"):
            return rows[i] if self.end == "row" else columns[j]
        if rows.dtype != object and self.end != "same":
            return rows[i] + columns[j] if self.end == "both" else np.abs(rows[i] - columns[j])
        codes, levels = pd.factorize(np.concatenate([rows, columns]), sort=True)
        first, second = codes[i], codes[len(rows) :][j]
        if self.end == "same":
            return (first == second).astype(float)
        return pd.DataFrame(
            {x: (first == k) * 1.0 + (second == k) for k, x in enumerate(levels) if k}
        )


class Sources:
    """The leaves of a formula on one network. Those of pairs are made dense only on request."""

    def __init__(self, net: Network, pairs: Any) -> None:
        self.net = net
        is_list = is_frame(pairs) or isinstance(pairs, Table)
        if not (
            pairs is None or is_list or (isinstance(pairs, Mapping) and not sparse.issparse(pairs))
        ):
            raise InputError(
                "For links, pairs must be a dict from a name to a network or matrix, or a data "
                f"frame with a line for each pair; got {described(pairs)}."
            )
        self.others = {str(k): x for k, x in pairs.items()} if isinstance(pairs, Mapping) else {}
        self.listings = listings_of(net, pairs if is_list else None)
        self.listed: dict[str, Listing] = {name: x for x in self.listings for name in x.names}

    def ends(self, leaf: Leaf) -> Ends:
        """A leaf such as ``row(size)``. A function inside it sees only the sides that it reads."""
        assert leaf.inner
        inner, m = leaf.inner, self.net.shape[0]
        sides = {"row": [0], "column": [1]}.get(leaf.end, [0, 1])
        values = {x: np.concatenate([self._trait(x, k, leaf) for k in sides]) for x in inner.names}
        if not values:
            raise InputError(f"{leaf.label} names no attribute of the nodes.")
        known = np.all([is_known(x) for x in values.values()], axis=0)
        own = finite(inner, taken(values, known), "node")
        found = np.full(len(known), None if own.dtype == object else np.nan)
        found[known] = own
        if leaf.end == "absdiff" and own.dtype == object:
            raise InputError(f"{leaf.label} needs numbers. For text, use same({inner.label}).")
        both = (found[:m], found[m:]) if sides[1:] else (found, None)[:: -1 if sides[0] else 1]
        return Ends(leaf.end, (both[0], both[1]))

    def _trait(self, name: str, side: int, leaf: Leaf) -> np.ndarray:
        net, found = self.net, None
        if name in net.attributes:
            values = net.attributes[name]
            if values.ndim != 1:
                raise InputError(f"The attribute {name!r} has several values for each node.")
            found = as_variable(values[-net.shape[1] :] if side else values[: net.shape[0]])
        if name in self.listed and (found is None or not is_known(found).any()):
            found = self.listed[name].of_nodes(name, side)
        if found is None and name in (*self.others, *self.listed):
            raise InputError(
                f"{name!r} is not one value for each {('row', 'column')[side]}, so {leaf.label} "
                f"has no meaning. Write {name} alone."
            )
        if found is None:
            if not (known := [*net.attributes, *self.listed]):
                raise InputError(
                    f"{leaf.label} needs the attribute {name!r}, but the nodes have none. Give a "
                    f"table of them as {option('nodes')}."
                )
            check_choice("attribute", name, known)
        assert found is not None
        if not is_known(found).any():
            here, there = ("row", "column")[:: -1 if side else 1]
            raise InputError(f"No {here} has a value of {name!r}. Did you mean {there}({name})?")
        return found

    def check(self, name: str) -> None:
        """Refuse a bare name that is not one of the pairs'."""
        net = self.net
        if name in self.others or name in self.listed:
            return
        if name == RECIPROCAL and net.kind != "directed":
            raise InputError(f"reciprocal needs a directed network, and this is {net.kind}.")
        if name in net.attributes:
            ends = "both({0})" if net.kind == "undirected" else "row({0}), column({0})"
            raise InputError(
                f"{name!r} belongs to nodes, and each pair has two. Write "
                f"{(ends + ', same({0}) or absdiff({0})').format(name)}."
            )
        if not (known := [*self.others, *self.listed, *[RECIPROCAL] * (net.kind == "directed")]):
            raise InputError(f"Nothing is called {name!r}. For a network, give {option('pairs')}.")
        check_choice("variable of the pairs", name, known)

    def matrix(self, name: str, weights: np.ndarray) -> np.ndarray:
        """A bare name's value for every pair. ``weights`` are those that `RECIPROCAL` mirrors."""
        if name in self.others:
            try:
                return self._matched(self.others[name])
            except InputError as error:
                raise error.about(f"The pairs' {name!r}") from error
        return self.listed[name].matrix(name) if name in self.listed else weights.T

    def _matched(self, data: Any) -> np.ndarray:
        net, (values, names) = self.net, _cells_of(data, self.net)
        values = as_variable(values)
        if names is None or (not net.has_names and not {*names[0]} & {*net.row_names}):
            if values.shape != net.shape:
                raise InputError(
                    f"with no names to match by, it must be {net.shape[0]} x {net.shape[1]}; got "
                    f"{' x '.join(map(str, values.shape))}."
                )
            return values
        own = net.row_names, net.column_names
        ways = [
            [places_of(x, y) for x, y in zip(own, way, strict=True)] for way in (names, names[::-1])
        ]
        matches = [min(np.count_nonzero(x >= 0) for x in way) for way in ways]
        if not max(matches):
            raise InputError(f"it has none of the nodes {listed(own[0], np.ones(len(own[0])))}.")
        (i, j), values = (ways[1], values.T) if matches[1] > matches[0] else (ways[0], values)
        gap: Any = None if values.dtype == object else np.nan
        return np.where(np.outer(i >= 0, j >= 0), values[np.ix_(i, j)], gap)


def _cells_of(data: Any, net: Network) -> tuple[Any, Any]:
    """A matrix, and the names of its rows and columns or None. A table is read as a network."""
    if hasattr(data, "iloc") and data.ndim == 2:
        names = [list(map(str, x)) for x in (data.index, data.columns)]
        if all(not {*x}.isdisjoint(net.node_names) for x in names) and not _is_plain(data, net):
            return data.to_numpy(), names
        if data.shape == net.shape and data.index.dtype.kind == data.columns.dtype.kind == "i":
            return data.to_numpy(), None
    if sparse.issparse(data):
        return data.toarray(), None
    if isinstance(data, np.ndarray | list):
        return np.asarray(data), None
    other = data if isinstance(data, Network) else as_network(data, net.kind)
    return other.to_numpy(), (other.row_names, other.column_names) if other.has_names else None


def _is_plain(frame: Any, net: Network) -> bool:
    """Whether its labels only count from 0, where the nodes' names do not."""
    counts = list(frame.index) == list(range(len(frame))) and frame.shape == net.shape
    return counts and {*map(str, frame.index)} != {*net.row_names}
