"""`demur import`: records the decisions in a log."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from demur.domain.jsontext import quote
from demur_cli.importing.options import ColumnMapping, LogOptions, Pairs, Source
from demur_cli.importing.run import run_import
from demur_cli.options import Command, connect, json_option, store_options

T = TypeVar("T")

_FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
_KEPT_WHOLE = r"\\.|\[[^\]=]+=[^\]]*\]"  # an escaped character, or a path's [KEY=VALUE]
_FROZEN_FLAGS = ("input", "context", "meta")


def _split(text: str, sign: str, at_most: int | None = None) -> list[str]:
    """Cut a flag's value at each comma or equals sign, except after a backslash and inside [KEY=VALUE]."""
    pieces = re.finditer(rf"{_KEPT_WHOLE}|{sign}", text)
    cuts = [piece.start() for piece in pieces if piece[0] == sign][:at_most]
    parts = [text[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, None], strict=True)]
    return [part.replace(f"\\{sign}", sign).strip() for part in parts]


def _split_pairs(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Pairs:
    """Split each value at an equals sign. The side that is a value from the log may hold more of them."""
    pairs = []
    for value in values:
        sides = _split(value, "=", at_most=1)
        if option.metavar == "VALUE=VERDICT":
            sides = [side.strip() for side in value.rsplit("=", maxsplit=1)]
        if len(sides) != 2:
            raise click.BadParameter(f"write it as {option.metavar}, not {quote(value)}.")
        pairs.append((sides[0], sides[1]))
    return tuple(pairs)


def _refuse_repeats(_: click.Context, __: click.Parameter, values: tuple[T, ...]) -> T | None:
    """Return a flag's one value. Left to itself, click would keep the last of several, and lose the rest."""
    if len(set(values)) > 1:
        raise click.BadParameter("give it once. It takes one value.")
    return values[0] if values else None


def _single_option(flag: str, help: str, metavar: str = "COL", **more: Any) -> Callable[[Command], Command]:
    return click.option(flag, metavar=metavar, multiple=True, callback=_refuse_repeats, help=help, **more)


def _list_option(flag: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, metavar=metavar, multiple=True, help=f"{help} Repeatable.")


def _pairs_option(flag: str, metavar: str, help: str) -> Callable[[Command], Command]:
    help += " Repeatable."
    return click.option(flag, metavar=metavar, multiple=True, callback=_split_pairs, help=help)


@click.command("import")
@click.argument("name", metavar="FEATURE")
@click.argument("path", metavar="FILE", type=_FILE)
@_list_option("--input", "COL,COL", "What the model saw of each item. NAME=COL renames one.")
@_list_option("--context", "COL,COL", "What else the model saw. Frozen.")
@_single_option("--verdict", "What the model said: a verdict, a JSON object of fields, or a reply.")
@_pairs_option("--verdict-field", "NAME=COL", "The model's value of one field.")
@_single_option("--confidence", "The model's confidence in its verdict, from 0 to 1.")
@_single_option("--confidence-out-of", "The top of its scale, if not 1.", "N", type=click.IntRange(min=1))
@_single_option("--score", "How much the model wanted the item, on any scale.")
@_single_option("--reason", "The model's reason.")
@_list_option("--judgement", "COL", "One person's answer: what the verdict should be, by the rule.")
@_pairs_option("--judgement-field", "NAME=COL", "A person's value of one field.")
@_single_option("--correct", "A person's yes or no: did the model follow the rule?")
@_single_option("--annotator", "Who gave the label, where each person has a row.")
@_pairs_option("--flagged", "COL=VALUE", "A thumbs-down. It is asked about first, and is no answer.")
@_single_option("--note", "What the person wrote.")
@_single_option("--behaviour", "What a person did. It is a reason to ask, and never a case.")
@_pairs_option("--map", "VALUE=VERDICT", "The verdict that a value stands for.")
@_pairs_option("--map-verdict", "VALUE=VERDICT", "The same, for the --verdict column alone.")
@_list_option("--ambiguous", "VALUE", "A label that asserts nothing.")
@_single_option("--id", "The item's id; without --group, also the decision's.")
@_single_option("--title", "The item's title.")
@_single_option("--group", "Joins the rows of one model call into one decision.")
@_single_option("--domain", "Groups the figures in reports.")
@_single_option("--subject", "Whose data the row is, for erasure.")
@_single_option("--at", "When the model decided. A time with no zone is UTC.")
@_list_option("--meta", "COL,COL", "Ids or links to keep beside the decision.")
@_pairs_option("--where", "COL=VALUE", "Take only the rows that match, or with [*], the labels.")
@_single_option("--rows", "Where the rows are in a JSON file, or the sheet of a workbook.", "PATH")
@_single_option("--join", "Add the columns of the matching row of this file.", "FILE", type=_FILE)
@_list_option("--on", "COL[=COL]", "A column that matches, in FILE and in the joined file.")
@_single_option("--join-rows", "--rows for the joined file.", "PATH")
@_pairs_option("--join-where", "COL=VALUE", "--where for the joined file.")
@click.option("--id-prefix", metavar="TEXT", default="", help="Keeps this log's decision ids apart.")
@click.option("--encoding", metavar="NAME", help="The file's encoding, if it is guessed wrongly.")
@click.option("--dry-run", is_flag=True, help="Check the file and show its first decision. Write nothing.")
@json_option
@store_options
def command(
    name: str,
    path: Path,
    where: Pairs,
    rows: str | None,
    join: Path | None,
    on: tuple[str, ...],
    join_rows: str | None,
    join_where: Pairs,
    id_prefix: str,
    encoding: str | None,
    dry_run: bool,
    as_json: bool,
    **column_flags: Any,
) -> None:
    """Record the decisions in FILE for FEATURE.

    FILE holds Demur's own decisions, as JSON Lines or an array; or, with --input and --verdict, any table
    of rows: CSV, TSV, JSON, JSON Lines, xlsx or Parquet. FILE may be gzipped, and - reads the standard
    input. Without flags, a table's columns are shown.

    COL may be a path, such as vars.title, messages[-1].content or attributes[key=model].value. In a label's
    path, [*] reads each entry as another person's. Write a comma or an equals sign in a name as \\, or \\=.

    The whole file is checked before anything is written, and importing it again is safe.
    """
    # Without any column flag, the file holds Demur's own decisions.
    mapping = _column_mapping(column_flags) if any(column_flags.values()) else None
    keys = [_split(value, "=", at_most=1) for value in on]
    is_complete = join and keys and all(sides[0] for sides in keys)
    if (join or on or join_rows or join_where) and not is_complete:
        raise click.UsageError("To join a second file, give --join FILE, and --on id or --on id=trace_id.")
    sources = [Source(path, rows, where, keys=[sides[0] for sides in keys])]
    if join:
        sources.append(Source(join, join_rows, join_where, keys=[sides[-1] or sides[0] for sides in keys]))
    options = LogOptions(sources, mapping, encoding, id_prefix, name)
    run_import(connect().feature(name), options, dry_run=dry_run, as_json=as_json)


def _column_mapping(flags: dict[str, Any]) -> ColumnMapping:
    """Build the mapping, reading each list of columns, in which one may be given a name as NAME=COL."""
    flags["judgement"] = tuple(dict.fromkeys(filter(None, flags["judgement"])))
    frozen_names = {}
    for flag in _FROZEN_FLAGS:
        columns: dict[str, str] = {}  # by the name that was given, or else by the column itself
        for entry in filter(None, _split(",".join(flags[flag]), ",")):
            *name, column = _split(entry, "=", at_most=1)
            if columns.setdefault(name[0] if name else column, column) != column:
                raise click.UsageError(f"--{flag} gives two columns one name. Rename {column}.")
            if name:
                frozen_names[column] = name[0]
        flags[flag] = tuple(dict.fromkeys(columns.values()))
    return ColumnMapping(**flags, frozen_names=frozen_names)
