"""The one time budget. Work states its forecast before it starts, and is refused if it won't fit.

A forecast is for one core and rests on the network alone, never on a clock, so the same work is
refused on every machine.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from edgewise.errors import InputError, check_seconds
from edgewise.notes import option

MOST_SECONDS = 600.0
"""The default of ``max_seconds``."""


class TooCostly(InputError):
    """The work would pass the limit on time or on memory. ``term`` is its dearest statistic."""

    def __init__(self, message: str, seconds: float = math.inf, term: str | None = None) -> None:
        super().__init__(message)
        self.seconds, self.term = seconds, term

    def __reduce__(self) -> tuple[type, tuple[str, float, str | None]]:
        return TooCostly, (str(self), self.seconds, self.term)


@dataclass
class Budget:
    """The seconds that some work may take, and those forecast for it so far."""

    limit: float
    spent: float = 0.0


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


def seconds_left() -> float:
    """What the present work may still spend."""
    return math.inf if (own := _current.get()) is None else own.limit - own.spent


@contextmanager
def budget(max_seconds: float, *, apart: bool = False) -> Iterator[Budget]:
    """Limit the work inside the block. Unless ``apart``, it draws on any enclosing budget too."""
    outer = None if apart else _current.get()
    left = math.inf if outer is None else outer.limit - outer.spent
    own = Budget(max_seconds if apart else min(check_seconds(max_seconds), left))
    before = _current.set(own)
    try:
        yield own
    finally:
        _current.reset(before)
    if outer is not None:
        outer.spent += own.spent


def spend(seconds: float, mend: str = "", term: str | None = None) -> None:
    """Take the time for some work, or refuse it. ``mend`` is a way to make it cheaper."""
    if (own := _current.get()) is None:
        return
    if (total := own.spent + seconds) > own.limit:
        raise TooCostly(
            f"This would take about {roughly(total)} s on one core"
            + (f", above all for {term}" if term else "")
            + f"; the limit is {roughly(own.limit)} s. Raise {option('max_seconds')}"
            + (f", or {mend}." if mend else "."),
            total,
            term,
        )
    own.spent = total


def roughly(seconds: float) -> str:
    """A forecast, to two figures."""
    return f"{float(f'{seconds:.2g}'):,g}"
