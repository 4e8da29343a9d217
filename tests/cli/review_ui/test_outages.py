"""An answer that cannot be saved is kept, said to be unsaved, and sent again."""

import hashlib
import json
import os
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from cli.review_ui.scene import (
    asked,
    cases,
    checks,
    declare,
    disagree,
    done,
    go_to,
    leave,
    outcome,
    record,
    reviewing,
    should_be,
)
from demur import Client
from demur.client.spool import Spool
from support.browser import site
from support.command import demur

UNSAVED = "not saved yet"
STATUSES = {"showing a login page": "200 OK", "without a route": "404 Not Found"}


class FaultyProxy:
    """The real API, behind a proxy that can fail, lose replies or hang."""

    def __init__(self, app):
        self.state = "open"
        self.answering_keys = set()
        self.released = threading.Event()
        self._app = app

    def __call__(self, environ, start_response):
        state = self.state if environ["REQUEST_METHOD"] == "POST" else "open"
        if "/answers" in environ["PATH_INFO"]:
            self.answering_keys.add(environ["HTTP_AUTHORIZATION"].split()[-1])
        if state == "open":
            return self._app(environ, start_response)
        if state == "losing replies":
            self._app(environ, lambda *_: None).close()
        if state == "hanging":
            self.released.wait()
        start_response(STATUSES.get(state, "502 Bad Gateway"), [("Content-Type", "text/html")])
        return [b"<h1>Proxy</h1>"]


def review_key(name):
    return demur("key", "create", name, "--role", "review", "--url", "sqlite:///demur.db").stdout.strip()


@pytest.fixture
def proxy(threads, monkeypatch):
    record(threads)
    monkeypatch.setenv("DEMUR_KEY", review_key("ada"))
    proxy = FaultyProxy(threads.client.wsgi_app())
    with site(proxy) as origin:
        monkeypatch.setenv("DEMUR_URL", origin)
        yield proxy
        proxy.released.set()


def pending_files():
    return list(Path(".spool").glob("answers/*"))


def spooled():
    with Client() as client:
        return len(Spool(client.store_id, "ada").read("threads"))


@pytest.mark.parametrize("state", ["losing replies", *STATUSES])
def test_answers_wait_out_an_outage_in_order(threads, proxy, state):
    with reviewing("threads") as terminal:
        proxy.state = state
        disagree(terminal, "3", until=done(1))
        terminal.press("u", until=done(0))
        disagree(terminal, "2", until=done(1))
        terminal.press("a", until=f"2 answers {UNSAVED}")
        assert "Kept as a case" not in terminal.raw
        proxy.state = "open"
        terminal.wait_for("Agreed")
        assert UNSAVED not in terminal.text
        assert "1 agreed, 0 deferred, 1 disagreed, 1 unanswered." in leave(terminal)
    assert checks(threads) == [should_be("t1", "upvote")]
    assert spooled() == 0


def test_leaving_during_an_outage_keeps_the_answers_for_the_next_review(threads, proxy):
    with reviewing("threads") as terminal:
        proxy.state = "failing"
        disagree(terminal, "3", until=UNSAVED)
        summary = leave(terminal, "D", code=3)
    assert "3 answers could not be saved" in summary
    assert "0 agreed, 0 deferred, 0 disagreed, 3 unsaved." in summary
    assert spooled() == 3
    assert "but still unsaved" in outcome("threads", code=3)

    proxy.state = "open"
    with reviewing("threads", env={"DEMUR_KEY": review_key("bob")}):
        assert proxy.answering_keys == {os.environ["DEMUR_KEY"]}  # they are not sent in Bob's name
    assert "Saved 3 answers kept from an earlier review." in outcome("threads")
    assert checks(threads) == [should_be("t1", "skip")]
    assert spooled() == 0


