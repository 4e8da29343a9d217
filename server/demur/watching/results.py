"""Turning what a function returns into Demur's form of an output."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, assert_never

from demur.converting import as_verdict, to_json
from demur.domain.fields import value_text
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OutputSpec

NONE_VERDICT = "null"  # the verdict for None, in a feature that lists None among its verdicts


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


def build_output(result: Any, item: str, spec: OutputSpec, parts: ResultParts) -> JsonObject:
    """Return Demur's form of a result. The store marks it invalid if it does not fit the feature."""
    takes_none = NONE_VERDICT in spec.verdicts
    if result is None and not takes_none:
        return {"error": "The function returned None."}
    details = _details(result, parts)
    match spec.kind:
        case "verdict" | "selection":
            verdict = as_verdict(_part(result, parts.verdict))
            if verdict is None and takes_none:
                verdict = NONE_VERDICT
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
    elif _is_bare_value(result):
        if len(names) == 1:
            return {names[0]: result}
        has_fields = False
    else:
        has_fields = any(hasattr(result, name) for name in names)
    if not has_fields:
        return result
    return {name: _part(result, name) for name in names}


def _is_bare_value(result: Any) -> bool:
    """Return whether a result is a list or a single value, such as a date, and not an object with fields."""
    if hasattr(result, "_fields") or hasattr(type(result), "model_fields"):  # a named tuple, or a model
        return False
    return isinstance(to_json(result), list | str | int | float)
