"""The state of one review: where the reviewer is, what they have answered, and what can be undone."""

from collections import Counter, deque
from dataclasses import replace
from typing import NamedTuple

from demur.domain.answers import AGREED, DEFERRED, DISAGREED, Answer
from demur.domain.errors import NotFoundError
from demur.domain.jsontext import JsonObject
from demur_cli.review_ui import messages
from demur_cli.review_ui.entry import Entry, Standing, answer_of, entries_of
from demur_cli.review_ui.outbox import Outbox, Outcome


class Notice(NamedTuple):
    text: str
    tone: str = "hint"  # or saved, or refused


class _Step(NamedTuple):
    """How an entry was before a key changed it."""

    entry: Entry
    standing: Standing
    handled: bool
    pin_changed: bool


class _Sent(NamedTuple):
    entry: Entry
    after: Standing  # what the store holds once it takes this write
    news: str | None  # what to say then


class Sitting:
    def __init__(self, feature: str, queue: JsonObject, outbox: Outbox) -> None:
        self.feature = feature
        self.reviewer: str = queue["reviewer"]
        self.unreviewable: JsonObject = queue["unreviewable"]
        self.entries = entries_of(queue)
        self.outbox = outbox
        self.place = 0  # one past the last entry when none is left to answer
        self.ruling = False
        self.notice: Notice | None = None
        self.refusals: list[str] = []
        self.over = False
        self.left_early = False
        self._steps: list[_Step] = []
        self._sent: deque[_Sent] = deque()

    @property
    def at_end(self) -> bool:
        return self.place == len(self.entries)

    @property
    def entry(self) -> Entry:
        return self.entries[self.place]

    @property
    def handled(self) -> int:
        return sum(entry.handled for entry in self.entries)

    def tally(self) -> Counter[str | None]:
        return Counter(entry.standing.said for entry in self.entries if entry.handled and not entry.gone)

    def hint(self, text: str) -> None:
        self.notice = Notice(text)

    def go_to(self, place: int) -> None:
        last = len(self.entries) - (self.handled < len(self.entries))
        self.place = max(min(place, last), 0)

    def go_to_last_answered(self) -> None:
        self.place = self.entries.index(self._steps[-1].entry) if self._steps else len(self.entries) - 1

    def _advance(self) -> None:
        count = len(self.entries)
        onward = ((self.place + step) % count for step in range(1, count + 1))
        self.place = next((place for place in onward if not self.entries[place].handled), count)

    def leave(self, *, early: bool = False) -> None:
        self.over, self.left_early = True, early

    # Answers

    def agree(self) -> None:
        self._answer(Answer(AGREED), self.entry.standing.pin)

    def expect(self, verdict: str, fault: str) -> None:
        if verdict == self.entry.verdict:
            self.agree()
        else:
            self._answer(Answer(DISAGREED, expected=verdict, fault=fault))

    def put_before(self, other: str, fault: str) -> None:
        self._answer(Answer(DISAGREED, before=other, fault=fault))

    def confirm_report(self, fault: str = "model") -> None:
        self._answer(replace(answer_of(self.entry.reports[0]), fault=fault))

    def defer(self) -> None:
        entry = self.entry
        if entry.standing.explicit:
            self._steps.append(_Step(entry, entry.standing, entry.handled, pin_changed=False))
            entry.handled = True
            self.hint("Your answer stands. Backspace on an item takes its answer back.")
            self._advance()
        else:
            self._answer(Answer(DEFERRED), entry.standing.pin)

    def defer_the_rest(self) -> None:
        writes = []
        for entry in self.entries:
            if not entry.handled and not entry.standing.explicit:
                writes += self._move(entry, replace(entry.standing, answer=Answer(DEFERRED, note=entry.note)))
            entry.handled = True
        self._put(writes)
        self.leave()

    def _answer(self, answer: Answer, pin: str | None = None, *, pin_changed: bool = False) -> None:
        entry = self.entry
        ruling = self.ruling and answer.answer != DEFERRED
        answer = replace(answer, note=entry.note, ruling=ruling)
        news = f"{'Pinned as ' + pin if pin and pin_changed else _news(entry, answer)}."
        self._change(entry, Standing(answer, pin), news, pin_changed=pin_changed)
        entry.handled = True
        self.ruling = False  # each ruling is deliberate
        self._advance()

    def take_back(self) -> None:
        if self.entry.standing.answer:
            self._change(self.entry, Standing(), "Your answer was taken back.")
            self.entry.handled = False
        else:
            self.hint("You have not answered this item.")

    def write_note(self, text: str) -> None:
        entry, note = self.entry, text.strip() or None
        answer = entry.standing.answer
        if not answer:
            entry.draft = note
            self.hint("The note will be saved with your answer." if note else "")
        elif note != answer.note:
            news = "Note saved." if note else "Note removed."
            self._change(entry, replace(entry.standing, answer=replace(answer, note=note)), news)

    def pin(self, shape: str) -> None:
        """Only an explicitly agreed item can be pinned, so this agrees too."""
        self._answer(Answer(AGREED), shape, pin_changed=True)

    def unpin(self) -> None:
        self._change(self.entry, replace(self.entry.standing, pin=None), "Pin removed.", pin_changed=True)

    def undo(self) -> None:
        if not self._steps:
            self.hint("Nothing to undo.")
            return
        entry, standing, handled, pin_changed = self._steps.pop()
        note = entry.note
        if standing != entry.standing:
            self._put(self._move(entry, standing, "Undone.", unpin=pin_changed))
        else:
            self.hint("Back at that item. Its answer had not changed.")
        entry.handled = handled
        entry.draft = None if standing.answer else note  # the words were work, and the next answer wants them
        self.place = self.entries.index(entry)

    # Saving

    def _change(self, entry: Entry, standing: Standing, news: str, *, pin_changed: bool = False) -> None:
        self._steps.append(_Step(entry, entry.standing, entry.handled, pin_changed))
        self._put(self._move(entry, standing, news, unpin=pin_changed))

    def _put(self, writes: list[JsonObject]) -> None:
        if writes:
            self.outbox.put(writes)

    def _move(
        self, entry: Entry, new: Standing, news: str | None = None, *, unpin: bool = False
    ) -> list[JsonObject]:
        """Give an entry a new standing, and return the writes that take the store there."""
        old = entry.standing
        steps: list[tuple[JsonObject, Standing]] = []
        if unpin and old.pin and not new.pin:
            steps.append(({"call": "unpin"}, replace(old, pin=None)))
        # A deferral never replaces an explicit answer, so that has to be taken back first.
        if old.answer and (not new.answer or (old.explicit and not new.explicit)):
            steps.append(({"call": "retract"}, Standing()))
        # The same answer is sent again, since a viewer's later report has to be deferred anew.
        if new.answer and (new.answer != old.answer or new == old):
            given = {name: value for name, value in vars(new.answer).items() if value}
            write = {"call": "answer", **given, "why": entry.why, "source": "terminal"}
            steps.append((write, replace(new, pin=new.pin and old.pin)))
        if new.pin and (new.pin != old.pin or (new.said == AGREED and new.note != old.note)):
            note = {"note": new.note} if new.note else {}
            steps.append(({"call": "pin", "shape": new.pin, **note}, new))
        entry.standing, entry.draft = new, None
        entry.unsaved += len(steps)
        self._sent += (_Sent(entry, after, news if write is steps[-1][0] else None) for write, after in steps)
        return [{**write, **entry.key} for write, _ in steps]

    def settle(self) -> None:
        """Take in what the store has said since the last call. Only here is anything called saved."""
        for outcome in self.outbox.outcomes():
            entry, after, news = self._sent.popleft()
            entry.unsaved -= 1
            if outcome.refusal:
                self._refused(entry, outcome)
                continue
            entry.saved = after
            if outcome.write["call"] == "answer":
                entry.contested = outcome.reply["contested"]
                if news and entry.contested and after.explicit:
                    news = "Saved, but contested: another reviewer differs, so it gives no case."
                elif news and after.said == DISAGREED and not outcome.reply["case"]:
                    news = "Saved, but a ruling decides this item, so your answer gives no case."
            elif outcome.write["call"] == "retract":
                entry.contested = entry.why == "contested"
            # A refusal stays up until the next key, so that the news of a later answer cannot hide it.
            if news and not (self.notice and self.notice.tone == "refused"):
                self.notice = Notice(news, "saved")

    def _refused(self, entry: Entry, outcome: Outcome) -> None:
        entry.gone = isinstance(outcome.refusal, NotFoundError)
        cause = "It was pruned or erased after this review began." if entry.gone else outcome.refusal
        self.notice = Notice(f"Not saved: “{entry.title[:40]}”. {cause}", "refused")
        if self.notice.text not in self.refusals:
            self.refusals.append(self.notice.text)
        if not entry.unsaved:
            entry.draft = outcome.write.get("note")
            entry.standing, entry.handled = entry.saved, entry.gone
            self._steps = [step for step in self._steps if step.entry is not entry]
            if self.at_end and not entry.handled:
                self.place = self.entries.index(entry)


def _news(entry: Entry, answer: Answer) -> str:
    if answer.answer == DEFERRED:
        return "Deferred, which asserts nothing"
    if answer.answer == AGREED:
        return f"{'Report rejected' if entry.reports else 'Agreed'}: {messages.described(entry, answer)}"
    return f"Kept as a case: {messages.described(entry, answer)}"
