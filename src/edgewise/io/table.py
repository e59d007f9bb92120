"""What tabular formats hand over: rows of text, with no opinion on what they mean."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import NamedTuple, Protocol

import numpy as np

from edgewise.errors import InputError

HEAD_ROWS = 2000
"""The layout of a long table is judged from this many rows."""


class Fields(NamedTuple):
    """Chosen columns of a list of links."""

    codes: list[np.ndarray]
    """For each column of names, a code for each record; all columns share one set of codes."""
    labels: Sequence[str] | None
    """The name of each code; None where the codes are themselves the ids."""
    weights: np.ndarray | None


class Request(NamedTuple):
    """The columns wanted of a long table, from ``line`` on."""

    line: int
    width: int
    names: list[int]
    weight: int | None
    decimal: str
    gaps: bool
    """Whether a missing weight may come back as NaN."""


class Bulk(Protocol):
    """The whole of a table that is too long to hold as rows of text."""

    def fields(self, request: Request) -> Fields | Table | None:
        """The columns; else a table of the first irregular row, or None if it is not known."""

    def table(self) -> Table:
        """Every row, as text."""


@dataclass
class Table:
    """Trimmed cells. With ``bulk``, only the first rows are here."""

    rows: list[list[str]]
    lines: list[int]
    """Where each row stands in the file, counting from 1."""
    comments: list[str] = field(default_factory=list)
    separator: str | None = None
    header: bool | None = None
    """Whether the first row is a header, where the format says so. Then all else is data."""
    bulk: Bulk | None = None
    first_column: int = 0

    def place(self, line: int, column: int) -> str:
        """A cell's address, for a message."""
        number, letters = column + self.first_column + 1, ""
        rest = number
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(65 + letter) + letters
        return f"line {line}, column {number} (cell {letters}{line})"

    def whole(self) -> Table:
        return self.bulk.table() if self.bulk else self

    def with_marks_as_ones(self) -> Table:
        """A matrix may show presence by an x among blanks."""
        body = [row for row in self.rows if any(row)][1:]
        marks = {cell for row in body[:50] for cell in row[1:]}
        if self.bulk or "" not in marks or not {""} < marks <= {"", "x", "X"} or len(body[0]) < 3:
            return self
        ticked = {id(row) for row in body}
        rows = [
            [row[0], *("1" if x in ("x", "X") else x for x in row[1:])]
            if id(row) in ticked
            else row
            for row in self.rows
        ]
        return replace(self, rows=rows)

    def cut(self, cells: str) -> Table:
        """The part within a range such as B2:K20."""
        corner = r"\$?([A-Z]{1,3})\$?(\d{1,9})"
        found = re.fullmatch(f"{corner} *: *{corner}", cells.upper())
        if not found:
            raise InputError(f"range must look like B2:K20; got {cells!r}.")
        left, right = sorted(column_number(found[k]) for k in (1, 3))
        top, bottom = sorted(int(found[k]) for k in (2, 4))
        table = self.whole()
        kept = [k for k, line in enumerate(table.lines) if top <= line <= bottom]
        rows = [table.rows[k][left - 1 : right] for k in kept]
        if not any(map(any, rows)):
            raise InputError(f"The range {cells} is empty.")
        lines = [table.lines[k] for k in kept]
        return replace(table, rows=rows, lines=lines, comments=[], first_column=left - 1)


def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**k for k, letter in enumerate(reversed(letters)))


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quoted names for a message, the first few only."""
    shown = [repr(str(name)[:60]) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def find(wanted: str, names: Sequence[str], what: str) -> int:
    """The index of a name; failing that, of the name in another case; failing that, a position."""
    for fold in (str, str.casefold):
        hits = [k for k, name in enumerate(names) if fold(name) == fold(wanted)]
        if len(hits) == 1:
            return hits[0]
        if hits and not wanted.isdecimal():
            places = " or ".join(str(k + 1) for k in hits[:8])
            raise InputError(f"More than one {what} is named {wanted!r}. Give {places} instead.")
    if wanted.isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    near = get_close_matches(wanted, names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    choices = f"one of {listed(filter(None, names), 20)}, or " if any(names) else ""
    raise InputError(
        f"There is no {what} {wanted!r}.{hint} Give {choices}a position from 1 to {len(names)}."
    )
