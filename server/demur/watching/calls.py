"""One recorded call, from its arguments to its decision. Nothing here raises to the caller."""

import logging
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from inspect import BoundArguments
from pathlib import Path
from typing import Any, Literal
from weakref import WeakValueDictionary

from demur.client import Client, Feature
from demur.client.decision import UNKNOWN_STATUS, Decision, Details, with_id_and_time
from demur.domain import clock
from demur.domain.decision import new_id
from demur.domain.errors import DemurError, InputError
from demur.domain.jsontext import Json, JsonObject
from demur.domain.soundness import TYPES, why_unsound
from demur.freezing import Freezer, Frozen, UnfreezableError, copy_output, to_json
from demur.watching.arguments import Arguments, name_of
from demur.watching.results import Results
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
    feature: Feature | LazyFeature
    logged: set[str] = field(default_factory=set, init=False)

    @property
    def name(self) -> str:
        """The function's qualified name."""
        return name_of(self.function)


@dataclass(eq=False)
class Watch(Recorder):
    """What `demur.watch` has worked out about one function."""

    declaration: JsonObject
    arguments: Arguments
    results: Results
    _last_trial: tuple[Json, str | None] = (None, None)  # the shape of the last input, and what it showed

    def why_unreplayable(self, input: JsonObject, kept: dict[str, Frozen]) -> str | None:
        """Rebuild an input's values to see whether that works, unless the last one had the same shape."""
        item = {} if self.arguments.options.items else input["items"][0]
        shape = (input.get(TYPES), list(item), list(input.get("context", ())))
        if self._last_trial[0] != shape:
            try:
                self.arguments.thaw(input, item)
                for name, frozen in kept.items():
                    self.arguments.thaw_kept(name, frozen)
                self._last_trial = shape, None
            except InputError as error:
                self._last_trial = shape, str(error)
        return self._last_trial[1] or why_unsound(input)


def failure(error: BaseException) -> JsonObject:
    """Return the output of a call that raised, or was cancelled."""
    return {"error": "".join(traceback.format_exception_only(error)).strip()[:_ERROR_CHARS]}


