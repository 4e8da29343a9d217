"""Sending requests to a store, within a time limit. `http` and `local` are the two ways to reach one.

No socket timeout covers a name lookup, a reply that drips or a frozen PostgreSQL. So a call that uses the
network runs in a worker thread, and the caller stops waiting at the deadline. SQLite keeps to the deadline by
itself, and runs in the caller's thread.
"""

import contextvars
import json
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from typing import NamedTuple, TypeVar

from demur import deadline, forks
from demur.client.workers import Workers, await_result
from demur.domain import clock
from demur.domain.errors import DemurError, FieldError, InputError, RateLimitedError, UnavailableError
from demur.domain.jsontext import Json

T = TypeVar("T")

NOT_DEMUR = "not_demur"  # the code of an error reply that came from something else, such as a proxy
CHECK_THE_URL = "Check the URL, any proxy, and that Demur is running."
LONG_JOB_SECONDS = 300.0  # for a request with no deadline: a first prune or an erasure can take minutes
REST_SECONDS = 5.0  # after a wait in vain, a product is not made to wait again for this long
_BRIEF_SECONDS = 3.0  # the longest that Demur holds up a product's start, or one of its pages
_MAX_TIMEOUT = 86_400
_RETRY_PAUSES = (0.2, 0.6, 1.5)  # seconds before each retry
_RETRY_WINDOW_SECONDS = 10.0  # no retry starts later than this after the first attempt
_MAX_JITTER = 1.25  # keeps many clients from coming back at one instant
_THREADS_PER_STORE = 32
_ERROR_CLASSES: list[type[DemurError]] = [*InputError.__subclasses__(), RateLimitedError]
_ERROR_BY_STATUS = {error.status: error for error in _ERROR_CLASSES if error.status != InputError.status}

# Each store has its own threads, so that a hung one cannot take them all.
_workers_by_store: forks.PerProcess[dict[str, Workers]] = forks.PerProcess(dict)


class Reply(NamedTuple):
    """A reply whose body has not been read yet. Reading the body to its end frees the connection."""

    status: int
    headers: Mapping[str, str]
    body: Iterator[bytes]


