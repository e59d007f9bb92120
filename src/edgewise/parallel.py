"""One chunked map, and one source of random streams.

Work is cut into pieces that depend on the problem alone, each with its own stream, and results
come back in order. So a seed gives one answer, whatever runs the pieces.
"""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import numpy as np

from edgewise.errors import InputError, check_draws, described, whole
from edgewise.progress import progress
from edgewise.workers import Helpers, Job, in_worker, mark_worker, most_workers, one_blas_thread

Seed = int | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator | None
ANALYSIS_SEED = 0
"""An analysis defaults to this seed, so that it repeats. A sampler defaults to fresh entropy."""

T = TypeVar("T")
R = TypeVar("R")
Report = Callable[[int], None]

_TRIAL_SECONDS = 0.2
_SECONDS_PER_HELPER = 1.5  # the least remaining work that repays starting a process
_MOST_PIECES = 512


def generator(rng: Seed) -> np.random.Generator:
    """The generator that an ``rng`` argument stands for."""
    try:
        return np.random.default_rng(whole(rng))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"rng must be a whole number of at least 0, a numpy Generator or None; "
            f"got {described(rng)}."
        ) from error


def fixed_seed(rng: Seed) -> int:
    """A whole number that stands for ``rng``, for work that starts from it several times."""
    drawn = int(generator(rng).integers(2**63))
    return seed if isinstance(seed := whole(rng), int) else drawn


def streams(rng: Seed, count: int) -> list[np.random.Generator]:
    """``count`` independent generators, one for each piece of work."""
    entropy = _entropy(rng)
    return [_stream(entropy, index) for index in range(count)]


def _entropy(rng: Seed) -> list[int]:
    return generator(rng).integers(2**63, size=2).tolist()


def _stream(entropy: list[int], index: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(index,)))


def n_threads() -> int:
    """Threads to use: ``workers``, EDGEWISE_THREADS, OMP_NUM_THREADS, or all; 1 in a worker."""
    if in_worker():
        return 1
    if workers := most_workers.get():
        return workers
    for name in ("EDGEWISE_THREADS", "OMP_NUM_THREADS"):
        if os.environ.get(name, "").isdecimal():
            return max(1, int(os.environ[name]))
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut ``range(total)`` into consecutive (start, stop) pieces of at most ``size``."""
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def chunked_map(
    function: Callable[[T], R],
    pieces: Iterable[T],
    *,
    executor: Executor | None = None,
    python_bound: bool = False,
    label: str | None = None,
) -> list[R]:
    """``[function(piece) for piece in pieces]``, on all cores or on ``executor``.

    Threads and processes live only as long as the call, which makes it safe after a fork.

    Parameters
    ----------
    executor
        Any ``concurrent.futures`` executor, or a Dask client. It is left running.
    python_bound
        Whether ``function`` holds the GIL, so that threads would not help. Such work starts in
        this process, and other processes join in if it proves long. They work on copies, so
        ``function`` must return its result rather than store it.
    label
        Text for a progress bar, which long work shows on a terminal.

    Examples
    --------
    >>> chunked_map(sum, [[1, 2], [3, 4]])
    [3, 7]
    """
    pieces = list(pieces)
    threads = min(n_threads(), len(pieces))
    if threads <= 1 and executor is None and label is None and not python_bound:
        return [function(piece) for piece in pieces]
    with progress(None if in_worker() else label, len(pieces)) as report:
        if executor is not None:
            return _on_executor(Job(function), pieces, _check_executor(executor), report)
        if python_bound:
            with one_blas_thread:  # as in a worker, so that sums round the same way everywhere
                return _with_helpers(function, pieces, threads - 1, report)
        if threads <= 1:
            return _with_helpers(function, pieces, 0, report)
        with ThreadPoolExecutor(threads, initializer=mark_worker) as pool:
            return _on_executor(function, pieces, pool, report)


def _check_executor(executor: Any) -> Executor:
    if hasattr(executor, "get_executor"):
        return executor.get_executor(pure=False)
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise InputError(
            "executor must be a concurrent.futures executor, such as ThreadPoolExecutor(4), or "
            f"a Dask client; got {described(executor)}."
        )
    return executor


def _on_executor(
    function: Callable[[T], R], pieces: list[T], executor: Executor, report: Report
) -> list[R]:
    futures, results = [], []
    try:
        for piece in pieces:
            futures.append(executor.submit(function, piece))
        for future in futures:
            results.append(future.result())
            report(len(results))
    finally:
        for future in reversed(futures[len(results) :]):
            future.cancel()
    return results


def _with_helpers(
    function: Callable[[T], R], pieces: list[T], spare_cores: int, report: Report
) -> list[R]:
    """Work through the pieces here, calling in helper processes once enough is seen to remain."""
    waiting = deque(range(len(pieces)))
    results: dict[int, R] = {}
    helpers = Helpers(pieces, waiting, results)
    started, was_worker = time.monotonic(), in_worker()
    try:
        while len(results) < len(pieces):
            try:
                index = waiting.popleft()
            except IndexError:  # the helpers hold the last pieces
                time.sleep(0.002)
                continue
            results[index] = function(pieces[index])
            report(len(results))
            elapsed = time.monotonic() - started
            if spare_cores and elapsed >= _TRIAL_SECONDS:
                remaining = elapsed / len(results) * len(waiting)
                count = min(spare_cores, len(waiting) - 1, int(remaining / _SECONDS_PER_HELPER))
                if count > 0:
                    spare_cores = 0
                    mark_worker(helpers.start(Job(function), count))
    finally:
        mark_worker(was_worker)
        helpers.stop()
    return [results[index] for index in range(len(pieces))]


def repeat(
    draw: Callable[[np.random.Generator], R],
    count: int,
    rng: Seed,
    *,
    executor: Executor | None = None,
    label: str | None = None,
) -> list[R]:
    """``[draw(stream) for stream in streams(rng, count)]``, as Python-bound work on all cores.

    Each draw has its own stream, so a longer run begins with the results of a shorter one.
    """
    count = check_draws(count, 0)
    pieces = spans(count, max(1, -(-count // _MOST_PIECES)))
    run = partial(_draw_span, draw, _entropy(rng))
    done = chunked_map(run, pieces, executor=executor, python_bound=True, label=label)
    return [result for piece in done for result in piece]


def in_batches(
    draw: Callable[[int, np.random.Generator], R],
    count: int,
    size: int,
    rng: Seed,
    *,
    executor: Executor | None = None,
    label: str | None = None,
) -> list[R]:
    """As `repeat`, for draws that numpy makes ``size`` at a time: ``draw(number, stream)``."""
    numbers = [stop - start for start, stop in spans(count, size)]
    pieces = zip(numbers, streams(rng, len(numbers)), strict=True)
    return chunked_map(lambda piece: draw(*piece), pieces, executor=executor, label=label)


def _draw_span(
    draw: Callable[[np.random.Generator], R], entropy: list[int], span: tuple[int, int]
) -> list[R]:
    return [draw(_stream(entropy, index)) for index in range(*span)]
