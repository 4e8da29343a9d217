"""The routes that the widget calls. They take a ticket in place of a key, from any allowed origin.

Each route first checks its request in a transaction that only reads. That way a bad request, or one about a
sealed decision that stays unstored, never waits for the write lock.
"""

from flask import Response, request

from demur import schemas
from demur.api.access import PUBLIC
from demur.api.context import RequestContext, app_state
from demur.api.routing import Routes
from demur.api.ticket_access import OpenTicket
from demur.domain import clock, limits
from demur.domain.answers import WIDGET, answer_from
from demur.domain.errors import ForbiddenError
from demur.domain.payloads import ActionResult, RetractResult, View, ViewerAnswerResult
from demur.domain.requests import (
    WidgetActionRequest,
    WidgetAnswerRequest,
    WidgetRetractionRequest,
    WidgetViewRequest,
)

routes = Routes("widget", "/widget/v1")

_BODY_BYTES = 2 * limits.TICKET_CHARS
_PREFLIGHT_SECONDS = clock.DAY // clock.SECOND  # how long a browser may remember a preflight's reply


@routes.post("/view", access=PUBLIC, body=schemas.WidgetViewSchema, reply=View, max_bytes=_BODY_BYTES)
def view(context: RequestContext, body: WidgetViewRequest) -> View:
    """Read what the viewer may be told: titles, verdicts, the public rule and their own answers."""
    with _open_ticket(context, body["ticket"]).read() as access:
        access.require_visible(body.get("item"))
        return access.describe()


@routes.post(
    "/answers",
    access=PUBLIC,
    body=schemas.WidgetAnswerSchema,
    reply=ViewerAnswerResult,
    max_bytes=_BODY_BYTES,
)
def answer_as_viewer(context: RequestContext, body: WidgetAnswerRequest) -> ViewerAnswerResult:
    """Answer for one item. A sealed decision is stored only with a disagreement."""
    item = body["item"]
    answer = answer_from(body, WIDGET)
    ticket = _open_ticket(context, body["ticket"])
    with ticket.read() as access:
        access.validate(item, answer)
        if not access.would_store(item, answer):
            return {"answer": answer.answer}
    with ticket.write() as access:
        return {"answer": access.answer(item, answer)}


@routes.post(
    "/answers/retract",
    access=PUBLIC,
    body=schemas.WidgetRetractionSchema,
    reply=RetractResult,
    max_bytes=_BODY_BYTES,
)
def retract_as_viewer(context: RequestContext, body: WidgetRetractionRequest) -> RetractResult:
    """Remove the viewer's answer."""
    item = body["item"]
    ticket = _open_ticket(context, body["ticket"])
    with ticket.read() as access:
        access.require_visible(item)
        if item not in access.own_answers:
            return {"retracted": False}
    with ticket.write() as access:
        return {"retracted": access.retract(item)}


@routes.post(
    "/actions", access=PUBLIC, body=schemas.WidgetActionSchema, reply=ActionResult, max_bytes=_BODY_BYTES
)
def act_as_viewer(context: RequestContext, body: WidgetActionRequest) -> ActionResult:
    """Say what the viewer did with an item. It is never an answer, and never stores a sealed decision."""
    ticket = _open_ticket(context, body["ticket"])
    with ticket.read() as access:
        access.require_visible(body["item"])
        if access.stored is None:
            return {"differs": access.act(body["item"], body["did"])}
    with ticket.write() as access:
        return {"differs": access.act(body["item"], body["did"])}


def _open_ticket(context: RequestContext, ticket: str) -> OpenTicket:
    """Open a ticket, unless it has been used too often."""
    app_state().ticket_throttle.admit(hash(ticket))
    return OpenTicket(context.database, ticket)


@routes.blueprint.before_request
def _admit() -> None:
    """Refuse a request from an address that sends too many, or from an origin that is not allowed."""
    if request.method == "OPTIONS":
        return
    app_state().address_throttle.admit(request.remote_addr)
    allowed_origins = app_state().settings.origins
    origin = request.headers.get("Origin")
    if not allowed_origins or not origin:
        return
    # A browser sends a simple request without asking first, so withholding the reply would not be enough.
    own_origin = f"{request.scheme}://{request.host}"
    if origin not in allowed_origins and origin != own_origin:
        raise ForbiddenError("This origin may not use the widget. Add it to the server with --allow-origin.")


@routes.blueprint.after_request
def _add_cors_headers(response: Response) -> Response:
    """Let pages of the allowed origins read the reply. If no origins are listed, all are allowed."""
    allowed_origins = app_state().settings.origins
    origin = "*"
    if allowed_origins:
        response.vary.add("Origin")
        origin = request.headers.get("Origin", "")
        if origin not in allowed_origins:
            return response
    response.headers["Access-Control-Allow-Origin"] = origin
    response.headers["Access-Control-Expose-Headers"] = "Retry-After"
    if request.method == "OPTIONS":
        # The host page may add its own headers to every request, for tracing say. Only the ticket in the body
        # grants anything, so whatever is asked for is allowed. A wildcard would not cover Authorization.
        requested_headers = request.headers.get("Access-Control-Request-Headers")
        response.vary.add("Access-Control-Request-Headers")
        response.headers["Access-Control-Allow-Headers"] = requested_headers or "Content-Type"
        response.headers["Access-Control-Allow-Methods"] = "POST"
        response.headers["Access-Control-Max-Age"] = str(_PREFLIGHT_SECONDS)
    return response
