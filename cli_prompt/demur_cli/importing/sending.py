"""Sends staged decisions to the store in batches, each followed by its answers, actions and flags."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal

from demur.client.encoding import in_batches
from demur.domain import limits
from demur.domain.errors import Problem
from demur.domain.jsontext import JsonObject
from demur_cli.importing.findings import Findings
from demur_cli.importing.staging import StagedDecision

if TYPE_CHECKING:
    from demur import Feature

# A batch is one transaction, and SQLite has one writer, so small batches let live traffic in between them.
_BATCH_BYTES = limits.MIB
_BATCH_DECISIONS = 250


def send(
    feature: "Feature",
    decisions: Iterable[StagedDecision],
    findings: Findings,
    on_batch: Callable[[int], None],
) -> None:
    """Send everything. Replies are counted as they arrive, in case the store then fails."""
    counts = findings.counts
    batches = in_batches(
        decisions, lambda decision: len(decision.body), max_entries=_BATCH_DECISIONS, max_bytes=_BATCH_BYTES
    )
    for batch in batches:
        usable = _send_decisions(feature, batch, findings)
        contested_items = set()
        for answer, result in _send_feedback(feature.answer_many, "answers", usable, findings):
            if result.get("superseded"):
                counts.overruled += 1
            elif answer["answer"] == "agreed":
                counts.agreed += 1
            else:
                counts.disagreements += 1
            if result["contested"]:
                contested_items.add((answer["decision"], answer["item"]))
        counts.contested += len(contested_items)
        for _, result in _send_feedback(feature.acted_many, "actions", usable, findings):
            counts.actions += 1
            counts.acted_otherwise += result["differs"]
        for _ in _send_feedback(feature.mark_many, "marks", usable, findings):
            counts.flagged += 1
        on_batch(len(batch))


def _send_decisions(
    feature: "Feature", batch: list[StagedDecision], findings: Findings
) -> list[StagedDecision]:
    """Record a batch, and return those of its decisions that can take answers and actions."""
    counts = findings.counts
    usable = []
    results = feature.record_encoded([decision.body for decision in batch])
    for decision, result in zip(batch, results, strict=True):
        if "error" in result:
            # Its labels are dropped too, or they would land on whichever decision holds its id.
            _add_refusal(findings, decision.position, result["error"])
            continue
        counts.decisions += 1
        counts.repeats += result["repeat"]
        counts.new += not result["repeat"]
        counts.statuses[result["status"]] += 1
        if result["status"] == "ok":
            usable.append(decision)
        else:
            problem = "".join(result["problems"][:1])
            findings.first_problems.setdefault(result["status"], f"{decision.position}: {problem}")
            counts.unusable_labels += sum(map(len, decision.feedback.values()))
    return usable


def _send_feedback(
    send_many: Callable[[Any], Iterable[Any]],
    route: Literal["answers", "actions", "marks"],
    decisions: list[StagedDecision],
    findings: Findings,
) -> Iterator[tuple[JsonObject, JsonObject]]:
    """Send the decisions' entries for one route, and yield each that was accepted, with its result."""
    positions, requests = [], []
    for decision in decisions:
        for entry in decision.feedback.get(route, ()):
            positions.append(decision.position)
            requests.append({"decision": decision.id, **entry})
    for position, request, result in zip(positions, requests, send_many(requests), strict=True):
        if "error" in result:
            _add_refusal(findings, position, result["error"])
        else:
            yield request, result


def _add_refusal(findings: Findings, position: str, problem: Problem) -> None:
    findings.counts.refused += 1
    message = problem["detail"]
    if problem["code"] == "conflict":
        message += " If this log is another run of the model, keep its ids apart with --id-prefix."
    if not findings.has_enough_errors:
        findings.add_error(message, position)
