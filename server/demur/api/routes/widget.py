"""The routes that the widget calls. They take a ticket in place of a key, from any allowed origin.

Each route first checks its request in a transaction that only reads. That way a bad request, or one with
nothing to write, never waits for the write lock.
"""

from flask import Response, request

from demur.api.access import PUBLIC
from demur.api.context import RequestContext, app_state
from demur.api.responses import attempt_each, batch_reply
from demur.api.routing import Routes
from demur.api.ticket_access import OpenTicket
from demur.domain import clock, limits
from demur.domain.answers import DEFERRED, DISAGREED, WIDGET, answer_from
from demur.domain.errors import ForbiddenError
from demur.domain.payloads import (
    ActionResult,
    BatchResults,
    OwnAnswer,
    View,
    ViewerAnswerResult,
    ViewerRetractResult,
    ViewerStanding,
)
from demur.domain.requests import (
    WidgetActionRequest,
    WidgetAnswerRequest,
    WidgetRetractionRequest,
    WidgetViewRequest,
    WidgetViewsRequest,
)

routes = Routes("widget", "/widget/v1")

_BODY_BYTES = 2 * limits.TICKET_CHARS
_PAGE_BYTES = 4 * limits.MIB
_PREFLIGHT_SECONDS = clock.DAY // clock.SECOND  # how long a browser may remember a preflight's reply


@routes.post("/view", access=PUBLIC, max_bytes=_BODY_BYTES)
def view(context: RequestContext, body: WidgetViewRequest) -> View:
    """Read what the viewer may be told: titles, verdicts, the public rule and their own answers."""
    with _open_ticket(context, body["ticket"]).read() as access:
        access.require_visible(body.get("item"))
        return access.describe()


@routes.post("/views", access=PUBLIC, max_bytes=_PAGE_BYTES)
def views(context: RequestContext, body: WidgetViewsRequest) -> BatchResults[View]:
    """Read what each of a page's tickets shows, in one request."""
    return batch_reply(attempt_each(body["tickets"], lambda ticket: view(context, {"ticket": ticket})))


@routes.post("/answers", access=PUBLIC, max_bytes=_BODY_BYTES)
def answer_as_viewer(context: RequestContext, body: WidgetAnswerRequest) -> ViewerAnswerResult:
    """Answer for one item. A sealed decision is stored only with a disagreement."""
    item = body["item"]
    answer = answer_from(body, WIDGET)
    ticket = _open_ticket(context, body["ticket"])
    with ticket.read() as access:
        access.validate(item, answer)
        if body.get("said_at") is None and answer.answer != DISAGREED and access.holds_nothing(item):
            return {"answer": answer.answer}
    with ticket.write() as access:
        is_latest = access.take_turn(item, body.get("said_at"))
        if is_latest and body.get("note_only"):
            access.change_note(item, answer.note)
        elif is_latest:
            access.answer(item, answer)
        mine = access.mine(item)
    result: ViewerAnswerResult = {"answer": answer.answer if is_latest else DEFERRED}
    if mine is not None:
        result["answer"] = mine["answer"]
    return {**result, **_standing(body, mine, is_latest=is_latest)}


@routes.post("/answers/retract", access=PUBLIC, max_bytes=_BODY_BYTES)
def retract_as_viewer(context: RequestContext, body: WidgetRetractionRequest) -> ViewerRetractResult:
    """Remove the viewer's answer."""
    item = body["item"]
    ticket = _open_ticket(context, body["ticket"])
    with ticket.read() as access:
        access.require_visible(item)
        if body.get("said_at") is None and access.holds_nothing(item):
            return {"retracted": False}
    with ticket.write() as access:
        is_latest = access.take_turn(item, body.get("said_at"))
        retracted = is_latest and access.retract(item)
        return {"retracted": retracted, **_standing(body, access.mine(item), is_latest=is_latest)}


def _standing(
    body: WidgetAnswerRequest | WidgetRetractionRequest, mine: OwnAnswer | None, *, is_latest: bool
) -> ViewerStanding:
    """Tell a viewer whose writes carry `said_at` what stands, and the time from which to count the next."""
    if body.get("said_at") is None:
        return {}
    standing: ViewerStanding = {"mine": mine, "now": clock.now_in_milliseconds()}
    if not is_latest:
        standing["superseded"] = True
    return standing


@routes.post("/actions", access=PUBLIC, max_bytes=_BODY_BYTES)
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
