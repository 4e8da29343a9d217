"""Runs a review from start to finish: left-over writes, the queue, the screen, the last writes, pruning."""

from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from demur import Decision, Feature
from demur.client.spool import spool_folder
from demur.domain import jsontext
from demur.domain.errors import DemurError, UnavailableError
from demur_cli.advice import store_flags
from demur_cli.output import print_err
from demur_cli.review_ui import messages
from demur_cli.review_ui.outbox import Outbox
from demur_cli.review_ui.pending_writes import PendingWrites
from demur_cli.review_ui.query import ReviewQuery
from demur_cli.review_ui.screen import ReviewScreen
from demur_cli.review_ui.session import ReviewSession
from demur_cli.review_ui.summary import (
    ReviewSummary,
    print_next_steps,
    print_problems,
    print_summary,
    summarise,
)
from demur_cli.review_ui.triage import Triage
from demur_cli.terminal import screen
from demur_cli.terminal.screen import has_terminal
from demur_cli.terminal.signals import Terminated

_SILENT_WAIT_SECONDS = 1.0  # How long saving may take before the review says that it is waiting.
_LONGEST_WAIT_SECONDS = 20.0


class ReviewResult(NamedTuple):
    """How a review ended."""

    summary: ReviewSummary
    left_early: bool
    refusals: list[str]


def review(
    feature: Feature,
    *,
    limit: int | None = None,
    since: str | None = None,
    deferred: bool = False,
    contested: bool = False,
    overlap: bool = False,
    case: str | None = None,
    find: str | None = None,
    decision: Decision | str | int | None = None,
    domain: str | None = None,
    direction: str | None = None,
) -> ReviewSummary:
    """Do the morning review of a feature, as `demur review` does, and return its counts.

    Without a terminal it says so and asks nothing, so the script that calls it can also run from cron.
    """
    if not has_terminal():
        command = f"demur review {feature.name}{store_flags(feature)}"
        print_err(f"The review needs a terminal, so nothing was asked. In one, run: {command}")
        return ReviewSummary(feature.name)
    # The script's own decisions may still be on their way. If the store is down, reading the queue says so.
    with suppress(DemurError):
        feature.flush()
    if isinstance(decision, Decision):
        decision = decision.id
    query = ReviewQuery(
        limit=limit,
        since=since,
        deferred=deferred,
        contested=contested,
        overlap=overlap,
        case=case,
        find=find,
        decision=None if decision is None else str(decision),
        domain=domain,
        direction=direction,
    )
    summary = run_review(feature, query).summary
    print_summary(summary, query.empty_message)
    print_next_steps(summary, feature)
    return summary


def run_review(
    feature: Feature,
    query: ReviewQuery,
    *,
    tips: Mapping[str, str] | None = None,
    spool: Path | None = None,
    drive: Callable[[ReviewScreen], None] = screen.run,
) -> ReviewResult:
    """Review one list, save its answers and prune.

    `drive` presses the screen's keys. By default that is a person at the terminal.
    """
    queue = query.fetch(feature)
    files = PendingWrites(spool or spool_folder(), feature.client.store_id, feature.name, queue["reviewer"])
    with closing(Outbox(feature, files)) as outbox:
        if _send_left_over(outbox):
            queue = query.fetch(feature)
        session = ReviewSession(feature.name, queue, outbox)
        triage = Triage(session, feature, query, queue)
        try:
            if session.items:
                review_screen = ReviewScreen(triage, tips or {})
                outbox.on_change = lambda: review_screen.refresh()
                drive(review_screen)
        finally:
            _finish_saving(outbox)
    session.read_results()

    summary = summarise(session)
    summary.reports_waiting = triage.count_waiting()
    print_problems(session)
    # Pruning could delete the decision that an unsaved answer is about.
    if not summary.unsaved:
        summary.pruned = _prune(feature)
    return ReviewResult(summary, session.left_early, session.refusals)


def _send_left_over(outbox: Outbox) -> bool:
    """Send the writes that earlier reviews could not save, and return whether there were any."""
    for path, writes in outbox.files.left_over():
        outbox.put(writes, path)
    if not outbox.flush(_LONGEST_WAIT_SECONDS):
        cause = outbox.error or "The store does not answer."
        raise UnavailableError(
            f"Answers from an earlier review still cannot be saved, and stay kept. {cause}"
        )

    results = list(outbox.take_results())
    saved = []
    for result in results:
        if result.refusal:
            content = jsontext.dumps(result.write.to_json())
            print_err(f"An answer from an earlier review was refused: {result.refusal} It was: {content}")
        else:
            saved.append(result.write)
    if saved:
        print_err(f"Saved {messages.count_answers(saved)} kept from an earlier review.")
    return bool(results)


def _finish_saving(outbox: Outbox) -> None:
    """Wait for the last writes, and say what has become of any that could not be saved."""
    try:
        if not outbox.flush(_SILENT_WAIT_SECONDS) and not outbox.error:
            print_err("Saving… Ctrl-C stops waiting.")
            outbox.flush(_LONGEST_WAIT_SECONDS)
    except Terminated:
        raise
    except KeyboardInterrupt:
        pass  # Ctrl-C ends only the waiting.
    finally:
        _print_unsaved(outbox)


def _print_unsaved(outbox: Outbox) -> None:
    unsaved = outbox.unsaved()
    if not unsaved:
        return
    cause = outbox.error or "The store has not answered."
    print_err(f"{messages.count_answers(unsaved)} could not be saved. {cause}")
    only_in_memory = outbox.unsaved(only_in_memory=True)
    if len(only_in_memory) < len(unsaved):
        print_err(f"Kept in {outbox.files.folder}, and sent first at your next review.")
    if only_in_memory:
        print_err(f"{outbox.files.folder} cannot be written, so this is the only copy:")
        for write in only_in_memory:
            print_err(jsontext.dumps(write.to_json()))


def _prune(feature: Feature) -> int:
    """Delete expired decisions, and return how many. The answers are safe, so a failure is only a warning."""
    try:
        return feature.prune()
    except Terminated:
        raise
    except KeyboardInterrupt:
        print_err("Pruning was interrupted.")
    except DemurError as error:
        print_err(f"Warning: expired decisions were not pruned. {error}")
    return 0
