"""`recorded` while Demur is unreachable."""

import asyncio
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from demur import Client
from demur.client import sender
from demur.domain import limits
from support.api import THREADS, decision, items, rows
from support.command import demur
from support.server import Served, wait_for

OUTPUT = {"verdicts": {"t1": "upvote"}}
SCRIPT = f"""
import sys, demur.client.sender
demur.client.sender.WAIT_SECONDS = 60  # the machine may be busy
threads = demur.Client().feature("threads", **{THREADS!r})
judge = threads.recorded(lambda input: {OUTPUT!r})
print(judge.record({items("t1")!r}, id=sys.argv[1]).status)
"""


def stored(served):
    return rows(served.database, "SELECT id, status, version FROM decisions ORDER BY id")


@pytest.mark.system
def test_calls_go_on_and_their_decisions_arrive_later_under_their_own_version():
    with Served() as served, Client(served.url, served.key()) as client:
        judge = client.feature("threads", **THREADS).recorded(lambda input: OUTPUT)
        served.kill()
        decisions = [judge.record(items("t1"), id=id) for id in "ab"]
        assert [(spooled.status, spooled.stored, spooled.output) for spooled in decisions] == [
            ("ok", False, OUTPUT)
        ] * 2
        (spool,) = Path(".spool").glob("*.db")
        assert spool.stat().st_mode & 0o077 == 0
        with Client() as local:
            local.feature("threads", verdicts=["other", "words"], rule="A later rule.")

        served.launch()
        wait_for(lambda: len(stored(served)) == 2, "the spool to be sent")
        assert stored(served) == [("a", "ok", 1), ("b", "ok", 1)]
        wait_for(lambda: b"Title of" not in spool.read_bytes(), "the spool to be emptied")


@pytest.mark.system
def test_a_script_starts_while_demur_is_down_and_its_next_run_sends_what_it_left():
    def run(id):
        env = {**os.environ, "DEMUR_URL": served.url, "DEMUR_KEY": served.key("record")}
        done = subprocess.run([sys.executable, "-c", SCRIPT, id], env=env, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, "ok\n"), done.stderr
        return done.stderr

    with Served() as served:
        served.kill()
        assert "Spooling decisions to" in run("mon")
        served.launch().wait()
        run("tue")
        assert stored(served) == [("mon", "ok", 1), ("tue", "ok", 1)]


def test_a_server_that_never_replies_is_waited_for_once(monkeypatch):
    """The server never answers and the request outlasts the test, so only the bound can end these calls."""
    monkeypatch.setattr(sender, "_REQUEST_SECONDS", 3_600)
    monkeypatch.setattr(sender, "WAIT_SECONDS", 0.2)
    monkeypatch.setattr(sender, "REST_SECONDS", 3_600)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        with Client(f"http://127.0.0.1:{silent.getsockname()[1]}") as client:

            @client.feature("threads").recorded
            async def judge(input):
                return OUTPUT

            decisions = [asyncio.run(judge.record(items("t1"))) for _ in range(20)]
        assert {(spooled.status, spooled.stored) for spooled in decisions} == {("unknown", False)}

        silent.settimeout(0.5)
        accepted = []
        try:
            while True:
                accepted.append(silent.accept()[0])
        except TimeoutError:
            assert len(accepted) == 1  # a hung store holds one thread and one connection
        finally:
            for connection in accepted:
                connection.close()


def test_a_full_or_unwritable_spool_loses_the_decision_aloud_but_not_the_call(monkeypatch, caplog):
    monkeypatch.setattr(limits, "SPOOL_BYTES", 200_000)
    large = decision(about="x" * 40_000)["input"]
    with Client("sqlite:///not/yet/demur.db") as client:
        judge = client.feature("threads", **THREADS).recorded(lambda input: OUTPUT)
        lost = [bool(judge.record(large).problems) for _ in range(6)]
    assert lost == [False] * 4 + [True] * 2
    assert sum(path.stat().st_size for path in Path(".spool").glob("*.db")) <= 200_000
    assert "is lost" in caplog.text

    Path("not/yet").mkdir(parents=True)
    with Client("sqlite:///not/yet/demur.db") as client:
        assert client.feature("threads", **THREADS).flush() == 4

    Path("a-file").touch()
    monkeypatch.setenv("DEMUR_SPOOL", "a-file/spool")
    with Client("sqlite:///no/such/demur.db") as client:
        assert client.feature("threads").recorded(lambda input: OUTPUT)(items("t1")) is OUTPUT


def test_a_wrong_key_spools_instead_of_losing(served):
    with Client(served.url, served.key()) as client:
        threads = client.feature("threads", **THREADS)
        with Client(served.url, "revoked") as product:
            assert not product.feature("threads").recorded(lambda input: OUTPUT).record(items("t1")).stored
        assert threads.flush() == 1


def test_a_spool_that_cannot_even_be_looked_at_does_not_break_the_call(monkeypatch):
    monkeypatch.setenv("DEMUR_SPOOL", "x" * 300)  # fails as a forbidden folder does, even for root
    for url, stored in {"sqlite:///demur.db": True, "sqlite:///no/such.db": False}.items():
        with Client(url) as client:
            decision = client.feature("threads", **THREADS).recorded(lambda input: OUTPUT).record(items("t1"))
        assert (decision.status, decision.stored) == ("ok", stored)


@pytest.mark.system
def test_a_store_restored_from_before_the_declaration_loses_nothing():
    with Served() as served, Client(served.url, served.key()) as client:
        client.feature("threads", **{**THREADS, "rule": "The first."})
        demur("backup", "saved.db")
        threads = client.feature("threads", **THREADS)
        served.kill()
        threads.recorded(lambda input: OUTPUT).record(items("t1"), id="spooled")
        for path in Path().glob("demur.db*"):
            path.unlink()
        demur("backup", "saved.db", "--restore")
        served.launch()
        wait_for(lambda: stored(served), "the spool to be sent")
        threads.record(items("t1"), OUTPUT, id="then")
        assert stored(served) == [("spooled", "ok", 1), ("then", "ok", 2)]
