"""A client's connection to its store, which keeps each call within its time limit.

No socket timeout covers a name lookup, a reply that drips or a frozen PostgreSQL. So a call that uses the
network runs in a worker thread, and the caller stops waiting at the deadline. SQLite keeps to the deadline by
itself, and runs in the caller's thread.
"""

import contextvars
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from demur import deadline
from demur.client.per_process import PerProcess
from demur.client.spool import Spool
from demur.client.transport import Transport
from demur.client.workers import Workers, await_result
from demur.domain.errors import InputError, UnavailableError

T = TypeVar("T")

DEFAULT_TIMEOUT = 10.0
_MAX_TIMEOUT = 86_400
_THREADS_PER_STORE = 32
_LOCAL_THREADS = 4

# Each store has its own threads, so that a hung one cannot take them all.
_store_workers: PerProcess[dict[str, Workers]] = PerProcess(dict)
_local_workers = PerProcess(lambda: Workers("demur-local", _LOCAL_THREADS))


class StoreConnection:
    """What a client and its features share: the way to the store, its spool and the time limit."""

    def __init__(self, transport: Transport, timeout: float) -> None:
        self.transport = transport
        self.timeout = _validate_timeout(timeout)
        self.spool = Spool(transport.store_id)
        self.is_closed = False
        self.skip_declaring_until = 0.0  # set when a declaration has waited in vain
        weakref.finalize(self, transport.close)

    def close(self) -> None:
        """Close idle connections, and tell the sender to stop retrying through this connection."""
        self.is_closed = True
        self.transport.close()

    def time_limit(self, timeout: float | None) -> float:
        """Return the seconds that a call may take: its own `timeout`, or else the client's."""
        if timeout is None:
            return self.timeout
        return _validate_timeout(timeout)

    def call(self, work: Callable[[], T], timeout: float | None = None) -> T:
        """Run work that makes requests, and raise UnavailableError if it outlasts the time limit.

        The first use of a database also imports the server and may upgrade the tables. That is not counted,
        because a short command could otherwise never finish a long upgrade.
        """
        seconds = self.time_limit(timeout)
        if not self.transport.is_open:
            self.transport.load()
            self._run_within(seconds, self.transport.probe)
            _with_deadline(seconds, self.transport.open)()
        return self._run_within(seconds, work)

    async def acall(self, work: Callable[[], T], timeout: float | None = None) -> T:
        """Do what `call` does, in a worker thread, without blocking the event loop."""
        seconds = self.time_limit(timeout)
        return await self._await(self._submit(_with_deadline(seconds, work)), seconds)

    async def acall_locally(self, work: Callable[[], T], timeout: float | None = None) -> T:
        """Run work that makes no request in a thread, where it cannot queue behind a hung store."""
        seconds = self.time_limit(timeout)
        return await self._await(_local_workers.get().submit(_with_deadline(seconds, work)), seconds)

    def _run_within(self, seconds: float, work: Callable[[], T]) -> T:
        job = _with_deadline(seconds, work)
        if not self.transport.uses_network:
            return job()
        future = self._submit(job)
        try:
            return future.result(seconds)
        except TimeoutError:
            raise self._no_reply(seconds) from None
        finally:
            future.cancel()

    async def _await(self, future: Future[T], seconds: float) -> T:
        try:
            return await await_result(future, seconds)
        except TimeoutError:
            raise self._no_reply(seconds) from None

    def _submit(self, job: Callable[[], T]) -> Future[T]:
        workers = _store_workers.get()
        store_id = self.transport.store_id
        if store_id not in workers:
            workers.setdefault(store_id, Workers("demur-request", _THREADS_PER_STORE))
        return workers[store_id].submit(job)

    def _no_reply(self, seconds: float) -> UnavailableError:
        return UnavailableError(
            f"Cannot reach {self.transport.name}: no reply in time ({seconds:.3g} s). "
            "Check the URL and that Demur is running."
        )


def _with_deadline(seconds: float, work: Callable[[], T]) -> Callable[[], T]:
    """Wrap work so that any thread runs it with the caller's context and a deadline `seconds` from now."""
    ends = time.monotonic() + seconds
    context = contextvars.copy_context()

    def job() -> T:
        with deadline.until(ends):
            return work()

    return lambda: context.run(job)


def _validate_timeout(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not 0 < timeout <= _MAX_TIMEOUT:
        raise InputError.at("timeout", f"must be a number of seconds above 0, and at most {_MAX_TIMEOUT:,}.")
    return timeout
