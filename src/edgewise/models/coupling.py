"""How persistence ties one pair of nodes to an earlier one."""

import numpy as np
from numpy.typing import ArrayLike


def joint(a: ArrayLike, b: ArrayLike, persistence: ArrayLike) -> np.ndarray:
    """P(both are edges) for two coupled pairs whose own probabilities are ``a`` and ``b``.

    It is ``(1 - |s|) a b + |s| extreme`` for a persistence s in [-1, 1], where the extreme is
    ``min(a, b)`` if s is positive and ``max(0, a + b - 1)`` if negative. All arguments broadcast.

    >>> joint(0.5, 0.25, [0.0, 1.0, -1.0]).tolist()
    [0.125, 0.25, 0.0]
    """
    a, b, persistence = np.asarray(a), np.asarray(b), np.asarray(persistence)
    extreme = np.where(persistence >= 0, np.minimum(a, b), np.maximum(a + b - 1, 0))
    strength = np.abs(persistence)
    return (1 - strength) * a * b + strength * extreme
