"""One call of a model: frozen before it runs, and handed to the sender when it ends.

    call = FrozenCall(api, input, details)      # copies the input, and fixes the id and the time
    call.send(output)                           # or `send_failure(error)`; neither waits
    call.wait()                                 # or `await call.await_sent()`; 1 second at most
    decision = call.decision()

A decorator supplies the input and the output. Nothing here depends on the function's signature.
"""

import logging
import traceback
from contextlib import suppress
from dataclasses import replace

from demur.client.copying import copy_json
from demur.client.decision import UNKNOWN_STATUS, Decision, Details, SubmittedDecision, with_id_and_time
from demur.client.feature import Feature
from demur.domain.decision import validate_decision
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject

log = logging.getLogger("demur")

_ERROR_CHARS = 10_000
_REPR_CHARS = 100_000


class FrozenCall:
    """A call whose input has been copied, so that the function cannot change what is recorded.

    Making one raises InputError if JSON cannot hold the input. Once the model has answered, nothing of
    Demur's may reach the product, so `send` and the methods after it never raise.
    """

    def __init__(self, api: Feature, input: Json, details: Details) -> None:
        unknown_names = details.keys() - Details.__annotations__.keys()
        if unknown_names:
            raise TypeError(f"record() got an unexpected keyword argument {min(unknown_names)!r}")
        fields = with_id_and_time({"input": input, **details})
        self._api = api
        self._fields = {name: copy_json(value, name) for name, value in fields.items()}
        self._fields["output"] = None
        self._id = str(fields["id"])
        self._output: Json = None
        self._delivery: SubmittedDecision | None = None

    def validate(self) -> None:
        """Raise InputError now if the input is malformed. Without this, the store's refusal is logged."""
        validate_decision(self._fields)

    def send(self, output: Json) -> None:
        """Hand the decision to the sender. In a replay, only note the output."""
        self._output = output
        try:
            self._fields["output"] = copy_output(self._api.with_text_verdicts(output))
            self._delivery = self._api.submit(self._fields)
        except Exception:
            log.exception("Decision %s is not recorded.", self._id)

    def send_failure(self, error: BaseException) -> None:
        """Hand the decision to the sender, as a call that failed."""
        self.send(describe_failure(error))

    def wait(self) -> None:
        """Wait until the decision is committed or spooled, but no longer than a decorated call may."""
        if self._delivery:
            self._delivery.wait()

    async def await_sent(self) -> None:
        """Do what `wait` does, without blocking the event loop."""
        if self._delivery:
            await self._delivery.await_sent()

    def decision(self) -> Decision:
        """Describe the decision, as far as the wait has shown what became of it."""
        if self._delivery is None:
            return Decision(self._id, UNKNOWN_STATUS, ["Not recorded."], self._output, stored=False)
        return replace(self._delivery.decision(), output=self._output)


def describe_unrecorded(function_name: str, reason: str) -> str:
    """Say that a call is not recorded, for the log and for its placeholder."""
    return f"A call of {function_name} is not recorded. {reason}"


def describe_failure(error: BaseException) -> JsonObject:
    """Return the output of a call that raised."""
    message = "".join(traceback.format_exception_only(error)).strip()
    return {"error": message[:_ERROR_CHARS]}


def copy_output(output: Json) -> Json:
    """Copy an output. One that JSON cannot hold becomes text, which is recorded as invalid."""
    try:
        return copy_json(output, "output", repeats=True)
    except InputError as error:
        with suppress(Exception):  # a `repr` can fail too
            return f"{error} {repr(output)[:_REPR_CHARS]}"
        return str(error)
