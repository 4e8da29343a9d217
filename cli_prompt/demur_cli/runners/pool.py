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
from demur.replay.results import Fixture
from demur.replay.user_function import FailedCall

Argument = TypeVar("Argument")
Returned = TypeVar("Returned")


class Runner(ABC):
    """A way to call a feature."""

    def __init__(self, *, timeout: float, concurrency: int) -> None:
        self._timeout = timeout
        self._concurrency = concurrency

    def call_round(self, fixtures: Sequence[Fixture], is_repeat: bool) -> list[Json]:
        """Call the feature on each input, with a progress bar, and return the outputs in order."""
        if is_repeat:
            self.clear_caches()
        calls = call_all(lambda fixture: self.call(fixture.input_to_replay()), fixtures, self._concurrency)
        outputs = dict(with_progress(calls, len(fixtures), "Again" if is_repeat else "Calls"))
        return [outputs[index] for index in range(len(fixtures))]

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

    def _timed_out(self) -> FailedCall:
        return {"error": f"Timed out after {self._timeout:g} s. If the call needs longer, raise --timeout."}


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
    thread.start()
    return thread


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
