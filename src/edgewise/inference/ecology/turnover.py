"""How two webs differ in species and links, beside how two samples of one web would."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, overload

import numpy as np

from edgewise.analysis import ByPair, of_two, typed
from edgewise.budget import spend
from edgewise.errors import InputError, check_choice, check_level
from edgewise.inference.estimates import with_links
from edgewise.inference.p_values import is_borderline, monte_carlo_p
from edgewise.intervals.estimates import Estimates, by_jackknife
from edgewise.measures.links import check_weights
from edgewise.measures.turnover import DISTANCES, Partition, hellinger
from edgewise.methods import Step, step
from edgewise.network import Network
from edgewise.notes import Note, option
from edgewise.parallel import ANALYSIS_SEED, Seed, generator, in_batches
from edgewise.resampling.effort import mean_of
from edgewise.resampling.leaving_out import at_once, batch_size, table_of, with_question
from edgewise.resampling.pooling import Pool
from edgewise.resampling.units import Links, Nodes, Observations, Thinning, common_units
from edgewise.results import Row

_SPLITS, _MORE_SPLITS = 199, 800
_SECONDS_A_CELL = 3e-8
_NAMES = {"sorensen": ("Sørensen", "Bray-Curtis"), "jaccard": ("Jaccard", "Ruzicka")}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Turnover(Estimates):
    """The terms "species", "whole", "shared" and "by_species", each from 0 to 1.

    Attributes
    ----------
    p_value
        The test that the two webs are samples of one community.
    expected, expected_high
        Each term's mean between two samples of one community, and what those stay under at the
        table's level. Like ``p_value``, they are NaN without surveys or counts.
    p_independent, expected_independent
        For counts that may hold bursts, the same if each count were independent; else None.
    """

    p_value: float
    expected: np.ndarray
    expected_high: np.ndarray
    p_independent: float | None = None
    expected_independent: np.ndarray | None = None

    def rows(self) -> list[Row]:
        found = super().rows()
        for name in ("expected", "expected_high", "expected_independent"):
            if (column := getattr(self, name)) is not None:
                found = [x | {name: y} for x, y in zip(found, column.tolist(), strict=True)]
        found[1]["p_value"] = self.p_value
        found[1] |= {} if self.p_independent is None else {"p_independent": self.p_independent}
        return found


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Turnovers(ByPair[Turnover]):
    """The turnover of each two of several webs."""

    def to_network(self, term: str = "whole") -> Network:
        """The webs as nodes, with their metadata as attributes and this term as the weights.

        Returns
        -------
        Network
            It is undirected. `regress` then asks what explains the turnover, as a Mantel test does.
        """
        names = list(dict.fromkeys(x for pair in self.pairs.values() for x in pair))
        matrix = np.zeros((len(names), len(names)))
        for key, pair in self.pairs.items():
            if key not in self.results:
                raise InputError(f"The pair {key} has no turnover. {self.failures[key]}")
            matrix[tuple(map(names.index, pair))] = self[key][term].estimate
        columns = dict.fromkeys(x for name in names for x in self.metadata.get(name, {}))
        table = {x: [self.metadata.get(name, {}).get(x) for name in names] for x in columns}
        attributes = {x: typed(values) for x, values in table.items()}
        return Network(matrix + matrix.T, "undirected", row_names=names, attributes=attributes)


@overload
def turnover(a: Mapping[Any, Any], **options: Any) -> Turnovers: ...
@overload
def turnover(a: object, b: object, **options: Any) -> Turnover: ...
@partial(of_two, finish=lambda found, _: Turnovers(**vars(found)))
def turnover(
    a: Any,
    b: Any,
    *,
    weighted: bool = False,
    distance: str = "sorensen",
    by_side: bool = False,
    kind: str | None = None,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
) -> Turnover:
    """Poisot's partition of the dissimilarity of two webs, or of each pair in a dict.

    Nodes are matched by name. "species" is the turnover of nodes and "whole" that of links, which
    is the sum of "shared", among nodes that both webs have, and "by_species". Intervals are over
    surveys if both webs have surveys or counts, and otherwise over nodes.

    The p-value comes from dealing the surveys to the two webs afresh, and is far sharper than a
    comparison of indices. Tables of counts are split with an allowance for bursts of visits.

    Parameters
    ----------
    weighted
        Compare each link's share of its web's total, in place of presence.
    distance
        "sorensen" or "jaccard"; with ``weighted``, Bray-Curtis or Ruzicka.
    by_side
        Also split "by_species" into "by_rows", "by_columns" and "by_both", by which end of a link
        the other web lacks.

    Returns
    -------
    Turnover
        A row for each term, beside what sampling alone would give, and a ``p_value``. For a
        dict, ``to_network(term)`` holds every pair's.

    References
    ----------
    Poisot, Canard, Mouillot, Mouquet and Gravel (2012), "The dissimilarity of species interaction
    networks". Fruend (2021), "Dissimilarity of species interaction networks: how to partition
    rewiring and species turnover components".

    Examples
    --------
    >>> from edgewise import Network
    >>> a = Network.from_edges(["a", "b"], ["x", "y"], kind="bipartite")
    >>> b = Network.from_edges(["a", "b"], ["y", "x"], kind="bipartite")
    >>> turnover(a, b)["shared"].estimate
    1.0
    """
    nets, level = [with_links(x, kind) for x in (a, b)], check_level(level)
    if nets[0].kind != nets[1].kind:
        kinds = " and ".join(net.kind for net in nets)
        raise InputError(f"Turnover needs networks of one kind; got {kinds}.")
    for net in nets if weighted else ():
        check_weights(net)
    nets.sort(key=_content)  # the order of the arguments decides nothing
    common = None if any(x.source and x.source.is_series for x in nets) else common_units(nets)
    each: list[Observations] = common or [Links(net) for net in nets]
    pool, distance = Pool(each), check_choice("distance", distance, DISTANCES)
    if by_side and nets[0].kind != "bipartite":
        raise InputError(
            f"{option('by_side', True)} needs two sides, and these are {nets[0].kind}."
        )
    terms = Partition(*pool.links, weighted=weighted, distance=distance, sides=by_side)
    webs = [pool.by_link(x.records.weights, at) for at, x in enumerate(each)]
    units = each[0] if common else Nodes(pool.units.net)
    spend(_SECONDS_A_CELL * len(pool.links[0]) * (2 * units.calls + _SPLITS + _MORE_SPLITS))
    observed = terms(*webs)[0]
    if common:
        why = each[0].why_no_interval() or each[1].why_no_interval()
        sides = [
            at_once(own, side, partial(_less_of_one, terms, pool, own, at, webs[1 - at]))
            for at, own in enumerate([] if why else each)
            for side in own.sides
        ]
        baseline, notes, tested = _baseline(terms, pool, each, webs, level, rng)
    else:
        why, unknown = units.why_no_interval(), np.full(len(observed), np.nan)
        sides = [at_once(units, x, partial(_fewer_nodes, terms, webs)) for x in units.sides]
        baseline = {"p_value": np.nan, "expected": unknown, "expected_high": unknown}
        said = "The turnover expected from sampling alone needs surveys or counts in both webs."
        notes, tested = [Note("no_expected", said)], step("The turnover was not tested.")
    if observed[0] == 1:
        said = "The webs share no node's name. Check the spelling, and which side is rows."
        notes.insert(0, Note("no_shared_nodes", said))
    found = with_question(table_of(terms.terms, observed, sides, (0.0, 1.0), units, level, why=why))
    said = (
        "The {distance} dissimilarity of two networks, in {what}, was split into parts due to "
        "nodes and to rewiring ({POISOT}), with a common denominator ({FRUEND})."
    )
    what = "each link's share of the total" if weighted else "the presence of links"
    count = sum(x.count for x in each) if common else units.count
    found = found.with_steps(
        step(said, distance=_NAMES[distance][bool(weighted)], what=what),
        by_jackknife(level, units.name, count, found.with_intervals, "the turnover"),
        tested,
    )
    return found.with_notes(notes).extended(Turnover, **baseline)


def _content(net: Network) -> tuple[Any, ...]:
    sizes = net.n_surveys, net.total_weight, net.n_links
    return *sizes, sorted(net.node_names), sorted(net.weights[net.weights != 0].tolist())


def _baseline(
    terms: Partition,
    pool: Pool,
    each: list[Observations],
    webs: list[np.ndarray],
    level: float,
    rng: Seed,
) -> tuple[dict[str, Any], list[Note], Step]:
    """What the pooled units give when they are dealt to the two webs afresh, by each way."""
    units, shared, stream = pool.units, terms.among_shared(*webs), generator(rng)

    def seen(weights: np.ndarray, network: int = -1) -> np.ndarray:
        """In how many units each link was seen."""
        return pool.by_link(weights if units.name == "visit" else weights != 0, network)

    def dealt(way: Thinning, count: int, stream: np.random.Generator) -> np.ndarray:
        """The terms, and last the distance that is tested."""
        first = way(count, stream)
        second = units.records.weights - first
        a, b = pool.by_link(first), pool.by_link(second)
        found = terms(a, b)
        # Rewiring is among the nodes that the real webs share, so only their links are dealt.
        found[:, 2] = terms.rewiring(
            np.where(shared, a, webs[0]), np.where(shared, b, webs[1]), shared
        )
        return np.column_stack([found, hellinger(seen(first), seen(second))])

    def apart(way: Thinning, count: int, stream: np.random.Generator) -> np.ndarray:
        return hellinger(seen(first := way(count, stream)), seen(units.records.weights - first))

    def drawn(function: Any, way: Thinning, count: int) -> np.ndarray:
        return np.concatenate(in_batches(partial(function, way), count, batch_size(units), stream))

    gap = hellinger(*(seen(x.records.weights, at) for at, x in enumerate(each)))[0]
    draws = [drawn(dealt, way, _SPLITS) for way in pool.splits()]
    p = [float(monte_carlo_p(gap, x[:, -1], "greater")) for x in draws]
    if borderline := is_borderline(max(p), _SPLITS):
        at = int(np.argmax(p))
        more = np.append(draws[at][:, -1], drawn(apart, pool.splits()[at], _MORE_SPLITS))
        p[at] = float(monte_carlo_p(gap, more, "greater"))
    draws = [x[:, :-1] for x in draws]
    means = np.array(list(map(mean_of, draws)))
    highs = [np.quantile(np.nan_to_num(x, nan=1), level, axis=0) for x in draws]
    found = {"p_value": max(p), "expected": means.mean(axis=0), "expected_high": np.max(highs, 0)}
    how = (
        "That the two are samples of one community was tested, by the Hellinger distance, against "
        f"{{n:,}} random splits of their {{count:# {each[0].effort_unit}}}"
    )
    how += "; it had to hold for single visits, and for bursts of them" * bool(p[1:])
    tested = step(how + ".", n=_SPLITS + _MORE_SPLITS * bool(borderline), count=int(units.effort))
    said = "p_value tests that these are two samples of one community, which would give expected."
    if not p[1:]:
        said += " Both come from dealing all the {unit}s to the two webs afresh."
        return found, [Note("expected", said, unit=units.effort_unit)], tested
    said += " Both allow for bursts of visits; the independent columns do not."
    if p[0] <= 1 - level < max(p):
        said += " To tell this turnover from bursts needs dates ({survey})."
    found |= {"p_independent": p[0], "expected_independent": means[0]}
    return found, [Note("expected", said, survey=option("survey"))], tested


def _less_of_one(
    terms: Partition, pool: Pool, own: Observations, at: int, other: np.ndarray, *subsets: Any
) -> np.ndarray:
    """The terms with units of one web left out. They are the same with the webs swapped."""
    return terms(pool.by_link(own.weights(*subsets), at), other)


def _fewer_nodes(terms: Partition, webs: list[np.ndarray], side: Any, some: slice) -> np.ndarray:
    kept = side.kept(some)
    return terms(*(x * (kept[:, terms.ends[0]] & kept[:, terms.ends[1]]) for x in webs))
