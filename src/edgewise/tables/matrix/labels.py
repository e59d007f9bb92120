"""Which rows and columns of a matrix hold weights, and which hold names or remarks."""

import re
from itertools import dropwhile

from edgewise.errors import Doubt, InputError, Way
from edgewise.notes import option
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import counts_up, is_missing, is_number, is_word
from edgewise.tables.options import TableOptions
from edgewise.tables.table import Table
from edgewise.tables.vocabulary import means


def label_columns(table: Table, options: TableOptions, free: list[int], by: list[int]) -> list[int]:
    """The columns that name the rows."""
    if options.rows:
        return table.find(options.rows)
    last = max((k for k in free if not table.columns[k].is_text), default=-1)
    text = [k for k in table.text_among(free) if k < last]
    if table.header and not table.heading(free[0]) and text[:1] != free[1:2]:
        return free[:1]
    if len(text) > 1 and text[1] == free[free.index(text[0]) + 1]:
        raise Doubt(
            f"Several columns hold names: {table.titles(text)}.", *row_ways(table, by, text)
        )
    if text:
        return text[:1]
    if has_row_names(table, free):
        name = table.title(free[0])
        table.warn("numbers_as_names", "Took the numbers in column {name!r} for names.", name=name)
        return free[:1]
    return []


def row_ways(table: Table, by: list[int], text: list[int]) -> list[Way]:
    """The columns that may name the rows, those with most names first; and what may split them."""
    headed = {k for k in text[:12] if words.mentions(words.NODES, table.heading(k))}
    ranked = sorted(text[:12], key=lambda k: (k not in headed, -table.count([k])))
    joined = [[k, k + 1] for k in text[:12] if k + 1 in text and not table.is_key([*by, k + 1])]
    named = [x for x in joined if table.means(words.GENUS, x[0])] + [[k] for k in ranked[:2]]
    named += [x for x in joined[:1] if table.is_key(by + x)]
    ways: list[Way] = [{"rows": "+".join(table.titles(x))} for x in named]
    splits = table.splitting(ranked[0], table.used[: max(text)]) if text and not by else []
    return ways[:1] + [ways[0] | {"by": table.title(k)} for k in splits] + ways[1:]


def is_mirrored(table: Table, columns: list[int]) -> bool:
    """Whether the first column holds the headings of the others."""
    square = bool(table.header) and len(columns) - 1 == len(table)
    return square and set(table.columns[columns[0]].cells()) == set(map(table.heading, columns[1:]))


def has_row_names(table: Table, columns: list[int]) -> bool:
    """Whether the first column's numbers are names, by the headings or their leading zeros."""
    if is_mirrored(table, columns):
        return True
    heading, first = table.heading(columns[0]), table.columns[columns[0]]
    labelled = means(words.LABEL, re.split(r"[/\\]", heading)[0]) and not heading[-1:].isdigit()
    above_ids = is_word(heading) and headed_by_ids(table, columns[1:])
    if (heading and labelled) or above_ids or (table.indexed and columns[0] == 0):
        return table.is_key(columns[:1])
    if not (first.verbatim or first.labels) or not first.is_whole:
        return False
    cells = (table.columns[k].as_text().distinct() for k in columns[:2])
    padded = [any(re.fullmatch(r"0\d+", cell) for cell in column) for column in cells]
    return padded == [True, False] and table.is_key(columns[:1])


def headed_by_ids(table: Table, columns: list[int]) -> bool:
    """Whether numbers head these columns, but for a total at the end."""
    return all(is_number(table.heading(k)) for k in columns[:-1] or columns)


def weight_columns(
    table: Table, options: TableOptions, free: list[int], labels: list[int], row_names: set[str]
) -> list[int]:
    """The columns of numbers, without those before and after them that describe the rows."""
    nodes = {*options.keep, *row_names}

    def describes(k: int) -> bool:
        known = bool(labels) and len(table.heading(k)) > 1 and table.means(words.DESCRIPTOR, k)
        worded = bool(table.header) and table.columns[k].is_text
        return table.heading(k) not in nodes and (known or worded)

    columns = [k for k in free if k not in labels]
    if labels and min(labels) < free[-1]:
        columns = [k for k in columns if k > min(labels)]
    columns = list(dropwhile(describes, list(dropwhile(describes, columns))[::-1]))[::-1]
    if not columns:
        mend = f"{option('rows')} and {option('columns')}"
        raise InputError(f"No column of weights is left. For a list of links, give {mend}.")
    if not (table.ranged or table.title(columns[0]) in nodes):
        named = labels and (table.heading(labels[0]) or not counts_up(table.joined(labels).cells()))
        _doubt_ids(table, columns, bool(named))
    if not options.layout:
        _doubt_headings([table.heading(k) for k in columns], nodes)
    if not table.header and not labels and any(table.columns[k].blank.any() for k in columns):
        whole = table.ranged or len(table) == len(table.columns)
        span = range(len(table.columns)) if whole else range(columns[0], columns[-1] + 1)
        if whole or all(table.columns[k].numbers().all() for k in columns):
            return sorted({*span} - {*table.used} | {*columns})  # blank ones are nodes
    return columns


def _doubt_ids(table: Table, columns: list[int], labelled: bool) -> None:
    """Distinct whole numbers before the weights may be ids: after names, only if they rise."""
    first, title = table.columns[columns[0]], table.title(columns[0])
    if len(columns) < 2 or len(table) < (5 if labelled else 3 - bool(table.header)):
        return
    if first.is_text or not (first.is_whole and table.is_key(columns[:1])):
        return
    ids, known = first.numbers(), means(words.EFFORT, title) or means(words.TOTAL, title)
    may_be = (ids[1:] > ids[:-1]).all() or (not labelled and (ids > 0).all())
    if may_be and not known and not any(map(table.is_adjacency, (columns, table.used))):
        cause = f"The numbers in column {title!r} could name the rows, or be weights."
        raise Doubt(cause, {"exclude" if labelled else "rows": title}, {"keep": title}, ask=True)


def _doubt_headings(headings: list[str], nodes: set[str]) -> None:
    """A heading such as N, count or year among the nodes suggests records, or a stacked table."""
    known = (words.EFFORT, words.TOTAL)
    names = [x for x in headings if is_word(x) and x not in nodes]
    counts = [x for x in names if means(words.WEIGHT, x) and not any(means(y, x) for y in known)]
    counts = counts if len(counts) == 1 and sum(len(x) == 1 for x in headings) < 2 else []
    places = [x for x in names if len(x) > 1 and means(words.DESCRIPTOR, x)]
    for name in counts or (places if 2 * len(places) < len(headings) else []):
        like = "a count" if counts else "a time, place or id"
        records = [{"weight": name}] if counts else []
        raise Doubt.of_node(name, f"Column {name!r} is named like {like}, not a node.", *records)


def has_serial_row(table: Table, columns: list[int]) -> bool:
    """Species are often numbered too, in a row and a column that cross at '#' or 'no.'."""
    corner = table.row(0)[columns[0]]
    serial = not is_missing(corner) and means(words.SERIAL, corner)
    return serial and len(table) > 1 and not table.means(words.EFFORT, columns[0])
