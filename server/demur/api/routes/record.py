"""The routes that a product calls: features, decisions, actions and tickets."""

from flask import Response

from demur import schemas, tickets
from demur.api import batches, replies
from demur.api.routing import RequestContext, Routes, reply
from demur.api.settings import Settings
from demur.domain import limits
from demur.domain.decision import FrozenDecision, freeze
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject
from demur.store import actions, decisions, features, secrets
from demur.store.keys import RECORD, REVIEW
from demur.store.transaction import FeatureTransaction, commit_write, read_transaction

routes = Routes("recording", "/api/v1/features")

_DECISION, _ACTION = schemas.DecisionSchema(), schemas.ActionSchema()


def _decision_bytes(settings: Settings) -> int:
    """The limit is on the compact JSON, and a sender's spaces and escapes make that longer."""
    return 2 * settings.decision_bytes


def _batch_bytes(settings: Settings) -> int:
    return max(limits.BATCH_BYTES, _decision_bytes(settings))


@routes.add("GET", (RECORD, REVIEW), schemas.EmptySchema, replies.FEATURES)
def list_features(call: RequestContext, _: JsonObject) -> JsonObject:
    """List the features."""
    with call.database.connect() as connection:
        return {"features": [feature.describe(connection) for feature in features.every(connection)]}


@routes.add("GET /<name>", (RECORD, REVIEW), schemas.EmptySchema, replies.FEATURE)
def get_feature(call: RequestContext, _: JsonObject) -> JsonObject:
    """Read a feature's latest version."""
    with call.database.connect() as connection:
        return call.feature.describe(connection)


@routes.add("PUT /<name>", (RECORD,), schemas.FeatureSchema, replies.FEATURE, lambda _: 2 * limits.BODY_BYTES)
def declare_feature(call: RequestContext, data: JsonObject) -> JsonObject:
    """Declare a feature. A change makes a new version."""
    return features.declare(
        call.database, call.name, schemas.definition(data), inherit_days="keep_days" not in data
    )


def _freeze(call: RequestContext, data: JsonObject) -> FrozenDecision:
    version = data.get("version") or call.feature.version
    return freeze(
        data, call.feature.definition(call.database, version), version, call.settings.decision_bytes
    )


@routes.add("POST /<name>/decisions", (RECORD,), schemas.DecisionSchema, replies.RECORDED, _decision_bytes)
def record_decision(call: RequestContext, data: JsonObject) -> Response:
    """Record a decision: 201, or 200 for a repeat."""
    (result,) = decisions.record(call.database, call.feature, [_freeze(call, data)])
    if isinstance(result, InputError):
        raise result
    return reply(result, 200 if result["repeat"] else 201)


@routes.add(
    "POST /<name>/decisions/batch",
    (RECORD,),
    schemas.DecisionBatchSchema,
    replies.batch_of(replies.RECORDED),
    _batch_bytes,
)
def record_decisions(call: RequestContext, data: JsonObject) -> JsonObject:
    """Record many decisions."""
    read = [
        batches.attempt(lambda entry: _freeze(call, _DECISION.read(entry)), entry)
        for entry in data["decisions"]
    ]
    frozen = [one for one in read if isinstance(one, FrozenDecision)]
    recorded = iter(decisions.record(call.database, call.feature, frozen) if frozen else [])
    return batches.results([next(recorded) if isinstance(one, FrozenDecision) else one for one in read])


def _act(_: RequestContext, tx: FeatureTransaction, data: JsonObject) -> JsonObject:
    return {"differs": actions.act(tx, tx.decision(data["decision"]), data["item"], data["did"])}


@routes.add("POST /<name>/actions", (RECORD,), schemas.ActionSchema, replies.ACTED)
def record_action(call: RequestContext, data: JsonObject) -> JsonObject:
    """Say what a person did with an item. It is never an answer."""
    return commit_write(call.database, call.feature, lambda tx: _act(call, tx, data))


@routes.add(
    "POST /<name>/actions/batch",
    (RECORD,),
    schemas.ActionBatchSchema,
    replies.batch_of(replies.ACTED),
    _batch_bytes,
)
def record_actions(call: RequestContext, data: JsonObject) -> JsonObject:
    """Record many actions."""
    return batches.write_each(call, data["actions"], _ACTION.read, _act)


@routes.add("POST /<name>/tickets", (RECORD,), schemas.TicketRequestSchema, replies.TICKET, _decision_bytes)
def issue_ticket(call: RequestContext, data: JsonObject) -> JsonObject:
    """Make a ticket for the widget, to a recorded decision or with a whole one sealed inside."""
    if isinstance(data["decision"], str):
        with read_transaction(call.database, call.feature) as tx:
            stored = tx.decision(data["decision"])
        claims = tickets.claims_for(call.name, data, id=stored.id, seed=stored.seed)
    else:
        version = data["decision"]["version"] = data["decision"].get("version") or call.feature.version
        call.feature.definition(call.database, version)
        claims = tickets.claims_for(call.name, data)
    shared = tickets.shared_secrets()
    return {"ticket": tickets.seal(claims, shared[0] if shared else secrets.current(call.database))}
