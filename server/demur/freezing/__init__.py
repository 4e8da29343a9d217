"""Freezing Python values as JSON, and thawing them into equal values of the same classes.

Plain JSON stays exactly as it is (law 5). For anything else, a note beside the JSON says what JSON cannot:

    Ticket(text="Hi", opened=date(2026, 1, 2))
    JSON:  {"text": "Hi", "opened": "2026-01-02"}
    note:  {"type": "app:Ticket", "parts": {"opened": {"type": "datetime.date"}}}

`library` knows the types of common libraries, and `classes` a program's own.
"""

import functools
import math
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Final, NamedTuple, TypedDict, get_args, get_origin, get_type_hints

from demur import forks
from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.domain.soundness import CREDENTIAL_NAMES, is_credential, is_credential_name, without_password
from demur.freezing.classes import (
    PLAIN_OBJECTS,
    SQLALCHEMY_OBJECTS,
    Family,
    NamedTuples,
    Records,
    class_name,
    family_of,
    find_class,
    is_integer_enum,
)
from demur.freezing.library import LIBRARY, Form, library_name
from demur.freezing.library import UnfreezableError as UnfreezableError
from demur.signatures import bare, is_typed_dict, type_name

CREDENTIAL: Final = "a credential"
RULE_PLACEHOLDER: Final = "(the rule)"

_MIN_RULE_CHARS = 20  # a shorter rule could stand inside another text by chance
_MIN_TEMPLATE_CHARS = 10
_PLACEHOLDER = re.compile(r"\{[\w. ]*\}|\$\{?[A-Za-z_]\w*|%(?:\(\w+\))?s|[{}]")
_FILLED_RULE = (
    "It holds the rule with its blanks filled in, so a replay would use the old prompt. "
    "Watch the function that fills them in."
)
_REPR_CHARS = 100_000
_MAX_PLAIN_NUMBER = 2**64  # NaN is not below it either
_SIMPLE_CLASSES: Final = {class_name(cls): cls for cls in (str, int, float, bool, list, dict)}


class Note(TypedDict, total=False):
    """What JSON cannot tell about a value. It is empty for plain JSON."""

    type: str  # a key of `LIBRARY`, or "module:Class"
    inner: "Note"  # if its content has a type too
    details: Json  # what that type needs besides its content
    details_note: "Note"
    is_tuple: bool  # the class is a named tuple
    is_class: bool  # the value is the class itself
    parts: dict[str, "Note"]  # by key, or by index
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


