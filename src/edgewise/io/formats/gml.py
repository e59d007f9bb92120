"""GML, the Graph Modelling Language."""

import re

from edgewise.convert import Parts
from edgewise.io.graphs import from_networkx, graph_parts
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, parsing

SUFFIXES = (".gml",)

_GRAPH = re.compile(r"^[ \t]*graph\s*\[", re.M)
_BARE_EXPONENT = re.compile(r'("[^"]*")|(?<=\s)([-+]?\d+)(?=[eE][-+]?\d+\s)')


def recognises(source: Source) -> bool:
    return bool(_GRAPH.search(source.opening.replace("\r", "\n")))


def parse(source: Source, options: ReadOptions) -> Parts:
    import networkx as nx

    # networkx refuses repeated edges in all but multigraphs, and reads 1e-05 as 1.
    text = re.sub(r"(?<=\s)multigraph\s+[01](?=\s)", "", source.text)
    text = _GRAPH.sub("graph [ multigraph 1 ", text, count=1)
    text = _BARE_EXPONENT.sub(lambda found: found[1] or found[2] + ".0", text)
    with parsing("GML"):
        graph = nx.parse_gml(text, label=None)
    return graph_parts(from_networkx(graph), options, options.kind)
