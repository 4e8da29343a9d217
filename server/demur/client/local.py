"""Reaching a database URL, by running the server's WSGI app in this process.

Requests go through the same routes as over HTTP, so the client behaves the same either way.
"""

import importlib
import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from demur import deadline, forks
from demur.client.per_process import PerProcess
from demur.client.replies import Reply
from demur.client.transport import Transport
from demur.domain.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from flask import Flask

    from demur.store.connection.database import Database


class LocalTransport(Transport):
    """Serves requests from a database. Whoever can open it can do anything, so the caller is an admin."""

    name = "the database"

    def __init__(self, url: str, reviewer: str, create: bool) -> None:
        if not url.startswith(("sqlite", "postgres")) or "://" not in url:
            raise InputError(
                "The URL must start with sqlite:///, postgresql://, https:// or http://. "
                "For a file, write sqlite:///demur.db."
            )
        self._url = url
        self._reviewer = reviewer
        self._create = create
        self._folder = Path.cwd()  # a later change of folder must not move the store
        self.uses_network = url.startswith("postgres")
        if self.uses_network:
            _, _, self.store_id = url.rpartition("@")
        else:
            _, _, path = url.partition(":///")
            self.store_id = str(self._folder / path)
        self.is_open = False
        self._opening = PerProcess(threading.Lock)
        self._database: Database
        self._app: Flask

    def load(self) -> None:
        """Import the server. It takes a while, so `import demur` leaves it until a database is used."""
        dialect = "postgresql" if self.uses_network else "sqlite"
        with forks.postponed():
            for module in ("demur.api.app", "demur.store.migrate", f"sqlalchemy.dialects.{dialect}"):
                importlib.import_module(module)
            if self.uses_network:
                self._new_database().close()  # this imports the driver, or says how to install it

    def probe(self) -> None:
        """Raise UnavailableError unless PostgreSQL accepts a connection and answers on it."""
        if self.uses_network:
            with self._new_database() as database, database.connect():
                pass

    def open(self) -> None:
        """Open the database, creating or upgrading its tables if need be."""
        if self.is_open:
            return
        self.load()
        from demur.api.app import create_app
        from demur.store.connection.database import parse_url
        from demur.store.migrate import open_database

        with self._turn_to_open():
            if not self.is_open:
                self._database = open_database(parse_url(self._url, self._folder), create=self._create)
                self._app = create_app(self._database)
                self.is_open = True

    def app(self) -> "Flask":
        """Return the server's WSGI app for this database."""
        self.open()
        return self._app

    @contextmanager
    def exchange(self, method: str, target: str, body: bytes) -> Iterator[Reply]:
        """Pass a request to the app. The reply can be read until the block ends."""
        from demur.api.context import LOCAL

        path, _, query = target.partition("?")
        environ = {
            LOCAL: (self._reviewer,),
            "REQUEST_METHOD": method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_LENGTH": str(len(body)),
            "SERVER_NAME": "localhost",
            "SERVER_PORT": "80",
            "wsgi.url_scheme": "http",
            "wsgi.input": io.BytesIO(body),
            "wsgi.errors": sys.stderr,
        }
        reply = Reply(self.name, status=0, headers={}, body=iter(()))

        def start_response(status: str, headers: list[tuple[str, str]], exc_info: object = None) -> Any:
            code, _, _ = status.partition(" ")
            reply.status = int(code)
            reply.headers = dict(headers)

        response: Any = self._app(environ, start_response)
        try:
            reply.body = iter(response)
            yield reply
        finally:
            response.close()

    def close(self) -> None:
        """Close the database's idle connections."""
        if self.is_open:
            self._database.close()

    def _new_database(self) -> "Database":
        from demur.store.connection.database import Database, parse_url

        return Database(parse_url(self._url, self._folder))

    @contextmanager
    def _turn_to_open(self) -> Iterator[None]:
        """Wait, no longer than the call's deadline, for any other thread that is opening the database."""
        lock = self._opening.get()
        if not lock.acquire(timeout=deadline.seconds_left(threading.TIMEOUT_MAX)):
            raise UnavailableError("The database is still being opened or upgraded. Try again.")
        try:
            yield
        finally:
            lock.release()
