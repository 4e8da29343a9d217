"""Printing an audit's result for a person."""

from demur.domain.errors import and_more
from demur.domain.jsontext import quote
from demur_cli import report_printer
from demur_cli.audit.result import (
    AuditResult,
    FeatureAudit,
    RepeatedFailure,
    ReportedFinding,
    Score,
    ShapeCoverage,
)
from demur_cli.formatting import PROSE_FLOOR, TextTable, count, join_names
from demur_cli.output import print_out
from demur_cli.shapes import SHAPES

_MAX_CASES_LISTED = 10
_LABEL_WIDTH = 9


def print_audit(result: AuditResult) -> None:
    """Print each feature's figures, the runs' scores, the findings, and a closing line."""
    for feature in result["features"]:
        _print_feature(feature)
    if result["runs"]:
        rows = [[run["run"], _score_cell(run)] for run in result["runs"]]
        _print_table(TextTable(["Run", "passes"], rows))
    for finding in result["findings"]:
        _print_finding(finding, with_feature=len(result["features"]) > 1)

    unsound = sum(finding["severity"] == "unsound" for finding in result["findings"])
    warnings = count(len(result["findings"]) - unsound, "warning")
    if unsound:
        report_printer.title(f"Unsound: {count(unsound, 'finding')}, and {warnings}.")
    else:
        report_printer.title(f"Nothing unsound, and {warnings}.")


def _print_feature(feature: FeatureAudit) -> None:
    cases = count(feature["cases"], "case")
    inputs = count(feature["inputs"], "input")
    pins = count(feature["pins"], "pin")
    report_printer.title(f"{feature['feature'] or 'Cases'}: {cases} on {inputs}, {pins}")
    print_out()
    cheat_rows = [[cheat["cheat"], _score_cell(cheat)] for cheat in feature["cheats"]]
    _print_table(TextTable(["Cheat", "passes"], cheat_rows))
    shape_rows = []
    for shape, coverage in feature["shapes"].items():
        if coverage["possible"]:
            shape_rows.append([shape, _coverage_cell(shape, coverage)])
    _print_table(TextTable(["Shape", "cases"], shape_rows, text_columns=2))
    if feature["checks_prose"]:
        report_printer.paragraph(PROSE_FLOOR)
        print_out()


def _print_table(table: TextTable) -> None:
    report_printer.table(table)
    print_out()


def _score_cell(score: Score) -> str:
    return f"{score['passed']:,}/{score['cases']:,}"


def _coverage_cell(shape: str, coverage: ShapeCoverage) -> str:
    if not coverage["covered"]:
        return f"none ({SHAPES[shape]})"
    parts = []
    if coverage["detected"]:
        parts.append(f"{len(coverage['detected']):,} detected")
    if coverage["pinned"]:
        parts.append(f"{len(coverage['pinned']):,} pinned")
    return ", ".join(parts)


def _print_finding(finding: ReportedFinding, *, with_feature: bool) -> None:
    message = finding["message"]
    if with_feature and finding["feature"]:
        message = f"{finding['feature']}: {message}"
    _print_labelled(finding["severity"].capitalize(), message)
    if "failures" in finding:
        _print_failures(finding["failures"])
    elif finding["cases"]:
        _print_labelled("  cases", join_names(finding["cases"], _MAX_CASES_LISTED))
    _print_labelled("  fix", finding["fix"])
    print_out()


def _print_failures(failures: list[RepeatedFailure]) -> None:
    for failure in failures[:_MAX_CASES_LISTED]:
        name = f"{failure['case']} {quote(failure['title'])}"
        _print_labelled("", f"{name}: expected {failure['expected']}, got {failure['got']}")
    left_out = len(failures) - _MAX_CASES_LISTED
    if left_out > 0:
        _print_labelled("", f"{and_more(left_out).capitalize()}, which --json lists.")


def _print_labelled(label: str, text: str) -> None:
    report_printer.paragraph(text, label.ljust(_LABEL_WIDTH))
