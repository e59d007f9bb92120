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
``write(network, file, suffix)``, if the format can be written
    Write to a binary file.

Every module is imported for every file, so import large libraries inside the functions.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from types import ModuleType

from edgewise.convert import Parts
from edgewise.errors import caution, check_choice
from edgewise.io.options import ReadOptions
from edgewise.io.sheet import Sheet
from edgewise.io.source import Source, plain_name
from edgewise.notes import Note
from edgewise.tables.table import Table


@dataclass
class Choice:
    """The sheets, arrays, files or relations of one file. Each is parsed when it is wanted."""

    option: str
    """The option that chooses one."""
    noun: str
    members: Mapping[str, Callable[[], Content]]
    passed_over: Mapping[str, str] = field(default_factory=dict)
    """The members that are read only if asked for, each with the reason."""
    nodes: Source | None = None
    """A table of nodes that goes with the members."""
    notes: list[Note] = field(default_factory=list)

    @property
    def offered(self) -> list[str]:
        return [name for name in self.members if name not in self.passed_over] or list(self.members)

    def remarks(self, read: list[str]) -> list[Note]:
        """What was passed over, and why."""
        text, others = "Passed over {name!r}: {why}.", self.passed_over.items()
        return [caution("passed_over", text, name=x, why=why) for x, why in others if x not in read]

    def open(self, name: str) -> Content:
        content = self.members[name]()
        content.notes = self.notes + content.notes
        return content


Content = Sheet | Table | Parts | Choice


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
    found = [named(options.format)] if options.format else []
    found = found or [module for module in modules if module.recognises(source)]
    found = found or [module for module in modules if source.suffix in module.SUFFIXES]
    content = (found[0] if found else known()["delimited"]).parse(source, options)
    content.notes = source.notes + content.notes
    return content


def holds_network(name: str) -> bool:
    """Whether, by its name, a file in a folder or an archive may be a network."""
    path = plain_name(name)
    suffixes = {suffix for module in known().values() for suffix in module.SUFFIXES}
    about = path.stem.lower() in ("readme", "metadata", "references", "gprops")
    return (path.suffix.lower() in suffixes or path.name.startswith("out.")) and not about
