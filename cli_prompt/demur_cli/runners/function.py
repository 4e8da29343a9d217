"""Calling a Python function: the user's feature, or their judge.

It runs in a worker process, so that a call that hangs can be ended, and so that nothing which the function
prints or changes can spoil the result. Each call that may run at once has its own pipe and its own thread.
"""

import multiprocessing
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.replay.user_function import (
    call_function,
    clear_caches,
    failed_call,
    load_function,
    rule_digests,
)
from demur.replay_mode import replay_entry
from demur_cli.runners.pool import Runner, describe_exit, kill_tree, start_thread, timed_out

_IMPORT_SECONDS = 120  # the time that the import may take, unless a call may take longer
_GRACE_SECONDS = 5  # the time left for the user's exit handlers, such as one that saves a cache
_OUT_OF_MEMORY_CODE = 251  # an exit code that the user's own code is unlikely to use
_CLEAR_CACHES = None  # the one request that is not a call


class FunctionRunner(Runner):
    """Calls the function `MODULE:FUNCTION`.

    Calls share one worker, and so one import, one rate limiter and one event loop. After a timeout or a hard
    crash, they get a fresh one.
    """

    def __init__(
        self, spec: str, *, timeout: float, concurrency: int, parameters: Sequence[str] = ()
    ) -> None:
        """Import the function. With `parameters`, one that cannot take that many arguments is refused."""
        self._timeout = timeout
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
                return failed_call(str(error))
            except TimeoutError:
                return timed_out(self._timeout)
            except (EOFError, OSError):
                # A worker that was killed because another call hung is no fault of this one.
                if self._is_closed or not worker.has_hung:
                    return failed_call(worker.describe_end())

    def clear_caches(self) -> None:
        """Empty the caches in the user's code. A worker that has ended has none."""
        with suppress(EOFError, OSError):
            self._worker.ask(_CLEAR_CACHES, _IMPORT_SECONDS)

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
            self.rule_digests = self._wait_for_import(spec, seconds)
        except BaseException:
            self.kill()
            raise

    def ask(self, request: Sequence[Json] | None, seconds: float) -> Json:
        """Send a request and return its reply. Raise TimeoutError, or whatever a broken pipe raises."""
        pipe = self._idle.get()
        try:
            pipe.send(request)
            if not pipe.poll(seconds):
                self.has_hung = True
                self.kill()
                raise TimeoutError
            return pipe.recv()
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
        """Say how the process ended, after one of its pipes broke. Raise MemoryError if that was why."""
        self.kill(after=_GRACE_SECONDS)
        if self._process.exitcode == _OUT_OF_MEMORY_CODE:
            raise MemoryError
        return f"The function's process {describe_exit(self._process.exitcode or 0)}."

    def _wait_for_import(self, spec: str, seconds: float) -> dict[str, str]:
        problem = f"It took more than {seconds:g} s."
        try:
            if self._pipes[0].poll(seconds):
                reply: dict[str, str] | str = self._pipes[0].recv()
                if isinstance(reply, str):
                    raise InputError(reply)
                return reply
        except (EOFError, OSError):
            problem = self.describe_end()
        raise InputError(f"Importing {spec} failed. {problem} Does importing it start the program?")


# The rest runs in the worker.


@contextmanager
def _exit_if_out_of_memory() -> Iterator[None]:
    """Report MemoryError by the exit code, which, unlike a reply, takes no memory to send."""
    try:
        yield
    except MemoryError:
        os._exit(_OUT_OF_MEMORY_CODE)


@_exit_if_out_of_memory()
def _work(spec: str, parameters: Sequence[str], pipes: Sequence[Connection]) -> None:
    """Load the function, and answer requests. The first reply has its rule, or why it cannot be loaded."""
    _prepare_process()
    try:
        function = load_function(spec, parameters)
        entry = function if parameters else replay_entry(function)  # a judge is not replayed
    except InputError as error:
        pipes[0].send(str(error))
        return
    pipes[0].send(rule_digests(function))

    answer = partial(_answer_requests, function, entry)
    if len(pipes) == 1:
        # sqlite3 connections and signal handlers work only on the thread that imported the function.
        answer(pipes[0])
        return
    threads = [start_thread(partial(answer, pipe)) for pipe in pipes]
    for thread in threads:
        thread.join()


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


@_exit_if_out_of_memory()
def _answer_requests(function: Callable[..., Any], entry: Callable[..., Any], pipe: Connection) -> None:
    with pipe, suppress(EOFError, OSError):  # the parent is done
        while True:
            arguments = pipe.recv()
            if arguments is _CLEAR_CACHES:
                clear_caches(function)
                pipe.send(None)
            else:
                pipe.send(call_function(entry, *arguments))
