"""The named fields of a feature whose kind is `fields`: what each may hold, and when two values are equal."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Final, Literal, TypedDict, assert_never, get_args

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote

# The type of a field without choices. Decimals and dates are held as text: "14.50", "2026-12-24".
ValueType = Literal["string", "integer", "number", "decimal", "boolean", "date"]
VALUE_TYPES: Final[tuple[ValueType, ...]] = get_args(ValueType)

Choice = str | int | bool

_BOOLEAN_WORDS = {"true": True, "yes": True, "false": False, "no": False}
_EXAMPLES: Final[dict[ValueType, str]] = {
    "string": "text",
    "integer": "a whole number, such as 12",
    "number": "a number, such as 14.5",
    "decimal": 'a decimal number, such as "14.50"',
    "boolean": "true or false",
    "date": 'a date, such as "2026-12-24"',
}


class FieldJson(TypedDict, total=False):
    """A field's declaration. An empty one is a field that may hold anything."""

    choices: list[Choice]
    many: bool
    type: ValueType


@dataclass(frozen=True)
class FieldSpec:
    """One field. Any field may also be null, which means that it has no value."""

    name: str
    choices: tuple[Choice, ...] | None = None
    many: bool = False  # it holds a list of values, in which the order means nothing
    type: ValueType | None = None  # the type in which a person's correction is read

    def to_json(self) -> FieldJson:
        """Return the declaration, without the parts that are at their defaults."""
        declaration: FieldJson = {}
        if self.choices is not None:
            declaration["choices"] = list(self.choices)
        if self.many:
            declaration["many"] = True
        if self.type is not None:
            declaration["type"] = self.type
        return declaration

    def widened(self, later: "FieldSpec") -> "FieldSpec":
        """Return the field with the choices that a later declaration of it has added."""
        if later.many != self.many:
            return self
        choices = None
        if self.choices is not None and later.choices is not None:
            added = [choice for choice in later.choices if not self.contains(self.choices, choice)]
            choices = (*self.choices, *added)
        return replace(self, choices=choices, type=later.type)

    def value_error(self, value: Json) -> str | None:
        """Say why the field cannot hold this value, or return None if it can."""
        if value is None:
            return None
        if not self.many:
            return self.choice_error(value)
        if not isinstance(value, list | tuple):
            return f"is {quote(value)}, not a list."
        for element in value:
            message = self.choice_error(element)
            if message:
                return message
        return None

    def choice_error(self, value: Json) -> str | None:
        """Say why one value, or one element of a list, is not among the choices, if it is not."""
        if self.choices is None or self.contains(self.choices, value):
            return None
        return f"has {quote(value)}, which is not one of {quote(self.choices, 200)}."

    def type_error(self, value: Json) -> str | None:
        """Say why one value that a person gave is not of the field's type, if it is not."""
        if self.type is None or value is None or _has_type(value, self.type):
            return None
        return f"has {quote(value)}, and needs {_EXAMPLES[self.type]}."

    def equal(self, first: Json, second: Json) -> bool:
        """Return whether two whole values of the field mean the same."""
        if not self.many:
            return self.equal_elements(first, second)
        first, second = _as_list(first), _as_list(second)
        if not all(self.contains(second, element) for element in first):
            return False
        return all(self.contains(first, element) for element in second)

    def contains(self, values: Json, value: Json) -> bool:
        """Return whether a list, or null, has an element equal to `value`."""
        return any(self.equal_elements(element, value) for element in _as_list(values))

    def equal_elements(self, first: Json, second: Json) -> bool:
        """Compare two single values. The decimals "14.5" and "14.50" are equal."""
        if self.type == "decimal" and _has_type(first, "decimal") and _has_type(second, "decimal"):
            return Decimal(str(first)) == Decimal(str(second))
        return equal_json(first, second)

    def parse_typed(self, text: str, recorded: Json) -> Json:
        """Turn what a person typed, or a cell of a table, into one value of the field's own type.

        Nothing at all is null. Where no type is declared, that of the model's `recorded` value is used.
        Raise InputError if the text is not of that type.
        """
        text = text.strip()
        if not text:
            return None
        if self.choices is not None:
            return self._parse_choice(text, self.choices)
        value_type = self.type or _type_of(recorded)
        if value_type in ("string", "decimal", "date"):
            value: Json = text
        elif value_type == "boolean":
            value = _BOOLEAN_WORDS.get(text.lower(), text)
        else:
            value = _json_or_text(text)
        if value_type is not None and not _has_type(value, value_type):
            raise InputError(f"{self.name} needs {_EXAMPLES[value_type]}, not {quote(text)}.")
        if isinstance(recorded, list | dict) and isinstance(value, str):
            raise InputError(f"{self.name} needs JSON, such as {quote(recorded)}, not {quote(text)}.")
        return value

    def _parse_choice(self, text: str, choices: tuple[Choice, ...]) -> Choice:
        exact = [choice for choice in choices if value_text(choice) == text]
        in_any_case = [choice for choice in choices if value_text(choice).casefold() == text.casefold()]
        matches = exact or in_any_case
        if len(matches) != 1:
            raise InputError(f"{self.name} needs one of {quote(choices, 200)}, not {quote(text)}.")
        return matches[0]


