"""The `recorded` decorator while Demur is up. tests/faults has it while Demur is down."""

import asyncio
import inspect
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import demur
from demur import Client, InputError
from demur.replay_mode import replaying
from support.api import THREADS, items
from support.server import wait_for
from support.watched import losses

OUTPUT = {"verdicts": {"t1": "skip"}}


def statuses(feature):
    return {row["status"]: row["count"] for row in feature.counts()["decisions"]}


def test_the_input_is_copied_before_the_call(threads):
    @threads.recorded
    def judge(input):
        """Judges."""
        input["items"].clear()
        return OUTPUT

    assert judge(items("t1")) is OUTPUT
    decision = judge.record(items("t1"), subject="user-42")
    assert (decision.status, decision.stored, decision.output) == ("ok", True, OUTPUT)
    stored = threads.decision(decision.id)
    assert (stored["input"], stored["subject"]) == (items("t1"), "user-42")
    assert (statuses(threads), judge.__name__, judge.__doc__) == ({"ok": 2}, "judge", "Judges.")


def test_an_exception_is_a_failure_and_is_raised_again(threads):
    @threads.recorded
    def judge(input):
        raise TimeoutError("no reply")

    @threads.recorded
    async def judge_later(input):
        raise TimeoutError("no reply")

    for call in (judge, judge.record, lambda input: asyncio.run(judge_later(input))):
        with pytest.raises(TimeoutError):
            call(items("t1"))
    assert statuses(threads) == {"failed": 3}
    assert "TimeoutError: no reply" in threads.queue()["unreviewable"]["latest"][0]["problems"][0]


def test_async_functions_and_methods(threads):
    class Product:
        @threads.recorded
        async def judge(self, input, temperature=0):
            return OUTPUT

    @threads.recorded
    async def judge(input):
        return OUTPUT

    assert inspect.iscoroutinefunction(judge)
    assert asyncio.run(Product().judge(items("t1"), temperature=1)) is OUTPUT
    assert asyncio.run(judge(input=items("t1"))) is OUTPUT
    assert asyncio.run(judge.record(items("t1"), id="d")).id == "d"
    assert statuses(threads) == {"ok": 3}


def test_what_cannot_be_recorded_does_not_break_the_call(threads, caplog):
    strange = {"verdicts": {"t1": {"verdict": "skip", "confidence": float("nan")}}}
    judge = threads.recorded(lambda input: strange)
    assert judge(items("t1")) is strange
    assert statuses(threads) == {"invalid": 1}

    assert judge(items("t1", "t1")) is strange
    assert "input.items[1].id" in caplog.text
    with pytest.raises(InputError, match=r"input\.items\[1\]\.id"):
        judge.record(items("t1", "t1"))

    judge.record(items("t1"), id="d")
    conflict = judge.record(items("t2"), id="d")
    assert (conflict.stored, conflict.output) == (False, strange)
    assert "already recorded" in conflict.problems[-1]


@pytest.mark.parametrize(
    ("input", "reason"),
    [
        ({"items": [{"id": "t1", "private": object()}]}, "which JSON cannot hold"),
        (items("private", "private"), "refused"),
        ("private", "refused"),
    ],
)
def test_a_call_that_goes_unrecorded_is_counted_without_its_data(threads, input, reason):
    @threads.recorded
    def judge(input):
        return OUTPUT

    @threads.recorded
    async def judge_later(input):
        return OUTPUT

    assert judge(input) is asyncio.run(judge_later(input)) is OUTPUT
    (reasons,) = losses(threads).values()
    assert [reason in text and "private" not in text for text in reasons] == [True, True]
    assert threads.status()["failed"] == 0


def test_credentials_are_left_out_and_a_block_gives_its_details(threads):
    judge = threads.recorded(lambda input: OUTPUT)
    with demur.recording(subject="user-42") as decisions:
        judge({"context": {"model": "small", "api_key": "invented"}, **items("t1")})
    stored = threads.decision(decisions[0].id)
    assert (stored["input"]["context"], stored["subject"]) == ({"model": "small"}, "user-42")


def test_a_replay_writes_nothing_and_needs_no_store():
    with replaying(), Client() as client:
        threads = client.feature("threads", **THREADS)
        judge = threads.recorded(lambda input: OUTPUT)
        assert judge(items("t1")) is OUTPUT
        decision = judge.record(items("t1"))
        assert (decision.status, decision.stored) == ("ok", False)
        assert threads.record(items("t1"), "nonsense").status == "invalid"
        threads.acted(decision.id, "t1", did="comment")
        threads.ticket(decision.id, viewer="v")
        threads.seal(items("t1"), OUTPUT, viewer="v")
        threads.record_many([{"input": items("t1"), "output": OUTPUT}])
    assert list(Path().iterdir()) == []


@pytest.mark.system
def test_importing_demur_loads_no_server():
    script = (
        "import sys, demur; demur.Client().feature('a'); demur.Client('http://127.0.0.1:1').feature('a');"
        "print({'flask', 'sqlalchemy', 'marshmallow', 'alembic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.system
def test_a_client_survives_a_fork_and_a_change_of_folder(threads, request):
    script = """if True:
        import os, demur
        threads = demur.Client().feature("threads")
        record = lambda: [threads.record({"items": []}, {"verdicts": {}}) for _ in range(20)]
        record()
        os.chdir("/")
        child = os.fork()
        record()
        os._exit(os.waitpid(child, 0)[1] if child else 0)
    """
    key = ""
    if threads.client.url.startswith("http"):
        database = request.node.callspec.params["client"].removeprefix("http-")
        key = request.getfixturevalue("_lasting_server")(database).key("admin", "ada")
    subprocess.run(
        [sys.executable, "-c", script], env={"DEMUR_URL": threads.client.url, "DEMUR_KEY": key}, check=True
    )
    assert statuses(threads) == {"ok": 60}


def test_a_timeout_around_an_async_call_is_a_failure(threads):
    @threads.recorded
    async def judge(input):
        await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(judge(items("t1")), 0.01))
    assert wait_for(lambda: statuses(threads), "the failure") == {"failed": 1}


def test_an_async_call_does_not_queue_behind_the_products_threads(threads):
    @threads.recorded
    async def judge(input):
        return OUTPUT

    async def product():
        loop, release = asyncio.get_running_loop(), threading.Event()
        loop.set_default_executor(ThreadPoolExecutor(1))
        loop.run_in_executor(None, release.wait)
        try:
            return await asyncio.wait_for(judge.record(items("t1")), 60)
        finally:
            release.set()

    assert asyncio.run(product()).stored


def test_odd_values_and_wrong_calls(threads):
    judge = threads.recorded(lambda input: {"verdicts": {"t1": 10**5_000}})
    assert judge({"items": ({"id": "t1"},)})
    assert judge({**items("t1"), "context": {1: 0, "1": 0}})
    with pytest.raises(TypeError):
        threads.recorded(lambda self, input: OUTPUT).record(items("t1"))
    assert statuses(threads) == {"invalid": 1}
    assert list(losses(threads)) == ["unrecorded"]
