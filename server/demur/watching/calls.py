"""One call of a watched function, from its arguments to its decision. Nothing here raises to the caller."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from inspect import BoundArguments
from typing import Any

from demur.client.decision import UNKNOWN_STATUS, Decision
from demur.client.feature import Feature
from demur.client.frozen_call import (
    FrozenCall,
    copy_output,
    describe_failure,
    describe_unrecorded,
)
from demur.domain.decision import new_id
from demur.domain.errors import DemurError, InputError
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OutputSpec
from demur.replay_mode import is_replaying
from demur.watching.arguments import DEFAULT_ITEM_ID, Arguments, FrozenArguments
from demur.watching.lazy_feature import LazyFeature
from demur.watching.recording_block import current_recording
from demur.watching.results import ResultParts, build_output

log = logging.getLogger("demur")

_ABANDONED = "The caller stopped reading the stream before its end."
_UNEXPECTED_ARGUMENTS = (
    "Its arguments do not fit its signature. If another decorator adds or removes one, "
    "put @demur.watch below that decorator."
)
_HANDOVER_SECONDS = 0.2


@dataclass
class Watch:
    """What `demur.watch` has worked out about one function."""

    function: Callable[..., Any]
    feature: LazyFeature
    spec: OutputSpec
    arguments: Arguments
    parts: ResultParts
    owner: type | None = None  # the class, if the function is a method
    logged: set[str] = field(default_factory=set)

    def log_once(self, level: int, message: str) -> None:
        """Log a message, unless this function has caused it before."""
        if message not in self.logged:
            self.logged.add(message)
            log.log(level, "%s", message)


class WatchedCall:
    """A call that is frozen by `start`, and ended by one of `succeed`, `fail` and `abandon`.

    A call that cannot be recorded is stored as a failure without its data, so that it does not look like a
    quiet day. After `succeed` or `fail`, `settle` or `asettle` sends the decision and waits for it.
    """

    def __init__(self, watch: Watch, bound: BoundArguments | None) -> None:
        self.watch = watch
        self._bound = bound  # None if the arguments do not fit the function's signature
        self._recording = current_recording()
        self._is_replay = is_replaying()
        self._api: Feature
        self._call: FrozenCall | None = None  # None until it starts, and if even that fails
        self._item = DEFAULT_ITEM_ID
        self._output: JsonObject | None = None
        self._has_started = False
        self._has_ended = False

    def start(self) -> None:
        """Copy the arguments, just before the function can first read them."""
        if self._has_started:
            return
        self._has_started = True
        with self._shielded():
            self._api = self.watch.feature.api
            if self._bound is None:
                self._replace_with_failure(_UNEXPECTED_ARGUMENTS)
                return
            try:
                frozen = self.watch.arguments.freeze(self._bound)
                self._require_whole(frozen)
                self._item = str(frozen.input["items"][0]["id"])
                self._call = FrozenCall(self._api, frozen.input, self._recording.details)
            except InputError as error:
                self._replace_with_failure(str(error))

    def succeed(self, result: Any) -> None:
        """Note the function's result."""
        if self._output is None:
            try:
                self._output = build_output(result, self._item, self.watch.spec, self.watch.parts)
            except Exception as error:  # a property of the result may raise anything
                self.fail(error)

    def fail(self, error: BaseException) -> None:
        """Note that the function raised, or was cancelled."""
        self._output = self._output or describe_failure(error)

    def abandon(self) -> None:
        """Record a stream that will never be finished as a failure: half an answer is not an answer."""
        if self._call is None or self._has_ended or self._is_replay or sys.is_finalizing():
            return
        self._output = self._output or {"error": _ABANDONED}
        # The garbage collector may have called this in a thread that is inside the sender's own code.
        thread = threading.Thread(target=self.send_without_waiting, name="demur-abandoned", daemon=True)
        with suppress(RuntimeError):
            thread.start()
            thread.join(_HANDOVER_SECONDS)

    def send_without_waiting(self) -> None:
        """Hand the decision to the sender, as a task that is being cancelled must."""
        if self._call and not self._has_ended:
            with self._shielded():
                self._send(self._call)
                self._publish(self._call)

    def settle(self) -> None:
        """Send the decision, and wait for it no longer than a decorated call may."""
        if self._call is None or self._has_ended:
            return
        with self._shielded():
            self._api.prepare()
            self._send(self._call).wait()
            self._publish(self._call)

    async def asettle(self) -> None:
        """Do what `settle` does, without blocking the event loop."""
        if self._call is None or self._has_ended:
            return
        with self._shielded():
            try:
                await self._api.aprepare()
            finally:  # even if the task is cancelled, the model has answered
                self._send(self._call)
            await self._call.await_sent()
            self._publish(self._call)

    def _send(self, call: FrozenCall) -> FrozenCall:
        self._has_ended = True
        call.send(copy_output(self._output))
        return call

    def _publish(self, call: FrozenCall) -> None:
        """Give the decision to the `recording` blocks that were open when the function was called."""
        if self._recording.lists:
            decision = call.decision()
            for decisions in self._recording.lists:
                decisions.append(decision)

    def _require_whole(self, frozen: FrozenArguments) -> None:
        """Raise InputError if an argument could not be frozen."""
        if frozen.refused:
            causes = [f"The argument {name} {reason}." for name, reason in frozen.refused.items()]
            raise InputError(
                f"{' '.join(causes)} If the model does not see it, pass ignore={list(frozen.refused)} "
                "to demur.watch. Otherwise, give the function plain data."
            )
        for name in frozen.refused_defaults:
            self.watch.log_once(
                logging.WARNING,
                f"The default of {name} in {self.watch.arguments.function_name} cannot be frozen, so it is "
                f"left out. If the model never sees that argument, pass ignore={[name]} to demur.watch.",
            )

    def _replace_with_failure(self, reason: str) -> None:
        message = describe_unrecorded(self.watch.arguments.function_name, reason)
        self.watch.log_once(logging.ERROR, message)
        self._output = {"error": message}
        self._api.count_loss("unrecorded", message)

    @contextmanager
    def _shielded(self) -> Iterator[None]:
        """Log an error of Demur's own, such as a wrong DEMUR_URL, and keep it from the caller."""
        try:
            yield
        except Exception as error:
            cause = str(error) if isinstance(error, DemurError) else repr(error)
            message = describe_unrecorded(self.watch.arguments.function_name, cause)
            self.watch.log_once(logging.ERROR, message)
            for decisions in self._recording.lists:
                decisions.append(Decision(new_id(), UNKNOWN_STATUS, [message], None, stored=False))
