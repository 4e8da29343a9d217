"""Working out a feature's kind, verdicts and fields from a function's return annotation."""

import collections.abc
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, Final, Union, get_args, get_origin

from demur.domain.errors import InputError
from demur.domain.feature import declarations_error
from demur.domain.fields import ValueType
from demur.freezing import to_json
from demur.freezing.classes import is_integer_enum
from demur.signatures import (
    DICT_TYPES,
    STREAM_TYPES,
    Namespace,
    alternatives,
    bare,
    element_type,
    integer_range,
    listed_values,
    property_type,
    type_name,
)
from demur.watching.arguments import Arguments
from demur.watching.results import VERDICT, ResultParts, id_fields

_BARE_LIST_FIELD = "tags"
_MAX_SCALE_STEPS = 11  # a bounded integer field with more is typed, and not chosen
_SDK_PACKAGES = ("openai", "anthropic", "langchain_core", "pydantic_ai", "litellm")
_VALUE_TYPES: Final[dict[Any, ValueType]] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    Decimal: "decimal",
    date: "date",
    datetime: "string",
}
# The fields of a result that each kind can use, and the one that it needs if the result has fields.
_PARTS_OF_KINDS: Final = {
    "verdict": (("verdict", "reason", "confidence"), "verdict"),
    "selection": (("selection", "prose"), "selection"),
    "fields": (("reason", "confidence"), None),
    "text": (("prose",), "prose"),
}


