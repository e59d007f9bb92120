"""Matrices that stand one below another in a sheet, each under a header of its own."""

from dataclasses import replace
from itertools import pairwise

from edgewise.io.cells import is_number, is_word
from edgewise.io.table import Table


def split_blocks(table: Table) -> dict[str, Table]:
    """The matrices by their title, corner cell or number; none unless there are several."""
    kept = [k for k, row in enumerate(table.rows) if any(row)]
    rows, lines = [table.rows[k] for k in kept], [table.lines[k] for k in kept]
    numeric = [any(map(is_number, row[1:])) for row in rows]
    starts = [0]
    for k in range(1, len(rows) - 1):
        if numeric[k - 1] and not numeric[k] and any(numeric[k : k + 4]):
            titled = not any(rows[k][1:])
            apart = lines[k] - lines[k - 1] > 1 or titled or rows[k][0] in ("", rows[0][0])
            if apart and sum(map(is_word, rows[k + titled][1:])) >= 2:
                starts.append(k)
    if len(starts) < 2:
        return {}
    if table.bulk:
        return split_blocks(table.whole())
    names = [rows[k][0] for k in starts]
    if not all(names) or len(set(names)) < len(names):
        names = [str(k + 1) for k in range(len(starts))]
    spans = pairwise([*starts, len(rows)])
    return {
        name: replace(table, rows=rows[a:b], lines=lines[a:b])
        for name, (a, b) in zip(names, spans, strict=True)
    }
