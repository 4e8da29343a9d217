"""Transactions on a SQLite file, and making sure that no connection to one is open at a fork.

SQLite keeps one record in each process of the locks that it holds on a file, and all of the process's
connections share it. A child inherits that record, but not the locks. So while an inherited connection is
open, even the child's new ones believe in locks that nobody holds. Another process can then delete the
write-ahead log that they write to, and what they commit is lost.

So every connection is closed before a fork, and both processes open new ones. If one was in use and could not
be closed, the child never touches it, and refuses to open others.
"""

import logging
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from sqlalchemy import URL, Connection, NullPool, create_engine, exc, make_url

from demur import deadline, forks
from demur.domain.errors import InputError, UnavailableError
from demur.store.connection.database import DRIVER_ERRORS, WAIT_SECONDS, Database, Result
from demur.store.connection.group_commit import GroupCommit

log = logging.getLogger("demur")

_OLDEST_VERSION = (3, 35)  # the first that has RETURNING
_IDLE_READERS = 8

# SQLite's own waiting sleeps for up to 100 ms at a time, and so loses the lock to any busier process. We try
# far more often, in rounds. Between two rounds no connection is in use, so a fork can go ahead.
_ROUND_SECONDS = 0.05
_RETRY_SECONDS = 0.001
_EAGER_RETRY_SECONDS = 0.0002  # for the first part of a round, since most writes are over by then
_EAGER_SECONDS = 0.02
_CHECKPOINT_RETRY_SECONDS = 0.01

_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;  -- on macOS, a plain fsync stops at the drive's cache
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA wal_autocheckpoint = 4000;  -- in pages; each checkpoint writes the indexes' busy pages again
PRAGMA journal_size_limit = 67108864;
"""

_FORKED_IN_USE = (
    "this process was forked while SQLite was in use, so its writes could be lost. Start it again, or use "
    "multiprocessing's spawn method"
)


class SqliteDatabase(Database):
    """Any number of reading connections to one file, and one writing connection."""

    path: Path

    def __init__(self, url: str | URL) -> None:
        _require_recent_sqlite()
        self.path = _path_in(url)
        self.name = str(self.path)
        self._start()
        forks.register(self)

    def _start(self) -> None:
        self._readers = _Pool(self.path, busy_seconds=WAIT_SECONDS, idle_connections=_IDLE_READERS)
        self._writers = _Pool(self.path, busy_seconds=0, idle_connections=1)
        # This process's writers queue here, so that only one of them at a time polls SQLite's lock.
        self._writer_lock = threading.Lock()
        self._group_commit = GroupCommit()
        # Left to the garbage collector, a connection might be closed in the middle of a fork.
        finalizer = weakref.finalize(self, _close_idle, self._readers, self._writers)
        finalizer.atexit = False

    def connect(self) -> AbstractContextManager[Connection]:
        forks.notice_unannounced_fork()
        return self._lend(self._readers)

    def read(self) -> AbstractContextManager[Connection]:
        forks.notice_unannounced_fork()
        return self._lend(self._readers, begin=_begin_read)

    @contextmanager
    def write(self, *, migrating: bool = False) -> Iterator[Connection]:
        begin = _begin_migration if migrating else _begin_write
        with self._lend_writer(begin) as connection:
            yield connection
            _driver(connection).commit()  # after an error, the pool rolls the connection back

    def commit(self, write: Callable[[Connection], Result]) -> Result:
        forks.notice_unannounced_fork()
        return self._group_commit.run(write, self)

    def close(self) -> None:
        _close_idle(self._readers, self._writers)

    def compact(self) -> None:
        with self._lend_writer(begin=partial(_execute_when_free, statement="VACUUM")):
            pass
        self.empty_log()

    def empty_log(self) -> None:
        """Move the write-ahead log into the file, and cut it to nothing.

        It makes short tries, because a checkpoint that waits for a reader keeps every writer out meanwhile.
        """
        give_up_at = time.monotonic() + deadline.seconds_left(WAIT_SECONDS)
        while True:
            with self._lend_writer() as connection:
                was_blocked = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            if not was_blocked:
                return
            if time.monotonic() >= give_up_at:
                raise UnavailableError(
                    "The change is made, but a long read keeps the old text in SQLite's log. "
                    "Run this again when that export or backup has ended.",
                    code="not_compacted",
                )
            time.sleep(_CHECKPOINT_RETRY_SECONDS)

    def before_fork(self) -> None:
        """Empty the pools."""
        self.close()

    def after_fork_in_child(self, *, interrupted: bool) -> None:
        """Replace the pools and the locks, which threads that did not come along may have held."""
        self._start()

    @contextmanager
    def _lend_writer(self, begin: Callable[[Connection], None] | None = None) -> Iterator[Connection]:
        """Wait for this thread's turn to write, and lend it the writing connection."""
        forks.notice_unannounced_fork()
        writer_lock = self._writer_lock
        if not writer_lock.acquire(timeout=deadline.seconds_left(WAIT_SECONDS)):
            raise self.outage("database is locked")
        try:
            with self._lend(self._writers, begin) as connection:
                yield connection
        finally:
            writer_lock.release()

    @contextmanager
    def _lend(self, pool: "_Pool", begin: Callable[[Connection], None] | None = None) -> Iterator[Connection]:
        """Lend a connection on which `begin` has run, trying again for as long as the file is locked."""
        give_up_at = time.monotonic() + deadline.seconds_left(WAIT_SECONDS)
        is_lent = False
        while not is_lent:
            try:
                with forks.postponed(deadline.seconds_left(WAIT_SECONDS)), pool.lend() as connection:
                    if begin is not None:
                        begin(connection)
                    is_lent = True
                    yield connection
            except DRIVER_ERRORS as error:
                if is_lent or not _is_busy(error) or time.monotonic() >= give_up_at:
                    raise self.outage(error) from None
                time.sleep(_RETRY_SECONDS)


