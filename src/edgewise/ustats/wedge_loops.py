"""The compiled loops of `wedges`. A thread takes every ``step``-th run of rows from ``first``."""

import numpy as np
from numpy import ndarray

from edgewise.jit import jit

_RUN = 64


@jit
def _turns(count: int, first: int, step: int) -> ndarray:
    rows = np.arange(count)
    return rows[rows // _RUN % step == first]


@jit
def sampled(
    mask_starts: ndarray,
    mask_ends: ndarray,
    left_starts: ndarray,
    left_ends: ndarray,
    left: ndarray,
    right_starts: ndarray,
    right_ends: ndarray,
    right: ndarray,
    width: int,
    out: ndarray,
    first: int,
    step: int,
) -> None:
    """Dot products of row i of left and row j of right, in time near the shorter of the two."""
    spread = np.zeros(width, left.dtype)
    zero = np.zeros(1, left.dtype)[0]
    for i in _turns(len(mask_starts) - 1, first, step):
        a, b = left_starts[i], left_starts[i + 1]
        for e in range(a, b):
            spread[left_ends[e]] = left[e]
        for link in range(mask_starts[i], mask_starts[i + 1]):
            j = mask_ends[link]
            c, d = right_starts[j], right_starts[j + 1]
            total = zero
            if d - c <= 16 * (b - a):
                for e in range(c, d):
                    total += spread[right_ends[e]] * right[e]
            else:
                ends, values = right_ends[c:d], right[c:d]
                for e in range(a, b):
                    at = np.searchsorted(ends, left_ends[e])
                    if at < len(ends) and ends[at] == left_ends[e]:
                        total += left[e] * values[at]
            out[link] = total
        for e in range(a, b):
            spread[left_ends[e]] = zero


@jit
def four_cycles(
    starts: ndarray,
    ends: ndarray,
    ranks: ndarray,
    back_starts: ndarray,
    back_ends: ndarray,
    back_ranks: ndarray,
    out: ndarray,
    back_out: ndarray,
    first: int,
    step: int,
) -> None:
    """Add each four-cycle u-v-w-v' to its four links, from its node u of highest rank."""
    wedges = np.zeros(len(ranks), np.int64)  # the stamp of u, plus the wedges from u to w
    for u in _turns(len(ranks), first, step):
        stamp = np.int64(u + 1) << 32
        lower = closed = 0
        for e in range(starts[u], starts[u + 1]):
            v = ends[e]
            if back_ranks[v] < ranks[u]:
                lower += 1
                for f in range(back_starts[v], back_starts[v + 1]):
                    seen = wedges[back_ends[f]]
                    closed += seen > stamp
                    wedges[back_ends[f]] = max(seen, stamp) + 1
        if closed < max(lower, 1):  # u met only itself again
            continue
        for e in range(starts[u], starts[u + 1]):
            v = ends[e]
            if back_ranks[v] < ranks[u]:
                for f in range(back_starts[v], back_starts[v + 1]):
                    others = wedges[back_ends[f]] - stamp - 1
                    if others > 0 and ranks[back_ends[f]] < ranks[u]:
                        out[e] += others
                        back_out[f] += others


@jit
def three_walks(
    starts: ndarray, ends: ndarray, back_starts: ndarray, cycles: ndarray, back_cycles: ndarray
) -> ndarray:
    """Per link: its four-cycles, stored in either direction, plus the walks that turn back."""
    out = np.empty(len(ends), np.int64)
    degrees = (back_starts[1:] - back_starts[:-1]).astype(np.int64)
    cursor = back_starts.astype(np.int64)
    for u in range(len(starts) - 1):
        own = np.int64(starts[u + 1] - starts[u]) - 1
        for e in range(starts[u], starts[u + 1]):
            v = ends[e]
            out[e] = own + degrees[v] + cycles[e] + back_cycles[cursor[v]]
            cursor[v] += 1
    return out


@jit
def cliques(starts: ndarray, ends: ndarray, first: int, step: int) -> ndarray:
    """Cliques of four at each node, given each link once, from its end of lower degree."""
    count = len(starts) - 1
    out = np.zeros(count, np.int64)
    depth = np.zeros(count, np.uint8)  # how many of u and v the node is a neighbour of
    common = np.empty(count, np.uint32)
    for u in _turns(count, first, step):
        above = ends[starts[u] : starts[u + 1]]
        for v in above:
            depth[v] = 1
        for v in above:
            size = 0
            for w in ends[starts[v] : starts[v + 1]]:
                if depth[w]:
                    depth[w] = 2
                    common[size] = w
                    size += 1
            for w in common[:size]:
                found = 0
                for x in ends[starts[w] : starts[w + 1]]:
                    hit = int(depth[x] >> 1)
                    out[x] += hit
                    found += hit
                out[u] += found
                out[v] += found
                out[w] += found
            for w in common[:size]:
                depth[w] = 1
        for v in above:
            depth[v] = 0
    return out
