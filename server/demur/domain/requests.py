"""The requests of the HTTP API, as types. They are plain dicts at run time.

Each is declared once, here: `demur.schemas` makes its marshmallow schema from the annotations, and the
OpenAPI document describes it from them. A string in an `Annotated` is the field's description. A field
that may be None means the same by None as by being absent, unless it says otherwise.
"""

from enum import Enum, auto
from typing import Annotated, Literal, NamedTuple, NotRequired, Required, TypedDict

from demur.domain import limits
from demur.domain.answers import AnswerValue, Fault, ReportOutcome
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import Kind
from demur.domain.payloads import LossKind, MarkKind
from demur.domain.queue import Why


class Between(NamedTuple):
    """The limits of a whole number, or of the length of a text or a list."""

    least: int
    most: int


class Entries(NamedTuple):
    """Marks a batch's list. Its route validates each entry apart, so that a bad one stops no other."""

    request_type: type


class Form(Enum):
    """Marks a value that is sent in another form than the type that it is read as."""

    NAME = auto()  # text, or a whole number as a user's id often is
    ID = auto()  # the same, under the rules for the ids inside an input
    TIME = auto()  # ISO 8601 with a time zone, read as microseconds since the epoch
    SPAN = auto()  # such as `7d`, read as microseconds; `all` is read as None
    ID_OR_DECISION = auto()
    INPUT = auto()  # any object to the schema, since the domain examines it more quickly


Text = Annotated[str, Between(1, limits.NAME_CHARS)]
Note = Annotated[str, Between(0, limits.NOTE_CHARS)]
Name = Annotated[Text, Form.NAME]
Id = Annotated[str, Form.ID]
Span = Annotated[int, Form.SPAN]
Number = Annotated[int, Between(1, 2**31 - 1)]  # what an integer column holds
Days = Annotated[int, Between(0, limits.KEEP_DAYS)]
Verdicts = Annotated[list[Text], Between(0, limits.VERDICTS)]
Checks = Annotated[list[JsonObject], Between(0, limits.CHECKS)]
Reviewer = Annotated[Name | None, "Only an admin may name another than the key's."]
OnlyDomain = Annotated[Text, "Only this domain."]
SaidAt = Annotated[
    int | None,
    Between(0, 2**53),
    "When the person said it, in milliseconds by the server's clock (see `now`). The default is on arrival.",
]


# What a product sends.


class FeatureRequest(TypedDict, total=False):
    """A feature's declaration."""

    kind: Annotated[Kind | None, "A verdict for each item (the default), a selection, fields, or text."]
    ordered: Annotated[bool | None, "Whether the verdicts are a scale, lowest first."]
    fields: Annotated[JsonObject | None, "For the kind fields: each one's choices, many, ordered and type."]
    tools: Annotated[JsonObject | None, "The tools that the model may call, each with its parameters' names."]
    verdicts: Annotated[Verdicts | None, "What the model may say about an item."]
    hidden: Annotated[Verdicts | None, "The verdicts whose items the product does not show."]
    rule: Required[
        Annotated[str, Between(1, limits.RULE_CHARS), "What reviewers judge by, such as the prompt."]
    ]
    public_rule: Annotated[Note | None, "What viewers are told of the rule."]
    keep_days: Annotated[Days | None, "Null keeps every decision. The default is the last version's, or 30."]
    report_days: Annotated[Days | None, "The same for reports that nobody confirms. It starts at 90."]
    # These are accepted so that what GET returns can be edited and sent back.
    name: Annotated[Text | None, "Ignored: the path names the feature."]
    version: Annotated[Number | None, "Ignored: a change makes the next version."]
    renamed: Annotated[JsonObject | None, "Ignored: only a rename changes a verdict's name."]


class DecisionRequest(TypedDict, total=False):
    """A decision to record or to seal. Its input and output have not been examined yet."""

    input: Required[Annotated[JsonObject, Form.INPUT, "All that the model saw, hidden items too."]]
    output: Required[Annotated[Json, "What the model said. A wrong shape is kept as invalid."]]
    id: Annotated[Id | None, "Makes sending it again safe. One is made if it is absent."]
    domain: Annotated[Name | None, "Groups figures."]
    subject: Annotated[Name | None, "Whose data it is, for erasure."]
    model: Annotated[Text | None, "Which model decided."]
    attempts: Annotated[int | None, Between(1, 1_000_000), "More than 1 marks a recovery."]
    at: Annotated[int | None, Form.TIME, "When the model decided. The default is now."]
    meta: Annotated[JsonObject | None, "Anything else to keep beside it."]
    version: Annotated[Number | None, "The feature's version that made it. The default is the latest."]


