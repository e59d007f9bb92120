"""What text files and workbooks hand over: rows of cells, with titles and all."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from edgewise.errors import InputError, named
from edgewise.io.source import MAX_CELLS, check_size, once
from edgewise.notes import Note
from edgewise.tables.cells import is_number, is_word
from edgewise.tables.table import Column, Declaration


@dataclass
class Sheet:
    rows: list[list[str]]
    """Trimmed cells, a row for each line. Of a text file, only the first rows."""
    separator: str | None = None
    comment: str = ""
    """The last comment above the cells, which may be a header."""
    declared: Declaration = field(default_factory=Declaration)
    notes: list[Note] = field(default_factory=list)
    first_line: int = 1
    first_column: int = 0
    parsed: dict[Any, Any] = field(default_factory=dict)
    """What `once` has kept."""

    def whole(self) -> Sheet:
        """With every row."""
        return self

    @once
    def columns(self, start: int) -> list[Column]:
        """The rows from ``start`` on, padded with blanks."""
        rows = self.rows[start:]
        check_size(len(rows) * max(map(len, rows), default=0), MAX_CELLS, "cells")
        return [Column.of(np.array(x, object)) for x in zip_longest(*rows, fillvalue="")]

    def cut(self, cells: str) -> Sheet:
        """The part within a range such as B2:K20."""
        lines, columns = parse_range(cells)
        whole = self.whole()
        rows = [row[columns.start - 1 : columns.stop - 1] for row in whole.rows]
        if not any(map(any, rows := rows[lines.start - 1 : lines.stop - 1])):
            raise InputError(f"The range {cells} is empty.")
        return Sheet(rows, self.separator, "", Declaration(), self.notes, lines[0], columns[0] - 1)

    def blocks(self) -> dict[str, Sheet]:
        """Matrices that stand one below another, by their title, corner cell or number."""
        whole = self.whole()
        kept = [k for k, row in enumerate(whole.rows) if any(row)]
        rows = [whole.rows[k] for k in kept]
        numeric = [any(map(is_number, row[1:])) for row in rows]
        starts = [0]
        for k in range(1, len(rows) - 1):
            if numeric[k - 1] and not numeric[k] and any(numeric[k : k + 4]):
                titled = not any(rows[k][1:])
                apart = kept[k] - kept[k - 1] > 1 or titled or rows[k][0] in ("", rows[0][0])
                if apart and sum(map(is_word, rows[k + titled][1:])) >= 2:
                    starts.append(k)
        if len(starts) < 2:
            return {}
        names = [rows[k][0] for k in starts]
        if not all(names) or len(set(names)) < len(names):
            names = [str(k + 1) for k in range(len(starts))]
        spans = pairwise([*(kept[k] for k in starts), len(whole.rows)])
        return {
            name: replace(whole, rows=whole.rows[a:b], first_line=a + 1, parsed={})
            for name, (a, b) in zip(names, spans, strict=True)
        }


def parse_range(cells: str) -> tuple[range, range]:
    """The lines and the columns of a range such as B2:K20, from 1."""
    corner = r"\$?([A-Z]{1,3})\$?([1-9]\d{0,8})"
    found = re.fullmatch(f"{corner} *: *{corner}", cells.upper())
    if not found:
        raise InputError(f"{named('range')} must look like B2:K20; got {cells!r}.")
    left, right = sorted(column_number(found[k]) for k in (1, 3))
    top, bottom = sorted(int(found[k]) for k in (2, 4))
    return range(top, bottom + 1), range(left, right + 1)


def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**k for k, letter in enumerate(reversed(letters)))
