"""A named value of an output: its type, what it may hold, and when two of its values are equal.

Whatever a feature's kind, its output is read as named values. A verdict is a choice or a scale, a selection
is a choice and an order, a reply is a text, and declared fields may be of any type.

Exports copy this module, so it uses only the standard library.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Final, Literal, NamedTuple, TypedDict, cast, get_args

from demur.domain.jsontext import Json, quote

# The type of a field without choices. Decimals and dates are held as text: "14.50", "2026-12-24".
# `text` is prose, which is checked by its words, and `string` is a short text that is compared whole.
ValueType = Literal["string", "text", "integer", "number", "decimal", "boolean", "date"]
VALUE_TYPES: Final[tuple[ValueType, ...]] = get_args(ValueType)

# How a named value is asked about, checked and compared.
Form = Literal["choice", "scale", "set", "value", "text", "order", "calls"]
# The part of an output that holds a named value. The last three belong to the whole output, not to an item.
Part = Literal["verdict", "field", "prose", "order", "calls"]

Choice = str | int | bool

TYPE_EXAMPLES: Final[dict[ValueType, str]] = {
    "string": "text",
    "text": "text",
    "integer": "a whole number, such as 12",
    "number": "a number, such as 14.5",
    "decimal": 'a decimal number, such as "14.50"',
    "boolean": "true or false",
    "date": 'a date, such as "2026-12-24"',
}


class FieldJson(TypedDict, total=False):
    """A field's declaration. An empty one is a field that may hold anything."""

    choices: list[Choice]
    ordered: bool
    many: bool
    type: ValueType


class FieldSpec(NamedTuple):
    """One named value. A declared field may also be null, which means that it has no value."""

    name: str
    choices: tuple[Choice, ...] | None = None
    many: bool = False  # it holds a list of values, in which the order means nothing
    type: ValueType | None = None  # the type in which a person's correction is read
    ordered: bool = False  # the choices are a scale, lowest first
    part: Part = "field"

    @property
    def form(self) -> Form:
        """How the value is asked about, checked and compared."""
        if self.part == "order" or self.part == "calls":
            return self.part
        if self.many:
            return "set"
        if self.choices is not None:
            return "scale" if self.ordered else "choice"
        if self.type == "text":
            return "text"
        return "value"

    @property
    def is_shared(self) -> bool:
        """Whether the output holds one such value in all, rather than one for each item."""
        return self.part not in ("verdict", "field")

    @property
    def is_numbered(self) -> bool:
        """Whether choices that form no scale are numbers, as an enum's were before they had its names."""
        return not self.ordered and any(str(choice).isdigit() for choice in self.choices or ())

    def to_json(self) -> FieldJson:
        """Return the declaration, without the parts that are at their defaults."""
        choices = list(self.choices or ())
        parts = {"choices": choices, "ordered": self.ordered, "many": self.many, "type": self.type}
        return cast(FieldJson, {name: part for name, part in parts.items() if part})

    def widened(self, later: "FieldSpec") -> "FieldSpec":
        """Return the value with the choices that a later declaration of it has added."""
        if later.many != self.many:
            return self
        if self.choices is None or later.choices is None:
            return self._replace(choices=None, ordered=False, type=later.type)
        if self.is_numbered and not later._replace(ordered=False).is_numbered:
            return self  # an enum's names are no new choices, and nothing says which number each was
        choices = _merged_choices(self.choices, later.choices)
        return self._replace(choices=choices, ordered=later.ordered, type=later.type)

    def value_error(self, value: Json) -> str | None:
        """Say why the field cannot hold this value, or return None if it can."""
        if value is None:
            return None
        if self.form == "text":
            return self.type_error(value)
        if not self.many:
            return self.choice_error(value)
        if not isinstance(value, list | tuple):
            return f"is {quote(value)}, not a list."
        return next(filter(None, map(self.choice_error, value)), None)

    def choice_error(self, value: Json) -> str | None:
        """Say why one value, or one element of a list, is not among the choices, if it is not."""
        if self.choices is None or self.contains(self.choices, value):
            return None
        return f"has {quote(value)}, which is not one of {quote(self.choices, 200)}."

    def type_error(self, value: Json) -> str | None:
        """Say why one value that a person gave is not of the field's type, if it is not."""
        if self.type is None or value is None or has_type(value, self.type):
            return None
        return f"has {quote(value)}, and needs {TYPE_EXAMPLES[self.type]}."

    def equal(self, first: Json, second: Json) -> bool:
        """Return whether two whole values of the field mean the same."""
        if not self.many:
            return self.equal_elements(first, second)
        return not self.missing(first, second) and not self.missing(second, first)

    def missing(self, wanted: Json, values: Json) -> list[Json]:
        """Return the elements of the list `wanted` that the list `values` lacks. Null is an empty list."""
        return [element for element in as_list(wanted) if not self.contains(values, element)]

    def contains(self, values: Json, value: Json) -> bool:
        """Return whether a list, or null, has an element equal to `value`."""
        if isinstance(value, str) and isinstance(values, list | tuple) and self.type != "decimal":
            return value in values
        return any(self.equal_elements(element, value) for element in as_list(values))

    def equal_elements(self, first: Json, second: Json) -> bool:
        """Compare two single values. The decimals "14.5" and "14.50" are equal."""
        if self.type == "decimal" and has_type(first, "decimal") and has_type(second, "decimal"):
            return Decimal(str(first)) == Decimal(str(second))
        return equal_json(first, second)

    def steps(self, start: Json, end: Json) -> int | None:
        """Return how far `end` is above `start` among the choices, or None unless both are among them."""
        if self.choices is None or start not in self.choices or end not in self.choices:
            return None
        return self.choices.index(end) - self.choices.index(start)


