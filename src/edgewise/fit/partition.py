"""A division of the nodes into blocks, with its counts and its evidence under independent edges."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import betaln, gammaln

from edgewise.errors import InputError, check_count
from edgewise.fit.graph import Graph
from edgewise.methods import Step, step
from edgewise.network import Network
from edgewise.results import Result
from edgewise.text import counted

MOST_GROUPS = 2000


class Labelled(Result):
    """A result with a group for each node: in a bipartite network, rows and then columns."""

    labels: np.ndarray
    network: Network

    @property
    def node_names(self) -> tuple[str, ...]:
        """Names of the nodes, in the order of ``labels``."""
        return self.network.node_names

    @property
    def row_labels(self) -> np.ndarray:
        """The groups of the rows; of all nodes, in a one-mode network."""
        return self.labels[: self.network.shape[0]]

    @property
    def column_labels(self) -> np.ndarray:
        """The groups of the columns; of all nodes, in a one-mode network."""
        return self.labels[-self.network.shape[1] :]


def on_blocks(k: int, known: bool) -> Step:
    """The step that gave the nodes their blocks, where `cluster` did not."""
    how = "that were given" if known else "fitted by least squares ({WU})"
    return step(f"The presence of links was modelled with {{k:# block}} of nodes {how}.", k=int(k))


def check_k(k: Any, sides: tuple[int, ...]) -> tuple[int, ...]:
    """The number of groups on each side, from one number or from one for each side."""
    each = isinstance(k, tuple | list) and len(k) == len(sides)
    ks = tuple(check_count("k", x) for x in (k if each else [k] * len(sides)))
    nouns = ("row", "column") if len(sides) == 2 else ("node",)
    for count, n, noun in zip(ks, sides, nouns, strict=True):
        if count > min(n, MOST_GROUPS):
            raise InputError(
                f"Cannot make {count:,} groups of {counted(n, noun)}. "
                f"Ask for at most {min(n, MOST_GROUPS):,}."
            )
    return ks


@dataclass(frozen=True, eq=False)
class Partition:
    """Labels with none unused. In a bipartite graph, those of columns follow those of rows."""

    graph: Graph
    labels: np.ndarray

    @classmethod
    def of(cls, graph: Graph, labels: np.ndarray) -> Partition:
        """The partition with these labels, closing the gaps that unused ones leave."""
        return cls(graph, (np.cumsum(np.bincount(labels) > 0) - 1)[labels])

    @classmethod
    def of_sides(cls, graph: Graph, labels: np.ndarray) -> Partition:
        """The partition with labels that count from 0 on each side."""
        rows = graph.sides[0]
        return cls(graph, labels + (np.arange(graph.n) >= rows) * (labels[:rows].max() + 1))

    @cached_property
    def sizes(self) -> np.ndarray:
        """Nodes in each block."""
        return np.bincount(self.labels)

    @property
    def k(self) -> int:
        """The number of blocks, on both sides together."""
        return len(self.sizes)

    @cached_property
    def ks(self) -> tuple[int, ...]:
        """The number of blocks on each side."""
        return tuple(int(np.ptp(side)) + 1 for side in self.graph.by_side(self.labels))

    @cached_property
    def same_side(self) -> np.ndarray:
        """Whether each two blocks are on one side."""
        side = np.arange(self.k) >= self.ks[0]
        return side[:, None] == side

    def table(self, values: np.ndarray) -> np.ndarray:
        """Values for each two blocks as users see them: if bipartite, rows by columns."""
        rows = self.ks[0]
        return values[..., :rows, rows:] if self.graph.bipartite else values

    @cached_property
    def links(self) -> np.ndarray:
        """Links between each two blocks, each counted once."""
        if "neighbour_counts" in vars(self):  # which saves a second pass over the links
            ends = group_sums(self.neighbour_counts, self.labels).astype(np.int64)
        else:
            ends = self.graph.link_ends(self.labels, self.k)
        return ends // (1 + np.eye(self.k, dtype=int))

    @cached_property
    def neighbour_counts(self) -> np.ndarray:
        """``links_by_node`` as a dense array, for few blocks."""
        return self.graph.link_ends(self.labels, self.k, by_node=True)

    @cached_property
    def links_by_node(self) -> sparse.csr_array:
        """Each node's links to each block."""
        return self.graph.matrix() @ members(self.labels, self.k)

    @cached_property
    def pairs(self) -> np.ndarray:
        """Pairs that could be linked, between each two blocks."""
        pairs = np.outer(self.sizes, self.sizes)
        np.fill_diagonal(pairs, self.sizes * (self.sizes - 1) // 2)
        return pairs * ~self.same_side if self.graph.bipartite else pairs

    @cached_property
    def shares(self) -> np.ndarray:
        """The share of pairs linked; 0 where there is no pair."""
        return self.links / np.maximum(self.pairs, 1)

    @cached_property
    def smoothed(self) -> np.ndarray:
        """(links + 1/2) / (pairs + 1): kept off 0 and 1, so one link cannot rule a label out."""
        return (self.links + 0.5) / (self.pairs + 1)

    @cached_property
    def log_links(self) -> float:
        """log P(links | labels) under uniform priors: the sum of log B(links + 1, absent + 1)."""
        return float(np.triu(_log_cells(self.links, self.pairs)).sum())

    @cached_property
    def log_labels(self) -> float:
        """log P(labels) under uniform proportions: (k - 1)! prod(sizes!) / (n + k - 1)! a side."""
        ks, nodes = np.array(self.ks), np.array(self.graph.sides)
        return float(gammaln(self.sizes + 1).sum() + (gammaln(ks) - gammaln(nodes + ks)).sum())

    def merged(self) -> Partition:
        """With the two blocks joined that cost the least evidence."""
        links, pairs, sizes = self.links, self.pairs, self.sizes
        cells = _log_cells(links, pairs)
        g, h = np.nonzero(np.triu(self.same_side, 1))
        outer = _log_cells(links[g] + links[h], pairs[g] + pairs[h]) - cells[g] - cells[h]
        others = (np.arange(self.k) != g[:, None]) & (np.arange(self.k) != h[:, None])
        inner_links, inner_pairs, inner_cells = (
            x[g, g] + x[h, h] + x[g, h] for x in (links, pairs, cells)
        )
        gains = outer.sum(axis=1, where=others) + _log_cells(inner_links, inner_pairs) - inner_cells
        best = (gains - betaln(sizes[g] + 1, sizes[h] + 1)).argmax()
        return Partition.of(self.graph, np.where(self.labels == h[best], g[best], self.labels))


def _log_cells(links: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return betaln(links + 1, pairs - links + 1)


def in_order_of_appearance(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 as their first nodes come."""
    first = np.full(labels.max(initial=0) + 1, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return np.argsort(np.argsort(first))[labels]


def join_sides(labels: list[np.ndarray], ks: tuple[int, ...]) -> np.ndarray:
    """One array from labels that count from 0 on each side, with every label in use."""
    firsts = (0, ks[0])
    return np.concatenate(
        [fill_empty(side, k) + first for side, k, first in zip(labels, ks, firsts, strict=False)]
    )


def cyclic_labels(graph: Graph, ks: tuple[int, ...]) -> np.ndarray:
    """Labels 0, 1, ... in turn: the only choice for one group a side, or one node a group."""
    return join_sides([np.arange(n) % k for n, k in zip(graph.sides, ks, strict=True)], ks)


def fill_empty(labels: np.ndarray, k: int) -> np.ndarray:
    """Give each unused label one node of the largest group, in place."""
    sizes = np.bincount(labels, minlength=k)
    for unused in np.flatnonzero(sizes == 0):
        largest = sizes.argmax()
        labels[np.argmax(labels == largest)] = unused
        sizes[largest] -= 1
    return labels


def members(labels: np.ndarray, k: int) -> sparse.csr_array:
    """A row for each node, with a 1 in its group's column."""
    n = len(labels)
    return sparse.csr_array((np.ones(n), labels, np.arange(n + 1)), (n, k))


def group_sums(values: np.ndarray, labels: np.ndarray, k: int = 0) -> np.ndarray:
    """Z'X: the sum of the rows of ``values`` in each group."""
    return np.array([np.bincount(labels, column, k) for column in values.T]).T
