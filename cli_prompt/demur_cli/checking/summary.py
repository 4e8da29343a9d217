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
from demur_cli.checking.case_text import heading_of, labelled, shorten
from demur_cli.checking.figures import CheckSummary
from demur_cli.formatting import TextTable, count, join_names
from demur_cli.output import print_out

_Column = Literal["failed", "errors", "unstable", "regressions", "new"]
_COLUMNS_IF_NOT_ZERO: tuple[_Column, ...] = ("unstable", "regressions", "new")


class Section(Enum):
    """The headings under which cases are listed, in order. Errors follow them."""

    FIXED = "Fixed"
    NEW_PASSING = "New, passing"
    UNSTABLE_PASSING = "Unstable, passing"
    KNOWN = "Known failures"
    NEW_FAILING = "New, failing"
    FAILED = "Failed"
    REGRESSIONS = "Regressions"


def print_results(
    gate: Gate, results: Sequence[CaseResult], summary: CheckSummary, *, show_known: bool
) -> None:
    """Print the cases worth reading about, a table of the domains if there are any, and the totals."""
    lines = [*_section_lines(gate, results, show_known), *_error_lines(gate, results)]
    if lines:
        print_out("\n".join(lines))
    if any(summary["domains"]):
        report_printer.table(_domain_table(summary))
        print_out()
    report_printer.title(totals(summary))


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


def by_section(gate: Gate, results: Sequence[CaseResult]) -> dict[Section, list[CaseResult]]:
    """Group the results that are worth listing, in the order of the sections. Errors are left out."""
    groups: dict[Section | None, list[CaseResult]] = defaultdict(list)
    for result in results:
        groups[_section_of(gate, result)].append(result)
    return {section: groups[section] for section in Section if section in groups}


def _section_lines(gate: Gate, results: Sequence[CaseResult], show_known: bool) -> Iterator[str]:
    for section, listed in by_section(gate, results).items():
        heading = f"{section.value} ({len(listed):,})"
        if section is Section.KNOWN and not show_known:
            yield f"{heading}. List them with --show-known."
        else:
            yield heading
            for result in listed:
                yield from _result_lines(gate, result)
        yield ""


def _section_of(gate: Gate, result: CaseResult) -> Section | None:
    """Choose where a result is listed. An error, and a case that simply passes, have no section."""
    change = gate.change(result)
    if result.outcome == ERROR:
        return None
    if result.outcome == PASSED:
        if change == FIXED:
            return Section.FIXED
        if change == NEW:
            return Section.NEW_PASSING
        if result.unstable:
            return Section.UNSTABLE_PASSING
        return None
    if change == KNOWN:
        return Section.KNOWN
    if change == NEW:
        return Section.NEW_FAILING
    if change == REGRESSION:
        return Section.REGRESSIONS
    return Section.FAILED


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
        yield from _result_lines(gate, first)
        if others:
            yield labelled("also", join_names([result.case.id for result in others]))
    yield ""


def _result_lines(gate: Gate, result: CaseResult) -> Iterator[str]:
    case = result.case
    heading = heading_of(case)
    if result.outcome == PASSED and not result.unstable:
        yield f"{heading}  {shorten(case.title)}"
        return
    yield heading
    for label, text in gate.explain(result):
        yield labelled(label, text)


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


def totals(summary: CheckSummary) -> str:
    """Count the outcomes, and the changes from the baseline, in a sentence or two."""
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
