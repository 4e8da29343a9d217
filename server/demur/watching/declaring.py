"""Working out a feature's kind, verdicts and fields from a function's return annotation."""

import collections.abc
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, Final, Self, Union, get_args, get_origin

from demur.client.encoding import build_declaration
from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.feature import declarations_error, define
from demur.domain.fields import ValueType
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OutputSpec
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
    signature_of,
    type_name,
)
from demur.watching.arguments import Arguments
from demur.watching.options import Options
from demur.watching.results import NONE_VERDICT, VERDICT, required_parameters
from demur.watching.tools import declare_tools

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
# The options about a result's fields that each kind can use. The first is needed if the result has fields.
_OPTIONS_OF_KINDS: Final = {
    "verdict": ("verdict", "reason", "confidence"),
    "selection": ("selection", "prose"),
    "fields": (None, "reason", "confidence", "text", "ordered"),
    "text": ("prose",),
}


class Declarer:
    """Completes the options of `watch` for one function. Its errors show the options that would fit."""

    def __init__(self, options: Options, arguments: Arguments) -> None:
        self.enums: dict[str, type[Enum]] = {}  # of integers, by field, as they are found
        self._options = options
        self._arguments = arguments
        self._ordered_fields = options.ordered if isinstance(options.ordered, tuple) else ()
        self._type: Any = Any  # of the result, or of a batch's result for one item
        self._members: dict[str, Any] = {}  # the types of that result's fields

    def declare(self) -> tuple[JsonObject, OutputSpec]:
        """Return the feature's declaration, and what a valid output of it may say."""
        options = self._options
        declaration = build_declaration(
            **self._shape(),
            rule=options.rule,
            hidden=options.hidden,
            ordered=None if isinstance(options.ordered, tuple) else options.ordered,
            tools=None if options.tools is None else declare_tools(options.tools),
            public_rule=options.public_rule,
            keep_days=options.keep_days,
            report_days=options.report_days,
        )
        _validate(declaration)
        return declaration, define(**{"rule": "", **declaration}).spec

    def _shape(self) -> dict[str, Any]:
        """Return the kind, verdicts and fields, by the annotation of `output=` or else the function's."""
        arguments = self._arguments
        output = self._options.output
        if output is not None:
            for name in set(required_parameters(output)[1:]) - arguments.signature.parameters.keys():
                raise InputError.at("output", f"takes {name}, which is no argument of {arguments.name}.")
            if (annotation := _return_type(output)) is not Any:
                return self._shape_of(annotation)
        try:
            return self._shape_of(arguments.namespace.resolve(arguments.signature.return_annotation))
        except InputError:
            if output is None:
                raise
            return self._shape_of(Any)  # the function's own annotation is not about what `output=` returns
        except NameError as error:
            with suppress(InputError):  # the options may say enough
                return self._shape_of(Any)
            raise InputError(
                f"The return annotation of {arguments.name} cannot be read: {error}. "
                "Define or import that type above the function, and outside `if TYPE_CHECKING`."
            ) from None

    def _shape_of(self, annotation: Any) -> dict[str, Any]:
        options = self._options
        if get_origin(annotation) in (collections.abc.Awaitable, collections.abc.Coroutine):
            annotation = get_args(annotation)[-1]
        if not options.items:
            self._refuse_unnamed_batch(annotation)
        elif options.kind != "selection" and not options.selection:
            # A batch gives `list[X]` or `dict[id, X]`, or a class that holds one of those.
            holders = [annotation, *self._members_of(annotation).values()]
            entries = [entry for entry in map(_entry_type, holders) if entry is not None]
            annotation = entries[0] if len(entries) == 1 else Any
        self._type = annotation
        self._members = self._members_of(annotation)
        kind = options.kind or self._implied_kind()
        self._validate_options(kind)
        return {
            "kind": kind,
            "verdicts": self._verdicts() if kind == "verdict" else options.verdicts,
            "fields": self._fields() if kind == "fields" else options.fields,
        }

    def _members_of(self, annotation: Any) -> dict[str, Any]:
        """Return the types of a result's fields, if it has any. A union has those of each class."""
        types_by_name: dict[str, list[Any]] = {}
        for option in alternatives(annotation):
            members = self._arguments.namespace.members(option)
            if members is None or _is_from_sdk(option):
                return {}
            for name, member in members.items():
                types_by_name.setdefault(name, []).append(member)
        return {name: Union[*types] for name, types in types_by_name.items()}

    def _implied_kind(self) -> str:
        options = self._options
        if options.selection:
            return "selection"
        if options.verdict or options.verdicts is not None:
            return "verdict"
        if options.prose:
            return "text"
        if options.fields is not None or options.text or self._members or _choices(element_type(self._type)):
            return "fields"
        if _choices(self._type) or integer_range(self._type):
            return "verdict"
        is_agent = options.tools is not None and self._type is Any
        if (is_agent or _is_text(self._type)) and not options.items:
            return "text"
        raise InputError(
            f"The return annotation of {self._arguments.name}, {_describe(self._type)}, does not "
            f"say what the model decides. {self._advice()}"
        )

    def _advice(self) -> str:
        start = f'@demur.watch("{self._options.name}", rule=…, verdicts=["yes", "no"]'
        if items := self._options.items:
            return f'Write {start}, items="{items}"), or kind="selection" if it returns those it chose.'
        if element_type(self._type):
            return 'Pass kind="fields" to have the list reviewed as tags.'
        if (get_origin(bare(self._type)) or bare(self._type)) is tuple:
            return f"Pick out the decision: {start}, output=lambda result: result[0])."
        return (
            f'Write {start}), with verdict="key" if it returns a dict. For several values pass '
            'fields={"key": {}}, and for a reply kind="text". If it returns nothing, read the argument that '
            "it changes with output=lambda result, argument: …, or move the prompt and the model's call "
            "into a function that returns the decision, and watch that."
        )

    def _refuse_unnamed_batch(self, annotation: Any) -> None:
        """Raise InputError if a function seems to judge a batch: it takes a list, and gives one or a dict."""
        options = self._options
        entry = _entry_type(annotation)
        is_declared = options.kind or options.fields or options.text
        if entry is None or is_declared or _is_text(annotation) or _choices(element_type(annotation)):
            return
        if element_type(annotation) is None and options.parts and not self._members_of(entry):
            return  # a dict that is one result
        for name in self._arguments.signature.parameters:
            argument = self._arguments.annotation(name)
            if element_type(argument) or bare(argument) is list or (argument is Any and name.endswith("s")):
                parts = "".join(f', {option}="{part}"' for option, part in options.parts.items())
                raise InputError(
                    f"{self._arguments.name} returns {_describe(annotation)}. If it decides about each of "
                    f'its {name}, write @demur.watch("{options.name}", rule=…, items="{name}"{parts}), with '
                    'kind="selection" if it returns those it chose. If it returns one list of tags or '
                    'findings, pass kind="fields".'
                )

    def _validate_options(self, kind: str) -> None:
        options = self._options
        cls = bare(self._type)
        for option, name in options.parts.items():
            self._require_member(option, name)
            if cls in _VALUE_TYPES or _choices(cls) or element_type(cls):
                fix = "If it is JSON, pass output=json.loads." if cls is str else "Leave it out."
                raise InputError.at(option, f"names a field, and {type_name(cls)} has none. {fix}")
        if kind not in _OPTIONS_OF_KINDS:
            raise InputError.at("kind", "must be verdict, selection, fields or text.")
        if kind == "selection" and not options.items:
            raise InputError.at("items", 'is needed. Name the argument that is chosen from: items="…".')
        if kind == "text" and options.items:
            raise InputError.at("items", 'is not for one reply. If it picks items, add selection="…".')
        for option, names in {**options.parts, "text": options.text, "ordered": self._ordered_fields}.items():
            if names and option not in _OPTIONS_OF_KINDS[kind]:
                raise InputError.at(option, f"has no meaning for the kind {kind}. Leave it out.")
        needed = _OPTIONS_OF_KINDS[kind][0]
        if needed and needed not in options.parts and (self._members or options.parts):
            raise InputError.at(needed, f'is needed. Name the result\'s field that holds it: {needed}="…".')

    def _require_member(self, option: str, name: str) -> None:
        """Raise InputError if an option names a field that the result's class is known to lack."""
        cls = bare(self._type)
        first = str(name).partition(".")[0]
        if self._members and not (name in self._members or first in self._members or hasattr(cls, first)):
            known = ", ".join(self._members)
            raise InputError.at(option, f"{type_name(cls)} has no field {name!r}. It has: {known}.")

    def _verdicts(self) -> Any:
        """Return the verdicts: those given, or else the values of the result or of its field `verdict=`."""
        annotation = self._type
        if name := self._options.verdict:
            getter = getattr(getattr(bare(annotation), name, None), "fget", None)  # it may be a property
            annotation = self._members.get(name) or _return_type(getter)
        self._note_enum(VERDICT, annotation)
        if self._options.verdicts is not None:
            return self._options.verdicts
        values = _choices(annotation) or list(integer_range(annotation) or ())
        if not values:
            raise InputError.at(
                "verdicts",
                f"cannot be read from the verdict's type, {_describe(annotation)}. "
                "Make that an Enum, a Literal or bool, or pass verdicts=[…].",
            )
        return _as_scale(values) if self._options.ordered else values

    def _fields(self) -> Any:
        options = self._options
        fields = options.fields
        if fields is None and self._members:
            used = [*options.parts.values(), *options.id_fields]
            fields = {name: self._field(name, cls) for name, cls in self._members.items() if name not in used}
        elif fields is None and element_type(self._type):
            fields = {_BARE_LIST_FIELD: self._field(_BARE_LIST_FIELD, self._type)}
        elif not isinstance(fields, Mapping | None):
            return fields  # the declaration's own validation refuses it
        elif self._ordered_fields:
            raise InputError.at("ordered", 'cannot name what fields= declares. Add "ordered": True there.')
        fields = dict(fields or {}) | {name: {"type": "text"} for name in options.text}
        for option, names in (("text", options.text), ("fields", fields), ("ordered", self._ordered_fields)):
            for name in names:
                self._require_member(option, name)
                self._note_enum(name, self._members.get(name, self._type))
        return fields

    def _field(self, name: str, annotation: Any) -> dict[str, Any]:
        """Declare a field of this type. One that Demur has no form for may hold any JSON, in order."""
        element = element_type(annotation)
        value_type = bare(element or annotation)
        choices = _choices(value_type)
        steps = integer_range(annotation) or ()
        is_ordered = name in self._ordered_fields
        declaration: dict[str, Any] = {}
        if element:
            is_set = get_origin(bare(annotation)) in (set, frozenset, collections.abc.Set)
            if is_ordered or not (is_set or choices or name == _BARE_LIST_FIELD):
                return {}
        if is_ordered or 1 < len(steps) <= _MAX_SCALE_STEPS:
            if not (choices or steps):
                raise InputError.at("ordered", f"names {name}, which is no list and has no choices.")
            declaration = {"choices": _as_scale(choices or list(steps)), "ordered": True}
        elif value_type in _VALUE_TYPES:
            declaration["type"] = _VALUE_TYPES[value_type]
        elif choices:
            declaration["choices"] = choices
        if element:
            declaration["many"] = True
        return {} if declarations_error({"field": to_json(declaration)}) else declaration

    def _note_enum(self, name: str, annotation: Any) -> None:
        cls = bare(element_type(annotation) or annotation)
        if is_integer_enum(cls):
            self.enums[name] = cls


