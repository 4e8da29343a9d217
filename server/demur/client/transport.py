"""Sending requests to a store, within a time limit. `LocalTransport` and `http` are the two ways to one."""

import importlib
import io
import json
import random
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from demur import deadline, forks
from demur.client.workers import run_within
from demur.domain import clock
from demur.domain.errors import DemurError, FieldError, InputError, RateLimitedError, UnavailableError
from demur.domain.jsontext import Json
from demur.replay_mode import is_replaying

T = TypeVar("T")

NOT_DEMUR = "not_demur"  # the code of an error reply that came from something else, such as a proxy
CHECK_THE_URL = "Check the URL, any proxy, and that Demur is running."
REST_SECONDS = 5.0  # after a wait in vain, a product is not made to wait again for this long
_BRIEF_SECONDS = 3.0  # the longest that Demur holds up a product's start, or one of its pages
_LOCKED_STORE_SECONDS = 0.3  # the first decorated call's wait for a SQLite file that is being written
_MAX_TIMEOUT = 86_400
_RETRY_PAUSES = (0.2, 0.6, 1.5)  # seconds before each retry
_RETRY_WINDOW_SECONDS = 10.0  # no retry starts later than this after the first attempt
_MAX_JITTER = 1.25  # keeps many clients from coming back at one instant
_ERROR_CLASSES: list[type[DemurError]] = [*InputError.__subclasses__(), RateLimitedError]
_ERROR_BY_STATUS = {error.status: error for error in _ERROR_CLASSES if error.status != InputError.status}


class Reply(NamedTuple):
    """A reply whose body has not been read yet. It comes in pieces that hold whole lines."""

    status: int
    headers: Mapping[str, str]
    body: Iterator[bytes]


class Transport(ABC):
    """A way to reach one store.

    `request` makes one attempt. `call`, `write` and `long_job` run a function that makes requests, and run it
    again if the store fails, since every write is safe to send again.
    """

    name: str  # names the store in messages, without a password
    store_id: str  # the same for every client of one store
    uses_network = True
    is_prepared = True

    def __init__(self, timeout: float) -> None:
        self.timeout = _validate_timeout(timeout)
        # How many milliseconds the store's clock is ahead of this machine's. None until it has answered.
        self.clock_offset: int | None = None
        self._last_time = 0
        self._rest_until = 0.0

    @abstractmethod
    def send(self, method: str, target: str, body: bytes) -> Reply:
        """Send a request once."""

    @abstractmethod
    def close(self) -> None:
        """Close idle connections. A later request opens new ones."""

    def open(self, seconds: float | None = None) -> None:  # noqa: B027
        """Get ready for requests, and wait `seconds` at most for a lock. A failure is not worth a retry."""

    def prepare(self) -> None:  # noqa: B027
        """Do whatever would otherwise use up the first decorated call's wait. This never raises."""

    def store_time(self) -> int:
        """Return this moment by the store's clock, in milliseconds, and always a later one than before."""
        self._last_time = max(self._last_time + 1, clock.now_in_milliseconds() + (self.clock_offset or 0))
        return self._last_time

    def time_limit(self, timeout: float | None) -> float:
        """Return the seconds that a call may take: its own `timeout`, or else the client's."""
        return self.timeout if timeout is None else _validate_timeout(timeout)

    def call(self, work: Callable[[], T], timeout: float | None = None, *, retry: bool = True) -> T:
        """Run work, and raise UnavailableError if it outlasts the time limit.

        No socket timeout covers a name lookup or a frozen PostgreSQL, so work that uses the network runs in
        another thread. SQLite keeps to the deadline by itself.
        """
        seconds = deadline.seconds_left(self.time_limit(timeout))
        self.open(seconds)  # not counted, or a short command could never finish an upgrade
        job = partial(_retrying, work, _RETRY_PAUSES if retry else ())
        with deadline.within(seconds):
            try:
                return run_within(seconds, job) if self.uses_network else job()
            except TimeoutError:
                raise self._no_reply() from None

    def long_job(self, work: Callable[[], T]) -> T:
        """Run work in this thread, without the client's time limit."""
        self.open()
        return _retrying(work, _RETRY_PAUSES)

    def write(
        self,
        work: Callable[[], Json],
        timeout: float | None = None,
        *,
        brief: bool = False,
        long: bool = False,
    ) -> Json:
        """Run work that writes, as a call or as a `long` job. In a replay, only return an empty reply.

        A `brief` write is one that a product can do without. Unless it has a timeout, it gets one short try.
        """
        if is_replaying():
            return {}
        if long:
            return self.long_job(work)
        if timeout is not None or not brief:
            return self.call(work, timeout)
        started = time.monotonic()
        if started < self._rest_until:
            raise self._no_reply()
        seconds = min(self.timeout, _BRIEF_SECONDS)
        try:
            return self.call(work, seconds, retry=False)
        except UnavailableError:
            if time.monotonic() - started > seconds / 2:
                self._rest_until = time.monotonic() + REST_SECONDS
            raise

    def request(self, method: str, target: str, body: bytes = b"") -> Json:
        """Send a request once, and return the object that it is answered with, or raise its error."""
        return self._parse(b"".join(self._successful_reply(method, target, body).body))

    def stream(self, target: str) -> Iterator[Json]:
        """Request JSON Lines as a long job, and yield each line. A stream that is cut short raises."""
        reply = self.long_job(partial(self._successful_reply, "GET", target, b""))
        line_count = 0
        for piece in reply.body:
            for line in piece.splitlines():
                yield self._parse(line)
                line_count += 1
        if reply.headers.get("Demur-Lines") != str(line_count):
            raise UnavailableError(f"The reply from {self.name} was cut short. Try again.")

    def _successful_reply(self, method: str, target: str, body: bytes) -> Reply:
        if deadline.seconds_left(_MAX_TIMEOUT) == 0:  # the caller has moved on, and may say otherwise
            raise self._no_reply()
        self.open()
        sent_at = clock.now_in_milliseconds()
        reply = self.send(method, target, body)
        if reply.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise self._read_error(reply)
        # The store read its clock between the sending and now. An offset that fits that is kept.
        store_time = int(reply.headers.get("Demur-Now", sent_at))
        least = store_time - clock.now_in_milliseconds()
        offset = self.clock_offset or 0
        self.clock_offset = offset if least <= offset <= store_time - sent_at else least
        return reply

    def _parse(self, text: bytes) -> Json:
        with suppress(ValueError):
            value = json.loads(text)
            if isinstance(value, dict) and "error" not in value:
                return value
        raise UnavailableError(f"The reply from {self.name} is not Demur's. Check the URL, and any proxy.")

    def _read_error(self, reply: Reply) -> DemurError:
        error_class: type[DemurError] = UnavailableError
        if reply.status < HTTPStatus.INTERNAL_SERVER_ERROR:
            error_class = _ERROR_BY_STATUS.get(reply.status, InputError)
        try:
            problem = json.loads(b"".join(reply.body))
            field_errors = [FieldError(entry["field"], entry["message"]) for entry in problem["errors"]]
            return error_class(problem["detail"], code=problem["code"], errors=field_errors)
        except (ValueError, KeyError, TypeError):
            status = str(reply.status)
            if "Location" in reply.headers:
                status += f", pointing to {reply.headers['Location']}"
            message = f"{self.name} replied {status}, and not as Demur. {CHECK_THE_URL}"
            return error_class(message, code=NOT_DEMUR)

    def _no_reply(self) -> UnavailableError:
        return UnavailableError(f"Cannot reach {self.name}: no reply in time. {CHECK_THE_URL}")


