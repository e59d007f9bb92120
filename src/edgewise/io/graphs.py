"""What GML, GraphML and GEXF share: from nodes and edges with attributes to a network."""

import re
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple
from xml.parsers import expat

import numpy as np

from edgewise.convert import Parts, from_graph
from edgewise.errors import Doubt, InputError, caution
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, parsing
from edgewise.notes import Note, option
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import as_weights, to_numbers
from edgewise.tables.table import Names, listed

MIXED = Note("mixed_edges", "Read each undirected edge as two links, since others are directed.")
_DRAWING = {"id", "key", "networkx_key", "label", "graphics", "viz", "size", "r", "g", "b"}
_TYPES: dict[str, Callable[[str], Any]] = {
    "boolean": lambda text: text.strip().lower() in ("true", "1"),
    **dict.fromkeys(("int", "integer", "long", "short", "byte", "biginteger"), int),
    **dict.fromkeys(("float", "double", "bigdecimal"), float),
}


class Attribute(NamedTuple):
    """An attribute that an XML file declares for its nodes, its edges or all."""

    name: str
    domain: str
    type: str = "string"

    def value(self, text: str) -> Any:
        convert = _TYPES.get(self.type)
        return text if convert is None else convert(text) if text.strip() else None


def opens_xml(source: Source, root: str) -> bool:
    return source.opening.startswith("<") and bool(re.search(rf"<(\w+:)?{root}\b", source.opening))


def stream_xml(
    source: Source,
    what: str,
    start: Callable[[str, dict[str, str]], None],
    end: Callable[[str, str], None],
) -> None:
    """Pass on each tag, without its prefix. A tree would cost a kilobyte for each edge."""
    if b"<!ENTITY" in source.data.replace(b"\0", b""):
        raise InputError(
            "The file defines XML entities, which can expand without bound; the limit is none. "
            "Remove its DOCTYPE."
        )
    parser = expat.ParserCreate(source.encoding)
    text: list[str] = []

    def opened(tag: str, given: dict[str, str]) -> None:
        text.clear()
        start(tag.rpartition(":")[2], given)

    parser.StartElementHandler, parser.CharacterDataHandler = opened, text.append
    parser.EndElementHandler = lambda tag: end(tag.rpartition(":")[2], "".join(text))
    with parsing(what):
        parser.Parse(source.data.lstrip(), True)


class GraphBuilder:
    """Nodes and edges as a file lists them. Each edge is a link, so parallel ones are summed."""

    def __init__(self) -> None:
        self.index: dict[Any, int] = {}
        self.nodes: list[dict[str, Any]] = []
        self.listed: set[Any] = set()
        self.ends, self.directed = array("q"), array("b")
        self.edges: dict[str, list[Any]] = {}
        """For each edge attribute, the edges' values or None."""
        self.defaults: dict[Attribute, Any] = {}
        self.about: dict[str, Any] = {}
        self.owners: list[dict[str, Any] | None] = []
        """Whose data come next: an open graph's or node's attributes, or None for an edge."""
        self.is_directed: bool | None = None

    def node(self, name: Any) -> int:
        place = self.index.setdefault(name, len(self.index))
        if place == len(self.nodes):
            self.nodes.append({})
        return place

    def list_node(self, name: Any) -> dict[str, Any]:
        """The attributes of a node that the file lists, rather than only links to."""
        self.listed.add(name)
        return self.nodes[self.node(name)]

    def open_graph(self, directed: bool) -> None:
        if self.is_directed is not None and not self.owners:
            raise InputError("The file holds several graphs. Save each in a file of its own.")
        self.is_directed = self.is_directed if self.owners else directed
        self.owners.append(self.about)

    def open_node(self, name: Any) -> None:
        self.owners.append(self.list_node(name))

    def open_edge(self, source: Any, target: Any, directed: Any) -> None:
        self.ends.extend((self.node(source), self.node(target)))
        self.directed.append(bool(self.is_directed if directed is None else directed))
        self.owners.append(None)

    def store(self, name: str, value: Any) -> None:
        if (owner := self.owners[-1]) is not None:
            owner[name] = value
            return
        values = self.edges.setdefault(name, [])
        values += [None] * (len(self.directed) - len(values))
        values[-1] = value

    def parts(self, options: ReadOptions, kind: str | None) -> Parts:
        if self.is_directed is None:
            raise InputError("The file holds no <graph>.")
        for attribute, default in self.defaults.items():
            for node in self.nodes if attribute.domain in ("node", "all") else ():
                node.setdefault(attribute.name, default)
        defaults = {x.name: v for x, v in self.defaults.items() if x.domain in ("edge", "all")}
        ends, directed = np.array(self.ends).reshape(-1, 2), np.array(self.directed, bool)
        notes: list[Note] = []
        if self.listed and (strangers := Names(x for x in self.index if x not in self.listed)):
            text = "Added nodes that the links name, but the list of nodes does not: {names}."
            notes.append(caution("strangers", text, names=strangers))
        weights = None
        if key := _weight_key(list(self.edges | defaults), options.weight, notes):
            values = self.edges.get(key, [])
            values = values + [None] * (len(ends) - len(values))
            values = [defaults.get(key) if value is None else value for value in values]
            weights = _weights(values, key, options, notes)
        one_way = bool(directed.any()) if len(ends) else self.is_directed
        if one_way and not directed.all():
            notes.append(MIXED)
            back = ~directed & (ends[:, 0] != ends[:, 1])
            ends = np.concatenate([ends, ends[back, ::-1]])
            weights = None if weights is None else np.concatenate([weights, weights[back]])
        names = _names(list(self.index), self.nodes)
        parts = from_graph(names, self.nodes, ends, weights, one_way, kind)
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


def _weights(values: list[Any], key: str, options: ReadOptions, notes: list[Note]) -> np.ndarray:
    if absent := values.count(None):
        text = "Gave the weight 1 to {edges:# edge} with no {name!r}."
        notes.append(caution("weights_assumed", text, edges=absent, name=key))
        values = [1 if value is None else value for value in values]
    if all(type(value) is int and abs(value) < 2**63 for value in values):
        return np.array(values, np.int64)
    cells, zero = [str(value).strip() for value in values], options.missing_is("zero")
    return as_weights(to_numbers(cells), lambda i: (cells[i], f"an edge's {key!r}"), zero, notes)


def _weight_key(keys: list[str], asked: str | None, notes: list[Note]) -> str | None:
    if asked and asked != "none" and asked not in keys:
        raise InputError(
            f"No edge has the attribute {asked!r}. They have: {listed(keys) or 'none'}."
        )
    if asked:
        return None if asked == "none" else asked
    likely = [key for key in keys if str(key).lower() == "weight"]
    likely = likely or [key for key in keys if words.means(words.WEIGHT, str(key))]
    if len(likely) > 1:
        ways = ({"weight": key} for key in (*likely, "none"))
        raise Doubt(f"Each of the edges' {listed(likely)} could be the weight.", *ways, ask=True)
    if likely and likely[0] != "weight":
        text, guessed = "Took the edges' {name!r} as their weight.", likely[0].lower() != "weight"
        notes.append(Note("weight", text, warning=guessed, name=likely[0]))
    if not likely and (unused := [key for key in keys if key not in _DRAWING]):
        text = "Did not use the edges' {names}; {how} would."
        notes.append(caution("unused", text, names=Names(unused), how=option("weight")))
    return likely[0] if likely else None
