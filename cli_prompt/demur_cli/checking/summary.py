"""A replay's results as text. What blocks the gate comes last, beside the totals, where a CI log opens."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import Literal

from demur.replay.baseline import FIXED, KNOWN, NEW, REGRESSION
from demur.replay.gate import Gate
from demur.replay.results import ERROR, PASSED, CaseResult
from demur_cli import report_printer
from demur_cli.checking.figures import CheckSummary
from demur_cli.formatting import TextTable, count, join_names
from demur_cli.output import one_line, print_out

_MAX_LINE_CHARS = 500

_Column = Literal["failed", "errors", "unstable", "regressions", "new"]
_COLUMNS_IF_NOT_ZERO: tuple[_Column, ...] = ("unstable", "regressions", "new")


class _Section(Enum):
    """The headings under which cases are listed, in order. Errors follow them."""

    FIXED = "Fixed"
    NEW_PASSING = "New, passing"
    UNSTABLE_PASSING = "Unstable, passing"
    KNOWN = "Known failures"
    NEW_FAILING = "New, failing"
    FAILED = "Failed"
    REGRESSIONS = "Regressions"


def print_results(gate: Gate, results: Sequence[CaseResult], summary: CheckSummary) -> None:
    """Print the cases worth reading about, a table of the domains if there are any, and the totals."""
    lines = [*_section_lines(gate, results), *_error_lines(gate, results)]
    if lines:
        print_out("\n".join(lines))
    if any(summary["domains"]):
        report_printer.table(_domain_table(summary))
        print_out()
    report_printer.title(_totals(summary))


def conclusion(summary: CheckSummary, baseline: Path | None) -> str:
    """Say whether the gate passed, and what to do next."""
    if summary["accepted"] and summary["errors"]:
        return f"Wrote {baseline}. It leaves out {count(summary['errors'], 'error')}: an error always fails."
    if summary["accepted"]:
        return f"Wrote {baseline}."
    if not summary["ok"]:
        if baseline is not None or summary["errors"]:
            return "The gate failed."
        return (
            "The gate failed. "
            "To fail only on regressions, add --baseline FILE --accept once, then --baseline FILE."
        )
    if summary.get("new") == summary["cases"]:
        return f"The gate passed, but {baseline} knows none of these cases. Run with --accept."
    if summary.get("new") or summary.get("fixed"):
        return "The gate passed. Run with --accept, so that the baseline guards the new and fixed cases."
    return "The gate passed."


def _section_lines(gate: Gate, results: Sequence[CaseResult]) -> Iterator[str]:
    by_section: dict[_Section | None, list[CaseResult]] = defaultdict(list)
    for result in results:
        by_section[_section_of(gate, result)].append(result)
    for section in _Section:
        if section not in by_section:
            continue
        yield f"{section.value} ({len(by_section[section]):,})"
        for result in by_section[section]:
            yield from _case_lines(gate, result)
        yield ""


def _section_of(gate: Gate, result: CaseResult) -> _Section | None:
    """Choose where a result is listed. An error, and a case that simply passes, have no section."""
    change = gate.change(result)
    if result.outcome == ERROR:
        return None
    if result.outcome == PASSED:
        if change == FIXED:
            return _Section.FIXED
        if change == NEW:
            return _Section.NEW_PASSING
        if result.unstable:
            return _Section.UNSTABLE_PASSING
        return None
    if change == KNOWN:
        return _Section.KNOWN
    if change == NEW:
        return _Section.NEW_FAILING
    if change == REGRESSION:
        return _Section.REGRESSIONS
    return _Section.FAILED


def _error_lines(gate: Gate, results: Sequence[CaseResult]) -> Iterator[str]:
    """List each distinct error once. A feature that is down fails every case with the same words."""
    errors = [result for result in results if result.outcome == ERROR]
    if not errors:
        return
    by_message: dict[str, list[CaseResult]] = defaultdict(list)
    for result in errors:
        by_message[result.failed_checks[0].got].append(result)
    yield f"Errors ({len(errors):,})"
    for first, *others in by_message.values():
        yield from _case_lines(gate, first)
        if others:
            yield _labelled("also", join_names([result.case.id for result in others]))
    yield ""


def _case_lines(gate: Gate, result: CaseResult) -> Iterator[str]:
    case = result.case
    heading = f"  {_shorten(case.id)}"
    if case.domain:
        heading += f"  [{_shorten(case.domain)}]"
    if result.outcome == PASSED and not result.unstable:
        yield f"{heading}  {_shorten(case.title)}"
        return
    yield heading
    for label, text in gate.explain(result):
        yield _labelled(label, text)


def _labelled(label: str, text: str) -> str:
    return f"    {label:<9} {_shorten(text)}"


def _shorten(text: str) -> str:
    text = one_line(text)
    if len(text) <= _MAX_LINE_CHARS:
        return text
    return text[: _MAX_LINE_CHARS - 1] + "…"


def _domain_table(summary: CheckSummary) -> TextTable:
    columns: list[_Column] = ["failed", "errors"]
    for column in _COLUMNS_IF_NOT_ZERO:
        if summary.get(column):
            columns.append(column)
    rows = []
    for domain, counts in summary["domains"].items():
        row = [domain or "(none)", f"{counts['passed']:,}/{counts['cases']:,}"]
        for column in columns:
            row.append(f"{counts[column]:,}")
        rows.append(row)
    return TextTable(["Domain", "passed", *columns], rows)


def _totals(summary: CheckSummary) -> str:
    parts = [f"{summary['passed']:,} of {count(summary['cases'], 'case')} passed"]
    if summary["failed"]:
        parts.append(f"{summary['failed']:,} failed")
    if summary["errors"]:
        parts.append(count(summary["errors"], "error"))
    if summary["unstable"]:
        parts.append(f"{summary['unstable']:,} unstable")
    text = ", ".join(parts) + "."
    if summary["failed_calls"]:
        text += f" {summary['failed_calls']:,} of {count(summary['calls'], 'call')} failed."
    if "regressions" in summary:
        text += (
            f" Against the baseline: {count(summary['regressions'], 'regression')}, "
            f"{count(summary['known'], 'known failure')}, {summary['new']:,} new, {summary['fixed']:,} fixed."
        )
    return text
