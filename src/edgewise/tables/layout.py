"""Is a table a matrix, a list of links, or lists of partners? Where no rule says, try each."""

import re
from itertools import pairwise

import numpy as np

from edgewise.errors import Doubt, InputError, Way
from edgewise.notes import option
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import NO_NAME, are_placeholders, is_number, is_word
from edgewise.tables.matrix.labels import has_row_names, headed_by_ids, is_mirrored, row_ways
from edgewise.tables.options import TableOptions
from edgewise.tables.records.ends import end_ways, named_ends
from edgewise.tables.records.weight import UNIX_TIMES
from edgewise.tables.table import Column, Table
from edgewise.tables.vocabulary import means

_FEWEST_RATINGS = 100
_WIDEST_BARE_LIST = 4
"""Two ends, a weight and a time."""


def choose_layout(table: Table, options: TableOptions, by: list[int], aside: list[int]) -> str:
    """The first rule that applies, in the order of the manual."""
    if options.layout:
        return options.layout
    if options.columns or options.weight or table.declared.positional:
        return "edges"
    used = [k for k in table.used if k not in by + aside]
    if len(used) < 2:
        raise InputError(
            f"Found only one column, starting with {''.join(table.row(0))[:60]!r}. A network needs "
            f"a matrix or two names a line. Check {option('separator')}."
        )
    cornered = bool(table.header) and not table.heading(used[0])
    numbered = cornered and not table.columns[used[0]].is_text
    body = used[numbered:]
    text = table.text_among(body)
    if is_mirrored(table, used) or (cornered and text == used[:1]):
        return "matrix"
    if _headings_name_ends(table, body, text):
        return "edges"
    rows = table.find(options.rows)
    unknown = _unexplained(table, [k for k in body if k not in rows])
    if rows:
        return "matrix" if len(unknown) > bool({*text} - {*rows}) else "edges"
    if not (lists := _list_ways(table, body)):
        layout = _with_names(table, body, text, by) if text else _of_numbers(table, body, options)
        if layout:
            return layout
    gapped = sum(np.mean(table.columns[k].numbers() > 0) < 0.9 for k in unknown[:50])
    edges = end_ways(table, text if gapped > 10 and len(text) > 1 else body) or [
        {"layout": "edges"}
    ]
    matrix = row_ways(table, by, text) if len(unknown) > 1 else []
    matrix += [{"layout": "matrix"}] if len(text) < 2 else []
    headed = table.header and unknown == body and len(body) > 2
    likelier = 2 * gapped > len(unknown[:50]) > 1 or headed
    first, second = (matrix, edges) if likelier else (edges, matrix)
    which = f"columns {table.titles(body):20}" if table.header else f"{len(body):,} columns"
    ways = (*lists, *first[:1], *second[:1], *first[1:], *second[1:])
    raise Doubt(
        f"The {which} leave the layout open.", *ways, ask=len(text) > 2, step=1 + bool(lists)
    )


def _unexplained(table: Table, columns: list[int]) -> list[int]:
    """The columns of numbers whose headings mean neither a weight nor a circumstance."""
    known = (words.WEIGHT, words.DESCRIPTOR, words.EFFORT)
    numbers = (k for k in columns if not table.columns[k].is_text)
    return [k for k in numbers if not (table.header and any(table.means(x, k) for x in known))]


def _headings_name_ends(table: Table, body: list[int], text: list[int]) -> bool:
    """Source and target do; so does user, item, rating. Plant, Bee, Fly does not."""
    if not (ends := named_ends(table, body)):
        return False
    if set(ends) <= set(text) or table.means(words.TARGET, ends[1]):
        return True
    ids = all(k in text or table.columns[k].is_whole for k in ends)
    lone = len(body) == 2 and text == body[:1] and table.is_key(text)
    others = _unexplained(table, [k for k in body if k not in ends])
    return ids and not (lone or others or table.means(words.NUMBERED_SPECIES, ends[0]))


