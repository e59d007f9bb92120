"""From pairs of names to a network: which nodes, in what order, and of what kind."""

from __future__ import annotations

import re
from itertools import chain, product
from typing import Any, NamedTuple, NoReturn
from unicodedata import normalize

import numpy as np

from edgewise.convert import Parts, Surveys, from_surveyed, is_symmetric, summed
from edgewise.errors import Doubt, caution
from edgewise.notes import Note
from edgewise.tables import vocabulary as words
from edgewise.tables.groups import Group, split
from edgewise.tables.kind import taken_as
from edgewise.tables.nodes import with_effort
from edgewise.tables.options import TableOptions
from edgewise.tables.pair_list import with_list, with_unknown
from edgewise.tables.surveys import offer_surveys, surveys_in
from edgewise.tables.table import Column, Declaration, Names, Table, listed, shared_codes, sharing

_NUMERIC_ID = re.compile(r"-?[0-9]{1,300}(\.[0-9]+(e[-+][0-9]{1,2})?)?")


class Links(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    """At either end, -1 is no node: such a record only mentions the other."""
    weights: np.ndarray | None
    labels: list[str] | None
    """The name of each code; None where the codes are themselves the ids."""

    def take(self, members: np.ndarray) -> Links:
        weights = None if self.weights is None else self.weights[members]
        return Links(self.sources[members], self.targets[members], weights, self.labels)


def encode(columns: list[Column]) -> tuple[list[np.ndarray], list[str] | None]:
    """One set of codes for all columns of names. Plain ids are their own codes."""
    plain = all(x.labels is None and not x.verbatim and x.values.dtype.kind == "i" for x in columns)
    if plain and all(x.values.min(initial=0) >= 0 for x in columns):
        return [x.values for x in columns], None
    return shared_codes([x.as_names() for x in columns])


def networks_of(
    links: Links,
    table: Table,
    options: TableOptions,
    by: list[int],
    others: list[int],
    unused: list[int],
    rows: np.ndarray | None = None,
    *,
    gaps: np.ndarray | None = None,
) -> list[Group]:
    """The network, or one for each value in the columns ``by``.

    The ``others`` may describe a network, and the ``unused`` may hold its surveys or its effort.
    Where a row of the table holds several links, ``rows`` gives the row of each. ``gaps`` marks the
    links whose weights are unknown.
    """
    declared, notes = table.declared, table.notes + offer_surveys(table, options, unused)
    kind = options.kind if declared.kind == "undirected" else options.kind_as_listed
    effort = [k for k in unused if table.means(words.EFFORT, k)][:20]

    def build(members: Any) -> Parts:
        mine = members if rows is None or not by else np.isin(rows, members)
        own, lines = links.take(mine), mine if rows is None else rows[mine]
        said = list(notes)
        parts = from_links(own, kind, declared, surveys_in(table, lines, options, said))
        ends = Column(own.sources, own.labels), Column(own.targets, own.labels)
        parts.notes = with_list(said + parts.notes, ends, table, unused, lines, options.decimal)
        if gaps is not None:
            parts.notes = with_unknown(parts.notes, *(x.take(gaps[mine]) for x in ends))
        efforts = {table.heading(k): table.columns[k].take(lines).numbers() for k in effort}
        return _with_effort(parts, efforts, own)

    if not by:
        return [Group(build(slice(None)))]
    kind, declared = from_links(links, kind, declared).kind, Declaration()
    notes.append(Note("own_nodes", "Its nodes are those of its own records, even of weight 0."))
    return list(split(table, by, others, build))


def _with_effort(parts: Parts, columns: dict[str, np.ndarray], links: Links) -> Parts:
    """A column of effort that has one value for each node at one end is their attribute."""
    effort: list[dict[str, dict[str, float]]] = [{}, {}]
    for (title, values), axis in product(columns.items(), (0, 1)):
        codes = links[:2][axis]
        known = np.isfinite(values) & (codes >= 0)
        pairs = set(zip(Column(codes, links.labels).cells(known), values[known], strict=True))
        if pairs and len(dict(pairs)) == len(pairs) and title not in effort[0]:
            effort[axis][title] = dict(pairs)
    return with_effort(parts, effort)


def from_links(
    links: Links, asked: str | None, declared: Declaration, surveys: Column | None = None
) -> Parts:
    """The network of these links, of the kind asked for, declared, or proved by the names."""
    notes, count, kind = [], len(links.sources), asked or declared.kind
    if declared.records not in (None, count, 2 * count, count / 2):
        text = "The header announces {announced:,} links; the file has {found:,}."
        notes.append(caution("miscounted", text, announced=declared.records, found=count))
    if kind is None and not _overlap(links):
        kind = "bipartite"
        notes.append(taken_as(kind, "no name is at both ends of links"))
    sizes = declared.shape if kind == declared.kind and declared.shape else (None, None)
    if kind == "bipartite":
        (i,), rows = _nodes([links.sources], links.labels, sizes[0])
        (j,), columns = _nodes([links.targets], links.labels, sizes[1])
    else:
        (i, j), rows = _nodes([links.sources, links.targets], links.labels, sizes[0])
        columns = rows
    weights, shape = links.weights, (len(rows), len(columns))
    if min(i.min(initial=0), j.min(initial=0)) < 0:
        linked = (i >= 0) & (j >= 0)
        i, j, weights, _ = Links(i, j, weights, None).take(linked)
        surveys = surveys and surveys.take(linked)
    each_once = declared.positional and kind == declared.kind
    parts = summed(i, j, weights, shape, kind, each_once=each_once)
    if kind is None or (asked is None and kind == "directed" and declared.unless_symmetric):
        matrix = parts.matrix
        if matrix.nnz > np.count_nonzero(matrix.diagonal()) and is_symmetric(matrix):
            kind = "undirected"
            notes.append(taken_as(kind, "every link is listed in both directions"))
        elif kind is None:
            kind = declared.if_open or _doubt_kind(matrix, i, j, links.labels is not None)
            notes.append(taken_as(kind, "the headings speak of a direction"))
    if rows.dtype == columns.dtype == object:
        notes += _lookalikes(rows) + (_lookalikes(columns) if kind == "bipartite" else [])
    if surveys:
        weights = np.ones(len(i), int) if weights is None else weights
        records = Surveys(tuple(surveys.labels or ()), surveys.values, i, j, weights)
        parts = from_surveyed(records, shape, kind, each_once)
    return Parts(parts.matrix, kind, rows, columns, {}, notes + parts.notes, parts.surveys)


def _doubt_kind(matrix: Any, i: np.ndarray, j: np.ndarray, named: bool) -> NoReturn:
    """Links listed both ways suggest directions; few names at both ends suggest two modes."""
    sources, targets = (np.bincount(end, minlength=matrix.shape[0]) > 0 for end in (i, j))
    shared = (sources & targets).sum() / max(min(sources.sum(), targets.sum()), 1)
    mutual = matrix.multiply(matrix.T).nnz > np.count_nonzero(matrix.diagonal())
    kinds = ["directed", "undirected"][:: 1 if mutual else -1]
    if not (named and mutual and shared > 0.5):
        kinds.insert(0 if shared < 0.1 else 2, "bipartite")
    raise Doubt.of_kind("Some names are at both ends of links, which leaves the kind open.", *kinds)


def _lookalikes(names: np.ndarray) -> list[Note]:
    """Typed records often spell one name in two ways; only their author can tell."""
    text = "\0".join([*names.tolist(), ""]) if len(names) <= 20_000 else ""
    folded = " ".join(normalize("NFKC", text).casefold().replace(".\0", "\0").split())
    keys = folded.split("\0") if folded != text else []
    if len(set(keys)) == len(keys) or len(keys) != len(names) + 1:
        return []
    alike = chain.from_iterable(sharing(names, keys[:-1]))
    text = "Kept apart names that differ only in case, spaces or a dot: {names:6}."
    return [caution("names_alike", text, names=Names(alike))]


def _overlap(links: Links) -> bool:
    return bool(np.isin(links.targets, links.sources[links.sources >= 0]).any())


def _nodes(
    ends: list[np.ndarray], labels: list[str] | None, size: int | None
) -> tuple[list[np.ndarray], np.ndarray]:
    """Number the nodes: by id where all ids are numbers, else in the order of the table."""
    ends, names = _by_id(ends) if labels is None else _by_name(ends, labels)
    if size and size > len(names) > 0 and (labels is None or all(map(_is_serial, names))):
        ids = names.astype(np.int64)
        if ids[0] >= 1 and ids[-1] <= size:
            return [np.append(ids - 1, -1)[end] for end in ends], np.arange(1, size + 1)
    return ends, names


def _is_serial(name: str) -> bool:
    return name.isdecimal() and len(name) < 12 and name[0] != "0"


def _by_id(ends: list[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
    import pandas as pd

    top = max(int(end.max(initial=-1)) for end in ends) + 1
    if top > 8 * len(ends[0]):  # too scattered to tick off in an array
        codes, ids = pd.factorize(np.concatenate(ends), sort=True)
        return np.split(codes, len(ends)), ids
    seen = np.zeros(top, bool)
    for end in ends:
        seen[end] = True
    index = np.cumsum(seen, dtype=np.int32) - 1
    return ends if seen.all() else [index.take(end) for end in ends], np.flatnonzero(seen)


def _by_name(ends: list[np.ndarray], labels: list[str]) -> tuple[list[np.ndarray], np.ndarray]:
    stop = len(ends) * len(ends[0])
    first = np.full(len(labels) + 1, stop, np.min_scalar_type(stop))  # the last is for the code -1
    for k, end in enumerate(ends):
        np.minimum.at(first, end, np.arange(k, stop, len(ends), dtype=first.dtype))
    present = np.flatnonzero(first[:-1] < stop)
    names = np.array(labels, dtype=object)[present]
    order: Any = np.argsort(first[present])
    if all(map(_NUMERIC_ID.fullmatch, names)):
        values = [(float(name) if "." in name else int(name), name) for name in names]
        order = sorted(range(len(names)), key=values.__getitem__)
    index = np.full(len(first), -1, np.int32)
    index[present[order]] = np.arange(len(order))
    return [index.take(end) for end in ends], names[order]


def check_first_line(table: Table, columns: list[int], links: Links) -> None:
    """With only words to go on, a first line is surely data if one of its names comes again."""
    if not len(table) or table.header or table.header_known or table.declared.kind:
        return
    later = int(np.searchsorted(table.lines, table.lines[0], "right"))
    if later == len(table):
        return
    first, second = ([table.row(i)[k] for k in columns] for i in (0, later))
    if first[1:] == [str(len(table) - 1)] and len(table) > 10:
        nodes = np.union1d(links.sources[1:], links.targets[1:])
        if first[0] == str(len(nodes)):
            cause = f"The first line ({listed(first)}) could count the nodes and links, or be one."
            raise Doubt.of_header(cause)
    if len(table.text_among(table.used)) < len(table.used):
        return
    names = {cell for k in columns for cell in table.columns[k].cells(slice(later))} - {""}
    if any(table.columns[k].holds(names)[later:].any() for k in columns):
        return
    if all(len(a) == len(b) == 1 or a[-1:].isdigit() for a, b in zip(first, second, strict=True)):
        return
    raise Doubt.of_header(f"The first line ({listed(first)}) could be a header or a link.")