def _path_in(text: str | URL) -> Path:
    """Return the file that a URL names. A relative path starts from the current folder."""
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(text)
        if url.database and url.database != ":memory:" and not url.host:
            return Path(url.database).expanduser().absolute()
    raise InputError("A SQLite URL names a file: sqlite:///demur.db, or sqlite:////an/absolute/path.db.")


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        raise UnavailableError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Demur needs 3.35 or later. "
            "Use a newer Python, or give Demur a PostgreSQL URL.",
            code="old_sqlite",
        )


class _Pool:
    """Idle connections. SQLAlchemy's pool wraps one afresh for each use, which is a tenth of a request."""

    def __init__(self, path: Path, *, busy_seconds: float, idle_connections: int) -> None:
        self._engine = create_engine(
            "sqlite://",
            creator=lambda: _open_connection(path, busy_seconds),
            poolclass=NullPool,
            pool_reset_on_return=None,
            hide_parameters=True,
        )
        self._most_idle = idle_connections
        self.idle: list[Connection] = []

    @contextmanager
    def lend(self) -> Iterator[Connection]:
        """Lend a connection, and end whatever it was doing when it comes back."""
        try:
            connection = self.idle.pop()
        except IndexError:
            connection = self._engine.connect()
        try:
            yield connection
        finally:
            if _reset(connection) and len(self.idle) < self._most_idle:
                self.idle.append(connection)
            else:
                connection.close()


def _reset(connection: Connection) -> bool:
    """Roll a connection back, and return whether it can be used again."""
    with suppress(*DRIVER_ERRORS):
        if not connection.invalidated and not connection.connection.is_detached:
            connection.rollback()
            _driver(connection).rollback()  # SQLAlchemy does not know what was run on the driver
            return True
    return False


def _close_idle(*pools: _Pool) -> None:
    with forks.postponed():
        for pool in pools:
            with suppress(IndexError):  # none is left
                while True:
                    pool.idle.pop().close()


def _driver(connection: Connection) -> sqlite3.Connection:
    driver: Any = connection.connection.dbapi_connection
    return driver  # type: ignore[no-any-return]


def _begin_read(connection: Connection) -> None:
    _driver(connection).execute("BEGIN")
    connection.begin()


def _begin_write(connection: Connection) -> None:
    """Take the lock at once. A write that read first would fail if another had written in between."""
    _execute_when_free(connection, "BEGIN IMMEDIATE")


def _begin_migration(connection: Connection) -> None:
    """Begin a write without foreign keys. With them, rebuilding a table would delete its children."""
    connection.detach()  # so that it is closed afterwards, and never used again
    _driver(connection).execute("PRAGMA foreign_keys = OFF")
    _begin_write(connection)
    connection.begin()  # or Alembic would begin a transaction of its own, and commit it


