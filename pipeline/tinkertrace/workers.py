"""Runs work in processes that may die without taking other work with them."""

import itertools
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar

import loky
import pebble
from loky.backend import get_context

from tinkertrace.errors import TinkertraceError
from tinkertrace.garbage import collect_garbage_seldom

T = TypeVar("T")
Progress = Callable[[str, int, int], None]
"""Told what is being done, how many of its parts are done, and how many there are."""

ATTEMPTS = 2
ONE_THREAD = dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

ALLOCATORS = {
    # glibc would hand each decoded screenshot's memory back to the system, and ask for it again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    # Arrow's own allocator would hold tens of megabytes beside glibc's.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


class CrashError(TinkertraceError):
    """The process died each time it was given this work."""


class Workers:
    """Each thread has a pool of one process, since a larger pool fails all its work if an idle process is killed."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._own = threading.local()
        self._starting = threading.Lock()
        self._pools: list[pebble.ProcessPool] = []
        self._closed: Future[None] = Future()
        self.chores: list[Callable[[], object]] = []

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._threads.submit(self._run, work, *arguments)

    def meanwhile(self, chore: Callable[[], object]) -> None:
        """Have `chore` done here when there next is work to wait for, if ever. It may only save time later."""
        self.chores.append(chore)

    def close(self) -> None:
        with self._starting:
            self._closed.set_result(None)
        self._threads.shutdown(cancel_futures=True)
        for pool in self._pools:
            pool.stop()  # type: ignore[no-untyped-call]
        for pool in self._pools:
            pool.join()

    def _run(self, work: Callable[..., T], *arguments: Any) -> T:
        for _ in range(ATTEMPTS):
            with self._starting:
                if self._closed.done():
                    break
                if not hasattr(self._own, "pool") or not self._own.pool.active:
                    self._own.pool = _pool()
                    self._pools.append(self._own.pool)
                future: Future[T] = self._own.pool.schedule(work, arguments)
            either: list[Future[Any]] = [future, self._closed]
            if future in wait(either, return_when=FIRST_COMPLETED).done:
                with suppress(pebble.ProcessExpired, BrokenProcessPool):
                    return future.result()
        raise CrashError("A process died twice, perhaps for lack of memory. Close other programs, and try again.")


def _pool() -> pebble.ProcessPool:
    """loky starts the process, since that does not run the caller's script again as multiprocessing does."""
    loky_context = get_context("loky")
    context: Any = SimpleNamespace(
        Process=partial(loky_context.Process, env=ONE_THREAD | ALLOCATORS),
        Pipe=loky_context.Pipe,
        RLock=loky_context.RLock,
    )
    return pebble.ProcessPool(1, initializer=_follow, initargs=[os.getpid()], context=context)


class InProcess:
    """The same interface, for callers that are a worker themselves."""

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        future: Future[T] = Future()
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def meanwhile(self, chore: Callable[[], object]) -> None:
        """This process never waits."""

    def close(self) -> None:
        pass


_started: ContextVar[Workers | InProcess | None] = ContextVar("started", default=None)


@contextmanager
def start_workers(count: int | None) -> Iterator[Workers | InProcess]:
    """`count` processes, started as needed: one per usable core if None, and none if 0.

    Inside another such block they are that block's processes, which have done their imports already.
    """
    if count != 0 and (outer := _started.get()):
        yield outer
        return
    with closing(InProcess() if count == 0 else Workers(count or loky.cpu_count())) as workers:
        token = _started.set(workers)
        try:
            yield workers
        finally:
            _started.reset(token)


def wait_for(futures: Collection[Future[Any]]) -> None:
    """In short waits, since on Windows Ctrl+C takes effect only when a wait is over."""
    while futures and isinstance(workers := _started.get(), Workers) and workers.chores:
        workers.chores.pop(0)()
    while wait(futures, timeout=0.2).not_done:
        pass


def report_progress(futures: Sequence[Future[Any]], work: str, progress: Progress) -> None:
    done = itertools.count(1)
    if futures:
        progress(work, 0, len(futures))
    for future in futures:
        future.add_done_callback(lambda _: progress(work, next(done), len(futures)))


def results(futures: Sequence[Future[T]], work: str, progress: Progress) -> list[T]:
    report_progress(futures, work, progress)
    wait_for(futures)
    return [future.result() for future in futures]


def _follow(parent: int) -> None:
    """End with the parent even if it is killed outright."""
    collect_garbage_seldom()

    def watch() -> None:
        # On Windows a parent's id never changes, and only there does loky give a handle to wait on.
        if sys.platform == "win32" and (process := multiprocessing.parent_process()):
            process.join()
        else:
            while os.getppid() == parent:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
