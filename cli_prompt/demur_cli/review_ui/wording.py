"""Puts outputs, checks and answers into words, and says why an item is asked about."""

from collections.abc import Mapping, Sequence
from typing import Any

from demur.domain.answers import AGREED, DEFERRED, Answer
from demur.domain.checks import Check, expected_text
from demur.domain.evaluator import Condition
from demur.domain.fields import CALLS
from demur.domain.queue import REPORTED, Because, Why
from demur.domain.wording import show
from demur.domain.words import without_markdown
from demur_cli.formatting import count
from demur_cli.review_ui.item import ReviewItem
from demur_cli.review_ui.reading import parts_of, word_place, word_value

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


def count_unreviewable(counts: Mapping[str, Any]) -> str:
    """Count unreviewable decisions, as in "1 failed call and 2 invalid outputs". Return "" for none."""
    nouns = {"failed": "failed call", "invalid": "invalid output", "prose_only": "prose-only output"}
    return " and ".join(count(counts[key], noun) for key, noun in nouns.items() if counts[key])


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
            call = show(CALLS, [{"tool": operand["tool"], "arguments": operand["with"]}])
            return f"it should{negation} have called {call.removesuffix('()')}"
        case _:
            return f"it needs {expected_text(check, {})}"


def word_checks(item: ReviewItem, checks: Sequence[Check]) -> str:
    """Word what a disagreement, or a viewer's report, asks for. A report may be a note, without checks."""
    return "; ".join(word_check(item, check) for check in checks) or "it is wrong"


def describe(item: ReviewItem, answer: Answer) -> str:
    """Describe any answer, as in "it should have been skip (a final answer)"."""
    if answer.answer == DEFERRED:
        return DEFERRED
    text = f"{item.verdict or 'the output'} was right" if item.is_judged else "giving no verdict was right"
    if answer.answer != AGREED:
        text = word_checks(item, answer.checks)
    if answer.fault == "rule":
        text += " (the rule is at fault)"
    if answer.ruling:
        text += " (a final answer)"
    return text