class Freezer:
    """Copies values into JSON. It never changes or consumes one, and leaves out the rule and credentials."""

    def __init__(
        self, rule: str = "", credentials: Iterable[str] = CREDENTIAL_NAMES, annotated: Collection[type] = ()
    ) -> None:
        self._rule = rule
        self._rule_parts = _literal_parts(rule)
        self._annotated = annotated  # the classes that the function's annotations name
        self._credentials = tuple(credentials)
        self._is_credential_name = _credential_test(self._credentials)
        self._expired: list[tuple[Any, Frozen]] = []

    def freeze(self, value: Any, name: str = "") -> Frozen:
        """Freeze a value that has this name, or raise UnfreezableError."""
        if not self._is_credential_name(name):
            try:
                return Frozen(self._copy_plain(value, depth=0), {})
            except _NotPlainError:
                pass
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
        for value, (stored, note) in self._expired:
            columns = SQLALCHEMY_OBJECTS.content(value)
            before = value._sa_instance_state.committed_state
            columns |= {name: before[name] for name in before if name in columns}
            json, late_note = self._freeze_dict(columns, (), plumbing=columns)
            stored.update(json)
            note.update(late_note)

    def _copy_plain(self, value: Any, depth: int) -> Json:
        """Copy a value that needs no note, as most do. This is several times as quick as `_freeze`."""
        cls = type(value)
        rule = self._rule_parts[0]
        if cls is dict and depth < limits.NESTING:
            copy = value.copy()
            for key, part in copy.items():
                if type(key) is not str or self._is_credential_name(key):
                    raise _NotPlainError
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

    def _freeze(self, value: Any, parents: tuple[int, ...], name: str = "") -> Frozen:
        if self._is_credential_name(name) and is_credential(name, value, self._credentials):
            return Frozen(None, {"left_out": CREDENTIAL})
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
            return self._freeze_dict(value, parents)
        return self._freeze_object(value, parents)

    def _freeze_text(self, text: str) -> Frozen:
        rule = self._rule
        if rule and (text == rule or (len(rule) >= _MIN_RULE_CHARS and rule in text)):
            return Frozen(text.replace(rule, RULE_PLACEHOLDER), {"has_rule": True})
        is_template = len(self._rule_parts) > 1 and len("".join(self._rule_parts)) >= _MIN_TEMPLATE_CHARS
        if is_template and all(part in text for part in self._rule_parts):
            return Frozen(text, {"problem": _FILLED_RULE})
        if "@" in text and without_password(text) != text:
            return Frozen(without_password(text), {"left_out": CREDENTIAL})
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

    def _freeze_dict(
        self, entries: dict[Any, Any], parents: tuple[int, ...], plumbing: Collection[str] = ()
    ) -> Frozen:
        """Freeze a dict, or an object's fields. Any `plumbing` that is no data is left out."""
        note: Note = {}
        if any(type(key) is not str for key in entries):
            keys = [self._freeze(key, parents) for key in entries]
            note["keys"] = [(key.json, key.note) for key in keys]
            entries = {_key_text(key.json): value for key, value in zip(keys, entries.values(), strict=True)}
            if len(entries) < len(keys):
                raise UnfreezableError("a dict that names a key twice", "Give each key once.")
        stored = {}
        for key, value in entries.items():
            try:
                json, part_note = self._freeze(value, parents, key)
            except UnfreezableError as error:
                if key not in plumbing:
                    raise
                json, part_note = Frozen(None, {"left_out": str(error)})
            if json is not None or "left_out" not in part_note:
                stored[key] = json
            if part_note:
                note.setdefault("parts", {})[key] = part_note
        return Frozen(stored, note)

    def _freeze_object(self, value: Any, parents: tuple[int, ...]) -> Frozen:
        if isinstance(value, type):
            return Frozen(value.__name__, {"type": class_name(value), "is_class": True})
        if hasattr(type(value), "get_secret_value"):
            return Frozen(None, {"left_out": CREDENTIAL})
        name, form = _form_of(type(value))
        if form is None and PLAIN_OBJECTS.is_vouched_for(type(value), self._annotated):
            form = PLAIN_OBJECTS
        if form is None:
            raise UnfreezableError(f"an object of the class {type(value).__name__}")
        content = form.content(value)
        if isinstance(form, Records):
            json, note = self._freeze_dict(content, parents, form.plumbing(value, content))
        else:
            json, note = self._freeze(content, parents)
        note = {"type": name, "inner": note} if "type" in note else {"type": name, **note}
        details = form.details(value)
        if details is not None:
            note["details"], details_note = self._freeze(details, parents)
            if details_note:
                note["details_note"] = details_note
        if isinstance(form, NamedTuples):
            note["is_tuple"] = True
        if form is SQLALCHEMY_OBJECTS and value._sa_instance_state.expired_attributes:
            self._expired.append((value, Frozen(json, note)))
        return Frozen(json, note)


class _NotPlainError(Exception):
    """A value needs a note, or may."""


