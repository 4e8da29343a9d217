"""A feature's declaration, from options in which verdicts and choices may be enums, booleans or numbers."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from demur.converting import as_verdict, to_json
from demur.domain.jsontext import Json, JsonObject

Verdict = str | int | float | Enum
Verdicts = Iterable[Verdict] | type[Enum] | type[bool]

ABSENT: Any = object()  # the default of an option for which None has a meaning


def build_declaration(
    *, keep_days: int | None, report_days: int | None = ABSENT, **options: Any
) -> JsonObject:
    """Return the options that were given, as the API takes them. Wrong ones are left for it to refuse."""
    declaration = {name: value for name, value in options.items() if value is not None}
    if keep_days is not ABSENT:
        declaration["keep_days"] = keep_days
    if report_days is not ABSENT:
        declaration["report_days"] = report_days
    for name in declaration.keys() & {"verdicts", "hidden"}:
        verdicts = _as_list(declaration[name])
        if isinstance(verdicts, list):
            declaration[name] = [as_verdict(verdict) for verdict in verdicts]
    if isinstance(declaration.get("fields"), Mapping):
        declaration["fields"] = {name: _field(field) for name, field in declaration["fields"].items()}
    return declaration


def listed_values(annotation: Any) -> list[Json] | None:
    """Return the values of an Enum, a Literal or bool, as JSON. Any other type has none."""
    if annotation is bool:
        return [True, False]
    if get_origin(annotation) is Literal:
        return [to_json(value) for value in get_args(annotation)]
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [to_json(member) for member in annotation]
    return None


def _as_list(values: Any) -> Any:
    listed = listed_values(values)
    if listed is not None:
        return listed
    if isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping):
        return [to_json(value) for value in values]
    return values


def _field(declaration: Any) -> Any:
    if isinstance(declaration, Mapping) and "choices" in declaration:
        return {**declaration, "choices": _as_list(declaration["choices"])}
    return declaration
