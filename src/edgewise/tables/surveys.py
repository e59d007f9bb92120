"""Which survey each record belongs to, and the order of the surveys."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from edgewise.errors import InputError, caution
from edgewise.notes import Note, option
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import NO_NAME, to_numbers
from edgewise.tables.options import TableOptions
from edgewise.tables.table import Column, Names, Table, listed, sharing

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?:$|[ T])|\d+(?:st|nd|rd|th)?\W*{_MONTH}|{_MONTH}\W+\d",
    re.I,
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
_MOST_OFFERED = 5000
"""A column with more values than this times single records."""
_CLOCK = re.compile(r"\d\d?:\d\d")
_MIDNIGHT = re.compile(r"[ T]00:00(:00)?$")


def surveys_in(table: Table, rows: Any, options: TableOptions, notes: list[Note]) -> Column | None:
    """The survey of each of these rows, with the names in order; None without ``survey``."""
    columns = []
    for k in table.find(options.survey):
        column = table.columns[k].take(rows).as_names()
        for i in np.flatnonzero(column.holds(NO_NAME - set(options.keep)))[:1]:
            cell = column.cells([i])[0]
            place = table.place(np.arange(len(table))[rows][i], k)
            other = f"give {option('keep', cell)} if that is its name" if cell else "delete it"
            raise InputError(
                f"The survey in {place} is {repr(cell) if cell else 'blank'}. Fill "
                f"it in, so that the record belongs to a survey, or {other}."
            )
        columns.append(in_order(column, notes))
    if len(columns) < 2:
        return columns[0] if columns else None
    ranks = np.column_stack([column.values for column in columns])
    _, first, codes = np.unique(ranks, axis=0, return_index=True, return_inverse=True)
    names = zip(*(column.cells(first) for column in columns), strict=True)
    return Column(codes.ravel(), list(map(" ".join, names)))


def offer_surveys(table: Table, options: TableOptions, unused: list[int]) -> list[Note]:
    """A note on the likeliest column of surveys, once it was tried. A day needs its month."""
    unused = [] if options.survey else [k for k in unused if not table.columns[k].blank.all()]
    cells = {k: {*table.columns[k].sample()} - NO_NAME for k in table.text_among(unused)}
    dated = [k for k, own in cells.items() if own and all(map(_DATE.match, own))]
    calendar = [k for unit in ("year", "month") for k in unused if table.heading(k).lower() == unit]
    headed = [[*calendar, k] for k in unused if table.means(words.SURVEY, k)]
    for columns in [[k] for k in dated] + headed:
        if 1 < table.count(columns) <= _MOST_OFFERED:
            name, text = "+".join(table.titles(columns)), "Summed over column {column!r}. "
            rows = np.zeros(table.count(columns), int)  # one for each survey
            rows[table.codes(columns)] = np.arange(len(table))
            try:
                surveys_in(table, rows, replace(options, survey=name), [])
            except InputError as error:
                return [caution("surveys_unusable", text + "{why}", column=name, why=str(error))]
            text += "For intervals over surveys, give {how}."
            return [caution("surveys_offered", text, column=name, how=option("survey", name))]
    return []


def holds_dates(column: Column) -> bool:
    """Whether it holds dates, or times of day."""
    return column.is_text and all(_DATE.match(x) or _CLOCK.match(x) for x in column.sample())


def in_order(column: Column, notes: list[Note]) -> Column:
    """Number the names: dates by the calendar, numbers by size, and T2 before T10."""
    _, first, codes = np.unique(column.values, return_index=True, return_inverse=True)
    names = [_MIDNIGHT.sub("", cell) for cell in column.cells(first)]
    dates = _dates(sorted(filter(_DATE.match, names)), notes)
    for spellings in sharing(dates, dates.values()):
        text = "Took {names} for one survey, since they are one date."
        notes.append(caution("surveys_merged", text, names=Names(spellings)))
    if sharing(set(dates.values()), (date.date() for date in set(dates.values()))):
        notes.append(caution("survey_times", "Took the times of one day for different surveys."))
    others = sorted(set(names) - dates.keys())
    if dates and others:
        text = "Some surveys are dates, but not {names}, which were kept apart."
        notes.append(caution("surveys_undated", text, names=Names(others)))
    numbers = to_numbers(others)
    keys = numbers.tolist() if np.isfinite(numbers).all() else list(map(_natural, others))
    for spellings in sharing(others, keys):
        text = "Kept apart the surveys {names}, though they are spelt alike."
        notes.append(caution("surveys_alike", text, names=Names(spellings)))
    spelt = {date: name for name, date in reversed(dates.items())}
    labels = [spelt[date] for date in sorted(spelt)]
    labels += [name for _, name in sorted(zip(keys, others, strict=True))]
    place = {name: k for k, name in enumerate(labels)}
    ranks = [place[spelt[dates[name]] if name in dates else name] for name in names]
    return Column(np.array(ranks, int)[codes], labels)


def _natural(name: str) -> tuple[Any, ...]:
    pieces = re.split(r"([0-9]{1,300})", name.casefold())
    return tuple(int(x) if k % 2 else "".join(x.split()) for k, x in enumerate(pieces))


def _dates(names: list[str], notes: list[Note]) -> dict[str, Any]:
    """The names that are dates, each with its time. A 13 or more shows where the day stands."""
    pairs = [found.groups() for found in map(_DAY_AND_MONTH.match, names) if found]
    proved = [side == 0 for side in (0, 1) if any(int(pair[side]) > 12 for pair in pairs)]
    if len(proved) == 1 or not pairs:
        return _parsed(names, day_first=all(proved))
    dates, other = _parsed(names, day_first=True), _parsed(names, day_first=False)
    same = [sharing(reading, reading.values()) for reading in (dates, other)]
    if doubtful := [x for x in same[0] + same[1] if x not in same[0] or x not in same[1]]:
        raise InputError(
            f"The surveys {listed(doubtful[0])} may be one date or two. Write all dates in one "
            "way, such as 2024-05-31."
        )
    if proved:
        notes.append(caution("date_order", "Some dates start with the day, others with the month."))
    elif sorted(dates, key=dates.__getitem__) != sorted(other, key=other.__getitem__):
        notes.append(caution("date_order", "Ordered the surveys as if dates start with the day."))
    return dates


def _parsed(names: list[str], *, day_first: bool) -> dict[str, Any]:
    import pandas as pd

    dates: dict[str, Any] = {}
    for year_first in (True, False):
        own = [name for name in names if name[:4].isdecimal() == year_first]
        first = day_first and not year_first
        times = pd.to_datetime(own, errors="coerce", dayfirst=first, utc=True, format="mixed")
        dates |= {name: time for name, time in zip(own, times, strict=True) if time is not pd.NaT}
    return dates