def test_kept_answers_never_reach_another_folders_store(threads):
    record(threads)
    with reviewing("threads") as terminal, closing(sqlite3.connect("demur.db")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        disagree(terminal, "3", until=done(1))
        terminal.child.kill(9)
        terminal.child.wait()
    Path("elsewhere").mkdir()
    with Client("sqlite:///elsewhere/demur.db") as client:
        elsewhere = declare(client)
        record(elsewhere)
        with reviewing("threads", cwd="elsewhere"):
            assert cases(elsewhere) == []
    with reviewing("threads"):
        assert checks(threads) == [should_be("t1", "skip")]


def test_an_answer_outlives_a_review_that_is_killed_while_the_server_hangs(threads, proxy):
    with reviewing("threads") as terminal:
        proxy.state = "hanging"
        disagree(terminal, "3", until=done(1))
        terminal.press("j", until="─ Item 3")  # the screen does not wait for the server
        terminal.child.kill(9)
    proxy.state = "open"
    with reviewing("threads") as terminal:
        assert "0 of 2" in terminal.text
    assert checks(threads) == [should_be("t1", "skip")]


def test_where_no_file_can_be_written_the_answer_is_printed(threads, proxy):
    Path(".spool").write_text("a file in the folder's place")
    with reviewing("threads", size=(400, 24)) as terminal:
        terminal.press("a", until="Agreed")
        proxy.state = "failing"
        disagree(terminal, "3", until="Kept in memory only")
        printed = [line for line in leave(terminal, code=3).splitlines() if line.startswith("{")]
    assert [write["checks"] for write in map(json.loads, printed)] == [[should_be("t2", "skip")]]


def test_an_item_deleted_while_on_screen_gets_a_plain_message(store, monkeypatch):
    threads = declare(store)
    record(threads)
    threads.answer("today", "t1", answer="disagreed", expected="skip")
    record(threads, 1, id="doomed", verdict="upvote")
    with reviewing("threads") as terminal:
        go_to(terminal, "upvote")
        later = time.time_ns() + 31 * 86_400 * 10**9
        with monkeypatch.context() as patch:
            patch.setattr("time.time_ns", lambda: later)
            assert threads.prune() == 1
        disagree(terminal, "3", until="pruned or erased")
        assert "0 disagreed" in leave(terminal)
    assert [len(case["input"]["items"]) for case in cases(threads)] == [3]


def file_left_by_format_1(number, content):
    """Write a pending-write file of ada's, named as the first release named it."""
    owner = json.dumps([str(Path("demur.db").absolute()), "threads", "ada"], separators=(",", ":"))
    written = time.time_ns() - (100 - number) * 10**9
    name = f"{hashlib.sha256(owner.encode()).hexdigest()[:16]}-{written:020}-4242.json"
    path = Path(".spool/answers", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


def test_writes_left_by_the_first_release_are_sent_in_order(threads):
    record(threads)
    answer = {"call": "answer", "source": "terminal", "why": "shown", "decision": "today"}
    pin = {"call": "pin", "shape": "empty", "note": "Typical.", "decision": "today"}
    key_presses = [
        [{**answer, "item": "t1", "answer": "disagreed", "expected": "skip", "fault": "rule"}],
        [{**answer, "item": "t2", "answer": "agreed"}, {**pin, "item": "t2"}],
        [{**answer, "item": "t3", "answer": "agreed"}, {**pin, "item": "t3"}],
        [{"call": call, "decision": "today", "item": "t3"} for call in ("unpin", "retract")],
        [{**answer, "item": "t3", "answer": "deferred"}],
    ]
    for number, writes in enumerate(key_presses):
        file_left_by_format_1(number, json.dumps(writes))
    assert "Saved 3 answers kept from an earlier review." in outcome("threads")
    assert {case["checks"][0]["item"]: case["shape"] for case in cases(threads)} == {
        "t1": None,
        "t2": "empty",
    }
    assert asked(threads, deferred=True) == ["t3"]
    assert pending_files() == []


@pytest.mark.parametrize("content", ["[{", '[{"call": "prune", "decision": "today", "item": "t1"}]'])
def test_a_damaged_file_is_named_and_left(threads, content):
    damaged = file_left_by_format_1(1, content)
    assert "cannot be read" in outcome("threads").replace("\n", "")
    assert pending_files() == [damaged]


@pytest.mark.parametrize("left_by", ["this release", "the first"])
def test_an_unsent_answer_never_replaces_one_given_since(threads, left_by):
    record(threads, 1)
    if left_by == "the first":
        write = {"call": "answer", "decision": "today", "item": "t1", "answer": "agreed"}
        file_left_by_format_1(1, json.dumps([write]))
    else:
        with reviewing("threads") as terminal, closing(sqlite3.connect("demur.db")) as other_writer:
            other_writer.execute("BEGIN IMMEDIATE")
            terminal.press("a", until=done(1))
            terminal.child.kill(9)
            terminal.child.wait()
    threads.answer("today", "t1", "disagreed", expected="skip")
    assert "Dropped 1 answer from an earlier review: you have answered since." in outcome("threads")
    assert checks(threads) == [should_be("t1", "skip")]
    assert (pending_files(), spooled()) == ([], 0)


def test_an_answer_that_arrives_after_a_later_one_says_so(threads, proxy):
    with reviewing("threads") as terminal:
        proxy.state = "failing"
        terminal.press("a", until=UNSAVED)
        threads.answer("today", "t1", "disagreed", expected="skip")
        proxy.state = "open"
        terminal.wait_for("You have answered it elsewhere")
        assert "→ skip" in terminal.text
    assert checks(threads) == [should_be("t1", "skip")]
