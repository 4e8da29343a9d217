"""Sends staged decisions to the store in batches, each followed by its answers, actions and flags."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from demur.client.encoding import in_batches
from demur.domain import limits
from demur.domain.errors import Problem
from demur.domain.jsontext import JsonObject
from demur.domain.outputs import Status
from demur_cli.importing.staging import StagedDecision

if TYPE_CHECKING:
    from demur import Feature

# A batch is one transaction, and SQLite has one writer, so small batches let live traffic in between them.
_BATCH_BYTES = limits.MIB
_BATCH_DECISIONS = 250
_MAX_REFUSALS_SHOWN = 5


@dataclass
class Totals:
    """What the store has acknowledged so far."""

    statuses: Counter[Status] = field(default_factory=Counter)
    repeats: int = 0
    first_problems: dict[Status, str] = field(default_factory=dict)  # each after its position
    agreed: int = 0
    disagreements: int = 0
    contested: int = 0  # items, whose answers are also counted by what they said
    overruled: int = 0  # by an answer that was not imported
    unusable_labels: int = 0  # on a decision that is not `ok`
    flagged: int = 0
    actions: int = 0
    acted_otherwise: int = 0
    refusal_codes: Counter[str] = field(default_factory=Counter)
    first_refusals: list[str] = field(default_factory=list)  # each after its position

    def add_refusal(self, position: str, problem: Problem) -> None:
        """Count a decision, answer or action that the store refused."""
        self.refusal_codes[problem["code"]] += 1
        if len(self.first_refusals) < _MAX_REFUSALS_SHOWN:
            self.first_refusals.append(f"{position}: {problem['detail']}")


def send(
    feature: "Feature", decisions: Iterable[StagedDecision], totals: Totals, on_batch: Callable[[int], None]
) -> None:
    """Send everything. `totals` is updated as replies arrive, so it is right even if the store then fails."""
    batches = in_batches(
        decisions, lambda decision: len(decision.body), max_entries=_BATCH_DECISIONS, max_bytes=_BATCH_BYTES
    )
    for batch in batches:
        usable = _send_decisions(feature, batch, totals)
        contested_items = set()
        for answer, result in _send_feedback(feature.answer_many, "answers", usable, totals):
            if result.get("superseded"):
                totals.overruled += 1
            elif answer["answer"] == "agreed":
                totals.agreed += 1
            else:
                totals.disagreements += 1
            if result["contested"]:
                contested_items.add((answer["decision"], answer["item"]))
        totals.contested += len(contested_items)
        for _, result in _send_feedback(feature.acted_many, "actions", usable, totals):
            totals.actions += 1
            totals.acted_otherwise += result["differs"]
        for _ in _send_feedback(feature.mark_many, "marks", usable, totals):
            totals.flagged += 1
        on_batch(len(batch))


def _send_decisions(feature: "Feature", batch: list[StagedDecision], totals: Totals) -> list[StagedDecision]:
    """Record a batch, and return those of its decisions that can take answers and actions."""
    usable = []
    results = feature.record_encoded([decision.body for decision in batch])
    for decision, result in zip(batch, results, strict=True):
        if "error" in result:
            # Its labels are dropped too, or they would land on whichever decision holds its id.
            totals.add_refusal(decision.position, result["error"])
            continue
        totals.statuses[result["status"]] += 1
        totals.repeats += result["repeat"]
        if result["status"] == "ok":
            usable.append(decision)
        else:
            problem = "".join(result["problems"][:1])
            totals.first_problems.setdefault(result["status"], f"{decision.position}: {problem}")
            totals.unusable_labels += sum(map(len, decision.feedback.values()))
    return usable


def _send_feedback(
    send_many: Callable[[Any], Iterable[Any]],
    route: Literal["answers", "actions", "marks"],
    decisions: list[StagedDecision],
    totals: Totals,
) -> Iterator[tuple[JsonObject, JsonObject]]:
    """Send the decisions' entries for one route, and yield each that was accepted, with its result."""
    positions, requests = [], []
    for decision in decisions:
        for entry in decision.feedback.get(route, ()):
            positions.append(decision.position)
            requests.append({"decision": decision.id, **entry})
    for position, request, result in zip(positions, requests, send_many(requests), strict=True):
        if "error" in result:
            totals.add_refusal(position, result["error"])
        else:
            yield request, result
