"""Taking apart and rebuilding the values of a program's own classes: models, dataclasses, enums and so on.

A value is stored from its real fields, and rebuilt by putting them back, so no serializer, validator or
`__init__` runs. A stored class's name is only looked up among the data classes that are already loaded.
"""

import collections
import dataclasses
import functools
import re
import sys
from collections.abc import Callable, Collection, Iterator
from enum import Enum, Flag
from types import MemberDescriptorType
from typing import Any, Final

from demur.domain.errors import InputError

# For each field of a class, the function that gives its default, or None if it has none.
Defaults = dict[str, Callable[[], Any] | None]

_BUILTINS = (dict, list, tuple, set, frozenset, str, int, float)
_SERVICE_NAME = re.compile(
    r"(?i)(client|session|service|model|llm|openai|api|agent|provider|db|database|store|repo\w*|cache|connection)$"
)
_METHODS_OF_DATA = ("__init__", "__repr__", "__str__", "__eq__", "__hash__", "__lt__", "__annotate_func__")


class Family:
    """The classes that are taken apart in one way. The methods are those of a `library.Form`."""

    has_fields = False  # whether its content is named fields, which it can do without if they are left out

    def includes(self, cls: type) -> bool:
        """Return whether a class is of this family."""
        raise NotImplementedError

    def content(self, value: Any) -> Any:
        """Return what a reviewer reads."""
        raise NotImplementedError

    def details(self, value: Any) -> Any:
        """Return whatever else an equal value needs, or None."""
        return None

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        """Make the value again."""
        raise NotImplementedError


class Enums(Family):
    """An enum of integers is stored by name, since `auto()` gives other numbers once a member is added."""

    def includes(self, cls: type) -> bool:
        return issubclass(cls, Enum)

    def content(self, value: Any) -> Any:
        return value.name if is_integer_enum(type(value)) else value.value

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        if issubclass(cls, Flag):
            return cls(content)
        for member in cls:
            if self.content(member) == content:
                return member
        raise InputError(f"{cls.__name__} no longer has the member that was recorded.")


class Containers(Family):
    """Tuples, sets, and the subclasses of JSON's own types."""

    def includes(self, cls: type) -> bool:
        return issubclass(cls, _BUILTINS)

    def content(self, value: Any) -> Any:
        if isinstance(value, dict):
            return dict(dict.items(value))
        if isinstance(value, set | frozenset):
            # A set's order differs between processes, and the same input must always give the same text.
            return sorted(value, key=repr)
        if isinstance(value, list | tuple):
            return list(value)
        if isinstance(value, str):
            return str.__str__(value)
        return self._base(type(value))(value)

    def details(self, value: Any) -> Any:
        return "has attributes" if getattr(value, "__dict__", None) else None

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        base = self._base(cls)
        if details:
            raise InputError(f"A {cls.__name__} has attributes that are lost. Pass a plain {base.__name__}.")
        value = base.__new__(cls, content)
        if base in (dict, list, set):
            base.__init__(value, content)
        return value

    def _base(self, cls: type) -> Any:
        return next(base for base in _BUILTINS if issubclass(cls, base))


class Records(Family):
    """Dataclasses and attrs classes. The details list any attribute that is not a declared field."""

    has_fields = True

    def includes(self, cls: type) -> bool:
        return dataclasses.is_dataclass(cls) or hasattr(cls, "__attrs_attrs__")

    def content(self, value: Any) -> Any:
        fields = {name: getattr(value, name) for name in self.defaults(type(value)) if hasattr(value, name)}
        return fields | _attributes(value)

    def details(self, value: Any) -> Any:
        declared = self.defaults(type(value))
        others = [name for name in self.content(value) if name not in declared]
        return {"others": others} if others else None

    def defaults(self, cls: Any) -> Defaults:
        """Return the declared fields of a class."""
        return _record_defaults(cls)

    def plumbing(self, value: Any, content: dict[str, Any]) -> list[str]:
        """Return the fields that need not be data: private ones, excluded ones and default callbacks."""
        cls = value.__class__
        names = []
        for name, part in content.items():
            default = callable(part) and self.defaults(cls).get(name)
            is_excluded = getattr(getattr(cls, "model_fields", {}).get(name), "exclude", False)
            if name.startswith("_") or is_excluded or (default and default() is part):
                names.append(name)
        return names

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        value = object.__new__(cls)
        for name, field in content.items():
            slot = getattr(cls, name, None)
            if isinstance(slot, MemberDescriptorType):
                slot.__set__(value, field)
            else:
                vars(value)[name] = field
        return value


