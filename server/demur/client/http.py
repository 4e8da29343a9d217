"""Reaching a server over HTTP."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

import urllib3

from demur.client.transport import Reply, Transport
from demur.domain.errors import InputError, UnavailableError

_PATIENT = urllib3.Timeout(connect=5, read=300)  # a first prune or an erasure can take minutes
_HURRIED = urllib3.Timeout(connect=2, read=5)


class Remote(Transport):
    def __init__(self, url: str, key: str | None) -> None:
        try:
            self._url = urllib3.util.parse_url(url.rstrip("/"))
        except ValueError:
            self._url = urllib3.util.Url()
        if not self._url.host or self._url.auth or self._url.query or self._url.fragment:
            raise InputError("Write the server's URL like https://demur.example, and give the key apart.")
        self.name = self.identity = self._url.url
        self._headers = {"Content-Type": "application/json"}
        if key := (key or "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError("The key has characters that no key has. Copy it again.")
            self._headers["Authorization"] = f"Bearer {key}"
        self._pid = os.getpid()
        self._pool = self._new_pool()

    def _new_pool(self) -> urllib3.PoolManager:
        host = self._url.host or ""
        if host not in ("localhost", "127.0.0.1", "[::1]"):
            from urllib.request import getproxies, proxy_bypass

            if (proxy := getproxies().get(self._url.scheme or "")) and not proxy_bypass(host):
                parsed = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
                login = urllib3.make_headers(proxy_basic_auth=unquote(parsed.auth or "") or None)
                return urllib3.ProxyManager(parsed._replace(auth=None).url, proxy_headers=login, maxsize=16)
        return urllib3.PoolManager(maxsize=16)

    @contextmanager
    def exchange(self, method: str, target: str, body: bytes, hurried: bool) -> Iterator[Reply]:
        if self._pid != os.getpid():  # a forked child must not talk on its parent's sockets
            self._pid, self._pool = os.getpid(), self._new_pool()
        try:
            response = self._pool.urlopen(
                method,
                self.name + target,
                body=body or None,
                headers=self._headers,
                timeout=_HURRIED if hurried else _PATIENT,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            try:
                yield Reply(response.status, response.headers, response.stream(256 * 1024))
            finally:
                response.close()  # a connection whose reply was read to the end is already back in the pool
                response.release_conn()
        except (urllib3.exceptions.HTTPError, OSError) as error:
            failure = UnavailableError(f"Cannot reach {self.name}: {_explained(error)}")
            failure.retry_after = 0
            raise failure from error

    def close(self) -> None:
        self._pool.clear()


def _explained(error: Exception) -> str:
    if isinstance(error, urllib3.exceptions.SSLError):
        return f"{error}. Check https:// against the server, or name a private authority in SSL_CERT_FILE."
    late = isinstance(error, urllib3.exceptions.TimeoutError)
    cause = getattr(error.__cause__, "strerror", None) or (
        "no reply in time" if late else "the connection broke"
    )
    return f"{cause}. Check the URL and that Demur is running."
