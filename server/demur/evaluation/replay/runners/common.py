"""What every runner shares."""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.evaluation.functions import frozen_output

MOST_BYTES = limits.BATCH_BYTES


class Runner(Protocol):
    def call(self, input: Json, /) -> Json:
        """Safe to use from several threads at once."""

    def close(self) -> None:
        """End whatever is still running."""


def call_all(runner: Runner, inputs: Sequence[Json], concurrency: int) -> Iterator[tuple[int, Json]]:
    """Each input's place and its output, as the calls return."""
    left = list(enumerate(inputs))[::-1]
    done: queue.SimpleQueue[tuple[int, Json] | Exception] = queue.SimpleQueue()

    def work() -> None:
        while True:
            try:
                place, input = left.pop()
            except IndexError:
                return
            try:
                done.put((place, runner.call(input)))
            except Exception as error:
                done.put(error)

    # Daemon threads, where an executor would make Ctrl-C wait for every call under way.
    for _ in range(min(concurrency, len(inputs))):
        threading.Thread(target=work, daemon=True).start()
    try:
        for _ in range(len(inputs)):
            if isinstance(finished := done.get(), Exception):
                raise finished
            yield finished
    finally:
        left.clear()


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
