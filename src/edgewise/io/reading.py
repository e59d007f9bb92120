"""Read one network from a file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from edgewise.convert import Parts
from edgewise.errors import InputError, check_choice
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


def read(path: Any, kind: str | None = None, **options: Any) -> Network:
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
    **options
        ``rows``, ``columns``, ``weight`` (columns, by name or by position from 1), ``sheet``,
        ``range``, ``exclude``, ``keep``, ``transpose``, ``binary``, ``threshold``, ``density``,
        ``drop_empty``, ``missing``, ``layout``, ``header``, ``separator``, ``decimal``,
        ``encoding`` and ``format``. ``edgewise.io.options.ReadOptions`` describes each.

    Examples
    --------
    >>> from io import StringIO
    >>> read(StringIO("plant,bee,visits\\nrose,Apis,3\\nrose,Bombus,1\\nsage,Apis,2"))
    <Network: bipartite, 2 x 2, 3 links, total weight 6>
    """
    chosen = check_options({"kind": kind, **options})
    with naming(path):
        source = load(path, chosen.encoding)
        content = formats.parse(source, chosen)
        notes = source.notes
        del source
        (piece,) = interpret(content, chosen, None, notes)
        network = finish(piece, chosen)
        if unknown := set(chosen.exclude) - piece.excluded:
            raise InputError(f"There is no column or node {listed(sorted(unknown))} to exclude.")
        return network


def check_options(options: dict[str, Any]) -> ReadOptions:
    """The options as one object; a misspelt one gets a suggestion."""
    for name in options:
        check_choice("option", name, [field.name for field in fields(ReadOptions)])
    return ReadOptions(**options)


@contextmanager
def naming(path: Any) -> Iterator[None]:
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
