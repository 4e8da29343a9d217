"""Reads rows that are already decisions in Demur's own form.

They are validated as the API validates a request, so that a bad file is refused before any of it is written.
"""

from collections.abc import Iterator

from demur.domain.decision import validate_decision
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject, ObjectWithRepeatedKey
from demur.schemas import DecisionSchema
from demur_cli.importing.column_mapping import TABLE_ADVICE
from demur_cli.importing.columns import paths_in
from demur_cli.importing.findings import LogFindings, ValueCounts, quote_all
from demur_cli.importing.rows import Row
from demur_cli.importing.staging import LoggedDecision

REQUIRED_FIELDS = ("input", "output")

# A decision without an id gets a hash of its fields in this order, so the order can never change.
_OPTIONAL_FIELDS = ("domain", "subject", "model", "attempts", "version", "at", "meta")
_KNOWN_FIELDS = {"id", *_OPTIONAL_FIELDS, *REQUIRED_FIELDS}
_NAMES_THAT_MAY_BE_NUMBERS = ("domain", "subject")
_MAY_BE_WHOLE_NUMBERS = ("attempts", "version", *_NAMES_THAT_MAY_BE_NUMBERS)


class NotNativeError(InputError):
    """The whole file is something else, so its other rows would only repeat the message."""


class NativeReader:
    """Makes one decision from each row."""

    def __init__(self, findings: LogFindings) -> None:
        self._findings = findings
        self._schema = DecisionSchema()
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
        request = self._schema.read({"id": id, **fields})
        validate_decision(request)
        for name in _NAMES_THAT_MAY_BE_NUMBERS:
            if name in fields:
                fields[name] = str(fields[name])
        for name in row.fields.keys() - _KNOWN_FIELDS:
            self._unknown_fields.add(name, row.line)
        return LoggedDecision(row.line, request["id"], fields)

    def finish(self) -> Iterator[LoggedDecision]:
        """Note the fields that were left out. No decision is ever held back, so none is yielded."""
        names = sorted(self._unknown_fields.counts)
        if names:
            self._findings.notes.append(f"A decision has no field {quote_all(names)}, so that was left out.")
        yield from ()


def _require_native(first_row: JsonObject) -> None:
    """Refuse a file whose first row is no decision, and say what to do with it instead."""
    if "checks" in first_row or "withdraws" in first_row:
        raise NotNativeError("this is a case file, not a log of decisions. Replay it with: demur check FILE")
    input = first_row.get("input")
    if not isinstance(input, dict) or "items" not in input:
        raise NotNativeError(
            "this is not a decision, which has input.items and output. "
            f"It has {quote_all(list(paths_in(first_row)))}. {TABLE_ADVICE}"
        )


def _known_fields(row: JsonObject) -> JsonObject:
    """Return a row's fields without its id, the optional ones that are null, and the unknown ones."""
    if isinstance(row, ObjectWithRepeatedKey):
        raise InputError("this decision names a field twice. Give each once.")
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