class Transport(ABC):
    """A way to reach one store.

    `request` makes one attempt. `call`, `acall` and `long_job` run a function that makes requests, and run it
    again if the store fails, since every write is safe to send again.
    """

    name: str  # names the store in messages, without a password
    store_id: str  # the same for every client of one store
    uses_network = True
    is_open = True

    def __init__(self, timeout: float) -> None:
        self.timeout = _validate_timeout(timeout)
        # How many milliseconds the store's clock is ahead of this machine's. None until a reply has told.
        self.clock_offset: int | None = None
        self.has_answered = False
        self._last_time = 0
        self._rest_until = 0.0

    @abstractmethod
    def send(self, method: str, target: str, body: bytes) -> Reply:
        """Send a request once."""

    @abstractmethod
    def close(self) -> None:
        """Close idle connections. A later request opens new ones."""

    def load(self) -> None:  # noqa: B027
        """Import the code that opening the store needs."""

    def open(self) -> None:  # noqa: B027
        """Get ready for requests. What fails here is not worth a retry."""

    def store_time(self) -> int | None:
        """Return this moment by the store's clock, and always a later one than before, if it is known."""
        if self.clock_offset is None:
            return None
        self._last_time = max(self._last_time + 1, clock.now_in_milliseconds() + self.clock_offset)
        return self._last_time

    # Time limits and retries

    def time_limit(self, timeout: float | None) -> float:
        """Return the seconds that a call may take: its own `timeout`, or else the client's."""
        if timeout is None:
            return self.timeout
        return _validate_timeout(timeout)

    def is_resting(self) -> bool:
        """Return whether a brief call has lately waited in vain."""
        return time.monotonic() < self._rest_until

    def call(self, work: Callable[[], T], timeout: float | None = None, *, brief: bool = False) -> T:
        """Run work, and raise UnavailableError if it outlasts the time limit.

        A `brief` call is one that a product can do without. It gets one attempt, and a short limit.
        """
        with self._limited(timeout, brief) as seconds:
            if not self.is_open:
                # Importing and upgrading are not counted, or a short command could never finish an upgrade.
                self.load()
                _with_deadline(seconds, self.open)()
            job = _with_deadline(seconds, partial(_retrying, work, brief))
            if not self.uses_network:
                return job()
            future = self._workers().submit(job)
            try:
                return future.result(seconds)
            finally:
                future.cancel()

    async def acall(self, work: Callable[[], T], timeout: float | None = None, *, brief: bool = False) -> T:
        """Do what `call` does, in a worker thread, without blocking the event loop."""
        with self._limited(timeout, brief) as seconds:
            job = _with_deadline(seconds, partial(self.long_job, work, once=brief))
            return await await_result(self._workers().submit(job), seconds)

    def long_job(self, work: Callable[[], T], *, once: bool = False) -> T:
        """Run work in this thread, without the client's time limit."""
        self.open()
        return _retrying(work, once)

    @contextmanager
    def _limited(self, timeout: float | None, brief: bool) -> Iterator[float]:
        """Give a call its seconds, and turn the end of them into UnavailableError."""
        seconds = self.time_limit(timeout)
        may_rest = brief and timeout is None
        if may_rest:
            seconds = min(seconds, _BRIEF_SECONDS)
        no_reply = f"Cannot reach {self.name}: no reply in time ({seconds:.3g} s). {CHECK_THE_URL}"
        if may_rest and self.is_resting():
            raise UnavailableError(no_reply)
        started = time.monotonic()
        try:
            yield seconds
        except (TimeoutError, UnavailableError) as error:
            if may_rest and time.monotonic() - started > seconds / 2:
                self._rest_until = time.monotonic() + REST_SECONDS
            if isinstance(error, TimeoutError):
                raise UnavailableError(no_reply) from None
            raise

    def _workers(self) -> Workers:
        workers = _workers_by_store.get()
        if self.store_id not in workers:
            workers.setdefault(self.store_id, Workers("demur-request", _THREADS_PER_STORE))
        return workers[self.store_id]

    # Requests and replies

    def request(self, method: str, target: str, body: bytes = b"") -> Json:
        """Send a request once, and return the object that it is answered with, or raise its error."""
        return self._parse(b"".join(self._successful_reply(method, target, body).body))

    def stream(self, target: str) -> Iterator[Json]:
        """Request JSON Lines as a long job, and yield each line. A stream that is cut short raises."""
        reply = self.long_job(partial(self._successful_reply, "GET", target, b""))
        line_count = 0
        pieces: list[bytes] = []  # of the line that is not finished yet
        for chunk in reply.body:
            *line_ends, rest = chunk.split(b"\n")
            for line_end in line_ends:
                yield self._parse(b"".join([*pieces, line_end]))
                line_count += 1
                pieces = []
            pieces.append(rest)
        if any(pieces) or reply.headers.get("Demur-Lines") != str(line_count):
            raise UnavailableError(f"The reply from {self.name} was cut short. Try again.")

    def _successful_reply(self, method: str, target: str, body: bytes) -> Reply:
        self.open()
        sent_at = clock.now_in_milliseconds()
        reply = self.send(method, target, body)
        if reply.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise self._read_error(reply)
        self.has_answered = True
        store_time = reply.headers.get("Demur-Now", "")
        if store_time.isdecimal():
            # The store read its clock between the sending and now. An offset that fits that is kept.
            least = int(store_time) - clock.now_in_milliseconds()
            most = int(store_time) - sent_at
            offset = self.clock_offset or 0
            self.clock_offset = offset if least <= offset <= most else least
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
            error = error_class(problem["detail"], code=problem["code"], errors=field_errors)
        except (ValueError, KeyError, TypeError):
            status = str(reply.status)
            if "Location" in reply.headers:
                status += f", pointing to {reply.headers['Location']}"
            message = f"{self.name} replied {status}, and not as Demur. {CHECK_THE_URL}"
            error = error_class(message, code=NOT_DEMUR)
        if isinstance(error, UnavailableError):
            retry_after = reply.headers.get("Retry-After", "")
            error.retry_after = int(retry_after) if retry_after.isdecimal() else 0
        return error


def is_outage(error: DemurError) -> bool:
    """Return whether an error says that Demur did not answer, and so says nothing against the request."""
    return isinstance(error, UnavailableError) or error.code == NOT_DEMUR


def _retrying(work: Callable[[], T], once: bool) -> T:
    """Run work, and again after a pause each time that the store fails, for as long as there is time."""
    last_start = time.monotonic() + deadline.seconds_left(_RETRY_WINDOW_SECONDS)
    for shortest_pause in _RETRY_PAUSES:
        try:
            return work()
        except UnavailableError as error:
            pause = max(shortest_pause, error.retry_after) * random.uniform(1, _MAX_JITTER)
            if once or time.monotonic() + pause > last_start:
                raise
        time.sleep(pause)
    return work()


def _with_deadline(seconds: float, work: Callable[[], T]) -> Callable[[], T]:
    """Wrap work so that any thread runs it with the caller's context and a deadline `seconds` from now."""
    with deadline.until(time.monotonic() + seconds):
        return partial(contextvars.copy_context().run, work)


def _validate_timeout(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not 0 < timeout <= _MAX_TIMEOUT:
        raise InputError.at("timeout", f"must be a number of seconds above 0, and at most {_MAX_TIMEOUT:,}.")
    return timeout
