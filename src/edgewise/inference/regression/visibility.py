"""Allow for some kinds of individual being easier to see than others.

Sightings are thinned, in expectation, until their mean no longer goes with the terms. To adjust
for them as a covariate would not do: of two that were seen equally often, the one that is harder to
see was there more often, and so truly has more partners.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from edgewise.errors import InputError
from edgewise.inference.regression.design import as_variable
from edgewise.measures.links import link_list
from edgewise.network import Network
from edgewise.notes import option

SIGHTINGS = "sightings"
LEVELLED = ("strength", "total", "degree")
_LEAST_KEPT = 0.1
_PLAIN_RATIO, _PLAIN_P = 1.25, 0.05
"""Sightings go plainly with the terms if they do so by this factor, and at this level."""


def sightings(net: Network) -> np.ndarray:
    """How often each node was seen."""
    seen = as_variable(net.attributes[SIGHTINGS])
    if seen.dtype == object or not (seen >= 0).all():
        raise InputError(
            f"Some nodes have no count of {SIGHTINGS} to allow for. Give each one, or give "
            f"{option('effort', 'observed')}."
        )
    return seen


def _together(index: str, weights: np.ndarray, both: np.ndarray) -> np.ndarray:
    """How often two were seen together, from their index and the sum of their sightings."""
    return weights * both / (1 + weights if index == "simple_ratio" else 2)


def association_of(net: Network) -> str | None:
    """Which index of association the weights are, as shown by whole numbers behind them."""
    (i, j, weights), seen = link_list(net), sightings(net)
    if net.kind != "undirected" or net.is_binary or weights.min(initial=0) < 0:
        return None
    for index in ("simple_ratio", "half_weight"):
        x = _together(index, weights, seen[i] + seen[j])
        if np.allclose(x, np.rint(x), atol=0.05) and (x < np.minimum(seen[i], seen[j]) + 0.5).all():
            return index
    return None


def check_alike(net: Network, kept: np.ndarray, x: np.ndarray, outcome: str) -> None:
    """Where sightings cannot be brought level, refuse terms that they go with."""
    logs = np.log(np.maximum(sightings(net)[kept], 0.5))
    fitted, (count, size) = x @ np.linalg.lstsq(x, logs)[0], x.shape
    if (ratio := np.exp(np.ptp(fitted))) < _PLAIN_RATIO:
        return
    statistic = fitted.var() / (size - 1) / max((logs - fitted).var() / (count - size), 1e-300)
    if special.fdtrc(size - 1, count - size, statistic) <= _PLAIN_P:
        raise InputError(
            f"The nodes differ {ratio:.2g}-fold in their sightings along the terms, and {outcome} "
            "moves with sightings. That can be allowed for only in the strength or the degree "
            "of a network of associations. If all were equally easy to see, give "
            f"{option('effort', 'observed')}."
        )


@dataclass(frozen=True, eq=False)
class Levelling:
    """An index of nodes, had all kinds been as hard to see as the hardest."""

    outcome: str
    association: str
    x: np.ndarray
    """For each node of the whole network, the columns that say its kind; NaN if not known."""

    def share_kept(self, net: Network) -> float:
        """That of all sightings. One kind that was hardly seen must not take the rest with it."""
        seen = sightings(net)
        if (share := _shares_kept(self.x, seen) @ seen / seen.sum()) < _LEAST_KEPT:
            raise InputError(
                f"Some kind of node was seen so seldom that only {share:.1%} of the sightings "
                "would be left if all were as hard to see. Leave those nodes out, merge rare "
                f"categories, or give {option('effort', 'observed')}."
            )
        return float(share)

    def __call__(self, net: Network, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each node of a part: its index if it is still seen, and the chance of that."""
        seen, (i, j, weights) = sightings(net), link_list(net)
        kept = _shares_kept(self.x[nodes], seen)
        still = 1 - (1 - kept) ** seen
        x, both = (
            np.rint(_together(self.association, weights, seen[i] + seen[j])),
            kept[i] * kept[j],
        )
        if self.outcome == "degree":
            weights = 1 - (1 - both) ** x
        else:
            # Given one sighting together, the others are about binomial: this is E 1 / (1 + B).
            shared = np.maximum(x - 1, 0) * (self.association == "simple_ratio")
            others, left = seen[i] + seen[j] - 2 - shared, (seen - 1) * kept
            p = np.clip((left[i] + left[j] - shared * both) / np.maximum(others, 1), 1e-9, 1)
            inverse = (1 - (1 - p) ** (others + 1)) / ((others + 1) * p)
            weights = (
                x
                * both
                * inverse
                * (1 if self.association == "simple_ratio" else 2 / (1 + inverse))
            )
        return np.bincount(i, weights, len(seen)) / np.where(still > 0, still, np.nan), still


def _shares_kept(x: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The log-linear shares that leave the nodes that are still seen equally often seen."""
    known = np.isfinite(x[:, 0]) & (seen > 0)
    x, seen, logs = x[known], seen[known], np.zeros(known.sum())
    for _ in range(100):
        kept = np.exp(logs)
        still, left = 1 - (1 - kept) ** seen, kept * seen
        left *= still.sum() / left.sum()
        gram = x.T * np.maximum(left, still) @ x
        step = x @ np.linalg.solve(gram + 1e-9 * np.eye(len(gram)), (still - left) @ x)
        logs = logs + step - (logs + step).max()
        if np.ptp(step) < 1e-6:
            break
    found = np.full(len(known), np.exp(logs).mean())
    found[known] = np.exp(logs)
    return found
