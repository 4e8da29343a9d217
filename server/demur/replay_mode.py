"""The switch that keeps a replay from recording itself.

It is an environment variable so that threads, and commands that a replay starts, see it too.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

VARIABLE = "DEMUR_REPLAY"


def is_replaying() -> bool:
    """Return whether a replay is running, in this process or in the one that started it."""
    return os.environ.get(VARIABLE, "") not in ("", "0")


@contextmanager
def replaying() -> Iterator[None]:
    """Turn replay mode on for the block. Inside it, the client writes nothing and needs no store."""
    before = os.environ.get(VARIABLE)
    os.environ[VARIABLE] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(VARIABLE, None)
        else:
            os.environ[VARIABLE] = before
