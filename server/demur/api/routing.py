"""Declaring a route once, for Flask, for access control and for the OpenAPI document.

    @routes.post("/pins", access=REVIEWERS)
    def add_pin(tx: FeatureTransaction, body: PinRequest) -> PinResult:
        ...

A handler runs only after the key and the fields have been checked. It is given what its parameters name:

- `body` or `query`: the request's fields, validated by that parameter's type.
- `tx`: a transaction on the path's feature. That of a GET reads, and any other is committed before the reply.
- `context`: the database, the settings and the caller.

It returns its reply, or a Flask response. Its name is the OpenAPI operation's id, and the first line of its
docstring is the summary.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypedDict, TypeVar, get_type_hints

from flask import Blueprint, Response, request
from werkzeug.exceptions import ClientDisconnected
from werkzeug.wsgi import get_content_length, get_input_stream

from demur import schemas
from demur.api.context import Access, RequestContext, Settings, app_state, authorize
from demur.api.responses import JSON_LINES, attempt_each, batch_reply, json_response
from demur.domain import jsontext, limits
from demur.domain.errors import InputError, MalformedError, TooLargeError
from demur.domain.feature import validate_name
from demur.domain.jsontext import Json
from demur.domain.payloads import BatchResults
from demur.domain.requests import EmptyRequest, Entries
from demur.store import features, keys
from demur.store.connection.database import yield_write_lock
from demur.store.transaction import FeatureTransaction, commit_write, read_transaction, write_transaction

Handler = TypeVar("Handler", bound=Callable[..., object])

_QUOTED_NAME_CHARS = 100
_ENDED_EARLY = "The body ended before its Content-Length. Send it again."
# Where bodies may be large, one list or object is allowed for this many bytes of the limit.
_BYTES_PER_CONTAINER = 8
# A batch's transaction ends at whichever of these it reaches first, so that other writers never wait long.
_MAX_ENTRIES_PER_TRANSACTION = 100
_MAX_SECONDS_PER_TRANSACTION = 0.1


def batch_bytes(settings: Settings) -> int:
    """Return the largest body of a batch, which must have room for the largest single decision."""
    return max(limits.BATCH_BYTES, decision_bytes(settings))


def decision_bytes(settings: Settings) -> int:
    """Return the largest body with one decision. Spaces and escapes make it longer than the compact JSON."""
    return 2 * settings.decision_bytes


@dataclass
class Route:
    """One method on one path, with all that was declared about it."""

    method: str
    path: str
    handler: Callable[..., Any]
    parameters: list[str]  # the handler's
    access: Access
    request_type: Any  # of the query for GET, and otherwise of the body; None if there are no fields
    reply: Any  # a TypedDict from `domain.payloads`, or the media type of a reply that is not JSON
    max_bytes: int | Callable[[Settings], int] = limits.BODY_BYTES
    may_create: bool = False  # whether the status may be 201
    without_files: bool = False  # see `FeatureTransaction`
    # The name of the list that PATH/batch takes. Such a handler shares its transaction with other writes, so
    # it must refuse a request before it changes anything.
    batch: str | None = None

    def view(self, name: str = "") -> Response:
        """Serve one request: check the key, validate the fields, and call the handler."""
        context = self._authorized_context(feature_name=name)
        fields = self._read_data(context.settings)
        # A public address may carry anything, such as a page's `?v=2` on the widget's script.
        if self.request_type or self.access:
            fields = schemas.read(self.request_type or EmptyRequest, fields)
        result = self._run(context, fields)
        if isinstance(result, Response):
            return result
        return json_response(result)

    def call(self, context: RequestContext, tx: FeatureTransaction | None, fields: Json) -> Any:
        """Call the handler with what its parameters name."""
        available = {"context": context, "tx": tx, "body": fields, "query": fields}
        return self.handler(**{name: available[name] for name in self.parameters})

    def _run(self, context: RequestContext, fields: Json) -> Any:
        """Call the handler, in the sort of transaction that it needs."""
        if "tx" not in self.parameters:
            return self.call(context, None, fields)
        database, feature = context.database, context.feature
        call = partial(self.call, context, fields=fields)
        if self.batch:
            return commit_write(database, feature, call)
        if self.reply == JSON_LINES:
            lines = database.stream(lambda connection: call(FeatureTransaction(connection, feature)))
            # By this header a reader can notice a stream that was cut short.
            return Response(lines.chunks, content_type=JSON_LINES, headers={"Demur-Lines": str(lines.count)})
        if self.method == "GET":
            with read_transaction(database, feature, without_files=self.without_files) as tx:
                return call(tx)
        with write_transaction(database, feature) as tx:
            return call(tx)

    def _authorized_context(self, feature_name: str) -> RequestContext:
        """Check the key, and find the feature that the path names."""
        state = app_state()
        if not self.access:
            return RequestContext(state.database, state.settings)
        with state.database.connect() as connection:
            caller, feature = authorize(connection, self.access, feature_name)
            if feature_name and feature is None:
                validate_name(feature_name)
                if self.method != "PUT":  # PUT declares the feature, so it need not exist yet
                    feature = features.find(connection, feature_name, caller.features)
        return RequestContext(state.database, state.settings, caller, feature_name, feature)

    def _read_data(self, settings: Settings) -> Json:
        """Return the query of a GET, or else the body, before validation."""
        if self.method == "GET":
            return _read_query()
        max_bytes = self.max_bytes
        if callable(max_bytes):
            max_bytes = max_bytes(settings)
        body = _read_body(max_bytes)
        if self.access and request.query_string:
            raise InputError("This route takes its fields in the body. Remove the query string.")
        return body


class Routes:
    """A group of routes under one prefix: a Flask blueprint, and a tag in the OpenAPI document."""

    def __init__(self, name: str, prefix: str = "") -> None:
        self.blueprint = Blueprint(name, __name__)
        self.prefix = prefix
        self.all: list[Route] = []

    def get(self, path: str, *, access: Access, **options: Any) -> Callable[[Handler], Handler]:
        """Declare a GET route. Its handler must not write, because a read key may call it too."""
        if keys.REVIEW in access:
            access = (keys.READ, *access)
        return self.declare("GET", path, access=access, **options)

    def post(self, path: str, *, access: Access, **options: Any) -> Callable[[Handler], Handler]:
        """Declare a POST route."""
        return self.declare("POST", path, access=access, **options)

    def declare(self, method: str, path: str, **options: Any) -> Callable[[Handler], Handler]:
        """Declare a route. `options` are fields of `Route`, with `reply` if it returns a response."""

        def register(handler: Handler) -> Handler:
            types = get_type_hints(handler)
            inferred = {"request_type": types.get("body") or types.get("query"), "reply": types.pop("return")}
            route = Route(method, self.prefix + path, handler, list(types), **(inferred | options))
            self.blueprint.add_url_rule(route.path, handler.__name__, route.view, methods=[method])
            self.all.append(route)
            if route.batch:
                self._declare_batch(f"{path}/batch", route, route.batch)
            return handler

        return register

    def _declare_batch(self, path: str, single: Route, list_name: str) -> None:
        """Declare the route that takes a list of what another route takes."""

        def write_all(context: RequestContext, body: Any) -> Any:
            return _write_each(context, single, body[list_name])

        write_all.__name__ = f"{single.handler.__name__}s"
        write_all.__doc__ = f"Send many {list_name}."
        type_name = single.request_type.__name__.replace("Request", "BatchRequest")
        entries = Annotated[list[Json], Entries(single.request_type)]
        body: Any = TypedDict(type_name, {list_name: entries})  # type: ignore[misc]
        reply = BatchResults[single.reply]  # type: ignore[name-defined]
        self.post(path, access=single.access, request_type=body, reply=reply, max_bytes=batch_bytes)(
            write_all
        )


def _write_each(context: RequestContext, route: Route, entries: list[Json]) -> BatchResults[Any]:
    """Validate and write a batch's entries in order, in as many short transactions as it takes."""
    validated = attempt_each(entries, partial(schemas.read, route.request_type))
    outcomes: list[Any] = []
    previous_tx = None
    while len(outcomes) < len(validated):
        with write_transaction(context.database, context.feature) as tx:
            if previous_tx is not None:
                tx.reuse_decisions_of(previous_tx)
            some = validated[len(outcomes) : len(outcomes) + _MAX_ENTRIES_PER_TRANSACTION]
            outcomes += attempt_each(_while_there_is_time(some), partial(route.call, context, tx))
        previous_tx = tx
        if len(outcomes) < len(validated):
            yield_write_lock()
    return batch_reply(outcomes)


