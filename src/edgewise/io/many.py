"""Read a study: a folder, a glob, a workbook's sheets, or a table split by a column."""

from __future__ import annotations

import glob
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from edgewise.convert import Parts
from edgewise.errors import InputError, check_choice
from edgewise.io import formats
from edgewise.io.adjust import finish
from edgewise.io.blocks import split_blocks
from edgewise.io.options import ReadOptions
from edgewise.io.reading import interpret
from edgewise.io.source import load, plain_name
from edgewise.io.table import Table, listed
from edgewise.network import Network
from edgewise.parallel import chunked_map
from edgewise.text import counted, printable

_ABOUT = ("readme", "metadata", "references")
"""Files of these names describe a folder's networks, and are none themselves."""


class Networks(dict[str, Network]):
    """Networks by name, with what is known of each and what could not be read."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.failures: dict[str, str] = {}
        """For each file, sheet or group that gave no network, the reason."""
        self.metadata: dict[str, dict[str, str]] = {}
        """For each network, its file and sheet, and the columns that are constant within it."""
        self.notes: list[str] = []
        """Files of a folder that were passed over."""

    def __repr__(self) -> str:
        lines = [f"<{counted(len(self), 'network')}>"]
        lines += [f"{name}: {network.describe()}" for name, network in list(self.items())[:20]]
        lines += ["..."] if len(self) > 20 else []
        lines += [f"{name}: NOT READ. {reason}" for name, reason in self.failures.items()]
        return "\n".join(map(printable, lines + self.notes))


def read_many(
    source: Any, by: str | int | None = None, *, warn: bool = True, **options: Any
) -> Networks:
    """Read many networks into a dict by name. A bad file loses none of the others.

    Parameters
    ----------
    source
        A folder, a glob, a file, or a list of them. Each sheet of a workbook is a network, and so
        is each of several matrices that stand one below another under their own headers.
    by
        The column, by name or position from 1, that says which network a line belongs to. Each
        network has the nodes that its own lines mention, if only with a 0; ``drop_empty=True``
        keeps just those with a link.
    warn
        Whether to issue a warning for each failure, besides listing it.
    **options
        Those of ``read``, for every file.

    Returns
    -------
    Networks
        A dict, with ``failures`` (name to message), ``metadata`` (name to the file, the sheet and
        the columns that are constant within that network) and ``notes``. If nothing at all can be
        read, an InputError is raised instead.

    Examples
    --------
    >>> from io import StringIO
    >>> text = "site,soil,plant,bee,visits\\nA,wet,rose,Apis,3\\nB,dry,sage,Apis,2"
    >>> nets = read_many(StringIO(text), by="site")
    >>> nets["B"].total_weight, nets.metadata["B"]["soil"]
    (2, 'dry')
    """
    for option in options:
        check_choice("option", option, [field.name for field in fields(ReadOptions)])
    study = _Study(ReadOptions(**options), None if by is None else str(by))
    paths = _files(source, study.found)
    read_one = partial(_read_file, study.options, study.by, len(paths) == 1)
    on_disk = len(paths) > 1 and all(isinstance(path, str) and path != "-" for path in paths)
    for part in chunked_map(read_one, zip(paths, _names(paths), strict=True), python_bound=on_disk):
        study.merge(part)
    found = study.found
    if not found:
        reasons = [f"{name}: {why}" for name, why in found.failures.items()]
        more = [f"And {len(reasons) - 3:,} more."] if len(reasons) > 3 else []
        raise InputError(
            "\n".join(reasons[:3] + more) or "Found no network file. " + " ".join(found.notes)
        )
    if unknown := sorted(set(study.options.exclude) - study.excluded):
        raise InputError(f"No file has a column or node {listed(unknown)} to exclude.")
    for name, why in found.failures.items() if warn else ():
        warnings.warn(printable(f"Could not read {name}: {why}"), stacklevel=2)
    return found


def _read_file(options: ReadOptions, by: str | None, alone: bool, file: tuple[Any, str]) -> _Study:
    study, (path, name) = _Study(options, by), file
    with study.attempt([name]):
        study.add_file(path, name, alone=alone)
    return study


class _Study:
    """Gathers networks, each named by as much of file, sheet and group as tells it apart."""

    def __init__(self, options: ReadOptions, by: str | None) -> None:
        self.options, self.by = options, by
        self.found = Networks()
        self.excluded: set[str] = set()

    @contextmanager
    def attempt(self, trail: list[str]) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.found.failures[self.free_name(trail)] = str(error)

    def free_name(self, trail: list[str]) -> str:
        name, count = "/".join(trail), 1
        while name in self.found or name in self.found.failures:
            count += 1
            name = f"{'/'.join(trail)} ({count})"
        return name

    def merge(self, other: _Study) -> None:
        for own, network in other.found.items():
            name = self.free_name([own])
            self.found[name], self.found.metadata[name] = network, other.found.metadata[own]
        for own, why in other.found.failures.items():
            self.found.failures[self.free_name([own])] = why
        self.excluded |= other.excluded

    def add_file(self, path: Any, name: str, *, alone: bool) -> None:
        source = load(path, self.options.encoding)
        module = formats.identify(source, self.options)
        listing = hasattr(module, "sheets") and not self.options.sheet
        sheets = module.sheets(source) if listing else []
        stem = [] if alone else [name]
        for sheet in sheets if len(sheets) > 1 else [self.options.sheet or ""]:
            trail = [*stem, sheet] if len(sheets) > 1 else stem
            origin = {"file": source.name} | ({"sheet": sheet} if sheet else {})
            with self.attempt(trail or [name]):
                content = formats.parse(source, replace(self.options, sheet=sheet or None))
                blocks = {}
                if isinstance(content, Table) and not (self.by or self.options.range):
                    blocks = split_blocks(content)
                if not blocks:
                    self.add(content, trail, name, origin, source.notes)
                for title, block in blocks.items():
                    with self.attempt([*trail, title]):
                        self.add(block, [*trail, title], name, origin, source.notes)

    def add(
        self,
        content: Table | Parts,
        trail: list[str],
        file_name: str,
        origin: dict[str, str],
        notes: list[str],
    ) -> None:
        for piece in interpret(content, self.options, self.by, notes):
            own = [*trail, piece.name] if self.by else trail or [file_name]
            with self.attempt(own):
                network, name = finish(piece, self.options), self.free_name(own)
                self.found[name], self.found.metadata[name] = network, origin | piece.metadata
                self.excluded |= piece.excluded


def _files(source: Any, found: Networks) -> list[Any]:
    """The files meant, each once."""
    several = isinstance(source, Iterable) and not isinstance(source, str | bytes)
    paths: dict[Any, Any] = {}
    for item in source if several and not hasattr(source, "read") else [source]:
        if not isinstance(item, str | os.PathLike):
            paths[id(item)] = item
            continue
        name = os.path.expanduser(item)
        if os.path.isdir(name):
            matches = _folder(name, found)
        elif os.path.exists(name) or glob.escape(name) == name:
            matches = [name]
        elif not (matches := sorted(filter(os.path.isfile, glob.glob(name, recursive=True)))):
            found.failures[name] = "No file matches this pattern."
        for match in matches:
            paths.setdefault(os.path.abspath(match), match)
    return list(paths.values())


def _folder(folder: str, found: Networks) -> list[str]:
    """Its files of known formats; hidden files and Excel's lock files aside."""
    suffixes = {suffix for module in formats.known().values() for suffix in module.SUFFIXES}
    try:
        names = sorted(x for x in os.listdir(folder) if not x.startswith((".", "~$")))
    except OSError as error:
        found.failures[folder] = f"Cannot open the folder: {error.strerror}."
        return []
    paths = {name: os.path.join(folder, name) for name in names}
    chosen = {
        name: path
        for name, path in paths.items()
        if plain_name(name).suffix.lower() in suffixes or name.startswith("out.")
        if not os.path.isdir(path) and plain_name(name).stem.lower() not in _ABOUT
    }
    if others := [name for name in names if name not in chosen]:
        found.notes.append(f"Passed over {listed(others)} in {folder}; a glob can name them.")
    return list(chosen.values())


def _names(paths: list[Any]) -> list[str]:
    """Stems where those tell the files apart; else whole names; else paths."""
    full = [
        os.fspath(x) if isinstance(x, str | os.PathLike) else str(getattr(x, "name", "input"))
        for x in paths
    ]
    plain = [plain_name(path) for path in full]
    stems = [x.name if x.name.startswith("out.") else x.stem for x in plain]
    for names in (stems, [Path(path).name for path in full]):
        if len(set(names)) == len(names):
            return ["input" if name == "-" else name for name in names]
    whole = [os.path.abspath(path) for path in full]
    shared = os.path.commonpath([os.path.dirname(path) for path in whole])
    return [Path(path).relative_to(shared).as_posix() for path in whole]
