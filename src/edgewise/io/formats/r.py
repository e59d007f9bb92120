"""R's rds, rda and RData: matrices, data frames, arrays and lists of them. No R code is run.

rdata parses the file. Its conversion is not used, since it merges elements that share a name.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple
from warnings import catch_warnings

import numpy as np

from edgewise.errors import InputError
from edgewise.io.formats import Choice, Content, distinct
from edgewise.io.formats.arrays import layers
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, once, parsing
from edgewise.notes import option
from edgewise.tables.cells import counts_up, narrowed, spell_all
from edgewise.tables.frames import column_of
from edgewise.tables.table import Column, Table

SUFFIXES = (".rds", ".rda", ".rdata")

_EXPORTS = {
    "igraph": 'igraph::write_graph(x, "x.graphml", "graphml")',
    "network": 'write.csv(network::as.sociomatrix(x), "x.csv"), with attrname for any weights',
    "": 'write.csv(as.matrix(x), "x.csv")',
}


class _Object(NamedTuple):
    """An array, a list of objects, or None for any other type; with its attributes."""

    value: Any
    type: str
    attributes: dict[str, "_Object"]

    def get(self, name: str) -> list[Any]:
        return list(self.attributes[name].value) if name in self.attributes else []


def recognises(source: Source) -> bool:
    return bool(
        re.match(
            rb"RD[XAB][23]\r?\n|A\r?\n[23]\r?\n|X\n\0\0\0[\x02\x03]|B\n[\x02\x03]\0\0\0",
            source.data,
        )
    )


def parse(source: Source, options: ReadOptions) -> Choice:
    if not (objects := distinct(_objects(source))):
        raise InputError("The R file holds no matrix or data frame.")
    members = {name: partial(_read, name, x) for name, x in objects.items()}
    others = {name: why for name, x in objects.items() if (why := _why_not(x))}
    stacks = {name for name, x in objects.items() if len(x.get("dim")) == 3}
    return Choice("sheet", "object", members, others, nested=stacks).with_nodes()


def _why_not(x: _Object) -> str:
    """What an object is, unless it can be read."""
    classes = x.get("class")
    if "data.frame" in classes or (isinstance(x.value, np.ndarray) and len(x.get("dim")) in (2, 3)):
        return ""
    if not classes:
        return "no matrix or data frame"
    line = next((_EXPORTS[k] for k in classes if k in _EXPORTS), _EXPORTS[""])
    return f"an R object of class {classes[0]!r}; with it as x, export it in R by {line}"


def _read(name: str, x: _Object, options: ReadOptions) -> Content:
    if why := _why_not(x):
        raise InputError(f"{name!r} is {why}.")
    return _frame(x) if x.type == "VEC" else _array(x, options)


@once
def _objects(source: Source) -> list[tuple[str, _Object]]:
    """All that the file holds, with lists taken apart."""
    from rdata.conversion import convert_char
    from rdata.parser import parse_data

    def text(node: Any) -> str:
        found = convert_char(node, default_encoding=encoding)
        if isinstance(found, bytes):
            raise InputError(f"{found!r} is not {encoding} text. Give {option('encoding')}.")
        return found or ""

    def pairs(node: Any) -> Iterator[tuple[str, _Object]]:
        while node is not None and node.info.type.name == "LIST":
            yield text((node.tag.referenced_object or node.tag).value), taken(node.value[0])
            node = node.value[1]

    def taken(node: Any) -> _Object:
        form, value = node.info.type.name, None
        if form in ("LGL", "INT", "REAL"):
            value = node.value
        elif form == "STR":
            value = np.array(list(map(text, node.value)), object)
        elif form == "VEC":
            value = list(map(taken, node.value))
        return _Object(value, form, dict(pairs(node.attributes)))

    mend = f"an R file (in R, export its table x by {_EXPORTS['']})"
    with parsing(mend), catch_warnings(action="ignore"):
        parsed = parse_data(source.data)
        encoding = source.encoding or parsed.extra.encoding or "utf-8"
        saved = source.data.startswith(b"RD")
        top = pairs(parsed.object) if saved else [("", taken(parsed.object))]
        return [found for name, x in top for found in _flattened(name, x)]


def _flattened(name: str, x: _Object) -> Iterator[tuple[str, _Object]]:
    """Lists are taken apart, and so are objects of any class that are lists of data frames."""
    plain = {"list", "by", "AsIs"}.issuperset(x.get("class"))
    framed = x.type == "VEC" and any("data.frame" in item.get("class") for item in x.value)
    if x.type != "VEC" or "data.frame" in x.get("class") or not (plain or framed):
        yield name or "x", x
        return
    for k, (key, item) in enumerate(
        zip(x.get("names") or [""] * len(x.value), x.value, strict=True)
    ):
        yield from _flattened(f"{name}/" * bool(name) + (key or str(k + 1)), item)


def _frame(x: _Object) -> Table:
    """Row names that only count the rows are none."""
    with parsing("a data frame"):
        columns, header = list(map(_column, x.value)), spell_all(x.get("names"))
        if len({len(column.values) for column in columns}) != 1:
            raise ValueError("it has no columns, or a table within a column")
        index = x.attributes["row.names"]
        if not (np.ma.is_masked(index.value) or counts_up(list(map(str, index.value)))):
            columns, header = [_column(index), *columns], ["", *header]
        return Table(columns, header, 1 + np.arange(len(columns[0].values)))


def _column(x: _Object) -> Column:
    import pandas as pd

    classes, values = x.get("class"), x.value
    if x.type == "VEC":
        return Column.of(np.fromiter((_column(item).cells() for item in values), object))
    if values is None:
        return Column.of(np.array([], object))
    if "factor" in classes:
        return Column.of(np.array(["", *x.get("levels")], object)[np.ma.filled(values, 0)])
    if "integer64" in classes:
        ids = np.asarray(values, np.float64).view(np.int64)
        return Column.of(np.where(ids == np.iinfo(np.int64).min, "", ids.astype(object)))
    if x.type == "STR":
        return Column.of(values)
    numbers = _numbers(values)
    if {"Date", "POSIXct"}.isdisjoint(classes):
        return Column(numbers)
    times = pd.Series(pd.to_datetime(numbers, unit="D" if "Date" in classes else "s", utc=True))
    times = times.dt.tz_convert("".join(x.get("tzone")[:1]) or "UTC").dt.tz_localize(None)
    return column_of(times.dt.date if "Date" in classes else times)


def _numbers(values: np.ndarray) -> np.ndarray:
    """With NaN for NA. R keeps even ids and counts as floats."""
    numbers = np.ma.filled(values.astype(np.float64), np.nan)
    finite = np.isfinite(numbers).all()
    return narrowed(numbers) if finite else np.where(np.isnan(numbers), np.nan, numbers)


def _array(x: _Object, options: ReadOptions) -> Content:
    with parsing("an R array"):
        values = (x.value if x.type == "STR" else _numbers(x.value)).reshape(
            x.get("dim"), order="F"
        )
        sides = [[] if side.value is None else list(side.value) for side in x.get("dimnames")]
    sides = [spell_all(side) for side in sides] or [[]] * values.ndim
    if values.ndim == 2:
        return _matrix(values, sides, options)
    return layers(values, options, "last", _matrix, sides)


def _matrix(values: np.ndarray, sides: list[list[str]], options: ReadOptions) -> Table:
    rows, header = sides
    columns = list(map(Column.of, values.T))
    if rows:
        columns, header = [Column.of(np.array(rows, object)), *columns], header and ["", *header]
    return Table(columns, header or None, 1 + np.arange(len(values)))
