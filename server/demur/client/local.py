"""Mounting the server in this process, for a database URL. Requests go through the same door."""

import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from demur.client.transport import Reply, Transport
from demur.domain.errors import InputError

if TYPE_CHECKING:
    from flask import Flask

    from demur.store.connection.database import Database


class Mounted(Transport):
    """Whoever can open the database can do anything to it, so the caller is an admin and needs no key."""

    name = "the database"

    def __init__(self, url: str, reviewer: str, create: bool) -> None:
        if not url.startswith(("sqlite", "postgres")) or "://" not in url:
            raise InputError(
                "The URL must start with sqlite:///, postgresql://, https:// or http://. "
                "For a file, write sqlite:///demur.db."
            )
        self._url, self._reviewer, self._create = url, reviewer, create
        self._folder = Path.cwd()  # a later change of folder must not move the store
        scheme, _, path = url.partition(":///")
        self.identity = str(self._folder / path) if scheme.startswith("sqlite") else url.rpartition("@")[2]
        self._lock = threading.Lock()
        self._database: Database | None = None
        self._app: Flask | None = None

    def open(self) -> None:
        self.app()

    def app(self) -> "Flask":
        with self._lock:
            if self._app is None:
                from demur.api.app import create_app
                from demur.store.connection.database import parse_url
                from demur.store.migrate import open_database

                self._database = open_database(parse_url(self._url, self._folder), create=self._create)
                self._app = create_app(self._database)
            return self._app

    @contextmanager
    def exchange(self, method: str, target: str, body: bytes, hurried: bool) -> Iterator[Reply]:
        from demur.api.routing import LOCAL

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
        head: list[Any] = []
        start: Any = lambda status, headers: head.extend((int(status[:3]), dict(headers)))  # noqa: E731
        result: Any = self.app()(environ, start)
        try:
            yield Reply(head[0], head[1], iter(result))
        finally:
            result.close()

    def close(self) -> None:
        if self._database:
            self._database.close()
