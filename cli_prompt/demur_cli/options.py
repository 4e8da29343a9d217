"""Options that several commands share, and the client that they describe."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

import click

from demur.client import Client, store_url

Command = TypeVar("Command", bound=Callable[..., Any])

_DEFAULT_TIMEOUT_SECONDS = 120
_MAX_TIMEOUT_SECONDS = 24 * 60 * 60

FILE = click.Path(dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def _refuse_nan(_: click.Context, __: click.Parameter, seconds: float) -> float:
    """Refuse "nan", which is a float that no range excludes."""
    if math.isnan(seconds):
        raise click.BadParameter("must be a number of seconds.")
    return seconds


timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, _MAX_TIMEOUT_SECONDS, min_open=True),
    callback=_refuse_nan,
    default=_DEFAULT_TIMEOUT_SECONDS,
    metavar="SECONDS",
    help=f"The time that one call may take. [default: {_DEFAULT_TIMEOUT_SECONDS}]",
)


def store_options(command: Command) -> Command:
    """Add --url, --key and --reviewer, which work both before and after the command's name.

    The command does not get them as arguments. It calls `connect` or `setting`.
    """
    options = [
        ("--url", "URL", "The store or server. [env: DEMUR_URL; default: sqlite:///demur.db]"),
        ("--key", "KEY", "The key for a server. [env: DEMUR_KEY]"),
        ("--reviewer", "NAME", "Who is answering. [env: DEMUR_REVIEWER; default: the login name]"),
    ]
    # Decorators apply from the bottom up, so this keeps the order above in the help.
    for flag, metavar, help in reversed(options):
        add_option = click.option(flag, metavar=metavar, help=help, expose_value=False, callback=_remember)
        command = add_option(command)
    return command


def _remember(ctx: click.Context, option: click.Parameter, value: str | None) -> None:
    """Keep an option's value in `ctx.meta`, which the group and its command share."""
    if value is not None:
        ctx.meta[f"demur.{option.name}"] = value


def setting(name: Literal["url", "key", "reviewer"]) -> str | None:
    """Return the value of one of the `store_options`, or None if the flag was left out."""
    value: str | None = click.get_current_context().meta.get(f"demur.{name}")
    return value


def chosen_url() -> str:
    """Return the URL that --url or the environment gives. It is ./demur.db by default, even under a test."""
    return store_url(setting("url"))


def connect(*, create: bool = False) -> Client:
    """Make the client that the flags and the environment describe. It is closed when the command ends.

    By default it makes no store, because erasing from a new, empty one would look like a success.
    """
    client = Client(chosen_url(), key=setting("key"), reviewer=setting("reviewer"), create=create)
    return click.get_current_context().with_resource(client)


def feature_names(client: Client, name: str | None) -> list[str]:
    """List the feature that a command names or, if it names none, every feature in the store."""
    return [name] if name else [feature["name"] for feature in client.features()]
