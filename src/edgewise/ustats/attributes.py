"""What an ``attribute`` argument stands for: a value for each node, side by side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from edgewise.errors import InputError, check_choice, described
from edgewise.network import Network
from edgewise.notes import option
from edgewise.text import counted


class SideValues(NamedTuple):
    """An attribute on one side of a network."""

    known: np.ndarray
    """For each node, whether it has a value."""
    values: np.ndarray
    """Those values: all numbers, or all text."""


def checked_attribute(attribute: Any) -> Any:
    """A name; or a copy of the values, as a dict by node name, a pandas Series or an array."""
    if isinstance(attribute, str):
        return attribute
    if hasattr(attribute, "iloc") and attribute.ndim == 1:
        return attribute.copy()
    if isinstance(attribute, Mapping):
        return {str(node): value for node, value in attribute.items()}
    values = np.array(attribute, None if isinstance(attribute, np.ndarray) else object)
    if values.ndim != 1:
        raise InputError(
            "attribute must be an attribute's name, one value for each node, or a dict by node "
            f"name; got {described(attribute)}."
        )
    return values


def named_attribute(net: Network, name: str) -> np.ndarray:
    """The network's attribute of this name: one value for each node."""
    if not net.attributes:
        raise InputError(
            f"The network has no node attributes, so none is {name!r}. Join a table of them with "
            f"{option('nodes')}."
        )
    values = net.attributes[check_choice("attribute", name, net.attributes)]
    if values.ndim != 1:
        raise InputError(f"Attribute {name!r} has several values for each node, not one.")
    return values


def side_values(net: Network, attribute: Any) -> list[SideValues]:
    """A checked attribute on each side. None, NaN and empty text are missing values."""
    if hasattr(attribute, "iloc"):
        attribute = _from_series(attribute, net)
    if isinstance(attribute, str):
        values = named_attribute(net, attribute)
    elif isinstance(attribute, dict):
        values = np.fromiter(map(attribute.get, net.node_names), object)
    else:
        values = attribute
    sides = [_typed(x) for x in _split(values, net)]
    if not any(len(side.values) for side in sides):
        raise InputError("No node has a value of the attribute. Check the names of the nodes.")
    return sides


def _from_series(series: Any, net: Network) -> dict[str, Any] | np.ndarray:
    """By name where its index names nodes; in order where the index only numbers its rows."""
    by_name, index = {str(node): value for node, value in series.items()}, series.index
    if index.dtype.kind not in "iu":
        named = net.has_names
    else:
        counts = np.array_equal(index, np.arange(len(index)))
        named = not counts and net.has_names and by_name.keys() >= set(net.node_names)
    return by_name if named else series.to_numpy(object)


def _split(values: np.ndarray, net: Network) -> list[np.ndarray]:
    m, n = net.shape
    if net.kind != "bipartite":
        if len(values) == m:
            return [values]
        raise InputError(f"Got {counted(len(values), 'attribute value')} for {counted(m, 'node')}.")
    if len(values) == m + n:
        return [values[:m], values[m:]]
    if m != n and len(values) in (m, n):
        return [values if size == len(values) else np.full(size, np.nan) for size in (m, n)]
    raise InputError(
        f"Got {counted(len(values), 'attribute value')} for {m:,} x {n:,} nodes. Give the rows' "
        "values and then the columns', with None for a side that has none."
    )


def _typed(values: np.ndarray) -> SideValues:
    if values.dtype.kind == "O":
        import pandas as pd

        known = ~pd.isna(values)
        known[known] = values[known] != ""
        items = values[known].tolist()
        numeric = all(isinstance(x, int | float | np.number | np.bool_) for x in items)
        return SideValues(known, np.array(items if numeric else list(map(str, items))))
    known = values != "" if values.dtype.kind == "U" else values == values
    wide = {"i": np.int64, "u": np.int64, "f": np.float64, "S": np.str_}.get(values.dtype.kind)
    return SideValues(known, values[known].astype(wide or values.dtype, copy=False))


def complete_values(net: Network, attribute: Any) -> list[np.ndarray]:
    """Each side's values for a kernel, which needs all. A side with none gets an empty array."""
    sides = side_values(net, attribute)
    for side, names in zip(sides, ("row_names", "column_names"), strict=False):
        if 0 < len(side.values) < len(side.known):
            missing = np.flatnonzero(~side.known)
            raise InputError(
                f"The kernel's attribute is missing for {counted(len(missing), 'node')}, such as "
                f"{getattr(net, names)[missing[0]]!r}. Fill it in, or leave them out with exclude=."
            )
    return [side.values for side in sides]
