"""The object that takes a decorated function's place, and follows each call to its end."""

import functools
import inspect
import weakref
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Coroutine, Generator
from dataclasses import replace
from types import FunctionType, MethodType
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, Unpack, overload

from demur.client import Feature
from demur.client.decision import Decision, Details
from demur.domain.decision import validate_decision
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject
from demur.freezing import to_json
from demur.signatures import signature_of
from demur.watching.calls import Call, Recorder, Watch, WatchedCall, failure
from demur.watching.replay import Replay
from demur.watching.state import current_call, replaying, validate_details

P = ParamSpec("P")
Rest = ParamSpec("Rest")
R = TypeVar("R", covariant=True)
T = TypeVar("T")
Receiver = TypeVar("Receiver")

# Makes the `Call` for a function's arguments, or gives None if there is nothing to record.
Begin = Callable[[tuple[Any, ...], dict[str, Any]], Call | None]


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


class Recorded(Protocol[P, R]):
    """A decorated function."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Call the function, record the call, and return the function's own result."""

    def record(self, input: JsonObject, **details: Unpack[Details]) -> Decision:
        """Call the function with `input`, and return the decision, which holds its output."""


class AsyncRecorded(Protocol[P, R]):
    """A decorated async function."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, R]:
        """Call the function, record the call, and return the function's own result."""

    async def record(self, input: JsonObject, **details: Unpack[Details]) -> Decision:
        """Call the function with `input`, and return the decision, which holds its output."""


