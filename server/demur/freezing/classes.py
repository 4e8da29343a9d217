"""Taking apart and rebuilding the values of a program's own classes: models, dataclasses, enums and so on.

A value is stored from its real fields, and rebuilt by putting them back, so no serializer, validator or
`__init__` runs.
"""

import dataclasses
import functools
import re
import sys
from collections.abc import Callable
from enum import Enum, Flag
from types import MemberDescriptorType
from typing import Any, NoReturn

from demur.domain.errors import InputError
from demur.freezing.library import LIBRARY, Defaults, Form, library_name

_BUILTINS = (dict, list, tuple, set, frozenset, str, int, float)
_SERVICE_NAME = re.compile(
    r"(?i)(client|session|service|model|llm|openai|api|agent|provider|db|database|store|repo\w*|cache|connection)$"
)
_METHODS_OF_DATA = ("__init__", "__repr__", "__str__", "__eq__", "__hash__", "__lt__", "__annotate_func__")
_NOT_LOADED = object()  # the default of an ORM object's column


@functools.lru_cache(maxsize=1024)
def form_of(cls: Any, is_annotated: bool = False) -> Form | None:
    """Return how a class's values are stored, or None if they are not data.

    `is_annotated` says that the watched function's annotations name the class.
    """
    if issubclass(cls, Enum):
        return _enum_form(cls)
    for base in cls.__mro__:
        form = LIBRARY.get(library_name(base))
        if form and (base is cls or form.has_subclasses):
            return dataclasses.replace(form, name=library_name(base))
        if form:  # a reviewer can read it like its base class
            return Form(form.content, functools.partial(_refuse_subclass, cls, base))
    if hasattr(cls, "_sa_class_manager") and hasattr(cls, "__mapper__"):
        return _sqlalchemy_form(cls)
    if hasattr(cls, "from_db") and hasattr(getattr(cls, "_meta", None), "concrete_fields"):
        return _django_form(cls)
    if getattr(cls, "__pydantic_root_model__", False):
        return Form(lambda model: model.root, cls.model_construct)
    if hasattr(cls, "__pydantic_root_model__"):
        return _model_form(cls)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return _named_tuple_form(cls)
    if issubclass(cls, _BUILTINS):
        return _builtin_form(cls)
    if dataclasses.is_dataclass(cls) or hasattr(cls, "__attrs_attrs__"):
        return _dataclass_form(cls)
    if _holds_only_data(cls, is_annotated):
        return _plain_form(cls)
    return None


def is_integer_enum(cls: Any) -> bool:
    """Return whether a class is an enum whose values are all whole numbers."""
    if not isinstance(cls, type) or not issubclass(cls, Enum) or issubclass(cls, Flag):
        return False
    return all(type(member.value) is int for member in cls)


def class_name(cls: type) -> str:
    """Return the name under which a class is stored."""
    return f"{cls.__module__}:{cls.__qualname__}"


def _enum_form(cls: Any) -> Form:
    """An enum of integers is stored by name, since `auto()` gives other numbers once a member is added."""
    attribute = "name" if is_integer_enum(cls) else "value"

    def build(stored: Any) -> Any:
        for member in cls:
            if getattr(member, attribute) == stored:
                return member
        raise InputError(f"{cls.__name__} no longer has the member that was recorded.")

    return Form(lambda member: getattr(member, attribute), cls if issubclass(cls, Flag) else build)


def _builtin_form(cls: Any) -> Form:
    """Tuples, sets, and the subclasses of JSON's own types."""
    base: Any = next(base for base in _BUILTINS if issubclass(cls, base))

    def content(value: Any) -> Any:
        if base is dict:
            return dict(dict.items(value))
        if base in (set, frozenset):
            # A set's order differs between processes, and the same input must always give the same text.
            return sorted(value, key=repr)
        if base is str:
            return str.__str__(value)
        return list(value) if base is tuple else base(value)

    def build(stored: Any, has_attributes: bool = False) -> Any:
        if has_attributes:
            _refuse_subclass(cls, base)
        value = base.__new__(cls, stored)
        if base in (dict, list, set):
            base.__init__(value, stored)
        return value

    return Form(content, build, lambda value: True if getattr(value, "__dict__", None) else None)


def _named_tuple_form(cls: Any) -> Form:
    given = {name: _constant(default) for name, default in cls._field_defaults.items()}
    return Form(
        lambda value: dict(zip(cls._fields, value, strict=True)),
        lambda fields: tuple.__new__(cls, [fields[name] for name in cls._fields]),
        defaults=dict.fromkeys(cls._fields) | given,
    )


def _dataclass_form(cls: Any) -> Form:
    """Dataclasses and attrs classes."""
    declared = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else cls.__attrs_attrs__
    defaults = {field.name: _field_default(field) for field in declared}

    def content(value: Any) -> dict[str, Any]:
        fields = {name: getattr(value, name) for name in defaults if hasattr(value, name)}
        return fields | _attributes(value)

    return Form(content, functools.partial(_with_attributes, cls), defaults=defaults)