@dataclass
class Thawer:
    """Makes frozen values again. It raises InputError where it cannot make an equal one."""

    rule: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict)  # classes and fields, by their old names
    annotated: Collection[type] = ()  # the classes that the function's annotations name
    _classes: dict[tuple[str, ...], type] = field(default_factory=dict)

    def thaw(self, json: Json, note: Note) -> Any:
        """Return a new value that equals the one which was frozen."""
        if "left_out" in note:
            raise InputError(f"It holds {note['left_out']}, which is never stored.")
        if "problem" in note:
            raise InputError(note["problem"])
        if "type" in note:
            return self._thaw_object(json, note)
        return self._thaw_content(json, note)

    def thaw_as(self, json: Json, annotation: Any, ignored: Collection[str]) -> Any:
        """Thaw a value that has no note, as an imported one or an older release's, into an annotated type.

        Pydantic finds the classes. The stored values are then put back, whatever validators made of them.
        """
        with forks.postponed():
            from pydantic import TypeAdapter, ValidationError

        cls = bare(annotation)
        origin = get_origin(cls) or cls
        # Pydantic takes neither arrays nor, before Python 3.12, a TypedDict, and makes an Iterable lazy.
        if library_name(origin) == "numpy.ndarray":
            return sys.modules["numpy"].array(json)
        if is_typed_dict(cls) and isinstance(json, dict):
            hints = get_type_hints(cls)
            return {key: self.thaw_as(part, hints.get(key, Any), ignored) for key, part in json.items()}
        if origin in (list, Sequence, Iterable, Collection) and get_args(cls) and isinstance(json, list):
            return [self.thaw_as(part, get_args(cls)[0], ignored) for part in json]
        try:
            adapter = TypeAdapter(annotation)
            validated = adapter.validate_json(
                jsontext.encode(json), strict=False, by_alias=False, by_name=True
            )
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "It"
            raise InputError(f"{where} does not fit {type_name(annotation)}: {first['msg']}.") from None
        converted, note = Freezer(credentials=()).freeze(validated)
        if converted == json:
            return validated
        return self.thaw(_with_stored_values(converted, json, note, {"id", "title", *ignored}), note)

    def _thaw_content(self, json: Json, note: Note, *, may_lack_fields: bool = False) -> Any:
        """Thaw a value without regard to its class."""
        parts = note.get("parts", {})
        if isinstance(json, list):
            each = note.get("each", {})
            return [self.thaw(part, parts.get(str(index), each)) for index, part in enumerate(json)]
        if isinstance(json, dict):
            keys = {_key_text(key): self.thaw(key, key_note) for key, key_note in note.get("keys", ())}
            entries = {}
            for key in json | parts:
                if not (may_lack_fields and "left_out" in parts.get(key, {})):
                    entries[keys.get(key, key)] = self.thaw(json.get(key), parts.get(key, {}))
            return entries
        if "number" in note:
            return float(note["number"])
        if note.get("has_rule"):
            return json.replace(RULE_PLACEHOLDER, self.rule)
        return json

    def _thaw_object(self, json: Json, note: Note) -> Any:
        name = note["type"]
        if note.get("is_class"):
            return _SIMPLE_CLASSES.get(name) or self._find_class(name, None)
        details = self.thaw(note.get("details"), note.get("details_note", {}))
        if name in LIBRARY:
            content = self.thaw(json, note["inner"]) if "inner" in note else self._thaw_content(json, note)
            return LIBRARY[name].build(content) if details is None else LIBRARY[name].build(content, details)
        cls = self._find_class(name, list(json) if note.get("is_tuple") else None)
        family = _form_of(cls)[1] or PLAIN_OBJECTS
        if not isinstance(family, Family):
            raise InputError(f"Demur cannot make a {cls.__name__}. Pass one of the class that it extends.")
        if "inner" in note:
            return family.build(cls, self.thaw(json, note["inner"]), details)
        content = self._thaw_content(json, note, may_lack_fields=family.has_fields)
        if isinstance(family, Records):
            content = self._fit_fields(cls, family, content, note)
        return family.build(cls, content, details)

    def _find_class(self, name: str, tuple_fields: list[str] | None) -> type:
        key = (name, *(tuple_fields or ()))
        if key not in self._classes:
            module_name, _, qualified_name = name.partition(":")
            name = f"{module_name}:{self.renamed.get(qualified_name, qualified_name)}"
            self._classes[key] = find_class(name, self.annotated, tuple_fields)
        return self._classes[key]

    def _fit_fields(self, cls: type, family: Records, stored: dict[str, Any], note: Note) -> dict[str, Any]:
        """Fit stored fields to today's class. A field that is new, or was left out, takes its default."""
        defaults = family.defaults(cls)
        others = (note.get("details") or {}).get("others", ())
        fields = {}
        dropped = []
        for name, value in stored.items():
            if name not in defaults:
                name = self.renamed.get(name, name)
            if name in defaults or (name in others and not name.startswith("__")):
                fields[name] = value
            else:
                dropped.append(name)
        parts = note.get("parts", {})
        for name in [name for name in defaults | parts if name not in fields]:
            where = f"The field {name} of {cls.__name__}"
            left_out = parts.get(name, {}).get("left_out")
            if name in defaults and dropped and not left_out:
                fix = f'pass renamed={{"{dropped[0]}": "{name}"}} to demur.watch'
                raise InputError(f"{where} was not recorded, and {dropped[0]} was. If it is the same, {fix}.")
            if default := defaults.get(name):
                fields[name] = default()
            elif name in defaults or left_out:
                raise InputError(f"{where} is {left_out or 'new'}, never stored, and has no default.")
        return fields


