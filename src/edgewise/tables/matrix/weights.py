"""From the cells of a matrix to weights: gaps, triangles, effort and stacked networks."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from edgewise.convert import NO_LOOPS, Parts, has_infinite_diagonal
from edgewise.errors import Doubt, InputError, caution
from edgewise.notes import Note, option
from edgewise.tables import vocabulary as words
from edgewise.tables.adjust import keep_nodes
from edgewise.tables.cells import (
    are_placeholders,
    counts_up,
    is_infinite,
    is_word,
    narrowed,
    whole_ids,
)
from edgewise.tables.groups import Group, split, with_headings
from edgewise.tables.kind import MIRRORED, settle_kind
from edgewise.tables.matrix.labels import has_serial_row, label_columns, weight_columns
from edgewise.tables.matrix.margins import find_margins, has_sums_on_both_edges
from edgewise.tables.matrix.names import match_names, same_nodes
from edgewise.tables.nodes import with_effort
from edgewise.tables.options import TableOptions
from edgewise.tables.pair_list import with_unknown
from edgewise.tables.records.links import Links, from_links
from edgewise.tables.surveys import offer_surveys, surveys_in
from edgewise.tables.table import Column, Declaration, Names, Table, listed, shared_codes, sharing
from edgewise.tables.vocabulary import means


@dataclass
class _Block:
    """Numbers, with the rows and columns of the table that they came from."""

    table: Table
    values: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    row_names: list[str]
    column_names: list[str]
    effort: list[dict[str, np.ndarray]] = field(default_factory=lambda: [{}, {}])
    """Values for each row, and for each column."""

    def take(self, rows: np.ndarray, columns: np.ndarray) -> _Block:
        """The part at these rising indices."""
        if (len(rows), len(columns)) == self.values.shape:
            return self
        sides = list(zip(self.effort, (rows, columns), strict=True))
        return _Block(
            self.table,
            self.values[rows][:, columns],
            self.rows[rows],
            self.columns[columns],
            self.row_names and [self.row_names[k] for k in rows],
            self.column_names and [self.column_names[k] for k in columns],
            [{name: x[kept] for name, x in effort.items()} for effort, kept in sides],
        )

    def cell(self, i: int, j: int) -> str:
        return self.table.columns[self.columns[j]].cells([self.rows[i]])[0]

    def place(self, i: int, j: int) -> str:
        address = self.table.place(self.rows[i], int(self.columns[j]))
        names = [side[k] for side, k in ((self.row_names, i), (self.column_names, j)) if side]
        return address + (f", at {listed(names)}," if any(names) else "")


def read_matrix(
    table: Table, options: TableOptions, by: list[int], aside: list[int]
) -> list[Group]:
    """The matrix in the table, or one for each value in the columns ``by``."""
    options.refuse("applies to a list of links, not to a matrix", "columns", "weight")
    dated = table.find(options.survey)
    free = [k for k in table.used if k not in by + aside + dated]
    if not free:
        raise InputError("No column of weights is left.")
    labels = label_columns(table, options, free, by + dated)
    names = table.joined(labels).as_names().cells() if labels else []
    taken = {*names, *table.header} if table.header else set(names)
    placed = {k: x for x in options.exclude if x not in taken for k in free if str(k + 1) == x}
    free = [k for k in free if k not in placed] or free
    columns = weight_columns(table, options, free, labels, set(names))
    gone = _excluded_rows(table, options, names, [*filter(table.heading, aside), *placed])
    if table.header and labels and len(columns) > 1 and has_serial_row(table, columns):
        table.warn("lines_skipped", "Left out {at}, which numbers the columns.", at=table.line(0))
        columns, gone = columns[1:], gone | {0}
    others = sorted(set(table.used) - {*labels, *by, *dated, *columns})
    if others:
        text = f"Left out column{'s' * (len(others) > 1)} {{names:60}}."
        unasked = not {*aside, *placed}.issuperset(others)
        table.notes.append(Note("unused", text, warning=unasked, names=table.titles(others)))
    table.notes += offer_surveys(table, options, others) if options.rows else []
    values = np.array(table.numbers(columns, options.decimal)).T
    headings = _column_names(table, columns, names)
    block = _Block(table, values, np.arange(len(table)), np.array(columns), names, headings)
    rows = np.array([i for i in range(len(table)) if i not in gone], int)
    block = _without_margins(block.take(rows, np.arange(len(columns))), options)
    numbered = len(labels) == 1 and not table.heading(labels[0]) and counts_up(names)
    pooled = bool(options.rows and (others or by))

    def build(members: np.ndarray) -> Parts:
        own, notes = _own_columns(block, members) if by else (block, [])
        if dated:
            return _by_survey(own, options, table.notes + notes)
        return _to_parts(own, options, table.notes + notes, pooled, numbered)

    groups = split(table.take(block.rows), by, others, build) if by else [Group(build(rows))]
    if labels and (options.rows or words.names_an_end(table.heading(labels[0]))):
        groups = with_headings(groups, table, labels, [])  # other corners may hold a title
    found = {*placed.values(), *(set(options.exclude) & set(names))}
    return [replace(group, excluded=set(found)) for group in groups]


def _excluded_rows(
    table: Table, options: TableOptions, names: list[str], columns: list[int]
) -> set[int]:
    """Rows named in ``exclude``, and in a one-mode matrix those of the excluded columns."""
    unwanted = {*options.exclude, *filter(is_word, map(table.heading, columns))}
    gone = {i for i, name in enumerate(names) if name in unwanted}
    if not names and columns and len(table) == len(table.used) and options.kind != "bipartite":
        cells = np.array([table.columns[k].cells() for k in table.used])
        if options.kind_as_listed or np.array_equal(cells, cells.T):
            gone = set(map(table.used.index, columns))
    if gone:
        shown = Names(dict.fromkeys(names[i] if names else i + 1 for i in sorted(gone)))
        text = f"Left out row{'s' * (len(shown) > 1)} {{names}}."
        table.notes.append(Note("excluded", text, names=shown))
    return gone


def _column_names(table: Table, columns: list[int], row_names: list[str]) -> list[str]:
    """The header; with several, as for genus and species, those that name every column."""
    if not table.header:
        return []
    names = whole_ids([table.header[k] for k in columns])
    joinable = set(names).isdisjoint(row_names) and table.separator != " "
    full = [x for x in table.upper_headers if joinable and all(x[k] for k in columns)]
    if unused := [" ".join(filter(None, x)) for x in table.upper_headers if x not in full]:
        table.warn("lines_skipped", "Did not use the upper headings {text:3}.", text=Names(unused))
    if full:
        table.warn("headers_joined", "Joined {lines} lines of headings.", lines=len(full) + 1)
    return [
        " ".join([*(x[k] for x in full), name]) if full and not means(words.TOTAL, name) else name
        for k, name in zip(columns, names, strict=True)
    ]


def _without_margins(block: _Block, options: TableOptions) -> _Block:
    """Totals go, and effort is set aside. What is left must have names, if anything has."""
    table, names = block.table, (block.row_names, block.column_names)
    nodes, effort, notes = find_margins(block.values, names, options.keep)
    table.notes += notes
    for axis, lines in enumerate(effort):
        cells = np.moveaxis(block.values, axis, 0)[lines]
        cells = np.where(np.isfinite(cells), cells, np.nan)
        titles = [names[axis][k].strip('"') for k in lines]
        block.effort[1 - axis] = dict(zip(titles, cells, strict=True))
    block = block.take(*map(np.flatnonzero, nodes))
    _refuse_text(block)
    rows, columns = block.row_names, block.column_names
    if "" in rows or "" in columns:
        place = table.line(block.rows[rows.index("")]) if "" in rows else ""
        place = place or f"column {block.columns[columns.index('')] + 1}"
        raise InputError(
            f"{place.capitalize()} has no name, though others have. Name it, or leave it out with "
            f"{option('range')} or {option('exclude')}."
        )
    if not (rows or columns or table.ranged) and has_sums_on_both_edges(block.values):
        first, *last = (table.address(block.rows[k], block.columns[k]) for k in (0, -2, -1))
        cause = "The last row and the last column are the sums of the others."
        raise Doubt(cause, *({"range": f"{first}:{corner}"} for corner in last), ask=True)
    return block


def _refuse_text(block: _Block) -> None:
    """Only a whole diagonal may be infinite, as Fisher's z makes it."""
    bad = np.isinf(block.values)
    n = bad.shape[1]
    infinite = (is_infinite(block.cell(k, k)) for k in range(min(bad.shape)) if bad[k, k])
    if has_infinite_diagonal(block.values) and all(infinite):
        np.fill_diagonal(block.values, np.nan)
        np.fill_diagonal(bad, False)
    for i, j in np.argwhere(bad)[:1]:
        cells = [block.cell(i, k) for k in range(n)]
        if 2 * sum(map(is_word, cells)) > n > 1:
            raise InputError(
                f"{block.table.line(block.rows[i]).capitalize()} holds words where weights belong "
                f"({listed(filter(None, cells), 3)}). If another table starts there, choose one "
                f"with {option('range')}, or read all with read_many."
            )
        raise InputError(
            f"{cells[j][:60]!r} in {block.place(i, j)} is not a number. Correct it, or choose the "
            f"cells with {option('exclude')}, {option('rows')} or {option('range')}."
        )


