"""Turning what a function returns into Demur's form of an output."""

import re
from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from inspect import Parameter
from typing import Any, Final, NamedTuple

from demur.domain.conversation import reply_of
from demur.domain.fields import FieldSpec, value_text
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.freezing import as_verdict, fields_of, to_json
from demur.signatures import signature_of
from demur.watching.arguments import elements_of, part_at

NONE_VERDICT: Final = "null"  # the verdict for None, in a feature that lists None among its verdicts
VERDICT: Final = ""  # the verdict's key in `Results.enums`, which no field can have

# How OpenAI's, Anthropic's and LangChain's replies say that they are not a whole answer.
_REASON_KEYS = ("finish_reason", "stop_reason", "status")
_BAD_ENDINGS = ("length", "max_tokens", "incomplete", "content_filter", "refusal")


@dataclass(frozen=True)
class ResultParts:
    """The names of the fields of a result that hold each part of the output."""

    verdict: str | None = None
    reason: str | None = None
    confidence: str | None = None
    prose: str | None = None
    selection: str | None = None

    def named(self) -> dict[str, str]:
        """Return the field's name for each option that was given."""
        return {option: name for option, name in vars(self).items() if name is not None}


class Items(NamedTuple):
    """What a call was about: the ids of its items and, for a batch, the objects that the function got."""

    ids: list[str]
    elements: list[Any] | None = None


class _MismatchError(Exception):
    """A batch's results cannot be matched with its items."""


