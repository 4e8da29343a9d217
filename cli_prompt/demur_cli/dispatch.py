"""Finding the command, and turning its failures into a message and an exit code."""

import importlib
import io
import sys

import click

from demur.domain.errors import DemurError, InputError
from demur_cli.main import COMMANDS, help_text
from demur_cli.options import store_options
from demur_cli.output import print_err

BAD_INPUT, STORE_FAILED, INTERRUPTED = 2, 3, 130


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"demur_cli.commands.{COMMANDS[cmd_name]}").command
        return command

    def get_help(self, ctx: click.Context) -> str:
        return help_text()


def _show_version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        import sqlite3

        from demur import __version__

        click.echo(f"demur {__version__} (Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version})")
        ctx.exit()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--version", is_flag=True, is_eager=True, expose_value=False, callback=_show_version)
@store_options
def demur() -> None:
    pass


def run(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a narrow locale must not crash on users' text
    try:
        code = demur.main(arguments, prog_name="demur", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except click.Abort:
        print_err("Interrupted.")
        return INTERRUPTED
    except DemurError as error:
        print_err(f"Error: {error}")
        return BAD_INPUT if isinstance(error, InputError) else STORE_FAILED
    except OSError as error:
        print_err(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        wrong_path = FileNotFoundError | PermissionError | IsADirectoryError | NotADirectoryError
        return BAD_INPUT if isinstance(error, wrong_path) else STORE_FAILED
    return code if isinstance(code, int) else 0
