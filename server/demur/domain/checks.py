"""Building, validating, comparing and describing checks. `evaluator` says what each one means.

A case's id is a hash of its checks, so two people who say the same thing must get the very same list.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.evaluator import OPS, Condition, Relation, is_decided
from demur.domain.evaluator import Check as Check
from demur.domain.evaluator import condition_of as condition_of
from demur.domain.evaluator import is_met as is_met
from demur.domain.evaluator import outcome_of as outcome_of
from demur.domain.fields import CALLS, ORDER, PROSE, FieldSpec, as_list, equal_json
from demur.domain.inputs import as_id, title_of
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import INCLUDE, Kind, OutputSpec
from demur.domain.outputs import ParsedOutput
from demur.domain.wording import UNJUDGED as UNJUDGED
from demur.domain.wording import Items, actual_text, describe_mistake
from demur.domain.wording import expected_text as expected_text
from demur.domain.words import split_words

# Free text longer than this, such as a summary, is never repeated word for word, so a pin leaves it out.
_MAX_PINNED_CHARS = 100
_TEXT_TYPES = (None, "string", "text")
_BY_HAND_ONLY = ("contains", "lacks", "min_length")
# The op that states each relation, or denies it. Those that name one verdict are `verdict_check`'s.
_OP_FOR = {(meaning.relation, meaning.negated): op for op, meaning in OPS.items()}
_OP_FOR["equals", False] = "field"


class FailedCheck(NamedTuple):
    """A check that an output did not meet, in words. `demur check --json` prints these fields."""

    expected: str
    got: str
    item: str | None = None
    title: str | None = None


def case_id(feature: str, input: Json, checks: Sequence[Check]) -> str:
    """Return the id of the case that makes these checks on this input."""
    return case_id_of_text(feature, jsontext.dumps(input), jsontext.dumps(checks))


def case_id_of_text(feature: str, input_text: str, checks_text: str) -> str:
    """Return a case's id from its parts as JSON text. Case files hold these, so the form can never change."""
    text = f"[{jsontext.dumps(feature)},{input_text},{checks_text}]"
    return "c_" + hashlib.sha256(text.encode()).hexdigest()[:24]


# Building checks


def check_for(
    spec: OutputSpec, item: str, field: FieldSpec, relation: Relation, operand: Json, negated: bool = False
) -> Check:
    """Build the check for a condition on a named value, in the form that is stored."""
    if field.part == "verdict" and relation == "equals":
        return verdict_check(spec.kind, item, operand)
    op = _OP_FOR[relation, negated]
    check: JsonObject = {"op": op, "item": item}
    if field.part == "field":
        check["name"] = field.name
    if relation == "says":
        check["any"] = list(dict.fromkeys(" ".join(phrase.split()) for phrase in operand))
    elif relation == "called":
        check["tool"] = operand["tool"]
        if operand.get("with"):
            check["with"] = dict(sorted(operand["with"].items()))
    else:
        check[OPS[op].key] = operand
    return cast(Check, check)


def verdict_check(kind: Kind, item: str, verdict: str) -> Check:
    """Build the check that `item` has this verdict, in the form that the kind uses."""
    if kind == "selection":
        return {"op": "include" if verdict == INCLUDE else "omit", "item": item}
    return {"op": "verdict", "item": item, "is": verdict}


def expectation(kind: Kind, item: str, expected: str | None, before: str | None = None) -> Check:
    """Build the check that `item` should have had the verdict `expected`, or come before `before`."""
    if before is not None:
        return {"op": "before", "item": item, "other": before}
    assert expected is not None
    return verdict_check(kind, item, expected)


def short_forms(checks: Sequence[Check]) -> tuple[str | None, str | None]:
    """Return the `expected` and the `before` that say the same as these checks. At most one is not None."""
    if len(checks) != 1:
        return None, None
    if checks[0]["op"] == "before":
        return None, str(checks[0]["other"])
    return wanted_verdict(checks[0]), None


