"""One recorded call, from its arguments to its decision. Nothing here raises to the caller."""

import logging
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from inspect import BoundArguments
from pathlib import Path
from typing import Any, Literal
from weakref import WeakValueDictionary

from demur.client import Client, Feature
from demur.client.decision import UNKNOWN_STATUS, Decision, Details, SubmittedDecision, with_id_and_time
from demur.domain.decision import new_id
from demur.domain.errors import DemurError, InputError
from demur.domain.jsontext import Json, JsonObject
from demur.domain.soundness import TYPES, why_unsound
from demur.freezing import Freezer, Frozen, UnfreezableError, copy_output, to_json
from demur.replay_mode import replaying_here
from demur.watching.arguments import Arguments, FrozenArguments
from demur.watching.results import Items, Results
from demur.watching.state import CallState, current_call, details_of, open_blocks, replaying

log = logging.getLogger("demur")

_SETTINGS = ("DEMUR_URL", "DEMUR_KEY", "DEMUR_REVIEWER", "DEMUR_SPOOL")
_ABANDONED = "The caller stopped reading the stream before its end."
_UNEXPECTED_ARGUMENTS = (
    "Its arguments do not fit its signature. If another decorator adds or removes one, "
    "put @demur.watch below that decorator."
)
_HANDOVER_SECONDS = 0.2
_ERROR_CHARS = 10_000

Settings = tuple[str | None, ...]

_default_clients: WeakValueDictionary[tuple[Settings, Path], Client] = WeakValueDictionary()


