"""Square matrices whose two triangles are not both filled in, or not quite equal."""

import numpy as np
from scipy import sparse

from edgewise.convert import Parts
from edgewise.errors import InputError

_MIRRORED = "Only one triangle is filled; mirrored it into an undirected network."


def fill_triangle(
    values: np.ndarray, kind: str | None, notes: list[str], *, named: bool
) -> tuple[np.ndarray, str | None]:
    """Fill the gaps (NaN) that one-mode matrices have by custom: a triangle, or the diagonal."""
    gaps = np.isnan(values)
    if len(values) < 2 or not gaps.any():
        return values, kind
    upper = np.triu(np.ones(values.shape, bool), 1)
    for empty in (upper, upper.T):
        if gaps[empty].all() and not gaps[empty.T].any() and kind != "directed":
            if kind is None and len(np.unique(values.diagonal())) > 1 and not named:
                raise InputError(
                    "Only one triangle is filled, and its diagonal may have been left out. Add "
                    "the diagonal, or give kind='undirected' (--kind) if it is there."
                )
            values, kind = np.where(empty, values.T, values), "undirected"
            notes.append(_MIRRORED)
    if gaps.diagonal().all() and (kind or named or np.isnan(values).sum() == len(values)):
        values = np.where(np.eye(len(values), dtype=bool), 0, values)
        notes.append("Read the empty diagonal as no loops.")
    return values, kind


def _round_to_symmetry(parts: Parts, kind: str | None) -> None:
    """Computed matrices, such as correlations, often miss symmetry in the last digits."""
    matrix = parts.matrix
    if sparse.issparse(matrix) or matrix.dtype.kind != "f" or len(matrix) != matrix.shape[1]:
        return
    half = matrix / 2
    if np.array_equal(matrix, matrix.T) or not np.allclose(half, half.T, rtol=1e-6, atol=0):
        return
    if kind is None:
        raise InputError(
            "The matrix is symmetric but for rounding. Give kind='undirected' (--kind undirected) "
            "to average its two triangles, or kind='directed'."
        )
    parts.matrix, parts.kind = half + half.T, "undirected"
    parts.notes.append("Averaged the two triangles, which agree to six digits.")


def mirrored(parts: Parts, kind: str | None) -> Parts:
    """A triangle of zeros is half of an undirected network, or a directed one with no cycle."""
    if kind in (None, "undirected") and parts.kind != "bipartite":
        _round_to_symmetry(parts, kind)
    matrix = parts.matrix
    if matrix.shape[0] != matrix.shape[1] or (kind or parts.kind) not in ("undirected", "directed"):
        return parts
    if kind == "directed":
        return parts
    halves = [sparse.triu(matrix, 1, format="csr"), sparse.tril(matrix, -1, format="csr")]
    if bool(halves[0].nnz) == bool(halves[1].nnz):
        return parts
    if kind is None:
        raise InputError(
            "Only one triangle of the matrix has links. Give kind='undirected' (--kind undirected) "
            "to mirror it, or kind='directed' to take it as it is."
        )
    other = (halves[0] + halves[1]).T
    parts.matrix = matrix + (other.tocsr() if sparse.issparse(matrix) else other.toarray())
    parts.kind = "undirected"
    parts.notes.append(_MIRRORED)
    return parts