class NamedTuples(Records):
    def includes(self, cls: type) -> bool:
        return issubclass(cls, tuple) and hasattr(cls, "_fields")

    def content(self, value: Any) -> Any:
        return dict(zip(value._fields, value, strict=True))

    def defaults(self, cls: Any) -> Defaults:
        given = {name: _constant(default) for name, default in cls._field_defaults.items()}
        return {name: given.get(name) for name in cls._fields}

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        return tuple.__new__(cls, [content[name] for name in cls._fields])


class Models(Records):
    """Pydantic's models. An SDK sends only the fields that were set, so the details list the others."""

    def includes(self, cls: type) -> bool:
        return hasattr(cls, "__private_attributes__")

    def content(self, value: Any) -> Any:
        extra = getattr(value, "__pydantic_extra__", None) or {}
        private = {
            name: getattr(value, name) for name in value.__private_attributes__ if hasattr(value, name)
        }
        return _attributes(value) | extra | private

    def details(self, value: Any) -> Any:
        was_set = value.model_fields_set if hasattr(value, "model_fields_set") else value.__fields_set__
        unset = [name for name in _model_fields(type(value)) if name not in was_set]
        details = super().details(value) or {}
        if unset:
            details["unset"] = unset
        return details or None

    def defaults(self, cls: Any) -> Defaults:
        return _model_defaults(cls)

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        declared = _model_fields(cls)
        fields = {name: content[name] for name in declared}
        private = {name: content[name] for name in cls.__private_attributes__ if name in content}
        extra = {name: content[name] for name in content if name not in fields and name not in private}
        was_set = {*fields, *extra} - set((details or {}).get("unset", ()))
        value = object.__new__(cls)
        state: dict[str, Any]
        if not hasattr(cls, "model_fields"):  # Pydantic 1
            state = {"__dict__": fields | extra, "__fields_set__": was_set, **private}
        else:
            takes_extra = cls.model_config.get("extra") == "allow"
            state = {
                "__dict__": fields if takes_extra else fields | extra,
                "__pydantic_fields_set__": was_set,
                "__pydantic_extra__": extra if takes_extra else None,
                "__pydantic_private__": private if cls.__private_attributes__ else None,
            }
        for name, part in state.items():
            object.__setattr__(value, name, part)
        return value


class RootModels(Family):
    def includes(self, cls: type) -> bool:
        return bool(getattr(cls, "__pydantic_root_model__", False))

    def content(self, value: Any) -> Any:
        return value.root

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        return cls.model_construct(content)


class SqlAlchemyObjects(Family):
    """Only loaded columns are read, so nothing is queried. In a replay, reading any other is an error."""

    has_fields = True

    def includes(self, cls: type) -> bool:
        return hasattr(cls, "_sa_class_manager") and hasattr(cls, "__mapper__")

    def content(self, value: Any) -> Any:
        state = value._sa_instance_state
        mapper = state.mapper
        # An object that was never saved has None for what was not set. One that was still knows its key.
        known = dict.fromkeys(mapper.column_attrs.keys())
        if state.identity:
            key_names = [mapper.get_property_by_column(column).key for column in mapper.primary_key]
            known = dict(zip(key_names, state.identity, strict=True))
        known |= state.dict
        return {column.key: known[column.key] for column in mapper.column_attrs if column.key in known}

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        columns = cls.__mapper__.column_attrs  # this also configures the mapper
        value = cls._sa_class_manager.new_instance()
        vars(value).update({name: part for name, part in content.items() if name in columns})
        sys.modules["sqlalchemy.orm"].make_transient_to_detached(value)
        return value


