"""Find the table in a sheet: its header and body, among titles and footnotes."""

import re
from collections import Counter

import numpy as np

from edgewise.errors import Doubt, InputError, caution
from edgewise.io.options import ReadOptions
from edgewise.io.sheet import Sheet
from edgewise.notes import Note, option
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import is_number, is_word
from edgewise.tables.table import Column, Names, Table, listed
from edgewise.tables.vocabulary import means
from edgewise.text import counted

HEAD_ROWS = 30
"""The header must come within this many rows that hold anything."""
_LONGEST_LONE_LINE = 10_000
Rows = list[list[str]]


def find_table(sheet: Sheet, options: ReadOptions, by: str | None = None) -> Table:
    """Set the header and the body apart from all else."""
    sheet = sheet.cut(options.range) if options.range else sheet
    kept = [k for k, row in enumerate(sheet.rows) if any(row)][:HEAD_ROWS]
    if not kept:
        raise InputError("There are no data, only comments or blank cells.")
    top = [sheet.rows[k] for k in kept]
    if len(top) == 1 and len(top[0]) > _LONGEST_LONE_LINE and not options.layout:
        raise InputError(
            f"The file is one line of {len(top[0]):,} cells. Were its line ends lost? If it is a "
            f"matrix of one row, give {option('layout', 'matrix')}."
        )
    lengths = Counter(map(len, top))
    usual = max(lengths, key=lambda n: (lengths[n], n == len(top[-1]), n))
    asked = (options.rows, options.columns, options.weight, options.survey, by)
    chosen = {x.casefold() for x in asked if x}
    headers = _header_in_comment(sheet, usual, options.header) if options.header else []
    chosen = {x for x in chosen - {"none"} if is_word(x)}
    heads, body = ([], 0) if headers else _split_top(top, usual, options, chosen)
    if body == len(top):
        raise InputError("There is a header, but no data below it.")
    headers = [top[k] for k in heads] or _header_in_comment(sheet, usual, options.header)
    start = kept[body]
    first = kept[body - 1] + 1 if heads else start if body else 0
    while start > first and len(sheet.rows[start - 1]) > 1 and len(top) - body < usual:
        start -= 1  # the blank first row of a triangle, or of someone who did not answer
    ragged = options.layout == "lists" and not headers and not (options.columns or by)
    columns, rows = _as_pairs(sheet, start) if ragged else (sheet.columns(start), None)
    lines = np.arange(len(columns[0].values)) if rows is None else rows
    table = Table(columns, None, lines + (sheet.first_line + start), sheet.first_column)
    table.header_known, table.ranged = options.header is not None, bool(options.range)
    table.separator, table.declared = sheet.separator, sheet.declared
    table.notes = sheet.notes + _skipped([top[k] for k in range(body) if k not in heads], "above")
    table = table if ragged else _without_footnotes(table)
    if headers:
        table = _under(headers, table, usual)
    if sheet.separator == " " and options.layout != "lists":
        _refuse_ragged(table)
    return table


def _as_pairs(sheet: Sheet, start: int) -> tuple[list[Column], np.ndarray]:
    """Lists of partners with a line for each partner, since padding a hub's list would be vast."""
    rows = enumerate(sheet.whole().rows[start:])
    pairs = [(k, row[0].removesuffix(":"), x) for k, row in rows if row for x in row[1:] or [""]]
    lines, *ends = zip(*pairs, strict=True)
    return [Column.of(np.array(end, object)) for end in ends], np.array(lines)


def _skipped(rows: Rows, where: str) -> list[Note]:
    text = "Skipped {lines:# line} {where} the table: {text:2}."
    shown = Names(" ".join(filter(None, row)) for row in rows)
    return (
        [caution("lines_skipped", text, lines=len(rows), where=where, text=shown)] if rows else []
    )


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _split_top(
    top: Rows, usual: int, options: ReadOptions, chosen: set[str]
) -> tuple[list[int], int]:
    """The indices of the header rows, and of the first row of data."""
    given = options.header
    if given is None and options.layout == "lists" and top[0][0] and not any(map(is_word, top[0])):
        return [], 0  # a node and its partners, however they count up
    for k, row in enumerate(top) if chosen and given is not False else ():
        if _filled(row) > 1 and not chosen.isdisjoint(map(str.casefold, row)):
            return [k], k + 1
    first = 0
    while options.layout != "lists" and first < len(top) - 1 and _is_title(top[first:], usual):
        first += 1
    if given is None:
        heads, start = _words_above_numbers(top, first, usual)
        if heads and (options.layout != "lists" or not _recurs(top[first], top[first + 1 :])):
            return heads, start
        given = _is_header(top[first], top[first + 1 :], usual)
    return ([first], first + 1) if given else ([], first)


