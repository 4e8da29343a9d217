"""What each request may say, as marshmallow schemas. `domain.requests` has the types that they return.

A decision's input and output are left to the domain, because nested schemas would cost more than the insert.
A class's name without "Schema" is its name in the OpenAPI document, so it must not change.
"""

from typing import Any, get_args

from marshmallow import Schema, ValidationError, fields, validate

from demur.domain import limits, requests
from demur.domain.answers import ANSWERS, FAULTS, SOURCES
from demur.domain.feature import DEFAULT_KEEP_DAYS, DEFAULT_REPORT_DAYS, FeatureDefinition, define
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import KINDS
from demur.domain.payloads import MarkKind
from demur.domain.queue import ASKED, REVISITED, UNASKED
from demur.schema_fields import (
    Entries,
    Flag,
    Id,
    Name,
    Object,
    Span,
    StrictSchema,
    Text,
    Timestamp,
    choice,
    integer,
)

_MAX_VERSION = 2**31 - 1  # what an integer column holds
_MAX_ATTEMPTS = 1_000_000

# How the OpenAPI document describes an input.
_ITEM_SHAPE = {
    "type": "object",
    "required": ["id"],
    "properties": {"id": {"type": ["string", "integer"]}},
    "additionalProperties": True,
}
_INPUT_SHAPE = {
    "required": ["items"],
    "properties": {"context": {}, "items": {"type": "array", "items": _ITEM_SHAPE, "maxItems": limits.ITEMS}},
}


def _verdict_list(description: str) -> "fields.List[str]":
    return fields.List(
        Text("A verdict."),
        validate=validate.Length(max=limits.VERDICTS, error="has more than {max} verdicts. Group them."),
        metadata={"description": description},
        error_messages={"invalid": 'must be a list, such as ["comment", "skip"].'},
    )


def _checks(description: str) -> "fields.List[JsonObject]":
    return fields.List(
        Object("A check, with its op."),
        metadata={"description": description},
        # marshmallow formats this message, so its braces are doubled.
        error_messages={"invalid": 'must be a list, such as [{{"op": "at_most", "is": "2"}}].'},
    )


def _note() -> Text:
    return Text("Why, in the person's own words.", min_chars=0, max_chars=limits.NOTE_CHARS)


# Fields that several schemas share.


class _ItemFields(Schema):
    decision = Id("A decision's id.", required=True)
    item = Id("The id of one of its items.", required=True)


class _ReviewerItemFields(_ItemFields):
    reviewer = Name("Only an admin may name another than the key's.")


class _PinFields(Schema):
    decision = Id("A decision's id.", required=True)
    item = Id("One of its items. The default is all of them.")


class _TicketFields(Schema):
    ticket = fields.String(required=True, error_messages={"invalid": "must be text."})


class _TicketItemFields(_TicketFields):
    item = Id("The id of an item that the ticket shows.", required=True)


class _AnswerFields(Schema):
    answer = choice("The default, deferred, asserts nothing.", ANSWERS)
    expected = Text("With disagreed: the verdict that it should have had.")
    before = Id("With disagreed: the selected item that it should have come before.")
    checks = _checks("With disagreed, in place of expected or before: checks that the output fails.")
    fault = choice("With disagreed: whether the model (the default) or the rule is wrong.", FAULTS)
    note = _note()


# What a product sends.


class FeatureSchema(StrictSchema[requests.FeatureRequest]):
    """Validates a feature's declaration."""

    kind = choice(
        "A verdict for each item (the default), an ordered selection, named fields, or text.", KINDS
    )
    ordered = Flag("Whether the verdicts are a scale, lowest first.")
    # A schema has an attribute called `fields` of its own.
    feature_fields = Object(
        "For the kind fields: each field's choices, many and type.", data_key="fields", attribute="fields"
    )
    verdicts = _verdict_list("What the model may say about an item. A selection has include and omit.")
    hidden = _verdict_list("The verdicts whose items the product does not show.")
    rule = Text(
        "What reviewers judge by. It may be the prompt itself.", max_chars=limits.RULE_CHARS, required=True
    )
    public_rule = Text("What viewers are told of the rule.", min_chars=0, max_chars=limits.NOTE_CHARS)
    keep_days = integer(
        "Null keeps every decision. The default is the last version's, or 30.",
        minimum=0,
        maximum=limits.KEEP_DAYS,
    )
    report_days = integer(
        "Days that an unconfirmed report is kept, or null. The default is the last version's, or 90.",
        minimum=0,
        maximum=limits.KEEP_DAYS,
    )
    # These two are accepted so that what GET returns can be edited and sent back.
    name = Text("Ignored: the path names the feature.")
    version = integer("Ignored: a change makes the next version.", minimum=1, maximum=_MAX_VERSION)


