"""Values that a forked child must not share with its parent.

Only the thread that forks lives on in the child. A lock that another thread held stays locked for ever, and
the parent's sockets and queued decisions are still the parent's to use.
"""

import os
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_fork_count = 0  # tells a process from a dead ancestor that had the same process id


class PerProcess(Generic[T]):
    """A value that each process makes for itself on first use. A child never touches its parent's."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[tuple[int, int], T] = {}

    def get(self) -> T:
        """Return this process's value."""
        process = (os.getpid(), _fork_count)
        if process not in self._values:
            # If two threads get here together, both use the value that was stored first.
            self._values.setdefault(process, self._make())
        return self._values[process]


def run_in_each_child(action: Callable[[], None]) -> None:
    """Have `action` run in the child of every later fork, on the platforms that fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


def _count_fork() -> None:
    global _fork_count
    _fork_count += 1


run_in_each_child(_count_fork)