def _own_columns(block: _Block, members: np.ndarray) -> tuple[_Block, list[Note]]:
    """One of several stacked matrices. A column wholly blank or NA in it is not its own."""
    written = ~np.isnan(block.values[members]).all(axis=0)
    if not written.all() and block.values.all():
        written[:] = True
    notes = [Note("own_nodes", "Its nodes are its own rows, and the columns it has cells for.")]
    if not written.all():
        text = "Left out {columns:# column} with only NA or blanks."
        notes.append(caution("blank_columns", text, columns=int((~written).sum())))
    return block.take(members, np.flatnonzero(written)), notes


def _to_parts(
    block: _Block, options: TableOptions, notes: list[Note], pooled: bool, numbered: bool
) -> Parts:
    values, rows, columns = block.values, block.row_names, block.column_names
    if not values.size:
        raise InputError("No row or no column of weights is left.")
    kind = options.kind_as_listed
    pooled, gone = pooled and len(set(rows)) < len(rows), np.zeros(0, bool)
    if np.isnan(values).any() and not pooled:
        own = _own_cells(block, kind, numbered)
        values = _fill_customary(values, own, options.kind, notes, named=bool(rows or columns))
        kind = "undirected" if MIRRORED in notes else kind
        values, gone = _unanswered(block, values, own, options)
    gaps, values = np.isnan(values), narrowed(_without_gaps(block, values, options, notes))
    if options.missing == "unknown":
        alike = len(values) == values.shape[1] and kind != "bipartite"
        names = (
            columns if alike and (numbered or not rows) else rows,
            columns or (rows if alike else []),
        )
        ends = (Column(x, y or None) for x, y in zip(np.nonzero(gaps), names, strict=True))
        notes[:] = with_unknown(notes, *ends)
    sides = (rows or map(str, range(len(values))), columns or map(str, range(values.shape[1])))
    effort = [
        {title: dict(zip(names, x, strict=True)) for title, x in lines.items()}
        for names, lines in zip(map(list, sides), block.effort, strict=True)
    ]
    if pooled:
        text = "Pooled {lines:# line} by summing those of one name."
        notes.append(caution("pooled", text, lines=len(rows)))
        place = {name: k for k, name in enumerate(dict.fromkeys(rows))}
        summed = np.zeros((len(place), values.shape[1]), np.result_type(values, np.int64))
        np.add.at(summed, [place[name] for name in rows], values)
        values, rows, effort = summed, list(place), [{}, effort[1]]
    for side, what in ((rows, "rows"), (columns, "columns")):
        if twice := [same[0] for same in sharing(side, side)]:
            text = "Kept apart the {side} that share a name: {names}."
            notes.append(caution("names_repeated", text, side=what, names=Names(twice)))
    parts = Parts(np.ascontiguousarray(values), None, rows or None, columns or None, notes=notes)
    if rows and columns:
        match_names(parts, kind, numbered_rows=numbered)
    parts = with_effort(settle_kind(parts, kind), effort)
    if not gone.any():
        return parts
    lost = Names(compress(parts.names(0) + parts.names(1), gone))
    text = "Left out {nodes:# node} with only blanks or NA: {names}."
    notes.append(caution("unanswered", text, nodes=len(lost), names=lost))
    return keep_nodes(parts, ~gone)


