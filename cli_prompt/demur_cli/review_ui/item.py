"""One item of the queue, and what this reviewer has said about it."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from demur.domain.answers import Answer, AnswerValue, ReportOutcome
from demur.domain.checks import Check, can_all_hold, check_for, condition_of, follows_from, is_met
from demur.domain.evaluator import Condition
from demur.domain.fields import PROSE, FieldSpec
from demur.domain.inputs import is_file
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import INCLUDE, OutputSpec
from demur.domain.outputs import ItemOutput, ParsedOutput
from demur.domain.payloads import ItemStateResult, Queue, QueueItem, ReportGroup, ReviewerAnswer
from demur_cli.review_ui.attachments import is_web_address
from demur_cli.review_ui.reading import View, parts_of, word_place


def read_answer(data: ReviewerAnswer) -> Answer:
    """Read a reviewer's answer from a reply of the store."""
    return Answer(
        data["answer"],
        checks=tuple(data["checks"]),
        fault=data["fault"],
        note=data["note"],
        ruling=data["ruling"],
    )


class Pin(NamedTuple):
    """The name under which an item is pinned, and the checks that the reviewer gave with it, if any."""

    shape: str
    checks: tuple[Check, ...] = ()


class ItemState(NamedTuple):
    """All that the reviewer has said about an item. Each write sends the whole of it."""

    answer: Answer | None = None
    pin: Pin | None = None
    settled: Mapping[str, ReportOutcome] = MappingProxyType({})  # The reports dealt with, by id.

    @classmethod
    def read(cls, data: QueueItem | ItemStateResult) -> "ItemState":
        """Read the answer and the pin that the store holds."""
        answer = read_answer(data["mine"]) if data["mine"] else None
        pin = Pin(data["pin"], tuple(data["pin_checks"])) if data["pin"] else None
        return cls(answer, pin)

    @property
    def answer_value(self) -> AnswerValue | None:
        """Agreed, disagreed or deferred. None if there is no answer."""
        return self.answer.answer if self.answer else None

    @property
    def note(self) -> str | None:
        """The answer's note."""
        return self.answer.note if self.answer else None

    @property
    def is_explicit(self) -> bool:
        """Whether the reviewer has agreed or disagreed."""
        return self.answer is not None and self.answer.is_explicit

    @property
    def checks(self) -> list[Check]:
        """What the reviewer says that the output should have been. Empty unless they disagreed."""
        return list(self.answer.checks) if self.answer else []


