"""The options that change a network after it is read, whatever its format."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.convert import Matrix, Parts, count_links
from edgewise.errors import InputError, named
from edgewise.notes import Note, option
from edgewise.sources import looks_like_correlations, of_series, of_sightings, source_of
from edgewise.tables.nodes import with_nodes
from edgewise.tables.options import TableOptions
from edgewise.tables.table import Names, Table, listed
from edgewise.text import show


def adjust(parts: Parts, options: TableOptions, nodes: Table | None, excluded: set[str]) -> Parts:
    """Join the nodes, exclude, transpose, cut, binarise and drop empty nodes, in turn.

    ``excluded`` holds the names in ``exclude`` that are dealt with, and gains those found here.
    """
    parts.source = source_of(parts)
    if options.sightings or options.series:
        parts = _transposed(parts) if options.transpose else parts
        parts = _without(parts, set(options.exclude), excluded, parts.matrix.shape[0])
        parts = of_sightings(parts, options.sightings) if options.sightings else of_series(parts)
        options = replace(options, transpose=False)
    if nodes is not None:
        known, parts = parts.matrix.shape[0], with_nodes(parts, nodes, options.decimal)
        places = np.arange(parts.matrix.shape[0])
        parts.source = parts.source and parts.source.among(np.where(places < known, places, -1))
    parts = _without(parts, set(options.exclude) - (excluded if nodes is None else set()), excluded)
    if options.side_names is not None:
        if parts.kind != "bipartite":
            raise InputError(f"{named('side_names')} is for two sides, and this is {parts.kind}.")
        parts.side_names = options.side_names
    parts.counts = options.counts or parts.counts
    if options.transpose:
        parts = _transposed(parts)
    if options.density is not None and parts.source and parts.source.is_series:
        _apply(parts, _positive)
    if options.threshold is not None or options.density is not None:
        parts = _cut(parts, options)
    if options.binary:
        _apply(parts, _presence)
        parts.notes.append(Note("binary", "Gave every link the weight 1."))
        parts.drop_surveys("which sum to the weights", f"leaving out {option('binary', True)}")
    if options.drop_empty:
        linked, empty, counts = linked_nodes(parts)
        if empty:
            parts = keep_nodes(parts, linked)
            parts.notes.append(Note("empty_dropped", f"Dropped {empty} with no link.", **counts))
    parts.source = parts.source and replace(parts.source, built=parts.matrix)
    return parts


def _without(parts: Parts, unwanted: set[str], excluded: set[str], first: int = 0) -> Parts:
    """Less the unwanted nodes, from the place ``first`` on."""
    sides = range(1 + (parts.kind == "bipartite")) if unwanted else ()
    names = [name for axis in sides for name in parts.names(axis)]
    if found := unwanted.intersection(names[first:]):
        excluded |= found
        parts = keep_nodes(
            parts, np.array([k < first or x not in found for k, x in enumerate(names)])
        )
        parts.notes.append(Note("excluded", "Left out {names}.", names=Names(sorted(found))))
    return parts


def _apply(parts: Parts, step: Callable[[Matrix], Matrix]) -> None:
    parts.matrix, parts.source = step(parts.matrix), parts.source and parts.source.then(step)


def _positive(matrix: Matrix) -> Matrix:
    return matrix * (matrix > 0)


def _presence(matrix: Matrix) -> Matrix:
    return (matrix != 0).astype(np.int8)


def check_excluded(options: TableOptions, excluded: set[str]) -> None:
    """A name that matches nothing is probably misspelt."""
    if unknown := set(options.exclude) - excluded:
        raise InputError(f"There is no column or node {listed(sorted(unknown))} to exclude.")


def keep_nodes(parts: Parts, keep: np.ndarray) -> Parts:
    """The nodes that are marked, rows first. Those with no names keep their numbers."""
    m = parts.matrix.shape[0]
    masks = (keep[:m], keep[m:]) if parts.kind == "bipartite" else (keep, keep)
    rows, columns = map(np.flatnonzero, masks)
    names = [
        kept if side is None else [side[k] for k in kept.tolist()]
        for side, kept in ((parts.row_names, rows), (parts.column_names, columns))
    ]
    attributes = {key: np.asarray(values)[keep] for key, values in parts.attributes.items()}
    if surveys := parts.surveys:
        surveys = surveys.take(masks[0][surveys.rows] & masks[1][surveys.columns])
        i, j = rows.searchsorted(surveys.rows), columns.searchsorted(surveys.columns)
        surveys = replace(surveys, rows=i, columns=j)
    parts.row_names, parts.column_names = names
    matrix = parts.matrix[rows][:, columns]
    source = parts.source and parts.source.among(rows)
    return replace(parts, matrix=matrix, attributes=attributes, surveys=surveys, source=source)


def _transposed(parts: Parts) -> Parts:
    matrix = parts.matrix.T
    matrix = matrix.tocsr() if sparse.issparse(matrix) else np.ascontiguousarray(matrix)
    parts.matrix = matrix
    parts.notes.append(Note("transposed", "Swapped rows and columns."))
    if surveys := parts.surveys:
        parts.surveys = replace(surveys, rows=surveys.columns, columns=surveys.rows)
    if parts.kind != "bipartite":
        return parts
    attributes = {key: np.roll(x, matrix.shape[0], axis=0) for key, x in parts.attributes.items()}
    parts.row_names, parts.column_names = parts.column_names, parts.row_names
    return replace(parts, attributes=attributes, side_names=parts.side_names[::-1])


def _cut_again(options: TableOptions, matrix: Matrix) -> Matrix:
    return _cut(Parts(matrix, "undirected"), options, first=False).matrix


def _cut(parts: Parts, options: TableOptions, *, first: bool = True) -> Parts:
    if parts.source:
        parts.source = parts.source.then(partial(_cut_again, options))
    elif first and looks_like_correlations(parts.matrix, parts.kind):
        parts.notes.append(Note("correlations", "The weights look like correlations."))
    before = count_links(parts.matrix, parts.kind)
    matrix = sparse.csr_array(parts.matrix, copy=True)
    least, remark = options.threshold, ""
    if least is None:
        least, remark = _least_weight(matrix, parts.kind, options.density or 0)
    matrix.data[matrix.data < least] = 0
    matrix.eliminate_zeros()
    parts.matrix = matrix if sparse.issparse(parts.matrix) else matrix.toarray()
    after = count_links(parts.matrix, parts.kind)
    text, cut = "Kept {kept:,} of {links:# link}, of weight {least} or more{remark}.", show(least)
    said = partial(Note, "cut", text, kept=after, links=before, least=cut, remark=remark)
    parts.notes.append(said(density=options.density))
    if (surveys := parts.surveys) and len(surveys.rows):
        parts.surveys = surveys.take(matrix[surveys.rows, surveys.columns] != 0)
        text = "The cut is on the sum of the surveys; kept links keep their records."
        parts.notes.append(Note("cut_on_sum", text))
    return parts


def _least_weight(matrix: sparse.csr_array, kind: str | None, density: float) -> tuple[float, str]:
    """The weight that cuts at this density. Ties stay together, so node order cannot matter."""
    m, n = matrix.shape
    weights, pairs = matrix.data, m * n
    if kind != "bipartite":
        weights, pairs = sparse.triu(matrix, 1).data, n * (n - 1) // 2
    if kind == "directed":
        weights, pairs = np.concatenate([weights, sparse.tril(matrix, -1).data]), 2 * pairs
    wanted = round(density * pairs)
    if not wanted or not len(weights):
        return np.inf, ""
    place = max(len(weights) - wanted, 0)
    least = np.partition(weights, place)[place].item()
    kept = int((weights >= least).sum())
    why = "" if kept == wanted else " (ties kept)" if kept > wanted else " (there are no more)"
    return least, f", for a density of {show(kept / pairs)}{why}"


def linked_nodes(parts: Parts) -> tuple[np.ndarray, str, dict[str, Any]]:
    """For each node whether it has a link; and how many have none, as a template and its fields."""
    matrix = parts.matrix
    if sparse.issparse(matrix):
        rows, columns = np.diff(matrix.indptr) > 0, np.zeros(matrix.shape[1], bool)
        if parts.kind == "bipartite" or not rows.all():
            columns[matrix.indices] = True
    else:
        rows, columns = matrix.any(axis=1), matrix.any(axis=0)
    two_mode = parts.kind == "bipartite"
    sides = {"row": rows, "column": columns} if two_mode else {"node": rows | columns}
    counts = {f"{k}s": int((~x).sum()) for k, x in sides.items() if not x.all()}
    empty = " and ".join(f"{{{k}:# {k[:-1]}}}" for k in counts)
    return np.concatenate(list(sides.values())), empty, counts
