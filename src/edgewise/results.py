"""What every result shares: one vocabulary of columns, and one way to print."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np

from edgewise.errors import check_key
from edgewise.methods import Step, written
from edgewise.notes import Note
from edgewise.text import columns_of, filled_columns, printable, show, text_table

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
NUMBER_COLUMNS = ("estimate", "std_error", "conf_low", "conf_high", "p_value")
_MOST_ROWS_SHOWN = 60


def row(term: str, estimate: float, *, method: str, **more: Any) -> Row:
    """One row in the shared vocabulary; a number that does not apply is None."""
    numbers = dict.fromkeys(NUMBER_COLUMNS) | {"estimate": estimate}
    found = {"term": term, **numbers, "method": method, **more}
    return {key: x.item() if isinstance(x, np.generic) else x for key, x in found.items()}


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, for a note."""
    return ", ".join(names[:most]) + ", ..." * (len(names) > most)


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, repr=False, eq=False)
class Result(ABC):
    """Base of all results. Declare each as ``@dataclass(frozen=True, repr=False, eq=False)``."""

    _steps: tuple[Step, ...] = field(default=(), kw_only=True)
    _parts: ClassVar[tuple[str, ...]] = ()
    """The fields that hold results of the same call, which share its steps."""

    def __post_init__(self) -> None:
        for own in fields(self):
            if isinstance(value := getattr(self, own.name), np.ndarray):
                object.__setattr__(self, own.name, read_only(value))

    @abstractmethod
    def rows(self) -> list[Row]:
        """The result as plain dictionaries, one for each row of its table."""

    def first_rows(self, most: int) -> tuple[list[Row], int]:
        """The rows to show, and how many there are in all."""
        rows = self.rows()
        return rows[:most], len(rows)

    def remarks(self) -> tuple[Note, ...]:
        """Sentences that belong under the table."""
        return tuple(getattr(self, "notes", ()))

    def with_notes(self, notes: Iterable[Note]) -> Self:
        """The same result, with these notes before its own."""
        own: Any = self
        return replace(own, notes=tuple(dict.fromkeys((*notes, *own.notes))))

    @property
    def methods(self) -> str:
        """Sentences for a paper on what this call did, with the version and the references."""
        return written(self.steps())

    def steps(self) -> tuple[Step, ...]:
        """What was done, as data. One row of a table has what concerns that row."""
        term = getattr(self, "term", None)
        return self._steps if term is None else tuple(x.among([term]) for x in self._steps)

    def with_steps(self, *steps: Step) -> Self:
        """The same result, with these steps after its own, and in place of any of their codes."""
        codes = {x.code for x in steps if x.code}
        kept = (x for x in self._steps if x.code not in codes)
        parts: dict[str, Any] = {
            name: tuple(x.with_steps(*steps) for x in getattr(self, name)) for name in self._parts
        }
        return replace(self, _steps=(*kept, *steps), **parts)

    def to_frame(self) -> pd.DataFrame:
        """The table as a pandas DataFrame."""
        import pandas as pd

        rows = self.rows()
        frame = pd.DataFrame(rows, columns=columns_of(rows))
        # Text as plain objects and gaps as NaN, which R's reticulate can convert.
        types = {name: object for name, own in frame.dtypes.items() if own.kind == "O"}
        types |= {
            name: float for name in frame if name in NUMBER_COLUMNS or frame[name].isna().all()
        }
        return frame.astype(types)

    def _shown(self) -> tuple[list[Row], list[str]]:
        rows, total = self.first_rows(_MOST_ROWS_SHOWN)
        more = [f"... {total:,} rows in all; .to_frame() has them."] * (len(rows) < total)
        return rows, [*more, *self.remarks()]

    def __repr__(self) -> str:
        rows, remarks = self._shown()
        return "\n".join([text_table(rows), *map(printable, remarks)])

    def _repr_html_(self) -> str:
        rows, remarks = self._shown()
        keys = filled_columns(rows)
        head = "".join(f"<th>{escape(key)}</th>" for key in keys)
        body = "".join(
            "<tr>" + "".join(f"<td>{escape(show(r.get(key)))}</td>" for key in keys) + "</tr>"
            for r in rows
        )
        notes = "".join(f"<p>{escape(remark)}</p>" for remark in remarks)
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'


Item = TypeVar("Item", bound=Result)


class Table(Result, Generic[Item]):
    """Several results that each have a ``term``; index it by position or by term."""

    notes: tuple[Note, ...]

    @property
    @abstractmethod
    def terms(self) -> list[str]:
        """The term of each item."""

    @abstractmethod
    def _item(self, at: int) -> Item: ...

    def __len__(self) -> int:
        return len(self.terms)

    @property
    def items(self) -> tuple[Item, ...]:
        """Each item, in order."""
        return tuple(self)

    def rows(self) -> list[Row]:
        return [row for item in self for row in item.rows()]

    def steps(self) -> tuple[Step, ...]:
        return tuple(x.among(self) for x in self._steps)

    def __iter__(self) -> Iterator[Item]:
        return map(self._item, range(len(self)))

    @cached_property
    def _places(self) -> dict[str, int]:
        places: dict[str, int] = {}
        for at, term in enumerate(self.terms):
            places.setdefault(term, at)
        return places

    def __contains__(self, key: object) -> bool:
        return getattr(key, "term", key) in self._places

    @overload
    def __getitem__(self, key: int | str) -> Item: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, key: int | str | slice) -> Item | tuple[Item, ...]:
        if isinstance(key, str):
            return self._item(self._places[check_key("term", key, self._places)])
        at = range(len(self))[key]
        return tuple(map(self._item, at)) if isinstance(at, range) else self._item(at)


@dataclass(frozen=True, repr=False, eq=False)
class Listed(Table[Item]):
    """A table that simply holds its items."""

    _items: Sequence[Item]
    notes: tuple[Note, ...] = ()
    _parts = ("_items",)

    @property
    def terms(self) -> list[str]:
        return [str(getattr(item, "term", "")) for item in self._items]

    def _item(self, at: int) -> Item:
        return self._items[at]


def items_of(result: Any) -> list[Any]:
    """The items of a table, or else the one result."""
    return list(result) if isinstance(result, Table) else [result]
