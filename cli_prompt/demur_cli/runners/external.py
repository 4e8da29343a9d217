"""Calling a feature that is outside Python: a shell command, or a URL."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from typing import IO

import urllib3

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.replay.user_function import FailedCall, failed_call, frozen_output
from demur_cli.runners.pool import Runner, describe_exit, kill_tree, timed_out

_MAX_OUTPUT_BYTES = 16 * limits.MIB
_TOO_LARGE = f"more than {_MAX_OUTPUT_BYTES // limits.MIB} MiB"
_POLL_SECONDS = 0.1  # how often the size of what a command has printed is looked at
_STDERR_TAIL_BYTES = 600


class CommandRunner(Runner):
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
            if process.poll() is None:
                kill_tree(process.pid)
                process.wait()
            with self._lock:
                self._running.discard(process)
            if failure:
                return failure
            stdout.seek(0)
            return _parse_output(stdout.read(_MAX_OUTPUT_BYTES + 1), "What the command printed")

    def close(self) -> None:
        """End the commands that are still running, and start no more."""
        with self._lock:
            self._closed = True
            for process in self._running:
                kill_tree(process.pid)

    def _wait(
        self, process: subprocess.Popen[bytes], stdout: IO[bytes], stderr: IO[bytes]
    ) -> FailedCall | None:
        """Wait until the command ends, runs out of time or floods the disk. Return None if it succeeded."""
        deadline = time.monotonic() + self._timeout
        while time.monotonic() < deadline:
            try:
                code = process.wait(min(deadline - time.monotonic(), _POLL_SECONDS))
            except subprocess.TimeoutExpired:
                if max(_size(stdout), _size(stderr)) > _MAX_OUTPUT_BYTES:
                    return failed_call(f"The command printed {_TOO_LARGE}.")
                continue
            if code == 0:
                return None
            return failed_call(f"The command {describe_exit(code)}. {_tail(stderr)}".strip())
        return timed_out(self._timeout)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _tail(file: IO[bytes]) -> str:
    """Return the end of a file, on one line."""
    file.seek(max(0, _size(file) - _STDERR_TAIL_BYTES))
    return " ".join(file.read().decode(errors="replace").split())


class UrlRunner(Runner):
    """POSTs each input as JSON and takes the reply as the output. It follows no redirect."""

    def __init__(self, url: str, headers: Mapping[str, str], *, timeout: float, concurrency: int) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise InputError(f"{quote(url)} is not a URL. Write it like http://localhost:8000/judge.")
        self._url = url
        self._timeout = timeout
        self._headers = urllib3.HTTPHeaderDict({"Content-Type": "application/json", "Demur-Replay": "1"})
        self._headers.update(headers)
        self._pool = urllib3.PoolManager(maxsize=concurrency, retries=False, timeout=timeout)

    def call(self, input: Json) -> Json:
        """POST one input and return the reply."""
        try:
            reply = self._pool.request(
                "POST", self._url, body=jsontext.encode(input), headers=self._headers, preload_content=False
            )
            data = reply.read(_MAX_OUTPUT_BYTES + 1)
        except urllib3.exceptions.ReadTimeoutError:
            return timed_out(self._timeout)
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            return failed_call(f"The request failed: {error.__cause__ or error}")
        if not 200 <= reply.status < 300:
            return failed_call(f"HTTP {reply.status}: {quote(data.decode(errors='replace'), 200)}")
        return _parse_output(data, "The reply")

    def close(self) -> None:
        """Close the idle connections."""
        self._pool.clear()


def _parse_output(data: bytes, source: str) -> Json:
    """Parse what a command or a URL gave back. `source` names it in the message of a failed call."""
    if len(data) > _MAX_OUTPUT_BYTES:
        return failed_call(f"{source} has {_TOO_LARGE}.")
    try:
        return frozen_output(jsontext.loads(data))
    except InputError:
        return failed_call(f"{source} is not one JSON value: {quote(data.decode(errors='replace'), 120)}")
