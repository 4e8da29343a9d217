"""The settings of a SQLite store, and the versions of SQLite that are refused."""

import sqlite3
import stat
from pathlib import Path

from sqlalchemy import text

from demur.store import migrate
from support.command import demur


def test_sqlite_is_durable_and_private(real_store_creation):
    expected = {"journal_mode": "wal", "synchronous": 2, "fullfsync": 1, "foreign_keys": 1}
    with migrate.open_database("sqlite:///demur.db") as database, database.write() as connection:
        assert {name: connection.scalar(text(f"PRAGMA {name}")) for name in expected} == expected
    assert stat.S_IMODE(Path("demur.db").stat().st_mode) == 0o600


def test_an_old_sqlite_is_refused_on_opening(real_store_creation, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    for command in (["key", "create", "ada", "--role", "admin"], ["prune"], ["demo"]):
        assert "SQLite 3.34.1, and Demur needs 3.35" in demur(*command, code=3).stderr
    assert not Path("demur.db").exists()

    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 35, 0))
    demur("key", "create", "ada", "--role", "admin")
