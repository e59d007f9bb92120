"""Does the order of the nodes matter, and if so, why?"""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.analysis import analysis
from edgewise.budget import spend
from edgewise.errors import check_draws, check_level
from edgewise.fit.dependence.screen import BY_APPEARANCE, Screen, UpperLinks, node_order
from edgewise.fit.graph import presence
from edgewise.inference.p_values import monte_carlo_p
from edgewise.methods import step
from edgewise.network import as_network
from edgewise.notes import Note, option
from edgewise.orders import NAMED_ORDERS, as_order
from edgewise.parallel import ANALYSIS_SEED, Seed, in_batches, spans
from edgewise.results import Result, Row, row
from edgewise.text import counted

SORTING = ("link_span", "degree_trend")
TERMS = (*NAMED_ORDERS, *SORTING)
_SECONDS_A_LINK = 1e-7
_BATCH_CELLS = 50_000
_CHUNK_CELLS = 2_000_000
_MEANINGS = {
    "exchangeable": (
        "No named order shows anything. Dependence along some other order would pass unseen."
    ),
    "sorted": (
        "The order of the nodes matters, but as it would if they were sorted by group, position or "
        "degree. That is no evidence of dependence between edges."
    ),
    "dependent": (
        "Neighbouring edges depend on each other along the {order} order, beyond what sorting or a "
        "crawl explains. If the nodes' numbers come from how the links formed, intervals that take "
        "edges as independent may be too narrow: fit_dependence measures it, and {allow} allows "
        "for it."
    ),
    "unclear": (
        "The order of the nodes matters, but it is not clear whether they are merely sorted or "
        "their edges depend on each other. If the latter, the usual intervals may be too narrow."
    ),
}


@dataclass(frozen=True, repr=False, eq=False)
class ExchangeabilityTest(Result):
    """The outcome of `exchangeability_test`.

    Attributes
    ----------
    p_value
        For the hypothesis that every order of the nodes was equally likely.
    verdict
        "exchangeable", "sorted", "dependent" or "unclear".
    order
        The order along which edges depend on each other, if that is the verdict; else None.
    statistic, draws
        The largest of the three standardised counts, as observed and in each relabelling.
    scores, p_values
        Each statistic in standard deviations from its mean under relabelling; and each order's
        p-value, adjusted for there being three.
    """

    p_value: float
    verdict: str
    order: str | None
    statistic: float
    draws: np.ndarray
    scores: Mapping[str, float]
    p_values: Mapping[str, float]
    notes: tuple[Note, ...]

    def rows(self) -> list[Row]:
        method = counted(len(self.draws), "relabelling")
        return [
            row("exchangeability", self.statistic, p_value=self.p_value, method=method),
            *(
                row(term, score, p_value=self.p_values.get(term), method="standardised")
                for term, score in self.scores.items()
            ),
        ]


