"""The text that Octave saves by default, often under the suffix of MATLAB."""

import io
import re
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.errors import InputError
from edgewise.io.formats import Content
from edgewise.io.formats.arrays import networks_in
from edgewise.io.options import ReadOptions
from edgewise.io.source import MAX_NODES, Source, check_size, once, parsing
from edgewise.tables.cells import narrowed

SUFFIXES = ()

_VARIABLE = re.compile(r"^# name: (.*)\n# type: (.*)\n", re.M)
_MATRIX = re.compile(r"(# nnz: \d+\n)?# rows: (\d+)\n# columns: (\d+)\n")


def recognises(source: Source) -> bool:
    return bool(re.match(r"(# created by .*\s+)?# name: .*\s+# type: ", source.opening))


def parse(source: Source, options: ReadOptions) -> Content:
    return networks_in(_variables(source), "last")


@once
def _variables(source: Source) -> dict[str, Any]:
    _, *pieces = _VARIABLE.split("\n".join(map(str.rstrip, source.text.split("\n"))))
    arrays = {}
    for name, form, text in zip(*(pieces[k::3] for k in range(3)), strict=True):
        if name in arrays or text.startswith("# ndims"):
            raise InputError(
                "This is Octave's text, with nested data. Save it by save('-v7', ...)."
            )
        arrays[name] = np.empty(0)
        if form.endswith("matrix") and (top := _MATRIX.match(text)) and text[top.end() :].strip():
            with parsing("Octave's text"):
                shape = int(top[2]), int(top[3])
                check_size(max(shape), MAX_NODES, "rows or columns")
                cells = np.loadtxt(io.StringIO(text.replace("NA", "NaN")), ndmin=2)
                if top[1]:
                    cells = sparse.coo_array((cells[:, 2], narrowed(cells.T[:2]) - 1), shape=shape)
                elif cells.shape != shape:
                    raise ValueError(f"{name} is not {shape[0]} x {shape[1]}")
                arrays[name] = cells.ravel() if 1 in shape and not top[1] else cells
    return arrays
