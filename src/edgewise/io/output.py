"""Write files whole or not at all, and tables that a spreadsheet will not run."""

import csv
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from edgewise.errors import InputError
from edgewise.text import columns_of, printable

_NEGATIVE = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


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


def check_target(path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
    """Refuse a path that ``whole_file`` would refuse, before any long work is done for it."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"{os.fspath(path)} is not a regular file. Give the name of a file.")
    if os.path.exists(target) and not overwrite:
        raise InputError(
            f"{os.fspath(path)} exists. To replace it, give overwrite=True (--overwrite)."
        )
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {os.fspath(path)}: its folder does not exist.")
    return target


@contextmanager
def whole_file(path: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A binary file that takes its name only when the block ends without an error."""
    target = check_target(path, overwrite=overwrite)
    draft = target.with_name(f".edgewise-{secrets.token_hex(6)}.part")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, check_target(path, overwrite=overwrite))
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from error
    finally:
        if os.path.exists(draft):
            draft.unlink()
