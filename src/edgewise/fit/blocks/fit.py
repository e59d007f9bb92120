"""The block model: groups of nodes, and the probability of a link between each two."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np

from edgewise.analysis import analysis
from edgewise.errors import InputError, check_choice, check_level, described
from edgewise.fit.block_models import block_model, degree_corrected_model
from edgewise.fit.blocks.chain_labels import ChainLikelihood
from edgewise.fit.blocks.clustering import cluster
from edgewise.fit.blocks.label_error import LabelError, label_error
from edgewise.fit.blocks.means import BlockMeans, BlockTable, BlockTerms
from edgewise.fit.blocks.search import OrderedGraph
from edgewise.fit.dependence.persistence import fit_persistence
from edgewise.fit.dependence.screen import chosen_order
from edgewise.fit.dependence.sequence import EdgeSequence
from edgewise.fit.dependence.variance import unseen_variance
from edgewise.fit.partition import Labelled, Partition, on_blocks
from edgewise.intervals.estimates import Joint, by_jackknife
from edgewise.methods import Step, step
from edgewise.models.base import Model
from edgewise.network import Network
from edgewise.notes import Note
from edgewise.parallel import ANALYSIS_SEED, Seed, generator

METHODS = ("degree_corrected", "least_squares")
_MUCH_DOUBT = 0.02


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class BlockFit(BlockTable, Labelled):
    """A fitted block model. Its table has a row for each pair of blocks.

    Attributes
    ----------
    labels
        Each node's block, from 0. If bipartite: rows, then columns, each side from 0.
    k
        The number of blocks. If bipartite: as given, or else (row blocks, column blocks).
    row_block_names, column_block_names
        What the table calls each block: its given label, or else its number.
    probabilities, std_error, conf_low, conf_high
        One entry for each pair of blocks; NaN within a block of one node.
    links, pairs
        The counts behind ``probabilities``.
    order, persistence
        The order's name and the persistence that the intervals allow for; None and 0 if none.
    """

    labels: np.ndarray
    k: int | tuple[int, ...]
    row_block_names: tuple[str, ...]
    column_block_names: tuple[str, ...]
    order: str | None
    persistence: float
    network: Network
    _build_model: Callable[[], Model]

    @cached_property
    def model(self) -> Model:
        """The fitted model, ready to sample. A degree-corrected fit keeps the nodes' degrees."""
        return self._build_model()


