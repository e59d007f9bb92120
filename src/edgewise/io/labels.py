"""Which rows and columns of a matrix hold weights, and which hold names or remarks."""

import re
from dataclasses import replace

from edgewise.errors import InputError
from edgewise.io import vocabulary as words
from edgewise.io.cells import is_missing, is_number, is_word
from edgewise.io.grid import Grid
from edgewise.io.options import ReadOptions
from edgewise.io.vocabulary import means

_PADDED = re.compile(r"0\d+")


def _counts_up(cells: list[str]) -> bool:
    return cells in ([str(k + base) for k in range(len(cells))] for base in (0, 1))


def with_counting_header(grid: Grid, options: ReadOptions) -> Grid:
    """A first row of 0, 1, 2... numbers the columns, as pandas writes them."""
    first = [grid.rows[0][k] for k in grid.used]
    if grid.header or options.header is not None or options.range or grid.table.header is False:
        return grid
    if len(first) < 3 or len(grid.rows) < 2 or not _counts_up(first):
        return grid
    if len(first) >= 5 and any("0" in row or "0.0" in row for row in grid.rows[1:]):
        notes = [*grid.notes, f"Took the numbers on line {grid.lines[0]} for names of columns."]
        return replace(
            grid, header=grid.rows[0], rows=grid.rows[1:], lines=grid.lines[1:], notes=notes
        )
    if len(grid.rows) == len(first) or (len(first) == 3 and first[0] == "1"):
        return grid
    raise InputError(
        f"Line {grid.lines[0]} could number the columns, or be data. Give header=True (--header) "
        "or header=False (--no-header)."
    )


def without_serial_row(grid: Grid) -> tuple[Grid, list[int]]:
    """Species are often numbered too, in a row and a column that cross at '#' or 'no.'."""
    first = grid.rows[0]
    numeric = [k for k in grid.used if k > max(grid.wordy, default=-1)]
    if not grid.header or len(grid.rows) < 3 or len(numeric) < 3:
        return grid, []
    corner, serials = first[numeric[0]], [first[k] for k in numeric[1:] if first[k]]
    if is_missing(corner) or not means(words.SERIAL, corner):
        return grid, []
    if means(words.EFFORT, first[grid.used[0]]) or (
        corner != "#" and len(set(serials)) < len(serials)
    ):
        return grid, []
    notes = [*grid.notes, f"Left out line {grid.lines[0]}, whose {corner!r} marks it as no node."]
    return replace(grid, rows=grid.rows[1:], lines=grid.lines[1:], notes=notes), numeric[:1]


def label_columns(
    grid: Grid, options: ReadOptions, group: list[int], numbered: list[int]
) -> list[int]:
    """The columns that name the rows."""
    if options.rows:
        return grid.find_joined(options.rows)
    used = [k for k in grid.used if k not in group and grid.heading(k) not in options.exclude]
    wordy = [k for k in grid.wordy if k in used]
    while len(wordy) > 1 and wordy[-1] == used[-1] and len(wordy) < len(used):
        wordy, used = wordy[:-1], used[:-1]  # remarks after the weights
    if wordy and wordy[0] > used[len(used) // 2] and not grid.heading(used[0]) and grid.header:
        return used[:1]
    if len(wordy) == 1 or (wordy and numbered):
        return wordy
    if not wordy:
        if used and _holds_row_ids(grid, used, bool(options.range)):
            return used[:1]
        _refuse_possible_ids(grid, used, options)
        return []
    distinct = [k for k in wordy if len(set(grid.names([k]))) == len(grid.rows)]
    if distinct and len(used) - len(wordy) > 4:
        return distinct[-1:]
    raise InputError(
        f"Several columns hold names: {grid.titles(wordy)}. For a matrix, give the one that names "
        "the rows as rows= (--rows), or join two as rows='A+B'; if it stacks several networks, "
        "split it with by= (--by). For a list of links, give rows=, columns= and weight=."
    )


def _holds_row_ids(grid: Grid, used: list[int], ranged: bool) -> bool:
    """Whether a first column of numbers names the rows."""
    heading, ids = grid.heading(used[0]), grid.names(used[:1])
    padded = [k for k in used[:12] if any(map(_PADDED.fullmatch, grid.sample(k)))]
    if padded == used[:1] and len(set(ids)) == len(ids):
        return True
    if not grid.header:
        return len(ids) > 4 and len(ids) != len(used) and _counts_up(ids) and not ranged
    if not heading or ids == [grid.heading(k) for k in used[1:]]:
        return True
    if len(set(ids)) < len(ids):
        return False
    if means(words.LABEL, re.split(r"[/\\]", heading)[0]) and not heading[-1].isdigit():
        return True
    return len(ids) > 3 and _counts_up(ids)


def _refuse_possible_ids(grid: Grid, used: list[int], options: ReadOptions) -> None:
    """A first column of distinct whole numbers may be names, where each other column has a 0."""
    if not grid.header or len(used) < 4 or len(grid.rows) in (1, 2, 3, 4, len(used)):
        return
    heading, ids = grid.heading(used[0]), grid.names(used[:1])
    if options.range or heading in options.keep or not is_word(heading):
        return
    if means(words.EFFORT, heading) or means(words.TOTAL, heading):
        return
    distinct = len({*ids, "0"}) > len(ids) and all(map(str.isdecimal, ids))
    if distinct and not any({"0", ""}.isdisjoint(grid.sample(k)) for k in used[1:]):
        raise InputError(
            f"The numbers in column {heading!r} could name the rows, or be weights. Give "
            f"rows={heading!r} (--rows), or keep={heading!r} (--keep) if it is a node."
        )


def excluded_columns(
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


def weight_columns(grid: Grid, labels: list[int], unwanted: set[int]) -> dict[int, None]:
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


def with_blank_nodes(grid: Grid, *, named_rows: bool, ranged: bool) -> Grid:
    """Where blanks stand for zeros, a blank row or column with no name is a node too."""
    if (grid.header and named_rows) or (all(map(all, grid.rows)) and not ranged):
        return grid
    table, cells = grid.table, {cell for row in grid.rows for cell in row}
    bare = not grid.header and not named_rows
    if bare and not any(row[k] == "" for row in grid.rows for k in grid.used) and not ranged:
        return grid
    whole = ranged or (bare and len(table.rows) == grid.width)
    if not whole and any(is_number(cell) and not cell.strip("0.,") for cell in cells):
        return grid
    if not grid.header:
        span = range(grid.width) if whole and bare else range(grid.used[0], grid.used[-1] + 1)
        grid = replace(grid, used=list(span))
    if not named_rows:
        first, last = (0, table.lines[-1]) if whole and bare else (grid.lines[0], grid.lines[-1])
        rows = dict(zip(grid.lines, grid.rows, strict=True))
        for line, row in zip(table.lines, table.rows, strict=True):
            if first <= line <= last and not any(row):
                rows[line] = [""] * grid.width
        grid = replace(grid, lines=sorted(rows), rows=[rows[line] for line in sorted(rows)])
    return grid
