"""`demur report`: what the answers say about a feature."""

from pathlib import Path

import click

from demur.domain.jsontext import JsonObject
from demur.evaluation.pages import write_page
from demur.evaluation.report import figures, tables, wording
from demur.evaluation.report.page import page
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import say, say_json, tell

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
    report["warnings"] = wording.warnings(report)
    if html:
        write_page(html, page(report))
    (say_json if as_json else _print)(report)
    if html:
        tell(f"Wrote {html}.")


def _print(report: JsonObject) -> None:
    from demur_cli import sheet

    sheet.title(f"{report['feature']}, rule version {report['version']}")
    if not report["days"]:
        sheet.paragraph(wording.EMPTY)
        return
    for warning in report["warnings"]:
        sheet.paragraph(warning["message"], "  Warning: ")
    whole = {"": report}
    unit, periods = tables.periods(report, _MOST_ROWS)
    timeline = periods | ({"all": report} if len(periods) > 1 else {})
    sheet.heading("Decisions")
    sheet.table(tables.decisions(unit, timeline))
    sheet.heading("Answers")
    sheet.table(tables.answers(unit, timeline))
    for aside in wording.asides(report):
        sheet.paragraph(aside)
    if tables.errors(report):
        sheet.heading("Directions of error")
        sheet.table(tables.directions("", whole))
    sheet.heading("Precision")
    sheet.table(tables.precision("", whole))
    for sentence in (wording.accuracy(report), *wording.sample(report)):
        sheet.paragraph(sentence)
    sheet.heading("What the model hides wrongly")
    sheet.paragraph(wording.miss_rate(report))
    sheet.paragraph(wording.misses_found(report))
    for label, groups in tables.breakdowns(report).items():
        sheet.heading(f"By {label}")
        for place, table in enumerate(tables.breakdown(label, groups).values()):
            if place:
                say()
            sheet.table(table)
