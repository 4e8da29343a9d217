"""The process in which the user's function is called: their feature, or their judge.

A process of its own can be ended when a call hangs, and nothing it prints or does to itself can spoil the
result. Requests `[number, arguments]` arrive on stdin and replies `[number, output]` leave on stdout.
"""

import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any, BinaryIO

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.replay.user_function import call_function, describe, load_function

READY = 0  # the number of the first reply, which holds null or why the function cannot be loaded
GRACE_SECONDS = 5  # for the user's exit handlers, such as a cache being saved


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Keep stdin and stdout for the requests. The user's code reads nothing, and prints to stderr."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def _listen(requests: BinaryIO, waiting: "queue.SimpleQueue[bytes]", ended: threading.Event) -> None:
    for line in requests:
        waiting.put(line)
    waiting.put(b"")
    ended.set()
    # The parent is gone or done. Do not outlive it for the sake of a call that hangs.
    threading.Event().wait(GRACE_SECONDS)
    os._exit(0)


def _answer(function: Callable[..., Any], line: bytes, reply: Callable[[int, Json], None]) -> None:
    number, arguments = jsontext.loads(line)
    try:
        output = call_function(function, *arguments)
    except BaseException as error:
        output = {"error": describe(error)}
    reply(number, output)


def main(spec: str, concurrency: int, parameters: list[str]) -> None:
    requests, replies = _take_pipes()
    lock = threading.Lock()
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    ended = threading.Event()
    threading.Thread(target=_listen, args=(requests, waiting, ended), daemon=True).start()

    def reply(number: int, output: Json) -> None:
        with lock:
            replies.write(jsontext.line([number, output]))
            replies.flush()

    del sys.argv[1:]  # a module that parses its arguments on import must not find ours
    try:
        function = load_function(spec, parameters)
    except InputError as error:
        reply(READY, str(error))
        return
    reply(READY, None)

    def serve() -> None:
        for line in iter(waiting.get, b""):
            _answer(function, line, reply)

    if concurrency == 1:  # on the thread that imported it, which sqlite3 and signal handlers need
        serve()
    else:
        for _ in range(concurrency):
            threading.Thread(target=serve, daemon=True).start()
        ended.wait()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
