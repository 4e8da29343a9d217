"""Connections to PostgreSQL.

A fork never waits for these. The child cuts its copies of the parent's sockets, and opens its own.
"""

import math
import os
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NamedTuple

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc

from demur import deadline, forks
from demur.domain.errors import InputError
from demur.store.connection.database import DRIVER_ERRORS, NEEDS_DRIVER, WAIT_SECONDS, Database, parse_url

_POOL_SIZE = 8
_POOL_OVERFLOW = 8
_CONNECT_SECONDS = 5
_MIN_CONNECT_SECONDS = 2  # libpq takes no less, and reads 0 as no limit
# Settings that the URL can override.
_DEFAULT_PARAMETERS = {"tcp_user_timeout": "15000", "client_encoding": "utf8"}


class _Socket(NamedTuple):
    descriptor: int
    status: os.stat_result  # tells the socket from a later file that is given the same descriptor


class PostgresqlDatabase(Database):
    """A pool of connections to one PostgreSQL database."""

    def __init__(self, url: str | URL) -> None:
        self.url = parse_url(url)
        self.name = str(self.url.set(drivername="postgresql", query={}))  # `str` hides the password
        with forks.postponed():  # this imports the driver
            self._start()
        forks.register(self)

    def _start(self) -> None:
        self._engine = _create_engine(self.url)
        self._snapshot_engine = self._engine.execution_options(isolation_level="REPEATABLE READ")
        sockets: weakref.WeakKeyDictionary[Any, _Socket] = weakref.WeakKeyDictionary()
        self._sockets = sockets

        def remember_socket(driver: Any, _: object) -> None:
            sockets[driver] = _Socket(driver.fileno(), os.fstat(driver.fileno()))

        if hasattr(os, "fork"):
            event.listen(self._engine, "connect", remember_socket)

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


def _create_engine(url: URL) -> Engine:
    try:
        engine = create_engine(
            url.set(query={**_DEFAULT_PARAMETERS, **url.query}),
            # Behind PgBouncer, the next transaction may be on a connection that lacks a prepared statement.
            connect_args={"prepare_threshold": None},
            isolation_level="READ COMMITTED",
            pool_size=_POOL_SIZE,
            max_overflow=_POOL_OVERFLOW,
            pool_timeout=WAIT_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise InputError(NEEDS_DRIVER) from None
    except exc.ArgumentError:
        raise InputError("The URL's hosts and ports do not match. Write them like a:5432,b:5432.") from None
    if "connect_timeout" not in url.query:
        event.listen(engine, "do_connect", _limit_connecting)
    return engine


def _limit_connecting(dialect: object, record: object, arguments: object, parameters: dict[str, Any]) -> None:
    """Make the connection that is about to be opened give up by the caller's deadline."""
    seconds = math.ceil(deadline.seconds_left(_CONNECT_SECONDS))
    parameters["connect_timeout"] = max(seconds, _MIN_CONNECT_SECONDS)
