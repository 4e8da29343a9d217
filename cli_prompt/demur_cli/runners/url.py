"""Calling a feature over HTTP."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future

import urllib3

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur_cli.runners.common import MOST_BYTES, late, parse

REPLAY_HEADER = "Demur-Replay"


class UrlRunner:
    """POSTs each input as JSON and takes the reply as the output. It never retries or follows a redirect."""

    def __init__(self, url: str, headers: Mapping[str, str], *, timeout: float, concurrency: int) -> None:
        try:
            parts = urllib3.util.parse_url(url)
        except ValueError:
            parts = urllib3.util.Url()
        if parts.scheme not in ("http", "https") or not parts.host:
            raise InputError(f"{quote(url)} is not a URL. Write it like http://localhost:8000/judge.")
        self._url, self._timeout = url, timeout
        self._headers = urllib3.HTTPHeaderDict({"Content-Type": "application/json", REPLAY_HEADER: "1"})
        self._headers.update(headers)
        self._pool = urllib3.PoolManager(maxsize=concurrency, retries=False, timeout=timeout + 1)

    def call(self, input: Json) -> Json:
        # A socket's timeout starts again with every byte, so the limit on the whole call is kept here.
        future: Future[Json] = Future()
        threading.Thread(target=lambda: future.set_result(self._post(input)), daemon=True).start()
        try:
            return future.result(self._timeout)
        except TimeoutError:
            return late(self._timeout)

    def close(self) -> None:
        self._pool.clear()

    def _post(self, input: Json) -> Json:
        try:
            reply = self._pool.request(
                "POST", self._url, body=jsontext.encode(input), headers=self._headers, preload_content=False
            )
            data = reply.read(MOST_BYTES + 1)
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            return {"error": f"The request failed: {error.__cause__ or error}"}
        if not 200 <= reply.status < 300:
            return {"error": f"HTTP {reply.status}: {quote(data.decode(errors='replace'), 200)}"}
        return parse(data, "The reply")
