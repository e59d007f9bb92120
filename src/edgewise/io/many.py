"""Read a study: a folder, a glob, a workbook's sheets, or a table split by a column."""

from __future__ import annotations

import glob
import os
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from edgewise.convert import Parts
from edgewise.errors import Doubt, InputError, caution, whole
from edgewise.io import formats
from edgewise.io.formats import Choice, Content, Member, distinct
from edgewise.io.metadata import join_metadata
from edgewise.io.options import ReadOptions
from edgewise.io.reading import groups_in, nodes_of, side_table
from edgewise.io.sheet import Sheet
from edgewise.io.source import load, plain_name
from edgewise.network import Network, describe
from edgewise.notes import Note
from edgewise.parallel import chunked_map
from edgewise.questions import settle
from edgewise.tables.adjust import check_excluded
from edgewise.tables.frames import from_frame, is_frame
from edgewise.tables.groups import Group
from edgewise.tables.table import Names, Table
from edgewise.text import counted, printable


@dataclass(frozen=True, kw_only=True)
class _StudyOptions(ReadOptions):
    by: str | None = None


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
    chosen = _StudyOptions.from_keywords(options | {"by": None if by is None else str(whole(by))})
    described, found = side_table(metadata), Networks()
    paths = _files(source, found)
    on_disk = len(paths) > 1 and all(isinstance(path, str) and path != "-" for path in paths)
    read_one, names = partial(_read_file, chosen, len(paths) == 1), _names(paths)
    files = chunked_map(read_one, zip(paths, names, strict=True), python_bound=on_disk)
    found.notes += [note for file in files for note in file.notes]
    groups = distinct((group.name, group) for file in files for group in file.groups)
    for name, group in groups.items():
        if isinstance(group.parts, Parts):
            found[name], found.metadata[name] = Network.from_parts(group.parts), group.metadata
        else:
            found.failures[name] = str(group.parts)
    if not found:
        typed = len(paths) == 1 and isinstance(paths[0], str) and paths[0] != "-"
        error = _nothing_read(found, list(groups.values()), names[0] if typed else None)
        error.choices = [chosen.given() | choice for choice in error.choices]
        raise error.about(paths[0]) if typed else error
    check_excluded(chosen, set().union(*(groups[name].excluded for name in found)))
    if described is not None:
        found.notes += join_metadata(found.metadata, described)
    for name, why in found.failures.items() if warn else ():
        warnings.warn(printable(f"Could not read {name}: {why}"), stacklevel=2)
    return found


def _nothing_read(found: Networks, groups: list[Group], untitled: str | None) -> InputError:
    """The first reasons. Its choices are those of the first question, if that settles them all."""
    reasons = [x if name == untitled else f"{name}: {x}" for name, x in found.failures.items()]
    each = [group.parts.choices for group in groups if isinstance(group.parts, InputError)]
    keys = [{repr(choice) for choice in choices} for choices in each]
    shared = bool(keys and keys[0]) and all(own == keys[0] for own in keys)
    shown = reasons[: 1 if shared else 3]
    shown += [f"And {len(reasons) - len(shown):,} more."] if len(reasons) > len(shown) else []
    error = InputError("\n".join(shown) or "Found no network file. " + " ".join(found.notes))
    error.choices = each[0] if shared else []
    return error


@dataclass
class _File:
    """Its networks, each named by as much of file, sheet and group as tells it apart."""

    name: str
    groups: list[Group] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def add(
        self,
        member: Member,
        options: Any,
        nodes: Table | None,
        trail: list[str],
        origin: dict[str, str],
    ) -> None:
        content = None
        try:
            with suppress(Doubt):  # which `settle` meets again
                content = member(options)
            if isinstance(content, Choice):
                return self._add_each(content, options, nodes, trail, origin)
        except InputError as error:
            return self.groups.append(Group(error, "/".join(trail) or self.name))

        def attempt(tried: ReadOptions) -> list[Group]:
            return _all_in(
                content if tried is options and content is not None else member(tried), tried, nodes
            )

        groups = settle(attempt, options, describe)
        failed = isinstance(groups[0].parts, InputError) and not (options.by or options.range)
        if failed and isinstance(content, Sheet) and (blocks := content.blocks()):
            for title, block in blocks.items():
                self.add(partial(_itself, block), options, nodes, [*trail, title], origin)
            return
        for group in groups:
            name = "/".join([*trail, group.name] if group.name else trail) or self.name
            self.groups.append(replace(group, name=name, metadata=origin | group.metadata))

    def _add_each(
        self,
        choice: Choice,
        options: Any,
        nodes: Table | None,
        trail: list[str],
        origin: dict[str, str],
    ) -> None:
        chosen, nodes = choice.chosen(options), nodes_of(choice) if nodes is None else nodes
        self.notes += [note.about(self.name) for note in choice.remarks(chosen)]
        titles = _names(list(chosen)) if choice.noun == "file" else list(chosen)
        for (name, left), title in zip(chosen.items(), titles, strict=True):
            place = dict(origin)
            if len(chosen) > 1 or getattr(options, choice.option) != getattr(left, choice.option):
                place[choice.option] = "/".join(filter(None, [origin.get(choice.option), name]))
            own = [*trail, title] if len(chosen) > 1 else trail
            self.add(partial(choice.open, name), left, nodes, own, place)


def _itself(content: Content, options: ReadOptions) -> Content:
    return content


def _all_in(content: Content, options: Any, nodes: Table | None) -> list[Group]:
    if not isinstance(content, Choice):
        return groups_in(content, options, nodes, options.by)
    each = content.chosen(options).items()
    return [x for name, left in each for x in _all_in(content.open(name, left), left, nodes)]


def _read_file(options: _StudyOptions, alone: bool, named: tuple[Any, str]) -> _File:
    path, file = named[0], _File(named[1])
    try:
        source = None if is_frame(path) else load(path, options.encoding)
        member = partial(formats.parse, source) if source else partial(_itself, from_frame(path))
        trail, origin = [] if alone else [file.name], {"file": source.name if source else file.name}
        file.add(member, options, side_table(options.nodes), trail, origin)
    except InputError as error:
        file.groups.append(Group(error, file.name))
    return file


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
    if len({os.path.splitdrive(path)[0].lower() for path in whole}) == 1:
        shared = os.path.commonpath([os.path.dirname(path) for path in whole])
        whole = [os.path.relpath(path, shared) for path in whole]
    return [path.replace(os.path.sep, "/") for path in whole]