class _AboutItem(TypedDict):
    decision: Annotated[Id, "A decision's id."]
    item: Annotated[Id, "The id of one of its items."]


class ActionRequest(_AboutItem):
    """What a person did with one item."""

    did: Annotated[Text, "The verdict that the person's action resembles."]


class MarkRequest(_AboutItem):
    """A reason to ask about one item first."""

    because: MarkKind
    note: NotRequired[Annotated[Note | None, "A person's comment, or what the other version said."]]


class LossRequest(TypedDict):
    """Calls that Demur itself failed to keep, or could not replay."""

    id: Annotated[Id, "Makes sending it again safe: the largest count under one id stands."]
    kind: LossKind
    reason: Annotated[
        str, Between(1, 1_000), "The cause. It cannot be erased, so keep users' data out of it."
    ]
    count: NotRequired[Annotated[Number | None, "How many calls. The default is 1."]]


class TicketRequest(TypedDict):
    """A request for a ticket: to a recorded decision's id, or with a whole decision sealed inside."""

    decision: Annotated[str | DecisionRequest, Form.ID_OR_DECISION]
    viewer: Annotated[Name, "Who will answer."]
    show_hidden: NotRequired[Annotated[bool | None, "Whether the viewer may see and answer hidden items."]]
    expires_in: NotRequired[
        Annotated[int | None, Between(1, limits.TICKET_SECONDS), "Seconds. The default is 72 hours."]
    ]


# What a reviewer or an admin sends.


class AnswerFields(TypedDict, total=False):
    """The fields in which a reviewer or a viewer says something about an item."""

    answer: Annotated[AnswerValue | None, "Deferred asserts nothing."]
    expected: Annotated[Text | None, "With disagreed: the verdict that it should have had."]
    before: Annotated[Id | None, "With disagreed: the selected item that it should have come before."]
    checks: Annotated[Checks | None, "With disagreed, in place of those two: checks that the output fails."]
    fault: Annotated[Fault | None, "With disagreed: whether the model (the default) or the rule is wrong."]
    note: Annotated[Note | None, "Why, in the person's own words."]
    ruling: Annotated[bool | None, "An admin's final answer, where reviewers differ."]
    said_at: SaidAt


class RetractionRequest(_AboutItem, total=False):
    """The item whose answer a reviewer takes back."""

    reviewer: Reviewer
    said_at: SaidAt


class AnswerRequest(_AboutItem, AnswerFields, total=False):
    """A reviewer's answer about one item. Without `answer`, it is deferred."""

    reviewer: Reviewer
    why: Annotated[Why | None, "As the queue gave it. If absent, it is worked out."]
    source: Annotated[
        Literal["api", "terminal", "browser", "import"] | None,
        "An imported answer never replaces an explicit one from elsewhere.",
    ]


class PinFields(TypedDict, total=False):
    """What a pin keeps."""

    shape: Annotated[Text | None, "What the case stands for, such as: ordinary day. The default is agreed."]
    checks: Annotated[Checks | None, "Checks that the output meets, to keep in place of the usual ones."]


class ItemStateRequest(AnswerRequest, total=False):
    """All that a reviewer says about one item. Without `answer`, their answer is taken back."""

    confirm: Annotated[Checks | None, "Checks to add to the answer. Each replaces those that contradict it."]
    reports: Annotated[dict[str, ReportOutcome] | None, "What becomes of each group of reports, by its id."]
    pin: Annotated[PinFields | None, "Null removes the pin. If it is absent, the pin is left alone."]


class PinRemovalRequest(TypedDict):
    """The decision, or its one item, to unpin."""

    decision: Annotated[Id, "A decision's id."]
    item: NotRequired[Annotated[Id | None, "One of its items. The default is all of them."]]
    said_at: NotRequired[SaidAt]