def correction(spec: OutputSpec, item: str, field: FieldSpec, old: Json, new: Json) -> list[Check]:
    """Build the checks that say that a value should have been `new`, and that `old` fails.

    A text gets none, since prose is checked by its words, and nor does a whole order.
    """
    if field.form in ("text", "order") or field.equal(old, new):
        return []
    if field.form == "set":
        added = [check_for(spec, item, field, "has", tag) for tag in field.missing(new, old)]
        removed = [check_for(spec, item, field, "has", tag, negated=True) for tag in field.missing(old, new)]
        return added + removed
    if field.form == "calls":
        added = [_call_check(spec, item, call, as_list(old)) for call in field.missing(new, old)]
        removed = [_call_check(spec, item, call, as_list(new), True) for call in field.missing(old, new)]
        return added + removed
    return [check_for(spec, item, field, "equals", new)]


def _call_check(
    spec: OutputSpec, item: str, call: JsonObject, others: list[JsonObject], negated: bool = False
) -> Check:
    """Build the check for a call, with only the arguments that set it apart from other calls of its tool."""
    arguments = {}
    for other in others:
        for name, value in call["arguments"].items():
            if other["tool"] == call["tool"] and not equal_json(value, other["arguments"].get(name)):
                arguments[name] = value
    return check_for(spec, item, CALLS, "called", {"tool": call["tool"], "with": arguments}, negated)


def own_values(parsed: ParsedOutput, spec: OutputSpec) -> tuple[FieldSpec, ...]:
    """Return the named values that a person calls right by agreeing with an item of this output.

    The calls are among them only if there is no other item that they could have been for.
    """
    if len(parsed.by_item) == 1 and parsed.calls is not None:
        return (*spec.values, CALLS)
    return spec.values


def pin_checks(item: str, parsed: ParsedOutput, spec: OutputSpec) -> list[Check]:
    """Build the checks that keep a judged item as the model gave it.

    Prose gets none, since it is never repeated exactly. The person who pins it may name words.
    """
    checks = []
    for field in own_values(parsed, spec):
        value = parsed.value(item, field)
        if field is CALLS:
            checks += _pinned_calls(item, value, spec)
        elif _is_worth_pinning(field, value):
            checks.append(check_for(spec, item, field, "equals", value))
    return checks


def _is_worth_pinning(field: FieldSpec, value: Json) -> bool:
    if field.form == "text" or (not field.many and field.type_error(value)):
        return False  # no case may ask for a value of the wrong type
    is_long_text = isinstance(value, str) and len(value) > _MAX_PINNED_CHARS
    return field.choices is not None or not is_long_text


def _pinned_calls(item: str, calls: list[JsonObject], spec: OutputSpec) -> list[Check]:
    """Ask for each call again, whatever its free text, and for no call of the other declared tools."""
    checks = []
    for call in calls:
        arguments = {name: value for name, value in call["arguments"].items() if _is_exact(value)}
        checks.append(check_for(spec, item, CALLS, "called", {"tool": call["tool"], "with": arguments}))
    called = {call["tool"] for call in calls}
    for tool, _ in spec.tools:
        if tool not in called:
            checks.append(check_for(spec, item, CALLS, "called", {"tool": tool}, negated=True))
    return in_stored_order(checks)


def _is_exact(value: Json) -> bool:
    """Return whether an argument is one that a model would repeat exactly: a number, a flag or an id."""
    if isinstance(value, str):
        return len(value) <= _MAX_PINNED_CHARS and value.isascii() and len(value.split()) == 1
    return isinstance(value, int | float)


def in_stored_order(checks: Iterable[Check]) -> list[Check]:
    """Return the checks sorted, and without repeats."""
    by_text = {jsontext.dumps(check): check for check in checks}
    return [by_text[text] for text in sorted(by_text)]


# Validating checks


