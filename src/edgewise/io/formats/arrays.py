"""NumPy's npy and npz, and the sparse matrices that SciPy keeps in npz. Nothing is unpickled."""

import io
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO, Any

import numpy as np
from scipy import sparse

from edgewise.convert import Parts, convert, is_symmetric, numeric, summed
from edgewise.errors import Doubt, InputError, caution
from edgewise.io.formats import Choice, Content, distinct
from edgewise.io.options import AXES, ReadOptions
from edgewise.io.sheet import Sheet
from edgewise.io.source import MAX_NODES, Source, check_size, once, open_zip, parsing
from edgewise.notes import Note
from edgewise.tables.interpret import interpret
from edgewise.tables.table import Column, Names, Table, listed

SUFFIXES = (".npy", ".npz")

_USUAL_NAMES = ("adj", "adjacency", "biadjacency", "edge_index", "edges", "sparse")
_PIECES = ("data", "indices", "indptr", "shape", "row", "col", "coords", "offsets", "format")
_NAMES = ("node_names", "names", "row_names", "labels")


def recognises(source: Source) -> bool:
    names = source.zip_names
    zipped = bool(names) and all(name.endswith(".npy") for name in names)
    return zipped or source.data.startswith(b"\x93NUMPY")


def parse(source: Source, options: ReadOptions) -> Choice:
    arrays, notes = _arrays(source)
    return replace(networks_in(arrays, "first"), notes=notes)


@once
def _arrays(source: Source) -> tuple[dict[str, Any], list[Note]]:
    with parsing("NumPy arrays"):
        if source.zip_names:
            archive = open_zip(source)
            members = archive.infolist()
            loaded = distinct(
                (x.filename[:-4], _array(archive.open(x), x.file_size)) for x in members
            )
        else:
            loaded = {"array": _array(io.BytesIO(source.data), len(source.data))}
        arrays = {name: x for name, x in loaded.items() if x is not None and name != "_is_array"}
        for prefix in [x[:-5] for x in arrays if x.endswith("shape") and x[:-5] + "data" in arrays]:
            pieces = {x: arrays.pop(prefix + x) for x in _PIECES if prefix + x in arrays}
            arrays[prefix.rstrip("_.") or "sparse"] = _sparse(pieces)
    pickled = [name for name, array in loaded.items() if array is None]
    text = "Did not load {names}: Python objects are never unpickled."
    notes = [caution("passed_over", text, names=Names(pickled))]
    if pickled and not arrays:
        raise InputError(notes[0] + " Save a two-dimensional array of numbers.")
    return arrays, notes if pickled else []


def _array(file: IO[bytes], size: int) -> np.ndarray | None:
    npy = np.lib.format
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        return None
    check_size(math.prod(shape) * max(dtype.itemsize, 1), size, "bytes, more than it holds")
    check_size(max(shape, default=0), MAX_NODES, "rows or columns")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _sparse(pieces: dict[str, np.ndarray]) -> Any:
    shape, data = tuple(pieces["shape"].tolist()), pieces["data"]
    check_size(max(shape), MAX_NODES, "nodes")
    form = str(pieces["format"].astype("U")) if "format" in pieces else "csr"
    if form == "dia":
        return sparse.dia_array((data, pieces["offsets"]), shape=shape)
    if "indptr" not in pieces:
        places = tuple(pieces["coords"]) if "coords" in pieces else (pieces["row"], pieces["col"])
        return sparse.coo_array((data, places), shape=shape)
    build = {"csr": sparse.csr_array, "csc": sparse.csc_array, "bsr": sparse.bsr_array}[form]
    matrix = build((data, pieces["indices"], pieces["indptr"]), shape=shape)
    matrix.check_format(full_check=True)
    return matrix


def networks_in(arrays: dict[str, Any], custom: str) -> Choice:
    """Each matrix, and each stack of them. The other arrays may describe the nodes."""
    found = [
        name for name, array in arrays.items() if array.ndim in (2, 3) and 0 not in array.shape
    ]
    if not found:
        raise InputError("The file holds no matrix. Save a two-dimensional array of numbers.")
    usual = [name for name in found if name.removesuffix("_matrix") in _USUAL_NAMES] or found
    others = {name: array for name, array in arrays.items() if name not in usual}

    def member(name: str, options: ReadOptions) -> Content:
        if arrays[name].ndim == 2:
            return _network(name, arrays[name], others, options)
        return layers(arrays[name], options, custom, lambda x, _, o: _network(name, x, others, o))

    stacks = {name for name in usual if arrays[name].ndim == 3}
    return Choice("sheet", "array", {x: partial(member, x) for x in usual}, nested=stacks)