@analysis
def exchangeability_test(
    data: Any,
    *,
    kind: str | None = None,
    n: int = 999,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
    executor: Executor | None = None,
) -> ExchangeabilityTest:
    """Test whether the order of the nodes matters, by relabelling them at random.

    The links that directly follow a link are counted in the row, diagonal and column orders. The
    counts are standardised, and the largest in size is set against its value in each relabelling,
    which makes the test exact. Two more statistics help to explain a rejection by sorting: the
    distance between linked nodes, and the trend of the degrees. Rows and columns of a bipartite
    network are relabelled apart.

    Parameters
    ----------
    n
        The number of relabellings; the p-value is at least 1 / (n + 1).
    level
        The verdict is "exchangeable" unless the p-value is at most 1 - level.

    Returns
    -------
    ExchangeabilityTest
        Its ``p_value``, a ``verdict``, and the ``order`` along which edges depend, if any.

    References
    ----------
    Wu, Olhede and Wolfe, "Tractably Modelling Dependence in Networks Beyond Exchangeability".

    Examples
    --------
    >>> from edgewise import EdgeChain
    >>> test = exchangeability_test(EdgeChain(0.05, 0.6).sample(100, rng=1))
    >>> test.p_value, test.verdict, test.order
    (0.001, 'dependent', 'row')
    """
    net, n_draws = as_network(data, kind), check_draws(n)
    alpha = 1 - check_level(level) + 1e-12
    (adjacency, notes), (nodes, sequence_note) = presence(net), node_order(net)
    two_mode = net.kind == "bipartite"
    if two_mode:
        adjacency = sparse.block_array([[None, adjacency], [adjacency.T, None]], format="csr")
    screen = Screen(adjacency, nodes)
    links = screen.links
    notes += (sequence_note,)
    if links.n < len(nodes):
        template = "The test used the links among {nodes:,} nodes, in evenly spread bands."
        notes += (Note("bands", template, nodes=links.n),)
    spend(_SECONDS_A_LINK * len(links.i) * n_draws)
    relabeller = _Relabeller.of(links, np.diff(adjacency.indptr), net.shape[0])
    values = relabeller.observed_and_drawn(n_draws, rng, executor)
    spread = values.std(axis=0)
    scores = (values - values.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    largest = np.abs(scores[:, : len(NAMED_ORDERS)]).max(axis=1)
    z = dict(zip(TERMS, scores[0].tolist(), strict=True))
    p = {term: float(monte_carlo_p(abs(z[term]), largest[1:], "greater")) for term in NAMED_ORDERS}
    p_value, verdict, order = min(p.values()), "exchangeable", None
    if p_value <= alpha:
        verdict, order = _explain(z, None if two_mode else screen)
        if order is None and not two_mode and screen.runs():
            verdict, notes = "unclear", (*notes, BY_APPEARANCE)
    elif not largest.any():
        said = "No relabelling changed any count, so the test can see nothing here."
        notes += (Note("constant_draws", said),)
    notes += (Note("verdict", _MEANINGS[verdict], order=order, allow=option("order", order)),)
    said = (
        "Dependence between links along the row, diagonal and column orders of the pairs ({WU}) "
        "was tested against {n:# random relabelling} of {nodes:# node}, by the largest of the "
        "three standardised counts of links that follow a link."
    )
    found = ExchangeabilityTest(
        p_value, verdict, order, float(largest[0]), largest[1:], z, p, notes
    )
    return found.with_steps(step(said, n=n_draws, nodes=int(links.n)))


@dataclass(frozen=True, eq=False)
class _Relabeller:
    """The statistics under any numbering of the nodes; all are whole numbers, so ties are exact."""

    links: UpperLinks
    degree_ranks: np.ndarray
    n_rows: int

    @classmethod
    def of(cls, links: UpperLinks, degrees: np.ndarray, n_rows: int) -> _Relabeller:
        own = degrees[links.nodes]
        ordered = np.sort(own)
        ranks = np.searchsorted(ordered, own) + np.searchsorted(ordered, own, "right") - links.n
        return cls(links, ranks.astype(np.float64), int(np.count_nonzero(links.nodes < n_rows)))

    def observed_and_drawn(self, n_draws: int, rng: Seed, executor: Executor | None) -> np.ndarray:
        """One row of statistics for the nodes as they are, then one for each relabelling."""
        size = self._draws_in(_CHUNK_CELLS)
        drawn = in_batches(self._draw, n_draws, size, rng, executor=executor, label="Relabellings")
        return np.vstack([self.statistics(np.arange(self.links.n)[None]), *drawn])

    def _draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        found = []
        for first, last in spans(count, self._draws_in(_BATCH_CELLS)):
            places = np.tile(np.arange(self.links.n), (last - first, 1))
            for side in np.split(places, [self.n_rows], axis=1):
                rng.permuted(side, axis=1, out=side)
            found.append(self.statistics(places))
        return np.vstack(found)

    def _draws_in(self, cells: int) -> int:
        return max(1, cells // (len(self.links.i) + self.links.n + 1))

    def statistics(self, places: np.ndarray) -> np.ndarray:
        """``TERMS`` for each row of ``places``, which gives every node's new number."""
        i, j = places.take(self.links.i, axis=1), places.take(self.links.j, axis=1)
        n, found = self.links.n, []
        for name in NAMED_ORDERS:
            ranks = as_order(name).rank(i, j, n).astype(np.int32 if n < 2**16 else np.int64)
            ranks.sort(axis=1)
            found.append(np.count_nonzero(np.diff(ranks, axis=1) == 1, axis=1))
        if self.n_rows < n:  # set the two sides on one scale
            i, j = (2 * i + 1) * (n - self.n_rows), (2 * (j - self.n_rows) + 1) * self.n_rows
        span = np.abs(i - j).sum(axis=1, dtype=np.float64)
        return np.column_stack([*found, span, places @ self.degree_ranks])


def _explain(z: Mapping[str, float], screen: Screen | None) -> tuple[str, str | None]:
    """The verdict and the order after a rejection. Dependence is judged in one-mode networks."""
    strongest = max(TERMS, key=lambda term: abs(z[term]))
    if screen is not None:
        if order := screen.order():
            return "dependent", order
        stands_out = all(abs(z[strongest]) > 1.5 * abs(z[t]) for t in TERMS if t != strongest)
        if stands_out and strongest in NAMED_ORDERS:
            avoided = max(z[strongest], screen.excesses[strongest].total) < 0
            if (
                screen.beyond_numbering(strongest)
                if avoided
                else (screen.order(leniency=1.2) == strongest)
            ):
                return "dependent", strongest
    looks_sorted = max(abs(z[term]) for term in SORTING) > 2.5 or min(z["row"], z["column"]) > 2
    return "sorted" if looks_sorted else "unclear", None
