"""Write a network so that ``read`` gives it back."""

import gzip
import os
import warnings
from contextlib import nullcontext
from types import ModuleType
from typing import Any

from edgewise.errors import InputError, described
from edgewise.io import formats
from edgewise.io.output import check_suffix, check_target, csv_text, whole_file
from edgewise.io.source import plain_name
from edgewise.network import as_network
from edgewise.notes import option

__all__ = ["check_target", "choose_writer", "csv_text", "whole_file", "write"]


def write(
    network: Any,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    overwrite: bool = False,
    kind: str | None = None,
) -> None:
    """Write an edge list, Matrix Market or GraphML, whole or not at all.

    ``read`` gives back the kind, the nodes in order, their names, the weights, the side names and
    ``counts``. Only GraphML holds node attributes, and only an edge list holds surveys.

    Parameters
    ----------
    network
        A Network, or anything ``Network()`` takes.
    path
        Its suffix gives the format: .csv, .tsv, .txt or .edges for an edge list, .mtx, or
        .graphml. A further .gz compresses the file.
    format
        One of those suffixes, or "edgelist", where the name does not show the format.
    overwrite
        Whether to replace an existing file.
    kind
        The kind, if ``network`` is a matrix that leaves it open.

    Examples
    --------
    >>> import tempfile, edgewise as ew
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(ew.Network([[0, 2, 1], [3, 0, 0]]), f"{folder}/web.csv")
    ...     ew.read(f"{folder}/web.csv")
    <Network: bipartite, 2 x 3, 3 links, total weight 6>
    """
    module, suffix = choose_writer(path, format)
    network = as_network(network, kind)
    if network.surveys and module is not formats.named("csv"):
        warnings.warn(
            f"Left the surveys out of {path}; only an edge list holds them.", stacklevel=2
        )
    if network.source:
        what = "series" if network.source.is_series else "sightings"
        warnings.warn(
            f"Left the {what} out of {path}: no format holds them. Keep their own file, since "
            "intervals and nulls need it.",
            stacklevel=2,
        )
    with whole_file(path, overwrite=overwrite) as file:
        packed = os.fspath(path).lower().endswith(".gz")
        with gzip.GzipFile("", "wb", 1, file, mtime=0) if packed else nullcontext(file) as stream:
            module.write(network, stream, suffix)


def choose_writer(path: str | os.PathLike[str], format: str | None) -> tuple[ModuleType, str]:
    """The format that ``write`` would use, and the suffix that stands for it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the network first and the path second; got {described(path)}.")
    if os.fspath(path).lower().endswith((".bz2", ".xz")):
        raise InputError("Of compressed files, only .gz can be written.")
    name = plain_name(os.fspath(path))
    suffix = name.suffix.lower()
    for module in [formats.named(format)] if format is not None else formats.known().values():
        if hasattr(module, "write") and (format or suffix in module.SUFFIXES):
            text = format in ("csv", "tsv")  # the suffixes after these two promise no separator
            own = (f".{format}", *module.SUFFIXES[2:]) if text else module.SUFFIXES
            if name.stem != "-":  # standard output
                check_suffix(name, own)
            return module, suffix if suffix in own and not text else f".{format}"
    raise InputError(
        f"Cannot write {format or suffix or 'a name with no suffix'}. End the name in .csv, .tsv, "
        f".txt, .mtx or .graphml, or give one of these as {option('format')}."
    )
