"""Calling a Python function, in a process of its own."""

import threading
from collections.abc import Sequence

from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.replay.user_function import failed_call
from demur_cli.runners.common import timed_out
from demur_cli.runners.worker_process import WorkerProcess

IMPORT_SECONDS = 120  # the time that the import may take, unless a call may take longer


class FunctionRunner:
    """Calls the function `MODULE:FUNCTION` in a worker process.

    Calls share that process, and so one import, one rate limiter and one event loop. After a timeout or a
    hard crash, later calls get a fresh process. The old one is killed once its other calls have returned.
    """

    def __init__(
        self, spec: str, *, timeout: float, concurrency: int, parameters: Sequence[str] = ()
    ) -> None:
        """Import the function. With `parameters`, one that cannot take that many arguments is refused."""
        self._spec = spec
        self._timeout = timeout
        self._concurrency = concurrency
        self._parameters = parameters
        self._lock = threading.Lock()
        self._closed = False
        self._workers: list[WorkerProcess] = []  # the last one takes new calls
        try:
            self._start_worker()
        except BaseException:
            self.close()
            raise

    def call(self, *arguments: Json) -> Json:
        """Call the function and return its output. Raise MemoryError if its process runs out of memory."""
        with self._lock:
            if self._workers[-1].retired and not self._closed:
                try:
                    self._start_worker()
                except InputError as error:
                    return failed_call(str(error))
            worker = self._workers[-1]
            worker.callers += 1
        try:
            return worker.submit(arguments).result(self._timeout)
        except TimeoutError:
            worker.retired = True
            return timed_out(self._timeout)
        finally:
            with self._lock:
                worker.callers -= 1
                if worker.retired and not worker.callers:
                    worker.kill()

    def close(self) -> None:
        """End every worker."""
        self._closed = True
        for worker in self._workers:
            worker.close()

    def _start_worker(self) -> None:
        """Start a worker and wait until it has imported the function. Raise InputError if it cannot."""
        worker = WorkerProcess(self._spec, self._concurrency, self._parameters)
        self._workers.append(worker)
        seconds = max(self._timeout, IMPORT_SECONDS)
        try:
            failure = worker.ready.result(seconds)
        except TimeoutError:
            failure = failed_call(f"It took more than {seconds:g} s.")
        if failure is None:
            return
        worker.retired = True
        worker.kill()
        if isinstance(failure, str):  # the worker's own message
            raise InputError(failure)
        raise InputError(
            f"Importing {self._spec} failed. {failure['error']} Does importing it start the program?"
        )
