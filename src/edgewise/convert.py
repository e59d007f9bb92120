"""From arrays, sparse matrices, records and graphs to one checked matrix."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.errors import InputError, caution, described
from edgewise.notes import Note, option

Matrix = Any
"""A two-dimensional ndarray, or a csr_array with sorted indices, no repeats and no zeros."""
NO_LOOPS = Note("diagonal", "Read the empty or infinite diagonal as no loops.")


@dataclass(frozen=True, eq=False)
class Surveys:
    """The days, transects or nights that a network was summed from.

    There is one record for each survey and cell that is not 0, so an undirected link has two.
    Summed over the surveys, they give the network's matrix. A survey may have no record.
    """

    names: tuple[str, ...]
    survey: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray

    def take(self, records: np.ndarray) -> Surveys:
        """Some of the records, and all of the surveys."""
        arrays = (self.survey, self.rows, self.columns, self.weights)
        return Surveys(self.names, *(array[records] for array in arrays))


@dataclass
class Parts:
    """What a foreign object says about its network. ``kind`` is None where it does not say."""

    matrix: Matrix
    kind: str | None = None
    row_names: Any = None
    column_names: Any = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    surveys: Surveys | None = None
    side_names: tuple[str, str] = ("", "")
    """The headings over the names of the rows and of the columns, where there were any."""
    counts: str = "bursts"
    source: Any = None
    """The `Source` that the matrix was computed from, if any."""

    def names(self, axis: int) -> list[str]:
        """The names of the rows or the columns, as text. Nodes with none count from 0."""
        names = self.column_names if axis and self.kind == "bipartite" else self.row_names
        return list(map(str, range(self.matrix.shape[axis]) if names is None else names))

    def drop_surveys(self, why: str, mend: str = "") -> None:
        """For a change after which the surveys would no longer sum to the matrix."""
        if self.surveys:
            text = "Dropped the {surveys:# survey}, {why}; {mend} keeps them."
            count, mend = len(self.surveys.names), mend or option("symmetrise", "sum")
            self.notes.append(caution("surveys_dropped", text, surveys=count, why=why, mend=mend))
        self.surveys = None


def convert(data: Any, kind: str | None, *, copy: bool) -> Parts:
    """Take ``data`` apart. With ``copy=False`` the matrix may share its memory."""
    packages = {cls.__module__.partition(".")[0] for cls in type(data).__mro__}
    if sparse.issparse(data):
        return _from_matrix(data, kind, copy)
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
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise InputError(f"{str(data)!r} is text, not a network. For a file, use edgewise.read.")
    if not (isinstance(data, Sequence) or hasattr(data, "__array__")):
        raise InputError(f"A network is a matrix, a data frame or a graph; got {described(data)}.")
    return _from_matrix(numeric(data), kind, copy)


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
        if not isinstance(value, Real | Decimal | np.bool_):
            shown = value.item() if isinstance(value, np.generic) else value
            what = "text" if isinstance(value, str) else "not a real number"
            raise InputError(
                f"Weights must be numbers, but {described(shown)} at position {list(place)} is "
                f"{what}. Keep names out of the matrix, and write 0 for no link."
            )
    return array.astype(np.float64)


def _refuse_missing(value: float, where: str) -> InputError:
    if np.isnan(value):
        return InputError(
            f"The weight {where} is missing (NaN). If its node gave no answer, leave that out; if "
            "it means no link, replace it with 0. For an array, Network does so with "
            f"{option('missing', 'drop')} or {option('missing', 'zero')}."
        )
    return InputError(f"The weight {where} is infinite. Replace it with a finite number.")


def has_infinite_diagonal(matrix: Any) -> bool:
    """As Fisher's z of a square has. Where a correlation was rounded below 1, z is only large."""
    if not (matrix.dtype.kind == "f" and matrix.shape[0] == matrix.shape[1] > 1):
        return False
    diagonal = matrix.diagonal()
    return bool(np.isinf(diagonal).any() and (np.abs(diagonal) > 7).all())


def _from_matrix(data: Any, kind: str | None, copy: bool) -> Parts:
    if data.ndim != 2:
        raise InputError(f"A network is a two-dimensional matrix; got shape {data.shape}.")
    if kind != "bipartite" and has_infinite_diagonal(data):
        whole = sparse.coo_array(data)
        off = whole.row != whole.col
        cells = sparse.coo_array((whole.data[off], (whole.row[off], whole.col[off])), data.shape)
        parts = _from_matrix(cells if sparse.issparse(data) else cells.toarray(), kind, False)
        return replace(parts, notes=[*parts.notes, NO_LOOPS])
    return _from_sparse(data, copy) if sparse.issparse(data) else Parts(_from_array(data, copy))


