"""The one table of estimates, which holds arrays; a view of one of its rows; and a row's test."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from edgewise.errors import (
    ALTERNATIVES,
    InputError,
    check_choice,
    check_key,
    check_level,
    described,
)
from edgewise.intervals import jackknife
from edgewise.intervals.limits import Intervals
from edgewise.methods import Step, step
from edgewise.notes import Note
from edgewise.results import Result, Row, Table, read_only, row
from edgewise.text import percent

MOST_COVARYING = 1024
"""A table with more rows than this has no covariance."""
_UNITS = {
    "block": "{count:,} blocks of time ({SHAO})",
    "visit": "{count:,} single counts ({SHAO}), taken as independent",
    "link": "{count:# link} ({SHAO}), each left out with all its counts, to allow for bursts",
}
E = TypeVar("E", bound="Estimates")


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(Result):
    """A statistic with its interval. Where it is undefined it is NaN, and ``method`` says why."""

    term: str
    estimate: float
    std_error: float = math.nan
    conf_low: float = math.nan
    conf_high: float = math.nan
    method: str = ""
    level: float = 0.95
    count: int | None = None
    interval: Intervals | None = None
    notes: tuple[Note, ...] = ()
    unit: str = "node"
    """What the interval treats as a sample, such as "node", "survey" or "link"."""

    def rows(self) -> list[Row]:
        numbers = {k: getattr(self, k) for k in ("std_error", "conf_low", "conf_high")}
        counted = {} if self.count is None else {"count": self.count}
        return [row(self.term, self.estimate, method=self.method, **numbers, **counted)]

    def test(self, null: float, alternative: str = "two-sided") -> Test:
        """Test that the statistic equals ``null``, against "two-sided", "greater" or "less".

        The p-value is below 1 - level just when the test's interval leaves out ``null``. That is
        the estimate's own interval, or a one-sided one for a one-sided test.
        """
        check_choice("alternative", alternative, ALTERNATIVES)
        if not isinstance(null, int | float | np.number) or not math.isfinite(null):
            raise InputError(f"The null value must be a finite number; got {described(null)}.")
        null, interval = float(null), self.interval
        if interval is None:
            return Test(self, null, alternative, math.nan)
        numbers = interval.p_values(null, alternative), *interval.limits(self.level, alternative)
        return Test(self, null, alternative, *map(float, numbers))


@dataclass(frozen=True, repr=False, eq=False)
class Test(Result):
    """The test of one value of a statistic."""

    __test__ = False  # not a test case for pytest to collect

    tested: Estimate
    null: float
    alternative: str
    p_value: float
    conf_low: float = math.nan
    conf_high: float = math.nan

    @property
    def term(self) -> str:
        """The statistic's name."""
        return self.tested.term

    @property
    def estimate(self) -> float:
        """The statistic's value."""
        return self.tested.estimate

    def rows(self) -> list[Row]:
        own = {name: getattr(self, name) for name in ("conf_low", "conf_high", "p_value")}
        return [self.tested.rows()[0] | own]

    def steps(self) -> tuple[Step, ...]:
        said = "The {sides} of {terms} against {null:g} inverts its interval."
        own = step(said, [self.term], sides=a_test(self.alternative), null=self.null)
        return (*self.tested.steps(), own)

    @property
    def notes(self) -> tuple[Note, ...]:
        """Any warning from reading, and the alternative in words."""
        relation = {"greater": "is above", "less": "is below"}.get(self.alternative, "differs from")
        template = f"Alternative: {{term}} {relation} {{null:g}}."
        said = Note("alternative", template, term=self.term, null=self.null)
        return (*(x for x in self.tested.notes if x.warning), said)


def a_test(alternative: str) -> str:
    """``two-sided test``, or ``one-sided test (greater)``."""
    return "two-sided test" if alternative == "two-sided" else f"one-sided test ({alternative})"


def by_jackknife(
    level: float, unit: str, count: int, terms: Sequence[str] | None = None, what: str = "{terms}"
) -> Step:
    """The step that gave ``terms`` their intervals; or all rows, which are ``what``."""
    units = _UNITS.get(unit, f"{{count:# {unit}}} ({{SHAO}})")
    said = f"The {{level}} intervals of {what} come from a jackknife over {units}."
    return step(said, terms, "intervals", level=percent(level), count=int(count))


