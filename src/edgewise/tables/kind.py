"""The kind of a matrix: from its names, its symmetry, or the user's word."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.convert import Parts, from_surveyed, is_symmetric
from edgewise.errors import Doubt, InputError, caution
from edgewise.notes import Note, option
from edgewise.tables.options import KINDS

MIRRORED = caution("mirrored", "Only one triangle is filled; mirrored it, as undirected.")


def taken_as(kind: str, why: str) -> Note:
    """The note on a kind that neither the user nor the file gave."""
    return caution("kind_assumed", "Taken as {kind}, since {why}.", kind=kind, why=why)


def settle_kind(parts: Parts, kind: str | None, symmetrise: str | None = None) -> Parts:
    """Give ``parts`` the kind asked for, else its own, else the one its matrix proves."""
    m, n = parts.matrix.shape
    kind = "undirected" if symmetrise else kind or parts.kind
    if kind is not None and kind == parts.kind:
        return parts
    if m != n and kind not in (None, "bipartite"):
        mend = option("kind", "bipartite")
        raise InputError(f"If {kind}, the matrix must be square, not {m} x {n}. Give {mend}.")
    if symmetrise:
        parts.matrix = _symmetrised(parts.matrix, symmetrise)
        if symmetrise == "max":
            parts.drop_surveys("whose maxima do not add up")
        elif surveys := parts.surveys:
            if symmetrise == "mean":
                shares = np.where(surveys.rows == surveys.columns, 1, 0.5)
                surveys = replace(surveys, weights=surveys.weights * shares)
            parts.surveys = from_surveyed(surveys, (m, n), "undirected", each_once=True).surveys
        text = "Gave each pair the {how} of its two directions."
        parts.notes.append(Note("symmetrised", text, how=symmetrise))
    elif m != n:
        kind = "bipartite"
    elif kind in (None, "undirected") and not make_symmetric(parts, asked=bool(kind)):
        merged = [{"symmetrise": how} for how in ("mean", "sum", "max")]
        if kind:
            raise Doubt("An undirected network needs a symmetric matrix.", *merged, ask=True)
        kinds = ["bipartite", "directed"][:: 1 if parts.matrix.diagonal().any() else -1]
        cause = f"A square {m} x {n} matrix that is not symmetric leaves the kind open."
        raise Doubt(cause, *({"kind": x} for x in kinds), merged[0], ask=True)
    elif kind is None:
        kind = "undirected"
        parts.notes.append(taken_as(kind, "the matrix is symmetric"))
    if kind == "undirected" and not symmetrise:
        parts.drop_surveys("whose links have directions")
    if parts.attributes and parts.kind and "bipartite" in (kind, parts.kind):
        parts.attributes = {}
        text = "Dropped the node attributes, which do not fit the new kind."
        parts.notes.append(caution("attributes_dropped", text))
    if kind != "bipartite" and parts.row_names is None:
        parts.row_names = parts.column_names
    parts.kind = kind
    return parts


def make_symmetric(parts: Parts, *, asked: bool) -> bool:
    """Whether the square is symmetric, or has been made so by mirroring or averaging it."""
    matrix = parts.matrix
    if is_symmetric(matrix):
        return True
    if matrix.dtype.kind == "f" and _agree(matrix, 1e-6):
        if not asked and not _agree(matrix, 1e-12):
            raise Doubt.of_kind("The matrix is symmetric but for rounding.", *KINDS[1:])
        parts.matrix = _symmetrised(matrix, "mean")
        parts.notes.append(Note("rounding", "Averaged two triangles that differ only by rounding."))
        return True
    if sparse.triu(matrix, 1).nnz and sparse.tril(matrix, -1).nnz:
        return False
    if not asked:
        raise Doubt.of_kind("Only one triangle of the matrix has links.", *KINDS[1:], KINDS[0])
    parts.matrix = _symmetrised(matrix, "sum")
    parts.notes.append(MIRRORED)
    return True


def _agree(matrix: Any, tolerance: float) -> bool:
    """Computed matrices, such as correlations, often miss symmetry in the last digits."""
    half = matrix / 2
    excess = abs(half - half.T) - tolerance * abs(half)
    return bool(excess.max() <= 1e-15 * abs(half).max())


def _symmetrised(matrix: Any, how: str) -> Any:
    """Loops keep their weight."""
    wide = sparse.csr_array(matrix).astype(np.result_type(matrix.dtype, np.int64))
    if how == "max":
        both = wide.maximum(wide.T)
    elif how == "mean":
        both = wide / 2 + wide.T / 2
    else:
        both = wide + (wide.T - sparse.diags_array(wide.diagonal(), dtype=wide.dtype))
    both = sparse.csr_array(both)
    both.sum_duplicates()
    return both if sparse.issparse(matrix) else both.toarray()
