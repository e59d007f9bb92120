"""The options of ``read``, checked once and shared with the command line."""

import codecs
from dataclasses import dataclass

from edgewise.errors import InputError, Way, check_choice, named
from edgewise.tables.options import TableOptions

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "pipe": "|"}
AXES = ("first", "middle", "last")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(TableOptions):
    """How to read a file. Columns are given by name, or by position counting from 1."""

    sheet: str | None = None
    """The sheet, array, R object, or file in a zip archive, by name or position."""
    axis: str | None = None
    """Which axis of a stack of matrices counts the networks: first, middle or last."""
    relation: str | None = None
    """The relation of a Pajek or UCINET file that has several, by name or position."""
    range: str | None = None
    """The cells to read, such as B2:K20."""
    header: bool | None = None
    """Whether the table's first row names its columns."""
    separator: str | None = None
    """One character, or comma, semicolon, tab, space or pipe."""
    encoding: str | None = None
    """The text encoding, such as utf-8 or cp1252."""
    format: str | None = None
    """The file format, where neither its content nor its name shows it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_text("sheet", "relation", "range")
        if self.axis is not None:
            check_choice("axis", self.axis, AXES)
        for name in ("separator", "encoding"):
            self._check(name, isinstance(getattr(self, name), str | None), "text")
        self.__dict__["separator"] = SEPARATORS.get(self.separator or "", self.separator)
        single = self.separator is None or (
            len(self.separator) == 1 and self.separator not in '"\r\n'
        )
        self._check("separator", single, f"one character or one of {', '.join(SEPARATORS)}")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"Unknown encoding {self.encoding!r}; try utf-8 or cp1252.") from None

    def adding(self, way: Way) -> Way:
        """A sheet may be narrowed to one within it, such as "book.xlsx/May"."""
        return way if "sheet" in way else super().adding(way)

    def refuse_weight(self) -> None:
        """For formats that hold one number for each link."""
        why = f"has no columns to choose from here; {named('binary')} ignores the weights"
        self.refuse(why, "weight")
