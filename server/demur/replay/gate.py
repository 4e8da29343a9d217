"""From results to a gate: what blocks it, and what to tell the person who reads it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from demur.domain.case import Case
from demur.domain.jsontext import JsonObject
from demur.files.case_set import newest_cases
from demur.replay.baseline import FIXED, KNOWN, NEW, REGRESSION, Baseline, change
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, Result


def current_rules(cases: Iterable[Case], version: int | None = None) -> dict[str, int]:
    """Each feature's rule version: the one stated, or else the newest that its cases name."""
    return {name: version or case.rule_version or 0 for name, case in newest_cases(cases).items()}


@dataclass(frozen=True)
class Gate:
    baseline: Baseline | None
    rules: Mapping[str, int]  # feature -> current rule version
    fail_new: bool = False

    def change(self, result: Result) -> str | None:
        return None if self.baseline is None else change(result, self.baseline)

    def blocks(self, result: Result) -> bool:
        if result.outcome in (PASSED, ERROR) or self.baseline is None:
            return result.outcome != PASSED
        return self.change(result) == REGRESSION or (self.fail_new and self.change(result) == NEW)

    def excuse(self, result: Result) -> str:
        """Why a failure does not block."""
        return "known failure" if self.change(result) == KNOWN else "new case"

    def older_rule(self, case: Case) -> bool:
        return case.rule_version is not None and case.rule_version < self.rules.get(case.feature, 0)

    def explain(self, result: Result) -> list[tuple[str, str]]:
        """A failure as labelled lines, the same in the terminal, in JUnit XML and under pytest."""
        case, misses, lines = result.case, result.failed_checks, []
        for place, miss in enumerate(misses, 1):
            if miss.item is not None:
                lines.append(
                    ("item", miss.item if miss.title == miss.item else f"{miss.title} [{miss.item}]")
                )
            lines.append(("expected", miss.expected))
            if result.outcome not in (ERROR, INVALID) or place == len(misses):  # one cause fails them all
                lines.append(("got", miss.got))
        if len(result.trials) > 1:
            errors = f", {result.count(ERROR)} with an error" if result.count(ERROR) else ""
            lines.append(("samples", f"passed {result.count(PASSED)} of {len(result.trials)}{errors}"))
        return lines + self.remarks(case)

    def remarks(self, case: Case) -> list[tuple[str, str]]:
        """What the reader of a failure should know about the case itself."""
        lines = []
        if case.note:
            lines.append(("note", case.note))
        if case.is_pin:
            lines.append(("pin", str(case.shape)))
        if self.older_rule(case):
            versions = f"version {case.rule_version}, now {self.rules[case.feature]}"
            lines.append(("rule", f"Judged under an older rule ({versions}). Does it still hold?"))
        if case.fault == "rule":
            lines.append(("rule", "Asks for a rule change: the model had followed the rule."))
        return lines

    def summary(self, results: Sequence[Result]) -> JsonObject:
        domains: dict[str, list[Result]] = {}
        for result in results:
            domains.setdefault(result.case.domain or "", []).append(result)
        calls = {result.fixture: result for result in results}.values()
        return {
            "ok": not any(map(self.blocks, results)),
            **self._figures(results),
            "calls": sum(len(result.trials) for result in calls),
            "failed_calls": sum(result.count(ERROR) for result in calls),
            "domains": {name: self._figures(domains[name]) for name in sorted(domains)},
            "results": [self._entry(result) for result in results],
        }

    def _figures(self, results: Sequence[Result]) -> dict[str, int]:
        outcomes = Counter(result.outcome for result in results)
        figures = {
            "cases": len(results),
            "passed": outcomes[PASSED],
            "failed": outcomes[FAILED] + outcomes[INVALID],
            "errors": outcomes[ERROR],
            "invalid": outcomes[INVALID],
            "unstable": sum(result.unstable for result in results),
        }
        if self.baseline is not None:
            changes = Counter(map(self.change, results))
            figures["regressions"] = changes[REGRESSION]
            figures |= {name: changes[name] for name in (KNOWN, NEW, FIXED)}
        return figures

    def _entry(self, result: Result) -> JsonObject:
        case = result.case
        return {
            "id": case.id,
            "feature": case.feature,
            "domain": case.domain,
            "fixture": result.fixture,
            "title": case.title,
            "outcome": result.outcome,
            "change": self.change(result),
            "blocks": self.blocks(result),
            "samples": [trial.outcome for trial in result.trials],
            "unstable": result.unstable,
            "misses": [miss._asdict() for miss in result.failed_checks],
            "note": case.note,
            "shape": case.shape,
            "older_rule": self.older_rule(case),
            "rule_change": case.fault == "rule",
        }
