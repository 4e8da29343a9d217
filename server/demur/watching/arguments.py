"""Turning a call's arguments into an input, and an input back into arguments."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from inspect import BoundArguments, Parameter
from typing import Any, Final, NamedTuple, TypedDict

from demur.domain.caching import cached_property
from demur.domain.conversation import TOOL_RESULTS
from demur.domain.errors import InputError
from demur.domain.fields import value_text
from demur.domain.inputs import id_error, is_file
from demur.domain.jsontext import Json, JsonObject
from demur.domain.soundness import CREDENTIAL_NAMES, TYPES, credential_test, holds_something
from demur.freezing import RULE_PLACEHOLDER, Freezer, Frozen, Note, UnfreezableError, to_json
from demur.freezing.library import open_files, read_files
from demur.freezing.thawing import Thawer
from demur.signatures import Namespace, classes_in, element_type, signature_of, type_name

DEFAULT_ITEM_ID: Final = "1"
NOT_PASSED: Final = "not passed"

_TITLE_CHARS = 200
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class BatchLayout(TypedDict, total=False):
    """How the elements of the argument `items=` were made into items."""

    note: Note
    added: list[str]  # the keys that an element did not have, of "id" and "title"
    under: str  # the key that holds the element, if it could not take those
    is_keyed: bool  # the argument was a dict, whose keys are the ids


class Types(TypedDict, total=False):
    """What an input holds under `types`."""

    arguments: dict[str, Note]
    items: BatchLayout
    kept: dict[str, Note]  # every value of the context that is no argument
    credentials: list[str]  # the option of that name
    rule_digest: str  # see `soundness.with_rule_marked`


@dataclass(frozen=True)
class ArgumentOptions:
    """The options of `watch` that are about the function's arguments."""

    context: frozenset[str]
    ignore: frozenset[str]
    files: frozenset[str]
    live: Mapping[str, Callable[[], Any]]
    renamed: Mapping[str, str]
    credentials: tuple[str, ...] | None
    items: str | None
    id: str | None
    title: str | None
    subject: str | None


class FrozenArguments(NamedTuple):
    """A call's arguments as they were when it began."""

    values: dict[str, Frozen]
    elements: list[Any] | None  # of a batch, themselves, so that a result which holds them can be matched
    subject: Json


@dataclass
class ThawedArguments:
    """The arguments that an input gives, and what is left over on either side."""

    values: dict[str, Any] = field(default_factory=dict)
    defaulted: list[str] = field(default_factory=list)  # parameters for which nothing is stored
    unclaimed: list[str] = field(default_factory=list)  # stored values that reach no parameter


