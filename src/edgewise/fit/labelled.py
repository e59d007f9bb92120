"""What the fits that put nodes in groups share: the check of k, and the labels by side."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgewise.errors import InputError, check_count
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
