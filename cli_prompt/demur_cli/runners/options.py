"""The flags that say how to reach a feature, and the runner that they choose."""

import re
from dataclasses import dataclass

import click

from demur_cli.options import Command, timeout_option
from demur_cli.runners.command import CommandRunner
from demur_cli.runners.common import Runner
from demur_cli.runners.function import FunctionRunner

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
        help="Calls for each input; the majority decides.",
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


def runner_options(command: Command) -> Command:
    """Add the flags to a command. They reach it as keyword arguments, which fit `RunnerSettings`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def start_runner(settings: RunnerSettings) -> Runner:
    """Start the runner that the flags name. The caller must close it."""
    ways = [way for way in (settings.function, settings.program, settings.endpoint) if way is not None]
    if len(ways) != 1:
        raise click.UsageError("Give one of --run MODULE:FUNCTION, --command COMMAND and --endpoint URL.")
    [target] = ways

    if settings.endpoint is not None:
        from demur_cli.runners.url import UrlRunner  # urllib3 is slow to import

        headers = dict(_parse_header(header) for header in settings.headers)
        return UrlRunner(target, headers, timeout=settings.timeout, concurrency=settings.concurrency)
    if settings.headers:
        raise click.UsageError("--header needs --endpoint URL.")
    if settings.program is not None:
        return CommandRunner(target, timeout=settings.timeout)
    if target.startswith(("http://", "https://")):
        raise click.UsageError("--run names a Python function. Give a URL with --endpoint.")
    return FunctionRunner(target, timeout=settings.timeout, concurrency=settings.concurrency)


def _parse_header(text: str) -> tuple[str, str]:
    match = _HEADER.fullmatch(text)
    if not match:
        # The text may hold a secret, so the message does not repeat it.
        raise click.UsageError("Write each --header as 'Name: value', on one line and in ASCII.")
    return match["name"], match["value"]
