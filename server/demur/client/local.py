"""Reaching a database URL, by running the server's WSGI app in this process.

Requests go through the same routes as over HTTP, so the client behaves the same either way.
"""

import importlib
import io
import sys
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from demur import deadline, forks
from demur.client.transport import Reply, Transport
from demur.domain.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from flask import Flask

    from demur.store.connection.database import Database


class LocalTransport(Transport):
    """Serves requests from a database. Whoever can open it can do anything, so the caller is an admin."""

    name = "the database"
    is_open = False

    def __init__(self, url: str, reviewer: str, create: bool, timeout: float) -> None:
        super().__init__(timeout)
        if not url.startswith(("sqlite", "postgres")) or "://" not in url:
            raise InputError(
                "The URL must start with sqlite:///, postgresql://, https:// or http://. "
                "For a file, write sqlite:///demur.db."
            )
        self.uses_network = url.startswith("postgres")
        self.url = url
        if self.uses_network:
            _, _, self.store_id = url.rpartition("@")
        else:
            scheme, slashes, path = url.partition(":///")
            self.store_id = str(Path.cwd() / path)
            if path and not path.startswith(("~", ":memory:")):
                self.url = scheme + slashes + self.store_id  # a later change of folder must not move it
        self._reviewer = reviewer
        self._create = create
        self._opening = forks.PerProcess(threading.Lock)
        self._database: Database
        self.app: Flask

    def load(self) -> None:
        """Import the server. It takes a while, so `import demur` leaves it until a database is used."""
        with forks.postponed():
            for module in ("demur.api.app", "demur.store.migrate", "sqlalchemy.dialects.sqlite"):
                importlib.import_module(module)

    def open(self) -> None:
        """Open the database, creating or upgrading its tables if need be."""
        if self.is_open:
            return
        self.load()
        from demur.api.app import create_app
        from demur.store.migrate import open_database

        lock = self._opening.get()
        if not lock.acquire(timeout=deadline.seconds_left(threading.TIMEOUT_MAX)):
            raise UnavailableError("The database is still being opened or upgraded. Try again.")
        try:
            if not self.is_open:
                self._database = open_database(self.url, create=self._create)
                self.app = create_app(self._database)
                self.is_open = True
        finally:
            lock.release()

    def send(self, method: str, target: str, body: bytes) -> Reply:
        """Pass a request to the app."""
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
        heads: list[Any] = []
        response = self.app(environ, lambda *head: heads.append(head))  # type: ignore[arg-type]
        status, headers, *_ = heads[-1]
        code, _, _ = status.partition(" ")
        return Reply(int(code), dict(headers), _read_and_close(response))

    def close(self) -> None:
        """Close the database's idle connections."""
        if self.is_open:
            self._database.close()


def _read_and_close(response: Any) -> Iterator[bytes]:
    with closing(response):
        yield from response
