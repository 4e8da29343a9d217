"""`demur import`: records the decisions in a log."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from demur.domain.jsontext import quote
from demur_cli.importing.column_mapping import ColumnMapping, Pairs
from demur_cli.importing.pipeline import LogOptions
from demur_cli.importing.run import preview_import, run_import
from demur_cli.options import Command, connect, json_option, store_options

_UNESCAPED_COMMA = re.compile(r"(?<!\\),")


def _split_columns(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """Split lists of names at their commas, and drop repeats. A backslash keeps a comma inside a name."""
    names = []
    for value in values:
        for part in _UNESCAPED_COMMA.split(value):
            name = part.replace("\\,", ",").strip()
            if name and name not in names:
                names.append(name)
    return tuple(names)


def _split_pairs(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Pairs:
    """Split each value at an equals sign. The side that is a value from the log may hold more of them."""
    pairs = []
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"write it as {option.metavar}, not {quote(value)}.")
        if option.name == "where":
            left, right = value.split("=", maxsplit=1)
        else:
            left, right = value.rsplit("=", maxsplit=1)
        pairs.append((left.strip(), right.strip()))
    return tuple(pairs)


def _column_option(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, metavar="COL", help=help)


def _columns_option(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, metavar="COL,COL", multiple=True, callback=_split_columns, help=help)


def _map_option(flag: str, name: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, name, metavar="VALUE=VERDICT", multiple=True, callback=_split_pairs, help=help)


@click.command("import")
@click.argument("name", metavar="FEATURE")
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@_columns_option("--input", "What the model saw of each item. Frozen.")
@_columns_option("--context", "What else the model saw. Frozen.")
@_column_option("--verdict", "What the model said.")
@_column_option("--confidence", "The model's confidence in its verdict, from 0 to 1.")
@click.option(
    "--confidence-out-of", type=click.IntRange(min=1), metavar="N", help="The top of its scale, if not 1."
)
@_column_option("--score", "How much the model wanted the item, on any scale.")
@_column_option("--reason", "The model's reason.")
@_column_option("--judgement", "A person's explicit answer: what the verdict should be, by the rule.")
@_column_option("--behaviour", "What a person did. It makes actions, and never a case.")
@_map_option("--map", "maps", "The verdict that a value stands for. Repeatable.")
@_map_option("--map-verdict", "verdict_maps", "The same, for the --verdict column alone.")
@click.option("--ambiguous", metavar="VALUE", multiple=True, help="A label that asserts nothing. Repeatable.")
@_column_option("--id", "The item's id; without --group, also the decision's.")
@_column_option("--title", "The item's title.")
@_column_option("--group", "Joins the rows of one model call into one decision.")
@_column_option("--domain", "Groups the figures in reports.")
@_column_option("--subject", "Whose data the row is, for erasure.")
@click.option(
    "--where",
    metavar="COL=VALUE",
    multiple=True,
    callback=_split_pairs,
    help="Take only the rows that match. Repeatable.",
)
@click.option(
    "--id-prefix", metavar="TEXT", default="", help="Keeps this log's decision ids apart from others."
)
@click.option("--encoding", metavar="NAME", help="For a file that is not UTF-8, UTF-16 or Windows-1252.")
@click.option("--dry-run", is_flag=True, help="Check the file and show its first decision. Write nothing.")
@json_option
@store_options
def command(
    name: str,
    path: Path,
    where: Pairs,
    id_prefix: str,
    encoding: str | None,
    dry_run: bool,
    as_json: bool,
    **column_flags: Any,
) -> None:
    """Record the decisions in FILE for FEATURE.

    FILE holds Demur's own decisions, as JSON Lines or an array; or, with --input and --verdict, any table
    of rows: CSV, TSV, JSON or JSON Lines. COL may be a path, such as vars.title. FILE may be gzipped, and -
    reads the standard input.

    The whole file is checked before anything is written, and importing it again is safe.
    """
    options = LogOptions(path, _column_mapping(column_flags), where, encoding, id_prefix)
    feature = connect().feature(name)
    if dry_run:
        preview_import(feature, options, as_json=as_json)
    else:
        run_import(feature, options, as_json=as_json)


def _column_mapping(flags: dict[str, Any]) -> ColumnMapping | None:
    """Build the mapping from the column flags. Without any, the file holds Demur's own decisions."""
    if not any(flags.values()):
        return None
    missing = [f"--{name}" for name in ("input", "verdict") if not flags[name]]
    if missing:
        raise click.UsageError(
            f"A table needs {' and '.join(missing)}: what the model saw, and what it said."
        )
    return ColumnMapping(**flags)
