"""A bounded local file for decisions that could not be sent.

It is a SQLite file, so that a product's processes can share it and a crash cannot tear it.
"""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from demur.domain import limits

_PAGE_BYTES = 4_096
_SETUP = f"""
PRAGMA page_size = {_PAGE_BYTES};
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS waiting (
    pk INTEGER PRIMARY KEY AUTOINCREMENT, feature TEXT NOT NULL, body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS ix_waiting_feature ON waiting (feature);
"""


def spool_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(os.environ.get("DEMUR_SPOOL") or Path(state, "demur")).absolute()


class Spool:
    """One feature's part of the file for one store. Failures are OSError or sqlite3.Error."""

    def __init__(self, store: str, feature: str) -> None:
        self.path = spool_folder() / f"spool-{hashlib.sha256(os.fsencode(store)).hexdigest()[:16]}.db"
        self._feature = feature
        # Threads wait here in turn, not in SQLite's backoff. A forked child must not inherit a held lock.
        self._locks: dict[int, threading.Lock] = {}

    def exists(self) -> bool:
        return os.access(self.path, os.F_OK)  # unlike Path.exists, it takes a folder that we may not enter

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if not self.path.exists():
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                self.path.touch(0o600)
            with closing(sqlite3.connect(self.path, timeout=1)) as connection:
                connection.executescript(_SETUP)
                with connection:
                    yield connection

    def add(self, body: bytes) -> None:
        with self._open() as connection:
            connection.execute(f"PRAGMA max_page_count = {limits.SPOOL_BYTES // _PAGE_BYTES}")
            connection.execute("INSERT INTO waiting (feature, body) VALUES (?, ?)", (self._feature, body))

    def oldest(self, count: int = 20) -> dict[int, bytes]:
        if not self.exists():
            return {}
        with self._open() as connection:
            query = "SELECT pk, body FROM waiting WHERE feature = ? ORDER BY pk LIMIT ?"
            return dict(connection.execute(query, (self._feature, count)))

    def remove(self, pks: list[int]) -> None:
        with self._open() as connection:
            connection.executemany("DELETE FROM waiting WHERE pk = ?", [(pk,) for pk in pks])
