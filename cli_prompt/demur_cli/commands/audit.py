"""`demur audit`: ask whether a green case file means anything."""

from pathlib import Path

import click

from demur.domain.jsontext import JsonObject, quote
from demur.files.case_set import read_case_set
from demur.files.run_file import read_run
from demur_cli import report_printer
from demur_cli.audit.findings import UNSOUND
from demur_cli.audit.run import audit
from demur_cli.formatting import Table, few
from demur_cli.options import json_option
from demur_cli.output import count, print_err, print_json, print_out
from demur_cli.shapes import SHAPES

_LISTED = 10


@click.command("audit")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("runs", nargs=-1, metavar="[RUN]...", type=click.Path(dir_okay=False))
@json_option
def command(file: Path, runs: tuple[str, ...], as_json: bool) -> int:
    """Ask whether passing the cases in FILE means anything, and exit 1 if the file is unsound.

    It runs cheats such as "always skip", looks for cases that catch nothing or contradict each other, and
    lists the shapes of input that are covered. With two or more RUN files from `demur check --save`, it
    names the cases that every run fails in the same way. It calls no model and needs no database.
    """
    result = audit(read_case_set(file), ((run, read_run(run)) for run in runs))
    if as_json:
        print_json(result)
    else:
        _print(result)
    if len(runs) == 1:
        print_err("Give a second run, of another model or prompt, to find the cases that every run fails.")
    return 0 if result["sound"] else 1


def _print(result: JsonObject) -> None:
    for feature in result["features"]:
        _print_feature(feature)
    if result["runs"]:
        report_printer.table(Table(["Run", "passes"], [[run["run"], _share(run)] for run in result["runs"]]))
        print_out()
    for finding in result["findings"]:
        _print_finding(finding, named=len(result["features"]) > 1)
    faults = sum(finding["severity"] == UNSOUND for finding in result["findings"])
    verdict = f"Unsound: {count(faults, 'finding')}" if faults else "Nothing unsound"
    report_printer.title(f"{verdict}, and {count(len(result['findings']) - faults, 'warning')}.")


def _print_feature(feature: JsonObject) -> None:
    cases, inputs, pins = (count(feature[f"{noun}s"], noun) for noun in ("case", "input", "pin"))
    report_printer.title(f"{feature['feature'] or 'Cases'}: {cases} on {inputs}, {pins}")
    print_out()
    report_printer.table(
        Table(["Cheat", "passes"], [[cheat["cheat"], _share(cheat)] for cheat in feature["cheats"]])
    )
    print_out()
    rows = []
    for name, shape in feature["shapes"].items():
        how = ", ".join(f"{len(shape[way]):,} {way}" for way in ("detected", "pinned") if shape[way])
        rows.append([name, how or f"none ({SHAPES[name]})"])
    report_printer.table(Table(["Shape", "cases"], rows, labels=2))
    print_out()


def _share(score: JsonObject) -> str:
    return f"{score['passed']:,}/{score['cases']:,}"


def _print_finding(finding: JsonObject, *, named: bool) -> None:
    feature = f"{finding['feature']}: " if named and finding["feature"] else ""
    _labelled(finding["severity"].capitalize(), feature + finding["message"])
    if failures := finding.get("failures"):
        for each in failures[:_LISTED]:
            _labelled(
                "", f"{each['case']} {quote(each['title'])}: expected {each['expected']}, got {each['got']}"
            )
        if len(failures) > _LISTED:
            _labelled("", f"And {len(failures) - _LISTED:,} more, which --json lists.")
    elif finding["cases"]:
        _labelled("  cases", few(finding["cases"], _LISTED))
    _labelled("  fix", finding["fix"])
    print_out()


def _labelled(label: str, text: str) -> None:
    report_printer.paragraph(text, f"{label:<9}")
