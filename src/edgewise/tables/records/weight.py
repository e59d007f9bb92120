"""Which column of a list of links holds the weight."""

import numpy as np

from edgewise.errors import Doubt, InputError, named
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import is_number
from edgewise.tables.options import TableOptions
from edgewise.tables.table import Column, Table

UNIX_TIMES = [(5e8 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
"""From 1985 to 2039, in seconds and their fractions."""
_DATES = [(1900, 2100), (1900_0000, 2100_0000)]


def choose_weight(
    table: Table, free: list[int], ends: list[list[int]], options: TableOptions
) -> int | None:
    """The column of weights; None where each record counts once."""
    if options.weight == "none" or not (free or options.weight):
        return None
    if options.weight:
        if len(found := table.find(options.weight)) > 1:
            raise InputError(f"{named('weight')} takes one column.")
        return found[0]
    if table.declared.positional:
        return free[0]
    numeric = [k for k in free if _holds_numbers(table.columns[k])][:500]
    headed = [k for k in free if table.means(words.WEIGHT, k) and (k in numeric or len(free) == 1)]
    headed = [k for k in headed if table.heading(k).lower() == "weight"] or headed
    if len(headed) == 1 and not _is_trait(table, headed[0], ends, chance=1e-4):
        return headed[0]
    numeric = [k for k in numeric if not (table.header and table.means(words.DESCRIPTOR, k))]
    given, times = bool(options.rows and options.columns), []
    timelike = [k for k in numeric if _may_be_time(table.columns[k])]
    for k in timelike:
        clock = given or len(numeric) > 1 or _rises(table.columns[k])
        if (given and k < max(ends[1])) or (clock and _within(table.columns[k], UNIX_TIMES)):
            table.warn(
                "time", "Took column {name!r} for a time, not a weight.", name=table.title(k)
            )
            times.append(k)
    if not (numeric := list(dict.fromkeys(k for k in headed + numeric if k not in times))[:20]):
        return None
    after = [k for k in numeric if k > max(ends[1]) and not table.means(words.CODE, k)]
    effort = [k for k in after if table.means(words.EFFORT, k) and " of " not in table.heading(k)]
    few = sum(not words.names_an_end(table.heading(k)) for k in free) <= 2
    sole = after == numeric[:1] == numeric and after[0] not in timelike + effort
    if few and sole and not _is_trait(table, after[0], ends, chance=0.05):
        return after[0]
    traits = [k for k in numeric if _is_trait(table, k, ends, chance=1)]
    odd = traits + effort + timelike * (not table.header)
    likely = [k for k in numeric if k in headed + after and k not in odd]
    ways = [{"weight": table.title(k)} for k in dict.fromkeys(likely + numeric)]
    first = likely and (likely[0] in headed or table.is_key(ends[0] + ends[1]))
    ways.insert(min(len(likely), 2) if first else 0, {"weight": "none"})
    what = "a trait of a node" if traits == numeric else "a time, a code or a measurement"
    raise Doubt(f"A weight may be among {table.titles(numeric)}, or only {what}.", *ways, ask=True)


def _is_trait(table: Table, k: int, ends: list[list[int]], chance: float) -> bool:
    """Whether a column is constant for each node at one end, more surely than by this chance."""
    values = table.columns[k].values
    for end in (x for x in ends if (values != values[:1]).any() and table.determines(x[-1], k)):
        agreeing = ((np.bincount(table.columns[k].codes) / len(table)) ** 2).sum()
        if (table.count(ends[0] + ends[1]) - table.count(end)) * np.log(agreeing) < np.log(chance):
            return True
    return False


def _holds_numbers(column: Column) -> bool:
    return not column.is_text and any(map(is_number, column.take(~column.blank).sample()))


def _within(column: Column, spans: list[tuple[float, float]]) -> bool:
    values = column.numbers()
    return len(values) > 0 and any(a <= values.min() and values.max() <= b for a, b in spans)


def _rises(column: Column) -> bool:
    """Whether ten or more numbers never fall, and take five values or more."""
    values = column.numbers()
    rising = len(values) >= 10 and bool((values[1:] >= values[:-1]).all())
    return rising and int(np.count_nonzero(values[1:] > values[:-1])) >= 4


def _may_be_time(column: Column) -> bool:
    return _rises(column) or _within(column, UNIX_TIMES + _DATES)


def is_clock(first: Column, second: Column) -> bool:
    """Contact lists start with a clock, which rises in steps, unlike sorted ids."""
    if first.is_text:
        return False
    if _within(first, UNIX_TIMES + _DATES) and not _within(second, UNIX_TIMES + _DATES):
        return True
    values = first.numbers()
    return values.dtype.kind == "i" and _rises(first) and np.gcd.reduce(values - values[0]) > 1
