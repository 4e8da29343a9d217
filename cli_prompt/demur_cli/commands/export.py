"""`demur export`: write a feature's cases to a case file, or for another tool."""

from pathlib import Path
from typing import Literal

import click

from demur.domain.errors import InputError
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import CaseSummary
from demur.files.case_file import is_case_file, ledger_of, read_ledger, unknown_feature_error
from demur_cli.advice import shell_quote, store_flags
from demur_cli.checking.guards import find_unguarded
from demur_cli.exporting.case_export import export_cases
from demur_cli.exporting.summary import Choices, ExportResult
from demur_cli.exporting.tools import FORMATS, TargetFormat, convert
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import one_line, print_err, print_json, print_out

# What is reported about the store when a file is converted without one.
_NO_STORE = CaseSummary(in_force=0, unconfirmed=0, contested=0, deferred=0, agreed=0, actions=0)


@click.command("export")
@click.argument("names", nargs=-1, required=True, metavar="FEATURE FILE")
@click.option(
    "--unconfirmed", is_flag=True, help="Also take viewers' reports that no reviewer has confirmed."
)
@click.option(
    "--with-credentials", is_flag=True, help="Also take cases whose input has what looks like a credential."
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
    with_credentials: bool,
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
    choices = Choices(domains, per_direction, unconfirmed, with_credentials)
    if format == "demur":
        _refuse_forgotten_format(path, case_file, run)
    elif case_file:
        ledger = read_ledger(case_file)
        # A case that names no feature belongs to every one.
        cases = [case for case in ledger.cases if name is None or case.feature in (name, "")]
        if ledger.cases and not cases:
            raise unknown_feature_error(ledger.cases, name)
        result = convert(format, cases, ledger.erased, path, choices, run)
        if as_json:
            print_json(result.to_json(format, name, _NO_STORE, []))
        else:
            print_out("\n".join(result.lines(_NO_STORE, "", None)))
        _warn(result)
        return

    assert name is not None
    feature = connect().feature(name)
    store = feature.case_summary()
    spec = OutputSpec.from_json(feature.describe())
    if format == "demur":
        result = export_cases(
            path,
            lambda: feature.cases(unconfirmed=unconfirmed),
            choices,
            today=spec,
            on_busy=lambda: print_err(f"Waiting for another export to {path} to finish…"),
        )
    else:
        ledger = ledger_of(feature.cases(unconfirmed=unconfirmed))
        cases = [case.widened(spec) for case in ledger.cases]
        result = convert(format, cases, ledger.erased, path, choices, run)

    unguarded = find_unguarded(name, spec, result.guarded)
    review = f"demur review {name}{store_flags(feature)}"
    if as_json:
        print_json(result.to_json(format, name, store, unguarded.names if unguarded else []))
    else:
        advice = unguarded.advice(domains, store_flags(feature)) if unguarded else None
        print_out("\n".join(result.lines(store, review, advice)))
    _warn(result)
    if not result.in_force:
        print_err(f"Next: {review}")
    elif result.added and not result.written:
        print_err(f"Next: demur check {shell_quote(path)} --run MODULE:FUNCTION")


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


def _warn(result: ExportResult) -> None:
    for warning in result.warnings():
        print_err(f"Warning: {one_line(warning)}")
