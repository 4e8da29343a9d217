"""Options that several commands share."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from demur import Client

Command = TypeVar("Command", bound=Callable[..., Any])

_SETTINGS = {
    "url": "The store or server. [env: DEMUR_URL; default: sqlite:///demur.db]",
    "key": "The key for a server. [env: DEMUR_KEY]",
    "reviewer": "Who is answering. [env: DEMUR_REVIEWER; default: the login name]",
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def _number(_: click.Context, __: click.Parameter, seconds: float) -> float:
    if math.isnan(seconds):  # which no range excludes
        raise click.BadParameter("must be a number of seconds.")
    return seconds


timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    callback=_number,
    default=120,
    metavar="SECONDS",
    help="The time that one call may take. [default: 120]",
)


def _remember(ctx: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        ctx.meta[f"demur.{option.name}"] = value


def store_options(command: Command) -> Command:
    """Add --url, --key and --reviewer, which work before and after the command's name. See `connect`."""
    for name, help in reversed(_SETTINGS.items()):
        command = click.option(f"--{name}", help=help, expose_value=False, callback=_remember)(command)
    return command


def setting(name: str) -> str | None:
    value: str | None = click.get_current_context().meta.get(f"demur.{name}")
    return value


def connect(*, create: bool = False) -> "Client":
    """The client that the flags and the environment describe. It is closed when the command ends.

    By default it makes no store: an erasure or a prune of a new, empty one would pass for done.
    """
    from demur import Client

    client = Client(setting("url"), key=setting("key"), reviewer=setting("reviewer"), create=create)
    return click.get_current_context().with_resource(client)
