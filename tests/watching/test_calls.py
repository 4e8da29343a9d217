"""A watched function behaves as it did, whatever kind of function it is and whatever happens to Demur."""

import asyncio
import contextlib
import contextvars
import copy
import functools
import inspect
import itertools
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cloudpickle
import pytest
from pydantic import BaseModel

import demur
from demur.replay_mode import replay_entry
from support.watched import call_and_read, losses, status_counts, stored

watch = demur.watch("f", rule="A rule.")
INPUT = {"items": [{"id": "1", "text": "spam"}]}
TRUE = {"verdicts": {"1": "true"}}


@watch
def is_spam(text: str) -> bool:
    """Its docstring."""
    if text == "crash":
        raise LookupError("No model.")
    return text == "spam"


@watch
async def is_spam_later(text: str) -> bool:
    await asyncio.sleep(3_600 if text == "hang" else 0)
    return text == "spam"


def plainly(function):
    return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))


class Filter(BaseModel):
    word: str = "spam"

    @watch
    def method(self, text: str) -> bool:
        return text == self.word

    @classmethod
    @watch
    def of_class(cls, text: str) -> bool:
        return cls is Filter

    @watch
    @classmethod
    def of_class_below(cls, text: str) -> bool:
        return cls is Filter

    @staticmethod
    @watch
    def static(text: str) -> bool:
        return True


def test_it_passes_for_the_function():
    assert (is_spam.__name__, is_spam.__doc__) == ("is_spam", "Its docstring.")
    assert str(inspect.signature(is_spam)) == "(text: str) -> bool"
    assert str(inspect.signature(Filter().method)) == "(text: str) -> bool"
    assert inspect.isfunction(is_spam)
    assert inspect.iscoroutinefunction(is_spam_later)
    assert not inspect.iscoroutinefunction(is_spam)
    for function in (is_spam, Filter.method):
        assert pickle.loads(pickle.dumps(function)) is function
        assert copy.deepcopy(function) is function
    assert pickle.loads(pickle.dumps(Filter(word="ham").method))("ham") is True


