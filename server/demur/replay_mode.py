"""The switch that keeps a replay from recording itself.

It is an environment variable so that threads, and commands that a replay starts, see it too.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

VARIABLE = "DEMUR_REPLAY"

_is_replaying_here = ContextVar("demur_replaying", default=False)


def is_replaying() -> bool:
    """Return whether a replay is running, in this process or in the one that started it."""
    return _is_replaying_here.get() or os.environ.get(VARIABLE, "") not in ("", "0")


@contextmanager
def replaying_here() -> Iterator[None]:
    """Turn replay mode on in this thread or task alone, so that the rest of a live program still records."""
    token = _is_replaying_here.set(True)
    try:
        yield
    finally:
        _is_replaying_here.reset(token)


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
