"""Passing a stream on to the caller piece by piece, and recording the call when the stream ends."""

import inspect
import weakref
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Iterator, Sized
from typing import Any, Self

from demur.domain.kinds import OutputSpec
from demur.watching.calls import WatchedCall
from demur.watching.results import join_pieces


def is_stream(result: Any, spec: OutputSpec) -> bool:
    """Return whether a result has yet to be read. A Pydantic model can be iterated too, and is no stream."""
    if isinstance(result, Iterator | AsyncIterable):
        return True
    is_whole = isinstance(result, Sized) or hasattr(type(result), "model_fields")
    return spec.kind == "text" and isinstance(result, Iterable) and not is_whole


def follow(stream: Any, call: WatchedCall) -> Any:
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
    try:
        piece = next(stream)
        while True:
            pieces.append(piece)
            try:
                sent = yield piece
            except GeneratorExit:
                call.abandon()
                stream.close()
                raise
            except BaseException as error:
                piece = stream.throw(error)
            else:
                piece = stream.send(sent)
    except StopIteration as end:
        call.succeed(join_pieces(pieces, call.watch.spec))
        call.settle()
        return end.value
    except Exception as error:
        call.fail(error)
        call.settle()
        raise


async def _apass_on(stream: AsyncGenerator[Any, Any], call: WatchedCall) -> AsyncGenerator[Any, Any]:
    """Do what `_pass_on` does, for an async generator."""
    call.start()
    pieces = []
    try:
        piece = await anext(stream)
        while True:
            pieces.append(piece)
            try:
                sent = yield piece
            except GeneratorExit:
                call.abandon()
                await stream.aclose()
                raise
            except BaseException as error:
                piece = await stream.athrow(error)
            else:
                piece = await stream.asend(sent)
    except StopAsyncIteration:
        call.succeed(join_pieces(pieces, call.watch.spec))
        await call.asettle()
    except Exception as error:
        call.fail(error)
        await call.asettle()
        raise
    except BaseException:  # the task was cancelled, as it is when a browser disconnects
        call.abandon()
        raise


async def _aread(stream: AsyncIterable[Any]) -> AsyncGenerator[Any, None]:
    async for piece in stream:
        yield piece


class _Stream:
    """Stands for a stream that is an object of its own, and keeps its attributes and its `with` block."""

    def __init__(self, original: Any, pieces: Generator[Any, Any, Any]) -> None:
        self._original = original
        self._pieces = pieces

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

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


class _AsyncStream:
    """Does what `_Stream` does, for an async stream."""

    def __init__(self, original: Any, pieces: AsyncGenerator[Any, Any]) -> None:
        self._original = original
        self._pieces = pieces

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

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
