"""The Network: an immutable matrix of weights, with its kind, names and notes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.convert import Matrix, Parts, convert, from_records, is_symmetric
from edgewise.errors import InputError, check_choice
from edgewise.text import counted, printable, show

KINDS = ("bipartite", "undirected", "directed")


class Network:
    """A bipartite, undirected or directed network.

    Parameters
    ----------
    data
        An array, a scipy sparse matrix, a DataFrame, or a networkx or igraph graph. It is copied.
    kind
        "bipartite", "undirected" or "directed". It is needed only where the shape, the names and
        exact symmetry leave the kind open.
    row_names, column_names
        Names of the nodes; a one-mode network needs only ``row_names``.
    attributes
        One array for each attribute, with a value for each node: rows first, then columns.
    notes
        Whatever was dropped, merged or assumed on the way here.

    Examples
    --------
    >>> Network([[1, 0, 2], [0, 0, 3]])
    <Network: bipartite, 2 x 3, 3 links, total weight 6>
    """

    kind: str
    matrix: Matrix
    """The weights as stored: an ndarray or a csr_array of any numeric type. Do not write to it."""
    notes: tuple[str, ...]
    _names: tuple[Any, Any]
    _attributes: dict[str, np.ndarray]

    def __init__(
        self,
        data: Any,
        kind: str | None = None,
        *,
        row_names: Iterable[Any] | None = None,
        column_names: Iterable[Any] | None = None,
        attributes: Mapping[str, Any] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        parts = _take_apart(data, kind, copy=True)
        if row_names is not None:
            parts.row_names = list(row_names)
        if column_names is not None:
            parts.column_names = list(column_names)
        added = {name: np.array(values) for name, values in (attributes or {}).items()}
        parts.attributes = {**parts.attributes, **added}
        parts.notes += notes
        self._assemble(parts)

    @classmethod
    def from_parts(cls, parts: Parts) -> Network:
        """Wrap a matrix that is known to be clean and of ``parts.kind``, with no copy or check."""
        network = cls.__new__(cls)
        network._assemble(parts)
        return network

    @classmethod
    def from_edges(
        cls, rows: Iterable[Any], columns: Iterable[Any], weights: Any = None, *, kind: str
    ) -> Network:
        """A network from the names at the two ends of each link; repeated links are summed.

        >>> Network.from_edges(["a", "a", "b"], ["x", "x", "y"], kind="bipartite").total_weight
        3
        """
        import pandas as pd

        check_choice("kind", kind, KINDS)
        ends = [pd.Series(list(side), dtype=object) for side in (rows, columns)]
        if len(ends[0]) != len(ends[1]) or (weights is not None and len(weights) != len(ends[0])):
            raise InputError("rows, columns and weights must be of one length.")
        if any(side.isna().any() for side in ends):
            raise InputError("A link has a missing name at one end. Drop it, or name the node.")
        if kind == "bipartite":
            (i, row_names), (j, column_names) = (pd.factorize(side) for side in ends)
        else:
            codes, row_names = pd.factorize(np.column_stack(ends).ravel())
            i, j, column_names = codes[::2], codes[1::2], row_names
        parts = from_records(i, j, weights, (len(row_names), len(column_names)), kind)
        parts.kind, parts.row_names, parts.column_names = kind, row_names, column_names
        return cls.from_parts(parts)

    def _assemble(self, parts: Parts) -> None:
        m, n = parts.matrix.shape
        two_mode = parts.kind == "bipartite"
        names = (parts.row_names, parts.column_names if two_mode else parts.row_names)
        for side, size, what in zip(names, (m, n), ("row", "column"), strict=True):
            if side is not None and len(side) != size:
                raise InputError(f"Got {counted(len(side), 'name')} for {counted(size, what)}.")
        attributes = {name: np.asarray(x).view() for name, x in parts.attributes.items()}
        for name, values in attributes.items():
            if values.shape[:1] != (m + n if two_mode else m,):
                raise InputError(f"Attribute {name!r} needs one value for each node.")
            values.flags.writeable = False
        if isinstance(parts.matrix, np.ndarray):
            parts.matrix.flags.writeable = False
        self.__dict__.update(
            kind=parts.kind,
            matrix=parts.matrix,
            notes=tuple(parts.notes),
            _names=names,
            _attributes=attributes,
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Network cannot be changed; make a new one.")

    def parts(self) -> Parts:
        """The pieces of this network, to change and give to ``from_parts``."""
        return Parts(self.matrix, self.kind, *self._names, self._attributes, list(self.notes))

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns; (n, n) for a one-mode network."""
        return int(self.matrix.shape[0]), int(self.matrix.shape[1])

    @property
    def attributes(self) -> Mapping[str, np.ndarray]:
        """Per-node arrays. In a bipartite network the rows come first, then the columns."""
        return MappingProxyType(self._attributes)

    @property
    def has_names(self) -> bool:
        """Whether the nodes came with names, rather than being numbered from 0."""
        return any(side is not None for side in self._names)

    @cached_property
    def row_names(self) -> tuple[str, ...]:
        """Names of the rows, or of all nodes of a one-mode network."""
        return self._spell(0)

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        """Names of the columns."""
        return self._spell(1)

    @property
    def node_names(self) -> tuple[str, ...]:
        """Names of all nodes, in the order of ``attributes``."""
        return self.row_names + self.column_names if self.kind == "bipartite" else self.row_names

    def _spell(self, axis: int) -> tuple[str, ...]:
        names = self._names[axis]
        return tuple(map(str, range(self.shape[axis]) if names is None else names))

    @property
    def weights(self) -> np.ndarray:
        """The stored numbers: all cells if dense, the links if sparse."""
        return self.matrix.data if sparse.issparse(self.matrix) else self.matrix

    @cached_property
    def weight_range(self) -> tuple[float, float]:
        """The least and the greatest cell, counting 0 among them."""
        return self.weights.min(initial=0).item(), self.weights.max(initial=0).item()

    @cached_property
    def is_whole(self) -> bool:
        """Whether every weight is a whole number."""
        weights = self.weights
        return weights.dtype.kind != "f" or np.array_equal(weights, np.rint(weights))

    @cached_property
    def is_binary(self) -> bool:
        """Whether every weight is 0 or 1."""
        low, high = self.weight_range
        return low == 0 and high <= 1 and self.is_whole

    @cached_property
    def n_loops(self) -> int:
        """Links from a node to itself. They are kept, but take no part in any analysis."""
        return 0 if self.kind == "bipartite" else int(np.count_nonzero(self.matrix.diagonal()))

    @cached_property
    def n_links(self) -> int:
        """Pairs with a weight other than 0, loops included."""
        cells = self.matrix.nnz if sparse.issparse(self.matrix) else np.count_nonzero(self.matrix)
        return int(cells + self.n_loops) // 2 if self.kind == "undirected" else int(cells)

    @cached_property
    def total_weight(self) -> float:
        """The sum of the weights, each undirected pair once."""
        total = float(self.weights.sum(dtype=np.float64))
        if self.kind == "undirected":
            total = (total + float(self.matrix.diagonal().sum(dtype=np.float64))) / 2
        return int(total) if self.is_whole and abs(total) < 2**53 else total

    def _safe_dtype(self, binary: type) -> type:
        """A type in which the user's own products do not wrap around."""
        if self.weights.dtype.kind == "f" or self.weight_range[1] >= 2**63:
            return np.float64
        return binary if self.is_binary else np.int64

    def to_numpy(self) -> np.ndarray:
        """The weights as a new dense array."""
        matrix = self.matrix.astype(self._safe_dtype(np.int64))
        return matrix.toarray() if sparse.issparse(matrix) else matrix

    def to_scipy(self) -> sparse.csr_array:
        """The weights as a new ``scipy.sparse.csr_array``."""
        return sparse.csr_array(self.matrix).astype(self._safe_dtype(np.int32))

    def adjacency(self, *, undirected: bool = False) -> sparse.csr_array:
        """Presence as a sparse int8 matrix with no loops; it may share memory, so only read it.

        With ``undirected``, a link of a directed network counts in both directions.
        """
        matrix = sparse.csr_array(self.matrix)
        ones = np.ones(matrix.nnz, np.int8)
        links = sparse.csr_array((ones, matrix.indices, matrix.indptr), shape=self.shape)
        if self.n_loops:
            links = links - sparse.diags_array(links.diagonal(), dtype=np.int8, format="csr")
        return links.maximum(links.T) if undirected and self.kind == "directed" else links

    def describe(self) -> str:
        """Kind, size, links and weight, in one line."""
        m, n = self.shape
        size = f"{m:,} x {n:,}" if self.kind == "bipartite" else counted(m, "node")
        links = counted(self.n_links, "link")
        return f"{self.kind}, {size}, {links}, total weight {show(self.total_weight)}"

    def __repr__(self) -> str:
        return "\n".join([f"<Network: {self.describe()}>", *map(printable, self.notes)])


