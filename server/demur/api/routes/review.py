"""The routes that a reviewer calls: the queue, answers, pins, cases and counts."""

from functools import partial

from flask import Response

from demur import schemas
from demur.api import batches
from demur.api.access import ADMIN_ONLY, RECORDERS_AND_REVIEWERS, REVIEWERS
from demur.api.context import RequestContext
from demur.api.responses import JSON_LINES, lines_response
from demur.api.routing import Routes
from demur.domain import clock, limits
from demur.domain.answers import answer_from
from demur.domain.errors import ForbiddenError, InputError
from demur.domain.payloads import (
    AnswerResult,
    BatchResults,
    CaseSummary,
    Counts,
    DecisionInfo,
    FeatureStatus,
    MarkResult,
    PinResult,
    PruneResult,
    Queue,
    RenameResult,
    ReportDeferralResult,
    RetractResult,
    UnpinResult,
)
from demur.domain.queue import DEFAULT_LIMIT, DEFAULT_WINDOW
from demur.domain.requests import (
    AnswerBatchRequest,
    AnswerRequest,
    CasesQuery,
    DecisionQuery,
    JudgedQuery,
    MarkBatchRequest,
    MarkRequest,
    PinRemovalRequest,
    PinRequest,
    QueueQuery,
    RenameRequest,
    ReportDeferralRequest,
    RetractionRequest,
    TrafficQuery,
)
from demur.store import (
    answers,
    cases,
    cases_to_reaffirm,
    counts,
    decisions,
    directions,
    marks,
    outcomes,
    pins,
    queue,
    queue_reply,
    renaming,
    retention,
    status,
    traffic,
)
from demur.store.transaction import FeatureTransaction, commit_write, read_transaction, write_transaction
from demur.store.triage import Triage

routes = Routes("reviewing", "/api/v1/features/<name>")

_ANSWER_SCHEMA = schemas.AnswerSchema()
_MARK_SCHEMA = schemas.MarkSchema()

# The parameters that each ask for another list in place of the open questions.
_OTHER_LISTS = ("deferred", "contested", "rule_changed", "case", "decision", "find", "direction")


@routes.get("/decision", access=REVIEWERS, query=schemas.DecisionQuerySchema, reply=DecisionInfo)
def get_decision(context: RequestContext, query: DecisionQuery) -> DecisionInfo:
    """Read a decision as it was recorded."""
    with read_transaction(context.database, context.feature) as tx:
        return decisions.describe(tx.decision(query["id"]))


@routes.get("/queue", access=REVIEWERS, query=schemas.QueueQuerySchema, reply=Queue)
def get_queue(context: RequestContext, query: QueueQuery) -> Queue:
    """List the items that are worth a question."""
    _require_one_list(query)
    reviewer = context.reviewer(query.get("reviewer"))
    limit = query.get("limit", DEFAULT_LIMIT)
    since = _window_start(query)
    domain = query.get("domain")
    with read_transaction(context.database, context.feature) as tx:
        triage = Triage(tx, reviewer, domain)
        if query.get("direction"):
            items = triage.of_direction(query["direction"], limit)
        elif query.get("deferred"):
            items = queue.deferred_items(tx, reviewer, limit, since, domain)
        elif query.get("contested"):
            items = queue.contested_items(tx, limit, domain)
        elif query.get("rule_changed"):
            items = cases_to_reaffirm.items(tx, limit, domain)
        elif query.get("case"):
            items = queue.case_items(tx, query["case"], limit)
        elif query.get("decision"):
            items = queue.decision_items(
                tx, reviewer, query["decision"], query.get("limit", limits.QUEUE_ITEMS)
            )
        elif query.get("find"):
            items = queue.found_items(tx, reviewer, query["find"], domain, limit)
        else:
            overlap = query.get("overlap", False)
            items = queue.open_items(tx, triage, limit, since, overlap=overlap)
        return queue_reply.describe(tx, triage, items, since, query.get("direction"))


def _require_one_list(query: QueueQuery) -> None:
    requested = [name for name in _OTHER_LISTS if query.get(name)]
    if len(requested) > 1:
        first, second, *_ = requested
        raise InputError.at(second, f"cannot be combined with {first}. Ask for one list at a time.")


def _window_start(query: QueueQuery) -> int:
    """Return the earliest moment that the queue looks at."""
    window = query.get("since", DEFAULT_WINDOW)
    if window is None:
        return 0
    return max(0, clock.now() - window)


@routes.post("/answers", access=REVIEWERS, body=schemas.AnswerSchema, reply=AnswerResult)
def give_answer(context: RequestContext, body: AnswerRequest) -> AnswerResult:
    """Answer for one item."""
    return commit_write(context.database, context.feature, lambda tx: _write_answer(context, tx, body))


@routes.post(
    "/answers/batch",
    access=REVIEWERS,
    body=schemas.AnswerBatchSchema,
    reply=BatchResults[AnswerResult],
    max_bytes=limits.BATCH_BYTES,
)
def give_answers(context: RequestContext, body: AnswerBatchRequest) -> BatchResults[AnswerResult]:
    """Answer for many items."""
    return batches.write_each(context, body["answers"], _ANSWER_SCHEMA, partial(_write_answer, context))


def _write_answer(context: RequestContext, tx: FeatureTransaction, body: AnswerRequest) -> AnswerResult:
    reviewer = context.reviewer(body.get("reviewer"))
    if body.get("ruling") and not context.is_admin:
        raise ForbiddenError.at("ruling", "needs an admin key. Answer without it, or ask an admin.")
    decision = tx.decision(body["decision"])
    answer = answer_from(body, body.get("source"))
    return answers.give(tx, decision, body["item"], reviewer, answer, body.get("why"))


