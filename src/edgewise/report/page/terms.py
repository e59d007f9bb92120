"""The statistics and the columns of a report's tables, in words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from edgewise.errors import InputError
from edgewise.notes import Note

Sides = Sequence[tuple[str, str]]
HEADLINES = {
    "bipartite": ["nodf", "h2", "modularity"],
    "undirected": ["assortativity", "clustering", "modularity"],
    "directed": ["assortativity", "clustering", "modularity"],
}
"""The indices that a report puts into words, and that a study compares."""
_PARTNERS = "different partners, where 1 is even; it leaves out the weight on any one partner"
STATISTICS = {
    "density": "the share of possible links that are present",
    "mean_weight": "the mean weight of a pair, counting absent links as 0",
    "row_heterogeneity": (
        "how unequal the rows are in what they spread over different columns, where 1 is even; "
        "it leaves out a row's weight on any one column"
    ),
    "column_heterogeneity": (
        "how unequal the columns are in what they spread over different rows, where 1 is even; "
        "it leaves out a column's weight on any one row"
    ),
    "heterogeneity": f"how unequal the nodes are in what they spread over {_PARTNERS}",
    "out_heterogeneity": f"how unequal the nodes are in what they send to {_PARTNERS}",
    "in_heterogeneity": f"how unequal the nodes are in what they receive from {_PARTNERS}",
    "butterfly": "the share of sets of two rows and two columns that are fully linked",
    "checkerboard": "the share of such sets that hold just two links, with no node in common",
    "closure": "the share of three-link paths whose ends are linked",
    "triangle": "the share of sets of three nodes that are fully linked",
    "transitivity": "the share of two-link paths whose ends are linked",
    "reciprocity": "the share of links that are returned",
}
_OTHERS = {
    "species": "the dissimilarity of the two networks' nodes, from 0 (the same) to 1 (none shared)",
    "whole": "the dissimilarity of their links, from 0 to 1",
    "shared": "the part of that due to nodes that both have, but link differently",
    "by_species": "the part due to nodes that only one has",
    "intensity": "the mean weight of a pair",
    "F2": "the row heterogeneity: the mean square of f, the rows' relative expected totals",
    "G2": "the column heterogeneity: the mean square of g, the same for the columns",
    "F3": "the mean cube of f, which grows when a few rows dominate",
    "G3": "the mean cube of g, which grows when a few columns dominate",
    "exponent": "how fast a power law falls: the share with degree k is as k to minus this",
    "xmin": "the degree at which the fitted tail starts",
    "n_tail": "the number of nodes in the tail",
    "slope": "the slope of a line through the degrees on log axes; a description, not a fit",
    "persistence": "the correlation of an edge with the one before it in the order",
}
COLUMNS = {
    "term": ("statistic", ""),
    "std_error": ("standard error", "how much the estimate would typically vary between samples"),
    "p_value": ("p", "the chance of a result this extreme, if there were no real effect"),
    "p_adjusted": ("adjusted p", "p, allowing for the number of statistics tested together"),
    "null_mean": ("null mean", "the mean over the random networks"),
    "null_sd": ("null SD", "the standard deviation over the random networks"),
    "effect_size": ("effect size", "the observed value less the null mean, in null SDs"),
    "z_score": ("z-score", "the observed value less the null mean, in standard deviations"),
    "completeness": ("completeness", "the count that was seen, over the estimate"),
    "expected": ("expected", "the mean between two samples of one and the same community"),
    "expected_high": ("expected at most", "what two such samples would seldom exceed"),
    "p_independent": ("p if independent", "p, if every visit were independent of the others"),
    "z_independent": ("z if independent", "the z-score, if every visit were independent"),
    "expected_independent": (
        "expected if independent",
        "the same, if every visit were independent",
    ),
    "independent": ("if independent", "the coverage, if every visit were independent"),
    "d_prime": ("d\u2032", "specialisation, from 0 (takes partners as they come) to 1"),
    "clustering": ("clustering", "how often two of the node's partners are linked"),
    "module": ("module", "a set of nodes that link mostly among themselves; 0 is the largest"),
    "c": ("c", "how evenly its links spread over the modules, from 0 to 1"),
    "z": ("z", "its links within its module, in standard deviations above the mean there"),
    "rank": ("rank", "its place by the sum of its weights, where 1 is the greatest"),
    "role": ("role", "a connector has a high c, a module hub a high z, and a network hub both"),
}
"""A heading for each column whose own name will not do, and its meaning."""
_SPOKEN = {
    "nodf": "nestedness (NODF)",
    "weighted_nodf": "weighted nestedness",
    "h2": "specialisation (H2\u2032)",
    "links": "number of links",
    "butterfly": "butterfly share",
    "checkerboard": "checkerboard share",
}


def column_of(key: str) -> tuple[str, str]:
    """A column's heading, and its meaning if it has one to tell."""
    from edgewise.measures.catalogue import NODE_INDICES

    if key in NODE_INDICES and key not in COLUMNS:
        return re.sub(r"^(in|out) ", r"\1-", key.replace("_", " ")), NODE_INDICES[key].meaning
    return COLUMNS.get(key, (key.replace("_observed", " observed"), ""))


def meaning_of(term: str, *, short: bool = False) -> str:
    """What a statistic measures, if it is one of ours. A ``short`` meaning has no label."""
    from edgewise.measures.catalogue import INDICES

    if index := next((own[term] for own in INDICES.values() if term in own), None):
        return f"{index.label}: {index.meaning}" if index.label and not short else index.meaning
    return (STATISTICS | _OTHERS).get(term, "")


def usual_terms(names: Iterable[str], *nets: Any) -> tuple[list[str], list[Note]]:
    """Those of a default list that say something of these networks; and a note on the rest."""
    from edgewise.resampling.statistics import Statistics

    statistics, notes = Statistics.usual(names, nets)
    return statistics.names, notes


def named_terms(*nets: Any) -> list[str]:
    """The statistics of `summary`, for these networks."""
    from edgewise.ustats.named import named_statistics

    return usual_terms(named_statistics(nets[0].kind), *nets)[0]


def check_links_count(net: Any) -> None:
    """Refuse a section on which pairs are linked, where that says nothing."""
    from edgewise.measures.links import is_complete, is_signed
    from edgewise.resampling.statistics import needs_cut

    if is_signed(net) or is_complete(net):
        raise InputError(f"It has no meaning here, since {needs_cut(net)}")


def sided(text: str, sides: Sides) -> str:
    """Our own words, with the data's names for the rows and the columns. Never give it users' text.

    >>> sided("how many columns each row has", [("plant", "plants"), ("bee", "bees")])
    'how many bees each plant has'
    """
    return re.sub(r"\b(?:row|(column))(s?)\b", lambda x: sides[bool(x[1])][bool(x[2])], text)


def spoken(term: str, sides: Sides) -> str:
    """A statistic's name within a sentence."""
    name = term.replace("_", "-" if term.startswith(("in_", "out_")) else " ")
    return _SPOKEN.get(term) or sided(name, sides)