def check_error(check: Json, spec: OutputSpec, item_ids: Collection[str]) -> str | None:
    """Say why a check cannot be run, or return None if it can. An unknown op is an error, never a pass."""
    op = check.get("op") if isinstance(check, dict) else check
    if not isinstance(check, dict) or not isinstance(op, str) or op not in OPS:
        return f"has the unknown op {quote(op)}. Use one of {', '.join(OPS)}, or upgrade Demur."
    meaning = OPS[check["op"]]
    is_named = meaning.about is None or (meaning.takes_name and "name" in check)
    item_keys = ["item"] if is_named or meaning.about not in (PROSE, CALLS) else []
    if meaning.about is ORDER:
        item_keys.append("other")
    for key in item_keys:
        if as_id(check.get(key)) not in item_ids:
            return f"needs {quote(key)} to be the id of an item in the input, not {quote(check.get(key))}."

    if spec.fields and (is_named or meaning.relation == "says") and not spec.field(check.get("name")):
        names = [field.name for field in spec.fields]
        return f'needs "name" to be one of {quote(names, 200)}, not {quote(check.get("name"))}.'
    if op in ("include", "omit", "before") and ORDER not in spec.shared:
        return f"uses {quote(op)}, which only a selection feature can meet."
    condition = condition_of(cast(Check, check), spec)
    if not condition.field.is_shared and condition.field not in spec.values:
        return f"uses {quote(op)} on a {condition.field.part}, which a {spec.kind} feature does not have."
    if op == "field" and "is" not in check:
        return 'needs "is": the value that the field should have, or null.'
    return _condition_error(op, condition)


def _condition_error(op: str, condition: Condition) -> str | None:
    """Say why a value of this type cannot have the relation, or why the operand does not fit it."""
    field, operand = condition.field, condition.operand
    match condition.relation:
        case "at_most" | "at_least" if not field.ordered:
            return f"uses {quote(op)}, which needs ordered verdicts or choices. Declare them so, or name one."
        case "has" if not field.many and (field.choices or field.type):
            return f"uses {quote(op)}, but {quote(field.name)} is not a list. Use the op field."
        case "says" | "contains" | "length" if field.many or field.choices or field.type not in _TEXT_TYPES:
            return f"uses {quote(op)}, but {quote(field.name)} is not text. Use the op field."
        case "equals" if field.part == "field":
            message = field.value_error(operand)
            if not message and not field.many:
                message = field.type_error(operand)
            return message and f"asks that {quote(field.name)} {message}"
        case "equals" | "at_most" | "at_least" if field.choice_error(operand):
            return f'needs "is" to be one of {quote(field.choices, 200)}, not {quote(operand)}.'
        case "has" if operand is None:
            return 'needs "value": the element to look for.'
        case "has":
            message = field.choice_error(operand) or field.type_error(operand)
            return message and f"asks whether {quote(field.name)} {message}"
        case "says" if not isinstance(operand, list) or not operand or not all(map(_is_phrase, operand)):
            return 'needs "any": a list of phrases of at least one word, such as ["5 days", "five days"].'
        case "contains" if not isinstance(operand, str) or not operand:
            return 'needs "text": the text to look for.'
        case "length" if type(operand) is not int or operand < 0:
            return 'needs "chars": a whole number of characters.'
        case "called" if not isinstance(operand["tool"], str) or not operand["tool"]:
            return 'needs "tool": the name of a tool.'
        case "called" if not isinstance(operand["with"], dict):
            return 'needs "with" to be an object of the arguments that matter, such as {"order_id": "A1"}.'
        case "precedes" if condition.item == operand:
            return "puts an item before itself. Name another item."
    return None


def _is_phrase(value: Json) -> bool:
    return isinstance(value, str) and bool(split_words(value))