def _is_title(rows: Rows, usual: int) -> bool:
    """A lone cell of words, a line such as 'Site: 4', or words that do not fit the columns."""
    row, opening = rows[0], next(filter(None, rows[0]))
    if not is_word(opening) and not (_filled(row) == 1 < usual - 1 and row[0] and rows[1][0] == ""):
        return False
    if _filled(row) == 1:
        return not (usual == 2 == len(row) and not row[0]) and not _recurs(row, rows[1:])
    if opening.endswith(":") and _filled(row) < max(map(_filled, rows)):
        return True
    if len(row) == usual - 1:  # R's short header, unless the real header follows
        return not any(map(is_number, rows[1])) and all(map(is_word, rows[1][1:]))
    return len(row) != usual and any(map(is_word, row[1:])) and not _recurs(row, rows[1:])


def _words_above_numbers(top: Rows, first: int, usual: int) -> tuple[list[int], int]:
    """The rows that have words in the columns where later rows have numbers."""
    below = [row for row in top[first + 1 :] if len(row) >= usual]
    lower = list(zip(*below[len(below) // 3 :][-6:], strict=False))[:usual]
    numeric = [k for k, x in enumerate(lower) if sum(map(is_number, x)) >= sum(map(is_word, x))]
    if not any(is_number(cell) for k in numeric for cell in lower[k]):
        return [], first
    heads: list[int] = []
    start = first
    for k, row in enumerate(top[first:], first):
        padded = [""] * (usual - len(row)) + row
        cells = [padded[j] for j in numeric]
        odd_link = usual - len(numeric) > 1 and len(row) < 6 and row[0] and _recurs(row, below)
        if odd_link and not any(map(words.names_an_end, row)):
            break
        numbers = sum(map(is_number, cells))
        if _filled(row) > 1 and sum(map(is_word, cells)) > numbers and not (heads and numbers):
            heads, start = [*heads, k], k + 1
        elif numbers or (heads and _filled(row) == 1 and len(heads) == 1):
            break
    if len(heads) < 2:
        return heads, start
    fullest = max(_filled(top[k]) for k in heads if len(top[k]) <= len(top[heads[-1]]) + 1)
    last = max(k for k in heads if 2 * _filled(top[k]) > fullest or k == heads[0])
    body = top[start:]  # pandas gives the heading of the row names a line of its own
    start += len(body) > 1 and not any(body[0][1:]) and all(all(row[1:]) for row in body[1:])
    return [k for k in heads if k <= last and len(top[k]) == len(top[last])], start


def _is_header(row: list[str], below: Rows, usual: int) -> bool:
    """Whether a row is a header, though it is no wordier than the rows below it."""
    rest, labels = [cell for cell in row[1:] if cell], [other[0] for other in below]
    stacked = row[-1] == "0" and (row[0] == "level_0" or not row[0][-1:].isdigit())  # by pandas
    named = row[:-1] if stacked else row
    if sum(map(words.names_an_end, named)) >= 2 and not any(map(is_number, named)):
        return not _recurs(named, below)
    if row[:2] in (["V1", "V2"], ["X1", "X2"]):  # by R
        return not any(re.fullmatch(r"[VX]\d+", cell) for other in below for cell in other)
    if row == ["0", "1", "2"][: len(row)] and len(below) > 2 and all(map(is_word, labels)):
        return True
    if not row[0] and (any(map(is_word, rest + labels)) or any("0" in other for other in below)):
        return all(labels) and len(rest) >= max(_filled(below[0]) - 1 if below else 0, 1)
    if not rest or not below or len(set(rest)) < len(rest):
        return False
    if not row[0]:
        return all(labels) and len(rest) >= usual - 1
    if len(row) == usual - 1 > 1 and all(len(other) == usual for other in below):
        return len(set(labels)) == len(labels) and all(map(is_word, labels))
    if len(rest) > 1 and any(means(x, rest[-1]) for x in (words.TOTAL, words.PERHAPS_TOTAL)):
        rest.pop()
    if not all(map(str.isdecimal, rest)):
        known = any(means(words.LABEL, cell) for cell in row if is_word(cell))
        return known and not _recurs(row, below)
    if len(rest) > 2 and rest[: len(labels)] == labels[: len(rest)] and len(labels) > 2:
        return True
    if not is_word(row[0]) or row[0] in labels or len(rest) < 2:
        return False
    if (means(words.LABEL, row[0]) or words.names_an_end(row[0])) and not row[0][-1].isdigit():
        return True
    rising = rest == sorted(rest, key=lambda cell: (len(cell), cell))
    distinct = len(set(labels)) == len(labels)
    if distinct and len(rest) > 2 and "0" not in rest[1:] and (rising or len(rest) > 4):
        raise Doubt.of_header(
            f"The first row ({listed(row, 4)}) could name the columns, or be data."
        )
    return False


def _recurs(row: list[str], below: Rows) -> bool:
    """Whether one of its words comes again, as the name of a node would."""
    cells = set(filter(is_word, row))
    return any(not cells.isdisjoint(other) and other != row for other in below)


def _header_in_comment(sheet: Sheet, usual: int, given: bool | None) -> Rows:
    """Many edge lists name their columns in the last comment: ``# source target time``."""
    if given is False or not sheet.comment.strip("#% "):
        return []
    cut = None if sheet.separator == " " else sheet.separator
    cells = [cell.strip() for cell in sheet.comment.lstrip("#% ").split(cut)]
    tight = cut is not None and usual > 2 and f"{cut} " not in sheet.comment
    named = sum(map(words.names_an_end, cells)) >= 2 or (tight and all(map(is_word, cells[1:])))
    named = named or (given is True and bool(cells[0]) and means(words.LABEL, cells[0]))
    return [cells] if len(cells) == usual and named else []


def _without_footnotes(table: Table) -> Table:
    """Footnotes are prose: they hold a colon or five words, or stand apart from the rest."""
    end, footnotes = len(table), []
    for i in range(end - 1, max(end - HEAD_ROWS, 0), -1):
        cells = list(filter(None, table.row(i)))
        labelled = bool(cells) and (cells[0].endswith(":") or ": " in cells[0])
        lone, odd = len(cells) == 1, len(cells) != _filled(table.row(0))
        if cells and not (
            odd and is_word(cells[0]) and (lone or labelled or table.separator == " ")
        ):
            break
        apart = not any(table.row(i - 1)) and table.blank_rows()[:i].sum() < max(i // 2, 2)
        if cells and (labelled or apart or (lone and cells[0].count(" ") > 3)):
            end = i
    if footnotes := list(filter(any, map(table.row, range(end, len(table))))):
        table = table.take(slice(end))
        table.notes += _skipped(footnotes, "below")
    return table


def _under(headers: Rows, table: Table, usual: int) -> Table:
    """Give the table its header, which R writes one cell short."""
    width = len(headers[-1])
    beyond = [column for column in table.columns[width:] if not column.blank.all()]
    if width == usual - 1 and headers[-1][0] and beyond:
        headers, width = [["", *header] for header in headers], usual
    for k, column in reversed(list(enumerate(table.columns))[width:]):
        for i in np.flatnonzero(~column.blank)[:1]:
            raise InputError(
                f"{table.line(i).capitalize()} has {k + 1} cells, where {width} were expected. Put "
                f"names that hold the separator ({table.separator!r}) in quotes, or give "
                f"{option('separator')} or {option('range')}."
            )
    blank = Column(np.zeros(len(table), int), [""])
    table.columns = (table.columns + [blank] * width)[:width]
    *table.upper_headers, table.header = (row + [""] * (width - len(row)) for row in headers)
    return table


def _refuse_ragged(table: Table) -> None:
    """Spaces cannot mark a blank cell, so lines must be of one length, or make a triangle."""
    if not any(column.blank.any() for column in table.columns[-1:]):
        return
    lengths = np.sum([~column.blank for column in table.columns], axis=0)
    rows = np.flatnonzero(lengths)
    short, full = rows[lengths[rows].argmin()], lengths.argmax()
    triangle = len(rows) > 2 and lengths[short] <= 2 and (np.diff(lengths[rows]) == 1).all()
    if lengths[short] < lengths[full] and not triangle:
        raise Doubt(
            f"{table.line(short).capitalize()} has {counted(int(lengths[short]), 'cell')}, but "
            f"{table.line(full)} has {lengths[full]}.",
            {"layout": "lists"},
            ask=True,
            hint="Unless each line is a node and then its partners, give every line the same "
            "fields, and quote names that hold a space.",
        )
