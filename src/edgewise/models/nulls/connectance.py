"""Random webs with the number of links and of visits of a given one (Vazquez and others 2007)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse

from edgewise.convert import Parts
from edgewise.errors import InputError
from edgewise.models.nulls.fixed_margins import Sampler
from edgewise.network import Network
from edgewise.notes import option

_MOST_TOTAL = 2**53
_ROUNDS, _DRAWS_A_ROUND = 12, 20
FITTING_DRAWS = _ROUNDS * _DRAWS_A_ROUND


def fixed_connectance(net: Network, totals: list[np.ndarray] | None = None) -> Sampler:
    """A sampler of webs with the links and the grand total of ``net``: R bipartite's vaznull.

    Cells are drawn in proportion to their row's total times their column's. At first a cell becomes
    a link only if its row or its column has none, until every node has one; then any cell does,
    until there are as many links as in ``net``. Each link gets one visit, and the other visits fall
    on the links in the same proportions. Empty rows and columns stay empty.
    ``totals``, of the rows and of the columns, take the place of the network's own.

    Time and memory go with the links and nodes, not with the cells or the visits.

    >>> draw = fixed_connectance(Network([[5, 1, 0], [0, 2, 1]]))
    >>> draw(np.random.default_rng(1))
    <Network: bipartite, 2 x 3, 4 links, total weight 9>
    """
    other = option("null", "degrees")
    if net.kind != "bipartite":
        raise InputError(f"Fixed connectance is for bipartite networks. Give {other}.")
    if not net.is_whole or net.weight_range[0] < 0 or not 0 < net.total_weight < _MOST_TOTAL:
        raise InputError(
            "Fixed connectance deals out visits, so it needs links with whole counts above 0. "
            f"Give {other} to keep the degrees and shuffle the weights."
        )
    totals = totals or _totals(net)
    row_of, column_of = (np.argsort(-x, kind="stable")[: np.count_nonzero(x)] for x in totals)
    r, c = totals[0][row_of] / totals[0].sum(), totals[1][column_of] / totals[1].sum()
    add_links, parts = _link_adder(r, c, net.n_links), net.parts()

    def draw(stream: np.random.Generator) -> Network:
        i, j = np.divmod(add_links(_cover(r, c, net.n_links, stream), stream), len(c))
        chance = r[i] * c[j]
        counts = 1 + stream.multinomial(int(net.total_weight) - len(i), chance / chance.sum())
        if sparse.issparse(net.matrix):
            matrix = sparse.csr_array((counts, (row_of[i], column_of[j])), shape=net.shape)
        else:
            matrix = np.zeros(net.shape, np.int64)
            matrix[row_of[i], column_of[j]] = counts
        names = parts.row_names, parts.column_names
        return Network.from_parts(Parts(matrix, net.kind, *names, parts.attributes))

    return draw


def fitted_connectance(net: Network, rng: np.random.Generator) -> Sampler:
    """The sampler whose webs have about the totals of ``net``, by iterative proportional fitting.

    Those of `fixed_connectance` drift: a common species gains in links, and in visits to each.
    """
    totals = wanted = _totals(net)
    for _ in range(_ROUNDS):
        draw = fixed_connectance(net, totals)
        sides = zip(*(_totals(draw(rng)) for _ in range(_DRAWS_A_ROUND)), strict=True)
        drawn = [np.maximum(np.mean(x, axis=0), 1) for x in sides]
        totals = [x * np.sqrt(w / d) for x, w, d in zip(totals, wanted, drawn, strict=True)]
    return fixed_connectance(net, totals)


def _totals(net: Network) -> list[np.ndarray]:
    return [net.matrix.sum(axis=axis, dtype=float) for axis in (1, 0)]


def _cover(r: np.ndarray, c: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """The cells that are first drawn in their row or in their column, numbered row by row.

    Let cell (i, j) be drawn at the times of a Poisson process of rate r_i c_j. A row's first draw
    comes at rate r_i. Later draws reach column j at rate c_j times the share of the rows begun.
    """
    m, n = len(r), len(c)
    begins = rng.standard_exponential(m) / r
    rows = begins.argsort()
    begins, begun = begins[rows], r[rows].cumsum()
    chosen = _pick(c.cumsum(), rng.random(m))
    exposure = np.append(0, (begun[:-1] * np.diff(begins)).cumsum())
    # For each column, how many rows have begun when a later draw first reaches it.
    reached = exposure.searchsorted(rng.standard_exponential(n) / c, "right")
    opener = np.full(n, m)
    np.minimum.at(opener, chosen, np.arange(m))
    late = np.flatnonzero(reached <= opener)
    late_rows = _pick(begun, rng.random(len(late)) * begun[reached[late] - 1])
    if (excess := m + len(late) - most) > 0:
        # Too many links: pair rows with columns that each came with a link of their own.
        opener[late] = m
        spare = rng.permutation(np.flatnonzero(opener[chosen] != np.arange(m)))[:excess]
        order = rng.permutation(len(late))
        chosen[spare] = late[order[:excess]]
        late, late_rows = late[order[excess:]], late_rows[order[excess:]]
    return np.concatenate([rows * n + chosen, rows[late_rows] * n + late])


def _pick(cumulative: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The interval that holds each point; rounding never leads past the last."""
    return cumulative[:-1].searchsorted(points, "right")


def _link_adder(
    r: np.ndarray, c: np.ndarray, count: int
) -> Callable[[np.ndarray, np.random.Generator], np.ndarray]:
    """A function that adds the next new cells drawn, until there are ``count``. ``c`` is falling.

    It runs the Poisson processes for a span of time that should be enough. Cells likely to be drawn
    in it get a waiting time each, so that a heavy cell is not drawn over and over.
    """
    m, n = len(r), len(c)
    rising = c[::-1]
    light_share = np.append(0, rising.cumsum())
    span = float(count)
    while True:
        n_light = rising.searchsorted(1 / (span * r))
        expected = span * r * light_share[n_light]
        if (n - n_light).sum() + expected.sum() >= 2 * count or not n_light.any():
            break
        span *= 1.5
    i = np.repeat(np.arange(m), n - n_light)
    j = np.arange(len(i)) - i.searchsorted(i)
    heavy, rate = i * n + j, span * r[i] * c[j]

    def add(cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if count == m * n:
            return np.arange(count)
        while len(cells) < count:
            waits = rng.standard_exponential(len(heavy)) / rate
            rows = np.repeat(np.arange(m), rng.poisson(expected))
            points = rng.random(len(rows)) * light_share[n_light[rows]]
            light = rows * n + (n - 1 - _pick(light_share[1:], points))
            times = np.concatenate([waits[waits < 1], rng.random(len(rows))])
            drawn = np.concatenate([heavy[waits < 1], light])[times.argsort()]
            cells = np.concatenate([cells, drawn])
            cells = cells[np.sort(np.unique(cells, return_index=True)[1])[:count]]
        return cells

    return add
