"""What GML, GraphML and GEXF share: from nodes and edges with attributes to a network."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.convert import Parts, from_graph
from edgewise.errors import InputError
from edgewise.io import vocabulary as words
from edgewise.io.cells import narrowed, to_numbers
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source
from edgewise.io.table import listed
from edgewise.text import counted

_DRAWING = {"id", "key", "networkx_key", "label", "graphics", "viz", "size", "r", "g", "b"}


@dataclass
class Graph:
    ids: list[Any]
    nodes: list[dict[str, Any]]
    """Each node's attributes."""
    ends: np.ndarray
    """A row for each edge, with the indices of its source and target."""
    edges: dict[str, list[Any]]
    """For each edge attribute, every edge's value or None."""
    directed: bool


def from_networkx(graph: Any) -> Graph:
    """What networkx has parsed, with the file's default values filled in."""
    found = [graph.graph.get(key) for key in ("node_default", "edge_default")]
    for_nodes, for_edges = (x if isinstance(x, Mapping) else {} for x in found)
    index = {node: k for k, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    keys = dict.fromkeys([*for_edges, *(key for edge in edges for key in edge[2])])
    return Graph(
        list(graph),
        [{**for_nodes, **node} for _, node in graph.nodes(data=True)],
        np.array([(index[u], index[v]) for u, v, _ in edges], np.int64).reshape(-1, 2),
        {key: [edge[2].get(key, for_edges.get(key)) for edge in edges] for key in keys},
        graph.is_directed(),
    )


def check_xml(source: Source) -> None:
    """Entities are how a small XML file expands without bound; no graph format needs them."""
    if b"<!ENTITY" in source.data.replace(b"\0", b""):
        raise InputError(
            "The file defines XML entities, which can expand without bound; the limit is none. "
            "Remove its DOCTYPE."
        )


def graph_parts(graph: Graph, options: ReadOptions, kind: str | None) -> Parts:
    """Every edge of the file is a link of its own, so parallel edges are summed."""
    notes: list[str] = []
    key = _weight_key(list(graph.edges), options.weight, notes)
    weights = None if key is None else _weights(graph.edges[key], key, options, notes)
    names = _names(graph.ids, graph.nodes)
    parts = from_graph(names, graph.nodes, graph.ends, weights, graph.directed, kind)
    parts.notes = notes + parts.notes
    return parts


def _names(ids: list[Any], labels: list[dict[str, Any]]) -> list[str]:
    """Labels are names if they tell most nodes apart; else they are classes."""
    for key in ("name", "label", "Label"):
        values = [label.get(key) for label in labels]
        if len({str(value) for value in values if value not in (None, "")}) > 0.9 * len(ids):
            pairs = zip(ids, values, strict=True)
            return [str(node if value in (None, "") else value).strip() for node, value in pairs]
    return [str(node).strip() for node in ids]


def _weights(values: list[Any], key: str, options: ReadOptions, notes: list[str]) -> np.ndarray:
    if absent := values.count(None):
        notes.append(f"Gave the weight 1 to {counted(absent, 'edge')} with no {key!r}.")
        values = [1 if value is None else value for value in values]
    if all(type(value) is int and abs(value) < 2**63 for value in values):
        return np.array(values, np.int64)
    numbers = to_numbers([str(value).strip() for value in values], ".", None)
    for at in np.flatnonzero(np.isinf(numbers) if options.missing else ~np.isfinite(numbers))[:1]:
        raise InputError(
            f"An edge's {key!r} is {str(values[at])[:60]!r}, not a number. Choose another with "
            "weight= (--weight), or give missing='zero' (--missing zero) for NA."
        )
    if np.isnan(numbers).any():
        notes.append("Read missing weights as 0.")
    return narrowed(np.nan_to_num(numbers))


def _weight_key(keys: list[str], asked: str | None, notes: list[str]) -> str | None:
    if asked and asked != "none" and asked not in keys:
        raise InputError(
            f"No edge has the attribute {asked!r}. They have: {listed(keys) or 'none'}."
        )
    if asked:
        return None if asked == "none" else asked
    likely = [key for key in keys if str(key).lower() == "weight"]
    likely = likely or [key for key in keys if words.means(words.WEIGHT, str(key))]
    if len(likely) > 1:
        raise InputError(f"Which is the weight: {listed(likely)}? Give weight= (--weight).")
    if likely and likely[0] != "weight":
        notes.append(f"Took the edges' {likely[0]!r} as their weight.")
    if not likely and (unused := [key for key in keys if key not in _DRAWING]):
        notes.append(f"Did not use the edges' {listed(unused)}; weight= (--weight) would.")
    return likely[0] if likely else None
