"""Decide whether a table is a matrix or a list of links."""

import re

from edgewise.errors import InputError
from edgewise.io import vocabulary as words
from edgewise.io.cells import is_missing, is_number, spell
from edgewise.io.grid import Grid
from edgewise.io.options import ReadOptions
from edgewise.io.vocabulary import means

_WHOLE = re.compile(r"^\d+\.\d+(e\+\d\d)?$", re.A)
"""Ids may be saved as floats."""
_LONG = 30
"""From this many rows on, a narrow table of numbers is no longer likely to be a matrix."""


def is_matrix(grid: Grid, options: ReadOptions, by: str | None) -> bool:
    """Whether each cell, rather than each line, stands for a pair of nodes."""
    if options.layout:
        return options.layout == "matrix"
    if options.columns or options.weight:
        return False
    aside = {by, *options.exclude}
    used = [k for k in grid.used if grid.title(k) not in aside or not grid.header] or grid.used
    if len(used) < 2:
        raise InputError(
            f"Found only one column, starting with {grid.rows[0][used[0]][:60]!r}. A network needs "
            "a matrix or two names a line. Check separator= (--separator)."
        )
    wordy = [k for k in grid.wordy if k in used]
    weights = [k for k in used if k > max(wordy, default=-1)]
    cornered = bool(grid.header) and not grid.heading(used[0])
    if cornered and wordy[:1] == used[:1] and (len(wordy) < 3 or used[1] not in wordy):
        return True
    if options.rows:
        return len(used) - len(wordy) > 1 or len(wordy) < 2
    if _headings_name_links(grid, used, wordy):
        return False
    if wordy[:1] == used[:1] and used[1] not in wordy:
        return _labels_lead_matrix(grid, used, wordy, by)
    if wordy == used[-1:] and len(used) > 4 and grid.header:
        return len(set(grid.sample(used[-1]))) == len(grid.sample(used[-1]))
    if wordy:
        return len(weights) >= 3 and not any(means(words.WEIGHT, grid.heading(k)) for k in weights)
    if cornered and not _is_indexed_list(grid, used):
        return True
    return _numbers_are_matrix(grid, used[cornered:], options.kind)


def _is_indexed_list(grid: Grid, used: list[int]) -> bool:
    """R and pandas number the lines of a list of links, as they would the rows of a matrix."""
    if not 3 <= len(used) <= 5 or len(grid.rows) < 3 * len(used):
        return False
    ends = [grid.sample(k) for k in used[1:3]]
    return all(map(_are_ids, ends)) and all(end.count("0") < 0.25 * len(end) for end in ends)


def _headings_name_links(grid: Grid, used: list[int], wordy: list[int]) -> bool:
    """Source and target do; so does user, item, rating. Plant, Bee, Fly does not."""
    ends = [k for k in used if words.names_an_end(grid.heading(k))]
    others = [grid.heading(k) for k in used if k not in ends and k not in wordy]
    if len(ends) != 2:
        return False
    if all(k in wordy for k in ends):
        return len(others) < 8
    if not all(k in wordy or _are_ids(list(filter(None, grid.sample(k)))) for k in ends):
        return False
    known = all(means(words.WEIGHT, name) or means(words.DESCRIPTOR, name) for name in others)
    if any(means(words.TARGET, grid.heading(k)) for k in ends):
        return len(others) < 8
    return known and (not wordy or ends[0] in wordy or len(grid.rows) >= _LONG)


def _labels_lead_matrix(grid: Grid, used: list[int], wordy: list[int], by: str | None) -> bool:
    """Names, then numbers. In a list of links the names come again, and the numbers are ids."""
    numbers = len(used) - len(wordy)
    if numbers > 3:
        return True
    labels, second = grid.names([*([grid.find(by)] if by else []), used[0]]), grid.sample(used[1])
    if numbers == 1:
        if grid.header and len(used) == 2 and len(set(labels)) == len(labels):
            raise _ask(2)
        return False
    if len(set(labels)) == len(labels):
        return numbers == 3 or len(wordy) == 1
    return len(wordy) == 1 and (not _are_ids(second) or second.count("0") > 0.3 * len(second))


def _are_ids(cells: list[str]) -> bool:
    return all(cell.isdecimal() or (cell and not is_number(cell)) for cell in cells)


def _numbers_are_matrix(grid: Grid, used: list[int], kind: str | None) -> bool:
    """Only numbers: ids are whole, never missing, and seldom 0."""
    columns = [grid.sample(k) for k in used[:12]]
    count, width = len(columns[0]), len(used)
    ids = [
        [_WHOLE.sub(lambda x: spell(float(x[0])), cell) for cell in column]
        for column in columns[:2]
    ]
    zeros = [sum(not cell.strip("0.,") or is_missing(cell) for cell in c) / count for c in columns]
    one_mode = kind in ("undirected", "directed")
    binary = set(ids[0] + ids[1]) <= {"0", "1"}
    if width == 2:
        if binary and count > 2 and not one_mode and not grid.table.comments:
            raise _ask(width)
        return count == 2 and not all(map(_are_ids, ids))
    if width > 12 or (width > 4 and (count < 20 * width or min(zeros[:2]) > 0.2)):
        return True
    if not all(sum(cell.isdecimal() for cell in column) > 0.9 * count for column in ids):
        return True
    if count == width:
        if binary or columns == [[row[k] for k in used] for row in grid.rows]:
            return True
        if (
            not zeros[2]
            and (kind == "undirected" or not _are_ids(columns[2]))
            and _has_lower(columns)
        ):
            return False
    elif binary or (one_mode and width <= 4):
        return not one_mode
    if any(
        means(words.WEIGHT, grid.heading(k)) or means(words.TIME, grid.heading(k)) for k in used
    ):
        return False
    if width <= 4 and zeros[2] >= 0.2 and (zeros[1] >= 0.2 or count == width):
        return True
    listlike = width <= 4 and count != width and (count >= _LONG or (kind and not zeros[2]))
    if listlike and _could_name_ends(grid.heading(used[0]), grid.heading(used[1])):
        return False
    raise _ask(width)


def _could_name_ends(first: str, second: str) -> bool:
    """As u and v do, or id_a and id_b; two species' names do not."""
    if words.names_an_end(first) or words.names_an_end(second):
        return True
    return max(len(first), len(second)) <= 4 or " " not in first + second


def _has_lower(columns: list[list[str]]) -> bool:
    """Whether a square has a number other than 0 below its diagonal."""
    return any(cell.strip("0.,") for k, column in enumerate(columns) for cell in column[k + 1 :])


def _ask(width: int) -> InputError:
    return InputError(
        f"These {width} columns could be a matrix or a list of links. Give layout='matrix' "
        "(--layout matrix), or layout='edges' and perhaps kind= (--kind)."
    )
