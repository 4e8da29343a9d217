"""Reads rows that are already decisions in Demur's own form.

They are validated as the API validates a request, so that a bad file is refused before any of it is written.
"""

from collections.abc import Iterator

from demur import schemas
from demur.domain import limits
from demur.domain.answers import DEFERRED, IMPORT, accept_answer, answer_from
from demur.domain.decision import FrozenDecision, freeze, validate_decision
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import Json, JsonObject
from demur.domain.requests import AnswerRequest, DecisionRequest
from demur_cli.importing.findings import ColumnsError, Findings, ValueCounts, quote_all
from demur_cli.importing.mapping import TABLE_ADVICE
from demur_cli.importing.paths import values_by_path
from demur_cli.importing.rows import FEW_NAMES, Row, is_decision
from demur_cli.importing.staging import LoggedDecision

REQUIRED_FIELDS = ("input", "output")

# A decision without an id gets a hash of its fields in this order, so the order can never change.
_OPTIONAL_FIELDS = ("domain", "subject", "model", "attempts", "version", "at", "meta")
_KNOWN_FIELDS = {"id", *_OPTIONAL_FIELDS, *REQUIRED_FIELDS}
_NAMES_THAT_MAY_BE_NUMBERS = ("domain", "subject")
_MAY_BE_WHOLE_NUMBERS = ("attempts", "version", *_NAMES_THAT_MAY_BE_NUMBERS)


class NotALogError(InputError):
    """The whole file is something else, which no flag would turn into a log."""


class NativeReader:
    """Makes one decision from each row."""

    def __init__(self, feature: FeatureDefinition, findings: Findings) -> None:
        self._feature = feature
        self._findings = findings
        self._unknown_fields = ValueCounts()
        self._is_first_row = True

    def read(self, row: Row) -> LoggedDecision:
        """Return the row's decision, or raise an InputError that says what the store would refuse."""
        if self._is_first_row:
            _require_native(row.fields)
            self._is_first_row = False
        fields = _known_fields(row.fields)
        id = row.fields.get("id")
        if id is None:
            id = row.key
        request = schemas.read(DecisionRequest, {"id": id, **fields})
        validate_decision(request)
        for name in _NAMES_THAT_MAY_BE_NUMBERS:
            if name in fields:
                fields[name] = str(fields[name])
        decision = LoggedDecision(row.position, request["id"], fields)
        unknown_fields = row.fields.keys() - _KNOWN_FIELDS
        if _are_answers(row.fields.get("answers")):
            unknown_fields.discard("answers")
            if row.fields.get("answers"):
                decision.feedback["answers"] = self._answers(row.fields["answers"], request)
        for name in unknown_fields:
            self._unknown_fields.add(name, row.position)
        return decision

    def finish(self) -> Iterator[LoggedDecision]:
        """Note the fields that were left out. No decision is ever held back, so none is yielded."""
        names = sorted(self._unknown_fields.counts)
        if names:
            self._findings.notes.append(f"A decision has no field {quote_all(names)}, so that was left out.")
        yield from ()

    def _answers(self, entries: list[JsonObject], request: DecisionRequest) -> list[JsonObject]:
        """Validate a decision's answers as the store will, and return the explicit ones."""
        decision = freeze(request, self._feature, version=1, max_bytes=limits.decision_bytes())
        answers: dict[tuple[str, str | None], JsonObject] = {}
        for index, entry in enumerate(entries):
            try:
                answer = self._answer(entry, decision)
            except InputError as error:
                raise InputError(f"answers[{index}]: {error}") from None
            if answer["answer"] == DEFERRED:
                continue
            if answers.setdefault((answer["item"], answer.get("reviewer")), answer) != answer:
                raise InputError(f'answers[{index}]: its item has another answer. Give each its "reviewer".')
        return list(answers.values())

    def _answer(self, entry: JsonObject, decision: FrozenDecision) -> JsonObject:
        request = schemas.read(AnswerRequest, {**entry, "decision": decision.id})
        if request.get("ruling"):
            raise InputError.at("ruling", "cannot be imported. Settle the contest in the review.")
        given = answer_from(request, IMPORT)
        answer: JsonObject = {"item": request["item"], "answer": given.answer, "source": IMPORT}
        if decision.parsed.status != "ok":
            return answer  # it will be counted as unusable
        accepted = accept_answer(given, decision, request["item"], self._feature.spec)
        details = {
            "checks": list(accepted.checks),
            "fault": accepted.fault,
            "note": accepted.note,
            "reviewer": request.get("reviewer"),
        }
        return answer | {name: value for name, value in details.items() if value}


def _are_answers(value: Json) -> bool:
    """Return whether a row's `answers` are Demur's. A log may use that name for something of its own."""
    if not value:
        return True
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        return False
    return any("item" in entry for entry in value)


def _require_native(first_row: JsonObject) -> None:
    """Refuse a file whose first row is no decision, and say what to do with it instead."""
    if "checks" in first_row or "withdraws" in first_row:
        raise NotALogError("this is a case file, not a log of decisions. Replay it with: demur check FILE")
    if not is_decision(first_row):
        raise ColumnsError(
            "this is not a decision, which has input.items and output. "
            f"It has {quote_all(values_by_path(first_row), FEW_NAMES)}. {TABLE_ADVICE}"
        )


def _known_fields(row: JsonObject) -> JsonObject:
    """Return a row's fields without its id, the optional ones that are null, and the unknown ones."""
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
    return {**fields, "input": row.get("input"), "output": row["output"]}
