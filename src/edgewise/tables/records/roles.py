"""Which columns of a list of links hold the two ends, and which the weight."""

import numpy as np

from edgewise.errors import InputError, caution
from edgewise.errors import named as option_named
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import is_number
from edgewise.tables.options import TableOptions
from edgewise.tables.surveys import holds_dates
from edgewise.tables.table import Column, Table
from edgewise.tables.vocabulary import means

UNIX_TIMES = [(5e8 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
"""From 1985 to 2039, in seconds and their fractions."""
_DATES = [(1900, 2100), (1900_0000, 2100_0000)]


def choose_ends(table: Table, free: list[int], options: TableOptions) -> list[list[int]]:
    """The columns of each end; more than one where names are joined."""
    given = [table.find(options.rows), table.find(options.columns)]
    if given[0] and given[0] == given[1]:
        raise InputError("rows and columns name the same column; a link needs two ends.")
    taken = given[0] + given[1] + table.find(None if options.weight == "none" else options.weight)
    needed = given.count([])
    found = iter(_ends(table, [k for k in free if k not in taken], needed) if needed else ())
    return [columns or [next(found)] for columns in given]


def _ends(table: Table, free: list[int], needed: int) -> list[int]:
    """By their headings; else the only columns of names; else the first, with no clock before."""
    if table.declared.positional and len(free) >= needed:
        return free[:needed]
    if table.header:
        free = [k for k in free if table.heading(k) or table.columns[k].is_text] or free
    named = [k for k in free if words.names_an_end(table.heading(k))]
    named = named if needed == 1 else words.ends_among({k: table.heading(k) for k in free})
    if len(named) == needed:
        return named
    rest = [k for k in free if not means(words.TIME, table.heading(k))]
    rest = [k for k in rest if not holds_dates(table.columns[k])]
    text = table.text_among(rest)
    rest = [k for k in rest if k in text or not means(words.WEIGHT, table.heading(k))]
    if len(rest) == needed:
        return rest
    if len(text) == needed and (table.header or text[0] in rest[:2]):
        return text
    plain = needed < len(rest) <= 4 and set(text) <= set(rest[:needed])
    if plain and not _is_clock(table.columns[rest[0]], table.columns[rest[1]]):
        return rest[:needed]
    first = table.row(0)
    shown = [f"{table.title(k)} ({first[k][:20]!r})" for k in free[:60]]
    more = f", and {len(free) - 60:,} more" if len(free) > 60 else ""
    raise InputError(
        "Which columns hold the two ends of a link? Give rows= and columns= (--rows, --columns), "
        "and weight= (--weight) if there is one; or layout='lists' if a node is followed by "
        f"several partners. The candidates: {', '.join(shown) or 'none'}{more}."
    )


def choose_weight(
    table: Table, free: list[int], last_end: int, options: TableOptions
) -> int | None:
    """The column of weights; None where each record counts once."""
    if options.weight == "none" or not (free or options.weight):
        return None
    if options.weight:
        if len(found := table.find(options.weight)) > 1:
            raise InputError(f"{option_named('weight')} takes one column.")
        return found[0]
    if table.declared.positional:
        return free[0]
    numeric = [k for k in free if _holds_numbers(table.columns[k])]
    named = [k for k in free if means(words.WEIGHT, table.heading(k))]
    named = [k for k in named if k in numeric or len(free) == 1]
    named = [k for k in named if table.heading(k).lower() == "weight"] or named
    if len(named) == 1:
        return named[0]
    if table.header:
        numeric = [k for k in numeric if not means(words.DESCRIPTOR, table.heading(k))]
    ends_given = bool(options.rows and options.columns)
    timelike = [k for k in numeric if _may_be_time(table.columns[k])]
    times = [
        k
        for k in timelike
        if (ends_given and k < last_end)
        or (
            _within(table.columns[k], UNIX_TIMES)
            and (ends_given or len(numeric) > 1 or _rises(table.columns[k]))
        )
    ]
    text = "Took column {column!r} for a time, not a weight."
    table.notes += [caution("time", text, column=table.title(k)) for k in times]
    candidates = [k for k in numeric if k not in times]
    if not candidates:
        return None
    likely = (named or candidates)[0]
    effort = means(words.EFFORT, table.heading(likely)) and " of " not in table.heading(likely)
    third = likely > last_end and likely not in timelike and not effort
    if len(candidates) == 1 and third and len(free) <= 2:
        return likely
    remedies = [
        "weight='none' (--weight none) to count each record once",
        f"weight={table.title(likely)!r} or another of them",
    ]
    raise InputError(
        f"Is there a weight among the columns {table.titles(candidates)}, or only a time, a code "
        f"or a measurement? Give {', or '.join(remedies[:: -1 if named else 1])}."
    )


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


def _is_clock(first: Column, second: Column) -> bool:
    """Contact lists start with a clock, which rises in steps, unlike sorted ids."""
    if first.is_text:
        return False
    if _within(first, UNIX_TIMES + _DATES) and not _within(second, UNIX_TIMES + _DATES):
        return True
    values = first.numbers()
    return values.dtype.kind == "i" and _rises(first) and np.gcd.reduce(values - values[0]) > 1
