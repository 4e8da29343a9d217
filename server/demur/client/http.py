"""Reaching a server over HTTP."""

import math
import queue
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import urllib3

from demur import deadline
from demur.client.per_process import PerProcess, run_in_each_child
from demur.client.proxies import find_proxy, new_pool_manager
from demur.client.replies import Reply
from demur.client.transport import LONG_JOB_SECONDS, Transport
from demur.domain.errors import InputError, UnavailableError

_CONNECT_SECONDS = 5.0
_MAX_CONNECTIONS = 32
_CHUNK_BYTES = 256 * 1024

# The queues in which urllib3 keeps the idle connections of each pool.
_idle_queues: weakref.WeakSet[queue.LifoQueue[Any]] = weakref.WeakSet()


class HttpTransport(Transport):
    """Sends requests to a Demur server. Each process has its own connections."""

    uses_network = True

    def __init__(self, url: str, key: str | None) -> None:
        server = _parse_server_url(url)
        self.name = server.url
        self.store_id = server.url
        self._headers = _headers_for(key)
        proxy = find_proxy(server)
        self._managers = PerProcess(lambda: new_pool_manager(proxy, _MAX_CONNECTIONS))

    @contextmanager
    def exchange(self, method: str, target: str, body: bytes) -> Iterator[Reply]:
        """Send a request once. The reply can be read until the block ends."""
        try:
            response = self._pool_manager().urlopen(
                method,
                self.name + target,
                body=body or None,
                headers=self._headers,
                timeout=_socket_timeout(),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            try:
                yield Reply(self.name, response.status, response.headers, _read_chunks(response))
            finally:
                response.close()  # a connection whose reply was read to the end is already back in the pool
                response.release_conn()
        except (urllib3.exceptions.HTTPError, OSError) as error:
            failure = UnavailableError(f"Cannot reach {self.name}: {_explain(error)}")
            failure.retry_after = 0
            raise failure from error

    def close(self) -> None:
        """Close this process's idle connections."""
        self._managers.get().clear()

    def _pool_manager(self) -> urllib3.PoolManager:
        manager = self._managers.get()
        if not manager.pools:
            idle_queue = manager.connection_from_url(self.name).pool
            if idle_queue is not None:
                _idle_queues.add(idle_queue)
        return manager


def _parse_server_url(url: str) -> urllib3.util.Url:
    try:
        server = urllib3.util.parse_url(url.rstrip("/"))
    except ValueError:
        server = urllib3.util.Url()
    if not server.host or server.auth or server.query or server.fragment:
        raise InputError("Write the server's URL like https://demur.example, and give the key apart.")
    return server


def _headers_for(key: str | None) -> dict[str, str]:
    headers = {"Content-Type": "application/json"}
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("The key has characters that no key has. Copy it again.")
    if key:
        headers["Authorization"] = f"Bearer {key}"
    return headers


def _seconds_left() -> float:
    """Return how long the next wait on the socket may last. Raise TimeoutError if the deadline has passed."""
    seconds = deadline.seconds_left(math.inf)
    if seconds == 0:
        raise TimeoutError
    if seconds == math.inf:
        return LONG_JOB_SECONDS
    return seconds


def _socket_timeout() -> urllib3.Timeout:
    seconds = _seconds_left()
    return urllib3.Timeout(connect=min(seconds, _CONNECT_SECONDS), read=seconds)


def _read_chunks(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    """Yield the body as it arrives, and stop at the deadline even if bytes keep dripping in."""
    while chunk := response.read1(_CHUNK_BYTES):
        yield chunk
        _seconds_left()


def _explain(error: Exception) -> str:
    """Say why a request failed, and what to check."""
    if isinstance(error, urllib3.exceptions.SSLError):
        return f"{error}. Check https:// against the server, or name a private authority in SSL_CERT_FILE."
    cause = "the connection broke"
    if isinstance(error, urllib3.exceptions.TimeoutError | TimeoutError):
        cause = "no reply in time"
    cause = getattr(error.__cause__, "strerror", None) or cause
    return f"{cause}. Check the URL and that Demur is running."


def _reset_idle_queues() -> None:
    """Give the inherited queues new locks. urllib3 empties them at exit, and would hang on a held lock."""
    for idle_queue in list(_idle_queues):
        queue.LifoQueue.__init__(idle_queue)


run_in_each_child(_reset_idle_queues)
