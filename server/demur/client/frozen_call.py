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
from demur.client.spool_sending import ERASED_CODE
from demur.domain.decision import validate_decision
from demur.domain.errors import InputError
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
    def why_refused(self) -> str | None:
        """Why the store refused the decision, if the wait has shown that it did, in words fit to store.

        The store's own words may quote the data, so they go only to the log. A decision about an erased
        person is meant to leave no trace, and counts as not refused.
        """
        refusal = self._result.refusal
        if refusal is None or refusal["code"] == ERASED_CODE:
            return None
        return f"Demur refused it as {refusal['code']}. The program's log says why."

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


def placeholder_call(api: FeatureApi) -> FrozenCall:
    """Make a call without data, to be sent as a failure in the place of one that cannot be recorded.

    Otherwise a feature that records nothing would look as if it had had a quiet day.
    """
    return FrozenCall(api, {"items": []}, {})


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