@analysis
def fit_blocks(
    data: Any,
    k: int | tuple[int, int] | None = None,
    order: Any = "independent",
    *,
    kind: str | None = None,
    labels: Any = None,
    method: str | None = None,
    smoothness: float | None = None,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
) -> BlockFit:
    """Fit a block model, with an interval for the probability of a link between each two blocks.

    The intervals come from the node jackknife, so they treat the nodes as a sample.

    Parameters
    ----------
    k
        The number of blocks; for a bipartite network also (rows, columns). By default it is chosen.
    order
        As in `estimate`. Along an order, the intervals add the variance of the fitted chain.
    labels
        Known groups in place of fitted ones: an attribute's name, or one value for each node.
    method
        "degree_corrected" takes the labels of `cluster`, and is the default. "least_squares" is
        equation (5.1) of Wu, Olhede and Wolfe, with k by integrated complete likelihood. It is
        the default with ``smoothness``, and along an order, whose likelihood then refines it.
    smoothness
        The Hoelder exponent a of a graphon to approximate; then k = ceil(n^(1 / (1 + min(a, 1)))),
        as for Theorem 5.2.

    Returns
    -------
    BlockFit
        The ``labels``, a table of the ``probabilities`` with their limits, and the ``model``.

    References
    ----------
    Wu, Olhede and Wolfe, "Tractably Modelling Dependence in Networks Beyond Exchangeability".
    Karrer and Newman (2011), "Stochastic blockmodels and community structure in networks".

    Examples
    --------
    >>> from edgewise import CompositeSBM
    >>> net = CompositeSBM([[0.4, 0.1], [0.1, 0.3]], persistence=0.6).sample(200, rng=1)
    >>> fit = fit_blocks(net, order="auto")
    >>> fit.k, fit.order, round(fit.persistence, 1)
    (2, 'row', 0.6)
    """
    net = data if isinstance(data, Network) and kind is None else Network(data, kind)
    level, random, along = check_level(level), generator(rng), chosen_order(net, order)
    if smoothness is not None:
        if k is not None or labels is not None:
            raise InputError("smoothness sets the number of blocks. Leave out k and labels.")
        k = _k_for(smoothness, net)
    method = METHODS[bool(along or smoothness)] if method is None else method
    corrected = check_choice("method", method, METHODS) == "degree_corrected"
    ordered, names = OrderedGraph.of(net, along), None
    notes = ordered.conversions
    steps: list[Step] = []
    if labels is not None:
        blocks, names = ordered.known_blocks(net, labels, k)
    elif corrected:
        groups = cluster(net, k, rng=random)
        blocks, notes = (
            Partition.of_sides(ordered.graph, groups.labels[ordered.nodes]),
            groups.notes,
        )
        steps += groups.steps()
    else:
        blocks, chosen = ordered.least_squares(k, along, random)
        notes += chosen
    steps = steps or [on_blocks(blocks.k, labels is not None)]
    steps.append(
        by_jackknife(level, "node", ordered.graph.n, what="the blocks' link probabilities")
    )
    build: Callable[[], Model] = partial(
        degree_corrected_model if corrected else block_model, blocks
    )
    persistence, dependence = 0.0, np.zeros(())
    if along is not None:
        sequence = EdgeSequence(blocks, along, random)
        chain = fit_persistence(sequence, level)
        persistence, dependence = chain.for_model, unseen_variance(sequence, chain).by_block
        build = partial(block_model, blocks, along, chain)
        template = "The intervals allow for a persistence of {persistence:.2g} along the order."
        allowed = Note("order_allowed", template, persistence=persistence)
        notes += (ordered.sequence_note, *chain.notes, allowed)
        said = "The intervals allow for dependent edges along the {order} order ({WU})."
        steps.append(step(said, order=along.name))
    error = LabelError()
    if labels is None and max(blocks.ks) > 1 and len(ordered.graph.neighbours):
        scores = (
            ChainLikelihood(ordered.graph, along, random).label_scores(blocks) if along else None
        )
        error = label_error(blocks, scores, degree_corrected=corrected)
        steps.append(step("The intervals also allow for nodes that may be in the wrong block."))
    means = _means(blocks, dependence)
    found, shift = means.intervals, _table(blocks, error.shift)[means.ends]
    names = names or tuple(tuple(map(str, range(count))) for count in blocks.ks)
    return BlockFit(
        BlockTerms((), "p", names, means),
        found.allowing(-shift * found.scale.slope(found.estimate)),
        means.methods("jackknife" if along is None else f"jackknife, {along.name} order"),
        level,
        notes=(*notes, *_cautions(error.misplaced, means)),
        _joint=Joint.of(partial(_influence, means, ordered.nodes), found.std_error),
        _counts=means.totals.astype(np.int64),
        _cells=means.places,
        links=blocks.table(blocks.links),
        pairs=blocks.table(blocks.pairs),
        labels=ordered.labels_of(blocks),
        k=blocks.ks if net.kind == "bipartite" and np.ndim(k or ()) else blocks.ks[0],
        row_block_names=names[0],
        column_block_names=names[-1],
        order=None if along is None else along.name,
        persistence=persistence,
        network=net,
        _build_model=build,
    ).with_steps(*steps)


def _influence(means: BlockMeans, nodes: np.ndarray) -> Any:
    """In the network's own order of nodes."""
    return means.influence()[:, np.argsort(nodes)]


def _table(blocks: Partition, values: np.ndarray | float) -> np.ndarray:
    return blocks.table(np.broadcast_to(values, (blocks.k, blocks.k)))


def _means(blocks: Partition, dependence: np.ndarray) -> BlockMeans:
    graph, kind = blocks.graph, "bipartite" if blocks.graph.bipartite else "undirected"
    matrix, labels = graph.matrix(), [x - x.min() for x in graph.by_side(blocks.labels)]
    if graph.bipartite:
        matrix = matrix[: graph.sides[0], graph.sides[0] :]
    return BlockMeans(matrix, labels, kind, dependence=_table(blocks, dependence))


def _cautions(misplaced: float, means: BlockMeans) -> Iterator[Note]:
    if misplaced > _MUCH_DOUBT:
        yield Note(
            "uncertain_labels",
            "At least {share:.0%} of the nodes may be in the wrong block. The intervals were "
            "widened for that, but only roughly.",
            share=misplaced,
        )
    if not means.pairs.all():
        yield Note("lone_node", "A block of one node holds no pair, so its own probability is NaN.")
    if means.too_few[means.pairs > 0].any():
        yield Note(
            "small_block",
            "Where a block has too few nodes to show how they vary, the interval is 0 to 1.",
        )


def _k_for(smoothness: float, net: Network) -> Any:
    if isinstance(smoothness, bool) or not isinstance(smoothness, Real) or not smoothness > 0:
        raise InputError(
            f"smoothness must be a number above 0, such as 1; got {described(smoothness)}."
        )
    ks = tuple(math.ceil(n ** (1 / (1 + min(smoothness, 1))) - 1e-9) for n in net.shape)
    return ks if net.kind == "bipartite" else ks[0]
