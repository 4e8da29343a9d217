"""The store's handle on its database, under settings with which nothing acknowledged is lost."""

import importlib
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, Self

from sqlalchemy import ARRAY, URL, ColumnElement, Connection, Executable, Select, any_, bindparam

from demur import forks
from demur.store.connection.backend import WAIT_SECONDS, Backend, Result
from demur.store.connection.line_stream import LineReader, LineStream
from demur.store.connection.postgresql import PostgresqlBackend
from demur.store.connection.sqlite import SqliteBackend
from demur.store.connection.urls import parse_url

__all__ = ["WAIT_SECONDS", "Database", "parse_url", "upsert", "yield_write_lock"]

# Longer than the pause between a waiting writer's tries.
_YIELD_SECONDS = 0.003


class Database:
    """A SQLite file or a PostgreSQL database. Threads can share it, and it keeps working after a fork.

    Making one connects to nothing. Any failure of the database is raised as UnavailableError, and so is a
    wait that outlasts `WAIT_SECONDS` or the caller's deadline.
    """

    def __init__(self, url: str | URL) -> None:
        if isinstance(url, str):
            url = parse_url(url)
        self.url = url
        self.path: Path | None = None  # the file, on SQLite
        self._backend: Backend
        if url.drivername == "sqlite":
            self.path = Path(url.database or "")
            self._backend = SqliteBackend(self.path)
        else:
            self._backend = PostgresqlBackend(url)
        self.name = self._backend.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the idle connections. Using the database again opens new ones."""
        self._ready_backend().close()

    def connect(self) -> AbstractContextManager[Connection]:
        """Lend a connection for single statements, which need no transaction."""
        return self._ready_backend().connect()

    def read(self) -> AbstractContextManager[Connection]:
        """Open a transaction that sees one moment of the database. To yield from one, use `stream`."""
        return self._ready_backend().read()

    def stream(self, read_lines: LineReader) -> LineStream:
        """Open a transaction as `read` does, and keep it open while the caller takes lines from it."""
        return LineStream(self._ready_backend(), read_lines)

    def write(self, *, migrating: bool = False) -> AbstractContextManager[Connection]:
        """Open a transaction that is durable when the block ends. `migrating` lets it rebuild tables."""
        return self._ready_backend().write(migrating=migrating)

    def commit(self, write: Callable[[Connection], Result]) -> Result:
        """Run a small write, and return its result once it is durable. Another thread may run it."""
        return self._ready_backend().commit(write)

    def compact(self) -> None:
        """Rewrite a SQLite file and empty its log, so that no deleted text is left in either."""
        backend = self._ready_backend()
        if isinstance(backend, SqliteBackend):
            backend.vacuum()
            backend.empty_log()

    def empty_log(self) -> None:
        """Move all that a SQLite file's write-ahead log holds into the file."""
        backend = self._ready_backend()
        if isinstance(backend, SqliteBackend):
            backend.empty_log()

    def _ready_backend(self) -> Backend:
        forks.notice_unannounced_fork()
        return self._backend


def yield_write_lock() -> None:
    """Pause between the transactions of a long job, so that waiting writers get their turn."""
    time.sleep(_YIELD_SECONDS)


def upsert(build: Callable[[Any], Executable]) -> Callable[[Connection], Executable]:
    """Return a function that gives an INSERT with ON CONFLICT in a connection's dialect.

    SQLAlchemy has a separate `insert` for each dialect. `build` is given the right one, once for each:

        _ADD = upsert(lambda insert: insert(keys).on_conflict_do_nothing())
        connection.execute(_ADD(connection), row)
    """

    @cache
    def for_dialect(name: str) -> Executable:
        dialect = importlib.import_module(f"sqlalchemy.dialects.{name}")
        return build(dialect.insert).execution_options(preserve_rowcount=True)

    def for_connection(connection: Connection) -> Executable:
        return for_dialect(connection.dialect.name)

    return for_connection


def where_in(query: Select[Any], column: ColumnElement[Any], name: str) -> Callable[[Connection], Executable]:
    """Return a function that gives `query`, narrowed to the rows whose `column` is in the list `:name`.

    PostgreSQL gets the list as one array, since its driver is slow to parse a parameter for each value.
    """
    with_in = query.where(column.in_(bindparam(name, expanding=True)))
    with_array = query.where(column == any_(bindparam(name, type_=ARRAY(column.type))))

    def for_connection(connection: Connection) -> Executable:
        if connection.dialect.name == "postgresql":
            return with_array
        return with_in

    return for_connection