@dataclass(frozen=True, eq=False)
class Joint:
    """How the rows of a table move together. Both parts are computed on first use."""

    influence: Callable[[], Any]
    correlation: Callable[[], np.ndarray]

    @classmethod
    def of(
        cls, influence: Callable[[], Any], errors: np.ndarray, cells: np.ndarray | None = None
    ) -> Joint:
        """From the influences of one jackknife; see `jackknife.correlation`."""
        return cls(influence, partial(_correlation, influence, errors, cells))


def _correlation(influence: Callable[[], Any], errors: np.ndarray, cells: Any) -> np.ndarray:
    return jackknife.correlation(influence(), errors**2, cells)


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(Table[Estimate]):
    """Several estimates from one network. Index them by position or by term for an `Estimate`.

    Attributes
    ----------
    estimate, std_error, conf_low, conf_high
        Arrays, with an entry for each term.
    """

    _keys: Sequence[str]
    intervals: Intervals
    _methods: Any
    level: float
    _units: str | Sequence[str] = "node"
    notes: tuple[Note, ...] = ()
    _joint: Joint | None = field(default=None, kw_only=True)
    _counts: Any = field(default=None, kw_only=True)

    @cached_property
    def _numbers(self) -> np.ndarray:
        found = self.intervals
        each = found.estimate, found.std_error, *found.limits(self.level)
        return read_only(np.array(np.broadcast_arrays(*each), float))

    estimate = property(lambda self: self._numbers[0], doc="Each term's value.")
    std_error = property(lambda self: self._numbers[1], doc="Each term's standard error.")
    conf_low = property(lambda self: self._numbers[2], doc="Each term's lower limit.")
    conf_high = property(lambda self: self._numbers[3], doc="Each term's upper limit.")

    def limits(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the upper limits at another level."""
        return self.intervals.limits(check_level(level))

    @property
    def influence(self) -> Any:
        """How far each term moves without each unit, or group of them, scaled as in a jackknife.

        It has a row for each term, and is sparse for blocks. It is None where no units were left
        out.
        """
        return self._joint and self._joint.influence()

    @cached_property
    def covariance(self) -> np.ndarray:
        """The joint covariance, in the same order; NaN where it is not known."""
        errors = self._numbers[1]
        if len(self) > MOST_COVARYING:
            return np.broadcast_to(np.nan, (len(self), len(self)))
        unknown = np.where(np.eye(len(self)), 1, np.nan)
        correlation = self._joint.correlation() if self._joint else unknown
        return read_only(correlation * np.outer(errors, errors))

    @property
    def terms(self) -> list[str]:
        return list(self._keys)

    @property
    def units(self) -> list[str]:
        """What each term's interval treats as a sample, such as "node" or "survey"."""
        return [self._units] * len(self) if isinstance(self._units, str) else list(self._units)

    @property
    def method(self) -> list[str]:
        """How each term's interval was made, or why it has none."""
        return list(self._methods)

    def __len__(self) -> int:
        return len(self._keys)

    def _count(self, at: int) -> int | None:
        count = None if self._counts is None else self._counts[at]
        return None if count is None else int(count)

    def _item(self, at: int) -> Estimate:
        value, error, low, high = self._numbers[:, at].tolist()
        return Estimate(
            self._keys[at],
            value,
            error,
            low,
            high,
            method=self._methods[at],
            level=self.level,
            count=self._count(at),
            interval=None if math.isnan(low) else self.intervals.take(at),
            notes=tuple(x for x in self.notes if x.warning),
            unit=self._units if isinstance(self._units, str) else self._units[at],
            _steps=self._steps,
        )

    def rows(self) -> list[Row]:
        return self._rows(len(self))

    def _rows(self, most: int) -> list[Row]:
        found = []
        for at, (value, error, low, high) in enumerate(self._numbers[:, :most].T.tolist()):
            numbers = {"std_error": error, "conf_low": low, "conf_high": high}
            numbers |= {} if (count := self._count(at)) is None else {"count": count}
            found.append(row(self._keys[at], value, method=self._methods[at], **numbers))
        return found

    def first_rows(self, most: int) -> tuple[list[Row], int]:
        return self.rows() if len(self) <= most else self._rows(most), len(self)

    def matched_to(self, terms: Sequence[str]) -> Intervals:
        """The intervals of these terms, which are NaN where the table lacks one."""
        every = Intervals.joined([self.intervals, Intervals(np.array([np.nan]))])
        return every.take([self._places.get(term, -1) for term in terms])

    def picked(self, terms: Sequence[str]) -> Estimates:
        """A table of these terms alone."""
        if list(terms) == self.terms:
            return self
        return merged([self], [self._places[check_key("term", x, self._places)] for x in terms])

    def changed(self, intervals: Intervals, methods: Sequence[str] | None = None) -> Self:
        """Other estimates of the same things, with the same correlations."""
        return replace(self, intervals=intervals, _methods=methods or self._methods)

    @property
    def with_intervals(self) -> list[str]:
        """The terms that have an interval."""
        return list(compress(self._keys, self.intervals.exist))

    def as_u_statistics(self, shape: tuple[int, int], kind: str, method: str = "jackknife") -> Self:
        """With the steps of the engine, on a network of this shape and kind."""
        nodes = sum(shape) if kind == "bipartite" else shape[0]
        said = "The estimates of {terms} are U-statistics over sets of nodes, or functions of them"
        made = by_jackknife(self.level, "node", nodes, self.with_intervals)
        if method != "jackknife":
            normal = (
                "The {level} intervals of {terms} are asymptotic and normal, over {count:# node}."
            )
            made = replace(made, template=normal)
        return self.with_steps(
            step(said + " ({LE_MINH})" * (kind == "bipartite") + ".", self.terms), made
        )

    def with_shared_error(self, shifts: np.ndarray) -> Self:
        """With one more source of error, which moves every term by its shift at once."""
        covariance = jackknife.as_correlation(self.covariance + np.outer(shifts, shifts))
        joint = self._joint and replace(self._joint, correlation=covariance.copy)
        return replace(self, intervals=self.intervals.widened(np.abs(shifts)), _joint=joint)

    def extended(self, kind: type[E], **more: Any) -> E:
        """The same table as a subclass, which holds ``more``."""
        return kind(**{x.name: getattr(self, x.name) for x in fields(Estimates)} | more)


def merged(tables: Sequence[Estimates], order: Any = None) -> Estimates:
    """Tables that were made in different ways, as one. ``order`` picks its rows from all theirs.

    The covariance between two of the tables is not known, and is NaN.
    """
    every = np.arange(sum(map(len, tables)))
    order = every if order is None else np.asarray(order)
    if len(tables) == 1 and np.array_equal(order, every):
        return tables[0]

    def joined(column: Callable[[Estimates], Any]) -> list[Any]:
        entries = [x for table in tables for x in column(table)]
        return [entries[at] for at in order]

    return Estimates(
        joined(lambda x: x.terms),
        Intervals.joined([x.intervals for x in tables]).take(order),
        joined(lambda x: x.method),
        tables[0].level,
        joined(lambda x: x.units),
        tuple(dict.fromkeys(note for table in tables for note in table.notes)),
        _joint=Joint(partial(_influences, tables, order), partial(_apart, tables, order)),
        _steps=tuple(x for table in tables for x in table._steps),
        _counts=joined(lambda x: map(x._count, range(len(x)))),
    )


def _influences(tables: Sequence[Estimates], order: np.ndarray) -> np.ndarray:
    each = [np.empty((len(x), 0)) if x.influence is None else x.influence for x in tables]
    return sparse.block_diag(each).toarray()[order]


def _apart(tables: Sequence[Estimates], order: np.ndarray) -> np.ndarray:
    found, start = np.full((sum(map(len, tables)),) * 2, np.nan), 0
    for table in tables:
        own = slice(start, start := start + len(table))
        found[own, own] = jackknife.as_correlation(table.covariance)
    return found[np.ix_(order, order)]
