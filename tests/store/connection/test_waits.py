"""Every wait for SQLite ends at the caller's deadline, and a write that gave up is never made."""

import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import text

from demur import UnavailableError, deadline
from demur.store.connection.database import Database
from support.api import rows

URL = "sqlite:///waits.db"


@pytest.fixture
def database(monkeypatch):
    """A database whose own waits are so long that only a deadline can end one before the test times out."""
    for module in ("sqlite", "group_commit"):
        monkeypatch.setattr(f"demur.store.connection.{module}.WAIT_SECONDS", 1_000)
    with Database(URL) as database:
        with database.write() as connection:
            connection.execute(text("CREATE TABLE notes (note)"))
        yield database


def add(note):
    return lambda connection: connection.execute(text("INSERT INTO notes VALUES (:note)"), {"note": note})


@contextmanager
def giving_up():
    with deadline.within(0.05), pytest.raises(UnavailableError, match="locked"):
        yield


def test_waiting_for_another_process(database):
    with closing(sqlite3.connect("waits.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with giving_up(), database.write():
            pass
        with giving_up():
            database.commit(add("gave up"))
        with giving_up():
            database.compact()
    database.commit(add("later"))
    assert rows(URL, "SELECT note FROM notes") == [("later",)]


def test_waiting_to_connect(database):
    database.close()
    with closing(sqlite3.connect("waits.db")) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE")
        with giving_up(), database.read():
            pass


def test_waiting_for_another_thread(database):
    began, may_finish = threading.Event(), threading.Event()

    def slow_write(connection):
        add("slow")(connection)
        began.set()
        may_finish.wait()

    with ThreadPoolExecutor(2) as pool:
        try:
            writes = [pool.submit(database.commit, slow_write)]
            began.wait()
            writes.append(pool.submit(database.commit, add("patient")))
            with giving_up():
                database.commit(add("gave up"))
            with giving_up(), database.write():
                pass
        finally:
            may_finish.set()
        for write in writes:
            write.result()
    assert rows(URL, "SELECT note FROM notes") == [("slow",), ("patient",)]


def test_a_write_that_another_thread_has_begun_is_waited_for_past_its_deadline(database, monkeypatch):
    monkeypatch.setattr("demur.store.connection.group_commit._MAX_SECONDS", 1_000)
    began, may_finish = threading.Event(), threading.Event()

    def lead(connection):
        began.set()
        may_finish.wait()

    def outlast_the_deadline(connection):
        time.sleep(1.1)
        add("late")(connection)
        return "committed"

    with ThreadPoolExecutor(1) as pool:
        leader = pool.submit(database.commit, lead)
        began.wait()
        threading.Timer(0.05, may_finish.set).start()
        with deadline.within(1):
            assert database.commit(outlast_the_deadline) == "committed"
        assert rows(URL, "SELECT note FROM notes") == [("late",)]
        leader.result()


def test_a_leader_that_gives_up_does_not_take_the_others_with_it(database):
    with ThreadPoolExecutor(1) as pool, closing(sqlite3.connect("waits.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        patient = pool.submit(lambda: time.sleep(0.01) or database.commit(add("patient")))
        with giving_up():
            database.commit(add("gave up"))
        other.rollback()
        patient.result()
    assert rows(URL, "SELECT note FROM notes") == [("patient",)]


def test_a_free_database_is_written_even_when_no_time_is_left(database):
    with deadline.within(0):
        database.commit(add("just in time"))
    assert rows(URL, "SELECT note FROM notes") == [("just in time",)]


def test_an_unfinished_read_does_not_show_its_moment_to_the_next_user(database):
    for note in "abc":
        database.commit(add(note))
    with database.read() as connection:
        unfinished = connection.execute(text("SELECT note FROM notes"))
        assert next(unfinished) == ("a",)
    database.commit(add("d"))
    with database.read() as connection:
        assert connection.scalar(text("SELECT count(*) FROM notes")) == 4