def _model_form(cls: Any) -> Form:
    """Pydantic's models. An SDK sends only the fields that were set, so the details list the others."""
    declared = cls.model_fields
    private = cls.__private_attributes__
    defaults: Defaults = {name: _field_default(field) for name, field in declared.items()}
    for name, attribute in private.items():
        if attribute.default_factory or "Undefined" not in repr(attribute.default):
            defaults[name] = attribute.default_factory or attribute.get_default

    def content(model: Any) -> dict[str, Any]:
        return _attributes(model) | (model.__pydantic_extra__ or {}) | (model.__pydantic_private__ or {})

    def unset(model: Any) -> list[str] | None:
        return [name for name in declared if name not in model.model_fields_set] or None

    def build(stored: dict[str, Any], unset_names: Any = ()) -> Any:
        fields = {name: stored.pop(name) for name in declared}
        private_fields = {name: stored.pop(name) for name in private if name in stored}
        takes_extra = cls.model_config.get("extra") == "allow"
        state = {
            "__dict__": fields if takes_extra else fields | stored,
            "__pydantic_fields_set__": {*fields, *stored} - set(unset_names),
            "__pydantic_extra__": stored if takes_extra else None,
            "__pydantic_private__": private_fields if private else None,
        }
        model = object.__new__(cls)
        for name, part in state.items():
            object.__setattr__(model, name, part)
        return model

    excluded = [name for name, field in declared.items() if field.exclude]
    return Form(content, build, unset, defaults=defaults, excluded=excluded)


def _sqlalchemy_form(cls: Any) -> Form:
    """Only loaded columns are read, so nothing is queried. In a replay, reading any other is an error."""
    mapper = cls.__mapper__
    columns = mapper.column_attrs.keys()
    key_names = [mapper.get_property_by_column(column).key for column in mapper.primary_key]

    def content(value: Any) -> dict[str, Any]:
        state = value._sa_instance_state
        # An object that was never saved has None for what was not set. One that was still knows its key.
        known = dict.fromkeys(columns)
        if state.identity:
            known = dict(zip(key_names, state.identity, strict=True))
        known |= state.dict
        return {name: known[name] for name in columns if name in known}

    def build(fields: dict[str, Any]) -> Any:
        value = cls._sa_class_manager.new_instance()
        vars(value).update(_loaded(fields))
        sys.modules["sqlalchemy.orm"].make_transient_to_detached(value)
        return value

    return Form(content, build, defaults=dict.fromkeys(columns, _constant(_NOT_LOADED)))


def _django_form(cls: Any) -> Form:
    """A rebuilt object belongs to no database, or a replay would read today's rows and save over them."""
    columns = [field.attname for field in cls._meta.concrete_fields]

    def content(value: Any) -> dict[str, Any]:
        return {name: vars(value)[name] for name in columns if name in vars(value)}

    def build(fields: dict[str, Any]) -> Any:
        state = sys.modules["django.db.models.base"].ModelState()
        state.db = "of a replay (read with demur.keep, and skip writes if demur.replaying())"  # in its error
        return _with_attributes(cls, _loaded(fields) | {"_state": state})

    return Form(content, build, defaults=dict.fromkeys(columns, _constant(_NOT_LOADED)))


def _holds_only_data(cls: Any, is_annotated: bool) -> bool:
    """Return whether an ordinary class is data. One with methods may be a client, unless it is annotated."""
    members = [member for base in cls.__mro__[:-1] for member in vars(base).items()]
    has_slots = any(name == "__slots__" and slots for name, slots in members)
    if cls.__new__ is not object.__new__ or not cls.__dictoffset__ or has_slots:
        return False
    if is_annotated and not _SERVICE_NAME.search(cls.__name__):
        return True
    methods = [name for name, member in members if callable(member) and name not in _METHODS_OF_DATA]
    return all(name.startswith("_") and not name.startswith("__") for name in methods)


def _plain_form(cls: Any) -> Form:
    """An ordinary class's fields are the names that its `__init__` uses, and an input can add none."""
    known = set(dir(cls))
    for base in cls.__mro__[:-1]:
        known.update(getattr(getattr(base.__init__, "__code__", None), "co_names", ()))

    def build(fields: dict[str, Any]) -> Any:
        if not known.issuperset(fields):
            raise InputError(f"{cls.__name__}.__init__ does not set all that was recorded. Use a dataclass.")
        return _with_attributes(cls, fields)

    return Form(_attributes, build, defaults={})


def _attributes(value: Any) -> dict[str, Any]:
    """Return an object's own attributes, without Python's and those that it only caches."""
    cached = _cached_names(value.__class__)
    attributes = getattr(value, "__dict__", {})
    return {name: attributes[name] for name in attributes if name not in cached and not name.startswith("__")}


@functools.lru_cache(maxsize=1024)
def _cached_names(cls: Any) -> set[str]:
    members = [member for base in cls.__mro__ for member in vars(base).items()]
    return {name for name, member in members if isinstance(member, functools.cached_property)}


def _with_attributes(cls: Any, attributes: dict[str, Any]) -> Any:
    """Make an object that has these attributes, and run none of its code."""
    value = object.__new__(cls)
    for name, attribute in attributes.items():
        slot = getattr(cls, name, None)
        if isinstance(slot, MemberDescriptorType):
            slot.__set__(value, attribute)
        else:
            vars(value)[name] = attribute
    return value


def _field_default(field: Any) -> Callable[[], Any] | None:
    """Return the function that gives the default of a field of a dataclass, attrs or Pydantic, if any."""
    if hasattr(field, "is_required"):
        get_default = functools.partial(field.get_default, call_default_factory=True, validated_data={})
        return None if field.is_required() else get_default
    if hasattr(field.default, "is_required"):  # Pydantic's `Field`, in one of its dataclasses
        return _field_default(field.default)
    factory: Any = getattr(field, "default_factory", None) or getattr(field.default, "factory", None)
    if callable(factory):
        return factory  # type: ignore[no-any-return]
    if field.default is dataclasses.MISSING or repr(field.default) == "NOTHING":
        return None
    return _constant(field.default)


def _constant(value: Any) -> Callable[[], Any]:
    return lambda: value


def _loaded(columns: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in columns.items() if value is not _NOT_LOADED}


def _refuse_subclass(cls: type, base: type, *_: Any) -> NoReturn:
    raise InputError(f"Demur cannot make a {cls.__name__}. Pass a plain {base.__name__}.")
