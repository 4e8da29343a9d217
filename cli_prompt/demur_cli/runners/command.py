"""Calling a feature that is a program, in any language."""

import json
import os
import subprocess
import tempfile
import threading
import time
from typing import IO

from demur.domain.jsontext import Json
from demur.replay.user_function import FailedCall, failed_call
from demur_cli.runners.common import MAX_OUTPUT_BYTES, MAX_OUTPUT_MIB, parse_json_output, timed_out
from demur_cli.runners.processes import describe_exit, kill_tree

_POLL_SECONDS = 0.1  # how often the size of what a command has printed is looked at
_STDERR_TAIL_BYTES = 600


class CommandRunner:
    """Runs a shell command for each call, with the input on its stdin and the output on its stdout."""

    def __init__(self, command: str, *, timeout: float) -> None:
        self._command = command
        self._timeout = timeout
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False

    def call(self, input: Json) -> Json:
        """Run the command once and return its output."""
        # Files are used, because a pipe would keep us waiting for any child that the command left behind.
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            # The JSON is ASCII with escapes. On Windows a program reads stdin in its code page, not UTF-8.
            stdin.write(json.dumps(input, separators=(",", ":")).encode("ascii") + b"\n")
            stdin.seek(0)
            with self._lock:
                if self._closed:
                    return failed_call("The replay was stopped.")
                process = subprocess.Popen(
                    self._command,
                    shell=True,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
                self._running.add(process)
            failure = self._wait(process, stdout, stderr)
            with self._lock:
                self._running.discard(process)
            if failure:
                return failure
            stdout.seek(0)
            return parse_json_output(stdout.read(MAX_OUTPUT_BYTES + 1), "What the command printed")

    def close(self) -> None:
        """End the commands that are still running, and start no more."""
        with self._lock:
            self._closed = True
            for process in self._running:
                kill_tree(process)

    def _wait(
        self, process: subprocess.Popen[bytes], stdout: IO[bytes], stderr: IO[bytes]
    ) -> FailedCall | None:
        """Wait for the command to end, or kill it at a limit. Return None if it succeeded."""
        deadline = time.monotonic() + self._timeout
        while time.monotonic() < deadline:
            try:
                code = process.wait(min(deadline - time.monotonic(), _POLL_SECONDS))
            except subprocess.TimeoutExpired:
                if max(_size(stdout), _size(stderr)) > MAX_OUTPUT_BYTES:
                    kill_tree(process)  # before it fills the disk
                    return failed_call(f"The command printed more than {MAX_OUTPUT_MIB} MiB.")
                continue
            if code == 0:
                return None
            return failed_call(f"The command {describe_exit(code)}. {_tail(stderr)}".strip())
        kill_tree(process)
        return timed_out(self._timeout)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _tail(file: IO[bytes]) -> str:
    """Return the end of a file, on one line."""
    file.seek(max(0, _size(file) - _STDERR_TAIL_BYTES))
    return " ".join(file.read().decode(errors="replace").split())
