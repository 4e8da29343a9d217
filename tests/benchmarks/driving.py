"""A closed loop of HTTP clients, built on the standard library so that it leaves the cores to the server."""

import http.client
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple


class Rate(NamedTuple):
    per_second: float
    p99_ms: float
    done: int


def drive(port, requests, *, key="", clients=8, seconds=3.0):
    """POST (path, body) pairs until they or the time run out. Any refusal ends the benchmark."""
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
    requests, start = iter(requests), time.perf_counter()

    def client(_):
        connection, times = http.client.HTTPConnection("127.0.0.1", port), []
        while (began := time.perf_counter()) < start + seconds and (request := next(requests, None)):
            connection.request("POST", *request, headers)
            reply = connection.getresponse()
            text = reply.read()
            assert reply.status < 300, text
            times.append(time.perf_counter() - began)
        connection.close()
        return times

    with ThreadPoolExecutor(clients) as pool:
        times = sorted(took for each in pool.map(client, range(clients)) for took in each)
    return Rate(len(times) / (time.perf_counter() - start), times[len(times) * 99 // 100] * 1_000, len(times))


def median_ms(action, times):
    taken = []
    for n in range(times):
        start = time.perf_counter()
        action(n)
        taken.append(time.perf_counter() - start)
    return statistics.median(taken) * 1_000
