"""Read one network from a file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from scipy import sparse

from edgewise.convert import Parts, undirected
from edgewise.errors import Doubt, InputError, named
from edgewise.io import formats
from edgewise.io.formats import Choice, Member
from edgewise.io.headers import find_table
from edgewise.io.options import ReadOptions
from edgewise.io.sheet import Sheet
from edgewise.io.source import Source, load
from edgewise.network import Network, describe
from edgewise.notes import Note, option
from edgewise.questions import settle
from edgewise.tables.adjust import adjust, check_excluded, linked_nodes
from edgewise.tables.frames import from_frame, is_frame
from edgewise.tables.groups import Group
from edgewise.tables.interpret import interpret
from edgewise.tables.kind import settle_kind
from edgewise.tables.table import Table, listed


def read(
    path: Any,
    kind: str | None = None,
    *,
    rows: str | int | None = None,
    columns: str | int | None = None,
    weight: str | int | None = None,
    survey: str | int | None = None,
    counts: str | None = None,
    sightings: str | None = None,
    series: bool = False,
    sheet: str | int | None = None,
    axis: str | None = None,
    relation: str | int | None = None,
    range: str | None = None,
    nodes: Any = None,
    exclude: str | int | Iterable[str | int] = (),
    keep: str | Iterable[str] = (),
    side_names: tuple[str, str] | None = None,
    symmetrise: str | None = None,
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
    read in several ways, the InputError lists them, and holds their options as ``choices``.

    Parameters
    ----------
    path
        A path, an open file, or "-" for standard input: delimited text, a workbook, Parquet,
        Matrix Market, KONECT, SNAP, Pajek, GML, GraphML, GEXF, UCINET DL, JSON, R, Stata, MATLAB,
        npy or npz; perhaps compressed or zipped.
    kind
        "bipartite", "undirected" or "directed", where the file leaves it open.
    rows, columns, weight
        Columns of a table, by name or by position from 1. ``weight="none"`` counts the records.
    survey
        The column that says on which day or transect each record was made, for intervals over
        surveys. "date+transect" joins two.
    counts
        "independent" declares each count an observation of its own, as R's null models assume. By
        default counts may have come in "bursts". Surveys take precedence over either.
    sightings, series
        Compute the network from the table, as `Network.from_sightings` does with this index
        ("simple_ratio" or "half_weight"), or as `Network.from_series` does.
    sheet, range
        The sheet, array, R object or file of an archive; and the cells to read, such as "B2:K20".
    axis
        "first", "middle" or "last": the axis of a stack of matrices that counts the networks.
    relation
        The relation of a Pajek or UCINET file that has several, by name or position.
    nodes
        A file or data frame with a row for each node, which adds isolated nodes and attributes.
    side_names
        What plots and reports call the rows and the columns, in place of the file's headings.
    symmetrise
        "mean", "sum" or "max": make one undirected link of the two directions of each pair.
    exclude, keep
        Columns or nodes to leave out; nodes to keep although named like totals, effort or NA.
    transpose, binary, drop_empty
        Swap rows and columns; give every link the weight 1; drop nodes with no link.
    threshold, density
        Keep the links of at least this weight, or the heaviest that fill this share of all pairs.
    missing
        "zero" reads NA and blank cells as no link. "drop" leaves out the nodes whose row or column
        of a matrix holds nothing else, such as people who did not answer. "drop+zero" does both.
        "unknown" is as "zero", except that `regress` leaves those pairs out.
    layout
        "matrix", "edges", or "lists" for a node followed by its partners.
    header, separator, decimal, encoding, format
        Worked out from the file; give one when a message asks for it.

    Returns
    -------
    Network

    Examples
    --------
    >>> from io import StringIO
    >>> read(StringIO("plant,bee,visits\\nrose,Apis,3\\nrose,Bombus,1\\nsage,Apis,2"))
    <Network: bipartite, 2 x 2, 3 links, total weight 6>
    """
    chosen = ReadOptions(**{name: value for name, value in locals().items() if name != "path"})
    with _naming(path):
        attempt = partial(_read_one, load(path, encoding), side_table(nodes))
        return Network.from_parts(settle(attempt, chosen, describe)[0].result())


