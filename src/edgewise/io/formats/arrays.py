"""NumPy's npy and npz, and the sparse matrices that SciPy keeps in npz. Nothing is unpickled."""

import io
import math
from typing import IO, Any

import numpy as np
from scipy import sparse

from edgewise.convert import Parts, convert, is_symmetric
from edgewise.errors import InputError
from edgewise.io.columnar import Columns
from edgewise.io.options import ReadOptions
from edgewise.io.source import MAX_NODES, Source, check_size, open_zip, parsing, zip_names
from edgewise.io.table import Table, find, listed
from edgewise.io.triangles import mirrored

SUFFIXES = (".npy", ".npz")

_USUAL_NAMES = ("adj", "adjacency", "edge_index", "edges")


def recognises(source: Source) -> bool:
    names = zip_names(source)
    return source.data.startswith(b"\x93NUMPY") or any(name.endswith(".npy") for name in names)


def sheets(source: Source) -> list[str]:
    return _networks(_members(source)[0])


def parse(source: Source, options: ReadOptions) -> Table | Parts:
    arrays, pickled = _members(source)
    found = _networks(arrays)
    if not found:
        why = "holds Python objects, which are never unpickled" if pickled else "holds no matrix"
        raise InputError(f"The file {why}. Save a two-dimensional array of numbers.")
    if len(found) > 1 and not options.sheet:
        raise InputError(
            f"The file holds several matrices: {listed(found)}. Give sheet= (--sheet)."
        )
    name = found[find(options.sheet, found, "array")] if options.sheet else found[0]
    array = arrays.get(name)
    if array is None:
        parts = convert(_sparse(arrays, name), None, copy=False)
    elif name == "edge_index" or _is_table(array, options):
        return _as_table(array.T if name == "edge_index" else array)
    else:
        parts = convert(array, None, copy=True)
    options.refuse_weight()
    one_mode = name.startswith("adj") or "node_names" in arrays
    if one_mode and options.kind != "bipartite" and len(set(parts.matrix.shape)) == 1:
        parts.kind = "undirected" if is_symmetric(parts.matrix) else "directed"
    _add_node_arrays(parts, {k: x for k, x in arrays.items() if not _is_sparse_piece(k, arrays)})
    if pickled:
        parts.notes.append(f"Did not load {listed(pickled)}: Python objects are never unpickled.")
    return mirrored(parts, options.kind)


def _members(source: Source) -> tuple[dict[str, np.ndarray], list[str]]:
    """The plain arrays by name, and the names of those that hold Python objects."""
    with parsing("NumPy arrays"):
        if names := zip_names(source):
            archive = open_zip(source)
            loaded = {
                name[:-4]: _array(archive.open(name), archive.getinfo(name).file_size)
                for name in names
                if name.endswith(".npy")
            }
        else:
            loaded = {"array": _array(io.BytesIO(source.data), len(source.data))}
    arrays = {name: array for name, array in loaded.items() if array is not None}
    return arrays, [name for name in loaded if name not in arrays]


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


def _networks(arrays: dict[str, np.ndarray]) -> list[str]:
    """Dense matrices by name, and sparse ones by the prefix of their pieces."""
    found = [name for name, array in arrays.items() if array.ndim == 2 and name != "coords"]
    prefixes = [
        name[:-5] for name in arrays if name.endswith("shape") and name[:-5] + "data" in arrays
    ]
    found = [name for name in found if not _is_sparse_piece(name, arrays)]
    found += [prefix.rstrip("_.") or "sparse" for prefix in prefixes]
    return [name for name in found if name.removesuffix("_matrix") in _USUAL_NAMES] or found


def _is_sparse_piece(name: str, arrays: dict[str, np.ndarray]) -> bool:
    pieces = ("data", "indices", "indptr", "shape", "row", "col", "offsets", "format")
    return any(name.endswith(x) and name.removesuffix(x) + "shape" in arrays for x in pieces)


def _sparse(arrays: dict[str, np.ndarray], name: str) -> Any:
    prefix = next(p for p in (name + "_", name + ".", name, "") if p + "shape" in arrays)
    own = {key.removeprefix(prefix): x for key, x in arrays.items() if key.startswith(prefix)}
    with parsing("a sparse matrix"):
        shape = tuple(own["shape"].tolist())
        check_size(max(shape), MAX_NODES, "nodes")
        form = str(own["format"].astype("U")) if "format" in own else "csr"
        if form == "dia":
            return sparse.dia_array((own["data"], own["offsets"]), shape=shape)
        if "indptr" not in own:
            places = tuple(own["coords"]) if "coords" in own else (own["row"], own["col"])
            return sparse.coo_array((own["data"], places), shape=shape)
        build = {"csr": sparse.csr_array, "csc": sparse.csc_array, "bsr": sparse.bsr_array}[form]
        matrix = build((own["data"], own["indices"], own["indptr"]), shape=shape)
        matrix.check_format(full_check=True)
        return matrix


def _is_table(array: np.ndarray, options: ReadOptions) -> bool:
    """A narrow array may be a list of links, and gaps follow the rules of any table."""
    if not array.size:
        return False
    chosen = options.layout or options.rows or options.columns or options.range
    narrow = 2 <= array.shape[1] <= 4 and len(array) > array.shape[1]
    gaps = array.dtype.kind == "f" and bool(np.isnan(array).any())
    return bool(chosen or narrow or gaps or array.dtype.kind == "U")


def _as_table(array: np.ndarray) -> Table:
    if not array.size:
        raise InputError("The array is empty.")
    table = Columns(list(array.T), None).head()
    table.header = None if array.dtype.kind == "U" else False
    return table


def _add_node_arrays(parts: Parts, arrays: dict[str, np.ndarray]) -> None:
    m, n = parts.matrix.shape
    lists = {name: x for name, x in arrays.items() if x.ndim == 1}
    for key in ("node_names", "names", "row_names"):
        if len(lists.get(key, ())) == m > 0:
            parts.row_names = lists.pop(key).tolist()
            parts.column_names = parts.row_names if m == n else None
    if len(lists.get("column_names", ())) == n > 0:
        parts.column_names = lists.pop("column_names").tolist()
        parts.kind = parts.kind if parts.column_names == parts.row_names else "bipartite"
    size = m if m == n and parts.kind != "bipartite" else m + n
    parts.attributes = {name: x for name, x in lists.items() if len(x) == size}
