"""Random networks from a fit of links, for use as a null.

Where the nodes have effects of their own, a draw keeps each node's total, which is what those were
fitted to. Free draws would vary in the totals too, and so hide nearly any structure. Real-valued
weights, very large networks and fits with no effects of the nodes are drawn freely.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.budget import spend
from edgewise.errors import InputError
from edgewise.inference.regression.formula import Formula
from edgewise.inference.regression.links.cells import Classes, Pairs, Point
from edgewise.inference.regression.links.layout import Layout
from edgewise.inference.regression.links.mixed import Model
from edgewise.inference.regression.links.pairs import RECIPROCAL, Sources
from edgewise.measures.links import link_list
from edgewise.models.nulls.fixed_margins import stripped
from edgewise.network import Network
from edgewise.parallel import ANALYSIS_SEED, generator

Draw = Callable[[np.random.Generator], Any]
_SWEEPS, _LEAST_SWEEPS, _ENOUGH_STEPS = 40, 10, 10**6
"""The steps between two draws, for each link: fewer where that would pass so many in all."""
_FEWEST_DRAWS = 99
"""The sampler is not told how many are wanted, so it takes the time for these."""


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fit of links, and all that it was made from."""

    net: Network
    formula: Formula
    pairs: Any
    layout: Layout
    model: Model
    best: Point
    columns: np.ndarray
    scale: float


def sampler(fitted: Fitted, net: Network) -> Callable[[np.random.Generator], Network]:
    """Networks like ``net``, which must be the one that was fitted.

    A fit of presence says nothing of weights, so its links get the network's own, at random.
    """
    formula, own = fitted.formula, fitted.net
    if (net.kind, net.shape, net.node_names) != (own.kind, own.shape, own.node_names):
        raise InputError("A fit is a null only for the network that it was fitted to.")
    if not formula.response.is_plain:
        raise InputError(f"A fit of {formula.response.label} cannot be a null. Fit weight itself.")
    model, binary = fitted.model, formula.outcome == "link" or own.is_binary
    whole = binary or (own.is_whole and bool(model.family.ratio))
    if RECIPROCAL in formula.leaves and model.family.name != "logit":
        raise InputError("A fit with reciprocal can be a null only under the logit family.")
    if isinstance(model.cells, Classes):
        draw: Draw = partial(_of_classes, model.cells, fitted.best, binary)
    elif whole and model.family.ratio and model.penalties[0] < math.inf:
        draw = _given_totals(fitted, net, binary)
    else:
        draw = _free(fitted, net, binary)
    weights = link_list(net)[2]

    def network(rng: np.random.Generator) -> Network:
        matrix = draw(rng)
        if binary and not net.is_binary:
            links = sparse.csr_array(sparse.triu(matrix) if net.kind == "undirected" else matrix)
            links.data = rng.choice(weights, links.nnz)
            matrix = links + links.T if net.kind == "undirected" else links
        return Network.from_parts(replace(net.parts(), matrix=matrix, notes=[], surveys=None))

    return network


def _predictors(fitted: Fitted) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's with no link back; and what that link adds, which is empty if nothing."""
    cells, at = fitted.model.cells, fitted.best
    assert isinstance(cells, Pairs)
    if RECIPROCAL not in fitted.formula.leaves:
        return cells.predictor(at), np.empty((0, 0))
    gain = np.tensordot(at.slopes[: len(cells.x)], _reciprocity(fitted), 1)
    return cells.predictor(at) - gain * cells.y.T, (gain + gain.T) / 2


