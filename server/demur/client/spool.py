"""The spool: a bounded, private file for the writes that a store has not acknowledged yet.

It is a SQLite file, one for each store, so that a product's processes can share it and a crash cannot tear
it. Its one table holds each write's route and body, in the order in which they are to be sent.
"""

import hashlib
import os
import random
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from demur import deadline, forks
from demur.client.encoding import in_batches
from demur.domain import jsontext, limits
from demur.domain.errors import UnavailableError
from demur.domain.inputs import as_id
from demur.files.atomic import sync_folder

Row = tuple[int, str, bytes]  # a write's primary key, route and body

DECISIONS = "decisions"
ACTIONS = "actions"
LOSSES = "losses"

_LOCK_SECONDS = 20.0  # how long other processes may keep the file locked before that counts as a failure
_LOCK_PAUSE_SECONDS = (0.002, 0.01)  # the range of the pause between tries for the lock
_PAGE_BYTES = 4_096
_VERSION = 2

# EXTRA makes a commit outlast a power cut, and on macOS only `fullfsync` reaches the disk.
_BEGIN = f"""
PRAGMA page_size = {_PAGE_BYTES};
PRAGMA secure_delete = ON;
PRAGMA synchronous = EXTRA;
PRAGMA fullfsync = ON;
BEGIN EXCLUSIVE;
"""
_CREATE = (
    """CREATE TABLE writes (
        pk INTEGER PRIMARY KEY AUTOINCREMENT, reviewer TEXT NOT NULL, feature TEXT NOT NULL,
        route TEXT NOT NULL, about TEXT NOT NULL, subject TEXT NOT NULL, body BLOB NOT NULL
    )""",
    "CREATE INDEX ix_writes_feature ON writes (feature, reviewer)",
    "CREATE INDEX ix_writes_about ON writes (about, feature, reviewer)",
    f"PRAGMA user_version = {_VERSION}",
)
_OLD_TABLES = {"waiting": DECISIONS, "actions": ACTIONS}  # those of releases 0.1.0 and 0.2.0, by route

# A process's threads take turns. Creating the file would otherwise drop the file lock of another thread.
_thread_lock = forks.PerProcess(threading.Lock)


class SpoolError(UnavailableError):
    """The spool is full, stays locked, or cannot be read or written."""

    is_full = False


class SpoolEntry(NamedTuple):
    """A write as the JSON that will be sent, with what the spool finds it by."""

    feature: str
    route: str
    body: bytes
    about: str  # the id of its decision, or of the loss that it counts
    subject: str | None = None


def spool_folder() -> Path:
    """Return the folder that holds the spools."""
    # Unlike Path.expanduser, this does not fail for a user without a home.
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(os.environ.get("DEMUR_SPOOL") or Path(state, "demur")).absolute()


