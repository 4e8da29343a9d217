"""Connections and transactions, with the settings under which nothing acknowledged is lost."""

import importlib
import os
import sqlite3
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import URL, Connection, Engine, Executable, create_engine, event, exc, make_url

from demur.domain.errors import InputError, UnavailableError
from demur.store.connection.group_commit import Group

T = TypeVar("T")

WAIT_SECONDS = 15.0  # for a connection or for SQLite's write lock; longer than that is an outage

_FAILURES = (exc.DBAPIError, exc.TimeoutError, sqlite3.Error)
_open: "weakref.WeakSet[Database]" = weakref.WeakSet()


def parse_url(text: str, folder: Path | None = None) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        url = URL.create("unknown")
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise InputError("This needs a database URL, such as sqlite:///demur.db or postgresql://host/demur.")
    if url.database in (None, "", ":memory:") or url.host:
        raise InputError("A SQLite URL names a file: sqlite:///demur.db, or sqlite:////an/absolute/path.db.")
    path = (folder or Path.cwd()) / Path(url.database or "").expanduser()
    return url.set(drivername="sqlite", database=str(path))


class Database:
    """Opening one connects to nothing; `schema.upgrade` is the first use."""

    def __init__(self, url: str | URL) -> None:
        self.url = parse_url(url) if isinstance(url, str) else url
        self.path = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        self.name = str(self.path or self.url.set(drivername="postgresql", query={}))  # hides a password
        if self.path:
            self._readers = _sqlite(self.path, WAIT_SECONDS, pool_size=8, max_overflow=-1)
            # One writer in a process: its threads wait in the pool's line, not in SQLite's backoff.
            self._writers = _sqlite(self.path, 0, pool_size=1, max_overflow=0)
        else:
            self._readers = self._writers = _postgresql(self.url)
        self._snapshots = (
            self._readers if self.path else self._readers.execution_options(isolation_level="REPEATABLE READ")
        )
        self._group = Group()
        _open.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close idle connections. Using the database again opens new ones."""
        self._readers.dispose()
        self._writers.dispose()

    @contextmanager
    def _connect(self, engine: Engine) -> Iterator[Connection]:
        try:
            with engine.connect() as connection:
                yield connection
        except _FAILURES as error:
            # The driver's first line only: SQLAlchemy's message and PostgreSQL's details quote users' data.
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
            raise UnavailableError(f"The database {self.name} failed: {cause}.") from None

    def connect(self) -> AbstractContextManager[Connection]:
        """A connection for single statements, which need no transaction."""
        return self._connect(self._readers)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one moment of the database."""
        with self._connect(self._snapshots) as connection:
            if self.path:
                _driver(connection).execute("BEGIN")
            connection.begin()
            yield connection

    @contextmanager
    def write(self, *, migrating: bool = False) -> Iterator[Connection]:
        """A transaction that is durable when the block ends."""
        with self._connect(self._writers) as connection:
            if self.path:
                driver = _driver(connection)
                if migrating:
                    # With them on, rebuilding a table deletes its children. The connection is not reused.
                    connection.detach()
                    driver.execute("PRAGMA foreign_keys = OFF")
                # A deferred transaction that reads and then writes fails at once if another has written.
                _when_free(lambda: driver.execute("BEGIN IMMEDIATE"))
            with connection.begin():
                yield connection

    def commit(self, write: Callable[[Connection], T]) -> T:
        """Run a small write, which is durable on return. On SQLite, another thread may run it."""
        if self.path:
            return self._group.run(self.write, write)
        with self.write() as connection:
            return write(connection)

    def compact(self) -> None:
        """Rewrite a SQLite file and empty its log, so that no deleted text is left in either."""
        if self.path:
            with self._connect(self._writers) as connection:
                _when_free(lambda: _driver(connection).execute("VACUUM"))
            self.empty_log()

    def empty_log(self) -> None:
        """In short tries, because a checkpoint that waits for a reader keeps every writer out meanwhile."""
        until = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < until:
            with self._connect(self._writers) as connection:
                if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    return
            time.sleep(0.01)
        raise UnavailableError(
            "The change is made, but a long read keeps the old text in SQLite's log. "
            "Run this again when that export or backup has ended.",
            code="not_compacted",
        )


def yield_write_lock() -> None:
    """Pause between the transactions of a long job, so that waiting writers get their turn."""
    time.sleep(0.003)


def upsert(build: Callable[[Any], Executable]) -> Callable[[Connection], Executable]:
    """A statement with ON CONFLICT, which SQLAlchemy spells once for each dialect, built on first use."""

    @cache
    def built(dialect: str) -> Executable:
        module = importlib.import_module(f"sqlalchemy.dialects.{dialect}")
        return build(module.insert).execution_options(preserve_rowcount=True)

    return lambda connection: built(connection.dialect.name)


def _driver(connection: Connection) -> sqlite3.Connection:
    driver: Any = connection.connection.dbapi_connection
    return driver  # type: ignore[no-any-return]


def _when_free(attempt: Callable[[], object]) -> None:
    """SQLite's own waiting sleeps up to 100 ms at a time, and so loses the lock to any busier process."""
    start = time.monotonic()
    while True:
        try:
            attempt()
            return
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - start
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > WAIT_SECONDS:
                raise
        time.sleep(0.0002 if waited < 0.02 else 0.001)


def _sqlite(path: Path, timeout: float, **pool: int) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"isolation_level": None, "timeout": timeout},
        pool_timeout=WAIT_SECONDS,
        hide_parameters=True,
        **pool,
    )

    @event.listens_for(engine, "do_connect")
    def create_private(*_: object) -> None:
        # The file holds people's data and the ticket secret. SQLite itself reports why it cannot be made.
        with suppress(OSError):
            path.touch(0o600, exist_ok=False)

    @event.listens_for(engine, "connect")
    def configure(driver: sqlite3.Connection, _: object) -> None:
        try:
            _when_free(lambda: driver.executescript(_PRAGMAS))
        except sqlite3.Error:
            driver.close()
            raise

    return engine


_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 67108864;
"""


def _postgresql(url: URL) -> Engine:
    defaults = {"connect_timeout": "5", "tcp_user_timeout": "15000", "client_encoding": "utf8"}
    try:
        return create_engine(
            url.update_query_dict({name: value for name, value in defaults.items() if name not in url.query}),
            # Behind PgBouncer the next transaction may be on a connection that lacks a prepared statement.
            connect_args={"prepare_threshold": None},
            isolation_level="READ COMMITTED",
            pool_size=8,
            max_overflow=8,
            pool_timeout=WAIT_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise InputError("PostgreSQL needs its driver. Install Demur with the extra [postgres].") from None


def _close_all() -> None:
    """A connection that crosses a fork corrupts SQLite's locks and PostgreSQL's protocol."""
    for database in list(_open):
        database.close()


def _forget_writers() -> None:
    """The threads that were writing did not come along into the child."""
    for database in list(_open):
        database._group = Group()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all, after_in_child=_forget_writers)
