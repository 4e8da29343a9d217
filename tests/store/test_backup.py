"""Backing up, restoring, and moving from SQLite to PostgreSQL."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from demur import Client
from demur.store import backup, migrate
from demur.store.connection.database import Database
from support.api import THREADS, checks, decision, dump, rows, widget
from support.command import demur
from support.history import fill
from support.load import Load
from support.server import Served
from support.shared import ROOT


def test_a_backup_of_either_database_restores_into_either(database_url, postgres):
    key, ticket = fill(database_url)
    with Client(database_url) as client:
        threads = client.feature("threads")
        threads.count_loss("unrecorded", "An invented reason.")
        threads.flush()
    assert [table for table, held in dump(database_url).items() if not held] == []
    totals = demur("backup", "saved.db", "--url", database_url, "--json").json()
    assert totals == {"features": 2, "decisions": 3, "cases": 3}
    assert [path.name for path in Path().glob("*saved*")] == ["saved.db"]
    assert Path("saved.db").stat().st_mode & 0o077 == 0
    saved = Path("saved.db").read_bytes()

    for target in ("sqlite:///restored.db", postgres.new_database()):
        demur("backup", "saved.db", "--restore", "--url", target)
        assert dump(target) == dump(database_url)
    with Served(target) as served, Client(served.url, key) as client:
        assert widget(client, "answers", ticket, item="t1", answer="disagreed", expected="skip").status == 200
        client.feature("threads").answer("sealed", "t1", "disagreed", expected="skip")
        client.feature("another", **THREADS)
        assert len(checks(client.feature("threads"))) == 3
    assert Path("saved.db").read_bytes() == saved


@pytest.mark.system
def test_a_backup_is_one_moment_while_the_server_writes(database_url):
    with Served(database_url) as served, Load([served]) as load:
        load.wait_for(20)
        before = set(load.answered)
        demur("backup", "saved.db", "--url", database_url)
    demur("backup", "saved.db", "--restore", "--url", "sqlite:///restored.db")
    with Client("sqlite:///restored.db") as client:
        cases = {case["input"]["context"] for case in client.feature("threads").cases()}
    assert before <= cases
    assert rows("sqlite:///restored.db", "SELECT count(*) FROM disagreements") == [(len(cases),)]


def test_nothing_is_overwritten_by_a_slip():
    assert "no store" in demur("backup", "saved.db", code=2).stderr
    fill("sqlite:///demur.db")
    demur("backup", "saved.db")
    before = dump("sqlite:///demur.db")
    assert "--force" in demur("backup", "saved.db", code=2).stderr
    assert "the store itself" in demur("backup", "demur.db", "--force", code=2).stderr
    assert "already holds data" in demur("backup", "saved.db", "--restore", code=2).stderr
    assert dump("sqlite:///demur.db") == dump("sqlite:///saved.db") == before

    with Client() as client:
        client.feature("threads").record(**decision("later"))
        assert "in use" in demur("backup", "demur.db", "--restore", "--url", "sqlite:///b.db", code=2).stderr
    assert demur("backup", "saved.db", "--force", "--json").json()["decisions"] == 4


def test_a_damaged_backup_is_refused_before_anything_is_written():
    fill("sqlite:///demur.db")
    demur("backup", "saved.db")
    whole = Path("saved.db").read_bytes()
    for data in (b"", b"id,title\n", whole[: len(whole) // 2]):
        Path("damaged.db").write_bytes(data)
        refusal = demur("backup", "damaged.db", "--restore", "--url", "sqlite:///new.db", code=2)
        assert "not a whole Demur backup" in refusal.stderr
    demur("backup", "absent.db", "--restore", "--url", "sqlite:///new.db", code=2)
    assert not Path("new.db").exists()


# Runs a command, and signals itself at a moment when the draft is full.
INTERRUPTED = """
import os, sys
from demur.store import backup
from demur_cli.main import main

signal_number = int(sys.argv.pop(1))
backup._totals = lambda connection: os.kill(os.getpid(), signal_number)
main()
"""


@pytest.mark.system
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_backup_or_restore_leaves_no_copy_for_long(stop, tmp_path, monkeypatch):
    def drafts():
        return {path.name for path in Path().glob("*/**/*.tmp/*.db")}

    for folder in ("out", "temporary"):
        Path(folder).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr("tempfile.tempdir", None)
    fill("sqlite:///demur.db")
    demur("backup", "out/saved.db")
    for options in (["--force"], ["--restore", "--url", "sqlite:///restored.db"]):
        command = [sys.executable, "-c", INTERRUPTED, str(stop.value), "backup", "out/saved.db", *options]
        assert subprocess.run(command, capture_output=True).returncode in (-stop, 128 + stop)

    if stop == signal.SIGKILL:
        assert drafts() == {"draft.db", "backup.db"}
        demur("backup", "out/saved.db", "--force")
    assert list(Path().glob("out/*")) == [Path("out/saved.db")]
    assert list(Path().glob("temporary/*")) == []
    assert rows("sqlite:///restored.db", "SELECT count(*) FROM decisions") == [(0,)]


def test_a_backup_does_not_need_the_write_lock():
    fill("sqlite:///demur.db")
    with closing(sqlite3.connect("demur.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert demur("backup", "saved.db", "--json").json()["decisions"] == 3


def test_a_backup_of_an_older_store_upgrades_neither_it_nor_the_copy(database_url):
    def schema(url):
        return rows(url, "SELECT version_num FROM alembic_version")

    with closing(sqlite3.connect("released.db")) as connection:
        connection.executescript((ROOT / "tests/released/0.2.0/store.sql").read_text("utf-8"))
    (released,) = schema("sqlite:///released.db")
    with Database("sqlite:///released.db") as old, Database(database_url) as store:
        migrate.upgrade(store, to=released[0])
        with old.read() as source, store.write() as target:
            backup._copy_rows(source, target, backup._tables(target))

    assert demur("backup", "saved.db", "--url", database_url, "--json").json()["cases"] > 0
    assert "already holds" in demur("backup", "saved.db", "--restore", "--url", database_url, code=2).stderr
    assert schema(database_url) == schema("sqlite:///saved.db") == [released] != [(migrate.HEAD,)]
    for table in ("decisions", "answers", "cases"):
        query = f"SELECT * FROM {table} ORDER BY pk"
        assert rows("sqlite:///saved.db", query) == rows("sqlite:///released.db", query)

    assert "Upgraded" in demur("status", "--url", database_url).stderr