class Arguments:
    """Where each of a function's arguments goes: to the items, to the context, or nowhere."""

    def __init__(
        self, function: Callable[..., Any], namespace: Namespace, options: ArgumentOptions, rule: str
    ) -> None:
        self.signature = signature_of(function)
        self.function_name: str = getattr(function, "__qualname__", type(function).__name__)
        self.receiver = self._find_receiver()
        self.options = options
        self._namespace = namespace
        self.rule = rule
        self._parameters = dict(self.signature.parameters)
        self._keywords = next((p.name for p in self._parameters.values() if p.kind is p.VAR_KEYWORD), None)
        self._never_stored = {*options.ignore, *options.live, self.receiver}
        self._credentials = CREDENTIAL_NAMES if options.credentials is None else options.credentials
        self._is_plain: dict[str, bool] = {}
        self._validate()

    def annotation(self, name: str) -> Any:
        """Return a parameter's type, or Any if that cannot be read."""
        with suppress(Exception):
            return self._namespace.resolve(self._parameters[name].annotation)
        return Any

    @cached_property
    def _annotated_classes(self) -> set[type]:
        return {cls for name in self._parameters for cls in classes_in(self.annotation(name))}

    def named(self, bound: BoundArguments) -> dict[str, Any]:
        """Return all of a call's arguments by name, with the defaults and the entries of `**kwargs`."""
        defaults = {name: p.default for name, p in self._parameters.items() if p.default is not p.empty}
        return {**defaults, **bound.arguments.get(self._keywords or "", {}), **bound.arguments}

    # Recording

    def freezer(self) -> Freezer:
        """Make the freezer for one call."""
        return Freezer(self.rule, self._credentials, self._annotated_classes)

    def freeze(self, bound: BoundArguments, freezer: Freezer) -> FrozenArguments:
        """Copy the arguments that the caller passed, or raise InputError if one cannot be stored."""
        values = {}
        for name, value in bound.arguments.items():
            if name == self._keywords:
                values[name] = self._freeze_keywords(value, freezer)
            elif name not in self._never_stored and (frozen := self._freeze_argument(name, value, freezer)):
                values[name] = frozen
        elements = None
        if self.options.items:
            batch = self.named(bound)[self.options.items]
            if self.options.items not in values:  # a default too is what was decided about
                values[self.options.items] = self._freeze_value(self.options.items, batch, freezer)
            if not isinstance(values[self.options.items].json, list | dict):
                raise InputError(f"The argument {self.options.items} is no list, though items= names it.")
            elements = elements_of(batch)
        return FrozenArguments(values, elements, self._subject(bound))

    def item_ids(self, frozen: FrozenArguments) -> list[str]:
        """Return the ids of a call's items."""
        if self.options.items:
            return list(map(str, self._batch_ids(frozen.values[self.options.items].json)))
        return [str(self._item_heading(frozen.values)["id"])]

    def build_input(self, frozen: FrozenArguments, kept: dict[str, Frozen]) -> JsonObject:
        """Put a call's arguments, and what it kept, into an input."""
        values = dict(frozen.values)
        types = Types()
        if self.options.items:
            items, types["items"] = self._batch_items(values.pop(self.options.items))
        else:
            items = [self._item_heading(values)]
        notes = {name: note for name, (_, note) in values.items() if note}
        context = {}
        for name, (json, note) in values.items():
            if (json is None and "left_out" in note) or (json == RULE_PLACEHOLDER and "has_rule" in note):
                continue
            if self.options.items or name in self.options.context or self._would_clash(name, json, items[0]):
                context[name] = json
            else:
                items[0][name] = json
        if not self.options.items:
            for name in (items[0].keys() & self._parameters.keys()) - values.keys():
                notes[name] = {"left_out": NOT_PASSED}  # the item's id or title is not that argument
        for name in sorted(kept.keys() & context.keys()):
            raise InputError(f"It keeps {name!r}, which is also an argument's name. Keep it under another.")
        context |= {name: json for name, (json, _) in kept.items()}

        types["arguments"] = notes
        types["kept"] = {name: note for name, (_, note) in kept.items() if note or name != TOOL_RESULTS}
        used_types = {part: content for part, content in types.items() if content}
        if self.options.credentials is not None:
            used_types["credentials"] = list(self.options.credentials)
        input = {"context": context, "items": items, TYPES: used_types}
        return {part: content for part, content in input.items() if content or part == "items"}

    def _freeze_argument(self, name: str, value: Any, freezer: Freezer) -> Frozen | None:
        try:
            json, note = self._freeze_value(name, value, freezer)
        except InputError:
            if value is self._parameters[name].default:
                return None
            raise
        if json is not None and not note and not self._takes_plain(name):
            note = {"is_plain": True}
        return Frozen(json, note)

    def _freeze_keywords(self, keywords: dict[str, Any], freezer: Freezer) -> Frozen:
        """Freeze `**kwargs`. Whatever they are passed on to has the default of a credential among them."""
        stored = {}
        parts: dict[str, Note] = {}
        for name, value in keywords.items():
            if name not in self._never_stored:
                json, note = self._freeze_value(name, value, freezer)
                if "left_out" not in note:
                    stored[name] = json
                    parts |= {name: note} if note else {}
        if parts:
            return Frozen(stored, {"parts": parts})
        return Frozen(stored, {"is_plain": True} if stored and not self._takes_plain(self._keywords) else {})

    def _freeze_value(self, name: str, value: Any, freezer: Freezer) -> Frozen:
        try:
            return freezer.freeze(read_files(value) if name in self.options.files else value, name)
        except UnfreezableError as error:
            fix = error.fix or (
                f'If it is a client or a setting, pass live={{"{name}": a function that makes it}} to '
                "demur.watch. If the model reads it, pass a dataclass, a dict or a list, or move the prompt "
                "and the model's call into a function of plain arguments, and watch that."
            )
            if not error.fix and hasattr(value, "read"):
                fix = f'Pass files=["{name}"] to demur.watch.'
            raise InputError(f"The argument {name} holds {error}. {fix}") from None

    def _subject(self, bound: BoundArguments) -> Json:
        if self.options.subject is None:
            return None
        subject = part_at(self.named(bound), self.options.subject)
        subject = to_json(part_at(subject, "id") or subject)
        if subject is not None and id_error(subject):
            raise InputError(f'subject= names no id. Name one, as in subject="{self.options.subject}.email".')
        return subject

    def _item_heading(self, values: dict[str, Frozen]) -> JsonObject:
        """Return the id and the title of a call's only item."""
        stored = {name: json for name, (json, _) in values.items()}
        item_id = part_at(stored, self.options.id or "id")
        if id_error(item_id) or (self.options.id is None and "id" in self.options.context):
            item_id = DEFAULT_ITEM_ID
        title = self.options.title and part_at(stored, self.options.title)
        if title is None:
            return {"id": item_id}
        return {"id": item_id, "title": value_text(title)[:_TITLE_CHARS]}

    def _would_clash(self, name: str, json: Json, item: JsonObject) -> bool:
        """Return whether an argument has the name of the item's id or title, and does not serve as that."""
        if name == "title":
            return self.options.title not in (None, "title")
        return name == "id" and (type(json), json) != (type(item["id"]), item["id"])

    def _batch_items(self, batch: Frozen) -> tuple[list[JsonObject], BatchLayout]:
        """Make an item of each element. One that lacks an id or a title is given it."""
        layout = BatchLayout()
        if batch.note:
            layout["note"] = batch.note
        headings = {"id": self._batch_ids(batch.json)}
        elements = elements_of(batch.json)
        if isinstance(batch.json, dict):
            layout["is_keyed"] = True
        if self.options.title:
            titles = [part_at(element, self.options.title) for element in elements]
            headings["title"] = [value_text(title or "")[:_TITLE_CHARS] for title in titles]

        are_dicts = all(isinstance(element, dict) for element in elements)
        added = {
            key: column
            for key, column in headings.items()
            if not are_dicts or column != [element.get(key) for element in elements]
        }
        if not are_dicts or any(key in element for element in elements for key in added):
            are_texts = all(isinstance(element, str) and not is_file(element) for element in elements)
            layout["under"] = "text" if are_texts else "value"
            elements = [{layout["under"]: element} for element in elements]
            added = headings
        if added:
            layout["added"] = list(added)
        items = []
        for index, element in enumerate(elements):
            items.append({key: column[index] for key, column in added.items()} | element)
        return items, layout

    def _batch_ids(self, elements: Json) -> list[Json]:
        if isinstance(elements, dict):
            return list(elements)
        name = self.options.id or "id"
        ids = [part_at(element, name) for element in elements]
        if not any(map(id_error, ids)) and len(set(map(str, ids))) == len(ids):
            return ids
        if self.options.id:
            raise InputError(f"Not every item has its own {name}. Give id= a field that identifies each.")
        return list(range(len(elements)))

    # Replaying

    def _thawer(self) -> Thawer:
        return Thawer(self.rule, self.options.renamed, self._annotated_classes)

    def thaw(self, input: JsonObject, item: JsonObject | None, given: Iterable[str]) -> ThawedArguments:
        """Make the arguments for one item or, without one, for the batch. Those `given` are left out."""
        stored = self._stored_arguments(input, item)
        thawer = self._thawer()
        supplied = {*given, *self.options.live, self.receiver}
        thawed = ThawedArguments()
        for name in stored.keys() - self._parameters.keys() - self._never_stored - supplied:
            if stored[name].json is not None or not stored[name].note:
                thawed.unclaimed.append(name)
        thawed.unclaimed.sort()
        for name, parameter in self._parameters.items():
            if name in supplied:
                continue
            is_optional = parameter.default is not Parameter.empty or parameter.kind in _VARIADIC
            json, note = stored.get(name, Frozen(None, {"left_out": NOT_PASSED}))
            if name in self.options.ignore:
                note = {"left_out": "ignored"}
            elif (
                is_optional and credential_test(self._credentials)(name) and holds_something(json)
            ):  # an older release stored it
                continue
            if "left_out" not in note:
                thawed.values[name] = self._thaw_argument(parameter, Frozen(json, note), thawer)
            elif not is_optional:
                raise InputError(self._describe_missing(name, note["left_out"], thawed.unclaimed))
            elif note["left_out"] == NOT_PASSED:
                thawed.defaulted.append(name)
        return thawed

    def thaw_kept(self, name: str, frozen: Frozen) -> Any:
        """Make a value of an input's context, for `keep`."""
        try:
            return self._thawer().thaw(*frozen)
        except Exception as error:  # an edited input may hold anything
            cause = error if isinstance(error, InputError) else f"It raised {type(error).__name__}."
            raise InputError(f"What was kept as {name} cannot be rebuilt. {cause}") from None

    def require_claimed(self, thawed: ThawedArguments, excused: Iterable[str]) -> None:
        """Raise InputError if a stored value is dropped while a parameter falls back to its default."""
        for name in thawed.unclaimed:
            if thawed.defaulted and name not in excused:
                raise InputError(
                    f"The input holds {name}, which {self.function_name} does not take, and lacks "
                    f"{' and '.join(thawed.defaulted)}. If it has been renamed, pass "
                    f'renamed={{"{name}": "{thawed.defaulted[0]}"}} to demur.watch. '
                    f'If the model no longer sees it, pass ignore=["{name}"].'
                )

    def bind(self, values: dict[str, Any], given: Mapping[str, Any], cleanup: ExitStack) -> BoundArguments:
        """Put thawed arguments, with their files, and given ones into the form of a call."""
        keywords = values.pop(self._keywords or "", {})
        for named in (values, keywords):
            for name in named.keys() & self.options.files:
                named[name] = open_files(named[name], cleanup)
        keywords = {name: value for name, value in keywords.items() if name not in self.options.ignore}
        for name, value in given.items():
            (values if name in self._parameters else keywords)[name] = value
        bound = self.signature.bind_partial()
        for name in self._parameters:
            if name == self._keywords:
                bound.arguments[name] = keywords
            elif name in values:
                bound.arguments[name] = values[name]
            elif name in keywords:  # it has become a parameter of its own
                bound.arguments[name] = keywords.pop(name)
        if keywords and not self._keywords:
            raise TypeError(f"{self.function_name}() takes no argument {min(keywords)!r}")
        if any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in self._parameters.values()):
            bound.apply_defaults()  # these cannot be passed by name after one that is skipped
        return bound

    def _stored_arguments(self, input: JsonObject, item: JsonObject | None) -> dict[str, Frozen]:
        """Return what an input holds that may be an argument, by today's names."""
        types: Types = input.get(TYPES) or {}
        values = dict(item or {})
        if "id" not in self._parameters and "id" not in self.options.renamed:
            values.pop("id", None)
        is_repeat = list(values.values()).count(values.get("title")) > 1
        if "title" not in self._parameters and (self.options.title or is_repeat):
            values.pop("title", None)
        if isinstance(input.get("context"), dict):
            kept = {*types.get("kept", ()), *({TOOL_RESULTS} - self._parameters.keys())}
            values |= {name: json for name, json in input["context"].items() if name not in kept}
        stored = {name: Frozen(json, {}) for name, json in values.items()}
        for name, note in types.get("arguments", {}).items():
            absent = RULE_PLACEHOLDER if "has_rule" in note else None
            stored[name] = Frozen(values.get(name, absent), note)
        if self.options.items:
            stored[self.options.items] = self._stored_batch(input["items"], types.get("items", {}))
        renamed = self.options.renamed
        return {renamed.get(name, name): frozen for name, frozen in stored.items()}

    def _stored_batch(self, items: list[JsonObject], layout: BatchLayout) -> Frozen:
        added = layout.get("added", ())
        elements: list[Json] = [
            {key: part for key, part in item.items() if key not in added} for item in items
        ]
        if "under" in layout:
            elements = [element[layout["under"]] for element in elements]
        elif not layout and element_type(self.annotation(self.options.items or "")) is str:
            elements = [_only_text(item) for item in items]  # imported items, for a function that takes texts
        if layout.get("is_keyed"):
            ids = [str(item["id"]) for item in items]
            return Frozen(dict(zip(ids, elements, strict=True)), layout.get("note", {}))
        return Frozen(elements, layout.get("note", {}))

    def _thaw_argument(self, parameter: Parameter, frozen: Frozen, thawer: Thawer) -> Any:
        name = parameter.name
        try:
            if frozen.note or frozen.json is None or self._takes_plain(name):
                return thawer.thaw(*frozen)
            annotation = self._namespace.resolve(parameter.annotation)
            if parameter.kind is Parameter.VAR_POSITIONAL:
                annotation = tuple[annotation, ...]  # type: ignore[valid-type]
            elif parameter.kind is Parameter.VAR_KEYWORD:
                annotation = dict[str, annotation]  # type: ignore[valid-type]
            return thawer.thaw_as(frozen.json, annotation, self.options.ignore)
        except NameError as error:
            cause = f"{error}. Import that type outside `if TYPE_CHECKING`."
        except InputError as error:
            cause = str(error)
            if "never stored" in cause:
                cause += f' Pass live={{"{name}": a function that makes it}} to demur.watch.'
        except Exception as error:  # an imported input may hold anything
            cause = f"It is no {type_name(self.annotation(name))}: {type(error).__name__}."
        raise InputError(f"The argument {name} of {self.function_name} cannot be rebuilt. {cause}")

    def _takes_plain(self, name: str | None) -> bool:
        """Return whether a parameter's annotation, if it has one, asks for nothing but JSON."""
        assert name is not None
        if name not in self._is_plain:
            self._is_plain[name] = False
            with suppress(Exception):  # it may name a type that is not defined
                annotation = self._namespace.resolve(self._parameters[name].annotation)
                self._is_plain[name] = self._namespace.is_plain(annotation)
        return self._is_plain[name]

    def _describe_missing(self, name: str, why: str, unclaimed: list[str]) -> str:
        start = f"The argument {name} of {self.function_name}"
        fix = f'Give it a default, or pass live={{"{name}": a function that makes it}} to demur.watch.'
        if why != NOT_PASSED:
            return f"{start} is {why}, so it is never stored. {fix}"
        if unclaimed:
            fix = f'If that is its old name, pass renamed={{"{unclaimed[0]}": "{name}"}} to demur.watch.'
            return f"{start} is not in this input, which holds {unclaimed[0]}. {fix}"
        return f"{start} is not in this input. {fix}"

    # Decorating

    def _find_receiver(self) -> str | None:
        """Return the name of a method's `self` or `cls`, or None for a plain function."""
        first = next(iter(self.signature.parameters), None)
        owner_name, _, _ = self.function_name.rpartition(".")
        is_in_class = bool(owner_name) and not owner_name.endswith("<locals>")
        if first == "self" or (first == "cls" and is_in_class):
            return first
        return None

    def _validate(self) -> None:
        """Raise InputError if an option names no argument. `ignore` may name one that is gone."""
        options = self.options
        stored_paths = {"items": options.items}
        if not options.items:
            stored_paths |= {"id": options.id, "title": options.title}
        stored = {option: {path.partition(".")[0]} for option, path in stored_paths.items() if path}
        stored["context"] = set(options.context)
        named = dict(stored)
        if not self._keywords:
            named["files"] = set(options.files)
            named["live"] = set(options.live) - ({"self"} if self.receiver else set())
            named["subject"] = {options.subject.partition(".")[0]} if options.subject else set()
        for option, names in named.items():
            for name in sorted(names - self._parameters.keys(), key=str):
                known = ", ".join(self._parameters) or "none"
                raise InputError.at(
                    option, f"{self.function_name} has no argument {name!r}. It has: {known}."
                )
        for option, names in stored.items():
            for name in sorted(names & self._never_stored):
                raise InputError.at(option, f"names {name!r}, which ignore= or live= leaves out. Keep one.")
        for name in options.ignore - self._parameters.keys():
            as_long = [other for other in self._parameters.keys() - options.ignore if len(other) == len(name)]
            for meant in difflib.get_close_matches(name, as_long, cutoff=0.8):
                raise InputError.at("ignore", f"names {name!r}, which is no argument. Is it {meant!r}?")
        for name, factory in options.live.items():
            if not callable(factory):
                raise InputError.at("live", f"needs a function that returns {name}, such as a lambda.")


def part_at(value: Any, path: str) -> Any:
    """Return the key or the attribute of a value that a path such as "user.id" names, or None."""
    if isinstance(value, Mapping) and path in value:
        return value[path]
    for name in path.split("."):
        if isinstance(value, Mapping):
            value = value.get(name)
        elif not isinstance(value, str):
            value = getattr(value, name, None)
        else:
            return None
    return value


def elements_of(batch: Any) -> list[Any]:
    """Return the elements of a list, the values of a dict, or the rows of a data frame."""
    if hasattr(batch, "columns"):
        return list(batch.to_dict("records"))
    if isinstance(batch, Mapping):
        return list(batch.values())
    return list(batch)


def _only_text(item: JsonObject) -> Json:
    texts = [value for name, value in item.items() if name != "id"]
    if len(texts) != 1:
        raise InputError("The function takes a list of texts, and an item of this input is more than one.")
    return texts[0]