class DjangoObjects(Family):
    has_fields = True

    def includes(self, cls: type) -> bool:
        return hasattr(cls, "from_db") and hasattr(getattr(cls, "_meta", None), "concrete_fields")

    def content(self, value: Any) -> Any:
        names = [field.attname for field in value._meta.concrete_fields]
        return {name: vars(value)[name] for name in names if name in vars(value)}

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        value = object.__new__(cls)
        vars(value).update(content, _state=sys.modules["django.db.models.base"].ModelState())
        return value


class PlainObjects(Records):
    """Objects that only hold attributes. One with methods may be a client or a database, and is not read."""

    def includes(self, cls: Any) -> bool:
        if cls.__new__ is not object.__new__ or not cls.__dictoffset__:
            return False
        for base in cls.__mro__[:-1]:
            for name, member in vars(base).items():
                is_helper = name.startswith("_") and not name.startswith("__")
                if (callable(member) or name == "__slots__") and not (is_helper or name in _METHODS_OF_DATA):
                    return False
        return True

    def is_vouched_for(self, cls: Any, annotated: Collection[type]) -> bool:
        """Return whether a class that has methods is data too, since an annotation names it."""
        holds_attributes = cls.__new__ is object.__new__ and cls.__dictoffset__
        return bool(cls in annotated and holds_attributes and not _SERVICE_NAME.search(cls.__name__))

    def defaults(self, cls: Any) -> Defaults:
        return {}

    def build(self, cls: Any, content: Any, details: Any) -> Any:
        """Its fields are the names that its `__init__` uses, so an input cannot give it others."""
        known = set(dir(cls))
        for base in cls.__mro__[:-1]:
            known.update(getattr(getattr(base.__init__, "__code__", None), "co_names", ()))
        if not known.issuperset(content):
            raise InputError(f"{cls.__name__}.__init__ does not set all that was recorded. Use a dataclass.")
        return super().build(cls, content, details)


PLAIN_OBJECTS: Final = PlainObjects()
SQLALCHEMY_OBJECTS: Final = SqlAlchemyObjects()
_FAMILIES: Final = (
    Enums(),
    SQLALCHEMY_OBJECTS,
    DjangoObjects(),
    RootModels(),
    Models(),
    NamedTuples(),
    Containers(),
    Records(),
    PLAIN_OBJECTS,
)


def family_of(cls: type) -> Family | None:
    """Return the family of a class, or None if its objects are not data."""
    return next((family for family in _FAMILIES if family.includes(cls)), None)


def is_integer_enum(cls: Any) -> bool:
    """Return whether a class is an enum whose values are all whole numbers."""
    if not isinstance(cls, type) or not issubclass(cls, Enum) or issubclass(cls, Flag):
        return False
    return all(type(member.value) is int for member in cls)


def class_name(cls: type) -> str:
    """Return the name under which a class is stored."""
    return f"{cls.__module__}:{cls.__qualname__}"


def find_class(name: str, annotated: Collection[type], tuple_fields: list[str] | None) -> type:
    """Return the loaded data class that has a stored name, or raise InputError.

    `annotated` are the classes that the function's annotations name. `tuple_fields` are given for a named
    tuple, which is made anew if its class is gone, as that of a data frame's row always is.
    """
    module_name, _, qualified_name = name.partition(":")
    found: Any = sys.modules.get(module_name)
    for part in qualified_name.split("."):
        found = getattr(found, "__dict__", {}).get(part)  # `getattr` could import a module lazily
    if _is_data_class(found, annotated):
        return found  # type: ignore[no-any-return]

    # The class has moved, or was in a script that is now a module, or is made by a function.
    short_name = qualified_name.rpartition(".")[2]
    namesakes = [cls for cls in annotated if cls.__name__ == short_name]
    if not namesakes and not module_name.startswith("pandas"):
        namesakes = _loaded_namesakes(module_name, qualified_name)
    candidates = {class_name(cls): cls for cls in namesakes if _is_data_class(cls, annotated)}
    if name in candidates:
        return candidates[name]
    if len(candidates) == 1:
        return candidates.popitem()[1]
    if tuple_fields is not None:
        return collections.namedtuple(short_name, tuple_fields, rename=True)
    if namesakes or found is not None:
        raise InputError(f"Demur cannot make a {short_name}. Make it a dataclass, or pass plain data.")
    raise InputError(
        f"The class {short_name} of {module_name} is not loaded. Import it in the function's module or, "
        f'if it has another name now, pass renamed={{"{short_name}": "…"}} to demur.watch.'
    )


