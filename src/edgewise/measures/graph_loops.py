"""Walks over a graph in CSR form: a canonical order of its nodes, and shortest paths."""

import heapq

import numpy as np

from edgewise.jit import jit

_TIED = 1 + 1e-13


@jit
def _mix(x: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64 (Steele, Lea and Flood 2014)."""
    x += np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@jit
def compress(
    tails: np.ndarray, heads: np.ndarray, values: np.ndarray, n: int
) -> tuple[np.ndarray, ...]:
    """The CSR form of a list of links, by a counting sort."""
    starts = np.zeros(n + 2, np.int64)
    for i in tails:
        starts[i + 2] += 1
    for i in range(n):
        starts[i + 2] += starts[i + 1]
    ends, placed = np.empty(len(tails), np.int32), np.empty_like(values)
    for e in range(len(tails)):
        at = starts[tails[e] + 1]
        ends[at], placed[at] = heads[e], values[e]
        starts[tails[e] + 1] = at + 1
    return starts[:-1], ends, placed


@jit
def reorder(
    starts: np.ndarray, ends: np.ndarray, values: np.ndarray, nodes: np.ndarray
) -> tuple[np.ndarray, ...]:
    """A symmetric graph renumbered in the order of ``nodes``, with each node's partners sorted."""
    new_starts, at = np.zeros(len(nodes) + 1, np.int64), np.empty(len(starts), np.int64)
    for k, i in enumerate(nodes):
        at[i] = new_starts[k]
        new_starts[k + 1] = new_starts[k] + starts[i + 1] - starts[i]
    new_ends, placed = np.empty_like(ends), np.empty_like(values)
    for k, i in enumerate(nodes):
        for e in range(starts[i], starts[i + 1]):
            new_ends[at[ends[e]]], placed[at[ends[e]]] = k, values[e]
            at[ends[e]] += 1
    return new_starts, new_ends, placed


@jit
def recolour(
    starts: np.ndarray, ends: np.ndarray, bits: np.ndarray, colours: np.ndarray
) -> np.ndarray:
    """One round of colour refinement: hash each node's colour with its links' and partners'."""
    new = np.empty_like(colours)
    for i in range(len(colours)):
        total = _mix(~colours[i])
        for e in range(starts[i], starts[i + 1]):
            total += _mix(colours[ends[e]] + _mix(bits[e]))
        new[i] = total
    return new


@jit
def break_ties(
    starts: np.ndarray, ends: np.ndarray, bits: np.ndarray, colours: np.ndarray, tied: np.ndarray
) -> np.ndarray:
    """The nodes of ``tied`` breadth first and then by colour; placing one recolours its partners.

    So a free choice between symmetric nodes settles the choices that depend on it.
    """
    waiting = np.zeros(len(colours), np.bool_)
    for i in tied:
        waiting[i] = True
    order, placed = np.empty_like(tied), 0
    reached = np.zeros(len(colours), np.int64)
    for root in tied:
        heap = [(reached[root], colours[root], np.int64(root))]
        while heap:
            _, colour, i = heapq.heappop(heap)
            if waiting[i] and colour == colours[i]:
                order[placed], waiting[i] = i, False
                placed += 1
                for e in range(starts[i], starts[i + 1]):
                    j = ends[e]
                    if waiting[j]:
                        colours[j] += _mix(np.uint64(placed) + _mix(bits[e]))
                        reached[j] = reached[j] or placed
                        heapq.heappush(heap, (reached[j], colours[j], np.int64(j)))
    return order


@jit
def _count_bits(word: np.uint64) -> int:
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@jit
def count_distances(starts: np.ndarray, ends: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """How many pairs of a source and a node lie at each distance from 1 up.

    64 breadth-first searches run at once, one in each bit of a word (Then and others 2014).
    """
    n = len(starts) - 1
    counts = np.zeros(n + 1, np.int64)
    now, coming = np.zeros(n, np.uint64), np.zeros(n, np.uint64)
    active, touched = np.empty(n, np.int64), np.empty(n + 1, np.int64)
    for first in range(0, len(sources), 64):
        seen = np.zeros(n, np.uint64)
        n_active = min(64, len(sources) - first)
        for k in range(n_active):
            i = active[k] = sources[first + k]
            now[i] = seen[i] = np.uint64(1) << np.uint64(k)
        distance, missing = 0, n_active * (n - 1)
        while n_active and missing:
            n_touched = 0
            for i in active[:n_active]:
                word = now[i]
                for j in ends[starts[i] : starts[i + 1]]:
                    touched[n_touched] = j
                    n_touched += coming[j] == 0
                    coming[j] |= word
            n_active = 0
            for j in touched[:n_touched]:
                now[j], coming[j] = coming[j] & ~seen[j], 0
                if now[j]:
                    seen[j] |= now[j]
                    found = _count_bits(now[j])
                    counts[distance] += found
                    missing -= found
                    active[n_active] = j
                    n_active += 1
            distance += 1
    return counts


@jit
def centralities(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's betweenness over ordered pairs (Brandes 2001), and its sum of 1 / distance."""
    n = len(starts) - 1
    between, close, queue = np.zeros(n), np.zeros(n), np.empty(n, np.int64)
    distance, paths, owed = np.full(n, -1), np.zeros(n), np.zeros(n)
    for source in range(n):
        queue[0], distance[source], paths[source] = source, 0, 1
        head, tail = 0, 1
        while head < tail:
            i = queue[head]
            head += 1
            for j in ends[starts[i] : starts[i + 1]]:
                if distance[j] < 0:
                    queue[tail], distance[j], paths[j] = j, distance[i] + 1, 0
                    tail += 1
                if distance[j] == distance[i] + 1:
                    paths[j] += paths[i]
        for k in range(tail - 1, 0, -1):
            i = queue[k]
            owed[i] = 0
            for j in ends[starts[i] : starts[i + 1]]:
                if distance[j] == distance[i] + 1:
                    owed[i] += paths[i] / paths[j] * (1 + owed[j])
            between[i] += owed[i]
            close[source] += 1 / distance[i]
        for i in queue[:tail]:
            distance[i] = -1
    return between, close


@jit
def _rise(heap: np.ndarray, place: np.ndarray, distance: np.ndarray, at: int, i: int) -> None:
    """Put node ``i`` in a binary heap, at ``at`` or as far above it as its distance allows."""
    while at and distance[heap[(at - 1) // 2]] > distance[i]:
        heap[at] = heap[(at - 1) // 2]
        place[heap[at]], at = at, (at - 1) // 2
    heap[at], place[i] = i, at


@jit
def _settle(
    graph: tuple[np.ndarray, ...], source: int, distance: np.ndarray, order: np.ndarray
) -> int:
    """Dijkstra's search. It lists the nodes that it reaches in ``order``, and counts them."""
    starts, ends, lengths = graph
    heap, place = np.empty_like(order), np.empty_like(order)
    heap[0], distance[source], size, count = source, 0, 1, 0
    while size:
        i = order[count] = heap[0]
        count, size, at = count + 1, size - 1, 0
        while 2 * at + 1 < size:  # the gap sinks to a leaf, and the last node rises from there
            child = 2 * at + 1
            if child + 1 < size:
                child += distance[heap[child + 1]] < distance[heap[child]]
            heap[at] = heap[child]
            place[heap[at]], at = at, child
        _rise(heap, place, distance, at, heap[size])
        own = distance[i]
        for e in range(starts[i], starts[i + 1]):
            j = ends[e]
            if own + lengths[e] < distance[j]:
                if distance[j] == np.inf:
                    place[j], size = size, size + 1
                distance[j] = own + lengths[e]
                _rise(heap, place, distance, place[j], j)
    return count


@jit
def weighted_paths(graph: tuple[np.ndarray, ...], sources: np.ndarray, through: bool) -> np.ndarray:
    """Four rows, with a column for each node, from shortest paths that start at ``sources``.

    They are the nodes that it reaches, its sums of their distances and of 1 / those, and, with
    ``through``, its betweenness (Brandes 2001). Paths that differ by rounding alone are tied.
    """
    starts, ends, lengths = graph
    n = len(starts) - 1
    found, order, rank = np.zeros((4, n)), np.empty(n, np.int64), np.empty(n, np.int64)
    distance, paths, owed = np.full(n, np.inf), np.zeros(n), np.zeros(n)
    tight = np.empty((len(ends) * through, 2), np.int32)
    for source in sources:
        reached = order[: _settle(graph, source, distance, order)]
        for i in reached[1:]:
            found[0, source] += 1
            found[1, source] += distance[i]
            found[2, source] += 1 / distance[i]
        if through:
            for k, i in enumerate(reached):
                rank[i], paths[i], owed[i] = k, k == 0, 0
            count = 0
            for i in reached:
                for e in range(starts[i], starts[i + 1]):
                    j = ends[e]
                    if distance[i] + lengths[e] <= distance[j] * _TIED and rank[i] < rank[j]:
                        paths[j] += paths[i]
                        tight[count, 0], tight[count, 1] = i, j
                        count += 1
            for k in range(count - 1, -1, -1):
                i, j = tight[k, 0], tight[k, 1]
                owed[i] += paths[i] / paths[j] * (1 + owed[j])
            for i in reached[1:]:
                found[3, i] += owed[i]
        for i in reached:
            distance[i] = np.inf
    return found
