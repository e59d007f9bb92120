"""A table: columns of numbers or text under a header, with no opinion on what they mean."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import chain
from operator import is_
from typing import Any

import numpy as np

from edgewise.errors import InputError, caution
from edgewise.notes import Note
from edgewise.tables import cells as text_of
from edgewise.tables.cells import NO_NAME, is_number, is_word, spell, spell_all, to_numbers
from edgewise.tables.vocabulary import means

_SAMPLE, _SAMPLED_ROWS = 24, 4096


@dataclass
class Column:
    """Numbers, with NaN for a blank; or codes, with the text of each code in ``labels``."""

    values: np.ndarray
    labels: list[str] | None = None
    verbatim: Callable[[], Column] | None = None
    """For numbers that a file may spell otherwise, such as 007 or 1.10: the column as text."""

    @classmethod
    def of(cls, cells: Any) -> Column:
        """From a NumPy or pandas array of any type."""
        import pandas as pd

        if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
            return cls(cells)
        try:
            codes, distinct = pd.factorize(cells)
        except TypeError:  # cells that hold lists
            codes, distinct = pd.factorize(np.array(list(map(spell, cells)), object))
        raw = np.asarray(distinct, dtype=object).tolist()
        labels = spell_all(raw)
        if not all(map(is_, labels, raw)) or codes.min(initial=0) < 0:  # -1 takes the last label
            merged, distinct = pd.factorize(np.array([*labels, ""], object))
            codes, labels = merged[codes], distinct.tolist()
        return cls(codes, labels)

    def take(self, rows: Any) -> Column:
        whole = self.verbatim
        return Column(self.values[rows], self.labels, whole and (lambda: whole().take(rows)))

    def cells(self, rows: Any = slice(None)) -> list[str]:
        values = self.values[rows].tolist()
        return list(map(spell if self.labels is None else self.labels.__getitem__, values))

    def sample(self) -> list[str]:
        """Cells from all along the column."""
        return self.cells(slice(None, None, len(self.values) // _SAMPLE + 1))

    def as_text(self) -> Column:
        if self.labels is not None:
            return self
        if self.verbatim:
            return self.verbatim()
        distinct, codes = np.unique(self.values, return_inverse=True)
        return Column(codes, [str(x).replace("nan", "") for x in distinct.tolist()])

    def as_names(self) -> Column:
        text = self.as_text()
        return Column(text.values, text_of.whole_ids(text.labels or []))

    def distinct(self) -> list[str]:
        """The different cells."""
        return replace(self, values=np.unique(self.values)).cells()

    def holds(self, cells: Collection[str]) -> np.ndarray:
        """For each row, whether it is blank or a word, and one of ``cells``."""
        if self.labels is None and "" in cells and self.values.dtype.kind == "f":
            return np.isnan(self.values)
        if self.labels is None or not any(cell in self.labels for cell in cells):
            return np.zeros(len(self.values), bool)
        return np.array([label in cells for label in self.labels])[self.values]

    @cached_property
    def blank(self) -> np.ndarray:
        return self.holds({""})

    @cached_property
    def is_text(self) -> bool:
        """Whether it holds more words than numbers."""
        if self.labels is None:
            return False
        cells = (self.take(~self.blank) if self.blank.any() else self).sample()
        words = sum(map(is_word, cells))
        return 2 * words > len(cells) or words > sum(map(is_number, cells))

    @cached_property
    def is_whole(self) -> bool:
        """Whether its numbers are whole, and none is written with a comma."""
        values = self.numbers()
        marked = any("," in x and is_number(x) for x in self.labels or ())
        whole = values.dtype.kind != "f" or np.array_equal(values, values.round(), equal_nan=True)
        return whole and not marked

    @cached_property
    def may_be_ids(self) -> bool:
        """Whole numbers, not just 0 and 1, of which most are not 0."""
        ids = np.nan_to_num(self.numbers())
        return bool(ids.max() > 1 and 2 * np.count_nonzero(ids) > len(ids)) and self.is_whole

    @cached_property
    def codes(self) -> np.ndarray:
        """The different cells, numbered from 0."""
        return _numbered(self.as_text().values if self.verbatim and self.is_whole else self.values)

    def numbers(self, decimal: str = ".") -> np.ndarray:
        """NaN where a cell is missing, and infinite where it holds anything else."""
        return self.values if self.labels is None else to_numbers(self.labels, decimal)[self.values]


def _numbered(values: np.ndarray) -> np.ndarray:
    import pandas as pd

    return pd.factorize(values, use_na_sentinel=False)[0]


def shared_codes(columns: Sequence[Column]) -> tuple[list[np.ndarray], list[str]]:
    """Number the distinct cells of all columns together."""
    import pandas as pd

    texts = [column.as_text() for column in columns]
    labels = [text.labels or [] for text in texts]
    if all(own is labels[0] for own in labels):
        return [text.values for text in texts], labels[0]
    codes, distinct = pd.factorize(np.array(list(chain(*labels)), object))
    recoded = np.split(codes.astype(np.int32), np.cumsum(list(map(len, labels))))
    return [new.take(x.values) for new, x in zip(recoded, texts, strict=False)], distinct.tolist()


@dataclass(frozen=True)
class Declaration:
    """What a file says of its list of links."""

    kind: str | None = None
    shape: tuple[int, int] | None = None
    records: int | None = None
    positional: bool = False
    """Whether the columns are source, target and weight, and each line an edge of its own."""
    unless_symmetric: bool = False
    """SNAP calls a file directed whenever it lists both directions."""
    if_open: str | None = None
    """The kind, where the names leave it open."""


@dataclass
class Table:
    columns: list[Column]
    header: list[str] | None
    lines: np.ndarray
    """Where each row stands: its line in a file, from 1, or its position in a frame, from 0."""
    first_column: int | None = None
    """How many columns of the file lie to the left; None for a frame."""
    upper_headers: list[list[str]] = field(default_factory=list)
    header_known: bool = True
    """Whether the user or the format said if there is a header."""
    indexed: bool = False
    """Whether the first column is a frame's named index, and so holds no weights."""
    ranged: bool = False
    """Whether the user chose exactly these cells."""
    separator: str | None = None
    declared: Declaration = field(default_factory=Declaration)
    notes: list[Note] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def used(self) -> list[int]:
        """The columns that hold anything."""
        return [k for k, x in enumerate(self.columns) if self.heading(k) or not x.blank.all()]

    def take(self, rows: Any) -> Table:
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows], notes=list(self.notes))

    def warn(self, code: str, template: str, **fields: Any) -> None:
        self.notes.append(caution(code, template, **fields))

    def sample(self) -> Table:
        """Rows from all along a long table."""
        return self.take(slice(None, None, len(self) // _SAMPLED_ROWS + 1))

    def row(self, i: int) -> list[str]:
        return [column.cells([i])[0] for column in self.columns]

    def blank_rows(self, first: int = 0) -> np.ndarray:
        """Which rows hold nothing from column ``first`` on."""
        blank = np.ones(len(self), bool)
        for column in self.columns[first:]:
            if not (blank := blank & column.blank).any():
                break
        return blank

    def text_among(self, columns: Iterable[int]) -> list[int]:
        return [k for k in columns if self.columns[k].is_text]

    def heading(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def means(self, pattern: re.Pattern[str], column: int) -> bool:
        return means(pattern, self.heading(column))

    @cached_property
    def _headings(self) -> Counter[str]:
        return Counter(filter(None, self.header or ()))

    def title(self, column: int) -> str:
        """What a user would type to choose this column."""
        heading = self.heading(column)
        return heading if self._headings[heading] == 1 else str(column + 1)

    def titles(self, columns: Iterable[int]) -> Names:
        return Names(map(self.title, columns))

    def line(self, i: int) -> str:
        return f"{'row' if self.first_column is None else 'line'} {self.lines[i]}"

    def place(self, i: int, column: int) -> str:
        """A cell's address, for a message."""
        if self.first_column is None:
            return f"{self.line(i)}, column {self.title(column)!r}"
        number = column + self.first_column + 1
        return f"{self.line(i)}, column {number} (cell {self.address(i, column)})"

    def address(self, i: int, column: int) -> str:
        rest, letters = column + (self.first_column or 0) + 1, ""
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(65 + letter) + letters
        return f"{letters}{self.lines[i]}"

    def find(self, wanted: str | None) -> list[int]:
        """The column asked for, if any, or the several in 'genus+species'."""
        if not wanted:
            return []
        pieces = [wanted] if wanted in (self.header or ()) else wanted.split("+")
        return [find(x.strip(), self.header or [""] * len(self.columns), "column") for x in pieces]

    def joined(self, columns: Sequence[int]) -> Column:
        """Each row's cells in these columns, as one; blank where the first is."""
        if len(columns) == 1:
            return self.columns[columns[0]]
        rows = zip(*(self.columns[k].as_names().cells() for k in columns), strict=True)
        return Column.of(np.array([row[0] and " ".join(filter(None, row)) for row in rows], object))

    def codes(self, columns: Sequence[int]) -> np.ndarray:
        """The different rows that these columns hold, numbered from 0."""
        codes = self.columns[columns[0]].codes
        for k in columns[1:]:
            codes = _numbered(codes * len(self) + self.columns[k].codes)
        return codes

    def count(self, columns: Sequence[int]) -> int:
        return int(self.codes(columns).max(initial=-1)) + 1

    def is_key(self, columns: Sequence[int]) -> bool:
        return self.count(columns) == len(self)

    def determines(self, a: int, b: int) -> bool:
        """Whether ``b`` has one value for each of ``a``. The first rows mostly show it has not."""
        head = (np.nan_to_num(self.columns[k].values[:_SAMPLED_ROWS]) for k in (a, b))
        seen: dict[Any, Any] = {}
        agree = all(seen.setdefault(key, x) == x for key, x in zip(*head, strict=True))
        return agree and self.count([a, b]) == self.count([a])

    def overlap(self, a: int, b: int) -> float:
        """The share of names that two columns have in common, if they are more than a few."""
        first, second = (set(self.columns[k].distinct()) - NO_NAME for k in (a, b))
        return len(first & second) / max(len(first), len(second), 6)

    def splitting(self, names: int, columns: list[int]) -> list[int]:
        """The coarsest of the columns, if any, within whose values these repeated names differ."""
        coarse = sorted((self.count([k]), k) for k in columns[:20] if self.is_key([k, names]))
        return [k for n, k in coarse[:1] if 2 * n <= len(self) and not self.is_key([names])]

    def is_adjacency(self, columns: list[int]) -> bool:
        """Whether these are a square that is symmetric, or empty on or beside its diagonal."""
        if len(columns) != len(self):
            return False
        cells = np.nan_to_num([self.columns[k].numbers() for k in columns], posinf=0, neginf=0)
        halves = (cells.diagonal(), np.triu(cells, 1), np.tril(cells, -1))
        return np.array_equal(cells, cells.T) or not all(half.any() for half in halves)

    def numbers(self, columns: Iterable[int], decimal: str | None) -> list[np.ndarray]:
        """These columns as numbers, all with one decimal mark."""
        chosen = [self.columns[k] for k in columns]
        if decimal is None and any(x.labels for x in chosen):
            cells = {*chain.from_iterable(x.labels or x.cells(slice(3)) for x in chosen)}
            decimal = text_of.decimal_mark(cells, self.separator)
        return [column.numbers(decimal or ".") for column in chosen]


class Names(tuple[Any, ...]):
    """Names in a message or a note. ``{names:3}`` quotes the first three, and counts the rest."""

    def __format__(self, spec: str) -> str:
        most = int(spec or 8)
        more = f" and {len(self) - most:,} more" if len(self) > most else ""
        return ", ".join(repr(str(name)[:60]) for name in self[:most]) + more


def listed(names: Iterable[object], most: int = 8) -> str:
    return format(Names(names), str(most))


def sharing(items: Iterable[Any], keys: Iterable[Hashable]) -> list[list[Any]]:
    """The sets of two or more items that have one key."""
    groups = defaultdict(list)
    for item, key in zip(items, keys, strict=True):
        groups[key].append(item)
    return [group for group in groups.values() if len(group) > 1]


def find(wanted: str, names: Sequence[str], what: str) -> int:
    """The index of a name; failing that, of the name in another case; failing that, a position."""
    for fold in (str, str.casefold):
        hits = [k for k, name in enumerate(names) if fold(name) == fold(wanted)]
        if len(hits) == 1:
            return hits[0]
        if hits and not wanted.isdecimal():
            places = " or ".join(str(k + 1) for k in hits[:8])
            raise InputError(f"More than one {what} is named {wanted!r}. Give {places} instead.")
    if wanted.isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    near = get_close_matches(wanted, names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    choices = f"one of {listed(filter(None, names), 20)}, or " if any(names) else ""
    raise InputError(
        f"There is no {what} {wanted!r}.{hint} Give {choices}a position from 1 to {len(names)}."
    )
