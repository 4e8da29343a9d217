"""The routes that the widget calls. They take a ticket in place of a key, from any allowed origin."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Response, request

from demur import schemas
from demur.api.access import PUBLIC
from demur.api.context import RequestContext, app_state
from demur.api.routing import Routes
from demur.api.ticket_access import Viewing, open_ticket
from demur.domain import limits
from demur.domain.answers import DISAGREED, WIDGET, answer_from, validate_answer
from demur.domain.errors import ForbiddenError
from demur.domain.jsontext import JsonObject
from demur.domain.payloads import ActionResult, RetractResult, View, ViewerAnswerResult
from demur.store import actions, answers
from demur.store.transaction import read_transaction, write_transaction

routes = Routes("widget", "/widget/v1")

_BODY_BYTES = 2 * limits.TICKET_CHARS


@routes.blueprint.before_request
def _admit() -> None:
    if request.method == "OPTIONS":
        return
    app_state().address_throttle.admit(request.remote_addr)
    origins, origin = app_state().settings.origins, request.headers.get("Origin")
    # A browser sends a simple request without asking first, so withholding the reply would not be enough.
    if origins and origin and origin not in origins and origin != f"{request.scheme}://{request.host}":
        raise ForbiddenError("This origin may not use the widget. Add it to the server with --allow-origin.")


@routes.blueprint.after_request
def _allow_origin(response: Response) -> Response:
    origins, origin = app_state().settings.origins, request.headers.get("Origin")
    if origins:
        response.vary.add("Origin")
    if not origins or origin in origins:
        response.headers["Access-Control-Allow-Origin"] = origin if origins and origin else "*"
        response.headers["Access-Control-Expose-Headers"] = "Retry-After"
        if request.method == "OPTIONS":
            response.headers["Access-Control-Allow-Methods"] = "POST"
            response.headers["Access-Control-Allow-Headers"] = "Content-Type"
            response.headers["Access-Control-Max-Age"] = "86400"
    return response


@contextmanager
def _viewing(
    call: RequestContext, data: JsonObject, *, writes: bool, stores: bool = False
) -> Iterator[Viewing]:
    """`writes`: the request changes a stored decision. `stores`: it also stores a sealed one.

    It is checked in a read first, so that sealed decisions and bad requests never wait for the write lock.
    """
    app_state().ticket_throttle.admit(hash(data["ticket"]))
    claims = open_ticket(call, data["ticket"])
    with read_transaction(call.database, call.feature) as tx:
        viewing = Viewing(tx, claims)
        viewing.require(data.get("item"))
        viewing.require(data.get("before"))
        if not (stores or (writes and viewing.stored)):
            yield viewing
            return
    with write_transaction(call.database, call.feature) as tx:
        yield Viewing(tx, claims)


@routes.post("/view", access=PUBLIC, body=schemas.WidgetViewSchema, reply=View, max_bytes=_BODY_BYTES)
def view(call: RequestContext, data: JsonObject) -> JsonObject:
    """Read what the viewer may be told: titles, verdicts, the public rule and their own answers."""
    with _viewing(call, data, writes=False) as viewing:
        return viewing.describe()


@routes.post(
    "/answers",
    access=PUBLIC,
    body=schemas.WidgetAnswerSchema,
    reply=ViewerAnswerResult,
    max_bytes=_BODY_BYTES,
)
def answer_as_viewer(call: RequestContext, data: JsonObject) -> JsonObject:
    """Answer for one item. A sealed decision is stored only with a disagreement."""
    answer = answer_from({**data, "source": WIDGET})
    with _viewing(call, data, writes=True, stores=answer.answer == DISAGREED) as viewing:
        validate_answer(answer, viewing.decision, data["item"])
        if viewing.stored is None and answer.answer != DISAGREED:
            return {"answer": answer.answer}
        return {
            "answer": answers.give(viewing.tx, viewing.keep(), data["item"], viewing.viewer, answer)["answer"]
        }


@routes.post(
    "/answers/retract",
    access=PUBLIC,
    body=schemas.WidgetRetractionSchema,
    reply=RetractResult,
    max_bytes=_BODY_BYTES,
)
def retract_as_viewer(call: RequestContext, data: JsonObject) -> JsonObject:
    """Remove the viewer's answer."""
    with _viewing(call, data, writes=True) as viewing:
        stored = viewing.stored
        return {
            "retracted": bool(stored and answers.retract(viewing.tx, stored, data["item"], viewing.viewer))
        }


@routes.post(
    "/actions", access=PUBLIC, body=schemas.WidgetActionSchema, reply=ActionResult, max_bytes=_BODY_BYTES
)
def act_as_viewer(call: RequestContext, data: JsonObject) -> JsonObject:
    """Say what the viewer did with an item. It is never an answer, and never stores a sealed decision."""
    with _viewing(call, data, writes=True) as viewing:
        if viewing.stored is None:
            return {"differs": actions.compare(viewing.decision, data["item"], data["did"])}
        return {
            "differs": actions.act(viewing.tx, viewing.stored, data["item"], data["did"], viewing.viewer.name)
        }
