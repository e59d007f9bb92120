"""Exact laws of any edge chain, given its nodes' latent values. They visit every pair."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from edgewise.errors import InputError
from edgewise.models.degree_laws import node_ranks
from edgewise.models.layout import Layout
from edgewise.models.rules import Rule
from edgewise.models.walks import MAX_VISITS, windows
from edgewise.parallel import chunked_map

MAX_STEPS = 10**11
MAX_TABLE = 2**26
"""The most pairs times states that a table of transitions may hold."""


def log_likelihood(layout: Layout, rule: Rule, ranks: np.ndarray) -> float:
    """The log-probability that the edges are at the rising ``ranks`` and nowhere else."""
    from edgewise.models.chain_loops import chances_along

    if layout.total > MAX_VISITS:
        raise InputError(
            f"The likelihood of this model visits every pair, and {layout.total:.2g} is over the "
            f"limit of {MAX_VISITS:.0g}. Only that of an EdgeChain costs less."
        )

    def of_window(span: tuple[int, int]) -> float:
        first, stop = span[0] - rule.memory, span[1]
        edges = np.zeros(stop - first, np.int64)
        edges[ranks[slice(*np.searchsorted(ranks, [first, stop]))] - first] = 1
        terms = rule.terms(layout, np.array(span[:1]), stop - span[0])
        chances, seen = chances_along(terms, rule.memory, edges), edges[rule.memory :] == 1
        with np.errstate(divide="ignore"):
            return float(np.log(chances[seen]).sum() + np.log1p(-chances[~seen]).sum())

    return math.fsum(chunked_map(of_window, windows(layout, rule)))


def _tabulate(layout: Layout, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's chance in every state, and the law of the state before it."""
    from edgewise.models.chain_loops import tabulate

    states = 2**rule.memory
    if max(layout.total, 1) * states > MAX_TABLE:
        raise InputError(
            f"This needs a table of {layout.total:,} pairs by {states:,} states, over the limit "
            f"of {MAX_TABLE:,} entries. Use fewer nodes or a shorter memory."
        )
    if not layout.total:
        return np.empty((0, states)), np.empty((0, states))
    return tabulate(rule.terms(layout, np.array([0]), layout.total), rule.memory)


def _successors(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each state, ``values`` at the state that follows no edge, and an edge."""
    return np.tile(values[:, 0::2], 2), np.tile(values[:, 1::2], 2)


def chances_ahead(layout: Layout, rule: Rule, k: int) -> np.ndarray:
    """P(an edge at rank t + k | the state at rank t), by stepping back from t + k."""
    table, laws = _tabulate(layout, rule)
    count = max(layout.total - k, 0)
    ahead = table[k:]
    for back in range(k - 1 if count else 0, 0, -1):
        (off, on), chance = _successors(ahead), table[back : back + count]
        ahead = off + chance * (on - off)
    return np.where(laws[1 : 1 + count] > 0, ahead, np.nan)


def delta(layout: Layout, rule: Rule, k: int) -> float:
    """The greatest distance of a k-step transition from its pair's marginal."""
    ahead = chances_ahead(layout, rule, k)
    if not len(ahead):
        return 0.0
    return float(np.nanmax(np.abs(ahead - layout.marginals(np.array([k]), len(ahead)).T)))


def chi(layout: Layout, rule: Rule) -> float:
    """Proposition 4.1. In l steps one path leads from a state to another: find the least likely."""
    memory = rule.memory
    count = layout.total - 2 * memory + 1
    if count < 1:
        raise InputError(f"chi needs at least {2 * memory} pairs. Use more nodes.")
    table = _tabulate(layout, rule)[0][memory:]
    least = np.ones((count, 2**memory))
    for step in reversed(range(memory)):
        (off, on), chance = _successors(least), table[step : step + count]
        least = np.minimum((1 - chance) * off, chance * on)
    return float((1 - 2 * least.min()) ** (1 / memory))


def mean_degree_law(layout: Layout, rule: Rule, nodes: Sequence[int]) -> np.ndarray:
    """The mean of the degree laws of ``nodes``."""
    from edgewise.models.degree_loops import count_marked, transition_tree

    table = _tabulate(layout, rule)[0]
    n, states, leaf = layout.n, table.shape[1], 4 * table.shape[1]
    width = min(n / 2, 100 + 30 * math.sqrt(n * table[:, 0].sum() / max(layout.total, 1)))
    per_pair = min(n / 2, leaf + states * math.log2(n)) + width / 4  # a law moves four at a time
    steps = len(nodes) * max(n * per_pair, 10**4) * states**2
    if steps > MAX_STEPS:
        raise InputError(
            f"This takes about {steps:.2g} steps, over the limit of {MAX_STEPS:.0g}. Use fewer "
            "nodes or a shorter memory; an EdgeChain has a faster way."
        )
    tree = transition_tree(table, leaf)

    def law_of(node: int) -> np.ndarray:
        return count_marked(table, tree, leaf, node_ranks(layout.order, layout.n, node))

    return np.sum(chunked_map(law_of, nodes), axis=0) / len(nodes)