def _from_array(array: np.ndarray, copy: bool) -> np.ndarray:
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        i, j = np.argwhere(~np.isfinite(array))[0].tolist()
        raise _refuse_missing(array[i, j], f"in row {i}, column {j}")
    return array.copy() if copy else array.view()


def _from_sparse(data: Any, copy: bool) -> Parts:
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
    text = "Summed {records:# repeated record}."
    return Parts(matrix, notes=[Note("repeats", text, records=repeats)] if repeats else [])


def summed(
    i: Any, j: Any, weights: Any, shape: tuple[int, int], kind: str | None, each_once: bool = False
) -> Parts:
    """Sum a list of links. Undirected ones may be listed both ways, unless ``each_once``."""
    both_ways = kind == "undirected" and not each_once
    parts = from_records(i, j, weights, shape, kind if kind and not both_ways else "directed")
    if zeros := 0 if weights is None else len(weights) - int(np.count_nonzero(weights)):
        text = "Made no link of {records:# record} of weight 0."
        parts.notes.append(Note("zero_weights", text, records=zeros))
    return undirected(parts) if both_ways else parts


def from_surveyed(
    records: Surveys, shape: tuple[int, int], kind: str | None, each_once: bool = False
) -> Parts:
    """As ``summed``, within each survey, and then over them. The records may be as they were typed.

    Each survey gets nodes of its own, so that one sum serves for all.
    """
    size = max(*shape, 1)
    ends = records.survey.astype(np.int64) * size + np.array([records.rows, records.columns])
    nodes, places = np.unique(ends.ravel(), return_inverse=True)
    i, j = places.reshape(2, -1)
    apart = summed(i, j, records.weights, (max(len(nodes), 1),) * 2, kind, each_once)
    cells = apart.matrix.tocoo()
    (survey, rows), columns = np.divmod(nodes[cells.row], size), nodes[cells.col] % size
    whole = from_records(rows, columns, cells.data, shape, "directed")
    surveys = Surveys(records.names, survey, rows, columns, cells.data)
    return replace(whole, notes=apart.notes, surveys=surveys)


def undirected(parts: Parts) -> Parts:
    """Forget directions. Pairs listed both ways count once, if all of them agree on the weight."""
    matrix, other = parts.matrix, parts.matrix.T.tocsr()
    loops = matrix.diagonal()
    shared = matrix.multiply(other.astype(bool)).tocsr()
    pairs = (shared.nnz - int(np.count_nonzero(loops))) // 2
    if not is_symmetric(shared):
        shared = sparse.diags_array(loops, dtype=loops.dtype, format="csr")
        text = "Summed the two directions of {pairs:# pair}, since their weights differ."
        parts.notes.append(caution("directions_summed", text, pairs=pairs))
    elif pairs:
        text = "Counted once {pairs:# pair} listed in both directions."
        parts.notes.append(Note("listed_both_ways", text, pairs=pairs))
    parts.matrix = matrix + (other - shared)
    parts.drop_surveys("whose links have directions")
    return parts


def two_modes(parts: Parts, side: np.ndarray) -> Parts:
    """The block of a symmetric matrix that links the nodes off ``side`` to those on it."""
    names, rows_first = np.asarray(parts.row_names), np.argsort(side, kind="stable")
    attributes = {key: values[rows_first] for key, values in parts.attributes.items()}
    matrix = parts.matrix[np.flatnonzero(~side)][:, np.flatnonzero(side)]
    return Parts(matrix, "bipartite", names[~side], names[side], attributes, parts.notes)


def count_links(matrix: Matrix, kind: str | None) -> int:
    """Pairs with a weight other than 0, loops included."""
    cells = int(matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix))
    return (
        (cells + int(np.count_nonzero(matrix.diagonal()))) // 2 if kind == "undirected" else cells
    )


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
    if side is None and kind == "bipartite":
        raise InputError(
            "The graph does not say which nodes are rows. Give every node a 'bipartite' "
            "attribute, 0 for rows and 1 for columns, with links only between the two."
        )
    own = "directed" if directed else "undirected"
    parts = from_records(ends[:, 0], ends[:, 1], weights, (len(names),) * 2, own)
    parts = Parts(parts.matrix, own, texts, texts, attributes, parts.notes)
    return parts if side is None else two_modes(undirected(parts) if directed else parts, side)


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
