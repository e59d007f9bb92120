"""The indices by kind of network and name. To add one, add an entry here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf, log, nan, sqrt
from typing import Any

import numpy as np

from edgewise.measures import bipartite, modules, nodes, one_mode, specialisation
from edgewise.measures.links import is_signed
from edgewise.models.nulls.fixed_margins import stripped
from edgewise.network import Network


def _linear(per_link: float) -> Callable[[Network], float]:
    """A forecast for an index whose work grows with the links, and with a dense table's cells."""
    return lambda net: 3e-5 + per_link * net.n_links + 1e-9 * net.weights.size


_ONE_SWEEP = _linear(2e-8)


@dataclass(frozen=True)
class Index:
    """A function of a network, which raises `Undefined` where it has no meaning."""

    function: Callable[[Network], Any]
    range: tuple[float, float]
    weighted: bool
    """Whether it reads weights, rather than only which links are there."""
    meaning: str
    seconds: Callable[[Network], float] = _ONE_SWEEP
    """A rough forecast of one evaluation on one core."""
    update: Callable[[Network], Callable[[np.ndarray, Network], float]] | None = None
    """From a network to a quicker function of some of its nodes and a part of it on them."""
    as_density: Callable[[Network], tuple[Network, float]] | None = None
    """If it is a density under another name: of which network, and times what."""
    label: str = ""
    """The field's word for it, where its name is not that."""
    per_node: bool = False
    """Whether it gives a number for each node, rather than one in all."""
    most: Callable[[Network], Any] | None = None
    """The upper end of its range, where the network's size sets that."""
    most_from: Callable[[int], float] = float
    """If its range has no upper end: the most that so many visits could give."""
    counted: str = ""
    """If it counts the "links", "rows" or "columns" that were seen, which."""
    signed: bool = False
    """Whether it has a meaning with negative weights."""
    counts_links: bool = False
    """Whether it rests on which links are there, although it reads weights too."""
    unlinked: float = nan
    """Its value for a node with no link."""

    def bounds(self, net: Network) -> tuple[float, Any]:
        """Its range on networks of this size."""
        least, most = self.range
        if self.signed and most == inf and is_signed(net):
            least = -inf
        return least, most if self.most is None else self.most(net)


def _h2_seconds(net: Network) -> float:
    m, n = net.shape
    return 2e-4 + 1.5e-6 * (m + n) + 5e-7 * min(m * n, abs(net.total_weight), 4 * net.n_links)


def _all_pairs(net: Network) -> tuple[Network, float]:
    pairs = net.shape[0] * (net.shape[1] - (net.kind != "bipartite"))
    return stripped(net, binary=True), pairs / (2 if net.kind == "undirected" else 1)


def _linked_nodes(net: Network) -> tuple[Network, float]:
    return Network(stripped(net, binary=True), drop_empty=True), 1.0


def _others(net: Network) -> int:
    return net.shape[0] - 1


def _partners(net: Network) -> Any:
    """How many partners each node could have."""
    if net.kind == "bipartite":
        return np.repeat(net.shape[::-1], net.shape)
    return _others(net) * (2 if net.kind == "directed" else 1)


def _most_per_node(visits: int) -> float:
    return sqrt(visits) / 2


_SHARE, _PERCENT, _AMOUNT = (0.0, 1.0), (0.0, 100.0), (0.0, inf)
_LINKS = Index(
    one_mode.links,
    _AMOUNT,
    False,
    "the number of linked pairs",
    _linear(0),
    as_density=_all_pairs,
    counted="links",
)
_MODULARITY = Index(
    modules.modularity,
    _SHARE,
    True,
    "how much more weight stays within modules than chance would give",
    modules.search_seconds,
    modules.modularity_near,
)


def _by_name(*indices: Index) -> dict[str, Index]:
    return {index.function.__name__: index for index in indices}


_BIPARTITE = _by_name(
    Index(bipartite.rows, _AMOUNT, False, "the number of rows with a link", counted="rows"),
    Index(
        bipartite.columns, _AMOUNT, False, "the number of columns with a link", counted="columns"
    ),
    Index(bipartite.asymmetry, (-1.0, 1.0), False, "how far columns outnumber rows"),
    _LINKS,
    Index(
        bipartite.links_per_node,
        (0.5, inf),
        False,
        "the number of links for each node",
        most_from=_most_per_node,
    ),
    Index(
        bipartite.connectance,
        _SHARE,
        False,
        "the share of possible links that are there",
        as_density=_linked_nodes,
    ),
    Index(
        bipartite.nodf,
        _PERCENT,
        False,
        "how far specialists use the partners of generalists",
        _linear(3e-7),
        label="nestedness",
    ),
    Index(
        bipartite.weighted_nodf,
        _PERCENT,
        True,
        "nestedness, where specialists must also use those partners less",
        _linear(1.5e-6),
        counts_links=True,
    ),
    Index(
        specialisation.h2,
        _SHARE,
        True,
        "how far partners are chosen, not met by abundance",
        _h2_seconds,
        label="specialisation",
    ),
    Index(
        bipartite.interaction_diversity,
        _AMOUNT,
        True,
        "Shannon's diversity of the links",
        most_from=log,
    ),
    Index(bipartite.interaction_evenness, _SHARE, True, "how evenly weight spreads over all pairs"),
    Index(bipartite.generality, (1.0, inf), True, "the effective number of rows for each column"),
    Index(bipartite.vulnerability, (1.0, inf), True, "the effective number of columns for a row"),
    Index(bipartite.linkage_density, (1.0, inf), True, "the effective number of partners"),
    Index(bipartite.weighted_connectance, (0.0, 0.5), True, "linkage density over all nodes"),
    Index(bipartite.row_overlap, _SHARE, True, "how alike rows are in partners", _linear(4e-7)),
    Index(
        bipartite.column_overlap, _SHARE, True, "how alike columns are in partners", _linear(4e-7)
    ),
    Index(bipartite.row_robustness, (0.5, 1.0), False, "how well rows survive loss of columns"),
    Index(bipartite.column_robustness, (0.5, 1.0), False, "how well columns survive loss of rows"),
    _MODULARITY,
)

