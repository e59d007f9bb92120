"""Write files whole or not at all, and tables that a spreadsheet will not run."""

import csv
import io
import os
import re
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from edgewise.errors import InputError
from edgewise.notes import option
from edgewise.text import columns_of, printable

HTML = (".html", ".htm")
_NEGATIVE = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMATS = re.compile(
    r"\.(csv|tsv|txt|edges|edgelist|json|xml|xls[xmb]?|ods|parquet|mtx|np[yz]|mat|graphml|gml|gexf"
    r"|net|html?|md|docx?|pdf|svg|eps|png|jpe?g|tiff?|webp|gz|bz2|xz|zip)"
)
"""Suffixes that promise a format, to edgewise or to the programs beside it."""
_STOPS = [x for x in signal.Signals if x.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) and not _NEGATIVE.fullmatch(text)
    return "'" + text if risky else text


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """Rows as CSV, with numbers in full. Names such as =1+1 stay text in a spreadsheet.

    >>> print(csv_text([{"name": "=1+1", "estimate": -0.5}]), end="")
    name,estimate
    '=1+1,-0.5
    """
    keys, text = columns_of(rows), io.StringIO()
    lines: list[list[Any]] = (
        [keys, *([row.get(key) for key in keys] for row in rows)] if keys else []
    )
    csv.writer(text, lineterminator="\n").writerows(
        [inert(printable(cell)) if isinstance(cell, str) else cell for cell in line]
        for line in lines
    )
    return text.getvalue()


def check_suffix(path: str | os.PathLike[str], own: Sequence[str]) -> None:
    """Refuse a name that promises another format than the one whose suffixes are ``own``."""
    suffix = Path(path).suffix.lower()
    if suffix not in own and _FORMATS.fullmatch(suffix):
        raise InputError(
            f"{os.fspath(path)} would hold {own[0][1:]}, not {suffix[1:]}. End it in {own[0]}."
        )


def check_target(path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
    """Refuse a path that ``whole_file`` would refuse, before any long work is done for it."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"{os.fspath(path)} is not a regular file. Give the name of a file.")
    if os.path.exists(target) and not overwrite:
        raise InputError(
            f"{os.fspath(path)} exists. To replace it, give {option('overwrite', True)}."
        )
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {os.fspath(path)}: its folder does not exist.")
    with _writing(path):
        with _temporary(probe := _draft(target)):  # tempfile would retry without end on Windows
            open(probe, "xb").close()
        with suppress(FileNotFoundError):  # this finds a read-only file, or too long a name
            os.close(os.open(target, os.O_WRONLY))
    return target


def _draft(target: Path) -> Path:
    return target.with_name(f".edgewise-{secrets.token_hex(6)}.part")


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from error


@contextmanager
def _temporary(draft: Path) -> Iterator[None]:
    """Remove ``draft`` when the block ends, or when a signal is about to end the process."""

    def stop(number: int, frame: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    in_main = threading.current_thread() is threading.main_thread()  # no other may set a handler
    fatal = [x for x in _STOPS if in_main and signal.getsignal(x) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, stop)
    try:
        yield
    finally:
        draft.unlink(missing_ok=True)
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def whole_file(path: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A binary file that takes its name only when the block ends without an error."""
    target = check_target(path, overwrite=overwrite)
    draft = _draft(target)
    with _writing(path), _temporary(draft):
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, check_target(path, overwrite=overwrite))