def _read_one(source: Source, nodes: Table | None, options: ReadOptions) -> list[Group]:
    content, trail = formats.parse(source, options), ""
    while isinstance(content, Choice):
        nodes = nodes_of(content) if nodes is None else nodes
        name, options = _only_member(content, options, trail)
        content.notes += content.remarks([name])
        trail += "" if content.offered == [name] and name in content.nested else f"{name}/"
        content = content.open(name, options)
    (group,) = groups_in(content, options, nodes)
    if isinstance(group.parts, Parts):
        check_excluded(options, group.excluded)
    return [group]


@contextmanager
def _naming(path: Any) -> Iterator[None]:
    """Start any message with the name of the file."""
    try:
        yield
    except InputError as error:
        if not isinstance(path, str | os.PathLike) or path == "-":
            raise
        raise error.about(os.fspath(path)) from error.__cause__


def _only_member(choice: Choice, options: ReadOptions, trail: str = "") -> tuple[str, ReadOptions]:
    first, *others = (names := choice.chosen(options)).items()
    if others:
        ways = ({choice.option: trail * (choice.option == "sheet") + name} for name in names)
        cause = f"The file has several {choice.noun}s: {listed(names, 20)}."
        raise Doubt(cause, *ways, ask=True, step=0.3, hint="read_many reads them all.")
    return first


def groups_in(
    content: Sheet | Table | Parts, options: ReadOptions, nodes: Table | None, by: str | None = None
) -> list[Group]:
    """The networks in what a format handed over: one, unless split ``by`` a column."""
    groups = _as_listed(content, options, by)
    for group in groups:
        try:
            group.parts = _finished(group, options, nodes)
        except InputError as error:
            group.parts = error
    return groups


def _as_listed(content: Sheet | Table | Parts, options: ReadOptions, by: str | None) -> list[Group]:
    options.refuse("applies to stacks of matrices, and this is none", "axis")
    options.refuse("applies to workbooks, archives and files of arrays, and this is none", "sheet")
    options.refuse("applies to Pajek and UCINET files, and this is neither", "relation")
    if isinstance(content, Sheet):
        return interpret(find_table(content, options, by), options, by)
    options.refuse("applies to text and workbooks", "range", "header", "separator")
    if isinstance(content, Table):
        return interpret(content, options, by)
    options.refuse("applies to tables, and this file is none", "rows", "columns", "layout")
    if not content.surveys:
        options.refuse("applies to tables; for several files, use Network.from_surveys", "survey")
    if by:
        raise InputError(f"{named('by')} applies to tables, and this file is none.")
    if (content.kind, options.kind, options.symmetrise) == ("directed", "undirected", None):
        content = undirected(replace(content, matrix=sparse.csr_array(content.matrix)))
        content.notes.append(Note("directions_ignored", "Ignored the directions of the links."))
    return [Group(content)]


def _finished(group: Group, options: ReadOptions, nodes: Table | None) -> Parts:
    """Settle the kind, and apply the options that every format takes."""
    parts = settle_kind(group.result(), options.kind, options.symmetrise)
    parts = adjust(parts, options, nodes, group.excluded)
    _, empty, counts = linked_nodes(parts)
    if empty:
        text = f"Kept {empty} with no link; {{how}} drops them."
        parts.notes.append(Note("empty_kept", text, how=option("drop_empty", True), **counts))
    return parts


def side_table(given: Any) -> Table | None:
    """A file or data frame that describes nodes or networks, under a header."""
    if given is None or is_frame(given):
        return None if given is None else from_frame(given)
    with _naming(given):
        return _headed(partial(formats.parse, load(given, None)))


def nodes_of(choice: Choice) -> Table | None:
    """The table of nodes that came in the same file."""
    return None if choice.nodes is None else _headed(choice.nodes)


def _headed(member: Member) -> Table:
    content = member(options := ReadOptions(header=True))
    while isinstance(content, Choice):
        named = [x for x in content.offered if x.lower() in ("nodes", "vertices", "metadata")]
        if len(names := named[:1] or content.offered) > 1 and not content.nodes:
            raise InputError(f"This must be one table, and it holds {listed(names)}.")
        content = content.nodes(options) if content.nodes else content.open(names[0], options)
    if isinstance(content, Parts):
        raise InputError("This must be a table with a header, not a network.")
    table = find_table(content, options) if isinstance(content, Sheet) else content
    return table.take(~table.blank_rows())
