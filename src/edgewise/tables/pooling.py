"""One network from a network for each survey."""

import numpy as np
from scipy import sparse

from edgewise.convert import Parts, Surveys, from_surveyed
from edgewise.errors import InputError, caution
from edgewise.notes import Note, option
from edgewise.tables.cells import is_word
from edgewise.tables.surveys import in_order
from edgewise.tables.table import Column, Names, listed


def pooled(surveys: dict[str, Parts]) -> Parts:
    """Sum them, with nodes matched by name or, if none has names, by position."""
    notes = list(dict.fromkeys(note for parts in surveys.values() for note in parts.notes))
    order = in_order(Column(np.arange(len(surveys)), list(surveys)), notes)
    names = list(surveys)
    each = [surveys[names[k]] for k in np.argsort(order.values, kind="stable")]
    kind, *others = sorted({str(parts.kind) for parts in each})
    if others:
        raise InputError(f"Some surveys are {kind}, and others {others[0]}. Give {option('kind')}.")
    if kind == "bipartite":
        _refuse_transposed(surveys)
    if any(parts.surveys for parts in each):
        text = "Took each network as one survey, and dropped the surveys that it had."
        notes.append(caution("surveys_dropped", text))
    (rows, row_places), (columns, column_places) = (_matched(each, axis) for axis in (0, 1))
    cells = [sparse.coo_array(parts.matrix) for parts in each]
    records = Surveys(
        tuple(order.labels or ()),
        np.repeat(np.sort(order.values), [x.nnz for x in cells]),
        np.concatenate([at[x.row] for at, x in zip(row_places, cells, strict=True)]),
        np.concatenate([at[x.col] for at, x in zip(column_places, cells, strict=True)]),
        np.concatenate([x.data for x in cells]),
    )
    m, n = each[0].matrix.shape
    shape = (len(rows) if rows else m, len(columns) if columns else n)
    places = row_places
    if kind == "bipartite":
        places = [np.append(i, shape[0] + j) for i, j in zip(places, column_places, strict=True)]
    attributes = _attributes(each, places, notes)
    whole = from_surveyed(records, shape, "directed")  # undirected links are here both ways
    if len(counts := sorted({parts.counts for parts in each})) > 1:
        notes.append(caution("counts_dropped", "Only some surveys declare independent counts."))
    facts = each[0].side_names, counts[0]
    return Parts(whole.matrix, kind, rows, columns, attributes, notes, whole.surveys, *facts)


def _refuse_transposed(surveys: dict[str, Parts]) -> None:
    """A survey whose rows are the columns of earlier ones would bring all its nodes anew."""
    rows, columns = set[str](), set[str]()
    for name, parts in surveys.items():
        own, other = (set(filter(is_word, parts.names(axis))) for axis in (0, 1))
        if len(crossed := own & columns | other & rows) > len(own & rows | other & columns):
            raise InputError(
                f"Survey {name!r} has {listed(sorted(crossed), 3)} on the other side than earlier "
                f"ones. Give it {option('transpose', True)}, or rename nodes that do differ."
            )
        rows |= own
        columns |= other


def _matched(each: list[Parts], axis: int) -> tuple[list[str] | None, list[np.ndarray]]:
    """The names of one side, and where each survey's nodes stand among them."""
    two_mode = each[0].kind == "bipartite"
    named = {(x.column_names if axis and two_mode else x.row_names) is not None for x in each}
    sides, what = [parts.names(axis) for parts in each], ("rows", "columns")[axis]
    if len(named) > 1:
        raise InputError(f"Some surveys name their {what}, and others do not. Name all, or none.")
    if all(side == sides[0] for side in sides):
        return sides[0] if any(named) else None, [np.arange(len(sides[0]))] * len(each)
    if not any(named):
        sizes = " and ".join(map(str, sorted(set(map(len, sides)))))
        raise InputError(f"The surveys have {sizes} {what}. Give them one shape, or names.")
    if any(len(set(side)) < len(side) for side in sides):
        raise InputError(f"The surveys cannot be matched by name, since some {what} share one.")
    place: dict[str, int] = {}
    places = [np.array([place.setdefault(x, len(place)) for x in side], int) for side in sides]
    return list(place), places


def _attributes(
    each: list[Parts], places: list[np.ndarray], notes: list[Note]
) -> dict[str, np.ndarray]:
    """Those that every survey has, with one value for each node."""
    import pandas as pd

    keys = dict.fromkeys(key for parts in each for key in parts.attributes)
    _, first, node = np.unique(np.concatenate(places), return_index=True, return_inverse=True)
    kept = {}
    for key in (key for key in keys if all(key in parts.attributes for parts in each)):
        values = np.concatenate([parts.attributes[key] for parts in each])
        earliest = values[first][node]
        if ((earliest == values) | (pd.isna(earliest) & pd.isna(values))).all():
            kept[key] = values[first]
    if dropped := [key for key in keys if key not in kept]:
        text = "Dropped the attributes {names}, which differ between surveys."
        notes.append(caution("attributes_dropped", text, names=Names(dropped)))
    return kept
