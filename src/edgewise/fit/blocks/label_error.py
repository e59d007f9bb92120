"""What uncertain labels do to the probabilities of a fitted block model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from edgewise.fit.blocks.likelihood import label_scores
from edgewise.fit.partition import Partition

_DOUBT_CELLS = 2_000_000
_EM_STEPS = 2.5


class LabelError(NamedTuple):
    """What would change if each node were spread over the blocks that it may belong to."""

    misplaced: float = 0.0
    """The expected share of nodes in the wrong block."""
    shift: np.ndarray | float = 0.0


def label_error(
    blocks: Partition, scores: np.ndarray | None, *, degree_corrected: bool
) -> LabelError:
    """The effect of fitted labels, from each node's posterior given the labels of the others.

    Each node sits where it fits best, which makes blocks look more distinct than they are. One EM
    step undoes a part of that; the shift is scaled up for the steps that would follow.
    ``scores`` is the log posterior by node and block; by default, that under independent edges.
    """
    graph, k, sizes, chances = blocks.graph, blocks.k, blocks.sizes, blocks.smoothed
    stride = -(-graph.n * k // _DOUBT_CELLS)
    links, labels = blocks.links_by_node[::stride].toarray(), blocks.labels[::stride]
    own, may_link = np.eye(k)[labels], ~blocks.same_side | (not graph.bipartite)
    others = sizes - own
    if scores is not None:
        scores = scores[::stride]
    elif degree_corrected:
        scores = label_scores(graph, blocks.labels, links)
    else:
        scores = np.log(sizes) + links @ (np.log(chances) * may_link)
        scores += (others - links) @ (np.log1p(-chances) * may_link)
    posterior = special.softmax(np.where(blocks.same_side[labels], scores, -np.inf), axis=1)
    moved = posterior - own
    shift = stride * (moved.T @ links - chances * (moved.T @ others))
    shift += shift.T - np.diag(shift.diagonal())
    misplaced = 1 - float((posterior * own).sum(axis=1).mean())
    return LabelError(misplaced, _EM_STEPS * shift / np.maximum(blocks.pairs, 1))
