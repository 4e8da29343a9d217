"""Counts what a review came to, and prints that when the screen has closed."""

from collections import Counter
from dataclasses import dataclass, field

from demur import Feature
from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur_cli.advice import store_flags
from demur_cli.formatting import count
from demur_cli.output import one_line, print_err, print_out
from demur_cli.review_ui import answer_text, messages
from demur_cli.review_ui.session import ReviewSession

_TITLE_CHARS = 60
_FAILURES_LISTED = 3


@dataclass
class ReviewSummary:
    """The result of `review()` and of `demur review --json`, so its fields are public.

    `agreed`, `deferred` and `disagreed` count only what the store has acknowledged.
    """

    feature: str
    items: int = 0
    agreed: int = 0
    deferred: int = 0
    disagreed: int = 0
    unanswered: int = 0
    unsaved: int = 0
    pinned: int = 0
    contested: int = 0
    directions: dict[str, int] = field(default_factory=dict)
    failed: int = 0
    invalid: int = 0
    prose_only: int = 0
    pruned: int = 0
    reports_waiting: int = 0  # The items whose reports are still unconfirmed.
    answered_earlier: int = 0  # Of the `unanswered`, those whose answer from an earlier review stands.


def summarise(session: ReviewSession) -> ReviewSummary:
    """Count the items of a review that has ended."""
    # Of the lists that the reviewer narrowed to and left, only what they answered counts.
    items = []
    for item in session.listed_items:
        if item in session.items or item.handled_individually:
            items.append(item)
    summary = ReviewSummary(
        session.feature_name,
        items=len(items),
        failed=session.unreviewable["failed"],
        invalid=session.unreviewable["invalid"],
        prose_only=session.unreviewable["prose_only"],
    )
    directions: Counter[str] = Counter()
    for item in items:
        if item.unsaved_writes:
            summary.unsaved += 1
            continue
        was_withdrawn = item.saved_state.answer is None
        if item.deleted or was_withdrawn or not item.handled_individually:
            summary.unanswered += 1
            if item.saved_state.is_explicit and not item.deleted:
                summary.answered_earlier += 1
            continue

        state = item.saved_state
        if state.answer_value == AGREED:
            summary.agreed += 1
        elif state.answer_value == DEFERRED:
            summary.deferred += 1
        elif state.disagreement:
            summary.disagreed += 1
            directions.update(answer_text.directions(item, state.disagreement))
        if state.pin and state.pin.shape != item.queued["pin"]:
            summary.pinned += 1
        if item.contested and state.is_explicit:
            summary.contested += 1
    summary.directions = dict(directions.most_common())
    return summary


def print_summary(summary: ReviewSummary, empty_message: str) -> None:
    """Print a review's counts, or `empty_message` if there was nothing to ask about and nothing failed."""
    failures = messages.count_unreviewable(summary.failed, summary.invalid, summary.prose_only)
    if not summary.items:
        if failures:
            print_out(f"{summary.feature}: {failures}, and no item to ask about.")
        else:
            print_out(f"{summary.feature}: {empty_message}")
        return

    counts = [
        f"{summary.agreed:,} {AGREED}",
        f"{summary.deferred:,} {DEFERRED}",
        f"{summary.disagreed:,} {DISAGREED}",
    ]
    if summary.answered_earlier:
        counts.append(f"{summary.answered_earlier:,} answered earlier")
    never_answered = summary.unanswered - summary.answered_earlier
    if never_answered:
        counts.append(f"{never_answered:,} unanswered")
    if summary.unsaved:
        counts.append(f"{summary.unsaved:,} unsaved")
    print_out(f"{summary.feature}: {', '.join(counts)}.")
    for direction, number in summary.directions.items():
        print_out(f"  {one_line(direction)}: {number:,}")
    if summary.pinned:
        print_out(f"  pinned: {summary.pinned:,}")
    if failures:
        print_out(f"  {failures} could not be reviewed.")


def print_problems(session: ReviewSession) -> None:
    """Print the refusals, what was typed but not saved and, if no screen opened, the latest failures."""
    for refusal in session.refusals:
        print_err(refusal)
    for item in session.listed_items:
        title = one_line(item.title[:_TITLE_CHARS])
        if item.draft_note:
            print_err(f"Your note on “{title}” was not saved: {item.draft_note}")
        if item.draft_checks:
            changes = one_line(answer_text.word_disagreement(item, item.draft_checks).claim)
            print_err(f"Your changes to “{title}” were not saved: {changes}")
    if not session.items:
        for failure in session.unreviewable["latest"][:_FAILURES_LISTED]:
            first_problem = "".join(failure["problems"][:1])
            print_err(one_line(f"{failure['decision']}: {first_problem}"))


def print_next_steps(summary: ReviewSummary, feature: Feature) -> None:
    """Suggest the commands that follow from a review."""
    steps = {}
    if summary.items:
        steps["Export the cases:"] = f"export {feature.name} cases.jsonl"
    if summary.deferred:
        steps["Return to the deferred:"] = f"review {feature.name} --deferred"
    if summary.contested:
        steps[f"See {count(summary.contested, 'contested item')}:"] = f"review {feature.name} --contested"
    if summary.reports_waiting:
        steps[f"See {count(summary.reports_waiting, 'waiting report')}:"] = f"status {feature.name}"
    if steps:
        print_err()
    for purpose, command in steps.items():
        print_err(f"{purpose:<24} demur {command}{store_flags(feature)}")
