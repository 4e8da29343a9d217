"""What requests may say. The domain reads inputs and outputs: nested schemas cost more than the insert."""

from typing import Any

from marshmallow import ValidationError, fields, validate

from demur.domain import limits
from demur.domain.answers import ANSWERS, FAULTS, SOURCES
from demur.domain.feature import FeatureDefinition, define
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import KINDS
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
    about,
    choice,
    integer,
)

_ITEM = {"type": "object", "required": ["id"], "properties": {"id": {"type": ["string", "integer"]}}}
_INPUT = {
    "type": "object",
    "required": ["items"],
    "properties": {"context": {}, "items": {"type": "array", "items": _ITEM, "maxItems": limits.ITEMS}},
}


def _verdicts(description: str) -> "fields.List[str]":
    most = validate.Length(max=limits.VERDICTS, error="has more than {max} verdicts. Group them.")
    wrong: JsonObject = {"invalid": 'must be a list, such as ["comment", "skip"].'}
    return fields.List(Text("A verdict."), validate=most, metadata=about(description), error_messages=wrong)


def _note() -> Text:
    return Text("Why, in the person's own words.", limits.NOTE_CHARS, least=0)


class FeatureSchema(StrictSchema):
    kind = choice("A verdict for each item (the default), or an ordered selection.", KINDS)
    verdicts = _verdicts("What the model may say about an item. A selection has include and omit.")
    hidden = _verdicts("The verdicts whose items the product does not show.")
    rule = Text("What reviewers judge by. It may be the prompt itself.", limits.RULE_CHARS, required=True)
    public_rule = Text("What viewers are told of the rule.", limits.NOTE_CHARS, least=0)
    keep_days = integer(
        "Null keeps every decision. The default is the last version's, or 30.", 0, limits.KEEP_DAYS
    )
    # So that what GET returns can be edited and sent back.
    name = Text("Ignored: the path names the feature.")
    version = integer("Ignored: a change makes the next version.", 1, 2**31 - 1)


def definition(data: JsonObject) -> FeatureDefinition:
    """From what `FeatureSchema` has read."""
    given = (name for name in FeatureDefinition.__dataclass_fields__ if name in data)
    return define(**{name: data[name] for name in given if data[name] is not None or name == "keep_days"})


class DecisionSchema(StrictSchema):
    input = Object(required=True, metadata=about("All that the model saw, hidden items too.", **_INPUT))
    output = fields.Raw(
        required=True,
        allow_none=True,
        metadata=about("What the model said. A wrong shape is kept as invalid."),
    )
    id = Id("Makes sending it again safe. One is made if it is absent.")
    domain = Name("Groups figures.")
    subject = Name("Whose data it is, for erasure.")
    model = Text("Which model decided.")
    attempts = integer("More than 1 marks a recovery.", 1, 1_000_000)
    at = Timestamp("When the model decided. The default is now.")
    meta = Object(metadata=about("Anything else to keep beside it.", type="object"))
    version = integer(
        "The feature's version that it was made under. The default is the latest.", 1, 2**31 - 1
    )


class _Item(StrictSchema):
    decision = Id("A decision's id.", required=True)
    item = Id("The id of one of its items.", required=True)


class _Ticketed(StrictSchema):
    ticket = fields.String(required=True, error_messages={"invalid": "must be text."})


class _Said(StrictSchema):
    answer = choice("The default, deferred, asserts nothing.", ANSWERS)
    expected = Text("With disagreed: the verdict that it should have had.")
    before = Id("With disagreed: the selected item that it should have come before.")
    fault = choice("With disagreed: whether the model (the default) or the rule is wrong.", FAULTS)
    note = _note()


class RetractionSchema(_Item):
    reviewer = Name("Only an admin may name another than the key's.")


class AnswerSchema(RetractionSchema, _Said):
    ruling = Flag("An admin's answer that settles a contest.")
    why = choice("As the queue gave it. If absent, it is worked out.", (*ASKED, *REVISITED, UNASKED))
    source = choice("An imported answer never replaces an explicit one from elsewhere.", SOURCES)


class ActionSchema(_Item):
    did = Text("The verdict that the person's action resembles.", required=True)


class DecisionBatchSchema(StrictSchema):
    decisions = Entries("Decision")


class AnswerBatchSchema(StrictSchema):
    answers = Entries("Answer")


class ActionBatchSchema(StrictSchema):
    actions = Entries("Action")


class PinRemovalSchema(StrictSchema):
    decision = Id("A decision's id.", required=True)
    item = Id("One of its items. The default is all of them.")


class PinSchema(PinRemovalSchema):
    shape = Text("What the case stands for, such as: ordinary day.", required=True)
    note = _note()


class _IdOrDecision(fields.Field[str | JsonObject]):
    _id, _decision = Id(""), DecisionSchema()

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str | JsonObject:
        if type(value) is dict:
            return self._decision.load(value)  # type: ignore[no-any-return]
        if isinstance(value, dict):
            raise ValidationError("names a field twice. Give each once.")
        return str(self._id.deserialize(value))


class TicketRequestSchema(StrictSchema):
    decision = _IdOrDecision(
        required=True,
        metadata=about(
            "A recorded decision's id, or a whole decision to seal.",
            anyOf=[{"type": ["string", "integer"]}, {"$ref": "#/components/schemas/Decision"}],
        ),
    )
    viewer = Name("Who will answer.", required=True)
    show_hidden = Flag("Whether the viewer may see and answer hidden items.")
    expires_in = integer("Seconds. The default is 72 hours.", 1, limits.TICKET_SECONDS)


TICKET_REQUEST = TicketRequestSchema()


class ErasureSchema(StrictSchema):
    subject = Name("A decision's subject, or a viewer.", required=True)
    compact = Flag("Rewrite a SQLite file, so that no trace is left. The default is true.")


class EmptySchema(StrictSchema):
    pass


class DecisionQuerySchema(StrictSchema):
    id = Id("A decision's id.", required=True)


class QueueQuerySchema(StrictSchema):
    reviewer = Text("Only an admin may name another than the key's.")
    limit = integer("How many items. The default is 20.", 1, limits.QUEUE_ITEMS, strict=False)
    since = Span("How far back, such as 12h, 7d (the default) or all.")
    overlap = Flag("Include items that other reviewers have answered.", spelled=True)
    deferred = Flag("List what this reviewer deferred instead.", spelled=True)
    contested = Flag("List contested items instead.", spelled=True)
    case = Text("List the item of this case instead.")


class CasesQuerySchema(StrictSchema):
    unconfirmed = Flag("Include viewers' reports that no reviewer has answered.", spelled=True)


class JudgedQuerySchema(StrictSchema):
    domain = Text("Only this domain.")


class WidgetViewSchema(_Ticketed):
    item = Id("Fail unless the ticket shows this item.")


class WidgetRetractionSchema(_Ticketed):
    item = Id("The id of an item that the ticket shows.", required=True)


class WidgetAnswerSchema(WidgetRetractionSchema, _Said):
    ruling = Flag(
        "Never true for a viewer.", validate=validate.Equal(False, error="is for an admin, not a viewer.")
    )


class WidgetActionSchema(WidgetRetractionSchema):
    did = Text("The verdict that the viewer's action resembles.", required=True)
