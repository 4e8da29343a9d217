"""Turning what a function returns into Demur's form of an output."""

from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import partial
from inspect import Parameter
from typing import Any, Final

from demur.domain.conversation import reply_of
from demur.domain.fields import FieldSpec, value_text
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.freezing import as_verdict, fields_of, to_json
from demur.signatures import signature_of
from demur.watching.arguments import elements_of, part_at
from demur.watching.options import Options

NONE_VERDICT: Final = "null"  # the verdict for None, in a feature that lists None among its verdicts
VERDICT: Final = ""  # the verdict's key in `Results.enums`, which no field can have

# How OpenAI's, Anthropic's and LangChain's replies say that they are not a whole answer.
_REASON_KEYS = ("finish_reason", "stop_reason", "status")
_BAD_ENDINGS = ("length", "max_tokens", "incomplete", "content_filter", "refusal")

Items = Mapping[str, Any]  # what a call was about: for a batch, the objects that the function got, by id


class _MismatchError(Exception):
    """A batch's results cannot be matched with its items."""


@dataclass(frozen=True)
class Results:
    """How one function's results are read."""

    options: Options
    spec: OutputSpec
    enums: Mapping[str, type[Enum]]  # of integers, by field

    def is_stream(self, result: Any) -> bool:
        """Return whether a result has yet to be read. A Pydantic model can be iterated, and is no stream."""
        if isinstance(result, Iterator | AsyncIterable):
            return True
        is_whole = isinstance(result, Sized) or hasattr(type(result), "__private_attributes__")
        return self.spec.kind == "text" and isinstance(result, Iterable) and not is_whole

    def join(self, pieces: list[Any]) -> Any:
        """Return the result that a stream's pieces make up: their text, or else the list of them."""
        is_list = self.options.output is None and (self.options.items or self.spec.kind == "fields")
        if pieces and not is_list and all(isinstance(piece, str) for piece in pieces):
            return "".join(pieces)
        return pieces

    def output(self, result: Any, items: Items, arguments: Mapping[str, Any]) -> JsonObject:
        """Return Demur's form of a result. The store marks it invalid if it does not fit the feature."""
        if read := self.options.output:
            first, *others = required_parameters(read) or [""]
            if result is None and first in arguments:  # the function has changed that argument
                result = arguments[first]
            result = read(result, **{name: arguments[name] for name in others})
        if result is None and (NONE_VERDICT not in self.spec.verdicts or self.options.items):
            return {"error": "The function returned None."}
        if self.spec.kind == "text":
            return self._text(result)
        if self.spec.kind == "selection":
            return self._selection(result, items)
        try:
            by_item = self._by_item(result, items) if self.options.items else dict.fromkeys(items, result)
        except _MismatchError as error:
            return {"invalid": str(error), "result": to_json(result)}
        if self.spec.kind == "verdict":
            return {"verdicts": {item: self._verdict(entry) for item, entry in by_item.items()}}
        output: JsonObject = {"fields": {item: self._fields(entry) for item, entry in by_item.items()}}
        for item, entry in by_item.items():
            for name, value in self._details(entry).items():
                output.setdefault(f"{name}s", {})[item] = value
        return output

    def _verdict(self, result: Any) -> Json:
        verdict = self._as_member(VERDICT, part_at(result, self.options.verdict))
        verdict = as_verdict(verdict, self.spec.verdicts)
        if verdict is None and NONE_VERDICT in self.spec.verdicts:
            verdict = NONE_VERDICT
        details = self._details(result)
        if details or isinstance(verdict, dict):
            return {"verdict": verdict, **details}
        return verdict

    def _details(self, result: Any) -> JsonObject:
        details: JsonObject = {}
        if self.options.reason and (reason := part_at(result, self.options.reason)) is not None:
            details["reason"] = value_text(to_json(reason))
        if self.options.confidence and (confidence := part_at(result, self.options.confidence)) is not None:
            details["confidence"] = float(confidence) if isinstance(confidence, Decimal) else confidence
        return details

    def _fields(self, result: Any) -> Any:
        """Return the values of the declared fields. A bare list or value is that of the only field."""
        fields = self.spec.fields
        if isinstance(to_json(result), list | str | int | float):
            return {fields[0].name: self._value(fields[0], result)} if len(fields) == 1 else result
        has_field = result.__contains__ if isinstance(result, Mapping) else partial(hasattr, result)
        if not any(has_field(field.name) for field in fields) and to_json(result) != {}:
            return result
        return {field.name: self._value(field, part_at(result, field.name)) for field in fields}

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
        output = {"prose": _as_text(part_at(result, self.options.prose))}
        if reply and reply["calls"]:
            output["calls"] = [
                {"tool": call["tool"], "arguments": call["arguments"]} for call in reply["calls"]
            ]
        return output

    def _selection(self, result: Any, items: Items) -> JsonObject:
        chosen = part_at(result, self.options.selection)
        output = {"selection": chosen}
        if _is_list(chosen):
            identify = _Identifier(items, self.options.id_fields)
            output["selection"] = [identify(entry) for entry in elements_of(chosen)]
        if self.options.prose:
            output["prose"] = _as_text(part_at(result, self.options.prose))
        return output

    def _by_item(self, result: Any, items: Items) -> dict[str, Any]:
        """Match a batch's results with its items: by a dict's keys, by an id in each, or else by order."""
        identify = _Identifier(items, self.options.id_fields)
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
            if item is None or item not in items:
                raise _MismatchError(f"{quote(id)} is not the id of an item in the input.")
            if item in by_item:
                raise _MismatchError(f"Item {quote(item)} has two results.")
            by_item[item] = entry
        return by_item

    def _unwrapped(self, result: Any, items: Items) -> Any:
        """Return the list in an object that holds one list, as a model's structured output must."""
        fields = fields_of(result)
        if not isinstance(fields, Mapping) or any(as_id(to_json(key)) in items for key in fields):
            return result
        lists = [value for value in fields.values() if isinstance(value, list | dict)]
        # A dict's only list of plain values may instead be the tags of an invented id.
        may_be_tags = fields is result and self.spec.kind == "fields" and len(self.spec.fields) == 1
        if len(lists) != 1 or (may_be_tags and not any(isinstance(entry, dict) for entry in lists[0])):
            return result
        is_one_result = fields is result and isinstance(lists[0], dict) and items.keys().isdisjoint(lists[0])
        return result if is_one_result else lists[0]

    def _ids_in(self, entries: list[Any], items: Items) -> list[Json]:
        """Return the id that each result names or, if they name none, the items' ids in order."""
        own_field, *_ = self.options.id_fields
        for name in self.options.id_fields:
            ids = [to_json(part_at(entry, name)) for entry in entries]
            if any(as_id(id) in items or (name == own_field and id is not None) for id in ids):
                return ids
        if len(entries) != len(items):
            raise _MismatchError(
                f"There are {len(entries):,} results for {len(items):,} items, and they have no "
                f"{own_field} by which to match them."
            )
        return list(items)


