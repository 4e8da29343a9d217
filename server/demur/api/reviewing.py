"""The routes that a reviewer calls: the queue, answers, pins, cases and counts."""

from flask import Response

from demur.api import batches, replies, schemas
from demur.api.routing import LINES, Call, Routes, stream
from demur.domain import clock, limits
from demur.domain.answers import answer_from
from demur.domain.errors import ForbiddenError, InputError
from demur.domain.jsontext import JsonObject
from demur.domain.queue import DEFAULT_LIMIT, DEFAULT_WINDOW
from demur.store import answers, cases, counts, decisions, entries, pins, queue, retention
from demur.store.keys import ADMIN, REVIEW
from demur.store.work import Work, commit, reading, writing

routes = Routes("reviewing", "/api/v1/features/<name>")

_ANSWER = schemas.Answer()


@routes.add("GET /decision", (REVIEW,), schemas.DecisionQuery, replies.DECISION)
def get_decision(call: Call, query: JsonObject) -> JsonObject:
    """Read a decision as it was recorded."""
    with reading(call.database, call.feature) as work:
        return decisions.describe(work.decision(query["id"]))


@routes.add("GET /queue", (REVIEW,), schemas.QueueQuery, replies.QUEUE)
def get_queue(call: Call, query: JsonObject) -> JsonObject:
    """List the items that are worth a question."""
    lists = [name for name in ("deferred", "contested", "case") if query.get(name)]
    if len(lists) > 1:
        raise InputError.at(lists[1], f"cannot be combined with {lists[0]}. Ask for one list at a time.")
    reviewer, limit = call.reviewer(query.get("reviewer")), query.get("limit", DEFAULT_LIMIT)
    window = query.get("since", DEFAULT_WINDOW)
    since = 0 if window is None else max(0, clock.now() - window)
    with reading(call.database, call.feature) as work:
        if lists == ["deferred"]:
            items = queue.deferred_items(work, reviewer, limit, since)
        elif lists == ["contested"]:
            items = queue.contested_items(work, limit)
        elif lists == ["case"]:
            items = queue.case_items(work, query["case"], limit)
        else:
            items = queue.open_items(work, reviewer, limit, since, overlap=query.get("overlap", False))
        return entries.describe(work, reviewer, items, since)


def _answer(call: Call, work: Work, data: JsonObject) -> JsonObject:
    reviewer = call.reviewer(data.get("reviewer"))
    if data.get("ruling") and call.caller.role != ADMIN:
        raise ForbiddenError.at("ruling", "needs an admin key. Answer without it, or ask an admin.")
    decision = work.decision(data["decision"])
    return answers.give(work, decision, data["item"], reviewer, answer_from(data), data.get("why"))


@routes.add("POST /answers", (REVIEW,), schemas.Answer, replies.ANSWERED)
def give_answer(call: Call, data: JsonObject) -> JsonObject:
    """Answer for one item."""
    return commit(call.database, call.feature, lambda work: _answer(call, work, data))


@routes.add(
    "POST /answers/batch",
    (REVIEW,),
    schemas.AnswerBatch,
    replies.batch_of(replies.ANSWERED),
    lambda _: limits.BATCH_BYTES,
)
def give_answers(call: Call, data: JsonObject) -> JsonObject:
    """Answer for many items."""
    return batches.write_each(call, data["answers"], _ANSWER.read, _answer)


@routes.add("POST /answers/retract", (REVIEW,), schemas.Retraction, replies.RETRACTED)
def retract_answer(call: Call, data: JsonObject) -> JsonObject:
    """Remove an answer."""
    reviewer = call.reviewer(data.get("reviewer"))
    with writing(call.database, call.feature) as work:
        return {"retracted": answers.retract(work, work.decision(data["decision"]), data["item"], reviewer)}


@routes.add("POST /pins", (REVIEW,), schemas.Pin, replies.PINNED)
def add_pin(call: Call, data: JsonObject) -> JsonObject:
    """Keep agreed items, or an empty, invalid or failed decision, as cases."""
    with writing(call.database, call.feature) as work:
        decision = work.decision(data["decision"])
        return {"cases": pins.pin(work, decision, data.get("item"), data["shape"], data.get("note") or None)}


@routes.add("POST /pins/remove", (REVIEW,), schemas.PinRemoval, replies.UNPINNED)
def remove_pin(call: Call, data: JsonObject) -> JsonObject:
    """Remove pins."""
    with writing(call.database, call.feature) as work:
        return {"removed": pins.unpin(work, work.decision(data["decision"]), data.get("item"))}


@routes.add("GET /cases", (REVIEW,), schemas.CasesQuery, LINES)
def get_cases(call: Call, query: JsonObject) -> Response:
    """Stream the cases in force, and a withdrawal for each that no longer is."""
    return stream(call, lambda work: cases.lines(work, unconfirmed=query.get("unconfirmed", False)))


@routes.add("GET /cases/summary", (REVIEW,), schemas.Nothing, replies.SUMMARY)
def get_case_summary(call: Call, _: JsonObject) -> JsonObject:
    """Count the cases, and what is held back from them."""
    with reading(call.database, call.feature) as work:
        return cases.summary(work)


@routes.add("GET /judged", (REVIEW,), schemas.JudgedQuery, LINES)
def get_judged(call: Call, query: JsonObject) -> Response:
    """Stream the items that reviewers have settled."""
    return stream(call, lambda work: counts.judged(work, query.get("domain")))


@routes.add("GET /counts", (REVIEW,), schemas.Nothing, replies.COUNTS)
def get_counts(call: Call, _: JsonObject) -> JsonObject:
    """Read the daily counts, which survive pruning."""
    with reading(call.database, call.feature) as work:
        return counts.daily(work)


@routes.add("POST /prune", (REVIEW,), schemas.Nothing, replies.PRUNED)
def prune(call: Call, _: JsonObject) -> JsonObject:
    """Delete the decisions that have expired."""
    return {"deleted": retention.prune(call.database, call.feature)}
