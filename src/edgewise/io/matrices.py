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
from edgewise.io.margins import find_margins
from edgewise.io.options import ReadOptions
from edgewise.io.piece import Piece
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
    grid, numbered = _without_serial_row(grid)
    group = [grid.find(by)] if by else []
    labels = _label_columns(grid, options, group, numbered)
    row_names = grid.names(labels) if labels else None
    unwanted, excluded = _excluded_columns(grid, options, row_names or [])
    columns = _weight_columns(grid, labels, {*group, *unwanted, *numbered})
    aside = [k for k in grid.used if k not in {*labels, *group} and k not in columns]
    notes = [f"Left out {_columns(grid, aside)}."] if aside else []
    rows = [
        i for i in range(len(grid.rows)) if not row_names or row_names[i] not in options.exclude
    ]
    if row_names and (gone := set(row_names) & set(options.exclude)):
        excluded |= gone
        notes.append(f"Left out the rows named {listed(sorted(gone))}.")
    block = _parse(grid, rows, list(columns), row_names, options)
    *nodes, found = find_margins(block.values, block.row_names, block.column_names, options.keep)
    block = block.take(*map(np.flatnonzero, nodes))
    notes = [*grid.notes, *notes, *found]
    _refuse_text(block)
    stacked = bool(options.rows and (aside or group))
    if not by:
        return [Piece(_to_parts(block, options, notes, stacked), excluded=excluded)]
    described = [*group, *aside]
    fields = encode([[grid.rows[i][k] for i in block.rows] for k in described])
    pieces = []
    for name, members in split(fields.codes[0], fields.labels, by):
        own, said = _own_columns(block, members)
        parts = _to_parts(own, options, notes + said, stacked)
        facts = constants(fields, [grid.title(k) for k in described], members)
        pieces.append(Piece(parts, name, facts, set(excluded)))
    return pieces


def _columns(grid: Grid, columns: list[int]) -> str:
    return f"column{'s' if len(columns) > 1 else ''} {grid.titles(columns)}"


def _without_serial_row(grid: Grid) -> tuple[Grid, list[int]]:
    """Species are often numbered too, in a row and a column that cross at '#' or 'no.'."""
    first = grid.rows[0]
    numeric = [k for k in grid.used if k > max(grid.wordy, default=-1)]
    if not grid.header or len(grid.rows) < 3 or len(numeric) < 3:
        return grid, []
    corner, serials = first[numeric[0]], [first[k] for k in numeric[1:] if first[k]]
    if not (corner and means(words.SERIAL, corner)) or means(words.EFFORT, first[grid.used[0]]):
        return grid, []
    if len(set(serials)) < len(serials):
        return grid, []
    notes = [*grid.notes, f"Left out line {grid.lines[0]}, which numbers the columns."]
    return replace(grid, rows=grid.rows[1:], lines=grid.lines[1:], notes=notes), numeric[:1]


def _label_columns(
    grid: Grid, options: ReadOptions, group: list[int], numbered: list[int]
) -> list[int]:
    """The columns that name the rows."""
    if options.rows:
        return grid.find_joined(options.rows)
    used = [k for k in grid.used if k not in group and grid.heading(k) not in options.exclude]
    wordy = [k for k in grid.wordy if k in used]
    if wordy and wordy[0] > used[len(used) // 2] and not grid.heading(used[0]) and grid.header:
        return used[:1]
    if len(wordy) == 1 or (wordy and numbered):
        return wordy
    if not wordy:
        return used[:1] if used and _holds_row_ids(grid, used) else []
    distinct = [k for k in wordy if len(set(grid.names([k]))) == len(grid.rows)]
    if distinct and len(used) - len(wordy) > 4:
        return distinct[-1:]
    raise InputError(
        f"Several columns hold names: {grid.titles(wordy)}. For a matrix, give the one that names "
        "the rows as rows= (--rows), or join two as rows='A+B'; if it stacks several networks, "
        "split it with by= (--by). For a list of links, give rows=, columns= and weight=."
    )


def _holds_row_ids(grid: Grid, used: list[int]) -> bool:
    """Whether a first column of numbers names the rows."""
    if not grid.header:
        return False
    heading, ids = grid.heading(used[0]), grid.names(used[:1])
    if not heading or ids == [grid.heading(k) for k in used[1:]]:
        return True
    if len(set(ids)) < len(ids):
        return False
    if means(words.LABEL, heading) and not heading[-1].isdigit():
        return True
    return len(ids) > 3 and ids in ([str(k + base) for k in range(len(ids))] for base in (0, 1))


def _excluded_columns(
    grid: Grid, options: ReadOptions, row_names: list[str]
) -> tuple[list[int], set[str]]:
    columns, found = [], set()
    for name in options.exclude:
        hits = [k for k in grid.used if grid.heading(k).casefold() == name.casefold()]
        if not hits and name not in row_names:
            hits = [k for k in grid.used if str(k + 1) == name]
        if hits:
            columns += hits
            found.add(name)
    return columns, found


def _weight_columns(grid: Grid, labels: list[int], unwanted: set[int]) -> dict[int, None]:
    """The columns of numbers, past those that describe the rows. Keys, for quick look-up."""
    free = [k for k in grid.used if k not in unwanted and k not in labels]
    if labels and min(labels) < grid.used[-1]:
        free = [k for k in free if k > min(labels)]
    if grid.header:
        while free and grid.heading(free[-1]) and free[-1] in grid.wordy:
            free.pop()
        while free and (free[0] in grid.wordy or _describes_rows(grid, free[0], labels)):
            free.pop(0)
    if not free:
        raise InputError(
            "No column of weights is left. For a list of links, give rows= and columns= "
            "(--rows, --columns)."
        )
    return dict.fromkeys(free)


def _describes_rows(grid: Grid, column: int, labels: list[int]) -> bool:
    heading = grid.heading(column)
    if len(heading) < 2 or not labels or not means(words.DESCRIPTOR, heading):
        return False
    return heading not in grid.names(labels)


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
    one_mode = square and kind != "bipartite" and _same_nodes(rows, columns)
    notes = list(notes)
    values = block.values
    if one_mode:
        values, kind = fill_triangle(values, kind, notes)
    values = narrowed(_without_gaps(replace(block, values=values), options, notes))
    if stacked and rows and len(set(rows)) < len(rows):
        notes.append(f"Pooled {counted(len(rows), 'line')} by summing those of one name.")
        codes, labels, _ = encode([rows])
        rows, summed = list(labels or ()), np.zeros((len(set(rows)), values.shape[1]), values.dtype)
        np.add.at(summed, codes[0], values)
        values = summed
    if one_mode and rows and columns and rows != columns and len(rows) == len(columns):
        notes.append("Matched the columns to the rows in order; their names differ in spelling.")
        columns = rows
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


def _same_nodes(rows: list[str] | None, columns: list[str] | None) -> bool:
    """Whether names allow that row k is column k. R writes 'A b' as 'A.b', and 1 as X1 or V1."""
    if not rows or not columns or rows == columns:
        return True
    return all(
        _letters(column) in (_letters(row), "x" + _letters(row))
        or (row.isdecimal() and column == "V" + row)
        for row, column in zip(rows, columns, strict=True)
    ) and not all(map(str.isdecimal, rows))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()


def _without_gaps(block: _Block, options: ReadOptions, notes: list[str]) -> np.ndarray:
    """Blank cells are zeros where no zero is written; any other gap must be settled."""
    gaps = np.argwhere(np.isnan(block.values)).tolist()
    if not gaps:
        return block.values
    if options.missing is None:
        grid, zeros = block.grid, bool((block.values == 0).any())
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