def test_decorating_touches_no_store_and_plain_calls_load_no_pydantic():
    script = """
import os, sys, demur
@demur.watch("f", rule="A rule.")
def judge(text: str) -> bool: return True
heavy = {"flask", "sqlalchemy", "marshmallow", "pydantic", "pydantic_core", "urllib3", "asyncio"}
print(heavy & set(sys.modules), os.listdir())
os.environ["DEMUR_URL"] = "sqlite:///later.db"
judge("a")
judge.feature.flush()
print({"pydantic", "pydantic_core"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set() []\nset()\n"
    assert Path("later.db").exists()


@pytest.mark.skipif(sys.version_info < (3, 14), reason="An annotation had to be defined, or in quotes.")
def test_an_annotation_may_name_a_type_that_only_the_type_checker_imports():
    @demur.watch("f", rule="A rule.", ignore=["client"])
    def judge(text: str, client: OpenAI | None = None) -> bool:  # noqa: F821
        return True

    @judge.feature.recorded
    def judge_batch(input, client: OpenAI | None = None):  # noqa: F821
        return TRUE

    assert judge.replay(call_and_read(judge, "spam")["input"]) == TRUE
    assert judge_batch.record(INPUT).status == "ok"


def test_it_records_through_a_client_of_ones_own(client):
    judge = demur.watch("f", rule="A rule.", client=client)(is_spam.__wrapped__)
    assert call_and_read(judge, "spam")["output"] == TRUE
    assert [item["verdict"] for item in client.feature("f").queue()["items"]] == ["true"]


def test_an_exception_is_recorded_and_raised_but_a_wrong_call_is_no_failure_of_the_model():
    with demur.recording() as decisions:
        with pytest.raises(LookupError, match="No model"):
            is_spam("crash")
        with pytest.raises(TypeError, match=r"is_spam_later\(\) missing 1 required"):
            is_spam_later()
    assert [stored(is_spam, decision)["output"] for decision in decisions] == [
        {"error": "LookupError: No model."}
    ]


def test_async_calls_are_recorded_and_so_is_a_timeout():
    async def main():
        with demur.recording() as decisions:
            assert await is_spam_later("spam") is True
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(is_spam_later("hang"), 0.01)
        assert await is_spam_later.replay(INPUT) == TRUE
        return decisions

    assert [stored(is_spam, decision)["status"] for decision in asyncio.run(main())] == ["ok", "failed"]


def test_other_decorators_may_stand_above_and_below():
    judge = plainly(watch(plainly(is_spam_later.__wrapped__)))
    assert asyncio.run(judge("spam")) is True
    assert asyncio.run(judge.replay(INPUT)) == TRUE
    assert status_counts(judge) == {"ok": 1}


def test_a_call_that_another_decorator_completes_shows_as_unrecorded(caplog):
    def with_client(function):
        return functools.wraps(function)(lambda text: function("a client", text))

    @watch
    @with_client
    def judge(client, text: str) -> bool:
        return True

    assert judge("spam") is True
    assert list(losses(judge)) == ["unrecorded"]
    assert "put @demur.watch below that decorator" in caplog.text


@pytest.mark.parametrize("name", ["method", "of_class", "of_class_below", "static"])
def test_a_method_is_recorded_without_its_object_and_replays(name):
    decision = call_and_read(getattr(Filter(), name), "spam")
    assert (decision["input"], decision["output"]) == (INPUT, TRUE)
    assert replay_entry(getattr(Filter() if name == "method" else Filter, name))(INPUT) == TRUE


def test_a_method_replays_on_its_own_object_or_says_that_it_needs_one():
    class Needy:
        def __init__(self, word):
            self.word = word

        @watch
        def judge(self, text: str) -> bool:
            return text == self.word

    assert Needy("ham").judge.replay(INPUT) == {"verdicts": {"1": "false"}}
    with pytest.raises(demur.InputError, match=r'needy\.judge, or pass live={"self"'):
        Needy.judge.replay(INPUT)


def test_a_replay_never_takes_a_parent_class_for_its_child():
    class Parent:
        @watch
        def judge(self, text: str) -> bool:
            return type(self) is not Parent

    class Child(Parent):
        pass

    assert Child().judge.replay(INPUT) == TRUE
    with pytest.raises(demur.InputError, match="cannot tell which object or class"):
        Child.judge.replay(INPUT)


def test_a_method_under_another_decorator_is_replayed_on_the_object_that_was_named():
    class Bot:
        word = "ham"

        @plainly
        @watch
        def judge(self, text: str) -> bool:
            return text == self.word

        @classmethod
        @plainly
        @watch
        def of_class(cls, text: str) -> bool:
            return text == cls.word

    class SpamBot(Bot):
        word = "spam"

    assert replay_entry(SpamBot().judge)(INPUT) == replay_entry(SpamBot.of_class)(INPUT) == TRUE


def test_a_replay_records_nothing_even_of_the_functions_that_it_calls():
    @watch
    def outer(text: str) -> bool:
        is_spam(text)
        with demur.recording() as decisions:
            is_spam(text)
        is_spam.feature.ticket(decisions[-1].id, viewer="user-42")
        return (decisions[-1].status, decisions[-1].stored) == ("ok", False)

    assert outer.replay(INPUT) == TRUE
    assert not Path("demur.db").exists()


def test_recording_blocks_nest_and_their_decisions_serve_for_tickets():
    with demur.recording(subject="user-42", domain="outer", meta={"a": 1}) as outer:
        with demur.recording(domain="inner", meta={"b": 2}) as inner:
            is_spam("spam")
        is_spam("ham")
    is_spam("outside")
    assert inner == outer[:1]
    details = [stored(is_spam, decision) for decision in outer]
    assert [(d["subject"], d["domain"], d["meta"]) for d in details] == [
        ("user-42", "inner", {"a": 1, "b": 2}),
        ("user-42", "outer", {"a": 1}),
    ]
    assert is_spam.feature.ticket(inner[-1].id, viewer="user-42")
    with pytest.raises(TypeError, match="subjcet"), demur.recording(subjcet="a"):
        pass


def test_each_thread_and_task_keeps_its_own_block():
    async def serve(user):
        with demur.recording(subject=user) as decisions:
            await is_spam_later(user)
            await asyncio.to_thread(is_spam, user)
        return decisions

    async def serve_two(prefix):
        return await asyncio.gather(serve(f"{prefix}1"), serve(f"{prefix}2"))

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda prefix: asyncio.run(serve_two(prefix)), "ab")
    for user, decisions in zip(["a1", "a2", "b1", "b2"], first + second, strict=True):
        details = [stored(is_spam, decision) for decision in decisions]
        assert [(d["subject"], d["input"]["items"][0]["text"]) for d in details] == [(user, user)] * 2


def test_a_decision_that_the_store_refuses_is_counted_without_its_data(monkeypatch):
    monkeypatch.setenv("DEMUR_MAX_DECISION_MIB", "1")
    assert is_spam("private " * 200_000) is False
    ((reason,),) = losses(is_spam).values()
    assert "private" not in reason
    assert status_counts(is_spam) == {}


def test_an_erased_subject_leaves_no_failure_behind():
    is_spam("spam")
    is_spam.feature.client.erase("user-42")
    with demur.recording(subject="user-42", at="2020-01-01T00:00:00Z"):
        is_spam("ham")
    assert status_counts(is_spam) == {"ok": 1}


def test_a_wrong_url_is_logged_once_and_fails_no_call(monkeypatch, caplog):
    monkeypatch.setenv("DEMUR_URL", "demur.db")
    with demur.recording() as decisions:
        assert [is_spam("spam"), is_spam("ham")] == [True, False]
    (message,) = caplog.messages
    assert [(decision.stored, decision.problems) for decision in decisions] == [(False, [message])] * 2
    assert "is_spam is not recorded. The URL must start with" in message


@pytest.mark.system
def test_a_type_checker_still_sees_the_signature():
    root = Path(__file__).parents[2]
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "tests/watching/typed_use.py"]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_a_copy_that_cloudpickle_makes_still_records():
    @watch
    def judge(text: str) -> bool:
        return True

    judge("before")
    copied = pickle.loads(cloudpickle.dumps(judge))
    assert call_and_read(copied, "after")["output"] == copied.replay(INPUT) == TRUE


def test_a_block_in_a_generator_holds_for_that_generator_alone():
    @contextlib.contextmanager
    def as_user(user):
        with demur.recording(subject=user):
            yield

    def stream(user):
        with as_user(user):
            yield asyncio.run(asyncio.to_thread(is_spam, user))
            yield asyncio.run(is_spam_later(user))

    async def astream(user):
        with demur.recording(subject=user):
            yield await is_spam_later(user)
            yield await asyncio.create_task(is_spam_later(user))

    async def interleave():
        streams = [astream("cy"), astream("di")]
        for _ in range(3):
            for each in streams:
                await anext(each, None)
                await is_spam_later("nobody")

    with demur.recording() as decisions:
        for _ in itertools.zip_longest(stream("al"), stream("bo")):
            is_spam("nobody")
        asyncio.run(interleave())
        served = stream("ed")
        for _ in range(3):  # as a web server reads a response, in a new context each time
            contextvars.copy_context().run(next, served, None)
        is_spam("nobody")
    details = [stored(is_spam, decision) for decision in decisions]
    assert len(details) == 19
    assert [d["subject"] or "nobody" for d in details] == [d["input"]["items"][0]["text"] for d in details]
