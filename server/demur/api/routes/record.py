"""The routes that a product calls: features, decisions, actions and tickets."""

from flask import Response

from demur import schemas, tickets
from demur.api import batches
from demur.api.access import RECORDERS, RECORDERS_AND_REVIEWERS
from demur.api.context import RequestContext
from demur.api.responses import json_response
from demur.api.routing import Routes
from demur.api.settings import Settings
from demur.domain import jsontext, limits
from demur.domain.decision import FrozenDecision, freeze
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.inputs import items_by_id
from demur.domain.jsontext import Json, JsonObject
from demur.domain.outputs import parse_output
from demur.domain.payloads import (
    ActionResult,
    BatchResults,
    FeatureInfo,
    FeatureList,
    RecordResult,
    TicketResult,
)
from demur.domain.requests import (
    ActionBatchRequest,
    ActionRequest,
    DecisionBatchRequest,
    DecisionRequest,
    FeatureRequest,
    TicketRequest,
)
from demur.store import actions, decisions, features, secrets
from demur.store.transaction import FeatureTransaction, commit_write, read_transaction

routes = Routes("recording", "/api/v1/features")

_DECISION_SCHEMA = schemas.DecisionSchema()
_ACTION_SCHEMA = schemas.ActionSchema()

# A rule of the greatest length needs more than an ordinary body, once its characters are escaped.
_DECLARATION_BYTES = 2 * limits.BODY_BYTES


def _decision_bytes(settings: Settings) -> int:
    """Return the largest body that may carry one decision.

    A decision's limit is on its compact JSON, and a sender's spaces and escapes make the body longer.
    """
    return 2 * settings.decision_bytes


def _batch_bytes(settings: Settings) -> int:
    """Return the largest body of a batch, which must have room for the largest single decision."""
    return max(limits.BATCH_BYTES, _decision_bytes(settings))


@routes.get("", access=RECORDERS_AND_REVIEWERS, reply=FeatureList)
def list_features(context: RequestContext) -> FeatureList:
    """List the features."""
    with context.database.connect() as connection:
        reachable = features.every(connection, context.feature_limit)
        return {"features": [feature.describe(connection) for feature in reachable]}


@routes.get("/<name>", access=RECORDERS_AND_REVIEWERS, reply=FeatureInfo)
def get_feature(context: RequestContext) -> FeatureInfo:
    """Read a feature's latest version."""
    with context.database.connect() as connection:
        return context.feature.describe(connection)


@routes.put(
    "/<name>", access=RECORDERS, body=schemas.FeatureSchema, reply=FeatureInfo, max_bytes=_DECLARATION_BYTES
)
def declare_feature(context: RequestContext, body: FeatureRequest) -> FeatureInfo:
    """Declare a feature. A change makes a new version."""
    definition = schemas.definition(body)
    inherited = [name for name in ("keep_days", "report_days") if name not in body]
    return features.declare(context.database, context.feature_name, definition, inherited=inherited)


@routes.post(
    "/<name>/decisions",
    access=RECORDERS,
    body=schemas.DecisionSchema,
    reply=RecordResult,
    max_bytes=_decision_bytes,
    may_create=True,
)
def record_decision(context: RequestContext, body: DecisionRequest) -> Response:
    """Record a decision: 201, or 200 for a repeat."""
    (result,) = decisions.record(context.database, context.feature, [_freeze(context, body)])
    if isinstance(result, InputError):
        raise result
    if result["repeat"]:
        return json_response(result)
    return json_response(result, status=201)


@routes.post(
    "/<name>/decisions/batch",
    access=RECORDERS,
    body=schemas.DecisionBatchSchema,
    reply=BatchResults[RecordResult],
    max_bytes=_batch_bytes,
)
def record_decisions(context: RequestContext, body: DecisionBatchRequest) -> BatchResults[RecordResult]:
    """Record many decisions."""

    def validate(entry: Json) -> FrozenDecision:
        return _freeze(context, _DECISION_SCHEMA.read(entry))

    entries = batches.validate_each(body["decisions"], validate)
    valid = [entry for entry in entries if isinstance(entry, FrozenDecision)]
    outcomes: list[RecordResult | InputError] = []
    if valid:
        outcomes += decisions.record(context.database, context.feature, valid)
    # Put the errors of the invalid entries back in their positions.
    for index, entry in enumerate(entries):
        if isinstance(entry, InputError):
            outcomes.insert(index, entry)
    return batches.to_reply(outcomes)


def _freeze(context: RequestContext, decision: DecisionRequest) -> FrozenDecision:
    """Freeze a decision under the feature's version that it names, or else the latest."""
    version = decision.get("version") or context.feature.version
    definition = context.feature.definition(context.database, version)
    return freeze(decision, definition, version, context.settings.decision_bytes)


@routes.post("/<name>/actions", access=RECORDERS, body=schemas.ActionSchema, reply=ActionResult)
def record_action(context: RequestContext, body: ActionRequest) -> ActionResult:
    """Say what a person did with an item. It is never an answer."""
    return commit_write(context.database, context.feature, lambda tx: _write_action(tx, body))


@routes.post(
    "/<name>/actions/batch",
    access=RECORDERS,
    body=schemas.ActionBatchSchema,
    reply=BatchResults[ActionResult],
    max_bytes=_batch_bytes,
)
def record_actions(context: RequestContext, body: ActionBatchRequest) -> BatchResults[ActionResult]:
    """Record many actions."""
    return batches.write_each(context, body["actions"], _ACTION_SCHEMA, _write_action)


def _write_action(tx: FeatureTransaction, action: ActionRequest) -> ActionResult:
    decision = tx.decision(action["decision"])
    return {"differs": actions.act(tx, decision, action["item"], action["did"])}


@routes.post(
    "/<name>/tickets",
    access=RECORDERS,
    body=schemas.TicketRequestSchema,
    reply=TicketResult,
    max_bytes=_decision_bytes,
)
def issue_ticket(context: RequestContext, body: TicketRequest) -> TicketResult:
    """Make a ticket for the widget, to a recorded decision or with a whole one sealed inside."""
    feature = context.feature
    decision = body["decision"]
    if isinstance(decision, str):
        with read_transaction(context.database, feature) as tx:
            stored = tx.decision(decision)
        claims = tickets.claims_for(feature.name, body, id=stored.id, seed=stored.seed)
        one_item = _shows_its_only_item(stored.definition, stored.input, jsontext.loads(stored.output_text))
    else:
        decision["version"] = decision.get("version") or feature.version
        definition = feature.definition(context.database, decision["version"])
        claims = tickets.claims_for(feature.name, body)
        one_item = _shows_its_only_item(definition, decision["input"], decision.get("output"))
    return {"ticket": tickets.seal(claims, _sealing_secret(context), one_item=one_item)}


def _shows_its_only_item(definition: FeatureDefinition, input: JsonObject, output: Json) -> bool:
    """Return whether a button without `item` is about the item, and not about what may be missing."""
    if definition.kind == "selection" or len(input["items"]) != 1:
        return False
    (item,) = items_by_id(input)
    parsed = parse_output(definition.spec, [item], output)
    is_left_out = parsed.status == "ok" and not definition.shows_item(parsed, item)
    return not is_left_out


def _sealing_secret(context: RequestContext) -> str:
    """Return the first secret of DEMUR_SECRET, or else the store's own."""
    shared_secrets = tickets.shared_secrets()
    if shared_secrets:
        return shared_secrets[0]
    return secrets.current(context.database)
