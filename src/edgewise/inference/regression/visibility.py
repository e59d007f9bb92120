"""Allow for some individuals being easier to see than others.

A node's own sightings enter as a cubic, after Franks and others (2021), "Calculating effect sizes
in animal social network analysis". That is not enough where like links to like, since a visible
group then has visible partners too.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from edgewise.errors import InputError
from edgewise.inference.regression.design import Design, as_variable
from edgewise.measures.catalogue import NODE_INDICES, Index
from edgewise.measures.links import link_list
from edgewise.network import Network
from edgewise.notes import Note, option

SIGHTINGS = "sightings"
_SUMS = ("strength", "total")
_SPARE_NODES = 3


def _seen(net: Network) -> np.ndarray:
    seen = as_variable(net.attributes[SIGHTINGS])
    if seen.dtype == object or not (seen >= 0).all():
        raise InputError(
            f"Some nodes have no count of {SIGHTINGS} to allow for. Give each one, or give "
            f"{option('effort', 'observed')}."
        )
    return np.maximum(seen, 0.5)


def levelled(net: Network, outcome: str) -> Index | None:
    """A strength as if every partner had been seen equally often; None for another index."""
    if outcome not in _SUMS or net.kind != "undirected" or net.is_whole:
        return None
    return replace(
        NODE_INDICES[outcome], function=partial(_strength, _seen(net).mean()), update=None
    )


def _strength(usual: float, net: Network) -> np.ndarray:
    """An index of association between two seen s and t times is in proportion to s t / (s + t)."""
    (i, j, weights), seen = link_list(net), np.maximum(net.attributes[SIGHTINGS].astype(float), 0.5)
    gains = usual * (seen[i] + seen[j]) / (seen[j] * (seen[i] + usual))
    return np.bincount(i, weights * gains, len(seen))


def columns(
    net: Network, kept: np.ndarray, design: Design, x: np.ndarray, *, partners: bool
) -> np.ndarray:
    """Covariates to add: a cubic in log sightings and, if asked, the ``partners``' mean of that.

    They are made orthogonal to the formula's own terms in sightings, which keep their meaning.
    """
    seen = np.log(_seen(net))
    seen = (seen - seen.mean()) / (seen.std() or 1)
    added = np.column_stack([seen, seen**2, seen**3])
    if partners and net.kind != "bipartite":
        weights = abs(net.to_scipy().astype(float))
        totals = weights.sum(axis=1)
        added = np.column_stack([added, weights @ seen / np.where(totals > 0, totals, 1)])
    own = [0]
    for term, places in zip(design.formula.terms, design.terms.values(), strict=True):
        own += places * all({*factor.variable.names} == {SIGHTINGS} for factor in term)
    found = x[:, :0]
    for column in _off(x[:, own], added[kept]).T[: max(len(x) - x.shape[1] - _SPARE_NODES, 0)]:
        if _off(np.hstack([x, found]), column).std() > 1e-6:
            found = np.column_stack([found, column])
        elif column.std() > 1e-6 and not found.size:
            raise InputError(
                "The terms account for the sightings exactly, so their effects cannot be told from "
                f"being easier to see. To fit them anyway, give {option('effort', 'observed')}."
            )
    return found


def _off(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - basis @ np.linalg.lstsq(basis, values)[0]


def note() -> Note:
    """What was done, for under the table."""
    return Note(
        "sightings",
        "Allowed for how often each node and its partners were seen, so the terms compare nodes "
        f"that were seen equally. {option('effort', 'observed')} does not.",
    )
