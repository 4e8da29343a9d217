"""Calling a Python function, in a process of its own."""

import itertools
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur_cli.runners.common import ending, kill, late
from demur_cli.runners.worker import GRACE_SECONDS, READY

IMPORT_SECONDS = 120  # or the time limit of a call, if that is longer


class _Worker:
    """One process that has imported the function and takes any number of calls at once."""

    def __init__(self, spec: str, concurrency: int, parameters: Sequence[str]) -> None:
        # -B: cached bytecode would outlive an edit made within the same second, and replay the old code.
        self.process = subprocess.Popen(
            [
                sys.executable,
                "-B",
                "-P",
                "-m",
                "demur_cli.runners.worker",
                spec,
                str(concurrency),
                *parameters,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self.ready: Future[Json] = Future()
        self.pending = {READY: self.ready}
        self.callers = 0
        self.retired = False
        self._numbers = itertools.count(READY + 1)
        self._lock = threading.Lock()
        # A worker that is stuck stops reading, and a caller's wait for a full pipe would have no time limit.
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._ended: Json = None
        for loop in (self._write, self._read):
            threading.Thread(target=loop, daemon=True).start()

    def submit(self, arguments: Sequence[Json]) -> Future[Json]:
        future: Future[Json] = Future()
        with self._lock:
            if self._ended:
                future.set_result(self._ended)
                return future
            number = next(self._numbers)
            self.pending[number] = future
        self._requests.put(jsontext.line([number, arguments]))
        return future

    def finish(self) -> None:
        self._requests.put(b"")
        if not self.pending:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(GRACE_SECONDS)
        kill(self.process)

    def _write(self) -> None:
        assert self.process.stdin
        with suppress(OSError), self.process.stdin as requests:
            for line in iter(self._requests.get, b""):
                requests.write(line)
                requests.flush()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as replies:
            for line in replies:
                try:
                    number, output = jsontext.loads(line)
                except (ValueError, TypeError):  # printed while Python started, or cut short by a crash
                    continue
                with self._lock:
                    self.pending.pop(number).set_result(output)
        self.retired = True
        self._requests.put(b"")
        how = ending(self.process.wait())
        with self._lock:
            self._ended = {"error": f"The function's process {how}."}
            while self.pending:
                self.pending.popitem()[1].set_result(self._ended)


class FunctionRunner:
    """Calls share one process, and so one import, one rate limiter and one event loop.

    After a timeout or a hard crash, later calls get a fresh process, and the old one is killed as soon as
    its other calls have returned.
    """

    def __init__(
        self, spec: str, *, timeout: float, concurrency: int, parameters: Sequence[str] = ()
    ) -> None:
        self._spec, self._timeout, self._concurrency = spec, timeout, concurrency
        self._parameters = parameters
        self._lock = threading.Lock()
        self._closed = False
        self._workers: list[_Worker] = []
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def call(self, *arguments: Json) -> Json:
        with self._lock:
            try:
                if self._workers[-1].retired and not self._closed:
                    self._start()
            except InputError as error:
                return {"error": str(error)}
            worker = self._workers[-1]
            worker.callers += 1
        try:
            return worker.submit(arguments).result(self._timeout)
        except TimeoutError:
            worker.retired = True
            return late(self._timeout)
        finally:
            with self._lock:
                worker.callers -= 1
                if worker.retired and not worker.callers:
                    kill(worker.process)

    def close(self) -> None:
        self._closed = True
        for worker in self._workers:
            if worker.process.returncode is None:
                worker.finish()

    def _start(self) -> None:
        worker = _Worker(self._spec, self._concurrency, self._parameters)
        self._workers.append(worker)
        seconds = max(self._timeout, IMPORT_SECONDS)
        try:
            fault = worker.ready.result(seconds)
        except TimeoutError:
            fault = {"error": f"It took more than {seconds:g} s."}
        if fault:
            worker.retired = True
            kill(worker.process)
            if isinstance(fault, dict):
                fault = (
                    f"Importing {self._spec} failed. {fault['error']} Does importing it start the program?"
                )
            raise InputError(fault)
