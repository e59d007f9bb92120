"""Networks on the same nodes, as one row of numbers each: by link, or by node."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from edgewise.errors import InputError, check_choice
from edgewise.measures.catalogue import NODE_INDICES
from edgewise.measures.links import node_count, node_links
from edgewise.network import Network
from edgewise.notes import option
from edgewise.resampling.pooling import matched_nodes
from edgewise.resampling.statistics import Statistics


def node_places(networks: Mapping[Any, Network]) -> list[np.ndarray]:
    """For each network, where its nodes stand in the first: by name if all have names."""
    (first, model), *others = networks.items()
    named = all(net.has_names for net in networks.values())
    found = [np.arange(node_count(model))]
    for name, net in others:
        why = f"{first!r} has the shape {model.shape} and {name!r} has {net.shape}"
        if named and (odd := sorted(set(model.node_names) ^ set(net.node_names))):
            why = f"only one of {first!r} and {name!r} has {odd[0]!r}"
        elif net.shape == model.shape and (not named or net.node_names == model.node_names):
            found.append(found[0])
            continue
        elif isinstance(matched := matched_nodes([model, net]), str):
            why = f"{first!r} and {name!r} order them differently, and some share a name"
        elif sorted(matched[0][0]) == sorted(matched[0][1]):
            found.append(np.argsort(matched[0][0])[matched[0][1]])
            continue
        raise InputError(
            f"The networks must have the same nodes, but {why}. If a node is only missing for "
            f"want of links, read them all with one table of {option('nodes')}."
        )
    return found


def by_link(
    networks: Mapping[Any, Network], binary: bool, afford: Callable[[int], None]
) -> tuple[np.ndarray, np.ndarray]:
    """The ends of each link that any network has, and its weight in each.

    ``afford`` is told their number before the table is made.
    """
    places = node_places(networks)
    count, keys, weights = len(places[0]), [], []
    for net, place in zip(networks.values(), places, strict=True):
        tails, heads, own = node_links(net)
        tails, heads = place[tails], place[heads]
        once = tails < heads if net.kind == "undirected" else slice(None)
        keys.append(tails[once] * count + heads[once])
        weights.append(1.0 if binary else own[once])
    every = np.unique(np.concatenate(keys))
    afford(len(every))
    values = np.zeros((len(keys), len(every)))
    for line, key, weight in zip(values, keys, weights, strict=True):
        line[np.searchsorted(every, key)] = weight
    return np.array(np.divmod(every, count)), values


def of_each_node(statistic: Any, kind: str, binary: bool) -> Statistics:
    """A statistic that has a value for each node."""
    if not callable(statistic):
        check_choice("statistic of nodes", statistic, NODE_INDICES)
    return Statistics.of(statistic, kind, binary)


def by_node(statistic: Statistics, net: Network) -> np.ndarray | str:
    """A value for each node of one network, or the reason that there is none."""
    (values, why, keys), names = statistic.outcomes(net)[0], net.node_names
    if not np.ndim(values) and np.isnan(values):
        return why
    if np.shape(values) != (len(names),):
        raise InputError(
            f"The statistic must return a number for each of the {len(names):,} nodes; got "
            f"{np.size(values):,}. For one number a network, use compare_groups."
        )
    if keys is not None and set(keys) == set(names):
        by_name = dict(zip(keys, values.tolist(), strict=True))
        return np.array([by_name[name] for name in names])
    return values.astype(float)
