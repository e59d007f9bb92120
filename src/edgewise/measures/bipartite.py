"""Indices of a bipartite network. Rows and columns with no link are dropped first."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from edgewise.measures.links import Side, Undefined, entropy, shared, sides, weighted_sides
from edgewise.network import Network
from edgewise.parallel import spans

_DENSE_CELLS = 2**15
_BLOCK_CELLS = 2**22
_STEP = 0.25  # of the quadrature in `_overlap`, which is then right to about 1e-13


def rows(net: Network) -> float:
    """The number of rows that have a link, such as the plant species that were visited."""
    return float(len(sides(net)[0]))


def columns(net: Network) -> float:
    """The number of columns that have a link."""
    return float(len(sides(net)[1]))


def links_per_node(net: Network) -> float:
    """Links / (rows + columns), which ecologists call links per species. From 0.5 up."""
    return len(sides(net)[0].node) / (rows(net) + columns(net))


def asymmetry(net: Network) -> float:
    """(columns - rows) / (columns + rows) (Bluethgen and others 2007). From -1 to 1."""
    return (columns(net) - rows(net)) / (columns(net) + rows(net))


def connectance(net: Network) -> float:
    """The share of possible links that are there: links / (rows x columns). From 0 to 1.

    >>> connectance(Network([[1, 1, 0], [0, 1, 0]]))
    0.75
    """
    rows, columns = sides(net)
    return len(rows.node) / (len(rows) * len(columns))


def nodf(net: Network) -> float:
    """Nestedness by overlap and decreasing fill (Almeida-Neto and others 2008). From 0 to 100.

    The mean, over all pairs of rows and all pairs of columns, of the percentage of the poorer
    node's partners that the richer one shares. A pair with tied degrees scores 0.

    >>> nodf(Network([[1, 1, 1], [1, 1, 0], [1, 0, 0]], "bipartite"))
    100.0
    """
    _, first, stop, worth = _richer_links(net)
    return float((stop - first) @ worth) / _pairs(net) * 100


def weighted_nodf(net: Network) -> float:
    """NODF on weights (Almeida-Neto and Ulrich 2011). From 0 to 100.

    As `nodf`, but a shared partner counts only where the poorer node's weight is the lower. Tied
    degrees and tied weights score 0, so a web of 0 and 1 scores 0.
    """
    weights = weighted_sides(net)[0].weights
    order, first, stop, worth = _richer_links(net)
    rank = np.searchsorted(np.unique(weights), weights)[order % len(weights)]
    size, score = len(order), 0.0
    # One rank exceeds another if, at the highest bit where they differ, it has the 1.
    for bit in range(int(rank.max()).bit_length()):
        group, is_high = (rank >> (bit + 1)) * size, (rank >> bit & 1).astype(bool)
        high, low = is_high.nonzero()[0], (~is_high).nonzero()[0]
        keys, base = np.sort(group[high] + high), group[low]
        heavier = keys.searchsorted(base + stop[low]) - keys.searchsorted(base + first[low])
        score += float(heavier @ worth[low])
    return score / _pairs(net) * 100


def _pairs(net: Network) -> int:
    m, n = map(len, sides(net))
    if min(m, n) < 2:
        raise Undefined("it needs two rows and two columns with links")
    return (m * (m - 1) + n * (n - 1)) // 2


@shared
def _richer_links(net: Network) -> tuple[np.ndarray, ...]:
    """Each link from both ends, sorted by partner and then by degree, which spares listing pairs.

    Gives that order and, for each link, the span of the links from richer nodes to the same
    partner, and 1 / its own node's degree.
    """
    rows, columns = sides(net)
    degree = np.concatenate([rows.degree[rows.node], columns.degree[columns.node]])
    partner = np.concatenate([columns.node, rows.node + len(columns)])
    keys = partner * (degree.max() + 1) + degree
    order = keys.argsort()
    keys = keys[order]
    stop = np.concatenate([columns.degree, rows.degree]).cumsum()[partner[order]]
    return order, keys.searchsorted(keys, "right"), stop, 1 / degree[order]


def interaction_diversity(net: Network) -> float:
    """Shannon's entropy of the links, -sum p ln p over their shares p. From 0 to ln(links)."""
    return entropy(weighted_sides(net)[0].weights)


