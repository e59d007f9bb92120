"""Do groups of networks differ? The network, or its whole cluster, is the unit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from edgewise.errors import InputError, check_choice, check_count, check_level
from edgewise.inference import p_values
from edgewise.inference.measures import Measures, is_many
from edgewise.inference.permutation import Outcome, Settings, all_groups, two_groups
from edgewise.inference.study_design import Study, labels_of
from edgewise.network import Network, as_network
from edgewise.parallel import ANALYSIS_SEED, Seed, chunked_map, generator
from edgewise.results import NUMBER_COLUMNS, Result, Row, Table, row
from edgewise.text import counted

ANY = "any difference"
_MOST_PERMUTATIONS = 10**7


@dataclass(frozen=True, repr=False, eq=False)
class Contrast(Result):
    """One group's mean less another's, as ``contrast`` spells out, or the test of all groups."""

    term: str
    contrast: str
    estimate: float
    std_error: float
    conf_low: float
    conf_high: float
    p_value: float
    method: str
    p_adjusted: float | None = None

    def rows(self) -> list[Row]:
        names = NUMBER_COLUMNS if self.contrast != ANY else ("estimate", "p_value")
        numbers = {name: getattr(self, name) for name in (*names, "p_adjusted")}
        labels = {"term": self.term, "contrast": self.contrast}
        return [labels | row(self.term, method=self.method, **numbers)]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class GroupComparison(Contrast):
    """A statistic compared between groups of networks.

    With two groups, its numbers are those of their difference. With more, ``p_value`` tests for
    any difference, ``estimate`` is the range of the means, and ``pairwise`` has each pair.
    ``values``, ``groups`` and ``clusters`` go with ``names``, and ``means`` with ``levels``.
    """

    pairwise: tuple[Contrast, ...]
    levels: tuple[str, ...]
    means: np.ndarray
    names: tuple[str, ...]
    values: np.ndarray
    groups: tuple[str, ...]
    clusters: tuple[str, ...] | None
    level: float
    notes: tuple[str, ...] = ()

    def rows(self) -> list[Row]:
        return super().rows() + [row for pair in self.pairwise for row in pair.rows()]


def compare_groups(
    nets: Any,
    groups: Any,
    statistic: Any,
    clusters: Any = None,
    *,
    pairs: Any = None,
    adjust: str = "holm",
    level: float = 0.95,
    alternative: str = "two-sided",
    n: int = 9999,
    binary: bool = False,
    rng: Seed = ANALYSIS_SEED,
    executor: Executor | None = None,
    kind: str | None = None,
) -> GroupComparison | Table[GroupComparison]:
    """Compare the mean of a statistic between two or more groups of networks.

    The p-value is the larger of a studentised permutation test's and Welch's, with an allowance for
    skew. The interval holds the differences that this test would not reject, so the two always
    agree. Three or more groups also get one test of all, by Welch's analysis of variance.

    Parameters
    ----------
    nets
        A mapping from names to networks, or a list of networks.
    groups, clusters, pairs
        A label for each network: a mapping from its name, a sequence, or the name of a column of
        ``nets.metadata``. Groups are taken in alphabetical order, the first less the second.
        Networks of one cluster, such as a site, are averaged and permuted together. Networks of
        one pair are compared with each other.
    statistic
        A name, a kernel, or a function that takes a Network and returns a number. A list of these
        gives a table.
    adjust
        "holm", "bh" or "none", for ``p_adjusted`` when there are several tests.
    n
        Random rearrangements to draw; if there are no more than that, all are tried.
    binary
        Use presence alone.

    Examples
    --------
    >>> nets = [np.arange(20).reshape(4, 5) < links for links in (9, 10, 12, 13, 2, 3, 5, 6)]
    >>> found = compare_groups(nets, ["meadow"] * 4 + ["road"] * 4, "density")
    >>> found.contrast, round(found.estimate, 3), round(found.p_value, 3)
    ('meadow - road', 0.35, 0.029)
    """
    check_choice("adjustment", adjust, p_values.ADJUSTMENTS)
    check_choice("alternative", alternative, p_values.ALTERNATIVES)
    if check_count("n", n) > _MOST_PERMUTATIONS:
        raise InputError(f"n may be at most {_MOST_PERMUTATIONS:,}; got {n:,}.")
    settings = Settings(n, check_level(level), alternative, int(generator(rng).integers(2**63)))
    networks = _networks(nets, kind)
    keys = list(networks)
    labels = labels_of(groups, "groups", nets, keys)
    sites = None if clusters is None else labels_of(clusters, "clusters", nets, keys)
    study = Study.of(
        labels, sites, None if pairs is None else labels_of(pairs, "pairs", nets, keys)
    )
    _check_replication(study)
    measures = Measures.of(statistic, networks[keys[0]].kind, binary)
    values = chunked_map(
        measures, networks.values(), executor=executor, python_bound=True, label="Networks"
    )
    shared = {"names": tuple(map(str, keys)), "groups": labels, "clusters": sites}
    found = [
        _compare(term, column, study, settings, shared)
        for term, column in zip(measures.terms, np.transpose(values), strict=True)
    ]
    unread = tuple(
        f"Left out {name!r}, which was not read." for name in getattr(nets, "failures", ())
    )
    found = [replace(one, notes=unread + one.notes) for one in _adjusted(found, adjust)]
    if len(found) == 1 and not is_many(statistic):
        return found[0]
    return Table(found, tuple(dict.fromkeys(note for one in found for note in one.notes)))


def _networks(nets: Any, kind: str | None) -> dict[Any, Network]:
    if isinstance(nets, str) or not isinstance(nets, Iterable):
        raise InputError("nets must be a list or a dict of networks; for files, use read_many.")
    networks = {}
    for key, data in nets.items() if isinstance(nets, Mapping) else enumerate(nets):
        try:
            networks[key] = as_network(data, kind)
        except InputError as error:
            raise InputError(f"Network {key!r}: {error}") from error
    examples = {net.kind: key for key, net in networks.items()}
    if not examples:
        raise InputError("There are no networks to compare.")
    if len(examples) > 1:
        kinds = ", ".join(f"{key!r} is {kind}" for kind, key in examples.items())
        raise InputError(f"The networks must be of one kind, but {kinds}. Give kind= (--kind).")
    return networks


def _is_replicated(table: np.ndarray) -> np.ndarray:
    return np.count_nonzero(~np.isnan(table), axis=0) >= 2


def _check_replication(study: Study) -> None:
    table = study.table(np.zeros(len(study.groups)), list(range(len(study.levels))))
    if (replicated := _is_replicated(table)).sum() < 2:
        unit = study.unit if study.pairs is None else f"{study.unit} with a partner"
        raise InputError(
            f"Group {study.levels[int(np.argmin(replicated))]!r} has no more than one {unit}, so "
            "its effect cannot be told from chance. Each group needs at least two. For two single "
            "networks, use compare."
        )


def _compare(
    term: str, values: np.ndarray, study: Study, settings: Settings, shared: dict[str, Any]
) -> GroupComparison:
    every = list(range(len(study.levels)))
    table = study.table(values, every)
    notes = _left_out(term, values, study, shared["names"])
    if study.unit != "network":
        notes.append(f"Each {study.unit} counts once, however many networks it holds.")
    pairwise = []
    for a, b in combinations(every, 2):
        name, own = f"{study.levels[a]} - {study.levels[b]}", study.table(values, [a, b])
        outcome = two_groups(own, settings) if _is_replicated(own).all() else Outcome()
        pairwise.append(_contrast(term, name, outcome, study.unit))
        if np.isnan(outcome.p_value):
            notes.append(f"No test of {term} for {name}: each group needs two {study.unit}s.")
        elif np.isinf(outcome.conf_low) and np.isinf(outcome.conf_high):
            cause = f"{study.unit}s" if outcome.arrangements else "permutations"
            notes.append(f"{name}: too few {cause} for any result to be significant at this level.")
    if len(every) == 2:
        head = pairwise.pop()
    else:
        tested = _is_replicated(table)
        outcome = all_groups(table[:, tested], settings) if tested.sum() > 1 else Outcome()
        head = _contrast(term, ANY, outcome, study.unit)
    counts = np.count_nonzero(~np.isnan(table), axis=0)
    return GroupComparison(
        **vars(head),
        **shared,
        pairwise=tuple(pairwise),
        levels=study.levels,
        means=np.nansum(table, axis=0) / np.where(counts, counts, np.nan),
        values=values,
        level=settings.level,
        notes=tuple(notes),
    )


def _contrast(term: str, name: str, outcome: Outcome, unit: str) -> Contrast:
    numbers = {column: float(getattr(outcome, column)) for column in NUMBER_COLUMNS}
    method = f"{'exact ' if outcome.arrangements else ''}permutation by {unit}, Welch"
    return Contrast(term, name, **numbers, method=method)


def _left_out(term: str, values: np.ndarray, study: Study, names: tuple[str, ...]) -> list[str]:
    undefined = ~np.isfinite(values)
    alone = ~study.usable(values, list(range(len(study.levels)))) & ~undefined
    notes = []
    for mask, why in ((undefined, f"on which {term} is undefined"), (alone, "with no partner")):
        if out := [repr(names[at]) for at in np.flatnonzero(mask)]:
            shown = ", ".join(out[:5]) + (", ..." if out[5:] else "")
            notes.append(f"Left out {counted(len(out), 'network')} {why}: {shown}.")
    return notes


def _adjusted(found: list[GroupComparison], method: str) -> list[GroupComparison]:
    """The statistics' own tests are one family, and all their pairwise tests another."""
    heads = p_values.adjust([one.p_value for one in found], method).tolist()
    pairs = p_values.adjust([[pair.p_value for pair in one.pairwise] for one in found], method)
    return [
        replace(
            one,
            p_adjusted=head if len(found) > 1 else None,
            pairwise=tuple(
                replace(x, p_adjusted=p) for x, p in zip(one.pairwise, own, strict=True)
            ),
        )
        for one, head, own in zip(found, heads, pairs.tolist(), strict=True)
    ]
