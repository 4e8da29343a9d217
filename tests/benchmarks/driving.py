"""Sending load to a server, and timing calls.

This uses only the standard library. That leaves the cores to the server, and lets it run in the peers' own
environments, so that one client measures Demur, the floor and the peers.
"""

import http.client
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple


class Rate(NamedTuple):
    """What one stretch of load measured. Only the requests that the server accepted count."""

    per_second: float
    p99_ms: float
    done: int


class RefusedError(Exception):
    """The server replied with an error."""


def send(connection, method, path, body=None, headers=None):
    """Make one request and return the body of the reply. Raise RefusedError unless it succeeds."""
    connection.request(method, path, body, {"Content-Type": "application/json", **(headers or {})})
    reply = connection.getresponse()
    text = reply.read()
    if reply.status >= 300:
        raise RefusedError(f"{method} {path} gave {reply.status}: {text[:500]}")
    return text


def drive(port, requests, *, key="", clients=8, seconds=3.0, headers=None, keep_alive=True, strict=True):
    """POST a list of (path, body) pairs to a port on loopback, until they or the time run out.

    Each client sends its next request as soon as it has a reply. A failed request ends the benchmark,
    unless `strict` is false. Nothing is retried.
    """
    headers = dict(headers or {})
    if key:
        headers["Authorization"] = f"Bearer {key}"
    unsent = iter(requests)
    start = time.perf_counter()

    def run_client():
        connection = http.client.HTTPConnection("127.0.0.1", port)
        durations = []
        for path, body in unsent:
            sent_at = time.perf_counter()
            if sent_at >= start + seconds:
                break
            try:
                send(connection, "POST", path, body, headers)
                durations.append(time.perf_counter() - sent_at)
            except (RefusedError, OSError, http.client.HTTPException):
                connection.close()  # The next request opens it again.
                if strict:
                    raise
            if not keep_alive:
                connection.close()
        connection.close()
        return durations

    durations = []
    with ThreadPoolExecutor(clients) as pool:
        for future in [pool.submit(run_client) for _ in range(clients)]:
            durations += future.result()
    elapsed = time.perf_counter() - start
    if not durations:
        raise RefusedError("The server accepted no request.")
    durations.sort()
    p99 = durations[len(durations) * 99 // 100]
    return Rate(per_second=len(durations) / elapsed, p99_ms=p99 * 1_000, done=len(durations))


def timed(action):
    """Call `action`, and return the seconds that it took."""
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_ms(action, times):
    """Call `action(n)` for each n below `times`, and return the median duration in milliseconds."""
    durations = []
    for number in range(times):
        start = time.perf_counter()
        action(number)
        durations.append(time.perf_counter() - start)
    return statistics.median(durations) * 1_000
