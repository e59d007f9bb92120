"""A table with a row for each node: how general or central it is, and its place in the modules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

import numpy as np

from edgewise.analysis import analysis, timed
from edgewise.errors import InputError, check_choice, check_key, check_level
from edgewise.fit.graph import loops_left_out
from edgewise.inference.definitions import on_modules
from edgewise.inference.estimates import estimated, with_links
from edgewise.intervals.estimates import Estimates
from edgewise.intervals.limits import quantile
from edgewise.measures.catalogue import NODE_COLUMNS, NODE_INDICES
from edgewise.measures.links import Undefined, node_count
from edgewise.measures.modules import best_partition
from edgewise.measures.nodes import participation, role, within_module_degree
from edgewise.measures.specialisation import d_prime
from edgewise.methods import Step, step
from edgewise.network import Network
from edgewise.notes import Note, coded
from edgewise.parallel import ANALYSIS_SEED, Seed, spans
from edgewise.resampling import units
from edgewise.resampling.statistics import Statistics, is_many
from edgewise.results import Result, Row, read_only
from edgewise.ustats.attributes import named_attribute

_MOST_WITH_INTERVALS = 20_000
_PAIRS_AT_ONCE = 2**18
_SUPPLY = "abundance, for d'"
_BY_COLUMN = {NODE_COLUMNS.get(name, name): name for name in NODE_INDICES}
_OF_MODULES = ("module", "role")
_USUAL = {
    "bipartite": "degree normalised_degree total species_strength d_prime paired_difference",
    "undirected": "degree normalised_degree strength eigenvector clustering",
    "directed": "degree in_degree out_degree normalised_degree strength in_strength out_strength "
    "eigenvector clustering",
}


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
            raise InputError("These nodes have no intervals, which need a sample of observations.")
        return self._estimates

    @property
    def columns(self) -> Mapping[str, np.ndarray]:
        """Each column, by name."""
        return MappingProxyType(self._columns)

    def __getitem__(self, column: str) -> np.ndarray:
        if column == "total" and column not in self._columns:
            column = "strength"
        return self._columns[check_key("column", column, self._columns)]

    def __contains__(self, column: object) -> bool:
        return column in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def rows(self) -> list[Row]:
        each = zip(*(x.tolist() for x in self._columns.values()), strict=True)
        return [dict(zip(self._columns, values, strict=True)) for values in each]


@analysis
@timed
def nodes(
    data: Any,
    statistic: Any = None,
    *,
    centralities: bool = False,
    rank: str | None = None,
    abundance: Any = None,
    kind: str | None = None,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
) -> Nodes:
    """Each node's degree, strength and module; its specialisation and role, or its centrality.

    Where the network was made from surveys, counts, sightings or series, each index and the rank
    have limits, in columns such as ``strength_low`` and ``strength_high``. ``c`` and ``z`` count
    links, not weights, in the partition of `modules`.

    Parameters
    ----------
    statistic
        The columns to give, in place of those usual for this kind of network.
    centralities
        Add betweenness and harmonic closeness, which need the paths between all pairs. A weighted
        one-mode network gets them on its weights too, with 1 / weight as a link's length.
    rank
        The column that ranks the nodes of each side, from 1 for the greatest. By default it is the
        sum of the weights, or the first of ``statistic``. A rank's limits count the nodes that lie
        clearly above it, and clearly below.
    abundance
        An attribute's name, or a number for each node, to stand in d' for the partners' totals.
        A side whose abundances are all NaN keeps its totals.
    max_seconds
        The slowest columns lose their limits where those would take longer than this on one core.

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
    wanted, rank = _wanted(net, statistic, centralities, rank)
    names, measured = [_BY_COLUMN[x] for x in wanted if x in _BY_COLUMN], net
    indices = {name: NODE_INDICES[name] for name in names}
    if abundance is not None:
        measured = Network(net, attributes={_SUPPLY: _abundances(net, abundance)})
        indices["d_prime"] = replace(NODE_INDICES["d_prime"], function=_d_prime_given_supply)
    chosen, notes = Statistics([indices[x] for x in names], names), loops_left_out(net)
    if statistic is None:
        chosen, left_out = chosen.meaningful([net])
        notes += left_out
        wanted = [x for x in wanted if x != "role" or "participation" in chosen.names]
    chosen.check(net)
    chosen.spend(lambda own: own.seconds(net))
    values, undefined = _values(measured, [*chosen.names, *_OF_MODULES], wanted, indices)
    defined = chosen.only([at for at, x in enumerate(chosen.names) if x not in undefined])
    found, said = _estimates(measured, defined, level)
    notes += [*undefined.values(), *_on_paths(defined.names), *said]

    columns, size = {"node": np.array(net.node_names, object)}, node_count(net)
    if net.kind == "bipartite":
        columns["side"] = np.repeat(np.array(["row", "column"], object), net.shape)
    bare = [x for note in coded(notes, "no_time") for x in note.fields["bare"]]
    for column in (x for x in wanted if x in values):
        columns[column], name, own = values[column], _BY_COLUMN.get(column), None
        if found is not None and name in defined.names and name not in bare:
            own = np.arange(size) + size * defined.names.index(name)
            columns[f"{column}_low"] = found.conf_low[own]
            columns[f"{column}_high"] = found.conf_high[own]
        if column == rank and name not in undefined:
            columns |= _ranks(net, values[column], found, own)
            text = f"Rank 1 has the greatest {{column}}{' of its side' * ('side' in columns)}."
            notes.append(Note("rank", text, column=rank))
    table = Nodes({k: read_only(x) for k, x in columns.items()}, net, tuple(notes), found)
    return table.with_steps(*_steps(table, [x for x in wanted if x in values], rank, abundance))


