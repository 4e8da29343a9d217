"""The state of one review: where the reviewer is, what they have answered, and what can be undone.

An answer changes its item's `state` at once, and its writes go to the outbox. `read_results` later learns
what the store made of them. Only then does the screen say that anything was saved.
"""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from demur.domain.answers import AGREED, DEFERRED, DISAGREED, Answer, AnswerValue, Fault
from demur.domain.check_ops import Check
from demur.domain.checks import verdict_check
from demur.domain.errors import NotFoundError
from demur.domain.payloads import Queue
from demur_cli.review_ui import answer_text
from demur_cli.review_ui.item import ItemState, Pin, ReviewItem
from demur_cli.review_ui.outbox import Outbox, WriteResult
from demur_cli.review_ui.writes import Write, plan_writes

_TITLE_CHARS_IN_NOTICE = 40
_DRAFT_KEPT = "Your changes are not saved: u and then x returns to them."


class Notice(NamedTuple):
    """The line above the keys, which says what became of the last one."""

    text: str
    tone: Literal["hint", "saved", "refused"]


class _UndoStep(NamedTuple):
    """How an item was before a key changed it."""

    item: ReviewItem
    state: ItemState
    handled: bool
    pin_changed: bool = False


class _AwaitedWrite(NamedTuple):
    """What to do when the store has taken a write."""

    item: ReviewItem
    state_after: ItemState
    confirmation: str | None  # The notice to show.


