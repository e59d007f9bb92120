"""What a table said of its pairs beyond their weights, kept for a regression.

It travels as the field ``listed`` of the note that speaks of those pairs. It names their nodes, so
it stays true when nodes are added, dropped or put in another order.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from edgewise.notes import Note, without
from edgewise.tables.table import Column, Table

_MOST_LINES, _MOST_COLUMNS = 5_000_000, 100
"""A longer list is not kept, and nor are further columns."""


@dataclass(frozen=True, eq=False)
class PairList:
    """The names at the two ends of some pairs, and a table of their further columns."""

    sources: Column
    targets: Column
    further: Table | None = None
    decimal: str | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PairList) and self._cells() == other._cells()

    def _cells(self) -> list[list[str]]:
        further = self.further.columns if self.further else []
        return [x.cells() for x in (self.sources, self.targets, *further)]

    def __repr__(self) -> str:
        """The same for all, so that the notes of a study's networks still merge."""
        return "<pairs>"


def with_list(
    notes: list[Note],
    ends: tuple[Column, Column],
    table: Table,
    columns: list[int],
    lines: Any,
    decimal: str | None,
) -> list[Note]:
    """The notes of a list of links, of which that on its columns, or on its zeros, holds it."""
    carriers = [
        k
        for k, x in enumerate(notes)
        if x.code == "zero_weights" or (columns and x.code == "columns")
    ]
    if not carriers or len(ends[0].values) > _MOST_LINES:
        return notes
    columns, at = columns[:_MOST_COLUMNS], carriers[0]
    own = [Column(table.columns[k].values[lines], table.columns[k].labels) for k in columns]
    further = Table(
        own, list(map(table.title, columns)), table.lines[lines], separator=table.separator
    )
    note, listed = notes[at], PairList(*ends, further, decimal)
    holder = Note(note.code, note.template, warning=note.warning, **note.fields, listed=listed)
    return [*notes[:at], holder, *notes[at + 1 :]]


def with_unknown(notes: list[Note], sources: Column, targets: Column) -> list[Note]:
    """With a note that holds the pairs whose weights are missing, and not 0."""
    text = (
        "Kept {cells:# missing weight} as unknown. regress leaves those pairs out, but other "
        "analyses take them as no link."
    )
    count, listed = len(sources.values), PairList(sources, targets)
    said = [Note("unknown", text, warning=True, cells=count, listed=listed)] * bool(count)
    return [*without(notes, "missing_as_zero"), *said]
