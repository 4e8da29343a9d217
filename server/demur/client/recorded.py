"""The `recorded` decorator, for a function that takes an input and returns an output in Demur's own shape."""

import asyncio
import functools
import inspect
import logging
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, Protocol, TypeVar, Unpack

from demur.client.decision import Decision, Details
from demur.client.feature import Feature
from demur.client.frozen_call import FrozenCall, describe_unrecorded
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject
from demur.replay_mode import is_replaying
from demur.signatures import signature_of

P = ParamSpec("P")
T = TypeVar("T", covariant=True)

log = logging.getLogger("demur")

_NOT_JSON = "JSON cannot hold its input. The program's log says why."


class Recorded(Protocol[P, T]):
    """A decorated function."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call the function, record the call, and return the function's own result."""

    def record(self, input: JsonObject, **details: Unpack[Details]) -> Decision:
        """Call the function with `input`, and return the decision, which holds its output."""


class AsyncRecorded(Protocol[P, T]):
    """A decorated async function."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]:
        """Call the function, record the call, and return the function's own result."""

    async def record(self, input: JsonObject, **details: Unpack[Details]) -> Decision:
        """Call the function with `input`, and return the decision, which holds its output."""


def wrap(function: Callable[..., Any], api: Feature) -> Any:
    """Wrap a function, or an object that can be called, so that each call is recorded."""
    recorder = _Recorder(function, api)
    if inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__):
        return _wrap_async(function, recorder)
    return _wrap_sync(function, recorder)


class _Recorder:
    """Freezes a function's calls. The input is the argument named `input`, or else the first.

    A call that cannot be recorded is stored as a failure without its data.
    """

    def __init__(self, function: Callable[..., Any], api: Feature) -> None:
        self._api = api
        self._function_name = getattr(function, "__name__", "the function")
        self._signature = signature_of(function)
        names = list(self._signature.parameters) or [""]
        self._input_index = names.index("input") if "input" in names else 0
        self._input_name = names[self._input_index]

    def freeze_plain_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> FrozenCall | None:
        """Freeze an ordinary call. If JSON cannot hold its input, log why and return None."""
        input: Json = kwargs.get(self._input_name)
        if self._input_index < len(args):
            input = args[self._input_index]
        try:
            return FrozenCall(self._api, input, {})
        except InputError as error:
            log.error("%s", describe_unrecorded(self._function_name, str(error)))
            self._api.count_loss("unrecorded", describe_unrecorded(self._function_name, _NOT_JSON))
            return None

    def freeze_record_call(self, input: JsonObject, details: Details) -> FrozenCall:
        """Freeze a call of `.record`, or raise if the input is malformed."""
        self._signature.bind(input)  # a call that cannot even start is no failure of the model
        call = FrozenCall(self._api, input, details)
        call.validate()
        return call


def _wrap_sync(function: Callable[..., Any], recorder: _Recorder) -> Any:
    def run(call: FrozenCall, /, *args: Any, **kwargs: Any) -> Any:
        try:
            output = function(*args, **kwargs)
        except Exception as error:
            call.send_failure(error)
            call.wait()
            raise
        call.send(output)
        call.wait()
        return output

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if is_replaying():
            return function(*args, **kwargs)
        call = recorder.freeze_plain_call(args, kwargs)
        if call is None:
            return function(*args, **kwargs)
        return run(call, *args, **kwargs)

    def record(input: JsonObject, **details: Unpack[Details]) -> Decision:
        call = recorder.freeze_record_call(input, details)
        run(call, input)
        return call.decision()

    wrapper.record = record  # type: ignore[attr-defined]
    return wrapper


def _wrap_async(function: Callable[..., Any], recorder: _Recorder) -> Any:
    async def run(call: FrozenCall, /, *args: Any, **kwargs: Any) -> Any:
        try:
            output = await function(*args, **kwargs)
        except Exception as error:
            call.send_failure(error)
            await call.await_sent()
            raise
        except asyncio.CancelledError as error:
            # This is how a timeout around the call arrives. A cancelled task must not wait.
            call.send_failure(error)
            raise
        call.send(output)
        await call.await_sent()
        return output

    @functools.wraps(function)
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        if is_replaying():
            return await function(*args, **kwargs)
        call = recorder.freeze_plain_call(args, kwargs)
        if call is None:
            return await function(*args, **kwargs)
        return await run(call, *args, **kwargs)

    async def record(input: JsonObject, **details: Unpack[Details]) -> Decision:
        call = recorder.freeze_record_call(input, details)
        await run(call, input)
        return call.decision()

    wrapper.record = record  # type: ignore[attr-defined]
    return wrapper
