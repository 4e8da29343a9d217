"""Sending one request to a store, with retries. `http` and `local` are the two ways to reach one."""

import random
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack

from demur import deadline
from demur.client.replies import Reply
from demur.domain.errors import UnavailableError
from demur.domain.jsontext import Json

LONG_JOB_SECONDS = 300.0  # for a request with no deadline: a first prune or an erasure can take minutes
_RETRY_PAUSES = (0.2, 0.6, 1.5)  # seconds before each retry
_RETRY_WINDOW_SECONDS = 10.0  # no retry starts later than this after the first attempt
_MAX_JITTER = 1.25  # keeps many clients from coming back at one instant


class Transport(ABC):
    """A way to reach one store. Every write is safe to send again, so any request may be retried."""

    name: str  # names the store in messages, without a password
    store_id: str  # the same for every client of one store
    uses_network: bool
    is_open = True

    def load(self) -> None:  # noqa: B027
        """Import the code that opening the store needs."""

    def probe(self) -> None:  # noqa: B027
        """Raise UnavailableError unless a store that is not open yet answers."""

    def open(self) -> None:  # noqa: B027
        """Get ready for requests. What fails here is not worth a retry."""

    @abstractmethod
    def exchange(self, method: str, target: str, body: bytes) -> AbstractContextManager[Reply]:
        """Send a request once. The reply can be read until the block ends."""

    @abstractmethod
    def close(self) -> None:
        """Close idle connections. A later request opens new ones."""

    def request(self, method: str, target: str, body: bytes = b"", *, retry: bool = True) -> Json:
        """Send a request and return the object that it is answered with, or raise its error."""
        self.open()
        retries = _Retries()
        while True:
            try:
                with self.exchange(method, target, body) as reply:
                    reply.raise_for_status()
                    return reply.read_object()
            except UnavailableError as error:
                if not retry:
                    raise
                retries.pause_or_raise(error)

    def stream(self, target: str) -> Iterator[Json]:
        """Request JSON Lines and yield each line. Nothing is retried once the lines have begun."""
        self.open()
        retries = _Retries()
        with ExitStack() as stack:
            while True:
                try:
                    reply = stack.enter_context(self.exchange("GET", target, b""))
                    reply.raise_for_status()
                    break
                except UnavailableError as error:
                    stack.close()
                    retries.pause_or_raise(error)
            yield from reply.read_lines()


class _Retries:
    """The retries that one request has left."""

    def __init__(self) -> None:
        self._pauses = list(_RETRY_PAUSES)
        self._last_start = time.monotonic() + deadline.seconds_left(_RETRY_WINDOW_SECONDS)

    def pause_or_raise(self, error: UnavailableError) -> None:
        """Sleep until the next attempt, or raise the error if there is to be none."""
        if not self._pauses:
            raise error
        pause = max(self._pauses.pop(0), error.retry_after) * random.uniform(1, _MAX_JITTER)
        if time.monotonic() + pause > self._last_start:
            raise error
        time.sleep(pause)
