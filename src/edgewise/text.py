"""Numbers and users' text, made fit to show."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot steer a terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def show(value: Any) -> str:
    """One cell of a table: counts in full, other numbers to four figures."""
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, Real):
        return printable(str(value))
    if isinstance(value, Integral):
        return f"{int(value):,}"
    number = float(value)
    if math.isnan(number):
        return "NaN"
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"


def counted(count: int, noun: str) -> str:
    """``3 links``, ``1 link``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: Sequence[str], word: str = "and") -> str:
    """``a, b and c``."""
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def percent(level: float) -> str:
    """A confidence level."""
    return f"{100 * level:g}%"


def columns_of(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """The keys of ``rows`` in order of first appearance."""
    return list(dict.fromkeys(key for row in rows for key in row))


def filled_columns(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """The columns worth showing: those in which some row has a value."""
    return [key for key in columns_of(rows) if any(row.get(key) not in (None, "") for row in rows)]


def text_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Rows as aligned plain text, numbers to the right."""
    columns = []
    for key in filled_columns(rows):
        cells = [printable(key), *(show(row.get(key)) for row in rows)]
        width = max(map(len, cells))
        numeric = any(isinstance(row.get(key), Real) for row in rows)
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
