"""From arrays, sparse matrices, data frames and graphs to one checked matrix."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.errors import InputError
from edgewise.text import counted

Matrix = Any
"""A two-dimensional ndarray, or a csr_array with sorted indices, no repeats and no zeros."""


@dataclass
class Parts:
    """What a foreign object says about its network. ``kind`` is None where it does not say."""

    matrix: Matrix
    kind: str | None = None
    row_names: Any = None
    column_names: Any = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def convert(data: Any, kind: str | None, *, copy: bool) -> Parts:
    """Take ``data`` apart. With ``copy=False`` the matrix may share its memory."""
    packages = {cls.__module__.partition(".")[0] for cls in type(data).__mro__}
    if sparse.issparse(data):
        return _from_sparse(data, copy)
    if "networkx" in packages:
        nodes = dict(data.nodes(data=True))
        index = {node: i for i, node in enumerate(nodes)}
        edges = [(index[u], index[v], w) for u, v, w in data.edges(data="weight", default=1)]
        return _from_edges(list(nodes), list(nodes.values()), edges, data.is_directed(), kind)
    if "igraph" in packages:
        names = data.vs["name"] if "name" in data.vs.attributes() else range(data.vcount())
        weights = data.es["weight"] if data.is_weighted() else [1] * data.ecount()
        edges = [(u, v, w) for (u, v), w in zip(data.get_edgelist(), weights, strict=True)]
        labels = [vertex.attributes() for vertex in data.vs]
        return _from_edges(list(names), labels, edges, data.is_directed(), kind)
    if "pandas" in packages and hasattr(data, "columns"):
        return _from_frame(data, kind, copy)
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise InputError(f"{str(data)!r} is text, not a network. For a file, use edgewise.read.")
    return Parts(_from_array(data, copy))


def numeric(values: Any) -> np.ndarray:
    """``values`` as native integers or floats; booleans become 0 and 1."""
    if np.ma.is_masked(values):
        raise InputError("The array has masked cells. If they mean no link, pass .filled(0).")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError("The rows differ in length; a network needs a full matrix.") from error
    if array.dtype.kind == "b":
        return array.view(np.int8)
    if array.dtype.kind in "iu":
        return array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind == "f":
        return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    for place, value in np.ndenumerate(array):
        if not isinstance(value, int | float | np.integer | np.floating | np.bool_):
            shown = value.item() if isinstance(value, np.generic) else value
            what = "text" if isinstance(value, str) else "not a real number"
            raise InputError(
                f"Weights must be numbers, but {shown!r} at position {list(place)} is {what}. "
                "Keep names out of the matrix, and write 0 for no link."
            )
    return array.astype(np.float64)


def _refuse_missing(value: float, where: str) -> InputError:
    if np.isnan(value):
        return InputError(
            f"The weight {where} is missing (NaN). If that means no link, replace it with 0; "
            "otherwise leave out the node."
        )
    return InputError(f"The weight {where} is infinite. Replace it with a finite number.")


def _from_array(data: Any, copy: bool, names: tuple[Any, Any] | None = None) -> np.ndarray:
    array = numeric(data)
    if array.ndim != 2:
        raise InputError(f"A network is a two-dimensional matrix; got shape {array.shape}.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        i, j = np.argwhere(~np.isfinite(array))[0].tolist()
        row, column = (names[0][i], names[1][j]) if names else (i, j)
        raise _refuse_missing(array[i, j], f"in row {row!r}, column {column!r}")
    return array.copy() if copy else array.view()


def _from_sparse(data: Any, copy: bool) -> Parts:
    if data.ndim != 2:
        raise InputError(f"A network is a two-dimensional matrix; got shape {data.shape}.")
    if data.format in ("csr", "csc"):
        matrix = sparse.csr_array(data)  # a new wrapper, so the caller's flags stay as they are
        if matrix.has_canonical_format and matrix.data.all():
            matrix = matrix.copy() if copy and data.format == "csr" else matrix
            matrix.data = numeric(matrix.data)
            if matrix.dtype.kind != "f" or np.isfinite(matrix.data).all():
                return Parts(matrix)
    entries = data.tocoo()
    return from_records(entries.row, entries.col, entries.data, data.shape, "bipartite")


def from_records(rows: Any, columns: Any, weights: Any, shape: tuple[int, int], kind: str) -> Parts:
    """Sum records into a sparse matrix. Undirected, (i, j) and (j, i) are the same pair."""
    rows, columns = np.asarray(rows), np.asarray(columns)
    if weights is None:
        weights = np.ones(len(rows), np.int32)
    else:
        weights = numeric(weights)
        exact = weights.dtype.kind != "f" and np.abs(weights, dtype=float).sum() < 2**62
        weights = weights.astype(np.int64 if exact else np.float64, copy=False)
    if weights.dtype.kind == "f" and not np.isfinite(weights).all():
        at = int(np.argmin(np.isfinite(weights)))
        raise _refuse_missing(weights[at], f"in row {rows[at]}, column {columns[at]}")
    if kind == "undirected":
        rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
    index = np.int32 if max(*shape, 2 * len(rows)) < 2**31 else np.int64
    places = (rows.astype(index, copy=False), columns.astype(index, copy=False))
    matrix = sparse.coo_array((weights, places), shape=shape).tocsr()
    repeats = len(weights) - matrix.nnz
    matrix.eliminate_zeros()
    if kind == "undirected":
        matrix = matrix + sparse.triu(matrix, 1, format="csr").T
    if matrix.dtype.kind == "f" and not np.isfinite(matrix.data).all():
        raise InputError("Repeated records add up to more than a float can hold. Rescale them.")
    return Parts(matrix, notes=repeats_note(repeats))


def repeats_note(count: int) -> list[str]:
    """What to say of records that were added to an earlier one."""
    return [f"Summed {counted(count, 'repeated record')}."] if count else []


def _from_frame(frame: Any, kind: str | None, copy: bool) -> Parts:
    words = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    for name in words:
        if any(isinstance(value, str) for value in frame[name].to_numpy().ravel()):
            raise InputError(
                f"Column {name!r} holds text, not weights. If it names the rows, pass "
                f"frame.set_index({name!r}); for a table of links, use Network.from_edges."
            )
    values = frame.to_numpy()
    if values.dtype.kind == "O":
        values = frame.to_numpy(dtype=float, na_value=np.nan)
    rows, columns = ([str(x).strip() for x in axis] for axis in (frame.index, frame.columns))
    return labelled(_from_array(values, copy, (rows, columns)), rows, columns, kind)


def labelled(matrix: np.ndarray, rows: list[str], columns: list[str], kind: str | None) -> Parts:
    """A dense matrix with names on both sides, which settle its kind where they can."""
    same = sorted(rows) == sorted(columns)
    if same and rows != columns and kind != "bipartite" and len(set(rows)) == len(rows):
        place = {name: j for j, name in enumerate(columns)}
        matrix, columns = matrix[:, [place[name] for name in rows]], rows
    numbered = all(name.isdecimal() for name in (*rows, *columns))
    found = None
    if not numbered and rows == columns:
        found = "undirected" if is_symmetric(matrix) else "directed"
    elif not numbered and not any(all(map(str.isdecimal, side)) for side in (rows, columns)):
        shared = set(rows) & set(columns)
        if not shared:
            found = "bipartite"
        elif kind is None and 2 * len(shared) > min(len(rows), len(columns)):
            raise InputError(
                f"Rows and columns share {counted(len(shared), 'name')}, such as "
                f"{min(shared)!r}, but not all. Give kind='bipartite' if they are different "
                "nodes; otherwise list the same nodes on both sides, or read the file with "
                "kind='directed' to match them by name."
            )
    return Parts(matrix, found, rows, columns)


def is_symmetric(matrix: Matrix) -> bool:
    """Whether the matrix equals its transpose exactly."""
    if matrix.shape[0] != matrix.shape[1]:
        return False
    if not sparse.issparse(matrix):
        return np.array_equal(matrix, matrix.T)
    other = matrix.tocsc()
    arrays = ("indptr", "indices", "data")
    return all(np.array_equal(getattr(matrix, a), getattr(other, a)) for a in arrays)


def _from_edges(
    names: list[Any],
    labels: Sequence[Mapping[str, Any]],
    edges: list[tuple[int, int, Any]],
    directed: bool,
    kind: str | None,
) -> Parts:
    ends = np.array([edge[:2] for edge in edges], dtype=np.int64).reshape(-1, 2)
    return from_graph(names, labels, ends, [edge[2] for edge in edges], directed, kind)


def from_graph(
    names: list[Any],
    labels: Sequence[Mapping[str, Any]],
    ends: np.ndarray,
    weights: Any,
    directed: bool,
    kind: str | None,
) -> Parts:
    """Nodes with their attributes, and a row of ``ends`` for each edge. Repeats are summed."""
    keys = dict.fromkeys(str(key) for label in labels for key in label)
    attributes = {key: _attribute([label.get(key) for label in labels]) for key in keys}
    texts = np.array([str(name) for name in names], dtype=object)
    side = _sides(attributes, ends) if kind in (None, "bipartite") else None
    if side is None:
        if kind == "bipartite":
            raise InputError(
                "The graph does not say which nodes are rows. Give every node a 'bipartite' "
                "attribute, 0 for rows and 1 for columns, with links only between the two."
            )
        own = "directed" if directed else "undirected"
        parts = from_records(ends[:, 0], ends[:, 1], weights, (len(names),) * 2, own)
        return Parts(parts.matrix, own, texts, texts, attributes, parts.notes)
    place = np.where(side, np.cumsum(side), np.cumsum(~side)) - 1
    ends = np.where(side[ends[:, :1]], ends[:, ::-1], ends)
    shape = (int((~side).sum()), int(side.sum()))
    parts = from_records(place[ends[:, 0]], place[ends[:, 1]], weights, shape, "bipartite")
    rows_first = np.argsort(side, kind="stable")
    attributes = {key: values[rows_first] for key, values in attributes.items()}
    return Parts(parts.matrix, "bipartite", texts[~side], texts[side], attributes, parts.notes)


def _attribute(values: list[Any]) -> np.ndarray:
    if all(isinstance(value, int | float | np.number | np.bool_) for value in values):
        return np.array(values)
    return np.fromiter(values, dtype=object, count=len(values))


def _sides(attributes: Mapping[str, np.ndarray], ends: np.ndarray) -> np.ndarray | None:
    """True for the columns, by networkx's or igraph's convention; None if neither holds."""
    for key in ("bipartite", "type"):
        values = attributes.get(key)
        if values is not None and values.dtype.kind in "biuf" and set(values.tolist()) == {0, 1}:
            side = values.astype(bool)
            if (side[ends[:, 0]] != side[ends[:, 1]]).all():
                return side
    return None
