"""The gate: telling a regression from a model's noise, and explaining each failure.

A case is a regression if its pass rate has fallen by more than two thirds. One failed call cannot show that,
so the case is called again, up to five calls in all. A smaller fall in many cases shows only in the total,
which is tested once. `tests/benchmarks/bench_noise.py` measures how often each of the two is wrong.
"""

import math
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Final, Literal

from demur.domain.case import Case
from demur.replay.baseline import Accepted, Baseline
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, CaseOutcome, CaseResult

Change = Literal["regression", "known", "new", "fixed"]
REGRESSION: Final = "regression"  # worse than in the baseline, and not by chance
KNOWN: Final = "known"  # failing, as it did in the baseline
NEW: Final = "new"  # not in the baseline
FIXED: Final = "fixed"  # passing, which it did not in the baseline

CALLS_TO_SETTLE: Final = 5
_FALL = 2 / 3
_DEVIATIONS = 2.5  # chance exceeds so many standard deviations in less than one run in a hundred

_ThenAndNow = tuple[Accepted, Sequence[CaseOutcome]]  # a case's standard, and its outcomes in this run


@dataclass(frozen=True)
class Gate:
    """The settings that decide whether a replay passes."""

    baseline: Baseline | None
    fail_new: bool = False
    samples: int = 1  # the calls that every input gets

    def accepted(self, case: Case) -> Accepted | None:
        """Return the case's entry in the baseline, if it has one."""
        return (self.baseline or {}).get(case.id)

    def standard(self, case: Case) -> Accepted | None:
        """Return what a case is held to. A pin passed when it was made, so it needs no entry."""
        accepted = self.accepted(case)
        if accepted is None and self.baseline is not None and (case.is_pin or self.fail_new):
            return Accepted(PASSED)
        return accepted

    def is_in_doubt(self, result: CaseResult) -> bool:
        """Return whether the case has failed, and further calls would decide if that blocks the gate."""
        calls_left = CALLS_TO_SETTLE - len(result.samples)
        standard = self.standard(result.case)
        if standard is None or calls_left <= 0 or result.count(ERROR):
            return False
        if result.count(PASSED) == len(result.samples):
            return False
        worst: CaseOutcome = INVALID if result.count(INVALID) else FAILED
        best: CaseOutcome = PASSED
        at_worst = _has_fallen(standard, result.outcomes + [worst] * calls_left)
        at_best = _has_fallen(standard, result.outcomes + [best] * calls_left)
        return at_worst != at_best

    def blocks(self, result: CaseResult) -> bool:
        """Return whether a result fails the gate."""
        if result.outcome == PASSED:
            return False
        if result.outcome == ERROR or self.baseline is None:
            return True
        standard = self.standard(result.case)
        return standard is not None and _has_fallen(standard, result.outcomes)

    def change(self, result: CaseResult) -> Change | None:
        """Say how a result differs from the baseline. None means not at all, or not as far as can be told."""
        if self.baseline is None:
            return None
        accepted = self.accepted(result.case)
        if accepted is None:
            return NEW
        if result.outcome == ERROR:
            return None
        if self.blocks(result):
            return REGRESSION
        if accepted.outcome == PASSED:
            return None
        if result.outcome != PASSED:
            return KNOWN
        is_maybe_luck = accepted.passes and len(result.samples) == 1
        return None if is_maybe_luck else FIXED

    def is_unstable(self, result: CaseResult) -> bool:
        """Return whether the case's calls differ, or differed so much in the baseline that it is no guard."""
        accepted = self.accepted(result.case)
        if accepted and len(result.samples) == 1 and 0 < accepted.pass_rate <= _FALL:
            return True
        return result.is_mixed

    def find_drop(self, results: Iterable[CaseResult]) -> str | None:
        """Return a sentence if the cases that do not block the gate by themselves fail too often in all.

        Only the calls that every input got are counted, since the others were made because of a failure.
        """
        failed = 0
        expected = 0.0
        by_input: dict[str, list[_ThenAndNow]] = defaultdict(list)
        for result in results:
            standard = self.standard(result.case)
            if standard is not None and not self.blocks(result):
                outcomes = result.outcomes[: self.samples]
                failed += len(outcomes) - outcomes.count(PASSED)
                expected += len(outcomes) * (1 - standard.pass_rate)
                by_input[result.fixture].append((standard, outcomes))
        if not _is_beyond_chance(by_input.values()):
            return None
        return (
            f"The feature has become less reliable: the cases failed {failed:,} times before any was "
            f"called again, where about {expected:,.0f} would be usual."
        )

    def why_tolerated(self, result: CaseResult) -> str:
        """Say why a failure does not block the gate."""
        reasons: dict[Change | None, str] = {KNOWN: "known failure", NEW: "new case"}
        return reasons.get(self.change(result), "unstable")

    def explain(self, result: CaseResult) -> list[tuple[str, str]]:
        """Explain a failure in labelled lines. The terminal, JUnit XML, Markdown and pytest all show them."""
        case = result.case
        lines = list(_failed_check_lines(result))
        if result.count(FAILED):
            reasons = {"old": case.recorded_reason, "new": result.failure.reason}
            lines += [("reason", f"{when}: {reason}") for when, reason in reasons.items() if reason]
        if len(result.samples) > 1 or self.is_unstable(result):
            lines.append(("calls", self.describe_calls(result)))
        if case.note:
            lines.append(("note", case.note))
        if case.is_pin:
            lines.append(("pin", str(case.shape)))
        if case.fault == "rule":
            lines.append(("rule", "Asks for a rule change: the model had followed the rule."))
        return lines

    def describe_calls(self, result: CaseResult) -> str:
        """Say how many of a case's calls passed, now and in the baseline."""
        text = f"passed {result.count(PASSED)} of {len(result.samples)}"
        if result.count(ERROR):
            text += f", {result.count(ERROR)} with an error"
        accepted = self.accepted(result.case)
        if accepted and accepted.calls:
            text += f", and {accepted.passes} of {accepted.calls} in the baseline"
        return text


