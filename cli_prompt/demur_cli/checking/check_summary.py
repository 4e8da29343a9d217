"""What `demur check` reports: its figures, documents for a terminal and a pull request, and JUnit XML."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from demur.files.atomic import replacing
from demur.replay.engine import CallCounts, Replay
from demur.replay.gate import FIXED, KNOWN, NEW, REGRESSION, Change, Gate, advice_on_rule
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, CaseOutcome, CaseResult, group_by
from demur_cli.checking.guards import Finding, Unguarded, find_unsound_inputs
from demur_cli.document import Block, Entry, Heading, Paragraph, Table, first, section
from demur_cli.formatting import NO_DOMAIN, count, join_names, shorten

_MAX_IN_COMMENT = 20  # of a section's cases, and of the domains
# The headings under which cases are listed. What blocks the gate comes last, where a CI log opens.
_PASSING = {FIXED: "Fixed", NEW: "New, passing"}
_UNSTABLE, _KNOWN, _ERRORS = "Unstable", "Known failures", "Errors"
_HEADINGS = [*_PASSING.values(), _UNSTABLE, _KNOWN, "New, failing", "Failed", "Regressions", _ERRORS]


class OutcomeCounts(TypedDict):
    """How many cases had each outcome. The last four fields are there only with a baseline."""

    cases: int
    passed: int
    failed: int  # this includes the invalid
    errors: int
    invalid: int
    unstable: int
    regressions: NotRequired[int]
    known: NotRequired[int]
    new: NotRequired[int]
    fixed: NotRequired[int]


class CaseResultJson(TypedDict):
    """The result of one case."""

    id: str
    feature: str
    domain: str | None
    fixture: str
    title: str
    outcome: CaseOutcome
    change: Change | None
    blocks: bool
    samples: list[CaseOutcome]
    unstable: bool
    misses: list[dict[str, str | None]]  # the fields of each `FailedCheck`
    old_reason: str | None  # the model's, in the recorded output. Only a failure has the two reasons.
    new_reason: str | None
    older_rule: bool


class CheckSummary(OutcomeCounts, CallCounts):
    """The result of a whole replay, as `--json` prints it."""

    ok: bool
    less_reliable: bool  # whether the total has fallen by more than chance
    domains: dict[str, OutcomeCounts]  # the cases that have no domain are under ""
    results: list[CaseResultJson]
    accepted: bool
    unguarded: dict[str, list[str]]  # by feature, the verdicts or fields that no case guards
    unsound: list[Finding]


class CheckReport:
    """A finished replay of a case file, counted and put into words."""

    def __init__(
        self, replay: Replay, other_rule: Collection[str], unguarded: Sequence[Unguarded], *, accepted: bool
    ) -> None:
        """Count the results. `other_rule` has the ids of the cases that were judged under another rule."""
        self._gate = replay.gate
        self._calls = replay.describe_calls()
        self._other_rule = other_rule
        self._unguarded = unguarded
        self.results = replay.results()
        self.drop = self._gate.find_drop(self.results)

        by_domain = group_by(self.results, lambda result: result.case.domain or "")
        self.summary: CheckSummary = {
            "ok": not self.drop and not any(map(self._gate.blocks, self.results)),
            **self._count(self.results),
            **replay.counts,
            "less_reliable": self.drop is not None,
            "domains": {domain: self._count(by_domain[domain]) for domain in sorted(by_domain)},
            "results": [self._to_json(result) for result in self.results],
            "accepted": accepted,
            "unguarded": {each.feature: each.names for each in unguarded},
            "unsound": list(find_unsound_inputs(replay.fixtures)),
        }

    def for_terminal(self, *, show_known: bool) -> Iterator[Block]:
        """List the cases worth reading about, the domains if there are any, and the totals."""
        for name, results in self._sections().items():
            heading = f"{name} ({len(results):,})"
            if name == _KNOWN and not show_known:
                yield Heading(f"{heading}. List them with --show-known.")
            else:
                yield from section(heading, *self._entries(name, results))
        yield from section("Domains", self._domain_table(limit=None))
        yield Paragraph(self._totals(), tone="strong")
        yield self._calls

    def for_pull_request(self) -> Iterator[Block]:
        """List the same with what matters first, since a comment may be cut short."""
        headline = "the gate passed" if self.summary["ok"] else "the gate failed"
        if self.summary["accepted"]:
            headline = "this run is the new baseline"
        yield Heading(f"Demur: {headline}", level=1)
        yield f"{self._totals()} {self._calls}"
        yield from self.advice()
        for name, results in reversed(self._sections().items()):
            if name != _KNOWN:  # the totals count those
                entries = first(self._entries(name, results), _MAX_IN_COMMENT)
                yield from section(f"{name} ({len(results):,})", *entries)
        yield from section("Domains", self._domain_table(limit=_MAX_IN_COMMENT))

    def advice(self) -> Iterator[str]:
        """Say what holds of the run as a whole, and what to do about it."""
        for finding in self.summary["unsound"]:
            yield f"{finding['message']} {finding['fix']}"
        for each in self._unguarded:
            yield each.advice(list(self.summary["domains"]))
        failing = [result.case for result in self.results if result.outcome in (FAILED, INVALID)]
        features = Counter(case.feature for case in failing if case.id in self._other_rule)
        for feature, number in features.items():
            yield advice_on_rule(number, feature)
        if self.drop:
            yield self.drop

    def conclusion(self, baseline: Path | None) -> str:
        """Say whether the gate passed, and what to do next."""
        summary = self.summary
        if summary["accepted"] and summary["errors"]:
            return f"Left {count(summary['errors'], 'error')} out of {baseline}. Mend that, and accept again."
        if summary["accepted"]:
            return f"Wrote {baseline}."
        if summary["failed"] and baseline is None:
            return "The gate failed. To fail only on regressions, give --baseline FILE, first with --accept."
        if not summary["ok"]:
            return "The gate failed."
        if summary["unsound"]:
            return "The gate passed, but some of its cases are unsound."
        if summary.get("new") or summary.get("fixed"):
            return "The gate passed. Run with --accept, so that the baseline guards the new and fixed cases."
        return "The gate passed."

    def _count(self, results: Sequence[CaseResult]) -> OutcomeCounts:
        outcomes = Counter(result.outcome for result in results)
        counts: OutcomeCounts = {
            "cases": len(results),
            "passed": outcomes[PASSED],
            "failed": outcomes[FAILED] + outcomes[INVALID],
            "errors": outcomes[ERROR],
            "invalid": outcomes[INVALID],
            "unstable": sum(map(self._gate.is_unstable, results)),
        }
        if self._gate.baseline is not None:
            changes = Counter(map(self._gate.change, results))
            counts["regressions"] = changes[REGRESSION]
            counts["known"] = changes[KNOWN]
            counts["new"] = changes[NEW]
            counts["fixed"] = changes[FIXED]
        return counts

    def _to_json(self, result: CaseResult) -> CaseResultJson:
        case = result.case
        return {
            "id": case.id,
            "feature": case.feature,
            "domain": case.domain,
            "fixture": result.fixture,
            "title": case.title,
            "outcome": result.outcome,
            "change": self._gate.change(result),
            "blocks": self._gate.blocks(result),
            "samples": result.outcomes,
            "unstable": self._gate.is_unstable(result),
            "misses": [failure._asdict() for failure in result.failure.failed_checks],
            "old_reason": case.recorded_reason if result.count(FAILED) else None,
            "new_reason": result.failure.reason,
            "older_rule": case.id in self._other_rule,
        }

    def _sections(self) -> dict[str, list[CaseResult]]:
        groups = group_by(self.results, self._heading_of)
        return {name: groups[name] for name in _HEADINGS if name in groups}

    def _heading_of(self, result: CaseResult) -> str:
        """Choose where a result is listed. A case that simply passes is not, and has no heading."""
        change = self._gate.change(result)
        if result.outcome == ERROR:
            return _ERRORS
        if self._gate.blocks(result):
            return "Regressions" if change == REGRESSION else "Failed"
        if change == NEW and result.outcome != PASSED:
            return "New, failing"
        if self._gate.is_unstable(result):
            return _UNSTABLE
        return _KNOWN if change == KNOWN else _PASSING.get(change or "", "")

    def _entries(self, name: str, results: Sequence[CaseResult]) -> list[Entry]:
        """Make an entry for each result. Errors with the same words share one, as when a feature is down."""
        groups = group_by(results, lambda result: result.case.id)
        if name == _ERRORS:
            groups = group_by(results, lambda result: result.failure.failed_checks[0].got)
        return [self._entry(name, result, others) for result, *others in groups.values()]

    def _entry(self, name: str, result: CaseResult, alike: Sequence[CaseResult]) -> Entry:
        case = result.case
        title = shorten(f"{case.id} [{case.domain}]" if case.domain else case.id)
        if name == _UNSTABLE:
            return Entry(f"{title} {shorten(case.title)}: {self._gate.describe_calls(result)}")
        if result.outcome == PASSED:
            return Entry(f"{title} {shorten(case.title)}")
        facts = [(label, shorten(text, 1000)) for label, text in self._gate.explain(result)]
        if alike:
            facts.append(("also", join_names([other.case.id for other in alike])))
        return Entry(title, facts)

    def _domain_table(self, limit: int | None) -> Table | None:
        """Tabulate the domains, if there are any. Those with the most regressions come first."""
        domains = self.summary["domains"]
        if not any(domains):
            return None
        columns = ["failed", "errors"]
        columns += [name for name in ("unstable", "regressions", "new", "fixed") if self.summary.get(name)]
        rows = []
        for domain, counts in sorted(domains.items(), key=lambda entry: -entry[1].get("regressions", 0)):
            figures = [f"{counts.get(column):,}" for column in columns]
            rows.append([domain or NO_DOMAIN, f"{counts['passed']:,}/{counts['cases']:,}", *figures])
        return Table(["domain", "passed", *columns], rows, limit=limit)

    def _totals(self) -> str:
        """Count the outcomes, and the changes from the baseline, in a sentence or two."""
        summary = self.summary
        text = f"{summary['passed']:,} of {count(summary['cases'], 'case')} passed"
        if summary["failed"]:
            text += f", {summary['failed']:,} failed"
        if summary["errors"]:
            text += f", {count(summary['errors'], 'error')}"
        if summary["unstable"]:
            text += f", {summary['unstable']:,} unstable"
        if "regressions" in summary:
            known = count(summary["known"], "known failure")
            text += (
                f". Against the baseline: {count(summary['regressions'], 'regression')}, {known}, "
                f"{summary['new']:,} new, {summary['fixed']:,} fixed"
            )
        return text + "."


# JUnit XML has a suite for each domain, and a test for each case. It follows the schema of Jenkins's xUnit
# plugin, junit-10.xsd, which allows `skipped` on a suite but not on the root.

# XML 1.0 cannot hold these, even as character references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_TITLE_CHARS = 100


def write_junit(path: Path, gate: Gate, results: Sequence[CaseResult], drop: str | None) -> None:
    """Write the results of a replay to `path`. `drop` says how the total has fallen, if it has."""
    root = Element("testsuites", name="demur check")
    for names, group in group_by(results, lambda result: (result.case.feature, result.case.domain)).items():
        name = ".".join(filter(None, names)) or "cases"
        suite = SubElement(root, "testsuite", name=name)
        for result in group:
            title = " ".join(result.case.title.split())[:_MAX_TITLE_CHARS]
            test = SubElement(suite, "testcase", classname=name, name=f"{result.case.id} {title}")
            if result.outcome != PASSED:
                _add_failure(test, gate, result)
    if drop:
        suite = SubElement(root, "testsuite", name="total")
        test = SubElement(suite, "testcase", classname="total", name="all cases")
        SubElement(test, "failure", message=drop, type=REGRESSION)
    for element in [root, *root]:
        _add_totals(element)

    ElementTree.indent(root)
    text = f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
    with replacing(path) as file:
        file.write(_FORBIDDEN.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode())


def _add_failure(test: Element, gate: Gate, result: CaseResult) -> None:
    failures = result.failure.failed_checks
    message = "; ".join(f"expected {failure.expected}, got {failure.got}" for failure in failures)
    if gate.blocks(result):
        tag = "error" if result.outcome == ERROR else "failure"
        outcome = SubElement(test, tag, message=message, type=gate.change(result) or result.outcome)
    else:
        # CI must count a tolerated failure neither as a failure nor as a pass.
        outcome = SubElement(test, "skipped", message=f"{gate.why_tolerated(result)}: {message}")
    outcome.text = "\n".join(f"{label}: {text}" for label, text in gate.explain(result))


def _add_totals(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
    if element.tag == "testsuite":
        tags["skipped"] = "skipped"
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
