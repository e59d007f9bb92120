"""Tables in which a node is followed by its partners, across cells or within one."""

import re

import numpy as np

from edgewise.errors import Doubt, InputError, caution
from edgewise.notes import Note, option
from edgewise.tables.cells import NO_NAME
from edgewise.tables.groups import Group
from edgewise.tables.options import TableOptions
from edgewise.tables.records.links import Links, check_first_line, networks_of
from edgewise.tables.table import Column, Names, Table, shared_codes

_MARKS = (";", "|", ",")


def read_lists(table: Table, options: TableOptions, by: list[int], aside: list[int]) -> list[Group]:
    """``rows`` chooses the column of nodes, and ``columns`` those of their partners."""
    options.refuse("does not apply to lists of partners, which have no weights", "weight")
    dated = table.find(options.survey)
    free = [k for k in table.used if k not in by + aside + dated]
    numbered = len(free) > 2 and table.header and not table.heading(free[0])
    own = table.find(options.rows) or (free[1:2] if numbered else free[:1])
    chosen = table.find(options.columns) or [k for k in free if k > max(own)]
    if not (own and chosen):
        raise InputError(f"Found no nodes with partners. Check {option('separator')}.")
    columns = [table.joined(own), *(table.columns[k] for k in chosen)]
    (heads, *cells), labels = shared_codes([x.as_names() for x in columns])
    absent = NO_NAME - set(options.keep)
    nodes = Column(heads, labels)
    for i in np.flatnonzero(nodes.holds(absent))[:1]:
        raise InputError(f"The name in {table.place(i, own[0])} is missing. Fill it in.")
    names = set(nodes.distinct())
    code = {label: k for k, label in enumerate(labels)}
    partners = [
        [code.setdefault(x, len(code)) for x in pieces if x not in absent] or [-1]
        for pieces in _split_cells(labels, names, table.notes)
    ]
    listing = np.column_stack(cells).ravel()
    counts = np.array(list(map(len, partners)))[listing]
    rows = np.repeat(np.arange(len(listing)) // len(cells), counts)
    targets = np.array([x for cell in listing.tolist() for x in partners[cell]], int)
    links = Links(heads[rows], targets, None, list(code))
    check_first_line(table, [own[0], *chosen], links)
    others = sorted(set(table.used) - {*own, *chosen, *by, *dated})
    if names_of := table.titles(others):
        text = "Did not use {names:60}."
        table.notes.append(Note("unused", text, warning=not options.columns, names=names_of))
    if len(names) < len(np.unique(table.lines)) and not (by or dated):
        table.warn("pooled", "Merged the lines that start with one name.")
    kind = options.kind_as_listed
    one_mode = kind != "bipartite" and (kind or np.isin(targets, heads).any())
    strangers = Column(targets[targets >= 0], links.labels).distinct() if one_mode else []
    if strangers := [name for name in strangers if name not in names]:
        text = "Some partners have no line of their own: {names}."
        table.warn("strangers", text, names=Names(strangers))
    return networks_of(links, table, options, by, others, others, rows)


def _split_cells(cells: list[str], names: set[str], notes: list[Note]) -> list[list[str]]:
    """Split at the first of the marks in use, or else at spaces between names of nodes."""
    others = [cell for cell in cells if cell not in names]
    mark = next((x for x in _MARKS if any(x in cell for cell in others)), None)

    def pieces(cell: str) -> list[str]:
        found = [x.strip(" '\"") for x in re.sub(r"^\[(.*)\]$", r"\1", cell).split(mark)]
        whole = cell in names or (mark is None and not names.issuperset(found))
        return [cell] if whole else found

    lists = list(map(pieces, cells))
    if count := sum(len(x) > 1 for x in lists):
        text = "Split {cells:# different cell} into names at {mark!r}."
        notes.append(caution("cells_split", text, cells=count, mark=mark or " "))
    return lists


def refuse_lists_in_cells(labels: list[str]) -> None:
    """Names that are mostly made up of other names may be lists of them."""
    text = "".join(labels)
    for mark in (mark for mark in _MARKS if mark in text):
        names, marked = set(labels), [label for label in labels if mark in label]
        lists = [x for x in marked if sum(part.strip() in names for part in x.split(mark)) > 1]
        if 2 * len(lists) > len(marked):
            cause = f"{lists[0][:60]!r} could be one name, or list several partners."
            raise Doubt(cause, {"layout": "lists"}, {"layout": "edges"}, ask=True)