def field_specs(declarations: Mapping[str, FieldJson]) -> tuple[FieldSpec, ...]:
    """Build the fields from declarations that `declarations_error` has accepted."""
    specs = []
    for name, declaration in declarations.items():
        choices = declaration.get("choices")
        specs.append(
            FieldSpec(
                name,
                choices=tuple(choices) if choices else None,
                many=bool(declaration.get("many")),
                type=declaration.get("type"),
            )
        )
    return tuple(specs)


def declarations_error(declarations: Json) -> str | None:
    """Say what is wrong with a feature's `fields`, or return None."""
    if not isinstance(declarations, dict) or not declarations:
        return 'must name at least one field, such as {"team": {"choices": ["a", "b"]}, "total": {}}.'
    if len(declarations) > limits.VERDICTS:
        return f"has more than {limits.VERDICTS:,} fields. Declare only those that people will judge."
    for name, declaration in declarations.items():
        if not _is_short_text(name):
            return f"has the name {quote(name)}. Use text of 1 to {limits.NAME_CHARS} characters."
        message = _declaration_error(declaration)
        if message:
            return f"{quote(name)} {message}"
    return None


def equal_json(first: Json, second: Json) -> bool:
    """Compare two JSON values. 1 equals 1.0, and unlike in Python it does not equal true."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(equal_json(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(equal_json, first, second))
    return isinstance(first, bool) == isinstance(second, bool) and bool(first == second)


def value_text(value: Json) -> str:
    """Write a field's value for a person: text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return jsontext.dumps(value)


def _declaration_error(declaration: Json) -> str | None:
    if not isinstance(declaration, dict) or not declaration.keys() <= FieldJson.__annotations__.keys():
        return f'is {quote(declaration)}. Give an object with any of "choices", "many" and "type", or {{}}.'
    if not isinstance(declaration.get("many"), bool | None):
        return 'needs "many" to be true or false.'
    if declaration.get("type") not in (None, *VALUE_TYPES):
        return f'needs "type" to be one of: {", ".join(VALUE_TYPES)}.'
    choices = declaration.get("choices")
    if choices is None:
        return None
    if not isinstance(choices, list | tuple) or not 0 < len(choices) <= limits.VERDICTS:
        return f'needs "choices" to be a list of 1 to {limits.VERDICTS:,} values.'
    for choice in choices:
        if not isinstance(choice, int) and not _is_short_text(choice):
            return f"has the choice {quote(choice)}. Use short text, whole numbers, or true and false."
    if len(set(map(value_text, choices))) < len(choices):
        return "names a choice twice. Give each once."
    return None


def _as_list(value: Json) -> list[Json]:
    """Return a list's elements. A field may have held a single value under an earlier version."""
    if isinstance(value, list | tuple):
        return list(value)
    if value is None:
        return []
    return [value]


def _is_short_text(value: Json) -> bool:
    return isinstance(value, str) and 0 < len(value) <= limits.NAME_CHARS and not jsontext.text_error(value)


def _type_of(value: Json) -> ValueType | None:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, str):
        return "string"
    return None


def _has_type(value: Json, value_type: ValueType) -> bool:
    match value_type:
        case "string" | "number" | "boolean":
            return _type_of(value) == value_type
        case "integer":
            return type(value) is int
        case "decimal":
            with suppress(InvalidOperation):
                return Decimal(str(value)).is_finite()
            return False
        case "date":
            with suppress(TypeError, ValueError):
                return bool(date.fromisoformat(value).isoformat() == value)
            return False
        case _:
            assert_never(value_type)


def _json_or_text(text: str) -> Json:
    with suppress(InputError):
        value = jsontext.loads(text)
        if not jsontext.find_errors(value):
            return value
    return text
