"""MATLAB files: up to version 7 by SciPy, and version 7.3 by h5py."""

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from warnings import catch_warnings, filterwarnings

import numpy as np
from scipy import sparse

from edgewise.errors import InputError
from edgewise.io.formats import Content, named
from edgewise.io.formats.arrays import networks_in
from edgewise.io.options import ReadOptions
from edgewise.io.source import MAX_BYTES, MAX_NODES, Source, check_size, once, parsing

SUFFIXES = (".mat",)

_SPARSE = ("data", "ir", "jc")
_OBJECT = np.empty(0)
"""Stands for a string, table or other object, which only MATLAB can decode."""


def recognises(source: Source) -> bool:
    return source.data.startswith(b"MATLAB ") and source.data[126:128] in (b"IM", b"MI")


def parse(source: Source, options: ReadOptions) -> Content:
    if b"\0" not in source.data[:256]:  # FSL and Pajek give text this suffix
        return named("csv").parse(source, options)
    arrays = _variables(source)
    if arrays and all(x is _OBJECT for x in arrays.values()):
        raise InputError(
            "The file holds only MATLAB objects, such as a table or a graph. In MATLAB, export a "
            "table T by writetable(T, 'x.csv'), or a graph G by writetable(G.Edges, 'x.csv')."
        )
    return networks_in(arrays, "last")


@once
def _variables(source: Source) -> dict[str, Any]:
    load = _load_hdf5 if source.data.startswith(b"MATLAB 7.3") else _load
    with parsing("a MATLAB file"):
        return dict(_flattened(load(source.data)))


def _load(data: bytes) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    with suppress(TypeError):  # SciPy cannot list a file that holds objects
        for _, shape, form in whosmat(io.BytesIO(data)):
            check_size(max(shape, default=0), MAX_NODES, "rows or columns")
            cells = 0 if form in ("sparse", "logical") else math.prod(shape)
            check_size(cells, MAX_BYTES // 8, "cells")
    with catch_warnings():
        filterwarnings("ignore", 'Duplicate variable name "None"')  # as it calls every object
        variables = loadmat(io.BytesIO(data), simplify_cells=True)
    return {name: x for name, x in variables.items() if not name.startswith("__")}


def _load_hdf5(data: bytes) -> dict[str, Any]:
    """As SciPy would give them. Nothing outside the file is followed."""
    import h5py

    def cells(item: Any) -> np.ndarray:
        if item.external or item.is_virtual:
            raise ValueError("its data are in another file")
        check_size(item.nbytes, MAX_BYTES, "bytes")
        return np.asarray(item[()]).T

    def value(item: Any) -> Any:
        about = item.attrs
        if "MATLAB_object_decode" in about:
            return _OBJECT
        if isinstance(item, h5py.Dataset):
            array = np.empty(0) if about.get("MATLAB_empty") else cells(item)
            if about.get("MATLAB_class") == b"char":
                rows = np.atleast_2d(array).astype("<u2")
                texts = [row.tobytes().decode("utf-16-le") for row in rows]
                return texts[0] if len(texts) == 1 else texts
            return (
                [value(file[x]) for x in array.flat] if array.dtype == object else array.squeeze()
            )
        own = [
            x for x in item if x[0] != "#" and isinstance(item.get(x, getlink=True), h5py.HardLink)
        ]
        if "MATLAB_sparse" not in about:
            return {name: value(item[name]) for name in own}
        weights, i, starts = (cells(item[x]).ravel() if x in own else np.empty(0) for x in _SPARSE)
        shape = int(about["MATLAB_sparse"]), len(starts) - 1
        return sparse.csc_array((weights, i.astype(int), starts.astype(int)), shape=shape)

    with h5py.File(io.BytesIO(data)) as file:
        return value(file)


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The fields of structures and the cells of cell arrays, each under its own name."""
    for name, value in variables.items():
        cells = isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object)
        if value is _OBJECT or type(value).__name__ == "MatlabOpaque":
            yield "MATLAB objects" if name == "None" else f"{prefix}{name} (an object)", _OBJECT
        elif cells and all(isinstance(cell, str) for cell in np.ravel(np.asarray(value, object))):
            yield prefix + name, np.array(value, str)
        elif cells or isinstance(value, dict):
            fields = {str(k): x for k, x in enumerate(value, 1)} if cells else value
            yield from _flattened(fields, f"{prefix}{name}.")
        elif sparse.issparse(value):
            check_size(max(value.shape), MAX_NODES, "rows or columns")
            if value.format == "csc":  # version 4 gives coordinates, which SciPy has checked
                value.check_format(full_check=True)
            yield prefix + name, value
        else:
            yield prefix + name, np.asarray(value)