class Spool:
    """One reviewer's part of a store's spool or, without `reviewer`, the part that products share.

    Each method is one transaction, and raises SpoolError if that fails.
    """

    def __init__(self, store_id: str, reviewer: str | None = None) -> None:
        digest = hashlib.sha256(os.fsencode(store_id)).hexdigest()
        self.path = spool_folder() / f"spool-{digest[:16]}.db"
        self.reviewer = reviewer

    def exists(self) -> bool:
        """Return whether the file is there. Unlike Path.exists, this never raises."""
        return os.access(self.path, os.F_OK)

    def add(self, entries: Sequence[SpoolEntry]) -> list[int]:
        """Keep all of these writes durably, or none of them, and return their primary keys.

        Only decisions are refused for lack of room. Other writes are small, and cannot be made again.
        """
        if not entries:
            return []
        with self._transaction() as database:
            if any(entry.route == DECISIONS for entry in entries):
                database.execute(f"PRAGMA max_page_count = {limits.SPOOL_BYTES // _PAGE_BYTES}")
            return [_insert(database, self.reviewer, entry) for entry in entries]

    def read(self, feature: str, decision_id: str | None = None, *, one_batch: bool = False) -> list[Row]:
        """Return the writes for a feature, or for one of its decisions, with the oldest first."""
        if not self.exists():
            return []
        condition = "feature = :feature AND reviewer = :reviewer"
        if decision_id is not None:
            condition += " AND about = :about"
        query = f"SELECT pk, route, body FROM writes WHERE {condition} ORDER BY pk"
        values = {"feature": feature, "reviewer": _key(self.reviewer), "about": _key(decision_id)}
        with self._transaction() as database, closing(database.execute(query, values)) as rows:
            if one_batch:
                return next(in_batches(rows, lambda row: len(row[-1])), [])
            return list(rows)

    def count(self) -> list[tuple[str, str, int]]:
        """Count the waiting writes of every reviewer and product, as features, routes and numbers."""
        if not self.exists():
            return []
        with self._transaction() as database:
            return database.execute("SELECT feature, route, count(*) FROM writes GROUP BY 1, 2").fetchall()

    def remove(self, pks: Sequence[int]) -> None:
        """Remove writes that have been sent, and overwrite their text."""
        if pks:
            with self._transaction() as database:
                database.executemany("DELETE FROM writes WHERE pk = ?", [(pk,) for pk in pks])

    def erase(self, subject: str, features: list[str] | None = None) -> None:
        """Remove one person's decisions and all writes about them, in `features` or else in every feature."""
        if not self.exists():
            return
        with self._transaction() as database:
            theirs = database.execute("SELECT feature, about FROM writes WHERE subject = ?", [_key(subject)])
            for feature, about in theirs.fetchall():
                if features is None or feature in features:
                    database.execute("DELETE FROM writes WHERE feature = ? AND about = ?", (feature, about))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Open a transaction, when no other process has the file locked.

        SQLite's own waiting sleeps longer and longer, so that whoever has waited longest is served last.
        """
        gives_up = time.monotonic() + deadline.seconds_left(_LOCK_SECONDS)
        has_begun = False
        while not has_begun:
            try:
                # SQLite's locks do not survive a fork, so none happens while the file is open.
                with _thread_lock.get(), forks.postponed(), closing(self._connect()) as database:
                    if self.path.stat().st_size == 0:
                        database.execute("PRAGMA auto_vacuum = FULL")  # it shrinks again after an outage
                    database.executescript(_BEGIN)
                    has_begun = True
                    _upgrade(database)
                    yield database
                    database.commit()
            except (OSError, sqlite3.Error) as error:
                error_name = getattr(error, "sqlite_errorname", "")
                if has_begun or not error_name.startswith("SQLITE_BUSY") or time.monotonic() > gives_up:
                    failure = SpoolError(f"The spool {self.path} failed: {error}.")
                    failure.is_full = error_name == "SQLITE_FULL"
                    raise failure from error
                time.sleep(random.uniform(*_LOCK_PAUSE_SECONDS))

    def _connect(self) -> sqlite3.Connection:
        """Open the file. If it is absent, make it and its folder, for this user alone."""
        if not self.path.exists():
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self.path.touch(0o600)
            sync_folder(self.path.parent.parent)
        return sqlite3.connect(self.path, timeout=0, isolation_level=None)


def _insert(database: sqlite3.Connection, reviewer: str | None, entry: SpoolEntry) -> int:
    if entry.route == LOSSES:  # a running total replaces its earlier value
        database.execute("DELETE FROM writes WHERE about = ? AND route = ?", (_key(entry.about), LOSSES))
    row = (_key(reviewer), entry.feature, entry.route, _key(entry.about), _key(entry.subject), entry.body)
    return database.execute("INSERT INTO writes VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0


def _upgrade(database: sqlite3.Connection) -> None:
    """Make the table if it is absent, and move into it what an earlier release left."""
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version >= _VERSION:
        return
    for statement in _CREATE:
        database.execute(statement)
    for table, route in _OLD_TABLES.items():
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
            continue
        for feature, body in database.execute(f"SELECT feature, body FROM {table} ORDER BY pk"):
            fields = jsontext.loads(body)
            about = str(fields.get("id", fields.get("decision")))
            _insert(database, None, SpoolEntry(feature, route, body, about, as_id(fields.get("subject"))))
        database.execute(f"DROP TABLE {table}")


def _key(text: str | None) -> str:
    """Make a name safe for a text column. It has not been validated, and may hold anything."""
    return jsontext.dumps(text)
