"""A stream reaches the caller piece by piece, and only a finished one is an answer."""

import asyncio
import inspect
import io
from collections.abc import AsyncIterator, Generator, Iterator

import pytest

import demur
from demur.watching import calls
from support.watched import stored

watch = demur.watch("chat", rule="A rule.")
INPUT = {"items": [{"id": "1", "text": "ab"}]}
ABANDONED = {"error": "The caller stopped reading the stream before its end."}


@pytest.fixture(autouse=True)
def _patient_handover(monkeypatch):
    monkeypatch.setattr(calls, "_HANDOVER_SECONDS", 60)


@watch
def spell(text: str) -> Iterator[str]:
    for letter in text:
        if letter == "!":
            raise ConnectionError("Cut off.")
        yield letter


@watch
def returns_generator(text: str) -> Iterator[str]:
    return spell.__wrapped__(text)


@watch
def returns_object(text: str) -> Iterator[str]:
    return map(str, spell.__wrapped__(text))


@watch
async def aspell(text: str) -> AsyncIterator[str]:
    for letter in spell.__wrapped__(text):
        await asyncio.sleep(3_600 if letter == "…" else 0)
        yield letter


class Reply:
    status = 200

    def __init__(self, text):
        self.text = text

    def __aiter__(self):
        return aspell.__wrapped__(self.text)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        self.status = "closed"


@watch
async def returns_async_object(text: str) -> AsyncIterator[str]:
    return Reply(text)


def outputs(decisions):
    return [stored(spell, decision)["output"] for decision in decisions]


@pytest.mark.parametrize("function", [spell, returns_generator, returns_object])
def test_a_stream_is_recorded_when_it_ends_fails_or_is_dropped(function):
    with demur.recording(subject="user-42") as decisions:
        whole, cut, dropped = function("ab"), function("a!"), function("ab")
    assert next(whole) == next(dropped) == "a"
    assert decisions == []
    assert list(whole) == ["b"]
    with pytest.raises(ConnectionError):
        list(cut)
    del whole, cut, dropped
    assert outputs(decisions) == [{"prose": "ab"}, {"error": "ConnectionError: Cut off."}, ABANDONED]
    assert stored(spell, decisions[0])["subject"] == "user-42"
    assert function.replay(INPUT) == {"prose": "ab"}


def test_an_unread_stream_is_a_failure_only_if_the_function_ran():
    with demur.recording() as decisions:
        spell("ab")
        returns_generator("ab")
    assert outputs(decisions) == [ABANDONED]


def test_a_generator_keeps_send_throw_and_its_return_value():
    @watch
    def talk() -> Generator[str, str, int]:
        try:
            yield (yield "a")
        except KeyError:
            yield "c"
        return 7

    assert inspect.isgeneratorfunction(talk)
    with demur.recording() as decisions:
        stream = talk()
    assert [next(stream), stream.send("b"), stream.throw(KeyError())] == ["a", "b", "c"]
    with pytest.raises(StopIteration, match="7"):
        next(stream)
    assert outputs(decisions) == [{"prose": "abc"}]


def test_a_stream_object_keeps_its_attributes_and_its_with_block():
    @watch
    def lines(text: str) -> Iterator[str]:
        return io.StringIO(text)

    with demur.recording() as decisions, lines("a\nb") as stream:
        assert (next(stream), stream.getvalue()) == ("a\n", "a\nb")
    assert stream.closed
    assert outputs(decisions) == [ABANDONED]


def test_async_streams():
    async def read(stream):
        return [piece async for piece in stream]

    async def main():
        assert await read(aspell("ab")) == ["a", "b"]
        with pytest.raises(ConnectionError):
            await read(aspell("a!"))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(read(aspell("a…")), 0.01)
        closed = aspell("ab")
        await anext(closed)
        await closed.aclose()
        async with await returns_async_object("cd") as reply:
            assert (reply.status, await read(reply)) == (200, ["c", "d"])
        assert reply.status == "closed"
        assert await aspell.replay(INPUT) == await returns_async_object.replay(INPUT) == {"prose": "ab"}

    assert inspect.isasyncgenfunction(aspell)
    with demur.recording() as decisions:
        asyncio.run(main())
    failed = {"error": "ConnectionError: Cut off."}
    assert outputs(decisions) == [{"prose": "ab"}, failed, ABANDONED, ABANDONED, {"prose": "cd"}]
