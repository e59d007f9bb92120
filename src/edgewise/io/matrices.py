"""Tables with a row for each node of one side, and a column for each node of the other."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from edgewise.convert import Parts, labelled
from edgewise.errors import InputError
from edgewise.io import vocabulary as words
from edgewise.io.cells import is_word, narrowed, to_numbers
from edgewise.io.grid import Grid
from edgewise.io.groups import constants, encode, split
from edgewise.io.labels import (
    excluded_columns,
    label_columns,
    weight_columns,
    with_blank_nodes,
    with_counting_header,
    without_serial_row,
)
from edgewise.io.margins import find_margins, refuse_bare_totals
from edgewise.io.options import ReadOptions
from edgewise.io.piece import Piece
from edgewise.io.source import check_size
from edgewise.io.table import listed
from edgewise.io.triangles import fill_triangle, mirrored
from edgewise.io.vocabulary import means
from edgewise.text import counted


@dataclass
class _Block:
    """Numbers, with the rows and columns of the grid that they came from."""

    grid: Grid
    values: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    row_names: list[str] | None
    column_names: list[str] | None

    def take(self, rows: np.ndarray, columns: np.ndarray) -> _Block:
        """The part at these indices."""
        return _Block(
            self.grid,
            self.values[np.ix_(rows, columns)],
            self.rows[rows],
            self.columns[columns],
            self.row_names and [self.row_names[k] for k in rows],
            self.column_names and [self.column_names[k] for k in columns],
        )

    def cell(self, i: int, j: int) -> str:
        return str(self.grid.rows[self.rows[i]][self.columns[j]])

    def place(self, i: int, j: int) -> str:
        address = self.grid.table.place(self.grid.lines[self.rows[i]], int(self.columns[j]))
        names = [side[k] for side, k in ((self.row_names, i), (self.column_names, j)) if side]
        return address + (f", at {listed(names)}," if any(names) else "")


def read_matrix(grid: Grid, options: ReadOptions, by: str | None) -> list[Piece]:
    """The matrix in the grid, or one for each value in the column ``by``."""
    grid, numbered = without_serial_row(with_counting_header(grid, options))
    group = [grid.find(by)] if by else []
    labels = label_columns(grid, options, group, numbered)
    grid = with_blank_nodes(grid, named_rows=bool(labels), ranged=bool(options.range))
    row_names = grid.names(labels) if labels else None
    unwanted, excluded = excluded_columns(grid, options, row_names or [])
    columns = weight_columns(grid, labels, {*group, *unwanted, *numbered})
    aside = [k for k in grid.used if k not in {*labels, *group} and k not in columns]
    notes = [f"Left out {_columns(grid, aside)}."] if aside else []
    if (
        labels
        and not options.rows
        and labels[0] not in grid.wordy
        and (grid.heading(labels[0]) or not grid.header)
    ):
        notes.append(f"Took the numbers in {_columns(grid, labels)} for the names of the rows.")
    gone = _excluded_rows(grid, options, row_names, unwanted)
    rows = sorted(set(range(len(grid.rows))) - set(gone))
    if gone:
        names = dict.fromkeys(row_names[i] if row_names else str(i + 1) for i in gone)
        excluded |= set(names)
        notes.append(f"Left out {'rows' if len(names) > 1 else 'row'} {listed(names)}.")
    block = _parse(grid, rows, list(columns), row_names, options)
    *nodes, found = find_margins(block.values, block.row_names, block.column_names, options.keep)
    block = block.take(*map(np.flatnonzero, nodes))
    notes = [*grid.notes, *notes, *found]
    _refuse_text(block)
    _refuse_nameless(block)
    if not (labels or grid.header or options.range):
        refuse_bare_totals(block.values)
    stacked = bool(options.rows and (aside or group))
    if not by:
        return [Piece(_to_parts(block, options, notes, stacked), excluded=excluded)]
    described = [*group, *aside]
    fields = encode([[grid.rows[i][k] for i in block.rows] for k in described])
    pieces = []
    for name, members in split(fields.codes[0], fields.labels, by):
        own, said = _own_columns(block, members)
        parts: Parts | InputError
        try:
            parts = _to_parts(own, options, notes + said, stacked)
        except InputError as error:
            parts = error
        facts = constants(fields, [grid.title(k) for k in described], members)
        pieces.append(Piece(parts, name, facts, set(excluded)))
    return pieces


def _columns(grid: Grid, columns: list[int]) -> str:
    return f"column{'s' if len(columns) > 1 else ''} {grid.titles(columns)}"


def _excluded_rows(
    grid: Grid, options: ReadOptions, names: list[str] | None, columns: list[int]
) -> list[int]:
    """Rows named in ``exclude``, and in a one-mode matrix those of the excluded columns."""
    if names:
        unwanted = {*options.exclude, *filter(is_word, map(grid.heading, columns))}
        return [i for i, name in enumerate(names) if name in unwanted]
    if not columns or len(grid.rows) != len(grid.used) or options.kind == "bipartite":
        return []
    symmetric = [grid.names([k]) for k in grid.used] == [
        [r[k] for k in grid.used] for r in grid.rows
    ]
    return list(map(grid.used.index, columns)) if options.kind or symmetric else []


def _parse(
    grid: Grid, rows: list[int], columns: list[int], names: list[str] | None, options: ReadOptions
) -> _Block:
    cells = [row[k] for row in map(grid.rows.__getitem__, rows) for k in columns]
    values = to_numbers(cells, options.decimal, grid.table.separator)
    row_names = names and [names[i] for i in rows]
    return _Block(
        grid,
        values.reshape(len(rows), len(columns)),
        np.array(rows, int),
        np.array(columns, int),
        row_names,
        _column_names(grid, columns, row_names or []),
    )


def _column_names(grid: Grid, columns: list[int], row_names: list[str]) -> list[str] | None:
    """The header; with several, as for genus and species, those that name every column."""
    if not grid.header:
        return None
    names = [grid.header[k] for k in columns]
    if set(names) & set(row_names) or grid.table.separator == " ":
        return names
    full = [header for header in grid.upper_headers if all(header[k] for k in columns)]
    return [
        name if means(words.TOTAL, name) else " ".join([*(header[k] for header in full), name])
        for k, name in zip(columns, names, strict=True)
    ]


def _refuse_text(block: _Block) -> None:
    for i, j in np.argwhere(np.isinf(block.values))[:1]:
        row = block.grid.rows[block.rows[i]]
        if 2 * sum(is_word(row[k]) for k in block.columns) > len(block.columns) > 1:
            raise InputError(
                f"Line {block.grid.lines[block.rows[i]]} holds words where weights belong "
                f"({listed(filter(None, row), 3)}). If another table starts there, choose one with "
                "range= (--range), or read all with read_many."
            )
        raise InputError(
            f"{block.cell(i, j)[:60]!r} in {block.place(i, j)} is not a number. Correct it, or "
            "choose the cells with exclude= (--exclude), rows= (--rows) or range= (--range)."
        )


def _refuse_nameless(block: _Block) -> None:
    """Numbers with no name beside named ones are more often scratch work than a node."""
    rows, columns = block.row_names or [], block.column_names or []
    if "" in rows or "" in columns:
        line = block.grid.lines[block.rows[rows.index("")]] if "" in rows else 0
        place = f"Line {line}" if line else f"Column {block.columns[columns.index('')] + 1}"
        raise InputError(
            f"{place} has no name, though others have. Name it, or leave it out with range= "
            "(--range) or exclude= (--exclude)."
        )


def _own_columns(block: _Block, members: np.ndarray) -> tuple[_Block, list[str]]:
    """One of several stacked matrices. A column wholly blank or NA in it is not its own."""
    written = ~np.isnan(block.values[members]).all(axis=0)
    if not (block.values == 0).any():
        written[:] = True
    own = block.take(members, np.flatnonzero(written))
    notes = ["Its nodes are its own rows, and every column that it has cells for."]
    if not written.all():
        notes.append(f"Left out {counted(int((~written).sum()), 'column')} with only NA or blanks.")
    return own, notes


def _to_parts(block: _Block, options: ReadOptions, notes: list[str], stacked: bool) -> Parts:
    rows, columns, kind = block.row_names, block.column_names, options.kind
    if not block.values.size:
        raise InputError("No row or no column of weights is left.")
    square = block.values.shape[0] == block.values.shape[1]
    one_mode = square and kind != "bipartite" and _same_nodes(rows, columns, kind)
    notes = list(notes)
    values, zeros = block.values, bool((block.values == 0).any())
    if one_mode:
        values, kind = fill_triangle(values, kind, notes, named=bool(rows or columns))
    values = narrowed(_without_gaps(replace(block, values=values), zeros, options, notes))
    if stacked and rows and len(set(rows)) < len(rows):
        notes.append(f"Pooled {counted(len(rows), 'line')} by summing those of one name.")
        codes, labels, _ = encode([rows])
        rows, summed = list(labels or ()), np.zeros((len(set(rows)), values.shape[1]), values.dtype)
        np.add.at(summed, codes[0], values)
        values = summed
    if one_mode and rows and columns and rows != columns and len(rows) == len(columns):
        notes.append("Matched the columns to the rows in order; their names differ in spelling.")
        columns = rows
    shared = set(rows or ()) & set(columns or ())
    partly = rows and columns and shared and set(rows) != set(columns)
    if rows and columns and partly and kind in ("undirected", "directed"):
        values, rows = _on_all_nodes(values, rows, columns, notes)
        columns = rows
    elif partly and kind is None and any(map(is_word, shared)):
        notes.append(f"Rows and columns are different nodes, even {listed(sorted(shared), 4)}.")
    parts = labelled(values, rows, columns, kind) if rows and columns else Parts(values)
    if not (rows and columns):
        parts.row_names, parts.column_names = rows, columns
    for side, what in ((rows, "rows"), (columns, "columns")):
        if twice := [name for name, n in Counter(side or ()).items() if n > 1]:
            notes.append(f"Kept apart the {what} that share a name: {listed(twice)}.")
    parts.notes = notes + parts.notes
    if kind != options.kind:
        parts.kind = kind
    return mirrored(parts, kind)


def _same_nodes(rows: list[str] | None, columns: list[str] | None, kind: str | None) -> bool:
    """Whether names allow that row k is column k. R writes 'A b' as 'A.b', and '3c' as 'X3c'."""
    if not rows or not columns or rows == columns:
        return True
    if all(map(str.isdecimal, rows)) or all(map(str.isdecimal, columns)):
        return False
    pairs = [(_letters(row), _letters(column)) for row, column in zip(rows, columns, strict=True)]
    if all(column in (row, "X" + row) for row, column in pairs):
        return True
    alike = all(row.casefold() == column.casefold() for row, column in pairs)
    if alike and kind is None:
        raise InputError(
            "Rows and columns have the same names but for their case. Give kind='bipartite' "
            "(--kind) if they are different nodes, else 'undirected' or 'directed'."
        )
    return alike


def _on_all_nodes(
    values: np.ndarray, rows: list[str], columns: list[str], notes: list[str]
) -> tuple[np.ndarray, list[str]]:
    """A food web lists only the eaten as rows and the eaters as columns; square it by name."""
    if len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
        raise InputError("Rows and columns cannot be matched by name, since some share a name.")
    (i, j), names, _ = encode([rows, columns])
    names = list(names or ())
    check_size(len(names), 4 * min(values.shape) + 10_000, "nodes for one dense matrix")
    square = np.zeros((len(names), len(names)), values.dtype)
    square[np.ix_(i, j)] = values
    odd = listed(sorted(set(rows) ^ set(columns)), 4)
    notes.append(f"Matched rows to columns by name; on one side only: {odd}.")
    return square, names


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _without_gaps(block: _Block, zeros: bool, options: ReadOptions, notes: list[str]) -> np.ndarray:
    """Blank cells are zeros where no zero is written; any other gap must be settled."""
    gaps = np.argwhere(np.isnan(block.values)).tolist()
    if not gaps:
        return block.values
    if options.missing is None:
        grid = block.grid
        for i, j in gaps:
            line = grid.lines[block.rows[i]]
            if grid.short.get(line, grid.width) <= block.columns[j] and (zeros or not grid.header):
                raise InputError(
                    f"Line {line} has {counted(grid.short[line], 'cell')}, where others have "
                    f"{grid.width}. Complete it, or give missing='zero' (--missing zero)."
                )
            if zeros or block.cell(i, j):
                what = repr(block.cell(i, j)) if block.cell(i, j) else "blank, while others hold 0"
                raise InputError(
                    f"The cell in {block.place(i, j)} is {what}. If that means no link, give "
                    "missing='zero' (--missing zero); else leave it out with exclude= (--exclude) "
                    "or range= (--range)."
                )
    notes.append(f"Read {counted(len(gaps), 'blank or missing cell')} as 0.")
    return np.nan_to_num(block.values)
