"""The stores of earlier releases are upgraded whole: in place on both databases, and from a backup.

`0.1.0/duplicates.sql` is invented, and was written by 0.1.0. Each input's context names what it holds:

- changed: one viewer said upvote, then skip, then deferred, each on another twin;
- relented: one viewer reported, and then agreed on a twin;
- since: a reviewer agreed, and then a viewer reported;
- domains: a viewer left a note in the east, and a reviewer said the same in the west.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, func, select, text

from demur import Client
from demur.domain import clock
from demur.files.case_file import read_cases
from demur.store import migrate, retention
from demur.store.connection.database import Database
from support.api import asked, decision, in_force, rows, widget
from support.command import demur

RELEASE = Path(__file__).with_name("0.1.0")
RELEASED_FILE = "sqlite:///released.db"


@pytest.fixture(params=["sqlite", "postgresql", "backup-sqlite", "backup-postgresql"])
def open_released(request, monkeypatch, real_store_creation):
    """Give a function that opens a dump's feature, on the day after the dump was written."""
    url = RELEASED_FILE
    if request.param == "backup-sqlite":
        url = "sqlite:///restored.db"
    if request.param.endswith("postgresql"):
        url = request.getfixturevalue("postgres_url")

    def open_dump(name, release=RELEASE):
        with closing(sqlite3.connect("released.db")) as connection:
            connection.executescript((release / name).read_text("utf-8"))
            (then,) = connection.execute("SELECT max(arrived) FROM decisions").fetchone()
        monkeypatch.setattr(clock, "now", lambda: then + clock.DAY)
        if request.param.startswith("backup"):
            demur("backup", "released.db", "--restore", "--url", url)
        elif request.param == "postgresql":
            copy_with_released_schema(url)
        return client.feature("threads")

    with Client(url) as client:
        yield open_dump


def copy_with_released_schema(postgres_url):
    """Make the PostgreSQL database that the release would have made with the same data."""
    with (
        Database(RELEASED_FILE) as released,
        released.read() as source,
        Database(postgres_url) as database,
        database.write() as target,
    ):
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(migrate.MIGRATIONS))
        command.upgrade(config, migrate.revision(source))
        schema = MetaData()
        schema.reflect(target, only=lambda name, _: name != "alembic_version")
        for table in schema.sorted_tables:
            for row in source.execute(select(table)).mappings():
                target.execute(table.insert(), dict(row))
            if "pk" in table.c:
                sequence = func.pg_get_serial_sequence(table.name, "pk")
                target.execute(select(func.setval(sequence, func.max(table.c.pk))))


def reload(threads, context, viewer="v1"):
    return threads.seal(**decision("a new id", context), viewer=viewer)


def own_answer(threads, context):
    return widget(threads.client, "view", reload(threads, context)).json["items"][0]["mine"]


def reported(threads):
    entries = [entry for entry in threads.queue()["items"] if entry["why"] == "reported"]
    return {entry["decision"]: entry for entry in entries}


def test_the_released_store_keeps_its_cases_and_its_queue(open_released):
    threads = open_released("store.sql")
    released_cases = [json.loads(line) for line in (RELEASE / "cases.jsonl").read_bytes().splitlines()]
    for released, line in zip(released_cases, in_force(threads), strict=True):
        assert {name: value for name, value in line.items() if not name.endswith("_digest")} == released
    assert [why for *_, why in asked(threads)] == ["reported", "acted_otherwise", "spot_check"]
    assert rows(threads.client.url, "SELECT count(*) FROM disagreements") == [(3,)]

    ticket = threads.ticket("open", viewer="v1")
    assert widget(threads.client, "answers/retract", ticket, item="c").json == {"retracted": True}
    assert threads.case_summary()["unconfirmed"] == 0


def test_the_store_of_0_2_0_keeps_its_cases_and_its_answers_outrank_older_writes(open_released):
    release = RELEASE.with_name("0.2.0")
    threads = open_released("store.sql", release)
    released_ids = {case.id for case in read_cases(release / "cases.jsonl")}
    assert {line["id"] for line in in_force(threads)} == released_ids
    assert threads.status()["reports"] == 1
    ((reviewer,), *_) = rows(threads.client.url, "SELECT person FROM answers WHERE NOT is_viewer")
    entry = threads.queue(answered=True, reviewer=reviewer)["items"][0]
    assert not threads.retract(entry["decision"], entry["item"], reviewer=reviewer, said_at=1)


def test_a_reviewer_who_contested_herself_no_longer_does(open_released):
    threads = open_released("store.sql")
    for id, reviewer, expected in [("first", "ada", "upvote"), ("twin", "bo", "skip")]:
        threads.record(**decision(id, about="twins"))
        threads.answer(id, "t1", "disagreed", expected=expected, reviewer=reviewer)
    contests, cases = threads.status()["contested"], len(in_force(threads))
    with Database(threads.client.url) as database, database.write() as connection:
        connection.execute(text("UPDATE answers SET person = 'ada' WHERE person = 'bo' AND item = 't1'"))
        retention.refresh_after_upgrade(connection)
    assert (threads.status()["contested"], len(in_force(threads))) == (contests - 1, cases + 1)


def test_of_a_viewers_duplicates_the_latest_stands_and_a_retraction_removes_all(open_released):
    threads = open_released("duplicates.sql")
    assert sum(row["count"] for row in threads.counts()["answers"] if row["by"] == "viewer") == 7
    assert own_answer(threads, "changed")["note"] == "In the end."
    assert own_answer(threads, "relented")["answer"] == "agreed"
    cases = {case["input"]["context"]: case["note"] for case in in_force(threads, unconfirmed=True)}
    assert cases == {"changed": "In the end.", "domains": None}
    marks = {id: entry["reported_since"] for id, entry in reported(threads).items()}
    assert marks == {"changed 2": False, "since": True}

    # A report that is made now joins the group of the one that the release stored.
    other_ticket = reload(threads, "changed", viewer="v2")
    widget(threads.client, "answers", other_ticket, item="t1", answer="disagreed", expected="skip")
    (group,) = reported(threads)["changed 2"]["reports"]
    assert (group["direction"], group["count"], group["notes"]) == ("comment → skip", 2, ["In the end."])

    for context in ("changed", "relented"):
        assert widget(threads.client, "answers/retract", reload(threads, context), item="t1").json[
            "retracted"
        ]
        assert own_answer(threads, context) is None
    assert rows(threads.client.url, "SELECT count(*) FROM answers WHERE person = 'v1'") == [(2,)]


def test_an_older_duplicate_does_not_return_when_the_latest_expires(open_released, monkeypatch):
    threads = open_released("duplicates.sql")
    later = clock.now() + 40 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    assert threads.prune() == 4
    assert (own_answer(threads, "relented"), own_answer(threads, "changed")["expected"]) == (None, "skip")
    assert set(reported(threads)) == {"changed 2", "since"}