@dataclass(frozen=True)
class Results:
    """How one function's results are read."""

    spec: OutputSpec
    parts: ResultParts
    read: Callable[..., Any] | None = None  # the option `output=`
    id_fields: tuple[str, ...] = ()  # of a batch: see `id_fields`
    enums: Mapping[str, type[Enum]] = field(default_factory=dict)  # of integers, by field

    def is_stream(self, result: Any) -> bool:
        """Return whether a result has yet to be read. A Pydantic model can be iterated, and is no stream."""
        if isinstance(result, Iterator | AsyncIterable):
            return True
        is_whole = isinstance(result, Sized) or hasattr(type(result), "__private_attributes__")
        return self.spec.kind == "text" and isinstance(result, Iterable) and not is_whole

    def join(self, pieces: list[Any]) -> Any:
        """Return the result that a stream's pieces make up: their text, or else the list of them."""
        is_list = self.read is None and (bool(self.id_fields) or self.spec.kind == "fields")
        if pieces and not is_list and all(isinstance(piece, str) for piece in pieces):
            return "".join(pieces)
        return pieces

    def output(self, result: Any, items: Items, arguments: Mapping[str, Any]) -> JsonObject:
        """Return Demur's form of a result. The store marks it invalid if it does not fit the feature."""
        if self.read:
            result = self._read(self.read, result, arguments)
        if result is None and (NONE_VERDICT not in self.spec.verdicts or items.elements is not None):
            return {"error": "The function returned None."}
        if self.spec.kind == "text":
            return self._text(result)
        if self.spec.kind == "selection":
            return self._selection(result, items)
        try:
            by_item = {items.ids[0]: result} if items.elements is None else self._by_item(result, items)
        except _MismatchError as error:
            return {"invalid": str(error), "result": to_json(result)}
        if self.spec.kind == "verdict":
            return {"verdicts": {item: self._verdict(entry) for item, entry in by_item.items()}}
        output: JsonObject = {"fields": {item: self._fields(entry) for item, entry in by_item.items()}}
        for item, entry in by_item.items():
            for name, value in self._details(entry).items():
                output.setdefault(f"{name}s", {})[item] = value
        return output

    def _read(self, read: Callable[..., Any], result: Any, arguments: Mapping[str, Any]) -> Any:
        first, *others = required_parameters(read) or [""]
        if result is None and first in arguments:  # the function has changed that argument
            result = arguments[first]
        return read(result, **{name: arguments[name] for name in others})

    def _verdict(self, result: Any) -> Json:
        verdict = as_verdict(self._as_member(VERDICT, _part(result, self.parts.verdict)), self.spec.verdicts)
        if verdict is None and NONE_VERDICT in self.spec.verdicts:
            verdict = NONE_VERDICT
        details = self._details(result)
        if details or isinstance(verdict, dict):
            return {"verdict": verdict, **details}
        return verdict

    def _details(self, result: Any) -> JsonObject:
        details: JsonObject = {}
        if self.parts.reason and (reason := _part(result, self.parts.reason)) is not None:
            details["reason"] = value_text(to_json(reason))
        if self.parts.confidence and (confidence := _part(result, self.parts.confidence)) is not None:
            details["confidence"] = float(confidence) if isinstance(confidence, Decimal) else confidence
        return details

    def _fields(self, result: Any) -> Any:
        """Return the values of the declared fields. A bare list or value is that of the only field."""
        fields = self.spec.fields
        if isinstance(to_json(result), list | str | int | float):
            return {fields[0].name: self._value(fields[0], result)} if len(fields) == 1 else result
        if isinstance(result, Mapping):
            has_fields = not result or any(field.name in result for field in fields)
        else:
            has_fields = any(hasattr(result, field.name) for field in fields)
        if not has_fields:
            return result
        return {field.name: self._value(field, _part(result, field.name)) for field in fields}

    def _value(self, field: FieldSpec, value: Any) -> Any:
        if field.form == "text":
            return _as_text(value)
        if field.choices is None:
            return value
        if field.many and isinstance(value, Iterable) and not isinstance(value, str | Mapping):
            choices = [self._choice(field, element) for element in value]
            return sorted(choices, key=repr) if isinstance(value, set | frozenset) else choices
        return self._choice(field, value)

    def _choice(self, field: FieldSpec, value: Any) -> Any:
        value = self._as_member(field.name, value)
        if isinstance(value, Enum) and field.contains(field.choices, value.value):  # as on a scale
            return value.value
        return to_json(value)

    def _as_member(self, name: str, value: Any) -> Any:
        """Return the member that a bare number stands for, where the annotation is an enum of integers."""
        for member in self.enums.get(name, ()):
            if to_json(value) == member.value:
                return member
        return value

    def _text(self, result: Any) -> JsonObject:
        """Read a reply. An SDK's own message also gives its tool calls, and says if it is cut short."""
        json = to_json(result)
        if json == []:
            return {"error": "The reply was empty."}
        reply = reply_of(json)
        if (reply or isinstance(json, list)) and (ending := _bad_ending(json)):
            return {"error": f"The model gave no whole answer: {ending}"}
        output = {"prose": _as_text(_part(result, self.parts.prose))}
        if reply and reply["calls"]:
            output["calls"] = [
                {"tool": call["tool"], "arguments": call["arguments"]} for call in reply["calls"]
            ]
        return output

    def _selection(self, result: Any, items: Items) -> JsonObject:
        chosen = _part(result, self.parts.selection)
        output = {"selection": chosen}
        if _is_list(chosen):
            identify = _Identifier(items, self.id_fields)
            output["selection"] = [identify(entry) for entry in elements_of(chosen)]
        if self.parts.prose:
            output["prose"] = _as_text(_part(result, self.parts.prose))
        return output

    def _by_item(self, result: Any, items: Items) -> dict[str, Any]:
        """Match a batch's results with its items: by a dict's keys, by an id in each, or else by order."""
        identify = _Identifier(items, self.id_fields)
        result = self._unwrapped(result, items)
        if isinstance(result, Mapping):
            entries = list(result.values())
            ids = [identify(key) for key in result]
        elif _is_list(result):
            entries = elements_of(result)
            ids = self._ids_in(entries, items)
        else:
            raise _MismatchError(f"The result is {quote(to_json(result))}, not a list or a dict of results.")
        by_item = {}
        for id, entry in zip(ids, entries, strict=True):
            if entry is None and NONE_VERDICT not in self.spec.verdicts:
                continue
            item = as_id(id)
            if item is None or item not in identify.ids:
                raise _MismatchError(f"{quote(id)} is not the id of an item in the input.")
            if item in by_item:
                raise _MismatchError(f"Item {quote(item)} has two results.")
            by_item[item] = entry
        return by_item

    def _unwrapped(self, result: Any, items: Items) -> Any:
        """Return the list in an object that holds one list, as a model's structured output must."""
        fields = fields_of(result)
        if not isinstance(fields, Mapping) or any(as_id(to_json(key)) in items.ids for key in fields):
            return result
        lists = [value for value in fields.values() if isinstance(value, list | dict)]
        # A dict's only list of plain values may instead be the tags of an invented id.
        may_be_tags = fields is result and self.spec.kind == "fields" and len(self.spec.fields) == 1
        if len(lists) != 1 or (may_be_tags and not any(isinstance(entry, dict) for entry in lists[0])):
            return result
        is_one_result = fields is result and isinstance(lists[0], dict) and not lists[0].keys() & items.ids
        return result if is_one_result else lists[0]

    def _ids_in(self, entries: list[Any], items: Items) -> list[Json]:
        """Return the id that each result names or, if they name none, the items' ids in order."""
        for name in self.id_fields:
            ids = [to_json(part_at(entry, name)) for entry in entries]
            is_items_field = name == self.id_fields[0] and any(id is not None for id in ids)
            if is_items_field or not set(items.ids).isdisjoint(map(as_id, ids)):
                return ids
        if len(entries) != len(items.ids):
            raise _MismatchError(
                f"There are {len(entries):,} results for {len(items.ids):,} items, and they have no "
                f"{self.id_fields[0]} by which to match them."
            )
        return list(items.ids)


