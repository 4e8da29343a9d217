"""The gate: which results block it, and how each failure is explained."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from demur.domain.case import Case
from demur.replay.baseline import KNOWN, NEW, REGRESSION, Baseline, BaselineChange, change_from
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, CaseResult, recorded_reason


class LabelledLine(NamedTuple):
    """One line of an explanation, such as `expected` and `comment`."""

    label: str
    text: str


class Rule(NamedTuple):
    """What a case file tells of one version of a feature's rule."""

    version: int
    digest: str | None = None  # of its text, which two versions share if only something else has changed


def judged_under(case: Case) -> Rule | None:
    """Return the rule under which a case was judged, or last reaffirmed, if its line says."""
    if case.rule_version is None:
        return None
    return Rule(case.line.get("reaffirmed_version") or case.rule_version, case.line.get("rule_digest"))


def current_rules(cases: Iterable[Case], stated_version: int | None = None) -> dict[str, Rule]:
    """Return each feature's rule: the version that is stated, or else the newest that its cases name."""
    rules: dict[str, Rule] = {}
    for case in cases:
        rule = judged_under(case)
        if rule is not None and rule.version >= rules.get(case.feature, rule).version:
            rules[case.feature] = rule
    for feature, rule in rules.items():
        if stated_version is not None and stated_version != rule.version:
            rules[feature] = Rule(stated_version)
    return rules


@dataclass(frozen=True)
class Gate:
    """The settings that decide whether a replay passes."""

    baseline: Baseline | None
    rules: Mapping[str, Rule]  # each feature's current one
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
        """Return whether a case's rule has changed since it was judged, as far as the file can tell."""
        old = judged_under(case)
        if old is None:
            return False
        current = self.rules.get(case.feature, old)
        has_same_text = old.digest is not None and old.digest == current.digest
        return old.version < current.version and not has_same_text

    def explain(self, result: CaseResult) -> list[LabelledLine]:
        """Explain a failure. The terminal, JUnit XML, Markdown and pytest all show these same lines."""
        return [
            *_failed_check_lines(result),
            *_reason_lines(result),
            *_sample_lines(result),
            *self._case_lines(result.case),
        ]

    def _case_lines(self, case: Case) -> list[LabelledLine]:
        """List what the reader of a failure should know about the case itself."""
        lines = []
        if case.note:
            lines.append(LabelledLine("note", case.note))
        if case.is_pin:
            lines.append(LabelledLine("pin", str(case.shape)))
        older_rule = judged_under(case) if self.has_older_rule(case) else None
        if older_rule:
            versions = f"version {older_rule.version}, now {self.rules[case.feature].version}"
            lines.append(
                LabelledLine("rule", f"Judged under an older rule ({versions}). Does it still hold?")
            )
        if case.fault == "rule":
            lines.append(LabelledLine("rule", "Asks for a rule change: the model had followed the rule."))
        if older_rule and case.feature:
            command = shlex.join(["demur", "review", case.feature, "--case", case.id])
            lines.append(LabelledLine("review", f"To reaffirm or withdraw it: {command}"))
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


def _reason_lines(result: CaseResult) -> list[LabelledLine]:
    """Give the model's reason in the recorded output, and its reason now, where it gave them."""
    if not result.count(FAILED):
        return []
    lines = []
    old_reason = recorded_reason(result.case)
    if old_reason:
        lines.append(LabelledLine("reason", f"old: {old_reason}"))
    if result.reason:
        lines.append(LabelledLine("reason", f"new: {result.reason}"))
    return lines


def _sample_lines(result: CaseResult) -> list[LabelledLine]:
    if len(result.samples) == 1:
        return []
    text = f"passed {result.count(PASSED)} of {len(result.samples)}"
    if result.count(ERROR):
        text += f", {result.count(ERROR)} with an error"
    return [LabelledLine("samples", text)]
