"""Zip archives of network files. One named nodes or vertices describes the nodes of the others."""

from dataclasses import replace
from functools import partial

from edgewise.errors import InputError
from edgewise.io import formats
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, once, open_zip, parsing, plain_name, unpacked

SUFFIXES = (".zip",)

_NESTING = (".xlsx", ".xlsm", ".xls", ".ods", ".npy", ".npz", ".mat", ".rds", ".rda", ".rdata")


def recognises(source: Source) -> bool:
    others = (module for module in formats.known().values() if module.__name__ != __name__)
    return bool(source.zip_names) and not any(module.recognises(source) for module in others)


def parse(source: Source, options: ReadOptions) -> formats.Choice:
    files = [x.filename for x in _archive(source).infolist()]
    places = [
        (x, k) for k, x in enumerate(files) if x[-1:] != "/" and plain_name(x).name[:1] != "."
    ]
    if not (named := formats.distinct(places)):
        raise InputError("The archive is empty.")
    others = (name for name, k in named.items() if not formats.holds_network(files[k]))
    members = {name: partial(_parsed, source, k) for name, k in named.items()}
    passed_over = dict.fromkeys(others, "no network, by its name")
    nested = {name for name, k in named.items() if plain_name(files[k]).suffix.lower() in _NESTING}
    return formats.Choice("sheet", "file", members, passed_over, nested=nested).with_nodes()


_archive = once(open_zip)


def _parsed(source: Source, k: int, options: ReadOptions) -> formats.Content:
    """Only the latest member stays unpacked."""
    if source.parsed.get("latest", (None,))[0] != k:
        entry = _archive(source).infolist()[k]
        with parsing("a zip archive"):
            member = unpacked(entry.filename, _archive(source).read(entry), source.encoding)
        if recognises(member):
            raise InputError(f"{member.name!r} is an archive within an archive. Unpack it first.")
        source.parsed["latest"] = k, member
    return formats.parse(source.parsed["latest"][1], replace(options, format=None))
