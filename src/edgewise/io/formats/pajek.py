"""Pajek: one or two modes, as edges, arcs, lists or a matrix."""

import re
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from edgewise.convert import Parts, is_symmetric, summed, two_modes, undirected
from edgewise.errors import InputError
from edgewise.io.formats import Choice
from edgewise.io.graphs import MIXED
from edgewise.io.options import ReadOptions
from edgewise.io.source import MAX_NODES, Source, check_size
from edgewise.notes import Note
from edgewise.tables.cells import decimal_mark, is_number, narrowed, to_numbers

SUFFIXES = (".net", ".paj")

_VERTEX = re.compile(r'(\S+)\s*(?:"([^"]*)"|(\S+))?')
_RELATION = re.compile(r':\s*(\d+)\s*"?([^"]*)')
_LINKS = ("edges", "arcs", "edgeslist", "arcslist", "matrix")


@dataclass
class _Section:
    name: str
    heading: list[str]
    line: int
    lines: list[tuple[int, str]] = field(default_factory=list)


def recognises(source: Source) -> bool:
    opening = source.opening
    return "*" in opening and bool(re.search(r"(^|[\r\n])[ \t]*\*vertices\s+\d", opening))


def parse(source: Source, options: ReadOptions) -> Choice:
    options.refuse_weight()
    sections, extras = _sections(source.text, options.decimal)
    if [section.name for section in sections].count("vertices") != 1:
        raise InputError("A Pajek file must hold one network, with one *Vertices line.")
    vertices = next(section for section in sections if section.name == "vertices")
    read = partial(_network, vertices, extras)
    relations = _relations([section for section in sections if section.name in _LINKS])
    return Choice("relation", "relation", {k: partial(read, x) for k, x in relations.items()})


def _relations(sections: list[_Section]) -> dict[str, list[_Section]]:
    """A section's heading gives its relation, as in ``*Arcs :2 "likes"``, unless a line does."""
    names: dict[str, str] = {}
    found: dict[str, dict[int, _Section]] = {}
    for section in sections:
        heading = _RELATION.match(" ".join(section.heading))
        if heading and heading[2].strip():
            names[heading[1]] = heading[2].strip()
        for number, line in section.lines:
            own, colon, rest = line.partition(":")
            if not (colon and own.isdecimal()):
                own, rest = heading[1] if heading else "1", line
            parts = found.setdefault(own, {})
            if section.line not in parts:
                parts[section.line] = replace(section, lines=[])
            parts[section.line].lines.append((number, rest))
    numbers = sorted({*names, *found} or {"1"}, key=lambda x: (len(x), x))
    titles = [names.get(x, x) for x in numbers]
    titles = titles if len(set(titles)) == len(titles) else numbers
    return {
        title: list(found.get(x, {}).values()) for title, x in zip(titles, numbers, strict=True)
    }


def _network(
    vertices: _Section, extras: dict[str, np.ndarray], filled: list[_Section], options: ReadOptions
) -> Parts:
    size, first_mode = _sizes(vertices)
    forms = {section.name.removesuffix("list") for section in filled}
    directed = bool(forms - {"edges"})
    several = Note("sections", "Summed {sections} sections of links.", sections=len(filled))
    blocks, notes = [], [several] if len(filled) > 1 else []
    for section in filled:
        i, j, w = _links(section, size, first_mode, options.decimal)
        blocks.append((i, j, w))
        if directed and not first_mode and section.name.startswith("edges"):
            notes.append(MIXED)
            blocks.append((j[i != j], i[i != j], w[i != j]))
    i, j, w = (np.concatenate([np.empty(0, int), *(b[k] for b in blocks)]) for k in range(3))
    parts = summed(i, j, narrowed(w), (size, size), "directed" if directed else "undirected")
    symmetric = not directed or (forms == {"matrix"} and is_symmetric(parts.matrix))
    names, kind = _names(vertices, size), "undirected" if symmetric else "directed"
    attributes = {name: x for name, x in extras.items() if len(x) == size}
    parts = Parts(parts.matrix, kind, names, names, attributes, notes + parts.notes)
    if not first_mode:
        return parts
    if ((i < first_mode) == (j < first_mode)).any():
        raise InputError(f"A link stays within one mode; the first is nodes 1 to {first_mode}.")
    return two_modes(undirected(parts) if directed else parts, np.arange(size) >= first_mode)


