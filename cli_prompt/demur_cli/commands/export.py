"""`demur export`: write a feature's cases to a case file, or for another tool."""

from functools import partial
from pathlib import Path
from typing import Literal

import click

from demur.domain import limits
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import CaseSummary
from demur.files.case_file import cases_in_force, is_case_file, of_feature, read_cases
from demur_cli.checking.guards import find_unguarded
from demur_cli.exporting.case_export import export_cases
from demur_cli.exporting.summary import NO_CASE, Export
from demur_cli.exporting.tools import FORMATS, TargetFormat, WrittenFiles, choose, write_target
from demur_cli.formatting import count, shell_quote, store_flags
from demur_cli.options import FILE, connect, json_option, store_options
from demur_cli.output import one_line, print_err, print_json, print_out

LARGE_FILE_BYTES = 50 * limits.MIB  # GitHub warns from here on
# What is reported about the store when a file is converted without one.
_NO_STORE = CaseSummary(in_force=0, unconfirmed=0, contested=0, deferred=0, agreed=0, actions=0)


@click.command("export")
@click.argument("names", nargs=-1, required=True, metavar="FEATURE FILE")
@click.option("--unconfirmed", is_flag=True, help="Also take viewers' reports that nobody has confirmed.")
@click.option("--with-credentials", is_flag=True, help="Also take inputs that seem to hold a credential.")
@click.option("--domain", "domains", multiple=True, metavar="NAME", help="Only this domain. Repeatable.")
@click.option(
    "--per-direction",
    type=click.IntRange(min=1),
    metavar="N",
    help="Take only the N most varied new cases for each sort of mistake.",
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
    type=FILE,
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
    *features, filename = names
    if len(features) > 1 or not (features or case_file) or filename in ("", "-"):
        raise click.UsageError("Name the feature and the file, as in: demur export threads cases.jsonl")
    name, path = next(iter(features), None), Path(filename)
    looks_like_csv = path.suffix.lower() == ".csv" and not is_case_file(path)
    if format == "demur" and (case_file or run or looks_like_csv):
        raise click.UsageError(f"That is for another tool. Add --format {', '.join(reversed(FORMATS))}.")

    export = Export(domains, per_direction, with_credentials)
    store, flags, unguarded = _NO_STORE, "", None
    if case_file:
        in_file = read_cases(case_file)
        nameless = [case for case in in_file if name and not case.feature]  # these belong to every feature
        cases = choose(of_feature(in_file, name) + nameless, export)
    else:
        feature = connect().feature(features[0])
        store, flags = feature.case_summary(), store_flags(feature)
        if unconfirmed:
            store["unconfirmed"] = 0  # none is held back
        spec = OutputSpec.from_json(feature.describe())
        fetch = partial(feature.cases, unconfirmed=unconfirmed)
        if format == "demur":
            say_waiting = partial(print_err, f"Waiting for another export to {path} to finish…")
            export_cases(path, fetch, export, today=spec, on_busy=say_waiting)
        else:
            cases = choose((case.widened(spec) for case in cases_in_force(fetch())), export)
        unguarded = find_unguarded(feature.name, spec, export.guarded)
    for warning in export.warnings():
        print_err(f"Warning: {one_line(warning)}")
    written = None if format == "demur" else write_target(format, cases, path, run=run)

    review = f"demur review {name}{flags}"
    if as_json:
        summary = {"format": format, "feature": name, "file": str(path), **export.to_json(store)}
        summary["unguarded"] = unguarded.names if unguarded else []
        if written:
            summary |= {"files": [str(file) for file in written.files], "command": written.command}
        print_json(summary)
    else:
        print_out("\n".join(export.lines("Wrote" if written else "Added", path, store, review)))
        if unguarded and export.in_force:
            print_out(unguarded.advice(domains, flags))
        print_out("\n".join(_closing_lines(export, written)))
    if path.stat().st_size > LARGE_FILE_BYTES:
        print_err("Warning: GitHub refuses a file over 100 MiB. Start a new one with --per-direction N.")
    if not export.in_force:
        print_err(f"Next: {review}")
    elif export.added and not written:
        print_err(f"Next: demur check {shell_quote(path)} --run MODULE:FUNCTION")


def _closing_lines(export: Export, written: WrittenFiles | None) -> list[str]:
    if written and written.command:
        others = [f"Also wrote {file}." for file in written.files[1:]]
        return [*others, f"Run the gate with: {written.command}"]
    return [f"The file now has {count(export.in_force, 'case')}." if export.in_force else NO_CASE]
