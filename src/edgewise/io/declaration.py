"""What a file's comments say about its network: edgewise's own, KONECT's and SNAP's."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from edgewise.convert import Parts, Surveys, from_surveyed, summed
from edgewise.errors import InputError
from edgewise.io.options import ReadOptions
from edgewise.io.output import inert
from edgewise.io.source import MAX_NODES, check_size
from edgewise.network import Network
from edgewise.tables.cells import narrowed, tidy
from edgewise.tables.table import Column, Declaration, Table
from edgewise.text import printable

_OWN = re.compile(r"edgewise (bipartite|undirected|directed) (\d{1,30}) (\d{1,30}) (\d{1,30})\b")
_KONECT = {"bip": "bipartite", "sym": "undirected", "asym": "directed"}
_FACTS: dict[str, tuple[Callable[[Any], Sequence[str]], Callable[[list[str]], Any]]] = {
    "side_names": (lambda names: names if any(names) else (), lambda x: (*x, "", "")[:2]),
    "counts": (
        lambda x: [x] * (x != "bursts"),
        lambda x: x[0] if x == ["independent"] else "bursts",
    ),
}
"""Attributes of both `Network` and `Parts` that every written format keeps, a comment for each:
how to make words of one (none if there is nothing to say), and how to get it back from them."""
_DELETE = "If you changed the file on purpose, delete the comments at its top."


@dataclass(frozen=True)
class Written:
    """What edgewise says of a file that it wrote."""

    kind: str
    shape: tuple[int, int]
    links: int
    row_names: list[str] | None
    column_names: list[str] | None
    surveys: list[str] | None
    facts: dict[str, Any]

    def restore(self, parts: Parts) -> Parts:
        """Give the names and the facts back to a matrix."""
        return replace(
            parts, row_names=self.row_names, column_names=self.column_names, **self.facts
        )

    def parts(self, columns: list[Column], options: ReadOptions, separator: str) -> Parts:
        """The network, from the columns of its list of links."""
        columns = [x.take(~columns[0].blank) for x in columns if not x.blank.all()]
        columns = columns or [Column(np.empty(0, int))] * (4 if self.surveys else 2)
        count = len(columns[0].values)
        if count != self.links or len(columns) < (4 if self.surveys else 2):
            raise InputError(
                f"The first line announces {self.links:,} links, but {count:,} follow. {_DELETE}"
            )
        i, j = map(_positions, columns, (self.row_names, self.column_names), self.shape)
        table = Table(columns, None, np.arange(count), separator=separator)
        weighted = len(columns) > 2 and not options.weight
        weights = table.numbers([2], options.decimal)[0] if weighted else np.ones(count, np.int32)
        if not np.isfinite(weights).all():
            raise InputError(f"A weight is not a number. {_DELETE}")
        if self.surveys:
            survey = _positions(columns[3], self.surveys, len(self.surveys))
            records = Surveys(tuple(self.surveys), survey, i, j, narrowed(weights))
            parts = from_surveyed(records, self.shape, self.kind)
        else:
            parts = summed(i, j, narrowed(weights), self.shape, self.kind)
        return self.restore(replace(parts, kind=self.kind))


def _positions(column: Column, names: list[str] | None, size: int) -> np.ndarray:
    places = column.numbers()
    if names is not None:
        text, place = column.as_text(), {name: k for k, name in enumerate(identifiers(names))}
        places = np.array([place.get(label, -1) for label in text.labels or ()], int)[text.values]
    if not ((places >= 0) & (places < size)).all() or narrowed(places).dtype.kind == "f":
        raise InputError(
            f"A link names a node or survey that the comments do not declare. {_DELETE}"
        )
    return narrowed(places)


def declare(network: Network, surveys: Surveys | None = None) -> list[str]:
    """Lines that record what a bare list of links loses: the kind, and every node in order."""
    m, n = network.shape
    count, what = (len(surveys.rows), "records") if surveys else (network.n_links, "links")
    lines = [f"edgewise {network.kind} {m} {n} {count} (kind rows columns {what})"]
    if network.has_names:
        lines.append(" ".join(["rows:", *map(_escaped, network.row_names)]))
        if network.kind == "bipartite":
            lines.append(" ".join(["columns:", *map(_escaped, network.column_names)]))
    if surveys:
        lines.append(" ".join(["surveys:", *map(_escaped, surveys.names)]))
    for name, (to_words, _) in _FACTS.items():
        if words := to_words(getattr(network, name)):
            lines.append(" ".join([f"{name}:", *map(_escaped, words)]))
    return lines


def _escaped(name: str) -> str:
    return quote(name, safe="", errors="surrogatepass") or "%"


def identifiers(names: Iterable[str]) -> list[str]:
    """The names, changed only as far as it takes to make them distinct and safe in any table."""
    taken: dict[str, None] = {}
    for k, name in enumerate(names):
        text = name if name.isprintable() else ascii(printable(name))[1:-1]
        text = inert(tidy(text).strip()) or "_"
        if text[0] in "#%":
            text = "'" + text
        while text in taken:
            text += f"_{k + 1}"
        taken[text] = None
    return list(taken)


def from_comments(comments: Sequence[str]) -> Declaration:
    """What KONECT's, SNAP's or SuiteSparse's comments say."""
    lines = _bare(comments)
    if lines and comments[0].startswith("%") and re.fullmatch(r"(bip|a?sym)(\s+\w+)*", lines[0]):
        return _konect(lines)
    for line in lines:
        if found := re.match(
            r"(?:kind: )?(bipartite|undirected|directed) (\w+ )?(multi)?(graph|network)",
            line.lower(),
        ):
            counts = re.search(r"Nodes: \d+\s+Edges: (\d{1,30})", "\n".join(lines))
            records = int(counts[1]) if counts else None
            return Declaration(found[1], records=records, unless_symmetric=bool(counts))
    return Declaration()


