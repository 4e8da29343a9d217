"""Freezing Python values as JSON, so that `thawing` can make equal values of the same classes.

Plain JSON stays exactly as it is (law 5). For anything else, a note beside the JSON says what JSON cannot:

    Ticket(text="Hi", opened=date(2026, 1, 2))
    JSON:  {"text": "Hi", "opened": "2026-01-02"}
    note:  {"type": "app:Ticket", "parts": {"opened": {"type": "datetime.date"}}}

`library` knows the types of common libraries, and `classes` a program's own.
"""

import functools
import math
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, Final, NamedTuple, TypedDict

from demur.domain import jsontext, limits
from demur.domain.jsontext import Json
from demur.domain.soundness import CREDENTIAL_NAMES, credential_test, holds_something, without_password
from demur.freezing.classes import class_name, form_of, is_integer_enum
from demur.freezing.library import Form
from demur.freezing.library import UnfreezableError as UnfreezableError

RULE_PLACEHOLDER: Final = "(the rule)"

_CREDENTIAL = "a credential"
_MIN_RULE_CHARS = 20  # a shorter rule could stand inside another text by chance
_MIN_TEMPLATE_CHARS = 10
_MIN_RULE_SHARE = 0.75  # of a template that stays when it is filled in, as some parts may be conditional
_BLANK_OR_LINE_END = re.compile(r"""\{%.*?%\}|\{[^{}"\n]*\}|\$\{?[A-Za-z_]\w*|%(?:\(\w+\))?[sd]|[{}\n]""")
_CHANGED_RULE = (
    "It holds the rule with its blanks filled in or its spaces changed, so a replay would use the old "
    "prompt. Watch the function that makes that change."
)
_REPR_CHARS = 100_000
_MAX_PLAIN_NUMBER = 2**64  # NaN is not below it either
_MAX_ORDINARY_KEYS = 4096

# For each test of credentials, keys that it has passed. Looking one up is quicker than any call.
_ordinary_keys: dict[object, set[str]] = {}


class Note(TypedDict, total=False):
    """What JSON cannot tell about a value. It is empty for plain JSON."""

    type: str  # a key of `LIBRARY`, or "module:Class"
    content: "Note"  # of an object that is not stored as its fields
    details: tuple[Json, "Note"]  # what that type needs besides its content
    undeclared: list[str]  # the fields that the object's class did not declare
    is_tuple: bool  # the class is a named tuple
    is_class: bool  # the value is the class itself
    parts: dict[str, "Note"]  # by field, key or index
    each: "Note"  # the same for every element of a list
    keys: list[tuple[Json, "Note"]]  # all of a dict's keys, if any is not text
    number: str  # "nan", "inf" or "-inf"
    has_rule: bool  # the placeholder in this text stands for the feature's rule
    left_out: str  # what the value was, if it is not stored
    problem: str  # why it is stored for reviewers, but cannot be replayed
    is_awaited: bool  # `keep` got it from an awaitable
    is_plain: bool  # it was plain JSON, though its annotation says otherwise


class Frozen(NamedTuple):
    """A value as it is stored."""

    json: Json
    note: Note


class _NotPlainError(Exception):
    """A value needs a note, or may."""


