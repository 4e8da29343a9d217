"""Giving the terminal back before a signal ends the process."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def postponed(close: Callable[[], None]) -> Iterator[None]:
    """Answer SIGTERM and SIGHUP with `close`, and let them take effect when the block has ended.

    A handler of the calling script runs then. Without one the process exits as the shell reports a signal,
    but by SystemExit, so that answers on their way to the store are still saved.
    """
    received: list[int] = []

    def receive(number: int, _: object) -> None:
        received.append(number)
        close()

    on_main_thread = threading.current_thread() is threading.main_thread()  # no other may set a handler
    caught = [n for n in _ENDING if on_main_thread and signal.getsignal(n) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, receive) for number in caught}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for number in dict.fromkeys(received):
            if before[number] == signal.SIG_DFL:
                raise SystemExit(128 + number)
            signal.raise_signal(number)
