"""UCINET's DL: matrices, halves, edge lists and node lists, of one or two modes."""

import re
from functools import partial

import numpy as np

from edgewise.convert import Parts, is_symmetric, summed
from edgewise.errors import InputError
from edgewise.io.formats import Choice
from edgewise.io.options import ReadOptions
from edgewise.io.source import MAX_NODES, Source, check_size
from edgewise.tables.cells import narrowed, to_numbers

SUFFIXES = (".dl",)

_TOKEN = re.compile(r'"([^"\n]*)"|([^\s,"]+)')
_SECTION = re.compile(
    r"\b(row|col|column|level|matrix|)\s*labels\s*(?::|(embedded):?)|\b(?=format\s*=|n[rcm]?\s*=)",
    re.I,
)
_FORMAT = re.compile(
    r"\b(full|upper|lower|edgelist|nodelist|block|edgearray|ranked)\w*|\b[en]l[12]b?|\b[ul]h\b"
)
_SHORT = {"el": "edgelist", "nl": "nodelist", "uh": "upperhalf", "lh": "lowerhalf"}
_SIDES = {"row": [0], "col": [1], "column": [1], "": [0, 1], "level": [2], "matrix": [2]}
Rows = list[list[str]]


def recognises(source: Source) -> bool:
    return bool(re.match(r"dl[\s,]+(n[rcm]?[\s=]+\d|format\b)", source.opening))


def parse(source: Source, options: ReadOptions) -> Choice:
    options.refuse_weight()
    head, *body = re.split(r"\bdata\s*:", source.text, maxsplit=1, flags=re.I)
    if not body:
        raise InputError("A DL file needs a line 'DATA:' before its numbers.")
    header = _Header(head)
    blocks = [[x for x in map(_tokens, text.split("\n")) if x] for text in _blocks(body[0])]
    if not header.listed:
        cells = [cell for block in blocks for row in block for cell in row]
        size = len(cells) // header.count
        blocks = [[cells[k * size : (k + 1) * size]] for k in range(header.count)]
        blocks[-1][0] += cells[header.count * size :]
    elif len(blocks := [block for block in blocks if block] or [[]]) != header.count:
        raise InputError(f"The file announces {header.count} matrices, and holds {len(blocks)}.")
    names = header.labels[2] if len(set(header.labels[2])) == header.count else []
    names = names or [str(k + 1) for k in range(header.count)]
    read = partial(_relation, header, blocks)
    return Choice("relation", "relation", {x: partial(read, k) for k, x in enumerate(names)})


def _blocks(text: str) -> list[str]:
    return re.split(r"(?m)^[ \t]*[!|][ \t]*$", text)


def _tokens(text: str) -> list[str]:
    return [(quoted or bare).strip() for quoted, bare in _TOKEN.findall(text)]


class _Header:
    def __init__(self, text: str) -> None:
        self.labels: list[list[str]] = [[], [], []]
        """Of the rows, the columns and the matrices."""
        self.embedded: set[int] = set()
        settings, *sections = _SECTION.split(text)
        for which, embedded, content in zip(*(sections[k::3] for k in range(3)), strict=True):
            if which is None or embedded:
                settings += " " + content
            for side in _SIDES[which.lower()] if which is not None else ():
                self.embedded |= {side} if embedded else set()
                self.labels[side] = self.labels[side] if embedded else _tokens(content)
        settings = settings.lower()
        sizes = {k: int(n) for k, n in re.findall(r"\b(n[rcm]?)[\s=,]+(\d{1,30})", settings)}
        if not ("n" in sizes or {"nr", "nc"} <= sizes.keys()) or not all(sizes.values()):
            raise InputError("A DL file must give N, or NR and NC, above 0.")
        self.shape = sizes.get("nr") or sizes["n"], sizes.get("nc") or sizes["n"]
        check_size(max(self.shape), MAX_NODES, "nodes")
        self.count = sizes.get("nm", 1)
        check_size(self.count, 10**5, "matrices")
        said = found[0] if (found := _FORMAT.search(settings)) else "full"
        self.format: str = _SHORT.get(said[:2], said[:2]) + said[2:]
        if self.format.startswith(("block", "edgearray", "ranked")):
            raise InputError(f"The DL format {self.format} is not read. Export a full matrix.")
        self.listed, self.diagonal = self.format[0] in "en", "absent" not in settings
        same = self.labels[0] == self.labels[1] != [] and len(set(self.shape)) == 1
        self.two_mode = self.format.endswith("2") or ("n" not in sizes and not same)
        apart = all(self.labels[:2]) and set(self.labels[0]).isdisjoint(self.labels[1])
        self.two_mode |= len(set(self.shape)) > 1 or apart
        for labels, size in zip(self.labels, self.shape, strict=False):
            if len(labels) > size:
                raise InputError(f"There are {len(labels)} labels for {size} nodes.")