class PinRequest(PinRemovalRequest, PinFields):
    """The decision, or its one item, to keep as a case."""

    note: NotRequired[Note | None]


class ReportDeferralRequest(TypedDict, total=False):
    """The direction of reports that a reviewer defers."""

    direction: Required[Annotated[Text, "A direction, as the queue's `waiting` names it."]]
    domain: Annotated[Name | None, "Only this domain."]
    reviewer: Reviewer
    undo: Annotated[bool | None, "Take the deferral back."]


class RenameRequest(TypedDict):
    """A verdict, and the name that it is to have."""

    old: Text
    new: Text
    merge: NotRequired[Annotated[bool | None, "Allows `new` to be a verdict already. It cannot be undone."]]


class ErasureRequest(TypedDict):
    """The person whose data is to be removed."""

    subject: Annotated[Name, "A decision's subject, or a viewer."]
    compact: NotRequired[Annotated[bool | None, "Rewrite a SQLite file, to leave no trace. True by default."]]


class DecisionBatchRequest(TypedDict):
    """Many decisions."""

    decisions: Annotated[list[Json], Entries(DecisionRequest)]


class EmptyRequest(TypedDict):
    """A request that has no fields."""


# Query strings. The name of each ends in Query, which tells `demur.schemas` that its values arrive as text.


class DecisionQuery(TypedDict):
    """The decision to read."""

    id: Id


class FileQuery(TypedDict):
    """The file to read from a decision's input."""

    decision: Id
    number: Annotated[Number, "As the queue gave it, after `demur-file=`."]


class QueueQuery(TypedDict, total=False):
    """Which list of questions to give, and to whom."""

    reviewer: Annotated[Text, "Only an admin may name another than the key's."]
    limit: Annotated[
        int, Between(1, limits.QUEUE_ITEMS), "The default is 20, or all of one decision's items."
    ]
    since: Annotated[Span, "How far back, such as 12h, 7d (the default) or all."]
    domain: OnlyDomain
    overlap: Annotated[bool, "Include items that other reviewers have answered."]
    deferred: Annotated[bool, "List what this reviewer deferred instead."]
    answered: Annotated[bool, "List what this reviewer answered instead, the latest first."]
    contested: Annotated[bool, "List the items on which reviewers differ."]
    rule_changed: Annotated[bool, "List the cases judged under another rule than today's instead."]
    case: Annotated[Text, "List the item of this case instead."]
    decision: Annotated[Id, "List what the product showed of this decision instead, and a few hidden items."]
    find: Annotated[Text, "List the held items that have these words instead, answered or not."]
    direction: Annotated[Text, "List the reported items of this direction instead, as `waiting` names it."]


class CasesQuery(TypedDict, total=False):
    """Which cases to stream."""

    unconfirmed: Annotated[bool, "Include viewers' reports that no reviewer has answered."]


class JudgedQuery(TypedDict, total=False):
    """Which settled items to stream."""

    domain: OnlyDomain


class TrafficQuery(TypedDict, total=False):
    """Which distinct inputs to stream."""

    since: Annotated[
        Span, "Only decisions made in this span. The default is 7d of arrivals, and all answered."
    ]
    domain: OnlyDomain
    limit: Annotated[Number, "The most inputs. The default is all."]


# What the widget sends.


class WidgetViewRequest(TypedDict):
    """A viewer's request to see what their ticket shows."""

    ticket: str
    item: NotRequired[Annotated[Id | None, "Fail unless the ticket shows this item."]]


class WidgetViewsRequest(TypedDict):
    """A request to see what each of a page's tickets shows."""

    tickets: Annotated[list[str], Between(0, 100)]


class _AboutTicketItem(TypedDict):
    ticket: str
    item: Annotated[Id, "The id of an item that the ticket shows."]


class WidgetAnswerRequest(_AboutTicketItem, AnswerFields):
    """A viewer's answer about one item. Without `answer`, it is deferred."""

    note_only: NotRequired[Annotated[bool | None, "Change only the note of the answer that stands."]]


class WidgetRetractionRequest(_AboutTicketItem):
    """The item whose answer a viewer takes back."""

    said_at: NotRequired[SaidAt]


class WidgetActionRequest(_AboutTicketItem):
    """What a viewer did with one item."""

    did: Annotated[Text, "The verdict that the viewer's action resembles."]
