"""A replay's results as Markdown, for a pull request. What blocks the gate comes first."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from demur.files.atomic import replacing
from demur.replay.gate import Gate
from demur.replay.results import ERROR, PASSED, CaseResult
from demur_cli.checking.case_text import shorten
from demur_cli.checking.figures import CheckSummary
from demur_cli.checking.guards import Unguarded
from demur_cli.checking.summary import Section, by_section, totals
from demur_cli.formatting import NO_DOMAIN, count, join_names
from demur_cli.markdown import code_span

_MAX_CHARS = 60_000  # GitHub refuses a comment of more than 65,536
_MAX_CASES_IN_SECTION = 20
_MAX_DOMAINS = 20


def write_markdown(
    path: Path, gate: Gate, results: Sequence[CaseResult], summary: CheckSummary, unguarded: list[Unguarded]
) -> None:
    """Write the summary of a replay to `path`."""
    text = ""
    for block in _blocks(gate, results, summary, unguarded):
        if len(text) + len(block) > _MAX_CHARS:
            text += "The rest is too long for a comment. The log has it.\n\n"
            break
        text += f"{block}\n\n"
    with replacing(path) as file:
        file.write(text.removesuffix("\n").encode())


def _blocks(
    gate: Gate, results: Sequence[CaseResult], summary: CheckSummary, unguarded: list[Unguarded]
) -> Iterator[str]:
    yield f"## Demur: {_headline(summary)}"
    yield totals(summary)
    for each in unguarded:
        names = join_names([code_span(shorten(name)) for name in each.names])
        yield f"No case guards {names}. Pin what works: {code_span(each.command())}"

    errors = [result for result in results if result.outcome == ERROR]
    if errors:
        yield from _section_blocks("Errors", gate, errors)
    for section, listed in reversed(by_section(gate, results).items()):
        if section is not Section.KNOWN:  # the totals count those
            yield from _section_blocks(section.value, gate, listed)
    if any(summary["domains"]):
        yield "### Domains"
        yield "\n".join(_domain_lines(summary))


def _headline(summary: CheckSummary) -> str:
    if summary["accepted"]:
        return "this run is the new baseline"
    if summary["ok"]:
        return "the gate passed"
    return "the gate failed"


def _section_blocks(heading: str, gate: Gate, results: Sequence[CaseResult]) -> Iterator[str]:
    yield f"### {heading} ({len(results):,})"
    for result in results[:_MAX_CASES_IN_SECTION]:
        yield "\n".join(_result_lines(gate, result))
    left_out = len(results) - _MAX_CASES_IN_SECTION
    if left_out > 0:
        yield f"The log has {count(left_out, 'more case')}."


def _result_lines(gate: Gate, result: CaseResult) -> Iterator[str]:
    case = result.case
    heading = f"- {code_span(shorten(case.id))}"
    if case.domain:
        heading += f" in {code_span(shorten(case.domain))}"
    if result.outcome == PASSED and not result.unstable:
        yield f"{heading}: {code_span(shorten(case.title))}"
        return
    yield heading
    for label, text in gate.explain(result):
        yield f"  - {label}: {code_span(shorten(text))}"


def _domain_lines(summary: CheckSummary) -> Iterator[str]:
    """List the domains, those with the most regressions first."""
    domains = sorted(summary["domains"].items(), key=lambda entry: -entry[1].get("regressions", 0))
    for domain, counts in domains[:_MAX_DOMAINS]:
        line = (
            f"- {code_span(shorten(domain or NO_DOMAIN))}: {counts['passed']:,} of {counts['cases']:,} passed"
        )
        if "regressions" in counts:
            line += f", {count(counts['regressions'], 'regression')}, {counts['fixed']:,} fixed"
        yield line
    if len(domains) > _MAX_DOMAINS:
        yield f"- {count(len(domains) - _MAX_DOMAINS, 'more domain')}"
