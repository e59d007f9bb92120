"""Match the rows of a matrix to its columns by name, and so find its kind."""

import numpy as np
from scipy import sparse

from edgewise.convert import Parts, is_symmetric
from edgewise.errors import Doubt, InputError, caution
from edgewise.notes import option
from edgewise.tables.cells import are_placeholders, is_word
from edgewise.tables.kind import make_symmetric
from edgewise.tables.table import Names, sharing

_IN_ORDER = caution("matched_in_order", "Matched the columns to the rows in order, not by name.")


def same_nodes(rows: list[str], columns: list[str], kind: str | None) -> bool:
    """Whether row k is column k. R writes 'A b' as 'A.b', and '3c' as 'X3c'."""
    if len(rows) != len(columns):
        return False
    pairs = [(_letters(row), _letters(column)) for row, column in zip(rows, columns, strict=True)]
    if all(column in (row, "X" + row) for row, column in pairs):
        return True
    alike = all(row.casefold() == column.casefold() for row, column in pairs)
    if alike and kind is None:
        cause = "Rows and columns have the same names but for their case."
        raise Doubt.of_kind(cause, "bipartite", "directed", "undirected")
    return alike


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def match_names(parts: Parts, kind: str | None, *, numbered_rows: bool) -> None:
    """Arrange a matrix that has names on both sides, and set its kind if they show it."""
    rows, columns = parts.row_names, parts.column_names
    shared, square = set(rows) & set(columns), len(rows) == len(columns)
    if kind == "bipartite":
        parts.kind = kind
    elif same_nodes(rows, columns, kind) or sorted(rows) == sorted(columns):
        if sorted(rows) != sorted(columns):
            parts.notes.append(_IN_ORDER)
        elif rows != columns:
            parts.matrix = parts.matrix[:, _places(columns, rows)]
        parts.column_names = rows
        if kind is None and not (all(map(str.isdecimal, rows)) or are_placeholders(rows)):
            parts.kind = "undirected" if make_symmetric(parts, asked=False) else "directed"
    elif square and (numbered_rows or (not shared and _in_one_order(parts, kind))):
        if kind or is_symmetric(parts.matrix):
            named = columns if numbered_rows and not are_placeholders(columns) else rows
            parts.row_names = parts.column_names = named
            parts.notes.append(_IN_ORDER)
    elif kind and shared:
        _square_by_name(parts)
    elif kind and square:
        raise InputError(
            f"Rows and columns share no name. Give {option('kind', 'bipartite')} if they differ. "
            f"If not, name them alike, or choose the numbers alone with {option('range')}."
        )
    elif not kind:
        _two_sides(parts, set() if numbered_rows else shared)


def _in_one_order(parts: Parts, kind: str | None) -> bool:
    """Columns may be only numbered, or abbreviated above a symmetric matrix of one mode."""
    mirrored = kind and is_symmetric(parts.matrix) and sparse.triu(parts.matrix, 1).nnz
    return bool(mirrored) or are_placeholders(parts.column_names)


def _two_sides(parts: Parts, shared: set[str]) -> None:
    """Numbers on both sides of an oblong matrix are taken for two sets of ids."""
    m, n = parts.matrix.shape
    words = set(filter(is_word, shared))
    if 2 * len(words) > min(m, n) or (m == n and shared != words):
        cause = f"Rows and columns share some names, such as {min(shared)!r}, but are not alike."
        raise Doubt.of_kind(cause, "directed", "bipartite", ask=True)
    if shared:
        text = "Rows and columns are different nodes, even {names:4}; {how} would match them."
        how = option("kind", "directed")
        parts.notes.append(caution("names_shared", text, names=Names(sorted(shared)), how=how))
    parts.kind = "bipartite"


def _places(names: list[str], wanted: list[str]) -> np.ndarray:
    place = {name: k for k, name in enumerate(names)}
    if len(place) < len(names) or len(set(wanted)) < len(wanted):
        twice = Names(x[0] for side in (names, wanted) for x in sharing(side, side))
        raise InputError(
            f"Rows and columns cannot be matched, since {twice:3} name several. Give each node its "
            f"own name, or {option('kind', 'bipartite')} to keep the two sides apart."
        )
    return np.array([place[name] for name in wanted], int)


def _square_by_name(parts: Parts) -> None:
    """A food web lists only the eaten as rows, and only the eaters as columns."""
    rows, columns = parts.row_names, parts.column_names
    names, cells = list(dict.fromkeys(rows + columns)), sparse.coo_array(parts.matrix)
    places = _places(names, rows)[cells.row], _places(names, columns)[cells.col]
    parts.matrix = sparse.coo_array((cells.data, places), shape=(len(names),) * 2).tocsr()
    parts.row_names = parts.column_names = names
    parts.kind = "directed"
    text = "Matched rows to columns by name; on one side only: {names:4}."
    odd = Names(sorted(set(rows) ^ set(columns)))
    parts.notes.append(caution("matched_by_name", text, names=odd))