def definition(declaration: requests.FeatureRequest) -> FeatureDefinition:
    """Build a definition from a declaration that `FeatureSchema` has read."""
    return define(
        rule=declaration["rule"],
        kind=declaration.get("kind"),
        ordered=bool(declaration.get("ordered")),
        fields=declaration.get("fields"),
        verdicts=declaration.get("verdicts"),
        hidden=declaration.get("hidden"),
        public_rule=declaration.get("public_rule"),
        keep_days=declaration.get("keep_days", DEFAULT_KEEP_DAYS),
        report_days=declaration.get("report_days", DEFAULT_REPORT_DAYS),
    )


class DecisionSchema(StrictSchema[requests.DecisionRequest]):
    """Validates the plain fields of a decision."""

    input = Object("All that the model saw, hidden items too.", shape=_INPUT_SHAPE, required=True)
    output = fields.Raw(
        required=True,
        allow_none=True,
        metadata={"description": "What the model said. A wrong shape is kept as invalid."},
    )
    id = Id("Makes sending it again safe. One is made if it is absent.")
    domain = Name("Groups figures.")
    subject = Name("Whose data it is, for erasure.")
    model = Text("Which model decided.")
    attempts = integer("More than 1 marks a recovery.", minimum=1, maximum=_MAX_ATTEMPTS)
    at = Timestamp("When the model decided. The default is now.")
    meta = Object("Anything else to keep beside it.")
    version = integer(
        "The feature's version that it was made under. The default is the latest.",
        minimum=1,
        maximum=_MAX_VERSION,
    )


class DecisionBatchSchema(StrictSchema[requests.DecisionBatchRequest]):
    """Validates the envelope of many decisions."""

    decisions = Entries("Decision")


class ActionSchema(StrictSchema[requests.ActionRequest], _ItemFields):
    """Validates what a person did with an item."""

    did = Text("The verdict that the person's action resembles.", required=True)


class ActionBatchSchema(StrictSchema[requests.ActionBatchRequest]):
    """Validates the envelope of many actions."""

    actions = Entries("Action")


class MarkSchema(StrictSchema[requests.MarkRequest], _ItemFields):
    """Validates a mark."""

    because = choice("Why the item should be asked about first.", get_args(MarkKind), required=True)
    note = Text(
        "A person's comment, or what the other version said.", min_chars=0, max_chars=limits.NOTE_CHARS
    )


class MarkBatchSchema(StrictSchema[requests.MarkBatchRequest]):
    """Validates the envelope of many marks."""

    marks = Entries("Mark")


class _IdOrDecision(fields.Field[str | requests.DecisionRequest]):
    """A recorded decision's id, or a whole decision."""

    _id_field = Id("")
    _decision_schema = DecisionSchema()

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str | requests.DecisionRequest:
        if type(value) is dict:
            decision: requests.DecisionRequest = self._decision_schema.load(value)
            return decision
        if isinstance(value, dict):  # the JSON parser marks a repeated key with a subclass
            raise ValidationError("names a field twice. Give each once.")
        return str(self._id_field.deserialize(value))


class TicketRequestSchema(StrictSchema[requests.TicketRequest]):
    """Validates a request for a ticket."""

    decision = _IdOrDecision(
        required=True,
        metadata={
            "description": "A recorded decision's id, or a whole decision to seal.",
            "anyOf": [{"type": ["string", "integer"]}, {"$ref": "#/components/schemas/Decision"}],
        },
    )
    viewer = Name("Who will answer.", required=True)
    show_hidden = Flag("Whether the viewer may see and answer hidden items.")
    expires_in = integer("Seconds. The default is 72 hours.", minimum=1, maximum=limits.TICKET_SECONDS)


# Building a schema costs more than using it, and the client uses this one for every ticket that it seals.
TICKET_REQUEST = TicketRequestSchema()


# What a reviewer or an admin sends.


class RetractionSchema(StrictSchema[requests.RetractionRequest], _ReviewerItemFields):
    """Validates a reviewer's retraction."""


class AnswerSchema(StrictSchema[requests.AnswerRequest], _ReviewerItemFields, _AnswerFields):
    """Validates a reviewer's answer."""

    ruling = Flag("An admin's answer that settles a contest.")
    why = choice("As the queue gave it. If absent, it is worked out.", (*ASKED, *REVISITED, UNASKED))
    source = choice("An imported answer never replaces an explicit one from elsewhere.", SOURCES)