def _steps(table: Nodes, columns: list[str], rank: str, abundance: Any) -> list[Step]:
    net, found = table.network, table._estimates
    steps = [step("Each of {count:# node} was given its {terms}.", columns, count=node_count(net))]
    if "d_prime" in table:
        said = "Specialisation is d\u2032 ({BLUETHGEN}), against "
        steps.append(
            step(said + ("the partners' totals." if abundance is None else "given abundances."))
        )
    if any(x in table for x in ("module", "c", "z")):
        steps.append(on_modules(net))
    if "role" in table:
        steps.append(step("Roles follow from c and z by the usual cut-offs ({OLESEN})."))
    steps += found.steps() if found else ()
    if "rank_low" in table:
        said = "The limits of a rank by {rank} count the nodes that lie clearly above and below."
        steps.append(step(said, rank=rank))
    return steps


def _wanted(
    net: Network, statistic: Any, centralities: bool, rank: str | None
) -> tuple[list[str], str]:
    """The headings of the columns, and of the one that ranks."""
    two_mode = net.kind == "bipartite"
    paths = ["betweenness", "closeness"] * centralities
    paths += [f"weighted_{x}" for x in paths if not (two_mode or net.is_binary)]
    first = "total" if two_mode else "strength"
    if statistic is None:
        wanted = [*_USUAL[net.kind].split(), "effective_partners", *paths, "module", "c", "z"]
        wanted += ["role"] * two_mode
        wanted = [x for x in wanted if not (net.is_binary and x in ("in_strength", "out_strength"))]
    else:
        given = statistic if is_many(statistic) else [statistic]
        wanted = [*(_heading(x, *_OF_MODULES) for x in given), *paths]
        first = next((x for x in wanted if x in _BY_COLUMN), first)
        wanted += ["c", "z"] * ("role" in wanted)
    rank = first if rank is None else _heading(rank)
    return list(dict.fromkeys([*wanted, rank])), rank


def _heading(given: Any, *others: str) -> str:
    name = NODE_COLUMNS.get(given, given) if isinstance(given, str) else given
    return check_choice("column of nodes", name, [*_BY_COLUMN, *others])


