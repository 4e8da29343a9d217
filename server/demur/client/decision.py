"""What recording gives back."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TypedDict

from demur.domain.decision import new_id, validate_decision
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import Json, JsonObject
from demur.domain.outputs import parse_output


class Details(TypedDict, total=False):
    """The optional fields of a decision."""

    id: str | int | None
    domain: str | None
    subject: str | int | None
    model: str | None
    attempts: int | None
    at: datetime | str | None
    meta: JsonObject | None


@dataclass(frozen=True)
class Decision:
    """`stored` is false during a replay, and for a decision that `recorded` could not send at once.

    Its status is then read here, or is `unknown` if this client only named the feature.
    """

    id: str
    status: str
    problems: list[str]
    output: Json = field(repr=False)
    repeat: bool = False
    stored: bool = True

    @classmethod
    def from_reply(cls, reply: JsonObject, output: Json) -> "Decision":
        return cls(reply["id"], reply["status"], reply["problems"], output, reply["repeat"])

    @classmethod
    def unstored(cls, data: JsonObject, definition: FeatureDefinition | None) -> "Decision":
        ids, output = validate_decision(data), data["output"]
        if definition is None:
            return cls(str(data["id"]), "unknown", [], output, stored=False)
        reading = parse_output(definition.spec, ids, output)
        return cls(str(data["id"]), reading.status, reading.problems, output, stored=False)


def complete(data: Json) -> Json:
    """A decision as it is sent. Its id is made here, so that a retry is a repeat and not a second one."""
    if type(data) is not dict:
        return data  # the server says what is wrong with it
    data = {**data, "id": new_id() if data.get("id") is None else data["id"]}
    if isinstance(data.get("at"), datetime):
        data["at"] = data["at"].isoformat()
    return data
