"""A network as a list of records, and the networks that other weights on those records make."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from edgewise.convert import Parts, from_records
from edgewise.measures.links import link_list, node_count, node_ranks
from edgewise.models.nulls.fixed_margins import is_counts
from edgewise.network import Network

_DENSE_CELLS = 2**17
_MOST_VISITS = 2**53  # every float above it is whole


class Part(NamedTuple):
    """A network made from some of another's data, and the places of its nodes in that other."""

    net: Network
    nodes: np.ndarray


def has_counts(net: Network) -> bool:
    """Whether the weights count visits: whole numbers of at least 0, and not all 0 or 1."""
    return is_counts(net) and net.total_weight < _MOST_VISITS and not net.is_binary


@dataclass(frozen=True, eq=False)
class Records:
    """One for each link or, by survey, for each survey and link.

    They are in an order that follows from the links, so that no random draw depends on how the
    nodes were numbered. An undirected link has one record, and a loop has none.
    """

    net: Network
    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    surveys: np.ndarray
    """Each record's survey, or 0."""
    ranks: np.ndarray = field(repr=False)
    """Each node's place in that order."""
    drops_unseen: bool = False
    """Whether parts keep only the nodes with a link, whatever the network lists."""

    @classmethod
    def of(cls, net: Network, *, by_survey: bool) -> Records:
        """By survey if the network has any and that is wanted, else by link."""
        surveys, ranks = net.surveys if by_survey else None, node_ranks(net)
        i, j, w = (surveys.rows, surveys.columns, surveys.weights) if surveys else link_list(net)
        first, second = ranks[i], ranks[j + node_count(net) - net.shape[1]]
        kept = np.flatnonzero(first < second if net.kind == "undirected" else first != second)
        order = kept[np.argsort(first[kept] * len(ranks) + second[kept], kind="stable")]
        days = surveys.survey[order] if surveys else np.zeros(len(order), np.int8)
        counted = has_counts(net) or net.is_binary
        weights = w[order].astype(np.int64 if counted and (w % 1 == 0).all() else float)
        return cls(net, i[order], j[order], weights, days, ranks)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def links(self) -> np.ndarray:
        """The number of each record's link."""
        new = np.diff(self.rows, prepend=-1) | np.diff(self.columns, prepend=-1)
        return np.cumsum(new != 0) - 1

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Each record's two nodes, with the columns of a bipartite network after its rows."""
        return self.rows, self.columns + self.first_column

    @property
    def first_column(self) -> int:
        """The place of the first column among all nodes."""
        return len(self.ranks) - self.net.shape[1]

    @cached_property
    def lists_unseen(self) -> bool:
        """Whether the nodes are a fixed list, as shown by one that has no link."""
        linked = np.zeros(len(self.ranks), bool)
        linked[self.ends[0]] = linked[self.ends[1]] = True
        return not linked.all() and not self.drops_unseen

    def part(self, weights: np.ndarray, nodes: np.ndarray | None = None) -> Part:
        """The network with these weights among these nodes.

        By default it has the nodes that would have been recorded: those with a link, unless the
        whole network lists nodes that have none. Nodes keep their names, or their numbers as names.
        """
        (i, j), first, seen = self.ends, self.net.shape[0], weights != 0
        if nodes is None:
            nodes = np.full(len(self.ranks), self.lists_unseen)
            nodes[i[seen]] = nodes[j[seen]] = True
        else:
            seen &= nodes[i] & nodes[j]
        places, m = np.cumsum(nodes) - 1, int(np.count_nonzero(nodes[:first]))
        two_mode = self.net.kind == "bipartite"
        shape = m, int(np.count_nonzero(nodes)) - m if two_mode else m
        matrix = self._matrix(places[i[seen]], places[j[seen]] - m * two_mode, weights[seen], shape)
        names = self._names[0][nodes[:first]], self._names[1][nodes[self.first_column :]]
        attributes = {name: values[nodes] for name, values in self.net.attributes.items()}
        parts = Parts(matrix, self.net.kind, *names, attributes, counts=self.net.counts)
        return Part(Network.from_parts(parts), np.flatnonzero(nodes))

    @cached_property
    def _names(self) -> list[Any]:
        parts = self.net.parts()
        sides = zip((parts.row_names, parts.column_names), self.net.shape, strict=True)
        return [np.arange(n) if x is None else np.fromiter(x, object, n) for x, n in sides]

    def _matrix(self, i: np.ndarray, j: np.ndarray, w: np.ndarray, shape: tuple[int, int]) -> Any:
        if math.prod(shape) > _DENSE_CELLS:
            return from_records(i, j, w, shape, self.net.kind).matrix
        matrix = np.bincount(i * shape[1] + j, w, math.prod(shape)).reshape(shape).astype(w.dtype)
        return matrix + matrix.T if self.net.kind == "undirected" else matrix
