"""A replay's results as text. What blocks the gate comes last, beside the totals, where a CI log opens."""

from collections.abc import Iterator, Sequence

from demur.domain.jsontext import JsonObject
from demur.replay.baseline import FIXED, KNOWN, NEW, REGRESSION
from demur.replay.gate import Gate
from demur.replay.results import ERROR, PASSED, Result
from demur_cli import report_printer
from demur_cli.formatting import Table, few, figures
from demur_cli.output import count, one_line, print_out

_SECTIONS = (
    "Fixed",
    "New, passing",
    "Unstable, passing",
    "Known failures",
    "New, failing",
    "Failed",
    "Regressions",
)
_WIDEST = 500


def print_results(gate: Gate, results: Sequence[Result], summary: JsonObject) -> None:
    if lines := list(_listing(gate, results)):
        print_out("\n".join(lines))
    if list(summary["domains"]) != [""]:
        report_printer.table(_domain_table(summary))
        print_out()
    report_printer.title(_totals(summary))


def _listing(gate: Gate, results: Sequence[Result]) -> Iterator[str]:
    sections: dict[str | None, list[Result]] = {}
    errors: dict[str, list[Result]] = {}
    for result in results:
        if result.outcome == ERROR:
            errors.setdefault(result.failed_checks[0].got, []).append(result)
        else:
            sections.setdefault(_section(gate, result), []).append(result)
    for heading in filter(sections.__contains__, _SECTIONS):
        yield f"{heading} ({len(sections[heading]):,})"
        for result in sections[heading]:
            yield from _entry(gate, result)
        yield ""
    if errors:
        yield f"Errors ({sum(map(len, errors.values())):,})"
        # A feature that is down fails every case with the same words, which are worth reading once.
        for first, *others in errors.values():
            yield from _entry(gate, first)
            if others:
                yield _labelled("also", few([result.case.id for result in others]))
        yield ""


def _section(gate: Gate, result: Result) -> str | None:
    change = gate.change(result) or ""
    if result.outcome == PASSED:
        otherwise = "Unstable, passing" if result.unstable else None
        return {FIXED: "Fixed", NEW: "New, passing"}.get(change, otherwise)
    return {KNOWN: "Known failures", NEW: "New, failing", REGRESSION: "Regressions"}.get(change, "Failed")


def _entry(gate: Gate, result: Result) -> Iterator[str]:
    case = result.case
    heading = f"  {_short(case.id)}" + (f"  [{_short(case.domain)}]" if case.domain else "")
    if result.outcome == PASSED and not result.unstable:
        yield f"{heading}  {_short(case.title)}"
    else:
        yield heading
        yield from (_labelled(label, text) for label, text in gate.explain(result))


def _labelled(label: str, text: str) -> str:
    return f"    {label:<9} {_short(text)}"


def _short(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _WIDEST else text[: _WIDEST - 1] + "…"


def _domain_table(summary: JsonObject) -> Table:
    names = ["failed", "errors", *(name for name in ("unstable", "regressions", NEW) if summary.get(name))]
    rows = [
        [domain or "(none)", f"{own['passed']:,}/{own['cases']:,}", *figures(own, *names)]
        for domain, own in summary["domains"].items()
    ]
    return Table(["Domain", "passed", *names], rows)


def _totals(summary: JsonObject) -> str:
    text = f"{summary['passed']:,} of {count(summary['cases'], 'case')} passed"
    text += f", {summary['failed']:,} failed" if summary["failed"] else ""
    text += f", {count(summary['errors'], 'error')}" if summary["errors"] else ""
    text += f", {summary['unstable']:,} unstable." if summary["unstable"] else "."
    if summary["failed_calls"]:
        text += f" {summary['failed_calls']:,} of {count(summary['calls'], 'call')} failed."
    if "regressions" in summary:
        text += (
            f" Against the baseline: {count(summary['regressions'], 'regression')}, "
            f"{count(summary[KNOWN], 'known failure')}, {summary[NEW]:,} new, {summary[FIXED]:,} fixed."
        )
    return text
