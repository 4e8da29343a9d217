"""Declaring a route once, for Flask, for access control and for the OpenAPI document."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flask import Blueprint, Response, current_app, request

from demur.api.settings import Settings
from demur.domain import jsontext, limits
from demur.domain.answers import Person
from demur.domain.errors import (
    DemurError,
    ForbiddenError,
    InputError,
    MalformedError,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
)
from demur.domain.feature import validate_name
from demur.domain.jsontext import Json, JsonObject, quote
from demur.schema_fields import StrictSchema
from demur.schemas import EmptySchema
from demur.store import features, keys
from demur.store.connection.database import Database
from demur.store.features import FeatureRow
from demur.store.keys import ADMIN, Caller
from demur.store.transaction import FeatureTransaction, read_transaction

# Set to `(reviewer,)` by the client that mounts the app in its own process. Headers and environment
# variables can put only text into a WSGI environ.
LOCAL = "demur.local"
LINES = "application/x-ndjson"


@dataclass
class RequestContext:
    """One request, after its key and its fields have been checked."""

    database: Database
    settings: Settings
    caller: Caller = Caller("", "")  # noqa: RUF009
    name: str = ""
    found: FeatureRow | None = None

    @property
    def feature(self) -> FeatureRow:
        assert self.found is not None
        return self.found

    def reviewer(self, named: str | None) -> Person:
        if named not in (None, self.caller.name) and self.caller.role != ADMIN:
            raise ForbiddenError.at(
                "reviewer",
                f"This key answers as {quote(self.caller.name)}. Leave it out, or use an admin key.",
            )
        return Person(named or self.caller.name)


Handler = Callable[[RequestContext, JsonObject], Any]


@dataclass
class Route:
    method: str
    path: str
    handler: Handler
    roles: tuple[str, ...] | None  # beside admin; None needs no key
    schema: type[StrictSchema]  # of the query for GET, and otherwise of the body
    reply: JsonObject | str  # a JSON Schema, or a media type
    body_bytes: Callable[[Settings], int]

    @cached_property
    def reader(self) -> StrictSchema:
        return self.schema()

    def view(self, name: str = "") -> Response:
        database, settings = current_app.extensions["demur"]
        call = RequestContext(database, settings, name=name)
        if self.roles is not None:
            self._admit(call)
        raw = _query() if self.method == "GET" else _body(self.body_bytes(call.settings))
        if self.method != "GET" and request.environ.get("QUERY_STRING") and self.roles is not None:
            raise InputError("This route takes its fields in the body. Remove the query string.")
        result = self.handler(
            call, {} if self.schema is EmptySchema and self.roles is None else self.reader.read(raw)
        )
        return result if isinstance(result, Response) else reply(result)

    def _admit(self, call: RequestContext) -> None:
        with call.database.connect() as connection:
            local = request.environ.get(LOCAL)
            caller: Caller | None
            if type(local) is tuple:
                caller = Caller(local[0], ADMIN)
            else:
                name = "" if jsontext.text_error(call.name) else call.name  # refused below, after the key
                caller, call.found = keys.caller(connection, _bearer(), name)
            if caller is None:
                raise UnauthorizedError("The key is unknown or revoked. Make one with: demur key create")
            if caller.role not in (allowed := (*(self.roles or ()), ADMIN)):
                raise ForbiddenError(
                    f"A {caller.role} key cannot do this. Use a key for {' or '.join(allowed)}."
                )
            call.caller = caller
            if call.name and call.found is None:
                validate_name(call.name)
                if self.method != "PUT":
                    call.found = features.find(connection, call.name)


class Routes:
    def __init__(self, name: str, prefix: str = "") -> None:
        self.blueprint = Blueprint(name, __name__)
        self.prefix = prefix
        self.all: list[Route] = []

    def add(
        self,
        line: str,
        roles: tuple[str, ...] | None,
        schema: type[StrictSchema],
        reply: JsonObject | str,
        body_bytes: Callable[[Settings], int] = lambda _: limits.BODY_BYTES,
    ) -> Callable[[Handler], Handler]:
        """`line` is the method and the path. The handler's docstring is its summary."""
        method, _, path = line.partition(" ")

        def register(handler: Handler) -> Handler:
            route = Route(method, self.prefix + path, handler, roles, schema, reply, body_bytes)
            self.blueprint.add_url_rule(route.path, handler.__name__, route.view, methods=[method])
            self.all.append(route)
            return handler

        return register


def reply(value: Json, status: int = 200) -> Response:
    """Flask's own JSON replies sort keys, which would reorder frozen inputs."""
    return Response(jsontext.encode(value), status, content_type="application/json")


def stream(
    call: RequestContext, read: Callable[[FeatureTransaction], tuple[int, Iterator[bytes]]]
) -> Response:
    """JSON Lines from one moment of the store. The header lets a reader notice a cut stream."""
    with ExitStack() as opening:
        count, lines = read(opening.enter_context(read_transaction(call.database, call.feature)))
        transaction = opening.pop_all()

    def chunks() -> Generator[bytes, None, None]:
        chunk = bytearray()
        try:
            with transaction:
                for line in lines:
                    chunk += line
                    if len(chunk) > 256 * 1024:
                        yield bytes(chunk)
                        chunk.clear()
        except DemurError:
            # The status has gone, so all that is left is a line that no reader takes for a case.
            chunk += jsontext.line(
                {"error": UnavailableError("The database failed part-way. Try again.").problem()}
            )
        yield bytes(chunk)

    response = Response(chunks(), content_type=LINES, headers={"Demur-Lines": str(count)})
    response.call_on_close(transaction.close)
    return response


def _bearer() -> str:
    scheme, _, key = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise UnauthorizedError("This needs a key. Set DEMUR_KEY, or send: Authorization: Bearer KEY")
    return str(key.strip())


def _query() -> JsonObject:
    for name, values in request.args.lists():
        if len(values) > 1:
            raise InputError.at(name[:100], "is given twice. Give it once.")
    return request.args.to_dict()


def _body(most: int) -> Json:
    length, source = request.content_length, request.environ["wsgi.input"]
    chunked = length is None and bool(request.environ.get("HTTP_TRANSFER_ENCODING"))
    wanted, data = most + 1 if chunked else length or 0, bytearray()
    while (length or 0) <= most and len(data) < wanted and (part := source.read(wanted - len(data))):
        data += part
    if max(length or 0, len(data)) > most:
        raise TooLargeError(
            f"The body is larger than {most:,} bytes. Nothing is cut to fit: send less at a time. "
            f"For larger decisions, raise {limits.DECISION_SETTING} where Demur runs."
        )
    if len(data) < (length or 0):
        raise MalformedError("The body ended before its Content-Length. Send it again.")
    containers = max(limits.CONTAINERS, most // 8)
    if len(data) > containers and data.count(b"{") + data.count(b"[") > containers:
        raise TooLargeError(f"The body has more than {containers:,} lists and objects. Send less at a time.")
    return jsontext.loads(bytes(data)) if data else {}
