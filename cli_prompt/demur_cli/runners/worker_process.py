"""The parent's side of a worker: starting the process, sending it calls, and matching up its replies."""

import itertools
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

from demur.domain import jsontext
from demur.domain.jsontext import Json
from demur.replay.user_function import failed_call
from demur_cli.runners import worker
from demur_cli.runners.pool import start_thread
from demur_cli.runners.processes import describe_exit, kill_tree


class WorkerProcess:
    """One process that has imported the function, and takes any number of calls at once."""

    def __init__(self, spec: str, concurrency: int, parameters: Sequence[str]) -> None:
        # -B writes no bytecode, which would outlive an edit made in the same second and replay the old code.
        # -P keeps the user's files from hiding the modules that the worker itself imports.
        command = [sys.executable, "-B", "-P", "-m", worker.__name__, spec, str(concurrency), *parameters]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self.ready: Future[Json] = Future()  # see `worker.READY`; a failed call if the process ends first
        self.callers = 0  # how many are waiting for it
        self.retired = False  # whether new calls must go to another process
        self._pending = {worker.READY: self.ready}
        self._numbers = itertools.count(worker.READY + 1)
        self._lock = threading.Lock()
        self._has_ended = False
        self._out_of_memory = False
        # A thread writes the requests. A stuck worker stops reading, and a caller that wrote to the full
        # pipe itself would wait with no time limit.
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        try:
            start_thread(self._write_requests)
            start_thread(self._follow_process)
        except MemoryError:
            self.kill()
            raise

    def submit(self, arguments: Sequence[Json]) -> Future[Json]:
        """Start a call, and return its future output."""
        output: Future[Json] = Future()
        with self._lock:
            if self._has_ended:
                self._fail(output)
                return output
            number = next(self._numbers)
            self._pending[number] = output
        self._requests.put(jsontext.line([number, arguments]))
        return output

    def close(self) -> None:
        """End the process. If it is idle, it first gets a few seconds to run its exit handlers."""
        if self._process.returncode is not None:
            return
        self._requests.put(worker.END_OF_REQUESTS)
        if not self._pending:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(worker.GRACE_SECONDS)
        self.kill()

    def kill(self) -> None:
        """End the process and its children at once."""
        kill_tree(self._process)

    def _write_requests(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            for line in iter(self._requests.get, worker.END_OF_REQUESTS):
                pipe.write(line)
                pipe.flush()

    def _follow_process(self) -> None:
        """Deliver replies until the process ends, and then fail the calls that got none."""
        try:
            self._read_replies()
        except MemoryError:
            self._out_of_memory = True
            self.kill()
        self.retired = True
        self._requests.put(worker.END_OF_REQUESTS)
        if self._process.wait() == worker.OUT_OF_MEMORY_CODE:
            self._out_of_memory = True
        with self._lock:
            self._has_ended = True
            for output in self._pending.values():
                self._fail(output)
            self._pending.clear()

    def _read_replies(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            for line in pipe:
                try:
                    number, output = jsontext.loads(line)
                except (ValueError, TypeError):  # printed while Python started, or cut short by a crash
                    continue
                with self._lock:
                    self._pending.pop(number).set_result(output)

    def _fail(self, output: Future[Json]) -> None:
        """Complete a call that the process, which has ended, will never answer."""
        if self._out_of_memory:
            output.set_exception(MemoryError())
        else:
            how = describe_exit(self._process.returncode)
            output.set_result(failed_call(f"The function's process {how}."))
