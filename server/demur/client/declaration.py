"""A feature's declaration, from options in which verdicts and choices may be enums, booleans or numbers."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from demur.domain.jsontext import JsonObject
from demur.freezing import as_verdict, to_json
from demur.signatures import listed_values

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
    known: list[Any] = []
    for name in ("verdicts", "hidden"):
        verdicts = _as_list(declaration.get(name), is_scale=bool(declaration.get("ordered")))
        if isinstance(verdicts, list):
            known = declaration[name] = [as_verdict(verdict, known) for verdict in verdicts]
    if isinstance(declaration.get("fields"), Mapping):
        declaration["fields"] = {name: _field(field) for name, field in declaration["fields"].items()}
    return declaration


def _as_list(values: Any, *, is_scale: bool) -> Any:
    """List the values of a type or a collection. On a scale, an enum of integers stands for its numbers."""
    values = listed_values(values) or values
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Mapping):
        return values
    return [value.value if is_scale and isinstance(value, Enum) else value for value in values]


def _field(declaration: Any) -> Any:
    if isinstance(declaration, Mapping) and "choices" in declaration:
        choices = _as_list(declaration["choices"], is_scale=bool(declaration.get("ordered")))
        return {**declaration, "choices": to_json(choices)}
    return declaration
