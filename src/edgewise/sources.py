"""What a network was computed from: sightings of groups, or time series. It can be built again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.convert import Matrix, Parts
from edgewise.errors import InputError, caution
from edgewise.notes import Note, option

_DENSE_CELLS = 2**18
_MOST_SERIES, _MOST_PAIRS = 20_000, 5 * 10**8
_FEWEST_TIMES = 8


@dataclass(frozen=True, eq=False)
class Source:
    """A table with a column for each node, and how the network follows from it.

    Attributes
    ----------
    index
        "simple_ratio" or "half_weight", of a table with a 1 for each member of each group; or
        "correlation", of one with a row for each time.
    surveys
        Each row's survey, in rising order, if they are known.
    columns
        Each of the network's nodes as a column of the table, or -1.
    steps
        What was then done to the matrix, such as a cut.
    built
        The matrix that all this gave. A network with another matrix has no such source.
    """

    index: str
    table: Matrix
    columns: np.ndarray
    surveys: np.ndarray | None = None
    steps: tuple[Callable[[Matrix], Matrix], ...] = ()
    built: Matrix = None

    @property
    def is_series(self) -> bool:
        """Whether the rows are times, rather than groups."""
        return self.index == "correlation"

    def matrix(self, table: Matrix) -> Matrix:
        """The network's matrix, had the table been this one."""
        found = correlations(table) if self.is_series else associations(table, self.index)
        for step in self.steps:
            found = step(found)
        return found

    def sightings(self, table: Matrix) -> np.ndarray:
        """In how many of this table's groups each node was seen."""
        return np.append(table.sum(axis=0), 0).astype(np.int64)[self.columns]

    def then(self, step: Callable[[Matrix], Matrix]) -> Source:
        """With one more step."""
        return replace(self, steps=(*self.steps, step))

    def among(self, places: np.ndarray) -> Source:
        """For the nodes at these places, where -1 is a new node with no link."""
        columns = np.append(self.columns, -1)[places]
        return replace(self.then(partial(_among, places)), columns=columns)


def _among(places: np.ndarray, matrix: Matrix) -> Matrix:
    if not sparse.issparse(matrix):
        return np.pad(matrix, (0, 1))[places][:, places]
    padded = matrix.copy()
    padded.resize((matrix.shape[0] + 1,) * 2)
    return padded[places][:, places].sorted_indices()


def source_of(parts: Parts) -> Source | None:
    """Their source, unless their matrix has since been changed in some other way."""
    known = parts.source is not None and parts.source.built is parts.matrix
    return parts.source if known and parts.kind == "undirected" else None


def membership(groups: np.ndarray, members: np.ndarray, shape: tuple[int, int]) -> Matrix:
    """The table of these distinct sightings."""
    if shape[0] * shape[1] > _DENSE_CELLS or shape[1] ** 2 > _DENSE_CELLS:
        return sparse.csr_array((np.ones(len(groups)), (groups, members)), shape)
    table = np.zeros(shape, np.float32)
    table[groups, members] = 1
    return table


def associations(table: Matrix, index: str) -> Matrix:
    """x / (a + b - x), or by half weight 2 x / (a + b), for two seen a and b times, x together."""
    together, seen = (table.T @ table).astype(float), table.sum(axis=0).astype(float)

    def ratio(x: np.ndarray, both: np.ndarray) -> np.ndarray:
        return x / np.maximum(both - x if index == "simple_ratio" else both / 2, 1)

    if not sparse.issparse(together):
        np.fill_diagonal(together, 0)
        return ratio(together, seen[:, None] + seen)
    pairs = together.tocoo()
    i, j, x = (own[pairs.row != pairs.col] for own in (pairs.row, pairs.col, pairs.data))
    return sparse.csr_array((ratio(x, seen[i] + seen[j]), (i, j)), pairs.shape)