def _validate(declaration: JsonObject) -> None:
    """Raise InputError for an option of the wrong type or size. The store's own schema is slow to import."""
    for option, max_chars in (("rule", limits.RULE_CHARS), ("public_rule", limits.NOTE_CHARS)):
        text = declaration.get(option, "")
        if not isinstance(text, str) or len(text) > max_chars:
            raise InputError.at(option, f"must be text of at most {max_chars:,} characters.")
    for option in declaration.keys() & {"verdicts", "hidden"}:
        values = declaration[option]
        if isinstance(values, list):
            values[:] = [NONE_VERDICT if value is None else value for value in values]
        if not isinstance(values, list) or not all(map(_is_verdict, values)):
            raise InputError.at(option, "must be a list of short texts, numbers, booleans or enum members.")
    for option in ("keep_days", "report_days"):
        if (declaration.get(option) or 0) not in range(limits.KEEP_DAYS + 1):
            raise InputError.at(option, f"must be None, or a whole number from 0 to {limits.KEEP_DAYS:,}.")


def _is_verdict(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= limits.NAME_CHARS


def _return_type(function: Callable[..., Any] | None) -> Any:
    """Return what a function such as `parse`, `Action` or `Triage.model_validate_json` gives, or Any."""
    if function is None or isinstance(function, type):
        return function or Any
    with suppress(NameError, ValueError):
        annotation = Namespace(function).resolve(signature_of(function).return_annotation)
        return getattr(function, "__self__", Any) if annotation is Self else annotation
    return Any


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
