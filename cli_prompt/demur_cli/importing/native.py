"""Decisions that a log already holds in Demur's own form."""

from datetime import UTC, datetime

from demur.domain import jsontext, limits
from demur.domain.errors import FieldError, InputError
from demur.domain.inputs import as_id, id_error, validate_input
from demur.domain.jsontext import Json, JsonObject, ObjectWithRepeatedKey, quote
from demur_cli.importing.columns import Row, listing, paths_in
from demur_cli.importing.findings import Findings, Sample
from demur_cli.importing.staging import Entry, Staging

REQUIRED = ("input", "output")
TABLE_ADVICE = (
    "To import it as a table, say what the model saw and said: --input COLUMN,COLUMN --verdict COLUMN."
)

_NUMBERED = ("domain", "subject")  # names that a product may hold as numbers
_NAMES = (*_NUMBERED, "model")
_COUNTS = ("attempts", "version")
_MOST_COUNT = 1_000_000
_FIELDS = (*_NAMES, *_COUNTS, "at", "meta", *REQUIRED)


class NotNativeError(InputError):
    """The whole file is something else, so its other rows would only repeat the message."""


class Native:
    def __init__(self, staging: Staging, findings: Findings) -> None:
        self._staging, self._findings = staging, findings
        self._unknown = Sample()
        self._begun = False

    def add(self, row: Row) -> None:
        fields = row.fields
        if not self._begun:
            _check_is_native(fields)
            self._begun = True
        if isinstance(fields, ObjectWithRepeatedKey):
            raise InputError("this decision names a field twice. Give each once.")
        decision = {name: fields[name] for name in _FIELDS if fields.get(name) is not None}
        if "output" not in fields:
            raise InputError.at("output", 'is missing. Give what the model returned, or {"error": "…"}.')
        decision["output"] = fields["output"]
        for name in (*_COUNTS, *_NUMBERED):
            # A data frame turns whole numbers into floats as soon as one of them is missing.
            if isinstance(number := decision.get(name), float) and number.is_integer():
                decision[name] = int(number)
        decision |= {name: str(decision[name]) for name in _NUMBERED if type(decision.get(name)) is int}
        validate_input(decision.get("input"))
        id = row.key if fields.get("id") is None else fields["id"]
        if errors := _faults(decision, id):
            raise InputError.naming(errors)
        for name in fields.keys() - _FIELDS - {"id"}:
            self._unknown.add(name, row.line)
        self._staging.add(Entry(row.line, decision), as_id(id))

    def finish(self) -> None:
        if names := sorted(self._unknown.counts):
            self._findings.notes.append(f"A decision has no field {listing(names)}, so that was left out.")


def _check_is_native(fields: JsonObject) -> None:
    """Judge by its first row whether a log was meant as a table, so as to say which flags it needs."""
    if "checks" in fields or "withdraws" in fields:
        raise NotNativeError("this is a case file, not a log of decisions. Replay it with: demur check FILE")
    if not (isinstance(fields.get("input"), dict) and "items" in fields["input"]):
        raise NotNativeError(
            "this is not a decision, which has input.items and output. "
            f"It has {listing(list(paths_in(fields)))}. {TABLE_ADVICE}"
        )


def name_fault(value: Json) -> str | None:
    """Why a value cannot be a domain, a subject or a model."""
    if not isinstance(value, str) or not value:
        return "must be text that is not empty, or null."
    if len(value) > limits.NAME_CHARS:
        return f"is longer than {limits.NAME_CHARS} characters. Use a shorter name."
    return jsontext.text_error(value)


def _faults(decision: JsonObject, id: Json) -> list[FieldError]:
    """What the store would refuse, found here so that a file is refused before any of it is written."""
    found = {name: name_fault(decision[name]) for name in _NAMES if name in decision}
    if id is not None:
        found["id"] = id_error(id)
    for name in _COUNTS:
        if type(number := decision.get(name, 1)) is not int or not 1 <= number <= _MOST_COUNT:
            found[name] = f"is {quote(number)}. Use a whole number from 1 to {_MOST_COUNT:,}."
    if "at" in decision and not _is_time(decision["at"]):
        found["at"] = f"is {quote(decision['at'])}. Give a time with its zone, such as 2026-12-24T07:00:00Z."
    if not isinstance(decision.get("meta", {}), dict):
        found["meta"] = "must be an object."
    return [
        *(FieldError(name, fault) for name, fault in found.items() if fault),
        *jsontext.find_errors(decision["output"], "output", repeats=True),
        *jsontext.find_errors(decision.get("meta"), "meta"),
    ]


def _is_time(value: Json) -> bool:
    try:
        moment = datetime.fromisoformat(value.upper())
        return bool(moment.tzinfo and moment.astimezone(UTC))
    except (AttributeError, ValueError, OverflowError):
        return False