class AnswerBatchSchema(StrictSchema[requests.AnswerBatchRequest]):
    """Validates the envelope of many answers."""

    answers = Entries("Answer")


class PinSchema(StrictSchema[requests.PinRequest], _PinFields):
    """Validates a new pin."""

    shape = Text("What the case stands for, such as: ordinary day. The default is agreed.")
    checks = _checks("Checks that the output meets, to keep in place of all that it says about the item.")
    note = _note()


class PinRemovalSchema(StrictSchema[requests.PinRemovalRequest], _PinFields):
    """Validates the removal of pins."""


class RenameSchema(StrictSchema[requests.RenameRequest]):
    """Validates the renaming of a verdict."""

    old = Text("The verdict to rename.", required=True)
    new = Text("Its new name, or the verdict to merge it into.", required=True)


class ErasureSchema(StrictSchema[requests.ErasureRequest]):
    """Validates an erasure."""

    subject = Name("A decision's subject, or a viewer.", required=True)
    compact = Flag("Rewrite a SQLite file, so that no trace is left. The default is true.")


class EmptySchema(StrictSchema[requests.EmptyRequest]):
    """Refuses every field, for a route that takes none."""


class DecisionQuerySchema(StrictSchema[requests.DecisionQuery]):
    """Validates the query for one decision."""

    id = Id("A decision's id.", required=True)


class QueueQuerySchema(StrictSchema[requests.QueueQuery]):
    """Validates the query for the queue."""

    reviewer = Text("Only an admin may name another than the key's.")
    limit = integer(
        "How many items. The default is 20, or all of one decision's.",
        minimum=1,
        maximum=limits.QUEUE_ITEMS,
        in_query=True,
    )
    since = Span("How far back, such as 12h, 7d (the default) or all.")
    overlap = Flag("Include items that other reviewers have answered.", in_query=True)
    deferred = Flag("List what this reviewer deferred instead.", in_query=True)
    contested = Flag("List contested items instead.", in_query=True)
    rule_changed = Flag("List the cases judged under another rule than today's instead.", in_query=True)
    case = Text("List the item of this case instead.")
    decision = Id("List what the product showed of this decision instead, and a few hidden items.")
    find = Text("List the held items that have these words instead, answered or not.")
    direction = Text("List the reported items of this direction instead, as `waiting` names it.")
    domain = Text("Only this domain.")


class ReportDeferralSchema(StrictSchema[requests.ReportDeferralRequest]):
    """Validates the deferral of a direction of reports."""

    direction = Text("A direction, as the queue's `waiting` names it.", required=True)
    domain = Name("Only this domain.")
    reviewer = Name("Only an admin may name another than the key's.")


class CasesQuerySchema(StrictSchema[requests.CasesQuery]):
    """Validates the query for cases."""

    unconfirmed = Flag("Include viewers' reports that no reviewer has answered.", in_query=True)


class JudgedQuerySchema(StrictSchema[requests.JudgedQuery]):
    """Validates the query for settled items."""

    domain = Text("Only this domain.")


class TrafficQuerySchema(StrictSchema[requests.TrafficQuery]):
    """Validates the query for distinct inputs."""

    since = Span("Only decisions made in this span. The default is 7d of arrivals, and all answered.")
    domain = Text("Only this domain.")
    limit = integer("The most inputs. The default is all.", minimum=1, maximum=_MAX_VERSION, in_query=True)


# What the widget sends.


class WidgetViewSchema(StrictSchema[requests.WidgetViewRequest], _TicketFields):
    """Validates a viewer's request to see what their ticket shows."""

    item = Id("Fail unless the ticket shows this item.")


class WidgetRetractionSchema(StrictSchema[requests.WidgetRetractionRequest], _TicketItemFields):
    """Validates a viewer's retraction."""


class WidgetAnswerSchema(StrictSchema[requests.WidgetAnswerRequest], _TicketItemFields, _AnswerFields):
    """Validates a viewer's answer."""

    ruling = Flag(
        "Never true for a viewer.", validate=validate.Equal(False, error="is for an admin, not a viewer.")
    )


class WidgetActionSchema(StrictSchema[requests.WidgetActionRequest], _TicketItemFields):
    """Validates what a viewer did with an item."""

    did = Text("The verdict that the viewer's action resembles.", required=True)
