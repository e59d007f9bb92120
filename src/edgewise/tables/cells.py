"""From the text of cells to numbers."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from edgewise.errors import Doubt, InputError
from edgewise.notes import Note, option

NO_NAME = frozenset(
    ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "None", "#N/A", "<NA>", "-", "?"]
)
"""At the end of a link, these are likelier a gap than a node."""
_MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "none", "nd", "#n/a", "<na>", "?", "."}
_MISSING |= {"-", "--", "\u2013", "\u2014"}
_TRUTH = {"true": 1.0, "false": 0.0}
_NOT_WORDS = {*_MISSING, *_TRUTH, "inf", "infinity"}
_GROUPING = " '\u00a0\u202f\u2019"
_SPOILT = re.compile(r"#[A-Z/0]+[!?]|[$€£<>~] ?[\d.,]+|[\d.,]+ ?[%€*?]")
_WHOLE_FLOAT = re.compile(r"(0|[1-9]\d{0,14}|\d{1,15}\.0|\d(\.\d+)?[eE]\+(0\d|1[0-5]))?", re.A)
_INFINITE = re.compile(r"[-+]?inf(inity)?", re.I)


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


def is_infinite(cell: str) -> bool:
    return _INFINITE.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    if cell[:1].isalpha():
        return cell.lower() in _TRUTH
    return cell.isdecimal() or bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def is_word(cell: str) -> bool:
    """Whether the cell is no number, not missing, and no spoilt number: #DIV/0!, <5, 12% or Inf."""
    if cell[:1].isalpha():
        return cell.lower() not in _NOT_WORDS
    return not (is_number(cell) or is_missing(cell) or _SPOILT.fullmatch(cell) or is_infinite(cell))


def whole_ids(names: list[str]) -> list[str]:
    """pandas writes 7.0 for 7 beside a blank, R 1e+05 for 100000, and NumPy all ids as floats."""
    if not all(map(str.isdecimal, names)) and all(map(_WHOLE_FLOAT.fullmatch, names)):
        return [name and spell(float(name)) for name in names]
    return names


def counts_up(cells: list[str]) -> bool:
    """Whether these are 0, 1, 2... or 1, 2, 3..."""
    return any(all(x == str(k) for k, x in enumerate(cells, start)) for start in (0, 1))


def are_placeholders(names: list[str]) -> bool:
    """Whether the names only count, as 0, 1, 2 and V1, V2, V3 do."""
    return counts_up([name.lstrip("VX") for name in names])


def decimal_mark(cells: Collection[str], separator: str | None) -> str:
    """The mark that the cells prove. 1,234 alone proves nothing, and is asked about."""
    commas = [cell for cell in cells if "," in cell and is_number(cell)]
    if not commas and separator != ";":
        return "."
    marked = commas + [cell for cell in cells if "." in cell and is_number(cell)]
    fitting = [mark for mark in ".," if all(map(_NUMBER[mark].fullmatch, marked))]
    if len(fitting) == 2 and (commas or (marked and any(c.isdigit() and c != "0" for c in cells))):
        cause = f"{min(marked)!r} could have a decimal mark or a thousands mark."
        raise Doubt(cause, *({"decimal": mark} for mark in (",." if separator == ";" else ".,")))
    return fitting[0] if fitting else "."


def to_numbers(cells: Sequence[str], decimal: str = ".") -> np.ndarray:
    """The cells as floats: NaN where missing, and infinite where they hold anything else."""
    with suppress(ValueError):
        if not "".join(cells).encode().translate(None, b"0123456789+-eE" + decimal.encode()):
            return np.array([x.replace(",", ".") or "nan" for x in cells], np.float64)
    fits, plain = _NUMBER[decimal].fullmatch, _PLAIN[decimal]
    values = [
        float(cell.translate(plain))
        if fits(cell)
        else _TRUTH.get(cell.lower(), np.nan if is_missing(cell) else np.inf)
        for cell in cells
    ]
    return np.array(values, np.float64)


def as_weights(
    values: np.ndarray, cell: Callable[[int], tuple[str, str]], zero: bool, notes: list[Note]
) -> np.ndarray:
    """Refuse text, and gaps unless they are ``zero``. ``cell`` gives a cell's text and place."""
    for i in np.flatnonzero(np.isinf(values) if zero else ~np.isfinite(values))[:1]:
        text, place = cell(i)
        cause = f"The weight in {place} is {repr(text[:60]) if text else 'missing'}"
        if np.isinf(values[i]):
            raise InputError(
                f"{cause}, not a number. Correct it, or give another {option('weight')}."
            )
        raise Doubt(f"{cause}.", {"missing": "zero"}, ask=True, hint="That makes it no link.")
    if gaps := int(np.isnan(values).sum()):
        notes.append(Note("missing_as_zero", "Read {cells:# missing weight} as 0.", cells=gaps))
        values = np.nan_to_num(values)
    return narrowed(values)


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
    if isinstance(value, list | np.ndarray):
        return "; ".join(map(spell, value))
    blank = value is None or (isinstance(value, float) and math.isnan(value))
    return "" if blank else tidy(str(value)).strip()


def spell_all(values: list[Any]) -> list[str]:
    """As ``spell`` for each, but quick where all are plain text."""
    with suppress(TypeError):
        if tidy(text := "".join(values)) == text:
            return list(map(str.strip, values))
    return list(map(spell, values))


def tidy(text: str) -> str:
    """One spelling for text that looks the same: composed accents, and ordinary spaces."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")
