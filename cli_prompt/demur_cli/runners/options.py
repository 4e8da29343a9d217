"""The flags that say how to reach a feature, and the runners for one outside Python: a command or a URL."""

import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

import click

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.replay.user_function import FailedCall, frozen_output
from demur.replay_mode import replaying
from demur_cli.options import Command, timeout_option
from demur_cli.runners.function import FunctionRunner
from demur_cli.runners.pool import Runner, describe_exit, kill_tree

_MAX_OUTPUT_BYTES = 16 * limits.MIB
_TOO_LARGE = FailedCall(error=f"The output has more than {_MAX_OUTPUT_BYTES // limits.MIB} MiB.")
_POLL_SECONDS = 0.1  # how often the size of what a command has printed is looked at
_STDERR_TAIL_BYTES = 600
_HEADER = re.compile(r"(?P<name>[\w!#$%&'*+.^`|~-]+):[ \t]*(?P<value>[\t -~]*)", re.ASCII)

_count_option = partial(click.option, metavar="N", show_default=True)
_OPTIONS = [
    click.option("--run", "function", metavar="MODULE:FUNCTION", help="The function to call, sync or async."),
    click.option("--command", "program", metavar="COMMAND", help="Or a shell command: JSON in, JSON out."),
    click.option("--endpoint", metavar="URL", help="Or a URL to POST each input to."),
    click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="For --endpoint."),
    _count_option("--samples", type=click.IntRange(1, 1000), default=1, help="The least calls for an input."),
    _count_option("--concurrency", "-j", type=click.IntRange(1, 256), default=4, help="Calls at once."),
    timeout_option,
]


def runner_options(command: Command) -> Command:
    """Add the flags to a command. It passes them all on to `running`, except for `samples`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@contextmanager
def running(
    function: str | None, program: str | None, endpoint: str | None, headers: Sequence[str], **settings: Any
) -> Iterator[Runner]:
    """Start the runner that the flags name. It is in replay mode, so Demur's client records nothing."""
    if [function, program, endpoint].count(None) != 2:
        raise click.UsageError("Give one of --run MODULE:FUNCTION, --command COMMAND and --endpoint URL.")
    if headers and endpoint is None:
        raise click.UsageError("--header needs --endpoint URL.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled CI job ends as with Ctrl-C
    with replaying():
        if function is not None:
            runner: Runner = FunctionRunner(function, **settings)
        elif program is not None:
            runner = CommandRunner(program, **settings)
        else:
            runner = UrlRunner(str(endpoint), dict(map(_parse_header, headers)), **settings)
        with closing(runner):
            yield runner


def _parse_header(text: str) -> tuple[str, str]:
    match = _HEADER.fullmatch(text)
    if not match:
        # The text may hold a secret, so the message does not repeat it.
        raise click.UsageError("Write each --header as 'Name: value', on one line and in ASCII.")
    return match["name"], match["value"]


class CommandRunner(Runner):
    """Runs a shell command for each call, with the input on its stdin and the output on its stdout."""

    def __init__(self, command: str, *, timeout: float, concurrency: int) -> None:
        super().__init__(timeout=timeout, concurrency=concurrency)
        self._command = command
        self._running: set[subprocess.Popen[bytes]] = set()

    def call(self, input: Json) -> Json:
        """Run the command once and return its output."""
        # Files are used, because a pipe would keep us waiting for any child that the command left behind.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            # The JSON is ASCII with escapes. On Windows a program reads stdin in its code page, not UTF-8.
            stdin.write(json.dumps(input, separators=(",", ":")).encode("ascii") + b"\n")
            stdin.seek(0)
            code = self._run(stdin, stdout, stderr)
            if _is_flooded(stdout, stderr):
                return _TOO_LARGE
            if code is None:
                return self._timed_out()
            if code != 0:
                stderr.seek(0)
                tail = " ".join(stderr.read()[-_STDERR_TAIL_BYTES:].decode(errors="replace").split())
                return FailedCall(error=f"The command {describe_exit(code)}. {tail}".strip())
            stdout.seek(0)
            return _parse_output(stdout.read(), "What the command printed")

    def close(self) -> None:
        """End the commands that are still running."""
        for process in self._running.copy():
            kill_tree(process.pid)

    def _run(self, stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes]) -> int | None:
        """Return the command's exit code, or None if it was ended for its time or for flooding the disk."""
        deadline = time.monotonic() + self._timeout
        process = subprocess.Popen(
            self._command, shell=True, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
        )
        self._running.add(process)
        code = None
        while code is None and time.monotonic() < deadline and not _is_flooded(stdout, stderr):
            with suppress(subprocess.TimeoutExpired):
                code = process.wait(_POLL_SECONDS)
        if code is None:
            kill_tree(process.pid)
            process.wait()
        self._running.discard(process)
        return code


def _is_flooded(*files: IO[bytes]) -> bool:
    return any(os.fstat(file.fileno()).st_size > _MAX_OUTPUT_BYTES for file in files)


class UrlRunner(Runner):
    """POSTs each input as JSON and takes the reply as the output. It follows no redirect."""

    def __init__(self, url: str, headers: Mapping[str, str], *, timeout: float, concurrency: int) -> None:
        import urllib3  # it is slow to import

        super().__init__(timeout=timeout, concurrency=concurrency)
        if not url.lower().startswith(("http://", "https://")):
            raise InputError(f"{quote(url)} is not a URL. Write it like http://localhost:8000/judge.")
        self._url = url
        self._headers = urllib3.HTTPHeaderDict({"Content-Type": "application/json", "Demur-Replay": "1"})
        self._headers.update(headers)
        self._pool = urllib3.PoolManager(maxsize=concurrency, retries=False, timeout=timeout)

    def call(self, input: Json) -> Json:
        """POST one input and return the reply."""
        from urllib3.exceptions import HTTPError, ReadTimeoutError

        try:
            reply = self._pool.request(
                "POST", self._url, body=jsontext.encode(input), headers=self._headers, preload_content=False
            )
            data = reply.read(_MAX_OUTPUT_BYTES + 1)
        except ReadTimeoutError:
            return self._timed_out()
        except (HTTPError, OSError, ValueError) as error:
            return FailedCall(error=f"The request failed: {error.__cause__ or error}")
        if not 200 <= reply.status < 300:
            return FailedCall(error=f"HTTP {reply.status}: {quote(data.decode(errors='replace'), 200)}")
        return _parse_output(data, "The reply")

    def close(self) -> None:
        """Close the idle connections."""
        self._pool.clear()


def _parse_output(data: bytes, source: str) -> Json:
    """Parse what a command or a URL gave back. `source` names it in an error."""
    if len(data) > _MAX_OUTPUT_BYTES:
        return _TOO_LARGE
    try:
        return frozen_output(jsontext.loads(data))
    except InputError:
        text = data.decode(errors="replace")
        return FailedCall(error=f"{source} is not one JSON value: {quote(text, 120)}")