def interaction_evenness(net: Network) -> float:
    """`interaction_diversity` / ln(rows x columns) (Dormann and others 2009). From 0 to 1."""
    rows, columns = weighted_sides(net)
    if len(rows.node) < 2:
        raise Undefined("it needs two links")
    return min(1.0, interaction_diversity(net) / float(np.log(len(rows) * len(columns))))


def generality(net: Network) -> float:
    """The effective number of rows for each column (Bersier and others 2002). From 1 to rows.

    The mean over columns, weighted by their totals, of e to the entropy of their shares.
    """
    return _mean_partners(weighted_sides(net)[1])


def vulnerability(net: Network) -> float:
    """The effective number of columns for each row (Bersier and others 2002). From 1 to columns.

    The mean over rows, weighted by their totals, of e to the entropy of their shares.
    """
    return _mean_partners(weighted_sides(net)[0])


def linkage_density(net: Network) -> float:
    """The mean of `generality` and `vulnerability` (Bersier and others 2002). From 1 up."""
    return (generality(net) + vulnerability(net)) / 2


def weighted_connectance(net: Network) -> float:
    """`linkage_density` / (rows + columns) (Bersier and others 2002). From 0 to 0.5."""
    return linkage_density(net) / (rows(net) + columns(net))


def _mean_partners(side: Side) -> float:
    return float(side.total @ side.partners / side.total.sum())


def row_overlap(net: Network) -> float:
    """How alike the rows are in their use of columns. From 0 to 1.

    The mean over pairs of rows of the Morisita-Horn similarity (Horn 1966) of their shares p and q,
    2 sum pq / (sum p^2 + sum q^2).
    """
    return _overlap(*weighted_sides(net), "rows")


def column_overlap(net: Network) -> float:
    """How alike the columns are in their use of rows, as in `row_overlap`. From 0 to 1."""
    rows, columns = weighted_sides(net)
    return _overlap(columns, rows, "columns")


def _overlap(own: Side, other: Side, what: str) -> float:
    """The mean similarity, without listing pairs.

    1 / (a + b) is the integral of exp(-at) exp(-bt) over t, which makes the sum over pairs a sum
    of squares. With t = exp(u - exp(-u)), the trapezoid rule needs about fifty values of u.
    """
    m, n = len(own), len(other)
    if m < 2:
        raise Undefined(f"it needs two {what} with links")
    if other.degree.max() == 1:  # no partner is shared: give 0 itself, not the rule's error
        return 0.0
    if m * n <= _DENSE_CELLS:
        shares = np.zeros((n, m))
        shares[other.node, own.node] = own.share
    else:
        shares = sparse.coo_array((own.share, (other.node, own.node)), shape=(n, m))
    squares = own.sum(own.share**2)
    u = np.arange(-3.5, np.log(20 / squares.min()) + _STEP, _STEP)
    t = np.exp(u - np.exp(-u))
    width = _STEP * t * (1 + np.exp(-u))
    total = 0.0
    for a, b in spans(len(t), max(1, _BLOCK_CELLS // (m + n))):
        sums = shares @ np.exp(-squares[:, None] * t[a:b])
        total += 2 * float(np.einsum("ij,ij->j", sums, sums) @ width[a:b])
    return min(1.0, max(0.0, (total - m) / (m * (m - 1))))  # each node is like itself, by 1


def row_robustness(net: Network) -> float:
    """How well the rows survive as columns are lost at random. From 1/2 to 1.

    The area under the share of rows with a partner left, against the share of columns lost
    (Memmott, Waser and Price 2004; Burgos and others 2007), by trapezoids and averaged over all
    orders of loss. A row with d of n columns loses the last at step d (n + 1) / (d + 1) on average,
    so the area is the mean over rows of (d (n + 1) / (d + 1) - 1/2) / n, with no Monte Carlo error.
    """
    return _robustness(*sides(net))


def column_robustness(net: Network) -> float:
    """How well the columns survive as rows are lost, as in `row_robustness`. From 1/2 to 1."""
    rows, columns = sides(net)
    return _robustness(columns, rows)


def _robustness(own: Side, other: Side) -> float:
    last = float((own.degree / (own.degree + 1)).sum()) / len(own) * (len(other) + 1)
    return (last - 0.5) / len(other)
