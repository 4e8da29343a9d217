"""Connections to PostgreSQL.

A fork never waits for these. The child cuts its copies of the parent's sockets, and opens its own.
"""

import math
import os
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import URL, Connection, create_engine

from demur import deadline, forks
from demur.domain.errors import InputError
from demur.store.connection.database import DRIVER_ERRORS, WAIT_SECONDS, Database

_POOL_SIZE = 8
_POOL_OVERFLOW = 8
_CONNECT_SECONDS = 5
_MIN_CONNECT_SECONDS = 2  # libpq takes no less, and reads 0 as no limit
# Settings that the URL can override.
_DEFAULT_PARAMETERS = {"tcp_user_timeout": "15000", "client_encoding": "utf8"}


class _Socket(NamedTuple):
    descriptor: int
    status: os.stat_result  # tells the socket from a later file that is given the same descriptor


_Sockets = weakref.WeakKeyDictionary[Any, _Socket]  # by the driver's connection


class PostgresqlDatabase(Database):
    """A pool of connections to one PostgreSQL database."""

    def __init__(self, url: str | URL) -> None:
        with forks.postponed():  # these import the driver
            self._parameters = _read_url(str(url))
            self._start()
        host, port, name = (self._parameters.get(part, "") for part in ("host", "port", "dbname"))
        self.name = f"postgresql://{host}:{port}".removesuffix(":") + f"/{name}"
        forks.register(self)

    def _start(self) -> None:
        self._sockets: _Sockets = weakref.WeakKeyDictionary()
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=partial(_open_connection, self._parameters, self._sockets),
            isolation_level="READ COMMITTED",
            pool_size=_POOL_SIZE,
            max_overflow=_POOL_OVERFLOW,
            pool_timeout=WAIT_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,
        )
        self._snapshot_engine = self._engine.execution_options(isolation_level="REPEATABLE READ")

    def connect(self) -> AbstractContextManager[Connection]:
        return self._lend()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._lend(snapshot=True) as connection:
            connection.begin()
            yield connection

    @contextmanager
    def write(self, *, migrating: bool = False) -> Iterator[Connection]:
        with self._lend() as connection, connection.begin():
            yield connection

    def close(self) -> None:
        forks.notice_unannounced_fork()
        self._engine.dispose()

    @contextmanager
    def _lend(self, *, snapshot: bool = False) -> Iterator[Connection]:
        forks.notice_unannounced_fork()
        engine = self._snapshot_engine if snapshot else self._engine
        try:
            with engine.connect() as connection:
                yield connection
        except DRIVER_ERRORS as error:
            raise self.outage(error) from None

    def before_fork(self) -> None:
        """Do nothing: the parent's connections carry on."""

    def after_fork_in_child(self, *, interrupted: bool) -> None:
        """Cut the inherited connections without a word to the server, and start a new pool.

        A rollback or a goodbye from the child would end the parent's transaction. And while the child held a
        socket open, the locks of a parent that had been killed would not be released.
        """
        forks.keep_forever(self._engine)
        for driver, socket in list(self._sockets.items()):
            forks.keep_forever(driver)
            _cut(socket)
        self._start()


def _cut(socket: _Socket) -> None:
    """Put the null device in a socket's place. Closing it would let the driver write to some later file."""
    with suppress(OSError):  # it was closed before the fork
        if os.path.samestat(os.fstat(socket.descriptor), socket.status):
            null = os.open(os.devnull, os.O_RDWR)
            os.dup2(null, socket.descriptor, inheritable=False)
            os.close(null)


def _read_url(url: str) -> dict[str, Any]:
    """Read a URL as `psql` does, except that its scheme may name a driver, as SQLAlchemy's do."""
    try:
        from psycopg import ProgrammingError, conninfo
    except ImportError:
        raise InputError("PostgreSQL needs its driver. Install Demur with the extra [postgres].") from None
    _, _, address = url.partition("://")
    with suppress(ProgrammingError, UnicodeError):  # libpq's own message may quote the password
        parameters = conninfo.conninfo_to_dict(f"postgresql://{address}")
        if "@" not in f"{parameters.get('host')}{parameters.get('dbname')}":  # or a password was cut in two
            return {**_DEFAULT_PARAMETERS, **parameters}
    raise InputError("Write the URL as for psql. In a password, write @ as %40, / as %2F and % as %25.")


def _open_connection(parameters: dict[str, Any], sockets: _Sockets) -> Any:
    """Connect by the caller's deadline, unless the URL has a limit of its own, and note the socket."""
    import psycopg

    seconds = max(math.ceil(deadline.seconds_left(_CONNECT_SECONDS)), _MIN_CONNECT_SECONDS)
    parameters = {"connect_timeout": seconds, **parameters}
    # Behind PgBouncer, the next transaction may be on a connection that lacks a prepared statement.
    driver = psycopg.connect(**parameters, prepare_threshold=None)
    if hasattr(os, "fork"):
        sockets[driver] = _Socket(driver.fileno(), os.fstat(driver.fileno()))
    return driver