def read_checks(raw_checks: Json, item: str, parsed: ParsedOutput, spec: OutputSpec) -> list[Check]:
    """Validate the checks that a person gave about one item of an output, and return them in stored form.

    Raise InputError if one cannot be run on this output, or if they contradict each other.
    """
    if not isinstance(raw_checks, list) or not 0 < len(raw_checks) <= limits.CHECKS:
        raise InputError.at("checks", f"must be a list of 1 to {limits.CHECKS} checks.")
    errors = jsontext.find_errors(raw_checks, "checks")
    if errors:
        raise InputError.naming(errors)
    checks = []
    for index, raw in enumerate(raw_checks):
        if not isinstance(raw, dict):
            raise InputError.at(f"checks[{index}]", f'is {quote(raw)}. Give an object with an "op".')
        check = {"item": item, **raw}
        # A screen names the verdict and the prose as it would name a field.
        if check.get("name") in ("verdict", "prose") and not spec.fields:
            name = check.pop("name")
            if name == "verdict" and check.get("op") == "field":
                check["op"] = "verdict"
        message = _answer_check_error(check, item, parsed, spec)
        if message:
            raise InputError.at(f"checks[{index}]", message)
        field, _, relation, operand, negated = condition_of(cast(Check, check), spec)
        checks.append(check_for(spec, item, field, relation, operand, negated))
    if not can_all_hold(checks, spec):
        raise InputError.at("checks", "cannot all hold, so no output could pass them. Remove one.")
    return in_stored_order(checks)


def _answer_check_error(check: JsonObject, item: str, parsed: ParsedOutput, spec: OutputSpec) -> str | None:
    """Say why a check cannot be part of an answer about this item, or return None."""
    if as_id(check["item"]) != item:
        return f'is about the item {quote(check["item"])}, not the answer\'s {quote(item)}. Leave "item" out.'
    message = check_error(check, spec, {item, *parsed.by_item})
    if message:
        return message
    op, meaning = check["op"], OPS[check["op"]]
    if op in _BY_HAND_ONLY:
        return f"uses {quote(op)}, which is for cases written by hand. Use must or must_not."
    known_keys = {"op", "item", meaning.key, meaning.takes_name and "name", meaning.about is CALLS and "with"}
    for key in check:
        if key not in known_keys:
            return f"has {quote(key)}, which means nothing to {op}. Check its spelling."
    if len(jsontext.dumps(check)) > limits.NOTE_CHARS:
        return f"is longer than {limits.NOTE_CHARS:,} characters. Shorten it."

    field, _, relation, operand, _ = condition_of(cast(Check, check), spec)
    if field is ORDER and not {item, operand} <= set(parsed.selection):
        return "needs two different items that were both selected."
    if field is PROSE and (PROSE not in spec.values + spec.shared or parsed.prose is None):
        return "is about prose, which only a text feature, or a selection that has prose, can be asked about."
    if field.form == "text" and relation == "equals" and operand is not None:
        return f"asks for the prose of {quote(field.name)} word for word. Use must or must_not."
    if field is CALLS:
        return _unknown_tool_error(operand, known_tools(parsed, spec))
    return None


def known_tools(parsed: ParsedOutput, spec: OutputSpec) -> dict[str, list[str]]:
    """Return the parameters of each tool that the feature declares, or that this output called."""
    tools = {name: list(parameters) for name, parameters in spec.tools}
    for call in parsed.calls or ():
        tools[call["tool"]] = list(dict.fromkeys([*tools.get(call["tool"], ()), *call["arguments"]]))
    return tools


def _unknown_tool_error(call: JsonObject, tools: Mapping[str, list[str]]) -> str | None:
    """Refuse a misspelt tool or argument, on which `called` could never pass and `not_called` never fail."""
    tool = call["tool"]
    if tool not in tools:
        return f'needs "tool" to be one of {quote(list(tools), 200)}, not {quote(tool)}. Declare any other.'
    for name in call["with"]:
        if tools[tool] and name not in tools[tool]:
            return f'has {quote(name)} in "with", but {tool} takes {quote(tools[tool], 200)}.'
    return None


# How checks bear on each other


def can_all_hold(checks: Sequence[Check], spec: OutputSpec) -> bool:
    """Return whether some output could meet all of these checks at once.

    It looks at each named value by itself, and does not follow chains of `before`.
    """
    by_value: dict[tuple[str | None, str, str], list[Condition]] = {}
    for check in checks:
        condition = _needed_condition(check, spec)
        by_value.setdefault(_value_key(condition), []).append(condition)
    return all(_one_value_can_meet(conditions) for conditions in by_value.values())


