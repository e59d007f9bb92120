"""Parquet, with the optional pyarrow."""

from edgewise.errors import InputError
from edgewise.io.options import ReadOptions
from edgewise.io.source import MAX_BYTES, Source, check_size, once, parsing
from edgewise.tables.frames import from_frame
from edgewise.tables.table import Table

SUFFIXES = (".parquet", ".pq")


def recognises(source: Source) -> bool:
    return source.data.startswith(b"PAR1") and source.data.endswith(b"PAR1")


def parse(source: Source, options: ReadOptions) -> Table:
    return _table(source)


@once
def _table(source: Source) -> Table:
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
        return from_frame(file.read())