def as_network(data: Any, kind: str | None = None) -> Network:
    """What a ``data`` argument stands for. It may share the caller's memory: do not keep it."""
    if isinstance(data, Network) and kind in (None, data.kind):
        return data
    return Network.from_parts(_take_apart(data, kind, copy=False))


def _take_apart(data: Any, kind: str | None, *, copy: bool) -> Parts:
    if kind is not None:
        check_choice("kind", kind, KINDS)
    parts = data.parts() if isinstance(data, Network) else convert(data, kind, copy=copy)
    return settle_kind(parts, kind)


def settle_kind(parts: Parts, kind: str | None) -> Parts:
    """Give ``parts`` the kind asked for, else its own, else the one its matrix proves."""
    m, n = parts.matrix.shape
    if kind is None and parts.kind is None:
        if m != n:
            parts.kind = "bipartite"
        elif is_symmetric(parts.matrix):
            parts.kind = "undirected"
            parts.notes.append("Taken as undirected, since the matrix is symmetric.")
        else:
            raise InputError(
                f"A square {m} x {n} matrix that is not symmetric could be of two kinds. Give "
                "kind='bipartite' (--kind bipartite) if rows and columns are different nodes, "
                "or kind='directed' if they are the same."
            )
    elif kind is not None and kind != parts.kind:
        if kind != "bipartite" and m != n:
            raise InputError(
                f"If {kind}, the matrix must be square, not {m} x {n}. Give kind='bipartite'."
            )
        if kind == "undirected" and not is_symmetric(parts.matrix):
            raise InputError(
                "An undirected network needs a symmetric matrix. Give kind='directed', or make "
                "it symmetric first, for example by adding its transpose."
            )
        if parts.attributes and "bipartite" in (kind, parts.kind):
            parts.attributes = {}
            parts.notes.append("Dropped the node attributes, which do not fit the new kind.")
        parts.kind = kind
    return parts
