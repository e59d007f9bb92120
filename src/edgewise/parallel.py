"""One chunked map, and one source of random streams.

Work is cut into pieces that depend on the problem alone, each with its own stream, and results
come back in order. So a seed gives one answer, whatever runs the pieces.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from edgewise.errors import InputError

Seed = int | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator | None
ANALYSIS_SEED = 0
"""An analysis defaults to this seed, so that it repeats. A sampler defaults to fresh entropy."""

T = TypeVar("T")
R = TypeVar("R")
_worker = threading.local()


def generator(rng: Seed) -> np.random.Generator:
    """The generator that an ``rng`` argument stands for."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"rng must be a whole number of at least 0, a numpy Generator or None; got {rng!r}."
        ) from error


def streams(rng: Seed, count: int) -> list[np.random.Generator]:
    """``count`` independent generators, one for each piece of work."""
    entropy = generator(rng).integers(2**63, size=2).tolist()
    return [np.random.default_rng(s) for s in np.random.SeedSequence(entropy).spawn(count)]


def n_threads() -> int:
    """Threads to use: EDGEWISE_THREADS, else OMP_NUM_THREADS, else all; 1 inside a worker."""
    if getattr(_worker, "busy", False):
        return 1
    for name in ("EDGEWISE_THREADS", "OMP_NUM_THREADS"):
        if os.environ.get(name, "").isdecimal():
            return max(1, int(os.environ[name]))
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut ``range(total)`` into consecutive (start, stop) pieces of at most ``size``."""
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def _mark_worker() -> None:
    _worker.busy = True


def chunked_map(
    function: Callable[[T], R], pieces: Iterable[T], *, executor: Executor | None = None
) -> list[R]:
    """``[function(piece) for piece in pieces]``, on all cores or on ``executor``.

    The pool lives only as long as the call, which makes it safe after a fork.
    """
    pieces = list(pieces)
    if executor is not None:
        return list(executor.map(function, pieces))
    threads = min(n_threads(), len(pieces))
    if threads <= 1:
        return [function(piece) for piece in pieces]
    with ThreadPoolExecutor(threads, initializer=_mark_worker) as pool:
        return list(pool.map(function, pieces))
