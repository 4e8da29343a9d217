"""Calling a Python function: the user's feature, or their judge.

It runs in a worker process, so that a call that hangs can be ended, and so that nothing which the function
prints or changes can spoil the result. Each call that may run at once has its own pipe and its own thread.
"""

import multiprocessing
import os
import queue
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.replay.user_function import FailedCall, call_function, clear_caches, load_function, rule_digests
from demur.replay_mode import replay_entry
from demur_cli.runners.pool import Runner, describe_exit, kill_tree, start_thread

_IMPORT_SECONDS = 120  # the time that the import may take, unless a call may take longer
_GRACE_SECONDS = 5  # the time left for the user's exit handlers, such as one that saves a cache


class FunctionRunner(Runner):
    """Calls the function `MODULE:FUNCTION`.

    Calls share one worker, and so one import, one rate limiter and one event loop. After a timeout or a hard
    crash, they get a fresh one.
    """

    def __init__(
        self, spec: str, *, timeout: float, concurrency: int, parameters: Sequence[str] = ()
    ) -> None:
        """Import the function. With `parameters`, one that cannot take that many arguments is refused."""
        super().__init__(timeout=timeout, concurrency=concurrency)
        self._new_worker = partial(_Worker, spec, parameters, concurrency, max(timeout, _IMPORT_SECONDS))
        self._lock = threading.Lock()
        self._is_closed = False
        self._worker = self._new_worker()

    def call(self, *arguments: Json) -> Json:
        """Call the function and return its output. Raise MemoryError if its process runs out of memory."""
        while True:
            try:
                worker = self._live_worker()
                return worker.ask(arguments, self._timeout)
            except InputError as error:
                return FailedCall(error=str(error))
            except TimeoutError:
                return self._timed_out()
            except (EOFError, OSError):
                # A worker that was killed because another call hung is no fault of this one.
                if self._is_closed or not worker.has_hung:
                    return FailedCall(error=worker.describe_end())

    def clear_caches(self) -> None:
        """Empty the caches in the user's code. A worker that has ended has none."""
        with suppress(EOFError, OSError):
            self._worker.ask(None, _IMPORT_SECONDS)

    def rule_digests(self) -> dict[str, str]:
        """Return the digest of the rule that the function carries, by the name of its feature."""
        return self._worker.rule_digests

    def close(self) -> None:
        """End the worker, and start no other."""
        self._is_closed = True
        self._worker.close()

    def _live_worker(self) -> "_Worker":
        with self._lock:
            if self._worker.has_ended and not self._is_closed:
                self._worker = self._new_worker()
            return self._worker


class _Worker:
    """The parent's side of a process that has imported the function."""

    def __init__(self, spec: str, parameters: Sequence[str], concurrency: int, seconds: float) -> None:
        """Start the process and wait for the import. Raise InputError if that fails."""
        self.has_hung = False
        self.has_ended = False
        self._lock = threading.Lock()
        self._pipes, their_pipes = zip(*(multiprocessing.Pipe() for _ in range(concurrency)), strict=True)
        self._idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        for pipe in self._pipes:
            self._idle.put(pipe)
        spawning = multiprocessing.get_context("spawn")
        self._process = spawning.Process(target=_work, args=(spec, parameters, their_pipes), daemon=True)
        self._process.start()
        for pipe in their_pipes:
            pipe.close()
        try:
            self.rule_digests: dict[str, str] = self._receive(self._pipes[0], seconds)
        except (EOFError, OSError):
            problem = f"It took more than {seconds:g} s." if self.has_hung else self.describe_end()
            raise InputError(f"Importing {spec} failed. {problem} Does it start the program?") from None
        except BaseException:
            self.kill()
            raise

    def ask(self, request: Sequence[Json] | None, seconds: float) -> Json:
        """Send a call's arguments, or None to empty the caches, and return the reply."""
        pipe = self._idle.get()
        try:
            pipe.send(request)
            return self._receive(pipe, seconds)
        finally:
            self._idle.put(pipe)

    def close(self) -> None:
        """End the process. If it is idle, it first gets a few seconds to run its exit handlers."""
        if self._idle.qsize() < len(self._pipes):
            self.kill()
            return
        for pipe in self._pipes:
            pipe.close()
        self.kill(after=_GRACE_SECONDS)

    def kill(self, after: float = 0) -> None:
        """End the process and its children, once it has had `after` seconds to end by itself."""
        with self._lock:
            if not self.has_ended:
                self.has_ended = True
                self._process.join(after)
                assert self._process.pid is not None
                kill_tree(self._process.pid)
                self._process.kill()  # in case it has not started its own session yet
                self._process.join()

    def describe_end(self) -> str:
        """Say how the process ended, after one of its pipes broke."""
        self.kill(after=_GRACE_SECONDS)
        return f"The function's process {describe_exit(self._process.exitcode or 0)}."

    def _receive(self, pipe: Connection, seconds: float) -> Json:
        """Wait for a reply, and raise it if it is an exception. A process that gives none is ended."""
        if not pipe.poll(seconds):
            self.has_hung = True
            self.kill()
            raise TimeoutError
        reply = pipe.recv()
        if isinstance(reply, Exception):
            raise reply
        return reply


def _work(spec: str, parameters: Sequence[str], pipes: Sequence[Connection]) -> None:
    """Be the worker: load the function, send its rule or why it cannot be loaded, and answer requests."""
    _prepare_process()
    try:
        function = load_function(spec, parameters)
        entry = function if parameters else replay_entry(function)  # a judge is not replayed
    except (InputError, MemoryError) as error:
        pipes[0].send(error)
        return
    pipes[0].send(rule_digests(function))

    def answer(pipe: Connection) -> None:
        with pipe, suppress(EOFError, OSError):  # the parent is done
            while True:
                pipe.send(_reply_to(pipe.recv(), function, entry))

    if len(pipes) == 1:
        # sqlite3 connections and signal handlers work only on the thread that imported the function.
        answer(pipes[0])
        return
    threads = [start_thread(partial(answer, pipe)) for pipe in pipes]
    for thread in threads:
        thread.join()


def _reply_to(request: Sequence[Json] | None, function: Callable[..., Any], entry: Callable[..., Any]) -> Any:
    if request is None:
        clear_caches(function)
        return None
    try:
        return call_function(entry, *request)
    except MemoryError:
        return MemoryError()  # a new one, which does not keep the call's data alive


def _prepare_process() -> None:
    """Make the worker look like an ordinary program to the user's code, and end it with its parent."""
    if sys.platform != "win32":
        os.setsid()
    del sys.argv[1:]  # a module that parses its arguments on import must not find ours
    sys.dont_write_bytecode = True  # bytecode would outlive an edit made in the same second
    multiprocessing.set_start_method(None, force=True)
    multiprocessing.current_process().daemon = False  # or it could start no process itself
    os.dup2(2, 1)  # stdout is for Demur's own result
    sys.stdout = sys.stderr
    start_thread(_end_with_parent)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
