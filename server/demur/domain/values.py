"""Working with outputs as named values: comparing two, building one, and describing one to a screen."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, NotRequired, TypedDict

from demur.domain import fields, jsontext
from demur.domain.checks import correction, known_tools, own_values
from demur.domain.errors import InputError
from demur.domain.evaluator import condition_of
from demur.domain.fields import CALLS, ORDER, PROSE, Choice, FieldSpec, Form, ValueType, as_list, value_text
from demur.domain.jsontext import Json, JsonObject, as_object, quote
from demur.domain.kinds import INCLUDE, OMIT, OutputSpec
from demur.domain.outputs import ParsedOutput
from demur.domain.wording import describe_mistake
from demur.domain.wording import show as show

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_PLAIN_TYPES: dict[type, ValueType] = {bool: "boolean", int: "number", float: "number", str: "string"}
_BOOLEAN_WORDS = {"true": True, "yes": True, "false": False, "no": False}


class NamedValue(TypedDict):
    """One value that the model gave, with all that a screen needs to ask for a better one."""

    name: str
    type: Form
    value: Json
    choices: NotRequired[list[Choice]]
    value_type: NotRequired[ValueType]
    tools: NotRequired[dict[str, list[str]]]  # for calls: each tool that may be chosen, with its parameters


class Difference(NamedTuple):
    """One named value that two outputs give differently."""

    item: str | None  # None if the value belongs to the whole output
    field: FieldSpec
    old: Json
    new: Json

    @property
    def directions(self) -> list[str]:
        """Name the sorts of change, for grouping, in the words that name a disagreement's."""
        field = self.field
        if field.part == "verdict":
            return [f"{show(field, self.old)} → {show(field, self.new)}"]
        spec = OutputSpec("fields", fields=(field,))
        checks = correction(spec, "", field, self.old, self.new)
        directions = {describe_mistake(condition_of(check, spec), self.old) for check in checks}
        return sorted(directions) or [field.name]

    @property
    def rise(self) -> int:
        """How many steps up a scale the new value is, or 0 if the two are on no scale."""
        if not self.field.ordered:
            return 0
        return self.field.steps(self.old, self.new) or 0

    @property
    def old_text(self) -> str:
        """The old value, after its name if it is a field."""
        return self._text(self.old)

    @property
    def new_text(self) -> str:
        """The new value, after its name if it is a field."""
        return self._text(self.new)

    def _text(self, value: Json) -> str:
        if self.field.part == "field":
            return f"{self.field.name} = {show(self.field, value)}"
        return show(self.field, value)


def differences(spec: OutputSpec, old: ParsedOutput, new: ParsedOutput) -> list[Difference]:
    """List the named values that two outputs for one input give differently."""
    items = list(old.by_item | new.by_item)
    own = own_values(old, spec) if len(items) == 1 else spec.values
    places: list[tuple[str | None, FieldSpec]] = [(item, field) for item in items for field in own]
    places += [(None, field) for field in (ORDER, PROSE, CALLS) if field not in own]
    found = []
    for item, field in places:
        old_value, new_value = old.value(item, field), new.value(item, field)
        if not _mean_the_same(field, old_value, new_value):
            found.append(Difference(item, field, old_value, new_value))
    return found


def _mean_the_same(field: FieldSpec, old: Json, new: Json) -> bool:
    if field is ORDER:  # an item that only one of them selects is a difference in that item's verdict
        in_both = set(old) & set(new)
        return [item for item in old if item in in_both] == [item for item in new if item in in_both]
    if field is CALLS:  # calls that are made in parallel come in any order
        unmatched = field.missing(old, new) + field.missing(new, old)
        return len(as_list(old)) == len(as_list(new)) and not unmatched
    return field.equal(old, new)


def infer_spec(outputs: Iterable[Json], scale: Sequence[str] = ()) -> OutputSpec | None:
    """Work out a spec from outputs that name no feature, or return None if none is in Demur's form.

    `scale` has the verdicts of a scale, lowest first. Verdicts that are numbers do not need it.
    """
    objects = [output for output in outputs if isinstance(output, dict)]
    verdicts = dict.fromkeys(scale)  # a set that keeps its order
    holds_tags: dict[str, bool] = {}  # by the name of each field
    for output in objects:
        for entry in as_object(output.get("verdicts")).values():
            verdicts[value_text(as_object(entry).get("verdict", entry))] = None
        for entry in as_object(output.get("fields")).values():
            for name, value in as_object(entry).items():
                holds_tags[name] = holds_tags.get(name, True) and _could_be_tags(value)
    if any("verdicts" in output for output in objects):
        if not scale and all(_NUMBER.fullmatch(verdict) for verdict in verdicts):
            return OutputSpec("verdict", tuple(sorted(verdicts, key=float)), ordered=True)
        return OutputSpec("verdict", tuple(verdicts), ordered=len(verdicts) == len(scale))
    if any("selection" in output for output in objects):
        return OutputSpec("selection", (INCLUDE, OMIT))
    if holds_tags:
        declared = tuple(FieldSpec(name, many=many) for name, many in holds_tags.items())
        return OutputSpec("fields", fields=declared)
    if any("prose" in output or "calls" in output for output in objects):
        return OutputSpec("text")
    return None