def _has_fallen(standard: Accepted, outcomes: Sequence[CaseOutcome]) -> bool:
    """Return whether one case's outcomes are worse than its standard, by more than noise."""
    # Without this, a function that returned nothing but rubbish would pass a file of known failures.
    if standard.outcome != INVALID and outcomes.count(INVALID) / len(outcomes) > _FALL:
        return True
    if standard.pass_rate - outcomes.count(PASSED) / len(outcomes) > _FALL:
        return True
    # With many samples, a smaller fall can be told from noise too.
    return len(outcomes) > CALLS_TO_SETTLE and _is_beyond_chance([[(standard, outcomes)]])


def _is_beyond_chance(inputs: Iterable[Sequence[_ThenAndNow]]) -> bool:
    """Apply the Mantel-Haenszel test, with its correction of a half, to the cases of some inputs.

    If nothing has changed, a case's failure is as likely to be any of its calls, then or now. One bad call
    can fail every case on its input, so their deviations add up, and not just their variances.
    """
    excess = 0.0  # the failures in this run, beyond its share of them
    variance = 0.0
    for cases in inputs:
        deviation = 0.0
        for standard, outcomes in cases:
            _, old_passes, old_calls = standard.or_assumed()
            calls = old_calls + len(outcomes)
            pass_rate = (old_passes + outcomes.count(PASSED)) / calls
            excess += pass_rate * len(outcomes) - outcomes.count(PASSED)
            deviation += math.sqrt(pass_rate * (1 - pass_rate) * old_calls * len(outcomes) / (calls - 1))
        variance += deviation**2
    return excess - 0.5 > _DEVIATIONS * math.sqrt(variance)


def _failed_check_lines(result: CaseResult) -> Iterator[tuple[str, str]]:
    failures = result.failure.failed_checks
    named_item = None
    for failure in failures:
        if failure.item not in (None, named_item):
            yield "item", f"{failure.title} [{failure.item}]"
        named_item = failure.item
        yield "expected", failure.expected
        # An error or an invalid output fails every check for one reason, which is given once, at the end.
        if result.failure.outcome == FAILED or failure is failures[-1]:
            yield "got", failure.got


def under_another_rule(
    cases: Sequence[Case], digests: Mapping[str, str], stated_version: int = 0
) -> set[str]:
    """Find the ids of the cases that were judged, or last reaffirmed, under another rule than today's.

    Today's rule is the stated version, if no case is so new. Failing that, it is the text that the function
    carries, whose digest is given by feature, or else the newest rule that the cases name.
    """
    newest = {case.feature: case for case in sorted(cases, key=_judged_version)}

    def differs(case: Case) -> bool:
        latest = newest[case.feature]
        digest = digests.get(case.feature, latest.line.get("rule_digest"))
        # Two versions share a text if only something else has changed, so the texts decide where they can.
        if digest and "rule_digest" in case.line and stated_version <= _judged_version(latest):
            return bool(case.line["rule_digest"] != digest)
        return 0 < _judged_version(case) < max(stated_version, _judged_version(latest))

    return {case.id for case in cases if differs(case)}


def advice_on_rule(failures: int, feature: str) -> str:
    """Say in one line that some failures may no longer hold, and end with the command that lists them."""
    return (
        f"{failures:,} of the failures {'was' if failures == 1 else 'were'} judged under another rule. "
        "If you changed the rule on purpose, call your function once, and then review those answers: "
        + shlex.join(["demur", "review", feature or "FEATURE", "--rule-changed"])
    )


def _judged_version(case: Case) -> int:
    return case.line.get("reaffirmed_version") or case.rule_version or 0
