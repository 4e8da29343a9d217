"""One item of the queue, and what this reviewer has said about it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from demur.domain.answers import DISAGREED, Answer, AnswerValue
from demur.domain.check_ops import Check
from demur.domain.checks import is_met
from demur.domain.kinds import KINDS, OutputSpec
from demur.domain.outputs import ItemOutput, ParsedOutput
from demur.domain.payloads import QueueDecision, QueueItem, ReviewerAnswer

UNNAMED_SHAPE = "agreed"

_WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)


def answer_from_reviewer(data: ReviewerAnswer) -> Answer:
    """Read a reviewer's answer from the queue."""
    return Answer(
        data["answer"],
        checks=tuple(data["checks"]),
        fault=data["fault"],
        note=data["note"],
        ruling=data["ruling"],
    )


class Pin(NamedTuple):
    """The shape under which an item is pinned, and the checks that the reviewer gave with it, if any."""

    shape: str
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True)
class ItemState:
    """The reviewer's answer to an item, if any, and its pin, if it has one."""

    answer: Answer | None = None
    pin: Pin | None = None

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

    @property
    def bound(self) -> str | None:
        """The verdict in an answer that says only "at most" or "at least" it."""
        if self.answer is None or len(self.answer.checks) != 1:
            return None
        check = self.answer.checks[0]
        if check["op"] not in ("at_most", "at_least"):
            return None
        return str(check["is"])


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
        self.reported_since = queued["reported_since"]
        self.direction = queued["direction"]  # That of its group of reports, if it has any.
        self.rule_change = queued["rule_change"]
        # The titles of the items that the model selected, by id and in its order.
        self.selection = {selected["item"]: selected["title"] for selected in decision["selection"]}
        self.prose = decision["prose"]
        self.spec = OutputSpec.from_json(decision)
        # As much of the model's output as a check on this item looks at.
        self.output = ParsedOutput("ok", selection=list(self.selection), prose=self.prose)
        if self.verdict is not None or queued["output_fields"] is not None or self.spec.kind == "text":
            self.output.by_item[self.id] = ItemOutput(self.verdict, fields=queued["output_fields"])

        own_answer = None
        if queued["mine"]:
            own_answer = answer_from_reviewer(queued["mine"])
        pin = None
        if queued["pin"]:
            pin = Pin(queued["pin"], tuple(queued["pin_checks"]))
        self.state = ItemState(own_answer, pin)  # What the screen shows.
        self.saved_state = self.state  # What the store has acknowledged.
        self.unsaved_writes = 0
        self.handled = False  # Whether the reviewer has dealt with it in this review.
        self.deferred_with_group = False  # Whether that was by deferring its whole group of reports.
        self.draft_note: str | None = None  # A note that waits for an answer to carry it.
        self.draft_checks: list[Check] = []  # Changes to its fields or checks on its text, not yet saved.
        self.contested = self.why == "contested"
        self.deleted = False  # Whether it was pruned or erased after the queue was read.

    def list_again(self, queued: QueueItem) -> None:
        """Take an item into another list, which may be about another of its reports, or reopen its group."""
        if queued["reports"]:
            self.reports = queued["reports"]
            self.direction = queued["direction"]
        if self.deferred_with_group:
            self.handled = self.deferred_with_group = False

    def meets(self, check: Check) -> bool:
        """Return whether the model's output meets a check."""
        return is_met(check, self.output, self.spec)

    @property
    def link(self) -> str | None:
        """The item's own `url` or `link`, or else its decision's link. Only http and https count."""
        fields = self.queued["fields"]
        for link in (fields.get("url"), fields.get("link"), self.decision["link"]):
            if isinstance(link, str) and _WEB_ADDRESS.fullmatch(link) and link.isprintable():
                return link
        return None

    @property
    def rule(self) -> str:
        """The rule to judge by: the decision's own or, where an answer is in doubt, today's."""
        if self.rule_change:
            return self.rule_change["new"]
        return self.decision["rule"]

    @property
    def standing_answer(self) -> Answer | None:
        """The reviewer's own explicit answer or, without one, the last that another reviewer gave."""
        if self.state.is_explicit:
            return self.state.answer
        if self.queued["others"]:
            return answer_from_reviewer(self.queued["others"][-1])
        return None

    @property
    def handled_individually(self) -> bool:
        """Whether the reviewer has dealt with this very item, and not just deferred its group."""
        return self.handled and not self.deferred_with_group

    @property
    def has_settled_reports(self) -> bool:
        """Whether the item had reports, which the reviewer has confirmed or rejected in this review."""
        return bool(self.reports) and self.handled_individually and self.state.is_explicit

    @property
    def is_judged(self) -> bool:
        """Whether the model's output says anything about the item."""
        return self.output.is_judged(self.id)

    @property
    def has_verdicts(self) -> bool:
        """Whether the item's feature gives verdicts, rather than fields or text."""
        return KINDS[self.spec.kind].has_verdicts

    @property
    def reported_checks(self) -> list[Check]:
        """The checks that most viewers asked for. Empty if there is no report, or they only wrote notes."""
        if not self.reports:
            return []
        return self.reports[0]["checks"]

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
