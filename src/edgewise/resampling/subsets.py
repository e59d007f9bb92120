"""Which units to leave out together. The choice is balanced and fixed, so no seed enters it."""

from __future__ import annotations

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from edgewise.intervals import calibration
from edgewise.parallel import generator

DEALING_SEED = 0
"""Units are dealt into groups with this seed, from an order that follows from the data."""
_PRIMES = (5, 7, 11, 13, 17, 19, 23, 29, 31)


class Subsets(NamedTuple):
    """Subsets that each leave out a ``share`` of one side's ``units``."""

    groups: np.ndarray
    """Each unit's group."""
    masks: np.ndarray
    """For each subset, which groups it keeps."""
    share: float
    units: int
    count_variance: float = 0.0
    """The relative variance of the number of units that the subsets do not show."""

    def kept(self, at: int | slice = slice(None)) -> np.ndarray:
        """Which units one subset keeps, or a row for each of several."""
        return self.masks[at][..., self.groups]


def most_subsets(size: int) -> int:
    """How many subsets a network with so many records and nodes can afford."""
    fewest = calibration.FEWEST_SUBSETS // (2 if size > calibration.LARGE else 1)
    return min(max(calibration.SUBSET_WORK // max(size, 1), fewest), calibration.MOST_SUBSETS)


def one_by_one(order: np.ndarray, most: int) -> Subsets:
    """Each unit in turn or, if there are over ``most``, groups of one size.

    ``order`` is a permutation of the units. The few that fill no group are never left out.
    """
    size = max(1, -(-len(order) // most))
    count = len(order) // size
    groups = order if size == 1 else generator(DEALING_SEED).permutation(len(order))[order] // size
    masks = ~np.eye(count, count + 1, dtype=bool)
    return Subsets(np.minimum(groups, count), masks, size / max(len(order), 1), len(order))


def in_planes(units: int, most: int) -> Subsets:
    """For units whose number is itself random: subsets in which any two go together equally often.

    The units are dealt to the q x q points of an affine plane, and each of its q (q + 1) lines is
    left out in turn. For a statistic that adds up over the points, that gives the jackknife's
    variance exactly. A small plane is used several times, with its points in other places.
    """
    fitting = [q for q in _PRIMES if q * (q + 1) <= 1.2 * most]
    q = next((q for q in fitting if q >= calibration.LEAST_PLANE and q * q >= units), fitting[-1])
    x, y = np.divmod(np.arange(q * q), q)
    directions = np.vstack([y, (x + np.arange(q)[:, None] * y) % q])
    lines = (directions[:, None] != np.arange(q)[:, None]).reshape(-1, q * q)
    rng, planes = generator(DEALING_SEED), -(-min(most, calibration.PLANE_SUBSETS) // len(lines))
    masks = np.vstack([lines[:, rng.permutation(q * q)] for _ in range(planes)])
    uneven = units / q**2 % 1  # points that hold unequal numbers show a part of that variance
    unshown = (units - q * q * uneven * (1 - uneven)) / units**2
    return Subsets(rng.permutation(units) % q**2, masks, 1 / q, units, unshown)


def of_size(units: int, size: int, most: int) -> Subsets:
    """All subsets that keep ``size`` units; or ``most`` that keep each unit about equally often."""
    if math.comb(units, size) <= most:
        masks = np.array([np.isin(range(units), x) for x in combinations(range(units), size)])
    else:
        rng, turns = generator(DEALING_SEED), min(units, most)
        shifts = np.arange(turns)[:, None] * units // turns
        masks = np.vstack(
            [(rng.permutation(units) + shifts) % units < size for _ in range(most // turns)]
        )
    return Subsets(np.arange(units), masks, 1 - size / units, units)