@routes.post("/answers/retract", access=REVIEWERS, body=schemas.RetractionSchema, reply=RetractResult)
def retract_answer(context: RequestContext, body: RetractionRequest) -> RetractResult:
    """Remove an answer."""
    reviewer = context.reviewer(body.get("reviewer"))
    with write_transaction(context.database, context.feature) as tx:
        decision = tx.decision(body["decision"])
        return {"retracted": answers.retract(tx, decision, body["item"], reviewer)}


@routes.post(
    "/reports/defer", access=REVIEWERS, body=schemas.ReportDeferralSchema, reply=ReportDeferralResult
)
def defer_reports(context: RequestContext, body: ReportDeferralRequest) -> ReportDeferralResult:
    """Keep a direction of reports out of this reviewer's lists until it grows. It asserts nothing."""
    reviewer = context.reviewer(body.get("reviewer"))
    with write_transaction(context.database, context.feature) as tx:
        return {"deferred": directions.defer(tx, reviewer, body["direction"], body.get("domain"))}


@routes.post("/pins", access=REVIEWERS, body=schemas.PinSchema, reply=PinResult)
def add_pin(context: RequestContext, body: PinRequest) -> PinResult:
    """Keep agreed items, or an empty, invalid or failed decision, as cases."""
    note = body.get("note") or None
    with write_transaction(context.database, context.feature) as tx:
        decision = tx.decision(body["decision"])
        return {
            "cases": pins.pin(tx, decision, body.get("item"), body.get("shape"), note, body.get("checks"))
        }


@routes.post("/pins/remove", access=REVIEWERS, body=schemas.PinRemovalSchema, reply=UnpinResult)
def remove_pin(context: RequestContext, body: PinRemovalRequest) -> UnpinResult:
    """Remove pins."""
    with write_transaction(context.database, context.feature) as tx:
        decision = tx.decision(body["decision"])
        return {"removed": pins.unpin(tx, decision, body.get("item"))}


@routes.post("/marks", access=RECORDERS_AND_REVIEWERS, body=schemas.MarkSchema, reply=MarkResult)
def add_mark(context: RequestContext, body: MarkRequest) -> MarkResult:
    """Bring an item to the front of the review. It is never an answer."""
    return commit_write(context.database, context.feature, lambda tx: _write_mark(tx, body))


@routes.post(
    "/marks/batch",
    access=RECORDERS_AND_REVIEWERS,
    body=schemas.MarkBatchSchema,
    reply=BatchResults[MarkResult],
    max_bytes=limits.BATCH_BYTES,
)
def add_marks(context: RequestContext, body: MarkBatchRequest) -> BatchResults[MarkResult]:
    """Mark many items."""
    return batches.write_each(context, body["marks"], _MARK_SCHEMA, _write_mark)


def _write_mark(tx: FeatureTransaction, body: MarkRequest) -> MarkResult:
    marks.add(tx, tx.decision(body["decision"]), body["item"], body["because"], body.get("note") or None)
    return {"marked": True}


@routes.get("/cases", access=REVIEWERS, query=schemas.CasesQuerySchema, reply=JSON_LINES)
def get_cases(context: RequestContext, query: CasesQuery) -> Response:
    """Stream the cases in force, and a withdrawal for each that no longer is."""
    unconfirmed = query.get("unconfirmed", False)
    return lines_response(context, lambda tx: cases.lines(tx, unconfirmed=unconfirmed))


@routes.get("/cases/summary", access=REVIEWERS, reply=CaseSummary)
def get_case_summary(context: RequestContext) -> CaseSummary:
    """Count the cases, and what is held back from them."""
    with read_transaction(context.database, context.feature) as tx:
        return cases.summary(tx)


@routes.get("/status", access=REVIEWERS, reply=FeatureStatus)
def get_status(context: RequestContext) -> FeatureStatus:
    """Count what waits for a reviewer, and the decisions that have failed lately."""
    with read_transaction(context.database, context.feature) as tx:
        return status.of_feature(tx)


@routes.get("/judged", access=REVIEWERS, query=schemas.JudgedQuerySchema, reply=JSON_LINES)
def get_judged(context: RequestContext, query: JudgedQuery) -> Response:
    """Stream the items that reviewers have settled."""
    return lines_response(context, lambda tx: outcomes.judged(tx, query.get("domain")))


@routes.get("/traffic", access=REVIEWERS, query=schemas.TrafficQuerySchema, reply=JSON_LINES)
def get_traffic(context: RequestContext, query: TrafficQuery) -> Response:
    """Stream the distinct inputs, with their outputs and what reviewers settled. Answered ones come first."""
    return lines_response(context, lambda tx: traffic.distinct_inputs(tx, query))


@routes.get("/counts", access=REVIEWERS, reply=Counts)
def get_counts(context: RequestContext) -> Counts:
    """Read the daily counts, which survive pruning."""
    with read_transaction(context.database, context.feature) as tx:
        return counts.daily(tx)


@routes.post("/rename", access=ADMIN_ONLY, body=schemas.RenameSchema, reply=RenameResult)
def rename_verdict(context: RequestContext, body: RenameRequest) -> RenameResult:
    """Rename a verdict, or merge it into another, in answers, counts and cases."""
    return renaming.rename(context.database, context.feature, body["old"], body["new"])


@routes.post("/prune", access=REVIEWERS, reply=PruneResult)
def prune(context: RequestContext) -> PruneResult:
    """Delete the decisions that have expired."""
    return {"deleted": retention.prune(context.database, context.feature)}
