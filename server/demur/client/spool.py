"""The spool: a bounded, private file for the decisions that could not be sent, and the actions on them.

It is a SQLite file, one for each store, so that a product's processes can share it and a crash cannot tear
it. Processes of release 0.1.0 can share it too: they know only the `feature` and `body` of `waiting`.
"""

import hashlib
import os
import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from demur import deadline, forks
from demur.client.batching import in_batches
from demur.client.per_process import PerProcess
from demur.domain import jsontext, limits
from demur.domain.errors import UnavailableError
from demur.domain.inputs import as_id
from demur.files.atomic import sync_folder

T = TypeVar("T")
SpoolTable = Literal["waiting", "actions"]  # `waiting` holds the decisions

_LOCK_SECONDS = 20.0  # how long other processes may keep the file locked before that counts as a failure
_LOCK_PAUSE_SECONDS = (0.002, 0.01)  # the range of the pause between tries for the lock
_PAGE_BYTES = 4_096
_BATCH_ENTRIES = 250
_BATCH_BYTES = limits.MIB

# EXTRA makes a commit outlast a power cut, and on macOS only `fullfsync` reaches the disk.
_BEGIN = f"""
PRAGMA page_size = {_PAGE_BYTES};
PRAGMA secure_delete = ON;
PRAGMA synchronous = EXTRA;
PRAGMA fullfsync = ON;
BEGIN EXCLUSIVE;
"""
# A new file and one of release 0.1.0 both have `user_version` 0.
_TO_VERSION_1 = (
    """CREATE TABLE IF NOT EXISTS waiting (
        pk INTEGER PRIMARY KEY AUTOINCREMENT, feature TEXT NOT NULL, body BLOB NOT NULL
    )""",
    "CREATE INDEX IF NOT EXISTS ix_waiting_feature ON waiting (feature)",
    "ALTER TABLE waiting ADD COLUMN decision_id TEXT",
    "ALTER TABLE waiting ADD COLUMN subject TEXT",
    "CREATE INDEX ix_waiting_decision ON waiting (decision_id)",
    """CREATE TABLE actions (
        pk INTEGER PRIMARY KEY AUTOINCREMENT, feature TEXT NOT NULL, decision_id TEXT NOT NULL,
        body BLOB NOT NULL
    )""",
    "CREATE INDEX ix_actions_decision ON actions (decision_id)",
    "PRAGMA user_version = 1",
)

# A process's threads take turns. Creating the file would otherwise drop the file lock of another thread.
_thread_lock = PerProcess(threading.Lock)


class SpoolError(UnavailableError):
    """The spool is full, stays locked, or cannot be read or written."""

    is_full = False


@dataclass(frozen=True)
class SpoolEntry:
    """A decision or an action, as the JSON that will be sent, with what the spool finds it by."""

    feature: str
    decision_id: str
    body: bytes
    subject: str | None = None


@dataclass(frozen=True)
class SpoolBatch:
    """The oldest rows of one table, as their bodies by primary key."""

    table: SpoolTable
    bodies: dict[int, bytes]


def spool_folder() -> Path:
    """Return the folder that holds the spools."""
    # Unlike Path.expanduser, this does not fail for a user without a home.
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(os.environ.get("DEMUR_SPOOL") or Path(state, "demur")).absolute()


