"""Delimited text: matrices, edge lists and field records, KONECT and SNAP among them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Any, BinaryIO
from warnings import catch_warnings

import numpy as np

from edgewise.convert import Parts
from edgewise.errors import Doubt, InputError, caution
from edgewise.io.declaration import Written, declare, from_comments, identifiers, written
from edgewise.io.headers import HEAD_ROWS
from edgewise.io.lines import link_lines
from edgewise.io.options import ReadOptions
from edgewise.io.sheet import Sheet
from edgewise.io.source import Source, once, parsing
from edgewise.network import Network
from edgewise.notes import Note
from edgewise.tables.frames import column_of, columns_of
from edgewise.tables.table import Column, Declaration, Names

SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".edges", ".edgelist", ".el", ".adjlist")

_NUMBERS = {np.dtype(np.int64): "integer", np.dtype(np.float64): "floating"}
_SEPARATORS = "\t;|,"
_MARKED = re.compile(rb'(?:\A|\n)([ \t]*(?:[#%]|//\s|```|"# )[^\n]*)')
_COMMENT = re.compile(r'\s*(?:[#%]+(?: |$)|##|%%|//|```)|"# ')
_SPACED_DECIMALS = re.compile(r"\d,\d+ +-?\d+(,\d+)?( |$)|^[^ ,]+ [^ ,]+ \d+,\d+$")
_DICT = re.compile(rb"(?<=\s)\{(?:'[^\n{]*)?\}[ \t]*$", re.M)
_QUOTED = re.compile(r'"[^"\n]*"')


def recognises(source: Source) -> bool:
    return bool(re.match(r"% *(bip|a?sym)\b|# edgewise ", source.opening))


def parse(source: Source, options: ReadOptions) -> Sheet | Parts:
    data, separator = source.utf8, options.separator
    if b"\0" in data:
        raise source.not_text()
    if re.match(rb"\d+::\d+\b", data):  # MovieLens
        data = data.replace(b"::", b"\t")
    if stated := re.match(rb'"?sep=([ -~\t])"?(?=\n)', data, re.I):
        data, separator = data[stated.end() :], separator or stated[1].decode()
    if data[-200:].rstrip().endswith(b"}"):
        data = _DICT.sub(_weight_in_dict, data)
    sample, end = _first_lines(data)
    own = written([x for x in data[:end].decode().split("\n") if _COMMENT.match(x)])
    konect = re.match(rb"% *(bip|a?sym)\b", data) and not any("," in line for line in sample)
    separator = separator or (" " if konect else _separator(sample, own))
    data, comments = _without_comments(data, end, sample, separator)
    head = _rows(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n"), separator, HEAD_ROWS)
    above = [text for place, text in comments if place < end]
    text = _Text(head, separator, "".join(above[-1:]), from_comments(above), data=data)
    text.parsed = source.parsed.setdefault(("separator", separator), {})
    chosen = (options.rows, options.columns, options.range, options.layout, options.separator)
    as_written = options.weight in (None, "none") and options.survey in (None, "survey")
    if own and not any(chosen) and options.header is None and as_written:
        start = next((k for k, row in enumerate(head) if any(row)), len(head))
        start += not text.comment.startswith(("# row\t", "# source\t"))
        columns = text.columns(start) if any(map(any, head[start:])) else []
        return own.parts(columns, options, separator)
    if own:
        text.declared = Declaration(own.kind, positional=True)
        said = "With these options, did not use the comments that list the nodes."
        text.notes.append(caution("declaration_unused", said))
    elif comments:
        said, shown = "Skipped {lines:# comment}: {text:1}.", Names(text for _, text in comments)
        text.notes.append(Note("comments", said, lines=len(comments), text=shown))
    return text


def _weight_in_dict(found: re.Match[bytes]) -> bytes:
    """networkx ends each line with a dict of attributes."""
    weight = re.search(rb"'weight': (?:np\.\w+\()?([^,})]+)", found[0])
    return weight[1] if weight else b"1"


def _first_lines(data: bytes) -> tuple[list[str], int]:
    """The first lines that are no comments, with quoted names masked; and where they end."""
    stream = io.BytesIO(data)
    lines = (x for x in map(bytes.decode, stream) if x.strip() and not _COMMENT.match(x))
    sample = _QUOTED.sub("_", "".join(islice(lines, HEAD_ROWS))).splitlines()
    return [x for x in sample if x[:1] not in "#%"] or sample, stream.tell()


def _separator(lines: list[str], own: Written | None) -> str:
    """The mark that most lines hold. A comma before a space may be a title's, and counts less."""
    lines = [line.rstrip().replace(",\t", ",") for line in lines]
    counts: dict[str, float] = {x: sum(x in line for line in lines) for x in _SEPARATORS}
    counts[","] -= 0.5 * any(", " in line for line in lines[:3])
    counts[","] -= 0.5 * any(", " in line and ";" not in line for line in lines[:3])
    separator = max(counts, key=counts.__getitem__)
    if own:
        return separator
    if separator == "," and all(map(_SPACED_DECIMALS.search, lines[1:] or lines)) and counts[","]:
        ways = ({"separator": name} for name in ("space", "comma"))
        raise Doubt("Spaces or commas could be the separator.", *ways, ask=True)
    spaced = sum(" " in line.strip() and separator not in line for line in lines)
    ids_apart = separator == "\t" and all(re.match(r"\d+ +\d+\t", line) for line in lines)
    return " " if spaced > counts[separator] or counts[separator] <= 0 or ids_apart else separator


