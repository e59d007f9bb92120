"""A table with a row for each node: how general it is, and its role among the modules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

import numpy as np

from edgewise.analysis import analysis
from edgewise.errors import InputError, check_key, check_level
from edgewise.inference.estimates import with_links
from edgewise.intervals.estimates import Estimates
from edgewise.measures.catalogue import NODE_INDICES, Index
from edgewise.measures.links import Undefined, node_count
from edgewise.measures.modules import best_partition
from edgewise.measures.nodes import role
from edgewise.measures.specialisation import d_prime
from edgewise.network import Network
from edgewise.notes import Note, coded
from edgewise.parallel import ANALYSIS_SEED, Seed
from edgewise.resampling.leaving_out import estimates_of
from edgewise.resampling.records import has_counts
from edgewise.resampling.statistics import Statistics
from edgewise.resampling.units import has_effort, units_of
from edgewise.results import Result, Row, read_only
from edgewise.ustats.attributes import named_attribute

_MOST_WITH_INTERVALS = 20_000
_WITH_INTERVALS = ("d_prime", "effective_partners")
_SUPPLY = "abundance, for d'"
_COLUMNS = {"local_clustering": "clustering", "participation": "c", "within_module_degree": "z"}


@dataclass(frozen=True, repr=False, eq=False)
class Nodes(Result):
    """A row for each node, rows before columns. Index it by a column's name for an array."""

    _columns: dict[str, np.ndarray]
    network: Network
    notes: tuple[Note, ...]
    _estimates: Estimates | None

    @property
    def estimates(self) -> Estimates:
        """The values that have intervals, as terms such as ``d_prime[Bombus]``, for `compare`."""
        if self._estimates is None:
            raise InputError("These nodes have no intervals, which need surveys or counts.")
        return self._estimates

    @property
    def columns(self) -> Mapping[str, np.ndarray]:
        """Each column, by name."""
        return MappingProxyType(self._columns)

    def __getitem__(self, column: str) -> np.ndarray:
        return self._columns[check_key("column", column, self._columns)]

    def __contains__(self, column: object) -> bool:
        return column in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def rows(self) -> list[Row]:
        each = zip(*(x.tolist() for x in self._columns.values()), strict=True)
        return [dict(zip(self._columns, values, strict=True)) for values in each]


@analysis
def nodes(
    data: Any,
    *,
    centralities: bool = False,
    abundance: Any = None,
    kind: str | None = None,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
) -> Nodes:
    """Each node's degree, strength, specialisation, module and role.

    With surveys or counts, ``d_prime`` and ``effective_partners`` have limits over surveys. ``c``
    and ``z`` count links, not weights, in the partition of `modules`.

    Parameters
    ----------
    centralities
        Add betweenness and closeness, which need the paths between all pairs.
    abundance
        An attribute's name, or a number for each node, to stand in d' for the partners' totals.
        A side whose abundances are all NaN keeps its totals.

    Returns
    -------
    Nodes
        A row for each node. Index it by a column's name for an array.

    References
    ----------
    Bluethgen, Menzel and Bluethgen (2006), "Measuring specialization in species interaction
    networks". Olesen, Bascompte, Dupont and Jordano (2007), "The modularity of pollination
    networks".

    Examples
    --------
    >>> nodes([[5, 1, 1], [0, 0, 2]])["degree"].tolist()
    [3, 1, 1, 1, 2]
    """
    net, level = with_links(Network(data, kind), None), check_level(level)
    names = ["degree", "normalised_degree", "total", "species_strength"]
    names += ["d_prime", "paired_difference"] if net.kind == "bipartite" else ["local_clustering"]
    names += ["effective_partners", *["betweenness", "closeness"] * centralities]
    indices, measured = {name: NODE_INDICES[name] for name in names}, net
    if abundance is not None:
        measured = Network(net, attributes={_SUPPLY: _abundances(net, abundance)})
        indices["d_prime"] = replace(indices["d_prime"], function=_d_prime_given_supply)
    everything = Statistics([*indices.values(), NODE_INDICES["participation"]], [*names, "c"])
    everything.spend(lambda own: own.seconds(net))
    columns = {"node": np.array(net.node_names, object)}
    if net.kind == "bipartite":
        columns["side"] = np.repeat(np.array(["row", "column"], object), net.shape)
    sure = {name: indices[name] for name in _WITH_INTERVALS if name in indices}
    (found, notes), size = _estimates(measured, sure, level), node_count(net)
    for name, index in indices.items():
        column = _COLUMNS.get(name, name)
        try:
            columns[column] = index.function(measured)
        except Undefined as error:
            columns[column] = np.full(size, np.nan)
            notes.append(Note("no_column", "No {column}. {why}", column=column, why=str(error)))
            continue
        if found is not None and name in sure:
            own = slice(start := list(sure).index(name) * size, start + size)
            columns[f"{column}_low"], columns[f"{column}_high"] = (
                found.conf_low[own],
                found.conf_high[own],
            )
    if net.is_binary or has_counts(net):
        columns["total"] = columns["total"].astype(np.int64)
    try:
        c, z = (NODE_INDICES[x].function(net) for x in ("participation", "within_module_degree"))
        columns |= {"module": best_partition(net)[0], "c": c, "z": z, "role": role(c, z)}
    except Undefined as error:
        notes.append(Note("no_roles", "No modules or roles. {why}", why=str(error)))
    return Nodes({k: read_only(x) for k, x in columns.items()}, net, tuple(notes), found)


def _abundances(net: Network, given: Any) -> np.ndarray:
    if net.kind != "bipartite":
        raise InputError("Abundances serve d', which is for bipartite networks.")
    given = named_attribute(net, given) if isinstance(given, str) else given
    try:
        found = np.array(given, float)
    except (TypeError, ValueError) as error:
        raise InputError("Abundances must be numbers, one for each node.") from error
    if found.shape != (node_count(net),):
        raise InputError(f"Give {node_count(net):,} abundances, for the rows and then the columns.")
    return found


def _d_prime_given_supply(net: Network) -> np.ndarray:
    return d_prime(net, net.attributes[_SUPPLY])


def _estimates(
    net: Network, indices: dict[str, Index], level: float
) -> tuple[Estimates | None, list[Note]]:
    """The columns that have intervals, end to end; and a note on them."""
    if not has_effort(net):
        return None, []
    why = units_of(net).why_no_interval()
    if why or node_count(net) > _MOST_WITH_INTERVALS:
        why = why or f"there are over {_MOST_WITH_INTERVALS:,} nodes"
        return None, [Note("no_intervals", "No intervals: {why}.", why=why)]
    found = estimates_of(net, Statistics(list(indices.values()), list(indices)), None, level)
    rare = Note(
        "rare_nodes", "A node that was seen too seldom, or with one partner, may have none."
    )
    return found, [*coded(found.notes, "question"), rare]