def _with_stored_values(converted: Json, stored: Json, note: Note, ignored: set[str]) -> Json:
    """Return a validated value's JSON with the stored values back in it, where they are of the same sort."""
    parts = note.get("parts", {})
    if isinstance(converted, dict) and isinstance(stored, dict):
        for key in stored.keys() - converted.keys() - ignored:
            if "type" in note:
                raise InputError(f'Its class has no field {key}. To drop that, pass ignore=["{key}"].')
        merged = stored | converted
        for key in stored.keys() & converted.keys():
            merged[key] = _with_stored_values(converted[key], stored[key], parts.get(key, {}), ignored)
        return merged
    if isinstance(converted, list) and isinstance(stored, list) and len(converted) == len(stored):
        notes = [parts.get(str(index), note.get("each", {})) for index in range(len(stored))]
        return [_with_stored_values(*part, ignored) for part in zip(converted, stored, notes, strict=True)]
    if type(converted) is type(stored) or {type(converted), type(stored)} == {int, float}:
        return stored
    return converted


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
                key = _key_text(to_json(key))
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
        return Freezer(credentials=())._copy_plain(output, depth=0)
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
    if type(value) is dict:
        return value
    _, form = _form_of(type(value))
    if isinstance(form, Records):
        return form.content(value)
    return value


def _find_form(cls: type) -> tuple[str, Form | Family | None]:
    """Return the name under which a class's values are stored, and how they are taken apart.

    A subclass of a library's type is read like that type, but cannot be made again.
    """
    if not issubclass(cls, Enum):
        for base in cls.__mro__:
            form = LIBRARY.get(library_name(base))
            if form and (base is cls or form.has_subclasses):
                return library_name(base), form
            if form:
                return class_name(cls), form
    return class_name(cls), family_of(cls)


_form_of: Callable[[type], tuple[str, Form | Family | None]] = functools.lru_cache(1024)(_find_form)


@functools.lru_cache(maxsize=64)
def _literal_parts(rule: str) -> list[str]:
    """Return what stays of a rule when blanks such as `{text}` are filled in, the longest first."""
    return sorted((part.strip() for part in _PLACEHOLDER.split(rule)), key=len, reverse=True)


@functools.cache
def _credential_test(credentials: tuple[str, ...]) -> Callable[[str], bool]:
    """Return `is_credential_name` with a cache, which makes it quick enough to ask of every key."""
    return functools.lru_cache(4096)(functools.partial(is_credential_name, names=credentials))


def _key_text(key: Json) -> Any:
    """Write a frozen key as JSON's keys are written."""
    if isinstance(key, str):
        return key
    with suppress(TypeError, ValueError):
        return jsontext.dumps(key)
    return key
