"""The gate: which results block it, and how each failure is explained."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from demur.domain.case import Case
from demur.files.case_set import newest_cases
from demur.replay.baseline import KNOWN, NEW, REGRESSION, Baseline, BaselineChange, change_from
from demur.replay.results import ERROR, INVALID, PASSED, CaseResult


class LabelledLine(NamedTuple):
    """One line of an explanation, such as `expected` and `comment`."""

    label: str
    text: str


def current_rule_versions(cases: Iterable[Case], stated: int | None = None) -> dict[str, int]:
    """Return each feature's rule version: the one stated, or else the newest that its cases name."""
    return {feature: stated or case.rule_version or 0 for feature, case in newest_cases(cases).items()}


@dataclass(frozen=True)
class Gate:
    """The settings that decide whether a replay passes."""

    baseline: Baseline | None
    rule_versions: Mapping[str, int]  # each feature's current one
    fail_new: bool = False

    def change(self, result: CaseResult) -> BaselineChange | None:
        """Say how a result differs from the baseline, if there is one."""
        if self.baseline is None:
            return None
        return change_from(self.baseline, result)

    def blocks(self, result: CaseResult) -> bool:
        """Return whether a result fails the gate."""
        if result.outcome == PASSED:
            return False
        if result.outcome == ERROR or self.baseline is None:
            return True
        change = self.change(result)
        return change == REGRESSION or (change == NEW and self.fail_new)

    def why_tolerated(self, result: CaseResult) -> str:
        """Say why a failure does not block the gate."""
        if self.change(result) == KNOWN:
            return "known failure"
        return "new case"

    def has_older_rule(self, case: Case) -> bool:
        """Return whether a case was made under an older rule than its feature has now."""
        return case.rule_version is not None and case.rule_version < self.rule_versions.get(case.feature, 0)

    def explain(self, result: CaseResult) -> list[LabelledLine]:
        """Explain a failure. The terminal, JUnit XML and pytest all show these same lines."""
        return _failed_check_lines(result) + _sample_lines(result) + self._case_lines(result.case)

    def _case_lines(self, case: Case) -> list[LabelledLine]:
        """List what the reader of a failure should know about the case itself."""
        lines = []
        if case.note:
            lines.append(LabelledLine("note", case.note))
        if case.is_pin:
            lines.append(LabelledLine("pin", str(case.shape)))
        if self.has_older_rule(case):
            versions = f"version {case.rule_version}, now {self.rule_versions[case.feature]}"
            lines.append(
                LabelledLine("rule", f"Judged under an older rule ({versions}). Does it still hold?")
            )
        if case.fault == "rule":
            lines.append(LabelledLine("rule", "Asks for a rule change: the model had followed the rule."))
        return lines


def _failed_check_lines(result: CaseResult) -> list[LabelledLine]:
    failures = result.failed_checks
    # An error or an invalid output fails every check for the same reason, which is given once, at the end.
    has_one_cause = result.outcome in (ERROR, INVALID)
    lines = []
    named_item = None
    for number, failure in enumerate(failures, 1):
        if failure.item not in (None, named_item):
            name = str(failure.item)
            if failure.title != failure.item:
                name = f"{failure.title} [{failure.item}]"
            lines.append(LabelledLine("item", name))
        named_item = failure.item
        lines.append(LabelledLine("expected", failure.expected))
        if not has_one_cause or number == len(failures):
            lines.append(LabelledLine("got", failure.got))
    return lines


def _sample_lines(result: CaseResult) -> list[LabelledLine]:
    if len(result.samples) == 1:
        return []
    text = f"passed {result.count(PASSED)} of {len(result.samples)}"
    if result.count(ERROR):
        text += f", {result.count(ERROR)} with an error"
    return [LabelledLine("samples", text)]
