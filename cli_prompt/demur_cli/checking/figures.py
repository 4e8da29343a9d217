"""Counting a replay's results. `CheckSummary` is what `demur check --json` prints."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from demur.replay.baseline import FIXED, KNOWN, NEW, REGRESSION, BaselineChange
from demur.replay.gate import Gate
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, CaseOutcome, CaseResult, recorded_reason
from demur_cli.checking.guards import Unguarded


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
    change: BaselineChange | None
    blocks: bool
    samples: list[CaseOutcome]
    unstable: bool
    misses: list[dict[str, str | None]]  # the fields of each `FailedCheck`
    old_reason: str | None  # the model's, in the recorded output. Only a failure has the two reasons.
    new_reason: str | None
    note: str | None
    shape: str | None
    older_rule: bool
    rule_change: bool


class CheckSummary(OutcomeCounts):
    """The result of a whole replay."""

    ok: bool
    calls: int
    failed_calls: int
    domains: dict[str, OutcomeCounts]  # the cases that have no domain are under ""
    results: list[CaseResultJson]
    accepted: bool
    unguarded: dict[str, list[str]]  # by feature, the verdicts or fields that no case guards


def summarize(
    gate: Gate, results: Sequence[CaseResult], unguarded: Sequence[Unguarded], *, accepted: bool
) -> CheckSummary:
    """Count the results, in all and for each domain."""
    by_domain: dict[str, list[CaseResult]] = defaultdict(list)
    one_per_input: dict[str, CaseResult] = {}  # the cases on an input share its calls
    for result in results:
        by_domain[result.case.domain or ""].append(result)
        one_per_input[result.fixture] = result
    return {
        "ok": not any(gate.blocks(result) for result in results),
        **_count_outcomes(gate, results),
        "calls": sum(len(result.samples) for result in one_per_input.values()),
        "failed_calls": sum(result.count(ERROR) for result in one_per_input.values()),
        "domains": {domain: _count_outcomes(gate, by_domain[domain]) for domain in sorted(by_domain)},
        "results": [_result_json(gate, result) for result in results],
        "accepted": accepted,
        "unguarded": {each.feature: each.names for each in unguarded},
    }


def _count_outcomes(gate: Gate, results: Sequence[CaseResult]) -> OutcomeCounts:
    outcomes = Counter(result.outcome for result in results)
    counts: OutcomeCounts = {
        "cases": len(results),
        "passed": outcomes[PASSED],
        "failed": outcomes[FAILED] + outcomes[INVALID],
        "errors": outcomes[ERROR],
        "invalid": outcomes[INVALID],
        "unstable": sum(result.unstable for result in results),
    }
    if gate.baseline is not None:
        changes = Counter(gate.change(result) for result in results)
        counts["regressions"] = changes[REGRESSION]
        counts["known"] = changes[KNOWN]
        counts["new"] = changes[NEW]
        counts["fixed"] = changes[FIXED]
    return counts


def _result_json(gate: Gate, result: CaseResult) -> CaseResultJson:
    case = result.case
    return {
        "id": case.id,
        "feature": case.feature,
        "domain": case.domain,
        "fixture": result.fixture,
        "title": case.title,
        "outcome": result.outcome,
        "change": gate.change(result),
        "blocks": gate.blocks(result),
        "samples": [sample.outcome for sample in result.samples],
        "unstable": result.unstable,
        "misses": [failure._asdict() for failure in result.failed_checks],
        "old_reason": recorded_reason(case) if result.count(FAILED) else None,
        "new_reason": result.reason,
        "note": case.note,
        "shape": case.shape,
        "older_rule": gate.has_older_rule(case),
        "rule_change": case.fault == "rule",
    }