def _execute_when_free(connection: Connection, statement: str) -> None:
    """Run a statement that needs the write lock, trying for one round."""
    start = time.monotonic()
    while True:
        try:
            _driver(connection).execute(statement)
            return
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - start
            if not _is_busy(error) or waited > _ROUND_SECONDS:
                raise
        if waited < _EAGER_SECONDS:
            time.sleep(_EAGER_RETRY_SECONDS)
        else:
            time.sleep(_RETRY_SECONDS)


def _is_busy(error: Exception) -> bool:
    """Return whether the error only says that another connection holds a lock."""
    driver_error = getattr(error, "orig", error)
    name: str = getattr(driver_error, "sqlite_errorname", "")
    return name.startswith("SQLITE_BUSY")


class _TrackedConnection(sqlite3.Connection):
    """A connection that really closes. SQLite keeps one open for as long as a cursor has rows left."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors: weakref.WeakSet[sqlite3.Cursor] = weakref.WeakSet()
        _open_connections.all.add(self)

    def cursor(self, *arguments: Any, **options: Any) -> Any:
        cursor = super().cursor(*arguments, **options)
        self._cursors.add(cursor)
        return cursor

    def rollback(self) -> None:
        """End the transaction, and any unfinished read, which would show the next user an old moment."""
        self._close_cursors()
        super().rollback()

    def close(self) -> None:
        self._close_cursors()
        super().close()
        _open_connections.all.discard(self)

    def _close_cursors(self) -> None:
        while self._cursors:
            with suppress(KeyError):  # the last one has just been collected
                self._cursors.pop().close()


class _InheritedConnection(_TrackedConnection):
    """What a connection becomes in a child that inherited it in use.

    Even a rollback would change the index of the write-ahead log, which is in memory shared with the parent.
    """

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise sqlite3.OperationalError(_FORKED_IN_USE)

    cursor = execute = commit = _refuse

    def rollback(self) -> None:
        pass

    def close(self) -> None:
        pass


class _OpenConnections:
    """Every open connection of this process, to any file and through any `Database`."""

    def __init__(self) -> None:
        self.all: set[_TrackedConnection] = set()
        self.inherited_in_use = False
        self.creation_lock = threading.Lock()

    def before_fork(self) -> None:
        for connection in list(self.all):
            connection.close()

    def after_fork_in_child(self, *, interrupted: bool) -> None:
        self.creation_lock = threading.Lock()
        if interrupted and self.all:
            self.inherited_in_use = True
            for connection in self.all:
                connection.__class__ = _InheritedConnection
                forks.keep_forever(connection)
        else:
            self.before_fork()  # a fork that ran no hooks has left idle ones, and closing those is safe


_open_connections = _OpenConnections()
forks.register(_open_connections)


def _open_connection(path: Path, busy_seconds: float) -> sqlite3.Connection:
    """Open a connection with the store's settings. Open, use and close it only within `forks.postponed`.

    If the file is locked, this fails at once. Later statements wait for a lock for `busy_seconds`.
    """
    if _open_connections.inherited_in_use:
        raise sqlite3.OperationalError(_FORKED_IN_USE)
    _create_private_file(path)
    connection = sqlite3.connect(
        path, timeout=0, isolation_level=None, check_same_thread=False, factory=_TrackedConnection
    )
    try:
        connection.executescript(_PRAGMAS)
        connection.execute(f"PRAGMA busy_timeout = {int(busy_seconds * 1_000)}").fetchall()
    except BaseException:
        connection.close()
        raise
    return connection


def _create_private_file(path: Path) -> None:
    """Make the file for its owner alone, if it is absent. It holds people's data and the ticket secret."""
    # Closing a file drops all of a process's locks on it, so no other thread may connect meanwhile.
    # If the file cannot be made, SQLite reports why.
    with _open_connections.creation_lock, suppress(OSError):
        path.touch(0o600, exist_ok=False)
        # The default store is one that nobody asked for, and a run from another folder makes a second.
        is_default = path == Path("demur.db").absolute() and not os.environ.get("DEMUR_URL")
        level = logging.WARNING if is_default else logging.INFO
        log.log(level, "Made a new store at %s. It holds people's data, so keep it out of git.", path)
