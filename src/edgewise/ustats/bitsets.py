"""Four-cycles of a dense 0/1 matrix, with rows packed as bit sets."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy import ndarray

from edgewise.jit import jit
from edgewise.parallel import chunked_map, spans

_TILE = 64


def closed_four_walks(matrix: ndarray) -> ndarray:
    """For each row i, the sum over rows k of (columns shared by i and k) squared."""
    bits = _pack(matrix)
    tiles = spans(len(bits), _TILE)
    shares = chunked_map(lambda span: _square_sums(bits, *span), tiles)
    return sum(shares[1:], shares[0])[: len(matrix)]


def _pack(matrix: ndarray) -> ndarray:
    """Rows as 64-bit words, padded to whole blocks of rows and words."""
    m, n = matrix.shape
    packed = np.zeros((-(-m // 4) * 4, -(-n // 256) * 32), np.uint8)
    if matrix.flags.c_contiguous:
        for start, stop in spans(m, 256):
            packed[start:stop, : -(-n // 8)] = np.packbits(matrix[start:stop] != 0, axis=1)
    else:
        columns = np.zeros((-(-n // 8), m), np.uint8)
        for bit in range(8):
            rows = matrix.T[bit::8]
            columns[: len(rows)] |= (rows != 0).view(np.uint8) * np.uint8(1 << bit)
        packed[:m, : len(columns)] = columns.T
    return packed.view(np.uint64)


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


@jit
def _square_sums(bits: ndarray, start: int, stop: int) -> ndarray:
    """The share of rows start..stop, paired with themselves and with all earlier rows."""
    out = np.zeros(len(bits), np.int64)
    for k in range(stop):
        other = bits[k]
        for i in range(start, stop, 4):
            r0, r1, r2, r3 = bits[i], bits[i + 1], bits[i + 2], bits[i + 3]
            a = b = c = d = 0
            for w in range(len(other)):
                a += _popcount(r0[w] & other[w])
                b += _popcount(r1[w] & other[w])
                c += _popcount(r2[w] & other[w])
                d += _popcount(r3[w] & other[w])
            out[i] += a * a
            out[i + 1] += b * b
            out[i + 2] += c * c
            out[i + 3] += d * d
            if k < start:
                out[k] += a * a + b * b + c * c + d * d
    return out
