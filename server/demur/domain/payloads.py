"""The replies of the HTTP API, as types.

Each reply is defined once, here. The store builds it, the route returns it, the OpenAPI document is made from
it, and the client and the screens read it. They are plain dicts at run time.
"""

from typing import Generic, Literal, NotRequired, TypedDict, TypeVar, final

from demur.domain.answers import AnswerValue, Fault
from demur.domain.check_ops import Check
from demur.domain.errors import Problem
from demur.domain.feature import DefinitionJson
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import SpecJson
from demur.domain.outputs import Status
from demur.domain.queue import Because, Why

Result = TypeVar("Result")

MarkKind = Literal["flagged", "versions_differ"]
# `prose` is for an item of a selection through which reviewers judged only the prose.
Outcome = Literal["agreed", "disagreed", "reordered", "prose", "contested", "deferred"]


class Health(TypedDict):
    """The server and its database answer."""

    status: Literal["ok"]


class FeatureInfo(DefinitionJson):
    """A feature, as its latest version defines it."""

    name: str
    version: int


class FeatureList(TypedDict):
    """Every feature, by name."""

    features: list[FeatureInfo]


# The results that a batch may hold are final, so that `"error" in result` tells mypy that it is a Refusal.
@final
class RecordResult(TypedDict):
    """What became of a decision that was sent. `repeat` says that it was there already."""

    id: str
    status: Status
    problems: list[str]
    repeat: bool


class DecisionInfo(TypedDict):
    """A decision as it was recorded."""

    id: str
    status: Status
    problems: list[str]
    version: int
    domain: str | None
    subject: str | None
    model: str | None
    attempts: int
    at: str
    arrived: str
    meta: JsonObject
    input: JsonObject
    output: Json


@final
class ActionResult(TypedDict):
    """Whether what the person did differs from the model's verdict."""

    differs: bool


@final
class AnswerResult(TypedDict):
    """The answer that now stands for this person, and the case that it holds in force."""

    answer: AnswerValue
    case: str | None
    contested: bool


class RetractResult(TypedDict):
    """Whether there was an answer to remove."""

    retracted: bool


class PinResult(TypedDict):
    """The ids of the cases that the pin holds in force."""

    cases: list[str]


class UnpinResult(TypedDict):
    """How many pins were removed."""

    removed: int


class RenameResult(TypedDict):
    """The feature's new version, and how many cases got a successor or became moot."""

    version: int
    renamed: int
    merged: int


class PruneResult(TypedDict):
    """How many expired decisions were deleted."""

    deleted: int


class EraseResult(TypedDict):
    """How much of one person's data was removed."""

    decisions: int
    answers: int
    cases: int
    features: NotRequired[list[str]]  # the only ones erased from, if the key is limited to some


class TicketResult(TypedDict):
    """A ticket for the widget."""

    ticket: str


class Refusal(TypedDict):
    """The result of a batch's entry that was refused."""

    error: Problem


class BatchResults(TypedDict, Generic[Result]):
    """One result for each entry of a batch, in order."""

    results: list[Result | Refusal]


class CaseSummary(TypedDict):
    """How many cases are in force, and how many items are held back from being cases."""

    in_force: int
    unconfirmed: int
    contested: int
    deferred: int
    agreed: int
    actions: int


class JudgedItem(TypedDict):
    """An item that reviewers have settled."""

    decision: str
    item: str
    domain: str | None
    fields: JsonObject
    verdict: str | None
    expected: str | None  # the right verdict, if they settled on exactly one
    outcome: Outcome
    checks: list[Check]  # what they asked for or, if they agreed, what a pin would ask


class SettledItem(TypedDict):
    """What reviewers ask of an item, and whether the stored output gave it."""

    agreed: bool
    checks: list[Check]


class TrafficInput(TypedDict):
    """One distinct input, with the output of one of its decisions."""

    decision: str
    domain: str | None
    spec: SpecJson
    input: JsonObject
    output: JsonObject  # the decision, its reasons and its prose, with today's names for the verdicts
    settled: dict[str, SettledItem]  # by item
    more: int  # how many inputs match after this one, with those that the limit leaves out
    more_answered: int


class OwnAnswer(TypedDict):
    """What one person said about an item."""

    answer: AnswerValue
    expected: str | None
    before: str | None
    checks: list[Check]  # all that a disagreement asks, also where `expected` or `before` says the same
    note: str | None


class ReviewerAnswer(OwnAnswer):
    """A reviewer's answer, with who gave it and why they were asked."""

    reviewer: str
    fault: Fault | None
    ruling: bool
    why: Why


class ReportGroup(TypedDict):
    """The viewers' unconfirmed reports about one item that say the same thing."""

    expected: str | None
    before: str | None
    checks: list[Check]  # empty for reports that are a note alone
    direction: str  # such as "login → sso", or "note only"
    count: int
    notes: list[str]


