"""The Network: an immutable matrix of weights, with its kind, names and notes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.convert import Matrix, Parts, Surveys, convert, count_links
from edgewise.errors import InputError, check_choice, described, named
from edgewise.notes import Note
from edgewise.questions import settle
from edgewise.sources import Source, source_of
from edgewise.tables.adjust import adjust, check_excluded
from edgewise.tables.cells import spell
from edgewise.tables.frames import from_columns, from_frame, from_sparse_frame, is_frame
from edgewise.tables.groups import Group
from edgewise.tables.interpret import interpret
from edgewise.tables.kind import settle_kind
from edgewise.tables.options import KINDS, TableOptions
from edgewise.tables.pooling import pooled
from edgewise.tables.table import Table
from edgewise.text import counted, printable, show


class Network:
    """A bipartite, undirected or directed network.

    Parameters
    ----------
    data
        An array, a scipy sparse matrix, a networkx or igraph graph, or a table of pandas, polars
        or pyarrow, which follows the rules of a file. It is copied.
    kind
        "bipartite", "undirected" or "directed". It is needed only where the shape, the names and
        exact symmetry leave the kind open.
    row_names, column_names
        Names of the nodes; a one-mode network needs only ``row_names``.
    attributes
        One array for each attribute, with a value for each node: rows first, then columns.
    notes
        Whatever was dropped, merged or assumed on the way here. Text becomes a ``Note`` with the
        code "user".
    threshold, density
        Keep the links of at least this weight, or the heaviest that fill this share of all pairs.
    binary
        Give every link the weight 1.
    symmetrise
        "mean", "sum" or "max": make one undirected link of the two directions of each pair.
    **options
        As in ``read``: ``exclude``, ``transpose``, ``drop_empty``, ``side_names``, ``counts`` and
        ``nodes`` (a data frame); for a table also ``rows``, ``columns``, ``weight``, ``survey``,
        ``layout`` and ``keep``; for a table or an array, ``missing``.

    Examples
    --------
    >>> Network([[1, 0, 2], [0, 0, 3]])
    <Network: bipartite, 2 x 3, 3 links, total weight 6>
    """

    kind: str
    matrix: Matrix
    """The weights as stored: an ndarray or a csr_array of any numeric type. Do not write to it."""
    notes: tuple[Note, ...]
    surveys: Surveys | None
    side_names: tuple[str, str]
    """What the table calls its rows and columns, such as ("plant", "insect"); "" if it does not."""
    counts: str
    """Whether counts may have come in "bursts", or were declared "independent"."""
    source: Source | None
    """The sightings or series that it was computed from, if any."""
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
        threshold: float | None = None,
        density: float | None = None,
        binary: bool = False,
        symmetrise: str | None = None,
        **options: Any,
    ) -> None:
        cut = {"threshold": threshold, "density": density, "binary": binary}
        chosen = TableOptions.from_keywords(
            options | cut | {"kind": kind, "symmetrise": symmetrise}
        )
        for name, given in {"row_names": row_names, "column_names": column_names}.items():
            if not isinstance(given, Iterable | None):
                raise InputError(f"{name} must be a list of names; got {described(given)}.")
        if not (attributes is None or hasattr(attributes, "items")):
            raise InputError(f"attributes must be a dict of arrays; got {described(attributes)}.")
        if chosen.nodes is not None and not is_frame(chosen.nodes):
            raise InputError(f"{named('nodes')} must be a data frame. For a file, use read.")
        nodes = None if chosen.nodes is None else from_frame(chosen.nodes)
        names = [None if x is None else list(x) for x in (row_names, column_names)]
        if chosen.missing and isinstance(data, np.ndarray) and data.ndim == 2:
            data, names = _as_frame(data, *names), [None, None]
            chosen = replace(chosen, layout="matrix")
        added = {k: np.array(x) for k, x in ({} if attributes is None else attributes).items()}
        said = list(map(_as_note, [notes] if isinstance(notes, str) else notes))

        def complete(group: Group, options: TableOptions) -> None:
            parts = group.result()
            parts.row_names = parts.row_names if names[0] is None else names[0]
            parts.column_names = parts.column_names if names[1] is None else names[1]
            parts.attributes = {**parts.attributes, **added}
            if options.sightings or options.series:  # they are given for the columns alone
                rows, way = (
                    parts.matrix.shape[bool(options.transpose)],
                    -1 if options.transpose else 1,
                )
                parts.attributes |= {
                    k: np.concatenate([np.resize(x, rows), x][::way]) for k, x in added.items()
                }
            parts.notes += said
            Network.from_parts(parts)  # checks their lengths
            group.parts = adjust(parts, options, nodes, group.excluded)
            check_excluded(options, group.excluded)

        self._assemble(_parts_of(data, chosen, complete))

    @classmethod
    def from_parts(cls, parts: Parts) -> Network:
        """Wrap a matrix that is known to be clean and of ``parts.kind``, with no copy or check."""
        network = cls.__new__(cls)
        network._assemble(parts)
        return network

    @classmethod
    def from_edges(
        cls,
        rows: Iterable[Any],
        columns: Iterable[Any],
        weights: Any = None,
        *,
        kind: str,
        survey: Iterable[Any] | None = None,
        **options: Any,
    ) -> Network:
        """A network from the names at the two ends of each link, by the rules of an edge list.

        Repeated links are summed, and the options are those of ``Network``. ``survey`` gives the
        day or transect of each record.

        >>> Network.from_edges(["a", "a", "b"], ["x", "x", "y"], kind="bipartite").total_weight
        3
        """
        check_choice("kind", kind, KINDS)
        optional = {"weight": weights, "survey": survey}
        given = {"rows": rows, "columns": columns}
        given |= {name: cells for name, cells in optional.items() if cells is not None}
        roles: dict[str, Any] = {name: name for name in given}
        return cls(from_columns(given), kind, layout="edges", **roles, **options)

    @classmethod
    def from_surveys(cls, surveys: Any, kind: str | None = None) -> Network:
        """The sum of several surveys, which remembers them.

        ``surveys`` is a list, or a dict by name or date, of anything that ``Network`` takes.
        Nodes are matched by name; matrices with no names must be of one shape.

        >>> Network.from_surveys([[[1, 0, 2]], [[0, 0, 3]]])
        <Network: bipartite, 1 x 3, 2 links, total weight 6, 2 surveys>
        """
        single = isinstance(surveys, str) or is_frame(surveys) or sparse.issparse(surveys)
        if single or not isinstance(surveys, Iterable):
            raise InputError(
                f"surveys must be a list or dict of networks; got {described(surveys)}."
            )
        each: dict[str, Parts] = {}
        for key, data in surveys.items() if isinstance(surveys, Mapping) else enumerate(surveys, 1):
            if (name := spell(key)) in each:
                raise InputError(f"Two surveys are named {name!r}. Give each its own name.")
            try:
                each[name] = as_network(data, kind).parts()
            except InputError as error:
                raise error.about(f"Survey {name!r}") from error
        if not each:
            raise InputError("There are no surveys. Give at least one network.")
        return cls.from_parts(pooled(each))

    @classmethod
    def from_sightings(cls, data: Any, index: str = "simple_ratio", **options: Any) -> Network:
        """The associations of individuals that were seen in groups. It remembers the groups.

        Intervals leave out groups, or whole surveys, and the default null swaps individuals between
        the groups of a survey. The attribute "sightings" says how often each was seen.

        Parameters
        ----------
        data
            Groups as rows and individuals as columns: a matrix, a bipartite Network with or without
            surveys, or a table of records with ``rows``, ``columns`` and perhaps ``survey``.
        index
            For two that were seen a and b times, and x times together: "simple_ratio" is
            x / (a + b - x), and "half_weight" is 2 x / (a + b).
        **options
            Those of ``Network``.

        Returns
        -------
        Network
            It is undirected, with the individuals as its nodes.

        References
        ----------
        Cairns and Schwager (1987), "A comparison of association indices".

        Examples
        --------
        >>> Network.from_sightings([[1, 1, 0], [1, 1, 1], [1, 0, 0], [1, 0, 0]]).to_numpy()[0]
        array([0.  , 0.5 , 0.25])
        """
        return cls(data, sightings=index, **options)

    @classmethod
    def from_series(
        cls, x: Any, density: float | None = None, threshold: float | None = None, **options: Any
    ) -> Network:
        """Pearson's correlations between time series. It remembers the series.

        Intervals leave out blocks of time, and the default null shifts each series by its own lag.
        Either way the network is built, and cut, again.

        Parameters
        ----------
        x
            Times as rows, in order, and nodes as columns.
        density, threshold
            Keep the highest positive correlations, up to this share of all pairs; or all that are
            at least the threshold.
        **options
            Those of ``Network``.

        Returns
        -------
        Network
            It is undirected, and has no loops.

        Examples
        --------
        >>> Network.from_series(np.random.default_rng(0).normal(size=(50, 5)), density=0.3).n_links
        3
        """
        return cls(x, series=True, density=density, threshold=threshold, **options)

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
        if surveys := parts.surveys:
            for array in (surveys.survey, surveys.rows, surveys.columns, surveys.weights):
                array.flags.writeable = False
        self.__dict__.update(
            kind=parts.kind,
            matrix=parts.matrix,
            notes=tuple(map(_as_note, parts.notes)),
            surveys=parts.surveys,
            side_names=parts.side_names if two_mode else ("", ""),
            counts=parts.counts,
            source=source_of(parts),
            _names=names,
            _attributes=attributes,
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Network cannot be changed; make a new one.")

    def parts(self) -> Parts:
        """The pieces of this network, to change and give to ``from_parts``."""
        (rows, columns), notes = self._names, list(self.notes)
        return Parts(
            self.matrix,
            self.kind,
            rows,
            columns,
            self._attributes,
            notes,
            self.surveys,
            self.side_names,
            self.counts,
            self.source,
        )

    @property
    def n_surveys(self) -> int:
        """How many surveys it was summed from; 0 if that is not known."""
        return len(self.surveys.names) if self.surveys else 0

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
        return count_links(self.matrix, self.kind)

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

    def to_networkx(self) -> Any:
        """A new networkx Graph or DiGraph, with the names, attributes and weights.

        Two modes are marked by the node attribute ``bipartite``. If names repeat, the nodes are
        numbered instead, and carry a ``name``.

        >>> list(Network([[0, 2]], row_names=["a"], column_names=["x", "y"]).to_networkx().edges)
        [('a', 'y')]
        """
        import networkx as nx

        m, n = self.shape
        two_mode, names = self.kind == "bipartite", self.node_names
        columns = {key: values.tolist() for key, values in self._attributes.items()}
        if two_mode:
            columns["bipartite"] = [0] * m + [1] * n
        distinct = self.has_names and len(set(names)) == len(names)
        if self.has_names and not distinct:
            columns["name"] = names
        nodes = names if distinct else range(len(names))
        graph = nx.DiGraph() if self.kind == "directed" else nx.Graph()
        graph.add_nodes_from(
            (node, {key: values[k] for key, values in columns.items()})
            for k, node in enumerate(nodes)
        )
        links = self.to_scipy().tocoo()
        ends = ([nodes[k] for k in end.tolist()] for end in (links.row, links.col + m * two_mode))
        graph.add_weighted_edges_from(zip(*ends, links.data.tolist(), strict=True))
        return graph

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
        """Kind, size, links, weight and surveys, in one line."""
        m, n = self.shape
        size = f"{m:,} x {n:,}" if self.kind == "bipartite" else counted(m, "node")
        links = counted(self.n_links, "link")
        surveys = f", {counted(self.n_surveys, 'survey')}" if self.surveys else ""
        return f"{self.kind}, {size}, {links}, total weight {show(self.total_weight)}{surveys}"

    def __repr__(self) -> str:
        return "\n".join([f"<Network: {self.describe()}>", *map(printable, self.notes)])


def _as_frame(array: np.ndarray, rows: Any, columns: Any) -> Any:
    """An array with gaps follows the rules of a table."""
    import pandas as pd

    columns = rows if columns is None and array.shape[0] == array.shape[1] else columns
    Network.from_parts(Parts(array.view(), "bipartite", rows, columns))  # checks their lengths
    return pd.DataFrame(array, rows, columns)


def _as_note(text: str) -> Note:
    return text if isinstance(text, Note) else Note("user", str(text))


def holds_several(data: Any) -> bool:
    """Whether a ``data`` argument is a dict of networks. A DOK matrix is a dict too."""
    return isinstance(data, Mapping) and not sparse.issparse(data)


def as_network(data: Any, kind: str | None = None) -> Network:
    """What a ``data`` argument stands for. It may share the caller's memory: do not keep it."""
    if isinstance(data, Network) and (kind is None or str(kind) == data.kind):
        return data
    return Network.from_parts(_parts_of(data, TableOptions(kind=kind)))


