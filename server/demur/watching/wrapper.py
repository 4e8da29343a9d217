"""The object that takes a watched function's place."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from types import FunctionType, MethodType
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, overload

from demur.client import Feature
from demur.domain.jsontext import JsonObject
from demur.replay_mode import is_replaying
from demur.watching import replaying, streams
from demur.watching.calls import Watch, WatchedCall
from demur.watching.recording_block import current_recording

P = ParamSpec("P")
Rest = ParamSpec("Rest")
R = TypeVar("R", covariant=True)
T = TypeVar("T")
Receiver = TypeVar("Receiver")


class Watched(Protocol[P, R]):
    """A function that `demur.watch` has decorated, as a type checker sees it."""

    __name__: str
    __qualname__: str
    feature: Feature

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Call the function, record the call, and return the function's own result."""

    def replay(self, input: JsonObject, /, **arguments: Any) -> Any:
        """Call the function on a stored input, record nothing, and return Demur's form of the output.

        Await it if the function is async. `arguments` supplies those that were not recorded, and `self=`
        a method's object or a class method's class.
        """

    # A class method, any other through its class, a method through its object, and a static method.
    @overload
    def __get__(  # type: ignore[misc]
        self: Callable[Concatenate[type[Any], Rest], T], instance: object, owner: type
    ) -> "Watched[Rest, T]": ...
    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(
        self: Callable[Concatenate[Receiver, Rest], T], instance: Receiver, owner: type
    ) -> "Watched[Rest, T]": ...
    @overload
    def __get__(self, instance: object, owner: type) -> Self: ...


class WatchedFunction:
    """Records the calls of a function, and passes for that function in every other way.

    A plain wrapper function would not do. Its `replay` could not know the object of `bot.answer.replay`,
    and as a generator it would not run until it is read, when a `recording` block may have ended.
    """

    def __init__(self, watch: Watch, receiver: Any = None) -> None:
        def replay(input: JsonObject, /, **arguments: Any) -> Any:
            if receiver is not None:
                arguments.setdefault("self", receiver)
            return replaying.replay(watch, input, arguments)

        functools.update_wrapper(self, watch.function)
        # These are plain attributes, so that a decorator above this one copies them.
        self._watch = watch
        self.feature = watch.feature
        self.replay = replay

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        watch = self._watch
        run = functools.partial(watch.function, *args, **kwargs)
        # In a replay nothing is sent, but code inside a `recording` block still expects its decision.
        if is_replaying() and not current_recording().lists:
            return run()
        bound = watch.arguments.bind(args, kwargs)
        if bound is None and not hasattr(watch.function, "__wrapped__"):
            return run()  # the function refuses these arguments in its own words, and no model has failed
        call = WatchedCall(watch, bound)
        if inspect.iscoroutinefunction(watch.function):
            return _await_and_record(run, call)
        if inspect.isgeneratorfunction(watch.function) or inspect.isasyncgenfunction(watch.function):
            return streams.follow(run(), call)
        return _call_and_record(run, call)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        return MethodType(WatchedFunction(self._watch, instance), instance)

    def __set_name__(self, owner: type, name: str) -> None:
        self._watch.owner = owner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._watch.function, name)

    def __reduce__(self) -> str:
        return self._watch.arguments.function_name  # pickled by its name, as a function is

    def __repr__(self) -> str:
        return repr(self._watch.function)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` sees. Frameworks ask whether this is a function, and an async one."""
        if inspect.isfunction(self._watch.function):
            return FunctionType
        return WatchedFunction


def _call_and_record(run: Callable[[], Any], call: WatchedCall) -> Any:
    call.start()
    try:
        result = run()
    except Exception as error:
        call.fail(error)
        call.settle()
        raise
    if inspect.iscoroutine(result):
        return _await_and_record(lambda: result, call)
    if streams.is_stream(result, call.watch.spec):
        return streams.follow(result, call)
    call.succeed(result)
    call.settle()
    return result


async def _await_and_record(run: Callable[[], Awaitable[Any]], call: WatchedCall) -> Any:
    call.start()
    try:
        result = await run()
    except Exception as error:
        call.fail(error)
        await call.asettle()
        raise
    except GeneratorExit:
        raise
    except BaseException as error:  # this is how a timeout around the call arrives
        call.fail(error)
        call.send_without_waiting()
        raise
    if streams.is_stream(result, call.watch.spec):
        return streams.follow(result, call)
    call.succeed(result)
    await call.asettle()
    return result
