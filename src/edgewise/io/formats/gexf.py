"""GEXF, Gephi's format. A dynamic graph is read as the sum of its edges."""

import io
import re

from edgewise.convert import Parts
from edgewise.io.graphs import check_xml, from_networkx, graph_parts
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, parsing

SUFFIXES = (".gexf",)

_NAMESPACE = re.compile(
    rb"""(?<=["'])https?://(?:www\.)?gexf\.net/1\.\d(?:draft)?(?=(?:/viz)?["'])"""
)


def recognises(source: Source) -> bool:
    return source.opening.startswith("<") and "<gexf" in source.opening


def parse(source: Source, options: ReadOptions) -> Parts:
    import networkx as nx

    check_xml(source)
    # Files spell the namespace in many ways, of which networkx knows a few.
    data = _NAMESPACE.sub(b"http://www.gexf.net/1.2draft", source.data.lstrip())
    with parsing("GEXF"):
        graph = nx.read_gexf(io.BytesIO(data))
    return graph_parts(from_networkx(graph), options, options.kind)