@dataclass
class Declarer:
    """Completes the options of `watch` for one function. Its errors show the options that would fit."""

    name: str
    given: Mapping[str, Any]  # the feature's options that were passed
    parts: ResultParts
    text_fields: Collection[str]
    ordered_fields: Collection[str]
    arguments: Arguments
    namespace: Namespace
    enums: dict[str, type[Enum]] = field(default_factory=dict)  # of integers, by field, as they are found

    def declare(self, annotation: Any) -> dict[str, Any]:
        """Return the given options with the kind, the verdicts or the fields that an annotation implies."""
        if get_origin(annotation) in (collections.abc.Awaitable, collections.abc.Coroutine):
            annotation = get_args(annotation)[-1]
        is_selection = self.given.get("kind") == "selection" or self.parts.selection
        if self.arguments.options.items and not is_selection:
            annotation = self._result_for_one_item(annotation)
        elif not self.arguments.options.items:
            self._refuse_unnamed_batch(annotation)
        members = self._members(annotation)
        self._validate_parts(annotation, members)
        kind = self.given.get("kind") or self._implied_kind(annotation, members)
        self._validate_for_kind(kind, members)

        declaration = {**self.given, "kind": kind}
        if kind == "verdict":
            verdict_type = self._verdict_type(annotation, members)
            self._note_enum(VERDICT, verdict_type)
            if "verdicts" not in declaration:
                declaration["verdicts"] = self._verdicts(verdict_type)
        if kind == "fields":
            declaration["fields"] = self._fields(annotation, members)
        return declaration

    def _result_for_one_item(self, annotation: Any) -> Any:
        """Return X for a batch's `list[X]` or `dict[id, X]`, or for a class that holds one of those."""
        holders = [annotation, *(self._members(annotation) or {}).values()]
        found = [entry for entry in map(_entry_type, holders) if entry is not None]
        return found[0] if len(found) == 1 else Any

    def _members(self, annotation: Any) -> dict[str, Any] | None:
        """Return the types of a result's fields, or None if it has none. A union has those of each class."""
        types_by_name: dict[str, list[Any]] = {}
        for option in alternatives(annotation):
            members = None if _is_from_sdk(option) else self.namespace.members(option)
            if members is None:
                return None
            for name, member in members.items():
                types_by_name.setdefault(name, []).append(member)
        unions = {name: Union[*types] for name, types in types_by_name.items()}
        return unions or None

    def _implied_kind(self, annotation: Any, members: dict[str, Any] | None) -> str:
        if self.parts.selection:
            return "selection"
        if self.parts.verdict or "verdicts" in self.given:
            return "verdict"
        if self.parts.prose:
            return "text"
        if "fields" in self.given or self.text_fields or members or _choices(element_type(annotation)):
            return "fields"
        if _choices(annotation) or integer_range(annotation):
            return "verdict"
        is_agent = "tools" in self.given and annotation is Any
        if (is_agent or _is_text(annotation)) and not self.arguments.options.items:
            return "text"
        raise InputError(
            f"The return annotation of {self.arguments.function_name}, {_describe(annotation)}, does not "
            f"say what the model decides. {self._advice(annotation)}"
        )

    def _advice(self, annotation: Any) -> str:
        verdicts = 'verdicts=["yes", "no"]'
        if self.arguments.options.items:
            return f'Write {self._decorator(verdicts)}, or kind="selection" if it returns those it chose.'
        if element_type(annotation):
            return 'Pass kind="fields" to have the list reviewed as tags.'
        if (get_origin(bare(annotation)) or bare(annotation)) is tuple:
            return f"Pick out the decision: {self._decorator(verdicts, 'output=lambda result: result[0]')}."
        return (
            f'Write {self._decorator(verdicts)}, with verdict="key" if it returns a dict. For several values '
            'pass fields={"key": {}}, and for a reply kind="text". If it returns nothing, read the argument '
            "that it changes with output=lambda result, argument: …, or move the prompt and the model's call "
            "into a function that returns the decision, and watch that."
        )

    def _refuse_unnamed_batch(self, annotation: Any) -> None:
        """Raise InputError if a function seems to judge a batch: it takes a list, and gives one or a dict."""
        entry = _entry_type(annotation)
        is_declared = self.given.keys() & {"kind", "fields"} or self.text_fields
        if entry is None or is_declared or _is_text(annotation) or _choices(element_type(annotation)):
            return
        if element_type(annotation) is None and self.parts.named() and not self._members(entry):
            return  # a dict that is one result
        for name in self.arguments.signature.parameters:
            argument = self.arguments.annotation(name)
            if element_type(argument) or bare(argument) is list or (argument is Any and name.endswith("s")):
                parts = [f'{option}="{part}"' for option, part in self.parts.named().items()]
                decorator = self._decorator(f'items="{name}"', *parts)
                raise InputError(
                    f"{self.arguments.function_name} returns {_describe(annotation)}. If it decides about "
                    f'each of its {name}, write {decorator}, with kind="selection" if it returns those it '
                    'chose. If it returns one list of tags or findings, pass kind="fields".'
                )

    def _decorator(self, *options: str) -> str:
        if self.arguments.options.items:
            options = (f'items="{self.arguments.options.items}"', *options)
        return f'@demur.watch("{self.name}", rule=…, {", ".join(options)})'

    def _validate_parts(self, annotation: Any, members: dict[str, Any] | None) -> None:
        cls = bare(annotation)
        for option, name in self.parts.named().items():
            if not isinstance(name, str):
                raise InputError.at(option, "must name a field of the result. Did you mean verdicts=?")
            _require_member(option, name, annotation, members)
            if cls in _VALUE_TYPES or _choices(cls) or element_type(cls):
                fix = "If it is JSON, pass output=json.loads." if cls is str else "Leave it out."
                raise InputError.at(option, f"names a field, and {type_name(cls)} has none. {fix}")

    def _validate_for_kind(self, kind: str, members: dict[str, Any] | None) -> None:
        if kind not in _PARTS_OF_KINDS:
            raise InputError.at("kind", "must be verdict, selection, fields or text.")
        is_batch = bool(self.arguments.options.items)
        if kind == "selection" and not is_batch:
            raise InputError.at("items", 'is needed. Name the argument that is chosen from: items="…".')
        if kind == "text" and is_batch:
            raise InputError.at("items", 'is not for one reply. If it picks items, add selection="…".')
        if kind != "fields" and (self.text_fields or self.ordered_fields):
            option = "text" if self.text_fields else "ordered"
            raise InputError.at(
                option, f"names fields, and a {kind} has none. Leave out {kind}= to have them."
            )
        allowed, needed = _PARTS_OF_KINDS[kind]
        named = self.parts.named()
        for option in named.keys() - allowed:
            raise InputError.at(option, f"has no meaning for the kind {kind}. Leave it out.")
        if needed and needed not in named and (members is not None or named):
            raise InputError.at(
                needed, f'is needed. Name the field of the result that holds it: {needed}="…".'
            )

    def _verdict_type(self, annotation: Any, members: dict[str, Any] | None) -> Any:
        """Return the type of the verdict: the whole result's, or that of its field or property `verdict=`."""
        if self.parts.verdict is None:
            return annotation
        if members and self.parts.verdict in members:
            return members[self.parts.verdict]
        return property_type(bare(annotation), self.parts.verdict)

    def _verdicts(self, annotation: Any) -> list[Any]:
        values = _choices(annotation) or integer_range(annotation)
        if not values:
            raise InputError.at(
                "verdicts",
                f"cannot be read from the verdict's type, {_describe(annotation)}. "
                "Make that an Enum, a Literal or bool, or pass verdicts=[…].",
            )
        return _as_scale(list(values)) if self.given.get("ordered") else list(values)

    def _fields(self, annotation: Any, members: dict[str, Any] | None) -> Any:
        fields = self.given.get("fields")
        if fields is None and members is not None:
            options = self.arguments.options
            used = [*self.parts.named().values(), *id_fields(options.id, options.items)]
            fields = {name: self._field(name, member) for name, member in members.items() if name not in used}
        elif fields is None and element_type(annotation):
            fields = {_BARE_LIST_FIELD: self._field(_BARE_LIST_FIELD, annotation)}
        elif not isinstance(fields, Mapping | None):
            return fields  # the declaration's own validation refuses it
        elif self.ordered_fields:
            raise InputError.at("ordered", 'cannot name what fields= declares. Add "ordered": True there.')
        fields = dict(fields or {}) | {name: {"type": "text"} for name in self.text_fields}
        for name in [*fields, *self.ordered_fields]:
            option = "text" if name in self.text_fields else "fields" if name in fields else "ordered"
            _require_member(option, name, annotation, members)
            self._note_enum(name, (members or {}).get(name, annotation))
        return fields

    def _field(self, name: str, annotation: Any) -> dict[str, Any]:
        """Declare a field of this type. One that Demur has no form for may hold any JSON, in order."""
        element = element_type(annotation)
        value_type = element or annotation
        choices = _choices(value_type)
        steps = integer_range(annotation) or ()
        if element:
            is_set = get_origin(bare(annotation)) in (set, frozenset, collections.abc.Set)
            if name in self.ordered_fields or not (is_set or choices or name == _BARE_LIST_FIELD):
                return {}
        declaration: dict[str, Any] = {}
        if name in self.ordered_fields or 1 < len(steps) <= _MAX_SCALE_STEPS:
            if not (choices or steps):
                raise InputError.at("ordered", f"names {name}, which is no list and has no choices.")
            declaration = {"choices": _as_scale(choices or list(steps)), "ordered": True}
        elif bare(value_type) in _VALUE_TYPES:
            declaration["type"] = _VALUE_TYPES[bare(value_type)]
        elif choices:
            declaration["choices"] = choices
        if element:
            declaration["many"] = True
        if declarations_error({"field": to_json(declaration)}):
            return {}
        return declaration

    def _note_enum(self, name: str, annotation: Any) -> None:
        cls = bare(element_type(annotation) or annotation)
        if is_integer_enum(cls):
            self.enums[name] = cls


