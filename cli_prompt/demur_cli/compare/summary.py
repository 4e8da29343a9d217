"""Printing a comparison's result for a person."""

from demur.domain.errors import and_more
from demur_cli import report_printer
from demur_cli.compare import messages, tables
from demur_cli.compare.result import AnsweredFigures, ComparisonResult, MaterialDifference
from demur_cli.output import print_out

_MAX_ROWS = 10  # of a list that --json has whole. More would push the counts off the screen.


def print_comparison(result: ComparisonResult) -> None:
    """Print the floor, the pairs, the tests and the limits. The verdict is last, where it stays in view."""
    _print_floor(result)
    if result["answered"]:
        _print_answered(result["answered"])

    report_printer.heading("Pairs")
    report_printer.table(tables.pairs_table(tables.change_and_control(result)))
    report_printer.paragraph(messages.describe_size(result))
    if result["control"]:
        report_printer.paragraph(messages.describe_noise(result))

    if result["changes"]:
        report_printer.heading("What changed")
        report_printer.table(tables.changes_table(result["changes"][:_MAX_ROWS]))
        _print_left_out(len(result["changes"]), "")

    if result["differences"]:
        report_printer.heading("Material differences")
    for difference in result["differences"]:
        _print_difference(difference)

    report_printer.heading("Test by fixture")
    report_printer.paragraph(messages.describe_sign_test(result))
    if result["margin"]:
        report_printer.paragraph(messages.describe_margin(result))

    if result["domains"]:
        report_printer.heading("By domain")
        report_printer.table(tables.pairs_table(result["domains"]))
        print_out()
        report_printer.table(tables.domain_tests_table(result))

    report_printer.heading("Limits")
    for limit in result["limits"]:
        report_printer.bullet(limit)

    report_printer.heading(f"Verdict: {result['verdict']}")
    report_printer.paragraph(result["claim"])


def _print_floor(result: ComparisonResult) -> None:
    report_printer.title("Floor")
    report_printer.paragraph(messages.describe_floor(result))
    report_printer.table(tables.floor_table(result, _MAX_ROWS))
    _print_left_out(result["floor"]["new_fixed"], " fixed")


def _print_answered(answered: AnsweredFigures) -> None:
    report_printer.heading("Already answered")
    report_printer.paragraph(messages.describe_answered(answered))
    report_printer.table(tables.answered_table(answered["fixtures"][:_MAX_ROWS]))
    _print_left_out(len(answered["fixtures"]), "")


def _print_left_out(total: int, adjective: str) -> None:
    """Count the rows that a list of `total` had no room for."""
    if total > _MAX_ROWS:
        more = and_more(total - _MAX_ROWS).capitalize()
        report_printer.paragraph(f"{more}{adjective}, which --json and --html list.")


def _print_difference(difference: MaterialDifference) -> None:
    where = f"{difference['fixture']}, sample {difference['sample']}"
    if difference["domain"]:
        where += f", in {difference['domain']}"
    label = f"  {difference['worse']} worse  "
    report_printer.paragraph(f"{where}: {difference['title']}", label)
    if difference["note"]:
        # The note calls the outputs A and B, as the judge saw them.
        note = f"Note ({difference['old_side'].upper()} was old): {difference['note']}"
        report_printer.paragraph(note, " " * len(label))
