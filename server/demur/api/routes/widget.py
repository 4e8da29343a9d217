"""The routes that the widget calls. They take a ticket in place of a key, from any allowed origin."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Response, request

from demur import tickets
from demur.api.context import PUBLIC, RequestContext, app_state
from demur.api.responses import attempt_each, batch_reply
from demur.api.routing import Routes
from demur.domain import clock, limits, payloads, requests
from demur.domain.answers import DEFERRED, DISAGREED, WIDGET, Answer, Person, accept_answer, answer_from
from demur.domain.caching import cached_property
from demur.domain.decision import FrozenDecision, freeze
from demur.domain.errors import ExpiredError, ForbiddenError, InputError, NotFoundError
from demur.domain.inputs import as_id, public_title
from demur.domain.outputs import ItemOutput
from demur.domain.resolution import StoredAnswer
from demur.domain.values import describe_values
from demur.store import erased_subjects, features, keys, last_said, signals, viewer_answers
from demur.store.answer_queries import describe_answer
from demur.store.connection.database import Database
from demur.store.transaction import FeatureTransaction, StoredDecision, read_transaction, write_transaction
from demur.tickets import TicketClaims

routes = Routes("widget", "/widget/v1")

_BODY_BYTES = 2 * limits.TICKET_CHARS
_PAGE_BYTES = 4 * limits.MIB
_PREFLIGHT_SECONDS = clock.DAY // clock.SECOND  # how long a browser may remember a preflight's reply


class ViewerAccess:
    """One viewer's access to one decision, within one transaction.

    Making one raises ExpiredError if the decision has been pruned, or its subject or the viewer erased.
    """

    def __init__(self, tx: FeatureTransaction, claims: TicketClaims) -> None:
        self._tx = tx
        self._show_hidden = claims.show_hidden
        self._viewer = Person(claims.viewer, is_viewer=True)
        self.decision = _decision_of(tx, claims)
        people = [claims.viewer, self.decision.subject]
        erased_at = erased_subjects.erasure_times(tx.connection, tx.feature.name, people)
        if any(moment >= claims.issued for moment in erased_at.values()):
            raise _void_ticket()
        self._definition = tx.widened_definition(self.decision.version)

    @cached_property
    def stored(self) -> StoredDecision | None:
        """The decision as the store holds it, or None for a sealed one that nobody has disagreed with."""
        if isinstance(self.decision, StoredDecision):
            return self.decision
        return viewer_answers.find_sealed(self._tx, self.decision, self._viewer)

    @cached_property
    def _own_answers(self) -> dict[str, StoredAnswer]:
        """The viewer's answers about this input and output, by item, whichever ticket they came through."""
        return viewer_answers.read(self._tx, self.decision, self._viewer)

    def require_visible(self, item: str | None) -> None:
        """Raise NotFoundError unless the ticket shows the item. Hidden and unknown items look the same."""
        if item is not None and item not in self._visible_items:
            raise NotFoundError.at(
                "item",
                "The ticket shows no such item. Use the id of one that it does. "
                "It shows the items that the model hid only if it was made with show_hidden.",
            )

    def describe(self) -> payloads.View:
        """Return all that the viewer may be told."""
        definition = self._definition
        spec = definition.spec.to_json()
        spec.pop("tools", None)
        return {
            **spec,
            "hidden": list(definition.hidden),
            "public_rule": definition.public_rule,
            "show_hidden": self._show_hidden,
            "has_prose": self.decision.has_prose,
            "takes_notes": self.decision.takes_notes,
            "values": describe_values(definition.spec, self.decision.parsed, None, for_viewer=True),
            "items": [self._describe_item(item) for item in self._visible_items],
            "now": clock.now_in_milliseconds(),
        }

    def answer(self, body: requests.WidgetAnswerRequest) -> payloads.ViewerAnswerResult:
        """Give the viewer's answer, or change its note. Only a disagreement stores a sealed decision."""
        item = body["item"]
        answer = answer_from(body, WIDGET)
        self._validate(item, answer)
        own = self._own_answers.get(item)
        decision = self.stored
        if own is not None and body.get("note_only"):
            answer = own.answer._replace(note=answer.note)
        if own is not None and decision is None and answer.answer != DISAGREED:
            decision = self._tx.decision_by_pk(own.decision_pk)
        has_row = decision is not None or answer.answer == DISAGREED
        if not has_row and body.get("said_at") is None:
            return {"answer": answer.answer}

        is_latest = self._take_turn(item, body.get("said_at"))
        if is_latest and has_row and (own is not None or not body.get("note_only")):
            decision = decision or viewer_answers.store_sealed(self._tx, self.decision, self._viewer)
            viewer_answers.give(self._tx, decision, item, self._viewer, answer)
        standing = self._standing(item, is_latest=is_latest)
        value = answer.answer if is_latest else DEFERRED
        if standing["mine"] is not None:
            value = standing["mine"]["answer"]
        if body.get("said_at") is None:
            return {"answer": value}
        return {"answer": value, **standing}

    def retract(self, item: str, said_at: int | None) -> payloads.ViewerRetractResult:
        """Remove the viewer's answer."""
        self.require_visible(item)
        if said_at is None and item not in self._own_answers:
            return {"retracted": False}
        is_latest = self._take_turn(item, said_at)
        retracted = is_latest and viewer_answers.retract(self._tx, self.decision, item, self._viewer)
        if said_at is None:
            return {"retracted": retracted}
        return {"retracted": retracted, **self._standing(item, is_latest=is_latest)}

    def act(self, item: str, did: str) -> bool:
        """Return whether an action differs from the model, and store the action if its decision is stored."""
        self.require_visible(item)
        if self.stored is None:
            return signals.compare(self._definition, self.decision, item, did)
        return signals.act(self._tx, self.stored, item, did, self._viewer.name)

    def _validate(self, item: str, answer: Answer) -> None:
        """Raise unless the answer can be given, and names only items that the ticket shows."""
        self.require_visible(item)
        self.require_visible(answer.before)
        if answer.ruling:
            raise InputError.at("ruling", "is for an admin, not a viewer.")
        for check in answer.checks:
            # Whether such a check is accepted would tell a viewer what the tools were called with.
            if check.get("op") in ("called", "not_called"):
                raise InputError.at("checks", "may be about tools only for a reviewer. Give a note instead.")
            self.require_visible(as_id(check.get("other")))
        accept_answer(answer, self.decision, item, self._definition.spec)

    def _take_turn(self, item: str, said_at: int | None) -> bool:
        """Note when the viewer said something about an item, or return False if they have said more since."""
        output_hash = viewer_answers.hash_of_output(self.decision)
        about = ["viewer", self._viewer.name, self.decision.input_hash, output_hash, item]
        return last_said.take_turn(self._tx, about, said_at, self._viewer.name)

    def _standing(self, item: str, *, is_latest: bool) -> payloads.ViewerStanding:
        """Say what is stored after a write, and the time from which to count the next one."""
        own = viewer_answers.read(self._tx, self.decision, self._viewer).get(item)
        standing: payloads.ViewerStanding = {"mine": None, "now": clock.now_in_milliseconds()}
        if own is not None:
            standing["mine"] = describe_answer(own.answer)
        if not is_latest:
            standing["superseded"] = True
        return standing

    @cached_property
    def _visible_items(self) -> list[str]:
        """The shown items in the order of showing, and then the hidden ones if the ticket allows them."""
        decision = self.decision
        if decision.parsed.status != "ok":
            return []
        shown = decision.parsed.selection or [item for item in decision.items if decision.shows(item)]
        if not self._show_hidden:
            return shown
        return shown + [item for item in decision.items if not decision.shows(item)]

    def _describe_item(self, item: str) -> payloads.ViewItem:
        own = self._own_answers.get(item)
        return {
            "item": item,
            "title": public_title(self.decision.items[item]),
            "verdict": self.decision.parsed.verdict(item),
            "values": describe_values(self._definition.spec, self.decision.parsed, item, for_viewer=True),
            "output_fields": self.decision.parsed.by_item.get(item, ItemOutput()).fields,
            "hidden": not self.decision.shows(item),
            "mine": None if own is None else describe_answer(own.answer),
        }


