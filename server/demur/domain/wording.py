"""Putting named values, and the conditions on them, into words."""

from collections.abc import Mapping
from typing import Final

from demur.domain.evaluator import Check, Condition, condition_of, is_decided
from demur.domain.fields import FieldSpec, as_list, value_text
from demur.domain.inputs import title_of
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.outputs import ParsedOutput
from demur.domain.words import has_words

Items = Mapping[str, JsonObject]  # an input's items, by id

UNJUDGED: Final = "unjudged"  # how a direction names the verdict of an item that has none

_VALUE_CHARS = 200  # of a value in a message


def show(field: FieldSpec, value: Json) -> str:
    """Write a named value for a person, such as `skip`, `[a, b]` or `refund(order_id="A1")`."""
    if field.form == "calls":
        return ", ".join(_call_text(call["tool"], call["arguments"]) for call in as_list(value)) or "no calls"
    if value is None and not field.many:
        return "no verdict" if field.part == "verdict" else "no value"
    if field.many or isinstance(value, list):
        return f"[{', '.join(value_text(element) for element in as_list(value))}]"
    return value_text(value)


def expected_text(check: Check, items: Items) -> str:
    """Describe what a check asks for, such as `comment` or `prose that says "refund"`."""
    field, _, relation, operand, negated = condition = condition_of(check)
    match relation:
        case "equals" | "at_most" | "at_least" if field.part == "verdict":
            return _wanted_choice(condition)
        case "equals":
            return f"{field.name} = {quote(operand, _VALUE_CHARS)}"
        case "at_most" | "at_least":
            return f"{field.name} {_wanted_choice(condition)}"
        case "has":
            word = "without" if negated else "with"
            return f"{field.name} {word} {quote(operand, _VALUE_CHARS)}"
        case "says":
            verb = "does not say" if negated else "says"
            return f"{field.name} that {verb} {' or '.join(quote(phrase) for phrase in operand)}"
        case "contains":
            verb = "lacks" if negated else "contains"
            return f"{field.name} that {verb} {quote(operand)}"
        case "length":
            return f"{field.name} of at least {operand:,} characters"
        case "precedes":
            return f"before {quote(title_of(items[operand]))}"
        case "called":
            call = _call_text(operand["tool"], operand["with"]).removesuffix("()")
            return f"no call of {call}" if negated else f"a call of {call}"


def actual_text(check: Check, parsed: ParsedOutput) -> str:
    """Describe what an output has in the place that a check looks at."""
    if not is_decided(check, parsed):
        return " ".join(parsed.problems)
    field, item, relation, operand, _ = condition_of(check)
    value = parsed.value(item, field)
    if field.part in ("verdict", "calls"):
        return show(field, value)
    if relation == "precedes":
        if item not in value:
            return "not selected"
        if operand not in value:
            return "the other item not selected"
        return "before it" if value.index(item) < value.index(operand) else "after it"
    if relation not in ("says", "contains", "length") or (value and not isinstance(value, str)):
        return f"{field.name} = {quote(value, _VALUE_CHARS)}"
    if not value:
        return f"no {field.name}"
    if relation == "length":
        return f"{len(value):,} characters"
    for phrase in check.get("any", ()):
        if has_words(value, phrase):
            return f"{field.name} that says {quote(phrase)}"
    return quote(" ".join(value.split()), _VALUE_CHARS)


def describe_mistake(condition: Condition, recorded: Json) -> str:
    """Name the sort of mistake that a recorded value made, for grouping. It quotes no free text."""
    mistake = _mistake(condition, recorded)
    return f"{condition.field.name}: {mistake}" if condition.field.part == "field" else mistake


def _mistake(condition: Condition, recorded: Json) -> str:
    field, _, relation, operand, negated = condition
    if recorded is None and field.part == "verdict":
        recorded = UNJUDGED
    match relation:
        case "equals" if field.part == "field" and field.form not in ("choice", "scale"):
            return "another value"
        case "equals" | "at_most" | "at_least":
            return f"{value_text(recorded)} → {_wanted_choice(condition)}"
        case "has":
            verb = "remove" if negated else "add"
            return f"{verb} {value_text(operand) if field.choices else 'a value'}"
        case "says":
            return "must not say" if negated else "must say"
        case "contains" | "length":
            return "other"
        case "precedes":
            return "order"
        case "called":
            tool = operand["tool"]
            if operand["with"] and any(call["tool"] == tool for call in as_list(recorded)):
                return f"call {tool} with other arguments"
            return f"do not call {tool}" if negated else f"call {tool}"


def _wanted_choice(condition: Condition) -> str:
    bound = {"at_most": "at most ", "at_least": "at least "}.get(condition.relation, "")
    return bound + value_text(condition.operand)


def _call_text(tool: str, arguments: JsonObject) -> str:
    return f"{tool}({', '.join(f'{name}={quote(value)}' for name, value in arguments.items())})"
