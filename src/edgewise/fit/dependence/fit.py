"""How strongly edges depend on those before them in an order of the pairs."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from edgewise.analysis import analysis
from edgewise.budget import spend
from edgewise.errors import InputError, check_count, check_level
from edgewise.fit.block_models import block_model
from edgewise.fit.blocks.clustering import SECONDS_A_LINK
from edgewise.fit.blocks.search import OrderedGraph
from edgewise.fit.dependence.persistence import correlations, fit_persistence, strength
from edgewise.fit.dependence.screen import BY_APPEARANCE, Screen, chosen_order
from edgewise.fit.dependence.sequence import EdgeSequence
from edgewise.fit.partition import on_blocks
from edgewise.methods import step
from edgewise.models.base import Model
from edgewise.network import as_network
from edgewise.notes import Note, option
from edgewise.orders import NAMED_ORDERS, as_order
from edgewise.parallel import ANALYSIS_SEED, Seed, generator
from edgewise.results import Result, Row, row
from edgewise.text import percent

_MOST_LAGS = 1000


@dataclass(frozen=True, repr=False, eq=False)
class DependenceFit(Result):
    """The dependence between edges along an order, given the blocks.

    Attributes
    ----------
    order
        The order's name.
    estimate, std_error, conf_low, conf_high
        The persistence: 0 for independent edges, 1 for the most overlap possible.
    memory, lag_weights
        How many pairs back an edge looks (0 if no dependence is seen), and the weight of each.
    correlations, band
        For each of ``lags``, the correlation of the residuals; independent edges stay within plus
        or minus ``band``, lag by lag, with probability ``level``.
    labels, k
        The blocks that were allowed for.
    model
        The fitted `CompositeSBM`, ready to sample.
    """

    order: str
    estimate: float
    std_error: float
    conf_low: float
    conf_high: float
    memory: int
    lag_weights: tuple[float, ...]
    correlations: np.ndarray
    band: np.ndarray
    labels: np.ndarray
    k: int
    level: float
    model: Model
    notes: tuple[Note, ...]

    @property
    def lags(self) -> np.ndarray:
        """1, 2, ...: the lag of each correlation."""
        return np.arange(1, len(self.correlations) + 1)

    def rows(self) -> list[Row]:
        method = f"{self.order} order"
        return [
            row(
                "persistence",
                self.estimate,
                std_error=self.std_error,
                conf_low=self.conf_low,
                conf_high=self.conf_high,
                method=method,
            ),
            row("memory", self.memory, method=method),
            *(
                row(f"correlation at lag {lag}", value, method=method, band=band)
                for lag, value, band in zip(self.lags, self.correlations, self.band, strict=True)
            ),
        ]


@analysis
def fit_dependence(
    data: Any,
    order: Any = "auto",
    *,
    kind: str | None = None,
    k: int | None = None,
    labels: Any = None,
    max_lag: int = 10,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
) -> DependenceFit:
    """Measure the persistence of edges along an order, given fitted blocks.

    Two neighbouring pairs with probabilities a and b are both edges with probability
    ``(1 - persistence) a b + persistence min(a, b)``. With one block, the persistence is p1 - p0
    in equation (7.1) of Wu, Olhede and Wolfe.

    Parameters
    ----------
    order
        "row", "diagonal", "column", or any order that `CompositeSBM` takes. "auto" is the named
        order that shows the most dependence.
    k, labels
        The number of blocks, or known groups, as in `fit_blocks`. By default, least squares finds
        them.
    max_lag
        The last lag at which to give the correlation.

    Returns
    -------
    DependenceFit
        The persistence as its ``estimate``, with limits, and the correlation at each lag.

    References
    ----------
    Wu, Olhede and Wolfe, "Tractably Modelling Dependence in Networks Beyond Exchangeability".

    Examples
    --------
    >>> from edgewise import EdgeChain
    >>> fit = fit_dependence(EdgeChain(0.1, 0.6, order="diagonal").sample(200, rng=1))
    >>> fit.order, round(fit.estimate, 1), fit.memory
    ('diagonal', 0.5, 1)
    """
    net, level, random = as_network(data, kind), check_level(level), generator(rng)
    if net.kind == "bipartite":
        raise InputError(
            "The orders run over the pairs of a one-mode network, and this one is bipartite. "
            "exchangeability_test takes it, and says whether the order of its nodes matters."
        )
    if check_count("max_lag", max_lag) > _MOST_LAGS:
        raise InputError(f"max_lag can be at most {_MOST_LAGS:,}; got {max_lag:,}.")
    along, automatic = chosen_order(net, order), isinstance(order, str) and order == "auto"
    if along is None and not automatic:
        raise InputError(
            "Independent edges leave no dependence to measure. Name an order, or give "
            f"{option('order', 'auto')} for the one that shows the most."
        )
    spend(SECONDS_A_LINK * net.n_links)
    ordered = OrderedGraph.of(net, along or as_order(NAMED_ORDERS[0]))
    if labels is None:
        blocks, notes = ordered.least_squares(k, along, random)
    else:
        blocks, notes = ordered.known_blocks(net, labels, k)[0], ()
    notes, own_level = (*ordered.conversions, ordered.sequence_note, *notes), level
    if along is None:
        named = (EdgeSequence(blocks, as_order(name), random) for name in NAMED_ORDERS)
        along, own_level = max(named, key=strength).order, 1 - (1 - level) / len(NAMED_ORDERS)
        template = (
            "The {order} order shows the most dependence of the named orders. None stood out at "
            "first sight, so the interval allows for that choice."
        )
        notes += (Note("order_chosen", template, order=along.name),)
    elif automatic:
        template = "The {order} order shows the plainest dependence of the named orders."
        notes += (Note("order_chosen", template, order=along.name),)
    sequence = EdgeSequence(blocks, along, random)
    chain = fit_persistence(sequence, own_level)
    screen = Screen(ordered.adjacency, np.arange(ordered.graph.n))
    if screen.runs() and not screen.order():
        notes += (BY_APPEARANCE,)
    by_lag, errors = correlations(sequence, max_lag)
    if np.isnan(by_lag).any():
        said = "A correlation is NaN where no pairs that far apart have room to vary."
        notes += (Note("undefined_lag", said),)
    said = (
        "The persistence of edges along the {order} order of the pairs ({WU}) was estimated given "
        "the blocks, with a {level} interval"
    )
    said += "; that order showed the most dependence of the three named ones" * automatic + "."
    return DependenceFit(
        order=along.name,
        estimate=float(chain.estimate),
        std_error=float(chain.std_error),
        conf_low=float(chain.conf_low),
        conf_high=float(chain.conf_high),
        memory=len(chain.coefficients),
        lag_weights=chain.lags[: len(chain.coefficients)],
        correlations=by_lag,
        band=NormalDist().inv_cdf((1 + level) / 2) * errors,
        labels=ordered.labels_of(blocks),
        k=blocks.k,
        level=level,
        model=block_model(blocks, along, chain),
        notes=(*notes, *chain.notes),
    ).with_steps(
        on_blocks(blocks.k, labels is not None), step(said, order=along.name, level=percent(level))
    )
