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
from contextvars import ContextVar
from functools import cached_property, lru_cache
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from edgewise.errors import InputError, check_count, described
from edgewise.notes import command_line, on_command_line

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_THREAD_SETTINGS = (
    "EDGEWISE_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_here = threading.local()
most_workers: ContextVar[int | None] = ContextVar("most_workers", default=None)


@contextmanager
def limited_to(workers: int | None) -> Iterator[None]:
    """Use at most this many cores inside the block; None changes nothing."""
    if workers is None:
        yield
        return
    before = most_workers.set(workers := check_count("workers", workers))
    try:
        with _thread_pools(len(sys.modules)).limit(limits=workers, user_api="blas"):
            yield
    finally:
        most_workers.reset(before)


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

    def __init__(self, function: Callable[[Any], Any], commands: bool | None = None) -> None:
        self.function = function
        self.commands = on_command_line() if commands is None else commands

    def __call__(self, piece: Any) -> Any:
        before = in_worker()
        mark_worker()
        try:
            with one_blas_thread, command_line(self.commands):
                return self.function(piece)
        finally:
            mark_worker(before)

    @cached_property
    def packed(self) -> bytes:
        """The function, pickled once however many pieces there are."""
        return _pack(self.function, self.commands)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.packed,)


def _pack(*values: Any) -> bytes:
    from joblib import wrap_non_picklable_objects

    return pickle.dumps(wrap_non_picklable_objects(list(values), keep_wrapper=False))


def _unpack(packed: bytes) -> Job:
    return Job(*pickle.loads(packed))


def _serve(caller: Connection) -> None:
    """A helper's life. It ends when the line to the caller does, even if the caller is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    inbox: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                inbox.put(caller.recv_bytes())
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(Exception):  # the caller does the piece again, and meets the error itself
        job = _unpack(inbox.get())
        caller.send("ready")
        while True:
            result = job(*pickle.loads(inbox.get()))
            sys.stdout.flush()
            caller.send_bytes(_pack(result))
    os._exit(1)


class Helpers:
    """Processes that take pieces from the back of a queue while the caller works from the front.

    A helper claims a piece only once it has started, so the caller never waits for a start-up.
    If anything goes wrong, the helper hands its piece back and retires: the caller then either
    does the piece or meets the same error, with its own traceback.

    They are joblib's processes, which need no ``__main__`` guard, but not its pools: those outlive
    a caller that is killed, and cannot be stopped without psutil or pgrep.
    """

    def __init__(self, pieces: Sequence[Any], waiting: deque[int], results: dict[int, Any]) -> None:
        self._pieces, self._waiting, self._results = pieces, waiting, results
        self._processes: list[Any] = []
        self._feeders: list[threading.Thread] = []

    def start(self, job: Job, count: int) -> bool:
        """Start ``count`` helpers, unless the job cannot be pickled; say whether they started."""
        from joblib.externals.loky.backend import get_context

        context = get_context("loky")
        with suppress(Exception):  # a lock or an open file in the job, or no processes here
            packed = job.packed
            for _ in range(count):
                ours, theirs = context.Pipe()
                settings = dict.fromkeys(_THREAD_SETTINGS, "1")
                process = context.Process(target=_serve, args=(theirs,), env=settings)
                with theirs:
                    process.start()
                self._processes.append(process)
                feeder = threading.Thread(target=self._feed, args=(ours, packed), daemon=True)
                feeder.start()
                self._feeders.append(feeder)
        return bool(self._feeders)

    def _feed(self, helper: Connection, job: bytes) -> None:
        index = None
        with helper, suppress(Exception):  # an empty queue included
            helper.send_bytes(job)
            helper.recv()
            while True:
                index = self._waiting.pop()
                helper.send_bytes(_pack(self._pieces[index]))
                (self._results[index],) = helper.recv()
                index = None
        if index is not None:
            self._waiting.appendleft(index)

    def stop(self) -> None:
        """End the helpers at once, whatever they are doing."""
        self._waiting.clear()
        for process in self._processes:
            process.terminate()
        for started in (*self._processes, *self._feeders):
            started.join()


@contextmanager
def dask_executor(address: str, *, timeout: float = 30.0) -> Iterator[Executor]:
    """An executor on the Dask cluster whose scheduler is at ``address``.

    It waits ``timeout`` seconds for the scheduler, and as long again for a first worker. Leaving
    the ``with`` block closes the connection and cancels unfinished work; the cluster stays up.

    Returns
    -------
    A context manager, which gives the executor.
    """
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "A scheduler needs Dask, edgewise's dask extra. Run: pip install distributed"
        ) from error
    if not isinstance(address, str) or not address:
        raise InputError(
            f"A scheduler's address looks like tcp://HOST:8786; got {described(address)}."
        )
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