def _own_cells(block: _Block, kind: str | None, numbered: bool) -> np.ndarray:
    """The cells whose row and column are one node, as `match_names` will find them."""
    rows, columns, (m, n) = block.row_names, block.column_names, block.values.shape
    if kind != "bipartite" and rows and sorted(rows) == sorted(columns):
        return np.equal.outer(rows, columns)
    bare = not (rows and columns) or numbered or are_placeholders(columns)
    if kind != "bipartite" and m == n and (bare or same_nodes(rows, columns, kind)):
        return np.eye(m, dtype=bool)
    if kind in (None, "bipartite") or not (rows and columns):
        return np.zeros((m, n), bool)
    return own if (own := np.equal.outer(rows, columns)).any() else np.eye(m, n, dtype=bool)


def _unanswered(
    block: _Block, values: np.ndarray, own: np.ndarray, options: TableOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the nodes whose row or column is all gaps, its ``own`` cell aside, and clear both."""
    gaps = np.isnan(values) & ~own
    rows, columns = ((gaps | own).all(axis) & gaps.any(axis) for axis in (1, 0))
    rows, columns = rows | own[:, columns].any(1), columns | own[rows].any(0)
    cleared = rows[:, None] | columns
    if options.missing in ("zero", "unknown") or cleared.all() or not cleared.any():
        return values, np.zeros(0, bool)
    if options.missing_is("drop"):
        return np.where(cleared, 0, values), np.append(rows, columns[~own.any(0)])
    if block.values.all() and (gaps[~cleared].any() or not own.any()):  # blanks may stand for zeros
        return values, np.zeros(0, bool)
    place = block.place(*np.argwhere(gaps & cleared)[0])
    cause = f"The cell in {place} has no value, nor has the rest of its row or column."
    hint = "'drop' leaves out such nodes, as for people who did not answer; 'zero' means no link."
    raise Doubt(cause, {"missing": "drop"}, {"missing": "zero"}, ask=True, hint=hint)


def _by_survey(block: _Block, options: TableOptions, notes: list[Note]) -> Parts:
    """A line for each survey and row: its cells are records."""
    if not (block.values.size and block.row_names and block.column_names):
        raise InputError(f"With {option('survey')}, a matrix needs a header and {option('rows')}.")
    values = narrowed(_without_gaps(block, block.values, options, notes))
    sides = [Column.of(np.array(x, object)) for x in (block.row_names, block.column_names)]
    (rows, columns), labels = shared_codes(sides)
    i, j = np.indices(values.shape).reshape(2, -1)
    surveys = surveys_in(block.table, block.rows[i], options, notes)
    links = Links(rows[i], columns[j], values.ravel(), labels)
    parts = from_links(links, options.kind_as_listed, Declaration(), surveys)
    parts.notes = notes + parts.notes
    effort = {k: dict(zip(block.column_names, x, strict=True)) for k, x in block.effort[1].items()}
    return with_effort(parts, [{}, effort])


def _fill_customary(
    values: np.ndarray, own: np.ndarray, kind: str | None, notes: list[Note], *, named: bool
) -> np.ndarray:
    """Fill the gaps (NaN) that one-mode matrices have by custom: a triangle, or the diagonal."""
    gaps = np.isnan(values)
    upper = np.triu(np.ones(values.shape, bool), 1)
    for empty in (
        (upper, upper.T) if len(values) > 1 and np.array_equal(own, np.eye(len(own))) else ()
    ):
        if gaps[empty].all() and not gaps[empty.T].any() and kind != "directed":
            if kind is None and len(np.unique(values.diagonal())) > 1 and not named:
                cause = "Only one triangle is filled. Add its diagonal, if that was left out."
                raise Doubt.of_kind(cause, "undirected", ask=True)
            values, kind = np.where(empty, values.T, values), "undirected"
            notes.append(MIRRORED)
    if own.any() and gaps[own].all() and (kind or named or np.isnan(values).sum() == len(values)):
        values = np.where(own, 0, values)
        notes.append(NO_LOOPS)
    return values


def _without_gaps(
    block: _Block, values: np.ndarray, options: TableOptions, notes: list[Note]
) -> np.ndarray:
    """Blank cells are zeros where no zero is written; any other gap must be settled."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    if not (asked := options.missing_is("zero")):
        blank = np.array([block.table.columns[k].blank[block.rows] for k in block.columns]).T
        for i, j in np.argwhere(gaps & ~blank if block.values.all() else gaps)[:1]:
            what = repr(block.cell(i, j)) if block.cell(i, j) else "blank, while others hold 0"
            cause = f"The cell in {block.place(i, j)} is {what}."
            hint = f"That makes it no link. {option('exclude')} would leave its node out instead."
            raise Doubt(cause, {"missing": "zero"}, ask=True, hint=hint)
    text = "Read {cells:# blank or missing cell} as 0."
    notes.append(Note("missing_as_zero", text, warning=not asked, cells=int(gaps.sum())))
    return np.nan_to_num(values)
