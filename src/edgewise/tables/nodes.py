"""Join a table of nodes to a network: its isolated nodes, names and attributes."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.convert import Parts
from edgewise.errors import InputError, caution
from edgewise.notes import Note, coded, option
from edgewise.tables.cells import narrowed
from edgewise.tables.table import Names, Table, listed


def with_nodes(parts: Parts, table: Table, decimal: str | None) -> Parts:
    """Join by the column that names the most nodes. Nodes new to the network come last."""
    sides = [parts.names(axis) for axis in range(1 + (parts.kind == "bipartite"))]
    known = set().union(*sides)
    if len(known) < sum(map(len, sides)):
        raise InputError("A table of nodes cannot be joined, since some nodes share a name.")
    order = sorted(table.used, key=lambda k: not table.heading(k))
    cells = {k: table.columns[k].as_names().cells() for k in order}
    key = max(order, key=lambda k: len(known.intersection(cells[k])))
    row_of = {name: i for i, name in enumerate(cells[key])}
    if known.isdisjoint(row_of) and known:
        raise InputError(f"No column of the table of nodes holds {listed(sides[0], 3)}.")
    if len(row_of) < len(table) or "" in row_of:
        odd = next(x for i, x in enumerate(cells[key]) if not x or row_of[x] != i)
        raise InputError(f"The table of nodes must name each once; see {table.title(key)} {odd!r}.")
    dropped = {name for note in coded(parts.notes, "unanswered") for name in note.fields["names"]}
    isolated = [name for name in row_of if name not in known and name not in dropped]
    added = _by_side(isolated, sides, row_of, [cells[k] for k in order if k != key])
    text = "Joined the table of nodes by its column {column!r}"
    text += "; it added {added:# node} with no link." if isolated else "."
    notes = [*parts.notes, Note("nodes_joined", text, column=table.title(key), added=len(isolated))]
    if absent := Names(sorted(known - row_of.keys())):
        text = "The table of nodes has no row for {names}."
        notes.append(caution("nodes_absent", text, names=absent))
    names = [side + more for side, more in zip(sides, added, strict=True)]
    rows = np.array([row_of.get(name, -1) for side in names for name in side], int)
    old = {name: i for i, name in enumerate(name for side in sides for name in side)}
    before = np.array([old.get(name, -1) for side in names for name in side], int)
    attributes = {title: _picked(np.asarray(x), before) for title, x in parts.attributes.items()}
    for k in order:
        if k != key and (table.heading(k) or table.columns[k].is_text):
            attributes[table.title(k)] = _picked(values_of(table, k, decimal), rows)
    matrix = sparse.csr_array(parts.matrix, copy=True)
    matrix.resize((len(names[0]), len(names[-1])))
    for k in order:
        named = table.heading(k).lower() in ("name", "label") and table.columns[k].is_text
        if named and k != key and len({*cells[k], ""}) > len(table) and rows.min(initial=0) >= 0:
            names = [[cells[k][row_of[name]] for name in side] for side in names]
            attributes[table.title(key)] = _picked(values_of(table, key, decimal), rows)
            text = "Named the nodes by its column {column!r}."
            notes.append(Note("nodes_named", text, column=table.title(k)))
            break
    matrix = matrix if sparse.issparse(parts.matrix) else matrix.toarray()
    parts = replace(parts, row_names=names[0], column_names=names[-1])
    return replace(parts, matrix=matrix, attributes=attributes, notes=notes)


def with_effort(parts: Parts, effort: list[dict[str, dict[str, float]]]) -> Parts:
    """Attributes from a value for each row by its name, or for each column. Others get NaN."""
    two_mode = parts.kind == "bipartite"
    for title in {**effort[0], **effort[1]}:
        sides = [side.get(title, {}) for side in effort]
        sides = sides if two_mode else [sides[1] | sides[0]]
        values = [own.get(x, np.nan) for axis, own in enumerate(sides) for x in parts.names(axis)]
        parts.attributes = {**parts.attributes, title: np.array(values, float)}
        parts.notes.append(Note("attribute", "Kept {name!r} as a node attribute.", name=title))
    return parts


def _by_side(
    isolated: list[str], sides: list[list[str]], row_of: dict[str, int], columns: list[list[str]]
) -> list[list[str]]:
    """Isolated nodes join the one side that the table describes, or the side that it gives them."""
    described = [not row_of.keys().isdisjoint(side) for side in sides]
    if len(sides) == 1 or not isolated or sum(described) == 1:
        return [isolated if own or len(sides) == 1 else [] for own in described]
    for cells in columns:
        marks = [{cells[row_of[name]] for name in side if name in row_of} for side in sides]
        if len(set(cells)) == 2 and marks[0].isdisjoint(marks[1]):
            return [[name for name in isolated if cells[row_of[name]] in own] for own in marks]
    raise InputError(
        f"Are {listed(isolated, 3)} rows or columns? Give the table of nodes a column with one "
        f"value for the rows and another for the columns, or give a one-mode {option('kind')}."
    )


def values_of(table: Table, column: int, decimal: str | None) -> np.ndarray:
    """A column as numbers with NaN for its gaps, or else as text with None."""
    if not table.columns[column].is_text:
        (numbers,) = table.numbers([column], decimal)
        if not np.isinf(numbers).any():
            return numbers if np.isnan(numbers).any() else narrowed(numbers)
    return np.array([cell or None for cell in table.columns[column].as_names().cells()], object)


def _picked(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Row -1 gives NaN among numbers, and None among others."""
    if rows.min(initial=0) >= 0:
        return values[rows]
    gap: Any = np.nan if values.dtype.kind in "iuf" else None
    return np.concatenate([values, np.full((1, *values.shape[1:]), gap)])[rows]
