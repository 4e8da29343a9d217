"""Calling a feature that is a program, in any language."""

import os
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from typing import IO

from demur.domain import jsontext, limits
from demur.domain.jsontext import Json
from demur_cli.runners.common import MOST_BYTES, ending, kill, late, parse


class CommandRunner:
    """Runs a shell command for each call, with the input on its stdin and the output on its stdout."""

    def __init__(self, command: str, *, timeout: float) -> None:
        self._command, self._timeout = command, timeout
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False

    def call(self, input: Json) -> Json:
        # Files, unlike pipes, cannot keep us waiting on a child that the command left behind.
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as printed,
            tempfile.TemporaryFile() as logged,
        ):
            given.write(jsontext.line(input))
            given.seek(0)
            with self._lock:
                if self._closed:
                    return {"error": "The replay was stopped."}
                process = subprocess.Popen(
                    self._command,
                    shell=True,
                    stdin=given,
                    stdout=printed,
                    stderr=logged,
                    start_new_session=True,
                )
                self._running.add(process)
            failure = self._wait(process, printed, logged)
            with self._lock:
                self._running.discard(process)
            printed.seek(0)
            return failure or parse(printed.read(MOST_BYTES + 1), "What the command printed")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._running:
                kill(process)

    def _wait(self, process: subprocess.Popen[bytes], printed: IO[bytes], logged: IO[bytes]) -> Json:
        """The failed call, if it is one."""
        deadline = time.monotonic() + self._timeout
        while (left := deadline - time.monotonic()) > 0:
            with suppress(subprocess.TimeoutExpired):
                code = process.wait(min(left, 0.1))
                return {"error": f"The command {ending(code)}. {_tail(logged)}".strip()} if code else None
            if max(os.fstat(file.fileno()).st_size for file in (printed, logged)) > MOST_BYTES:
                kill(process)  # before it fills the disk
                return {"error": f"The command printed more than {MOST_BYTES // limits.MIB} MiB."}
        kill(process)
        return late(self._timeout)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - 600))
    return " ".join(file.read().decode(errors="replace").split())
