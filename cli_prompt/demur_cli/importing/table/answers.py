"""Turns people's feedback on an item into answers, actions and flags, by comparing it with the model's."""

from demur.domain.answer_checks import read_checks
from demur.domain.errors import InputError
from demur.domain.fields import FieldSpec
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur_cli.importing.staging import ImportedAnswer, LoggedDecision
from demur_cli.importing.table.groups import ItemRow
from demur_cli.importing.table.labels import Feedback, Label


def attach_behaviour(decision: LoggedDecision, item: str, feedback: Feedback) -> None:
    """Add what people did with an item to its decision. Behaviour only ever becomes an action (law 2)."""
    for label in feedback.labels:
        decision.actions.append({"item": item, "did": str(label.said)})


def attach_judgements(decision: LoggedDecision, item: str, row: ItemRow, spec: OutputSpec) -> None:
    """Add each person's answer to a decision. A label that does not say what is right only flags the item."""
    for label in _one_for_each_person(row):
        answer = _answer(label, item, row.output.said, spec)
        if answer is None:
            attach_flag(decision, item, label.note)
            continue
        if label.person:
            answer["reviewer"] = label.person
        if label.note:
            answer["note"] = label.note
        decision.answers.append(answer)


def attach_flag(decision: LoggedDecision, item: str, note: str | None) -> None:
    """Bring an item to the front of the review, once for each comment."""
    if {"item": item, "note": note} not in decision.flags:
        decision.flags.append({"item": item, "note": note})


def _one_for_each_person(row: ItemRow) -> list[Label]:
    """Drop a person's repeats of a label, and refuse their second, different one."""
    by_person: dict[str | None, Label] = {}
    for label in row.feedback.labels:
        first = by_person.setdefault(label.person, label)
        if (first.said, first.is_correct) != (label.said, label.is_correct):
            raise InputError(
                f"{quote(label.person)} gave two different labels to the item on line {row.line}. Keep one."
            )
    return list(by_person.values())


def _answer(label: Label, item: str, recorded: Json, spec: OutputSpec) -> ImportedAnswer | None:
    """Return a label's answer, or None if it says only "wrong", or says both "right" and "wrong"."""
    said = label.said
    if said is None and label.is_correct:
        return {"item": item, "answer": "agreed"}
    if said is None:
        other_verdicts = [verdict for verdict in spec.verdicts if verdict != recorded]
        if len(other_verdicts) != 1:
            return None
        [said] = other_verdicts
    if isinstance(said, dict):
        answer = _answer_about_fields(item, said, recorded, spec)
    else:
        answer = _answer_about_verdict(item, said, recorded, spec)
    if label.is_correct not in (None, answer["answer"] == "agreed"):
        return None
    return answer


def _answer_about_verdict(item: str, verdict: str, recorded: str, spec: OutputSpec) -> ImportedAnswer:
    if verdict == recorded:
        return {"item": item, "answer": "agreed"}
    if not spec.ordered or recorded not in spec.verdicts:
        return {"item": item, "answer": "disagreed", "expected": verdict}
    # As in the review: to say 2 where the model said 5 is to say "at most 2".
    op = "at_least"
    if spec.verdicts.index(verdict) < spec.verdicts.index(recorded):
        op = "at_most"
    return _disagreement(item, [{"op": op, "is": verdict}], spec)


def _answer_about_fields(item: str, given: JsonObject, recorded: Json, spec: OutputSpec) -> ImportedAnswer:
    if not isinstance(recorded, dict):
        recorded = {}  # the decision is invalid or failed, so its answers will be left unused
    checks = []
    for field in spec.fields:
        if field.name in given:
            checks += _corrections(field, given[field.name], recorded.get(field.name))
    if not checks:
        return {"item": item, "answer": "agreed"}
    return _disagreement(item, checks, spec)


def _corrections(field: FieldSpec, given: Json, recorded: Json) -> list[JsonObject]:
    """Return a check for each way in which a person's value of a field differs from the model's."""
    if not field.many:
        if field.equal(given, recorded):
            return []
        return [{"op": "field", "name": field.name, "is": given}]
    if not isinstance(recorded, list):
        recorded = []
    checks = []
    for op, tags, other_tags in (("has", given, recorded), ("has_not", recorded, given)):
        for tag in tags:
            is_checkable = tag is not None and not (field.choice_error(tag) or field.type_error(tag))
            if is_checkable and not field.contains(other_tags, tag):
                checks.append({"op": op, "name": field.name, "value": tag})
    return checks


def _disagreement(item: str, checks: list[JsonObject], spec: OutputSpec) -> ImportedAnswer:
    # Only checks on an order or on prose need the output in order to be validated.
    return {
        "item": item,
        "answer": "disagreed",
        "checks": read_checks(checks, item, ParsedOutput("ok"), spec),
    }
