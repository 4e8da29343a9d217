"""One call of a model: frozen before it runs, and handed to the sender when it ends.

    call = FrozenCall(api, input, details)      # copies the input, and fixes the id and the time
    call.send(output)                           # or `send_failure(error)`; neither waits
    call.wait()                                 # or `await call.await_sent()`; 1 second at most
    decision = call.decision()

A decorator supplies the input and the output. Nothing here depends on the function's signature.
"""

import logging
import traceback
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace

from demur.client.copying import copy_json
from demur.client.decision import UNKNOWN_STATUS, Decision, Details, with_id_and_time
from demur.client.feature_api import FeatureApi
from demur.client.outbox import DeliveryResult
from demur.client.sender import await_delivery, get_sender, wait_for_delivery
from demur.domain.decision import validate_decision
from demur.domain.errors import InputError, Problem
from demur.domain.jsontext import Json, JsonObject
from demur.replay_mode import is_replaying

log = logging.getLogger("demur")

_ERROR_CHARS = 10_000
_REPR_CHARS = 100_000


class FrozenCall:
    """A call whose input has been copied, so that the function cannot change what is recorded.

    Making one raises InputError if JSON cannot hold the input. Once the model has answered, nothing of
    Demur's may reach the product, so `send` and the methods after it never raise.
    """

    def __init__(self, api: FeatureApi, input: Json, details: Details) -> None:
        unknown_names = details.keys() - Details.__annotations__.keys()
        if unknown_names:
            raise TypeError(f"record() got an unexpected keyword argument {min(unknown_names)!r}")
        fields = with_id_and_time({"input": input, **details})
        self._api = api
        self._fields = {name: copy_json(value, name) for name, value in fields.items()}
        self._fields["output"] = None
        self._id = str(fields["id"])
        self._output: Json = None
        self._delivery: Future[DeliveryResult] | None = None
        self._result = DeliveryResult()

    def validate(self) -> None:
        """Raise InputError now if the input is malformed. Without this, the store's refusal is logged."""
        validate_decision(self._fields)

    def send(self, output: Json) -> None:
        """Hand the decision to the sender. In a replay, only note the output."""
        self._output = output
        try:
            self._fields["output"] = copy_output(self._api.with_text_verdicts(output))
            if not is_replaying():
                self._delivery = get_sender().submit(self._api, self._fields)
        except Exception as error:
            log.exception("Decision %s is not recorded.", self._id)
            self._result = DeliveryResult(problem=str(error))

    def send_failure(self, error: BaseException) -> None:
        """Hand the decision to the sender, as a call that failed."""
        self.send(describe_failure(error))

    def wait(self) -> None:
        """Wait until the decision is committed or spooled, but no longer than a decorated call may."""
        if self._delivery:
            self._result = wait_for_delivery(self._delivery)

    async def await_sent(self) -> None:
        """Do what `wait` does, without blocking the event loop."""
        if self._delivery:
            self._result = await await_delivery(self._delivery)

    @property
    def refusal(self) -> Problem | None:
        """Why the store refused the decision, if the wait has shown that it did."""
        return self._result.refusal

    def decision(self) -> Decision:
        """Describe the decision, as far as the wait has shown what became of it."""
        if self._result.recorded:
            return Decision.from_reply(self._result.recorded, self._output)
        try:
            decision = replace(Decision.unstored(self._fields, self._api.definition), output=self._output)
        except InputError:
            decision = Decision(self._id, UNKNOWN_STATUS, [], self._output, stored=False)
        if self._result.problem:
            decision.problems.append(f"Not recorded. {self._result.problem}")
        return decision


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
