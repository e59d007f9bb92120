"""JSON: lists of records or of rows, and the node-link form of networkx, D3 and Cytoscape."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from edgewise.convert import Parts
from edgewise.errors import Doubt, InputError
from edgewise.io.formats import Choice, Content, distinct
from edgewise.io.graphs import GraphBuilder
from edgewise.io.options import ReadOptions
from edgewise.io.sheet import Sheet
from edgewise.io.source import MAX_CELLS, Source, check_size, once, parsing
from edgewise.tables.cells import spell_all
from edgewise.tables.table import Column, Table

SUFFIXES = (".json", ".jsonl", ".ndjson", ".cyjs")

_SPACE = re.compile(r"\s*")
_WRAPPERS = ("data", "attributes")
Record = dict[str, Any]


def recognises(source: Source) -> bool:
    return bool(re.match(r'\[\s*\[|(\[\s*)?\{\s*"', source.opening))


def parse(source: Source, options: ReadOptions) -> Content:
    if graph := _graph(source):
        return _node_link(*graph, options)
    return _lists(source)


@once
def _lists(source: Source) -> Choice:
    with parsing("JSON"):
        tables = list(_tables_in(_document(source), ""))
    if not tables:
        raise InputError(
            'This JSON holds no list of records, such as [{"from": "a", "to": "b"}], and no '
            '"nodes" with "links". Save it in one of these forms, or as CSV.'
        )
    members = distinct((name, partial(lambda x, _: x, table)) for name, table in tables)
    return Choice("sheet", "list", members).with_nodes()


@once
def _document(source: Source) -> Any:
    """One value, or the list of those that stand one on each line."""
    text, decoder, values, end = source.text, json.JSONDecoder(), [], 0
    with parsing("JSON"):
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(text, start)
            values.append(value)
    return values[0] if len(values) == 1 else values


def _tables_in(value: Any, name: str) -> Iterator[tuple[str, Sheet | Table]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _tables_in(item, f"{name}/{key}" if name else key)
    elif value and _is_list_of(value, list):
        yield name or "rows", Sheet(list(map(spell_all, value)))
    elif value and _is_list_of(value, dict):
        records = list(map(_flat, value))
        header = list(dict.fromkeys(key for record in records for key in record))
        check_size(len(header) * len(records), MAX_CELLS, "cells")
        columns = [Column.of(np.fromiter((x.get(key) for x in records), object)) for key in header]
        yield name or "records", Table(columns, header, 1 + np.arange(len(records)))


def _is_list_of(value: Any, form: type) -> bool:
    return isinstance(value, list) and all(isinstance(item, form) for item in value)


def _flat(record: Record) -> Record:
    """{"plant": {"name": x}} has the column plant.name."""
    flat: Record = {}
    for key, value in record.items():
        prefix = "" if key in _WRAPPERS else f"{key}."
        inner = _flat(value) if isinstance(value, dict) else None
        flat |= {key: value} if inner is None else {prefix + k: x for k, x in inner.items()}
    return flat


@once
def _graph(source: Source) -> tuple[GraphBuilder, bool] | None:
    """The graph, if it is in node-link form; and whether it says if it is directed."""
    top = _document(source)
    if not isinstance(top, dict):
        return None
    inner = (x for x in (top, top.get("elements"), top.get("graph")) if isinstance(x, dict))
    own = next((x for x in inner if _is_list_of(x.get("nodes"), dict)), {})
    if not _is_list_of(edges := own.get("links", own.get("edges", 0)), dict):
        return None
    with parsing("node-link JSON"):
        nodes, edges = list(map(_flat, own["nodes"])), list(map(_flat, edges or ()))
        pairs = (("source", "target"), ("from", "to"))
        if not (keys := next((x for x in pairs if all(e.keys() >= {*x} for e in edges)), None)):
            return None
        ends = spell_all([edge.pop(key) for edge in edges for key in keys])
        directed = own.get("directed", top.get("directed"))
        graph = GraphBuilder()
        graph.open_graph(directed is not False)
        for name, node in zip(_ids(nodes, ends), nodes, strict=True):
            graph.list_node(name).update({k: x for k, x in node.items() if k != "id"})
        for edge, start, end in zip(edges, ends[::2], ends[1::2], strict=True):
            graph.open_edge(start, end, None)
            for key, value in edge.items():
                graph.store(key, value)
            graph.owners.pop()
    return graph, isinstance(directed, bool)


def _ids(nodes: list[Record], ends: list[str]) -> list[str]:
    """What the links call the nodes: one of their fields, or else their positions."""
    used, positions = set(ends), list(map(str, range(len(nodes))))
    fields = [key for key in ("id", "key", "name", "label") if all(key in x for x in nodes)]
    ways = [spell_all([node[key] for node in nodes]) for key in fields] + [positions]
    ids = min(ways, key=lambda way: len(used.difference(way)))
    if len(set(ids)) < len(ids):
        raise InputError("Some nodes of the JSON share an id. Give each its own.")
    if ids is positions and "id" in fields:
        for node in nodes:
            node.setdefault("name", node["id"])
    return ids


def _node_link(graph: GraphBuilder, declared: bool, options: ReadOptions) -> Parts:
    if not (declared or options.kind_as_listed):
        cause = "The JSON does not say whether its links have directions."
        raise Doubt.of_kind(cause, "undirected", "directed")
    return graph.parts(options, options.kind_as_listed)
