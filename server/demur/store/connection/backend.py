"""What the store needs from a database, whichever kind it is."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from sqlalchemy import Connection, exc

from demur.domain.errors import UnavailableError

Result = TypeVar("Result")

WAIT_SECONDS = 15.0  # for a connection or for the write lock; longer than that is an outage

# What the drivers raise when the database fails.
DRIVER_ERRORS = (exc.DBAPIError, exc.TimeoutError, sqlite3.Error)


class Backend(ABC):
    """The connections of one process to one database. `Database` describes what each method promises."""

    name: str  # for messages, so it never holds a password
    # Whether no connection may be open at a fork. Otherwise the child can simply leave them alone.
    must_close_before_fork = False

    @abstractmethod
    def connect(self) -> AbstractContextManager[Connection]:
        """Lend a connection for single statements."""

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """Open a transaction that sees one moment of the database."""

    @abstractmethod
    def write(self, *, migrating: bool = False) -> AbstractContextManager[Connection]:
        """Open a transaction that is durable when the block ends."""

    @abstractmethod
    def commit(self, write: Callable[[Connection], Result]) -> Result:
        """Run a small write, and return its result once it is durable."""

    @abstractmethod
    def close(self) -> None:
        """Close the idle connections."""

    def read_for_stream(self) -> AbstractContextManager[Connection]:
        """Open a read that may stay open between calls. Open, use and close it only within `stream_step`."""
        return self.read()

    def stream_step(self) -> AbstractContextManager[None]:
        """Mark a stretch of work on a transaction from `read_for_stream`."""
        return nullcontext()

    def outage(self, error: Exception | str) -> UnavailableError:
        """Return the error that reports a failure of the database.

        It has only the first line of the driver's message, because SQLAlchemy's own message and PostgreSQL's
        details quote users' data.
        """
        driver_message = str(getattr(error, "orig", error)).strip()
        first_line, _, _ = driver_message.partition("\n")
        return UnavailableError(f"The database {self.name} failed: {first_line.rstrip('.')}.")
