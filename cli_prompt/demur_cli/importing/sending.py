"""Sends staged decisions to the store in batches, each followed by its answers, actions and flags."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from demur.client.batching import in_batches
from demur.domain import jsontext, limits
from demur.domain.checks import case_id_of_text, verdict_check
from demur.domain.errors import Problem
from demur.domain.kinds import KINDS
from demur.domain.outputs import Status
from demur.domain.payloads import AnswerResult, RecordResult
from demur_cli.importing.staging import ImportedAnswer, StagedDecision

if TYPE_CHECKING:
    from demur import Feature

# A batch is one transaction, and SQLite has one writer, so small batches let live traffic in between them.
_BATCH_BYTES = limits.MIB
_BATCH_DECISIONS = 250
_MAX_REFUSALS_SHOWN = 5


class LineProblem(NamedTuple):
    """What the store said about one line of the log."""

    line: int
    message: str


@dataclass
class ImportTotals:
    """What the store has acknowledged so far."""

    statuses: Counter[Status] = field(default_factory=Counter)
    repeats: int = 0
    first_problems: dict[Status, LineProblem] = field(default_factory=dict)
    agreed: int = 0
    disagreed: int = 0
    contested: int = 0  # items, whose answers are also counted by what they said
    overruled: int = 0  # by an answer that was not imported
    unusable_labels: int = 0  # on a decision that is not `ok`
    flags: int = 0
    actions: int = 0
    differing_actions: int = 0
    refusal_codes: Counter[str] = field(default_factory=Counter)
    first_refusals: list[LineProblem] = field(default_factory=list)

    def add_refusal(self, line: int, problem: Problem) -> None:
        """Count a decision, answer or action that the store refused."""
        self.refusal_codes[problem["code"]] += 1
        if len(self.first_refusals) < _MAX_REFUSALS_SHOWN:
            self.first_refusals.append(LineProblem(line, problem["detail"]))


def send(
    feature: "Feature",
    decisions: Iterable[StagedDecision],
    totals: ImportTotals,
    on_batch: Callable[[int], None],
) -> None:
    """Send everything. `totals` is updated as replies arrive, so it is right even if the store then fails."""
    batches = in_batches(
        decisions, lambda decision: len(decision.body), max_entries=_BATCH_DECISIONS, max_bytes=_BATCH_BYTES
    )
    for batch in batches:
        answerable = _send_decisions(feature, batch, totals)
        _send_answers(feature, answerable, totals)
        _send_actions(feature, answerable, totals)
        _send_flags(feature, answerable, totals)
        on_batch(len(batch))


def _send_decisions(
    feature: "Feature", batch: list[StagedDecision], totals: ImportTotals
) -> list[StagedDecision]:
    """Record a batch, and return those of its decisions that can take answers and actions."""
    answerable = []
    results = feature.record_encoded([decision.body for decision in batch])
    for decision, result in zip(batch, results, strict=True):
        if "error" in result:
            # Its labels are dropped too, or they would land on whichever decision holds its id.
            totals.add_refusal(decision.line, result["error"])
            continue
        _count_decision(decision, result, totals)
        if result["status"] == "ok":
            answerable.append(decision)
    return answerable


def _count_decision(decision: StagedDecision, result: RecordResult, totals: ImportTotals) -> None:
    status = result["status"]
    totals.statuses[status] += 1
    if result["repeat"]:
        totals.repeats += 1
    if status != "ok":
        message = result["problems"][0] if result["problems"] else ""
        totals.first_problems.setdefault(status, LineProblem(decision.line, message))
        totals.unusable_labels += len(decision.answers) + len(decision.actions) + len(decision.flags)


def _send_answers(feature: "Feature", decisions: list[StagedDecision], totals: ImportTotals) -> None:
    sources, requests = [], []
    for decision in decisions:
        for answer in decision.answers:
            sources.append((decision, answer))
            requests.append({"decision": decision.id, **answer, "source": "import"})
    contested_items = set()
    for (decision, answer), result in zip(sources, feature.answer_many(requests), strict=True):
        if "error" in result:
            totals.add_refusal(decision.line, result["error"])
            continue
        if not _now_stands(feature.name, decision, answer, result):
            totals.overruled += 1
        elif answer["answer"] == "agreed":
            totals.agreed += 1
        else:
            totals.disagreed += 1
        if result["contested"]:
            contested_items.add((decision.id, answer["item"]))
    totals.contested += len(contested_items)


def _now_stands(feature: str, decision: StagedDecision, answer: ImportedAnswer, result: AnswerResult) -> bool:
    """Return whether the store holds this very answer, and not one that the reviewer gave in a review."""
    if result["answer"] != answer["answer"]:
        return False
    if answer["answer"] != "disagreed" or result["case"] is None:
        return True
    # Only the id of its case tells one disagreement from another.
    input_text = _input_text(decision.body)
    if "checks" in answer:
        return result["case"] == case_id_of_text(feature, input_text, answer["checks"])
    # The reply does not give the decision's kind, which the id depends on, so each kind is tried.
    for kind in KINDS:
        check = verdict_check(kind, answer["item"], answer["expected"])
        if result["case"] == case_id_of_text(feature, input_text, [check]):
            return True
    return False


@lru_cache(maxsize=1)  # a decision's answers come one after another
def _input_text(body: bytes) -> str:
    return jsontext.dumps(jsontext.loads(body)["input"])


def _send_actions(feature: "Feature", decisions: list[StagedDecision], totals: ImportTotals) -> None:
    lines, requests = [], []
    for decision in decisions:
        for action in decision.actions:
            lines.append(decision.line)
            requests.append({"decision": decision.id, **action})
    for line, result in zip(lines, feature.acted_many(requests), strict=True):
        if "error" in result:
            totals.add_refusal(line, result["error"])
            continue
        totals.actions += 1
        if result["differs"]:
            totals.differing_actions += 1


def _send_flags(feature: "Feature", decisions: list[StagedDecision], totals: ImportTotals) -> None:
    lines, requests = [], []
    for decision in decisions:
        for flag in decision.flags:
            lines.append(decision.line)
            requests.append({"decision": decision.id, "because": "flagged", **flag})
    for line, result in zip(lines, feature.mark_many(requests), strict=True):
        if "error" in result:
            totals.add_refusal(line, result["error"])
        else:
            totals.flags += 1
