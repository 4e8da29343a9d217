"""Reads rows that are already decisions in Demur's own form.

They are validated as the API validates a request, so that a bad file is refused before any of it is written.
"""

from demur import schemas
from demur.domain import limits
from demur.domain.answers import DEFERRED, IMPORT, accept_answer, answer_from
from demur.domain.decision import FrozenDecision, freeze, validate_decision
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.requests import AnswerRequest, DecisionRequest
from demur_cli.importing.findings import ColumnsError, Findings
from demur_cli.importing.rows import Row, is_decision
from demur_cli.importing.staging import Feedback, Staging

# A decision without an id gets a hash of its fields in this order, so the order can never change.
_OPTIONAL_FIELDS = ("domain", "subject", "model", "attempts", "version", "at", "meta")
_NAMES_THAT_MAY_BE_NUMBERS = ("domain", "subject")
_MAY_BE_WHOLE_NUMBERS = ("attempts", "version", *_NAMES_THAT_MAY_BE_NUMBERS)


def stage_decision(feature: FeatureDefinition, staging: Staging, findings: Findings, row: Row) -> None:
    """Stage a row's decision, or raise an InputError that says what the store would refuse."""
    fields = _known_fields(row.fields)
    id = row.fields.get("id")
    request = schemas.read(DecisionRequest, {"id": row.key if id is None else id, **fields})
    validate_decision(request)
    for name in fields.keys() & _NAMES_THAT_MAY_BE_NUMBERS:
        fields[name] = str(fields[name])
    feedback: Feedback = {}
    for name, value in row.fields.items():
        if name == "answers" and _are_answers(value):
            frozen = freeze(request, feature, version=1, max_bytes=limits.decision_bytes())
            feedback["answers"] = _explicit_answers(value, frozen)
        elif name not in fields and name != "id" and value not in (None, []):
            findings.note(f"A decision has no field {quote(name)}, so that was left out.")
    staging.add(row.position, request["id"], fields, feedback)


def _known_fields(row: JsonObject) -> JsonObject:
    """Return a row's fields without its id, the optional ones that are null, and the unknown ones."""
    if "output" not in row and ("checks" in row or "withdraws" in row):
        raise InputError("this is a case file, not a log of decisions. Replay it with: demur check FILE")
    if not is_decision(row):
        raise ColumnsError("this is not a decision, which has input.items. For a table, give --input COLUMN.")
    if "output" not in row:
        raise InputError.at("output", 'is missing. Give what the model returned, or {"error": "…"}.')
    fields = {}
    for name in _OPTIONAL_FIELDS:
        value = row.get(name)
        # A data frame turns a column of whole numbers into floats as soon as one of them is missing.
        if name in _MAY_BE_WHOLE_NUMBERS and isinstance(value, float) and value.is_integer():
            value = int(value)
        if value is not None:
            fields[name] = value
    return {**fields, "input": row["input"], "output": row["output"]}


def _are_answers(value: Json) -> bool:
    """Return whether a row's `answers` are Demur's. A log may use that name for something of its own."""
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        return False
    return any("item" in entry for entry in value)


def _explicit_answers(entries: list[JsonObject], decision: FrozenDecision) -> list[JsonObject]:
    """Validate a decision's answers as the store will, and return those that assert something."""
    answers: dict[tuple[str, str | None], JsonObject] = {}
    for index, entry in enumerate(entries):
        try:
            answer = _answer(entry, decision)
        except InputError as error:
            raise InputError(f"answers[{index}]: {error}") from None
        if answer["answer"] == DEFERRED:
            continue
        if answers.setdefault((answer["item"], answer.get("reviewer")), answer) != answer:
            raise InputError(f'answers[{index}]: its item has another answer. Give each its "reviewer".')
    return list(answers.values())


def _answer(entry: JsonObject, decision: FrozenDecision) -> JsonObject:
    request = schemas.read(AnswerRequest, {**entry, "decision": decision.id})
    if request.get("ruling"):
        raise InputError.at("ruling", "cannot be imported. Make an answer final in the review.")
    given = answer_from(request, IMPORT)
    answer: JsonObject = {"item": request["item"], "answer": given.answer, "source": IMPORT}
    if decision.parsed.status != "ok":
        return answer  # it will be counted as unusable
    given = accept_answer(given, decision, request["item"], decision.definition.spec)
    answer |= {"checks": list(given.checks), "fault": given.fault, "note": given.note}
    answer["reviewer"] = request.get("reviewer")
    return {name: value for name, value in answer.items() if value}
