"""A progress bar that appears only on a terminal, and only once work has proved long."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from edgewise.text import printable

PATIENCE = 1.0
"""Seconds of work before a bar is shown."""
_screen = threading.Lock()


@contextmanager
def progress(label: str | None, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of pieces done. Nested work shows no second bar."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if label is None or not on_terminal or not _screen.acquire(blocking=False):
        yield lambda done: None
        return
    with ExitStack() as stack:
        stack.callback(_screen.release)
        started, show = time.monotonic(), None

        def report(done: int) -> None:
            nonlocal show
            if show is None and done < total and time.monotonic() - started >= PATIENCE:
                show = stack.enter_context(_bar(label, done, total))
            if show is not None:
                show(done)

        yield report


@contextmanager
def _bar(label: str, done: int, total: int) -> Iterator[Callable[[int], None]]:
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(label), total=total, completed=done)
        yield lambda done: bar.update(task, completed=done)