def _list_ways(table: Table, body: list[int]) -> list[Way]:
    """Each node heads one line of its network, and partners of its sort fill it from the left.

    Either the lines differ in length, or headings such as pick1 and pick2 stand above nodes.
    """
    series = [k for k in body[1:] if re.fullmatch(r"\D+\d+", table.heading(k))]
    head, *rest = (table.columns[k] for k in (body[:1] + series if len(series) > 1 else body))
    if len(rest) == 1 and any("," in x and is_number(x) for x in rest[0].labels or ()):
        return [{"layout": "lists"}] if table.header and not head.is_text else []  # as in "1,2"
    if len(rest) < 2 or head.is_text != rest[0].is_text or head.blank.any():
        return []
    if not (head.is_text or all(x.is_whole for x in (head, *rest))):
        return []
    nodes = set(head.cells()) if series else set()
    filled = np.array([_names_a_node(x, zero="0" in nodes or not series) for x in rest])
    if (filled[1:] > filled[:-1]).any() or headed_by_ids(table, body[1:]):
        return []
    steps = np.diff(filled.sum(axis=0))
    ragged = steps.any() and not (steps == 1).all()  # a triangle is a matrix
    rows = zip(*(x.cells() for x in rest), strict=True) if series else ()
    if not (ragged or (series and all(len(nodes.intersection(x)) == len(x) for x in rows))):
        return []
    way: Way = {"layout": "lists"}
    if len(rest) < len(body) - 1:
        way["columns"] = "+".join(table.titles(series))
    if table.is_key(body[:1]):
        return [way]
    splits = table.splitting(body[0], sorted({*body} - {*series})) if series else []
    return [x for k in splits for x in (way | {"by": table.title(k)}, way)]


def _names_a_node(column: Column, *, zero: bool) -> np.ndarray:
    if column.labels is not None:
        return ~column.holds(NO_NAME if zero else {*NO_NAME, "0"})
    return ~column.blank & (zero | (column.values != 0))


def _with_names(table: Table, body: list[int], text: list[int], by: list[int]) -> str | None:
    numbers = [k for k in body if not table.columns[k].is_text]
    measures = [k for k in numbers if not (table.header and table.means(words.DESCRIPTOR, k))]
    after = [k for k in measures if k > text[0]]
    if len(text) > 1:
        if len(measures) < 2 or (not table.header and text == body[:2] and len(measures) == 2):
            return "edges"
        if len(text) == 2 and table.overlap(*text) > 0.5:
            return "edges"
        remarks = table.header and text[1] > measures[-1] and len(_unexplained(table, after)) > 1
        return "matrix" if remarks and table.is_key(by + text[:1]) else None
    if text != body[:1] and not (len(after) > 1 and table.header):
        return "edges" if text == body[1:2] and len(body) <= 3 else None
    names = table.count(by + text)
    ids = bool(after) and table.columns[after[0]].may_be_ids
    if names == len(table):
        return "matrix" if len(numbers) > 1 + (ids and not table.header) else None
    wide = table.header and len(after) > _WIDEST_BARE_LIST
    matrix = (wide or not ids) and 2 * names > len(table)
    return "edges" if len(numbers) == 1 else "matrix" if matrix else None


def _of_numbers(table: Table, body: list[int], options: TableOptions) -> str | None:
    numbered = bool(table.header) and body[0] != table.used[0] and not table.heading(table.used[0])
    columns, width = [table.columns[k] for k in body], len(body)
    if len(table) == len(table.columns) > 2 and any(x.blank.all() for x in table.columns):
        return "matrix"  # a triangle with no diagonal
    if width < 2 or (width > 2 and (has_row_names(table, body) or table.is_adjacency(body))):
        return "matrix"
    kind = options.kind_as_listed or table.declared.kind
    headings = set(filter(is_word, map(table.heading, body)))
    recorded = any(means(x, heading) for heading in headings for x in (words.WEIGHT, words.TIME))
    if width > _WIDEST_BARE_LIST or not (columns[0].is_whole and columns[1].is_whole):
        ids = [x.may_be_ids for x in columns] if len(table) > width and not numbered else []
        return None if recorded or any(map(all, pairwise(ids))) else "matrix"
    square = len(table) == width and columns[-1].is_whole and (numbered or kind != "undirected")
    if recorded or (kind in ("undirected", "directed") and not square):
        return "edges"
    full = all(np.nan_to_num(x.numbers()).all() for x in columns[2:])
    no_ids = width > 2 and not any(x.may_be_ids for x in columns[:2])
    if no_ids or (numbered and (len(table) <= width or not full)):
        return "matrix"
    bare = not table.header or (not numbered and are_placeholders(table.header))
    return "edges" if bare and full and _is_bare_list(columns) else None


def _is_bare_list(columns: list[Column]) -> bool:
    """Two columns of ids, and then nothing, ratings, or what is no count: fractions or Unix times.

    Ratings show by their ids: each user comes back, but never for the same item.
    """
    last, lines = columns[-1], len(columns[0].values)
    if len(columns) == 2:
        return lines == 2 or last.may_be_ids
    if not all(x.is_whole for x in columns[2:]) or last.numbers().min() >= UNIX_TIMES[0][0]:
        return True
    users, items = (x.codes for x in columns[:2])
    if lines <= _FEWEST_RATINGS or 2 * (users.max() + 1) > lines:
        return False
    return bool(np.diff(np.sort(users * lines + items)).all())
