"""A table with a row for each network of a study."""

import os

from edgewise.errors import InputError
from edgewise.io import formats
from edgewise.io.many import Networks
from edgewise.io.options import ReadOptions
from edgewise.io.source import load
from edgewise.io.table import Table, listed


def add_metadata(nets: Networks, path: str) -> None:
    """Join the table to ``nets.metadata``, by the first column that names the most networks."""
    header, *records = _rows(path)
    names = _spellings(nets)
    matches = [
        len({names[row[k]] for row in records if row[k] in names}) for k in range(len(header))
    ]
    if not max(matches):
        raise InputError(
            f"No column of {path} names the networks. Add one that holds {listed(nets, 3)}."
        )
    key = matches.index(max(matches))
    seen: set[str] = set()
    unused = [record[key] for record in records if record[key] not in names]
    for record in (record for record in records if record[key] in names):
        if (name := names[record[key]]) in seen:
            raise InputError(f"{path} has two rows for {name!r}. Keep one row for each network.")
        seen.add(name)
        nets.metadata[name] |= dict(zip(header, record, strict=True))
    nets.notes.append(f"Matched the rows of {path} to the networks by column {header[key]!r}.")
    if unused:
        nets.notes.append(f"No network was read for its rows {listed(unused)}.")


def _rows(path: str) -> list[list[str]]:
    """The header and the records, all of one width."""
    try:
        table = formats.parse(load(path, None), ReadOptions())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    rows = [row for row in table.whole().rows if any(row)] if isinstance(table, Table) else []
    if len(rows) < 2:
        raise InputError(f"{path} must be a table with a header, and a row for each network.")
    width = max(map(len, rows))
    if all(len(row) == len(rows[0]) + 1 for row in rows[1:]):  # R leaves row names untitled
        rows[0] = ["", *rows[0]]
    return [row + [""] * (width - len(row)) for row in rows]


def _spellings(nets: Networks) -> dict[str, str]:
    """Each network by its name, and by its file's name or path where that file holds no other."""
    owners: dict[str, set[str]] = {}
    for name, record in nets.metadata.items():
        for spelling in (record["file"], os.path.basename(record["file"])):
            owners.setdefault(spelling, set()).add(name)
    by_file = {spelling: min(names) for spelling, names in owners.items() if len(names) == 1}
    return by_file | {name: name for name in nets}
