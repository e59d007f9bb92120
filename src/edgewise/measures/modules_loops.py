"""The Leiden algorithm (Traag, Waltman and van Eck 2019), for modularity of any kind of network.

A graph is (starts, ends, weights, out, into): a symmetric CSR matrix S without loops, and two
strengths for each node. ``into`` comes divided by the total weight W. The loss of a partition is
the weight between modules plus each module's (sum of out) x (sum of into), which is W (1 - Q).
Weights may be negative, and so may cancel.
"""

import numpy as np

from edgewise.jit import jit

Graph = tuple[np.ndarray, ...]

_ROUNDING = 1e-12  # a gain below this share of a node's strength is a tie


@jit
def _shuffled(n: int, rng: np.random.Generator) -> np.ndarray:
    order = np.empty(n, np.int32)
    for i in range(n):
        j = int(rng.random() * (i + 1))
        order[i] = order[j]
        order[j] = i
    return order


@jit
def _renumber(labels: np.ndarray) -> int:
    """Number the labels in use from 0, in place, and count them."""
    number = np.full(labels.max() + 1, -1, np.int32)
    count = 0
    for i in range(len(labels)):
        if number[labels[i]] < 0:
            number[labels[i]] = count
            count += 1
        labels[i] = number[labels[i]]
    return count


@jit
def _strengths(graph: Graph, labels: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, 2))
    for i in range(len(labels)):
        sums[labels[i], 0] += graph[3][i]
        sums[labels[i], 1] += graph[4][i]
    return sums


@jit
def _best_offer(
    near: np.ndarray,
    count: int,
    pull: np.ndarray,
    sums: np.ndarray,
    out: float,
    into: float,
    best: int,
    gain: float,
) -> int:
    """The nearby module that offers a node most, if that beats ``gain``. It clears ``pull``."""
    for k in range(count):
        c = near[k]
        offer = pull[c] - out * sums[c, 1] - into * sums[c, 0]
        if offer > gain:
            best, gain = c, offer
    for k in range(count):  # apart, since a module whose pull cancelled on the way is listed twice
        pull[near[k]] = 0
    return best


@jit
def _move(graph: Graph, labels: np.ndarray, queue: np.ndarray) -> None:
    """Move nodes to their best modules, in the order of ``queue``, until none is left waiting."""
    starts, ends, weights, out, into = graph
    n = len(labels)
    sums = _strengths(graph, labels, n)
    size = np.zeros(n, np.int32)
    for i in range(n):
        size[labels[i]] += 1
    unused, near = np.empty(n, np.int32), np.empty(n + 1, np.int32)
    n_unused = 0
    for c in range(n):
        unused[n_unused] = c
        n_unused += size[c] == 0
    pull, waiting = np.zeros(n), np.ones(n, np.bool_)
    head, length = 0, n
    while length:
        i = queue[head]
        head, length = (head + 1 if head + 1 < n else 0), length - 1
        waiting[i] = False
        count, strength = 0, out[i]
        for e in range(starts[i], starts[i + 1]):
            c = labels[ends[e]]
            near[count] = c
            count += pull[c] == 0
            pull[c] += weights[e]
            strength += abs(weights[e])
        own = best = labels[i]
        sums[own, 0] -= out[i]
        sums[own, 1] -= into[i]
        gain = pull[own] - out[i] * sums[own, 1] - into[i] * sums[own, 0] + _ROUNDING * strength
        if gain < 0 and size[own] > 1:
            best, gain = unused[n_unused - 1], 0.0
        best = _best_offer(near, count, pull, sums, out[i], into[i], best, gain)
        sums[best, 0] += out[i]
        sums[best, 1] += into[i]
        if best == own:
            continue
        labels[i] = best
        n_unused -= size[best] == 0
        size[best] += 1
        size[own] -= 1
        if size[own] == 0:
            unused[n_unused] = own
            n_unused += 1
        for e in range(starts[i], starts[i + 1]):
            j = ends[e]
            if not waiting[j] and labels[j] != best:
                waiting[j] = True
                queue[head + length - (n if head + length >= n else 0)] = j
                length += 1


