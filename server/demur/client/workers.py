"""A bounded pool of threads, and a way to await what they do."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from demur import forks

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")

IDLE_SECONDS = 5.0  # a thread ends after this long without a job


class Workers:
    """Runs jobs in order, on threads that start when they are needed.

    ThreadPoolExecutor would not do: a program cannot exit until its threads end, even one that waits for a
    hung store, and it refuses jobs while the program exits.
    """

    def __init__(self, name: str, max_threads: int) -> None:
        self._name = name
        self._max_threads = max_threads
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
        self._lock = threading.Lock()  # guards the two counts
        self._thread_count = 0
        self._job_count = 0  # queued or running

    def submit(self, job: Callable[[], T]) -> Future[T]:
        """Queue a job, which is dropped if its future is cancelled before it starts.

        If no thread can be started, as while Python shuts down, the job runs in the caller's.
        """
        future: Future[T] = Future()
        with self._lock:
            if self._thread_count <= self._job_count and self._thread_count < self._max_threads:
                with suppress(RuntimeError):
                    threading.Thread(target=self._work, name=self._name, daemon=True).start()
                    self._thread_count += 1
            if self._thread_count:
                self._job_count += 1
                self._jobs.put((future, job))
                return future
        _run(future, job)
        return future

    def _work(self) -> None:
        while True:
            try:
                _run(*self._jobs.get(timeout=IDLE_SECONDS))
            except Empty:
                with self._lock:
                    if self._jobs.empty():
                        self._thread_count -= 1
                        return
            else:
                with self._lock:
                    self._job_count -= 1


_local_workers = forks.PerProcess(lambda: Workers("demur-local", max_threads=4))


async def run_in_thread(work: Callable[[], T]) -> T:
    """Run work that makes no request in a thread, where it cannot queue behind a hung store."""
    return await await_result(_local_workers.get().submit(partial(copy_context().run, work)), None)


def _run(future: Future[T], job: Callable[[], T]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        result = job()
    except BaseException as error:
        future.set_exception(error)
    else:
        future.set_result(result)


def running_loop() -> "asyncio.AbstractEventLoop | None":
    """Return the asyncio loop that is running in this thread, if there is one."""
    if "asyncio" not in sys.modules:  # it is slow to import
        return None
    import asyncio

    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


async def await_result(future: Future[T], seconds: float | None) -> T:
    """Wait for a thread's result without blocking the event loop. Raise TimeoutError after `seconds`."""
    import asyncio  # slow to import, and already loaded in any program that gets here

    if running_loop() is None:  # another kind of loop, such as Trio's, is blocked for the bounded wait
        return future.result(seconds)
    async with asyncio.timeout(seconds):
        return await asyncio.wrap_future(future)
