"""The calls by which the review changes the store, and which of them a change to an item needs."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from demur.domain.answers import AGREED, Answer
from demur.domain.errors import MalformedError
from demur.domain.jsontext import Json
from demur_cli.review_ui.item import ItemState, Pin, ReviewItem

Call = Literal["answer", "retract", "pin", "unpin"]


@dataclass(frozen=True)
class Write:
    """A call of a `Feature` method about one item. Each is safe to send twice."""

    call: Call
    decision: str
    item: str
    options: Mapping[str, Json] = field(default_factory=dict)  # The method's other keyword arguments.

    @property
    def arguments(self) -> dict[str, Json]:
        """All of the method's keyword arguments."""
        return {**self.options, "decision": self.decision, "item": self.item}

    def to_json(self) -> Json:
        """Return the form that pending-write files hold. Later releases must go on reading it."""
        return {"call": self.call, **self.arguments}

    @classmethod
    def from_json(cls, data: Json) -> "Write":
        """Read a write from a pending-write file, or raise MalformedError."""
        if not isinstance(data, dict):
            raise MalformedError("A write is a JSON object.")
        options = dict(data)
        call = options.pop("call", None)
        decision = options.pop("decision", None)
        item = options.pop("item", None)
        if call not in get_args(Call) or not isinstance(decision, str) or not isinstance(item, str):
            raise MalformedError("A write names a call, a decision and an item.")
        return cls(call, decision, item, options)


class PlannedWrite(NamedTuple):
    """A write, and the item's state in the store once the write has been taken."""

    write: Write
    state_after: ItemState


def plan_writes(
    item: ReviewItem, new: ItemState, *, answering: bool, pin_changed: bool
) -> list[PlannedWrite]:
    """List the writes that take the store from the item's state to `new`, in the order to send them.

    With `answering`, the answer is sent even if it is the same as before, because answering again is what
    deals with viewers' later reports. Without `pin_changed`, a pin that goes is left for the store to remove,
    as it does when the item is no longer agreed.
    """
    old = item.state
    plan = []

    if pin_changed and old.pin and not new.pin:
        unpin = Write("unpin", item.decision_id, item.id)
        plan.append(PlannedWrite(unpin, replace(old, pin=None)))

    # A deferral never replaces an explicit answer, so the explicit one has to be retracted first.
    answer_removed = old.answer is not None and new.answer is None
    if answer_removed or (old.is_explicit and not new.is_explicit):
        retract = Write("retract", item.decision_id, item.id)
        plan.append(PlannedWrite(retract, ItemState()))

    if new.answer and (answering or new.answer != old.answer):
        state_after = new
        if new.pin:
            state_after = replace(new, pin=old.pin)  # A new pin needs a write of its own.
        plan.append(PlannedWrite(_answer_write(item, new.answer), state_after))

    # A pin has its own copy of the note.
    note_changed = new.answer_value == AGREED and new.note != old.note
    if new.pin and (new.pin != old.pin or note_changed):
        plan.append(PlannedWrite(_pin_write(item, new.pin, new.note), new))

    return plan


def _answer_write(item: ReviewItem, answer: Answer) -> Write:
    options = {name: value for name, value in asdict(answer).items() if value}
    options["why"] = item.why
    options["source"] = "terminal"
    return Write("answer", item.decision_id, item.id, options)


def _pin_write(item: ReviewItem, pin: Pin, note: str | None) -> Write:
    options: dict[str, Json] = {"shape": pin.shape}
    if pin.checks:
        options["checks"] = pin.checks
    if note:
        options["note"] = note
    return Write("pin", item.decision_id, item.id, options)
