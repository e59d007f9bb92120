"""How an analysis reaches its users: its command, its plots and its sections of the report.

An analysis in ``x.py`` declares them in ``x_view.py`` beside it, as ``DECLARATION``, and is then
found by itself. ``--help`` loads every view, so a view imports numerical code only inside its
functions, or reaches it through ``edgewise``'s own names.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

Drawing = Callable[..., None]
"""A function of a canvas and a result. Its keywords are the options of `plot`."""


class Plots(NamedTuple):
    """How one type of result is drawn."""

    styles: Mapping[str, Drawing]
    """The default comes first."""
    in_lists: bool = False
    """Whether a drawing takes a list of them, and so serves one, several, or a table alike."""
    by_network: Drawing | None = None
    """The drawing for a dict of them."""


class Chapter(NamedTuple):
    """A section of the report, and the command that gives the same results."""

    title: str
    command: str
    fill: Callable[[Any, Any, Any], None]
    """A function of the `Section`, the network or `Study`, and the `Report`."""
    place: int
    study: bool = False
    """Whether it is for a report on several networks, rather than one."""
    applies: Callable[[Any], bool] = lambda subject: True
    asked_by: str = ""
    """A setting of the `Report` without which it is absent, and with which it must not fail."""


@dataclass(frozen=True)
class Declaration:
    """All that the command line, `plot` and the report know of one analysis."""

    commands: Mapping[int, Callable[..., int]] = field(default_factory=dict)
    """By their places in ``--help``."""
    plots: Callable[[], Mapping[type, Plots]] = dict
    chapters: Sequence[Chapter] = ()
    pictures: Mapping[str, Callable[[Any, int], Any]] = field(default_factory=dict)
    """For each ``edgewise plot --style``, the result to draw, from a network and a seed."""


@cache
def declarations() -> list[Declaration]:
    """Those of all analyses."""
    root = Path(__file__).parent
    views = sorted(path.relative_to(root).with_suffix("") for path in root.rglob("*_view.py"))
    return [import_module(".".join([__package__, *x.parts])).DECLARATION for x in views]
