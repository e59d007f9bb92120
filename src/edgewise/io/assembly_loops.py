"""Compiled sorting of records into sparse rows, one cache-sized band of rows at a time.

A record's key packs its row within the band, its column, and whether it is a mirror image.
"""

import numpy as np

from edgewise.jit import jit


@jit
def mark(numbers: np.ndarray, seen: np.ndarray) -> None:
    """Threads share ``seen``, so each writes only what is new."""
    for number in numbers:
        if not seen[number]:
            seen[number] = True


@jit
def count_bands(rows: np.ndarray, shift: int, counts: np.ndarray) -> None:
    for row in rows:
        counts[row >> shift] += 1


@jit
def deal(
    rows: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    mirror: int,
    shift: int,
    column_bits: int,
    places: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
) -> None:
    """Append each record to its band, at ``places``. No weights means that all are 1."""
    for k in range(len(rows)):
        band = rows[k] >> shift
        at = places[band]
        places[band] = at + 1
        keys[at] = ((((rows[k] - (band << shift)) << column_bits) + columns[k]) << 1) + mirror
        if len(weights):
            values[at] = weights[k]


@jit
def _sorted(keys: np.ndarray, values: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable radix sort on all bits but the last. It overwrites its input."""
    passes = (bits + 10) // 11
    width = (bits + passes - 1) // passes
    mask = (1 << width) - 1
    other_keys, other_values = np.empty_like(keys), np.empty_like(values)
    for shift in range(1, bits + 1, width):
        places = np.zeros(mask + 2, np.int64)
        for key in keys:
            places[((key >> shift) & mask) + 1] += 1
        for digit in range(mask):
            places[digit + 1] += places[digit]
        for k in range(len(keys)):
            digit = (keys[k] >> shift) & mask
            at = places[digit]
            places[digit] = at + 1
            other_keys[at] = keys[k]
            if len(values):
                other_values[at] = values[k]
        keys, other_keys, values, other_values = other_keys, keys, other_values, values
    return keys, values


@jit
def merge(
    keys: np.ndarray,
    values: np.ndarray,
    first_row: int,
    shift: int,
    column_bits: int,
    lengths: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
    twice: np.ndarray,
) -> tuple[int, int, bool]:
    """Sum one band's records for each cell, and add the cells to their rows' ``lengths``.

    ``twice`` marks the cells with weight in both directions. Returns the number of cells, the
    number of ordered pairs that have a record, and whether the two directions always agree.
    """
    keys, values = _sorted(keys, values, shift + column_bits)
    k = cells = pairs = 0
    agree = True
    while k < len(keys):
        cell, forth, back, listed = keys[k] >> 1, 0.0, 0.0, 0
        while k < len(keys) and keys[k] >> 1 == cell:
            weight, mirror = values[k] if len(values) else 1.0, keys[k] & 1
            forth += weight * (1 - mirror)
            back += weight * mirror
            listed |= 1 - mirror
            k += 1
        pairs += listed
        row, column = first_row + (cell >> column_bits), cell & ((1 << column_bits) - 1)
        if row == column:
            back = 0.0
        both = (forth != 0) & (back != 0)
        agree &= (forth == back) | (not both)
        if forth + back != 0:
            columns[cells], sums[cells], twice[cells] = column, forth + back, both
            lengths[row] += 1
            cells += 1
    return cells, pairs, agree