class LocalTransport(Transport):
    """Reaches a database URL by running the server's app in this process, with the caller as an admin."""

    name = "the database"
    is_prepared = False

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
        self.app: Any = None  # the Flask app, once the database is open
        self._reviewer = reviewer
        self._create = create
        self._opening = forks.PerProcess(threading.Lock)

    def prepare(self) -> None:
        """Import the server, and open a SQLite file."""
        _import_server()
        if not self.uses_network:
            with suppress(DemurError):  # the sender meets the same error, and reports it
                self.open(_LOCKED_STORE_SECONDS)
        self.is_prepared = True

    def open(self, seconds: float | None = None) -> None:
        """Open the database, creating or upgrading its tables if need be."""
        if self.app:
            return
        _import_server()
        from demur.api.app import create_app
        from demur.store.migrate import open_database

        lock = self._opening.get()
        with deadline.within(seconds):
            if not lock.acquire(timeout=deadline.seconds_left(threading.TIMEOUT_MAX)):
                raise UnavailableError("The database is still being opened or upgraded. Try again.")
            try:
                if not self.app:
                    self._database = open_database(self.url, create=self._create)
                    self.app = create_app(self._database)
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
        response = self.app(environ, lambda *head: heads.append(head))
        status, headers, *_ = heads[-1]
        code, _, _ = status.partition(" ")
        return Reply(int(code), dict(headers), _read_and_close(response))

    def close(self) -> None:
        """Close the database's idle connections."""
        if self.app:
            self._database.close()


def _import_server() -> None:
    """Import the server. It takes a while, so `import demur` leaves it until a database is used."""
    with forks.postponed():
        for module in ("demur.api.app", "demur.store.migrate", "sqlalchemy.dialects.sqlite"):
            importlib.import_module(module)


def _read_and_close(response: Any) -> Iterator[bytes]:
    """Yield a response's body, and close it even if the reader stops early."""
    try:
        yield from response
    finally:
        if hasattr(response, "close"):  # a JSON reply is a plain list
            response.close()


def is_outage(error: DemurError) -> bool:
    """Return whether an error says that Demur did not answer, and so says nothing against the request."""
    return isinstance(error, UnavailableError) or error.code == NOT_DEMUR


def _retrying(work: Callable[[], T], pauses: Sequence[float]) -> T:
    """Run work, and again after a pause each time that the store fails, for as long as there is time."""
    last_start = time.monotonic() + deadline.seconds_left(_RETRY_WINDOW_SECONDS)
    for shortest_pause in pauses:
        try:
            return work()
        except UnavailableError:
            pause = shortest_pause * random.uniform(1, _MAX_JITTER)
            if time.monotonic() + pause > last_start:
                raise
        time.sleep(pause)
    return work()


def _validate_timeout(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not 0 < timeout <= _MAX_TIMEOUT:
        raise InputError.at("timeout", f"must be a number of seconds above 0, and at most {_MAX_TIMEOUT:,}.")
    return timeout
