"""H2' and d' (Bluethgen, Menzel and Bluethgen 2006), and the bounds that scale them."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from heapq import heappop, heappush

import numpy as np
from numpy.typing import ArrayLike

from edgewise.errors import InputError
from edgewise.measures.links import Side, Undefined, entropy, weighted_sides
from edgewise.network import Network

MOST_CELLS = 2**22
"""A bound on the cells that are placed one by one. Past it, bounds are continuous."""
_NO_RANGE = 1e-10
_SKIPPED_VISITS = 2000  # placing fewer one by one is quicker than starting afresh


def h2(net: Network) -> float:
    """Specialisation H2': how far partners depart from what their totals alone would give.

    (H_max - H) / (H_max - H_min), where H is the entropy of the links' shares, and the bounds are
    for tables with the same totals (Bluethgen, Menzel and Bluethgen 2006). From 0 to 1. Both
    come from the sorted totals, so ties between nodes do not matter. H_min is that of a table
    packed greedily. H_max is that of a table of whole numbers near independence for counts, and
    H_rows + H_columns for other weights. The web itself is a bound if it lies beyond one.

    >>> h2(Network([[5, 0, 0], [0, 3, 4]]))
    1.0
    """
    rows, columns = _amounts(net)
    if min(len(rows), len(columns)) < 2:
        raise Undefined("it needs two rows and two columns with links")
    observed = entropy(rows.weights)
    few, many = sorted((np.sort(x.total) for x in (rows, columns)), key=len)
    high = _most_entropy(few, many) if _are_counts(net) else entropy(few) + entropy(many)
    low, high = min(observed, _least_entropy(few, many)), max(observed, high)
    if high - low < _NO_RANGE:
        raise Undefined("the totals leave no room for more or less specialisation")
    return (high - observed) / (high - low)


def d_prime(net: Network, abundances: ArrayLike | None = None) -> np.ndarray:
    """Specialisation d' of each node: how far its use of partners departs from their supply.

    (d - d_min) / (d_max - d_min), where d = sum p_j ln(p_j / q_j) over the node's shares p and its
    partners' shares q of all weight (Bluethgen, Menzel and Bluethgen 2006). From 0 to 1. d_max is
    ln(all weight / the node's total). d_min is the least d that the node's total can reach in whole
    numbers, or 0 if the weights are not counts. NaN where the two bounds meet.

    ``abundances``, one for each node, take the place of the partners' totals, and then d_max is
    -ln(least q). A side whose abundances are all NaN keeps its totals.
    """
    rows, columns = _amounts(net)
    m, n = net.shape
    given = np.full(m + n, np.nan) if abundances is None else np.asarray(abundances, float)
    if given.shape != (m + n,):
        raise InputError(f"Give {m + n:,} abundances, for the rows and then the columns.")
    pairs = (rows, columns, given[m:]), (columns, rows, given[:m])
    return np.concatenate([_d_prime(*pair, _are_counts(net)) for pair in pairs])


def _amounts(net: Network) -> tuple[Side, Side]:
    rows, columns = weighted_sides(net)
    if (rows.weights == 1).all():
        raise Undefined("it needs counts or other weights, and this web has only 0 and 1")
    return rows, columns


def _are_counts(net: Network) -> bool:
    """Whether the weights are whole, and small enough for a float to tell."""
    weights = weighted_sides(net)[0].weights
    return bool(weights.sum() < 2**50 and (weights == np.rint(weights)).all())


def _d_prime(own: Side, other: Side, abundances: np.ndarray, counts: bool) -> np.ndarray:
    if np.isnan(abundances).all():
        supply = other.spread(other.total, 0) / other.total.sum()
        most = np.log(own.total.sum() / own.total)
    elif (np.isfinite(abundances) & np.where(other.kept, abundances > 0, abundances >= 0)).all():
        supply = abundances / abundances.sum()
        most = -np.log(supply[supply > 0].min())
    else:
        raise InputError("Abundances must be numbers of at least 0, and above 0 for linked nodes.")
    d = own.sum(own.share * np.log(own.share / supply[other.kept][other.node]))
    least = np.minimum(d, _least_divergence(own.total, supply[supply > 0]) if counts else 0)
    room = np.where(most - least > _NO_RANGE, most - least, np.nan)
    return own.spread(((d - least) / room).round(12).clip(0, 1))  # so that an end is met exactly


def _least_divergence(totals: np.ndarray, supply: np.ndarray) -> np.ndarray:
    """For each total, the least divergence from ``supply`` of so many whole visits.

    The cost of a partner's visits is convex, so the best way to place t visits is the t cheapest.
    Each of n partners is sure of its share of t - n, so the work does not grow with the visits.
    """
    distinct, places = np.unique(totals, return_inverse=True)
    gaps, found = np.diff(distinct) > max(4 * len(supply), _SKIPPED_VISITS), []
    for run in np.split(distinct, np.flatnonzero(gaps) + 1):
        sure = np.floor(supply * max(run[0] - len(supply), 0))
        room = np.floor(supply * (run[-1] + len(supply))) + 2 - sure
        partner, more = _runs(room.astype(np.int64))
        costs = np.sort(_one_more(sure[partner] + more) - np.log(supply)[partner])
        start = sure @ np.log(np.maximum(sure, 1) / supply)
        cost = start + np.append(0, costs.cumsum())[(run - sure.sum()).astype(np.int64)]
        found.append(cost / run - np.log(run))
    return np.maximum(np.concatenate(found), 0)[places]


def _least_entropy(rows: np.ndarray, columns: np.ndarray) -> float:
    """The entropy of a table that always joins the row and the column with most left to place."""
    a, b, cells = (-rows[::-1]).tolist(), (-columns[::-1]).tolist(), []  # sorted, so heaps
    while a and b:
        x, y = heappop(a), heappop(b)
        cells.append(-max(x, y))
        if x < y:
            heappush(a, x - y)
        elif y < x:
            heappush(b, y - x)
    return entropy(np.array(cells))


def _most_entropy(rows: np.ndarray, columns: np.ndarray) -> float:
    """The entropy of a table of whole numbers near independence, for rising totals.

    Cells start at their expected counts, rounded down. Each visit left goes to the emptiest cell
    whose row and column have room, and among those to the one furthest below its expectation.
    """
    total = rows.sum()
    n_empty = np.searchsorted(columns, total / rows)  # in each row, the cells that expect under 1
    if (len(columns) - n_empty).sum() > MOST_CELLS:
        return entropy(rows) + entropy(columns)
    i, j = _runs(len(columns) - n_empty)
    j += n_empty[i]
    filled = rows[i] * columns[j] // total
    row_room = (rows - np.bincount(i, filled, len(rows))).astype(np.int64).tolist()
    column_room = (columns - np.bincount(j, filled, len(columns))).astype(np.int64).tolist()

    # Among empty cells, expectation rises with both totals: the largest rows choose first.
    free = [k for k, room in enumerate(column_room) if room > 0]
    for row, limit in reversed(list(enumerate(n_empty.tolist()))):
        stop = bisect_left(free, limit)
        taken = slice(max(0, stop - row_room[row]), stop)
        for k in free[taken]:
            column_room[k] -= 1
        row_room[row] -= stop - taken.start
        free[taken] = [k for k in free[taken] if column_room[k]]

    # Every cell whose row and column still have room holds a visit by now.
    i, j = np.flatnonzero(row_room), np.array(free, np.int64)
    whole, rest = np.divmod(np.outer(rows[i], columns[j]).ravel(), total)
    before = np.maximum(whole, 1)
    order = np.lexsort(((before - whole) * total - rest, before))
    cells = before[order], i[order // max(len(j), 1)], j[order % max(len(j), 1)]
    fresh = deque(zip(*(x.tolist() for x in cells), strict=True))
    again: deque[tuple[float, int, int]] = deque()  # cells that were raised, and so stay in order
    left, raised = sum(row_room), []
    while left > 0 and (fresh or again):
        queue = again if not fresh or (again and again[0][0] < fresh[0][0]) else fresh
        count, row, k = queue.popleft()
        if row_room[row] > 0 and column_room[k] > 0:
            row_room[row] -= 1
            column_room[k] -= 1
            left -= 1
            raised.append(count)
            again.append((count + 1, row, k))
    cost = filled @ np.log(np.maximum(filled, 1)) + _one_more(np.array(raised)).sum()
    return float(np.log(total) - cost / total)


def _one_more(counts: np.ndarray) -> np.ndarray:
    """What one more visit adds to x ln x."""
    return np.log1p(counts) + counts * np.log1p(1 / np.maximum(counts, 1))


def _runs(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths laid end to end, each item's run and its place in it."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (lengths.cumsum() - lengths)[run]
