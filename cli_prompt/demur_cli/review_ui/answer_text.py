"""Puts answers into words. A new form of disagreement needs a branch in `word_disagreement`, and no more."""

from typing import NamedTuple

from demur.domain.answers import AGREED, DEFERRED, Answer
from demur_cli.review_ui.item import ReviewItem


class DisagreementText(NamedTuple):
    """One disagreement, in the three lengths that the review uses."""

    claim: str  # In a sentence: "it should have been skip".
    label: str  # In the list of items: "→ skip".
    direction: str  # In the closing summary, which counts by it: "comment → skip".


def word_disagreement(item: ReviewItem, answer: Answer) -> DisagreementText:
    """Word what a disagreement, or a viewer's report, says that the output should have been."""
    if answer.before is not None:
        other_title = item.selection.get(answer.before, answer.before)
        return DisagreementText(
            claim=f"it should have come before “{other_title}”",
            label="→ earlier",
            direction="order",
        )
    return DisagreementText(
        claim=f"it should have been {answer.expected}",
        label=f"→ {answer.expected}",
        direction=f"{item.verdict_name} → {answer.expected}",
    )


def word_agreement(item: ReviewItem) -> str:
    """Word what agreeing with an item asserts."""
    if item.verdict is None:
        return "leaving it unjudged was right"
    return f"{item.verdict} was right"


def describe(item: ReviewItem, answer: Answer) -> str:
    """Describe any answer, as in "it should have been skip (a ruling)"."""
    if answer.answer == DEFERRED:
        return DEFERRED
    if answer.answer == AGREED:
        text = word_agreement(item)
    else:
        text = word_disagreement(item, answer).claim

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
