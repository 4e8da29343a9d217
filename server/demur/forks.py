"""Making a fork wait for a safe moment, and setting the child straight.

A fork copies every lock and connection, but only one thread. Whatever another thread was in the middle of
stays half done in the child for ever. So code that must not be cut in half runs in a block:

    with forks.postponed():
        ...  # use SQLite, or import a module

A fork first stops new blocks from starting, and waits for the running ones to end. Then it tells each
`Participant` to prepare. In the child, each participant is told whether that worked. It does not work if a
block outlasts `_MAX_FORK_DELAY_SECONDS`, or if the forking thread is itself inside a block.

Python runs the hooks that were registered first last. Import this module before registering another hook
that waits for a thread, or that hook could wait for a thread that this one has stopped.
"""

import logging  # noqa: F401 (its hook must run after ours, because a block may need its lock)
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Generic, Protocol, TypeVar

from demur.domain.errors import UnavailableError

T = TypeVar("T")

_MAX_FORK_DELAY_SECONDS = 5.0
_POLL_SECONDS = 0.001


class Participant(Protocol):
    """Something that must not cross a fork as it is."""

    def before_fork(self) -> None:
        """Get ready for a fork. This is called only if no block is running, and none can start."""

    def after_fork_in_child(self, *, interrupted: bool) -> None:
        """Drop what belongs to the parent. `interrupted` says that a block was running at the fork."""


class _ProcessState:
    """The blocks that are running in one process."""

    def __init__(self) -> None:
        self.pid = os.getpid()
        # A block passes through this lock to start. A fork holds it, so that no block can.
        self.turnstile = threading.RLock()
        self.threads_in_blocks: list[int] = []  # a thread is here once for each block that it is in


_state = _ProcessState()
_recovery_lock = threading.RLock()
# A dict keeps their order, and can be copied in one step while other threads add to it.
_participants: dict["weakref.ref[Participant]", None] = {}


class PerProcess(Generic[T]):
    """A value that each process makes for itself on first use. A child never touches its parent's."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[_ProcessState, T] = {}

    def get(self) -> T:
        """Return this process's value."""
        notice_unannounced_fork()
        if _state not in self._values:
            # If two threads get here together, both use the value that was stored first.
            self._values.setdefault(_state, self._make())
        return self._values[_state]


def register(participant: Participant) -> None:
    """Tell `participant` about every fork for as long as it lives. The latest to register is told first."""
    _participants[weakref.ref(participant, _participants.pop)] = None


@contextmanager
def postponed(timeout: float = -1) -> Iterator[None]:
    """Make forks wait until the block ends. Keep it short, and never leave it suspended in a generator.

    If a fork is under way, the block starts after it. With `timeout`, it waits no longer than that for it.
    """
    notice_unannounced_fork()
    state = _state
    thread = threading.get_ident()
    if thread in state.threads_in_blocks:
        state.threads_in_blocks.append(thread)  # a fork is already waiting for this thread, if there is one
    elif state.turnstile.acquire(timeout=timeout):
        try:
            state.threads_in_blocks.append(thread)
        finally:
            state.turnstile.release()
    else:
        raise UnavailableError("The store is held up, because this process is forking. Try again.")
    try:
        yield
    finally:
        state.threads_in_blocks.remove(thread)


def notice_unannounced_fork() -> None:
    """Set the child straight after a fork that ran no hooks, as uWSGI's does. Otherwise, do nothing."""
    if _state.pid == os.getpid():
        return
    with _recovery_lock:
        if _state.pid != os.getpid():
            _after_fork_in_child()


def keep_forever(inherited: object) -> None:
    """Stop an object from ever being finalized, even at exit, because that would disturb the parent."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


def _live_participants() -> Iterator[Participant]:
    for reference in reversed(_participants.copy()):
        participant = reference()
        if participant is not None:
            yield participant


def _before_fork() -> None:
    notice_unannounced_fork()
    _state.turnstile.acquire()
    this_thread = {threading.get_ident()}
    give_up_at = time.monotonic() + _MAX_FORK_DELAY_SECONDS
    while set(_state.threads_in_blocks) - this_thread and time.monotonic() < give_up_at:
        time.sleep(_POLL_SECONDS)
    if not _state.threads_in_blocks:
        for participant in _live_participants():
            participant.before_fork()


def _after_fork_in_parent() -> None:
    # It is not held if this module was imported during the fork, or if Ctrl-C ended the wait for it.
    with suppress(RuntimeError):
        _state.turnstile.release()


def _after_fork_in_child() -> None:
    global _state
    interrupted = bool(_state.threads_in_blocks)
    for participant in _live_participants():
        participant.after_fork_in_child(interrupted=interrupted)
    _state = _ProcessState()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
    )
