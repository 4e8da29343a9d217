"""Transactions on a SQLite file, and waiting for its write lock.

Forks are postponed while a connection is in use; `sqlite_connections` says why.
"""

import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, QueuePool, create_engine

from demur import deadline, forks
from demur.domain.errors import UnavailableError
from demur.store.connection.backend import DRIVER_ERRORS, WAIT_SECONDS, Backend, Result
from demur.store.connection.group_commit import GroupCommit
from demur.store.connection.sqlite_connections import open_connection

_OLDEST_VERSION = (3, 35)  # the first that has RETURNING
_IDLE_READERS = 8

# SQLite's own waiting sleeps for up to 100 ms at a time, and so loses the lock to any busier process. We try
# far more often, in rounds. Between two rounds no connection is in use, so a fork can go ahead.
_ROUND_SECONDS = 0.05
_RETRY_SECONDS = 0.001
_EAGER_RETRY_SECONDS = 0.0002  # for the first part of a round, since most writes are over by then
_EAGER_SECONDS = 0.02
_CHECKPOINT_RETRY_SECONDS = 0.01

# A write takes the lock at once. One that read first would fail if another had written in between.
_BEGIN_WRITE = "BEGIN IMMEDIATE"


def _postponing_forks() -> AbstractContextManager[None]:
    return forks.postponed(timeout=deadline.seconds_left(WAIT_SECONDS))


class SqliteBackend(Backend):
    """Any number of reading connections to one file, and one writing connection."""

    must_close_before_fork = True

    def __init__(self, path: Path) -> None:
        _require_recent_sqlite()
        self._path = path
        self.name = str(path)
        self._start()
        forks.register(self)

    def _start(self) -> None:
        self._readers = _create_engine(self._path, busy_seconds=WAIT_SECONDS, idle_connections=_IDLE_READERS)
        self._writers = _create_engine(self._path, busy_seconds=0, idle_connections=1)
        # This process's writers queue here, so that only one of them at a time polls SQLite's lock.
        self._writer_lock = threading.Lock()
        self._group_commit = GroupCommit()
        # Left to the garbage collector, a connection might be closed in the middle of a fork.
        finalizer = weakref.finalize(self, _close_idle, self._readers, self._writers)
        finalizer.atexit = False

    def connect(self) -> AbstractContextManager[Connection]:
        return self._lend(self._readers)

    def read(self) -> AbstractContextManager[Connection]:
        return self._lend(self._readers, begin=_begin_read)

    def read_for_stream(self) -> AbstractContextManager[Connection]:
        return self._lend(self._readers, begin=_begin_read, guard=nullcontext)

    def stream_step(self) -> AbstractContextManager[None]:
        return forks.postponed()

    @contextmanager
    def write(self, *, migrating: bool = False) -> Iterator[Connection]:
        begin = _begin_write
        if migrating:
            begin = _begin_migration
        with self._lend_writer(begin) as connection, connection.begin():
            yield connection

    def commit(self, write: Callable[[Connection], Result]) -> Result:
        return self._group_commit.run(write, self)

    def close(self) -> None:
        _close_idle(self._readers, self._writers)

    def vacuum(self) -> None:
        """Rewrite the file, without its free pages."""
        with self._lend_writer(begin=partial(_execute_when_free, statement="VACUUM")):
            pass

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
        writer_lock = self._writer_lock
        if not writer_lock.acquire(timeout=deadline.seconds_left(WAIT_SECONDS)):
            raise self.outage("database is locked")
        try:
            with self._lend(self._writers, begin) as connection:
                yield connection
        finally:
            writer_lock.release()

    @contextmanager
    def _lend(
        self,
        engine: Engine,
        begin: Callable[[Connection], None] | None = None,
        guard: Callable[[], AbstractContextManager[None]] = _postponing_forks,
    ) -> Iterator[Connection]:
        """Lend a connection on which `begin` has run, trying again for as long as the file is locked."""
        give_up_at = time.monotonic() + deadline.seconds_left(WAIT_SECONDS)
        is_lent = False
        while not is_lent:
            try:
                with guard(), engine.connect() as connection:
                    if begin is not None:
                        begin(connection)
                    is_lent = True
                    yield connection
            except DRIVER_ERRORS as error:
                if is_lent or not _is_busy(error) or time.monotonic() >= give_up_at:
                    raise self.outage(error) from None
                time.sleep(_RETRY_SECONDS)


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        raise UnavailableError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Demur needs 3.35 or later. "
            "Use a newer Python, or give Demur a PostgreSQL URL.",
            code="old_sqlite",
        )


def _create_engine(path: Path, *, busy_seconds: float, idle_connections: int) -> Engine:
    return create_engine(
        "sqlite://",
        creator=lambda: open_connection(path, busy_seconds),
        poolclass=QueuePool,
        pool_size=idle_connections,
        max_overflow=-1,  # no limit, so nothing ever waits in the pool
        hide_parameters=True,
    )


def _close_idle(*engines: Engine) -> None:
    with forks.postponed():
        for engine in engines:
            # Unlike `engine.dispose`, this keeps the pool, to which the connections in use will come back.
            engine.pool.dispose()


def _driver(connection: Connection) -> sqlite3.Connection:
    driver: Any = connection.connection.dbapi_connection
    return driver  # type: ignore[no-any-return]


def _begin_read(connection: Connection) -> None:
    _driver(connection).execute("BEGIN")
    connection.begin()


def _begin_write(connection: Connection) -> None:
    _execute_when_free(connection, _BEGIN_WRITE)


def _begin_migration(connection: Connection) -> None:
    """Begin a write without foreign keys. With them, rebuilding a table would delete its children."""
    connection.detach()  # so that it is closed afterwards, and never used again
    _driver(connection).execute("PRAGMA foreign_keys = OFF")
    _begin_write(connection)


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