def _relation(header: _Header, blocks: list[Rows], k: int, options: ReadOptions) -> Parts:
    known = [list(side) for side in header.labels[:2]]
    if not header.two_mode:
        known = [known[0] or known[1]] * 2
    if header.listed:  # every relation has the nodes of all
        i, j, cells = [_from_lists(header, block, known) for block in blocks][k]
    else:
        i, j, cells = _from_matrix(header, blocks[k][0], known)
    weights = to_numbers(cells)
    for at in np.flatnonzero(~np.isfinite(weights))[:1]:
        raise InputError(f"{cells[at][:40]!r} among the data is not a number.")
    half, linked = header.format.startswith(("upper", "lower")), weights != 0
    kind = "bipartite" if header.two_mode else "undirected" if half else "directed"
    parts = summed(i[linked], j[linked], narrowed(weights[linked]), header.shape, kind)
    parts.kind = "undirected" if kind == "directed" and is_symmetric(parts.matrix) else kind
    parts.row_names, parts.column_names = (
        [*side, *range(len(side) + 1, size + 1)] if side else range(1, size + 1)
        for side, size in zip(known, header.shape, strict=True)
    )
    return parts


def _from_matrix(
    header: _Header, cells: list[str], known: Rows
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    m, n = header.shape
    check_size(m * n, 4 * len(cells) + 4, "cells, more than it holds")
    given = np.ones((m, n), bool)
    given = {"upper": np.triu, "lower": np.tril}.get(header.format[:5], np.array)(given)
    if not header.diagonal:
        np.fill_diagonal(given, False)
    by_row, by_column = 0 in header.embedded, 1 in header.embedded
    if len(cells) != (needed := given.sum() + m * by_row + n * by_column):
        raise InputError(f"A matrix needs {needed:,} entries, but {len(cells):,} are given.")
    if by_column:
        known[1][:], cells = cells[:n], cells[n:]
    if by_row:
        starts = np.cumsum(given.sum(axis=1) + 1) - given.sum(axis=1) - 1
        known[0][:] = [cells[k] for k in starts]
        cells = np.delete(np.array(cells, object), starts).tolist()
    i, j = np.nonzero(given)
    return i, j, cells


def _from_lists(
    header: _Header, rows: Rows, known: Rows
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    if header.format == "nodelist1b":
        rows = [[str(k), *row[1:]] for k, row in enumerate(rows, 1)]
    if header.format[0] == "n":
        rows = [pair for row in rows for pair in [[row[0], x] for x in row[1:]] or [row]]
    places = [{name.upper(): k for k, name in enumerate(side)} for side in known]
    places = places if header.two_mode else [places[0]] * 2

    def node(name: str, side: int) -> int:
        if not (side in header.embedded or (name.upper() in places[side] and not name.isdecimal())):
            place = int(name) - 1 if name.isdecimal() and len(name) < 18 else -1
        elif (place := places[side].setdefault(name.upper(), len(known[side]))) == len(known[side]):
            known[side].append(name)
        if not 0 <= place < header.shape[side]:
            raise InputError(f"{name[:40]!r} is none of the {header.shape[side]} nodes announced.")
        return place

    ends = [[node(name, side) for side, name in enumerate(row[:2])] for row in rows]
    i, j = np.array([pair for pair in ends if len(pair) == 2], int).reshape(-1, 2).T
    return i, j, [row[2] if len(row) > 2 else "1" for row in rows if len(row) > 1]
