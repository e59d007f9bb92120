"""From any network to the 0/1 matrix that the fits work on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from edgewise.errors import InputError
from edgewise.network import Network
from edgewise.notes import Note


def loops_left_out(net: Network) -> list[Note]:
    """A note on the network's loops, if it has any."""
    note = Note("loops_left_out", "Left out {loops:# loop}.", loops=net.n_loops)
    return [note] if net.n_loops else []


def presence(net: Network) -> tuple[sparse.csr_array, tuple[Note, ...]]:
    """The links as a 0/1 matrix, symmetric unless bipartite, and sentences on what changed.

    The matrix may share memory with the network, so only read it.

    >>> presence(Network([[0, 2], [0, 0]], kind="directed"))[0].toarray().tolist()
    [[0, 1], [1, 0]]
    """
    notes = []
    if net.kind == "directed":
        said = "Directions were ignored: a link either way joins the two nodes."
        notes.append(Note("directions_ignored", said))
    if not net.is_binary:
        signs = ", negative ones too," if net.weight_range[0] < 0 else ""
        said = f"Weights were ignored: every weight other than 0{signs} counts as one link."
        notes.append(Note("weights_ignored", said))
    notes += loops_left_out(net)
    return net.adjacency(undirected=True), tuple(notes)


@dataclass(frozen=True, eq=False)
class Graph:
    """Lists of neighbours. A bipartite network is one graph: its rows, then its columns.

    The indices are unsigned and of one width, so each loop compiles once and tests no sign.
    """

    starts: np.ndarray
    neighbours: np.ndarray
    sides: tuple[int, ...]
    """The number of nodes, or the numbers of rows and of columns."""

    @classmethod
    def of(cls, adjacency: sparse.csr_array, *, bipartite: bool = False) -> Graph:
        """The graph of a symmetric 0/1 matrix, or of a bipartite one."""
        m, n = adjacency.shape
        if max(m + n, adjacency.nnz * (1 + bipartite)) >= 2**31:
            raise InputError("A fit takes at most a billion nodes and links. Fit a part of it.")
        starts, neighbours = adjacency.indptr, adjacency.indices
        if bipartite:
            other = adjacency.tocsc()
            starts = np.concatenate([starts, other.indptr[1:] + adjacency.nnz])
            neighbours = np.concatenate([neighbours + m, other.indices])
        lists = (np.require(x, np.int32, ["C", "W"]).view(np.uint32) for x in (starts, neighbours))
        return cls(next(lists), next(lists), (m, n) if bipartite else (n,))

    @property
    def n(self) -> int:
        """The number of nodes."""
        return sum(self.sides)

    @property
    def bipartite(self) -> bool:
        """Whether there are two sides."""
        return len(self.sides) == 2

    @cached_property
    def degrees(self) -> np.ndarray:
        """Links at each node, as floats."""
        return np.diff(self.starts).astype(np.float64)

    def matrix(self) -> sparse.csr_array:
        """The symmetric 0/1 matrix, in single precision."""
        ones = np.ones(len(self.neighbours), np.float32)
        pattern = self.neighbours.view(np.int32), self.starts.view(np.int32)
        return sparse.csr_array((ones, *pattern), shape=(self.n, self.n))

    def laplacian(self) -> sparse.csr_array:
        """D^(-1/2) A D^(-1/2)."""
        scale = sparse.diags_array(np.maximum(self.degrees, 1) ** -0.5)
        return scale @ self.matrix() @ scale

    def link_ends(self, labels: np.ndarray, k: int, *, by_node: bool = False) -> np.ndarray:
        """Z'AZ for the n x k indicators Z of ``labels``, or ``by_node`` AZ.

        A link inside a group counts twice.
        """
        from edgewise.fit.graph_loops import count_links

        labels, ends = np.array(labels, np.int64), np.zeros((self.n if by_node else k, k), np.int64)
        rows = np.arange(self.n) if by_node else labels
        count_links(self.starts, self.neighbours, rows, labels, ends)
        return ends

    def by_side(self, values: np.ndarray) -> list[np.ndarray]:
        """Per-node values, cut into one view for each side."""
        return [values[: self.sides[0]], values[self.sides[0] :]][: len(self.sides)]

    def without_isolated(self) -> Graph:
        """The graph on the nodes that have a link, in their order."""
        linked = self.degrees > 0
        if linked.all():
            return self
        places = (np.cumsum(linked) - 1).astype(np.uint32)
        sides = tuple(int(side.sum()) for side in self.by_side(linked))
        return Graph(self.starts[np.append(linked, True)], places[self.neighbours], sides)
