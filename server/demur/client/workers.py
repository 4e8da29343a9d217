"""The client's threads, and a way to await what they do."""

import logging
import math
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from demur import forks

if TYPE_CHECKING:
    import asyncio

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("demur")

_IDLE_SECONDS = 5.0  # a background thread ends after this long with nothing planned
_THREADS_PER_POOL = 32

_pools: forks.PerProcess[dict[str, ThreadPoolExecutor]] = forks.PerProcess(dict)
# The inbox of each thread that has finished a call. Starting a new one for every call would be slower.
_idle_inboxes: forks.PerProcess[list[SimpleQueue[Callable[[], None]]]] = forks.PerProcess(list)


class Background:
    """Runs one function at planned times, in a thread that lives only while it is needed."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._name = name
        self._work = work
        self._changed = threading.Condition()  # guards what follows
        self._due = math.inf  # like every time in the client, a reading of `time.monotonic`
        self._has_thread = False
        self._is_working = False

    def plan(self, due: float = 0.0) -> bool:
        """Have the function run at `due`, or earlier if that is planned. Return False if it cannot be."""
        with self._changed:
            self._has_thread = self._has_thread or _start_thread(self._name, self._run)
            if due < self._due:
                self._due = due
                self._changed.notify_all()
            return self._has_thread

    def wait_until_idle(self, seconds: float) -> None:
        """Wait, for `seconds` at most, until the function is neither running nor due."""
        with self._changed:
            if self._has_thread:
                self._changed.wait_for(lambda: not self._is_working and self._due > time.monotonic(), seconds)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._is_working = False
                self._changed.notify_all()
                while (seconds := self._due - time.monotonic()) > 0:
                    if not self._changed.wait(min(seconds, _IDLE_SECONDS)) and self._due == math.inf:
                        self._has_thread = False
                        return
                self._due = math.inf
                self._is_working = True
            try:
                self._work()
            except Exception:
                log.exception("The thread %s failed.", self._name)


def _start_thread(name: str, work: Callable[[], None]) -> bool:
    """Start a thread that does not hold up the exit. Return False if Python refuses, as it does by then."""
    try:
        threading.Thread(target=work, name=name, daemon=True).start()
    except RuntimeError:
        return False
    return True


def run_within(seconds: float, work: Callable[[], T]) -> T:
    """Run work in another thread, and leave it behind with a TimeoutError after `seconds`."""
    future: Future[T] = Future()
    context = copy_context()

    def run() -> None:
        try:
            future.set_result(context.run(work))
        except Exception as error:
            future.set_exception(error)

    try:
        inbox = _idle_inboxes.get().pop()
    except IndexError:
        inbox = SimpleQueue()
        if not _start_thread("demur-request", partial(_serve, inbox)):
            return work()
    inbox.put(run)
    return future.result(seconds)


def _serve(inbox: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        inbox.get()()
        _idle_inboxes.get().append(inbox)


def running_loop() -> "asyncio.AbstractEventLoop | None":
    """Return the asyncio loop that is running in this thread, if there is one."""
    with suppress(KeyError, AttributeError, RuntimeError):
        return sys.modules["asyncio"].get_running_loop()  # type: ignore[no-any-return]  # slow to import
    return None


async def run_in_thread(function: Callable[P, T], /, *arguments: P.args, **options: P.kwargs) -> T:
    """Call a function without blocking an asyncio loop. Any other kind, such as Trio's, is blocked.

    Each function has its own threads, so that hung writes hold up neither a page's ticket nor the product.
    """
    work = partial(function, *arguments, **options)
    if loop := running_loop():
        pool = _pools.get().setdefault(
            function.__name__, ThreadPoolExecutor(_THREADS_PER_POOL, "demur-await")
        )
        return await loop.run_in_executor(pool, copy_context().run, work)
    return work()


async def wait_for(future: Future[Any], seconds: float, loop: "asyncio.AbstractEventLoop") -> None:
    """Wait for a thread's future for `seconds` at most. Unlike asyncio's own waiting, never cancel it."""
    import asyncio

    has_ended = asyncio.Event()

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(has_ended.set)

    future.add_done_callback(wake)
    timer = loop.call_later(seconds, has_ended.set)
    await has_ended.wait()
    timer.cancel()
