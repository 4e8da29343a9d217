"""Reading the signature and the annotations of a user's function, without importing Pydantic."""

import collections.abc
import dataclasses
import functools
import inspect
import numbers
import sys
import traceback
import types
import typing
from collections.abc import Callable
from enum import Enum
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin

# These are often imported for the type checker alone.
_COMMON_NAMES = {**vars(typing), **vars(collections.abc)}
STREAM_TYPES = (
    collections.abc.Iterable,
    collections.abc.Iterator,
    collections.abc.Generator,
    collections.abc.AsyncIterable,
    collections.abc.AsyncIterator,
    collections.abc.AsyncGenerator,
)
_COLLECTIONS = (
    list,
    set,
    frozenset,
    collections.abc.Sequence,
    collections.abc.Set,
    collections.abc.Collection,
    *STREAM_TYPES,
)
_MAX_STEPS = 101  # of a bounded integer that is taken as a list of verdicts
DICT_TYPES = (dict, collections.abc.Mapping, collections.abc.MutableMapping)
# The classes whose values JSON holds as they are.
JSON_TYPES = {Any, object, str, int, float, bool, list, *DICT_TYPES}
JSON_TYPES |= {collections.abc.Sequence, collections.abc.Collection, collections.abc.Iterable}


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Return a function's signature, even if an annotation names a type that is not defined.

    From Python 3.14 on, such a function needs no quotes, and `inspect.signature` alone raises NameError.
    """
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


class Namespace:
    """The names that a function's annotations may use, for those that are written as text."""

    def __init__(self, function: Callable[..., Any]) -> None:
        while isinstance(function, functools.partial):
            function = function.func
        function = inspect.unwrap(function)
        if not inspect.isroutine(function):
            function = type(function).__call__
        self._function = function
        self._local_names: dict[str, Any] = {}  # of the functions and classes in which it is being defined
        for frame, _ in traceback.walk_stack(inspect.currentframe()):
            encloses_it = function.__qualname__.startswith(f"{frame.f_code.co_qualname}.")
            if encloses_it and frame.f_globals is getattr(function, "__globals__", None):
                self._local_names = {**frame.f_locals, **self._local_names}  # an inner name hides an outer

    def __getstate__(self) -> dict[str, Any]:
        """Pickle it without the local names, which may be anything."""
        return {"_function": self._function, "_local_names": {}}

    def resolve(self, annotation: Any) -> Any:
        """Return the type that an annotation names, or Any for none. Raise NameError if it is not defined."""
        if annotation is inspect.Parameter.empty:
            return Any
        holder = types.SimpleNamespace(__annotations__={"value": annotation})
        global_names = {**_COMMON_NAMES, **getattr(self._function, "__globals__", {})}
        return typing.get_type_hints(holder, global_names, self._local_names, include_extras=True)["value"]

    def members(self, annotation: Any) -> dict[str, Any] | None:
        """Return the fields' types of a Pydantic model, dataclass, TypedDict or named tuple, or else None."""
        cls = get_origin(annotation) or annotation
        if hasattr(cls, "model_fields"):
            return {name: Annotated[field.annotation, field] for name, field in cls.model_fields.items()}
        if not (dataclasses.is_dataclass(cls) or is_typed_dict(cls) or hasattr(cls, "_fields")):
            return None
        # The names around the function mean nothing to a class at the top of a module.
        local_names = self._local_names if "." in cls.__qualname__ else None
        hints = typing.get_type_hints(cls, localns=local_names, include_extras=True)
        if dataclasses.is_dataclass(cls):
            return {field.name: hints[field.name] for field in dataclasses.fields(cls)}
        return hints

    def classes_in(self, annotation: Any) -> set[type]:
        """Return the classes that a type names, such as `list` and `Ticket` for `list[Ticket] | None`."""
        seen = []  # a type may hold itself
        waiting = [self.resolve(annotation)]
        while waiting:
            for option in alternatives(waiting.pop()):
                if option in seen:
                    continue
                seen.append(option)
                if isinstance(option, typing.ForwardRef):
                    waiting.append(self.resolve(option.__forward_arg__))
                elif get_origin(option) is typing.Literal:
                    waiting += map(type, get_args(option))
                elif is_typed_dict(option):
                    waiting += (self.members(option) or {}).values()
                elif get_origin(option) in DICT_TYPES and get_args(option)[:1] == (int,):
                    waiting += [numbers.Integral, *get_args(option)]  # JSON has no such keys
                else:
                    waiting += get_args(option)
        origins = [get_origin(option) or option for option in seen]
        return {cls for cls in origins if isinstance(cls, type) and not is_typed_dict(cls)}


def alternatives(annotation: Any) -> list[Any]:
    """Return the types that a value may have, apart from None, without aliases and `Annotated`."""
    origin = get_origin(annotation)
    if origin in (Annotated, Required, NotRequired) or str(origin).endswith(".ReadOnly"):
        return alternatives(get_args(annotation)[0])
    if origin in (Union, types.UnionType):
        found = []
        for member in get_args(annotation):
            found += [option for option in alternatives(member) if option not in found]
        return found
    if isinstance(annotation, typing.NewType):
        return alternatives(annotation.__supertype__)
    if type(annotation).__name__ == "TypeAliasType":
        return alternatives(annotation.__value__)
    if annotation in (None, types.NoneType):
        return []
    return [annotation]


def bare(annotation: Any) -> Any:
    """Return the one type that a value has unless it is None. If there are several, return their union."""
    options = alternatives(annotation)
    if len(options) == 1:
        return options[0]
    return annotation


def element_type(annotation: Any) -> Any:
    """Return X for `list[X]`, `set[X]`, `Iterator[X]` and the like, and None for any other type."""
    annotation = bare(annotation)
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is tuple and arguments[1:] == (...,):
        return arguments[0]
    if origin in _COLLECTIONS and arguments:
        return arguments[0]
    return None


def listed_values(annotation: Any) -> list[Any] | None:
    """Return the values of an Enum, a Literal or bool. Any other type has none."""
    if annotation is bool:
        return [True, False]
    if get_origin(annotation) is typing.Literal:
        return list(get_args(annotation))
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return list(annotation)
    return None


def integer_range(annotation: Any) -> range | None:
    """Return the values of an integer with close bounds, such as `Field(ge=1, le=5)`, or else None."""
    if bare(annotation) is not int:
        return None
    bounds = {}
    for constraint in _constraints(annotation):
        for name, side, step in (("ge", "low", 0), ("gt", "low", 1), ("le", "high", 1), ("lt", "high", 0)):
            if getattr(constraint, name, None) is not None:
                bounds[side] = int(getattr(constraint, name)) + step
    if len(bounds) < 2 or bounds["high"] - bounds["low"] > _MAX_STEPS:
        return None
    return range(bounds["low"], bounds["high"])


def is_typed_dict(annotation: Any) -> bool:
    """Return whether a type is a TypedDict, of `typing` or of `typing_extensions`."""
    return isinstance(annotation, type) and hasattr(annotation, "__required_keys__")


def type_name(annotation: Any) -> str:
    """Write a type for a message."""
    if isinstance(annotation, type):
        return annotation.__name__
    return str(annotation).replace("typing.", "")


def _constraints(annotation: Any) -> list[Any]:
    """Return all that `Annotated` says of a type, with the constraints inside Pydantic's `Field`."""
    found = []
    for argument in get_args(annotation):
        found += [argument, *getattr(argument, "metadata", ()), *_constraints(argument)]
    return found