def describe(parts: Parts) -> str:
    """As `Network.describe`, for the answers to a question."""
    return Network.from_parts(parts).describe()


def _parts_of(
    data: Any, options: TableOptions, complete: Callable[[Group, TableOptions], None] | None = None
) -> Parts:
    """The parts, of a settled kind. They are a copy only if they are to be completed."""
    sparse_frame = is_frame(data) and hasattr(data, "sparse") and data.size
    data = from_frame(data) if is_frame(data) and not sparse_frame else data

    def attempt(options: TableOptions) -> list[Group]:
        kind = options.kind_as_listed
        if isinstance(data, Table):
            (group,) = interpret(data, options)
        elif sparse_frame:
            options.refuse("does not apply to a sparse frame; use Network.from_surveys", "survey")
            group = Group(from_sparse_frame(data, kind))
        else:
            options.refuse(
                "applies to data frames", "rows", "columns", "weight", "layout", "missing"
            )
            options.refuse(
                "applies to data frames; for matrices, use Network.from_surveys", "survey"
            )
            own = isinstance(data, Network)
            group = Group(data.parts() if own else convert(data, kind, copy=complete is not None))
        group.parts = settle_kind(group.result(), options.kind, options.symmetrise)
        if complete:
            complete(group, options)
        return [group]

    return settle(attempt, options, describe)[0].result()
