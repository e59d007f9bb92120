"""The errors of a fit of links, from how far its coefficients move without each node."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from edgewise.inference.regression.links.cells import Pairs, Point
from edgewise.inference.regression.links.mixed import Diverged, Expansion, converge, steadied
from edgewise.intervals.limits import quantile
from edgewise.parallel import spans

_AT_ONCE = 2**17
HIGH_LEVERAGE = 1.15
"""A node without which a coefficient's variance grows by this factor is refitted, not stepped."""
_MOST_REFITTED_CELLS = 2e6
_ALONE = 1e6
"""If it grows by this factor, the coefficient rests on that node alone."""


class Errors(NamedTuple):
    """Of some coefficients. ``moves`` has a column for each node, scaled as in a jackknife."""

    moves: np.ndarray
    variance: np.ndarray
    df: np.ndarray


def errors_of(
    near: Expansion, best: Point, back: np.ndarray, paired: np.ndarray, wanted: np.ndarray
) -> Errors:
    """Those of ``back @ slopes``, some of which are ``paired``. Only ``wanted`` slopes are used.

    A jackknife overstates the variance where nodes have leverage, and a sandwich understates it.
    Under shrunk effects each node adds the product of its two moves, which lies between, as in Bell
    and McCaffrey (2002); and no interval is narrower than the one that trusts the model.
    """
    model, moves, parts, alone = near.model, [], [], np.zeros(len(best.slopes), bool)
    for side in range(1 + (model.cells.kind == "bipartite")):
        full, first, growth = _moves(near, best, side, wanted)
        alone |= (growth > _ALONE).any(axis=0)
        full, first = back @ (full - full.mean(axis=0)).T, back @ first.T
        count = full.shape[1]
        moves.append(full * np.sqrt((count - 1 - (model.cells.kind != "bipartite")) / count))
        between = np.maximum((full * first).sum(axis=1), (first**2).sum(axis=1) / 2)
        parts.append(between if model.is_shrunk else (moves[-1] ** 2).sum(axis=1))
    variance = np.sum(parts, axis=0) + 1e-300
    counts = np.array([[x.shape[1] - 1] for x in moves])
    df = 1 / np.maximum(((parts / variance) ** 2 / counts).sum(axis=0), 1 / counts.sum())
    if paired.any():
        twice = model.cells.pair_variance(
            near.sums, best, near.partialled, back[paired] @ near.inverse
        )
        least = np.max(parts, axis=0)[paired] if parts[1:] else 0
        variance[paired] = np.maximum(without_pairs(variance[paired], twice), least)
    trusting = (
        (back @ near.inverse * back).sum(axis=1) * model.family.dispersion * model.cells.copies
    )
    variance = np.maximum(variance, trusting * (quantile(0.95, np.inf) / quantile(0.95, df)) ** 2)
    variance[(back[:, alone] != 0).any(axis=1)] = np.nan
    return Errors(np.hstack(moves), variance, df)


def _moves(
    near: Expansion, best: Point, side: int, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nodes by slopes: the move without each, that to first order, and the growth in variance.

    A move is one Newton step, or a fit without the node if it has leverage on a ``wanted`` slope.
    """
    cells, p, size = near.model.cells, len(best.slopes), near.model.cells.y.shape[side]
    hessian = steadied(near.hessian) + np.diag(np.diag(near.hessian)) * 1e-9
    moves, first, growth = np.empty((3, size, p))
    ends = {
        k: cells.shares(k, near.sums, near.partialled)
        for k in ((0, 1) if cells.kind == "directed" else (side,))
    }
    for span in spans(size, max(1, _AT_ONCE // (p * max(p, cells.known.shape[1 - side])))):
        nodes = slice(*span)
        each = [_share(near, k, nodes, *x(nodes)) for k, x in ends.items()]
        own, score = (np.sum(x, axis=0) for x in zip(*each, strict=True))
        inverse = np.linalg.inv(hessian - cells.copies * own)
        moves[nodes] = -cells.copies * (inverse @ score[:, :, None])[:, :, 0]
        first[nodes] = -cells.copies * score @ near.inverse
        growth[nodes] = np.einsum("ikk->ik", inverse) / np.diag(near.inverse)
    growth[growth < 0.5] = _ALONE / 10  # one step took out more than there is
    if isinstance(cells, Pairs):
        leverage = growth[:, wanted].max(axis=1)
        most = max(3, int(_MOST_REFITTED_CELLS / cells.y.size))
        for node in np.argsort(-leverage)[: min(most, (leverage > HIGH_LEVERAGE).sum())]:
            with suppress(Diverged):
                rest = replace(near.model, cells=cells.without(side, node))
                last, found = converge(Expansion(rest, best), 1e-2)
                moves[node] = found.slopes - best.slopes
                growth[node] = np.abs(np.diag(last.inverse) / np.diag(near.inverse))
    used = (near.sums.node_w[side] if cells.kind == "bipartite" else np.add(*near.sums.node_w)) > 0
    return moves[used], first[used], growth[used]


def _share(near: Expansion, side: int, nodes: slice, *sums: np.ndarray) -> tuple[Any, Any]:
    """What each node adds to the profiled Hessian and to the score, from `Cells.shares`."""
    model, by, (w, r, wz, rz, wzz) = near.model, near.partialled, sums
    pull, own = (
        model.pulls[side],
        near.at.effects[side][nodes] - model.traits[side][nodes] @ near.at.slopes,
    )
    fitted = by.fitted[side][nodes] + model.traits[side][nodes]
    total, lean = np.maximum(w + model.penalties[side], 1e-300)[:, None], wz - pull * fitted
    hessian = (
        wzz
        + pull * fitted[:, :, None] * fitted[:, None]
        - (lean / total)[:, :, None] * lean[:, None]
    )
    return hessian, rz + pull * fitted * own[:, None] - lean * (r - pull * own)[:, None] / total


def without_pairs(node_variance: np.ndarray, pair_variance: np.ndarray) -> np.ndarray:
    """Leaving out nodes counts each pair's noise twice, once at each end. Take one off."""
    return np.maximum(node_variance - pair_variance, node_variance / 2)
