"""GML, the Graph Modelling Language."""

import re

from edgewise.convert import Parts
from edgewise.io.graphs import GraphBuilder
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, once, parsing

SUFFIXES = (".gml",)

_GRAPH = re.compile(r"^[ \t]*graph\s*\[", re.M)
_MISREAD = re.compile(
    r'"[^"]*"|(?<=[\s\[])(?:(directed|multigraph)(?=\s+[01]\b)|([-+]?\d+)(?=[eE][-+]?\d+[\s\]])'
    r"|([-+]?Inf|NaN)(?=[\s\]]))"
)


def recognises(source: Source) -> bool:
    opening = source.opening
    return "graph" in opening and bool(_GRAPH.search(opening.replace("\r", "\n")))


def _mended(found: re.Match[str]) -> str:
    """networkx reads 1e-05 as 1, knows only INF in capitals, and acts on the flags."""
    flag, mantissa, special = found.groups()
    return (
        f"said_{flag}"
        if flag
        else f"{mantissa}.0"
        if mantissa
        else (special or "").upper() or found[0]
    )


def parse(source: Source, options: ReadOptions) -> Parts:
    return _graph(source).parts(options, options.kind_as_listed)


@once
def _graph(source: Source) -> GraphBuilder:
    import networkx as nx

    text = _GRAPH.sub("graph [ multigraph 1 directed 1 ", _MISREAD.sub(_mended, source.text), 1)
    with parsing("GML"):
        parsed = nx.parse_gml(text, label=None)
    graph = GraphBuilder()
    graph.open_graph(bool(parsed.graph.get("said_directed")))
    for node, attributes in parsed.nodes(data=True):
        graph.list_node(node).update(attributes)
    for source_id, target_id, attributes in parsed.edges(data=True):
        graph.open_edge(source_id, target_id, attributes.pop("said_directed", None))
        for name, value in attributes.items():
            graph.store(name, value)
        graph.owners.pop()
    return graph
