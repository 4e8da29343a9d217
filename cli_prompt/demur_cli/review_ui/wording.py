"""Puts outputs, checks and answers into words, and says why an item is asked about."""

from collections.abc import Iterator, Sequence

from demur.domain.answers import AGREED, DEFERRED, Answer
from demur.domain.checks import Check, expected_text
from demur.domain.evaluator import Condition
from demur.domain.jsontext import Json
from demur.domain.queue import REPORTED, Because, Why
from demur.domain.words import without_markdown
from demur_cli.formatting import count
from demur_cli.review_ui.item import Pin, ReviewItem
from demur_cli.review_ui.reading import word_value

Place = tuple[str | int, ...]  # The keys and indexes that lead to one part of a nested value.

_OUTPUT_CHARS = 200  # More than a row or a heading can show.
_SELECTING = {"include": "included", "omit": "left out"}
_WHY: dict[Why, str] = {
    "acted_otherwise": "acted otherwise",
    "near_line": "hidden, doubtful",
    "spot_check": "spot check",
    "contested": "reviewers differ",
    "case": "in the case",
    "unasked": "listed",
}
# These are the whole reason for a question, so they are said in place of `why`.
_REQUESTS: dict[Because | None, str] = {"flagged": "asked for a look", "versions_differ": "versions differ"}
SUSPICIONS: dict[Because | None, str] = {
    "unsure": "less sure than usual",
    "reads_like_other": "reads like another verdict",
    "like_disagreements": "reads like past mistakes",
    "often_wrong": "often wrong here",
}


def why_asked(item: ReviewItem) -> str:
    """Say in a few words why the item is in the list."""
    why = item.queued["why"]
    if why == REPORTED and item.queued["reported_since"]:
        return "reported again"
    if why == REPORTED and item.all_reports:
        return f"reported by {sum(report['count'] for report in item.all_reports):,}"
    if item.is_answered_by_another and why in ("shown", "near_line", "spot_check", "unasked"):
        return "others answered"
    return _REQUESTS.get(item.queued["because"]) or _WHY.get(why, why)


def count_unreviewable(failed: int, invalid: int, prose_only: int) -> str:
    """Count unreviewable decisions, as in "1 failed call and 2 invalid outputs". Return "" for none."""
    numbers = {"failed call": failed, "invalid output": invalid, "prose-only output": prose_only}
    parts = [count(number, noun) for noun, number in numbers.items() if number]
    return " and ".join(parts)


def word_output(item: ReviewItem) -> str:
    """Word what the model said about an item, in one line."""
    if not item.is_judged:
        return "no verdict"
    values = [word_value(item.value(field))[:_OUTPUT_CHARS] for field in item.spec.values]
    if item.texts and not item.spec.verdict:
        values = list(map(without_markdown, values))
    return " · ".join(values)


def word_phrases(phrases: Sequence[str]) -> str:
    """Word alternatives, as in "“5 days” or “five days”"."""
    return " or ".join(f"“{phrase}”" for phrase in phrases)


def parts_of(value: Json, place: Place = ()) -> Iterator[tuple[Place, Json]]:
    """Yield each single value inside a nested one, with its place. An empty list counts as one."""
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from parts_of(part, (*place, key))
    elif isinstance(value, list) and value:
        for index, part in enumerate(value):
            yield from parts_of(part, (*place, index))
    else:
        yield place, value


def word_place(place: Place) -> str:
    """Word where a part is, as in "[2] amount"."""
    return " ".join(f"[{step + 1}]" if isinstance(step, int) else step for step in place)


def word_wanted(item: ReviewItem, condition: Condition) -> str:
    """Word what a condition asks its value to be, as in "skip", "at most 2" or "+urgent"."""
    sign = "−" if condition.negated else "+"
    match condition.relation:
        case "at_most" | "at_least":
            return f"{condition.relation.replace('_', ' ')} {word_value(condition.operand)}"
        case "has":
            return sign + word_value(condition.operand)
        case "says":
            return sign + word_phrases(condition.operand)
        case "called":
            return sign + str(condition.operand["tool"])
        case "precedes":
            return "earlier"
    # Of a nested value, only the part that differs is named, if that is all.
    old_parts, new_parts = dict(parts_of(item.value(condition.field))), dict(parts_of(condition.operand))
    changed = [place for place in new_parts if new_parts[place] != old_parts.get(place)]
    if old_parts.keys() == new_parts.keys() and len(changed) == 1 and changed[0]:
        return f"{word_value(new_parts[changed[0]])} at {word_place(changed[0])}"
    return word_value(condition.operand)


def word_check(item: ReviewItem, check: Check) -> str:
    """Word what one check says, as in "it should have been skip" or "total should be 14.5"."""
    condition = item.condition(check)
    operand = condition.operand
    is_named = condition.field.part == "field"
    subject = condition.field.name if is_named else "it"
    negation = " not" if condition.negated else ""
    match condition.relation:
        case "equals" if check["op"] in _SELECTING:
            return f"it should have been {_SELECTING[check['op']]}"
        case "equals" | "at_most" | "at_least":
            return f"{subject} should {'be' if is_named else 'have been'} {word_wanted(item, condition)}"
        case "has":
            return f"{subject} should{negation} have {word_value(operand)}"
        case "says":
            return f"{subject} must{negation} say {word_phrases(operand)}"
        case "precedes":
            return f"it should have come before “{item.selection.get(operand, operand)}”"
        case "called":
            return f"it should{negation} have called {operand['tool']}{_word_arguments(operand.get('with'))}"
        case _:
            return f"it needs {expected_text(check, {})}"


def _word_arguments(arguments: dict[str, Json] | None) -> str:
    """Word the arguments that a check names. Text is in quotes, since a call with 7 is not one with “7”."""
    words = []
    for name, value in (arguments or {}).items():
        words.append(f"{name} “{value}”" if isinstance(value, str) else f"{name} {word_value(value)}")
    return f" with {' and '.join(words)}" if words else ""


def word_checks(item: ReviewItem, checks: Sequence[Check]) -> str:
    """Word what a disagreement, or a viewer's report, asks for. A report may be a note, without checks."""
    return "; ".join(word_check(item, check) for check in checks) or "it is wrong"


def word_agreement(item: ReviewItem) -> str:
    """Word what agreeing with an item asserts."""
    if not item.is_judged:
        return "giving no verdict was right"
    return f"{item.verdict or 'the output'} was right"


def word_pin(item: ReviewItem, pin: Pin) -> str:
    """Word a pin's name, and the words that it keeps."""
    if not pin.checks:
        return pin.shape
    return f"{pin.shape}: {word_checks(item, pin.checks)}"


def describe(item: ReviewItem, answer: Answer) -> str:
    """Describe any answer, as in "it should have been skip (a final answer)"."""
    if answer.answer == DEFERRED:
        return DEFERRED
    text = word_agreement(item) if answer.answer == AGREED else word_checks(item, answer.checks)
    if answer.fault == "rule":
        text += " (the rule is at fault)"
    if answer.ruling:
        text += " (a final answer)"
    return text
