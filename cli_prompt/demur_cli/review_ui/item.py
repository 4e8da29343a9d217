"""One item of the queue, and what this reviewer has said about it."""

from dataclasses import dataclass

from demur.domain.answers import DISAGREED, Answer, AnswerValue
from demur.domain.case import UNJUDGED
from demur.domain.payloads import QueueDecision, QueueItem, ReportGroup, ReviewerAnswer


def answer_from_reviewer(data: ReviewerAnswer) -> Answer:
    """Read a reviewer's answer from the queue."""
    return Answer(
        data["answer"],
        expected=data["expected"],
        before=data["before"],
        fault=data["fault"],
        note=data["note"],
        ruling=data["ruling"],
    )


def answer_from_report(report: ReportGroup) -> Answer:
    """Read viewers' reports as the disagreement that they propose."""
    return Answer(DISAGREED, expected=report["expected"], before=report["before"])


@dataclass(frozen=True)
class ItemState:
    """The reviewer's answer to an item, if any, and the shape under which the item is pinned, if it is."""

    answer: Answer | None = None
    pin: str | None = None

    @property
    def answer_value(self) -> AnswerValue | None:
        """Agreed, disagreed or deferred. None if there is no answer."""
        if self.answer is None:
            return None
        return self.answer.answer

    @property
    def note(self) -> str | None:
        """The answer's note."""
        if self.answer is None:
            return None
        return self.answer.note

    @property
    def is_explicit(self) -> bool:
        """Whether the reviewer has agreed or disagreed."""
        return self.answer is not None and self.answer.is_explicit

    @property
    def disagreement(self) -> Answer | None:
        """The answer, if it is a disagreement."""
        if self.answer_value == DISAGREED:
            return self.answer
        return None


class ReviewItem:
    """An item as the queue gave it (`queued`), with all that has happened to it in this review."""

    def __init__(self, queued: QueueItem, decision: QueueDecision) -> None:
        self.queued = queued
        self.decision = decision
        self.id = queued["item"]
        self.decision_id = queued["decision"]
        self.title = queued["title"]
        self.why = queued["why"]
        self.verdict = queued["verdict"]
        self.reports = queued["reports"]  # The commonest comes first.
        # An older server does not send this field.
        self.reported_since = queued.get("reported_since", False)
        # The titles of the items that the model selected, by id and in its order.
        self.selection = {selected["item"]: selected["title"] for selected in decision["selection"]}

        own_answer = None
        if queued["mine"]:
            own_answer = answer_from_reviewer(queued["mine"])
        self.state = ItemState(own_answer, queued["pin"])  # What the screen shows.
        self.saved_state = self.state  # What the store has acknowledged.
        self.unsaved_writes = 0
        self.handled = False  # Whether the reviewer has dealt with it in this review.
        self.draft_note: str | None = None  # A note that waits for an answer to carry it.
        self.contested = self.why == "contested"
        self.deleted = False  # Whether it was pruned or erased after the queue was read.

    @property
    def verdict_name(self) -> str:
        """The model's verdict, or the word for having none."""
        if self.verdict is None:
            return UNJUDGED
        return self.verdict

    @property
    def note(self) -> str | None:
        """The note that the next answer will carry."""
        return self.draft_note or self.state.note

    @property
    def is_selected(self) -> bool:
        """Whether the item is in the model's selection."""
        return self.id in self.selection

    @property
    def selected_ahead(self) -> list[str]:
        """The ids of the selected items that come before this one. Empty if it was not selected."""
        if not self.is_selected:
            return []
        selected_ids = list(self.selection)
        return selected_ids[: selected_ids.index(self.id)]
