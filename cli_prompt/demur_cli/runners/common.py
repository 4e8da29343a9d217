"""What every runner shares."""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Protocol, TypeVar

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.replay.user_function import frozen_output

T = TypeVar("T")
R = TypeVar("R")

MOST_BYTES = limits.BATCH_BYTES


class Runner(Protocol):
    def call(self, input: Json, /) -> Json:
        """Safe to use from several threads at once."""

    def close(self) -> None:
        """End whatever is still running."""


def call_all(call: Callable[[T], R], inputs: Sequence[T], concurrency: int) -> Iterator[tuple[int, R]]:
    """Each input's place and its result, as the calls return.

    Past the first `concurrency`, a call starts only when a result has been taken, so a reader that stops
    pays for no more.
    """
    places = iter(range(len(inputs)))
    wanted: queue.SimpleQueue[int | None] = queue.SimpleQueue()  # None ends a thread
    done: queue.SimpleQueue[tuple[int, R] | Exception] = queue.SimpleQueue()

    def work() -> None:
        while (place := wanted.get()) is not None:
            try:
                done.put((place, call(inputs[place])))
            except Exception as error:
                done.put(error)

    threads = min(concurrency, len(inputs))
    try:
        for _ in range(threads):
            wanted.put(next(places))
            # A daemon, where an executor would make Ctrl-C wait for every call under way.
            threading.Thread(target=work, daemon=True).start()
        for _ in inputs:
            if isinstance(finished := done.get(), Exception):
                raise finished
            yield finished
            wanted.put(next(places, None))
    finally:
        for _ in range(threads):
            wanted.put(None)


def late(seconds: float) -> Json:
    return {"error": f"Timed out after {seconds:g} s. If the call needs longer, raise --timeout."}


def kill(process: subprocess.Popen[bytes]) -> None:
    """End a process that leads its own session, and all that it started."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def ending(code: int) -> str:
    return f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"


def parse(data: bytes, source: str) -> Json:
    if len(data) > MOST_BYTES:
        return {"error": f"{source} is larger than {MOST_BYTES // limits.MIB} MiB."}
    try:
        return frozen_output(jsontext.loads(data))
    except InputError:
        return {"error": f"{source} is not one JSON value: {quote(data.decode(errors='replace'), 120)}"}