class Call:
    """A call of a function that takes an input, and returns an output, in Demur's own shape.

    It is frozen by `start`, and ended by the first of `end`, `aend`, `hand_over` and `abandon`. A call that
    cannot be recorded is logged and counted.
    """

    describe: Callable[[], Decision]  # says what became of the call, once it has ended
    _feature: Feature  # once it has started

    def __init__(self, recorder: Recorder, input: Json, details: Details | None = None) -> None:
        self._recorder = recorder
        self._given = input
        self._blocks = open_blocks()
        self._details = details_of(self._blocks) | (details or {})
        self._is_replay = replaying()
        # A replay sends nothing, but code inside a `recording` block expects its decision.
        self.is_wanted = bool(self._blocks) or not self._is_replay
        self._has_started = False
        self._fields: JsonObject | None = None  # the decision so far, while it is being recorded

    def start(self) -> None:
        """Copy the input, just before the function can first read it."""
        if not self._has_started:
            self._has_started = True
            with self._shielded():
                feature = self._recorder.feature
                self._feature = feature.current() if isinstance(feature, LazyFeature) else feature
                self._freeze()
                self._started_at = clock.now()
                self._fields = to_json(self._details)

    def running(self) -> AbstractContextManager[None]:
        """Return the context in which the function's own code runs."""
        return nullcontext()

    def output_of(self, result: Any) -> Json:
        """Return the output that a result of the function stands for."""
        return result

    def end(self, output: Json) -> None:
        """Send the decision, and wait for it no longer than a decorated call may."""
        with self._shielded():
            if fields := self._complete(output):
                self._feature.prepare()
                submitted = self._feature.submit(fields)
                submitted.wait()
                self._publish(submitted.decision)

    async def aend(self, output: Json) -> None:
        """Do what `end` does, without blocking the event loop."""
        with self._shielded():
            if fields := self._complete(output):
                try:
                    await self._feature.aprepare()
                finally:  # even if the task is cancelled, the model has answered
                    submitted = self._feature.submit(fields)
                await submitted.await_sent()
                self._publish(submitted.decision)

    def hand_over(self, output: Json) -> None:
        """Send the decision without waiting, as a task that is being cancelled must."""
        with self._shielded():
            if fields := self._complete(output):
                self._publish(self._feature.submit(fields).decision)

    def abandon(self) -> None:
        """Record a stream that will never be finished as a failure: half an answer is not an answer."""
        if self._fields is None or self._is_replay or sys.is_finalizing():
            return
        # The garbage collector may have called this in a thread that is inside the sender's own code.
        thread = threading.Thread(target=self.hand_over, args=[{"error": _ABANDONED}], daemon=True)
        with suppress(RuntimeError):
            thread.start()
            thread.join(_HANDOVER_SECONDS)

    def _freeze(self) -> None:
        try:
            self._given = Freezer().freeze(self._given).json
        except UnfreezableError as error:
            raise InputError(f"Its input holds {error}, which JSON cannot hold.") from None

    def _input(self) -> Json:
        return self._given

    def _complete(self, output: Json) -> JsonObject | None:
        """End the call, and return its whole decision if that is to be sent."""
        fields, self._fields = self._fields, None
        if fields is None:
            return None
        fields = with_id_and_time(fields, self._started_at)
        fields["input"] = self._input()
        fields["output"] = copy_output(self._feature.with_text_verdicts(output))
        if self._is_replay:
            decision = Decision.unstored(fields, self._feature.definition)
            self._publish(lambda: decision)
            return None
        return fields

    def _publish(self, describe: Callable[[], Decision]) -> None:
        """Give the decision to the `recording` blocks that were open when the function was called."""
        self.describe = describe
        for block in self._blocks:
            block.decisions.append(describe())

    def _report(self, kind: Literal["unrecorded", "unreplayable"], message: str, reason: str) -> None:
        """Log a loss, unless this function has had the same before, and count it for `demur status`."""
        if message not in self._recorder.logged:
            self._recorder.logged.add(message)
            log.log(logging.ERROR if kind == "unrecorded" else logging.WARNING, "%s", message)
        if not self._is_replay:
            with suppress(Exception):  # without a store, it has no feature
                self._feature.count_loss(kind, reason)

    @contextmanager
    def _shielded(self) -> Iterator[None]:
        """Report why a call cannot be recorded, such as a wrong DEMUR_URL, and keep that from the caller."""
        try:
            yield
        except Exception as error:
            cause = str(error)
            if not isinstance(error, DemurError):  # its message could quote data, which `status` must not
                cause = f"Copying its values raised {type(error).__name__}."
                log.debug("%s", cause, exc_info=True)
            message = f"A call of {self._recorder.name} is not recorded. {cause}"
            self._report("unrecorded", message, cause)
            decision = Decision(new_id(), UNKNOWN_STATUS, [message], None, stored=False)
            self._publish(lambda: decision)


class WatchedCall(Call):
    """A call of a watched function, whose arguments and result have to be put into Demur's shape."""

    def __init__(self, watch: Watch, bound: BoundArguments | None) -> None:
        super().__init__(watch, None)
        self.watch = watch
        self._bound = bound  # None if the arguments do not fit the function's signature
        self._state = CallState(watch.arguments.freezer(), current_call())

    def running(self) -> AbstractContextManager[None]:
        outer = self._state.outer
        return (outer if outer and outer.is_replay else self._state).running()

    def output_of(self, result: Any) -> Json:
        if self._fields is None:
            return {}
        try:
            return self.watch.results.output(result, self._items, self._named)
        except Exception as error:  # `output=`, or a property of the result, may raise anything
            return failure(error)

    def _freeze(self) -> None:
        if self._bound is None:
            raise InputError(_UNEXPECTED_ARGUMENTS)
        arguments = self.watch.arguments
        self._named = arguments.named(self._bound)
        self._values = arguments.freeze(self._bound, self._state.freezer)
        self._ids = arguments.item_ids(self._values)
        self._items = arguments.items_by_id(self._ids, self._named)
        if (subject := arguments.subject(self._named)) is not None:
            self._details["subject"] = subject

    def _complete(self, output: Json) -> JsonObject | None:
        self._state.has_ended = True
        return super()._complete(self._state.added_to(output))

    def _input(self) -> JsonObject:
        if self._state.refusal:
            raise self._state.refusal
        self._state.freezer.add_late_columns()
        kept = dict(self._state.kept)
        input = self.watch.arguments.build_input(self._values, self._ids, kept)
        if not self._is_replay and (reason := self.watch.why_unreplayable(input, kept)):
            message = f"The calls of {self.watch.name} cannot be replayed. {reason}"
            self._report("unreplayable", message, reason)
        return input
