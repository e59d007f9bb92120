"""Intervals for block probabilities, allowing for dependent edges and for doubtful labels."""

from __future__ import annotations

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from edgewise.fit.edge_sequence import EdgeSequence
from edgewise.fit.partition import Partition
from edgewise.fit.persistence import Persistence, slope, wilson
from edgewise.orders import n_pairs

_WALKERS = 20_000
_LEAST_WALKERS = 20
_NEGLIGIBLE = 1e-3
_MOST_STEPS = 2000
_DOUBT_CELLS = 2_000_000
_EM_STEPS = 2.5


class Doubt(NamedTuple):
    """What would change if each node were spread over the blocks that it may belong to."""

    misplaced: float
    """The expected share of nodes in the wrong block."""
    shift: np.ndarray | float
    variance: np.ndarray | float


NO_DOUBT = Doubt(0.0, 0.0, 0.0)


def intervals(
    blocks: Partition, inflation: np.ndarray | float, doubt: Doubt, level: float
) -> np.ndarray:
    """Shares of links, standard errors, and lower and upper ends; NaN where there is no pair.

    The interval is Wilson's at the effective number of pairs, stretched on the side to which
    doubtful labels would move the share.
    """
    shares, quantile = blocks.shares, NormalDist().inv_cdf((1 + level) / 2)
    binomial = blocks.smoothed * (1 - blocks.smoothed) / np.maximum(blocks.pairs, 1)
    size = np.maximum(blocks.pairs, 1) / (inflation + doubt.variance / binomial)
    low, high = wilson(shares, size, quantile)
    low, high = low + np.minimum(doubt.shift, 0), high + np.maximum(doubt.shift, 0)
    found = [shares, np.sqrt(shares * (1 - shares) / size), low, high]
    return np.where(blocks.pairs > 0, np.clip(found, 0, 1), np.nan)


def label_doubt(blocks: Partition, scores: np.ndarray | None) -> Doubt:
    """The doubt about fitted labels, from each node's posterior given the labels of the others.

    Each node sits where it fits best, which makes blocks look more distinct than they are. One EM
    step undoes a part of that; the shift is scaled up for the steps that would follow.
    ``scores`` is the log posterior by node and block; by default, that under independent edges.
    """
    graph, k, sizes, chances = blocks.graph, blocks.k, blocks.sizes, blocks.smoothed
    stride = -(-graph.n * k // _DOUBT_CELLS)
    lists = np.ones(len(graph.neighbours), np.int8), blocks.labels[graph.neighbours], graph.starts
    links = sparse.csr_array(lists, (graph.n, k))[::stride].astype(float).toarray()
    labels = blocks.labels[::stride]
    own, may_link = np.eye(k)[labels], ~blocks.same_side | (not graph.bipartite)
    others = sizes - own
    if scores is None:
        scores = np.log(sizes) + links @ (np.log(chances) * may_link)
        scores += (others - links) @ (np.log1p(-chances) * may_link)
    else:
        scores = scores[::stride]
    posterior = softmax(np.where(blocks.same_side[labels], scores, -np.inf), axis=1)
    moved, unsure = posterior - own, posterior * (1 - posterior)
    shift = moved.T @ links - chances * (moved.T @ others)
    variance = unsure.T @ links**2 - 2 * chances * (unsure.T @ (links * others))
    variance += chances**2 * (unsure.T @ others**2)
    pairs = np.maximum(blocks.pairs, 1)
    shift, variance = (stride * (x + x.T - np.diag(x.diagonal())) for x in (shift, variance))
    misplaced = 1 - float((posterior * own).sum(axis=1).mean())
    return Doubt(misplaced, _EM_STEPS * shift / pairs, np.maximum(variance, 0) / pairs / pairs)


def variance_inflation(sequence: EdgeSequence, chain: Persistence) -> np.ndarray:
    """For each block, the variance of its share of links over the binomial variance.

    Along the chain, the correlation of two pairs of one block is the product of the slopes of all
    steps between them. Its sum is averaged over walks that start at random pairs of the block.
    """
    blocks, persistence = sequence.blocks, _one_lag_equivalent(chain)
    chances, pairs = blocks.smoothed.ravel(), np.triu(blocks.pairs).ravel()
    each = max(_LEAST_WALKERS, _WALKERS // max(int(np.count_nonzero(pairs)), 1))
    walkers = np.where(pairs > 1, np.minimum(each, _LEAST_WALKERS * pairs), 0)
    own = np.repeat(np.arange(len(pairs)), walkers if persistence else 0)
    places, last, product = sequence.draw_places(own), own, np.ones(len(own))
    sums = np.zeros(len(pairs))
    for _ in range(_MOST_STEPS):
        going = (np.abs(product) > _NEGLIGIBLE) & (places + 1 < n_pairs(sequence.n))
        own, places, last, product = own[going], places[going] + 1, last[going], product[going]
        if not len(own):
            break
        here = sequence.block_at(places)
        product, last = product * slope(chances[last], chances[here], persistence), here
        np.add.at(sums, own, product * (here == own))
    else:  # the rest of a walk is close to a geometric series
        steps_left = np.minimum(n_pairs(sequence.n) - places, 1 / max(1 - persistence, 1e-18))
        np.add.at(sums, own, product * steps_left * (last == own))
    upper = (2 * sums / np.maximum(walkers, 1)).reshape(blocks.k, blocks.k)
    return np.clip(1 + upper + np.triu(upper, 1).T, 0.05, np.maximum(blocks.pairs, 1))


def _one_lag_equivalent(chain: Persistence) -> float:
    """The persistence at which a chain with one lag has the same long-run variance."""
    shares = np.array(chain.coefficients)
    if len(shares) < 2 or chain.for_model == 1:
        return chain.for_model
    lags = np.arange(1, len(shares) + 1)
    yule_walker = np.eye(len(shares) + 1)
    for lag, share in zip(lags, shares, strict=True):
        yule_walker[lags, np.abs(lags - lag)] -= share
    correlations = np.linalg.solve(yule_walker, np.eye(len(shares) + 1)[0])[1:]
    inflation = (1 - shares @ correlations) / (1 - shares.sum()) ** 2
    return float((inflation - 1) / (inflation + 1))
