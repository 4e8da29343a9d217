"""Finds the command to run, and turns its failures into a message and an exit code."""

import importlib
import io
import keyword
import platform
import sys

import click

from demur.domain.errors import DemurError, InputError
from demur.version import __version__
from demur_cli.options import store_options
from demur_cli.output import BAD_INPUT, INTERRUPTED, SIGNALLED, UNAVAILABLE, print_err
from demur_cli.terminal import signals

# The commands and their summaries, under the headings of `demur --help`.
SECTIONS = {
    "Capture": {
        "demo": "Try Demur on an invented morning.",
        "feature": "Declare a feature, or show what is declared.",
        "import": "Record decisions from a log.",
        "status": "Say what is waiting.",
        "review": "Do the morning review.",
        "pin": "Keep agreed items as cases.",
        "cases": "List the cases, or show one.",
        "export": "Write the cases to a file.",
    },
    "Evaluate": {
        "check": "Replay the cases, and gate on the result.",
        "try": "Replay stored decisions through a change.",
        "audit": "Ask whether a green case file means anything.",
        "report": "Show what the answers say about a feature.",
        "trigger": "Try a candidate rule on the answers held.",
        "compare": "Compare two runs blind.",
    },
    "Operate": {
        "serve": "Start the server.",
        "key": "Create, list and revoke keys.",
        "link": "Print an address for reviewing in a browser.",
        "prune": "Delete decisions that have expired.",
        "erase": "Remove one person's data.",
        "backup": "Copy the store to a file, or restore it.",
    },
}
COMMANDS = [name for section in SECTIONS.values() for name in section]

_OUT_OF_MEMORY = (
    "Error: Demur ran out of memory. Give it more, or give it less to do at once, "
    "such as a smaller file or a lower --concurrency."
)
# A wrong path is bad input, but a full disk is not.
_INPUT_ERRORS = (InputError, FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError)


class LazyGroup(click.Group):
    """A group that imports only the command that is run, so that the others cost it no time."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the commands' names."""
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import a command from its module under `commands`."""
        if cmd_name not in COMMANDS:
            return None
        module_name = cmd_name
        if keyword.iskeyword(module_name):
            module_name += "_"
        command: click.Command = importlib.import_module(f"demur_cli.commands.{module_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands in the help, by section."""
        for heading, summaries in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(list(summaries.items()))


def _show_version(ctx: click.Context, _: click.Parameter, requested: bool) -> None:
    if not requested:
        return
    import sqlite3

    click.echo(f"demur {__version__} (Python {platform.python_version()}, SQLite {sqlite3.sqlite_version})")
    ctx.exit()


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@store_options
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the versions of Demur, Python and SQLite.",
)
def demur() -> None:
    """Turn the moments when a person disagrees with an LLM feature into regression cases.

    Start with: demur demo
    """


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit code. A failure is printed as a message, not a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Users' text may hold characters that the locale's encoding lacks.
            stream.reconfigure(errors="backslashreplace")

    try:
        with signals.raising():
            code = demur.main(arguments or ["--help"], prog_name="demur", standalone_mode=False)
        return code or 0
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except click.Abort as abort:
        if isinstance(abort.__cause__, signals.Terminated):
            return SIGNALLED + abort.__cause__.number
        print_err("Interrupted.")
        return INTERRUPTED
    except (DemurError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            print_err(f"Error: {error.filename}: {error.strerror}.")
        else:
            print_err(f"Error: {error}")
        return BAD_INPUT if isinstance(error, _INPUT_ERRORS) else UNAVAILABLE
    except MemoryError:
        # The exception keeps the command's data alive, so the message is printed after this block.
        pass
    print_err(_OUT_OF_MEMORY)
    return UNAVAILABLE