def _require_member(option: str, name: str, annotation: Any, members: dict[str, Any] | None) -> None:
    """Raise InputError if an option names a field that the result's class is known to lack."""
    cls = bare(annotation)
    first = str(name).partition(".")[0]
    if members is not None and name not in members and first not in members and not hasattr(cls, first):
        raise InputError.at(option, f"{type_name(cls)} has no field {name!r}. It has: {', '.join(members)}.")


def _entry_type(annotation: Any) -> Any:
    """Return X for `list[X]` or `dict[key, X]`, and None for any other type."""
    annotation = bare(annotation)
    if get_origin(annotation) in DICT_TYPES and get_args(annotation):
        return get_args(annotation)[1]
    return element_type(annotation)


def _choices(annotation: Any) -> list[Any]:
    """Return the values of an Enum, a Literal, bool or a union of them. Any other type has none."""
    choices: dict[str, Any] = {}
    for option in alternatives(annotation):
        values = listed_values(option)
        if values is None:
            return []
        for value in values:
            if value is not None:
                choices.setdefault(repr(to_json(value)), value)
    return list(choices.values())


def _as_scale(values: list[Any]) -> list[Any]:
    """Put a scale of numbers lowest first, however it was written. Any other keeps its order."""
    plain = [value.value if isinstance(value, Enum) else value for value in values]
    if all(isinstance(value, int | float) for value in plain):
        return sorted(plain)
    return plain


def _is_from_sdk(annotation: Any) -> bool:
    return isinstance(annotation, type) and annotation.__module__.partition(".")[0] in _SDK_PACKAGES


def _is_text(annotation: Any) -> bool:
    options = alternatives(annotation)
    for option in options:
        if get_origin(option) in STREAM_TYPES and get_args(option):
            option = bare(get_args(option)[0])
        if option is not str and not _is_from_sdk(option):
            return False
    return bool(options)


def _describe(annotation: Any) -> str:
    if annotation is Any:
        return "which is not given"
    return type_name(bare(annotation))
