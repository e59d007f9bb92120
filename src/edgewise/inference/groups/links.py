"""Which links, or which nodes, differ between groups of networks on the same nodes?"""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from edgewise.analysis import timed, with_workers
from edgewise.budget import spend
from edgewise.errors import InputError, check_choice, described
from edgewise.inference.groups import families, outcomes
from edgewise.inference.groups.linear import GroupModel
from edgewise.inference.groups.rearrangements import Settings
from edgewise.inference.groups.results import Prefaced, on_design
from edgewise.inference.groups.sample import Cohort, some
from edgewise.inference.p_values import adjust
from edgewise.intervals.estimates import a_test
from edgewise.methods import Step, step
from edgewise.notes import Note, on_command_line, option
from edgewise.parallel import ANALYSIS_SEED, Seed, chunked_map
from edgewise.results import Result, Row, row
from edgewise.text import show

_MOST_SHOWN = 10
_MOST_COMPONENTS = 5
_COLUMNS = ("estimate", "std_error", "conf_low", "conf_high", "statistic", "p_adjusted", "p_fdr")


@dataclass(frozen=True, repr=False, eq=False)
class Component(Result):
    """Connected links that all pass the threshold with one ``sign``: 1, -1, or 0 for an F.

    ``links`` are places among the rows of the comparison. ``p_value`` is family-wise, and speaks
    for the component as a whole, not for any link in it.
    """

    term: str
    sign: int
    links: np.ndarray
    nodes: tuple[str, ...]
    p_value: float
    notes: tuple[Note, ...] = ()

    @property
    def size(self) -> int:
        """The number of links."""
        return len(self.links)

    def rows(self) -> list[Row]:
        more = {"p_value": self.p_value, "sign": self.sign, "nodes": len(self.nodes)}
        return [row(self.term, self.size, method="network-based statistic", **more)]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LinkComparison(Prefaced):
    """A test of each link that any network has, or of a statistic at each node.

    ``p_value`` tests whether any differs. The arrays have an entry for each row: ``statistic`` is
    t, or F for three or more groups; ``p_values`` are unadjusted, ``p_adjusted`` family-wise, and
    ``p_fdr`` by Benjamini and Hochberg. The limits are each row's own t interval, unadjusted.
    ``ends`` has the places in ``node_names`` of each link's two ends, or of each node.
    ``components`` are those of the network-based statistic, largest first.
    """

    term: str
    contrast: str
    p_value: float
    estimate: np.ndarray
    std_error: np.ndarray
    conf_low: np.ndarray
    conf_high: np.ndarray
    statistic: np.ndarray
    p_values: np.ndarray
    p_adjusted: np.ndarray
    p_fdr: np.ndarray
    components: tuple[Component, ...]
    threshold: float | None
    ends: np.ndarray
    node_names: tuple[str, ...]
    kind: str
    shape: tuple[int, int]
    level: float
    method: str
    notes: tuple[Note, ...]
    _parts = ("components",)

    @property
    def per_node(self) -> bool:
        """Whether the rows are nodes, rather than links."""
        return len(self.ends) == 1

    def rows(self) -> list[Row]:
        return self._rows(np.arange(len(self.estimate)))

    def clearest(self, count: int = _MOST_SHOWN) -> tuple[list[Row], list[str]]:
        """The rows with the smallest p-values, and the notes that belong under them."""
        rows = self._rows(np.lexsort((-np.abs(self.statistic), self.p_adjusted))[:count])
        notes: list[str] = [x for x in self.notes if x not in self.preface]
        if len(rows) < (total := len(self.estimate)):
            every = "--csv" if on_command_line() else ".to_frame()"
            notes.insert(0, f"... the clearest of {total:,} rows; {every} has all.")
        return [x | {"contrast": None, "method": None} for x in rows], notes

    def _rows(self, places: np.ndarray) -> list[Row]:
        roles = ("row", "column") if self.kind == "bipartite" else ("source", "target")
        ends = self.ends[:, places].tolist()
        labels: dict[str, list[Any]] = {
            role: [self.node_names[k] for k in end]
            for role, end in zip(["node"] if self.per_node else roles, ends, strict=True)
        }
        if self.per_node and self.kind == "bipartite":
            labels["side"] = [roles[k >= self.shape[0]] for k in ends[0]]
        columns = {"term": [self.term] * len(places), **labels}
        for name in (*_COLUMNS[:5], "p_value", *_COLUMNS[5:]):
            values = (self.p_values if name == "p_value" else getattr(self, name))[places]
            columns[name] = [None] * len(places) if np.isnan(values).all() else values.tolist()
        if self.threshold is not None:
            member = np.zeros(len(self.estimate), int)
            for number, component in enumerate(self.components, 1):
                member[component.links] = number
            columns["component"] = [x or None for x in member[places].tolist()]
        shared = {"contrast": self.contrast, "method": self.method}
        lines = zip(*columns.values(), strict=True)
        return [dict(zip(columns, line, strict=True)) | shared for line in lines]

    def _shown(self) -> tuple[list[Row], list[str]]:
        return self.clearest()

    def to_scipy(self, column: str = "estimate") -> sparse.csr_array:
        """A column, such as "statistic" or "p_adjusted", as a matrix shaped like the networks.

        Nothing is stored for a pair that no network links.
        """
        check_choice("column", column, (*_COLUMNS, "p_value"))
        if self.per_node:
            raise InputError("These tests are of nodes, and make no matrix. Use .to_frame().")
        values, (i, j) = self.p_values if column == "p_value" else getattr(self, column), self.ends
        if self.kind == "undirected":
            values, i, j = np.tile(values, 2), np.append(i, j), np.append(j, i)
        j = j - self.shape[0] * (self.kind == "bipartite")
        return sparse.csr_array((values, (i, j)), self.shape)


