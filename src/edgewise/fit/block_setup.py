"""What `fit_blocks` and `fit_dependence` share: the nodes in sequence, their blocks, the model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from edgewise.errors import InputError
from edgewise.fit.block_search import MOST_CHOSEN, BlockSearch
from edgewise.fit.labelled import check_k
from edgewise.fit.least_squares import in_order_of_appearance, join_sides
from edgewise.fit.partition import Partition
from edgewise.fit.persistence import Persistence
from edgewise.fit.prepare import Graph, presence
from edgewise.fit.screen import node_order
from edgewise.network import Network
from edgewise.orders import CustomOrder, Order
from edgewise.text import counted

if TYPE_CHECKING:
    from edgewise.models.base import Model


@dataclass(frozen=True, eq=False)
class Setup:
    """A network's links with the nodes in sequence; ``nodes`` gives their positions in it."""

    adjacency: sparse.csr_array
    graph: Graph
    nodes: np.ndarray
    conversions: tuple[str, ...]
    sequence_note: str

    @classmethod
    def of(cls, net: Network, order: Order | None) -> Setup:
        """The user's own order counts the nodes as the network lists them; others go by id."""
        adjacency, conversions = presence(net)
        two_mode = net.kind == "bipartite"
        if min(net.shape) < 2 - two_mode:
            raise InputError("The network has no pair of nodes, so there is nothing to fit.")
        if order is not None:
            order.check_size(net.shape[0])
        nodes = np.arange(sum(net.shape[: 1 + two_mode]))
        note = "Nodes were counted from 0 in the order given."
        if not two_mode and not isinstance(order, CustomOrder):
            nodes, note = node_order(net)
        if (np.diff(nodes) < 0).any():
            adjacency = adjacency[nodes][:, nodes]
            adjacency.sort_indices()
        return cls(adjacency, Graph.of(adjacency, bipartite=two_mode), nodes, conversions, note)

    def find_blocks(
        self, k: Any, labels: Any, order: Order | None, rng: np.random.Generator
    ) -> tuple[Partition, tuple[str, ...]]:
        """The blocks as given, or else as fitted, and sentences on them."""
        if labels is not None:
            if k is not None:
                raise InputError("Labels fix k. Give k= (--k) or labels= (--attribute), not both.")
            return self._given(labels)
        search = BlockSearch(self.adjacency, self.graph, order, rng)
        found = search.choose_k() if k is None else search.with_k(check_k(k, self.graph.sides))
        basis = "integrated likelihood"
        if k is None and order is None and max(found.ks) == 1:
            found = search.with_faint_blocks()
            basis = basis if max(found.ks) == 1 else "the eigenvalues that stand clear of the noise"
        sides = [in_order_of_appearance(x - x.min()) for x in self.graph.by_side(found.labels)]
        blocks = Partition(self.graph, join_sides(sides, found.ks))
        if k is not None:
            return blocks, ()
        chosen = f"Chose k = {' x '.join(map(str, blocks.ks))} by {basis}."
        if max(blocks.ks) > 0.8 * MOST_CHOSEN:
            chosen += f" The search stops at {MOST_CHOSEN} blocks; give k= (--k) for more."
        return blocks, (chosen,)

    def _given(self, labels: Any) -> tuple[Partition, tuple[str, ...]]:
        import pandas as pd

        values = np.asarray(labels)
        if values.shape != (self.graph.n,) or pd.isna(values).any():
            raise InputError(
                f"labels needs one value for each of the {counted(self.graph.n, 'node')}, with "
                "none missing; in a bipartite network, rows come first and then columns."
            )
        values = values.astype(str) if values.dtype.kind == "O" else values
        found = [np.unique(x, return_inverse=True) for x in self.graph.by_side(values[self.nodes])]
        ks = tuple(len(names) for names, _ in found)
        blocks = Partition(
            self.graph, join_sides([x for _, x in found], check_k(ks, self.graph.sides))
        )
        if all(names.tolist() == list(range(len(names))) for names, _ in found):
            return blocks, ()
        listed = "; ".join(
            ", ".join(map(str, names[:12])) + ", ..." * (len(names) > 12) for names, _ in found
        )
        return blocks, (f"Blocks are numbered from 0 in the sorted order of the labels: {listed}.",)

    def labels_of(self, blocks: Partition) -> np.ndarray:
        """The labels in the network's own order of nodes, counted from 0 on each side."""
        labels = np.empty(self.graph.n, np.int64)
        labels[self.nodes] = np.concatenate(
            [x - x.min() for x in self.graph.by_side(blocks.labels)]
        )
        return labels


def fitted_model(blocks: Partition, order: Order | None, chain: Persistence | None) -> Model:
    """The block model with the fitted values. Labels that came sorted are sampled sorted."""
    from edgewise.models.bipartite import LatentBlockModel
    from edgewise.models.composite_sbm import CompositeSBM

    rows, sides = blocks.ks[0], blocks.graph.sides
    density = blocks.links.sum() / blocks.pairs.sum()
    chances = np.where(blocks.pairs > 0, blocks.shares, density)
    proportions = blocks.sizes / np.repeat(sides, blocks.ks)
    if blocks.graph.bipartite:
        return LatentBlockModel(chances[:rows, rows:], proportions[:rows], proportions[rows:])
    if order is None or chain is None:
        return CompositeSBM(chances, proportions)
    labels = "sorted" if rows > 1 and (np.diff(blocks.labels) >= 0).all() else None
    return CompositeSBM(
        chances, proportions, order, chain.for_model, labels=labels, lags=chain.lags
    )
