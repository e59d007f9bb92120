"""Names as codes, and the rows of a table grouped by one of its columns."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from edgewise.errors import InputError
from edgewise.io.table import Fields


def encode(columns: Sequence[Sequence[str]]) -> Fields:
    """Number the distinct names of all columns together."""
    code = {name: k for k, name in enumerate(dict.fromkeys(chain.from_iterable(columns)))}
    codes = [np.fromiter(map(code.__getitem__, cells), np.int64, len(cells)) for cells in columns]
    return Fields(codes, list(code), None)


def _label(code: int, labels: Sequence[str] | None) -> str:
    return str(code) if labels is None else labels[code]


def split(
    codes: np.ndarray, labels: Sequence[str] | None, by: str
) -> Iterator[tuple[str, np.ndarray]]:
    """Each name with the indices of its rows, in the order of the file."""
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(codes) else []
    for members in sorted(groups, key=lambda members: members[0]):
        name = _label(codes[members[0]], labels)
        if not name:
            raise InputError(
                f"Column {by!r} is blank in {len(members):,} of the rows. Fill it in, so that "
                "each row belongs to a network."
            )
        yield name, members


def constants(fields: Fields, titles: list[str], members: np.ndarray) -> dict[str, str]:
    """The columns that have one value throughout these rows."""
    return {
        title: _label(codes[members[0]], fields.labels)
        for title, codes in zip(titles, fields.codes, strict=True)
        if (codes[members] == codes[members[0]]).all()
    }
