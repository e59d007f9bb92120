"""How large is it, and how sure is that?"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np

from edgewise.analysis import ByNetwork, analysis, timed
from edgewise.errors import InputError, check_choice
from edgewise.fit.dependence.screen import chosen_order
from edgewise.fit.graph import loops_left_out
from edgewise.inference.definitions import defined
from edgewise.intervals.estimates import Estimate, Estimates
from edgewise.measures.catalogue import INDICES
from edgewise.methods import step
from edgewise.network import Network, as_network
from edgewise.notes import option
from edgewise.parallel import ANALYSIS_SEED, Seed
from edgewise.resampling.leaving_out import estimates_of, with_question
from edgewise.resampling.statistics import Statistics, is_many
from edgewise.resampling.units import Nodes, units_of
from edgewise.ustats.estimates import METHODS, request_for, too_few_nodes
from edgewise.ustats.execute.plan import Plan
from edgewise.ustats.kernels import Statistic
from edgewise.ustats.named import named_statistics, resolve

One = str | Statistic | Callable[[Network], float]
"""A statistic that gives one number."""


def with_links(data: Any, kind: str | None) -> Network:
    """The network, if it has anything to estimate from."""
    net = as_network(data, kind)
    if net.weight_range == (0, 0) or (net.n_loops and net.n_loops == net.n_links):
        raise InputError(
            "The network has no links between different nodes, so there is nothing to estimate. "
            "Check that its weights were read, and that no threshold took them all away."
        )
    return net


@overload
def estimate(
    data: Mapping[Any, Any], statistic: Any, *args: Any, **options: Any
) -> ByNetwork[Any]: ...
@overload
def estimate(data: object, statistic: One, *args: Any, **options: Any) -> Estimate: ...
@overload
def estimate(data: object, statistic: object, *args: Any, **options: Any) -> Estimates: ...
@analysis
@timed
def estimate(
    data: Any,
    statistic: Any,
    level: float = 0.95,
    method: str = "jackknife",
    *,
    over: str | None = None,
    kind: str | None = None,
    binary: bool = False,
    order: Any = "independent",
    rng: Seed = ANALYSIS_SEED,
) -> Estimate | Estimates:
    """Estimate a statistic, with a confidence interval.

    Parameters
    ----------
    data
        A Network, or anything that makes one; or a dict of them.
    statistic
        A name, a `kernel`, or any function of a Network; or a list of these. A function may return
        a number, an array or a pandas Series. The name of a column of `nodes`, such as "degree",
        gives a row for each node, and "rich_club" one for each degree. What counts links is
        refused if there are negative weights, or if every pair has a weight and they are not
        counts: cut such a network with ``density=``.
    level
        The confidence level.
    method
        "jackknife" is calibrated at real sizes. "asymptotic" is the normal interval of Theorem 2
        in Le Minh, "Weak convergence of U-statistics on a row-column exchangeable matrix".
    over
        "nodes": what if other nodes had been drawn? "surveys": what if the same community were
        surveyed again? Kernels and the statistics of `summary` default to nodes. Indices and
        functions default to surveys if there are any, or if this is a bipartite table of counts.
    binary
        Use presence in place of the weights.
    order
        "independent", or None: the numbering of the nodes plays no part. A name such as "row", or
        an array: an undirected network's edges depend on each other along that order of the pairs,
        and the interval widens to hold under a composite graphon. "auto": the named order along
        which a quick screen finds dependence, if any.
    rng
        Used for sampled kernels and for ``order``. What is left out does not depend on it.
    max_seconds
        Work estimated to take longer than this on one core is refused.

    Returns
    -------
    Estimate or Estimates
        One has ``estimate``, ``std_error``, ``conf_low``, ``conf_high``, ``method`` and
        ``test``. A list, or a statistic with several values, gives a table of them, with their
        joint ``covariance``.

    References
    ----------
    Le Minh, "Weak convergence of U-statistics on a row-column exchangeable matrix". Shao and Wu
    (1989), "A general theory for jackknife variance estimation".

    Examples
    --------
    >>> visits = [[5, 3, 0, 1], [2, 0, 0, 0], [9, 4, 2, 0]]
    >>> found = estimate(visits, "row_heterogeneity")
    >>> round(found.estimate, 2), found.test(1.0, alternative="greater").p_value < 0.05
    (1.73, False)
    """
    net = with_links(data, kind)
    statistics = Statistics.of(statistic, net.kind, binary)
    if isinstance(statistic, Statistic):
        request = request_for(net, [statistic], method, binary)
        if request.spare_nodes(statistic) < 0:
            raise InputError(
                f"{statistic.name} {too_few_nodes(statistic, request)}. Use a kernel of a smaller "
                "shape, or check that the network was read the right way round."
            )
    found = estimated(net, statistics, over, level, method, order, rng)
    single = not is_many(statistic) and found.terms == statistics.names
    return replace(found[0], notes=found.notes) if single else found


def estimated(
    net: Network,
    statistics: Statistics,
    over: str | None,
    level: float,
    method: str = "jackknife",
    order: Any = None,
    rng: Seed = ANALYSIS_SEED,
    *,
    lenient: bool = False,
) -> Estimates:
    """The table of `estimate`. If ``lenient``, the slowest lose their intervals to save time."""
    check_choice("method", method, METHODS)
    each = zip(statistics.names, statistics.items, strict=True)
    by_node = (over or ("surveys" if net.source else "nodes")) == "nodes"
    called = [name for name, x in each if not (by_node and isinstance(x, Statistic))]
    if called and (method != "jackknife" or chosen_order(net, order)):
        raise InputError(
            f"{option('method', 'asymptotic')} and {option('order')} are for kernels and the "
            f"statistics of summary, over nodes. Leave them out for {called[0]}."
        )
    statistics.check(net)
    same_nodes = over != "nodes" and not isinstance(units_of(net, over), Nodes)
    statistics = replace(statistics, same_nodes=same_nodes)
    found = estimates_of(net, statistics, over, level, method, rng, lenient=lenient)
    found = found if called else allowing_for_order(order, found, net, statistics.items, rng)
    found = _less_what_is_fixed(found, statistics.fixed_by_cut(net))
    bare = set(statistics.names).intersection(found.terms).difference(found.with_intervals)
    said = step("There is no interval for {terms}.", [x for x in statistics.names if x in bare])
    return found.with_notes(loops_left_out(net)).with_steps(*defined(statistics, net), said)


def _less_what_is_fixed(found: Estimates, names: list[str]) -> Estimates:
    if not names:
        return found
    fixed = np.isin(found.terms, names)
    methods = np.where(fixed, "no interval: the cut to a density fixes it", found.method)
    found = with_question(found.changed(found.intervals.only(~fixed), methods.tolist()))
    return replace(found, _steps=tuple(x.among(set(found.terms) - {*names}) for x in found._steps))


def allowing_for_order(
    order: Any, found: Estimates, net: Network, statistics: Sequence[Statistic], rng: Seed
) -> Estimates:
    """``found``, allowing for dependent edges where ``order`` asks for it."""
    if net.kind == "directed" and isinstance(order, str) and order == "auto":
        return found
    if (chosen := chosen_order(net, order)) is None:
        return found
    from edgewise.inference.dependence.widening import widen

    return widen(found, net, statistics, chosen, rng)


@analysis
@timed
def summary(
    data: Any,
    *,
    kind: str | None = None,
    level: float = 0.95,
    method: str = "jackknife",
    binary: bool = False,
    order: Any = "independent",
    rng: Seed = ANALYSIS_SEED,
) -> Estimates:
    """The named statistics of a network, each with its interval.

    ``data`` may also be a dict of networks, as from `read_many`. That gives one table with a
    ``network`` column, computed in parallel or on ``executor``. The other options are those of
    `estimate`. A network of 0 and 1 has no ``mean_weight``, which would repeat its density. A
    correlation matrix gets what has a meaning there, and a note on the rest.

    Returns
    -------
    Estimates
        A row for each statistic, with its interval over nodes.

    References
    ----------
    Le Minh, "Weak convergence of U-statistics on a row-column exchangeable matrix".

    Examples
    --------
    >>> import networkx as nx
    >>> round(summary(nx.davis_southern_women_graph())["density"].estimate, 3)
    0.353
    """
    net = with_links(data, kind)
    statistics, notes = Statistics.usual(named_statistics(net.kind), [net], binary)
    return estimated(net, statistics, None, level, method, order, rng).with_notes(notes)


@analysis
@timed
def indices(
    data: Any,
    over: str | None = None,
    *,
    kind: str | None = None,
    level: float = 0.95,
    binary: bool = False,
    rng: Seed = ANALYSIS_SEED,
) -> Estimates:
    """Nestedness, specialisation, modularity and the other published indices, with intervals.

    An index that has no meaning on this network is NaN, and ``method`` says why. On a large
    network, those whose intervals would take longer than ``max_seconds`` get their values alone.
    A correlation matrix gets those that have a meaning there, and a note on the rest. The options
    are those of `estimate`.

    Returns
    -------
    Estimates
        A row for each index.

    References
    ----------
    Dormann, Fruend, Bluethgen and Gruber (2009), "Indices, graphs and null models: analyzing
    bipartite ecological networks". The manual names the source of each index.

    Examples
    --------
    >>> round(indices([[5, 3, 1], [2, 1, 0], [4, 0, 0]], kind="bipartite")["nodf"].estimate)
    100
    """
    net = with_links(data, kind)
    statistics, notes = Statistics.usual(INDICES[net.kind], [net], binary)
    return estimated(net, statistics, over, level, rng=rng, lenient=True).with_notes(notes)


def plan(
    data: Any,
    statistic: Any,
    *,
    kind: str | None = None,
    method: str = "jackknife",
    binary: bool = False,
) -> Plan:
    """What `estimate` would compute and how, without computing it.

    Returns
    -------
    Plan
        Print it for the cost, or read its ``seconds`` and ``bytes``.

    Examples
    --------
    >>> plan([[1, 0, 1], [1, 1, 0]], "butterfly").seconds < 0.01
    True
    """
    net = as_network(data, kind)
    return request_for(net, resolve(statistic, net.kind), method, binary).plan
