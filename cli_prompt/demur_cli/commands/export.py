"""`demur export`: write a feature's cases to a case file, or for another tool."""

from pathlib import Path
from typing import Literal

import click

from demur.domain.errors import InputError
from demur.domain.kinds import OutputSpec
from demur.files.case_file import is_case_file
from demur_cli.advice import store_flags
from demur_cli.checking.guards import find_unguarded
from demur_cli.exporting.case_export import export_cases
from demur_cli.exporting.converting import cases_from_file, cases_from_store, convert
from demur_cli.exporting.summary import NO_STORE, ExportSummary
from demur_cli.exporting.targets.formats import FORMATS, TargetFormat
from demur_cli.exporting.widening import all_widened
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_err, print_json, print_out


@click.command("export")
@click.argument("names", nargs=-1, required=True, metavar="FEATURE FILE")
@click.option(
    "--unconfirmed", is_flag=True, help="Also take viewers' reports that no reviewer has confirmed."
)
@click.option("--domain", "domains", multiple=True, metavar="NAME", help="Only this domain. Repeatable.")
@click.option(
    "--per-direction",
    type=click.IntRange(min=1),
    metavar="N",
    help="Take only the N most varied new cases for each direction of error.",
)
@click.option(
    "--format",
    type=click.Choice(["demur", *FORMATS]),
    default="demur",
    help="A case file (the default) is appended to. Any other format is written anew.",
)
@click.option("--run", metavar="MODULE:FUNCTION", help="The function that the other tool will call.")
@click.option(
    "--from",
    "case_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="CASEFILE",
    help="Convert a case file to --format, without a store. FEATURE may then be left out.",
)
@json_option
@store_options
def command(
    names: tuple[str, ...],
    unconfirmed: bool,
    domains: tuple[str, ...],
    per_direction: int | None,
    format: TargetFormat | Literal["demur"],
    run: str | None,
    case_file: Path | None,
    as_json: bool,
) -> None:
    """Write the cases of FEATURE to FILE.

    New cases are appended, and a case that no longer holds is withdrawn by a new line. Exporting again
    changes nothing.
    """
    name, path = _feature_and_path(names, needs_feature=case_file is None)
    if format == "demur":
        _refuse_forgotten_format(path, case_file, run)
    elif case_file:
        cases = cases_from_file(case_file, name)
        result, converted = convert(
            format, cases, path, run=run, domains=domains, per_direction=per_direction
        )
        summary = ExportSummary(
            format, name, converted.data_file, result, NO_STORE, unconfirmed, converted, domains
        )
        _print(summary, as_json)
        return

    assert name is not None
    feature = connect().feature(name)
    store = feature.case_summary()
    spec = OutputSpec.from_json(feature.describe())
    written = None
    if format == "demur":
        result = export_cases(
            path,
            lambda: feature.cases(unconfirmed=unconfirmed),
            domains=domains,
            per_direction=per_direction,
            today=spec,
            on_busy=lambda: print_err(f"Waiting for another export to {path} to finish…"),
        )
    else:
        lines = all_widened(feature.cases(unconfirmed=unconfirmed), spec)
        cases = cases_from_store(lines)
        result, written = convert(format, cases, path, run=run, domains=domains, per_direction=per_direction)
        path = written.data_file

    unguarded = find_unguarded(name, spec, result.guarded)
    summary = ExportSummary(
        format, name, path, result, store, unconfirmed, written, domains, unguarded, store_flags(feature)
    )
    _print(summary, as_json)
    next_step = summary.next_step()
    if next_step:
        print_err(f"Next: {next_step}")


def _feature_and_path(names: tuple[str, ...], *, needs_feature: bool) -> tuple[str | None, Path]:
    """Split the arguments into the feature, which `--from` makes optional, and the file."""
    *features, filename = names
    if len(features) > 1 or (needs_feature and not features):
        raise click.UsageError("Name the feature and the file, as in: demur export threads cases.jsonl")
    if filename in ("", "-"):
        raise InputError("An export needs a file, so that it can add to it. Name one, such as cases.jsonl.")
    if not features:
        return None, Path(filename)
    return features[0], Path(filename)


def _refuse_forgotten_format(path: Path, case_file: Path | None, run: str | None) -> None:
    """Refuse the arguments that show that `--format` was forgotten."""
    for flag, value in (("--from", case_file), ("--run", run)):
        if value:
            raise click.UsageError(
                f"{flag} is for other tools. Add --format with one of {', '.join(FORMATS)}."
            )
    if path.suffix.lower() == ".csv" and not is_case_file(path):
        raise InputError(f"A case file holds JSON Lines. Add --format csv, or name it {path.stem}.jsonl.")


def _print(summary: ExportSummary, as_json: bool) -> None:
    if as_json:
        print_json(summary.to_json())
    else:
        print_out("\n".join(summary.lines()))
    for warning in summary.warnings():
        print_err(warning)
