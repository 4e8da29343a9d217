"""Turning a call's arguments into an input, and an input back into arguments."""

import difflib
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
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
from demur.signatures import JSON_TYPES, Namespace, element_type, signature_of, type_name
from demur.watching.options import Options

_DEFAULT_ITEM_ID: Final = "1"
_NOT_PASSED: Final = "not passed"
_TITLE_CHARS = 200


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


class ThawedArguments(NamedTuple):
    """The arguments that an input gives, and what is left over on either side."""

    values: dict[str, Any]
    defaulted: list[str]  # parameters for which nothing is stored
    unclaimed: list[str]  # stored values that reach no parameter


class Arguments:
    """Where each of a function's arguments goes: to the items, to the context, or nowhere."""

    def __init__(self, function: Callable[..., Any], options: Options) -> None:
        self.name = name_of(function)
        self.signature = signature_of(function)
        self.namespace = Namespace(function)
        self.options = options
        self._parameters = dict(self.signature.parameters)
        first = next(iter(self._parameters), None)
        is_in_class = "." in self.name.rpartition("<locals>.")[2]
        self.receiver = first if first == "self" or (first == "cls" and is_in_class) else None
        # The name of its `**kwargs`, if it has them.
        self._keywords = next((p.name for p in self._parameters.values() if p.kind is p.VAR_KEYWORD), "")
        self._never_stored = {*options.ignore, *options.live, self.receiver}
        self._credentials = CREDENTIAL_NAMES if options.credentials is None else tuple(options.credentials)
        self._validate()

    def _validate(self) -> None:
        """Raise InputError if an option names no argument. `ignore` may name one that is gone."""
        options = self.options
        stored: dict[str, Any] = {"items": [options.items], "context": options.context}
        if not options.items:
            stored |= {"id": [options.id], "title": [options.title]}
        live = options.live.keys() - ({"self"} if self.receiver else ())
        others = {"files": options.files, "live": live, "subject": [options.subject]}
        for option, paths in (stored if self._keywords else stored | others).items():
            for name in [str(path).partition(".")[0] for path in paths if path]:
                if name not in self._parameters:
                    known = ", ".join(self._parameters) or "none"
                    raise InputError.at(option, f"{self.name} has no argument {name!r}. It has: {known}.")
                if option in stored and name in self._never_stored:
                    raise InputError.at(option, f"names {name!r}, which ignore= or live= drops. Keep one.")
        for name in set(options.ignore) - self._parameters.keys():
            as_long = [other for other in self._parameters.keys() - options.ignore if len(other) == len(name)]
            for meant in difflib.get_close_matches(name, as_long, cutoff=0.8):
                raise InputError.at("ignore", f"names {name!r}, which is no argument. Is it {meant!r}?")

    def annotation(self, name: str) -> Any:
        """Return a parameter's type, or Any if that cannot be read."""
        with suppress(Exception):
            return self.namespace.resolve(self._parameters[name].annotation)
        return Any

    def named(self, bound: BoundArguments) -> dict[str, Any]:
        """Return all of a call's arguments by name, with the defaults and the entries of `**kwargs`."""
        defaults = {name: p.default for name, p in self._parameters.items() if p.default is not p.empty}
        return {**defaults, **bound.arguments.get(self._keywords, {}), **bound.arguments}

    def items_by_id(self, ids: list[Json], named: Mapping[str, Any]) -> dict[str, Any]:
        """Return the objects of a call's batch by their ids, so that a result can hold either."""
        elements = elements_of(named[self.options.items]) if self.options.items else [None]
        return dict(zip(map(str, ids), elements, strict=False))

    @cached_property
    def _classes(self) -> dict[str, set[type]]:
        """The classes that each parameter's annotation names, unless it names one that is not defined."""
        classes = {}
        for name, parameter in self._parameters.items():
            with suppress(Exception):
                classes[name] = self.namespace.classes_in(parameter.annotation)
        return classes

    def _takes_plain(self, name: str) -> bool:
        """Return whether a parameter's annotation, if it has one, asks for nothing but JSON."""
        return name in self._classes and self._classes[name] <= JSON_TYPES

    # Recording

    def freezer(self) -> Freezer:
        """Make the freezer for one call."""
        return Freezer(self.options.rule, self._credentials, set().union(*self._classes.values()))

    def freeze(self, bound: BoundArguments, freezer: Freezer) -> dict[str, Frozen]:
        """Copy the arguments that the caller passed, or raise InputError if one cannot be stored."""
        passed = dict(bound.arguments)
        if batch := self.options.items:
            passed[batch] = self.named(bound)[batch]  # a default too is what was decided about
        values = {}
        for name, value in passed.items():
            if name == self._keywords:
                values[name] = self._freeze_keywords(value, freezer)
            elif name not in self._never_stored:
                try:
                    values[name] = self._freeze_value(name, value, freezer)
                except InputError:
                    if value is not self._parameters[name].default or name == batch:
                        raise
        for name, (json, note) in values.items():
            if json is not None and not note and not self._takes_plain(name):
                note["is_plain"] = True
        return values

    def _freeze_keywords(self, keywords: dict[str, Any], freezer: Freezer) -> Frozen:
        """Freeze `**kwargs`. Whatever they are passed on to has the default of a credential among them."""
        frozen = Frozen({}, {})
        for name in [name for name in keywords if name not in self._never_stored]:
            json, note = self._freeze_value(name, keywords[name], freezer)
            if "left_out" not in note:
                frozen.json[name] = json
                if note:
                    frozen.note.setdefault("parts", {})[name] = note
        return frozen

    def _freeze_value(self, name: str, value: Any, freezer: Freezer) -> Frozen:
        try:
            return freezer.freeze(read_files(value) if name in self.options.files else value, name)
        except UnfreezableError as error:
            fix = (
                f'If it is a client or a setting, pass live={{"{name}": a function that makes it}} to '
                "demur.watch. If the model reads it, pass a dataclass, a dict or a list, or move the prompt "
                "and the model's call into a function of plain arguments, and watch that."
            )
            if hasattr(value, "read"):
                fix = f'Pass files=["{name}"] to demur.watch.'
            raise InputError(f"The argument {name} holds {error}. {error.fix or fix}") from None

    def subject(self, named: Mapping[str, Any]) -> Json:
        """Return the id of the person whose data a call is about, if `subject=` names one."""
        if self.options.subject is None:
            return None
        subject = part_at(named, self.options.subject)
        subject = to_json(part_at(subject, "id") or subject)
        if subject is not None and id_error(subject):
            raise InputError(f'subject= names no id. Name one, as in subject="{self.options.subject}.email".')
        return subject

    def item_ids(self, values: dict[str, Frozen]) -> list[Json]:
        """Return the ids of a call's items."""
        options = self.options
        if not options.items:
            id = part_at({name: json for name, (json, _) in values.items()}, options.id or "id")
            is_background = options.id is None and "id" in options.context
            return [_DEFAULT_ITEM_ID if id_error(id) or is_background else id]
        batch = values[options.items].json
        if isinstance(batch, dict):
            return list(batch)
        if not isinstance(batch, list):
            raise InputError(f"The argument {options.items} is no list, though items= names it.")
        ids = [part_at(element, options.id or "id") for element in batch]
        if not any(map(id_error, ids)) and len(set(map(str, ids))) == len(ids):
            return ids
        if options.id:
            raise InputError(f"Not every item has its own {options.id}. Give id= a field that is unique.")
        return list(range(len(batch)))

    def build_input(self, values: dict[str, Frozen], ids: list[Json], kept: dict[str, Frozen]) -> JsonObject:
        """Put a call's arguments, and what it kept, into an input."""
        options = self.options
        notes = {name: note for name, (_, note) in values.items() if note and name != options.items}
        context = {name: frozen.json for name, frozen in values.items() if _is_shown(frozen)}
        layout = BatchLayout()
        if options.items:
            del context[options.items]
            items, layout = self._batch_items(values[options.items], ids)
        else:
            items = [self._take_item(context, ids[0])]
            for name in (items[0].keys() & self._parameters.keys()) - values.keys():
                notes[name] = {"left_out": _NOT_PASSED}  # the item's id or title is not that argument
        for name in sorted(kept.keys() & context.keys()):
            raise InputError(f"It keeps {name!r}, which is also an argument's name. Keep it under another.")
        context |= {name: json for name, (json, _) in kept.items()}

        kept_notes = {name: note for name, (_, note) in kept.items() if note or name != TOOL_RESULTS}
        types = _without_empty(Types(items=layout, arguments=notes, kept=kept_notes))
        if options.credentials is not None:
            types["credentials"] = list(options.credentials)
        input = {"context": context, "items": items, TYPES: types}
        return {part: content for part, content in input.items() if content or part == "items"}

    def _take_item(self, arguments: JsonObject, id: Json) -> JsonObject:
        """Make a call's only item, by taking out of its arguments all that are not background."""
        item = {"id": id}
        background = {*self.options.context}
        # An argument may have the name of the item's id or title, and not serve as that.
        if repr(arguments.get("id")) != repr(id):
            background.add("id")
        if self.options.title not in (None, "title"):
            background.add("title")
        if self.options.title and (title := part_at(arguments, self.options.title)) is not None:
            item["title"] = value_text(title)[:_TITLE_CHARS]
        return item | {name: arguments.pop(name) for name in list(arguments) if name not in background}

    def _batch_items(self, batch: Frozen, ids: list[Json]) -> tuple[list[JsonObject], BatchLayout]:
        """Make an item of each element. One that lacks an id or a title is given it."""
        elements = elements_of(batch.json)
        added = {"id": ids}
        if self.options.title:
            titles = [part_at(element, self.options.title) for element in elements]
            added["title"] = [value_text(title or "")[:_TITLE_CHARS] for title in titles]
        lacking = [key for key, column in added.items() if column != [part_at(e, key) for e in elements]]
        under = ""
        if all(isinstance(element, dict) and element.keys().isdisjoint(lacking) for element in elements):
            added = {key: added[key] for key in lacking}
        else:
            are_texts = all(isinstance(element, str) and not is_file(element) for element in elements)
            under = "text" if are_texts else "value"
            elements = [{under: element} for element in elements]
        items = []
        for index, element in enumerate(elements):
            items.append({key: column[index] for key, column in added.items()} | element)
        is_keyed = isinstance(batch.json, dict)
        layout = BatchLayout(note=batch.note, is_keyed=is_keyed, under=under, added=list(added))
        return items, _without_empty(layout)

    # Replaying

    def _thawer(self) -> Thawer:
        return Thawer(self.options.rule, self.options.renamed, set().union(*self._classes.values()))

    def thaw(self, input: JsonObject, item: JsonObject, given: Collection[str] = ()) -> ThawedArguments:
        """Make the arguments for one item, or for a batch's empty one. Those `given` are left out."""
        stored = self._stored_arguments(input, item)
        thawer = self._thawer()
        others = sorted(stored.keys() - self._parameters.keys() - self._never_stored - {*given})
        unclaimed = [name for name in others if stored[name].json is not None or not stored[name].note]
        thawed = ThawedArguments({}, [], unclaimed)
        for name, parameter in self._parameters.items():
            if name in (*given, *self.options.live, self.receiver):
                continue
            is_variadic = parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
            is_optional = parameter.default is not Parameter.empty or is_variadic
            json, note = stored.get(name, Frozen(None, {"left_out": _NOT_PASSED}))
            if name in self.options.ignore:
                note = {"left_out": "ignored"}
            elif is_optional and credential_test(self._credentials)(name) and holds_something(json):
                continue  # an older release stored it
            if "left_out" not in note:
                thawed.values[name] = self._thaw_argument(parameter, json, note, thawer)
            elif not is_optional:
                raise InputError(self._describe_missing(name, note["left_out"], unclaimed))
            elif note["left_out"] == _NOT_PASSED:
                thawed.defaulted.append(name)
        return thawed

    def thaw_kept(self, name: str, frozen: Frozen) -> Any:
        """Make a value of an input's context, for `keep`."""
        try:
            return self._thawer().thaw(*frozen)
        except Exception as error:  # an edited input may hold anything
            cause = error if isinstance(error, InputError) else f"It raised {type(error).__name__}."
            raise InputError(f"What was kept as {name} cannot be rebuilt. {cause}") from None

    def require_claimed(self, thawed: ThawedArguments, excused: Collection[str]) -> None:
        """Raise InputError if a stored value is dropped while a parameter falls back to its default."""
        for name in thawed.unclaimed:
            if thawed.defaulted and name not in excused:
                raise InputError(
                    f"The input holds {name}, which {self.name} does not take, and lacks "
                    f"{' and '.join(thawed.defaulted)}. If it has been renamed, pass "
                    f'renamed={{"{name}": "{thawed.defaulted[0]}"}} to demur.watch. '
                    f'If the model no longer sees it, pass ignore=["{name}"].'
                )

    def bind(self, thawed: dict[str, Any], given: Mapping[str, Any], cleanup: ExitStack) -> BoundArguments:
        """Put thawed arguments, with their files, and given ones into the form of a call."""
        keywords = _without(thawed.pop(self._keywords, {}), self.options.ignore)
        for named in (thawed, keywords):
            for name in named.keys() & self.options.files:
                named[name] = open_files(named[name], cleanup)
        for name, value in given.items():
            (thawed if name in self._parameters else keywords)[name] = value
        bound = self.signature.bind_partial()
        for name in self._parameters:
            if name == self._keywords:
                bound.arguments[name] = keywords
            elif name in thawed:
                bound.arguments[name] = thawed[name]
            elif name in keywords:  # it has become a parameter of its own
                bound.arguments[name] = keywords.pop(name)
        if keywords and not self._keywords:
            raise TypeError(f"{self.name}() takes no argument {min(keywords)!r}")
        if any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in self._parameters.values()):
            bound.apply_defaults()  # these cannot be passed by name after one that is skipped
        return bound

    def _stored_arguments(self, input: JsonObject, item: JsonObject) -> dict[str, Frozen]:
        """Return what an input holds that may be an argument, by today's names."""
        types: Types = input.get(TYPES) or {}
        values = dict(item)
        if "id" not in self._parameters and "id" not in self.options.renamed:
            values.pop("id", None)
        is_repeat = list(values.values()).count(values.get("title")) > 1
        if "title" not in self._parameters and (self.options.title or is_repeat):
            values.pop("title", None)
        if isinstance(input.get("context"), dict):
            kept = {*types.get("kept", ()), *({TOOL_RESULTS} - self._parameters.keys())}
            values |= _without(input["context"], kept)
        stored = {name: Frozen(json, {}) for name, json in values.items()}
        for name, note in types.get("arguments", {}).items():
            absent = RULE_PLACEHOLDER if "has_rule" in note else None
            stored[name] = Frozen(values.get(name, absent), note)
        if self.options.items:
            stored[self.options.items] = self._stored_batch(input["items"], types.get("items", {}))
        # An input that has the new name was recorded since, and its old name may mean something else.
        renamed = {old: new for old, new in self.options.renamed.items() if new not in stored}
        return {renamed.get(name, name): frozen for name, frozen in stored.items()}

    def _stored_batch(self, items: list[JsonObject], layout: BatchLayout) -> Frozen:
        elements: Json = [_without(item, layout.get("added", ())) for item in items]
        if "under" in layout:
            elements = [element[layout["under"]] for element in elements]
        elif not layout and element_type(self.annotation(self.options.items or "")) is str:
            elements = [text for item in items for text in _without(item, ["id"]).values()]  # imported ones
            if len(elements) != len(items):
                raise InputError("The function takes a list of texts, and an item here is more than one.")
        if layout.get("is_keyed"):
            elements = {str(item["id"]): element for item, element in zip(items, elements, strict=True)}
        return Frozen(elements, layout.get("note", {}))

    def _thaw_argument(self, parameter: Parameter, json: Json, note: Note, thawer: Thawer) -> Any:
        name = parameter.name
        try:
            if note or json is None or self._takes_plain(name):
                return thawer.thaw(json, note)
            annotation = self.namespace.resolve(parameter.annotation)
            if parameter.kind is Parameter.VAR_POSITIONAL:
                annotation = tuple[annotation, ...]  # type: ignore[valid-type]
            elif parameter.kind is Parameter.VAR_KEYWORD:
                annotation = dict[str, annotation]  # type: ignore[valid-type]
            return thawer.thaw_as(json, annotation, self.options.ignore)
        except NameError as error:
            cause = f"{error}. Import that type outside `if TYPE_CHECKING`."
        except InputError as error:
            cause = str(error)
            if "never stored" in cause:
                cause += f' Pass live={{"{name}": a function that makes it}} to demur.watch.'
        except Exception as error:  # an imported input may hold anything
            cause = f"It is no {type_name(self.annotation(name))}: {type(error).__name__}."
        raise InputError(f"The argument {name} of {self.name} cannot be rebuilt. {cause}")

    def _describe_missing(self, name: str, why: str, unclaimed: list[str]) -> str:
        start = f"The argument {name} of {self.name}"
        fix = f'Give it a default, or pass live={{"{name}": a function that makes it}} to demur.watch.'
        if why != _NOT_PASSED:
            return f"{start} is {why}, so it is never stored. {fix}"
        if unclaimed:
            fix = f'If that is its old name, pass renamed={{"{unclaimed[0]}": "{name}"}} to demur.watch.'
            return f"{start} is not in this input, which holds {unclaimed[0]}. {fix}"
        return f"{start} is not in this input. {fix}"


def name_of(function: Callable[..., Any]) -> str:
    """Return the qualified name of a function, or the class's name of an object that can be called."""
    return getattr(function, "__qualname__", type(function).__name__)


def part_at(value: Any, path: str | None) -> Any:
    """Return the key or the attribute that a path such as "user.id" names, or None. No path names it all."""
    if path is None:
        return value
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


def _is_shown(argument: Frozen) -> bool:
    """Return whether an argument stands in the input. A credential and the rule have only their notes."""
    json, note = argument
    return not ((json is None and "left_out" in note) or (json == RULE_PLACEHOLDER and "has_rule" in note))


def _without(entries: JsonObject, keys: Collection[str]) -> JsonObject:
    return {key: value for key, value in entries.items() if key not in keys}


def _without_empty(entries: Any) -> Any:
    return {key: value for key, value in entries.items() if value}