@with_workers
@timed
def compare_links(
    nets: Any,
    groups: Any,
    covariates: Any = None,
    threshold: float | None = None,
    *,
    statistic: Any = None,
    clusters: Any = None,
    pairs: Any = None,
    slope: bool | None = None,
    level: float = 0.95,
    alternative: str = "two-sided",
    n: int = 9999,
    binary: bool = False,
    rng: Seed = ANALYSIS_SEED,
    executor: Executor | None = None,
    kind: str | None = None,
) -> LinkComparison:
    """Test each link's weight, or a statistic at each node, between groups of networks.

    The networks must have the same nodes, which are matched by name if they have names. Each test
    is adjusted for all the others, both family-wise (max-T) and for false discoveries.

    Parameters
    ----------
    nets, groups, covariates, clusters, pairs, slope
        As in `compare_groups`.
    threshold
        Also find Zalesky's network-based statistic: the connected sets of links whose t passes this
        in one direction, tested by their size. With three or more groups it is a threshold on F.
    statistic
        Test nodes in place of links: a name such as "degree", "total", "local_clustering" or
        "betweenness", or a function from a Network to a number for each node.
    n
        Random rearrangements to draw; if there are no more than that, all are tried.
    binary
        Use presence alone.
    executor
        Where to compute ``statistic``. The permutations run on this machine's cores.

    Returns
    -------
    LinkComparison
        A row for each link or node, with ``p_adjusted`` and ``p_fdr``; and any ``components``.

    References
    ----------
    Winkler, Ridgway, Webster, Smith and Nichols (2014), "Permutation inference for the general
    linear model". Zalesky, Fornito and Bullmore (2010), "Network-based statistic: identifying
    differences in brain networks".

    Examples
    --------
    >>> nets = np.random.default_rng(0).poisson(20, (16, 4, 5))
    >>> nets[:8, 0, :2] += 30
    >>> found = compare_links(nets, ["after"] * 8 + ["before"] * 8, threshold=4, n=999)
    >>> np.flatnonzero(found.p_adjusted < 0.05).tolist(), found.components[0].size
    ([0, 1], 2)
    """
    settings = Settings.of(n, level, alternative, rng)
    _check_threshold(threshold, statistic)
    sample = Cohort.of(nets, groups, clusters, pairs, covariates, slope, kind)
    model, first = GroupModel(sample.study), next(iter(sample.networks.values()))
    notes = [*sample.notes, *_unused(sample, model, settings)]
    afford = partial(_afford, model, settings)
    if statistic is None:
        term = "presence" if binary else "weight"
        noun, (ends, values) = "link", outcomes.by_link(sample.networks, binary, afford)
    else:
        each = outcomes.of_each_node(statistic, sample.kind, binary)
        term, noun, ends = each.names[0], "node", np.arange(len(first.node_names))[None]
        afford(ends.size)
        values = _by_node(sample, partial(outcomes.by_node, each), term, executor)

    defined = np.isfinite(values[sample.study.testable()]).all(axis=0)
    values[:, ~defined] = 0
    fit = model.fit(values)
    tested = np.flatnonzero(fit.reduced.any(axis=0))
    if not len(tested):
        raise InputError(
            f"No {noun} has a {term} that varies between the networks and is defined in all."
        )
    if out := [first.node_names[k] for k in np.flatnonzero(~defined)]:
        template = (
            f"No test of {{count:# {noun}}} whose {{term}} is undefined in some network: {{names}}."
        )
        notes.append(Note("undefined", template, count=len(out), term=term, names=some(out)))
    if same := int(defined.sum()) - len(tested):
        template = f"No test of {{count:# {noun}}} whose {{term}} does not vary."
        notes.append(Note("constant", template, count=same, term=term))
    graph = None if threshold is None else families.LinkEnds(ends[:, tested], float(threshold))
    unequal = families.spreads_differ(model, fit.reduced[:, tested], values[:, tested], settings)
    unequal = unequal and families.are_skewed(model, fit.residuals[:, tested], settings)
    family = families.scan(model, fit.reduced[:, tested], settings, graph, bootstrap=unequal)
    p_values, p_adjusted = np.full((2, len(defined)), np.nan)
    p_values[tested], p_adjusted[tested] = family.p_values, family.p_adjusted
    p_fdr = adjust(p_values, "bh")
    components: tuple[Component, ...] = ()
    if graph is not None:
        signs = np.sign(fit.estimate[tested]).astype(int) * (model.rank == 1)
        components = tuple(_components(family, graph, signs, tested, first.node_names))

    alpha, contrast = settings.alpha, sample.contrast()
    method = sample.method(bool(model.slots.exact(settings)))
    method += ", sign flips" * bool(model.slots.single.any()) + ", bootstrap" * unequal
    preface = [
        *sample.warnings,
        *_unreachable(model, settings),
        Note(
            "found",
            f"{{contrast}}: {{family_wise:,}} of {{tested:# {noun}}} found at a family-wise "
            f"error of {100 * alpha:g}% (p_adjusted), and {{by_fdr:,}} at a false discovery rate "
            f"of {100 * alpha:g}% (p_fdr).",
            contrast=contrast,
            family_wise=int(np.sum(p_adjusted <= alpha)),
            tested=len(tested),
            by_fdr=int(np.sum(p_fdr <= alpha)),
        ),
        *([] if graph is None else _described(components, graph.threshold, alpha)),
    ]
    if np.sum(p_fdr <= alpha) < np.sum(p_adjusted <= alpha):
        template = (
            "p_fdr is held up by the number of permutations: no p_value is below {least:.4g}. A "
            f"larger {option('n')} lowers it, if the design has more."
        )
        notes.append(Note("fdr_floor", template, least=float(np.nanmin(p_values))))
    estimate, error = (np.where(defined, x, np.nan) for x in (fit.estimate, fit.std_error))
    half = stdtrit(fit.freedom, 1 - alpha / settings.sides) * error
    return LinkComparison(
        term=term,
        contrast=contrast,
        p_value=float(np.nanmin(p_adjusted)),
        estimate=estimate,
        std_error=error,
        conf_low=estimate - half - (np.inf if alternative == "less" else 0),
        conf_high=estimate + half + (np.inf if alternative == "greater" else 0),
        statistic=fit.statistic,
        p_values=p_values,
        p_adjusted=p_adjusted,
        p_fdr=p_fdr,
        components=components,
        threshold=None if graph is None else graph.threshold,
        ends=ends,
        node_names=first.node_names,
        kind=first.kind,
        shape=first.shape,
        level=settings.level,
        method=method,
        preface=tuple(preface),
        notes=(*preface, *notes),
    ).with_steps(
        *on_design(sample), *_steps(model, settings, term, noun, len(tested), unequal, threshold)
    )


