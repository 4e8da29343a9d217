"""Sending a checked log to the store: each batch of decisions, then what people made of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from demur.domain import jsontext, limits
from demur.domain.checks import case_id_of_text, expectation
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import KINDS
from demur_cli.importing.staging import Staged

if TYPE_CHECKING:
    from demur import Feature

# A batch is one transaction, and SQLite has one writer, so a small one lets live traffic in between.
_BATCH_BYTES = limits.MIB
_BATCH_ENTRIES = 250
_EXAMPLES = 5


@dataclass
class Sent:
    statuses: Counter[str] = field(default_factory=Counter)
    repeats: int = 0
    examples: dict[str, tuple[int, str]] = field(default_factory=dict)  # the first problem of each status
    labels: Counter[str] = field(default_factory=Counter)  # by what became of them
    actions: Counter[str] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)  # by the error's code
    refusals: list[tuple[int, str]] = field(default_factory=list)  # the first few, with their lines

    def accepts(self, line: int, result: JsonObject) -> bool:
        if problem := result.get("error"):
            self.refused[problem["code"]] += 1
            if len(self.refusals) < _EXAMPLES:
                self.refusals.append((line, problem["detail"]))
        return not problem


def send(feature: "Feature", entries: Iterable[Staged], sent: Sent, progress: Callable[[int], None]) -> None:
    """`sent` is filled as the store acknowledges, so that it is right if the store fails part of the way."""
    for batch in _batches(entries):
        reviewable = []
        # `record_many` would need the JSON parsed only to write it again, which adds a fifth to the time.
        results = feature._batch("decisions", [entry.body for entry in batch])
        for entry, result in zip(batch, results, strict=True):
            # The labels of a refused decision must not land on whichever decision holds its id.
            if not sent.accepts(entry.line, result):
                continue
            sent.statuses[status := result["status"]] += 1
            sent.repeats += result["repeat"]
            if status == "ok":
                reviewable.append(entry)
            else:
                sent.examples.setdefault(status, (entry.line, "".join(result["problems"][:1])))
                sent.labels["unusable"] += len(entry.answers) + len(entry.actions)
        _send_answers(feature, reviewable, sent)
        _send_actions(feature, reviewable, sent)
        progress(len(batch))


def _send_answers(feature: "Feature", entries: list[Staged], sent: Sent) -> None:
    answers = [{"decision": e.id, **answer, "source": "import"} for e in entries for answer in e.answers]
    results = iter(feature.answer_many(answers))
    for entry in entries:
        for answer, result in zip(entry.answers, results, strict=False):
            if sent.accepts(entry.line, result):
                sent.labels[
                    answer["answer"] if _stands(feature.name, entry, answer, result) else "overruled"
                ] += 1
                sent.labels["contested"] += bool(result["contested"])


def _stands(feature: str, entry: Staged, answer: JsonObject, result: JsonObject) -> bool:
    """Whether the store now holds this very answer. Only its case tells two disagreements apart."""
    if result["answer"] != answer["answer"] or "expected" not in answer or result["case"] is None:
        return bool(result["answer"] == answer["answer"])
    checks = (expectation(kind, answer["item"], answer["expected"]) for kind in KINDS)
    return any(
        result["case"] == case_id_of_text(feature, _input_text(entry.body), [check]) for check in checks
    )


@lru_cache(maxsize=1)
def _input_text(body: bytes) -> str:
    return jsontext.dumps(jsontext.loads(body)["input"])


def _send_actions(feature: "Feature", entries: list[Staged], sent: Sent) -> None:
    actions = [(e.line, {"decision": e.id, **action}) for e in entries for action in e.actions]
    results = feature.acted_many([action for _, action in actions])
    for (line, _), result in zip(actions, results, strict=True):
        if sent.accepts(line, result):
            sent.actions["differ" if result["differs"] else "same"] += 1


def _batches(entries: Iterable[Staged]) -> Iterator[list[Staged]]:
    batch: list[Staged] = []
    size = 0
    for entry in entries:
        if batch and (len(batch) == _BATCH_ENTRIES or size + len(entry.body) > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += len(entry.body)
    if batch:
        yield batch
