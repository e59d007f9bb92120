"""From the text of cells to numbers."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from edgewise.errors import InputError

_MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "none", "nd", "#n/a", "<na>", "?", "."}
_MISSING |= {"-", "--", "\u2013", "\u2014"}
_TRUTH = {"true": 1.0, "false": 0.0}
_GROUPING = " '\u00a0\u202f\u2019"
_SPOILT = re.compile(r"#[A-Z/0]+[!?]|[$€£<>~] ?[\d.,]+|[\d.,]+ ?[%€*?]")


def _grammar(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}{_GROUPING}]\d{{3}})+)"
    return re.compile(rf"[-+\u2212]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.A)


_NUMBER = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PLAIN = {
    ".": str.maketrans("\u2212", "-", "," + _GROUPING),
    ",": str.maketrans("\u2212,", "-.", "." + _GROUPING),
}


def is_missing(cell: str) -> bool:
    """Whether the cell is blank, or one of the usual spellings of NA."""
    return cell.lower() in _MISSING


def is_spoilt(cell: str) -> bool:
    """Whether the cell was meant for a number: #DIV/0!, <5, 12% or $3."""
    return _SPOILT.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell)) or (
        cell.lower() in _TRUTH
    )


def is_word(cell: str) -> bool:
    """Whether the cell is neither a number nor missing."""
    return not (is_number(cell) or is_missing(cell) or is_spoilt(cell))


def decimal_mark(cells: Collection[str], separator: str | None) -> str:
    """The mark that the cells prove. 1,234 alone proves nothing, and is asked about."""
    commas = [cell for cell in cells if "," in cell and is_number(cell)]
    if not commas and separator != ";":
        return "."
    marked = commas + [cell for cell in cells if "." in cell and is_number(cell)]
    fitting = [mark for mark in ".," if all(map(_NUMBER[mark].fullmatch, marked))]
    if len(fitting) == 2 and (commas or (marked and any(c.isdigit() and c != "0" for c in cells))):
        raise InputError(
            f"{min(marked)!r} could have a decimal mark or a thousands mark. Give the decimal "
            "mark: decimal='.' or decimal=',' (--decimal)."
        )
    return fitting[0] if fitting else "."


def to_numbers(cells: Sequence[str], decimal: str | None, separator: str | None) -> np.ndarray:
    """The cells as floats: NaN where missing, and infinite where they hold anything else."""
    distinct = set(cells[:2000])
    if len(distinct) > 200 and (decimal == "." or (decimal is None and separator != ";")):
        with suppress(ValueError):  # many different plain numbers need no closer look
            if not "".join(cells).encode().translate(None, b"0123456789+-.eE"):
                return np.array(cells, np.float64)
    distinct = set(cells)
    mark = decimal or decimal_mark(distinct, separator)
    fits, plain = _NUMBER[mark].fullmatch, _PLAIN[mark]
    values = {
        cell: float(cell.translate(plain))
        if fits(cell)
        else _TRUTH.get(cell.lower(), np.nan if is_missing(cell) else np.inf)
        for cell in distinct
    }
    return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))


def narrowed(values: np.ndarray) -> np.ndarray:
    """Finite floats as integers, if that loses nothing."""
    if values.dtype.kind != "f" or max(values.max(initial=0), -values.min(initial=0)) > 2**53:
        return values
    whole = values.astype(np.int64)
    return whole if np.array_equal(whole, values) else values


def spell(value: object) -> str:
    """A typed cell of a workbook or data frame, as it would be written."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return "" if value is None else tidy(str(value)).strip()


def tidy(text: str) -> str:
    """One spelling for text that looks the same: composed accents, and ordinary spaces."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")