def correlations(table: np.ndarray) -> np.ndarray:
    """Pearson's, between the columns; 0 on the diagonal, and for a column that is constant."""
    scores = table - table.mean(axis=0)
    sizes = np.sqrt(np.einsum("ij,ij->j", scores, scores))
    scores /= np.where(sizes > 0, sizes, np.inf)
    found = (scores.T @ scores).clip(-1, 1)
    np.fill_diagonal(found, 0)
    return found


def of_sightings(parts: Parts, index: str) -> Parts:
    """From groups by individuals. A group's name may recur in other surveys, for other groups."""
    (m, n), cells = parts.matrix.shape, sparse.coo_array(parts.matrix)
    rows, members, counts = cells.row, cells.col, cells.data
    if days := parts.surveys:
        rows, members = days.survey.astype(np.int64) * m + days.rows, days.columns
        counts = days.weights
    if not len(counts) or counts.min() < 0 or (counts % 1).any():
        raise InputError(
            "Sightings are 1 where an individual was in a group, and else 0. For a list of records "
            f"with other columns, give {option('weight', 'none')}."
        )
    keys, groups = np.unique(rows, return_inverse=True)
    if np.square(np.bincount(groups), dtype=float).sum() > _MOST_PAIRS:
        raise InputError(f"These groups hold over {_MOST_PAIRS:,} pairs. Are the groups the rows?")
    table = membership(groups, members, (len(keys), n))
    surveys = np.unique(keys // m, return_inverse=True)[1] if days else None
    source = Source(index, table, np.arange(n), surveys)
    said = "Made the {index} index of {nodes:# individual} from {groups:# group}."
    notes = [Note("sightings", said, index=index.replace("_", "-"), nodes=n, groups=len(keys))]
    if repeats := int(np.count_nonzero(counts > 1)):
        said = "Counted as one sighting each of {cells:# number} above 1."
        notes.append(caution("sightings_merged", said, cells=repeats))
    return _built(parts, source, notes, sightings=source.sightings(table))


def of_series(parts: Parts) -> Parts:
    """From times by nodes."""
    times, n = parts.matrix.shape
    turn = f"Times are the rows, and nodes the columns; {option('transpose', True)} swaps them."
    if times < _FEWEST_TIMES or not 2 <= n <= _MOST_SERIES:
        raise InputError(
            f"Series need at least {_FEWEST_TIMES} times, and 2 to {_MOST_SERIES:,} nodes; got "
            f"{times:,} and {n:,}. {turn}"
        )
    table = parts.matrix.toarray() if sparse.issparse(parts.matrix) else parts.matrix
    if len(flat := np.flatnonzero(table.min(axis=0) == table.max(axis=0))):
        name = parts.names(1)[flat[0]]
        raise InputError(
            f"The series {name!r} is constant, so it has no correlation. Give "
            f"{option('exclude', name)}."
        )
    source = Source("correlation", table / np.abs(table, dtype=float).max(axis=0), np.arange(n))
    said = "Made the correlations of {nodes:,} series over {times:,} times."
    said += f" {turn}" * (times < n)
    return _built(parts, source, [Note("series", said, warning=times < n, nodes=n, times=times)])


def _built(parts: Parts, source: Source, notes: list[Note], **more: np.ndarray) -> Parts:
    names, matrix, first = parts.column_names, source.matrix(source.table), parts.matrix.shape[0]
    attributes = {key: np.asarray(x)[first:] for key, x in parts.attributes.items()} | more
    made = Parts(matrix, "undirected", names, names, attributes, [*parts.notes, *notes])
    return replace(made, source=replace(source, built=matrix))


def looks_like_correlations(matrix: Any, kind: str | None) -> bool:
    """Whether nearly every pair has a fraction, and those are signed or at most 1."""
    values, n = matrix.data if sparse.issparse(matrix) else matrix, matrix.shape[0]
    if kind != "undirected" or values.dtype.kind != "f" or n < 4:
        return False
    if np.count_nonzero(values % 1) < 0.9 * n * (n - 1):
        return False
    return bool(values.min() < 0 or values.max() <= 1 + 1e-6)