_ONE_MODE = _by_name(
    _LINKS,
    Index(one_mode.assortativity, (-1.0, 1.0), False, "how far hubs link to other hubs"),
    Index(
        one_mode.clustering,
        _SHARE,
        False,
        "how often two partners of a node are linked",
        one_mode.clustering_seconds,
    ),
    Index(
        one_mode.weighted_clustering,
        _SHARE,
        True,
        "clustering, with each triangle worth its weights",
        one_mode.clustering_seconds,
    ),
    Index(
        one_mode.efficiency,
        _SHARE,
        False,
        "how close nodes are: the mean of one over their distance",
        one_mode.paths_seconds,
    ),
    Index(
        one_mode.path_length,
        (1.0, inf),
        False,
        "the mean number of steps between nodes that a path joins",
        one_mode.paths_seconds,
    ),
    Index(
        one_mode.weighted_efficiency,
        _AMOUNT,
        True,
        "efficiency, where a link is as long as one over its weight",
        one_mode.weighted_paths_seconds,
    ),
    Index(
        one_mode.weighted_path_length,
        _AMOUNT,
        True,
        "path length, where a link is as long as one over its weight",
        one_mode.weighted_paths_seconds,
    ),
    Index(one_mode.degree_centralisation, _SHARE, False, "how far links centre on one node"),
    _MODULARITY,
)
_SIGNED_MODULARITY = replace(_MODULARITY, signed=True, most=lambda net: 1 + is_signed(net) / 2)

INDICES: dict[str, dict[str, Index]] = {
    "bipartite": _BIPARTITE,
    "undirected": _ONE_MODE | _by_name(_SIGNED_MODULARITY),
    "directed": _ONE_MODE,
}
CURVES = _by_name(
    Index(
        one_mode.rich_club, _SHARE, False, "the density among the nodes of more than so many links"
    )
)
"""Indices that give a dict of numbers. They are computed only when they are named."""


_of_nodes = partial(Index, per_node=True)
_from_zero = partial(_of_nodes, unlinked=0.0)
_all_weighted_paths = partial(one_mode.weighted_paths_seconds, sampled=False)
NODE_INDICES = _by_name(
    _from_zero(nodes.degree, _AMOUNT, False, "the number of a node's links", most=_partners),
    _from_zero(nodes.in_degree, _AMOUNT, False, "the links that it receives", most=_others),
    _from_zero(nodes.out_degree, _AMOUNT, False, "the links that it sends", most=_others),
    _from_zero(
        nodes.normalised_degree, _SHARE, False, "the degree, over the most that it could be"
    ),
    _from_zero(nodes.total, _AMOUNT, True, "the sum of the weights of a node's links", signed=True),
    _from_zero(nodes.strength, _AMOUNT, True, "the sum of the weights of its links", signed=True),
    _from_zero(nodes.in_strength, _AMOUNT, True, "the weight that it receives", signed=True),
    _from_zero(nodes.out_strength, _AMOUNT, True, "the weight that it sends", signed=True),
    _from_zero(
        nodes.species_strength, _AMOUNT, True, "the sum of its shares of its partners' totals"
    ),
    _from_zero(
        nodes.eigenvector,
        _SHARE,
        True,
        "how strongly it is linked to nodes that are central themselves",
        lambda net: 2e-3 + 3e-7 * net.n_links + 3e-6 * net.shape[0],
    ),
    _of_nodes(
        specialisation.d_prime,
        _SHARE,
        True,
        "specialisation, from 0 (takes partners as they come) to 1",
        _h2_seconds,
    ),
    _of_nodes(
        nodes.paired_difference, _SHARE, True, "from 0 (uses all partners alike) to 1 (only one)"
    ),
    _of_nodes(
        nodes.effective_partners,
        (1.0, inf),
        True,
        "how many equally used partners are as diverse",
        most=_partners,
    ),
    _of_nodes(
        one_mode.local_clustering,
        _SHARE,
        False,
        "how often two of the node's partners are linked",
        one_mode.clustering_seconds,
    ),
    _from_zero(
        nodes.betweenness,
        _SHARE,
        False,
        "the share of shortest paths that pass through it",
        nodes.paths_seconds,
    ),
    _from_zero(
        nodes.closeness,
        _SHARE,
        False,
        "harmonic: the mean of one over its distance to the others",
        nodes.paths_seconds,
    ),
    _from_zero(
        nodes.weighted_betweenness,
        _SHARE,
        True,
        "betweenness, where a link is as long as one over its weight",
        _all_weighted_paths,
    ),
    _from_zero(
        nodes.weighted_closeness,
        _AMOUNT,
        True,
        "harmonic closeness, where a link is as long as one over its weight",
        _all_weighted_paths,
    ),
    _of_nodes(
        nodes.participation,
        _SHARE,
        True,
        "how evenly its links spread over the modules, from 0 to 1",
        modules.search_seconds,
        counts_links=True,
    ),
    _of_nodes(
        nodes.within_module_degree,
        (-inf, inf),
        True,
        "its links within its module, in standard deviations above the mean there",
        modules.search_seconds,
        counts_links=True,
    ),
)
NODE_COLUMNS = {"local_clustering": "clustering", "participation": "c", "within_module_degree": "z"}
"""The headings in the table of nodes that differ from the indices' names."""
