"""What the runners share: making many calls, a few at a time, and ending those that take too long."""

import os
import queue
import signal
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

import click

from demur.domain.jsontext import Json
from demur.replay.user_function import FailedCall, failed_call

Argument = TypeVar("Argument")
Returned = TypeVar("Returned")


class Runner(ABC):
    """A way to call a feature."""

    @abstractmethod
    def call(self, input: Json, /) -> Json:
        """Call the feature and return its output. Several threads may call at once."""

    @abstractmethod
    def close(self) -> None:
        """End whatever is still running."""

    def clear_caches(self) -> None:
        """Make the feature forget its answers so far. Only a Python function's caches are within reach."""
        return

    def rule_digests(self) -> dict[str, str]:
        """Return the digest of the rule that the feature carries, by its name. Only a watched one has it."""
        return {}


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


def with_progress(results: Iterator[Returned], total: int, label: str) -> Iterator[Returned]:
    """Pass results on, and show how many have come if a person is watching."""
    if not sys.stderr.isatty():
        yield from results
        return
    with click.progressbar(results, length=total, label=label, show_pos=True, file=sys.stderr) as progress:
        yield from progress


def start_thread(target: Callable[[], object]) -> threading.Thread:
    """Start a daemon thread. Any other kind would make Ctrl-C wait for the calls under way."""
    thread = threading.Thread(target=target, daemon=True)
    try:
        thread.start()
    except RuntimeError as error:  # this is how Python reports that there is no room for the thread's stack
        raise MemoryError from error
    return thread


def timed_out(seconds: float) -> FailedCall:
    """Build the output of a call that took too long."""
    return failed_call(f"Timed out after {seconds:g} s. If the call needs longer, raise --timeout.")


def kill_tree(pid: int) -> None:
    """End a process, which leads a session of its own, and all that it started."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        else:
            os.killpg(pid, signal.SIGKILL)


def describe_exit(code: int) -> str:
    """Say how a process ended, to follow its name in a sentence."""
    if code < 0:
        return f"was ended by signal {-code}"
    return f"exited with code {code}"
