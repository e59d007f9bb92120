"""`regress`: the left side of a formula says what a row is."""

from __future__ import annotations

from concurrent.futures import Executor
from typing import Any

import numpy as np

from edgewise.analysis import ByNetwork, analysis, timed, with_workers
from edgewise.errors import InputError, check_choice, check_level
from edgewise.inference.groups.rearrangements import Settings
from edgewise.inference.regression.families import FAMILIES
from edgewise.inference.regression.formula import Formula
from edgewise.inference.regression.links.fit import NODE_EFFECTS, regress_links
from edgewise.inference.regression.links.lists import unknown_pairs
from edgewise.inference.regression.metadata import with_metadata
from edgewise.inference.regression.networks import regress_networks
from edgewise.inference.regression.nodes import regress_nodes
from edgewise.inference.regression.results import Regression
from edgewise.measures.catalogue import INDICES, NODE_INDICES
from edgewise.network import Network, as_network, holds_several
from edgewise.notes import Note, option
from edgewise.parallel import ANALYSIS_SEED, Seed, fixed_seed
from edgewise.ustats.named import named_statistics

OF_PAIRS = ("link", "weight")


def rows_of(formula: Formula) -> str:
    """What a row of this regression is: "links", "nodes" or "networks"."""
    if formula.outcome in OF_PAIRS:
        return "links"
    return "nodes" if formula.outcome in NODE_INDICES else "networks"


