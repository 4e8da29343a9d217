"""How each type of named value is corrected. An editor opens a prompt, which changes the item's draft."""

import copy
import re
from collections.abc import Callable, Sequence
from functools import partial

from demur.domain.checks import Check, check_for, correction, read_checks
from demur.domain.conversation import Call
from demur.domain.errors import InputError
from demur.domain.evaluator import Relation
from demur.domain.fields import CALLS, FieldSpec, equal_json, value_text
from demur.domain.jsontext import Json, JsonObject
from demur.domain.values import parse_typed
from demur.domain.words import has_words
from demur_cli.review_ui import wording
from demur_cli.review_ui.item import ReviewItem
from demur_cli.review_ui.prompts import Choosing, Key, Mode, Typing, ask_for_phrases
from demur_cli.review_ui.reading import NO_VALUE, Place, parts_of, word_call, word_place, word_value
from demur_cli.terminal.widgets import Field, Picker, PickerOption, numbered_options

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OnValue = Callable[[Json], Mode | None]  # Takes a corrected value. It may return the next mode.


class Draft:
    """The checks of a disagreement that is being written. It starts from the reviewer's own answer.

    Unsaved changes are kept on the item. Enter closes each prompt and also defers, so one Enter too many
    would otherwise lose them.
    """

    def __init__(self, item: ReviewItem) -> None:
        self.item = item
        self.checks = item.draft_checks or item.state.checks
        self.exact = False  # Whether a place on a scale is meant exactly, and not as a bound.

    def on(self, field: FieldSpec) -> list[Check]:
        """List the checks about one named value."""
        return [check for check in self.checks if self.item.condition(check).field == field]

    def change(self, *, remove: Sequence[Check] = (), add: Sequence[Check] = ()) -> None:
        """Remove and add checks. Raise InputError if the store would refuse the result."""
        item = self.item
        checks = [check for check in self.checks if check not in remove and check not in add]
        checks += add
        if checks:
            read_checks(checks, item.id, item.output, item.spec)
        self.checks = checks
        item.draft_checks = [] if checks == item.state.checks else checks

    def check(self, field: FieldSpec, relation: Relation, operand: Json, negated: bool = False) -> Check:
        """Build a check on one of the item's named values."""
        return check_for(self.item.spec, self.item.id, field, relation, operand, negated)

    def choice_check(self, field: FieldSpec, choice: Json) -> Check:
        """Build the check that choosing a value makes.

        Someone who says 2 for the model's 5 would seldom object to a 1, so on a scale that means "at most 2".
        """
        scale, given = field.choices or (), self.item.value(field)
        if field.form != "scale" or self.exact or choice == given or given not in scale or choice is None:
            return self.check(field, "equals", choice)
        if scale.index(choice) < scale.index(given):
            return self.check(field, "at_most", choice)
        return self.check(field, "at_least", choice)

    def wanted(self, field: FieldSpec) -> Json:
        """Return the whole value that the draft asks for, or else the model's."""
        for condition in map(self.item.condition, self.on(field)):
            if condition.relation == "equals":
                return condition.operand
        return self.item.value(field)


def edit_field(parent: Mode, draft: Draft, field: FieldSpec) -> Mode:
    """Open the prompt that suits a field's type."""
    recorded = draft.item.value(field)
    set_value = partial(_set_value, parent, draft, field)
    if field.form == "text":
        options = [PickerOption(1, False, "it must say…"), PickerOption(2, True, "it must not say…")]
        return Choosing(parent, field.name, Picker(options), partial(edit_text, parent, draft, field))
    if field.form == "set":
        return _toggle_values(parent, draft, field)
    is_flag = field.type == "boolean" or (field.type is None and isinstance(recorded, bool))
    if field.choices is None and not is_flag:
        return _edit_value(parent, field, recorded, draft.wanted(field), set_value)

    choices = field.choices or (True, False)
    labels = [*map(value_text, choices), NO_VALUE]
    options = []
    for option, value in zip(numbered_options(labels), [*choices, None], strict=True):
        remark = "(the model's)" if field.equal(value, recorded) else ""
        options.append(option._replace(value=value, remark=remark))
    return Choosing(parent, f"{field.name} should be…", Picker(options), set_value)


def _set_value(parent: Mode, draft: Draft, field: FieldSpec, value: Json) -> None:
    """Say what a field should be. The model's own value removes the change."""
    check = draft.choice_check(field, value)
    if draft.item.meets(check):
        draft.change(remove=draft.on(field))
        parent.session.hint("That is what the model said, so it is no change.")
    else:
        draft.change(remove=draft.on(field), add=[check])


# A set


