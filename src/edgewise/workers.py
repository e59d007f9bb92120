"""Where pieces of work run: a worker's limits, helper processes, and Dask clusters."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from typing import Any

from edgewise.errors import InputError

_THREAD_SETTINGS = (
    "EDGEWISE_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_here = threading.local()


def in_worker() -> bool:
    """Whether this thread is one of several that share the cores."""
    return getattr(_here, "busy", False)


def mark_worker(busy: bool = True) -> None:
    """Make this thread keep its work to itself, or stop doing so."""
    _here.busy = busy


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> Any:
    """The loaded BLAS libraries. The search is slow, so it is redone only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _OneBlasThread:
    """Holds BLAS to one thread, a setting of the whole process, until the last user leaves."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.reset)


class Job:
    """A function that runs on one core, and can be sent to any process even if it is a lambda."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __call__(self, piece: Any) -> Any:
        before = in_worker()
        mark_worker()
        try:
            with one_blas_thread:
                return self.function(piece)
        finally:
            mark_worker(before)

    @cached_property
    def packed(self) -> bytes:
        """The function, pickled once however many pieces there are."""
        from joblib import wrap_non_picklable_objects

        return pickle.dumps(wrap_non_picklable_objects(self.function, keep_wrapper=False))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.packed,)


def _unpack(packed: bytes) -> Job:
    return Job(pickle.loads(packed))


def _install(job: Job) -> None:
    _here.job = job


def _run_installed(piece: Any) -> Any:
    return _here.job(piece)


class Helpers:
    """Processes that take pieces from the back of a queue while the caller works from the front.

    A helper claims a piece only once it has started, so the caller never waits for a start-up.
    If anything goes wrong, the helper hands its piece back and retires: the caller then either
    does the piece or meets the same error, with its own traceback.
    """

    def __init__(self, pieces: Sequence[Any], waiting: deque[int], results: dict[int, Any]) -> None:
        self._pieces, self._waiting, self._results = pieces, waiting, results
        self._pools: list[Any] = []
        self._feeders: list[threading.Thread] = []

    def start(self, job: Job, count: int) -> bool:
        """Start ``count`` helpers, unless the job cannot be pickled; say whether they started."""
        from joblib.externals.loky import ProcessPoolExecutor

        with suppress(Exception):  # a lock or an open file in the job, or no semaphores here
            _ = job.packed
            for _ in range(count):
                pool = ProcessPoolExecutor(
                    1,
                    timeout=60,
                    initializer=signal.signal,
                    initargs=(signal.SIGINT, signal.SIG_IGN),
                    env=dict.fromkeys(_THREAD_SETTINGS, "1"),
                )
                self._pools.append(pool)
                feeder = threading.Thread(target=self._feed, args=(pool, job), daemon=True)
                feeder.start()
                self._feeders.append(feeder)
        return bool(self._feeders)

    def _feed(self, pool: Executor, job: Job) -> None:
        index = None
        try:
            pool.submit(_install, job).result()
            while True:
                index = self._waiting.pop()
                self._results[index] = pool.submit(_run_installed, self._pieces[index]).result()
                index = None
        except BaseException:  # an empty queue included
            if index is not None:
                self._waiting.appendleft(index)

    def stop(self) -> None:
        """End the helpers at once, whatever they are doing."""
        self._waiting.clear()
        for pool in self._pools:
            pool.shutdown(kill_workers=True)
        for feeder in self._feeders:
            feeder.join()


@contextmanager
def dask_executor(address: str, *, timeout: float = 30.0) -> Iterator[Executor]:
    """An executor on the Dask cluster whose scheduler is at ``address``.

    It waits ``timeout`` seconds for the scheduler, and as long again for a first worker. Leaving
    the ``with`` block closes the connection and cancels unfinished work; the cluster stays up.
    """
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "A scheduler needs Dask, edgewise's dask extra. Run: pip install distributed"
        ) from error
    if not isinstance(address, str) or not address:
        raise InputError(f"A scheduler's address looks like tcp://HOST:8786; got {address!r}.")
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=timeout)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {address!r} has no workers. Run `dask worker ADDRESS`."
            ) from error
        yield client.get_executor(pure=False)
