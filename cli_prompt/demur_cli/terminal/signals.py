"""Lets a command clean up, and a screen restore the terminal, before SIGTERM or SIGHUP ends the process."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from demur_cli.output import SIGNALLED

# Windows has no SIGHUP.
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP has arrived.

    It is a KeyboardInterrupt so that it passes through `except Exception` and asyncio, as Ctrl-C does.
    """

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


@contextmanager
def raising() -> Iterator[None]:
    """Raise `Terminated` on SIGTERM and SIGHUP, so that `finally` blocks run and remove draft files."""

    def terminate(number: int, _: object) -> None:
        # A signal often comes twice, to the process and to its group. The second must not stop the cleanup.
        if not isinstance(sys.exception(), Terminated):
            raise Terminated(number)

    with _handled_by(terminate):
        yield


@contextmanager
def postponed(close: Callable[[], None]) -> Iterator[None]:
    """Call `close` on SIGTERM and SIGHUP, and let the signal take effect when the block has ended.

    The program's own handler runs then. If it has none, SystemExit is raised, so that answers on their way
    to the store are still saved.
    """
    received: list[int] = []

    def receive(number: int, _: object) -> None:
        if number not in received:
            received.append(number)
        close()

    try:
        with _handled_by(receive):
            yield
    finally:
        for number in received:
            if signal.getsignal(number) == signal.SIG_DFL:
                raise SystemExit(SIGNALLED + number)
            signal.raise_signal(number)


@contextmanager
def _handled_by(handler: Callable[[int, object], None]) -> Iterator[None]:
    """Handle SIGTERM and SIGHUP inside the block. A signal that is ignored, as under nohup, stays ignored."""
    previous_handlers = {}
    # Python lets only the main thread set a handler.
    if threading.current_thread() is threading.main_thread():
        for number in _ENDING_SIGNALS:
            # None means a handler that was set outside Python, which could not be put back.
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                previous_handlers[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, previous in previous_handlers.items():
            signal.signal(number, previous)
