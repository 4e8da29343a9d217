"""The replies of the HTTP API, as types.

Each reply is defined once, here. The store builds it, the route returns it, the OpenAPI document is made from
it, and the client and the screens read it. They are plain dicts at run time.
"""

from typing import Generic, Literal, NotRequired, TypedDict, TypeVar, final

from demur.domain.answers import AnswerValue, Fault
from demur.domain.checks import Check
from demur.domain.conversation import Call, Transcript
from demur.domain.errors import Problem
from demur.domain.feature import DefinitionJson
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import SpecJson
from demur.domain.outputs import Status
from demur.domain.queue import Because, Why
from demur.domain.values import NamedValue

Result = TypeVar("Result")

MarkKind = Literal["flagged", "versions_differ"]
# A decision that never reached the store, a call that could not be frozen, and one that cannot be replayed.
LossKind = Literal["lost", "unrecorded", "unreplayable"]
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


class _MayBeSuperseded(TypedDict):
    # Present if the person had said something later about the item, so that this write changed nothing.
    superseded: NotRequired[bool]


@final
class AnswerResult(_MayBeSuperseded):
    """The answer that now stands for this person, and the case that it holds in force."""

    answer: AnswerValue  # deferred, also where they have taken their answer back
    case: str | None
    contested: bool


class RetractResult(_MayBeSuperseded):
    """Whether there was an answer to remove."""

    retracted: bool


class PinResult(_MayBeSuperseded):
    """The ids of the cases that the pin holds in force."""

    cases: list[str]


class UnpinResult(_MayBeSuperseded):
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
    without_subject: int  # the decisions that are held with no subject, and so were not searched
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
    agreed: int  # and not pinned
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
    rule_digest: str  # of the rule that it was last judged by, or else decided by
    decided_rule_digest: str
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

    id: str  # names these reports, and none that come later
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


class ItemState(TypedDict):
    """Where one reviewer stands with an item."""

    mine: ReviewerAnswer | None
    pin: str | None  # the shape under which it is pinned
    pin_checks: list[Check]  # the checks that the person chose for the pin, if any
    reports: list[ReportGroup]  # those that wait, from the domain of this decision


@final
class ItemStateResult(ItemState, _MayBeSuperseded):
    """What stands once a reviewer has set an item's state."""

    case: str | None
    contested: bool
    now: int  # the server's time in milliseconds, from which `said_at` is counted


class QueueItem(ItemState):
    """One question of the queue."""

    decision: str
    item: str
    verdict: str | None
    why: Why
    because: Because | None
    marks: list[Mark]
    title: str
    fields: JsonObject  # the item itself, from the input
    transcript: Transcript | None  # if the item or its context holds a conversation
    values: list[NamedValue]  # what the model gave it
    output_fields: JsonObject | None  # for the kind fields, the model's values
    confidence: float | None
    score: float | None
    reason: str | None
    did: str | None
    direction: str | None  # that of the first group of reports
    reported_since: bool  # whether reports came after a reviewer had answered
    rule_change: RuleChange | None
    answered: bool  # whether any reviewer has agreed or disagreed
    others: list[ReviewerAnswer]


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
    values: list[NamedValue]  # those of the whole output
    calls: list[Call]  # of tools, with their results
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
    """How many items wait for a reviewer, beside the open questions."""

    reports: int  # items with an unconfirmed report
    directions: list[WaitingDirection]  # of those reports, the largest first
    contested: int
    rule_changed: int  # items whose cases were judged under another rule than today's


class ReportDeferralResult(TypedDict):
    """How many items the deferred direction has."""

    deferred: int


class Loss(TypedDict):
    """The calls that Demur itself failed with, for one reason. They are no failures of the model."""

    kind: LossKind
    reason: str
    count: int


class LossResult(TypedDict):
    """The loss is counted."""

    counted: bool


class FeatureStatus(Waiting):
    """What waits for someone in a feature."""

    name: str
    cases: int
    # The next six count the last 7 days.
    losses: list[Loss]
    decisions: int
    failed: int  # failed or invalid decisions
    prose_only: int
    acted_otherwise: int  # open questions about items that someone treated otherwise than the model did
    marked: int  # open questions about items that have a mark
    last_decision: str | None  # when it arrived


class Queue(TypedDict):
    """The questions for one reviewer, with their decisions by id."""

    reviewer: str
    items: list[QueueItem]
    decisions: dict[str, QueueDecision]
    unreviewable: Unreviewable
    waiting: Waiting
    now: int  # the server's time in milliseconds, from which `said_at` is counted


class FileResult(TypedDict):
    """A file of a decision's input, as a `data:` address. Being JSON, it cannot run in a browser."""

    file: str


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
    """The items that were decided on one day, and on which reviewers came to one outcome.

    `expected` is the verdict that they settled on. `missed` marks a hidden or unjudged item that should have
    been shown, and `spot_check` one that the uniform draw reached, however it was answered.
    """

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
    values: list[NamedValue]  # what the model gave it
    output_fields: JsonObject | None  # for the kind fields, the model's values
    hidden: bool
    mine: OwnAnswer | None


@final
class View(SpecJson):
    """All that a ticket lets its viewer see."""

    hidden: list[str]
    public_rule: str | None
    show_hidden: bool
    has_prose: bool
    takes_notes: bool  # whether the viewer may disagree by a note alone
    values: list[NamedValue]  # those of the whole output, but never its calls
    items: list[ViewItem]
    now: int  # the server's time in milliseconds, from which `said_at` is counted


class ViewerStanding(_MayBeSuperseded, total=False):
    """What the reply adds if a viewer's write has `said_at`."""

    mine: OwnAnswer | None  # what is now stored for this viewer
    now: int


class ViewerAnswerResult(ViewerStanding):
    """The answer that now stands for this viewer."""

    answer: AnswerValue


class ViewerRetractResult(ViewerStanding):
    """Whether the viewer had an answer to remove."""

    retracted: bool
