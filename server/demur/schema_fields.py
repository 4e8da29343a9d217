"""TEMPORARY, until run files use `schemas.load`."""

from typing import Generic, TypeVar

from marshmallow import Schema

from demur import schemas
from demur.domain.jsontext import Json

Fields = TypeVar("Fields")


class StrictSchema(Schema, Generic[Fields]):
    """A schema that reads."""

    error_messages = {"type": "Give a JSON object."}  # noqa: RUF012

    def read(self, data: Json) -> Fields:
        """Validate."""
        validated: Fields = schemas.load(self, data)
        return validated
