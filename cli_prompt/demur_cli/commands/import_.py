"""`demur import`: record the decisions in a log."""

import itertools
import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from demur.domain import jsontext
from demur.domain.errors import ForbiddenError, InputError, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur_cli.advice import store_flags
from demur_cli.importing.column_mapping import Layout, Pairs
from demur_cli.importing.findings import Findings
from demur_cli.importing.reading import Log, checked
from demur_cli.importing.sending import Sent, send
from demur_cli.importing.staging import Staging
from demur_cli.importing.summary import Report
from demur_cli.options import Command, connect, json_option, store_options
from demur_cli.output import count, print_err, print_json, print_out

if TYPE_CHECKING:
    from demur import Feature


def _columns(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """Names parted by commas. `\\,` is a comma inside a name."""
    names = [
        name.replace("\0", ",").strip() for value in values for name in value.replace("\\,", "\0").split(",")
    ]
    return tuple(dict.fromkeys(filter(None, names)))


def _pairs(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Pairs:
    pairs = []
    for value in values:
        # The side that comes from the log is the one that may hold an equals sign itself.
        left, sign, right = value.partition("=") if option.name == "where" else value.rpartition("=")
        if not sign:
            raise click.BadParameter(f"write it as {option.metavar}, not {jsontext.quote(value)}.")
        pairs.append((left.strip(), right.strip()))
    return tuple(pairs)


def _column(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, metavar="COL", help=help)


def _many(flag: str, name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    callback = _pairs if "=" in metavar else _columns if "," in metavar else None
    return click.option(flag, name, metavar=metavar, multiple=True, callback=callback, help=help)


@click.command("import")
@click.argument("name", metavar="FEATURE")
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@_many("--input", "input", "COL,COL", "What the model saw of each item. Frozen.")
@_many("--context", "context", "COL,COL", "What else the model saw. Frozen.")
@_column("--verdict", "What the model said.")
@_column("--confidence", "The model's confidence in its verdict, from 0 to 1.")
@click.option(
    "--confidence-out-of", type=click.IntRange(min=1), metavar="N", help="The top of its scale, if not 1."
)
@_column("--score", "How much the model wanted the item, on any scale.")
@_column("--reason", "The model's reason.")
@_column("--judgement", "A person's explicit answer: what the verdict should be, by the rule.")
@_column("--behaviour", "What a person did. It makes actions, and never a case.")
@_many("--map", "maps", "VALUE=VERDICT", "The verdict that a value stands for. Repeatable.")
@_many("--map-verdict", "verdict_maps", "VALUE=VERDICT", "The same, for the --verdict column alone.")
@_many("--ambiguous", "ambiguous", "VALUE", "A label that asserts nothing. Repeatable.")
@_column("--id", "The item's id; without --group, also the decision's.")
@_column("--title", "The item's title.")
@_column("--group", "Joins the rows of one model call into one decision.")
@_column("--domain", "Groups the figures in reports.")
@_column("--subject", "Whose data the row is, for erasure.")
@_many("--where", "where", "COL=VALUE", "Take only the rows that match. Repeatable.")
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
    **columns: Any,
) -> None:
    """Record the decisions in FILE for FEATURE.

    FILE holds Demur's own decisions, as JSON Lines or an array; or, with --input and --verdict, any table
    of rows: CSV, TSV, JSON or JSON Lines. COL may be a path, such as vars.title. FILE may be gzipped, and -
    reads the standard input.

    The whole file is checked before anything is written, and importing it again is safe.
    """
    layout = _layout(columns)
    feature = connect().feature(name)
    definition = FeatureDefinition.from_json(feature.describe())
    if layout and layout.judgement and not dry_run:
        _check_may_answer(feature)
    with ExitStack() as stack:
        with _bar("Checking rows") as bar:
            log = Log(path, layout, where, encoding, id_prefix)
            staging, found = stack.enter_context(checked(log, definition, lambda: bar.update(1)))
        for note in found.notes:
            print_err(f"Note: {note}")
        if dry_run:
            _preview(staging, found, as_json)
            return
        sent = _send(feature, staging)
    report = Report(name, definition.keep_days, layout, found, sent)
    if as_json:
        print_json(report.to_json())
    else:
        print_out("\n".join(report.lines()))
    if refusal := report.refusal():
        raise InputError(refusal)
    if step := report.next_step():
        print_err(f"Next: {step}{store_flags(feature)}")


def _layout(columns: dict[str, Any]) -> Layout | None:
    if not any(columns.values()):
        return None
    if lacking := [f"--{name}" for name in ("input", "verdict") if not columns[name]]:
        raise click.UsageError(
            f"A table needs {' and '.join(lacking)}: what the model saw, and what it said."
        )
    return Layout(**columns)


def _check_may_answer(feature: "Feature") -> None:
    """A record key would write the decisions and then be refused their answers."""
    try:
        feature.case_summary()
    except ForbiddenError:
        raise ForbiddenError(
            "--judgement writes both decisions and answers, so it needs an admin key. Nothing was imported."
        ) from None


def _bar(label: str, total: int | None = None) -> Any:
    """In a terminal, a bar, or a count while the total is unknown. Elsewhere, only the label."""
    style: dict[str, Any] = {} if total else {"bar_template": "%(label)s  %(info)s", "update_min_steps": 200}
    return click.progressbar(itertools.count(), total, label, show_pos=True, file=sys.stderr, **style)


def _send(feature: "Feature", staging: Staging) -> Sent:
    sent = Sent()
    try:
        with _bar("Importing decisions", staging.entries) as bar:
            send(feature, staging, sent, bar.update)
    except UnavailableError as error:
        raise UnavailableError(f"{error}\n{_unfinished(sent, staging)}") from None
    except KeyboardInterrupt:
        print_err(_unfinished(sent, staging))
        raise
    return sent


def _unfinished(sent: Sent, staging: Staging) -> str:
    return (
        f"At least {sent.statuses.total():,} of {count(staging.entries, 'decision')} are in the store. "
        "Run the same import again to finish it: nothing will be doubled."
    )


def _preview(staging: Staging, found: Findings, as_json: bool) -> None:
    first = next(iter(staging), None)
    decision = jsontext.loads(first.body) if first else None
    if as_json:
        print_json({"rows": found.rows, "decisions": staging.entries, "first": decision})
        return
    print_out(
        f"{count(found.rows, 'row')} would make {count(staging.entries, 'decision')}. Nothing was written."
    )
    if first:
        print_out(f"The first, from line {first.line}:")
        print_out(json.dumps(decision, indent=2, ensure_ascii=False))
