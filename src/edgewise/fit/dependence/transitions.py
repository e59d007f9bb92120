"""Fit the transition tables of section 4.1.1 of Wu, Olhede and Wolfe.

Each class of pairs (a pair of blocks) has a probability, theta, and each two classes a chance of
an edge after an edge. Both are observed shares, found from the links alone. The chances after a
non-edge then follow from the paper's constraints (a) and (b).
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy import special

from edgewise.analysis import analysis
from edgewise.errors import InputError, check_level
from edgewise.fit.blocks.search import OrderedGraph
from edgewise.fit.dependence.screen import chosen_order
from edgewise.fit.dependence.sequence import EdgeSequence
from edgewise.fit.partition import on_blocks
from edgewise.methods import step
from edgewise.models.chain.composite_sbm import CompositeSBM
from edgewise.network import as_network
from edgewise.notes import Note, option
from edgewise.orders import n_pairs
from edgewise.parallel import ANALYSIS_SEED, Seed, generator
from edgewise.results import Result, Row, row
from edgewise.text import percent

MOST_BLOCKS = 40
"""The table after an edge has (k (k + 1) / 2)^2 entries."""

_ALONG = "Along the {order} order; after_edge is by [previous, this] class."


@dataclass(frozen=True, repr=False, eq=False)
class TransitionFit(Result):
    """Transition tables between the classes of pairs, in the form of `CompositeSBM.from_tables`.

    Attributes
    ----------
    after_none, after_none_low, after_none_high
        For each class, the chance of an edge after a non-edge of the same class, and its interval.
    after_edge, after_edge_low, after_edge_high
        The chance of an edge after an edge, by the previous class (row) and this one (column).
    trials
        How many edges each entry of ``after_edge`` rests on. With none, the entry is that of
        independent edges, and its interval runs from 0 to 1.
    classes
        The two blocks of each class, by name.
    labels
        Each node's block, from 0.
    model
        The `CompositeSBM` with these tables and blocks.
    """

    after_none: np.ndarray
    after_none_low: np.ndarray
    after_none_high: np.ndarray
    after_edge: np.ndarray
    after_edge_low: np.ndarray
    after_edge_high: np.ndarray
    trials: np.ndarray
    classes: tuple[tuple[str, str], ...]
    labels: np.ndarray
    k: int
    order: str
    level: float
    model: CompositeSBM
    notes: tuple[Note, ...]

    def rows(self) -> list[Row]:
        names = ["-".join(pair) for pair in self.classes]

        def entry(table: str, at: tuple[int, ...], method: str) -> Row:
            value, low, high = (getattr(self, table + x)[at] for x in ("", "_low", "_high"))
            term = f"{table}[{', '.join(names[c] for c in at)}]"
            method = "never observed" if high - low == 1 else method
            return row(term, value, conf_low=low, conf_high=high, method=method)

        return [
            *(entry("after_none", (c,), "constraint (a)") for c in range(len(names))),
            *(entry("after_edge", at, "observed share") for at in np.ndindex(self.trials.shape)),
        ]


@analysis
def fit_transitions(
    data: Any,
    order: Any,
    *,
    kind: str | None = None,
    k: int | None = None,
    labels: Any = None,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
) -> TransitionFit:
    """Fit the chance of an edge given the pair before it, for each two classes of pairs.

    These are the tables of section 4.1.1 in Wu, Olhede and Wolfe. A class is a pair of blocks, in
    the order 00, 01, ..., 11, 12, .... The intervals take the blocks as known.

    Parameters
    ----------
    order
        "row", "diagonal", "column", any order that `CompositeSBM` takes, or "auto".
    k, labels
        The number of blocks; or known groups, as a value for each node or an attribute's name. By
        default the blocks are found by `fit_blocks`.

    Returns
    -------
    TransitionFit
        The chance of an edge ``after_edge`` and ``after_none``, for each two classes of pairs.

    References
    ----------
    Wu, Olhede and Wolfe, "Tractably Modelling Dependence in Networks Beyond Exchangeability".

    Examples
    --------
    >>> net = CompositeSBM.named("two-group").sample(400, rng=1)
    >>> fit = fit_transitions(net, "row", labels="latent")
    >>> fit.after_none.round(1).tolist(), fit.after_edge.diagonal().round(1).tolist()
    ([0.1, 0.0, 0.2], [0.4, 0.1, 0.6])
    """
    net, level = as_network(data, kind), check_level(level)
    if (along := chosen_order(net, order)) is None:
        raise InputError(
            "Transitions run along an order of the pairs, and none was named or found. Give "
            f"{option('order', 'row')}, or diagonal or column."
        )
    ordered = OrderedGraph.of(net, along)
    notes = ordered.conversions
    if not ordered.adjacency.nnz:
        raise InputError("The network has no links between different nodes, so no transitions.")
    if labels is None:
        blocks = ordered.least_squares(k, along, generator(rng))[0]
        names = tuple(map(str, range(blocks.k)))
        notes += (
            Note("fitted_blocks", "The blocks were fitted, and the intervals take them as known."),
        )
    else:
        blocks, (names,) = ordered.known_blocks(net, labels, k)
    if blocks.k > MOST_BLOCKS:
        raise InputError(
            f"{blocks.k:,} blocks make {n_pairs(blocks.k + 1) ** 2:,} transitions. Use at most "
            f"{MOST_BLOCKS} blocks, or fit one persistence with fit_dependence."
        )
    counts = _count(EdgeSequence(blocks, along, generator(rng)))
    after_none, after_edge = counts.tables()
    said = (
        "The chances of an edge after an edge and after none, along the {order} order ({WU}), were "
        "estimated from observed shares, with Jeffreys {level} intervals that take the blocks as "
        "known."
    )
    return TransitionFit(
        *_with_limits(after_none, counts.trials_after_none(after_edge), after_none, level),
        *_with_limits(after_edge, counts.trials, counts.shares, level),
        trials=counts.trials,
        classes=tuple(combinations_with_replacement(names, 2)),
        labels=ordered.labels_of(blocks),
        k=len(names),
        order=along.name,
        level=level,
        model=CompositeSBM.from_tables(after_none, after_edge, order=along, labels=blocks.labels),
        notes=(*notes, Note("along", _ALONG, order=along.name)),
    ).with_steps(
        on_blocks(blocks.k, labels is not None), step(said, order=along.name, level=percent(level))
    )


@dataclass(frozen=True)
class _Counts:
    """By class, the pairs and the links; by two classes, the links and the links that follow."""

    pairs: np.ndarray
    links: np.ndarray
    trials: np.ndarray
    repeats: np.ndarray

    @property
    def theta(self) -> np.ndarray:
        return self.links / np.maximum(self.pairs, 1)

    @property
    def shares(self) -> np.ndarray:
        return np.where(self.trials > 0, self.repeats / np.maximum(self.trials, 1), self.theta)

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """The nearest tables under which every class keeps its probability."""
        theta, after_edge = self.theta, self.shares
        # A run that was never seen to end would leave the class's probability open.
        seen = self.trials.diagonal()
        np.fill_diagonal(after_edge, np.minimum(after_edge.diagonal(), (seen + 1) / (seen + 2)))
        before = np.where(theta > 0, theta, np.nan)[:, None]
        after_edge = np.fmax(np.fmin(after_edge, theta / before), 1 - (1 - theta) / before)
        starts = theta * (1 - after_edge.diagonal())
        after_none = np.divide(starts, 1 - theta, out=np.ones_like(theta), where=theta < 1)
        return np.minimum(after_none, 1), after_edge

    def trials_after_none(self, after_edge: np.ndarray) -> np.ndarray:
        """The binomial sample that is as precise as theta (1 - rho) / (1 - theta), for each class.

        Here rho is the chance after an edge of the same class. By the delta method, its logarithm
        has variance (2 g - 1 - 2 g rho) / (pairs theta (1 - theta)) + rho / ((1 - rho) trials),
        where g sums what an edge adds to the chances of its own class, from itself onwards.
        """
        theta, rho = self.theta, after_edge.diagonal()
        with np.errstate(all="ignore"):
            lift = np.nan_to_num((after_edge - theta) / (1 - theta[:, None]), posinf=0, neginf=0)
            step = lift * self.trials / np.maximum(self.links, 1)[:, None]
            g = np.linalg.pinv(np.eye(len(theta)) - step).diagonal()
            variance = (2 * g * (1 - rho) - 1) / (self.links * (1 - theta))
            variance += rho / (1 - rho) / np.maximum(self.trials.diagonal(), 1)
            trials = ((1 - theta) / (theta * (1 - rho)) - 1) / variance
        non_edges = self.pairs - self.links
        return np.where(trials > 0, np.minimum(trials, non_edges), non_edges)


def _count(sequence: EdgeSequence) -> _Counts:
    ranks, k = sequence.ranks, sequence.blocks.k
    size, upper, classes = n_pairs(k + 1), np.triu_indices(k), np.zeros((k, k), np.int64)
    classes[upper] = np.arange(size)
    own, followed = classes.take(sequence.block_at(ranks)), ranks[ranks + 1 < n_pairs(sequence.n)]
    cells = own[: len(followed)] * size + classes.take(sequence.block_at(followed + 1))
    trials, repeats = (
        np.bincount(x, minlength=size**2).reshape(size, size)
        for x in (cells, cells[np.flatnonzero(np.diff(ranks) == 1)])
    )
    return _Counts(sequence.blocks.pairs[upper], np.bincount(own, minlength=size), trials, repeats)


def _with_limits(
    estimate: np.ndarray, trials: np.ndarray, share: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The estimate, and Jeffreys's limits for ``share`` of ``trials``, stretched to hold it."""
    hits, misses = share * trials, (1 - share) * trials
    low, high = (special.betaincinv(hits + 0.5, misses + 0.5, (1 + x) / 2) for x in (-level, level))
    low, high = np.where(hits > 0, low, 0.0), np.where(misses > 0, high, 1.0)
    return estimate, np.minimum(low, estimate), np.maximum(high, estimate)
