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
    if options.rows:
        return len(weights) > 1 or len(wordy) < 2
    if _headings_name_links(grid, used, weights):
        return False
    if len(wordy) >= 2:
        return len(weights) >= 3 and not any(means(words.WEIGHT, grid.heading(k)) for k in weights)
    if wordy and wordy != used[:1]:
        return len(weights) >= 3
    if grid.header and not grid.heading(used[0]):
        return True
    if wordy:
        labels = grid.sample(used[0])
        if len(used) == 2 or len(used) > 4:
            return len(used) > 4
        return len(set(labels)) == len(labels) or not _are_ids(grid.sample(used[1]))
    return _numbers_are_matrix(grid, used, options.kind)


def _headings_name_links(grid: Grid, used: list[int], weights: list[int]) -> bool:
    """Source and target do; so does user, item, rating. Plant, Bee1, Bee2, Bee3 does not."""
    ends = [k for k in used if words.names_an_end(grid.heading(k))]
    if len(ends) != 2 or (len(weights) > 5 and len(grid.wordy) != 2 and len(grid.rows) < _LONG):
        return False
    first, second = map(grid.heading, ends)
    if all(k in grid.wordy for k in ends):
        return len(weights) < 8
    numbered = first[:-1] == second[:-1]
    if numbered:
        others = [grid.heading(k) for k in used if k not in ends]
        return all(h and (means(words.WEIGHT, h) or means(words.TIME, h)) for h in others) and (
            not grid.wordy
        )
    return len(weights) < 8 and all(k in grid.wordy or _are_ids(grid.sample(k)) for k in ends)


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
    if width == 2:
        return count == 2 and not all(map(_are_ids, ids))
    if width > 12 or (width > 4 and (count < 20 * width or max(zeros[:2]) > 0.2)):
        return True
    whole = all(sum(cell.isdecimal() for cell in column) > 0.9 * count for column in ids)
    if not whole or set(ids[0] + ids[1]) <= {"0", "1"}:
        return True
    if count == width and columns == [[row[k] for k in used] for row in grid.rows]:
        return True
    if width <= 4 and count != width and kind in ("undirected", "directed"):
        return False
    if any(
        means(words.WEIGHT, grid.heading(k)) or means(words.TIME, grid.heading(k)) for k in used
    ):
        return False
    if width <= 4 and zeros[2] >= 0.2 and (zeros[1] >= 0.2 or count == width):
        return True
    if width <= 4 and count != width and (count >= _LONG or (kind and not zeros[2])):
        return False
    raise InputError(
        f"These {width} columns of numbers could be a matrix or a list of links. Give "
        "layout='matrix' (--layout matrix), or layout='edges' and perhaps kind= (--kind)."
    )
