"""Prints a feature's report as text."""

from demur_cli import report_printer
from demur_cli.output import print_out
from demur_cli.report import messages, tables
from demur_cli.report.results import Activity, FeatureReport
from demur_cli.report.timeline import PeriodTotals, timeline

_MAX_PERIODS = 14


def print_report(report: FeatureReport) -> None:
    """Print the whole report."""
    report_printer.title(f"{report['feature']}, rule version {report['version']}")
    if not report["days"]:
        report_printer.paragraph(messages.EMPTY)
        return
    for warning in report["warnings"]:
        report_printer.paragraph(warning["message"], "  Warning: ")
    _print_activity(report)
    _print_agreement(report)
    report_printer.heading("What the model hides wrongly")
    for sentence in messages.misses(report):
        report_printer.paragraph(sentence)
    for heading, groups in tables.breakdowns(report).items():
        _print_breakdown(heading, groups)


def _print_activity(report: FeatureReport) -> None:
    unit, periods = timeline(report["days"], _MAX_PERIODS)
    rows: dict[str, Activity | PeriodTotals] = dict(periods)
    if len(periods) > 1:
        rows["all"] = report
    report_printer.heading("Decisions")
    report_printer.table(tables.decisions(unit, rows))
    report_printer.heading("Answers")
    report_printer.table(tables.answers(unit, rows))
    for sentence in messages.other_answers(report):
        report_printer.paragraph(sentence)


def _print_agreement(report: FeatureReport) -> None:
    overall = {"": report}
    if tables.error_rows(report):
        report_printer.heading("Directions of error")
        report_printer.table(tables.directions("", overall))
    report_printer.heading("Precision")
    report_printer.table(tables.precision("", overall))
    report_printer.paragraph(messages.accuracy(report))
    caveat = messages.precision_caveat(report)
    if caveat:
        report_printer.paragraph(caveat)


def _print_breakdown(heading: str, groups: tables.Groups) -> None:
    report_printer.heading(f"By {heading}")
    for index, table in enumerate(tables.breakdown(heading, groups).values()):
        if index > 0:
            print_out()
        report_printer.table(table)
