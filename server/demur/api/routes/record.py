"""The routes that a product calls: features, decisions, actions, marks, losses and tickets."""

from flask import Response

from demur import schemas, tickets
from demur.api.context import RECORDERS, RECORDERS_AND_REVIEWERS, RequestContext, Settings
from demur.api.responses import attempt_each, batch_reply, json_response
from demur.api.routing import Routes, write_each
from demur.domain import jsontext, limits, payloads, requests
from demur.domain.decision import FrozenDecision, freeze
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.store import decisions, features, keys, signals, status
from demur.store.transaction import FeatureTransaction, commit_write, read_transaction

routes = Routes("recording", "/api/v1/features")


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


@routes.get("", access=RECORDERS_AND_REVIEWERS)
def list_features(context: RequestContext) -> payloads.FeatureList:
    """List the features."""
    with context.database.connect() as connection:
        reachable = features.every(connection, context.feature_limit)
        return {"features": [feature.describe(connection) for feature in reachable]}


@routes.get("/<name>", access=RECORDERS_AND_REVIEWERS)
def get_feature(context: RequestContext) -> payloads.FeatureInfo:
    """Read a feature's latest version."""
    with context.database.connect() as connection:
        return context.feature.describe(connection)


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
    max_bytes=_decision_bytes,
    may_create=True,
)
def record_decision(context: RequestContext, body: requests.DecisionRequest) -> Response:
    """Record a decision: 201, or 200 for a repeat."""
    (result,) = decisions.record(context.database, context.feature, [_freeze(context, body)])
    if isinstance(result, InputError):
        raise result
    if result["repeat"]:
        return json_response(result)
    return json_response(result, status=201)


@routes.post("/<name>/decisions/batch", access=RECORDERS, max_bytes=_batch_bytes)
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


@routes.post("/<name>/actions", access=RECORDERS)
def record_action(context: RequestContext, body: requests.ActionRequest) -> payloads.ActionResult:
    """Say what a person did with an item. It is never an answer."""
    return commit_write(context.database, context.feature, lambda tx: _write_action(tx, body))


@routes.post("/<name>/actions/batch", access=RECORDERS, max_bytes=_batch_bytes)
def record_actions(
    context: RequestContext, body: requests.ActionBatchRequest
) -> payloads.BatchResults[payloads.ActionResult]:
    """Record many actions."""
    return write_each(context, body["actions"], requests.ActionRequest, _write_action)


def _write_action(tx: FeatureTransaction, action: requests.ActionRequest) -> payloads.ActionResult:
    decision = tx.decision(action["decision"])
    return {"differs": signals.act(tx, decision, action["item"], action["did"])}


@routes.post("/<name>/marks", access=RECORDERS_AND_REVIEWERS)
def add_mark(context: RequestContext, body: requests.MarkRequest) -> payloads.MarkResult:
    """Bring an item to the front of the review. It is never an answer."""
    return commit_write(context.database, context.feature, lambda tx: _write_mark(tx, body))


@routes.post("/<name>/marks/batch", access=RECORDERS_AND_REVIEWERS, max_bytes=limits.BATCH_BYTES)
def add_marks(
    context: RequestContext, body: requests.MarkBatchRequest
) -> payloads.BatchResults[payloads.MarkResult]:
    """Mark many items."""
    return write_each(context, body["marks"], requests.MarkRequest, _write_mark)


def _write_mark(tx: FeatureTransaction, body: requests.MarkRequest) -> payloads.MarkResult:
    signals.mark(tx, tx.decision(body["decision"]), body["item"], body["because"], body.get("note") or None)
    return {"marked": True}


@routes.post("/<name>/losses", access=RECORDERS)
def record_loss(context: RequestContext, body: requests.LossRequest) -> payloads.LossResult:
    """Count calls that Demur lost, could not record, or cannot replay."""
    commit_write(context.database, context.feature, lambda tx: status.add_loss(tx, body))
    return {"counted": True}


@routes.post("/<name>/tickets", access=RECORDERS, max_bytes=_decision_bytes)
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
    return {"ticket": tickets.seal(claims, _sealing_secret(context), one_item=one_item)}


def _sealing_secret(context: RequestContext) -> str:
    """Return the first secret of DEMUR_SECRET, or else the store's own."""
    shared_secrets = tickets.shared_secrets()
    if shared_secrets:
        return shared_secrets[0]
    return keys.sealing_secret(context.database)
