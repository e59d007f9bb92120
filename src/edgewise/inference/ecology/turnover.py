"""How two webs differ in species and links, beside how two samples of one web would."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, overload

import numpy as np

from edgewise.analysis import ByNetwork, of_two
from edgewise.budget import spend
from edgewise.errors import InputError, check_level
from edgewise.inference.estimates import with_links
from edgewise.intervals.estimates import Estimates
from edgewise.measures.links import check_weights
from edgewise.measures.turnover import ONE_MODE_TERMS, TERMS, Partition
from edgewise.notes import Note
from edgewise.parallel import ANALYSIS_SEED, Seed, in_batches
from edgewise.resampling.leaving_out import at_once, batch_size, table_of, with_question
from edgewise.resampling.pooling import Pool
from edgewise.resampling.units import Links, Nodes, Observations, common_units
from edgewise.results import Row

_SPLITS = 199
_SECONDS_A_CELL = 3e-8


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Turnover(Estimates):
    """The terms "species", "whole", "shared" and "by_species", each from 0 to 1.

    Between one-mode networks, the first and the last are "nodes" and "by_nodes".
    ``expected`` is each term's mean between two samples of one community, and ``expected_high``
    is what those stay under at the table's level. They are NaN without surveys or counts.
    """

    expected: np.ndarray
    expected_high: np.ndarray

    @property
    def _places(self) -> dict[str, int]:
        """The names for webs find the terms of any kind of network."""
        return {term: at for names in (TERMS, self.terms) for at, term in enumerate(names)}

    def rows(self) -> list[Row]:
        each = zip(self, self.expected.tolist(), self.expected_high.tolist(), strict=True)
        return [x.rows()[0] | {"expected": mean, "expected_high": high} for x, mean, high in each]


@overload
def turnover(a: Mapping[Any, Any], **options: Any) -> ByNetwork[Turnover]: ...
@overload
def turnover(a: object, b: object, **options: Any) -> Turnover: ...
@of_two
def turnover(
    a: Any,
    b: Any,
    *,
    weighted: bool = False,
    kind: str | None = None,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
) -> Turnover:
    """Poisot's partition of the dissimilarity of two webs, or of each pair in a dict.

    Nodes are matched by name. "species" is the turnover of nodes and "whole" that of links, which
    is the sum of "shared", among nodes that both webs have, and "by_species". Intervals are over
    surveys if both webs have surveys or counts, and otherwise over nodes.

    Parameters
    ----------
    weighted
        Compare each link's share of its web's total, in place of presence.

    Returns
    -------
    Turnover
        A row for each term, beside what sampling alone would give.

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
    common = common_units(nets)
    each: list[Observations] = common or [Links(net) for net in nets]
    pool = Pool(each)
    terms = Partition(*pool.links, weighted=weighted)
    webs = [pool.by_link(x.records.weights, at) for at, x in enumerate(each)]
    units = each[0] if common else Nodes(pool.units.net)
    spend(_SECONDS_A_CELL * len(pool.links[0]) * (2 * units.calls + _SPLITS))
    observed, draws = terms(*webs)[0], np.full((1, len(TERMS)), np.nan)
    if common:
        why = each[0].why_no_interval() or each[1].why_no_interval()
        sides = [
            at_once(own, side, partial(_less_of_one, terms, pool, own, at, webs[1 - at]))
            for at, own in enumerate([] if why else each)
            for side in own.sides
        ]
        split = partial(_split, terms, pool, min(x.effort for x in each))
        draws = np.vstack(in_batches(split, _SPLITS, batch_size(pool.units), rng))
        template = "Expected: between two random splits of all the {unit}s, with these efforts."
        template += " Bursts of visits would make it higher." * (units.name == "link")
        notes = [Note("expected", template, unit=each[0].effort_unit)]
    else:
        why = units.why_no_interval()
        sides = [at_once(units, x, partial(_fewer_nodes, terms, webs)) for x in units.sides]
        said = "The turnover expected from sampling alone needs surveys or counts in both webs."
        notes = [Note("no_expected", said)]
    if observed[0] == 1:
        said = "The webs share no node's name. Check the spelling, and which side is rows."
        notes.insert(0, Note("no_shared_nodes", said))
    names = TERMS if nets[0].kind == "bipartite" else ONE_MODE_TERMS
    found = with_question(table_of(names, observed, sides, (0.0, 1.0), units, level, why=why))
    high = np.quantile(draws, level, axis=0)
    return found.with_notes(notes).extended(
        Turnover, expected=draws.mean(axis=0), expected_high=high
    )


def _less_of_one(
    terms: Partition, pool: Pool, own: Observations, at: int, other: np.ndarray, *subsets: Any
) -> np.ndarray:
    """The terms with units of one web left out. They are the same with the webs swapped."""
    return terms(pool.by_link(own.weights(*subsets), at), other)


def _fewer_nodes(terms: Partition, webs: list[np.ndarray], side: Any, some: slice) -> np.ndarray:
    kept = side.kept(some)
    return terms(*(x * (kept[:, terms.ends[0]] & kept[:, terms.ends[1]]) for x in webs))


def _split(
    terms: Partition, pool: Pool, effort: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    first = np.array([pool.units.thinned(effort, rng) for _ in range(count)])
    return terms(pool.by_link(first), pool.by_link(pool.units.records.weights - first))
