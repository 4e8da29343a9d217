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
from typing import TYPE_CHECKING, Any, TypeVar

from demur import forks

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")

log = logging.getLogger("demur")

_IDLE_SECONDS = 5.0  # a background thread ends after this long with nothing planned

# The event loop's own pool would not do: a hung store would take the threads that the product needs.
_pool = forks.PerProcess(lambda: ThreadPoolExecutor(max_workers=32, thread_name_prefix="demur-await"))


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
    """Run work in a thread of its own, and leave it behind with a TimeoutError after `seconds`."""
    future: Future[T] = Future()
    context = copy_context()

    def run() -> None:
        try:
            future.set_result(context.run(work))
        except Exception as error:
            future.set_exception(error)

    if not _start_thread("demur-request", run):
        run()
    return future.result(seconds)


def running_loop() -> "asyncio.AbstractEventLoop | None":
    """Return the asyncio loop that is running in this thread, if there is one."""
    with suppress(KeyError, AttributeError, RuntimeError):
        return sys.modules["asyncio"].get_running_loop()  # type: ignore[no-any-return]  # slow to import
    return None


async def run_in_thread(work: Callable[[], T]) -> T:
    """Run work without blocking an asyncio loop. Any other kind, such as Trio's, is blocked."""
    if loop := running_loop():
        return await loop.run_in_executor(_pool.get(), copy_context().run, work)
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
