"""The routes that a reviewer calls: the queue, answers, pins, cases and counts."""

from functools import partial
from typing import cast

from flask import Response

from demur import schemas
from demur.api.context import ADMIN_ONLY, REVIEWERS, RequestContext
from demur.api.responses import JSON_LINES, attempt_each, batch_reply, lines_response
from demur.api.routing import Routes, write_each
from demur.domain import clock, limits, payloads, requests
from demur.domain.answers import answer_from
from demur.domain.errors import ForbiddenError
from demur.store import (
    cases,
    counts,
    decisions,
    last_said,
    outcomes,
    pins,
    queue_reply,
    renaming,
    reports,
    retention,
    status,
)
from demur.store.answers import ReviewerWrite
from demur.store.transaction import FeatureTransaction, commit_write, read_transaction, write_transaction

routes = Routes("reviewing", "/api/v1/features/<name>")


@routes.get("/decision", access=REVIEWERS)
def get_decision(context: RequestContext, query: requests.DecisionQuery) -> payloads.DecisionInfo:
    """Read a decision as it was recorded."""
    with read_transaction(context.database, context.feature) as tx:
        return decisions.describe(tx.decision(query["id"]))


@routes.get("/queue", access=REVIEWERS)
def get_queue(context: RequestContext, query: requests.QueueQuery) -> payloads.Queue:
    """List the items that are worth a question."""
    reviewer = context.reviewer(query.get("reviewer"))
    with read_transaction(context.database, context.feature, without_files=True) as tx:
        return queue_reply.describe(tx, reviewer, query)


@routes.get("/file", access=REVIEWERS)
def get_file(context: RequestContext, query: requests.FileQuery) -> payloads.FileResult:
    """Read a file that the queue left out of an input."""
    with read_transaction(context.database, context.feature) as tx:
        return {"file": tx.decision(query["decision"]).file(query["number"])}


@routes.post("/answers", access=REVIEWERS)
def give_answer(context: RequestContext, body: requests.AnswerRequest) -> payloads.AnswerResult:
    """Answer for one item."""
    return commit_write(context.database, context.feature, lambda tx: _write_answer(context, tx, body))


@routes.post("/answers/batch", access=REVIEWERS, max_bytes=limits.BATCH_BYTES)
def give_answers(
    context: RequestContext, body: requests.AnswerBatchRequest
) -> payloads.BatchResults[payloads.AnswerResult]:
    """Answer for many items."""
    return write_each(context, body["answers"], requests.AnswerRequest, partial(_write_answer, context))


def _write_answer(
    context: RequestContext, tx: FeatureTransaction, body: requests.AnswerRequest
) -> payloads.AnswerResult:
    return _begin_write(context, tx, body).give(answer_from(body, body.get("source")), body.get("why"))


def _begin_write(
    context: RequestContext, tx: FeatureTransaction, body: requests.AnswerRequest | requests.RetractionRequest
) -> ReviewerWrite:
    reviewer = context.reviewer(body.get("reviewer"))
    if body.get("ruling") and not context.is_admin:
        raise ForbiddenError.at("ruling", "needs an admin key. Answer without it, or ask an admin.")
    return ReviewerWrite(tx, tx.decision(body["decision"]), body["item"], reviewer, body.get("said_at"))


@routes.post("/answers/set", access=REVIEWERS)
def set_answer(context: RequestContext, body: requests.ItemStateRequest) -> payloads.ItemStateResult:
    """Set all that a reviewer says about one item: their answer, what becomes of its reports, and its pin."""
    with write_transaction(context.database, context.feature) as tx:
        written = _begin_write(context, tx, body).set_state(body)
        reviewer = context.reviewer(body.get("reviewer"))
        state = queue_reply.item_state(tx, reviewer, tx.decision(body["decision"]), body["item"])
    result = {**state, **written, "now": clock.now_in_milliseconds()}
    del result["answer"]  # `mine` says more
    return cast(payloads.ItemStateResult, result)


