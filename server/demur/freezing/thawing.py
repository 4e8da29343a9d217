"""Making frozen values again, each equal to the original and of the same class.

Anyone who may record can write an input. So a stored name is never imported or called: it is only looked up
among the data classes that are already loaded.
"""

import collections
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args, get_origin, get_type_hints

from demur import forks
from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.freezing import RULE_PLACEHOLDER, Freezer, Note, key_text
from demur.freezing.classes import class_name, form_of
from demur.freezing.library import LIBRARY, Defaults, library_name
from demur.signatures import bare, is_typed_dict, type_name


@dataclass
class Thawer:
    """Thaws the values of one input. It raises InputError where it cannot make an equal one."""

    rule: str
    renamed: Mapping[str, str]  # classes and fields, by their old names
    annotated: Collection[type]  # the classes that the function's annotations name
    _classes: dict[tuple[str, ...], type] = field(default_factory=dict)

    def thaw(self, json: Json, note: Note) -> Any:
        """Return a new value that equals the one which was frozen."""
        if "left_out" in note:
            raise InputError(f"It holds {note['left_out']}, which is never stored.")
        if "problem" in note:
            raise InputError(note["problem"])
        if "type" in note:
            return self._thaw_object(json, note)
        parts = note.get("parts", {})
        if isinstance(json, list):
            each = note.get("each", {})
            return [self.thaw(part, parts.get(str(index), each)) for index, part in enumerate(json)]
        if isinstance(json, dict):
            keys = {key_text(key): self.thaw(key, key_note) for key, key_note in note.get("keys", ())}
            return {keys.get(key, key): self.thaw(json.get(key), parts.get(key, {})) for key in json | parts}
        if "number" in note:
            return float(note["number"])
        if "has_rule" in note:
            return json.replace(RULE_PLACEHOLDER, self.rule)
        return json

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
            validate = TypeAdapter(annotation).validate_json
            validated = validate(jsontext.encode(json), strict=False, by_alias=False, by_name=True)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "It"
            raise InputError(f"{where} does not fit {type_name(annotation)}: {first['msg']}.") from None
        converted, note = Freezer(credentials=()).freeze(validated)
        if converted == json:
            return validated
        return self.thaw(_with_stored_values(converted, json, note, {"id", "title", *ignored}), note)

    def _thaw_object(self, json: Json, note: Note) -> Any:
        name = note["type"]
        if note.get("is_class"):
            return self._class(name)
        form = LIBRARY.get(name)
        if form is None:
            cls = self._class(name, list(json) if note.get("is_tuple") else ())
            form = form_of(cls, cls in self.annotated)
        assert form
        if form.defaults is None:
            content = self.thaw(json, note.get("content", {}))
        else:
            content = self._thaw_fields(json, note, form.defaults)
        if "details" in note:
            return form.build(content, self.thaw(*note["details"]))
        return form.build(content)

    def _thaw_fields(self, stored: Json, note: Note, defaults: Defaults) -> dict[str, Any]:
        """Fit stored fields to today's class. A field that is new, or was left out, takes its default."""
        parts = note.get("parts", {})
        left_out = {name: part["left_out"] for name, part in parts.items() if "left_out" in part}
        fields = {}
        dropped = []
        for name in [name for name in stored if name not in left_out]:
            todays_name = name if name in defaults else self.renamed.get(name, name)
            if todays_name in defaults or (name in note.get("undeclared", ()) and not name.startswith("__")):
                fields[todays_name] = self.thaw(stored[name], parts.get(name, {}))
            else:
                dropped.append(name)
        for name in [name for name in [*defaults, *left_out] if name not in fields]:
            where = f"The field {name} of {note['type'].rpartition(':')[2]}"
            if dropped and name not in left_out:
                fix = f'pass renamed={{"{dropped[0]}": "{name}"}} to demur.watch'
                raise InputError(f"{where} was not recorded, and {dropped[0]} was. If it is the same, {fix}.")
            default = defaults.get(name)
            if default is None:
                raise InputError(f"{where} is {left_out.get(name, 'new')}, never stored, and has no default.")
            fields[name] = default()
        return fields

    def _class(self, name: str, tuple_fields: Sequence[str] = ()) -> type:
        """Return the class that has a stored name, searching for each only once."""
        key = (name, *tuple_fields)
        if key not in self._classes:
            module, _, qualified_name = name.partition(":")
            qualified_name = self.renamed.get(qualified_name, qualified_name)
            self._classes[key] = self._find_class(module, qualified_name, tuple_fields)
        return self._classes[key]

    def _find_class(self, module: str, qualified_name: str, tuple_fields: Sequence[str]) -> Any:
        """Find a loaded class. A named tuple's is made anew if it is gone, as with a data frame's rows."""
        found: Any = sys.modules.get(module)
        for part in qualified_name.split("."):
            found = getattr(found, "__dict__", {}).get(part)  # `getattr` could import a module lazily
        if self._is_data_class(found):
            return found

        # The class has moved, or was in a script that is now a module, or is made by a function.
        short_name = qualified_name.rpartition(".")[2]
        namesakes = [cls for cls in self.annotated if cls.__name__ == short_name]
        if not namesakes and not module.startswith("pandas"):
            namesakes = list(_loaded_namesakes(object, module, qualified_name))
        candidates = {class_name(cls): cls for cls in namesakes if self._is_data_class(cls)}
        if len(candidates) == 1:
            return candidates.popitem()[1]
        if f"{module}:{qualified_name}" in candidates:
            return candidates[f"{module}:{qualified_name}"]
        if tuple_fields:
            return collections.namedtuple(short_name, tuple_fields, rename=True)
        if namesakes or found is not None:
            raise InputError(f"Demur cannot make a {short_name}. Make it a dataclass, or pass plain data.")
        raise InputError(
            f"The class {short_name} of {module} is not loaded. Import it in the function's module or, "
            f'if it has another name now, pass renamed={{"{short_name}": "…"}} to demur.watch.'
        )

    def _is_data_class(self, cls: Any) -> bool:
        """Return whether an input may choose this class. Dropping one of its objects must run no code."""
        if not isinstance(cls, type) or hasattr(cls, "__del__"):
            return False
        return form_of(cls, cls in self.annotated) is not None