def _without_comments(
    data: bytes, end: int, sample: list[str], separator: str
) -> tuple[bytes, list[tuple[int, str]]]:
    """Blank the comments. ``#text`` with the shape of the data is none: hashtags are names too."""
    cut = None if separator == " " else separator
    widths = {len(line.split(cut)) for line in sample[len(sample) // 2 :]}
    comments = []

    def blank(found: re.Match[bytes]) -> bytes:
        line = found[1].decode().strip()
        cells = _QUOTED.sub("_", line).split(cut)
        heads_ids = not found.start() and cells[0][1:].isalpha() and sample[-1][:1].isdigit()
        if not _COMMENT.match(line) and len(cells) in widths and any(cells[1:]) and not heads_ids:
            return found[0]
        comments.append((found.start(), line))
        return found[0].removesuffix(found[1])

    marks = (b"#", b"%", b"/", b"`")
    last = max(data.rfind(mark) for mark in marks)
    stop = 0 if last < 0 else data.find(b"\n", last) + 1 or len(data)
    top = _MARKED.sub(blank, data[:stop]) if sample or stop else b""
    return top + data[stop:] if comments else data, comments


def _rows(lines: Iterable[str], separator: str, most: int | None = None) -> list[list[str]]:
    """Rows of cells, until ``most`` of them hold anything."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    rows, filled = [], 0
    with parsing("delimited text"):
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            rows.append(list(map(str.strip, row)))
            if (filled := filled + any(rows[-1])) == most:
                break
    return rows


@dataclass
class _Text(Sheet):
    data: bytes = b""

    def whole(self) -> Sheet:
        rows = _rows(io.StringIO(self.data.decode().rstrip("\n")), self.separator or " ")
        return Sheet(rows, self.separator, self.comment, self.declared, self.notes)

    @once
    def columns(self, start: int) -> list[Column]:
        """pandas chooses each column's type. Numbers that name nodes are read again, as text."""
        from pandas.errors import DtypeWarning, ParserError

        width = max(map(len, self.rows[start:]))
        with parsing("delimited text"), catch_warnings(action="ignore", category=DtypeWarning):
            try:
                frame = self._frame(start, width)
            except ParserError as error:
                if found := re.search(r"inside string starting at row (\d+)", str(error)):
                    line = int(found[1]) + 1
                    raise InputError(f"A quotation mark on line {line} is never closed.") from None
                frame = self._frame(start, width := self._widest())
        as_text = partial(replace(self, parsed={})._frame, start, width, dtype=str)  # no cycle
        sure = {"string", "integer"} | (set() if self.separator == ";" else {"floating"})
        numbers = {k: _NUMBERS[x] for k, x in enumerate(frame.dtypes) if x in _NUMBERS}
        types = [numbers.get(k) or _type_of(frame[k]) for k in range(width)]
        if not sure.issuperset(types):  # mixed, true and false, or 1.234 that may be thousands
            frame, types, numbers = as_text(), [], {}
        columns = _columns(frame, numbers)
        padded = "integer" in types and not _has_plain_integers(self.data, self.separator or " ")
        for k, own in enumerate(types):
            if own == "floating" or (own == "integer" and padded):
                columns[k].verbatim = cache(lambda k=k: column_of(as_text(usecols=[k])[k]))
        self._refuse_runaway_quotes(columns)
        return columns

    def _frame(self, start: int, width: int, **options: Any) -> Any:
        import pandas as pd

        old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        exact = {"float_precision": "round_trip"} if old else {}
        return pd.read_csv(
            io.BytesIO(self.data.rstrip(b"\n") if self.data[-2:] == b"\n\n" else self.data),
            sep=r"\s+" if self.separator == " " else self.separator,
            names=range(width),
            index_col=False,
            skiprows=start,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            **exact,
            **options,
        )

    def _widest(self) -> int:
        cut = None if self.separator == " " else (self.separator or "").encode()
        width = max(len(line.split(cut)) for line in io.BytesIO(self.data))
        if width * self.data.count(b"\n") > 10**7 + 4 * len(self.data):
            cause = f"Some lines have {width:,} cells, and most far fewer."
            raise Doubt(cause, {"layout": "lists"}, ask=True, hint="Or check the separator.")
        return width

    def _refuse_runaway_quotes(self, columns: list[Column]) -> None:
        """Two stray quotation marks make one cell of the lines between them."""
        for column in columns if b'"' in self.data else ():
            for cell in (x for x in column.labels or () if "\n" in x):
                if cell.partition("\n")[0].count(self.separator or " ") >= len(columns) - 1 > 0:
                    raise InputError(f"The quotation mark before {cell[:40]!r} is never closed.")


def _columns(frame: Any, numbers: dict[int, str]) -> list[Column]:
    """Numbers are taken a block at a time, since a Series for each would cost more than parsing."""
    others = [k for k in frame if k not in numbers]
    found = dict(zip(others, columns_of([frame[k] for k in others]), strict=True))
    for form in set(numbers.values()):
        own = [k for k in numbers if numbers[k] == form]
        block = frame[own].to_numpy().T if len(own) > 8 else [frame[k].to_numpy() for k in own]
        found |= zip(own, map(Column, block), strict=True)
    return [found[k] for k in frame]


def _type_of(cells: Any) -> str:
    from pandas.api.types import infer_dtype

    found = infer_dtype(cells)
    return "huge" if found == "integer" and cells.dtype != np.int64 else found


def _has_plain_integers(data: bytes, separator: str) -> bool:
    """Whether no whole number is written with a leading zero or a plus sign."""
    text = np.frombuffer(data, np.uint8)
    for start in range(0, len(text), 2**18):
        piece = text[start : start + 2**18 + 2]
        opens = (piece[:-2] <= ord(",")) | (piece[:-2] == ord(separator))
        padded = (piece[1:-1] == ord("0")) & (piece[2:] - ord("0") < 10)
        if (opens & (padded | (piece[1:-1] == ord("+"))) & (piece[:-2] != ord("+"))).any():
            return False
    return not re.match(rb"0\d|\+", data)


def write(network: Network, file: BinaryIO, suffix: str) -> None:
    """One link a line, or one for each link and survey, below comments that list the nodes."""
    records = network.surveys
    if records and network.kind == "undirected":
        records = records.take(records.rows <= records.columns)
    separator = "," if suffix == ".csv" else "\t"
    headings = ["row", "column"] if network.kind == "bipartite" else ["source", "target"]
    headings += ["weight", "survey"] if records else [] if network.is_binary else ["weight"]
    mark = "" if suffix in (".csv", ".tsv") else "# "
    top = [
        *(f"# {line}" for line in declare(network, records)),
        mark + separator.join(headings),
        "",
    ]
    file.write("\n".join(top).encode())
    names = None
    if network.has_names:
        sides = (network.row_names, network.column_names)
        names = [[_quoted(name) for name in identifiers(side)] for side in sides]
    if records:
        records = replace(records, names=tuple(map(_quoted, identifiers(records.names))))
    frame = ["", *[separator] * (len(headings) - 1), "\n"]
    file.writelines(link_lines(network, names, frame, records))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if re.search('[",;|{#]|^//|^`', name) else name
