"""The OpenAPI document, made from the routes: requests from their schemas, and replies from their types."""

import inspect
from functools import cache
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import fields

from demur.api.json_schema import JsonSchema, SchemaBuilder
from demur.api.routing import Route, Routes, SchemaClass
from demur.domain.errors import Problem
from demur.domain.feature import NAME_PATTERN
from demur.version import __version__

OpenApiObject = dict[str, Any]  # the document or a part of it, as the OpenAPI specification defines them

_FEATURE_NAME_PARAMETER = {
    "name": "name",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "pattern": f"^{NAME_PATTERN}$"},
}


@cache
def document(route_groups: tuple[Routes, ...]) -> OpenApiObject:
    """Build the OpenAPI document that describes these routes."""
    plugin: Any = MarshmallowPlugin()
    spec = APISpec("Demur", __version__, "3.1.0", plugins=[plugin])
    plugin.converter.add_attribute_function(_allow_null)
    spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    reply_schemas = SchemaBuilder(_request_names(route_groups))
    for group in route_groups:
        for route in group.all:
            operation = _operation(route, group.blueprint.name, reply_schemas)
            spec.path(route.path.replace("<name>", "{name}"), operations={route.method.lower(): operation})
    for name, schema in reply_schemas.components.items():
        spec.components.schema(name, schema)
    return spec.to_dict()


def _request_names(route_groups: tuple[Routes, ...]) -> set[str]:
    """Return the names that apispec gives to the schemas of the requests."""
    names = set()
    for group in route_groups:
        for route in group.all:
            if route.schema is not None:
                names.add(route.schema.__name__.removesuffix("Schema"))
    return names


def _allow_null(converter: object, field: "fields.Field[Any]", ret: JsonSchema) -> JsonSchema:
    """Add null to an optional field's type. apispec omits it where a field states its own type, as ours do.

    apispec passes the field's schema so far by the name `ret`.
    """
    types = ret.get("type") or []
    if isinstance(types, str):
        types = [types]
    if field.allow_none and types and "null" not in types:
        return {"type": [*types, "null"]}
    return {}


def _operation(route: Route, tag: str, reply_schemas: SchemaBuilder) -> OpenApiObject:
    docstring = inspect.getdoc(route.handler) or ""
    summary, _, _ = docstring.partition("\n")
    operation: OpenApiObject = {
        "tags": [tag],
        "operationId": route.handler.__name__,
        "summary": summary,
        "parameters": [],
        "responses": _responses(route, reply_schemas),
    }
    if "<name>" in route.path:
        operation["parameters"].append(_FEATURE_NAME_PARAMETER)
    if route.access.needs_key:
        operation["security"] = [{"key": []}]
        operation["description"] = f"Roles: {', '.join(route.access.roles)}."
    if route.schema is None:
        return operation
    if route.method == "GET":
        operation["parameters"].append(_query_parameters(route.schema))
    else:
        content = {"application/json": {"schema": route.schema}}
        operation["requestBody"] = {"required": True, "content": content}
    return operation


def _query_parameters(schema_class: SchemaClass) -> OpenApiObject:
    """Return the entry that apispec expands into one parameter for each field of the schema."""
    schema = schema_class()
    for field in schema.fields.values():
        field.allow_none = False  # a query string cannot say null
    return {"in": "query", "schema": schema}


def _responses(route: Route, reply_schemas: SchemaBuilder) -> OpenApiObject:
    content: OpenApiObject
    if isinstance(route.reply, str):
        content = {route.reply: {}}
    else:
        content = {"application/json": {"schema": reply_schemas.describe(route.reply)}}
    problem = {
        "description": "Problem details",
        "content": {"application/problem+json": {"schema": reply_schemas.describe(Problem)}},
    }
    responses = {"200": {"description": "Done", "content": content}, "4XX": problem, "503": problem}
    if route.may_create:
        responses["201"] = {"description": "Recorded", "content": content}
    return responses
