"""Stata's dta, read by pandas."""

import io

import numpy as np

from edgewise.errors import caution
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, once, parsing
from edgewise.tables.frames import column_of
from edgewise.tables.table import Table

SUFFIXES = (".dta",)


def recognises(source: Source) -> bool:
    return source.data.startswith(b"<stata_dta>")


def parse(source: Source, options: ReadOptions) -> Table:
    return _table(source)


@once
def _table(source: Source) -> Table:
    """Values give their labels, unless that would merge two of them."""
    import pandas as pd

    notes = []
    with parsing("a Stata file"), pd.read_stata(io.BytesIO(source.data), iterator=True) as reader:
        labels = reader.value_labels().values()
        if repeated := any(len(set(own.values())) < len(own) for own in labels):
            notes.append(caution("labels_unused", "Did not use the value labels, as some repeat."))
        frame = pd.read_stata(io.BytesIO(source.data), convert_categoricals=not repeated)
    columns = [column_of(cells) for _, cells in frame.items()]
    return Table(columns, list(frame), 1 + np.arange(len(frame)), notes=notes)
