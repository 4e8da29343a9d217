"""The store's handle on its database, under settings with which nothing acknowledged is lost."""

import importlib
import mmap
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import ARRAY, URL, ColumnElement, Connection, Executable, Select, any_, bindparam, exc

from demur.domain.errors import InputError, UnavailableError

Result = TypeVar("Result")
# Given a connection, returns how many lines there are and the lines themselves.
LineReader = Callable[[Connection], tuple[int, Iterator[bytes]]]

WAIT_SECONDS = 15.0  # for a connection or for the write lock; longer than that is an outage
DRIVER_ERRORS = (exc.DBAPIError, exc.TimeoutError, sqlite3.Error)  # what is raised when the database fails

_YIELD_SECONDS = 0.003  # longer than the pause between a waiting writer's tries
_CHUNK_BYTES = 1024 * 1024  # a stream no longer than this needs no file, so it works on a full disk


@dataclass(frozen=True)
class Lines:
    """How many lines a stream has, and their bytes."""

    count: int
    chunks: Iterator[bytes]


class Database:
    """A SQLite file or a PostgreSQL database. Threads can share it, and it keeps working after a fork.

    `Database(url)` gives the subclass for that URL, and connects to nothing. Any failure of the database is
    raised as UnavailableError, and so is a wait that outlasts `WAIT_SECONDS` or the caller's deadline.
    """

    name: str  # for messages, so it never holds a password
    path: Path | None = None  # the file, on SQLite

    def __new__(cls, url: str | URL) -> "Database":
        from demur.store.connection import postgresql, sqlite  # they import this module

        if str(url).startswith(("sqlite:", "sqlite+")):
            return super().__new__(sqlite.SqliteDatabase)
        if str(url).startswith(("postgres://", "postgresql://", "postgresql+")):
            return super().__new__(postgresql.PostgresqlDatabase)
        raise InputError("This needs a database URL, such as sqlite:///demur.db or postgresql://host/demur.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the idle connections. Using the database again opens new ones."""
        raise NotImplementedError

    def connect(self) -> AbstractContextManager[Connection]:
        """Lend a connection for single statements, which need no transaction."""
        raise NotImplementedError

    def read(self) -> AbstractContextManager[Connection]:
        """Open a transaction that sees one moment of the database. Never yield from one: use `stream`."""
        raise NotImplementedError

    def write(self, *, migrating: bool = False) -> AbstractContextManager[Connection]:
        """Open a transaction that is durable when the block ends. `migrating` lets it rebuild tables."""
        raise NotImplementedError

    def commit(self, write: Callable[[Connection], Result]) -> Result:
        """Run a small write, and return its result once it is durable. Another thread may run it."""
        with self.write() as connection:
            return write(connection)

    def compact(self) -> None:
        """Rewrite a SQLite file and empty its log, so that no deleted text is left in either."""

    def empty_log(self) -> None:
        """Move all that a SQLite file's write-ahead log holds into the file."""

    def stream(self, read_lines: LineReader) -> Lines:
        """Read lines from one moment of the database, and return how many there are and their bytes.

        They go to a temporary file first, so that no slow reader, and no fork, meets an open transaction.
        """
        try:
            with tempfile.SpooledTemporaryFile(_CHUNK_BYTES) as file, self.read() as connection:
                count, lines = read_lines(connection)
                for line in lines:
                    file.write(line)
                file.flush()
                if file.tell() <= _CHUNK_BYTES:
                    file.seek(0)
                    return Lines(count, iter([file.read()]))
                return Lines(count, _read_chunks(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
        except OSError as error:
            raise UnavailableError(f"Cannot write a temporary file: {error.strerror}.") from None

    def outage(self, error: Exception | str) -> UnavailableError:
        """Return the error that reports a failure of the database.

        It has only the first line of the driver's message, because SQLAlchemy's own message and PostgreSQL's
        details quote users' data.
        """
        driver_message = str(getattr(error, "orig", error)).strip()
        first_line, _, _ = driver_message.partition("\n")
        return UnavailableError(f"The database {self.name} failed: {first_line.rstrip('.')}.")


def _read_chunks(content: mmap.mmap) -> Iterator[bytes]:
    """Yield a file's lines, many at a time. A forked child shares a file's position, not a mapping's."""
    while chunk := content.read(_CHUNK_BYTES) + content.readline():
        if hasattr(content, "madvise"):
            content.madvise(mmap.MADV_DONTNEED)  # what has been read need not stay in memory
        yield chunk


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
