"""GEXF, Gephi's format. A dynamic graph is read as the sum of its edges and their weights."""

from edgewise.convert import Parts
from edgewise.errors import caution
from edgewise.io.graphs import Attribute, GraphBuilder, opens_xml, stream_xml
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source
from edgewise.notes import Note

SUFFIXES = (".gexf",)


class _Reader:
    """Collects nodes and edges from the parser's events. Nested nodes are flattened."""

    def __init__(self) -> None:
        self.graph = GraphBuilder()
        self.attributes: dict[tuple[str, str], Attribute] = {}
        self.domain = "node"
        self.declared = Attribute("", "")
        self.seen: set[str] = set()
        """The attributes that the open node or edge has given a value to."""
        self.changing: dict[str, Note] = {}

    def start(self, tag: str, given: dict[str, str]) -> None:
        graph = self.graph
        if tag == "edge":
            own = given.get("type")
            graph.open_edge(given["source"], given["target"], own and own == "directed")
            self.seen.clear()
            if "weight" in given:
                graph.store("weight", given["weight"])
        elif tag == "node":
            graph.open_node(given["id"])
            self.seen.clear()
            if "label" in given:
                graph.store("label", given["label"])
        elif tag == "attvalue" and graph.owners:
            self.attvalue(given.get("for") or given["id"], given.get("value", ""))
        elif tag == "attributes":
            self.domain = given.get("class", "node")
        elif tag == "attribute":
            name = given.get("title", given["id"])
            name = "weight" if self.domain == "edge" and name.lower() == "weight" else name
            self.declared = Attribute(name, self.domain, given.get("type", "string"))
            self.attributes[self.domain, given["id"]] = self.declared
        elif tag == "graph":
            graph.open_graph(given.get("defaultedgetype") == "directed")

    def attvalue(self, key: str, text: str) -> None:
        """An attribute that changes over time has several values."""
        domain = "edge" if self.graph.owners[-1] is None else "node"
        attribute = self.attributes.get((domain, key)) or Attribute(key, domain)
        name, value = attribute.name, attribute.value(text)
        if name in self.seen and (domain, name) == ("edge", "weight"):
            value = float(text) + float(self.graph.edges[name][-1])
            said = "Summed the weights that an edge has at different times."
            self.changing[name] = caution("times_summed", said)
        elif name in self.seen:
            said = "Took the last value of {name!r}, which changes over time."
            self.changing[name] = caution("last_value", said, name=name)
        self.seen.add(name)
        self.graph.store(name, value)

    def end(self, tag: str, text: str) -> None:
        if tag in ("edge", "node", "graph"):
            self.graph.owners.pop()
        elif tag == "default":
            self.graph.defaults[self.declared] = self.declared.value(text)


def recognises(source: Source) -> bool:
    return opens_xml(source, "gexf")


def parse(source: Source, options: ReadOptions) -> Parts:
    reader = _Reader()
    stream_xml(source, "GEXF", reader.start, reader.end)
    weights = reader.graph.edges.get("weight")
    if weights and not any(x.name == "weight" for x in reader.graph.defaults):
        reader.graph.defaults[Attribute("weight", "edge")] = 1
    parts = reader.graph.parts(options, options.kind_as_listed)
    parts.notes += reader.changing.values()
    return parts
