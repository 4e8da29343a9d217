"""The requests of the HTTP API, as types.

Each is what the schema of the same name in `demur.schemas` returns once it has validated a request. They are
plain dicts at run time. An optional field may be absent or None, and both mean the same unless it says so.
"""

from typing import NotRequired, Required, TypedDict

from demur.domain.answers import AnswerFields, Source
from demur.domain.fields import FieldJson
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import Kind
from demur.domain.payloads import MarkKind
from demur.domain.queue import Why


class FeatureRequest(TypedDict, total=False):
    """A feature's declaration."""

    kind: Kind | None
    ordered: bool | None
    fields: dict[str, FieldJson] | None
    verdicts: list[str] | None
    hidden: list[str] | None
    rule: Required[str]
    public_rule: str | None
    keep_days: int | None  # None keeps decisions forever; absent keeps the last version's setting
    report_days: int | None  # likewise, for unconfirmed reports
    name: str | None
    version: int | None


class DecisionRequest(TypedDict, total=False):
    """A decision to record or to seal. Its input and output have not been examined yet."""

    input: Required[JsonObject]
    output: Required[Json]
    id: str | None
    domain: str | None
    subject: str | None
    model: str | None
    attempts: int | None
    at: int | None  # microseconds since the epoch
    meta: JsonObject | None
    version: int | None


class RetractionRequest(TypedDict):
    """The item whose answer a reviewer takes back."""

    decision: str
    item: str
    reviewer: NotRequired[str | None]


class AnswerRequest(RetractionRequest, AnswerFields, total=False):
    """A reviewer's answer about one item."""

    why: Why | None
    source: Source | None


class ActionRequest(TypedDict):
    """What a person did with one item."""

    decision: str
    item: str
    did: str


class MarkRequest(TypedDict):
    """A reason to ask about one item first."""

    decision: str
    item: str
    because: MarkKind
    note: NotRequired[str | None]


class MarkBatchRequest(TypedDict):
    """Many marks, none of them validated yet."""

    marks: list[Json]


class DecisionBatchRequest(TypedDict):
    """Many decisions, none of them validated yet."""

    decisions: list[Json]


class AnswerBatchRequest(TypedDict):
    """Many answers, none of them validated yet."""

    answers: list[Json]


class ActionBatchRequest(TypedDict):
    """Many actions, none of them validated yet."""

    actions: list[Json]


class PinRemovalRequest(TypedDict):
    """The decision, or its one item, to unpin."""

    decision: str
    item: NotRequired[str | None]


class PinRequest(PinRemovalRequest):
    """The decision, or its one item, to keep as a case."""

    shape: NotRequired[str | None]
    checks: NotRequired[list[Json] | None]
    note: NotRequired[str | None]


class TicketRequest(TypedDict):
    """A request for a ticket: to a recorded decision's id, or with a whole decision sealed inside."""

    decision: str | DecisionRequest
    viewer: str
    show_hidden: NotRequired[bool | None]
    expires_in: NotRequired[int | None]  # seconds


class RenameRequest(TypedDict):
    """A verdict, and the name that it is to have or the verdict that it is to be merged into."""

    old: str
    new: str


class ErasureRequest(TypedDict):
    """The person whose data is to be removed."""

    subject: str
    compact: NotRequired[bool | None]


class EmptyRequest(TypedDict):
    """A request that has no fields."""


class DecisionQuery(TypedDict):
    """The decision to read."""

    id: str


class QueueQuery(TypedDict, total=False):
    """Which list of questions to give, and to whom."""

    reviewer: str
    limit: int
    since: int | None  # microseconds to look back; None means all time
    overlap: bool
    deferred: bool
    contested: bool
    rule_changed: bool
    decision: str
    find: str
    domain: str
    case: str
    direction: str


class ReportDeferralRequest(TypedDict):
    """The direction of reports that a reviewer defers."""

    direction: str
    domain: NotRequired[str | None]
    reviewer: NotRequired[str | None]


class CasesQuery(TypedDict, total=False):
    """Which cases to stream."""

    unconfirmed: bool


class JudgedQuery(TypedDict, total=False):
    """Which settled items to stream."""

    domain: str


class TrafficQuery(TypedDict, total=False):
    """Which distinct inputs to stream."""

    since: int | None  # microseconds to look back; None means all time
    domain: str
    limit: int


class WidgetViewRequest(TypedDict):
    """A viewer's request to see what their ticket shows."""

    ticket: str
    item: NotRequired[str | None]


class WidgetRetractionRequest(TypedDict):
    """The item whose answer a viewer takes back."""

    ticket: str
    item: str


class WidgetAnswerRequest(WidgetRetractionRequest, AnswerFields):
    """A viewer's answer about one item."""


class WidgetActionRequest(WidgetRetractionRequest):
    """What a viewer did with one item."""

    did: str
