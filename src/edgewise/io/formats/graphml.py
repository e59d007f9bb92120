"""GraphML, streamed: a tree of elements would cost a kilobyte or more for each edge."""

import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import replace
from html import escape
from typing import Any, BinaryIO, NamedTuple
from xml.parsers import expat

import numpy as np

from edgewise.convert import Parts
from edgewise.errors import InputError
from edgewise.io.declaration import declare, from_comments, identifiers
from edgewise.io.graphs import Graph, check_xml, graph_parts
from edgewise.io.lines import link_lines
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, parsing
from edgewise.network import Network

SUFFIXES = (".graphml",)

_TYPES: dict[str, Callable[[str], Any]] = {
    "boolean": lambda text: text.strip().lower() in ("true", "1"),
    "int": int,
    "integer": int,
    "long": int,
    "float": float,
    "double": float,
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Key(NamedTuple):
    name: str
    domain: str
    convert: Callable[[str], Any]


class _Reader:
    """Collects nodes and edges from the parser's events. Nested graphs are flattened."""

    def __init__(self) -> None:
        self.keys: dict[str, _Key] = {}
        self.defaults: dict[_Key, Any] = {}
        self.index: dict[str, int] = {}
        self.nodes: list[dict[str, Any]] = []
        self.ends, self.directed = array("q"), array("b")
        self.edges: dict[str, list[Any]] = {}
        self.about: dict[str, Any] = {}
        self.owners: list[dict[str, Any] | None] = []
        """Whose data come next: an open graph's or node's attributes, or None for an edge."""
        self.directions: list[bool] = []
        self.is_directed: bool | None = None
        self.key = _Key("", "", str)
        self.text: list[str] = []

    def node(self, name: str) -> int:
        place = self.index.setdefault(name, len(self.index))
        if place == len(self.nodes):
            self.nodes.append({})
        return place

    def start(self, tag: str, given: dict[str, str]) -> None:
        self.text.clear()
        if tag == "edge":
            self.ends.extend((self.node(given["source"]), self.node(given["target"])))
            own = given.get("directed")
            self.directed.append(self.directions[-1] if own is None else own in ("true", "1"))
            self.owners.append(None)
        elif tag == "data":
            self.key = self.keys.get(given["key"]) or _Key(given["key"], "all", str)
        elif tag == "node":
            self.owners.append(self.nodes[self.node(given["id"])])
        elif tag == "key":
            name = "" if "yfiles.type" in given else given.get("attr.name", given["id"])
            convert = _TYPES.get(given.get("attr.type", ""), str)
            self.key = self.keys[given["id"]] = _Key(name, given.get("for", "all"), convert)
        elif tag == "graph":
            if self.is_directed is not None and not self.owners:
                raise InputError("The file holds several graphs. Save each in a file of its own.")
            self.directions.append(given.get("edgedefault") == "directed")
            self.is_directed = self.directions[0]
            self.owners.append(self.about)
        elif tag == "hyperedge":
            raise InputError("The file has hyperedges; a link here joins two nodes.")

    def end(self, tag: str) -> None:
        if tag in ("edge", "node", "graph"):
            self.owners.pop()
            if tag == "graph":
                self.directions.pop()
        elif tag == "data" and self.key.name and self.owners:
            self.store(self.key.name, self.value())
        elif tag == "default" and self.key.name:
            self.defaults[self.key] = self.value()
        elif tag == "y:NodeLabel" and self.owners and self.text:
            self.store("label", "".join(self.text))

    def value(self) -> Any:
        text = "".join(self.text)
        return self.key.convert(text) if text or self.key.convert is str else None

    def store(self, name: str, value: Any) -> None:
        if (owner := self.owners[-1]) is not None:
            owner[name] = value
            return
        values = self.edges.setdefault(name, [])
        values += [None] * (len(self.directed) - len(values))
        values[-1] = value

    def graph(self) -> tuple[Graph, list[str]]:
        for values in self.edges.values():
            values += [None] * (len(self.directed) - len(values))
        for key, default in self.defaults.items():
            if key.domain in ("edge", "all"):
                values = self.edges.get(key.name, [None] * len(self.directed))
                self.edges[key.name] = [default if value is None else value for value in values]
            for node in self.nodes if key.domain in ("node", "all") else ():
                node.setdefault(key.name, default)
        ends, directed = np.array(self.ends).reshape(-1, 2), np.array(self.directed, bool)
        one_way = bool(directed.any()) if len(directed) else bool(self.is_directed)
        notes = []
        if one_way and not directed.all():
            notes.append("Read each undirected edge as two links, since others are directed.")
            back = np.flatnonzero(~directed & (ends[:, 0] != ends[:, 1]))
            ends = np.concatenate([ends, ends[back, ::-1]])
            for values in self.edges.values():
                values += [values[k] for k in back]
        return Graph(list(self.index), self.nodes, ends, self.edges, one_way), notes


def recognises(source: Source) -> bool:
    return source.opening.startswith("<") and "<graphml" in source.opening


def parse(source: Source, options: ReadOptions) -> Parts:
    check_xml(source)
    reader, parser = _Reader(), expat.ParserCreate(source.encoding)
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler = reader.text.append
    with parsing("GraphML"):
        parser.Parse(source.data.lstrip(), True)
    if reader.is_directed is None:
        raise InputError("The file holds no <graph>.")
    graph, notes = reader.graph()
    declared = from_comments(str(reader.about.get("edgewise", "")).split("\n"))
    two_mode = declared.kind == "bipartite"
    m, n = declared.shape or (-1, 0)
    crossing = not two_mode or ((graph.ends[:, 0] < m) & (graph.ends[:, 1] >= m)).all()
    if not declared.own or len(graph.ids) != m + n * two_mode or not crossing:
        parts = graph_parts(graph, options, options.kind)
        return replace(parts, notes=notes + parts.notes)
    parts = graph_parts(replace(graph, directed=graph.directed or two_mode), options, "directed")
    parts.row_names, parts.column_names = declared.row_names, declared.column_names
    if two_mode:
        parts.kind, parts.matrix = "bipartite", parts.matrix[:m, m:]
        added = reader.about.get("edgewise_added")
        parts.attributes = {k: x for k, x in parts.attributes.items() if k != added}
    return parts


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
