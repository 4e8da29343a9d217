"""`demur export`: write a feature's cases to a case file, or for another tool."""

from pathlib import Path

import click

from demur.domain.errors import InputError
from demur.files.case_set import is_case_file
from demur_cli.advice import store_flags
from demur_cli.exporting import summary
from demur_cli.exporting.case_export import export_cases
from demur_cli.exporting.targets import FORMATS
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_err, print_json, print_out


@click.command("export")
@click.argument("names", nargs=-1, required=True, metavar="FEATURE FILE")
@click.option(
    "--unconfirmed", is_flag=True, help="Also take viewers' reports that no reviewer has confirmed."
)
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
    "source",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="CASEFILE",
    help="Convert a case file to --format, without a store. FEATURE may then be left out.",
)
@json_option
@store_options
def command(
    names: tuple[str, ...],
    unconfirmed: bool,
    per_direction: int | None,
    format: str,
    run: str | None,
    source: Path | None,
    as_json: bool,
) -> None:
    """Write the cases of FEATURE to FILE.

    New cases are appended, and a case that no longer holds is withdrawn by a new line. Exporting again
    changes nothing.
    """
    if len(names) > 2 or (len(names) == 1 and not source):
        raise click.UsageError("Name the feature and the file, as in: demur export threads cases.jsonl")
    name, path = names[0] if len(names) == 2 else None, Path(names[-1])
    if names[-1] in ("", "-"):
        raise InputError("An export needs a file, so that it can add to it. Name one, such as cases.jsonl.")
    if format == "demur":
        if source or run:
            flag = "--from" if source else "--run"
            raise click.UsageError(
                f"{flag} is for other tools. Add --format with one of {', '.join(FORMATS)}."
            )
        if path.suffix.lower() == ".csv" and not is_case_file(path):
            raise InputError(f"A case file holds JSON Lines. Add --format csv, or name it {path.stem}.jsonl.")

    feature = None if source else connect().feature(names[0])
    store = feature.case_summary() if feature else None
    if feature and format == "demur":
        exported = export_cases(
            path,
            lambda: feature.cases(unconfirmed=unconfirmed),
            per_direction=per_direction,
            waiting=lambda: print_err(f"Waiting for another export to {path} to finish…"),
        )
        report = summary.Report(name, path, exported, store, unconfirmed)
    else:
        from demur_cli.exporting import converting

        if feature:
            cases, erased = converting.from_store(feature.cases(unconfirmed=unconfirmed))
        else:
            cases, erased = converting.from_file(Path(source or ""), name)
        exported, written = converting.convert(format, cases, erased, path, run, per_direction)
        report = summary.Report(name, written.files[0], exported, store, unconfirmed, written)

    if as_json:
        print_json({"format": format, **report.to_json()})
    else:
        print_out("\n".join(report.lines()))
    for warning in report.warnings():
        print_err(warning)
    if feature and (step := report.next_step(store_flags(feature))):
        print_err(f"Next: {step}")
