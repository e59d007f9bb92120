"""What a network was made from, and so what is left out or thinned. `units_of` alone decides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from edgewise.errors import InputError, check_choice
from edgewise.models.nulls.fixed_margins import is_counts
from edgewise.network import Network
from edgewise.notes import option
from edgewise.resampling.records import has_counts
from edgewise.resampling.units.base import QUESTIONS, Nodes, Observations, Shuffle, Thinning, Units
from edgewise.resampling.units.computed import Series, Sightings
from edgewise.resampling.units.observed import Links, Surveys, Visits

__all__ = [
    "QUESTIONS",
    "Links",
    "Nodes",
    "Observations",
    "Series",
    "Shuffle",
    "Sightings",
    "Surveys",
    "Thinning",
    "Units",
    "Visits",
    "common_units",
    "effort_of",
    "has_effort",
    "units_of",
]

OVER = ("nodes", "surveys")


def has_effort(net: Network) -> bool:
    """Whether it has surveys, a source, or counts that are bipartite or declared independent."""
    counted = net.kind == "bipartite" or net.counts == "independent"
    return bool(net.n_surveys or net.source) or (counted and has_counts(net))


def _observations(net: Network, by_survey: bool = True) -> type[Observations]:
    if net.source:
        return Series if net.source.is_series else Sightings
    if net.n_surveys and by_survey:
        return Surveys
    return Visits if net.counts == "independent" and has_counts(net) else Links


def units_of(net: Network, over: str | None = None) -> Units:
    """What the network was made from, or its nodes if that is not known or ``over`` says so."""
    if over is None:
        over = OVER[has_effort(net)]
    return Nodes(net) if check_choice("over", over, OVER) == "nodes" else _observations(net)(net)


def effort_of(net: Network, what: str) -> Observations:
    """The network's units of effort, for an analysis that needs them."""
    if not has_effort(net) and not has_counts(net):
        raise InputError(
            f"{what} needs counts of visits, or surveys, and this network has neither. If its file "
            f"has dated records, give {option('survey')}."
        )
    if net.n_links == net.n_loops:
        raise InputError("The network has no links between different nodes.")
    return _observations(net)(net)


def common_units(nets: Sequence[Network], *, visits: bool = False) -> list[Observations] | None:
    """Units that all share: surveys, or else counts, or with ``visits`` single ones; or None."""
    if any(net.source for net in nets):
        own = [_observations(net)(net) for net in nets]
        return own if len({(type(x), x.name) for x in own}) == 1 and not visits else None
    by_survey = not visits and all(net.n_surveys for net in nets)
    counted = is_counts if visits else has_counts
    tables = [has_effort(net) and counted(net) for net in nets]
    if 2 * sum(tables) > len(nets):  # among those, a table of 0 and 1 is of single visits
        tables = [
            x or (net.kind == "bipartite" and net.is_binary)
            for x, net in zip(tables, nets, strict=True)
        ]
    if not by_survey and not all(tables):
        return None
    found = [Visits(net) if visits else _observations(net, by_survey)(net) for net in nets]
    listed = [x.records.lists_unseen for x in found]
    drops = any(listed) and not all(listed)
    return [replace(x, drops_unseen=True) for x in found] if drops else found
