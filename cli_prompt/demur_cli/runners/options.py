"""The flags that say how to reach a feature, and calling it through the runner that they choose."""

import re
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import click

from demur.replay.engine import Call, CallCounts, Round
from demur.replay.results import Fixture
from demur.replay_mode import replaying
from demur_cli.formatting import count
from demur_cli.options import Command, timeout_option
from demur_cli.runners.function import FunctionRunner
from demur_cli.runners.pool import Runner, call_all, with_progress

_HEADER = re.compile(r"(?P<name>[\w!#$%&'*+.^`|~-]+):[ \t]*(?P<value>[\t -~]*)", re.ASCII)

_OPTIONS = [
    click.option("--run", "function", metavar="MODULE:FUNCTION", help="The function to call, sync or async."),
    click.option("--command", "program", metavar="COMMAND", help="Or a shell command: JSON in, JSON out."),
    click.option("--endpoint", metavar="URL", help="Or a URL to POST each input to."),
    click.option(
        "--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="A header for --endpoint."
    ),
    click.option(
        "--samples",
        type=click.IntRange(1, 1000),
        default=1,
        metavar="N",
        help="The least number of calls for each input. [default: 1]",
    ),
    click.option(
        "--concurrency",
        "-j",
        type=click.IntRange(1, 256),
        default=4,
        metavar="N",
        help="Calls at once. [default: 4]",
    ),
    timeout_option,
]


@dataclass(frozen=True)
class RunnerSettings:
    """The values of the flags that `runner_options` adds."""

    function: str | None
    program: str | None
    endpoint: str | None
    headers: tuple[str, ...]
    samples: int
    concurrency: int
    timeout: float

    def __post_init__(self) -> None:
        if [self.function, self.program, self.endpoint].count(None) != 2:
            raise click.UsageError("Give one of --run MODULE:FUNCTION, --command COMMAND and --endpoint URL.")
        if self.headers and self.endpoint is None:
            raise click.UsageError("--header needs --endpoint URL.")


def runner_options(command: Command) -> Command:
    """Add the flags to a command. They reach it as keyword arguments, which fit `RunnerSettings`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@contextmanager
def running(settings: RunnerSettings) -> Iterator[Runner]:
    """Start the runner that the flags name. It is in replay mode, so Demur's client records nothing."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled CI job ends as with Ctrl-C
    with replaying(), closing(_start_runner(settings)) as runner:
        yield runner


def in_rounds(runner: Runner, concurrency: int) -> Round:
    """Make the function with which a replay calls a runner on many inputs. It shows a progress bar."""
    is_function = isinstance(runner, FunctionRunner)

    def timed_call(fixture: Fixture) -> Call:
        started = time.perf_counter()
        output = runner.call(fixture.input_for_function() if is_function else fixture.input)
        return Call(output, time.perf_counter() - started)

    def call_round(fixtures: Sequence[Fixture], is_repeat: bool) -> list[Call]:
        if is_repeat:
            runner.clear_caches()
        label = "Again" if is_repeat else "Calls"
        calls = dict(with_progress(call_all(timed_call, fixtures, concurrency), len(fixtures), label))
        return [calls[index] for index in range(len(fixtures))]

    return call_round


def describe_call_counts(counts: CallCounts) -> str:
    """Say how many calls a replay made, and how many of them failed."""
    text = f"Made {count(counts['calls'], 'call')}."
    if counts["recovered_calls"]:
        text += f" {count(counts['recovered_calls'], 'failed call')} recovered when tried again."
    if counts["failed_calls"]:
        text += f" {counts['failed_calls']:,} failed for good."
    return text


def _start_runner(settings: RunnerSettings) -> Runner:
    if settings.function is not None:
        return FunctionRunner(settings.function, timeout=settings.timeout, concurrency=settings.concurrency)

    from demur_cli.runners.external import CommandRunner, UrlRunner  # urllib3 is slow to import

    if settings.program is not None:
        return CommandRunner(settings.program, timeout=settings.timeout)
    headers = dict(_parse_header(header) for header in settings.headers)
    return UrlRunner(
        str(settings.endpoint), headers, timeout=settings.timeout, concurrency=settings.concurrency
    )


def _parse_header(text: str) -> tuple[str, str]:
    match = _HEADER.fullmatch(text)
    if not match:
        # The text may hold a secret, so the message does not repeat it.
        raise click.UsageError("Write each --header as 'Name: value', on one line and in ASCII.")
    return match["name"], match["value"]
