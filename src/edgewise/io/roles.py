"""Which columns of a list of links hold the two ends, and which the weight."""

import math
from itertools import pairwise

from edgewise.errors import InputError
from edgewise.io import vocabulary as words
from edgewise.io.cells import is_number
from edgewise.io.grid import Grid
from edgewise.io.options import ReadOptions
from edgewise.io.vocabulary import means


def choose_ends(grid: Grid, free: list[int], options: ReadOptions) -> list[list[int]]:
    """The columns of each end; more than one where names are joined."""
    given = [grid.find_joined(name) if name else None for name in (options.rows, options.columns)]
    if given[0] and given[0] == given[1]:
        raise InputError("rows and columns name the same column; a link needs two ends.")
    if options.weight and options.weight != "none":
        free = [k for k in free if k != grid.find(options.weight)]
    free = [k for k in free if not any(k in columns for columns in given if columns)]
    needed = given.count(None)
    found = iter(_likely_ends(grid, free, needed) if needed else ())
    return [columns or [next(found)] for columns in given]


def _likely_ends(grid: Grid, free: list[int], needed: int) -> list[int]:
    if grid.header:
        free = [k for k in free if grid.heading(k)] or free
    shown = ", ".join(f"{grid.title(k)} ({grid.rows[0][k][:20]!r})" for k in free[:20]) or "none"
    named = [k for k in free if words.names_an_end(grid.heading(k))]
    if len(named) == needed:
        return sorted(named, key=lambda k: means(words.TARGET, grid.heading(k)))
    free = [k for k in free if not means(words.TIME, grid.heading(k))]
    free = [k for k in free if k in grid.wordy or not means(words.WEIGHT, grid.heading(k))]
    wordy = [k for k in free if k in grid.wordy and not _holds_dates(grid.sample(k))]
    if len(free) == needed:
        return free
    if len(wordy) == needed and (grid.header or wordy[0] in free[:2]):
        return wordy
    leading = free[:needed]
    plain = needed < len(free) <= 4 and set(wordy) <= set(leading)
    if plain and not _leads_with_time(grid, free):
        return leading
    raise InputError(
        "Which columns hold the two ends of a link? Give rows= and columns= (--rows, --columns), "
        f"and weight= (--weight) if there is one. The candidates: {shown}."
    )


def _leads_with_time(grid: Grid, free: list[int]) -> bool:
    """Contact lists start with a clock, which rises in steps, unlike sorted ids."""
    cells = grid.sample(free[0])
    if _are_seconds(cells) and not _are_seconds(grid.sample(free[1])):
        return True
    return _looks_like_time(cells, sure=False) and math.gcd(*_whole(cells)) >= 5


def choose_weight(grid: Grid, free: list[int], last_end: int, options: ReadOptions) -> int | None:
    """The column of weights; None where each record counts once."""
    if options.weight:
        return None if options.weight == "none" else grid.find(options.weight)
    named = [k for k in free if means(words.WEIGHT, grid.heading(k))]
    numeric = [k for k in free if k not in grid.wordy and any(map(is_number, grid.sample(k)))]
    named = [k for k in named if k in numeric] or [k for k in named if len(free) == 1]
    if len(named) == 1:
        return named[0]
    if grid.header:
        numeric = [k for k in numeric if not means(words.DESCRIPTOR, grid.heading(k))]
    ends_given = bool(options.rows and options.columns)
    timelike = [k for k in numeric if _looks_like_time(grid.sample(k), sure=False)]
    times = [
        k
        for k in timelike
        if (ends_given and k < last_end)
        or (_are_seconds(grid.sample(k)) and (ends_given or len(numeric) > 1))
        or _looks_like_time(grid.sample(k), sure=True)
    ]
    grid.notes += [f"Took column {grid.title(k)!r} for a time, not a weight." for k in times]
    candidates = [k for k in numeric if k not in times]
    if not candidates:
        return None
    only = candidates[0]
    if len(candidates) == 1 and only not in timelike and only > last_end and len(free) <= 2:
        return only
    raise InputError(
        f"Is there a weight among the columns {grid.titles(candidates)}, or only a time or a "
        f"code? Give weight={grid.title((named or candidates)[0])!r} (--weight) or another of "
        "them, or weight='none' to count each record once."
    )


def _holds_dates(cells: list[str]) -> bool:
    return all(cell[:1].isdigit() and sum(map(cell.count, "-/:")) >= 2 for cell in cells)


def _whole(cells: list[str]) -> list[int]:
    """The whole parts of the cells; none unless all are plain numbers."""
    parts = [cell.partition(".")[0] for cell in cells]
    return list(map(int, parts)) if all(x.isdecimal() and len(x) < 20 for x in parts) else []


def _are_seconds(cells: list[str]) -> bool:
    """Seconds or milliseconds since 1970, for dates from 1985 to 2039."""
    values = _whole(cells)
    return bool(values) and any(
        5e8 * unit <= min(values) and max(values) <= 2.2e9 * unit for unit in (1, 1000)
    )


def _looks_like_time(cells: list[str], *, sure: bool) -> bool:
    """Clock readings, years, dates, or numbers that never fall. Sure: a rising clock."""
    values = _whole(cells)
    if not values:
        return False
    rising = len(values) >= 10 and len(set(values)) > 4 and all(a <= b for a, b in pairwise(values))
    if sure:
        return rising and _are_seconds(cells)
    dated = any(1900 * unit <= min(values) and max(values) <= 2100 * unit for unit in (1, 10_000))
    return rising or dated or _are_seconds(cells)