def _toggle_values(parent: Mode, draft: Draft, field: FieldSpec) -> Mode:
    """Toggle the values of a set. Where the field has no choices, a new one can be typed."""
    recorded = draft.item.value(field) or []
    wanted = list(draft.wanted(field) or [])
    for condition in map(draft.item.condition, draft.on(field)):
        if condition.relation == "has":
            wanted = _toggled(field, wanted, condition.operand)
    values = {value_text(value): value for value in field.choices or [*recorded, *wanted]}

    options = []
    for option in numbered_options(list(values)):
        is_on = field.contains(wanted, values[option.value])
        option = option._replace(mark="[x]" if is_on else "[ ]")
        if field.choices is None:
            option = option._replace(number=None)  # A new value may start with a digit.
        options.append(option)

    def toggle(text: str) -> Mode:
        value = values[text] if text in values else parse_typed(field, text, next(iter(recorded), None))
        checks = correction(draft.item.spec, draft.item.id, field, recorded, _toggled(field, wanted, value))
        draft.change(remove=draft.on(field), add=checks)
        return _toggle_values(parent, draft, field)

    picker = Picker(options)
    if field.choices is None:
        picker = Picker(options, "type a value to add or remove", allow_new=True)
    return Choosing(parent, f"{field.name} should have…", picker, toggle, until_done=True)


def _toggled(field: FieldSpec, values: list[Json], value: Json) -> list[Json]:
    if field.contains(values, value):
        return [other for other in values if not field.equal_elements(other, value)]
    return [*values, value]


# Text


def edit_text(parent: Mode, draft: Draft, field: FieldSpec, negated: bool) -> Mode:
    """Ask for words that a text lacks or, if `negated`, for words that it should not have."""
    text = draft.item.texts.get(field, "")

    def add(phrases: list[str]) -> None:
        if not phrases:
            return
        said = [phrase for phrase in phrases if has_words(text, phrase)]
        if said and not negated:
            raise InputError(f"It says {wording.word_phrases(said[:1])} already. Give words that it lacks.")
        if negated and not said:
            lacking = wording.word_phrases(phrases)
            raise InputError(f"It does not say {lacking} as it is. Give whole words from it: Tab picks them.")
        draft.change(add=[draft.check(field, "says", phrases, negated)])

    return ask_for_phrases(parent, "It must not say…" if negated else "It must say…", text, add)


# Any other value


def _edit_value(parent: Mode, field: FieldSpec, recorded: Json, wanted: Json, on_value: _OnValue) -> Mode:
    """Ask for a single value to be typed, or open the parts of a list or an object."""
    if isinstance(recorded, dict | list):
        return _edit_parts(parent, field.name, recorded if wanted is None else wanted, on_value)
    if field.type is None and isinstance(recorded, str) and _DATE.fullmatch(recorded):
        field = FieldSpec(field.name, type="date")
    typed = Field(placeholder=f"the model said: {word_value(recorded)}")

    def submit(text: str) -> Mode | None:
        return on_value(parse_typed(field, text, recorded)) if text else None

    keys = [Key("Ctrl-D", "no value", lambda: on_value(None) or parent)]
    if recorded is not None:
        keys.append(Key("Tab", "edit the model's", lambda: typed.insert(value_text(recorded))))
    return Typing(parent, f"{field.name} should be…", typed, submit, keys)


def _edit_parts(parent: Mode, name: str, value: Json, on_value: _OnValue, entry: int | None = None) -> Mode:
    """List each single value inside a list or an object, to change it. A list's entries can also move."""
    parts = dict(parts_of(value)) if value else {}
    options = []
    for number, (place, part) in enumerate(parts.items(), start=1):
        options.append(PickerOption(number, place, f"{word_place(place)}: {word_value(part)}"))
    picker = Picker(options)
    picker.cursor = next((index for index, place in enumerate(parts) if place[0] == entry), None)

    def keep(changed: Json, entry: int | None = None) -> Mode:
        on_value(changed)
        return _edit_parts(parent, name, changed, on_value, entry)

    def edit(place: Place) -> Mode:
        field, part = FieldSpec(f"{name} {word_place(place)}"), parts[place]
        return _edit_value(prompt, field, part, part, lambda new: keep(_replaced(value, place, new)))

    def move(step: int | None) -> Mode:
        """Move the highlighted entry or, with no step, remove it."""
        if picker.highlighted is None:
            raise InputError("First move to an entry, with ↑ and ↓.")
        entries, index = list(value), picker.highlighted.value[0]
        moved = entries.pop(index)
        if step is None:
            return keep(entries)
        index = min(max(index + step, 0), len(entries))
        entries.insert(index, moved)
        return keep(entries, index)

    def add() -> Mode:
        """Add an entry at the end. A nested one starts as a copy of the last."""
        last = value[-1] if value else None
        if isinstance(last, dict | list):
            return keep([*value, last])
        field = FieldSpec(f"The new entry of {name}")
        return _edit_value(prompt, field, last, last, lambda new: keep([*value, new]))

    prompt = Choosing(parent, f"Which part of {name}?", picker, edit, until_done=True)
    if isinstance(value, list):
        moves = [Key("<", "earlier", partial(move, -1)), Key(">", "later", partial(move, 1))]
        prompt.more_keys = [*moves, Key("-", "remove", partial(move, None)), Key("+", "add", add)]
    return prompt