def _sections(text: str, decimal: str | None) -> tuple[list[_Section], dict[str, np.ndarray]]:
    """The network's sections, and the partitions and vectors of a project file."""
    sections = [_Section("network", [], 0)]
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("*"):
            name, *heading = line[1:].split() or [""]
            previous = sections[-1]
            if name.lower() != "vertices" or previous.name == "network" or previous.lines:
                sections.append(_Section(name.lower(), heading, number))
        elif line and not line.startswith(("%", "#")):
            sections[-1].lines.append((number, line))
    extras = {}
    for section in sections:
        if section.name in ("partition", "vector"):
            cells = [(n, cell) for n, line in section.lines for cell in line.split()]
            extras[" ".join(section.heading) or section.name] = narrowed(_numbers(cells, decimal))
        elif section.name not in (*_LINKS, "network", "vertices", "permutation", "cluster"):
            raise InputError(
                f"Line {section.line} starts an unknown section, *{section.name[:40]}."
            )
    return sections, extras


def _sizes(vertices: _Section) -> tuple[int, int]:
    numbers = vertices.heading[:2]
    if not numbers or not all(x.isdecimal() and len(x) < 30 for x in numbers):
        raise InputError(f"Line {vertices.line} must give the number of vertices.")
    size, first_mode = [*map(int, numbers), 0][:2]
    check_size(size, MAX_NODES, "nodes")
    check_size(first_mode, size, "nodes of the first mode")
    return size, first_mode


def _names(vertices: _Section, size: int) -> np.ndarray | range:
    found = [(n, match) for n, line in vertices.lines if (match := _VERTEX.match(line))]
    if not found:
        return range(1, size + 1)
    places = _nodes([(n, match[1]) for n, match in found], size)
    if len(set(places.tolist())) < len(places):
        raise InputError("A vertex is listed twice. Is an *Edges or *Arcs line missing?")
    check_size(size, 10**6 + 100 * len(found), "nodes, and names few of them")
    names = np.arange(1, size + 1).astype(object)
    names[places] = [(match[2] or match[3] or match[1]).strip() for _, match in found]
    return names


def _nodes(cells: list[tuple[int, str]], size: int) -> np.ndarray:
    ids = np.array([int(x) if x.isdecimal() and len(x) < 18 else 0 for _, x in cells], int)
    for at in np.flatnonzero((ids < 1) | (ids > size))[:1]:
        line, cell = cells[at]
        raise InputError(f"{cell[:40]!r} on line {line} is no vertex; they run from 1 to {size}.")
    return ids - 1


def _numbers(cells: list[tuple[int, str]], decimal: str | None) -> np.ndarray:
    texts = [cell for _, cell in cells]
    values = to_numbers(texts, decimal or decimal_mark(set(texts), None))
    for at in np.flatnonzero(~np.isfinite(values))[:1]:
        raise InputError(f"{cells[at][1][:40]!r} on line {cells[at][0]} is not a number.")
    return values


def _links(
    section: _Section, size: int, first_mode: int, decimal: str | None
) -> tuple[np.ndarray, ...]:
    """Sources, targets and weights."""
    rows = [(n, line.split()) for n, line in section.lines]
    if section.name == "matrix":
        m, n = (first_mode, size - first_mode) if first_mode else (size, size)
        values = _numbers([(line, cell) for line, row in rows for cell in row], decimal)
        if len(values) != m * n:
            raise InputError(f"The matrix at line {section.line} needs {m} x {n} numbers.")
        i, j = np.nonzero(values.reshape(m, n))
        return i, j + first_mode, values[values != 0]
    if section.name.endswith("list"):
        rows = [(n, [row[0].lstrip("-"), x.lstrip("-")]) for n, row in rows for x in row[1:]]
    for line, row in rows:
        if len(row) < 2:
            raise InputError(f"Line {line} needs two vertices.")
    i, j = (_nodes([(n, row[k]) for n, row in rows], size) for k in (0, 1))
    return i, j, _numbers([(n, _weight(row)) for n, row in rows], decimal)


def _weight(row: list[str]) -> str:
    """Drawing options, such as ``c Blue``, and [times] may stand where the weight would."""
    absent = len(row) < 3 or row[2].startswith("[") or (len(row) > 3 and not is_number(row[2]))
    return "1" if absent else row[2]