def _while_there_is_time(entries: list[Any]) -> Iterator[Any]:
    """Yield as many of the first entries as one transaction may take, and always at least one.

    The clock starts after the first write, which loads its decision. Otherwise a very large decision would
    use up the time alone, and be loaded again for every entry.
    """
    yield entries[0]
    stop_at = time.monotonic() + _MAX_SECONDS_PER_TRANSACTION
    for entry in entries[1:]:
        if time.monotonic() >= stop_at:
            return
        yield entry


def _read_query() -> dict[str, str]:
    """Return the parameters of the query string, and refuse one that is given twice."""
    for name, values in request.args.lists():
        if len(values) > 1:
            raise InputError.at(name[:_QUOTED_NAME_CHARS], "is given twice. Give it once.")
    return request.args.to_dict()


def _read_body(max_bytes: int) -> Json:
    """Parse the body as JSON. An empty body is an empty object.

    Flask's own parser would say less about what is wrong with it.
    """
    data = _read_bytes(max_bytes)
    if not data:
        return {}
    max_containers = max(limits.CONTAINERS, max_bytes // _BYTES_PER_CONTAINER)
    if len(data) > max_containers and data.count(b"{") + data.count(b"[") > max_containers:
        raise TooLargeError(
            f"The body has more than {max_containers:,} lists and objects. Send less at a time."
        )
    return jsontext.loads(data)


def _read_bytes(max_bytes: int) -> bytes:
    environ = request.environ
    length = get_content_length(environ) or 0  # a chunked body has none
    data = b""
    if length <= max_bytes:
        bytes_to_read = length or (max_bytes + 1)  # one byte more shows that a chunked body is too long
        try:
            data = get_input_stream(environ).read(bytes_to_read)
        except (ClientDisconnected, OSError):
            raise MalformedError(_ENDED_EARLY) from None
    if max(length, len(data)) > max_bytes:
        raise TooLargeError(
            f"The body is larger than {max_bytes:,} bytes. Nothing is cut to fit: send less at a time. "
            f"For larger decisions, raise {limits.DECISION_SETTING} where Demur runs."
        )
    if len(data) < length:
        raise MalformedError(_ENDED_EARLY)
    return data