class _Identifier:
    """Gives the id of the item that a result means by an id, by the item itself, or by a copy of it."""

    def __init__(self, items: Items, id_fields: list[str]) -> None:
        self._items = items
        self._id_fields = id_fields
        self._by_identity: dict[int, list[str]] = {}  # a batch may hold the same text twice
        for item, element in self._items.items():
            self._by_identity.setdefault(id(element), []).append(item)

    def __call__(self, entry: Any) -> Json:
        if same := self._by_identity.get(id(entry)):
            return same.pop(0) if len(same) > 1 else same[0]
        json = to_json(entry)
        named = [json]
        if isinstance(json, dict):
            named = [to_json(part_at(entry, name)) for name in self._id_fields]
        for value in named:
            if as_id(value) in self._items:
                return value
        for item, element in self._items.items():
            if to_json(element) == json:
                return item
        return json if named[0] is None else named[0]


def required_parameters(function: Callable[..., Any]) -> list[str]:
    """Return the names of a function's first parameter, and of the others that have no default."""
    try:
        first, *others = signature_of(function).parameters.values()
    except ValueError:  # it has no parameters, or is a builtin that does not tell
        return []
    named = [other for other in others if other.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)]
    return [first.name, *(other.name for other in named if other.default is Parameter.empty)]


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