def _given_totals(fitted: Fitted, net: Network, binary: bool) -> Draw:
    """All draws start from one table that the data lead to, after Besag and Clifford (1989).

    So they are exchangeable with the data, however slowly the chain mixes.
    """
    from edgewise.inference.regression.links.draws_loops import walk

    cells, (logits, mutual) = fitted.model.cells, _predictors(fitted)
    shape = 0.0 if binary else getattr(fitted.model.family, "shape", math.inf)
    if 0 < shape < math.inf:
        logits = -np.logaddexp(0, math.log(shape) - logits)
    start = stripped(net, binary=binary).to_numpy().astype(np.int64)
    links = int(np.count_nonzero(start[cells.known]))
    steps = min(_SWEEPS * links, max(_LEAST_SWEEPS * links, _ENOUGH_STEPS))
    spend(_FEWEST_DRAWS * (2e-7 * steps + 2e-8 * start.size), "test against another null")

    def draw(rng: np.random.Generator) -> np.ndarray:
        walk(y := start.copy(), cells.known, logits, shape, mutual, cells.copies, steps, rng)
        return y

    start = draw(generator(ANALYSIS_SEED))
    return draw


def _free(fitted: Fitted, net: Network, binary: bool) -> Draw:
    """Each pair on its own, or with its link back. Pairs that were not fitted stay as they are."""
    cells, family, (eta, mutual) = fitted.model.cells, fitted.model.family, _predictors(fitted)
    observed = stripped(net, binary=fitted.formula.outcome == "link").to_numpy()

    def draw(rng: np.random.Generator) -> np.ndarray:
        if mutual.size:
            states = np.array([0 * eta, eta, eta.T, eta + eta.T + mutual])
            state = np.argmax(states + rng.gumbel(size=states.shape), axis=0)
            found = np.triu(state % 2, 1) + np.triu(state // 2, 1).T
        elif binary:
            found = (rng.random(eta.shape) < family.mean(eta) * fitted.scale).astype(np.int64)
        elif family.name == "poisson" and not net.is_whole:
            found = family.dispersion * family.draw(eta - np.log(family.dispersion), rng)
        else:
            found = family.draw(eta, rng) * (1 if family.ratio else fitted.scale)
        if cells.kind == "undirected":
            found = np.triu(found, 1) + np.triu(found, 1).T
        return np.where(cells.known, found, observed)

    return draw


def _reciprocity(fitted: Fitted) -> np.ndarray:
    """How far the link back moves each of the pairs' covariates."""
    layout, cells = fitted.layout, fitted.model.cells
    sources, (i, j) = Sources(fitted.net, fitted.pairs), np.nonzero(cells.known)
    leaves = {
        k: sources.ends(leaf).at(i, j) if leaf.end else sources.matrix(k, cells.y)[i, j]
        for k, leaf in fitted.formula.leaves.items()
    }
    off, on = (
        layout.design.matrix(leaves | {RECIPROCAL: np.full(len(i), x)}, len(i)) for x in (0.0, 1.0)
    )
    found = np.zeros_like(cells.x)
    found[:, i, j] = ((on - off) / np.append(1, layout.spreads)).T[fitted.columns[: len(found)]]
    return found


def _of_classes(cells: Classes, at: Point, binary: bool, rng: np.random.Generator) -> Any:
    """The count between each two classes, dealt to their nodes by their effects."""
    factors = [np.exp(x) for x in at.effects]
    totals = [np.bincount(*x) for x in zip(cells.classes, factors, strict=True)]
    counts = rng.poisson(np.exp(cells.table(at)) * cells.known * np.outer(*totals) / cells.copies)
    ends = []
    for side, drawn in enumerate(
        np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    ):
        order, starts = np.argsort(cells.classes[side]), np.cumsum(totals[side]) - totals[side]
        places = starts[drawn] + rng.random(len(drawn)) * totals[side][drawn]
        ends.append(order[np.searchsorted(np.cumsum(factors[side][order])[:-1], places)])
    kept = (ends[0] != ends[1]) | (cells.kind == "bipartite")
    matrix = sparse.csr_array(
        (np.ones(kept.sum(), int), (ends[0][kept], ends[1][kept])), cells.y.shape
    )
    matrix = matrix + matrix.T if cells.kind == "undirected" else matrix
    return matrix.sign() if binary else matrix
