"""A decision as the client's user gives it, and as they get it back."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypedDict
from uuid import UUID

from demur.client import sender
from demur.client.sender import Outcome, Write
from demur.client.workers import running_loop, wait_for
from demur.domain import clock
from demur.domain.decision import new_id, validate_decision
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import Json, JsonObject
from demur.domain.outputs import parse_output
from demur.domain.payloads import RecordResult
from demur.freezing import to_json

UNKNOWN_STATUS = "unknown"
_WAITING_SHARE = 0.95  # a call stops waiting a little early, because waking up takes time too


class Details(TypedDict, total=False):
    """The optional fields of a decision."""

    id: str | int | UUID | None
    domain: str | None
    subject: str | int | UUID | None
    model: str | None
    attempts: int | None
    at: datetime | str | None
    meta: JsonObject | None


@dataclass(frozen=True)
class Decision:
    """What became of one model call.

    `stored` is true only if the store has committed it. Otherwise, as in a replay or while Demur is down,
    the client works out the status, which is `unknown` if this client only named the feature.
    """

    id: str
    status: str
    problems: list[str]
    output: Json = field(repr=False)
    repeat: bool = False
    stored: bool = True

    @classmethod
    def from_reply(cls, reply: RecordResult, output: Json) -> "Decision":
        """Describe a decision that the store has committed."""
        return cls(reply["id"], reply["status"], reply["problems"], output, reply["repeat"])

    @classmethod
    def unstored(cls, data: JsonObject, definition: FeatureDefinition | None) -> "Decision":
        """Describe a decision that the store has not seen. Raise InputError if its input is malformed."""
        data = to_json(data)
        item_ids = validate_decision(data)
        output = data["output"]
        if definition is None:
            return cls(str(data["id"]), UNKNOWN_STATUS, [], output, stored=False)
        parsed = parse_output(definition.spec, item_ids, output)
        return cls(str(data["id"]), parsed.status, parsed.problems, output, stored=False)


class SubmittedDecision:
    """A decision on its way to the store, from `Feature.submit`. None of its methods raises."""

    def __init__(self, write: Write) -> None:
        self._write = write

    def wait(self) -> None:
        """Wait until the decision is committed or spooled, but no longer than a decorated call may."""
        self._write.feature.client.sender.wake()  # this may be blocking an event loop, which then cannot
        with suppress(TimeoutError):
            self._write.result.result(sender.WAIT_SECONDS * _WAITING_SHARE)

    async def await_sent(self) -> None:
        """Do what `wait` does, without blocking the event loop."""
        if loop := running_loop():
            await wait_for(self._write.result, sender.WAIT_SECONDS * _WAITING_SHARE, loop)
        else:  # another kind of loop, such as Trio's
            self.wait()

    def decision(self) -> Decision:
        """Describe the decision, as far as it is known what became of it."""
        fields = self._write.fields
        outcome = Outcome()
        if self._write.result.done():
            outcome = self._write.result.result()
        if outcome.reply:
            return Decision.from_reply(outcome.reply, fields["output"])
        try:
            decision = Decision.unstored(fields, self._write.feature.definition)
        except InputError:
            decision = Decision(str(fields["id"]), UNKNOWN_STATUS, [], fields["output"], stored=False)
        if outcome.refusal:
            decision.problems.append(f"Not recorded. {outcome.refusal['detail']}")
        return decision


def with_id_and_time(decision: JsonObject, now: int | None = None) -> JsonObject:
    """Return a decision with its `id` and `at` fixed, as they must be before it is first sent.

    The id makes a retry a repeat, and not a second decision. The time lets the store refuse a decision that
    arrives late, after its subject was erased.
    """
    decision = dict(decision)
    if decision.get("id") is None:
        decision["id"] = new_id()
    if decision.get("at") is None:
        decision["at"] = clock.to_text(now or clock.now())
    elif isinstance(decision["at"], datetime):
        decision["at"] = decision["at"].isoformat()
    return decision