class ReviewSession:
    """One reviewer's way through one queue. It knows nothing of keys or terminals."""

    def __init__(self, feature_name: str, queue: Queue, outbox: Outbox) -> None:
        self.feature_name = feature_name
        self.reviewer = queue["reviewer"]
        self.unreviewable = queue["unreviewable"]
        self._items_by_id: dict[tuple[str, str], ReviewItem] = {}
        self.items = self.items_of(queue)  # The list on the screen.
        self.outbox = outbox
        self.position = 0  # The current item's index, or one past the last item at the end of the list.
        self.next_is_ruling = False
        self.notice: Notice | None = None
        self.refusals: list[str] = []  # The notices of refused writes, to print again at the end.
        self.finished = False
        self.left_early = False
        self._just_answered: ReviewItem | None = None  # Until the reviewer moves by themselves.
        self._undo_steps: list[_UndoStep] = []
        self._awaited: deque[_AwaitedWrite] = deque()  # In the same order as the outbox's writes.

    def items_of(self, queue: Queue) -> list[ReviewItem]:
        """List a queue's items. One that an earlier list had keeps what has happened to it."""
        items = []
        for queued in queue["items"]:
            ids = (queued["decision"], queued["item"])
            if ids in self._items_by_id:
                self._items_by_id[ids].list_again(queued)
            else:
                self._items_by_id[ids] = ReviewItem(queued, queue["decisions"][queued["decision"]])
            items.append(self._items_by_id[ids])
        return items

    @property
    def listed_items(self) -> list[ReviewItem]:
        """The items of every list that this review has shown."""
        return list(self._items_by_id.values())

    @property
    def domains(self) -> list[str]:
        """The domains of those items."""
        return sorted({item.decision["domain"] or "" for item in self.listed_items} - {""})

    @property
    def at_end(self) -> bool:
        """Whether the reviewer is past the last item, where there is no current one."""
        return self.position == len(self.items)

    @property
    def current(self) -> ReviewItem:
        """The item that the keys act on."""
        return self.items[self.position]

    @property
    def handled_count(self) -> int:
        """How many items the reviewer has dealt with."""
        return sum(item.handled for item in self.items)

    def count_answers(self) -> Counter[AnswerValue | None]:
        """Count this review's answers by value, whether or not they are saved yet."""
        answered = [item for item in self.items if item.handled_individually]
        return Counter(item.state.answer_value for item in answered if not item.deleted)

    def hint(self, text: str) -> None:
        """Show a line of advice until the next key."""
        self.notice = Notice(text, "hint")

    def refuse(self, text: str) -> None:
        """Say why something cannot be done, until the next key."""
        self.notice = Notice(text, "refused")

    # Moving

    def show(self, items: list[ReviewItem]) -> None:
        """Change to a list, and move to its first item that has not been dealt with."""
        self.items = items
        self.position = -1
        self._just_answered = None
        self.next_is_ruling = False
        self._go_to_next_unhandled()

    def _go_to_item(self, item: ReviewItem) -> None:
        """Move to an item. One from another list is brought into this one."""
        if item not in self.items:
            self.items = [item, *self.items]
        self.position = self.items.index(item)

    def go_to(self, position: int) -> None:
        """Move as near to `position` as the list allows. Its end is reached only when all is handled."""
        last_position = len(self.items) - 1
        if self.handled_count == len(self.items):
            last_position += 1
        self.position = max(min(position, last_position), 0)
        self._just_answered = None

    def go_to_last_answered(self) -> None:
        """Move to the item that was changed last, or else to the last of the list."""
        if self._undo_steps:
            self._go_to_item(self._undo_steps[-1].item)
        else:
            self.position = len(self.items) - 1

    def _go_to_next_unhandled(self) -> None:
        """Move on, starting again from the top if need be. With no item left, move to the end."""
        for distance in range(1, len(self.items) + 1):
            position = (self.position + distance) % len(self.items)
            if not self.items[position].handled:
                self.position = position
                return
        self.position = len(self.items)

    def leave_early(self) -> None:
        """End the review, and leave the remaining items unanswered."""
        self.finished = True
        self.left_early = True

    # Answering

    def agree(self) -> None:
        """Say that the model followed the rule."""
        self._answer(Answer(AGREED), pin=self.current.state.pin)

    def disagree(self, checks: Sequence[Check], fault: Fault = "model") -> None:
        """Say what the output should have been, and whether the model or the rule is at fault."""
        self._answer(Answer(DISAGREED, checks=tuple(checks), fault=fault), pin=None)

    @property
    def bounded_item(self) -> ReviewItem | None:
        """The item that was just answered, or else the current one, if its answer is a bound on a scale."""
        item = self._just_answered
        if item is None and not self.at_end:
            item = self.current
        if item is None or item.state.bound is None:
            return None
        return item

    def make_bound_exact(self) -> None:
        """Turn the answer "at most 2", or "at least 2", into "2"."""
        item = self.bounded_item
        if item is None or item.state.answer is None:
            return
        answer = item.state.answer
        self.position = self.items.index(item)
        self.next_is_ruling = answer.ruling
        self.disagree([verdict_check("verdict", item.id, str(item.state.bound))], answer.fault or "model")

    def defer(self) -> None:
        """Pass over the item. Its unsaved changes, and an explicit answer, are left as they are."""
        item = self.current
        if not item.state.is_explicit:
            confirmation = f"Deferred. {_DRAFT_KEPT}" if item.draft_checks else None
            self._answer(Answer(DEFERRED), pin=item.state.pin, confirmation=confirmation)
            return
        self._undo_steps.append(_UndoStep(item, item.state, item.handled))
        item.handled = True
        self._just_answered = None
        if item.draft_checks:
            self.hint(f"Unchanged. {_DRAFT_KEPT}")
        else:
            self.hint("Your answer stands. Backspace on an item takes its answer back.")
        self._go_to_next_unhandled()

    def defer_the_rest(self) -> None:
        """Defer every item that is left, in one batch, and end the review."""
        writes = []
        for item in self.items:
            if not item.handled and not item.state.is_explicit:
                deferred = replace(item.state, answer=Answer(DEFERRED, note=item.note))
                writes += self._set_state(item, deferred, answering=True)
            item.handled = True
        self.outbox.put(writes)
        self.finished = True

    def reaffirm(self) -> None:
        """Say that the item's answer holds under today's rule, by giving it again."""
        item = self.current
        answer = item.standing_answer
        if answer is None:
            self.hint("No answer stands on this item. Press a or x to give one.")
            return
        self.next_is_ruling |= answer.ruling and answer is item.state.answer
        confirmation = f"Reaffirmed: {answer_text.describe(item, answer)}."
        self._answer(answer, pin=item.state.pin, confirmation=confirmation)

    def withdraw(self) -> None:
        """Say that the item's answer no longer holds, by taking it back."""
        item = self.current
        if not item.state.is_explicit:
            self.hint("Only its reviewer can withdraw that answer. Press a or x to contest it.")
            return
        self._change_current(ItemState(), "Withdrawn: your answer was taken back.")
        item.handled = True
        self._go_to_next_unhandled()

    def take_back(self) -> None:
        """Remove the reviewer's answer to the item, however old it is."""
        if self.current.state.answer is None:
            self.hint("You have not answered this item.")
            return
        self._change_current(ItemState(), "Your answer was taken back.")
        self.current.handled = False

    def write_note(self, text: str) -> None:
        """Set the item's note. If the item has no answer yet, the note waits for one."""
        item = self.current
        answer = item.state.answer
        note = text.strip() or None
        if answer is None:
            item.draft_note = note
            self.notice = None
            if note:
                self.hint("The note will be saved with your answer.")
        elif note != answer.note:
            state = replace(item.state, answer=replace(answer, note=note))
            self._change_current(state, "Note saved." if note else "Note removed.")

    def pin(self, pin: Pin) -> None:
        """Agree with the item and pin it. Only an agreed item can be pinned."""
        self._answer(Answer(AGREED), pin=pin, pin_changed=True)

    def unpin(self) -> None:
        """Remove the item's pin, and leave its answer."""
        self._change_current(replace(self.current.state, pin=None), "Pin removed.", pin_changed=True)

    def undo(self) -> None:
        """Put the item that was changed last back as it was, and move to it."""
        if not self._undo_steps:
            self.hint("Nothing to undo.")
            return
        step = self._undo_steps.pop()
        item = step.item
        note = item.note
        if step.state == item.state:
            self.hint("Back at that item. Its answer had not changed.")
        else:
            writes = self._set_state(item, step.state, "Undone.", pin_changed=step.pin_changed)
            self.outbox.put(writes)
        item.handled = step.handled
        self._just_answered = None
        item.draft_note = None
        if step.state.answer is None:
            item.draft_note = note  # The next answer will carry it, so that it need not be typed again.
        self._go_to_item(item)

    def _answer(
        self, answer: Answer, *, pin: Pin | None, pin_changed: bool = False, confirmation: str | None = None
    ) -> None:
        """Give the current item an answer, with its note, and move on."""
        item = self.current
        answer = replace(answer, note=item.note, ruling=self.next_is_ruling and answer.is_explicit)
        confirmation = confirmation or answer_text.confirmation(item, answer)
        if pin and pin_changed:
            confirmation = f"Pinned as {answer_text.word_pin(item, pin)}."
        self._change_current(ItemState(answer, pin), confirmation, answering=True, pin_changed=pin_changed)
        item.handled = True
        if answer.is_explicit:
            item.draft_checks = []
        self._just_answered = item
        self.next_is_ruling = False  # Each ruling has to be asked for.
        self._go_to_next_unhandled()

    # Saving

    def _change_current(
        self, state: ItemState, confirmation: str, *, answering: bool = False, pin_changed: bool = False
    ) -> None:
        """Give the current item a new state, in a way that can be undone, and send it to the store."""
        item = self.current
        self._undo_steps.append(_UndoStep(item, item.state, item.handled, pin_changed))
        writes = self._set_state(item, state, confirmation, answering=answering, pin_changed=pin_changed)
        self.outbox.put(writes)

    def _set_state(
        self,
        item: ReviewItem,
        state: ItemState,
        confirmation: str | None = None,
        *,
        answering: bool = False,
        pin_changed: bool = False,
    ) -> list[Write]:
        """Give an item a new state, and return the writes that the caller must put in the outbox.

        `confirmation` is shown when the store has taken the last of them.
        """
        plan = plan_writes(item, state, answering=answering, pin_changed=pin_changed)
        for planned in plan[:-1]:
            self._awaited.append(_AwaitedWrite(item, planned.state_after, confirmation=None))
        if plan:
            self._awaited.append(_AwaitedWrite(item, plan[-1].state_after, confirmation))
        item.state = state
        item.deferred_with_group = False
        item.draft_note = None
        item.unsaved_writes += len(plan)
        return [planned.write for planned in plan]

    def read_results(self) -> None:
        """Take in what the store has said about the writes since the last call."""
        for result in self.outbox.take_results():
            awaited = self._awaited.popleft()
            awaited.item.unsaved_writes -= 1
            if result.refusal:
                self._on_refused(awaited.item, result)
            else:
                self._on_saved(awaited, result)

    def _on_saved(self, awaited: _AwaitedWrite, result: WriteResult) -> None:
        item = awaited.item
        item.saved_state = awaited.state_after
        if result.reply:
            item.contested = result.reply["contested"]
        elif result.write.call == "retract":
            item.contested = item.why == "contested"

        # A refusal stays up until the next key, so that the success of a later answer cannot hide it.
        showing_refusal = self.notice is not None and self.notice.tone == "refused"
        if awaited.confirmation is None or showing_refusal:
            return
        text = awaited.confirmation
        if result.reply and item.contested and item.saved_state.is_explicit:
            text = "Saved, but contested: another reviewer differs, so it gives no case."
        elif result.reply and item.saved_state.disagreement and not result.reply["case"]:
            text = "Saved, but a ruling decides this item, so your answer gives no case."
        self.notice = Notice(text, "saved")

    def _on_refused(self, item: ReviewItem, result: WriteResult) -> None:
        """Say why a write was refused, and show the item as the store holds it."""
        item.deleted = isinstance(result.refusal, NotFoundError)
        cause = str(result.refusal)
        if item.deleted:
            cause = "It was pruned or erased after this review began."
        text = f"Not saved: “{item.title[:_TITLE_CHARS_IN_NOTICE]}”. {cause}"
        self.refuse(text)
        if text not in self.refusals:
            self.refusals.append(text)

        if item.unsaved_writes:
            return  # A later write about this item may still be taken.
        item.state = item.saved_state
        item.draft_note = result.write.options.get("note")
        item.handled = item.deleted
        self._undo_steps = [step for step in self._undo_steps if step.item is not item]
        if self.at_end and not item.handled:
            self._go_to_item(item)
