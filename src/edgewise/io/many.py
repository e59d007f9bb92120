"""Read a study: a folder, a glob, a workbook's sheets, or a table split by a column."""

from __future__ import annotations

import glob
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from edgewise.errors import InputError, caution
from edgewise.io import formats
from edgewise.io.formats import Choice, Content
from edgewise.io.metadata import join_metadata
from edgewise.io.options import ReadOptions
from edgewise.io.reading import candidates, finish, groups_in, side_table, used_up
from edgewise.io.sheet import Sheet
from edgewise.io.source import load, plain_name
from edgewise.network import Network
from edgewise.notes import Note
from edgewise.parallel import chunked_map
from edgewise.tables.adjust import check_excluded
from edgewise.tables.frames import from_frame, is_frame
from edgewise.tables.table import Names
from edgewise.text import counted, printable

_Outcome = tuple[str, Network | str, dict[str, str], set[str]]
"""A name; its network, or why there is none; its metadata; and what ``exclude`` found in it."""


class Networks(dict[str, Network]):
    """Networks by name, with what is known of each and what could not be read."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.failures: dict[str, str] = {}
        """For each file, sheet or group that gave no network, the reason."""
        self.metadata: dict[str, dict[str, str]] = {}
        """For each network, its file and sheet, and the columns that are constant within it."""
        self.notes: list[Note] = []
        """Files and sheets that were passed over, and how the metadata were matched."""

    def __repr__(self) -> str:
        lines = [f"<{counted(len(self), 'network')}>"]
        lines += [f"{name}: {network.describe()}" for name, network in list(self.items())[:20]]
        lines += ["..."] if len(self) > 20 else []
        lines += [f"{name}: NOT READ. {reason}" for name, reason in self.failures.items()]
        return "\n".join(map(printable, [*lines, *self.notes]))


def read_many(
    source: Any,
    by: str | int | None = None,
    *,
    metadata: Any = None,
    warn: bool = True,
    **options: Any,
) -> Networks:
    """Read many networks into a dict by name. A bad file loses none of the others.

    Parameters
    ----------
    source
        A folder, a glob, a file, a data frame, or a list of them. Each sheet, relation, file of an
        archive or layer of a stack is a network, and so is each of several matrices that stand one
        below another under their own headers.
    by
        The column, by name or position from 1, that says which network a line belongs to. Each
        network has the nodes that its own lines mention, if only with a 0; ``drop_empty=True``
        keeps just those with a link. "site+year" joins two columns.
    metadata
        A file or data frame with a row for each network, one column of which holds its name or a
        part of it. The other columns join ``metadata`` in the result.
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
    chosen = ReadOptions.from_keywords(options)
    described, by = side_table(metadata), None if by is None else str(by)
    found, excluded = Networks(), set()
    paths = _files(source, found)
    read_one = partial(_read_file, chosen, by, len(paths) == 1)
    on_disk = len(paths) > 1 and all(isinstance(path, str) and path != "-" for path in paths)
    files = zip(paths, _names(paths), strict=True)
    for outcomes, notes in chunked_map(read_one, files, python_bound=on_disk):
        found.notes += notes
        for stem, result, origin, left_out in outcomes:
            names = chain([stem], (f"{stem} ({k})" for k in count(2)))
            name = next(x for x in names if x not in found and x not in found.failures)
            if isinstance(result, str):
                found.failures[name] = result
            else:
                found[name], found.metadata[name] = result, origin
                excluded |= left_out
    if not found:
        typed = len(paths) == 1 and isinstance(paths[0], str) and paths[0] != "-"
        own = _names(paths)[0] if typed else None
        reasons = [x if name == own else f"{name}: {x}" for name, x in found.failures.items()]
        more = [f"And {len(reasons) - 3:,} more."] if len(reasons) > 3 else []
        error = InputError(
            "\n".join(reasons[:3] + more) or "Found no network file. " + " ".join(found.notes)
        )
        raise error.about(paths[0]) if typed else error
    check_excluded(chosen, excluded)
    if described is not None:
        found.notes += join_metadata(found.metadata, described)
    for name, why in found.failures.items() if warn else ():
        warnings.warn(printable(f"Could not read {name}: {why}"), stacklevel=2)
    return found


def _read_file(
    options: ReadOptions, by: str | None, alone: bool, file: tuple[Any, str]
) -> tuple[list[_Outcome], list[Note]]:
    """Its networks, each named by as much of file, sheet and group as tells it apart; and notes."""
    path, name = file
    outcomes: list[_Outcome] = []
    notes: list[Note] = []

    @contextmanager
    def attempt(trail: list[str]) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            outcomes.append(("/".join(trail) or name, str(error), {}, set()))

    def add(
        content: Content, options: ReadOptions, nodes: Any, trail: list[str], origin: dict[str, str]
    ) -> None:
        if isinstance(content, Choice):
            names = candidates(content, options)
            nodes = side_table(content.nodes) if nodes is None else nodes
            notes.extend(x.about(name) for x in content.remarks(names))
            said = len(names) > 1 or getattr(options, content.option)
            titles = _names(names) if content.noun == "file" else names
            for member, title in zip(names, titles, strict=True):
                with attempt(own := [*trail, title] if len(names) > 1 else trail):
                    place = origin | ({content.option: member} if said else {})
                    add(content.open(member), used_up(content, options), nodes, own, place)
            return
        try:
            groups = groups_in(content, options, by)
        except InputError:
            if not isinstance(content, Sheet) or by or options.range:
                raise
            if not (blocks := content.blocks()):
                raise
            for title, block in blocks.items():
                with attempt([*trail, title]):
                    add(block, options, nodes, [*trail, title], origin)
            return
        for group in groups:
            with attempt(own := [*trail, group.name] if by else trail):
                network, about = finish(group, options, nodes), origin | group.metadata
                outcomes.append(("/".join(own) or name, network, about, group.excluded))

    with attempt([name]):
        source = None if is_frame(path) else load(path, options.encoding)
        content = formats.parse(source, options) if source else from_frame(path)
        origin = {"file": source.name if source else name}
        add(content, options, side_table(options.nodes), [] if alone else [name], origin)
    return outcomes, notes


def _files(source: Any, found: Networks) -> list[Any]:
    """The files meant, each once."""
    several = (
        isinstance(source, Iterable)
        and not isinstance(source, str | bytes)
        and not is_frame(source)
    )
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
    try:
        names = sorted(x for x in os.listdir(folder) if not x.startswith((".", "~$")))
    except OSError as error:
        found.failures[folder] = f"Cannot open the folder: {error.strerror}."
        return []
    paths = {name: os.path.join(folder, name) for name in names}
    chosen = {k: x for k, x in paths.items() if formats.holds_network(k) and not os.path.isdir(x)}
    if others := [name for name in names if name not in chosen]:
        text = "Passed over {names} in {folder}; a glob can name them."
        found.notes.append(caution("passed_over", text, names=Names(others), folder=folder))
    return list(chosen.values())


def _names(paths: list[Any]) -> list[str]:
    """Stems where those tell the files apart; else whole names; else paths."""
    full = [
        os.fspath(x)
        if isinstance(x, str | os.PathLike)
        else "input"
        if is_frame(x)
        else str(getattr(x, "name", "input"))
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