@contextmanager
def _open_ticket(database: Database, ticket: str, *, to_write: bool) -> Iterator[ViewerAccess]:
    """Give access to a ticket's decision in one transaction, if the ticket is genuine and not overused."""
    app_state().ticket_throttle.admit(hash(ticket))
    with database.connect() as connection:
        claims = tickets.unseal(ticket, tickets.shared_secrets() + keys.ticket_secrets(connection))
        feature = features.lookup(connection, claims.feature)
    if feature is None:
        raise NotFoundError("The ticket's feature is not declared on this server. Declare it first.")
    transaction = write_transaction if to_write else read_transaction
    with transaction(database, feature) as tx:
        yield ViewerAccess(tx, claims)


def _decision_of(tx: FeatureTransaction, claims: TicketClaims) -> FrozenDecision:
    """Return the decision that is sealed in a ticket, or the recorded one that it refers to."""
    if claims.sealed is not None:
        version = claims.sealed.get("version") or tx.feature.version_at(tx.connection, claims.issued)
        definition = tx.definition(version)
        return freeze(claims.sealed, definition, version, limits.SEALED_BYTES)
    recorded = tx.find(claims.id or "")
    # Another seed means that the decision was deleted, and its id used again.
    if recorded is None or recorded.seed != claims.seed:
        raise _void_ticket()
    return recorded


