"""The routes that a product calls: features, decisions, actions, marks, losses and tickets."""

from flask import Response

from demur import schemas, tickets
from demur.api.context import RECORDERS, RECORDERS_AND_REVIEWERS, RequestContext
from demur.api.responses import attempt_each, batch_reply, json_response
from demur.api.routing import Routes, batch_bytes, decision_bytes
from demur.domain import jsontext, limits, payloads, requests
from demur.domain.decision import FrozenDecision, freeze
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.store import decisions, features, keys, signals, status
from demur.store.transaction import FeatureTransaction, read_transaction

routes = Routes("recording", "/api/v1/features")


# A rule of the greatest length needs more than an ordinary body, once its characters are escaped.
_DECLARATION_BYTES = 2 * limits.BODY_BYTES


@routes.get("", access=RECORDERS_AND_REVIEWERS)
def list_features(context: RequestContext) -> payloads.FeatureList:
    """List the features."""
    with context.database.connect() as connection:
        reachable = features.every(connection, context.feature_limit)
        return {"features": [feature.describe(connection) for feature in reachable]}


@routes.get("/<name>", access=RECORDERS_AND_REVIEWERS)
def get_feature(tx: FeatureTransaction) -> payloads.FeatureInfo:
    """Read a feature's latest version."""
    return tx.feature.describe(tx.connection)


@routes.declare("PUT", "/<name>", access=RECORDERS, max_bytes=_DECLARATION_BYTES)
def declare_feature(context: RequestContext, body: requests.FeatureRequest) -> payloads.FeatureInfo:
    """Declare a feature. A change makes a new version."""
    definition = schemas.definition(body)
    inherited = [name for name in ("keep_days", "report_days") if name not in body]
    return features.declare(context.database, context.feature_name, definition, inherited=inherited)


@routes.post(
    "/<name>/decisions",
    access=RECORDERS,
    reply=payloads.RecordResult,
    max_bytes=decision_bytes,
    may_create=True,
)
def record_decision(context: RequestContext, body: requests.DecisionRequest) -> Response:
    """Record a decision: 201, or 200 for a repeat."""
    (result,) = decisions.record(context.database, context.feature, [_freeze(context, body)])
    if isinstance(result, InputError):
        raise result
    return json_response(result, status=200 if result["repeat"] else 201)


@routes.post("/<name>/decisions/batch", access=RECORDERS, max_bytes=batch_bytes)
def record_decisions(
    context: RequestContext, body: requests.DecisionBatchRequest
) -> payloads.BatchResults[payloads.RecordResult]:
    """Record many decisions."""

    def validate(entry: Json) -> FrozenDecision:
        return _freeze(context, schemas.read(requests.DecisionRequest, entry))

    entries = attempt_each(body["decisions"], validate)
    valid = [entry for entry in entries if isinstance(entry, FrozenDecision)]
    results = iter(decisions.record(context.database, context.feature, valid))
    return batch_reply(entry if isinstance(entry, InputError) else next(results) for entry in entries)


def _freeze(context: RequestContext, decision: requests.DecisionRequest) -> FrozenDecision:
    """Freeze a decision under the feature's version that it names, or else the latest."""
    version = decision.get("version") or context.feature.version
    definition = context.feature.definition(context.database, version)
    return freeze(decision, definition, version, context.settings.decision_bytes)


@routes.post("/<name>/actions", access=RECORDERS, batch="actions")
def record_action(tx: FeatureTransaction, body: requests.ActionRequest) -> payloads.ActionResult:
    """Say what a person did with an item. It is never an answer."""
    return {"differs": signals.act(tx, tx.decision(body["decision"]), body["item"], body["did"])}


@routes.post("/<name>/marks", access=RECORDERS_AND_REVIEWERS, batch="marks")
def add_mark(tx: FeatureTransaction, body: requests.MarkRequest) -> payloads.MarkResult:
    """Bring an item to the front of the review. It is never an answer."""
    signals.mark(tx, tx.decision(body["decision"]), body["item"], body["because"], body.get("note") or None)
    return {"marked": True}


@routes.post("/<name>/losses", access=RECORDERS)
def record_loss(tx: FeatureTransaction, body: requests.LossRequest) -> payloads.LossResult:
    """Count calls that Demur lost, could not record, or cannot replay."""
    status.add_loss(tx, body)
    return {"counted": True}


@routes.post("/<name>/tickets", access=RECORDERS, max_bytes=decision_bytes)
def issue_ticket(context: RequestContext, body: requests.TicketRequest) -> payloads.TicketResult:
    """Make a ticket for the widget, to a recorded decision or with a whole one sealed inside."""
    feature = context.feature
    decision = body["decision"]
    if isinstance(decision, str):
        with read_transaction(context.database, feature) as tx:
            stored = tx.decision(decision)
        claims = tickets.claims_for(feature.name, body, id=stored.id, seed=stored.seed)
        one_item = tickets.shows_its_only_item(
            stored.definition, stored.input, jsontext.loads(stored.output_text)
        )
    else:
        decision["version"] = decision.get("version") or feature.version
        definition = feature.definition(context.database, decision["version"])
        claims = tickets.claims_for(feature.name, body)
        one_item = tickets.shows_its_only_item(definition, decision["input"], decision.get("output"))
    secrets = tickets.shared_secrets() or [keys.sealing_secret(context.database)]
    return {"ticket": tickets.seal(claims, secrets[0], one_item=one_item)}
