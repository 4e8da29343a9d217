"""Each call ends at its time limit. The stand-ins never finish, so nothing but the limit can end a test."""

import asyncio
import socket
import sqlite3
import threading
from contextlib import closing, suppress

import pytest

from demur import Client, InputError, UnavailableError
from support.api import THREADS, decision

SHORT = 0.05
CALLS = {
    "record": decision(),
    "acted": {"decision": "d", "item": "t1", "did": "skip"},
    "answer": {"decision": "d", "item": "t1"},
    "retract": {"decision": "d", "item": "t1"},
}
TICKETS = {"ticket": {"decision": "d", "viewer": "v"}, "seal": {**decision(), "viewer": "v"}}


@pytest.mark.parametrize("name", TICKETS)
def test_a_ticket_from_a_hung_server_is_empty_at_its_own_timeout(silent_port, name, caplog):
    with Client(f"http://127.0.0.1:{silent_port}", timeout=3_600) as client:
        threads = client.feature("threads")
        assert getattr(threads, name)(**TICKETS[name], timeout=SHORT) == ""
        assert asyncio.run(getattr(threads, f"a{name}")(**TICKETS[name], timeout=SHORT)) == ""
    assert caplog.text.count("no reply in time") == 2


def test_only_the_first_page_waits_for_a_hung_server(gateway, product, monkeypatch):
    monkeypatch.setattr("demur.client.transport._BRIEF_SECONDS", SHORT)
    monkeypatch.setattr("demur.client.transport.REST_SECONDS", 3_600)
    gateway.paths.clear()
    gateway.may_reply.clear()
    assert [product.seal(**TICKETS["seal"]) for _ in range(5)] == [""] * 5
    assert len(gateway.paths) <= 1
    gateway.may_reply.set()
    assert product.seal(**TICKETS["seal"], timeout=60)


@pytest.mark.parametrize("name", CALLS)
def test_a_call_to_a_hung_server_ends_at_its_own_timeout(silent_port, name):
    with Client(f"http://127.0.0.1:{silent_port}", timeout=3_600) as client:
        threads = client.feature("threads")
        with pytest.raises(UnavailableError, match="no reply in time"):
            getattr(threads, name)(**CALLS[name], timeout=SHORT)
        with pytest.raises(UnavailableError, match="no reply in time"):
            asyncio.run(getattr(threads, f"a{name}")(**CALLS[name], timeout=SHORT))


def test_the_clients_timeout_covers_reads_and_small_batches(silent_port):
    with Client(f"http://127.0.0.1:{silent_port}", timeout=SHORT) as client:
        threads = client.feature("threads")
        calls = [client.features, threads.describe, threads.queue, threads.case_summary]
        calls += [lambda: threads.record_many([decision()]), lambda: threads.acted_many([CALLS["acted"]])]
        for call in calls:
            with pytest.raises(UnavailableError, match="no reply in time"):
                call()


def test_a_long_job_outlasts_the_clients_timeout(gateway):
    with gateway.client(timeout=0.001) as client:
        gateway.may_reply.clear()
        threading.Timer(0.1, gateway.may_reply.set).start()
        threads = client.feature("threads")
        assert len(threads.record_many(decision(number) for number in range(30))) == 30
        assert (threads.prune(), list(threads.cases())) == (0, [])
        assert client.erase("nobody")["decisions"] == 0


@pytest.mark.parametrize("head", [b"HTTP/1.1 200 OK\r\nX-", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["head", "body"])
def test_a_reply_that_drips_does_not_hold_the_call(head):
    finished = threading.Event()

    def drip(listener):
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(head)
            while not finished.wait(0.02):
                connection.sendall(b" ")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, args=(listener,), daemon=True).start()
        with Client(f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
            with pytest.raises(UnavailableError, match="no reply in time"):
                client.feature("threads").record(**decision(), timeout=0.3)
            finished.set()


def test_a_name_lookup_that_hangs_does_not_hold_the_call(monkeypatch):
    finished = threading.Event()

    def look_up(*_):
        finished.wait()
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with Client("http://localhost:1") as client, pytest.raises(UnavailableError, match="no reply in time"):
        client.feature("threads").record(**decision(), timeout=SHORT)
    finished.set()


def test_a_hung_postgresql_does_not_hold_the_call(silent_port):
    url = f"postgresql://127.0.0.1:{silent_port}/demur"
    with Client(url, timeout=SHORT) as client, pytest.raises(UnavailableError):
        client.feature("threads", **THREADS).record(**decision())


def test_a_locked_sqlite_file_does_not_hold_the_call(monkeypatch):
    monkeypatch.setattr("demur.store.connection.database.WAIT_SECONDS", 3_600)
    with Client() as client, closing(sqlite3.connect("demur.db")) as other:
        threads = client.feature("threads", **THREADS)
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(UnavailableError, match="locked"):
            threads.record(**decision(), timeout=SHORT)
        other.rollback()
        assert not threads.record(**decision()).repeat


def test_a_product_with_many_features_waits_once_for_a_hung_server(gateway, caplog, monkeypatch):
    monkeypatch.setattr("demur.client.transport._BRIEF_SECONDS", SHORT)
    monkeypatch.setattr("demur.client.transport.REST_SECONDS", 3_600)
    gateway.may_reply.clear()
    with gateway.client(timeout=3_600) as client:
        for number in range(5):
            client.feature(f"feature-{number}", **THREADS)
    assert len(gateway.paths) <= 1
    assert "will be declared when Demur answers" in caplog.text


@pytest.mark.parametrize("timeout", [0, -1, "10", float("nan"), float("inf")])
def test_a_timeout_must_be_a_number_of_seconds(timeout):
    with pytest.raises(InputError, match="timeout: must be a number of seconds"):
        Client(timeout=timeout)
    with Client() as client, pytest.raises(InputError, match="timeout: must be"):
        client.feature("threads").record(**decision(), timeout=timeout)