def _could_be_tags(value: Json) -> bool:
    if not isinstance(value, list):
        return value is None
    return all(isinstance(element, str | int) for element in value)


def build_output(
    spec: OutputSpec,
    values: Mapping[str, Mapping[str, Json]],
    *,
    prose: str | None = None,
    calls: Sequence[JsonObject] | None = None,
    details: Mapping[str, Mapping[str, Json]] | None = None,
) -> JsonObject:
    """Write named values, by item, as an output of the spec's kind. It is the inverse of parsing.

    `details` may give an item's `reason`, which verdicts and fields keep.
    """
    reasons = {item: given["reason"] for item, given in (details or {}).items() if given.get("reason")}
    output: JsonObject = {}
    match spec.kind:
        case "verdict":
            output["verdicts"] = {item: named.get("verdict") for item, named in values.items()}
            for item in reasons.keys() & values.keys():
                output["verdicts"][item] = {"verdict": output["verdicts"][item], "reason": reasons[item]}
        case "selection":
            output["selection"] = [item for item, named in values.items() if named.get("verdict") == INCLUDE]
        case "fields":
            output["fields"] = {item: dict(named) for item, named in values.items()}
            output |= {"reasons": reasons} if reasons else {}
        case "text":
            output["prose"] = "".join(named.get("prose") or "" for named in values.values())
    if prose is not None:
        output["prose"] = prose
    if calls:
        output["calls"] = list(calls)
    return output


def describe_values(
    spec: OutputSpec, parsed: ParsedOutput, item: str | None, *, for_viewer: bool = False
) -> list[NamedValue]:
    """List an item's named values or, for None, those that this output has as a whole.

    A viewer is told nothing of the calls, and is not sent the prose, which the product has shown already.
    """
    tools = known_tools(parsed, spec)
    described = []
    for field in spec.shared if item is None else spec.values:
        named: NamedValue = {"name": field.name, "type": field.form, "value": parsed.value(item, field)}
        if field is CALLS:
            if for_viewer or not tools:
                continue
            named["tools"] = tools
        elif item is None and named["value"] in (None, []):
            continue
        if field is PROSE and for_viewer:
            named["value"] = None
        if field.choices is not None:
            named["choices"] = list(field.choices)
        if field.type not in (None, "text"):
            named["value_type"] = field.type
        described.append(named)
    return described


def parse_typed(field: FieldSpec, text: str, recorded: Json) -> Json:
    """Turn what a person typed, or a cell of a table, into one value of the field's own type.

    Nothing at all is null. Where no type is declared, that of the model's `recorded` value is used.
    Raise InputError if the text is not of that type.
    """
    text = text.strip()
    if not text:
        return None
    if field.choices is not None:
        matches = [choice for choice in field.choices if value_text(choice) == text]
        matches = matches or [each for each in field.choices if value_text(each).lower() == text.lower()]
        if len(matches) != 1:
            raise InputError(f"{field.name} needs one of {quote(field.choices, 200)}, not {quote(text)}.")
        return matches[0]
    value_type = field.type or _PLAIN_TYPES.get(type(recorded))
    if value_type in ("string", "text", "decimal", "date"):
        value: Json = text
    elif value_type == "boolean":
        value = _BOOLEAN_WORDS.get(text.lower(), text)
    else:
        value = _json_or_text(text)
    if value_type is not None and not fields.has_type(value, value_type):
        raise InputError(f"{field.name} needs {fields.TYPE_EXAMPLES[value_type]}, not {quote(text)}.")
    if isinstance(recorded, list | dict) and isinstance(value, str):
        raise InputError(f"{field.name} needs JSON, such as {quote(recorded)}, not {quote(text)}.")
    return value


def _json_or_text(text: str) -> Json:
    with suppress(InputError):
        value = jsontext.loads(text)
        if not jsontext.find_errors(value):
            return value
    return text
