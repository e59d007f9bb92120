"""Join a table with a row for each network of a study."""

import os
import re
from collections import defaultdict

from edgewise.errors import InputError, caution
from edgewise.notes import Note
from edgewise.tables.table import Names, Table, listed

Records = dict[str, dict[str, str]]


def join_metadata(records: Records, table: Table) -> list[Note]:
    """Add its rows to the networks' ``records``, by the column that tells most of them apart."""
    cells = {k: table.columns[k].as_names().cells() for k in table.used}
    for spellings in (_whole_names(records), _parts_of_names(records)):
        matches = {k: _rows_by_network(spellings, column) for k, column in cells.items()}
        key = max(matches, key=lambda k: len({cells[k][rows[0]] for rows in matches[k].values()}))
        if matches[key]:
            break
    else:
        raise InputError(
            f"No column of the metadata names the networks. Add one with {listed(records, 3)}."
        )
    for name, rows in matches[key].items():
        if len(rows) > 1:
            raise InputError(f"The metadata have two rows for {name!r}. Keep one for each network.")
        records[name] |= {table.title(k): column[rows[0]] for k, column in cells.items()}
    text = "Matched the rows of the metadata to the networks by column {column!r}."
    notes = [Note("metadata_joined", text, column=table.title(key))]
    used = {rows[0] for rows in matches[key].values()}
    if unused := [cell for i, cell in enumerate(cells[key]) if i not in used]:
        text = "No network was read for the metadata's rows {names}."
        notes.append(caution("metadata_unused", text, names=Names(unused)))
    if unmatched := [name for name in records if name not in matches[key]]:
        text = "The metadata have no row for {names}."
        notes.append(caution("metadata_absent", text, names=Names(unmatched)))
    return notes


def _rows_by_network(spellings: dict[str, set[str]], cells: list[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for i, cell in enumerate(cells):
        for name in spellings.get(cell, ()):
            rows[name].append(i)
    return rows


def _whole_names(records: Records) -> dict[str, set[str]]:
    """Each network by its name, and by its file's name or path where that file holds no other."""
    owners = defaultdict(set)
    for name, record in records.items():
        for spelling in (record["file"], os.path.basename(record["file"])):
            owners[spelling].add(name)
    by_file = {spelling: names for spelling, names in owners.items() if len(names) == 1}
    return by_file | {name: {name} for name in records}


def _parts_of_names(records: Records) -> dict[str, set[str]]:
    """Any run of a name's parts, as sub-54776 is of sub-54776_ses-1_dti."""
    owners = defaultdict(set)
    for name in records:
        parts = list(re.finditer(r"[^_/. ]+", name))
        for k, first in enumerate(parts):
            for last in parts[k:]:
                owners[name[first.start() : last.end()]].add(name)
    return owners
