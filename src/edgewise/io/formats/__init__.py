"""One module for each file format. Add a module here, and it is found.

A module defines:

``SUFFIXES``
    The usual endings of the file's name.
``recognises(source)``
    Whether the content shows this format. It is asked first; the suffix decides only if no format
    says yes.
``parse(source, options)``
    A ``Sheet`` of cells or a ``Table``, whose layout is then worked out; the ``Parts`` of a
    network; or a ``Choice`` of these.
    It is called again for each reading that a question tries, so put slow work under ``once``.
    Where the file leaves something open, raise a ``Doubt`` with the options that would settle it.
``write(network, file, suffix)``, if the format can be written
    Write to a binary file.

Every module is imported for every file, so import large libraries inside the functions.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

from edgewise.convert import Parts
from edgewise.errors import caution, check_choice
from edgewise.io.options import ReadOptions
from edgewise.io.sheet import Sheet
from edgewise.io.source import Source, plain_name
from edgewise.io.unread import refuse_unread
from edgewise.notes import Note
from edgewise.tables.table import Table, find

T = TypeVar("T")


@dataclass
class Choice:
    """The sheets, arrays, files or relations of one file. Each is parsed when it is wanted."""

    option: str
    """The option that chooses one."""
    noun: str
    members: Mapping[str, Member]
    passed_over: Mapping[str, str] = field(default_factory=dict)
    """The members that are read only if asked for, each with the reason."""
    nodes: Member | None = None
    """A table of nodes that goes with the members."""
    nested: Collection[str] = ()
    """The members that hold several in turn: stacks of matrices, and workbooks in an archive."""
    notes: list[Note] = field(default_factory=list)

    @property
    def offered(self) -> list[str]:
        return [name for name in self.members if name not in self.passed_over] or list(self.members)

    def remarks(self, read: Collection[str]) -> list[Note]:
        """What was passed over, and why."""
        text, others = "Passed over {name!r}: {why}.", self.passed_over.items()
        return [caution("passed_over", text, name=x, why=why) for x, why in others if x not in read]

    def with_nodes(self) -> Choice:
        """A member named nodes or vertices describes the nodes of the others."""
        tables = [x for x in self.offered if plain_name(x).stem.lower() in ("nodes", "vertices")]
        if not len(tables) == 1 < len(self.offered):
            return self
        others = {name: member for name, member in self.members.items() if name != tables[0]}
        return replace(self, members=others, nodes=self.members[tables[0]])

    def chosen(self, options: ReadOptions) -> dict[str, ReadOptions]:
        """The member that the options name, else all on offer; with the options left for each.

        A name may go on into a member, as "book.xlsx/May" does. That of a sole one may be left out.
        """
        wanted, names = getattr(options, self.option), list(self.members)
        found, rest = self.offered, None
        if wanted and wanted not in self.members:
            if outer := [x for x in names if wanted.startswith(f"{x}/")]:
                found, rest = outer[:1], wanted[len(outer[0]) + 1 :]
            elif len(found) == 1 and found[0] in self.nested:
                rest = wanted
        if wanted and not rest:
            found = [names[find(wanted, names, self.noun)]]
        spent: dict[str, Any] = {self.option: rest}
        left = replace(options, **spent)
        flat = replace(left, axis=None) if self.nested or self.noun == "layer" else left
        return {name: left if name in self.nested else flat for name in found}

    def open(self, name: str, options: ReadOptions) -> Content:
        content = self.members[name](options)
        return replace(content, notes=self.notes + content.notes)


Content = Sheet | Table | Parts | Choice
Member = Callable[[ReadOptions], Content]


def distinct(members: Iterable[tuple[str, T]]) -> dict[str, T]:
    """By name, with "(2)" after a second of one name."""
    found: dict[str, T] = {}
    repeats: dict[str, int] = {}
    for stem, member in members:
        name = stem
        while name in found:
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem} ({repeats[stem]})"
        found[name] = member
    return found


@cache
def known() -> dict[str, ModuleType]:
    """The formats by name."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}") for name in names}


def named(name: str) -> ModuleType:
    """A format by its own name or by one of its suffixes."""
    choices = {s[1:]: module for module in known().values() for s in module.SUFFIXES} | known()
    return choices[check_choice("format", name, choices)]


def parse(source: Source, options: ReadOptions) -> Content:
    """In the format asked for, else shown by the content, else by the name, else delimited text."""
    modules = known().values()
    if not options.format:
        refuse_unread(source)
    found = [named(options.format)] if options.format else []
    found = found or [module for module in modules if module.recognises(source)]
    found = found or [module for module in modules if source.suffix in module.SUFFIXES]
    content = (found[0] if found else known()["delimited"]).parse(source, options)
    return replace(content, notes=source.notes + content.notes)


def holds_network(name: str) -> bool:
    """Whether, by its name, a file in a folder or an archive may be a network.

    JSON there mostly describes the other files.
    """
    path = plain_name(name)
    suffixes = {suffix for module in known().values() for suffix in module.SUFFIXES}
    suffixes -= {".json"}
    about = path.stem.lower() in ("readme", "metadata", "references", "gprops")
    return (path.suffix.lower() in suffixes or path.name.startswith("out.")) and not about
