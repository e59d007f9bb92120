"""The options that change a network after it is read, whatever its format."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from edgewise.convert import Parts
from edgewise.errors import InputError
from edgewise.io.assembly import occurring, undirected
from edgewise.io.options import ReadOptions
from edgewise.io.piece import Piece
from edgewise.io.table import listed
from edgewise.network import Network, settle_kind
from edgewise.text import counted, show


def finish(piece: Piece, options: ReadOptions) -> Network:
    """Settle the kind, then exclude, transpose, cut, binarise and drop empty nodes, in turn."""
    parts = piece.parts
    if isinstance(parts, InputError):
        raise parts
    if (parts.kind, options.kind) == ("directed", "undirected") and sparse.issparse(parts.matrix):
        parts = undirected(parts)
        parts.notes.append("Ignored the directions of the links.")
    parts = settle_kind(parts, options.kind)
    if parts.kind != "bipartite" and parts.row_names is None:
        parts.row_names = parts.column_names
    if unwanted := set(options.exclude) - piece.excluded:
        names = Network.from_parts(parts).node_names
        if found := unwanted.intersection(names):
            piece.excluded |= found
            parts = _keep_nodes(parts, np.array([name not in found for name in names]))
            parts.notes.append(f"Left out {listed(sorted(found))}.")
    if options.transpose:
        parts = _transposed(parts)
    if options.threshold is not None or options.density is not None:
        parts = _cut(parts, options)
    if options.binary:
        parts.matrix = (parts.matrix != 0).astype(np.int8)
        parts.notes.append("Gave every link the weight 1.")
    return Network.from_parts(_with_empty_settled(parts, drop=options.drop_empty))


def _keep_nodes(parts: Parts, keep: np.ndarray) -> Parts:
    m = parts.matrix.shape[0]
    masks = (keep[:m], keep[m:]) if parts.kind == "bipartite" else (keep, keep)
    rows, columns = map(np.flatnonzero, masks)
    names = [
        kept if side is None else [side[k] for k in kept.tolist()]
        for side, kept in ((parts.row_names, rows), (parts.column_names, columns))
    ]
    attributes = {key: np.asarray(values)[keep] for key, values in parts.attributes.items()}
    return Parts(
        parts.matrix[rows][:, columns], parts.kind, names[0], names[1], attributes, parts.notes
    )


def _transposed(parts: Parts) -> Parts:
    matrix = parts.matrix.T
    matrix = matrix.tocsr() if sparse.issparse(matrix) else np.ascontiguousarray(matrix)
    notes = [*parts.notes, "Swapped rows and columns."]
    if parts.kind != "bipartite":
        return replace(parts, matrix=matrix, notes=notes)
    attributes = {key: np.roll(x, matrix.shape[0], axis=0) for key, x in parts.attributes.items()}
    return Parts(matrix, parts.kind, parts.column_names, parts.row_names, attributes, notes)


def _cut(parts: Parts, options: ReadOptions) -> Parts:
    before = Network.from_parts(parts).n_links
    matrix = sparse.csr_array(parts.matrix, copy=True)
    least, remark = options.threshold, ""
    if least is None:
        least, remark = _least_weight(matrix, parts.kind, options.density or 0)
    matrix.data[matrix.data < least] = 0
    matrix.eliminate_zeros()
    parts.matrix = matrix if sparse.issparse(parts.matrix) else matrix.toarray()
    after = Network.from_parts(parts).n_links
    parts.notes.append(
        f"Kept {after:,} of {counted(before, 'link')}, of weight {show(least)} or more{remark}."
    )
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


def _with_empty_settled(parts: Parts, *, drop: bool) -> Parts:
    matrix = parts.matrix
    if sparse.issparse(matrix):
        rows = np.diff(matrix.indptr) > 0
        columns = rows
        if parts.kind != "undirected":
            columns = occurring([matrix.indices], matrix.shape[1])
    else:
        rows, columns = matrix.any(axis=1), matrix.any(axis=0)
    if parts.kind == "bipartite":
        linked, sides = np.concatenate([rows, columns]), {"row": rows, "column": columns}
    else:
        linked = rows | columns
        sides = {"node": linked}
    if linked.all():
        return parts
    empty = " and ".join(counted(int((~x).sum()), k) for k, x in sides.items() if not x.all())
    if drop:
        parts = _keep_nodes(parts, linked)
        parts.notes.append(f"Dropped {empty} with no link.")
    else:
        parts.notes.append(f"Kept {empty} with no link; drop_empty (--drop-empty) drops them.")
    return parts
