"""The one way from a table to its networks."""

from dataclasses import replace

import numpy as np

from edgewise.errors import Doubt, InputError
from edgewise.notes import option
from edgewise.tables.cells import counts_up
from edgewise.tables.groups import Group
from edgewise.tables.layout import choose_layout
from edgewise.tables.matrix.labels import has_row_names
from edgewise.tables.matrix.weights import read_matrix
from edgewise.tables.options import TableOptions
from edgewise.tables.records.edges import read_edges
from edgewise.tables.records.lists import read_lists
from edgewise.tables.table import Column, Table

_READERS = {"matrix": read_matrix, "edges": read_edges, "lists": read_lists}
_TICKS = {"", "x", "X"}


def interpret(table: Table, options: TableOptions, by: str | None = None) -> list[Group]:
    """The networks in the table: one, unless it is split ``by`` a column."""
    table = _with_ticks_as_ones(replace(table, notes=list(table.notes)))
    numbered = _has_line_numbers(table)
    table = _without_blank_rows(table, table.blank_rows(numbered))
    if not len(table) and not (options.rows and options.columns):
        raise InputError("There are no data, only a header or blank cells.")
    group = table.find(by)
    unwanted = {name.casefold() for name in options.exclude} - {""}
    aside = [k for k in table.used if table.heading(k).casefold() in unwanted]
    aside += [0] if numbered and 0 not in group else []
    if not (table.header or table.header_known or table.ranged or options.rows):
        _doubt_counting_row(table, options)
    layout = choose_layout(table, options, group + table.find(options.survey), aside)
    if layout != "matrix" and options.missing_is("drop"):
        options.refuse(f"drops nodes of a matrix only; here, give {option('exclude')}", "missing")
    groups = _READERS[layout](table, options, group, aside)
    headings = {table.heading(k).casefold() for k in aside}
    for one in groups:
        one.excluded |= {name for name in options.exclude if name.casefold() in headings}
    return groups


def _has_line_numbers(table: Table) -> bool:
    """R and pandas number the lines. Where no other column holds names, these are the names."""
    unnamed = bool(table.header) and not table.heading(0) and not table.columns[0].is_text
    ids = table.columns[0].numbers() if unnamed and table.text_among(table.used) else np.empty(0)
    return len(ids) > 0 and ids[0] in (0, 1) and bool((ids == ids[0] + np.arange(len(ids))).all())


def _doubt_counting_row(table: Table, options: TableOptions) -> None:
    """pandas numbers the columns that have no names. In a list of links, such a line is a link."""
    first = list(filter(None, table.row(0)))
    links = (
        options.layout != "matrix"
        and len(first) <= 4
        and options.kind_as_listed not in (None, "bipartite")
    )
    if len(first) < 3 or links or table.declared.kind or options.layout in ("edges", "lists"):
        return
    if counts_up(first) and first != [*"123"] and (len(first) > 4 or len(table) != len(first)):
        raise Doubt.of_header(f"The numbers on {table.line(0)} could name the columns, or be data.")


def _without_blank_rows(table: Table, blank: np.ndarray) -> Table:
    """With no row names, a blank row is a node if it makes a square, or if blanks are zeros."""
    if not blank.any():
        return table
    filled = table.take(~blank)
    if not len(filled) or filled.text_among(filled.used):
        return filled
    if table.header and (not table.heading(0) or has_row_names(filled, filled.used)):
        return filled
    if len(table) == len(table.columns) or (table.ranged and not table.header):
        return table
    inner = slice(blank.argmin(), len(blank) - blank[::-1].argmin())
    return table.take(inner) if not table.header and _has_blanks_for_zeros(filled) else filled


def _has_blanks_for_zeros(table: Table) -> bool:
    columns = [table.columns[k] for k in table.used]
    return any(x.blank.any() for x in columns) and all(x.numbers().all() for x in columns)


def _with_ticks_as_ones(table: Table) -> Table:
    """A matrix may show presence by an x among blanks."""
    gapped = [k for k in table.used[1:] if table.columns[k].blank.any()]
    if len(table.used) < 3 or not gapped:
        return table
    ticked = [k for k in table.used[1:] if _TICKS.issuperset(table.columns[k].distinct())]
    if len(ticked) < 2:
        return table
    columns = list(table.columns)
    for k in ticked:
        columns[k] = Column(np.where(columns[k].blank, np.nan, 1.0))
    return replace(table, columns=columns)