def _replaced(value: Json, place: Place, part: Json) -> Json:
    if not place:
        return part
    value = copy.copy(value)
    value[place[0]] = _replaced(value[place[0]], place[1:], part)
    return value


# Tool calls


def _identity(call: Call, item: ReviewItem) -> JsonObject:
    """Return a few arguments that tell a call from the model's other calls of the same tool.

    Short ones are tried first, since a replay never repeats prose.
    """
    others = [other["arguments"] for other in item.calls if other["tool"] == call["tool"] and other != call]
    telling = {}
    for name, value in sorted(call["arguments"].items(), key=lambda argument: len(value_text(argument[1]))):
        alike = [other for other in others if equal_json(other.get(name), value)]
        if len(alike) < len(others):
            telling[name] = value
        others = alike
    return telling


def _call_check(draft: Draft, tool: str, arguments: JsonObject, negated: bool = False) -> Check:
    return draft.check(CALLS, "called", {"tool": tool, "with": arguments}, negated)


def forbid_call(parent: Mode, draft: Draft) -> Mode:
    """Ask which call should not have been made. If there was only one, it is that one."""
    checks = {}
    for call in draft.item.calls:
        checks[word_call(call)] = _call_check(draft, call["tool"], _identity(call, draft.item), negated=True)
    for call in draft.item.calls:
        if _identity(call, draft.item):
            checks[f"any call of {call['tool']}"] = _call_check(draft, call["tool"], {}, negated=True)
    options = [PickerOption(number, checks[label], label) for number, label in enumerate(checks, start=1)]
    if len(options) == 1:
        draft.change(add=[options[0].value])
        return parent
    title = "Which call should not have been made?"
    return Choosing(parent, title, Picker(options), lambda check: draft.change(add=[check]))


def require_call(parent: Mode, draft: Draft) -> Mode:
    """Ask which other tool should have been called."""
    called = [call["tool"] for call in draft.item.calls]
    tools = [tool for tool, _ in draft.item.spec.tools if tool not in called]
    options = [PickerOption(number, tool, tool) for number, tool in enumerate(tools, start=1)]

    def add(tool: str) -> None:
        if tool in called:
            raise InputError(f"It did call {tool}. To ask for other arguments, go back and press e.")
        draft.change(add=[_call_check(draft, tool, {})])

    picker = Picker(options, allow_new=not tools)
    return Choosing(parent, "Which tool should it have called?", picker, add)


def correct_argument(parent: Mode, draft: Draft) -> Mode:
    """Ask which argument was wrong, of the model's calls or of those that the draft asks for."""
    calls = list(draft.item.calls)
    for check in draft.on(CALLS):
        if check["op"] == "called" and check["tool"] not in [call["tool"] for call in calls]:
            calls.append({"tool": check["tool"], "arguments": {}})
    options: list[PickerOption] = []
    for call in calls:
        for name in dict.fromkeys([*call["arguments"], *dict(draft.item.spec.tools).get(call["tool"], ())]):
            remark = word_value(call["arguments"].get(name))
            options.append(PickerOption(len(options) + 1, (call, name), f"{call['tool']}: {name}", remark))
    if not options:
        raise InputError("No call has an argument to correct.")

    def edit(chosen: tuple[Call, str]) -> Mode:
        call, name = chosen
        # Another call's argument of the same name shows whether 7 is a number or an id in text.
        examples = [other["arguments"].get(name) for other in (call, *calls)]
        example = next((value for value in examples if value is not None), None)
        on_value = partial(_set_argument, draft, call, name)
        return _edit_value(parent, FieldSpec(name), example, example, on_value)

    return Choosing(parent, "Which argument should have been different?", Picker(options), edit)


def _set_argument(draft: Draft, call: Call, name: str, value: Json) -> None:
    """Ask for the call with this argument, and forbid it with the model's, which could be made as well."""
    tool, identity = call["tool"], _identity(call, draft.item)
    earlier = []
    for check in draft.on(CALLS):
        is_same_call = not identity or any(pair in check.get("with", {}).items() for pair in identity.items())
        if check["op"] == "called" and check["tool"] == tool and is_same_call:
            earlier = [check]
    arguments = earlier[0].get("with", {}) if earlier else identity
    checks = [_call_check(draft, tool, {**arguments, name: value})]
    if name in call["arguments"]:
        ban = _call_check(draft, tool, {**identity, name: call["arguments"][name]}, negated=True)
        earlier.append(ban)
        if not equal_json(value, call["arguments"][name]):
            checks.append(ban)
    draft.change(remove=earlier, add=[check for check in checks if not draft.item.meets(check)])