@with_workers
@timed
def regress(
    data: Any,
    formula: str,
    *,
    pairs: Any = None,
    family: str | None = None,
    node_effects: str = "shrunk",
    unlisted: str | None = None,
    metadata: Any = None,
    clusters: Any = None,
    effort: str | None = None,
    level: float = 0.95,
    n: int = 9999,
    rng: Seed = ANALYSIS_SEED,
    executor: Executor | None = None,
    kind: str | None = None,
) -> Regression | ByNetwork:
    """Explain a network's links, its nodes, or many networks, with intervals that hold.

    The left side of the formula says what a row is:

    - ``link`` or ``weight``: a pair of nodes. Terms are ``row(x)`` and ``column(x)``, an attribute
      at either end; ``both(x)``, their sum; ``same(x)``; ``absdiff(x)``; ``reciprocal``, the link
      back; the names in ``pairs``; and further columns of the list that the network was read from.
    - An index of `nodes`, such as ``degree``: a node. Terms are its attributes.
    - Any other statistic, such as ``h2``: a network of a dict. Terms are its metadata.

    Terms take arithmetic and ``log``, ``a:b`` and ``a * b``, ``C(x)`` for numbers that are
    categories, the curves ``poly(x, 2)`` and ``cr(x, df=3)``, and ``offset(x)``. Put a name with
    spaces in backticks. The formula is run as Python, so it must be your own; names and values in
    the data are never run.

    Parameters
    ----------
    pairs
        For links: a dict from a name to another network or a matrix, matched by the nodes' names;
        or a data frame with a line for each pair. For networks: as in `compare_groups`.
    family
        For links: "logit", "negative_binomial", "gaussian" or "poisson". By default it is the first
        that suits the weights. "poisson" is for flows, and for very large networks.
    node_effects
        For links: each row's and column's own effect is "shrunk" towards what its traits predict,
        is "fixed", which absorbs those traits, or is "none".
    unlisted
        For links: whether a pair that the network's list lacks is "zero" or "unknown". By default
        it is unknown if the list often spells out its zeros. A pair with no value of a variable
        is always left out, and so is NaN in an array, or NA read with ``missing="unknown"``.
    metadata
        For networks: a data frame with a row for each, or a dict of columns or of records.
        By default it is that of `read_many`.
    clusters
        For networks: as in `compare_groups`.
    effort
        For networks: as in `compare_groups`. For nodes: "observed" does not allow for their
        ``sightings``, as is done by default.
    n
        For networks: random rearrangements to draw.

    Returns
    -------
    Regression
        A table of coefficients with limits and p-values. ``fit["row(size)"]`` is one of them,
        ``tests`` has a test of each term, and ``curve`` gives an effect curve. A fit of links can
        be the ``null`` of `null_test`. For links or nodes, a dict of networks gives a fit of each.

    References
    ----------
    Schall (1991), "Estimation in generalized linear models with random effects". Mundlak (1978),
    "On the pooling of time series and cross section data". Efron and Stein (1981), "The jackknife
    estimate of variance". Freedman and Lane (1983), "A nonstochastic interpretation of reported
    significance levels".

    Examples
    --------
    >>> rng, team = np.random.default_rng(1), np.arange(40) % 4
    >>> ties = rng.random((40, 40)) < np.where(team[:, None] == team, 0.5, 0.2)
    >>> net = Network(ties, "directed", attributes={"team": team})
    >>> [round(x, 1) for x in regress(net, "link ~ same(team)")["same(team)"].ratio]
    [3.9, 2.9, 5.1]
    """
    parsed, level = Formula.of(formula), check_level(level)
    check_choice("node_effects", node_effects, NODE_EFFECTS)
    rows = rows_of(parsed)
    if rows != "links":
        effects = None if node_effects == "shrunk" else node_effects
        _refuse(
            rows,
            family=None if family == "gaussian" else family,
            node_effects=effects,
            unlisted=unlisted,
        )
    if rows == "networks":
        if not (holds_several(data) or isinstance(data, list | tuple)):
            check_choice(
                "left side", parsed.outcome, [*OF_PAIRS, *NODE_INDICES, *_statistics(data, kind)]
            )
            raise InputError(
                f"{parsed.outcome} is one number for a whole network, so the rows are networks: "
                "give a dict of them. For one network, put link or weight on the left side."
            )
        nets, settings = (
            with_metadata(data, metadata, kind),
            Settings.of(n, level, "two-sided", rng),
        )
        return regress_networks(
            nets, parsed, clusters, pairs, effort, settings, fixed_seed(rng), executor
        )
    _refuse(rows, metadata=metadata, clusters=clusters)
    if rows == "nodes":
        _refuse(rows, pairs=pairs)
        if effort is not None:
            check_choice("effort", effort, ("observed", "common"))
        return _of_nodes(data, formula, effort, level, executor=executor, kind=kind)
    _refuse(rows, effort=effort)
    for name, value, choices in (
        ("family", family, FAMILIES),
        ("unlisted", unlisted, ("zero", "unknown")),
    ):
        if value is not None:
            check_choice(name, value, choices)
    return _of_links(
        data, formula, pairs, family, node_effects, unlisted, level, executor=executor, kind=kind
    )


def _statistics(data: Any, kind: str | None) -> list[str]:
    kind = as_network(data, kind).kind
    return [*INDICES[kind], *named_statistics(kind)]


def _refuse(rows: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{option(name)} does not apply to a regression of {rows}.")


@analysis
def _of_nodes(
    data: Any, formula: str, effort: str | None, level: float, kind: str | None
) -> Regression:
    return regress_nodes(as_network(data, kind), Formula.of(formula), effort, level)


@analysis
def _of_links(
    data: Any,
    formula: str,
    pairs: Any,
    family: str | None,
    node_effects: str,
    unlisted: str | None,
    level: float,
    kind: str | None,
) -> Regression:
    unknown, notes = None, list[Note]()
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf":
        gaps = np.ma.getmaskarray(data) | np.isnan(np.asarray(data))
        if gaps.any():
            data, unknown = np.where(gaps, 0, np.asarray(data)), gaps.copy
    net = Network(data, kind) if isinstance(data, np.ndarray) else as_network(data, kind)
    unknown = unknown_pairs(net, unlisted, notes) or unknown
    found = regress_links(net, Formula.of(formula), pairs, family, node_effects, level, unknown)
    return found.with_notes(notes)