def _values(
    net: Network, names: list[str], wanted: list[str], indices: dict[str, Any]
) -> tuple[dict[str, np.ndarray], dict[str, Note]]:
    """The columns by heading; and for each index that is undefined, a note."""
    functions = {name: index.function for name, index in indices.items()}
    functions |= {"module": lambda net: best_partition(net)[0], "role": _roles}
    values, undefined = {}, {}
    for name in names:
        if (column := NODE_COLUMNS.get(name, name)) not in wanted:
            continue
        try:
            values[column] = functions[name](net)
        except Undefined as error:
            if name in _BY_COLUMN.values():
                values[column] = np.full(node_count(net), np.nan)
            undefined[name] = Note("no_column", "No {column}. {why}", column=column, why=str(error))
            continue
        sums = name in ("total", "strength", "in_strength", "out_strength")
        if sums and net.is_whole and np.abs(values[column]).max() < 2**53:
            values[column] = values[column].astype(np.int64)
    return values, undefined


def _roles(net: Network) -> np.ndarray:
    return role(participation(net), within_module_degree(net))


def _on_paths(names: list[str]) -> list[Note]:
    said = "Closeness is harmonic: the mean of 1 / distance, with 0 where there is no path."
    said += " On weights, a link's length is 1 / its weight." * ("weighted_closeness" in names)
    return [Note("harmonic", said)] * any(x.endswith("closeness") for x in names)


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
    net: Network, statistics: Statistics, level: float
) -> tuple[Estimates | None, list[Note]]:
    """The columns with their intervals, end to end; and notes on them."""
    sample = units.units_of(net)
    if isinstance(sample, units.Nodes) or not statistics.items:
        return None, []
    why = sample.why_no_interval()
    if why or node_count(net) > _MOST_WITH_INTERVALS:
        why = why or f"there are over {_MOST_WITH_INTERVALS:,} nodes"
        return None, [Note("no_intervals", "No intervals: {why}.", why=why)]
    found = estimated(net, statistics, None, level, lenient=True)
    said = (
        "A value has no limits if leaving out data never changes it, or often leaves it undefined."
    )
    rare = [Note("rare_nodes", said)] * (not found.intervals.exist.all())
    return found, [*coded(found.notes, "no_time", "question"), *rare]


def _ranks(
    net: Network, values: np.ndarray, found: Estimates | None, places: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Each node's rank on its side, which ties share; with limits, if ``places`` of ``found`` do.

    Ranks jump, so a jackknife of them would fail. The values' own jackknife tests each two nodes
    instead, and a node may rank anywhere among those that it does not clearly differ from.
    """
    ranks = np.full((3, len(values)), np.nan)
    sides = np.arange(len(values)) >= net.shape[0]
    influence = None if found is None or places is None else np.nan_to_num(found.influence[places])
    for side in (np.flatnonzero((sides == k) & np.isfinite(values)) for k in (0, 1)):
        x = values[side].astype(float)
        x = (x / (scale := np.abs(x).max(initial=0) or 1)).round(12)
        ranks[0, side] = 1 + np.searchsorted(np.sort(-x), -x)
        if found is None or places is None or influence is None or not len(side):
            continue
        own = influence[side] / scale
        df = np.broadcast_to(found.intervals.df, len(found))[places[side]]
        variance, score = np.vecdot(own, own), quantile(found.level, np.fmin(df, np.inf))
        for start, stop in spans(len(side), max(1, _PAIRS_AT_ONCE // len(side))):
            some = slice(start, stop)
            error = np.sqrt(np.abs(variance[some, None] + variance - 2 * own[some] @ own.T))
            gap, margin = x - x[some, None], error * np.maximum(score[some, None], score)
            ranks[1, side[some]] = 1 + np.count_nonzero(gap > margin, axis=1)
            ranks[2, side[some]] = len(side) - np.count_nonzero(gap < -margin, axis=1)
    kept = ranks[: 1 if influence is None else 3]
    kept = kept if np.isnan(kept).any() else kept.astype(np.int64)
    return dict(zip(("rank", "rank_low", "rank_high"), kept, strict=False))
