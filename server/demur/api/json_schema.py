"""Describing the reply types of `domain.payloads` as JSON Schema."""

from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

JsonSchema = dict[str, Any]

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


class SchemaBuilder:
    """Turns Python types into JSON Schemas. Each TypedDict becomes a named component of the document."""

    def __init__(self, request_names: set[str]) -> None:
        self._request_names = request_names  # components too, so a reply cannot have one of these
        self.components: dict[str, JsonSchema] = {}

    def describe(self, annotation: Any) -> JsonSchema:
        """Return the schema of a type, and add every TypedDict that it uses to `components`."""
        origin = get_origin(annotation)
        arguments = get_args(annotation)
        if annotation is Any:
            return {}
        if annotation in _SCALARS:
            return {"type": _SCALARS[annotation]}
        if origin is Literal:
            return {"type": "string", "enum": list(arguments)}
        if origin in (Union, UnionType):
            return {"anyOf": [self.describe(choice) for choice in arguments]}
        if origin is list:
            return {"type": "array", "items": self.describe(arguments[0])}
        if origin is dict:
            # Generated clients allow no keys at all in an object that lacks `additionalProperties`.
            return {"type": "object", "additionalProperties": self.describe(arguments[1]) or True}
        if is_typeddict(origin):
            # A generic type, such as `BatchResults[RecordResult]`, has no name of its own.
            return self._describe_object(origin, arguments)
        if is_typeddict(annotation):
            name = annotation.__name__
            if name in self._request_names:
                name += "Reply"
            self.components[name] = self._describe_object(annotation)
            return {"$ref": f"#/components/schemas/{name}"}
        raise TypeError(f"There is no JSON Schema for {annotation!r}. Add one to SchemaBuilder.describe.")

    def _describe_object(self, typed_dict: Any, type_arguments: tuple[Any, ...] = ()) -> JsonSchema:
        properties = {}
        for name, annotation in get_type_hints(typed_dict).items():
            if getattr(annotation, "__parameters__", None):
                annotation = annotation[type_arguments]
            properties[name] = self.describe(annotation)
        required = [name for name in properties if name in typed_dict.__required_keys__]
        return {
            "type": "object",
            "description": typed_dict.__doc__,
            "properties": properties,
            "required": required,
        }
