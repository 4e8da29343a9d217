"""The sender and the spool across forks, exits and many processes."""

import subprocess
import sys

import pytest

from demur import Client
from support.api import THREADS, rows

pytestmark = pytest.mark.system

PRELUDE = f"""
import asyncio, multiprocessing, os, random, sys, threading, time
import demur

threads = demur.Client(sys.argv[1], sys.argv[2]).feature("threads", **{THREADS!r})
judge = threads.recorded(lambda input: {{"verdicts": {{"t1": "skip"}}}})
input = {{"items": [{{"id": "t1", "text": "x" * 2_000}}]}}


def call(id):
    decision = judge.record(input, id=id)
    assert decision.problems == [], decision.problems
    os.write(1, f"{{id}} {{decision.stored}}\\n".encode())
"""

FORKS_AT_RANDOM = """
stop = threading.Event()


def keep_calling(name):
    for number in range(10_000):
        if stop.wait(0.002):
            return
        call(f"{name}-{number}")


def child(name):
    for number in range(3):
        call(f"{name}-{number}")


callers = [threading.Thread(target=keep_calling, args=(f"thread{n}",)) for n in range(3)]
for caller in callers:
    caller.start()
pauses = random.Random(9)
children = []
for n in range(10):
    time.sleep(pauses.uniform(0, 0.05))
    children.append(multiprocessing.get_context("fork").Process(target=child, args=(f"child{n}",)))
    children[-1].start()
stop.set()
for worker in callers + children:
    worker.join()
sys.exit(any(process.exitcode for process in children))
"""

LEAVES_WITHOUT_WAITING = """
@threads.recorded
async def slow_judge(input):
    await asyncio.Event().wait()


async def cancelled(id):
    task = asyncio.create_task(slow_judge.record(input, id=id))
    await asyncio.sleep(0)
    task.cancel()


def leave(id):
    asyncio.run(cancelled(id))


leave("before the fork")
process = multiprocessing.get_context("fork").Process(target=leave, args=("multiprocessing",))
process.start()
process.join()
if os.fork():
    os.wait()
    leave("parent")
else:
    leave("child")
"""

SPOOLS_AT_ONCE = """
def child(name):
    for number in range(10):
        call(f"{name}-{number}")


children = [multiprocessing.get_context("fork").Process(target=child, args=(n,)) for n in range(16)]
for process in children:
    process.start()
for process in children:
    process.join()
sys.exit(any(process.exitcode for process in children))
"""


def run(script, url, key=""):
    """Run a product, and return whether each call that it made was told `stored`, by id."""
    command = [sys.executable, "-c", PRELUDE + script, url, key]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert finished.returncode == 0, finished.stderr
    assert "Traceback" not in finished.stderr
    return dict(line.split() for line in finished.stdout.splitlines())


def stored_ids():
    return {id for (id,) in rows("sqlite:///demur.db", "SELECT id FROM decisions")}


@pytest.mark.parametrize("store", ["sqlite", "server", "down"])
def test_forks_at_random_moments_lose_nothing(gateway, store):
    url = "sqlite:///demur.db" if store == "sqlite" else gateway.url
    gateway.is_down = store == "down"
    calls = run(FORKS_AT_RANDOM, url, gateway.key)
    assert len(calls) > 30
    assert {id for id, is_stored in calls.items() if is_stored == "True"} <= stored_ids()

    gateway.is_down = False
    with Client(url, gateway.key, timeout=60) as client:
        client.feature("threads").flush()
    assert stored_ids() == set(calls)


def test_what_is_queued_at_any_exit_is_spooled_once(gateway):
    gateway.is_down = True
    run(LEAVES_WITHOUT_WAITING, gateway.url, gateway.key)
    gateway.is_down = False
    with gateway.client() as client:
        assert client.feature("threads").flush() == 4
    assert stored_ids() == {"before the fork", "multiprocessing", "parent", "child"}


def test_sixteen_processes_share_the_spool(gateway):
    gateway.is_down = True
    run(SPOOLS_AT_ONCE, gateway.url, gateway.key)
    gateway.is_down = False
    with gateway.client(timeout=60) as client:
        assert client.feature("threads").flush() == 160
    assert len(stored_ids()) == 160
