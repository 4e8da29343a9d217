"""The OpenAPI document, made from the routes and their schemas."""

from functools import cache
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin

from demur import schemas
from demur.api import replies
from demur.api.app import ROUTES
from demur.api.routing import Route
from demur.domain.feature import NAME_PATTERN
from demur.domain.jsontext import JsonObject
from demur.version import __version__

_NAME = {
    "name": "name",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "pattern": f"^{NAME_PATTERN}$"},
}
_PROBLEM = {"description": "Problem details", "content": {"application/problem+json": {"schema": "Problem"}}}


def _allow_null(converter: Any, field: Any, ret: JsonObject) -> JsonObject:
    """Our fields state their own type, which apispec then leaves without null."""
    kinds = ret.get("type") or []
    kinds = [kinds] if isinstance(kinds, str) else list(kinds)
    return {"type": [*kinds, "null"]} if field.allow_none and kinds and "null" not in kinds else {}


@cache
def document() -> JsonObject:
    plugin: Any = MarshmallowPlugin()
    spec = APISpec("Demur", __version__, "3.1.0", plugins=[plugin])
    plugin.converter.add_attribute_function(_allow_null)
    spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    spec.components.schema("Problem", replies.PROBLEM)
    for routes in ROUTES:
        for route in routes.all:
            operation = {"tags": [routes.blueprint.name], **_operation(route)}
            spec.path(route.path.replace("<name>", "{name}"), operations={route.method.lower(): operation})
    return spec.to_dict()


def _operation(route: Route) -> JsonObject:
    reply = route.reply
    content = {reply: {}} if isinstance(reply, str) else {"application/json": {"schema": reply}}
    responses = {"200": {"description": "Done", "content": content}, "4XX": _PROBLEM, "503": _PROBLEM}
    if route.schema is schemas.DecisionSchema:
        responses["201"] = {"description": "Recorded", "content": content}
    operation: JsonObject = {
        "operationId": route.handler.__name__,
        "summary": route.handler.__doc__,
        "parameters": [_NAME] if "<name>" in route.path else [],
        "responses": responses,
    }
    if route.roles is not None:
        operation["security"] = [{"key": []}]
        operation["description"] = f"Roles: {', '.join([*route.roles, 'admin'])}."
    if route.schema is schemas.EmptySchema:
        return operation
    if route.method == "GET":
        query = route.schema()
        for field in query.fields.values():
            field.allow_none = False  # a query string cannot say null
        operation["parameters"].append({"in": "query", "schema": query})
    else:
        operation["requestBody"] = {
            "required": True,
            "content": {"application/json": {"schema": route.schema}},
        }
    return operation