class _Wrapper:
    """Records the calls of a function, and passes for that function in every other way.

    A plain wrapper function would not do. Its `replay` could not know the object of `bot.answer.replay`, and
    as a coroutine or a generator it would not run until later, when a `recording` block may have ended.
    """

    def __init__(self, recorder: Recorder, begin: Begin, attributes: dict[str, Any]) -> None:
        functools.update_wrapper(self, recorder.function)
        vars(self).update(attributes)  # a decorator above this one copies them
        self._recorder = recorder
        self._begin = begin

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _call(self._recorder.function, self._begin, args, kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        if not isinstance(self._recorder, Watch):
            return MethodType(self, instance)
        return MethodType(watched(self._recorder, instance), instance)

    def __getattr__(self, name: str) -> Any:
        call, function, begin = _call, self._recorder.function, self._begin
        if name not in ("__code__", "__closure__") or _runs_later(function):
            return getattr(function, name)

        # cloudpickle copies a script's function from these parts, and the copy should record too.
        def copy(*args: Any, **kwargs: Any) -> Any:
            return call(function, begin, args, kwargs)

        return getattr(copy, name)

    def __reduce__(self) -> str:
        return self._recorder.name  # pickled by its name, as a function is

    def __repr__(self) -> str:
        return repr(self._recorder.function)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` sees. Frameworks ask whether this is a function, and an async one."""
        if inspect.isfunction(self._recorder.function):
            return FunctionType
        return _Wrapper


def watched(watch: Watch, receiver: Any = None) -> Any:
    """Wrap a function for `demur.watch`. With `receiver`, its `replay` is that object's."""
    attributes = {"feature": watch.feature, "replay": Replay(watch, receiver)}
    return _Wrapper(watch, functools.partial(_begin_watched, watch), attributes)


def _begin_watched(watch: Watch, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call | None:
    if current_call() is None and replaying():
        _refuse_raw_input(watch, args)
    try:
        return WatchedCall(watch, watch.arguments.signature.bind(*args, **kwargs))
    except TypeError:
        # A plain function refuses these arguments in its own words, and no model has failed.
        return WatchedCall(watch, None) if hasattr(watch.function, "__wrapped__") else None


def _refuse_raw_input(watch: Watch, args: tuple[Any, ...]) -> None:
    """Raise InputError if a replay reached the function through a wrapper that Demur could not see into."""
    for name, value in zip(watch.arguments.signature.parameters, args, strict=False):
        match value:
            case {"items": [{"id": _}, *_]} if name != "input":
                raise InputError(
                    f"{watch.name} was given a whole input as its {name}. Name the watched function "
                    "itself, and not something that calls it."
                )


def recorded(function: Callable[..., Any], feature: Feature) -> Any:
    """Wrap a function for `Feature.recorded`. Its input is the argument named `input`, or else the first."""
    recorder = Recorder(function, feature)
    signature = signature_of(function)
    names = list(signature.parameters) or [""]
    index = names.index("input") if "input" in names else 0

    def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        return Call(recorder, args[index] if index < len(args) else kwargs.get(names[index]))

    def begin_strictly(input: JsonObject, details: Details) -> Call:
        signature.bind(input)  # a call that cannot even start is no failure of the model
        validate_details("record", details)
        validate_decision(to_json({**details, "input": input, "output": None}))
        return Call(recorder, input, details)

    def record(input: JsonObject, **details: Unpack[Details]) -> Decision:
        call = begin_strictly(input, details)
        output = _call_and_record(functools.partial(function, input), call)
        return replace(call.describe(), output=output)

    async def arecord(input: JsonObject, **details: Unpack[Details]) -> Decision:
        call = begin_strictly(input, details)
        output = await _await_and_record(functools.partial(function, input), call)
        return replace(call.describe(), output=output)

    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
    return _Wrapper(recorder, begin, {"record": arecord if is_async else record})


def _runs_later(function: Callable[..., Any]) -> bool:
    """Return whether calling a function runs none of its code yet."""
    is_generator = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
    return is_generator or inspect.iscoroutinefunction(function)


def _call(function: Callable[..., Any], begin: Begin, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    run = functools.partial(function, *args, **kwargs)
    call = begin(args, kwargs)
    if call is None or not call.is_wanted:
        return run()
    if inspect.iscoroutinefunction(function):
        return _await_and_record(run, call)
    if _runs_later(function) and isinstance(call, WatchedCall):
        return _follow(run(), call)
    return _call_and_record(run, call)


def _call_and_record(run: Callable[[], Any], call: Call) -> Any:
    call.start()
    try:
        with call.running():
            result = run()
    except Exception as error:
        call.end(failure(error))
        raise
    if inspect.iscoroutine(result):
        return _await_and_record(lambda: result, call)
    if isinstance(call, WatchedCall) and call.watch.results.is_stream(result):
        return _follow(result, call)
    call.end(call.output_of(result))
    return result


async def _await_and_record(run: Callable[[], Awaitable[Any]], call: Call) -> Any:
    call.start()
    try:
        with call.running():
            result = await run()
    except Exception as error:
        await call.aend(failure(error))
        raise
    except GeneratorExit:
        raise
    except BaseException as error:  # this is how a timeout around the call arrives
        call.hand_over(failure(error))
        raise
    if isinstance(call, WatchedCall) and call.watch.results.is_stream(result):
        return _follow(result, call)
    await call.aend(call.output_of(result))
    return result


def _follow(stream: Any, call: WatchedCall) -> Any:
    """Return a stream that behaves like this one, and ends the call when it is finished or dropped."""
    followed: Any
    if inspect.isgenerator(stream):
        followed = _pass_on(stream, call)
    elif inspect.isasyncgen(stream):
        followed = _apass_on(stream, call)
    elif isinstance(stream, AsyncIterable):
        followed = _AsyncStream(stream, _apass_on(_aread(stream), call))
    else:
        followed = _Stream(stream, _pass_on((piece for piece in stream), call))
    # A generator that was never started runs none of its code when it is dropped.
    weakref.finalize(followed, call.abandon).atexit = False
    return followed


def _pass_on(stream: Generator[Any, Any, Any], call: WatchedCall) -> Generator[Any, Any, Any]:
    """Do what `yield from stream` does, and keep the pieces."""
    call.start()
    pieces = []
    resume: Callable[[], Any] = stream.__next__
    try:
        while True:
            with call.running():
                pieces.append(resume())
            try:
                resume = functools.partial(stream.send, (yield pieces[-1]))
            except GeneratorExit:
                call.abandon()
                stream.close()
                raise
            except BaseException as error:
                resume = functools.partial(stream.throw, error)
    except StopIteration as end:
        call.end(call.output_of(call.watch.results.join(pieces)))
        return end.value
    except Exception as error:
        call.end(failure(error))
        raise


async def _apass_on(stream: AsyncGenerator[Any, Any], call: WatchedCall) -> AsyncGenerator[Any, Any]:
    """Do what `_pass_on` does, for an async generator."""
    call.start()
    pieces = []
    resume: Callable[[], Awaitable[Any]] = stream.__anext__
    try:
        while True:
            with call.running():
                pieces.append(await resume())
            try:
                resume = functools.partial(stream.asend, (yield pieces[-1]))
            except GeneratorExit:
                call.abandon()
                await stream.aclose()
                raise
            except BaseException as error:
                resume = functools.partial(stream.athrow, error)
    except StopAsyncIteration:
        await call.aend(call.output_of(call.watch.results.join(pieces)))
    except Exception as error:
        await call.aend(failure(error))
        raise
    except BaseException:  # the task was cancelled, as it is when a browser disconnects
        call.abandon()
        raise


async def _aread(stream: AsyncIterable[Any]) -> AsyncGenerator[Any, None]:
    async for piece in stream:
        yield piece


class _StreamObject:
    """Stands for a stream that is an object of its own, and keeps its attributes and its `with` block."""

    def __init__(self, original: Any, pieces: Any) -> None:
        self._original = original
        self._pieces = pieces

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


class _Stream(_StreamObject):
    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._pieces)

    def __enter__(self) -> Any:
        entered = self._original.__enter__()
        return self if entered is self._original else entered

    def __exit__(self, *error: object) -> Any:
        self._pieces.close()
        return self._original.__exit__(*error)

    def close(self) -> Any:
        """Close the stream. Reading on would otherwise find its end, and take half an answer as whole."""
        self._pieces.close()
        return self._original.close()


class _AsyncStream(_StreamObject):
    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return await anext(self._pieces)

    async def __aenter__(self) -> Any:
        entered = await self._original.__aenter__()
        return self if entered is self._original else entered

    async def __aexit__(self, *error: object) -> Any:
        await self._pieces.aclose()
        return await self._original.__aexit__(*error)