def _steps(
    model: GroupModel,
    settings: Settings,
    term: str,
    noun: str,
    count: int,
    unequal: bool,
    threshold: float | None,
) -> list[Step]:
    exact, letter = model.slots.exact(settings), "t" if model.rank == 1 else "F"
    said = (
        f"The {{term}} of each of {{count:# {noun}}} had a {{test}} by {letter}, on the networks "
        f"as observed, against {'all {n:,}' if exact else '{n:,} random'} rearrangements"
        + ", with a bootstrap for the groups' unequal spreads"
        * unequal
        + ". P-values were adjusted family-wise by the greatest statistic ({WINKLER}), and for "
        "false discoveries ({BENJAMINI})."
    )
    test = a_test(settings.alternative)
    found = [step(said, term=term, count=count, test=test, n=exact or settings.n)]
    said = (
        f"Connected sets of links whose {letter} passes {{threshold:g}}"
        + " in one direction" * (model.rank == 1)
        + " were tested by their number of links: the network-based statistic ({ZALESKY})."
    )
    return found + [step(said, threshold=threshold)] * (threshold is not None)


def _check_threshold(threshold: Any, statistic: Any) -> None:
    if threshold is None:
        return
    number = isinstance(threshold, Real) and not isinstance(threshold, bool)
    if not number or not 0 < threshold < 1e9:
        raise InputError(
            f"threshold must be a value of t above 0, such as 3; got {described(threshold)}."
        )
    if statistic is not None:
        raise InputError("threshold joins links into components, and does not apply to nodes.")