def _void_ticket() -> ExpiredError:
    return ExpiredError(
        "The ticket's decision is no longer kept. Ask the product for a new ticket.", code="ticket_void"
    )


@routes.post("/view", access=PUBLIC, max_bytes=_BODY_BYTES)
def view(context: RequestContext, body: requests.WidgetViewRequest) -> payloads.View:
    """Read what the viewer may be told: titles, verdicts, the public rule and their own answers."""
    with _open_ticket(context.database, body["ticket"], to_write=False) as access:
        access.require_visible(body.get("item"))
        return access.describe()


@routes.post("/views", access=PUBLIC, max_bytes=_PAGE_BYTES)
def views(context: RequestContext, body: requests.WidgetViewsRequest) -> payloads.BatchResults[payloads.View]:
    """Read what each of a page's tickets shows, in one request."""
    return batch_reply(attempt_each(body["tickets"], lambda ticket: view(context, {"ticket": ticket})))


@routes.post("/answers", access=PUBLIC, max_bytes=_BODY_BYTES)
def answer_as_viewer(
    context: RequestContext, body: requests.WidgetAnswerRequest
) -> payloads.ViewerAnswerResult:
    """Answer for one item. A sealed decision is stored only with a disagreement."""
    with _open_ticket(context.database, body["ticket"], to_write=True) as access:
        return access.answer(body)


@routes.post("/answers/retract", access=PUBLIC, max_bytes=_BODY_BYTES)
def retract_as_viewer(
    context: RequestContext, body: requests.WidgetRetractionRequest
) -> payloads.ViewerRetractResult:
    """Remove the viewer's answer."""
    with _open_ticket(context.database, body["ticket"], to_write=True) as access:
        return access.retract(body["item"], body.get("said_at"))


@routes.post("/actions", access=PUBLIC, max_bytes=_BODY_BYTES)
def act_as_viewer(context: RequestContext, body: requests.WidgetActionRequest) -> payloads.ActionResult:
    """Say what the viewer did with an item. It is never an answer, and never stores a sealed decision."""
    with _open_ticket(context.database, body["ticket"], to_write=True) as access:
        return {"differs": access.act(body["item"], body["did"])}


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
