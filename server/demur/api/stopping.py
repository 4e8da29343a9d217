"""Making a server's worker process stop: once, on a signal, and when its parent has gone."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess

_STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}
_HANDLER_POLL_SECONDS = 0.05
_PARENT_POLL_SECONDS = 0.5


def watch_for_stop() -> None:
    """Start the threads that stop this worker. Call it before any other thread has started."""
    parent = multiprocessing.parent_process()
    if parent is None:
        return
    if hasattr(signal, "sigwait"):  # Windows has none
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        _start_thread(_relay_one_signal, signal.getsignal(signal.SIGTERM))
    _start_thread(_stop_when_orphaned, parent, os.getppid())


def _start_thread(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _relay_one_signal(inherited_handler: object) -> None:
    """Wait for a signal to stop, and pass Granian exactly one.

    Left to itself, Python can miss a signal that comes just as the main thread goes to sleep. And on a second
    one Granian drops the requests in hand, although Ctrl-C and systemd signal both a worker and its parent.
    """
    signal.sigwait(_STOP_SIGNALS)
    while True:
        handler = signal.getsignal(signal.SIGTERM)
        if callable(handler) and handler is not inherited_handler:
            handler(signal.SIGTERM, None)
            return
        time.sleep(_HANDLER_POLL_SECONDS)  # Granian has not set its own yet


def _stop_when_orphaned(parent: BaseProcess, parent_id: int) -> None:
    """Stop this worker once its parent has ended, because an orphan would hold the port for ever.

    Windows keeps reporting the id of a parent that has ended, so there only `is_alive` notices. Elsewhere the
    id changes first, because `is_alive` watches a pipe that the later workers also hold open.
    """
    while parent.is_alive() and os.getppid() == parent_id:
        time.sleep(_PARENT_POLL_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
