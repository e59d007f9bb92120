"""One module for each file format. Add a module here, and it is found.

A module defines:

``SUFFIXES``
    The usual endings of the file's name.
``recognises(source)``
    Whether the content shows this format. It is asked first; the suffix decides only if no format
    says yes.
``parse(source, options)``
    A ``Table`` of cells, whose layout is then worked out, or the ``Parts`` of a network.
``sheets(source)``, if a file holds several networks
    Their names, each a valid ``options.sheet``.
``write(network, file, suffix)``, if the format can be written
    Write to a binary file.

Every module is imported for every file, so import large libraries inside the functions.
"""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType

from edgewise.convert import Parts
from edgewise.errors import InputError, check_choice
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source
from edgewise.io.table import Table


@cache
def known() -> dict[str, ModuleType]:
    """The formats by name."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}") for name in names}


def named(name: str) -> ModuleType:
    """A format by its own name or by one of its suffixes."""
    choices = {s[1:]: module for module in known().values() for s in module.SUFFIXES} | known()
    return choices[check_choice("format", name, choices)]


def identify(source: Source, options: ReadOptions) -> ModuleType:
    """The format asked for, else shown by the content, else by the name, else delimited text."""
    if options.format:
        return named(options.format)
    modules = known().values()
    found = [module for module in modules if module.recognises(source)]
    found = found or [module for module in modules if source.suffix in module.SUFFIXES]
    return found[0] if found else known()["delimited"]


def parse(source: Source, options: ReadOptions) -> Table | Parts:
    """What the file holds."""
    module = identify(source, options)
    if options.sheet and not hasattr(module, "sheets"):
        raise InputError(
            "sheet= (--sheet) applies to workbooks and npz files, and this is neither."
        )
    return module.parse(source, options)