class ReviewItem:
    """An item as the queue gave it (`queued`), with all that has happened to it in this review."""

    def __init__(self, queued: QueueItem, queue: Queue) -> None:
        self.queued = queued
        decision = self.decision = queue["decisions"][queued["decision"]]
        self.id = queued["item"]
        self.title = queued["title"]
        self.verdict = queued["verdict"]
        self.all_reports = queued["reports"]  # The commonest comes first.
        self.direction = queued["direction"]  # That of its group of reports, if it has any.
        self.rule_change = queued["rule_change"]
        self.transcript = queued["transcript"]
        self.calls = decision["calls"]
        # The titles of the items that the model selected, by id and in its order.
        self.selection = {selected["item"]: selected["title"] for selected in decision["selection"]}
        self.spec = OutputSpec.from_json(decision)
        self.has_tools = bool(self.calls or self.spec.tools)
        # As much of the model's output as a check on this item looks at.
        self.output = ParsedOutput(
            "ok", selection=list(self.selection), prose=decision["prose"], calls=list(map(dict, self.calls))
        )
        self.output.by_item = dict.fromkeys(self.selection, ItemOutput(INCLUDE))
        if self.verdict is not None or queued["output_fields"] is not None or PROSE in self.spec.values:
            self.output.by_item[self.id] = ItemOutput(self.verdict, fields=queued["output_fields"])

        self.state = ItemState.read(queued)  # What the screen shows.
        self.saved_state = self.state  # What the store has acknowledged.
        self.said_at = queue["now"]  # When the reviewer gave that answer, or when the store last told it.
        self.is_answered_by_another = queued["answered"] and not self.state.is_explicit
        self.unsaved_writes = 0
        self.pin_changed = False  # Until then writes leave the pin alone, since it may be another's.
        self.handled = False  # Whether the reviewer has dealt with this very item in this review.
        self.deferred_with_group = False
        self.draft_note: str | None = None  # A note that waits for an answer to carry it.
        self.draft_checks: list[Check] = []  # Changes that have not been saved yet.
        self.contested = queued["why"] == "contested"
        self.deleted = False  # Whether it was pruned or erased after the queue was read.
        self.view = View()

    def list_again(self, queued: QueueItem) -> None:
        """Take an item into another list, which may be about another of its reports, or reopen its group."""
        listed_ids = {report["id"] for report in queued["reports"]}
        others = [report for report in self.all_reports if report["id"] not in listed_ids]
        self.all_reports = [*queued["reports"], *others]
        self.direction = queued["direction"] or self.direction
        self.deferred_with_group = False

    def value(self, field: FieldSpec) -> Json:
        """Return what the model gave as one of the item's named values."""
        return self.output.value(self.id, field)

    def meets(self, check: Check) -> bool:
        """Return whether the model's output meets a check."""
        return is_met(check, self.output, self.spec)

    def condition(self, check: Check) -> Condition:
        """Return what a check asks of which named value."""
        return condition_of(check, self.spec)

    def made_exact(self, checks: list[Check]) -> list[Check]:
        """Turn each "at most 2", or "at least 2", into "2"."""
        exact = []
        for check in checks:
            condition = self.condition(check)
            if condition.relation in ("at_most", "at_least"):
                check = check_for(self.spec, self.id, condition.field, "equals", condition.operand)
            exact.append(check)
        return exact

    def settled_with(self, outcome: ReportOutcome, checks: list[Check]) -> dict[str, ReportOutcome]:
        """Add the commonest report to those settled, and any other that the checks cover or rule out."""
        commonest, *others = self.reports
        settled = {**self.state.settled, commonest["id"]: outcome}
        for report in others:
            asked = report["checks"]
            is_covered = all(follows_from(check, checks, self.spec) for check in asked)
            if asked and (is_covered or not can_all_hold([*checks, *asked], self.spec)):
                settled[report["id"]] = "read"
        return settled

    @property
    def is_judged(self) -> bool:
        """Whether the model's output says anything about the item."""
        return self.output.is_judged(self.id)

    @property
    def is_done(self) -> bool:
        """Whether the review need not stop at the item again."""
        return self.handled or self.deferred_with_group

    @property
    def is_reopened(self) -> bool:
        """Whether it has been reported, or asked about, since it was answered."""
        return self.queued["reported_since"] or self.queued["because"] == "flagged"

    @property
    def reports(self) -> list[ReportGroup]:
        """The viewers' reports that the reviewer has neither confirmed nor rejected."""
        return [report for report in self.all_reports if report["id"] not in self.state.settled]

    @property
    def texts(self) -> dict[FieldSpec, str]:
        """The prose in the model's output: a reply, the text of a selection, or fields of prose."""
        texts = {}
        for field in (*self.spec.values, *self.spec.shared):
            if field.form == "text" and isinstance(self.value(field), str):
                texts[field] = self.value(field)
        return texts

    @cached_property
    def inputs(self) -> tuple[JsonObject, JsonObject]:
        """The item's own fields and the decision's context, less the id and what the transcript shows."""
        fields = {name: value for name, value in self.queued["fields"].items() if name != "id"}
        context = self.decision["context"]
        if not isinstance(context, dict):
            context = {} if context is None else {"Context": context}
        if self.transcript:
            fields = {name: fields[name] for name in fields if name not in self.transcript["item_keys"]}
            context = {name: context[name] for name in context if name not in self.transcript["context_keys"]}
        return fields, context

    @cached_property
    def attachments(self) -> list[tuple[str, str]]:
        """What can be opened, with its name: each file, and the item's link or else its decision's."""
        parts = parts_of([*self.inputs, self.transcript, self.calls])
        found = [(word_place(place[1:]), part) for place, part in parts if is_file(part)]
        fields = self.queued["fields"]
        links = filter(is_web_address, (fields.get("url"), fields.get("link"), self.decision["link"]))
        if link := next(links, None):
            found.append(("link", link))
        return found

    @property
    def rule(self) -> str:
        """The rule to judge by: the decision's own or, where an answer is in doubt, today's."""
        if self.rule_change:
            return self.rule_change["new"].strip()
        return self.decision["rule"].strip()

    @property
    def standing_answer(self) -> Answer | None:
        """The reviewer's own explicit answer or, without one, the last that another reviewer gave."""
        if self.state.is_explicit:
            return self.state.answer
        if self.queued["others"]:
            return read_answer(self.queued["others"][-1])
        return None

    @property
    def note(self) -> str | None:
        """The note that the next answer will carry."""
        return self.draft_note or self.state.note

    @property
    def selected_ahead(self) -> list[str]:
        """The ids of the selected items that come before this one. Empty if it was not selected."""
        selected_ids = list(self.selection)
        if self.id not in selected_ids:
            return []
        return selected_ids[: selected_ids.index(self.id)]