class Freezer:
    """Copies values into JSON. It never changes or consumes one, and leaves out the rule and credentials."""

    def __init__(
        self, rule: str = "", credentials: Iterable[str] = CREDENTIAL_NAMES, annotated: Collection[type] = ()
    ) -> None:
        self._rule = rule
        self._rule_parts = _literal_parts(rule)
        self._sign_of_rule = self._rule_parts[0] or rule  # any text that holds the rule holds this
        self._annotated = annotated  # the classes that the function's annotations name
        self._is_credential_name = credential_test(tuple(credentials))
        self._ordinary_keys = _ordinary_keys.setdefault(self._is_credential_name, set())
        self._expired: list[tuple[Any, Form, Frozen]] = []

    def freeze(self, value: Any, name: str = "") -> Frozen:
        """Freeze a value that has this name, or raise UnfreezableError."""
        if not self._is_credential_name(name):
            with suppress(_NotPlainError):
                return Frozen(self._copy_plain(value, depth=0), {})
        try:
            return self._freeze(value, (), name)
        except UnfreezableError:
            raise
        except Exception as error:  # a property may raise anything, in words that quote data
            raise UnfreezableError(f"a value whose reading raised {type(error).__name__}") from error

    def add_late_columns(self) -> None:
        """Complete the ORM objects that a commit had emptied, with the columns that have been loaded since.

        Call it when the function has run. What the function itself assigned is not taken.
        """
        for value, form, (stored, note) in self._expired:
            columns = form.content(value)
            before = value._sa_instance_state.committed_state
            columns |= {name: before[name] for name in before if name in columns}
            json, late_note = self._freeze_dict(columns, (), form)
            stored.update(json)
            note.update(late_note)

    def _copy_plain(self, value: Any, depth: int) -> Json:
        """Copy a value that needs no note, as most do. This is several times as quick as `_freeze`."""
        cls = type(value)
        rule = self._sign_of_rule
        if cls is dict and depth < limits.NESTING:
            copy = value.copy()
            ordinary = self._ordinary_keys
            for key, part in copy.items():
                if type(key) is not str or key not in ordinary:
                    self._admit(key)
                if type(part) is not str or "@" in part or (rule and rule in part):
                    copy[key] = self._copy_plain(part, depth + 1)
            return copy
        if cls is list and depth < limits.NESTING:
            return [self._copy_plain(part, depth + 1) for part in value]
        if value is None or cls is bool or (cls in (int, float) and abs(value) < _MAX_PLAIN_NUMBER):
            return value
        if cls is not str or (rule and rule in value) or ("@" in value and without_password(value) != value):
            raise _NotPlainError
        return value

    def _admit(self, key: Any) -> None:
        """Note that a key is ordinary, or raise _NotPlainError."""
        if type(key) is not str or self._is_credential_name(key):
            raise _NotPlainError
        if len(self._ordinary_keys) < _MAX_ORDINARY_KEYS:
            self._ordinary_keys.add(key)

    def _freeze(self, value: Any, parents: tuple[int, ...], name: str = "") -> Frozen:
        if self._is_credential_name(name) and holds_something(value):
            return Frozen(None, {"left_out": _CREDENTIAL})
        cls = type(value)
        if cls is str:
            return self._freeze_text(value)
        if value is None or cls is bool or cls is int:
            return Frozen(value, {})
        if cls is float:
            if math.isfinite(value):
                return Frozen(value, {})
            return Frozen(None if math.isnan(value) else str(value), {"number": str(value)})
        if id(value) in parents or len(parents) > limits.NESTING:
            raise UnfreezableError("a value that holds itself, or is nested too deeply")
        parents = (*parents, id(value))
        if cls is list:
            return self._freeze_list(value, parents)
        if cls is dict:
            return self._freeze_dict(value, parents, None)
        return self._freeze_object(value, parents)

    def _freeze_text(self, text: str) -> Frozen:
        rule = self._rule
        if rule and (text == rule or (len(rule) >= _MIN_RULE_CHARS and rule in text)):
            return Frozen(text.replace(rule, RULE_PLACEHOLDER), {"has_rule": True})
        parts = self._rule_parts
        if parts[0] and parts[0] in text:
            found = [part for part in parts if part in text]
            if len("".join(found)) >= _MIN_RULE_SHARE * len("".join(parts)):
                return Frozen(text, {"problem": _CHANGED_RULE})
        if "@" in text and without_password(text) != text:
            return Frozen(without_password(text), {"left_out": _CREDENTIAL})
        return Frozen(text, {})

    def _freeze_list(self, values: list[Any], parents: tuple[int, ...]) -> Frozen:
        frozen = [self._freeze(value, parents) for value in values]
        parts = {str(index): part.note for index, part in enumerate(frozen) if part.note}
        note: Note = {}
        if len(parts) > 1 and not self._expired and all(part.note == frozen[0].note for part in frozen):
            note["each"] = frozen[0].note
        elif parts:
            note["parts"] = parts
        return Frozen([part.json for part in frozen], note)

    def _freeze_dict(self, entries: dict[Any, Any], parents: tuple[int, ...], form: Form | None) -> Frozen:
        """Freeze a dict, or the fields of an object that has this form."""
        note: Note = {}
        if any(type(key) is not str for key in entries):
            keys = [self._freeze(key, parents) for key in entries]
            note["keys"] = [(key.json, key.note) for key in keys]
            entries = {key_text(key.json): value for key, value in zip(keys, entries.values(), strict=True)}
            if len(entries) < len(keys):
                raise UnfreezableError("a dict that names a key twice", "Give each key once.")
        stored = {}
        for key, value in entries.items():
            try:
                json, part_note = self._freeze(value, parents, key)
            except UnfreezableError as error:
                if form is None or not form.is_plumbing(key, value):
                    raise
                json, part_note = Frozen(None, {"left_out": str(error)})
            if json is not None or "left_out" not in part_note:
                stored[key] = json
            if part_note:
                note.setdefault("parts", {})[key] = part_note
        return Frozen(stored, note)

    def _freeze_object(self, value: Any, parents: tuple[int, ...]) -> Frozen:
        cls: Any = type(value)
        if isinstance(value, type):
            return Frozen(value.__name__, {"type": class_name(value), "is_class": True})
        if hasattr(cls, "get_secret_value"):
            return Frozen(None, {"left_out": _CREDENTIAL})
        form = form_of(cls, cls in self._annotated)
        if form is None:
            raise UnfreezableError(f"an object of the class {cls.__name__}")
        content = form.content(value)
        note: Note = {"type": form.name or class_name(cls)}
        if form.defaults is None:
            json, content_note = self._freeze(content, parents)
            if "left_out" in content_note:  # such as a URL with a password
                return Frozen(json, content_note)
            if content_note:
                note["content"] = content_note
        else:
            json, fields_note = self._freeze_dict(content, parents, form)
            note |= fields_note
            if undeclared := [name for name in content if name not in form.defaults]:
                note["undeclared"] = undeclared
            if isinstance(value, tuple):
                note["is_tuple"] = True
            if hasattr(cls, "_sa_class_manager") and value._sa_instance_state.expired_attributes:
                self._expired.append((value, form, Frozen(json, note)))
        if (details := form.details(value)) is not None:
            note["details"] = self._freeze(details, parents)
        return Frozen(json, note)


