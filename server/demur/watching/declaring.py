"""Working out a feature's kind, verdicts and fields from a function's return annotation."""

import collections.abc
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Final, Union, get_args, get_origin

from demur.client.declaration import listed_values
from demur.converting import as_verdict
from demur.domain.errors import InputError
from demur.domain.fields import FieldJson, ValueType, declarations_error, equal_json
from demur.domain.jsontext import Json, JsonObject
from demur.watching.annotations import (
    STREAM_TYPES,
    Namespace,
    alternatives,
    bare,
    element_type,
    integer_range,
    property_type,
    type_name,
)
from demur.watching.results import ResultParts

_BARE_LIST_FIELD = "tags"
_VALUE_TYPES: Final[dict[Any, ValueType]] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    Decimal: "decimal",
    date: "date",
    datetime: "string",
}


def complete_declaration(
    given: JsonObject, annotation: Any, parts: ResultParts, namespace: Namespace
) -> JsonObject:
    """Add to a declaration the kind, the verdicts or the fields that the return annotation implies."""
    annotation = _awaited(annotation)
    members = _result_members(annotation, namespace)
    _validate_parts(parts, annotation, members)
    kind = given.get("kind") or _implied_kind(given, annotation, parts, members)
    _validate_parts_for_kind(parts, kind, members)
    declaration = {**given, "kind": kind}
    if kind == "verdict" and "verdicts" not in given:
        verdict_type = _verdict_type(annotation, parts, members)
        declaration["verdicts"] = _verdicts(verdict_type, is_scale=bool(given.get("ordered")))
    if kind == "fields" and "fields" not in given:
        declaration["fields"] = _fields(annotation, parts, members)
    elif kind == "fields" and isinstance(given["fields"], dict):
        for name in given["fields"]:
            _require_member("fields", name, annotation, members)
    return declaration


def _result_members(annotation: Any, namespace: Namespace) -> dict[str, Any] | None:
    """Return the types of a result's fields, or None if it has none. A union has those of all its classes."""
    types_by_name: dict[str, list[Any]] = {}
    for option in alternatives(annotation):
        members = namespace.members(option)
        if members is None:
            return None
        for name, member in members.items():
            types_by_name.setdefault(name, []).append(member)
    unions = {name: Union[*types] for name, types in types_by_name.items()}
    return unions or None


def _awaited(annotation: Any) -> Any:
    if get_origin(annotation) in (collections.abc.Awaitable, collections.abc.Coroutine):
        return get_args(annotation)[-1]
    return annotation


def _implied_kind(
    given: JsonObject, annotation: Any, parts: ResultParts, members: dict[str, Any] | None
) -> str:
    if parts.verdict or "verdicts" in given:
        return "verdict"
    if parts.prose:
        return "text"
    if "fields" in given or members is not None or _choices(element_type(annotation)):
        return "fields"
    if _choices(annotation) or integer_range(annotation):
        return "verdict"
    if _is_text(annotation):
        return "text"
    advice = (
        "Use an Enum, a Literal, bool, str or a class with fields, "
        'or pass verdicts=[…], fields={…} or kind="text".'
    )
    if element_type(annotation):
        advice = 'Pass kind="fields" to have the list reviewed as tags.'
    raise InputError(
        f"The return annotation, {_describe(annotation)}, does not say what the model decides. {advice}"
    )


def _validate_parts(parts: ResultParts, annotation: Any, members: dict[str, Any] | None) -> None:
    cls = bare(annotation)
    for option, name in parts.named().items():
        if not isinstance(name, str):
            raise InputError.at(option, "must be the name of a field of the result. Did you mean verdicts=?")
        _require_member(option, name, annotation, members)
        if cls in _VALUE_TYPES or _choices(cls) or element_type(cls):
            raise InputError.at(option, f"names a field, and {type_name(cls)} has none. Leave it out.")


def _require_member(option: str, name: str, annotation: Any, members: dict[str, Any] | None) -> None:
    """Raise InputError if an option names a field that the result's class is known to lack."""
    cls = bare(annotation)
    if members is not None and name not in members and not hasattr(cls, str(name)):
        raise InputError.at(option, f"{type_name(cls)} has no field {name!r}. It has: {', '.join(members)}.")


def _validate_parts_for_kind(parts: ResultParts, kind: str, members: dict[str, Any] | None) -> None:
    allowed = {
        "verdict": ("verdict", "reason", "confidence"),
        "fields": ("reason", "confidence"),
        "text": ("prose",),
    }
    if kind not in allowed:
        raise InputError.at("kind", "must be verdict, fields or text. For a selection, use feature.recorded.")
    named = parts.named()
    for option in named:
        if option not in allowed[kind]:
            raise InputError.at(option, f"has no meaning for the kind {kind}. Leave it out.")
    needed = {"verdict": "verdict", "text": "prose"}.get(kind)
    if needed and needed not in named and (members is not None or named):
        raise InputError.at(needed, f'is needed. Name the field of the result that holds it: {needed}="…".')


def _verdict_type(annotation: Any, parts: ResultParts, members: dict[str, Any] | None) -> Any:
    """Return the type of the verdict: that of the whole result, or of its field or property `verdict=`."""
    if parts.verdict is None:
        return annotation
    if members and parts.verdict in members:
        return members[parts.verdict]
    return property_type(bare(annotation), parts.verdict)


def _verdicts(annotation: Any, *, is_scale: bool) -> list[Json]:
    """List a type's values as verdicts. A scale of numbers is put lowest first, however it was written."""
    values = _choices(annotation) or integer_range(annotation)
    if not values:
        raise InputError.at(
            "verdicts",
            f"cannot be read from the verdict's type, {_describe(annotation)}. "
            "Make that an Enum, a Literal or bool, or pass verdicts=[…].",
        )
    if is_scale and all(isinstance(value, int | float) for value in values):
        values = sorted(values)
    return [as_verdict(value) for value in values]


def _fields(annotation: Any, parts: ResultParts, members: dict[str, Any] | None) -> dict[str, FieldJson]:
    if members is not None:
        used = parts.named().values()
        return {name: _field(member) for name, member in members.items() if name not in used}
    if element_type(annotation):
        return {_BARE_LIST_FIELD: _field(annotation)}
    return {}


def _field(annotation: Any) -> FieldJson:
    """Declare a field of this type. One that Demur has no form for may hold any JSON."""
    element = element_type(annotation)
    value_type = bare(element or annotation)
    declaration: FieldJson = {}
    if value_type in _VALUE_TYPES:
        declaration["type"] = _VALUE_TYPES[value_type]
    elif _choices(value_type):
        declaration["choices"] = _choices(value_type)
    if declaration and element:
        declaration["many"] = True
    if declarations_error({"field": declaration}):
        return {}
    return declaration


def _choices(annotation: Any) -> list[Json]:
    """Return the values of an Enum, a Literal, bool or a union of them. Any other type has none."""
    choices: list[Json] = []
    for option in alternatives(annotation):
        values = listed_values(option)
        if values is None:
            return []
        for value in values:
            if value is not None and not any(equal_json(value, choice) for choice in choices):
                choices.append(value)
    return choices


def _is_text(annotation: Any) -> bool:
    options = alternatives(annotation)
    for option in options:
        if get_origin(option) in STREAM_TYPES and get_args(option):
            option = bare(get_args(option)[0])
        if option is not str:
            return False
    return bool(options)


def _describe(annotation: Any) -> str:
    if annotation is Any:
        return "which is not given"
    return type_name(bare(annotation))
