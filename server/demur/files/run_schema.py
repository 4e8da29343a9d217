"""What a line of a run file must hold. Any harness may write one, so unknown fields are ignored."""

from typing import Any, NotRequired, TypedDict

from marshmallow import EXCLUDE, fields

from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, quote
from demur.schema_fields import StrictSchema

_MAX_EXACT_FLOAT = 2**53
_NO_FIXTURE = "must name the input: a string or an integer."
_NO_VALUE = "is missing. Give any JSON value or text."


class GenerationLine(TypedDict):
    """One line of a run file."""

    fixture: int | str
    sample: int | str | None
    domain: int | str | None
    input: Json
    output: Json
    passed: bool | None
    cases: NotRequired[dict[str, bool] | None]


class _Label(fields.Field[int | str]):
    """A string or an integer. A required one cannot be empty."""

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> int | str:
        # A data frame writes 3 as 3.0 once its column has a gap.
        if isinstance(value, float) and value.is_integer() and abs(value) < _MAX_EXACT_FLOAT:
            return int(value)
        if as_id(value) is None or (self.required and value == ""):
            raise self.make_error("invalid", value=quote(value))
        label: int | str = value
        return label


class _Passed(fields.Field[bool]):
    """True or false, and nothing that merely looks like them."""

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> bool:
        if not isinstance(value, bool):
            raise self.make_error("invalid", value=quote(value))
        return value


class _CaseResults(fields.Field[dict[str, bool] | None]):
    """Whether each case passed. Anything else is ignored, since another harness may use the name too."""

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> dict[str, bool] | None:
        if isinstance(value, dict) and all(isinstance(passed, bool) for passed in value.values()):
            return value
        return None


def _optional_label() -> _Label:
    message = "is {value}. Use a string, an integer or null."
    return _Label(load_default=None, error_messages={"invalid": message})


class GenerationSchema(StrictSchema[GenerationLine]):
    """Validates one line of a run file."""

    class Meta:
        unknown = EXCLUDE

    fixture = _Label(
        required=True, error_messages=dict.fromkeys(["required", "null", "invalid"], _NO_FIXTURE)
    )
    sample = _optional_label()
    domain = _optional_label()
    input = fields.Raw(required=True, allow_none=True, error_messages={"required": _NO_VALUE})
    output = fields.Raw(required=True, allow_none=True, error_messages={"required": _NO_VALUE})
    passed = _Passed(load_default=None, error_messages={"invalid": "is {value}. Use true, false or null."})
    cases = _CaseResults(load_default=None)

    def on_bind_field(self, field_name: str, field_obj: "fields.Field[Any]") -> None:
        """Keep each field's own messages, which the schemas of requests replace with general ones."""
