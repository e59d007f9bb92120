"""The block model: groups of nodes, and the probability of a link between each two."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from edgewise.errors import InputError, check_level
from edgewise.fit.block_intervals import NO_DOUBT, intervals, label_doubt, variance_inflation
from edgewise.fit.block_setup import Setup, fitted_model
from edgewise.fit.chain_labels import ChainJudge
from edgewise.fit.edge_sequence import EdgeSequence
from edgewise.fit.labelled import Labelled
from edgewise.fit.persistence import Persistence, fit_persistence
from edgewise.fit.screen import screen_orders
from edgewise.models.base import Model
from edgewise.network import Network, as_network
from edgewise.orders import Order, as_order
from edgewise.parallel import ANALYSIS_SEED, Seed, generator
from edgewise.results import Row, row

_MUCH_DOUBT = 0.02


@dataclass(frozen=True, repr=False, eq=False)
class BlockFit(Labelled):
    """A fitted block model. Its table has a row for each pair of blocks.

    Attributes
    ----------
    labels
        Each node's block, from 0. If bipartite: rows, then columns, each side from 0.
    k
        The number of blocks. If bipartite: as given, or else (row blocks, column blocks).
    probabilities, std_error, conf_low, conf_high
        One entry for each pair of blocks; NaN within a block of one node.
    links, pairs
        The counts behind ``probabilities``.
    order, persistence
        The order's name and the persistence that the intervals allow for; None and 0 if none.
    model
        The fitted model, ready to sample.
    """

    labels: np.ndarray
    k: int | tuple[int, ...]
    probabilities: np.ndarray
    std_error: np.ndarray
    conf_low: np.ndarray
    conf_high: np.ndarray
    links: np.ndarray
    pairs: np.ndarray
    order: str | None
    persistence: float
    level: float
    model: Model
    network: Network
    notes: tuple[str, ...]

    def rows(self) -> list[Row]:
        method = "Wilson" if self.order is None else f"Wilson, {self.order} chain"
        two_mode = self.network.kind == "bipartite"
        return [
            row(
                f"p[{g},{h}]",
                float(self.probabilities[g, h]),
                std_error=self.std_error[g, h],
                conf_low=self.conf_low[g, h],
                conf_high=self.conf_high[g, h],
                method=method,
                count=self.links[g, h],
            )
            for g, h in np.ndindex(self.probabilities.shape)
            if two_mode or g <= h
        ]


def fit_blocks(
    data: Any,
    k: int | tuple[int, int] | None = None,
    order: Any = None,
    *,
    kind: str | None = None,
    labels: Any = None,
    smoothness: float | None = None,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
) -> BlockFit:
    """Fit a block model, with an interval for the probability of a link between each two blocks.

    The labels minimise the squared error, equation (5.1) of Wu, Olhede and Wolfe. Where edges
    depend on each other along an order, the likelihood of that chain refines the labels and
    chooses k, and the intervals use its variance.

    Parameters
    ----------
    k
        The number of blocks; for a bipartite network also (rows, columns). By default it is chosen
        by integrated complete likelihood.
    order
        "row", "diagonal", "column", or any order that `CompositeSBM` takes; or "independent".
        By default, the named order along which edges plainly depend on each other, if any.
    labels
        Known groups, one value for each node, in place of fitted ones.
    smoothness
        The Hoelder exponent a of a graphon to approximate; then k = ceil(n^(1 / (1 + min(a, 1)))),
        as for Theorem 5.2.

    Examples
    --------
    >>> from edgewise import CompositeSBM
    >>> net = CompositeSBM([[0.4, 0.1], [0.1, 0.3]], persistence=0.6).sample(200, rng=1)
    >>> fit = fit_blocks(net)
    >>> fit.k, fit.order, round(fit.persistence, 1)
    (2, 'row', 0.6)
    """
    net, level, random = as_network(data, kind), check_level(level), generator(rng)
    if smoothness is not None:
        if k is not None or labels is not None:
            raise InputError("smoothness sets the number of blocks. Leave out k and labels.")
        k = _k_for(smoothness, net)
    along, notes = _settle_order(net, order)
    setup = Setup.of(net, along)
    blocks, block_notes = setup.find_blocks(k, labels, along, random)
    chain, inflation = None, np.ones(())
    if along is not None:
        sequence = EdgeSequence(blocks, along, random)
        chain = fit_persistence(sequence, level)
        inflation = variance_inflation(sequence, chain)
        notes += (setup.sequence_note, *chain.notes, *_allowance(chain, inflation))
    doubt = NO_DOUBT
    if labels is None and max(blocks.ks) > 1:
        judge = None if along is None else ChainJudge(setup.graph, along, random)
        doubt = label_doubt(blocks, None if judge is None else judge.label_scores(blocks))
    if doubt.misplaced > _MUCH_DOUBT:
        notes += (
            f"At least {doubt.misplaced:.0%} of the nodes may be in the wrong block. The intervals "
            "were widened for that, but only roughly.",
        )
    first = blocks.ks[0]
    cells = np.s_[..., :first, first:] if net.kind == "bipartite" else np.s_[..., :, :]
    if not blocks.pairs[cells].all():
        notes += ("A block of one node holds no pair, so its own probability is NaN.",)
    shares, errors, low, high = intervals(blocks, inflation, doubt, level)[cells]
    return BlockFit(
        labels=setup.labels_of(blocks),
        k=blocks.ks if net.kind == "bipartite" and np.ndim(k or ()) else first,
        probabilities=shares,
        std_error=errors,
        conf_low=low,
        conf_high=high,
        links=blocks.links[cells],
        pairs=blocks.pairs[cells],
        order=None if along is None else along.name,
        persistence=0.0 if chain is None else chain.for_model,
        level=level,
        model=fitted_model(blocks, along, chain),
        network=net if net is data else Network(data, kind),
        notes=(*setup.conversions, *block_notes, *notes),
    )


def _k_for(smoothness: float, net: Network) -> Any:
    if isinstance(smoothness, bool) or not isinstance(smoothness, Real) or not smoothness > 0:
        raise InputError(f"smoothness must be a number above 0, such as 1; got {smoothness!r}.")
    ks = tuple(math.ceil(n ** (1 / (1 + min(smoothness, 1))) - 1e-9) for n in net.shape)
    return ks if net.kind == "bipartite" else ks[0]


def _settle_order(net: Network, order: Any) -> tuple[Order | None, tuple[str, ...]]:
    if isinstance(order, str) and order == "independent":
        return None, ("Edges were taken as independent given the blocks, as asked.",)
    if net.kind == "bipartite":
        if order is not None:
            raise InputError("An order applies to one-mode networks only. Leave it out.")
        return None, ("Edges were taken as independent given the blocks.",)
    if order is not None:
        return as_order(order), ()
    name = screen_orders(net)
    if name is None:
        return None, ("No named order shows plain dependence, so edges were taken as independent.",)
    return as_order(name), (
        f"Edges plainly depend on their neighbours in the {name} order, so the fit allows for "
        "that. order='independent' (--order independent) turns this off.",
    )


def _allowance(chain: Persistence, inflation: np.ndarray) -> tuple[str, ...]:
    if math.isnan(chain.estimate):
        return ()
    return (
        f"A persistence of {chain.for_model:.2g} makes the intervals up to "
        f"{inflation.max() ** 0.5:.1f} times as wide as independent edges would.",
    )
