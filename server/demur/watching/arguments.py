"""Turning a call's arguments into an input with one item, and such an item back into arguments."""

from collections.abc import Callable, Iterable, Mapping
from inspect import BoundArguments, Parameter
from typing import Any, NamedTuple

from demur.client.copying import copy_json
from demur.domain.errors import InputError
from demur.domain.fields import value_text
from demur.domain.inputs import id_error
from demur.domain.jsontext import Json, JsonObject
from demur.signatures import signature_of
from demur.watching.annotations import Namespace, type_name
from demur.watching.rebuilding import rebuild

DEFAULT_ITEM_ID = "1"
_TITLE_CHARS = 200


class FrozenArguments(NamedTuple):
    """A call's input, and the arguments that are missing from it because JSON cannot hold them."""

    input: JsonObject
    refused: dict[str, str]  # for each argument's name, what it is
    refused_defaults: list[str]  # a replay gets these from the function itself, so nothing is lost


class Arguments:
    """Where each of a function's arguments goes: to the item, to the context, or nowhere."""

    def __init__(
        self,
        function: Callable[..., Any],
        namespace: Namespace,
        *,
        context: Iterable[str],
        ignore: Iterable[str],
        title: str | None,
    ) -> None:
        self.signature = signature_of(function)
        self.function_name: str = getattr(function, "__qualname__", type(function).__name__)
        self.receiver = self._find_receiver()
        self._namespace = namespace
        self._context = _as_names(context)
        self._ignored = _as_names(ignore)
        self._title = title
        self._validate()
        if self.receiver:
            self._ignored.add(self.receiver)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> BoundArguments | None:
        """Match a call's arguments with their names, or return None if they do not fit the signature."""
        try:
            return self.signature.bind(*args, **kwargs)
        except TypeError:
            return None

    def freeze(self, bound: BoundArguments) -> FrozenArguments:
        """Copy the arguments of a call, with the defaults filled in."""
        bound.apply_defaults()
        values = {}
        refused = {}
        refused_defaults = []
        for name, value in bound.arguments.items():
            if name in self._ignored:
                continue
            parameter = self.signature.parameters[name]
            if parameter.kind is Parameter.VAR_KEYWORD:
                values[name], refused_keywords = self._freeze_keywords(value)
                refused.update(refused_keywords)
                continue
            try:
                values[name] = copy_json(value, name)
            except InputError as error:
                if value is parameter.default:
                    refused_defaults.append(name)
                else:
                    refused[name] = _reason(error)
        return FrozenArguments(self._build_input(values), refused, refused_defaults)

    def thaw(self, item: JsonObject, context: Json, given: Mapping[str, Any]) -> BoundArguments:
        """Rebuild the arguments for one item. Those that are `given` are used as they are."""
        stored = dict(item)
        if isinstance(context, dict):
            stored.update(context)
        bound = self.signature.bind_partial()
        extra = {name: value for name, value in given.items() if name not in self.signature.parameters}
        for name, parameter in self.signature.parameters.items():
            if name in given:
                bound.arguments[name] = given[name]
            elif name in stored and name not in self._ignored:
                bound.arguments[name] = self._rebuild(parameter, stored[name])
            elif parameter.default is Parameter.empty and not _is_variadic(parameter):
                raise InputError(self._describe_missing(name))
            if parameter.kind is Parameter.VAR_KEYWORD:
                bound.arguments[name] = bound.arguments.get(name, {}) | extra
                extra = {}
        if extra:
            raise TypeError(f"{self.function_name}() takes no argument {min(extra)!r}")
        bound.apply_defaults()
        return bound

    def _find_receiver(self) -> str | None:
        """Return the name of a method's `self` or `cls`, or None for a plain function."""
        first = next(iter(self.signature.parameters), None)
        owner_name, _, _ = self.function_name.rpartition(".")
        is_in_class = bool(owner_name) and not owner_name.endswith("<locals>")
        if first == "self" or (first == "cls" and is_in_class):
            return first
        return None

    def _validate(self) -> None:
        parameters = self.signature.parameters
        titles = set() if self._title is None else {self._title}
        named = {"context": self._context, "title": titles}
        if not any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters.values()):
            named["ignore"] = self._ignored
        for option, names in named.items():
            for name in sorted(names - parameters.keys(), key=str):
                known = ", ".join(parameters) or "none"
                raise InputError.at(
                    option, f"{self.function_name} has no argument {name!r}. It has: {known}."
                )
        for name in sorted(self._ignored & (self._context | titles)):
            raise InputError.at("ignore", f"names {name!r}, and so does context= or title=. Keep one.")

    def _freeze_keywords(self, keywords: dict[str, Any]) -> tuple[JsonObject, dict[str, str]]:
        values = {}
        refused = {}
        for name, value in keywords.items():
            if name not in self._ignored:
                try:
                    values[name] = copy_json(value, name)
                except InputError as error:
                    refused[name] = _reason(error)
        return values, refused

    def _build_input(self, values: JsonObject) -> JsonObject:
        item: JsonObject = {"id": DEFAULT_ITEM_ID}
        context = {}
        if self._title is not None and values.get(self._title) is not None:
            item["title"] = value_text(values[self._title])[:_TITLE_CHARS]
        for name, value in values.items():
            if name in self._context or self._would_clash(name, value):
                context[name] = value
            else:
                item[name] = value
        if context:
            return {"context": context, "items": [item]}
        return {"items": [item]}

    def _would_clash(self, name: str, value: Json) -> bool:
        """Return whether an argument has the name of the item's id or title, and cannot serve as that."""
        if name == "id":
            return id_error(value) is not None
        return name == "title" and self._title not in (None, "title")

    def _rebuild(self, parameter: Parameter, value: Json) -> Any:
        where = f"The argument {parameter.name} of {self.function_name}"
        try:
            annotation = self._namespace.resolve(parameter.annotation)
        except NameError as error:
            raise InputError(
                f"{where} cannot be rebuilt: {error}. Import that type outside `if TYPE_CHECKING`."
            ) from None
        try:
            if parameter.kind is Parameter.VAR_POSITIONAL:
                return tuple(rebuild(element, annotation, self._namespace) for element in value)
            if parameter.kind is Parameter.VAR_KEYWORD:
                return {key: rebuild(child, annotation, self._namespace) for key, child in value.items()}
            return rebuild(value, annotation, self._namespace)
        except Exception as error:  # the type's own validators may raise anything
            cause = " ".join(str(error).partition("For further information")[0].split())
            raise InputError(
                f"{where} cannot be rebuilt as {type_name(annotation)}: {cause[:300]} "
                "Annotate it with a type that accepts what was recorded."
            ) from None

    def _describe_missing(self, name: str) -> str:
        reason = "is not in this input"
        if name in self._ignored:
            reason = "is ignored, so it was not recorded"
        _, _, short_name = self.function_name.rpartition(".")
        return (
            f"The argument {name} of {self.function_name} {reason}. Give it a default, or replay a function "
            f"that passes it: def replay(input): return {short_name}.replay(input, {name}=…)"
        )


def _as_names(names: Iterable[str]) -> set[str]:
    if isinstance(names, str):
        return {names}
    return set(names)


def _is_variadic(parameter: Parameter) -> bool:
    return parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def _reason(error: InputError) -> str:
    """Say what an argument holds, without its path, whose keys may be someone's data, or the advice."""
    reason, _, _ = error.errors[0].message.partition(". ")
    return reason