def _loaded_namesakes(base: type, module: str, qualified_name: str) -> Iterator[type]:
    """Yield the subclasses that a stored name may mean: those of its package, or the program's own."""
    cls: type
    for cls in type.__subclasses__(base):
        if cls.__base__ is base:  # or one with several bases would be searched several times
            yield from _loaded_namesakes(cls, module, qualified_name)
        if cls.__qualname__ == qualified_name:
            package = str(cls.__module__).partition(".")[0]
            path = getattr(sys.modules.get(package), "__file__", None) or ""
            is_library = "-packages" in path or package in sys.stdlib_module_names
            if package == module.partition(".")[0] or not is_library:
                yield cls


def _with_stored_values(converted: Json, stored: Json, note: Note, ignored: set[str]) -> Json:
    """Return a validated value's JSON with the stored values back in it, where they are of the same sort."""
    content_note = note.get("content", note)
    parts = content_note.get("parts", {})
    if isinstance(converted, dict) and isinstance(stored, dict):
        for key in stored.keys() - converted.keys() - ignored:
            if "type" in note:
                raise InputError(f'Its class has no field {key}. To drop that, pass ignore=["{key}"].')
        merged = stored | converted
        for key in stored.keys() & converted.keys():
            merged[key] = _with_stored_values(converted[key], stored[key], parts.get(key, {}), ignored)
        return merged
    if isinstance(converted, list) and isinstance(stored, list) and len(converted) == len(stored):
        notes = [parts.get(str(index), content_note.get("each", {})) for index in range(len(stored))]
        return [_with_stored_values(*part, ignored) for part in zip(converted, stored, notes, strict=True)]
    if type(converted) is type(stored) or {type(converted), type(stored)} == {int, float}:
        return stored
    return converted
