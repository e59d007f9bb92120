"""A table from typed columns, as Parquet and NumPy files hold them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edgewise.io.cells import spell
from edgewise.io.groups import encode
from edgewise.io.table import HEAD_ROWS, Fields, Request, Table


@dataclass
class Columns:
    """Arrays of one length. NaN and None are blank cells."""

    arrays: list[np.ndarray]
    header: list[str] | None

    def head(self) -> Table:
        """The first rows, with the rest within reach."""
        table = self._rows(slice(HEAD_ROWS))
        table.bulk = self if len(self.arrays[0]) > HEAD_ROWS else None
        return table

    def table(self) -> Table:
        return self._rows(slice(None))

    def _rows(self, span: slice) -> Table:
        columns = [map(spell, array[span].tolist()) for array in self.arrays]
        rows = [self.header] if self.header else []
        rows += map(list, zip(*columns, strict=True))
        return Table(rows, list(range(1, len(rows) + 1)), header=bool(self.header))

    def fields(self, request: Request) -> Fields | None:
        import pandas as pd

        skipped = request.line - 1 - bool(self.header)
        weights = None if request.weight is None else self.arrays[request.weight]
        if skipped or (weights is not None and weights.dtype.kind not in "biuf"):
            return None
        if weights is not None and not np.isfinite(weights).all():
            return None
        names = [self.arrays[k] for k in request.names]
        if all(x.dtype.kind == "i" and x.min() >= 0 for x in names):
            return Fields([x.astype(np.int64, copy=False) for x in names], None, weights)
        found = [pd.factorize(x) for x in names]
        if any(codes.min() < 0 for codes, _ in found[:2]):
            return None
        spelt = encode([[*map(spell, distinct.tolist()), ""] for _, distinct in found])
        codes = [new[old] for new, (old, _) in zip(spelt.codes, found, strict=True)]
        return Fields(codes, spelt.labels, weights)
