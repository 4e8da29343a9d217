"""Making many calls, a few at a time."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Argument = TypeVar("Argument")
Returned = TypeVar("Returned")


def call_all(
    call: Callable[[Argument], Returned], arguments: Sequence[Argument], concurrency: int
) -> Iterator[tuple[int, Returned]]:
    """Call `call` on each argument in threads, and yield its index and its result as each call returns.

    After the first `concurrency` calls, another starts only when a result has been taken. Calls cost
    money, so a reader that stops early must not pay for the rest.
    """
    unstarted = iter(range(len(arguments)))
    to_call: queue.SimpleQueue[int | None] = queue.SimpleQueue()  # None tells a thread to end
    finished: queue.SimpleQueue[tuple[int, Returned] | Exception] = queue.SimpleQueue()

    def make_calls() -> None:
        while (index := to_call.get()) is not None:
            try:
                finished.put((index, call(arguments[index])))
            except Exception as error:
                finished.put(error)

    thread_count = min(concurrency, len(arguments))
    try:
        for _ in range(thread_count):
            to_call.put(next(unstarted))
            start_thread(make_calls)
        for _ in arguments:
            result = finished.get()
            if isinstance(result, Exception):
                raise result
            yield result
            to_call.put(next(unstarted, None))
    finally:
        for _ in range(thread_count):
            to_call.put(None)


def start_thread(target: Callable[[], object]) -> None:
    """Start a daemon thread. Any other kind would make Ctrl-C wait for the calls under way."""
    try:
        threading.Thread(target=target, daemon=True).start()
    except RuntimeError as error:  # this is how Python reports that there is no room for the thread's stack
        raise MemoryError from error
