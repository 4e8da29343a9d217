"""The state of one review: where the reviewer is, what they have answered, and what can be undone.

An answer changes its item's `state` at once, and its write goes to the sender. `read_results` later learns
what the store made of it. Only then does the screen say that anything was saved.

Each write holds the item's whole state, so it could overwrite an answer given elsewhere while this review is
open. Only a new answer may do that, and it is dated now. What merely builds on the answer on the screen, such
as a note, an undo or a rejection, is dated just after it, and the store refuses it if there is a later one.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from demur import Feature
from demur.client.sender import Write
from demur.domain import limits
from demur.domain.answers import AGREED, DEFERRED, DISAGREED, Answer, Fault, ReportOutcome, added_to
from demur.domain.checks import Check
from demur.domain.errors import InputError, NotFoundError
from demur.domain.payloads import ItemStateResult, Queue, Waiting
from demur_cli.formatting import count
from demur_cli.review_ui import wording
from demur_cli.review_ui.item import ItemState, Pin, ReviewItem
from demur_cli.review_ui.lists import ReviewQuery, fetch_list
from demur_cli.review_ui.saving import Saver
from demur_cli.terminal.text import ALERT, GOOD, STRONG, fit

_TITLE_CELLS_IN_NOTICE = 40
_DRAFT_KEPT = "Your changes are not saved: u and then x returns to them."


class UndoStep(NamedTuple):
    """How to undo what one key did to an item, or to a whole group."""

    item: ReviewItem | None
    undo: Callable[[], None]


class _AwaitedWrite(NamedTuple):
    """A write on its way, with the notice to show when the store has taken it."""

    write: Write
    item: ReviewItem
    state: ItemState
    confirmation: str | None


class ReviewSession:
    """One reviewer's way through one queue. It knows nothing of keys or terminals."""

    def __init__(self, feature: Feature, query: ReviewQuery, queue: Queue, saver: Saver) -> None:
        self.feature = feature
        self.reviewer = queue["reviewer"]
        self.unreviewable = queue["unreviewable"]
        self.sender = saver.sender
        self._saver = saver
        self._items_by_id: dict[tuple[str, str], ReviewItem] = {}
        self.items = self._items_of(queue)  # The list on the screen.
        self.query = query  # The flags that ask for that list.
        self._first_query, self._first_items = query, self.items
        self.position = 0  # The current item's index, or one past the last item at the end of the list.
        self.next_is_ruling = False
        self.notice: tuple[str, str] | None = None  # A style, and what became of the last key.
        self.refusals: list[str] = []  # The notices of refused writes, to print again at the end.
        self.finished = False
        self.left_early = False
        self.undo_steps: list[UndoStep] = []
        self._awaited: deque[_AwaitedWrite] = deque()

    def _items_of(self, queue: Queue) -> list[ReviewItem]:
        """List a queue's items. One that an earlier list had keeps what has happened to it."""
        items = []
        for queued in queue["items"]:
            ids = (queued["decision"], queued["item"])
            if ids in self._items_by_id:
                self._items_by_id[ids].list_again(queued)
            else:
                self._items_by_id[ids] = ReviewItem(queued, queue)
            items.append(self._items_by_id[ids])
        return items

    @property
    def listed_items(self) -> list[ReviewItem]:
        """The items of every list that this review has shown."""
        return list(self._items_by_id.values())

    @property
    def at_end(self) -> bool:
        """Whether the reviewer is past the last item, where there is no current one."""
        return self.position == len(self.items)

    @property
    def current(self) -> ReviewItem:
        """The item that the keys act on."""
        return self.items[self.position]

    @property
    def last_changed(self) -> ReviewItem | None:
        """The item that `undo` would return to."""
        return self.undo_steps[-1].item if self.undo_steps else None

    def hint(self, text: str) -> None:
        """Show a line of advice until the next key."""
        self.notice = (STRONG, text)

    def refuse(self, text: str) -> None:
        """Say why something cannot be done, until the next key."""
        self.notice = (ALERT, text)

    # Narrowing the list. These wait for the store, and raise DemurError if that fails.

    @property
    def is_narrowed(self) -> bool:
        """Whether the screen shows another list than the one that the review began with."""
        return self.query is not self._first_query

    def read_waiting(self) -> Waiting:
        """Read what waits for a reviewer now, such as the groups of reports."""
        self._saver.wait_until_saved()
        return self.feature.queue(limit=1, domain=self.query.get("domain"))["waiting"]

    def narrow(self, direction: str | None, domain: str | None) -> None:
        """Show a new list, of one group's reports, of one domain's items, or of both."""
        query = ReviewQuery(direction=direction, domain=domain, limit=self.query.get("limit"))
        query.update({"since": self.query.get("since"), "overlap": self.query.get("overlap", False)})
        self._saver.wait_until_saved()
        queue = fetch_list(self.feature, query)
        if not queue["items"]:
            raise InputError("Nothing there is waiting for you.")
        self._show(query, self._items_of(queue))

    def widen(self) -> None:
        """Go back to the list that the review began with."""
        self._show(self._first_query, self._first_items)

    def defer_group(self, direction: str) -> None:
        """Keep the rest of a group of reports, such as "login → sso", out of the way until it grows."""
        self._saver.wait_until_saved()
        query, listed, domain = self.query, self.items, self.query.get("domain")
        number = self.feature.defer_reports(direction, domain)
        deferred = []
        for item in self.listed_items:
            if item.direction == direction and domain in (None, item.decision["domain"]) and not item.is_done:
                item.deferred_with_group = True
                deferred.append(item)

        def undo() -> None:
            self.feature.defer_reports(direction, domain, undo=True)
            for item in deferred:
                item.deferred_with_group = False
            self._show(query, listed)
            self.hint(f"Undone: {direction} is no longer deferred.")

        self.undo_steps.append(UndoStep(None, undo))
        if query.get("direction") == direction:
            self.widen()
        else:
            self._show(query, listed)
        self.hint(f"Deferred {count(number, 'item')} of {direction}, until there are more.")

    def _show(self, query: ReviewQuery, items: list[ReviewItem]) -> None:
        """Change to a list, and move to its first item that has not been dealt with."""
        self.query, self.items = query, items
        self.position = -1
        self._move_on()

    # Moving

    def go_to_item(self, item: ReviewItem) -> None:
        """Move to an item. One from another list is brought into this one."""
        if item not in self.items:
            self.items = [item, *self.items]
        self.go_to(self.items.index(item))

    def go_to(self, position: int) -> None:
        """Move as near to `position` as the list allows. Its end is reached only when all is dealt with."""
        last_position = len(self.items) - 1
        if all(item.is_done for item in self.items):
            last_position += 1
        self.position = max(min(position, last_position), 0)
        self.next_is_ruling = False

    def step_back_from_end(self) -> None:
        """At the end of the list, move to the item that was changed last, so that a key has one to act on."""
        if self.at_end:
            self.go_to_item(self.last_changed or self.items[-1])

    def _move_on(self) -> None:
        """Move to the next item left, starting again from the top if need be, or else to the end."""
        self.next_is_ruling = False  # Each final answer has to be asked for.
        for distance in range(1, len(self.items) + 1):
            position = (self.position + distance) % len(self.items)
            if not self.items[position].is_done:
                self.position = position
                return
        self.position = len(self.items)

    def leave_early(self) -> None:
        """End the review, and leave the remaining items unanswered."""
        self.finished = self.left_early = True

    # Answering

    def agree(self) -> None:
        """Say that the model followed the rule."""
        self._answer("Agreed", Answer(AGREED), self.current.state.pin)

    def disagree(self, checks: Sequence[Check], fault: Fault) -> None:
        """Say what the output should have been, and whether the model or the rule is at fault."""
        self._answer("Kept as a case", Answer(DISAGREED, checks=tuple(checks), fault=fault))

    def pin(self, pin: Pin) -> None:
        """Agree with the item and pin it. Only an agreed item can be pinned."""
        self._answer(f"Pinned as {pin.shape}", Answer(AGREED), pin)

    def confirm_report(self) -> None:
        """Add the commonest report's checks to the reviewer's own answer."""
        item = self.current
        reported = item.reports[0]["checks"]
        # A report may be about the same input in another decision, and ask for what this output has.
        added = added_to(item.state.checks, reported, item.spec)
        checks = [check for check in added if not item.meets(check)]
        if not checks:
            self.agree()
            return
        if item.draft_checks:
            item.draft_checks = added_to(item.draft_checks, reported, item.spec)
        own = item.state.answer or Answer()
        answer = own._replace(answer=DISAGREED, checks=tuple(checks), note=item.note)
        answer = answer._replace(ruling=own.ruling or self.next_is_ruling)
        state = ItemState(answer, None, item.settled_with("read", checks))
        self._conclude(state, f"Kept as a case: {wording.describe(item, answer)}.")

    def reject_report(self) -> None:
        """Reject the commonest report, and leave any answer as it is. Without one, agree with the model."""
        item = self.current
        state = item.state._replace(settled=item.settled_with("rejected", []))
        if state.is_explicit:
            self._conclude(state, "Report rejected. Your answer stands.")
        elif item.is_answered_by_another:
            self._conclude(state._replace(answer=None), "Report rejected. The other answer stands.")
        else:
            answer = Answer(AGREED, note=item.note)
            settled = item.settled_with("rejected", item.reports[0]["checks"])
            confirmation = f"Report rejected: {wording.describe(item, answer)}."
            self._conclude(ItemState(answer, state.pin, settled), confirmation)

    def reaffirm(self) -> None:
        """Say that the item's standing answer holds under today's rule, by giving it again."""
        item = self.current
        answer = item.standing_answer
        assert answer is not None
        self.next_is_ruling |= answer.ruling and answer is item.state.answer
        self._answer("It still holds", answer, item.state.pin)

    def take_back(self) -> None:
        """Remove the reviewer's answer to the item, however old it is."""
        if self.current.state.answer is None:
            raise InputError("You have not answered this item, and only your own answer can be taken back.")
        self.current.said_at = max(self.current.said_at, self.feature.store_time())
        self._change(ItemState(), "Your answer was taken back.", handled=False)

    def withdraw(self) -> None:
        """Say that the item's answer no longer holds, by taking it back and moving on."""
        self.take_back()
        self.current.handled = True
        self._move_on()

    def defer(self) -> None:
        """Pass over the item. Its unsaved changes, and an explicit answer, are left as they are."""
        item = self.current
        if item.state.is_explicit:
            self._change(item.state, None, handled=True)
            self.hint("Your answer stands. Backspace on an item takes its answer back.")
            if item.draft_checks:
                self.hint(f"Unchanged. {_DRAFT_KEPT}")
            if item.queued["because"] == "flagged":
                # The answer stays, and the store stops asking for a look.
                self.sender.keep([self._saver.write_for(item, _deferred(item))])
        elif item.draft_checks:
            self._change(_deferred(item), f"Deferred. {_DRAFT_KEPT}", handled=True)
        else:
            self._change(_deferred(item), "Deferred, which asserts nothing.", handled=True)
        self._move_on()

    def defer_the_rest(self) -> None:
        """Defer every item that is left, in one batch, and end the review."""
        writes = []
        for item in self.items:
            if not item.is_done and not item.state.is_explicit:
                writes += self._set_state(item, _deferred(item), None)
                item.handled = True
        self.sender.keep(writes)
        self.finished = True

    def write_note(self, text: str) -> None:
        """Set the item's note. If the item has no answer yet, the note waits for one."""
        item = self.current
        answer = item.state.answer
        note = text or None
        if len(text) > limits.NOTE_CHARS:
            excess = len(text) - limits.NOTE_CHARS
            raise InputError(f"A note holds {limits.NOTE_CHARS:,} characters. Remove {excess:,}.")
        if answer is None:
            item.draft_note = note
            if note:
                self.hint("The note will be saved with your answer.")
        elif note != answer.note:
            state = item.state._replace(answer=answer._replace(note=note))
            self._change(state, "Note saved." if note else "Note removed.", handled=item.handled)

    def unpin(self) -> None:
        """Remove the item's pin, and leave its answer."""
        item = self.current
        item.pin_changed = True
        self._change(item.state._replace(pin=None), "Pin removed.", handled=item.handled)

    def undo(self) -> None:
        """Undo the last thing that was done. If that raises DemurError, it can be tried again."""
        if self.undo_steps:
            self.undo_steps[-1].undo()
            self.undo_steps.pop()
        else:
            self.hint("Nothing to undo.")

    def _restore(self, item: ReviewItem, state: ItemState, handled: bool, wrote: bool) -> None:
        """Put an item back as it was, and move to it."""
        note = item.note
        if wrote:
            self.sender.keep(self._set_state(item, state, "Undone."))
        else:
            self.hint("Back at that item. Its answer had not changed.")
        item.handled = handled
        if state.answer is None:
            item.draft_note = note  # The next answer will carry it, so that it need not be typed again.
        self.go_to_item(item)

    def _answer(self, lead: str, answer: Answer, pin: Pin | None = None) -> None:
        """Give the current item a new answer, which settles its reports. `lead` starts the notice."""
        item = self.current
        item.said_at = max(item.said_at, self.feature.store_time())
        item.draft_checks = []
        answer = answer._replace(note=item.note, ruling=self.next_is_ruling)
        read: dict[str, ReportOutcome] = {report["id"]: "read" for report in item.reports}
        if answer.checks and item.reports and not item.reports[0]["checks"]:
            read = item.settled_with("read", list(answer.checks))  # This confirms a note, and no more.
        state = ItemState(answer, pin, {**item.state.settled, **read})
        self._conclude(state, f"{lead}: {wording.describe(item, answer)}.")

    def _conclude(self, state: ItemState, confirmation: str) -> None:
        """Give the current item a new state, and move on unless it has another report to ask about."""
        self._change(state, confirmation, handled=True)
        if not self.current.reports:
            self._move_on()

    # Saving

    def _change(self, state: ItemState, confirmation: str | None, *, handled: bool) -> None:
        """Give the current item a new state that can be undone. With no confirmation, send nothing."""
        item = self.current
        wrote = confirmation is not None
        self.undo_steps.append(UndoStep(item, partial(self._restore, item, item.state, item.handled, wrote)))
        if wrote:
            self.sender.keep(self._set_state(item, state, confirmation))
        item.handled = handled
        item.deferred_with_group = False

    def _set_state(self, item: ReviewItem, state: ItemState, confirmation: str | None) -> list[Write]:
        """Give an item a new state, and return the writes that the caller must hand to the sender."""
        writes = []
        if state.answer_value == DEFERRED and (item.state.is_explicit or item.state.settled != state.settled):
            # A deferral never replaces what was said, so that has to be taken back first.
            writes = self._set_state(item, state._replace(answer=None), None)
        # A pin has its own copy of the note.
        if state.pin and (state.pin, state.note) != (item.state.pin, item.state.note):
            item.pin_changed = True
        write = self._saver.write_for(item, state)
        self._awaited.append(_AwaitedWrite(write, item, state, confirmation))
        item.state = state
        item.draft_note = None
        item.unsaved_writes += 1
        return [*writes, write]

    def read_results(self) -> None:
        """Take in what the store has said about the writes since the last call."""
        while self._awaited and self._awaited[0].write.result.done():
            awaited = self._awaited.popleft()
            item = awaited.item
            item.unsaved_writes -= 1
            reply, refusal = awaited.write.result.result()
            if refusal and refusal["code"] == NotFoundError.code:
                item.deleted = True
                self._on_refused(awaited, "It was pruned or erased after this review began.")
            elif refusal:
                self._on_refused(awaited, refusal["detail"])
            elif not reply.get("superseded"):
                self._on_saved(awaited, reply)
            elif not item.unsaved_writes:  # Otherwise it may be a retry that this very review has overtaken.
                item.saved_state = ItemState.read(reply)._replace(settled=item.saved_state.settled)
                item.said_at = reply["now"]
                self._on_refused(awaited, "You have answered it elsewhere, and that answer stands.")

    def _on_saved(self, awaited: _AwaitedWrite, reply: ItemStateResult) -> None:
        """Show the item as the store holds it, and say what became of the answer."""
        item = awaited.item
        item.contested = reply["contested"]
        item.saved_state = ItemState.read(reply)._replace(settled=awaited.state.settled)
        if not item.unsaved_writes:
            item.state = item.saved_state

        # A refusal stays up until the next key, so that the success of a later answer cannot hide it.
        if awaited.confirmation is None or (self.notice and self.notice[0] == ALERT):
            return
        if item.contested and awaited.state.is_explicit:
            self.notice = (GOOD, "Saved, but another reviewer differs, so it gives no case.")
        elif awaited.state.checks and not reply["case"]:
            self.notice = (GOOD, "Saved, but a final answer decides this item, so yours gives no case.")
        else:
            self.notice = (GOOD, awaited.confirmation)

    def _on_refused(self, awaited: _AwaitedWrite, cause: str) -> None:
        """Say why a write was not taken, and show the item as the store holds it."""
        item = awaited.item
        text = f"Not saved: “{fit(item.title, _TITLE_CELLS_IN_NOTICE)}”. {cause}"
        self.refuse(text)
        if text not in self.refusals:
            self.refusals.append(text)

        if item.unsaved_writes:
            return  # A later write about this item may still be taken.
        if awaited.state.note != item.saved_state.note:
            item.draft_note = awaited.state.note
        item.state = item.saved_state
        item.handled = item.deleted
        self.undo_steps = [step for step in self.undo_steps if step.item is not item]
        if self.at_end and not item.handled:
            self.go_to_item(item)


def _deferred(item: ReviewItem) -> ItemState:
    return item.state._replace(answer=Answer(DEFERRED, note=item.note))
