"""The `recorded` decorator."""

import asyncio
import functools
import inspect
import logging
import threading
import traceback
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any, ParamSpec, Protocol, TypeVar, Unpack

from demur.client.decision import Decision, Details, complete
from demur.client.sender import Courier
from demur.client.transport import encode
from demur.domain import clock, jsontext
from demur.domain.decision import validate_decision
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject
from demur.replay_mode import is_replaying

P = ParamSpec("P")
T = TypeVar("T", covariant=True)

log = logging.getLogger("demur")


class Recorded(Protocol[P, T]):
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T: ...
    def record(self, input: JsonObject, **details: Unpack[Details]) -> Decision: ...


class AsyncRecorded(Protocol[P, T]):
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]: ...
    async def record(self, input: JsonObject, **details: Unpack[Details]) -> Decision: ...


class _Call:
    """One call's input, copied before the function can change it."""

    def __init__(self, courier: Courier, input: Json, details: Details) -> None:
        if unknown := details.keys() - Details.__annotations__.keys():
            raise TypeError(f"record() got an unexpected keyword argument {min(unknown)!r}")
        data = complete({"input": input, "output": None, **details})
        data["at"] = data.get("at") or clock.to_text(clock.now())  # it may arrive much later
        self._courier, self._data = courier, jsontext.loads(encode(data))
        validate_decision(self._data)

    def ended(self, output: Json) -> Decision:
        """The model has answered, so from here on nothing of Demur's may reach the product."""
        try:
            data = {**self._data, "output": _copied(output)}
            decision = self._courier.unsent(data) if is_replaying() else self._courier.deliver(data)
        except Exception as error:
            log.exception("Decision %s is not recorded.", self._data["id"])
            decision = Decision(
                str(self._data["id"]), "unknown", [f"Not recorded. {error}"], None, stored=False
            )
        return replace(decision, output=output)

    def failed(self, error: BaseException) -> None:
        self.ended({"error": "".join(traceback.format_exception_only(error)).strip()[:10_000]})


def _copied(output: Json) -> Json:
    """An output that JSON cannot hold is kept as text. That makes it invalid, and the fault is on record."""
    try:
        copy = jsontext.loads(encode(output, "output"))
        if faults := jsontext.find_errors(copy, "output", repeats=True):
            raise InputError.naming(faults[:1])
    except InputError as error:
        with suppress(Exception):
            return f"{error} {output!r:.100000}"
        return str(error)
    return copy


def wrap(function: Callable[..., Any], courier: Courier) -> Any:
    signature = inspect.signature(function)
    names = list(signature.parameters)
    place = names.index("input") if "input" in names else 0

    def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call | None:
        """A plain call goes ahead even where its input cannot be recorded."""
        try:
            input = args[place] if place < len(args) else kwargs.get(names[place] if names else "")
            return None if is_replaying() else _Call(courier, input, {})
        except InputError as error:
            log.error(
                "A call of %s is not recorded. %s", getattr(function, "__name__", "the function"), error
            )
            return None

    def run(call: _Call, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Decision:
        try:
            output = function(*args, **kwargs)
        except Exception as error:
            call.failed(error)
            raise
        return call.ended(output)

    async def run_async(call: _Call, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Decision:
        try:
            output = await function(*args, **kwargs)
        except Exception as error:
            await _aside(call.failed, error)
            raise
        except asyncio.CancelledError as error:
            # This is how a timeout around the call arrives. A cancelled task must not wait.
            _start(call.failed, error)
            raise
        return await _aside(call.ended, output)

    def plain(*args: Any, **kwargs: Any) -> Any:
        call = begin(args, kwargs)
        return run(call, args, kwargs).output if call else function(*args, **kwargs)

    async def plain_async(*args: Any, **kwargs: Any) -> Any:
        call = begin(args, kwargs)
        return (await run_async(call, args, kwargs)).output if call else await function(*args, **kwargs)

    def record(input: JsonObject, **details: Unpack[Details]) -> Decision:
        signature.bind(input)  # a call that cannot start is no failure of the model
        return run(_Call(courier, input, details), (input,), {})

    async def record_async(input: JsonObject, **details: Unpack[Details]) -> Decision:
        signature.bind(input)
        return await run_async(_Call(courier, input, details), (input,), {})

    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    wrapper: Any = functools.wraps(function)(plain_async if is_async else plain)
    wrapper.record = record_async if is_async else record
    return wrapper


def _start(action: Callable[[Any], T], argument: Any) -> Future[T]:
    """In a thread of its own: in the loop's shared pool it would queue behind the product's work."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        future.set_result(action(argument))

    try:
        threading.Thread(target=run, name="demur-wait").start()
    except RuntimeError:  # no thread can be started
        run()
    return future


async def _aside(action: Callable[[Any], T], argument: Any) -> T:
    """Wait for Demur without blocking the event loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:  # another loop, such as Trio's; the wait is bounded all the same
        return action(argument)
    return await asyncio.wrap_future(_start(action, argument))