def layers(
    stack: np.ndarray,
    options: ReadOptions,
    custom: str,
    read: Callable[[np.ndarray, list[list[str]], ReadOptions], Content],
    names: list[list[str]] | None = None,
) -> Choice:
    """The matrices of a stack, along the axis given or the one that leaves them square.

    ``custom`` is the axis that is usual in the format, and ``names`` are those along each axis.
    """
    a, b, c = stack.shape
    sole = AXES[stack.shape.index(1)] if stack.shape.count(1) == 1 else None
    if not (axis := options.axis or ("first" if a != b == c else "last" if a == b != c else sole)):
        ways = ({"axis": x} for x in dict.fromkeys([custom, "last", "first", "middle"]))
        cause = f"Any axis of the {a} x {b} x {c} array could count the networks."
        raise Doubt(cause, *ways, ask=True, step=0.1)
    sides = list(names or [[], [], []])
    titles = sides.pop(k := AXES.index(axis)) or [str(x + 1) for x in range(stack.shape[k])]
    each = (partial(read, layer, sides) for layer in np.moveaxis(stack, k, 0))
    return Choice("sheet", "layer", distinct(zip(titles, each, strict=True)))


def _network(name: str, array: Any, others: dict[str, Any], options: ReadOptions) -> Content:
    others = dict(others)
    if name == "edge_index" and len(array) == 2:
        parts = _from_edge_index(array, others, options)
    elif sparse.issparse(array) or not _is_table(array, options):
        options.refuse_weight()
        parts = convert(array, options.kind, copy=True)
    else:
        content: Sheet | Table
        if array.dtype.kind in "US":
            content = Sheet(np.char.strip(array.astype(str)).tolist())
        else:
            content = Table(list(map(Column, numeric(array).T)), None, np.arange(len(array)))
        if isinstance(content, Sheet) or len(set(array.shape)) > 1 or not others:
            content.notes += _unused(others)
            return content
        parts = interpret(content, options)[0].result()
    one_mode = name.startswith(("adj", "edge_index")) or "node_names" in others
    if one_mode and not options.kind_as_listed and len(set(parts.matrix.shape)) == 1:
        parts.kind = "undirected" if is_symmetric(parts.matrix) else "directed"
    _add_node_arrays(parts, others, options.kind)
    parts.notes += _unused(others)
    return parts


def _unused(others: dict[str, Any]) -> list[Note]:
    return [caution("unused", "Did not use {names}.", names=Names(others))] if others else []


def _is_table(array: np.ndarray, options: ReadOptions) -> bool:
    """A narrow array may be a list of links, and gaps follow the rules of any table."""
    chosen = options.layout or options.rows or options.columns
    narrow = 2 <= array.shape[1] <= 4 and len(array) > array.shape[1]
    gaps = array.dtype.kind == "f" and not np.isfinite(array).all()
    return bool(chosen or narrow or gaps or array.dtype.kind in "US")


def _from_edge_index(ends: np.ndarray, others: dict[str, Any], options: ReadOptions) -> Parts:
    """PyTorch Geometric's arrays, whose nodes count from 0."""
    key = options.weight or "edge_weight"
    weights = others.pop(key, None)
    if weights is None and key not in ("edge_weight", "none"):
        raise InputError(f"There is no array {key!r}. The file has {listed(others) or 'no other'}.")
    with parsing("edge_index with edge_weight and num_nodes"):
        if ends.dtype.kind not in "iu":
            raise ValueError("the nodes must be whole numbers")
        m, n = (ends.max(axis=1) + 1).tolist()
        if options.kind != "bipartite":
            per_node = [len(others[x]) for x in ("x", "y") if np.ndim(others.get(x, 0))]
            m = n = int(others.pop("num_nodes", max(m, n, *per_node)))
        check_size(max(m, n), MAX_NODES, "nodes")
        weights = None if weights is None else np.ravel(weights)
        parts = summed(ends[0], ends[1], weights, (m, n), options.kind_as_listed)
    parts.kind = options.kind_as_listed
    return parts


def _add_node_arrays(parts: Parts, others: dict[str, Any], kind: str | None) -> None:
    """Take from ``others`` the names, and the arrays that have a value for each node."""
    m, n = parts.matrix.shape
    lists = {name: x for name, x in others.items() if x.ndim == 1}
    for key in _NAMES:
        names = lists.get(key, np.empty(0))
        if len(names) == m and (
            key != "labels" or (names.dtype.kind == "U" and len({*names}) == m)
        ):
            parts.row_names = [name.strip() for name in others.pop(key).astype(str).tolist()]
            parts.column_names = parts.row_names if m == n else None
            break
    if len(lists.get("column_names", ())) == n:
        parts.column_names = others.pop("column_names").astype(str).tolist()
        parts.kind = parts.kind if parts.column_names == parts.row_names else "bipartite"
    size = m if m == n and (kind or parts.kind) != "bipartite" else m + n
    fitting = [name for name, x in lists.items() if len(x) == size and name in others]
    parts.attributes = {name: others.pop(name) for name in fitting}
