"""Tables with one link, or one observation of a link, on each line."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from edgewise.errors import InputError
from edgewise.io import vocabulary as words
from edgewise.io.cells import decimal_mark, is_number, is_word, narrowed, to_numbers
from edgewise.io.declaration import Declaration, from_comments
from edgewise.io.grid import Grid, find_grid
from edgewise.io.groups import constants, encode, split
from edgewise.io.links import Links, from_links
from edgewise.io.options import ReadOptions
from edgewise.io.piece import Piece
from edgewise.io.roles import choose_ends, choose_weight
from edgewise.io.table import Fields, Request, Table, listed
from edgewise.io.vocabulary import means
from edgewise.text import counted


def read_records(grid: Grid, options: ReadOptions, by: str | None) -> list[Piece]:
    """The network in the grid, or one for each value in the column ``by``."""
    declared = from_comments(grid.table.comments)
    _check_widths(grid)
    unwanted = [k for k in grid.used if grid.heading(k) and grid.heading(k) in options.exclude]
    group = [grid.find(by)] if by else []
    free = [k for k in grid.used if k not in unwanted + group]
    if declared.positional and len(free) >= 2 and not (options.rows or options.columns):
        weight_at = options.weight or (str(free[2] + 1) if len(free) > 2 else None)
        options = replace(
            options, rows=str(free[0] + 1), columns=str(free[1] + 1), weight=weight_at
        )
    ends = choose_ends(grid, free, options)
    free = [k for k in free if k not in ends[0] + ends[1]]
    weight = choose_weight(grid, free, max(ends[1]), options)
    others = [k for k in free + unwanted if k != weight]
    described = group + others if by else []
    fields = _fields(grid, [*ends, *([k] for k in described)], weight, options, by)
    if fields is None:
        return read_records(find_grid(grid.table.whole(), options, by), options, by)
    grid.table.bulk = None  # frees the file's bytes before the matrix is built
    if options.header is None and not grid.header and weight is None and not declared.kind:
        _check_first_line(grid, fields, ends)
    notes = grid.notes + _describe(grid, ends, weight, others)
    notes += [f"Skipped a line above the header: {listed(row, 3)}." for row in grid.upper_headers]
    links = Links(fields.codes[0], fields.codes[1], fields.weights, fields.labels)
    declared = _with_kind_of_headings(declared, grid, ends, others)
    excluded = {grid.heading(k) for k in unwanted}
    parts = from_links(links, options.kind, declared)
    if not by:
        parts.notes = notes + parts.notes
        return [Piece(parts, excluded=excluded)]
    notes.append("Its nodes are those named in its own records, even with weight 0.")
    facts, pieces = fields._replace(codes=fields.codes[2:]), []
    for name, members in split(facts.codes[0], facts.labels, by):
        own = from_links(links.take(members), parts.kind, Declaration())
        own.notes = notes + own.notes
        metadata = constants(facts, [grid.title(k) for k in described], members)
        pieces.append(Piece(own, name, metadata, set(excluded)))
    return pieces


def _describe(
    grid: Grid, ends: list[list[int]], weight: int | None, others: list[int]
) -> list[str]:
    if not others and (weight is None or means(words.WEIGHT, grid.heading(weight))):
        return []
    first, second = ("+".join(map(grid.title, end)) for end in ends)
    weighed = "each record counting 1" if weight is None else f"weighted by {grid.title(weight)!r}"
    unused = f"; did not use {grid.titles(others)}" if others else ""
    return [f"Linked column {first!r} to {second!r}, {weighed}{unused}."]


def _fields(
    grid: Grid, names: list[list[int]], weight: int | None, options: ReadOptions, by: str | None
) -> Fields | None:
    """The chosen columns; None if a long table has to be read row by row after all."""
    table = grid.table
    if table.bulk is None:
        return _fields_of_rows(grid, names, weight, options)
    columns = [k for joined in names for k in joined]
    if len({*columns, weight}) != len(names) + 1:
        return None
    cells = [] if weight is None else grid.sample(weight)
    mark = options.decimal or decimal_mark(cells, table.separator)
    request = Request(grid.lines[0], grid.width, columns, weight, mark, bool(options.missing))
    found = table.bulk.fields(request)
    if isinstance(found, Table):  # if that row is at fault, say so without reading all the others
        rows, lines = table.rows + found.rows, table.lines + found.lines
        sample = find_grid(replace(table, rows=rows, lines=lines, bulk=None), options, by)
        _fields_of_rows(sample, names, weight, options)
    if not isinstance(found, Fields) or _has_stray_names(grid, found, columns[0]):
        return None
    return found._replace(weights=None if found.weights is None else _filled(grid, found.weights))


def _has_stray_names(grid: Grid, fields: Fields, column: int) -> bool:
    """Whether some record has a blank name, or repeats the header."""
    labels = fields.labels or ()
    stray = ["", *filter(is_word, [grid.heading(column)])]
    codes = [labels.index(name) for name in stray if name in labels]
    return any((end == code).any() for code in codes for end in fields.codes[:2])


def _filled(grid: Grid, weights: np.ndarray) -> np.ndarray:
    if gaps := int(np.isnan(weights).sum()):
        grid.notes.append(f"Read {counted(gaps, 'missing weight')} as 0.")
        weights = np.nan_to_num(weights)
    return narrowed(weights)


def _fields_of_rows(
    grid: Grid, names: list[list[int]], weight: int | None, options: ReadOptions
) -> Fields:
    _check_widths(grid)
    cells = [grid.names(columns) for columns in names]
    keep = np.array([bool(a and b) for a, b in zip(*cells[:2], strict=True)])
    typed = grid.table.header is None
    if typed and len(keep) > 2 and _ends_in_total(cells[0], cells[1]):
        grid.notes.append(f"Left out line {grid.lines[-1]}, which holds a total.")
        grid = replace(grid, rows=grid.rows[:-1], lines=grid.lines[:-1])
        cells, keep = [column[:-1] for column in cells], keep[:-1]
    if not keep.all():
        at = int(keep.argmin())
        if options.missing is None:
            place = grid.table.place(grid.lines[at], names[bool(cells[0][at])][0])
            raise InputError(
                f"The name in {place} is blank. Fill it in, or skip such records with "
                "missing='zero' (--missing zero)."
            )
        grid.notes.append(f"Skipped {counted(int((~keep).sum()), 'record')} with a blank name.")
    if typed and is_word(grid.heading(names[0][0])):
        again = [
            a == grid.heading(names[0][0]) and b == grid.heading(names[1][0])
            for a, b in zip(*cells[:2], strict=True)
        ]
        if any(again):
            grid.notes.append(f"Skipped {counted(sum(again), 'repeat')} of the header.")
            keep &= ~np.array(again)
    fields = encode(cells)
    if grid.header and typed and weight is not None:
        _refuse_totals({*cells[0], *cells[1]}, options)
    weights = None if weight is None else _weights(grid, weight, keep, options)
    return Fields([codes[keep] for codes in fields.codes], fields.labels, weights)


def _ends_in_total(first: list[str], second: list[str]) -> bool:
    names = {first[-1], second[-1]} - {""}
    once = first.count(first[-1]) == 1 or not first[-1]
    return once and bool(names) and all(means(words.TOTAL, name) for name in names)


def _refuse_totals(names: set[str], options: ReadOptions) -> None:
    for name in sorted(names & {"Total", "TOTAL", "Subtotal"} - {*options.keep, *options.exclude}):
        raise InputError(
            f"Some records name {name!r}, as subtotals do. Give exclude={name!r} (--exclude), or "
            f"keep={name!r} (--keep) if it is a node."
        )


def _check_widths(grid: Grid) -> None:
    """With spaces for separators, a longer line means that a name was cut in two."""
    if grid.short and not grid.header and len(grid.short) < len(grid.lines):
        full = next(line for line in grid.lines if line not in grid.short)
        line, cells = next(iter(grid.short.items()))
        if grid.table.separator == " " or 2 * len(grid.short) > len(grid.lines):
            raise InputError(
                f"Line {line} has {counted(cells, 'cell')}, but line {full} has {grid.width}. "
                "Give every link the same fields, and quote names that hold the separator."
            )


def _weights(grid: Grid, column: int, keep: np.ndarray, options: ReadOptions) -> np.ndarray:
    rows = np.flatnonzero(keep).tolist()
    cells = [grid.rows[i][column] for i in rows]
    values = to_numbers(cells, options.decimal, grid.table.separator)
    for at in np.flatnonzero(np.isinf(values) if options.missing else ~np.isfinite(values))[:1]:
        place = grid.table.place(grid.lines[rows[at]], column)
        mend = "If it means no link, give missing='zero' (--missing zero)."
        if np.isinf(values[at]):
            mend = "Correct it, or choose another column with weight= (--weight)."
        raise InputError(f"The weight in {place} is {cells[at][:60]!r}, not a number. {mend}")
    if 2**53 <= np.abs(values).max(initial=0) < 2**62 and all(
        c.lstrip("-").isdecimal() for c in cells
    ):
        return np.array(list(map(int, cells)))
    return _filled(grid, values)


def _check_first_line(grid: Grid, fields: Fields, ends: list[list[int]]) -> None:
    """With only words to go on, a first line is surely data if one of its names comes again."""
    first = [grid.rows[0][end[0]] for end in ends]
    count = len(fields.codes[0]) - 1
    if count > 10 and first[1] == str(count) and first[0] == str(_count_nodes(fields)):
        raise InputError(
            f"The first line ({listed(first)}) could count the nodes and links, or be a link. Give "
            "header=True (--header) to skip it, or header=False (--no-header)."
        )
    if any(map(is_number, grid.rows[0])) or count < 1:
        return
    if any((codes[1:] == own[0]).any() for codes in fields.codes[:2] for own in fields.codes[:2]):
        return
    second = [grid.rows[1][end[0]] for end in ends]
    if all(len(a) == len(b) == 1 or a[-1:].isdigit() for a, b in zip(first, second, strict=True)):
        return
    raise InputError(
        f"Is the first line ({listed(first)}) a header or a link? Give header=True (--header) or "
        "header=False (--no-header)."
    )


def _count_nodes(fields: Fields) -> int:
    return len(np.union1d(fields.codes[0][1:], fields.codes[1][1:]))


def _with_kind_of_headings(
    declared: Declaration, grid: Grid, ends: list[list[int]], others: list[int]
) -> Declaration:
    """Headings such as user and item give the kind, as does Gephi's Type column."""
    if declared.kind:
        return declared
    if words.name_two_sides(*(grid.heading(end[0]) for end in ends)):
        return replace(declared, kind="bipartite")
    for k in others:
        values = {cell.lower() for cell in grid.sample(k)}
        if grid.heading(k).lower() == "type" and values in ({"directed"}, {"undirected"}):
            return replace(declared, kind=values.pop())
    return declared
