"""What a file's comments say about its network: edgewise's own, KONECT's and SNAP's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

from edgewise.errors import InputError
from edgewise.io.cells import tidy
from edgewise.io.output import inert
from edgewise.io.source import MAX_NODES, check_size
from edgewise.network import Network
from edgewise.text import printable

_OWN = re.compile(r"edgewise (bipartite|undirected|directed) (\d{1,30}) (\d{1,30}) (\d{1,30})\b")
_KONECT = {"bip": "bipartite", "sym": "undirected", "asym": "directed"}


@dataclass(frozen=True)
class Declaration:
    kind: str | None = None
    shape: tuple[int, int] | None = None
    records: int | None = None
    own: bool = False
    """Whether edgewise wrote the file."""
    positional: bool = False
    """Whether the columns are source, target and weight, in that order."""
    unless_symmetric: bool = False
    """SNAP calls a file directed whenever it lists both directions."""
    row_names: list[str] | None = None
    column_names: list[str] | None = None


def declare(network: Network) -> list[str]:
    """Lines that record what a bare list of links loses: the kind, and every node in order."""
    m, n = network.shape
    lines = [f"edgewise {network.kind} {m} {n} {network.n_links} (kind rows columns links)"]
    if network.has_names:
        lines.append(" ".join(["rows:", *map(_escaped, network.row_names)]))
        if network.kind == "bipartite":
            lines.append(" ".join(["columns:", *map(_escaped, network.column_names)]))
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
    """Read whichever declaration the comments hold."""
    lines = [comment.lstrip('#%" \t').rstrip(',;" \t') for comment in comments]
    for k, line in enumerate(lines):
        if found := _OWN.match(line):
            return _own(found, lines[k + 1 : k + 3])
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


def _shape(m: str, n: str) -> tuple[int, int]:
    check_size(max(int(m), int(n)), MAX_NODES, "nodes")
    return int(m), int(n)


def _own(found: re.Match[str], lines: list[str]) -> Declaration:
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
    return Declaration(found[1], shape, int(found[4]), True, True, False, rows, columns)


def _konect(lines: list[str]) -> Declaration:
    kind = _KONECT[lines[0].split()[0]]
    counts = re.fullmatch(r"(\d{1,30})\s+(\d{1,30})\s+(\d{1,30})", "".join(lines[1:2]))
    if not counts:
        return Declaration(kind, positional=True)
    return Declaration(kind, _shape(counts[2], counts[3]), int(counts[1]), positional=True)
