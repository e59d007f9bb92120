"""Find the body of a table, and its header, among titles, footnotes and blank space."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from edgewise.errors import InputError
from edgewise.io import vocabulary as words
from edgewise.io.cells import is_missing, is_number, is_spoilt, is_word
from edgewise.io.options import ReadOptions
from edgewise.io.table import HEAD_ROWS, Table, find, listed
from edgewise.io.vocabulary import means
from edgewise.text import counted

_SAMPLE = 200


@dataclass
class Grid:
    """A table's rows of data, all of one width, under at most one header."""

    table: Table
    rows: list[list[str]]
    lines: list[int]
    header: list[str] | None
    upper_headers: list[list[str]]
    used: list[int]
    """The columns that hold anything."""
    short: dict[int, int]
    """For each line that had to be padded, the cells that it had."""
    notes: list[str]

    @property
    def width(self) -> int:
        return len(self.header or self.rows[0])

    @cached_property
    def wordy(self) -> list[int]:
        """The columns that hold mostly words."""
        return [k for k in self.used if _is_wordy(self.sample(k, _SAMPLE))]

    def sample(self, column: int, most: int = HEAD_ROWS) -> list[str]:
        return [row[column] for row in self.rows[:most]]

    def heading(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def title(self, column: int) -> str:
        """What a user would type to choose this column."""
        return self.heading(column) or str(column + 1)

    def titles(self, columns: list[int]) -> str:
        return listed(map(self.title, columns), 20)

    def find(self, wanted: str) -> int:
        return find(wanted, self.header or [""] * self.width, "column")

    def find_joined(self, wanted: str) -> list[int]:
        """The one column asked for, or the several in 'genus+species'."""
        pieces = [wanted] if wanted in (self.header or ()) else wanted.split("+")
        return [self.find(piece.strip()) for piece in pieces]

    def names(self, columns: list[int]) -> list[str]:
        """Each row's cells in these columns, joined."""
        if len(columns) == 1:
            return self.sample(columns[0], len(self.rows))
        return [" ".join(filter(None, (row[k] for k in columns))) for row in self.rows]


def _is_wordy(cells: list[str]) -> bool:
    filled = {x: n for x, n in Counter(cells).items() if not is_missing(x) and not is_spoilt(x)}
    return 2 * sum(n for cell, n in filled.items() if not is_number(cell)) > sum(filled.values())


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def find_grid(table: Table, options: ReadOptions, by: str | None = None) -> Grid:
    """Set the header and the body apart from all else."""
    kept = [k for k, row in enumerate(table.rows) if any(row)]
    rows, lines = [table.rows[k] for k in kept], [table.lines[k] for k in kept]
    if not rows:
        raise InputError("There are no data, only comments or blank cells.")
    lengths = Counter(map(len, rows[:HEAD_ROWS]))
    usual = max(lengths, key=lambda n: (lengths[n], n == len(rows[-1]), n))
    given = table.header if options.header is None else options.header
    if table.header is None:
        end = len(rows) if table.bulk else _end_of_body(rows, lines, usual)
        chosen = (options.rows, options.columns, options.weight, by)
        asked = {name.casefold() for name in chosen if name and not name.isdecimal()}
        heads, start = _split_top(rows[:end], usual, given, asked - {"none"})
    else:
        heads, start, end = [0] if given else [], int(bool(given)), len(rows)
    notes = [
        f"Skipped {counted(len(skipped), 'line')} {where} the table: {listed(skipped, 2)}."
        for where, span in (("above", range(start)), ("below", range(end, len(rows))))
        if (skipped := [" ".join(filter(None, rows[k])) for k in span if k not in heads])
    ]
    headers = [rows[k] for k in heads] or _header_in_comment(table, usual, given)
    grid = _squared(table, rows[start:end], lines[start:end], headers, usual)
    grid.notes += notes
    return grid


def _end_of_body(rows: list[list[str]], lines: list[int], usual: int) -> int:
    """Footnotes are prose, or stand apart from a table that has no other gaps."""
    end = len(rows)
    while end > 2 and _is_prose(rows[end - 1], usual):
        end -= 1
    spaced = end > 1 and lines[end - 1] - lines[end - 2] > 1
    for k in range(end, len(rows)):
        text = " ".join(filter(None, rows[k]))
        if (lines[k] - lines[k - 1] > 1 and not spaced) or ":" in text or text.count(" ") > 3:
            return k
    return len(rows)


def _is_prose(row: list[str], usual: int) -> bool:
    first = next(filter(None, row))
    if _filled(row) == 1:
        return usual > 1 and is_word(first)
    return len(row) != usual and is_word(first) and is_word(row[1])


def _split_top(
    rows: list[list[str]], usual: int, given: bool | None, asked: set[str]
) -> tuple[list[int], int]:
    """The indices of the header rows, and of the first row of data."""
    top = rows[:HEAD_ROWS]
    for k, row in enumerate(top):
        if (
            asked
            and given is not False
            and _filled(row) > 1
            and asked & {c.casefold() for c in row}
        ):
            return [k], k + 1
    first = 0
    while first < len(top) - 1 and _is_title(top[first], top[first + 1], usual):
        if is_number(top[first][-1]) and _is_odd_record(top[first], top[first + 1 :], 2):
            break
        first += 1
    if given is False:
        return [], first
    below = [row for row in top[first + 1 :][:_SAMPLE] if len(row) >= usual]
    lower = [[row[k] for row in below[len(below) // 3 :]] for k in range(usual)]
    numeric = [k for k, cells in enumerate(lower) if not _is_wordy(cells)]
    if not any(is_number(cell) for k in numeric for cell in lower[k]):
        numeric = []
    start, heads = first, []
    for k in range(first, min(len(top), first + 12)):
        row = [""] * (usual - len(top[k])) + top[k]
        cells = [row[j] for j in numeric]
        if not given and _is_odd_record(top[k], below, usual - len(numeric)):
            break
        if _filled(top[k]) > 1 and sum(map(is_word, cells)) > sum(map(is_number, cells)):
            heads.append(k)
            start = k + 1
        elif any(map(is_number, cells)) or not numeric:
            break
    if heads:
        fullest = max(_filled(top[k]) for k in heads if len(top[k]) <= len(top[heads[-1]]) + 1)
        last = max(k for k in heads if 2 * _filled(top[k]) > fullest or k == heads[0])
        heads = [k for k in heads if k <= last and len(top[k]) == len(top[last])]
        return heads, start + (len(heads) > 1 and _names_the_index(top[start:][:_SAMPLE]))
    if given or _is_header(top[first], top[first + 1 :], usual):
        return [first], first + 1
    return [], first


def _names_the_index(body: list[list[str]]) -> bool:
    """Under several headers, pandas gives the heading of the row names a line of its own."""
    return len(body) > 1 and not any(body[0][1:]) and all(all(row[1:]) for row in body[1:])


def _is_odd_record(row: list[str], below: list[list[str]], name_columns: int) -> bool:
    """A first link with a bad weight or a field too few is no heading: its names come again."""
    if name_columns < 2 or len(row) > 5 or not row[0] or any(map(words.names_an_end, row)):
        return False
    return _recurs(list(filter(is_word, row)), [other for other in below if other != row])


def _is_title(row: list[str], following: list[str], usual: int) -> bool:
    if not is_word(next(filter(None, row))):
        return False
    if _filled(row) == 1:
        return not (usual == 2 and len(row) == 2 and not row[0])
    if len(row) == usual - 1:  # R's short header, unless the real header follows
        return not any(map(is_number, following)) and all(map(is_word, following[1:]))
    return len(row) != usual and any(map(is_word, row[1:]))


def _is_header(row: list[str], below: list[list[str]], usual: int) -> bool:
    """Whether a row is a header, though it is no wordier than the rows below it."""
    rest = [cell for cell in row[1:] if cell]
    stacked = row[-1] == "0" and (row[0] == "level_0" or not row[0][-1:].isdigit())  # by pandas
    named = row[:-1] if stacked else row
    if sum(map(words.names_an_end, named)) >= 2 and not any(map(is_number, named)):
        return not _recurs(named, below)
    labels = [other[0] for other in below]
    if row == ["0", "1", "2"][: len(row)] and len(below) > 2 and all(map(is_word, labels)):
        return True
    if not row[0] and len(rest) >= max(usual - 1, 1) and all(labels):
        zeros = any("0" in other for other in below)
        if zeros or len(set(rest)) == len(rest) or any(map(is_word, labels)):
            return len(set(labels)) == len(labels) or any(map(is_word, labels))
    if not row[0] or not rest or len(set(rest)) < len(rest) or not below:
        return False
    if len(row) == usual - 1 and all(len(other) == usual for other in below):
        return len(set(labels)) == len(labels) and usual > 2 and all(map(is_word, labels))
    if not all(cell.isdecimal() and len(cell) < 19 for cell in rest):
        return any(means(words.LABEL, c) for c in row if is_word(c)) and not _recurs(row, below)
    if len(rest) > 2 and rest == labels:
        return True
    if not is_word(row[0]) or len(set(labels)) < len(labels) or len(rest) < 2:
        return False
    if means(words.LABEL, row[0]) and not row[0][-1].isdigit():
        return True
    rising = all(int(a) < int(b) for a, b in pairwise(rest))
    if len(rest) > 2 and "0" not in rest[1:] and (rising or len(rest) > 4):
        raise InputError(
            f"The first row ({listed(row, 4)}) could be numbers that name the columns, or data. "
            "Give header=True (--header) or header=False (--no-header)."
        )
    return False


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    cells = set(filter(None, row))
    return any(not cells.isdisjoint(other) and other != row for other in below)


def _header_in_comment(table: Table, usual: int, given: bool | None) -> list[list[str]]:
    """Many edge lists name their columns in the last comment: ``# source target time``."""
    if given is False or not table.comments:
        return []
    cut = None if table.separator == " " else table.separator
    cells = [cell.strip() for cell in table.comments[-1].lstrip("#% ").split(cut)]
    tight = cut is not None and usual > 2 and f"{cut} " not in table.comments[-1]
    named = sum(map(words.names_an_end, cells)) >= 2 or (tight and all(map(is_word, cells[1:])))
    return [cells] if len(cells) == usual and named else []


def _squared(
    table: Table, rows: list[list[str]], lines: list[int], headers: list[list[str]], usual: int
) -> Grid:
    """Pad the rows to one width, and see which columns are in use."""
    if not rows:
        raise InputError("There is a header, but no data below it.")
    width = max(map(len, rows))
    if headers:
        longest = max(len(row) for row in rows if row[-1]) if any(r[-1] for r in rows) else 0
        if len(headers[-1]) == usual - 1 and headers[-1][0] and longest >= usual:
            headers = [["", *header] for header in headers]
        _check_overhang(table, rows, lines, len(headers[-1]))
        width = max(width, len(headers[-1]))
    if width * len(rows) > 10**6 + 4 * sum(map(len, rows)):
        _check_overhang(table, rows, lines, usual)
        raise InputError("Most lines are far shorter than the header. Check the separator.")
    short = {line: len(row) for line, row in zip(lines, rows, strict=True) if len(row) < width}
    rows = [row + [""] * (width - len(row)) for row in rows] if short else rows
    headers = [header + [""] * (width - len(header)) for header in headers]
    header = headers[-1] if headers else None
    used = [k for k in range(width) if (header and header[k]) or any(row[k] for row in rows)]
    return Grid(table, rows, lines, header, headers[:-1], used, short, [])


def _check_overhang(table: Table, rows: list[list[str]], lines: list[int], width: int) -> None:
    for line, row in zip(lines, rows, strict=True):
        if len(row) > width and any(row[width:]):
            raise InputError(
                f"Line {line} has {len(row)} cells, where {width} were expected. Put names that "
                f"hold the separator ({table.separator!r}) in quotes, or give separator= "
                "(--separator) or range= (--range)."
            )
