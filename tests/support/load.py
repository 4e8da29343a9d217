"""Clients that keep recording and disagreeing, and remember what was acknowledged."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from demur import Client, UnavailableError
from support.api import THREADS, decision, rows
from support.server import wait_for


class Load:
    def __init__(self, servers, clients=4):
        self._servers, self._clients = servers, clients
        self._numbers, self._stop = itertools.count(), threading.Event()
        self.recorded, self.answered, self.failures = [], [], []

    def __enter__(self):
        self._key = self._servers[0].key()
        with Client(self._servers[0].url, self._key) as client:
            client.feature("threads", **THREADS)
        self._pool = ThreadPoolExecutor(self._clients)
        servers = itertools.islice(itertools.cycle(self._servers), self._clients)
        self._running = [self._pool.submit(self._run, served.url) for served in servers]
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        for future in self._running:
            future.result()

    def _run(self, url):
        with Client(url, self._key) as client:
            threads = client.feature("threads")
            while not self._stop.is_set():
                id = f"load-{next(self._numbers)}"
                try:
                    self.recorded.append(threads.record(**decision(id, id), meta={"bulk": "x" * 5_000}).id)
                    threads.answer(id, "t1", "disagreed", expected="skip")
                    self.answered.append(id)
                except UnavailableError as error:
                    self.failures.append(error)

    def wait_for(self, more):
        wanted = len(self.answered) + more
        wait_for(lambda: len(self.answered) >= wanted or any(one.done() for one in self._running), "answers")

    def assert_nothing_lost(self, url):
        assert set(self.recorded) <= {id for (id,) in rows(url, "SELECT id FROM decisions")}
        with Client(url) as client:
            cases = [case["input"]["context"] for case in client.feature("threads").cases()]
        assert set(self.answered) <= set(cases)
        assert rows(url, "SELECT count(*) FROM answers") == [(len(set(cases)),)]
        if url.startswith("sqlite"):
            assert rows(url, "PRAGMA integrity_check") == [("ok",)]