def _unused(sample: Cohort, model: GroupModel, settings: Settings) -> list[Note]:
    study = sample.study
    notes = sample.left_out("", np.zeros(len(study.groups)))
    if study.numbers is None:
        if out := [x for k, x in enumerate(study.levels) if k not in model.present]:
            raise InputError(
                f"Group {out[0]!r} has no more than one {study.unit}. Each group needs at least "
                "two: leave this one out."
            )
        if model.rank > 1 and settings.sides == 1:
            raise InputError("A one-sided alternative needs two groups, or a slope.")
    return notes


def _afford(model: GroupModel, settings: Settings, count: int) -> None:
    spend(families.seconds(model, count, settings), f"lower {option('n')}")


def _by_node(sample: Cohort, measure: Any, term: str, executor: Executor | None) -> np.ndarray:
    places, nets = outcomes.node_places(sample.networks), sample.networks.values()
    found = chunked_map(measure, nets, executor=executor, python_bound=True, label="Networks")
    values = np.empty((len(places), len(places[0])))
    for name, line, place, own in zip(sample.names, values, places, found, strict=True):
        if isinstance(own, str):
            raise InputError(f"Network {name!r} has no {term}: {own}.")
        line[place] = own
    return values


def _components(
    family: families.Family,
    graph: families.LinkEnds,
    signs: np.ndarray,
    tested: np.ndarray,
    names: tuple[str, ...],
) -> Iterable[Component]:
    links = np.flatnonzero(family.scores > family.passing)
    labels = graph.components(links, signs[links] + 1)
    sizes = np.bincount(labels)
    members = np.split(links[np.argsort(labels, kind="stable")], np.cumsum(sizes)[:-1])
    p_values = families.exceeded(family.extents, sizes).tolist()
    for number, k in enumerate(np.argsort(-sizes, kind="stable"), 1):
        own = members[k]
        nodes = tuple(names[node] for node in np.unique(graph.ends[:, own]))
        yield Component(f"component {number}", int(signs[own[0]]), tested[own], nodes, p_values[k])


def _described(components: tuple[Component, ...], threshold: float, alpha: float) -> list[Note]:
    """The significant components, or else the largest."""
    if not components:
        template = "No link passes the threshold of {threshold:.4g}, so there is no component."
        return [Note("no_component", template, threshold=threshold)]
    shown = [x for x in components if x.p_value <= alpha] or [components[0]]
    rules = {1: "t above ", -1: "t below -", 0: "F above "}
    lines = [
        Note(
            "component",
            f"{x.term.capitalize()}: {{links:# link}} among {{nodes:,}} nodes, with "
            f"{rules[x.sign]}{show(threshold)}; family-wise p = {{p_value:.4g}}.",
            links=x.size,
            nodes=len(x.nodes),
            p_value=x.p_value,
        )
        for x in shown[:_MOST_COMPONENTS]
    ]
    if more := len(shown) - len(lines):
        template = "And {more:,} more that are significant, in .components."
        lines.append(Note("more_components", template, more=more))
    return lines


def _unreachable(model: GroupModel, settings: Settings) -> list[Note]:
    exact = model.slots.exact(settings)
    least = (model.ties if settings.sides == 2 else 1) / exact if exact else 1 / (settings.n + 1)
    if least <= settings.alpha + 1e-12:
        return []
    cause = f"{model.study.unit}s" if exact else f"permutations ({option('n')})"
    template = (
        f"This design cannot reach the {100 * settings.alpha:g}% level, whatever the data: it has "
        f"too few {cause} for any p-value below {{least_p:.4g}}."
    )
    return [Note("unreachable", template, least_p=least)]
