"""The compiled chain that rewires links and keeps every node's degree."""

import numpy as np

from edgewise.jit import jit

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LEAST_ABSENCE = 0.05
"""No link is taken as surer than 95%: fitted chances near 1 are too rough, and would stick."""


@jit
def _mix(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@jit
def _below(bits: np.uint64, bound: int) -> np.int64:
    """A number in range(bound), from the low 32 of ``bits``."""
    return np.int64(((bits & np.uint64(0xFFFFFFFF)) * np.uint64(bound)) >> np.uint64(32))


@jit
def _key(a: int, b: int, width: int, undirected: bool) -> int:
    return min(a, b) * width + max(a, b) if undirected else a * width + b


@jit
def _bucket(key: int, shift: int) -> np.uint64:
    """With no shift, the table has a bucket for every cell."""
    return (np.uint64(key) * _GOLDEN) >> np.uint64(shift) if shift else np.uint64(key)


@jit
def _holds(heads: np.ndarray, chain: np.ndarray, shift: int, key: int) -> bool:
    link = heads[_bucket(key, shift)]
    while link >= 0 and chain[link, 0] != key:
        link = chain[link, 1]
    return link >= 0


@jit
def _enter(heads: np.ndarray, chain: np.ndarray, shift: int, link: int, key: int) -> None:
    bucket = _bucket(key, shift)
    chain[link, 0], chain[link, 1] = key, heads[bucket]
    heads[bucket] = link


@jit
def _leave(heads: np.ndarray, chain: np.ndarray, shift: int, link: int) -> None:
    bucket = _bucket(chain[link, 0], shift)
    before = heads[bucket]
    if before == link:
        heads[bucket] = chain[link, 1]
    else:
        while chain[before, 1] != link:
            before = chain[before, 1]
        chain[before, 1] = chain[link, 1]


@jit
def _absent(chance: float) -> float:
    return max(1 - chance, _LEAST_ABSENCE)


@jit
def rewire(
    rows: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    width: int,
    undirected: bool,
    directed: bool,
    simple: bool,
    factors: np.ndarray,
    inverted: bool,
    peers: np.ndarray,
    steps: int,
    state: np.uint64,
) -> int:
    """Try ``steps`` moves on the links in place, and count those made.

    A move swaps the ends of two links or, if directed, reverses a triangle. One that would make a
    loop, or a repeated link in a ``simple`` network, is skipped but counts as a step. Each move is
    as likely as its reverse, so the chain is reversible and its limit is uniform. Unless
    undirected, links keep their row, and row a has those from ``starts[a]`` to ``starts[a + 1]``.

    A bipartite network may have ``factors``, of its rows and then its columns, whose products are
    the chances of links. Metropolis's rule then makes the limit their law given the degrees; if
    ``inverted``, it is the absent links that move.

    ``peers`` may have, for each link, the start and the size of its stratum, and its layer. Links
    then swap only within strata, no triangle is reversed, and two layers may link the same pair.
    """
    count, cells = len(rows), (len(starts) - 1) * width
    held, layered = count if simple else 0, peers[:, 2].any()
    bits = 4
    while 1 << bits < 4 * held:
        bits += 1
    shift = 0 if simple and not layered and cells <= 8 << bits else 64 - bits
    heads = np.full(1 << bits if shift else cells, -1, np.int32)
    chain = np.empty((held, 2), np.int64)
    for link in range(held):
        layer = peers[link, 2] * cells if layered else 0
        _enter(
            heads, chain, shift, link, layer + _key(rows[link], columns[link], width, undirected)
        )
    made = 0
    for _ in range(steps):
        state += _GOLDEN
        dice = _mix(state)
        e = _below(dice, count)
        start, size = (peers[e, 0], peers[e, 1]) if len(peers) else (0, count)
        f, layer = (
            start + _below(dice >> np.uint64(32), size),
            peers[e, 2] * cells if layered else 0,
        )
        a, b, c, d = rows[e], columns[e], rows[f], columns[f]
        if undirected or directed:
            state += _GOLDEN
            dice = _mix(state)
        if undirected and dice >> np.uint64(63):
            c, d = d, c
        if directed and not len(peers) and dice >> np.uint64(62) == 0:
            if starts[b] == starts[b + 1]:
                continue
            f = starts[b] + _below(_mix(dice), starts[b + 1] - starts[b])
            c = columns[f]
            if starts[c] == starts[c + 1]:
                continue
            g = starts[c] + _below(dice, starts[c + 1] - starts[c])
            if columns[g] != a:
                continue
            if simple:
                keys = a * width + c, b * width + a, c * width + b
                taken = False
                for key in keys:
                    taken |= _holds(heads, chain, shift, key)
                if taken:
                    continue
                for at, link in enumerate((e, f, g)):
                    _leave(heads, chain, shift, link)
                    _enter(heads, chain, shift, link, keys[at])
            columns[e], columns[f], columns[g] = c, a, b
            made += 1
            continue
        if e == f or ((undirected or directed) and (a == d or c == b)):
            continue
        if len(factors):
            state += _GOLDEN
            u, v, x, y = factors[a], factors[c], factors[b - width], factors[d - width]
            old, new = _absent(u * x) * _absent(v * y), _absent(u * y) * _absent(v * x)
            if _below(_mix(state), 2**30) >= 2**30 * (new / old if inverted else old / new):
                continue
        if simple:
            first = layer + _key(a, d, width, undirected)
            second = layer + _key(c, b, width, undirected)
            if _holds(heads, chain, shift, first) or _holds(heads, chain, shift, second):
                continue
            _leave(heads, chain, shift, e)
            _leave(heads, chain, shift, f)
            _enter(heads, chain, shift, e, first)
            _enter(heads, chain, shift, f, second)
        columns[e], rows[f], columns[f] = d, c, b
        made += 1
    return made
