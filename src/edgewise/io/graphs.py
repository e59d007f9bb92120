"""What GML, GraphML and GEXF share: networkx parses them, and its graph becomes a network."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from edgewise.convert import Parts, from_graph
from edgewise.errors import InputError
from edgewise.io import vocabulary as words
from edgewise.io.cells import narrowed, to_numbers
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source
from edgewise.io.table import listed

_DRAWING = {"id", "key", "networkx_key", "label", "start", "end", "size", "width", "r", "g", "b"}


def check_xml(source: Source) -> None:
    """Entities are how a small XML file expands without bound; no graph format needs them."""
    if b"<!ENTITY" in source.data.replace(b"\0", b""):
        raise InputError(
            "The file defines XML entities, which can expand without bound; the limit is none. "
            "Remove its DOCTYPE."
        )


def graph_parts(graph: Any, options: ReadOptions, *, named: bool = True) -> Parts:
    """Every edge of the file is a link of its own, so parallel edges are summed."""
    defaults = graph.graph.get("node_default", {})
    defaults = defaults if isinstance(defaults, Mapping) else {}
    labels = [{**defaults, **label} for _, label in graph.nodes(data=True)]
    index = {node: k for k, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    notes: list[str] = []
    weights = _weights(graph, [edge[2] for edge in edges], options, notes)
    links = [(index[u], index[v], w) for (u, v, _), w in zip(edges, weights, strict=True)]
    names = _names(list(graph), labels)
    kind = options.kind if named else "directed"
    parts = from_graph(names, labels, links, graph.is_directed(), kind)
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


def _weights(
    graph: Any, edges: list[dict[str, Any]], options: ReadOptions, notes: list[str]
) -> list[Any]:
    defaults = graph.graph.get("edge_default")
    defaults = defaults if isinstance(defaults, Mapping) else {}
    key = _weight_key([defaults, *edges], options.weight, notes)
    if key is None:
        return [1] * len(edges)
    values = [edge.get(key, defaults.get(key, 1)) for edge in edges]
    if all(type(value) is int and abs(value) < 2**63 for value in values):
        return values
    numbers = to_numbers([str(value).strip() for value in values], ".", None)
    for at in np.flatnonzero(np.isinf(numbers) if options.missing else ~np.isfinite(numbers))[:1]:
        raise InputError(
            f"An edge's {key!r} is {str(values[at])[:60]!r}, not a number. Choose another with "
            "weight= (--weight), or give missing='zero' (--missing zero) for NA."
        )
    if np.isnan(numbers).any():
        notes.append("Read missing weights as 0.")
    return narrowed(np.nan_to_num(numbers)).tolist()


def _weight_key(edges: list[Mapping[str, Any]], asked: str | None, notes: list[str]) -> str | None:
    keys = list(dict.fromkeys(key for edge in edges for key in edge))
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
