"""Reaching a server over HTTP, through the proxy that the environment names, if any."""

import queue
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import urllib3
from urllib3.util import Url

from demur import deadline, forks
from demur.client.transport import CHECK_THE_URL, Reply, Transport
from demur.domain.errors import InputError, UnavailableError

_CONNECT_SECONDS = 5.0
_LONG_JOB_SECONDS = 300.0  # for a request with no deadline: a first prune or an erasure can take minutes
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class HttpTransport(Transport):
    """Sends requests to a Demur server. Each process has its own connections."""

    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        super().__init__(timeout)
        server = _parse_url(url.rstrip("/"))
        if not server.host or server.auth or server.query or server.fragment:
            raise InputError("Write the server's URL like https://demur.example, and give the key apart.")
        self.name = self.store_id = server.url
        self._headers = {"Content-Type": "application/json"}
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("The key has characters that no key has. Copy it again.")
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        proxy = _find_proxy(server)
        self._managers = forks.PerProcess(lambda: _new_pool_manager(proxy))

    def send(self, method: str, target: str, body: bytes) -> Reply:
        """Send a request once."""
        seconds = deadline.seconds_left(_LONG_JOB_SECONDS) or 0.001  # urllib3 refuses 0
        with self._explaining_failures():
            response = self._managers.get().urlopen(
                method,
                self.name + target,
                body=body or None,
                headers=self._headers,
                timeout=urllib3.Timeout(connect=min(seconds, _CONNECT_SECONDS), read=seconds),
                retries=False,
                redirect=False,
                preload_content=False,
            )
        return Reply(response.status, response.headers, self._read_lines(response))

    def close(self) -> None:
        """Close this process's idle connections."""
        self._managers.get().clear()

    def _read_lines(self, response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        with self._explaining_failures(), response:
            yield from response

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        """Turn a failure of the network into an UnavailableError that says what to check."""
        try:
            yield
        except (urllib3.exceptions.HTTPError, OSError) as error:
            cause = "the connection broke"
            fix = CHECK_THE_URL
            if isinstance(error, urllib3.exceptions.SSLError):
                cause = str(error)
                fix = "Check https:// against the server, or name a private authority in SSL_CERT_FILE."
            elif isinstance(error, urllib3.exceptions.TimeoutError | TimeoutError):
                cause = "no reply in time"
            cause = getattr(error.__cause__, "strerror", None) or cause
            raise UnavailableError(f"Cannot reach {self.name}: {cause}. {fix}") from error


def _parse_url(text: str) -> Url:
    """Parse a URL. A malformed one gives a URL without a host."""
    try:
        return urllib3.util.parse_url(text)
    except ValueError:
        return Url()


def _find_proxy(server: Url) -> Url | None:
    """Return the proxy that the environment names for a server."""
    if server.host in _LOOPBACK_HOSTS:
        return None
    from urllib import request  # slow to import

    scheme = server.scheme or "http"
    setting = request.getproxies_environment().get(scheme)
    address = f"{server.host}:{server.port or _DEFAULT_PORTS[scheme]}"
    if not setting or request.proxy_bypass_environment(address):  # type: ignore[attr-defined]
        return None
    if "://" not in setting:
        setting = f"http://{setting}"
    proxy = _parse_url(setting)
    if proxy.scheme not in _DEFAULT_PORTS or not proxy.host:
        # The setting is not quoted, because it may hold a password.
        raise InputError(
            f"The proxy in {scheme.upper()}_PROXY is not an http:// or https:// URL, and Demur can use no "
            f"other kind, such as SOCKS. Name an HTTP proxy, or add {server.host} to NO_PROXY."
        )
    return proxy


def _new_pool_manager(proxy: Url | None) -> urllib3.PoolManager:
    manager = urllib3.PoolManager()
    if proxy:
        login = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth or "") or None)
        address = proxy._replace(auth=None).url
        manager = urllib3.ProxyManager(address, proxy_headers=login)
    manager.pool_classes_by_scheme = {"http": _HttpPool, "https": _HttpsPool}
    return manager


class _ForkSafePool:
    """Keeps idle connections in a queue with no lock that a child could inherit, and hang on at exit."""

    QueueCls: Any = staticmethod(lambda maxsize: queue.SimpleQueue())


class _HttpPool(_ForkSafePool, urllib3.HTTPConnectionPool): ...


class _HttpsPool(_ForkSafePool, urllib3.HTTPSConnectionPool): ...
