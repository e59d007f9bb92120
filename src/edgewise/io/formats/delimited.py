"""Delimited text: matrices, edge lists and field records, KONECT and SNAP among them."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from edgewise.convert import Parts
from edgewise.errors import InputError
from edgewise.io.declaration import declare, from_comments, identifiers
from edgewise.io.lines import link_lines
from edgewise.io.links import Links, from_links
from edgewise.io.options import ReadOptions
from edgewise.io.source import NOT_TEXT, Source, parsing
from edgewise.io.table import HEAD_ROWS, Fields, Request, Table
from edgewise.network import Network

SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".edges", ".edgelist", ".el")
BULK_BYTES = 2**20
"""From this size on, a list of links is worth the start-up of the compiled scanner."""

_CANDIDATES = "\t;|,"
_COMMENT = re.compile(r'\s*(?:[#%]+(?: |$)|##|%%|//\s|```)|"# ')
_SPACED_DECIMALS = r"\d,\d+ +-?\d+(,\d+)?( |$)|^[^ ,]+ [^ ,]+ \d+,\d+$"
_DICT = re.compile(r"(?<=\s)\{(?:'.*)?\}\s*$")
_QUOTED = re.compile(r'"[^"]*"')


def recognises(source: Source) -> bool:
    return bool(re.match(r"% *(bip|a?sym)\b|# edgewise ", source.opening))


def parse(source: Source, options: ReadOptions) -> Table | Parts:
    data = source.utf8
    if b"\0" in data[:8192]:
        raise InputError(NOT_TEXT)
    if re.match(rb"\d+::\d+\b", data):  # MovieLens
        data = data.replace(b"::", b"\t")
    end = len(data)
    if end > BULK_BYTES:
        wide = data.find(b"\n", max(_line_start(data, 50), 2**20)) + 1 or end
        end = min(_line_start(data, HEAD_ROWS), wide)
    lines = data[:end].decode().split("\n")
    separator = options.separator
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0], re.I):
        separator, lines[0] = separator or stated[1], ""
    table = _table(lines, separator or _separator(lines))
    if end < len(data):
        table.bulk = _LongText(data, table.separator or " ")
    declared = from_comments(table.comments)
    if declared.own:
        table.header = not table.comments[-1].startswith(("# row\t", "# source\t"))
    if declared.own and declared.records == 0 and len(table.rows) <= 1:
        return from_links(Links(np.empty(0, int), np.empty(0, int), None, None), None, declared)
    return table


def _line_start(data: bytes, skipped: int) -> int:
    at = 0
    for _ in range(skipped):
        at = data.find(b"\n", at) + 1
        if not at:
            return len(data)
    return at


def _separator(lines: list[str]) -> str:
    """Sniff the lines of the usual make, so that titles have no say. No mark means spaces."""
    data = [line for line in lines[:HEAD_ROWS] if line.strip() and not _COMMENT.match(line)]
    data = [_QUOTED.sub("_", _without_dict(line))[:20_000].strip(" ") for line in data[:200]]
    makes = [frozenset(_CANDIDATES).intersection(line.rstrip("\t")) for line in data]
    counts = Counter(makes)
    usual = max(counts, key=lambda make: (counts[make], len(make)), default=None)
    if not usual:
        return " "
    sample = [line for line, make in zip(data, makes, strict=True) if make == usual]
    # A header is free of the names' punctuation. A comma before a space there is a title's.
    above = data[max(makes.index(usual) - 1, 0)].replace(", ", " ")
    agreed = [mark for mark in usual if above.count(mark) == sample[-1].count(mark)]
    allowed = "".join(agreed if set(agreed) == set(above) & usual and agreed else usual)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_CANDIDATES)
    marks = re.sub(f"[^{allowed}]+", "_", sample[-1].rstrip("\t"))[:2000]
    with parsing("delimited text (give separator=, --separator)"):
        separator = sniffer.sniff(marks, _CANDIDATES).delimiter
    if separator == "," and all(re.search(_SPACED_DECIMALS, x) for x in sample):
        raise InputError("Spaces or commas could be the separator. Give separator= (--separator).")
    return separator


def _table(lines: list[str], separator: str) -> Table:
    table = Table([], [], separator=separator)
    remaining = enumerate(lines, 1)
    for number, line in remaining:
        if _COMMENT.match(line):
            if not table.rows or len(table.comments) < 20:
                table.comments.append(line.strip())
            continue
        line = _without_dict(line) if line.endswith("}") else line
        if '"' in line:
            while _ends_in_quotes(line, separator):
                following = next(remaining, None)
                if following is None or len(line) > 10**6 or line.count("\n") > 50:
                    raise InputError(f"A quotation mark on line {number} is never closed.")
                line += "\n" + following[1]
            row = _quoted_cells(line, separator)
        elif separator == " ":
            row = line.split()
        else:
            row = list(map(str.strip, line.split(separator)))
        if len(row) > 1 or any(row):
            table.rows.append(row)
            table.lines.append(number)
    _move_tight_comments(table)
    return table


def _without_dict(line: str) -> str:
    """networkx ends each line with a dict of attributes; keep only the weight."""
    found = _DICT.search(line) if line.count("{") == 1 else None
    if not found:
        return line
    weight = re.search(r"'weight': (?:np\.\w+\()?([^,})]+)", found[0])
    return line[: found.start()] + (weight[1] if weight else "1")


def _ends_in_quotes(line: str, separator: str) -> bool:
    if not line.count('"') % 2:
        return False
    return bool(re.search(rf'(?:^|{re.escape(separator)}) *"[^"]*\Z', line.replace('""', "")))


def _quoted_cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    with parsing("delimited text"):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    if line.count('"') % 2:  # a name that has lost its opening quote
        cells = [cell.rstrip().removesuffix('"') for cell in cells]
    return [cell.strip() for cell in cells]


def _move_tight_comments(table: Table) -> None:
    """``#text`` is a comment, unless it has the shape of the data: hashtags are names too."""
    marked = [k for k, row in enumerate(table.rows) if row[0].startswith(("#", "%"))]
    if not marked:
        return
    usual = Counter(map(len, table.rows)).most_common(1)[0][0]
    plain = [row[0] for row in table.rows if row[0] and not row[0].startswith(("#", "%"))]
    numbered = bool(plain) and all(map(str.isdecimal, plain[1:])) and len(plain) > 1
    gone = {
        k
        for k in marked
        if len(table.rows[k]) != usual
        or not any(table.rows[k][1:])
        or (numbered and table.rows[k][0][1:].isdecimal())
    }
    table.comments += [(table.separator or " ").join(table.rows[k]) for k in sorted(gone)]
    table.rows = [row for k, row in enumerate(table.rows) if k not in gone]
    table.lines = [line for k, line in enumerate(table.lines) if k not in gone]


