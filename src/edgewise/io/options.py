"""The options of ``read``, checked once and shared with the command line."""

import codecs
import math
from dataclasses import dataclass
from numbers import Real

from edgewise.errors import InputError, check_choice

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "pipe": "|"}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Columns are given by name, or by position counting from 1."""

    kind: str | None = None
    """bipartite, undirected or directed; needed only where the file leaves it open."""
    rows: str | None = None
    """The column that names the rows, or the sources of links; 'genus+species' joins two."""
    columns: str | None = None
    """In a list of links, the column that names the other end."""
    weight: str | None = None
    """The column or edge attribute that holds the weights; 'none' counts the records."""
    sheet: str | None = None
    """The sheet of a workbook, or the array of an npz file, by name or position."""
    range: str | None = None
    """The cells to read, such as B2:K20."""
    exclude: tuple[str, ...] = ()
    """Columns or nodes to leave out."""
    keep: tuple[str, ...] = ()
    """Rows or columns that are nodes, although named like totals or sampling effort."""
    transpose: bool = False
    """Swap rows and columns, or reverse every link."""
    binary: bool = False
    """Give every link the weight 1."""
    threshold: float | None = None
    """Keep the links with at least this weight."""
    density: float | None = None
    """Keep the heaviest links, as many as fill this share of all pairs."""
    drop_empty: bool = False
    """Drop the nodes that have no link."""
    missing: str | None = None
    """'zero' reads NA and blank cells as no link, and skips records that lack a name."""
    layout: str | None = None
    """'matrix', or 'edges' for one link a line."""
    header: bool | None = None
    """Whether the table's first row names its columns."""
    separator: str | None = None
    """One character, or comma, semicolon, tab, space or pipe."""
    decimal: str | None = None
    """The decimal mark: '.' or ','."""
    encoding: str | None = None
    """The text encoding, such as utf-8 or cp1252."""
    format: str | None = None
    """The file format, where neither its content nor its name shows it."""

    def __post_init__(self) -> None:
        from edgewise.network import KINDS  # on use, so that --help loads no numpy

        for name, value in self._normalised().items():
            object.__setattr__(self, name, value)
        choices = {
            "kind": KINDS,
            "missing": ("zero",),
            "layout": ("matrix", "edges"),
            "decimal": (".", ","),
        }
        for name, allowed in choices.items():
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), allowed)
        self._check_cut()
        self._check_text()

    def refuse_weight(self) -> None:
        """For formats that hold one number for each link."""
        if self.weight is not None:
            raise InputError(
                "This format has no columns for weight= (--weight) to choose from. To ignore the "
                "weights, give binary=True (--binary)."
            )

    def _normalised(self) -> dict[str, object]:
        """Positions may come as numbers, and one name may stand for a list of one."""
        changes: dict[str, object] = {}
        for name in ("rows", "columns", "weight", "sheet", "range", "missing"):
            value = getattr(self, name)
            changes[name] = None if value is None else str(value).strip()
        for name in ("exclude", "keep"):
            value = getattr(self, name)
            values = [value] if isinstance(value, str | int) else () if value is None else value
            changes[name] = tuple(str(item).strip() for item in values)
        if changes["missing"] == "0":
            changes["missing"] = "zero"
        if changes["weight"] in ("False", "None"):
            changes["weight"] = "none"
        changes["separator"] = SEPARATORS.get(self.separator or "", self.separator)
        return changes

    def _check_cut(self) -> None:
        for name in ("threshold", "density"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"{name} must be a finite number; got {value!r}.")
        if self.threshold is not None and self.density is not None:
            raise InputError("Give threshold (--threshold) or density (--density), not both.")
        if self.density is not None and not 0 < self.density <= 1:
            raise InputError(f"density is a share of all pairs, such as 0.1; got {self.density}.")

    def _check_text(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(
                f"separator must be one character or one of {', '.join(SEPARATORS)}; "
                f"got {self.separator!r}."
            )
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"Unknown encoding {self.encoding!r}; try utf-8 or cp1252.") from None
