"""What every model offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.network import Network
from edgewise.parallel import Seed


@dataclass(frozen=True)
class Grid:
    """A model as finitely many types of node: its blocks, or the points of a quadrature rule.

    Given the types of its two nodes, a cell has mean ``means[a, b]`` and law ``family``.
    A one-mode model has the same weights on both sides.
    """

    row_weights: np.ndarray
    column_weights: np.ndarray
    means: np.ndarray
    family: str = "bernoulli"


class Model(ABC):
    """A law for networks of one kind."""

    kind: str

    @abstractmethod
    def sample(self, size: Any, rng: Seed = None) -> Network:
        """Draw a network: ``size`` is (rows, columns) if bipartite, else the number of nodes."""

    @abstractmethod
    def grid(self, points: int) -> Grid:
        """The model on about ``points`` types a side; a block model ignores ``points``."""