def _is_data_class(cls: Any, annotated: Collection[type]) -> bool:
    """Return whether an input may choose this class. Dropping one of its objects must run no code either."""
    if not isinstance(cls, type) or hasattr(cls, "__del__"):
        return False
    return family_of(cls) is not None or PLAIN_OBJECTS.is_vouched_for(cls, annotated)


def _loaded_namesakes(module_name: str, qualified_name: str) -> list[type]:
    """Return the loaded classes that a stored name may mean: those of its package, or the program's own."""
    namesakes = []
    for cls in _subclasses(object):
        if cls.__qualname__ != qualified_name:
            continue
        package = str(cls.__module__).partition(".")[0]
        path = getattr(sys.modules.get(package), "__file__", None) or ""
        is_library = "-packages" in path or package in sys.stdlib_module_names
        if package == module_name.partition(".")[0] or not is_library:
            namesakes.append(cls)
    return namesakes


def _subclasses(cls: type) -> Iterator[type]:
    subclass: type
    for subclass in type.__subclasses__(cls):
        if subclass.__base__ is cls:  # or one with several bases would come several times
            yield subclass
            yield from _subclasses(subclass)


def _attributes(value: Any) -> dict[str, Any]:
    """Return an object's own attributes, without Python's and those that it only caches."""
    cached = _cached_names(value.__class__)
    attributes = getattr(value, "__dict__", {})
    return {name: attributes[name] for name in attributes if name not in cached and not name.startswith("__")}


@functools.lru_cache(maxsize=1024)
def _cached_names(cls: Any) -> set[str]:
    members = [member for base in cls.__mro__ for member in vars(base).items()]
    return {name for name, member in members if isinstance(member, functools.cached_property)}


def _constant(value: Any) -> Callable[[], Any]:
    return lambda: value


@functools.lru_cache(maxsize=1024)
def _record_defaults(cls: Any) -> Defaults:
    defaults: Defaults = {}
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else cls.__attrs_attrs__:
        default = field.default
        factory = getattr(field, "default_factory", None) or getattr(default, "factory", None)
        defaults[field.name] = None
        if callable(factory):
            defaults[field.name] = factory
        elif hasattr(default, "is_required"):  # Pydantic's `Field`, in one of its dataclasses
            defaults[field.name] = _model_default(default)
        elif default is not dataclasses.MISSING and repr(default) != "NOTHING":
            defaults[field.name] = _constant(default)
    return defaults


def _model_fields(cls: Any) -> dict[str, Any]:
    fields: dict[str, Any] = cls.model_fields if hasattr(cls, "model_fields") else cls.__fields__
    return fields


@functools.lru_cache(maxsize=1024)
def _model_defaults(cls: Any) -> Defaults:
    defaults = {name: _model_default(field) for name, field in _model_fields(cls).items()}
    for name, private in cls.__private_attributes__.items():
        if private.default_factory or "Undefined" not in repr(private.default):
            defaults[name] = private.default_factory or private.get_default
    return defaults


def _model_default(field: Any) -> Callable[[], Any] | None:
    if not hasattr(field, "is_required"):  # Pydantic 1
        return None if field.required else field.get_default
    if field.is_required():
        return None
    return functools.partial(field.get_default, call_default_factory=True, validated_data={})