def written(comments: Sequence[str]) -> Written | None:
    """What edgewise's own comments say, if there are any."""
    lines = _bare(comments)
    for k, line in enumerate(lines):
        if found := _OWN.match(line):
            return _own(found, lines[k + 1 : k + 4 + len(_FACTS)])
    return None


def _bare(comments: Sequence[str]) -> list[str]:
    return [comment.lstrip('#%" \t').rstrip(',;" \t') for comment in comments]


def _shape(m: str, n: str) -> tuple[int, int]:
    check_size(max(int(m), int(n)), MAX_NODES, "nodes")
    return int(m), int(n)


def _own(found: re.Match[str], lines: list[str]) -> Written:
    shape = _shape(found[2], found[3])
    sides: dict[str, list[str]] = {}
    for line in lines:
        key, *names = line.split(" ")
        sides[key] = ["" if x == "%" else unquote(x, errors="replace") for x in names]
    rows = sides.get("rows:")
    columns = sides.get("columns:") if found[1] == "bipartite" else rows
    counts = [
        len(side) if side is not None else n for side, n in zip((rows, columns), shape, strict=True)
    ]
    if tuple(counts) != shape or (found[1] != "bipartite" and shape[0] != shape[1]):
        raise InputError("The comments at the top contradict each other. Delete them.")
    facts = {k: read(sides[f"{k}:"]) for k, (_, read) in _FACTS.items() if f"{k}:" in sides}
    return Written(found[1], shape, int(found[4]), rows, columns, sides.get("surveys:"), facts)


def _konect(lines: list[str]) -> Declaration:
    kind = _KONECT[lines[0].split()[0]]
    counts = re.fullmatch(r"(\d{1,30})\s+(\d{1,30})\s+(\d{1,30})", "".join(lines[1:2]))
    if not counts:
        return Declaration(kind, positional=True)
    return Declaration(kind, _shape(counts[2], counts[3]), int(counts[1]), positional=True)
