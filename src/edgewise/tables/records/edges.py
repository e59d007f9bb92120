"""Tables with one link, or one observation of a link, on each line."""

from dataclasses import replace

import numpy as np

from edgewise.errors import Doubt, InputError, caution
from edgewise.notes import Note
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import NO_NAME, as_weights, is_word
from edgewise.tables.groups import Group, with_headings
from edgewise.tables.options import TableOptions
from edgewise.tables.records.ends import choose_ends
from edgewise.tables.records.links import Links, check_first_line, encode, networks_of
from edgewise.tables.records.lists import refuse_lists_in_cells
from edgewise.tables.records.weight import choose_weight
from edgewise.tables.table import Declaration, Names, Table
from edgewise.tables.vocabulary import means

_SUBTOTALS = {"Total", "TOTAL", "Subtotal"}


def read_edges(table: Table, options: TableOptions, by: list[int], aside: list[int]) -> list[Group]:
    """The network in the table, or one for each value in the columns ``by``."""
    free = sorted({*table.used} - {*by, *aside, *table.find(options.survey)})
    ends = choose_ends(table, free, options)
    free = [k for k in free if k not in ends[0] + ends[1]]
    weight = choose_weight(table, free, ends, options)
    others = [k for k in free + aside if k != weight]
    table = _without_total(_without_repeated_header(table, ends), ends)
    links = _links(table, ends, weight, options)
    if weight is None:
        check_first_line(table, [end[0] for end in ends], links)
    table.declared = _with_kind_of_headings(table, ends, others)
    table.notes += _describe(table, ends, weight, others, options)
    unused, gaps = [k for k in others if k not in aside], None
    if options.missing == "unknown" and weight is not None:
        gaps = np.isnan(table.numbers([weight], options.decimal)[0])
    groups = networks_of(links, table, options, by, others, unused, gaps=gaps)
    return with_headings(groups, table, *ends)


def _without_repeated_header(table: Table, ends: list[list[int]]) -> Table:
    """Files that were joined end to end repeat it."""
    first, second = (table.columns[end[0]].holds({table.heading(end[0])} - {""}) for end in ends)
    if (again := first & second).any() and is_word(table.heading(ends[0][0])):
        table = table.take(~again)
        text = "Skipped {lines:# repeat} of the header."
        table.notes.append(Note("header_repeated", text, lines=int(again.sum())))
    return table


def _without_total(table: Table, ends: list[list[int]]) -> Table:
    if len(table) < 3:
        return table
    columns = [table.columns[end[0]] for end in ends]
    names = {column.cells([-1])[0] for column in columns} - {""}
    names = names or {*filter(is_word, table.row(-1))}
    if not names or not all(means(words.TOTAL, name) for name in names):
        return table
    if any(column.holds(names)[:-1].any() for column in columns):
        return table
    table.warn("totals", "Left out {line}, which holds a total.", line=table.line(-1))
    return table.take(slice(-1))


def _links(table: Table, ends: list[list[int]], weight: int | None, options: TableOptions) -> Links:
    columns = [table.joined(end) for end in ends]
    for x in (x for x in columns if x.values.dtype.kind == "f" and not x.verbatim):
        if (np.abs(x.values) >= 2**53).any():
            raise InputError("Some ids are too long for floats to hold. Keep them as text.")
    codes, labels = encode(columns)
    linked = np.ones(len(table), bool)
    odd = {*NO_NAME, *_SUBTOTALS}.intersection(labels or ()) - set(options.keep)
    for name in sorted(odd & _SUBTOTALS - set(options.exclude)) if weight is not None else ():
        if any(column.holds({name}).any() for column in columns):
            raise Doubt.of_node(name, f"Some records name {name!r}, as subtotals do.")
    if labels and not options.layout:
        refuse_lists_in_cells(labels)
    for k, column in enumerate(columns if odd else ()):
        absent = column.holds(odd - _SUBTOTALS - set(options.exclude))
        if absent.any() and not options.missing_is("zero"):
            name, place = column.cells(absent)[0], table.place(int(absent.argmax()), ends[k][0])
            cause = f"The name in {place} is {repr(name) if name else 'blank'}."
            ways = [{"missing": "zero"}, {"keep": name}][: 1 + bool(name)]
            raise Doubt(cause, *ways, ask=True, step=2, hint="A missing name makes no link.")
        codes[k], linked = np.where(absent, -1, codes[k]), linked & ~absent
    if not linked.all():
        text = "Made no link of {records:# record} with a blank name or NA."
        table.notes.append(Note("missing_names", text, records=int((~linked).sum())))
    weights = None if weight is None else _weights(table, weight, linked, options)
    return Links(codes[0], codes[1], weights, labels)


def _weights(table: Table, column: int, linked: np.ndarray, options: TableOptions) -> np.ndarray:
    (values,) = table.numbers([column], options.decimal)
    if values.dtype.kind != "f":
        return values
    return as_weights(
        values if linked.all() else np.where(linked, values, 0),
        lambda i: (table.columns[column].cells([i])[0], table.place(i, column)),
        options.missing_is("zero"),
        table.notes,
    )


def _describe(
    table: Table, ends: list[list[int]], weight: int | None, others: list[int], given: TableOptions
) -> list[Note]:
    """Which columns were used. That is a guess unless the user or the headings chose them."""
    text = "Skipped a line above the header: {cells:3}."
    notes = [caution("lines_skipped", text, cells=Names(x)) for x in table.upper_headers]
    others = [k for k in others if k or table.heading(k) or not table.header]  # line numbers
    plain = weight is None or means(words.WEIGHT, table.heading(weight))
    if plain and not others:
        return notes
    first, second = ("+".join(table.titles(end)) for end in ends)
    headed = all(words.names_an_end(table.heading(end[0])) for end in ends)
    sure = (plain or given.weight) and (headed or given.columns or not others)
    text = "Linked column {rows!r} to {columns!r}, "
    text += "each record counting 1" if weight is None else "weighted by {weight!r}"
    text += "; did not use {unused:60}." if others else "."
    used = {"rows": first, "columns": second, "weight": weight is not None and table.title(weight)}
    return [*notes, Note("columns", text, warning=not sure, unused=table.titles(others), **used)]


def _with_kind_of_headings(table: Table, ends: list[list[int]], others: list[int]) -> Declaration:
    """Headings such as user and item give the kind, as does Gephi's Type column."""
    declared = table.declared
    if declared.kind:
        return declared
    if words.name_two_sides(*(table.heading(end[0]) for end in ends)):
        return replace(declared, kind="bipartite")
    for k in (k for k in others if table.heading(k).lower() == "type"):
        values = {cell.lower() for cell in table.columns[k].distinct()}
        if values in ({"directed"}, {"undirected"}):
            return replace(declared, kind=values.pop())
    directed = any(table.means(words.DIRECTED, end[0]) for end in ends)
    return replace(declared, if_open="directed") if directed else declared
