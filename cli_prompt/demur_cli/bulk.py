"""For commands that move many decisions and then end."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Keep the cycle collector from walking Flask and SQLAlchemy again and again, and once more at exit.

    Parsed JSON has no cycles, so it finds next to nothing, and takes a fifth of an export's time to do so.
    """
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
