"""A data frame as the table that it would be saved as."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from edgewise.convert import Parts, convert
from edgewise.errors import InputError, described
from edgewise.tables.cells import counts_up, is_word, spell
from edgewise.tables.matrix.names import match_names
from edgewise.tables.table import Column, Table

_UNNAMED = re.compile(r"Unnamed: \d+")


def is_frame(data: Any) -> bool:
    """Whether this is a table of pandas, polars or pyarrow, or a Series indexed by pairs."""
    pairs = getattr(getattr(data, "index", None), "nlevels", 1) > 1
    return pairs or (hasattr(data, "columns") and hasattr(data, "shape"))


def from_frame(frame: Any) -> Table:
    """The index leads the columns. A count of the rows does so only before a table of numbers."""
    import pandas as pd

    if isinstance(frame, pd.Series):
        frame = frame.to_frame("weight" if frame.name is None else frame.name)
    elif hasattr(frame, "to_dict") and not isinstance(frame, pd.DataFrame):
        exact = (x.cast(str) if x.dtype.is_integer() and x.null_count() else x for x in frame)
        frame = pd.DataFrame({x.name: x.to_numpy() for x in exact})
    elif not isinstance(frame, pd.DataFrame):
        frame = frame.to_pandas(integer_object_nulls=True)  # floats would round long ids
    levels = [frame.columns.get_level_values(k) for k in range(frame.columns.nlevels)]
    headers = [["" if _UNNAMED.fullmatch(x) else x for x in map(spell, side)] for side in levels]
    types = set(frame.dtypes)
    if len(types) == 1 and all(isinstance(x, np.dtype) and x.kind in "iuf" for x in types):
        columns = list(map(Column, frame.to_numpy().T))
    else:
        columns = columns_of([cells for _, cells in frame.items()])
    index, names = frame.index, [spell(name) for name in frame.index.names]
    counts_rows = names == [""] and index.equals(pd.RangeIndex(len(index)))
    if not (counts_rows and (headers[-1][:1] == [""] or any(x.is_text for x in columns))):
        columns[:0] = [column_of(index.get_level_values(k)) for k in range(index.nlevels)]
        headers = [names + header for header in headers]
    lines, indexed = np.arange(len(frame)), bool(names[0]) and index.inferred_type != "string"
    return Table(columns, headers[-1], lines, upper_headers=headers[:-1], indexed=indexed)


def from_sparse_frame(frame: Any, kind: str | None) -> Parts:
    """A frame of sparse columns is a matrix, and is not made dense."""
    parts = convert(frame.sparse.to_coo(), kind, copy=False)
    parts.row_names, parts.column_names = (list(map(spell, axis)) for axis in frame.axes)
    match_names(parts, kind, numbered_rows=counts_up(parts.row_names))
    return parts


def from_columns(columns: Mapping[str, Any]) -> Table:
    """A table of any sequences of one length."""
    import pandas as pd

    for name, cells in columns.items():
        if isinstance(cells, str) or not isinstance(cells, Iterable):
            raise InputError(f"{name} needs a value for each link; got {described(cells)}.")
    arrays = [x if getattr(x, "ndim", 0) == 1 else list(x) for x in columns.values()]
    if len(set(map(len, arrays))) > 1:
        raise InputError(f"These must be of one length: {', '.join(columns)}.")
    found = [column_of(pd.Series(x)) for x in arrays]
    return Table(found, list(columns), np.arange(len(arrays[0])))


def columns_of(series: list[Any]) -> list[Column]:
    """Two columns of names at the start are usually the ends of links, so they share codes."""
    import pandas as pd

    ends = [x for x in series[:2] if len(x) and isinstance(x.array[0], str) and is_word(x.array[0])]
    if len(ends) < 2:
        return list(map(column_of, series))
    both, count = column_of(pd.concat(ends, ignore_index=True)), len(ends[0])
    return [both.take(slice(count)), both.take(slice(count, None)), *map(column_of, series[2:])]


def column_of(series: Any) -> Column:
    """A pandas Series or Index. Dates and times are text, as they are in a file."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind not in "mM":
        return Column.of(series.to_numpy())
    return Column.of(series.array)