VERDICT: Final = FieldSpec("verdict", part="verdict")  # `OutputSpec.verdict` has a feature's choices too
PROSE: Final = FieldSpec("prose", type="text", part="prose")
ORDER: Final = FieldSpec("order", part="order")  # the ids of a selection's items
CALLS: Final = FieldSpec("calls", part="calls")  # each is {"tool": name, "arguments": {…}}


def field_specs(declarations: Mapping[str, FieldJson]) -> tuple[FieldSpec, ...]:
    """Build the fields from declarations that have been validated."""
    specs = []
    for name, given in declarations.items():
        choices = tuple(given.get("choices") or ()) or None
        many, ordered = bool(given.get("many")), bool(given.get("ordered"))
        specs.append(FieldSpec(name, choices, many, given.get("type"), ordered))
    return tuple(specs)


def _merged_choices(earlier: Sequence[Choice], later: Sequence[Choice]) -> tuple[Choice, ...]:
    """Return the later choices in their order, with each dropped one after the choice that it followed."""
    merged = list(later)
    position = 0
    for choice in earlier:
        if choice not in merged:
            merged.insert(position, choice)
        position = merged.index(choice) + 1
    return tuple(merged)


def equal_json(first: Json, second: Json) -> bool:
    """Compare two JSON values. 1 equals 1.0, and unlike in Python it does not equal true."""
    if isinstance(first, str):
        return bool(first == second)
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(equal_json(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(equal_json, first, second))
    return isinstance(first, bool) == isinstance(second, bool) and bool(first == second)


def value_text(value: Json) -> str:
    """Write a value for a person: text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_list(value: Json) -> list[Json]:
    """Return a list's elements. A field may have held a single value under an earlier version."""
    if isinstance(value, list | tuple):
        return list(value)
    if value is None:
        return []
    return [value]


def has_type(value: Json, value_type: ValueType) -> bool:
    """Return whether a value that is not null is of a field's type."""
    match value_type:
        case "string" | "text":
            return isinstance(value, str)
        case "boolean":
            return isinstance(value, bool)
        case "number":
            return isinstance(value, int | float) and not isinstance(value, bool)
        case "integer":
            return type(value) is int
        case "decimal":
            with suppress(InvalidOperation):
                return Decimal(str(value)).is_finite()
        case "date":
            with suppress(TypeError, ValueError):
                return bool(date.fromisoformat(value).isoformat() == value)
    return False
