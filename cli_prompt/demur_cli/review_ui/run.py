"""Runs a review from start to finish: left-over writes, the queue, the screen, pruning and the summary."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Unpack

from demur import Decision, Feature
from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur.domain.checks import directions_of
from demur.domain.errors import DemurError
from demur_cli.formatting import count, store_flags
from demur_cli.output import one_line, print_err, print_out
from demur_cli.review_ui import wording
from demur_cli.review_ui.lists import ReviewQuery, fetch_list, word_list
from demur_cli.review_ui.saving import Saver
from demur_cli.review_ui.screen import ReviewScreen
from demur_cli.review_ui.session import ReviewSession
from demur_cli.terminal import screen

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
    contested_waiting: int = 0  # The items on which reviewers still differ.
    rule_changed: int = 0  # The cases that were judged under an older rule.


class ReviewResult(NamedTuple):
    """How a review ended."""

    summary: ReviewSummary
    left_early: bool
    refusals: list[str]


def review(feature: Feature, **query: Unpack[ReviewQuery]) -> ReviewSummary:
    """Do the morning review of a feature, as `demur review` does, and return its counts.

    Without a terminal it says so and asks nothing, so the script that calls it can also run from cron.
    """
    if not screen.has_terminal():
        command = f"demur review {feature.name}{store_flags(feature)}"
        print_err(f"The review needs a terminal, so nothing was asked. In one, run: {command}")
        return ReviewSummary(feature.name)
    # The script's own decisions may still be on their way. If the store is down, reading the queue says so.
    with suppress(DemurError):
        feature.flush()
    decision = query.get("decision")
    if isinstance(decision, Decision):
        query["decision"] = decision.id
    summary = run_review(feature, query).summary
    print_summary(summary, query)
    print_next_steps(summary, feature)
    return summary


def run_review(
    feature: Feature, query: ReviewQuery, drive: Callable[[ReviewScreen], None] = screen.run
) -> ReviewResult:
    """Review one list, save its answers and prune.

    `drive` presses the screen's keys. By default that is a person at the terminal.
    """
    queue = fetch_list(feature, query)
    saver = Saver(feature, queue["reviewer"])
    with closing(saver.sender):
        if saver.send_left_over():
            queue = fetch_list(feature, query)
        session = ReviewSession(feature, query, queue, saver)
        try:
            if session.items:
                review_screen = ReviewScreen(session)
                saver.sender.on_change = lambda: review_screen.refresh()
                drive(review_screen)
        finally:
            saver.finish()
    session.read_results()

    summary = _summarise(session)
    _print_problems(session)
    waiting = queue["waiting"]
    # Pruning could delete the decision that an unsaved answer is about.
    if not summary.unsaved:
        try:
            summary.pruned = feature.prune()
            if session.items:
                waiting = session.read_waiting()
        except DemurError as error:
            print_err(f"Warning: your answers are saved, but the store then failed. {error}")
    summary.reports_waiting = waiting["reports"]
    summary.contested_waiting = waiting["contested"]
    summary.rule_changed = waiting["rule_changed"]
    return ReviewResult(summary, session.left_early, session.refusals)


def _summarise(session: ReviewSession) -> ReviewSummary:
    """Count the items of a review that has ended."""
    # Of the lists that the reviewer narrowed to and left, only what they answered counts.
    items = [item for item in session.listed_items if item.handled or item in session.items]
    summary = ReviewSummary(
        session.feature.name,
        items=len(items),
        failed=session.unreviewable["failed"],
        invalid=session.unreviewable["invalid"],
        prose_only=session.unreviewable["prose_only"],
    )
    directions: Counter[str] = Counter()
    for item in items:
        state = item.saved_state
        if item.unsaved_writes:
            summary.unsaved += 1
        elif item.deleted or state.answer is None or not item.handled:
            summary.unanswered += 1
            summary.answered_earlier += state.is_explicit and not item.deleted
        else:
            summary.agreed += state.answer_value == AGREED
            summary.deferred += state.answer_value == DEFERRED
            summary.disagreed += state.answer_value == DISAGREED
            summary.pinned += state.pin is not None and state.pin.shape != item.queued["pin"]
            summary.contested += item.contested and state.is_explicit
            directions.update(directions_of(state.checks, item.output, item.spec))
    summary.directions = dict(directions.most_common())
    return summary


def print_summary(summary: ReviewSummary, query: ReviewQuery) -> None:
    """Print a review's counts, or why it had nothing to ask about."""
    failures = wording.count_unreviewable(asdict(summary))
    if not summary.items:
        _, empty = word_list(query)
        message = f"{failures}, and no item to ask about." if failures else empty
        print_out(f"{summary.feature}: {message}")
        return

    counts = {AGREED: summary.agreed, DEFERRED: summary.deferred, DISAGREED: summary.disagreed}
    rest = {
        "answered earlier": summary.answered_earlier,
        "unanswered": summary.unanswered - summary.answered_earlier,
        "unsaved": summary.unsaved,
    }
    parts = [f"{number:,} {word}" for word, number in {**counts, **rest}.items() if number or word in counts]
    print_out(f"{summary.feature}: {', '.join(parts)}.")
    for direction, number in summary.directions.items():
        print_out(f"  {one_line(direction)}: {number:,}")
    if summary.pinned:
        print_out(f"  pinned: {summary.pinned:,}")
    if failures:
        print_out(f"  {failures} could not be reviewed.")


def _print_problems(session: ReviewSession) -> None:
    """Print the refusals, what was typed but not saved and, if no screen opened, the latest failures."""
    for refusal in session.refusals:
        print_err(refusal)
    for item in session.listed_items:
        title = one_line(item.title[:_TITLE_CHARS])
        if item.draft_note:
            print_err(f"Your note on “{title}” was not saved: {item.draft_note}")
        if item.draft_checks:
            changes = one_line(wording.word_checks(item, item.draft_checks))
            print_err(f"Your changes to “{title}” were not saved: {changes}")
    if not session.items:
        for failure in session.unreviewable["latest"][:_FAILURES_LISTED]:
            first_problem = "".join(failure["problems"][:1])
            print_err(one_line(f"{failure['decision']}: {first_problem}"))


def print_next_steps(summary: ReviewSummary, feature: Feature) -> None:
    """Say what still needs the reviewer, and suggest the commands that follow from a review."""
    steps = {}
    if summary.items:
        steps["Export the cases:"] = f"export {feature.name} cases.jsonl"
    if summary.deferred:
        steps["Return to the deferred:"] = f"review {feature.name} --deferred"
    if summary.contested_waiting:
        items = count(summary.contested_waiting, "item")
        steps[f"Reviewers differ on {items}:"] = f"review {feature.name} --contested"
    if summary.rule_changed:
        cases = count(summary.rule_changed, "case was", "cases were")
        steps[f"{cases} judged under an older rule:"] = f"review {feature.name} --rule-changed"
    if summary.reports_waiting:
        steps[f"See {count(summary.reports_waiting, 'waiting report')}:"] = f"status {feature.name}"
    if steps:
        print_err()
    for purpose, command in steps.items():
        print_err(f"{purpose:<24} demur {command}{store_flags(feature)}")
