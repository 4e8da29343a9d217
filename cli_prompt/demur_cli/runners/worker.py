"""The program that imports and calls the user's function: their feature, or their judge.

It runs as a process of its own, so that a call that hangs can be ended, and so that nothing which the
function prints or changes can spoil the result. `worker_process` is the parent's side.

Each message is a line of JSON. Requests, `[number, arguments]`, arrive on stdin. Replies, `[number, output]`,
leave on stdout in any order.
"""

import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.replay.loading import load_function
from demur.replay.tracebacks import describe_error
from demur.replay.user_function import call_function, failed_call, replay_entry
from demur_cli.runners.pool import start_thread

READY = 0  # the number of the first reply, which holds null, or else why the function cannot be loaded
END_OF_REQUESTS = b""
GRACE_SECONDS = 5  # the time left for the user's exit handlers, such as one that saves a cache
OUT_OF_MEMORY_CODE = 251  # an exit code that the user's own code is unlikely to use


@contextmanager
def _exit_if_out_of_memory() -> Iterator[None]:
    """Report MemoryError by the exit code, which, unlike a reply, takes no memory to send."""
    try:
        yield
    except MemoryError:
        os._exit(OUT_OF_MEMORY_CODE)


class _ParentConnection:
    """The pipes to the parent. The user's code is left an empty stdin, and a stdout that goes to stderr."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._reply_lock = threading.Lock()
        self.unanswered: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.closed = threading.Event()

    @_exit_if_out_of_memory()
    def receive(self) -> None:
        """Queue requests until the parent is done or gone. Then end the process, even if a call hangs."""
        for line in self._requests:
            self.unanswered.put(line)
        self.unanswered.put(END_OF_REQUESTS)
        self.closed.set()
        threading.Event().wait(GRACE_SECONDS)  # not time.sleep, which the user's code may have patched
        os._exit(0)

    def reply(self, number: int, output: Json) -> None:
        """Send the reply to one request."""
        with self._reply_lock:
            self._replies.write(jsontext.line([number, output]))
            self._replies.flush()


@_exit_if_out_of_memory()
def _answer_requests(parent: _ParentConnection, function: Callable[..., Any]) -> None:
    for line in iter(parent.unanswered.get, END_OF_REQUESTS):
        number, arguments = jsontext.loads(line)
        try:
            output = call_function(function, *arguments)
        except MemoryError:
            raise
        except BaseException as error:  # such as a KeyboardInterrupt that the function raised itself
            output = failed_call(describe_error(error))
        parent.reply(number, output)


@_exit_if_out_of_memory()
def main() -> None:
    """Load the function and answer requests. The arguments are SPEC CONCURRENCY [PARAMETER...]."""
    spec, concurrency, *parameters = sys.argv[1:]
    del sys.argv[1:]  # a module that parses its arguments on import must not find ours
    parent = _ParentConnection()
    start_thread(parent.receive)

    try:
        function = load_function(spec, parameters)
    except InputError as error:
        parent.reply(READY, str(error))
        return
    if not parameters:  # it is a feature, and not a judge
        function = replay_entry(function)
    parent.reply(READY, None)

    if int(concurrency) == 1:
        # sqlite3 connections and signal handlers work only on the thread that imported the function.
        _answer_requests(parent, function)
        return
    for _ in range(int(concurrency)):
        start_thread(lambda: _answer_requests(parent, function))
    parent.closed.wait()


if __name__ == "__main__":
    main()
