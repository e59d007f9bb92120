"""Read one network from a file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from edgewise.convert import Parts
from edgewise.errors import InputError
from edgewise.io import formats
from edgewise.io.adjust import finish
from edgewise.io.declaration import from_comments
from edgewise.io.grid import find_grid
from edgewise.io.layout import is_matrix
from edgewise.io.matrices import read_matrix
from edgewise.io.options import ReadOptions
from edgewise.io.piece import Piece
from edgewise.io.records import read_records
from edgewise.io.source import load
from edgewise.io.table import Table, listed
from edgewise.network import Network

_TABLE_OPTIONS = ("rows", "columns", "range", "layout", "header", "separator", "decimal")


def read(
    path: Any,
    kind: str | None = None,
    *,
    rows: str | int | None = None,
    columns: str | int | None = None,
    weight: str | int | None = None,
    sheet: str | int | None = None,
    range: str | None = None,
    exclude: str | int | Iterable[str | int] = (),
    keep: str | Iterable[str] = (),
    transpose: bool = False,
    binary: bool = False,
    threshold: float | None = None,
    density: float | None = None,
    drop_empty: bool = False,
    missing: str | None = None,
    layout: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
) -> Network:
    """Read a network from a file, as it was saved.

    Whatever was dropped, merged or assumed is in the network's ``notes``. Where a file can be
    read in two ways, the InputError names the option that settles it.

    Parameters
    ----------
    path
        A path, an open file, or "-" for standard input: delimited text, a workbook, Parquet,
        Matrix Market, KONECT, SNAP, Pajek, GML, GraphML, GEXF, npy or npz; perhaps compressed.
    kind
        "bipartite", "undirected" or "directed", where the file leaves it open.
    rows, columns, weight
        Columns of a table, by name or by position from 1. ``weight="none"`` counts the records.
    sheet, range
        The sheet of a workbook, and the cells to read, such as "B2:K20".
    exclude, keep
        Columns or nodes to leave out; nodes to keep although named like totals or effort.
    transpose, binary, drop_empty
        Swap rows and columns; give every link the weight 1; drop nodes with no link.
    threshold, density
        Keep the links of at least this weight, or the heaviest that fill this share of all pairs.
    missing
        "zero" reads NA and blank cells as no link.
    layout, header, separator, decimal, encoding, format
        Worked out from the file; give one when a message asks for it.

    Examples
    --------
    >>> from io import StringIO
    >>> read(StringIO("plant,bee,visits\\nrose,Apis,3\\nrose,Bombus,1\\nsage,Apis,2"))
    <Network: bipartite, 2 x 2, 3 links, total weight 6>
    """
    chosen = ReadOptions(**{name: value for name, value in locals().items() if name != "path"})
    with _naming(path):
        source = load(path, chosen.encoding)
        content = formats.parse(source, chosen)
        notes = source.notes
        del source
        (piece,) = interpret(content, chosen, None, notes)
        network = finish(piece, chosen)
        if unknown := set(chosen.exclude) - piece.excluded:
            raise InputError(f"There is no column or node {listed(sorted(unknown))} to exclude.")
        return network


@contextmanager
def _naming(path: Any) -> Iterator[None]:
    """Start any message with the name of the file."""
    try:
        yield
    except InputError as error:
        if not isinstance(path, str | os.PathLike) or path == "-":
            raise
        raise InputError(f"{os.fspath(path)}: {error}") from error.__cause__


def interpret(
    content: Table | Parts, options: ReadOptions, by: str | None, notes: list[str]
) -> list[Piece]:
    """The networks in what a format handed over: one, unless split ``by`` a column."""
    if isinstance(content, Table):
        pieces = _from_table(content.cut(options.range) if options.range else content, options, by)
    else:
        given = [name for name in _TABLE_OPTIONS if getattr(options, name) is not None]
        if given or by:
            raise InputError(f"{(given or ['by'])[0]}= applies to tables, and this file is none.")
        pieces = [Piece(content)]
    for piece in pieces:
        if isinstance(piece.parts, Parts):
            piece.parts.notes = notes + piece.parts.notes
    return pieces


def _from_table(table: Table, options: ReadOptions, by: str | None) -> list[Piece]:
    table = table.with_marks_as_ones()
    grid = find_grid(table, options, by)
    if from_comments(table.comments).positional or not is_matrix(grid, options, by):
        return read_records(grid, options, by)
    return read_matrix(find_grid(table.whole(), options, by) if table.bulk else grid, options, by)
