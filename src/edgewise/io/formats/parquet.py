"""Parquet, with the optional pyarrow."""

from edgewise.errors import InputError
from edgewise.io.columnar import Columns
from edgewise.io.options import ReadOptions
from edgewise.io.source import MAX_BYTES, Source, check_size, parsing
from edgewise.io.table import Table

SUFFIXES = (".parquet", ".pq")


def recognises(source: Source) -> bool:
    return source.data.startswith(b"PAR1") and source.data.endswith(b"PAR1")


def parse(source: Source, options: ReadOptions) -> Table:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError("Parquet needs the parquet extra. Run: pip install pyarrow") from None

    with parsing("Parquet"):
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(source.data))
        about = file.metadata
        check_size(about.num_rows * about.num_columns, MAX_BYTES // 8, "cells")
        groups = range(about.num_row_groups)
        check_size(sum(about.row_group(k).total_byte_size for k in groups), MAX_BYTES, "bytes")
        content = file.read()
        index = (content.schema.pandas_metadata or {}).get("index_columns", [])
        names = content.column_names
        order = sorted(range(len(names)), key=lambda k: names[k] not in index)
        arrays = [content.column(k).to_numpy() for k in order]
    if not arrays:
        raise InputError("The file has no columns.")
    header = ["" if names[k].startswith("__index_level_") else names[k].strip() for k in order]
    return Columns(arrays, header).head()
