"""Prints a feature's report as text."""

from demur_cli import report_printer
from demur_cli.output import print_out
from demur_cli.report import messages, opening, tables
from demur_cli.report.results import Activity, FeatureReport
from demur_cli.report.timeline import PeriodTotals, timeline

_MAX_PERIODS = 14


def print_report(report: FeatureReport, *, full: bool) -> None:
    """Print whether things are getting better, and then a summary or, with `full`, every table."""
    report_printer.title(f"{report['feature']}, rule version {report['version']}")
    if not report["days"]:
        report_printer.paragraph(messages.EMPTY)
        return
    report_printer.heading(opening.QUESTION)
    _print_sentences([opening.answer(report), *opening.evidence(report)])
    for warning in report["warnings"]:
        report_printer.paragraph(warning["message"], "  Warning: ")
    if not full:
        _print_summary(report)
        return
    _print_activity(report)
    _print_agreement(report)
    report_printer.heading("What the model hides wrongly")
    _print_misses(report)
    for heading, groups in tables.breakdowns(report).items():
        _print_breakdown(heading, groups)


def _print_sentences(sentences: list[str]) -> None:
    for sentence in sentences:
        report_printer.paragraph(sentence)


def _print_summary(report: FeatureReport) -> None:
    report_printer.heading("So far")
    _print_sentences([messages.activity(report), *messages.other_answers(report)])
    _print_accuracy(report)
    errors = tables.error_counts(report)
    if errors:
        report_printer.paragraph(messages.commonest_errors(errors))
    _print_sentences(messages.kind_notes(report))
    _print_misses(report)
    print_out()
    print_out("For the tables by day, verdict, domain and rule version, add --full.")


def _print_misses(report: FeatureReport) -> None:
    if report["hides"]:
        _print_sentences(messages.misses(report))
    else:
        report_printer.paragraph(messages.NOTHING_HIDDEN)


def _print_activity(report: FeatureReport) -> None:
    unit, periods = timeline(report["days"], _MAX_PERIODS)
    rows: dict[str, Activity | PeriodTotals] = dict(periods)
    if len(periods) > 1:
        rows["all"] = report
    report_printer.heading("Decisions")
    report_printer.table(tables.decisions(unit, rows))
    report_printer.heading("Answers")
    report_printer.table(tables.answers(unit, rows))
    _print_sentences(messages.other_answers(report))


def _print_agreement(report: FeatureReport) -> None:
    overall = {"": report}
    if tables.error_counts(report):
        report_printer.heading("Directions of error")
        report_printer.table(tables.directions("", overall))
        report_printer.table(tables.mistakes("", overall))
    report_printer.heading(messages.agreement_heading(report))
    report_printer.table(tables.precision("", overall))
    _print_accuracy(report)
    _print_sentences(messages.kind_notes(report))


def _print_accuracy(report: FeatureReport) -> None:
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
