"""Declaring a route once, for Flask, for access control and for the OpenAPI document.

    @routes.post("/pins", access=REVIEWERS, body=schemas.PinSchema, reply=PinResult)
    def add_pin(context: RequestContext, body: PinRequest) -> PinResult:
        ...

A handler runs only after the key and the fields have been checked. It takes the context, and then the
validated body or query if the route declares one. It returns its reply, or a Flask response. Its name is the
OpenAPI operation's id, and the first line of its docstring is the operation's summary.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import Blueprint, Response, request

from demur.api.access import Access, authorize
from demur.api.context import RequestContext, app_state
from demur.api.request_data import read_body, read_query
from demur.api.responses import json_response
from demur.api.settings import Settings
from demur.domain import limits
from demur.domain.caching import cached_property
from demur.domain.errors import InputError
from demur.domain.feature import validate_name
from demur.domain.jsontext import Json
from demur.schema_fields import StrictSchema
from demur.schemas import EmptySchema
from demur.store import features

Handler = TypeVar("Handler", bound=Callable[..., object])
SchemaClass = type[StrictSchema[Any]]
ReplyType = type | str  # a TypedDict from `domain.payloads`, or the media type of a reply that is not JSON
BodyLimit = int | Callable[[Settings], int]  # in bytes


@dataclass
class Route:
    """One method on one path, with all that was declared about it."""

    method: str
    path: str
    handler: Callable[..., object]
    access: Access
    schema: SchemaClass | None  # of the query for GET, and otherwise of the body
    reply: ReplyType
    max_bytes: BodyLimit = limits.BODY_BYTES
    may_create: bool = False  # whether the status may be 201

    def view(self, name: str = "") -> Response:
        """Serve one request: check the key, validate the fields, and call the handler."""
        context = self._authorized_context(feature_name=name)
        data = self._read_data(context.settings)
        if self.schema is not None:
            result = self.handler(context, self._validator.read(data))
        else:
            # A public address may carry anything, such as a page's `?v=2` on the widget's script.
            if self.access.needs_key:
                self._validator.read(data)
            result = self.handler(context)
        if isinstance(result, Response):
            return result
        return json_response(result)

    @cached_property
    def _validator(self) -> StrictSchema[Any]:
        schema = self.schema or EmptySchema
        return schema()

    def _authorized_context(self, feature_name: str) -> RequestContext:
        """Check the key, and find the feature that the path names."""
        state = app_state()
        if not self.access.needs_key:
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
            return read_query()
        max_bytes = self.max_bytes
        if callable(max_bytes):
            max_bytes = max_bytes(settings)
        body = read_body(max_bytes)
        if self.access.needs_key and request.query_string:
            raise InputError("This route takes its fields in the body. Remove the query string.")
        return body


class Routes:
    """A group of routes under one prefix: a Flask blueprint, and a tag in the OpenAPI document."""

    def __init__(self, name: str, prefix: str = "") -> None:
        self.blueprint = Blueprint(name, __name__)
        self.prefix = prefix
        self.all: list[Route] = []

    def get(
        self, path: str, *, access: Access, query: SchemaClass | None = None, reply: ReplyType
    ) -> Callable[[Handler], Handler]:
        """Declare a GET route. Its handler must not write, because a read key may call it too."""
        return self._declare("GET", path, access=access.for_reading(), schema=query, reply=reply)

    def post(
        self,
        path: str,
        *,
        access: Access,
        body: SchemaClass | None = None,
        reply: ReplyType,
        max_bytes: BodyLimit = limits.BODY_BYTES,
        may_create: bool = False,
    ) -> Callable[[Handler], Handler]:
        """Declare a POST route."""
        return self._declare(
            "POST", path, access=access, schema=body, reply=reply, max_bytes=max_bytes, may_create=may_create
        )

    def put(
        self, path: str, *, access: Access, body: SchemaClass, reply: ReplyType, max_bytes: BodyLimit
    ) -> Callable[[Handler], Handler]:
        """Declare a PUT route."""
        return self._declare("PUT", path, access=access, schema=body, reply=reply, max_bytes=max_bytes)

    def _declare(self, method: str, path: str, **declaration: Any) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            route = Route(method, self.prefix + path, handler, **declaration)
            self.blueprint.add_url_rule(route.path, handler.__name__, route.view, methods=[method])
            self.all.append(route)
            return handler

        return register
