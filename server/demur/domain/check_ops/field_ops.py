"""The checks on one named field of an item."""

from collections.abc import Sequence

from demur.domain.check_ops.base import Check, Items, Operation
from demur.domain.fields import FieldSpec, value_text
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput

_VALUE_CHARS = 200  # of a value in a message


class _OnField(Operation):
    """The base of the checks that look at the field `name` of one item."""

    kinds = ("fields",)
    item_keys = ("item",)

    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        if not parsed.is_judged(str(check["item"])):
            return "no fields"
        return f"{check['name']} = {quote(_value(check, parsed), _VALUE_CHARS)}"


class Field(_OnField):
    """The field has the value `is`. Null matches a field that is null or absent."""

    own_keys = ("name", "is")

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        field = spec.field(check.get("name"))
        if field is None:
            return _unknown_field_error(check, spec)
        if "is" not in check:
            return 'needs "is": the value that the field should have, or null.'
        message = field.value_error(check["is"])
        if not message and not field.many:
            message = field.type_error(check["is"])
        if message:
            return f"asks that {quote(field.name)} {message}"
        return None

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        if not parsed.is_judged(str(check["item"])):
            return False
        return _field(check, spec).equal(_value(check, parsed), check["is"])

    def expected(self, check: Check, items: Items) -> str:
        return f"{check['name']} = {quote(check['is'], _VALUE_CHARS)}"

    def direction(self, check: Check, recorded: ParsedOutput, spec: OutputSpec) -> str:
        field = _field(check, spec)
        if field.choices is None or field.many:
            return f"{field.name}: another value"
        return f"{field.name}: {value_text(_value(check, recorded))} → {value_text(check['is'])}"

    def is_ruled_out(self, check: Check, others: Sequence[Check], spec: OutputSpec) -> bool:
        field = _field(check, spec)
        for other in _on_same_field(check, others):
            if other["op"] == "field":
                if not field.equal(check["is"], other["is"]):
                    return True
            elif field.contains(check["is"], other["value"]) != (other["op"] == "has"):
                return True
        return False

    def follows_from(self, check: Check, other: Check, spec: OutputSpec) -> bool:
        if other["op"] != "field" or other["name"] != check["name"]:
            return False
        return _field(check, spec).equal(check["is"], other["is"])


class HasOrHasNot(_OnField):
    """The field's list has `value` in it (`has`), or does not (`has_not`)."""

    own_keys = ("name", "value")

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        field = spec.field(check.get("name"))
        if field is None:
            return _unknown_field_error(check, spec)
        if not field.many:
            return f"uses {quote(check['op'])}, but {quote(field.name)} is not a list. Use the op field."
        if check.get("value") is None:
            return 'needs "value": the element to look for.'
        message = field.choice_error(check["value"]) or field.type_error(check["value"])
        if message:
            return f"asks whether {quote(field.name)} {message}"
        return None

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        if not parsed.is_judged(str(check["item"])):
            return False
        is_there = _field(check, spec).contains(_value(check, parsed), check["value"])
        return is_there == (check["op"] == "has")

    def expected(self, check: Check, items: Items) -> str:
        word = "with" if check["op"] == "has" else "without"
        return f"{check['name']} {word} {quote(check['value'], _VALUE_CHARS)}"

    def direction(self, check: Check, recorded: ParsedOutput, spec: OutputSpec) -> str:
        field = _field(check, spec)
        verb = "add" if check["op"] == "has" else "remove"
        if field.choices is None:
            return f"{field.name}: {verb} a value"
        return f"{field.name}: {verb} {value_text(check['value'])}"

    def is_ruled_out(self, check: Check, others: Sequence[Check], spec: OutputSpec) -> bool:
        field = _field(check, spec)
        for other in _on_same_field(check, others):
            is_opposite = {check["op"], other["op"]} == {"has", "has_not"}
            if is_opposite and field.equal_elements(check["value"], other["value"]):
                return True
        return False

    def follows_from(self, check: Check, other: Check, spec: OutputSpec) -> bool:
        if other["op"] != "field" or other["name"] != check["name"]:
            return False
        return _field(check, spec).contains(other["is"], check["value"]) == (check["op"] == "has")


def _field(check: Check, spec: OutputSpec) -> FieldSpec:
    field = spec.field(check["name"])
    assert field is not None  # `error` has accepted the check
    return field


def _value(check: Check, parsed: ParsedOutput) -> Json:
    return parsed.fields(str(check["item"])).get(check["name"])


def _on_same_field(check: Check, others: Sequence[Check]) -> list[Check]:
    same = []
    for other in others:
        if other["op"] not in ("field", "has", "has_not"):
            continue
        if other["name"] == check["name"] and str(other["item"]) == str(check["item"]):
            same.append(other)
    return same


def _unknown_field_error(check: JsonObject, spec: OutputSpec) -> str:
    names = [field.name for field in spec.fields]
    return f'needs "name" to be one of {quote(names, 200)}, not {quote(check.get("name"))}.'
