"""`demur report`: what the answers say about a feature."""

from pathlib import Path

import click

from demur.domain.jsontext import JsonObject
from demur_cli.html import write_page
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_err, print_json, print_out
from demur_cli.report import figures, messages, tables
from demur_cli.report.page import page

_MOST_ROWS = 14


@click.command("report")
@click.argument("name", metavar="FEATURE")
@click.option(
    "--html", type=click.Path(path_type=Path), metavar="FILE", help="Also write one page, with charts."
)
@json_option
@store_options
def command(name: str, html: Path | None, as_json: bool) -> None:
    """Show a feature's decisions, answers, errors and misses, by domain and by rule version."""
    feature = connect().feature(name)
    report = figures.summarise(feature.describe(), feature.counts())
    report["warnings"] = messages.warnings(report)
    if html:
        write_page(html, page(report))
    (print_json if as_json else _print)(report)
    if html:
        print_err(f"Wrote {html}.")


def _print(report: JsonObject) -> None:
    from demur_cli import report_printer

    report_printer.title(f"{report['feature']}, rule version {report['version']}")
    if not report["days"]:
        report_printer.paragraph(messages.EMPTY)
        return
    for warning in report["warnings"]:
        report_printer.paragraph(warning["message"], "  Warning: ")
    whole = {"": report}
    unit, periods = tables.periods(report, _MOST_ROWS)
    timeline = periods | ({"all": report} if len(periods) > 1 else {})
    report_printer.heading("Decisions")
    report_printer.table(tables.decisions(unit, timeline))
    report_printer.heading("Answers")
    report_printer.table(tables.answers(unit, timeline))
    for aside in messages.asides(report):
        report_printer.paragraph(aside)
    if tables.errors(report):
        report_printer.heading("Directions of error")
        report_printer.table(tables.directions("", whole))
    report_printer.heading("Precision")
    report_printer.table(tables.precision("", whole))
    for sentence in (messages.accuracy(report), *messages.sample(report)):
        report_printer.paragraph(sentence)
    report_printer.heading("What the model hides wrongly")
    report_printer.paragraph(messages.miss_rate(report))
    report_printer.paragraph(messages.misses_found(report))
    for label, groups in tables.breakdowns(report).items():
        report_printer.heading(f"By {label}")
        for place, table in enumerate(tables.breakdown(label, groups).values()):
            if place:
                print_out()
            report_printer.table(table)