class LazyFeature:
    """The feature of a watched function. Without a client of its own, it follows DEMUR_URL and DEMUR_KEY.

    Programs often load their settings after their imports, and so after the function has been decorated.
    """

    def __init__(self, name: str, declaration: JsonObject, client: Client | None) -> None:
        self.name = name
        self._declaration = declaration
        self._own_client = client
        self._features: dict[Settings, Feature] = {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.current(), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return LazyFeature, (self.name, self._declaration, self._own_client)

    def current(self) -> Feature:
        """Return the feature on the store that the settings now name."""
        settings: Settings = ()
        if self._own_client is None:
            settings = tuple(map(os.environ.get, _SETTINGS))
        if settings not in self._features:
            # Watched functions share one client, and so its connections.
            client = self._own_client or _default_clients.setdefault((settings, Path.cwd()), Client())
            self._features[settings] = Feature(client, self.name, self._declaration, declare_now=False)
        return self._features[settings]


@dataclass(eq=False)
class Recorder:
    """A decorated function, and the feature to which its calls go."""

    function: Callable[..., Any]
    function_name: str
    feature: Feature | LazyFeature
    logged: set[str] = field(default_factory=set, init=False)

    def log_once(self, level: int, message: str) -> None:
        """Log a message, unless this function has caused it before."""
        if message not in self.logged:
            self.logged.add(message)
            log.log(level, "%s", message)


@dataclass(eq=False)
class Watch(Recorder):
    """What `demur.watch` has worked out about one function."""

    declaration: JsonObject
    arguments: Arguments
    results: Results
    owner: type | None = None  # the class, if the function is a method
    last_trial: tuple[Json, str | None] | None = None  # the shape of the last input, and what it showed

    def why_unreplayable(self, input: JsonObject, kept: dict[str, Frozen]) -> str | None:
        """Rebuild an input's values to see whether that works, unless the last one had the same shape."""
        item = None if self.arguments.options.items else input["items"][0]
        shape = (input.get(TYPES), list(item or ()), list(input.get("context", ())))
        if self.last_trial is None or self.last_trial[0] != shape:
            try:
                self.arguments.thaw(input, item, given=())
                for name, frozen in kept.items():
                    self.arguments.thaw_kept(name, frozen)
                self.last_trial = shape, None
            except InputError as error:
                self.last_trial = shape, str(error)
        return self.last_trial[1] or why_unsound(input)


class Call:
    """A call of a function that takes an input, and returns an output, in Demur's own shape.

    It is frozen by `start`, and ended by one of `succeed`, `fail` and `abandon`. Then `settle` or `asettle`
    sends the decision and waits for it. A call that cannot be recorded is logged and counted.
    """

    def __init__(self, recorder: Recorder, input: Json, details: Details | None = None) -> None:
        self._recorder = recorder
        self._given = input
        self._blocks = open_blocks()
        self._details = details_of(self._blocks) | (details or {})
        self._is_replay = replaying()
        self._feature: Feature | None = None
        self._fields: JsonObject | None = None  # the decision; None unless it is being recorded
        self._output: Json = None
        self._has_started = False
        self._describe: Callable[[], Decision]  # once the call has ended

    def start(self) -> None:
        """Copy the input, just before the function can first read it."""
        if self._has_started:
            return
        self._has_started = True
        with self._shielded():
            feature = self._recorder.feature
            self._feature = feature.current() if isinstance(feature, LazyFeature) else feature
            self._freeze()
            self._fields = to_json(with_id_and_time(dict(self._details)))

    def running(self) -> Any:
        """Return the context in which the function's own code runs."""
        return nullcontext()

    def succeed(self, result: Any) -> None:
        """Note the function's result."""
        self._end(result)

    def fail(self, error: BaseException) -> None:
        """Note that the function raised, or was cancelled."""
        message = "".join(traceback.format_exception_only(error)).strip()
        self._end({"error": message[:_ERROR_CHARS]})

    def abandon(self) -> None:
        """Record a stream that will never be finished as a failure: half an answer is not an answer."""
        if self._fields is None or self._is_replay or sys.is_finalizing():
            return
        self._end({"error": _ABANDONED})
        # The garbage collector may have called this in a thread that is inside the sender's own code.
        thread = threading.Thread(target=self.send_without_waiting, name="demur-abandoned", daemon=True)
        with suppress(RuntimeError):
            thread.start()
            thread.join(_HANDOVER_SECONDS)

    def send_without_waiting(self) -> None:
        """Hand the decision to the sender, as a task that is being cancelled must."""
        if self._fields is not None:
            with self._shielded():
                self._publish(self._submit().decision)

    def settle(self) -> None:
        """Send the decision, and wait for it no longer than a decorated call may."""
        if self._feature and self._fields is not None:
            with self._shielded():
                if not self._is_replay:
                    self._feature.prepare()
                submitted = self._submit()
                submitted.wait()
                self._publish(submitted.decision)

    async def asettle(self) -> None:
        """Do what `settle` does, without blocking the event loop."""
        if self._feature and self._fields is not None:
            with self._shielded():
                try:
                    if not self._is_replay:
                        await self._feature.aprepare()
                finally:  # even if the task is cancelled, the model has answered
                    submitted = self._submit()
                await submitted.await_sent()
                self._publish(submitted.decision)

    def decision(self, result: Any) -> Decision:
        """Describe what became of a call that has ended, with the function's own result as its output."""
        return replace(self._describe(), output=result)

    def _freeze(self) -> None:
        try:
            self._given = Freezer().freeze(self._given).json
        except UnfreezableError as error:
            raise InputError(f"Its input holds {error}, which JSON cannot hold.") from None

    def _input(self) -> Json:
        return self._given

    def _end(self, output: Json) -> None:
        if self._output is None:
            self._output = output

    def _submit(self) -> SubmittedDecision:
        assert self._feature and self._fields is not None
        fields, self._fields = self._fields, None
        fields["input"] = self._input()
        fields["output"] = copy_output(self._feature.with_text_verdicts(self._output))
        with replaying_here() if self._is_replay else nullcontext():
            return self._feature.submit(fields)

    def _publish(self, describe: Callable[[], Decision]) -> None:
        """Give the decision to the `recording` blocks that were open when the function was called."""
        self._describe = describe
        for block in self._blocks:
            block.decisions.append(describe())

    def _count(self, kind: Literal["unrecorded", "unreplayable"], reason: str) -> None:
        if self._feature and not self._is_replay:
            with suppress(Exception):
                self._feature.count_loss(kind, reason)

    @contextmanager
    def _shielded(self) -> Iterator[None]:
        """Report why a call cannot be recorded, such as a wrong DEMUR_URL, and keep that from the caller."""
        try:
            yield
        except Exception as error:
            self._fields = None
            cause = str(error)
            if not isinstance(error, DemurError):  # its message could quote data, which `status` must not
                cause = f"Copying its values raised {type(error).__name__}."
                log.debug("%s", cause, exc_info=True)
            message = f"A call of {self._recorder.function_name} is not recorded. {cause}"
            self._recorder.log_once(logging.ERROR, message)
            self._count("unrecorded", cause)
            id = new_id()
            self._publish(lambda: Decision(id, UNKNOWN_STATUS, [message], self._output, stored=False))


class WatchedCall(Call):
    """A call of a watched function, whose arguments and result have to be put into Demur's shape."""

    def __init__(self, watch: Watch, bound: BoundArguments | None) -> None:
        super().__init__(watch, None)
        self.watch = watch
        self._bound = bound  # None if the arguments do not fit the function's signature
        self._frozen: FrozenArguments
        self._state = CallState(watch.arguments.freezer(), current_call())

    def running(self) -> Any:
        outer = self._state.outer
        return (outer if outer and outer.is_replay else self._state).running()

    def succeed(self, result: Any) -> None:
        if self._bound is None or self._fields is None:
            self._end({})
            return
        arguments = self.watch.arguments
        try:
            items = Items(arguments.item_ids(self._frozen), self._frozen.elements)
            self._end(self.watch.results.output(result, items, arguments.named(self._bound)))
        except Exception as error:  # `output=`, or a property of the result, may raise anything
            self.fail(error)

    def _freeze(self) -> None:
        if self._bound is None:
            raise InputError(_UNEXPECTED_ARGUMENTS)
        self._frozen = self.watch.arguments.freeze(self._bound, self._state.freezer)
        if self._frozen.subject is not None:
            self._details["subject"] = self._frozen.subject

    def _end(self, output: Json) -> None:
        self._state.has_ended = True
        super()._end(self._state.added_to(output))

    def _input(self) -> JsonObject:
        state = self._state
        if state.refusal:
            raise state.refusal
        state.freezer.add_late_columns()
        kept = dict(state.kept)
        input = self.watch.arguments.build_input(self._frozen, kept)
        reason = self.watch.why_unreplayable(input, kept)
        if reason and not self._is_replay:
            message = f"The calls of {self.watch.function_name} cannot be replayed. {reason}"
            self.watch.log_once(logging.WARNING, message)
            self._count("unreplayable", reason)
        return input