@routes.post("/answers/set/batch", access=REVIEWERS, max_bytes=limits.BATCH_BYTES)
def set_answers(
    context: RequestContext, body: requests.ItemStateBatchRequest
) -> payloads.BatchResults[payloads.ItemStateResult]:
    """Set what a reviewer says about many items."""
    # Each has a transaction of its own, because its pin may be refused after its answer was written.
    states = attempt_each(body["answers"], partial(schemas.read, requests.ItemStateRequest))
    return batch_reply(attempt_each(states, partial(set_answer, context)))


@routes.post("/answers/retract", access=REVIEWERS)
def retract_answer(context: RequestContext, body: requests.RetractionRequest) -> payloads.RetractResult:
    """Remove an answer."""
    with write_transaction(context.database, context.feature) as tx:
        write = _begin_write(context, tx, body)
        if write.is_superseded:
            return {"retracted": False, "superseded": True}
        return {"retracted": write.retract()}


@routes.post("/reports/defer", access=REVIEWERS)
def defer_reports(
    context: RequestContext, body: requests.ReportDeferralRequest
) -> payloads.ReportDeferralResult:
    """Keep a direction of reports out of this reviewer's lists until it grows. It asserts nothing."""
    undo = bool(body.get("undo"))
    reviewer = context.reviewer(body.get("reviewer"))
    with write_transaction(context.database, context.feature) as tx:
        return {"deferred": reports.defer(tx, reviewer, body["direction"], body.get("domain"), undo=undo)}


@routes.post("/pins", access=REVIEWERS)
def add_pin(context: RequestContext, body: requests.PinRequest) -> payloads.PinResult:
    """Keep agreed items, or an empty, invalid or failed decision, as cases."""
    note = body.get("note") or None
    with write_transaction(context.database, context.feature) as tx:
        decision = tx.decision(body["decision"])
        if not last_said.take_turn(tx, ["pin", decision.seed, body.get("item") or ""], body.get("said_at")):
            return {"cases": [], "superseded": True}
        return {
            "cases": pins.pin(tx, decision, body.get("item"), body.get("shape"), note, body.get("checks"))
        }


@routes.post("/pins/remove", access=REVIEWERS)
def remove_pin(context: RequestContext, body: requests.PinRemovalRequest) -> payloads.UnpinResult:
    """Remove pins."""
    with write_transaction(context.database, context.feature) as tx:
        decision = tx.decision(body["decision"])
        if not last_said.take_turn(tx, ["pin", decision.seed, body.get("item") or ""], body.get("said_at")):
            return {"removed": 0, "superseded": True}
        return {"removed": pins.unpin(tx, decision, body.get("item"))}


@routes.get("/cases", access=REVIEWERS, reply=JSON_LINES)
def get_cases(context: RequestContext, query: requests.CasesQuery) -> Response:
    """Stream the cases in force, and a withdrawal for each that no longer is."""
    unconfirmed = query.get("unconfirmed", False)
    return lines_response(context, lambda tx: cases.lines(tx, unconfirmed=unconfirmed))


@routes.get("/cases/summary", access=REVIEWERS)
def get_case_summary(context: RequestContext) -> payloads.CaseSummary:
    """Count the cases, and what is held back from them."""
    with read_transaction(context.database, context.feature) as tx:
        return cases.summary(tx)


@routes.get("/status", access=REVIEWERS)
def get_status(context: RequestContext) -> payloads.FeatureStatus:
    """Count what waits for a reviewer, and the decisions that have failed lately."""
    with read_transaction(context.database, context.feature, without_files=True) as tx:
        return status.of_feature(tx)


@routes.get("/judged", access=REVIEWERS, reply=JSON_LINES)
def get_judged(context: RequestContext, query: requests.JudgedQuery) -> Response:
    """Stream the items that reviewers have settled."""
    return lines_response(context, lambda tx: outcomes.judged(tx, query.get("domain")))


@routes.get("/traffic", access=REVIEWERS, reply=JSON_LINES)
def get_traffic(context: RequestContext, query: requests.TrafficQuery) -> Response:
    """Stream the distinct inputs, with their outputs and what reviewers settled. Answered ones come first."""
    return lines_response(context, lambda tx: outcomes.distinct_inputs(tx, query))


@routes.get("/counts", access=REVIEWERS)
def get_counts(context: RequestContext) -> payloads.Counts:
    """Read the daily counts, which survive pruning."""
    with read_transaction(context.database, context.feature) as tx:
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
