"""Puts outputs and answers into words. A new op needs a branch in `word_check`, and no more."""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from demur.domain.answers import AGREED, DEFERRED, Answer
from demur.domain.check_ops import Check
from demur.domain.check_ops.base import UNJUDGED
from demur.domain.checks import directions_of, expected_text
from demur.domain.fields import value_text
from demur.domain.jsontext import Json
from demur_cli.review_ui.item import Pin, ReviewItem

NO_VALUE = "(none)"

_OUTPUT_CHARS = 200  # More than a row or a heading can show.


class DisagreementText(NamedTuple):
    """A check, or a whole disagreement, in the two lengths that the review uses."""

    claim: str  # In a sentence: "it should have been skip".
    label: str  # In the list of items: "skip".


def word_value(value: Json) -> str:
    """Word the value of a field. A list has commas between its entries."""
    if value is None or value == []:
        return NO_VALUE
    if isinstance(value, list):
        return ", ".join(map(value_text, value))
    return value_text(value) or '""'


def word_phrases(phrases: Sequence[str]) -> str:
    """Word alternatives, as in "“5 days” or “five days”"."""
    return " or ".join(f"“{phrase}”" for phrase in phrases)


def word_output(item: ReviewItem) -> str:
    """Word what the model said about an item, in one line."""
    if not item.is_judged:
        return UNJUDGED
    match item.spec.kind:
        case "verdict" | "selection":
            return str(item.verdict)
        case "fields":
            values = item.output.fields(item.id)
            texts = [word_value(values.get(field.name)) for field in item.spec.fields]
            return " · ".join(texts)[:_OUTPUT_CHARS]
        case "text":
            return (item.prose or "")[:_OUTPUT_CHARS].strip() or NO_VALUE
        case _:
            assert_never(item.spec.kind)


def word_check(item: ReviewItem, check: Check) -> DisagreementText:
    """Word what one check says that the output should have been."""
    op = check["op"]
    match op:
        case "verdict" | "include" | "omit" | "at_most" | "at_least":
            expected = expected_text(check, {})
            return DisagreementText(f"it should have been {expected}", expected)
        case "before":
            other_title = item.selection.get(str(check["other"]), check["other"])
            return DisagreementText(f"it should have come before “{other_title}”", "earlier")
        case "field":
            return DisagreementText(f"{check['name']} should be {word_value(check['is'])}", check["name"])
        case "has":
            return DisagreementText(
                f"{check['name']} should have {word_value(check['value'])}", check["name"]
            )
        case "has_not":
            return DisagreementText(
                f"{check['name']} should lack {word_value(check['value'])}", check["name"]
            )
        case "must":
            return DisagreementText(f"it must say {word_phrases(check['any'])}", "must say")
        case "must_not":
            return DisagreementText(f"it must not say {word_phrases(check['any'])}", "must not say")
        case "contains" | "lacks" | "min_length":
            return DisagreementText(f"it needs {expected_text(check, {})}", "other")
        case _:
            assert_never(op)


def word_disagreement(item: ReviewItem, checks: Sequence[Check]) -> DisagreementText:
    """Word what a disagreement, or a viewer's report, asks for. A report may be a note, without checks."""
    if not checks:
        return DisagreementText("it is wrong", "wrong")
    texts = [word_check(item, check) for check in checks]
    labels = dict.fromkeys(text.label for text in texts)
    return DisagreementText("; ".join(text.claim for text in texts), ", ".join(labels))


def directions(item: ReviewItem, answer: Answer) -> list[str]:
    """Name each sort of mistake that a disagreement finds, such as "comment → skip"."""
    return directions_of(answer.checks, item.output, item.spec)


def word_agreement(item: ReviewItem) -> str:
    """Word what agreeing with an item asserts."""
    if not item.is_judged:
        return "leaving it unjudged was right"
    return f"{item.verdict or 'the output'} was right"


def word_pin(item: ReviewItem, pin: Pin) -> str:
    """Word a pin's shape, and the words that it keeps."""
    if not pin.checks:
        return pin.shape
    return f"{pin.shape}: {word_disagreement(item, pin.checks).claim}"


def describe(item: ReviewItem, answer: Answer) -> str:
    """Describe any answer, as in "it should have been skip (a ruling)"."""
    if answer.answer == DEFERRED:
        return DEFERRED
    if answer.answer == AGREED:
        text = word_agreement(item)
    else:
        text = word_disagreement(item, answer.checks).claim

    remarks = []
    if answer.fault == "rule":
        remarks.append("the rule is at fault")
    if answer.ruling:
        remarks.append("a ruling")
    if remarks:
        text += f" ({'; '.join(remarks)})"
    return text


def confirmation(item: ReviewItem, answer: Answer) -> str:
    """Return the sentence to show when the store has taken an answer."""
    if answer.answer == DEFERRED:
        return "Deferred, which asserts nothing."
    if answer.answer != AGREED:
        return f"Kept as a case: {describe(item, answer)}."
    if item.reports:
        return f"Report rejected: {describe(item, answer)}."
    return f"Agreed: {describe(item, answer)}."
