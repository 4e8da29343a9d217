"""The time by which the current call must end.

The client sets it around each call. Code that waits, for a reply, a lock or a connection, asks how long it
may. On a database URL the store runs inside the client's call, and so keeps to the same limit.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_deadline: ContextVar[float | None] = ContextVar("demur_deadline", default=None)


@contextmanager
def within(seconds: float | None) -> Iterator[None]:
    """Set the deadline `seconds` from now, for the block. With None, leave it as it is."""
    token = _deadline.set(_deadline.get() if seconds is None else time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left(longest: float) -> float:
    """Return how long a wait may last: `longest`, or less if the deadline is nearer. It may be 0."""
    deadline = _deadline.get()
    if deadline is None:
        return longest
    return max(0.0, min(longest, deadline - time.monotonic()))