class Mark(TypedDict):
    """A reason to ask about an item first. `note` is a person's comment, or what the other version said."""

    because: MarkKind
    note: str | None


@final
class MarkResult(TypedDict):
    """The mark is stored."""

    marked: bool


class RuleChange(TypedDict):
    """The rule by which an item was judged, with its version, and today's rule."""

    version: int
    old: str
    new: str


class QueueItem(TypedDict):
    """One question of the queue."""

    decision: str
    item: str
    verdict: str | None
    why: Why
    because: Because | None
    marks: list[Mark]
    title: str
    fields: JsonObject  # the item itself, from the input
    output_fields: JsonObject | None  # for the kind fields, the model's values
    confidence: float | None
    score: float | None
    reason: str | None
    did: str | None
    reports: list[ReportGroup]  # from the domain of this decision
    direction: str | None  # that of the first group of reports
    reported_since: bool  # whether reports came after a reviewer had answered
    rule_change: RuleChange | None
    mine: ReviewerAnswer | None
    others: list[ReviewerAnswer]
    pin: str | None  # the shape under which it is pinned
    pin_checks: list[Check]  # the checks that the person chose for the pin, if any


class SelectedItem(TypedDict):
    """An item that the model selected."""

    item: str
    title: str


class QueueDecision(SpecJson):
    """What the queue's items of one decision have in common. Its verdicts include any added since."""

    domain: str | None
    at: str
    context: Json
    version: int
    hidden: list[str]
    rule: str
    selection: list[SelectedItem]
    prose: str | None
    link: str | None  # an http or https address from the decision's `meta`, such as a trace's


class UnreviewableDecision(TypedDict):
    """A decision that has no verdict to ask about, and why."""

    decision: str
    status: Status
    problems: list[str]


class Unreviewable(TypedDict):
    """How many recent decisions cannot be reviewed, by status, and the latest few."""

    failed: int
    invalid: int
    prose_only: int
    latest: list[UnreviewableDecision]


class WaitingDirection(TypedDict):
    """The items that have waiting reports of one sort of mistake."""

    verdict: str | None
    expected: str | None
    count: int
    direction: str
    deferred: bool  # whether this reviewer has deferred it, and it has not grown since


class Waiting(TypedDict):
    """How many items have unconfirmed reports, and their directions, the largest first."""

    reports: int
    directions: list[WaitingDirection]


class ReportDeferralResult(TypedDict):
    """How many items the deferred direction has."""

    deferred: int


class FeatureStatus(TypedDict):
    """What waits for someone in a feature."""

    name: str
    reports: int  # items with an unconfirmed report
    directions: list[WaitingDirection]
    contested: int
    cases: int
    # The next five count the last 7 days.
    decisions: int
    failed: int  # failed or invalid decisions
    prose_only: int
    acted_otherwise: int  # unanswered items that someone treated otherwise than the model did
    marked: int  # unanswered items that have a mark
    last_decision: str | None  # when it arrived


class Queue(TypedDict):
    """The questions for one reviewer, with their decisions by id."""

    reviewer: str
    items: list[QueueItem]
    decisions: dict[str, QueueDecision]
    unreviewable: Unreviewable
    waiting: Waiting


class DailyCount(TypedDict):
    """What every row of the daily counts has."""

    day: str
    domain: str | None
    version: int
    count: int


class DecisionCount(DailyCount):
    """The decisions that the model made on one day with one status. `items` and `hidden` sum their items."""

    status: Status
    recovered: bool
    items: int
    hidden: int


class AnswerCount(DailyCount):
    """The answers of one sort that were given on one day."""

    by: Literal["reviewer", "viewer"]
    why: Why
    answer: AnswerValue


class ItemCount(DailyCount):
    """The items that were decided on one day, and on which reviewers came to one outcome."""

    verdict: str | None
    expected: str | None
    outcome: Outcome
    hidden: bool
    missed: bool
    spot_check: bool
    # Where a disagreement says more than one verdict can: each sort of mistake, and all of them as one label.
    directions: NotRequired[list[str]]
    direction: NotRequired[str]


class Counts(TypedDict):
    """The daily counts, which survive pruning."""

    decisions: list[DecisionCount]
    answers: list[AnswerCount]
    items: list[ItemCount]
    rule_versions: list[int]  # the versions that changed more than a name or a setting


class ViewItem(TypedDict):
    """One item as a viewer may see it, with their own answer."""

    item: str
    title: str
    verdict: str | None
    output_fields: JsonObject | None  # for the kind fields, the model's values
    hidden: bool
    mine: OwnAnswer | None


class View(SpecJson):
    """All that a ticket lets its viewer see."""

    hidden: list[str]
    public_rule: str | None
    show_hidden: bool
    has_prose: bool  # whether there is prose that the viewer may disagree with by a note
    items: list[ViewItem]


class ViewerAnswerResult(TypedDict):
    """The answer that now stands for this viewer."""

    answer: AnswerValue
