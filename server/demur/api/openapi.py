"""The OpenAPI document, made from the routes and the types of their requests and replies."""

import inspect
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from demur.api.routing import Route, Routes
from demur.domain import limits, requests
from demur.domain.errors import Problem
from demur.domain.feature import NAME_PATTERN
from demur.domain.jsontext import JsonObject
from demur.domain.requests import Between, Entries, Form
from demur.schemas import Declared, declared
from demur.version import __version__

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_LIMIT_KEYWORDS = {
    "integer": ("minimum", "maximum"),
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
}
_ID = {"type": ["string", "integer"], "minLength": 1, "maxLength": limits.ID_BYTES}
_ITEM = {"type": "object", "required": ["id"], "properties": {"id": _ID}, "additionalProperties": True}
_INPUT = {"context": {}, "items": {"type": "array", "items": _ITEM, "maxItems": limits.ITEMS}}
_FORMS: dict[Form, JsonObject] = {
    Form.NAME: {**_ID, "maxLength": limits.NAME_CHARS},
    Form.ID: _ID,
    Form.TIME: {"type": "string", "format": "date-time"},
    Form.SPAN: {"type": "string", "pattern": "^(all|[0-9]{1,5}[mhdw])$"},
    Form.ID_OR_DECISION: {"anyOf": [_ID, {"$ref": "#/components/schemas/Decision"}]},
    Form.INPUT: {"type": "object", "required": ["items"], "properties": _INPUT, "additionalProperties": True},
}
_FEATURE_NAME_PARAMETER = {
    "name": "name",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "pattern": f"^{NAME_PATTERN}$"},
}


@cache
def document(route_groups: tuple[Routes, ...]) -> JsonObject:
    """Build the OpenAPI document that describes these routes."""
    components = _Components()
    paths: JsonObject = {}
    for group in route_groups:
        for route in group.all:
            methods = paths.setdefault(route.path.replace("<name>", "{name}"), {})
            methods[route.method.lower()] = _operation(route, group.blueprint.name, components)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Demur", "version": __version__},
        "paths": paths,
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": components.schemas,
        },
    }


class _Components:
    """Turns Python types into JSON Schemas. Each TypedDict becomes a named component of the document."""

    def __init__(self) -> None:
        self.schemas: dict[str, JsonObject] = {}

    def describe(self, annotation: Any) -> JsonObject:
        """Return the schema of a type, and add every TypedDict that it uses to `schemas`."""
        value = declared(annotation)
        schema = self._describe_value(value)
        if value.nullable and schema:
            schema = {"anyOf": [schema, {"type": "null"}]}
        if str in value.notes:
            schema = {**schema, "description": value.notes[str]}
        return schema

    def describe_object(self, typed_dict: Any, type_arguments: tuple[Any, ...] = ()) -> JsonObject:
        """Return the schema of a TypedDict's fields."""
        properties = {}
        for name, annotation in get_type_hints(typed_dict, include_extras=True).items():
            if getattr(annotation, "__parameters__", None):
                annotation = annotation[type_arguments]
            properties[name] = self.describe(annotation)
        required = [name for name in properties if name in typed_dict.__required_keys__]
        return {"type": "object", "properties": properties, "required": required}

    def _describe_value(self, value: Declared) -> JsonObject:
        if Form in value.notes:
            return _FORMS[value.notes[Form]]
        if Entries in value.notes:
            entry = self.describe(value.notes[Entries].request_type)
            return {"type": "array", "items": entry, "maxItems": limits.BATCH_ENTRIES}
        schema = self._describe_type(value.type)
        if Between in value.notes:
            schema.update(zip(_LIMIT_KEYWORDS[schema["type"]], value.notes[Between], strict=True))
        return schema

    def _describe_type(self, python_type: Any) -> JsonObject:
        origin, arguments = get_origin(python_type), get_args(python_type)
        if python_type is Any:
            return {}
        if python_type in _SCALARS:
            return {"type": _SCALARS[python_type]}
        if origin is Literal:
            return {"type": _SCALARS[type(arguments[0])], "enum": list(arguments)}
        if origin in (Union, UnionType):
            return {"anyOf": [self.describe(choice) for choice in arguments]}
        if origin is list:
            return {"type": "array", "items": self.describe(arguments[0])}
        if origin is dict:
            # Generated clients allow no keys at all in an object that lacks `additionalProperties`.
            return {"type": "object", "additionalProperties": self.describe(arguments[1]) or True}
        if origin is not None:
            # A generic type, such as `BatchResults[RecordResult]`, has no name of its own.
            return self.describe_object(origin, arguments)
        name = _component_name(python_type)
        self.schemas[name] = {"description": python_type.__doc__ or "", **self.describe_object(python_type)}
        return {"$ref": f"#/components/schemas/{name}"}


def _component_name(typed_dict: type) -> str:
    """Return a type's name in the document. Generated clients use these names, so they must not change."""
    name = typed_dict.__name__
    if typed_dict is requests.TicketRequest:
        return name
    if hasattr(requests, f"{name}Request"):
        return f"{name}Reply"
    return name.removesuffix("Request")


def _operation(route: Route, tag: str, components: _Components) -> JsonObject:
    summary, _, _ = (inspect.getdoc(route.handler) or "").partition("\n")
    operation: JsonObject = {
        "tags": [tag],
        "operationId": route.handler.__name__,
        "summary": summary,
        "parameters": [],
        "responses": _responses(route, components),
    }
    if "<name>" in route.path:
        operation["parameters"].append(_FEATURE_NAME_PARAMETER)
    if route.access:
        operation["security"] = [{"key": []}]
        operation["description"] = f"Roles: {', '.join(route.access)}."
    if route.request_type is None:
        return operation
    if route.method == "GET":
        query = components.describe_object(route.request_type)
        for name, schema in query["properties"].items():
            required = name in query["required"]
            operation["parameters"].append(
                {"name": name, "in": "query", "required": required, "schema": schema}
            )
    else:
        content = {"application/json": {"schema": components.describe(route.request_type)}}
        operation["requestBody"] = {"required": True, "content": content}
    return operation


def _responses(route: Route, components: _Components) -> JsonObject:
    content: JsonObject
    if isinstance(route.reply, str):
        content = {route.reply: {}}
    else:
        content = {"application/json": {"schema": components.describe(route.reply)}}
    problem = {
        "description": "Problem details",
        "content": {"application/problem+json": {"schema": components.describe(Problem)}},
    }
    responses = {"200": {"description": "Done", "content": content}, "4XX": problem, "503": problem}
    if route.may_create:
        responses["201"] = {"description": "Recorded", "content": content}
    return responses
