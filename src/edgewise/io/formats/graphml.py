"""GraphML."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any, BinaryIO

import numpy as np

from edgewise.convert import Parts
from edgewise.errors import InputError
from edgewise.io.declaration import declare, identifiers, written
from edgewise.io.graphs import Attribute, GraphBuilder, opens_xml, stream_xml
from edgewise.io.lines import link_lines
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, once
from edgewise.network import Network

SUFFIXES = (".graphml",)

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Reader:
    """Collects nodes and edges from the parser's events. Nested graphs are flattened."""

    def __init__(self) -> None:
        self.graph = GraphBuilder()
        self.keys: dict[str, Attribute] = {}
        self.key = Attribute("", "")
        self.directions: list[bool] = []

    def start(self, tag: str, given: dict[str, str]) -> None:
        if tag == "edge":
            own = given.get("directed")
            directed = self.directions[-1] if own is None else own in ("true", "1")
            self.graph.open_edge(given["source"], given["target"], directed)
        elif tag == "data":
            self.key = self.keys.get(given["key"]) or Attribute(given["key"], "all")
        elif tag == "node":
            self.graph.open_node(given["id"])
        elif tag == "port":
            self.graph.owners.append({})
        elif tag == "key":
            name = "" if "yfiles.type" in given else given.get("attr.name", given["id"])
            self.key = Attribute(name, given.get("for", "all"), given.get("attr.type", "string"))
            self.keys[given["id"]] = self.key
        elif tag == "graph":
            self.directions.append(given.get("edgedefault") == "directed")
            self.graph.open_graph(self.directions[-1])
        elif tag == "hyperedge":
            raise InputError("The file has hyperedges; a link here joins two nodes.")

    def end(self, tag: str, text: str) -> None:
        if tag in ("edge", "node", "port", "graph"):
            self.graph.owners.pop()
            if tag == "graph":
                self.directions.pop()
        elif tag == "data" and self.key.name and self.graph.owners:
            self.graph.store(self.key.name, self.key.value(text))
        elif tag == "default" and self.key.name:
            self.graph.defaults[self.key] = self.key.value(text)
        elif tag == "NodeLabel" and self.graph.owners and text:
            self.graph.store("label", text)


def recognises(source: Source) -> bool:
    return opens_xml(source, "graphml")


@once
def _graph(source: Source) -> GraphBuilder:
    reader = _Reader()
    stream_xml(source, "GraphML", reader.start, reader.end)
    return reader.graph


def parse(source: Source, options: ReadOptions) -> Parts:
    graph = _graph(source)
    own = written(str(graph.about.get("edgewise", "")).split("\n"))
    two_mode = own is not None and own.kind == "bipartite"
    m, n = own.shape if own else (-1, 0)
    sides = np.array(graph.ends).reshape(-1, 2) >= m
    if not own or len(graph.nodes) != m + n * two_mode or (two_mode and (sides != [0, 1]).any()):
        return graph.parts(options, options.kind_as_listed)
    parts = graph.parts(options, "directed")
    if two_mode:
        parts.kind, parts.matrix = "bipartite", parts.matrix[:m, m:]
        added = graph.about.get("edgewise_added")
        parts.attributes = {k: x for k, x in parts.attributes.items() if k != added}
    return own.restore(parts)


def write(network: Network, file: BinaryIO, suffix: str) -> None:
    """Nodes with their attributes, then edges. Two modes are marked as networkx marks them."""
    m, n = network.shape
    two_mode = network.kind == "bipartite"
    attributes, about = dict(network.attributes), {"edgewise": "\n".join(declare(network))}
    if two_mode and "bipartite" not in attributes:
        attributes["bipartite"], about["edgewise_added"] = np.repeat([0, 1], [m, n]), "bipartite"
    ids = list(map(str, range(m + n * two_mode)))
    if network.has_names:
        ids = [_escaped(name) for name in identifiers(network.node_names)]
    keys = [_key(name, "graph", name, "string") for name in about]
    keys += [
        _key(f"a{k}", "node", name, _type(x) if x.ndim == 1 else "string")
        for k, (name, x) in enumerate(attributes.items())
    ]
    frame = ['<edge source="', '" target="', '"/>\n']
    if not network.is_binary:
        keys.append(_key("w", "edge", "weight", _type(network.weights)))
        frame[2:] = ['"><data key="w">', "</data></edge>\n"]
    top = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *keys,
        f'<graph edgedefault="{"directed" if network.kind == "directed" else "undirected"}">',
        *(f'<data key="{name}">{text}</data>' for name, text in about.items()),
    ]
    file.write("\n".join([*top, ""]).encode())
    file.writelines(_node_lines(ids, list(attributes.values())))
    file.writelines(link_lines(network, (ids[:m], ids[m:] if two_mode else ids), frame))
    file.write(b"</graph>\n</graphml>\n")


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text)).replace("\r", "&#13;")


def _key(key: str, domain: str, name: str, form: str) -> str:
    return f'<key id="{key}" for="{domain}" attr.name="{_escaped(name)}" attr.type="{form}"/>'


def _type(values: np.ndarray) -> str:
    if values.dtype.kind == "O" and values.ndim == 1:
        kinds = {type(value) for value in values} - {type(None)}
        return "long" if kinds == {int} else "double" if kinds <= {int, float} else "string"
    return {"b": "boolean", "i": "long", "u": "long", "f": "double"}.get(
        values.dtype.kind, "string"
    )


def _node_lines(ids: list[str], attributes: list[np.ndarray]) -> Iterator[bytes]:
    for start in range(0, len(ids), 2**16):
        block = slice(start, start + 2**16)
        columns = [
            [_data(f"a{k}", value) for value in values[block].tolist()]
            for k, values in enumerate(attributes)
        ]
        nodes = zip(ids[block], *columns, strict=True)
        yield "".join(f'<node id="{x[0]}">{"".join(x[1:])}</node>\n' for x in nodes).encode()


def _data(key: str, value: Any) -> str:
    if value is None:
        return ""
    text = str(value).lower() if isinstance(value, int | float) else _escaped(str(value))
    return f'<data key="{key}">{text}</data>'
