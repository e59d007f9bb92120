"""Sum a file's records into a sparse matrix, and say what was merged."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.convert import Parts, from_records, is_symmetric, repeats_note
from edgewise.parallel import chunked_map, spans
from edgewise.text import counted

COMPILED_RECORDS = 10**6
"""From here on, scattering records over the whole matrix, as SciPy does, misses the cache."""
_BAND_RECORDS = 2**15
_PIECES = 8


def summed(
    i: Any, j: Any, weights: np.ndarray | None, shape: tuple[int, int], *, both_ways: bool = False
) -> Parts:
    """Sum the records, each in its own direction; then, with ``both_ways``, as ``undirected``."""
    zeros = 0 if weights is None else len(weights) - int(np.count_nonzero(weights))
    if COMPILED_RECORDS <= len(i) < 2**30 and _floats_suffice(weights):
        parts = _summed_by_bands(i, j, weights, shape, both_ways)
    else:
        parts = from_records(i, j, weights, shape, "directed")
        parts = undirected(parts) if both_ways else parts
    if zeros:
        parts.notes.append(f"Made no link of {counted(zeros, 'record')} of weight 0.")
    return parts


def undirected(parts: Parts) -> Parts:
    """Forget directions. Pairs listed both ways count once, if all of them agree on the weight."""
    matrix, other = parts.matrix, parts.matrix.T.tocsr()
    loops = matrix.diagonal()
    shared = matrix.multiply(other.astype(bool)).tocsr()
    agree = is_symmetric(shared)
    excess = shared if agree else sparse.diags_array(loops, dtype=loops.dtype, format="csr")
    parts.matrix = matrix + (other - excess)
    parts.notes += _both_ways_note((shared.nnz - int(np.count_nonzero(loops))) // 2, agree)
    return parts


def _both_ways_note(count: int, agree: bool) -> list[str]:
    pairs = counted(count, "pair")
    if agree:
        return [f"Counted once {pairs} listed in both directions."] if count else []
    return [f"Summed the two directions of {pairs}, since their weights differ."]


def occurring(columns: Sequence[np.ndarray], size: int) -> np.ndarray:
    """For each number below ``size``, whether some column holds it."""
    seen = np.zeros(size, bool)
    if len(columns[0]) < COMPILED_RECORDS:
        for column in columns:
            seen[column] = True
        return seen
    from edgewise.io.assembly_loops import mark

    pieces = [x[slice(*span)] for x in columns for span in spans(len(x), COMPILED_RECORDS)]
    chunked_map(lambda piece: mark(piece, seen), pieces)
    return seen


def _floats_suffice(weights: np.ndarray | None) -> bool:
    """Whether sums of floats are finite, and exact for whole weights."""
    if weights is None:
        return True
    largest = max(float(weights.max()), -float(weights.min()))
    return largest * len(weights) < (1e300 if weights.dtype.kind == "f" else 2**53)


def _summed_by_bands(
    i: np.ndarray, j: np.ndarray, weights: np.ndarray | None, shape: tuple[int, int], both: bool
) -> Parts:
    from edgewise.io import assembly_loops as loops

    m, n = shape
    shift = max(m * _BAND_RECORDS // (len(i) * (1 + both)), m >> 10, 1).bit_length() - 1
    column_bits = max(n - 1, 1).bit_length()
    keys, values, starts = _dealt(i, j, weights, both, (m >> shift) + 1, shift, column_bits)
    lengths = np.zeros(m + 1, np.int32)
    dtype = np.int32 if weights is None else np.float64 if weights.dtype.kind == "f" else np.int64

    def merge_band(band: int) -> tuple[Any, ...]:
        span = slice(starts[band], starts[band + 1])
        size = len(keys[span])
        out = np.empty(size, np.int32), np.empty(size), np.empty(size, bool)
        place = band << shift, shift, column_bits
        cells, pairs, agree = loops.merge(keys[span], values[span], *place, lengths[1:], *out)
        columns, sums, twice = (array[:cells] for array in out)
        return columns, sums.astype(dtype, copy=False), twice, pairs, agree

    columns, sums, twice, pairs, agreed = zip(
        *chunked_map(merge_band, range(len(starts) - 1)), strict=True
    )
    keys = values = np.empty(0)
    data, doubled = np.concatenate(sums), np.flatnonzero(np.concatenate(twice))
    if all(agreed):
        data[doubled] = data[doubled] / 2
    indptr = np.cumsum(lengths, dtype=np.int32)
    matrix = sparse.csr_array((data, np.concatenate(columns), indptr), shape=shape)
    notes = repeats_note(len(i) - sum(pairs)) + _both_ways_note(len(doubled) // 2, all(agreed))
    return Parts(matrix, notes=notes)


def _dealt(
    i: np.ndarray,
    j: np.ndarray,
    weights: np.ndarray | None,
    both: bool,
    bands: int,
    shift: int,
    column_bits: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The records' keys and weights, band by band, and where each band starts."""
    from edgewise.io import assembly_loops as loops

    i, j = (np.require(end, np.int64, ["C", "W"]) for end in (i, j))
    weights = np.require(np.empty(0) if weights is None else weights, np.float64, ["C", "W"])
    directions = [(i, j, 0), (j, i, 1)][: 1 + both]
    pieces = [slice(*span) for span in spans(len(i), -(-len(i) // _PIECES))]
    tasks = [(a[at], b[at], weights[at], mirror) for a, b, mirror in directions for at in pieces]
    counts = np.zeros((len(tasks), bands), np.int64)
    chunked_map(lambda k: loops.count_bands(tasks[k][0], shift, counts[k]), range(len(tasks)))
    starts = np.concatenate([[0], np.cumsum(counts.sum(axis=0))])
    places = starts[:-1] + counts.cumsum(axis=0) - counts
    keys, values = np.empty(starts[-1], np.int64), np.empty(starts[-1] if len(weights) else 0)
    chunked_map(
        lambda k: loops.deal(*tasks[k], shift, column_bits, places[k], keys, values),
        range(len(tasks)),
    )
    return keys, values, starts