class Spool:
    """The spool of one store. Each method is one transaction, and raises SpoolError if that fails."""

    def __init__(self, store_id: str) -> None:
        digest = hashlib.sha256(os.fsencode(store_id)).hexdigest()
        self.path = spool_folder() / f"spool-{digest[:16]}.db"

    def exists(self) -> bool:
        """Return whether the file is there. Unlike Path.exists, this never raises."""
        return os.access(self.path, os.F_OK)

    def add_decisions(self, entries: Sequence[SpoolEntry]) -> None:
        """Keep all of these decisions durably, or none of them."""
        self._insert(
            "INSERT INTO waiting (feature, decision_id, subject, body) VALUES (?, ?, ?, ?)",
            [(entry.feature, _key(entry.decision_id), _key(entry.subject), entry.body) for entry in entries],
        )

    def add_actions(self, entries: Sequence[SpoolEntry]) -> None:
        """Keep all of these actions durably, or none of them."""
        self._insert(
            "INSERT INTO actions (feature, decision_id, body) VALUES (?, ?, ?)",
            [(entry.feature, _key(entry.decision_id), entry.body) for entry in entries],
        )

    def find(self, feature: str, decision_ids: Iterable[str]) -> set[str]:
        """Return those of the ids for which a decision or an action is waiting."""
        query = """
            SELECT 1 FROM waiting INDEXED BY ix_waiting_decision
            WHERE decision_id = :id AND feature = :feature
            UNION ALL SELECT 1 FROM actions WHERE decision_id = :id AND feature = :feature
        """

        def find(database: sqlite3.Connection) -> set[str]:
            found = set()
            for decision_id in decision_ids:
                if database.execute(query, {"id": _key(decision_id), "feature": feature}).fetchone():
                    found.add(decision_id)
            return found

        if not self.exists():
            return set()
        return self._transact(find)

    def oldest(self, feature: str, decision_id: str | None = None) -> SpoolBatch | None:
        """Return the next batch to send for a feature, or for one of its decisions. Actions come last."""
        condition = "feature = :feature"
        if decision_id is not None:
            condition += " AND decision_id = :id"
        parameters = {"feature": feature, "id": _key(decision_id), "count": _BATCH_ENTRIES}

        def read(database: sqlite3.Connection) -> SpoolBatch | None:
            tables: tuple[SpoolTable, ...] = ("waiting", "actions")
            for table in tables:
                query = f"SELECT pk, body FROM {table} WHERE {condition} ORDER BY pk LIMIT :count"
                with closing(database.execute(query, parameters)) as rows:
                    bodies = _take_batch(rows)
                if bodies:
                    return SpoolBatch(table, bodies)
            return None

        if not self.exists():
            return None
        return self._transact(read)

    def remove(self, batch: SpoolBatch) -> None:
        """Remove a batch that has been sent, and overwrite its text."""
        rows = [(pk,) for pk in batch.bodies]
        self._transact(
            lambda database: database.executemany(f"DELETE FROM {batch.table} WHERE pk = ?", rows).rowcount
        )

    def erase(self, subject: str, features: list[str] | None = None) -> None:
        """Remove one person's decisions and the actions on them, and overwrite their text.

        With `features`, the decisions of other features stay.
        """
        theirs = "FROM waiting WHERE subject = ?"
        values = [_key(subject)]
        if features is not None:
            theirs += f" AND feature IN ({', '.join('?' * len(features))})"
            values += features

        def erase(database: sqlite3.Connection) -> None:
            database.execute(
                f"DELETE FROM actions WHERE (feature, decision_id) IN (SELECT feature, decision_id {theirs})",
                values,
            )
            database.execute(f"DELETE {theirs}", values)

        if self.exists():
            self._transact(erase)

    def _insert(self, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
        def insert(database: sqlite3.Connection) -> None:
            database.execute(f"PRAGMA max_page_count = {limits.SPOOL_BYTES // _PAGE_BYTES}")
            database.executemany(statement, rows)

        self._transact(insert)

    def _transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run work in a transaction, when no other process has the file locked.

        SQLite's own waiting sleeps longer and longer, so that whoever has waited longest is served last.
        """
        gives_up = time.monotonic() + deadline.seconds_left(_LOCK_SECONDS)
        while True:
            try:
                return self._transact_if_free(work)
            except (OSError, sqlite3.Error) as error:
                error_name = getattr(error, "sqlite_errorname", "")
                if not error_name.startswith("SQLITE_BUSY") or time.monotonic() > gives_up:
                    failure = SpoolError(f"The spool {self.path} failed: {error}.")
                    failure.is_full = error_name == "SQLITE_FULL"
                    raise failure from error
            time.sleep(random.uniform(*_LOCK_PAUSE_SECONDS))

    def _transact_if_free(self, work: Callable[[sqlite3.Connection], T]) -> T:
        # SQLite's locks do not survive a fork, so none happens while the file is open.
        with _thread_lock.get(), forks.postponed():
            if not self.path.exists():
                self._create()
            with closing(sqlite3.connect(self.path, timeout=0, isolation_level=None)) as database:
                database.executescript(_BEGIN)
                _upgrade(database)
                result = work(database)
                database.commit()
                return result

    def _create(self) -> None:
        """Make the file and its folder, for this user alone."""
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.path.touch(0o600)
        sync_folder(self.path.parent.parent)


def _upgrade(database: sqlite3.Connection) -> None:
    """Bring the tables up to date, and fill in the columns that release 0.1.0 leaves empty."""
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version == 0:
        for statement in _TO_VERSION_1:
            database.execute(statement)
    for (pk,) in database.execute("SELECT pk FROM waiting WHERE decision_id IS NULL").fetchall():
        (body,) = database.execute("SELECT body FROM waiting WHERE pk = ?", (pk,)).fetchone()
        decision = jsontext.loads(body)
        database.execute(
            "UPDATE waiting SET decision_id = ?, subject = ? WHERE pk = ?",
            (_key(str(decision["id"])), _key(as_id(decision.get("subject"))), pk),
        )


def _key(text: str | None) -> str | None:
    """Make an id or a subject safe for a text column. It has not been validated, and may hold anything."""
    if text is None:
        return None
    return jsontext.dumps(text)


def _take_batch(rows: Iterable[tuple[int, bytes]]) -> dict[int, bytes]:
    """Read only as many rows as fill one batch."""
    for batch in in_batches(rows, _body_size, max_bytes=_BATCH_BYTES):
        return dict(batch)
    return {}


def _body_size(row: tuple[int, bytes]) -> int:
    _, body = row
    return len(body)
