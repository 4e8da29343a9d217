"""Nothing that was acknowledged is lost, whenever the process forks."""

import re
import socket
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.api import request, rows
from support.shared import ROOT

SQLITE = "sqlite:///demur.db"

# The start of each small program below. Each runs in a process of its own, which has no threads of pytest's.
PRELUDE = """
import ctypes, gc, logging, os, sqlite3, sys, threading, time
from sqlalchemy import text
from demur import Client, UnavailableError, forks
from demur.store.connection.database import Database

url = sys.argv[1]
feature = Client(url, timeout=120).feature("live", verdicts=["keep", "drop"], rule="Keep it.")

def record(id, text=""):
    feature.record({"items": [{"id": "1", "title": id + text}]}, {"verdicts": {"1": "keep"}}, id=id)

def make_bulky_cases(count):
    for number in range(count):
        record(f"case {number}", "x" * 300_000)
        feature.answer(f"case {number}", "1", "disagreed", expected="drop")

def wait_for_child():
    assert os.wait()[1] == 0
"""


def run_python(*arguments):
    """Run Python, require a clean end with nothing on stderr, and return the lines that it printed."""
    command = [sys.executable, "-u", "-W", "ignore::DeprecationWarning", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout.splitlines()


def run_program(source, url=SQLITE):
    return run_python("-c", PRELUDE + textwrap.dedent(source), url)


def stored_ids(url):
    if url.startswith("sqlite"):
        assert rows(url, "PRAGMA integrity_check") == [("ok",)]
    return {id for (id,) in rows(url, "SELECT id FROM decisions")}


@pytest.mark.system
def test_forks_at_random_moments_lose_nothing(database_url):
    seed, fork_count = 1, 20
    run_python(Path(__file__).with_name("fork_stress.py"), database_url, seed, fork_count)

    acknowledged = {"decision": set(), "answer": set()}
    for line in Path("acknowledged.txt").read_text().splitlines():
        what, id = line.split()
        acknowledged[what].add(id)
    answered = rows(database_url, "SELECT id FROM decisions JOIN answers ON decision_pk = decisions.pk")
    assert acknowledged["decision"] <= stored_ids(database_url)
    assert acknowledged["answer"] <= {id for (id,) in answered}
    writing_processes = {id.partition("-")[0] for id in acknowledged["answer"]}
    assert len(writing_processes) > fork_count


@pytest.mark.system
def test_a_child_of_a_stream_writes_after_its_parent_has_closed_the_file():
    """The parent's close used to delete the log that the child went on writing to."""
    printed = run_program("""
        make_bulky_cases(8)
        parent_closed, signal_child = os.pipe()
        lines = feature.cases()
        next(lines)
        if os.fork() == 0:
            record("before")
            print("child read", len(list(lines)))
            os.read(parent_closed, 1)
            record("after")
            os._exit(0)
        count = len(list(lines))
        feature.client.close()
        os.write(signal_child, b".")
        wait_for_child()
        print("parent read", count)
    """)
    assert printed == ["child read 7", "parent read 7"]
    assert {"before", "after"} <= stored_ids(SQLITE)


def test_on_postgresql_parent_and_child_both_read_on(postgres_url):
    printed = run_program(
        """
        make_bulky_cases(8)
        lines = feature.cases()
        next(lines)
        if os.fork() == 0:
            print(len(list(lines)))
            record("child")
            sys.exit()
        wait_for_child()
        print(len(list(lines)))
        """,
        postgres_url,
    )
    assert printed == ["7", "7"]
    assert "child" in stored_ids(postgres_url)


@pytest.mark.system
def test_a_child_cannot_finish_or_undo_the_transaction_that_it_was_forked_in(database_url):
    printed = run_program(
        """
        logging.getLogger("sqlalchemy.pool").setLevel("CRITICAL")  # it reports the child's failed rollback
        record("renamed")
        try:
            with Database(url).write() as connection:
                # So much that SQLite moves part of it to the log before the commit.
                connection.execute(text("UPDATE decisions SET model = :bulk"), {"bulk": "x" * 5_000_000})
                connection.execute(text("UPDATE decisions SET id = 'new name'"))
                if os.fork() != 0:
                    wait_for_child()
        except UnavailableError:
            print("the child's commit was refused")
            gc.collect()
            sys.exit()
        record("later")
        """,
        database_url,
    )
    assert printed == ["the child's commit was refused"]
    assert stored_ids(database_url) == {"new name", "later"}


@pytest.mark.system
def test_a_child_refuses_if_a_long_job_outlasted_the_forks_patience():
    printed = run_program("""
        forks._MAX_FORK_DELAY_SECONDS = 0.05
        began, forked = threading.Event(), threading.Event()

        def long_job():
            with Database(url).read() as connection:
                connection.execute(text("SELECT * FROM features"))
                began.set()
                forked.wait()

        threading.Thread(target=long_job).start()
        began.wait()
        if os.fork() == 0:
            try:
                record("child")
            except UnavailableError as error:
                print(error)
            os._exit(0)
        forked.set()
        wait_for_child()
        record("parent")
    """)
    assert "was forked while SQLite was in use" in printed[0]
    assert stored_ids(SQLITE) == {"parent"}


@pytest.mark.system
def test_a_thread_that_waits_for_the_write_lock_does_not_spoil_a_fork():
    run_program("""
        import subprocess
        HOLD = "import sqlite3; c = sqlite3.connect('demur.db'); c.execute('BEGIN IMMEDIATE'); input('\\\\n')"
        holder = subprocess.Popen([sys.executable, "-c", HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        holder.stdout.readline()
        waiters = [threading.Thread(target=record, args=(f"waiter {number}",)) for number in range(2)]
        for waiter in waiters:
            waiter.start()
        time.sleep(0.2)
        if os.fork() == 0:
            record("child")
            os._exit(0)
        holder.communicate(b"\\n")
        wait_for_child()
    """)
    assert stored_ids(SQLITE) == {"waiter 0", "waiter 1", "child"}


@pytest.mark.system
def test_a_fork_that_runs_no_hooks_is_noticed(database_url):
    """uWSGI forks from C, with the parent's idle connections open."""
    run_program(
        """
        record("first")
        parent_closed, signal_child = os.pipe()
        if ctypes.PyDLL(None).fork() == 0:
            record("before")
            os.read(parent_closed, 1)
            record("after")
            os._exit(0)
        record("parent")
        feature.client.close()
        os.write(signal_child, b".")
        wait_for_child()
        """,
        database_url,
    )
    assert stored_ids(database_url) == {"first", "before", "after", "parent"}


PRELOADED_APP = """
import os, threading
from demur import Client

feature = Client(os.environ["STORE"], timeout=120).feature("live", verdicts=["keep", "drop"], rule="Keep it.")

def record(id):
    return feature.record({"items": [{"id": "1", "title": id}]}, {"verdicts": {"1": "keep"}}, id=id).id

def keep_reading():
    while True:
        feature.queue(limit=1)
        threading.Event().wait(0.005)

# The master keeps a stream open and a thread busy while it forks its workers.
feature.answer(record("preloaded"), "1", "disagreed", expected="drop")
unfinished = feature.cases()
next(unfinished)
threading.Thread(target=keep_reading, daemon=True).start()

def app(environ, start_response):
    body = f"{record(environ['PATH_INFO'][1:])} {os.getpid()}".encode()
    start_response("200 OK", [("Content-Length", str(len(body)))])
    return [body]
"""


@pytest.mark.system
def test_gunicorn_with_preload_and_workers_that_are_replaced(database_url, monkeypatch):
    Path("product.py").write_text(PRELOADED_APP)
    monkeypatch.setenv("STORE", database_url)
    monkeypatch.setenv("HOME", str(Path.cwd()))  # for its control socket
    monkeypatch.delenv("XDG_RUNTIME_DIR", raising=False)
    ids = [f"request-{number}" for number in range(40)]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        options = ["--preload", "--workers=2", "--max-requests=8", f"--bind=fd://{listener.fileno()}"]
        # A worker that has only just started can miss the signal to stop, and is then killed.
        options += ["--timeout=200", "--graceful-timeout=1"]
        command = [sys.executable, "-m", "gunicorn", *options, "product:app"]
        gunicorn = subprocess.Popen(command, pass_fds=[listener.fileno()])
    try:
        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(lambda id: request(address, "GET", f"/{id}"), ids))
    finally:
        gunicorn.terminate()
        gunicorn.wait()

    assert [reply.status for reply in replies] == [200] * len(ids)
    worker_pids = {reply.data.split()[1] for reply in replies}
    assert len(worker_pids) >= 5
    assert stored_ids(database_url) == {"preloaded", *ids}


def test_nothing_in_the_library_uses_the_cached_property_whose_lock_a_child_can_inherit():
    locking_import = re.compile(r"from functools import .*cached_property")
    modules = (ROOT / "server").rglob("*.py")
    assert [path.name for path in modules if locking_import.search(path.read_text("utf-8"))] == []
