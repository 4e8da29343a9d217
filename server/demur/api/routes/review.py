"""The routes that a reviewer calls: the queue, answers, pins, cases and counts."""

from flask import Response

from demur import schemas
from demur.api import batches, replies
from demur.api.routing import LINES, RequestContext, Routes, stream
from demur.domain import clock, limits
from demur.domain.answers import answer_from
from demur.domain.errors import ForbiddenError, InputError
from demur.domain.jsontext import JsonObject
from demur.domain.queue import DEFAULT_LIMIT, DEFAULT_WINDOW
from demur.store import answers, cases, counts, decisions, pins, queue, queue_reply, retention
from demur.store.keys import ADMIN, REVIEW
from demur.store.transaction import FeatureTransaction, commit_write, read_transaction, write_transaction

routes = Routes("reviewing", "/api/v1/features/<name>")

_ANSWER = schemas.AnswerSchema()


@routes.add("GET /decision", (REVIEW,), schemas.DecisionQuerySchema, replies.DECISION)
def get_decision(call: RequestContext, query: JsonObject) -> JsonObject:
    """Read a decision as it was recorded."""
    with read_transaction(call.database, call.feature) as tx:
        return decisions.describe(tx.decision(query["id"]))


@routes.add("GET /queue", (REVIEW,), schemas.QueueQuerySchema, replies.QUEUE)
def get_queue(call: RequestContext, query: JsonObject) -> JsonObject:
    """List the items that are worth a question."""
    lists = [name for name in ("deferred", "contested", "case") if query.get(name)]
    if len(lists) > 1:
        raise InputError.at(lists[1], f"cannot be combined with {lists[0]}. Ask for one list at a time.")
    reviewer, limit = call.reviewer(query.get("reviewer")), query.get("limit", DEFAULT_LIMIT)
    window = query.get("since", DEFAULT_WINDOW)
    since = 0 if window is None else max(0, clock.now() - window)
    with read_transaction(call.database, call.feature) as tx:
        if lists == ["deferred"]:
            items = queue.deferred_items(tx, reviewer, limit, since)
        elif lists == ["contested"]:
            items = queue.contested_items(tx, limit)
        elif lists == ["case"]:
            items = queue.case_items(tx, query["case"], limit)
        else:
            items = queue.open_items(tx, reviewer, limit, since, overlap=query.get("overlap", False))
        return queue_reply.describe(tx, reviewer, items, since)


def _answer(call: RequestContext, tx: FeatureTransaction, data: JsonObject) -> JsonObject:
    reviewer = call.reviewer(data.get("reviewer"))
    if data.get("ruling") and call.caller.role != ADMIN:
        raise ForbiddenError.at("ruling", "needs an admin key. Answer without it, or ask an admin.")
    decision = tx.decision(data["decision"])
    return answers.give(tx, decision, data["item"], reviewer, answer_from(data), data.get("why"))


@routes.add("POST /answers", (REVIEW,), schemas.AnswerSchema, replies.ANSWERED)
def give_answer(call: RequestContext, data: JsonObject) -> JsonObject:
    """Answer for one item."""
    return commit_write(call.database, call.feature, lambda tx: _answer(call, tx, data))


@routes.add(
    "POST /answers/batch",
    (REVIEW,),
    schemas.AnswerBatchSchema,
    replies.batch_of(replies.ANSWERED),
    lambda _: limits.BATCH_BYTES,
)
def give_answers(call: RequestContext, data: JsonObject) -> JsonObject:
    """Answer for many items."""
    return batches.write_each(call, data["answers"], _ANSWER.read, _answer)


@routes.add("POST /answers/retract", (REVIEW,), schemas.RetractionSchema, replies.RETRACTED)
def retract_answer(call: RequestContext, data: JsonObject) -> JsonObject:
    """Remove an answer."""
    reviewer = call.reviewer(data.get("reviewer"))
    with write_transaction(call.database, call.feature) as tx:
        return {"retracted": answers.retract(tx, tx.decision(data["decision"]), data["item"], reviewer)}


@routes.add("POST /pins", (REVIEW,), schemas.PinSchema, replies.PINNED)
def add_pin(call: RequestContext, data: JsonObject) -> JsonObject:
    """Keep agreed items, or an empty, invalid or failed decision, as cases."""
    with write_transaction(call.database, call.feature) as tx:
        decision = tx.decision(data["decision"])
        return {"cases": pins.pin(tx, decision, data.get("item"), data["shape"], data.get("note") or None)}


@routes.add("POST /pins/remove", (REVIEW,), schemas.PinRemovalSchema, replies.UNPINNED)
def remove_pin(call: RequestContext, data: JsonObject) -> JsonObject:
    """Remove pins."""
    with write_transaction(call.database, call.feature) as tx:
        return {"removed": pins.unpin(tx, tx.decision(data["decision"]), data.get("item"))}


@routes.add("GET /cases", (REVIEW,), schemas.CasesQuerySchema, LINES)
def get_cases(call: RequestContext, query: JsonObject) -> Response:
    """Stream the cases in force, and a withdrawal for each that no longer is."""
    return stream(call, lambda tx: cases.lines(tx, unconfirmed=query.get("unconfirmed", False)))


@routes.add("GET /cases/summary", (REVIEW,), schemas.EmptySchema, replies.SUMMARY)
def get_case_summary(call: RequestContext, _: JsonObject) -> JsonObject:
    """Count the cases, and what is held back from them."""
    with read_transaction(call.database, call.feature) as tx:
        return cases.summary(tx)


@routes.add("GET /judged", (REVIEW,), schemas.JudgedQuerySchema, LINES)
def get_judged(call: RequestContext, query: JsonObject) -> Response:
    """Stream the items that reviewers have settled."""
    return stream(call, lambda tx: counts.judged(tx, query.get("domain")))


@routes.add("GET /counts", (REVIEW,), schemas.EmptySchema, replies.COUNTS)
def get_counts(call: RequestContext, _: JsonObject) -> JsonObject:
    """Read the daily counts, which survive pruning."""
    with read_transaction(call.database, call.feature) as tx:
        return counts.daily(tx)


@routes.add("POST /prune", (REVIEW,), schemas.EmptySchema, replies.PRUNED)
def prune(call: RequestContext, _: JsonObject) -> JsonObject:
    """Delete the decisions that have expired."""
    return {"deleted": retention.prune(call.database, call.feature)}
