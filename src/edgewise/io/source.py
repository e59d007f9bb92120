"""A file's bytes and text, within stated limits."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar

from edgewise.errors import InputError, caution, described
from edgewise.notes import Note, option
from edgewise.tables.cells import tidy

MAX_BYTES = 8 * 2**30
MAX_NODES = 100_000_000
MAX_CELLS = 50_000_000
MAX_EXPANSION = 200
"""An archive may grow this many times over, or to ``FREE_EXPANSION`` bytes if that is more."""
FREE_EXPANSION = 256 * 2**20

_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030"),
]
"""One accent among Latin names cannot tell many code pages apart, so rare ones are left out."""
_PACKED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz")
T = TypeVar("T")


@dataclass
class Source:
    """The unpacked content of a file."""

    name: str
    data: bytes
    encoding: str | None = None
    notes: list[Note] = field(default_factory=list)
    parsed: dict[Any, Any] = field(default_factory=dict)
    """What `once` has kept."""

    @cached_property
    def suffix(self) -> str:
        return plain_name(self.name).suffix.lower()

    @cached_property
    def opening(self) -> str:
        """The first characters in lower case, good enough to tell formats apart."""
        return self.data[:8192].replace(b"\0", b"").decode("ascii", "ignore").lstrip().lower()

    @cached_property
    def zip_names(self) -> list[str]:
        """The members' names if the content is a zip archive, else none."""
        return open_zip(self).namelist() if self.data.startswith(b"PK\x03\x04") else []

    @cached_property
    def utf8(self) -> bytes:
        """The content as UTF-8, with newlines for line ends."""
        import chardet

        data = self.data
        encoding = (
            self.encoding
            or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
        )
        if encoding is None:
            raise self.not_text()
        if not self.encoding and not encoding.lower().startswith(("utf", "ascii")):
            text = "Took the text encoding to be {encoding}."
            self.notes.append(caution("encoding", text, encoding=encoding))
        if encoding == "ascii" and not self.encoding and b"\r" not in data:
            return data
        whole = io.BytesIO()
        with parsing(f"{encoding} text (give {option('encoding')})"):
            stream = io.TextIOWrapper(io.BytesIO(data), encoding)
            while lines := stream.read(2**22) + stream.readline():
                whole.write(tidy(lines.removeprefix("\ufeff")).encode())
        return whole.getvalue()

    @property
    def text(self) -> str:
        return self.utf8.decode()

    def not_text(self) -> InputError:
        """The error for content that no format claims."""
        what = f"This {self.suffix[:20]} file" if self.suffix else "This file"
        return InputError(
            f"{what} is binary, in a format that is not read. Export it as CSV; or if it is text, "
            f"give {option('encoding')}."
        )


def once(parser: Callable[..., T]) -> Callable[..., T]:
    """Keep a parser's result with its source, as a question reads one file in many ways."""

    @wraps(parser)
    def kept(source: Any, *arguments: Any) -> T:
        if (key := (parser, *arguments)) not in source.parsed:
            source.parsed[key] = parser(source, *arguments)
        return source.parsed[key]

    return kept


def plain_name(name: str) -> Path:
    """A file's name without its folder or the suffix of its compression."""
    path = Path(Path(name).name)
    return Path(path.stem) if path.suffix.lower() in _PACKED_SUFFIXES else path


def load(path: Any, encoding: str | None) -> Source:
    """Read a path, an open file, or standard input for "-"."""
    if isinstance(path, str) and path == "-":
        path = getattr(sys.stdin, "buffer", sys.stdin)
    if hasattr(path, "read"):
        name, data = str(getattr(path, "name", "input")), path.read()
        if isinstance(data, str):
            data, encoding = data.encode(errors="replace"), "utf-8"
    elif isinstance(path, str | os.PathLike):
        name, data = os.fspath(path), _read_file(Path(os.path.expanduser(path)))
    else:
        raise InputError(
            f"Expected the path of a file, not {described(path)}. For data in memory, "
            "use edgewise.Network."
        )
    return unpacked(name, data, encoding)


def unpacked(name: str, data: bytes, encoding: str | None) -> Source:
    """These bytes, out of any gzip, bzip2 or xz."""
    for magic, opener in _PACKED.items():
        if data.startswith(magic):
            data = _unpack(opener, data)
    if not data or data.isspace():
        raise InputError("The file is empty.")
    return Source(name, data, encoding)


def _read_file(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError("This is a folder. Name one file, or use read_many.")
        check_size(path.stat().st_size, MAX_BYTES, "bytes")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open the file: {error.strerror}.") from error


def _unpack(opener: Callable[..., Any], data: bytes) -> bytes:
    whole = io.BytesIO()
    with parsing("compressed data"), opener(io.BytesIO(data)) as stream:
        while piece := stream.read(2**24):
            whole.write(piece)
            _check_expansion(len(data), whole.tell())
    return whole.getvalue()


def _check_expansion(packed: int, unpacked: int) -> None:
    limit = min(MAX_BYTES, max(FREE_EXPANSION, MAX_EXPANSION * packed))
    if unpacked > limit:
        raise InputError(
            f"The archive expands past the limit of {limit:,} bytes for its size. If you trust "
            "it, unpack it or save it as plain text first."
        )


def open_zip(source: Source) -> zipfile.ZipFile:
    """The content as a zip archive whose members are of a bearable size."""
    with parsing("a zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(source.data))
    _check_expansion(len(source.data), sum(member.file_size for member in archive.infolist()))
    return archive


def check_size(count: int, limit: int, what: str) -> None:
    """Refuse a size before any memory is set aside for it."""
    if not 0 <= count <= limit:
        raise InputError(f"The file declares {count:,} {what}; the limit is {limit:,}.")


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Around a call to another library's parser, which may raise anything on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot read this as {what}: {str(error)[:200]}") from error
