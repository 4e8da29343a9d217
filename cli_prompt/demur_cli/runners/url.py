"""Calling a feature over HTTP."""

from collections.abc import Mapping
from concurrent.futures import Future

import urllib3

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.replay.user_function import failed_call
from demur_cli.runners.common import MAX_OUTPUT_BYTES, parse_json_output, timed_out
from demur_cli.runners.pool import start_thread

REPLAY_HEADER = "Demur-Replay"


class UrlRunner:
    """POSTs each input as JSON and takes the reply as the output. It never retries or follows a redirect."""

    def __init__(self, url: str, headers: Mapping[str, str], *, timeout: float, concurrency: int) -> None:
        if not _is_http_url(url):
            raise InputError(f"{quote(url)} is not a URL. Write it like http://localhost:8000/judge.")
        self._url = url
        self._timeout = timeout
        self._headers = urllib3.HTTPHeaderDict({"Content-Type": "application/json", REPLAY_HEADER: "1"})
        self._headers.update(headers)
        self._pool = urllib3.PoolManager(maxsize=concurrency, retries=False, timeout=timeout + 1)

    def call(self, input: Json) -> Json:
        """POST one input and return the reply."""
        # A socket's timeout starts again with every byte, so the request runs in a thread that we wait for.
        output: Future[Json] = Future()

        def post() -> None:
            try:
                output.set_result(self._post(input))
            except MemoryError as error:
                output.set_exception(error)

        start_thread(post)
        try:
            return output.result(self._timeout)
        except TimeoutError:
            return timed_out(self._timeout)

    def close(self) -> None:
        """Close the idle connections."""
        self._pool.clear()

    def _post(self, input: Json) -> Json:
        try:
            reply = self._pool.request(
                "POST", self._url, body=jsontext.encode(input), headers=self._headers, preload_content=False
            )
            data = reply.read(MAX_OUTPUT_BYTES + 1)
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            return failed_call(f"The request failed: {error.__cause__ or error}")
        if not 200 <= reply.status < 300:
            return failed_call(f"HTTP {reply.status}: {quote(data.decode(errors='replace'), 200)}")
        return parse_json_output(data, "The reply")


def _is_http_url(url: str) -> bool:
    try:
        parts = urllib3.util.parse_url(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.host)