class _Identifier:
    """Gives the id of the item that a result means by an id, by the item itself, or by a copy of it."""

    def __init__(self, items: Items, id_fields: tuple[str, ...]) -> None:
        self.ids = set(items.ids)
        self._id_fields = id_fields
        self._elements = dict(zip(items.ids, items.elements or (), strict=False))
        self._by_identity: dict[int, list[str]] = {}  # a batch may hold the same text twice
        for item, element in self._elements.items():
            self._by_identity.setdefault(id(element), []).append(item)

    def __call__(self, entry: Any) -> Json:
        if same := self._by_identity.get(id(entry)):
            return same.pop(0) if len(same) > 1 else same[0]
        json = to_json(entry)
        named = [json]
        if isinstance(json, dict):
            named = [to_json(part_at(entry, name)) for name in self._id_fields]
        for value in named:
            if as_id(value) in self.ids:
                return value
        for item, element in self._elements.items():
            if to_json(element) == json:
                return item
        return json if named[0] is None else named[0]


def id_fields(id_option: str | None, items_option: str | None) -> tuple[str, ...]:
    """Return the fields in which a batch's result may name its item: the items' own, and then the likely."""
    if items_option is None:
        return ()
    plural = items_option.rpartition("_")[2]
    singular = re.sub("ies$", "y", plural).removesuffix("s")
    likely = ["id", f"{singular}_id", "item_id", "index", "idx", f"{singular}_index"]
    return tuple(dict.fromkeys([id_option or "id", *likely]))


def required_parameters(function: Callable[..., Any]) -> list[str]:
    """Return the names of a function's first parameter, and of the others that have no default."""
    try:
        first, *others = signature_of(function).parameters.values()
    except ValueError:  # it has no parameters, or is a builtin that does not tell
        return []
    named = [other for other in others if other.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)]
    return [first.name, *(other.name for other in named if other.default is Parameter.empty)]


def _part(result: Any, name: str | None) -> Any:
    """Return a field of a result, or None if it has none. Without a name, return the whole result."""
    if name is None:
        return result
    return part_at(result, name)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or hasattr(value, "__array__")


def _as_text(value: Any) -> Any:
    """Return the text of a list of pieces or of content blocks, or of an SDK's message."""
    json = to_json(value)
    if isinstance(json, list):
        pieces = list(map(_streamed_text, json))
        if all(isinstance(piece, str) for piece in pieces):
            return "".join(pieces)
    reply = reply_of(json)
    return reply["text"] if reply else json


def _streamed_text(piece: Json) -> Json:
    """Return the text in one of OpenAI's or LangChain's chunks, and any other piece as it is."""
    match piece:
        case {"choices": [{"delta": {"content": text}}, *_]} | {"type": "AIMessageChunk", "content": text}:
            return _as_text(text or "")
        case {"choices": []}:
            return ""
    return piece


def _bad_ending(reply: Json) -> str | None:
    """Return why an SDK's reply was refused or cut short, if it was."""
    if isinstance(reply, list):
        return next(filter(None, map(_bad_ending, reply)), None)
    if not isinstance(reply, dict):
        return None
    for key in _REASON_KEYS:
        if reply.get(key) in _BAD_ENDINGS:
            return f"its {key} is {reply[key]}."
    if reply.get("refusal"):
        return "it refused."
    return _bad_ending([reply.get(key) for key in ("choices", "message", "delta", "response_metadata")])