@dataclass
class _LongText:
    data: bytes
    separator: str

    def fields(self, request: Request) -> Fields | Table | None:
        from edgewise.io.scan import scan

        if not self.separator.isascii():
            return None
        data = self.data
        found = scan(data, _line_start(data, request.line - 1), self.separator, request)
        if isinstance(found, Fields):
            return found
        line = data[found : data.find(b"\n", found) + 1 or len(data)].decode().rstrip("\n")
        if _ends_in_quotes(line, self.separator) or line.lstrip(' "').startswith(("#", "%")):
            return None
        snag = _table([line], self.separator)
        snag.lines = [data.count(b"\n", 0, found) + 1] * len(snag.rows)
        return snag

    def table(self) -> Table:
        return _table(self.data.decode().split("\n"), self.separator)


def write(network: Network, file: BinaryIO, suffix: str) -> None:
    """One link a line, below comments that list the nodes."""
    separator = "," if suffix == ".csv" else "\t"
    headings = ["row", "column"] if network.kind == "bipartite" else ["source", "target"]
    headings += [] if network.is_binary else ["weight"]
    mark = "" if suffix in (".csv", ".tsv") else "# "
    top = [*(f"# {line}" for line in declare(network)), mark + separator.join(headings), ""]
    file.write("\n".join(top).encode())
    names = None
    if network.has_names:
        sides = (network.row_names, network.column_names)
        names = [[_quoted(name) for name in identifiers(side)] for side in sides]
    frame = ["", separator, "\n"] if network.is_binary else ["", separator, separator, "\n"]
    file.writelines(link_lines(network, names, frame))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if re.search('[",;|{]|^//|^`', name) else name
