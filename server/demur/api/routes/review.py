"""The routes that a reviewer calls: the queue, answers, pins, cases and counts."""

from typing import cast

from demur.api.context import ADMIN_ONLY, REVIEWERS, RequestContext
from demur.api.responses import JSON_LINES
from demur.api.routing import Routes
from demur.domain import clock, payloads, requests
from demur.domain.answers import answer_from
from demur.domain.errors import ForbiddenError
from demur.store import (
    cases,
    counts,
    decisions,
    outcomes,
    pins,
    queue_reply,
    renaming,
    reports,
    retention,
    status,
)
from demur.store.answers import ReviewerWrite
from demur.store.last_said import take_turn_to_pin
from demur.store.transaction import CountedLines, FeatureTransaction

routes = Routes("reviewing", "/api/v1/features/<name>")


@routes.get("/decision", access=REVIEWERS)
def get_decision(tx: FeatureTransaction, query: requests.DecisionQuery) -> payloads.DecisionInfo:
    """Read a decision as it was recorded."""
    return decisions.describe(tx.decision(query["id"]))


@routes.get("/queue", access=REVIEWERS, without_files=True)
def get_queue(context: RequestContext, tx: FeatureTransaction, query: requests.QueueQuery) -> payloads.Queue:
    """List the items that are worth a question."""
    return queue_reply.describe(tx, context.reviewer(query.get("reviewer")), query)


@routes.get("/file", access=REVIEWERS)
def get_file(tx: FeatureTransaction, query: requests.FileQuery) -> payloads.FileResult:
    """Read a file that the queue left out of an input."""
    return {"file": tx.decision(query["decision"]).file(query["number"])}


@routes.post("/answers", access=REVIEWERS, batch="answers")
def give_answer(
    context: RequestContext, tx: FeatureTransaction, body: requests.AnswerRequest
) -> payloads.AnswerResult:
    """Answer for one item."""
    return _begin_write(context, tx, body).give(answer_from(body, body.get("source")), body.get("why"))


@routes.post("/answers/set", access=REVIEWERS, batch="answers")
def set_answer(
    context: RequestContext, tx: FeatureTransaction, body: requests.ItemStateRequest
) -> payloads.ItemStateResult:
    """Set all that a reviewer says about one item: their answer, what becomes of its reports, and its pin."""
    written = _begin_write(context, tx, body).set_state(body)
    reviewer = context.reviewer(body.get("reviewer"))
    state = queue_reply.item_state(tx, reviewer, tx.decision(body["decision"]), body["item"])
    result = {**state, **written, "now": clock.now_in_milliseconds()}
    del result["answer"]  # `mine` says more
    return cast(payloads.ItemStateResult, result)


@routes.post("/answers/retract", access=REVIEWERS)
def retract_answer(
    context: RequestContext, tx: FeatureTransaction, body: requests.RetractionRequest
) -> payloads.RetractResult:
    """Remove an answer."""
    return _begin_write(context, tx, body).retract()


def _begin_write(
    context: RequestContext, tx: FeatureTransaction, body: requests.AnswerRequest | requests.RetractionRequest
) -> ReviewerWrite:
    reviewer = context.reviewer(body.get("reviewer"))
    if body.get("ruling") and not context.is_admin:
        raise ForbiddenError.at("ruling", "needs an admin key. Answer without it, or ask an admin.")
    return ReviewerWrite(tx, tx.decision(body["decision"]), body["item"], reviewer, body.get("said_at"))


@routes.post("/reports/defer", access=REVIEWERS)
def defer_reports(
    context: RequestContext, tx: FeatureTransaction, body: requests.ReportDeferralRequest
) -> payloads.ReportDeferralResult:
    """Keep a direction of reports out of this reviewer's lists until it grows. It asserts nothing."""
    undo = bool(body.get("undo"))
    reviewer = context.reviewer(body.get("reviewer"))
    return {"deferred": reports.defer(tx, reviewer, body["direction"], body.get("domain"), undo=undo)}


@routes.post("/pins", access=REVIEWERS)
def add_pin(tx: FeatureTransaction, body: requests.PinRequest) -> payloads.PinResult:
    """Keep agreed items, or an empty, invalid or failed decision, as cases."""
    decision, item = tx.decision(body["decision"]), body.get("item")
    if not take_turn_to_pin(tx, decision, item, body.get("said_at")):
        return {"cases": [], "superseded": True}
    note = body.get("note") or None
    return {"cases": pins.pin(tx, decision, item, body.get("shape"), note, body.get("checks"))}


@routes.post("/pins/remove", access=REVIEWERS)
def remove_pin(tx: FeatureTransaction, body: requests.PinRemovalRequest) -> payloads.UnpinResult:
    """Remove pins."""
    decision, item = tx.decision(body["decision"]), body.get("item")
    if not take_turn_to_pin(tx, decision, item, body.get("said_at")):
        return {"removed": 0, "superseded": True}
    return {"removed": pins.unpin(tx, decision, item)}


@routes.get("/cases", access=REVIEWERS, reply=JSON_LINES)
def get_cases(tx: FeatureTransaction, query: requests.CasesQuery) -> CountedLines:
    """Stream the cases in force, and a withdrawal for each that no longer is."""
    return cases.lines(tx, unconfirmed=query.get("unconfirmed", False))


@routes.get("/cases/summary", access=REVIEWERS)
def get_case_summary(tx: FeatureTransaction) -> payloads.CaseSummary:
    """Count the cases, and what is held back from them."""
    return status.case_summary(tx)


@routes.get("/status", access=REVIEWERS, without_files=True)
def get_status(tx: FeatureTransaction) -> payloads.FeatureStatus:
    """Count what waits for a reviewer, and the decisions that have failed lately."""
    return status.of_feature(tx)


@routes.get("/judged", access=REVIEWERS, reply=JSON_LINES)
def get_judged(tx: FeatureTransaction, query: requests.JudgedQuery) -> CountedLines:
    """Stream the items that reviewers have settled."""
    return outcomes.judged(tx, query.get("domain"))


@routes.get("/traffic", access=REVIEWERS, reply=JSON_LINES)
def get_traffic(tx: FeatureTransaction, query: requests.TrafficQuery) -> CountedLines:
    """Stream the distinct inputs, with their outputs and what reviewers settled. Answered ones come first."""
    return outcomes.distinct_inputs(tx, query)


@routes.get("/counts", access=REVIEWERS)
def get_counts(tx: FeatureTransaction) -> payloads.Counts:
    """Read the daily counts, which survive pruning."""
    return counts.daily(tx)


@routes.post("/rename", access=ADMIN_ONLY)
def rename_verdict(context: RequestContext, body: requests.RenameRequest) -> payloads.RenameResult:
    """Rename a verdict, or merge it into another, in answers, counts and cases."""
    merge = bool(body.get("merge"))
    return renaming.rename(context.database, context.feature, body["old"], body["new"], merge=merge)


@routes.post("/prune", access=REVIEWERS)
def prune(context: RequestContext) -> payloads.PruneResult:
    """Delete the decisions that have expired."""
    return {"deleted": retention.prune(context.database, context.feature)}
