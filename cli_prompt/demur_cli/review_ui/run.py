"""A review from start to finish: the queue, the screen, the last writes, pruning and the summary."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from demur import Feature
from demur.client.spool import spool_folder
from demur.domain import jsontext
from demur.domain.errors import DemurError, UnavailableError
from demur_cli.advice import store_flags
from demur_cli.output import print_err
from demur_cli.review_ui.messages import answers
from demur_cli.review_ui.outbox import Outbox
from demur_cli.review_ui.pending_writes import Kept
from demur_cli.review_ui.query import Wanted
from demur_cli.review_ui.screen import ReviewScreen
from demur_cli.review_ui.session import Sitting
from demur_cli.review_ui.summary import Summary, say_summary, summarise, tell_loose_ends, tell_next_steps
from demur_cli.terminal import screen
from demur_cli.terminal.check import has_terminal

_MOMENT, _PATIENCE = 1.0, 20.0  # seconds


def review(
    feature: Feature,
    *,
    limit: int | None = None,
    since: str | None = None,
    deferred: bool = False,
    contested: bool = False,
    overlap: bool = False,
    case: str | None = None,
) -> Summary:
    """Do the morning review of a feature, as `demur review` does, and return what it came to.

    Without a terminal it says so and asks nothing, so the script that calls it can also run from cron.
    """
    if not has_terminal():
        command = f"demur review {feature.name}{store_flags(feature)}"
        print_err(f"The review needs a terminal, so nothing was asked. In one, run: {command}")
        return Summary(feature.name)
    wanted = Wanted(limit, since, deferred, contested, overlap, case)
    summary, _ = sit(feature, wanted)
    say_summary(summary, wanted.nothing)
    tell_next_steps(summary, store_flags(feature))
    return summary


def sit(
    feature: Feature,
    wanted: Wanted,
    *,
    tips: Mapping[str, str] | None = None,
    spool: Path | None = None,
    drive: Callable[[ReviewScreen, Sitting], None] | None = None,
) -> tuple[Summary, bool]:
    """Review one list. Returns its summary, and whether the reviewer asked to leave.

    `drive` presses the keys in place of a person at a terminal.
    """
    with _opened(feature, wanted, spool or spool_folder()) as sitting:
        if sitting.entries:
            shown = ReviewScreen(sitting, wanted.title, tips or {})
            sitting.outbox.on_change = lambda: shown.refresh()
            drive(shown, sitting) if drive else screen.run(shown)
    summary = summarise(sitting)
    tell_loose_ends(sitting)
    if not summary.unsaved:  # otherwise pruning could take the decision from under an answer
        try:
            summary.pruned = feature.prune()
        except KeyboardInterrupt:
            print_err("Pruning was interrupted.")
        except DemurError as error:
            print_err(f"Warning: expired decisions were not pruned. {error}")
    return summary, sitting.left_early


@contextmanager
def _opened(feature: Feature, wanted: Wanted, spool: Path) -> Iterator[Sitting]:
    queue = feature.queue(**wanted.query)
    # Not the URL, which is the same for every folder's own demur.db.
    kept = Kept(spool, feature.client._transport.identity, feature.name, queue["reviewer"])
    with closing(Outbox(feature, kept)) as outbox:
        if _save_left_over(outbox):
            queue = feature.queue(**wanted.query)
        sitting = Sitting(feature.name, queue, outbox)
        try:
            yield sitting
        finally:
            _save_the_rest(outbox)
            sitting.settle()


def _save_left_over(outbox: Outbox) -> bool:
    for path, writes in outbox.kept.left_over():
        outbox.put(writes, path)
    if not outbox.flush(_PATIENCE):
        cause = outbox.trouble or "The store does not answer."
        raise UnavailableError(
            f"Answers from an earlier review still cannot be saved, and stay kept. {cause}"
        )
    outcomes = list(outbox.outcomes())
    for write, _, refusal in outcomes:
        if refusal:
            print_err(
                f"An answer from an earlier review was refused: {refusal} It was: {jsontext.dumps(write)}"
            )
    if saved := [outcome.write for outcome in outcomes if not outcome.refusal]:
        print_err(f"Saved {answers(saved)} kept from an earlier review.")
    return bool(outcomes)


def _save_the_rest(outbox: Outbox) -> None:
    with suppress(KeyboardInterrupt):
        if not outbox.flush(_MOMENT) and not outbox.trouble:
            print_err("Saving… Ctrl-C stops waiting.")
            outbox.flush(_PATIENCE)
    if not (waiting := outbox.waiting()):
        return
    print_err(f"{answers(waiting)} could not be saved. {outbox.trouble or 'The store has not answered.'}")
    unkept = outbox.waiting(only_in_memory=True)
    if len(unkept) < len(waiting):
        print_err(f"Kept in {outbox.kept.folder}, and sent first at your next review.")
    if unkept:
        print_err(f"{outbox.kept.folder} cannot be written, so this is the only copy:")
        for write in unkept:
            print_err(jsontext.dumps(write))
