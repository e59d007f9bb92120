"""From pairs of ids to a network: which nodes, in what order, and of what kind."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edgewise.convert import Parts, is_symmetric
from edgewise.errors import InputError
from edgewise.io.assembly import occurring, summed
from edgewise.io.declaration import Declaration, identifiers
from edgewise.io.table import listed

_NUMERIC_ID = re.compile(r"-?[0-9]{1,300}(\.[0-9]+(e[-+][0-9]{1,2})?)?")


class Links(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    labels: Sequence[str] | None
    """The name of each code; None where the codes are themselves the ids."""

    def take(self, members: np.ndarray) -> Links:
        weights = None if self.weights is None else self.weights[members]
        return Links(self.sources[members], self.targets[members], weights, self.labels)


def from_links(links: Links, kind: str | None, declared: Declaration) -> Parts:
    """The network of these links, of the kind asked for, declared, or proved by the names."""
    if declared.own:
        return _as_written(links, declared)
    notes = []
    count = len(links.sources)
    if declared.records not in (None, count, 2 * count, count / 2):
        notes.append(f"The header announces {declared.records:,} links; the file has {count:,}.")
    asked, kind = kind, kind or declared.kind
    if kind is None and not _overlap(links):
        kind = "bipartite"
        notes.append("Taken as bipartite, since no name is at both ends of links.")
    sizes = declared.shape if kind == declared.kind and declared.shape else (None, None)
    if kind == "bipartite":
        (i,), rows = _nodes([links.sources], links.labels, sizes[0])
        (j,), columns = _nodes([links.targets], links.labels, sizes[1])
    else:
        (i, j), rows = _nodes([links.sources, links.targets], links.labels, sizes[0])
        columns = rows
    parts = summed(i, j, links.weights, (len(rows), len(columns)), both_ways=kind == "undirected")
    if kind is None or (asked is None and kind == "directed" and declared.unless_symmetric):
        if parts.matrix.nnz > np.count_nonzero(parts.matrix.diagonal()) and is_symmetric(
            parts.matrix
        ):
            kind = "undirected"
            notes.append("Taken as undirected, since every link is listed in both directions.")
        elif kind is None:
            raise InputError(
                "Some ids occur at both ends of links, which leaves the kind open. Give "
                "kind='undirected' or 'directed' (--kind), or kind='bipartite' if the two columns "
                "number different things."
            )
    notes += _lookalikes(rows) + (_lookalikes(columns) if kind == "bipartite" else [])
    return Parts(parts.matrix, kind, rows, columns, notes=notes + parts.notes)


def _lookalikes(names: np.ndarray) -> list[str]:
    """Typed records often spell one name in two ways; only their author can tell."""
    groups = defaultdict(list)
    for name in names if names.dtype.kind == "O" and len(names) <= 20_000 else ():
        groups[" ".join(name.casefold().rstrip(".").split())].append(name)
    alike = [name for group in groups.values() if len(group) > 1 for name in group]
    return (
        [f"Kept apart names that differ only in case, spaces or a dot: {listed(alike, 6)}."]
        if alike
        else []
    )


def _overlap(links: Links) -> bool:
    return bool(np.isin(links.targets[:1000], links.sources[:1000]).any()) or bool(
        np.isin(links.targets, links.sources).any()
    )


def _nodes(
    ends: list[np.ndarray], labels: Sequence[str] | None, size: int | None
) -> tuple[list[np.ndarray], np.ndarray]:
    """Number the nodes: by id where all ids are numbers, else in the order of the file."""
    ends, present = _compact(ends)
    if labels is None:
        names = present
    else:
        names = np.array([labels[code] for code in present.tolist()], dtype=object)
        order = _order(ends, names)
        rank = np.empty(len(order), np.int64)
        rank[order] = np.arange(len(order))
        ends, names = [rank[end] for end in ends], names[order]
    if size and size > len(names) and (labels is None or all(map(_is_serial, names))):
        ids = names.astype(np.int64)
        if len(ids) and ids[0] >= 1 and ids[-1] <= size:
            return [ids[end] - 1 for end in ends], np.arange(1, size + 1)
    return ends, names


def _is_serial(name: str) -> bool:
    return name.isdecimal() and len(name) < 12 and name[0] != "0"


def _compact(ends: list[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
    """The codes that occur, in order, and the ends as indices into them."""
    top = max(int(end.max(initial=-1)) for end in ends) + 1
    if top > 8 * len(ends[0]) + 1000:
        if len(ends[0]) < 10**5:
            present, inverse = np.unique(np.concatenate(ends), return_inverse=True)
        else:  # hashing, where sorting would take longer than all the rest
            import pandas as pd

            inverse, present = pd.factorize(np.concatenate(ends), sort=True)
        return np.split(inverse, len(ends)), present
    seen = occurring(ends, top)
    present = np.flatnonzero(seen)
    if len(present) == 0 or len(present) == top - present[0]:
        return [end - int(present[0]) if len(end) and present[0] else end for end in ends], present
    index = np.cumsum(seen) - 1
    return [index.take(end) for end in ends], present


def _order(ends: list[np.ndarray], names: np.ndarray) -> Any:
    if all(map(_NUMERIC_ID.fullmatch, names)):
        values = [(float(name) if "." in name else int(name), name) for name in names]
        return sorted(range(len(names)), key=values.__getitem__)
    step, stop = len(ends), len(ends) * len(ends[0])
    first = np.full(len(names), stop)
    for k, end in enumerate(ends):
        np.minimum.at(first, end, np.arange(k, stop, step))
    return np.argsort(first)


def _as_written(links: Links, declared: Declaration) -> Parts:
    """A file of edgewise's own, whose comments list the nodes."""
    assert declared.shape is not None and declared.kind is not None
    if len(links.sources) != declared.records:
        raise InputError(
            f"The first line announces {declared.records:,} links, but {len(links.sources):,} "
            "follow. If you changed the file on purpose, delete the comments at its top."
        )
    i = _positions(links.sources, links.labels, declared.row_names, declared.shape[0])
    j = _positions(links.targets, links.labels, declared.column_names, declared.shape[1])
    parts = summed(i, j, links.weights, declared.shape, both_ways=declared.kind == "undirected")
    parts.kind = declared.kind
    parts.row_names, parts.column_names = declared.row_names, declared.column_names
    return parts


def _positions(
    codes: np.ndarray, labels: Sequence[str] | None, names: list[str] | None, size: int
) -> np.ndarray:
    if labels is None and names is not None:
        (codes,), present = _compact([codes])
        labels = list(map(str, present.tolist()))
    if labels is None:
        places = codes
    elif names is None:
        places = np.array([int(x) if x == "0" or _is_serial(x) else -1 for x in labels], int)[codes]
    else:
        place = {name: k for k, name in enumerate(identifiers(names))}
        places = np.array([place.get(label, -1) for label in labels], int)[codes]
    if places.min(initial=0) < 0 or places.max(initial=-1) >= size:
        raise InputError(
            "A link names a node that the comments at the top do not declare. If you changed the "
            "file on purpose, delete them."
        )
    return places
