"""What a function returns: the feature that its annotation describes, and the output for each result."""

import collections.abc
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, Final, assert_never, get_args, get_origin

from demur.client.declaration import listed_values
from demur.converting import as_verdict, to_json
from demur.domain.errors import InputError
from demur.domain.fields import FieldJson, ValueType, declarations_error, value_text
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import OutputSpec
from demur.watching.annotations import Namespace, alternatives, bare, element_type, integer_range, type_name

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
_STREAMS = (
    collections.abc.Iterable,
    collections.abc.Iterator,
    collections.abc.Generator,
    collections.abc.AsyncIterable,
    collections.abc.AsyncIterator,
    collections.abc.AsyncGenerator,
)


@dataclass(frozen=True)
class ResultParts:
    """The names of the fields of a result that hold each part of the output."""

    verdict: str | None = None
    reason: str | None = None
    confidence: str | None = None
    prose: str | None = None

    def named(self) -> dict[str, str]:
        """Return the field's name for each option that was given."""
        return {option: name for option, name in vars(self).items() if name is not None}


def complete_declaration(
    given: JsonObject, annotation: Any, parts: ResultParts, namespace: Namespace
) -> JsonObject:
    """Add to a declaration the kind, the verdicts or the fields that the return annotation implies."""
    annotation = _awaited(annotation)
    members = namespace.members(bare(annotation))
    _validate_parts(parts, annotation, members)
    kind = given.get("kind") or _implied_kind(given, annotation, parts, members)
    _validate_parts_for_kind(parts, kind, members)
    declaration = {**given, "kind": kind}
    if kind == "verdict" and "verdicts" not in given:
        if parts.verdict:
            annotation = (members or {}).get(parts.verdict, Any)
        declaration["verdicts"] = _verdicts(annotation)
    if kind == "fields" and "fields" not in given:
        declaration["fields"] = _fields(annotation, parts, members)
    return declaration


def build_output(result: Any, item: str, spec: OutputSpec, parts: ResultParts) -> JsonObject:
    """Return Demur's form of a result. The store marks it invalid if it does not fit the feature."""
    if result is None:
        return {"error": "The function returned None."}
    details = _details(result, parts)
    match spec.kind:
        case "verdict" | "selection":
            verdict = as_verdict(_part(result, parts.verdict))
            if details or isinstance(verdict, dict):
                return {"verdicts": {item: {"verdict": verdict, **details}}}
            return {"verdicts": {item: verdict}}
        case "fields":
            output = {"fields": {item: _field_values(result, spec)}}
            for name, value in details.items():
                output[f"{name}s"] = {item: value}
            return output
        case "text":
            prose = _part(result, parts.prose)
            if isinstance(prose, list | tuple):
                prose = join_pieces(list(prose), spec)
            return {"prose": prose}
        case _:
            assert_never(spec.kind)


def join_pieces(pieces: list[Any], spec: OutputSpec) -> Any:
    """Return the result that a stream's pieces make up: their text, or else the list of them."""
    if spec.kind != "fields" and all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces)
    return pieces


# From the annotation to the feature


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
    raise InputError(
        f"The return annotation, {_describe(annotation)}, does not say what the model decides. Use an Enum, "
        'a Literal, bool, str or a class with fields, or pass verdicts=[…], fields={…} or kind="text".'
    )


def _validate_parts(parts: ResultParts, annotation: Any, members: dict[str, Any] | None) -> None:
    cls = bare(annotation)
    for option, name in parts.named().items():
        if not isinstance(name, str):
            raise InputError.at(option, "must be the name of a field of the result. Did you mean verdicts=?")
        if members is not None and name not in members and not hasattr(cls, name):
            raise InputError.at(
                option, f"{type_name(cls)} has no field {name!r}. It has: {', '.join(members)}."
            )
        if cls in _VALUE_TYPES or _choices(cls) or element_type(cls):
            raise InputError.at(option, f"names a field, and {type_name(cls)} has none. Leave it out.")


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


def _verdicts(annotation: Any) -> list[Json]:
    values = _choices(annotation) or integer_range(annotation)
    if not values:
        raise InputError.at(
            "verdicts",
            f"cannot be read from the verdict's type, {_describe(annotation)}. "
            "Make that an Enum, a Literal or bool, or pass verdicts=[…].",
        )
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
    choices = []
    for option in alternatives(annotation):
        values = listed_values(option)
        if values is None:
            return []
        choices += [value for value in values if value is not None]
    return choices


def _is_text(annotation: Any) -> bool:
    options = alternatives(annotation)
    for option in options:
        if get_origin(option) in _STREAMS and get_args(option):
            option = bare(get_args(option)[0])
        if option is not str:
            return False
    return bool(options)


def _describe(annotation: Any) -> str:
    if annotation is Any:
        return "which is not given"
    return type_name(bare(annotation))


# From a result to the output


def _part(result: Any, name: str | None) -> Any:
    """Return a field of a result, or None if it has none. Without a name, return the whole result."""
    if name is None:
        return result
    if isinstance(result, Mapping):
        return result.get(name)
    return getattr(result, name, None)


def _details(result: Any, parts: ResultParts) -> JsonObject:
    details: JsonObject = {}
    if parts.reason and _part(result, parts.reason) is not None:
        details["reason"] = value_text(to_json(_part(result, parts.reason)))
    if parts.confidence and _part(result, parts.confidence) is not None:
        confidence = _part(result, parts.confidence)
        details["confidence"] = float(confidence) if isinstance(confidence, Decimal) else confidence
    return details


def _field_values(result: Any, spec: OutputSpec) -> Any:
    """Return the values of the declared fields. A bare list or value is that of the only field."""
    names = [field.name for field in spec.fields]
    if isinstance(result, Mapping):
        has_fields = not result or any(name in result for name in names)
    elif isinstance(result, list | set | frozenset | str | int | float | Enum) or type(result) is tuple:
        if len(names) == 1:
            return {names[0]: result}
        has_fields = False
    else:
        has_fields = any(hasattr(result, name) for name in names)
    if not has_fields:
        return result
    return {name: _part(result, name) for name in names}
