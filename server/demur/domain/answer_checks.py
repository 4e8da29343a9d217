"""The checks that people's answers and pins give, in the one form that is stored.

A case's id is a hash of its checks, so two people who say the same thing must get the very same list.
"""

from typing import assert_never, cast

from demur.domain import jsontext, limits
from demur.domain.check_ops import OPS, Check
from demur.domain.checks import can_all_hold, check_error, verdict_check
from demur.domain.errors import InputError
from demur.domain.fields import FieldSpec
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput

# Free text longer than this, such as a summary, is never repeated word for word, so a pin leaves it out.
_MAX_PINNED_CHARS = 100


def read_checks(raw_checks: Json, item: str, parsed: ParsedOutput, spec: OutputSpec) -> list[Check]:
    """Validate the checks that a person gave about one item of an output, and return them in stored form.

    Each gets the `item`, with its keys in a fixed order. The list is sorted, and has no repeats.
    Raise InputError if one cannot be run on this output, or if they contradict each other.
    """
    if not isinstance(raw_checks, list) or not 0 < len(raw_checks) <= limits.CHECKS:
        raise InputError.at("checks", f"must be a list of 1 to {limits.CHECKS} checks.")
    errors = jsontext.find_errors(raw_checks, "checks")
    if errors:
        raise InputError.naming(errors)
    by_text: dict[str, Check] = {}
    for index, raw in enumerate(raw_checks):
        message = _answer_check_error(raw, item, parsed, spec)
        if message:
            raise InputError.at(f"checks[{index}]", message)
        check = _stored_form(raw, item, spec)
        by_text[jsontext.dumps(check)] = check
    checks = [by_text[text] for text in sorted(by_text)]
    if not can_all_hold(checks, spec):
        raise InputError.at("checks", "cannot all hold, so no output could pass them. Remove one.")
    return checks


def pin_checks(item: str, parsed: ParsedOutput, spec: OutputSpec) -> list[Check]:
    """Build the checks that keep a judged item as the model gave it.

    Text gets none, since prose is never repeated exactly. Its pin requires only a valid reply, unless the
    person who pins it names words.
    """
    match spec.kind:
        case "verdict" | "selection":
            return [verdict_check(spec.kind, item, str(parsed.verdict(item)))]
        case "fields":
            checks: list[Check] = []
            for field in spec.fields:
                value = parsed.fields(item).get(field.name)
                if _is_worth_pinning(field, value):
                    checks.append({"op": "field", "item": item, "name": field.name, "is": value})
            return checks
        case "text":
            return []
        case _:
            assert_never(spec.kind)


def _is_worth_pinning(field: FieldSpec, value: Json) -> bool:
    if not field.many and field.type_error(value):
        return False  # no case may ask for a value of the wrong type
    is_long_text = isinstance(value, str) and len(value) > _MAX_PINNED_CHARS
    return field.choices is not None or not is_long_text


def _answer_check_error(raw: Json, item: str, parsed: ParsedOutput, spec: OutputSpec) -> str | None:
    """Say why a check cannot be part of an answer about this item, or return None."""
    if not isinstance(raw, dict):
        return f'is {quote(raw)}. Give an object with an "op".'
    if as_id(raw.get("item", item)) != item:
        return f'is about the item {quote(raw["item"])}, not the answer\'s {quote(item)}. Leave "item" out.'
    message = check_error({**raw, "item": item}, spec, {item, *parsed.by_item})
    if message:
        return message
    operation = OPS[raw["op"]]
    if not operation.in_answers:
        return f"uses {quote(raw['op'])}, which is for cases written by hand. Use must or must_not."
    for key in raw:
        if key not in ("op", "item", *operation.own_keys):
            return f"has {quote(key)}, which means nothing to {raw['op']}. Check its spelling."
    if len(jsontext.dumps(raw)) > limits.NOTE_CHARS:
        return f"is longer than {limits.NOTE_CHARS:,} characters. Shorten it."
    if raw["op"] == "before" and not {item, str(raw["other"])} <= set(parsed.selection):
        return "needs two different items that were both selected."
    is_about_prose = not operation.item_keys
    if is_about_prose and (spec.kind == "verdict" or parsed.prose is None):
        return "is about prose, which only a text feature, or a selection that has prose, can be asked about."
    return None


def _stored_form(raw: JsonObject, item: str, spec: OutputSpec) -> Check:
    if raw["op"] == "verdict":
        return verdict_check(spec.kind, item, raw["is"])
    check = {"op": raw["op"], "item": item}
    for key in OPS[raw["op"]].own_keys:
        check[key] = raw[key]
    if "other" in check:
        check["other"] = str(check["other"])
    if "any" in check:
        phrases = [" ".join(phrase.split()) for phrase in check["any"]]
        check["any"] = list(dict.fromkeys(phrases))
    return cast(Check, check)