def _one_value_can_meet(conditions: list[Condition]) -> bool:
    for condition in conditions:
        if condition.negated or condition.relation == "length":
            continue
        rivals = conditions
        if not _lists_every_value(condition):
            # A value with more in it can meet the other conditions, but cannot escape a ban.
            rivals = [rival for rival in conditions if rival.negated and rival.relation == condition.relation]
        if not any(all(rival.holds(value) for rival in rivals) for value in condition.examples()):
            return False
    return True


def follows_from(check: Check, others: Sequence[Check], spec: OutputSpec) -> bool:
    """Return whether one of the other checks on the same item asks for at least as much as this one."""
    condition = condition_of(check, spec)
    return any(other == check or _implies(condition_of(other, spec), condition) for other in others)


def _implies(strict: Condition, loose: Condition) -> bool:
    """Return whether every value that meets `strict` meets `loose` too."""
    if _value_key(strict) != _value_key(loose):
        return False
    is_alike = (strict.relation, strict.negated) == (loose.relation, loose.negated)
    if not is_alike and not _lists_every_value(strict):
        return False
    if strict.negated:
        return not any(strict.holds(banned) for banned in loose.examples())
    examples = strict.examples()
    return bool(examples) and all(loose.holds(value) for value in examples)


def _lists_every_value(condition: Condition) -> bool:
    """Return whether a condition's examples are all the values that meet it."""
    return condition.relation in ("equals", "at_most", "at_least")


def _value_key(condition: Condition) -> tuple[str | None, str, str]:
    return condition.item, condition.field.part, condition.field.name


def checked_item(check: Check) -> str | None:
    """Return the id of the item that a check is about, or None for a check on the prose or the calls."""
    return condition_of(check).item


def wanted_verdict(check: Check) -> str | None:
    """Return the one verdict that a check needs its item to have, if any. An order needs it selected."""
    condition = _needed_condition(check)
    is_one_verdict = condition.field.part == "verdict" and condition.relation == "equals"
    return str(condition.operand) if is_one_verdict else None


def allowed_verdicts(check: Check, spec: OutputSpec) -> tuple[str, ...] | None:
    """Return the verdicts that a check leaves its item, or None if it says nothing about them."""
    condition = _needed_condition(check, spec)
    return tuple(condition.examples()) if condition.field.part == "verdict" else None


def _needed_condition(check: Check, spec: OutputSpec | None = None) -> Condition:
    """Return what a check needs of its own item. To come before another, an item must be selected."""
    if check["op"] == "before":
        check = {"op": "include", "item": check["item"]}
    return condition_of(check, spec)


# Describing checks


def directions_of(checks: Sequence[Check], recorded: ParsedOutput, spec: OutputSpec) -> list[str]:
    """Name each sort of mistake that these checks find in an output, such as `skip → comment`."""
    conditions = [condition_of(check, spec) for check in checks]
    return sorted({describe_mistake(each, recorded.value(each.item, each.field)) for each in conditions})


def direction_of(checks: Sequence[Check], recorded: ParsedOutput, spec: OutputSpec) -> str:
    """Name all the mistakes that these checks find in an output, as one label."""
    return ", ".join(directions_of(checks, recorded, spec))


def failed_checks(
    checks: Sequence[Check], items: Items, parsed: ParsedOutput, spec: OutputSpec
) -> list[FailedCheck]:
    """List the reasons why an output fails a case. The list is empty exactly when it passes."""
    if parsed.status != "ok" and not checks:
        return [FailedCheck("a valid output", " ".join(parsed.problems))]
    failures = []
    for check in checks:
        if is_decided(check, parsed) and is_met(check, parsed, spec):
            continue
        item = checked_item(check)
        title = None if item is None else title_of(items[item])
        failures.append(FailedCheck(expected_text(check, items), actual_text(check, parsed), item, title))
    return failures