@jit
def _refine(graph: Graph, labels: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Cut each module into connected parts: a node still alone joins the part that gains most."""
    starts, ends, weights, out, into = graph
    n = len(labels)
    parts = np.arange(n).astype(np.int32)
    sums = _strengths(graph, parts, n)
    alone, pull, near = np.ones(n, np.bool_), np.zeros(n), np.empty(n + 1, np.int32)
    for i in order:
        if not alone[i]:
            continue
        count = 0
        for e in range(starts[i], starts[i + 1]):
            if labels[ends[e]] == labels[i]:
                c = parts[ends[e]]
                near[count] = c
                count += pull[c] == 0
                pull[c] += weights[e]
        best = _best_offer(near, count, pull, sums, out[i], into[i], i, 0.0)
        if best != i:
            parts[i] = best
            alone[best] = False
            sums[best, 0] += out[i]
            sums[best, 1] += into[i]
    return parts


@jit
def _contract(graph: Graph, parts: np.ndarray, count: int) -> Graph:
    """The graph whose nodes are the parts."""
    starts, ends, weights, out, into = graph
    first, following = np.full(count, -1, np.int32), np.empty(len(parts), np.int32)
    new_out, new_into = np.zeros(count), np.zeros(count)
    for i in range(len(parts)):
        following[i], first[parts[i]] = first[parts[i]], i
        new_out[parts[i]] += out[i]
        new_into[parts[i]] += into[i]
    room = min(starts[-1], count * count) + 2
    new_starts, new_ends = np.zeros(count + 1, np.int64), np.empty(room, np.int32)
    new_weights, pull = np.empty(room), np.zeros(count)
    filled, listed_by = 0, np.full(count, -1, np.int32)
    for part in range(count):
        i = first[part]
        listed_by[part] = part  # so that no loop is listed
        while i >= 0:
            for e in range(starts[i], starts[i + 1]):
                c = parts[ends[e]]
                new_ends[filled] = c
                filled += listed_by[c] != part
                listed_by[c] = part
                pull[c] += weights[e]
            i = following[i]
        pull[part] = 0
        for e in range(new_starts[part], filled):
            new_weights[e], pull[new_ends[e]] = pull[new_ends[e]], 0
        new_starts[part + 1] = filled
    return new_starts, new_ends, new_weights, new_out, new_into


@jit
def _leiden(graph: Graph, labels: np.ndarray, rng: np.random.Generator) -> float:
    """One pass, in place: move, refine and contract, until each module is one node.

    Returns the loss.
    """
    holder = np.arange(len(labels)).astype(np.int32)
    level = labels.copy()
    while True:
        n = len(level)
        _move(graph, level, _shuffled(n, rng))
        if _renumber(level) == n:
            break
        parts = _refine(graph, level, _shuffled(n, rng))
        count = _renumber(parts)
        if count == n:
            parts = level.copy()
            count = _renumber(parts)
        graph = _contract(graph, parts, count)
        coarse = np.empty(count, np.int32)
        for i in range(n):
            coarse[parts[i]] = level[i]
        for i in range(len(holder)):
            holder[i] = parts[holder[i]]
        level = coarse
    for i in range(len(labels)):
        labels[i] = level[holder[i]]
    starts, _, weights, out, into = graph
    return weights[: starts[-1]].sum() / 2 + (out * into).sum()


@jit
def _disturb(graph: Graph, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A copy of the labels, changed in one of several ways at random."""
    starts, ends, _, _, _ = graph
    n = len(labels)
    node = int(rng.random() * n)
    a, b = labels[node], labels[int(rng.random() * n)]
    way = int(rng.random() * 8)
    trial = labels.copy()
    if way < 2:  # a node and most of its partners leave, for a module that is there or a new one
        trial[node] = b if way and a != b else n
        for j in ends[starts[node] : starts[node + 1]]:
            if rng.random() < 0.75:
                trial[j] = trial[node]
    else:  # two modules, or all, are broken up, joined, or dealt at random to a few new ones
        pieces = 1 if way == 4 and a != b else 2 + int(rng.random() * 4)
        for i in range(n):
            if way == 2 or way == 7 or labels[i] == a or labels[i] == b:
                trial[i] = n + (i if way < 4 else int(rng.random() * pieces))
    _renumber(trial)
    return trial


@jit
def _try(
    graph: Graph, labels: np.ndarray, loss: float, trials: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Search from disturbed copies of the labels, and go on from any that is as good."""
    for _ in range(trials):
        trial = _disturb(graph, labels, rng)
        value = _leiden(graph, trial, rng)
        if value <= loss:
            labels, loss = trial, value
    return labels, loss


@jit
def search(
    graph: Graph,
    labels: np.ndarray,
    passes: int,
    trials: int,
    coarse: bool,
    rng: np.random.Generator,
) -> tuple[np.ndarray, float]:
    """Better labels, and their loss. With ``coarse``, trials move small parts and not nodes."""
    loss = 0.0
    for _ in range(passes):
        loss = _leiden(graph, labels, rng)
    if coarse and trials:
        parts = _refine(graph, labels, _shuffled(len(labels), rng))
        count = _renumber(parts)
        level = np.empty(count, np.int32)
        for i in range(len(labels)):
            level[parts[i]] = labels[i]
        level, _ = _try(_contract(graph, parts, count), level, loss, trials, rng)
        for i in range(len(labels)):
            labels[i] = level[parts[i]]
        return labels, _leiden(graph, labels, rng)
    return _try(graph, labels, loss, trials, rng)