def to_json(value: Any, _parents: tuple[int, ...] = ()) -> Json:
    """Return a value in JSON's types, as far as it can be. `jsontext.find_errors` names the rest.

    Dicts and lists are taken as they were written, so only objects lose their credentials.
    """
    if value is None or type(value) in (str, int, float, bool):
        return value
    if id(value) in _parents or len(_parents) > limits.NESTING:
        return value
    parents = (*_parents, id(value))
    if type(value) in (list, tuple):
        return [to_json(part, parents) for part in value]
    if type(value) is dict:
        entries = {}
        for key, part in value.items():
            if type(key) is not str:
                key = key_text(to_json(key))
            entries[key] = part if type(part) is str else to_json(part, parents)
        return entries if len(entries) == len(value) else value
    with suppress(UnfreezableError):
        json, note = Freezer().freeze(value)
        if "left_out" not in note:
            return json
    return value


def copy_output(output: Any) -> Json:
    """Copy an output. One that JSON cannot hold becomes text, which is recorded as invalid."""
    with suppress(_NotPlainError):
        return _OUTPUT_COPIER._copy_plain(output, depth=0)
    copy = to_json(output)
    with suppress(TypeError, ValueError, RecursionError):
        jsontext.encode(copy)
        return copy
    sentences = [" ".join(error) for error in jsontext.find_errors(copy, "output")[:1]]
    with suppress(Exception):  # a `repr` can fail too
        sentences.append(repr(output)[:_REPR_CHARS])
    return " ".join(sentences)


def as_verdict(value: Any, known: Collection[str] = ()) -> Json:
    """Return an enum member, a boolean or a number as a verdict's text: "skip", "true", "4".

    An enum of integers gives its member's name, unless the `known` verdicts are its numbers, as a scale's
    are. Anything else is returned as JSON has it, and is refused wherever a verdict is validated.
    """
    if is_integer_enum(type(value)) and value.name not in known and str(value.value) in known:
        return str(value.value)
    value = to_json(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int | float):
        with suppress(ValueError):  # NaN
            return jsontext.dumps(value)
    return value


def with_text_at(key: str, entry: Mapping[str, Any], known: Collection[str] | None = None) -> dict[str, Any]:
    """Return a copy of an answer or an action, with the verdict under `key` as text."""
    if key not in entry:
        return dict(entry)
    return {**entry, key: as_verdict(entry[key], known or ())}


def with_text_verdicts(output: Any, known: Collection[str] | None = None) -> Any:
    """Return an output with its verdicts as text. With `known`, only those that then are one of them."""

    def as_text(verdict: Any) -> Any:
        text = as_verdict(verdict, known or ())
        if isinstance(text, str) and (known is None or text in known):
            return text
        return verdict

    output = fields_of(output)
    if not isinstance(output, dict) or not isinstance(output.get("verdicts"), dict):
        return output
    verdicts = {}
    for item, entry in output["verdicts"].items():
        if type(entry) is not str:
            entry = fields_of(entry)
            if not isinstance(entry, dict):
                entry = as_text(entry)
            elif type(entry.get("verdict", "")) is not str:
                entry = {**entry, "verdict": as_text(entry["verdict"])}
        verdicts[item] = entry
    return {**output, "verdicts": verdicts}


def fields_of(value: Any) -> Any:
    """Return the fields of a model or a dataclass as a dict, and any other value as it is."""
    cls: Any = type(value)
    form = form_of(cls)
    if form and form.defaults is not None:
        return form.content(value)
    return value


@functools.lru_cache(maxsize=64)
def _literal_parts(rule: str) -> list[str]:
    """Return what stays of a rule when blanks such as `{text}` are filled in, the longest first.

    If that is too little to know the rule by, return one empty text.
    """
    parts = sorted((part.strip() for part in _BLANK_OR_LINE_END.split(rule.strip())), key=len, reverse=True)
    enough = _MIN_TEMPLATE_CHARS if len(parts) > 1 else _MIN_RULE_CHARS
    return parts if len("".join(parts)) >= enough else [""]


def key_text(key: Json) -> Any:
    """Write a frozen key as JSON's keys are written."""
    if isinstance(key, str):
        return key
    with suppress(TypeError, ValueError):
        return jsontext.dumps(key)
    return key


_OUTPUT_COPIER: Final = Freezer(credentials=())
