"""Group commit: small writes that wait for SQLite at the same time share one transaction and one sync.

Each thread puts its write in a queue. Whichever finds nobody leading becomes the leader: it begins a
transaction, runs the queued writes, and commits. The others sleep until theirs is committed, or until the
leader has finished and one of them can lead. Nobody returns before the commit.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from demur import deadline
from demur.domain.errors import InputError, UnavailableError
from demur.store.connection.database import WAIT_SECONDS, Database, Result

# A transaction takes no more writes once it has reached either of these.
_MAX_WRITES = 32
_MAX_SECONDS = 0.1


@dataclass(eq=False)
class _QueuedWrite:
    function: Callable[[Connection], Any]
    result: Any = None
    error: BaseException | None = None
    is_done: bool = False


class GroupCommit:
    """The queue of one process's small writes to one file."""

    def __init__(self) -> None:
        self._queue: deque[_QueuedWrite] = deque()
        self._changed = threading.Condition()  # guards the queue and `_has_leader`
        self._has_leader = False

    def run(self, function: Callable[[Connection], Result], database: Database) -> Result:
        """Have `function` run in a write transaction, and return its result once that is committed."""
        write = _QueuedWrite(function)
        give_up_at = time.monotonic() + deadline.seconds_left(WAIT_SECONDS)
        with self._changed:
            self._queue.append(write)
        try:
            while self._wait_to_lead(write, give_up_at, database):
                try:
                    with deadline.within(give_up_at - time.monotonic()):
                        self._commit_some(database)
                finally:
                    self._stop_leading()
        except BaseException:
            self._withdraw(write)
            raise
        if write.error is not None:
            raise write.error
        result: Result = write.result
        return result

    def _wait_to_lead(self, write: _QueuedWrite, give_up_at: float, database: Database) -> bool:
        """Return True once this thread is the leader, or False once another has finished its write."""

        def can_go_on() -> bool:
            return write.is_done or not self._has_leader

        with self._changed:
            if not self._changed.wait_for(can_go_on, timeout=give_up_at - time.monotonic()):
                if self._withdraw(write):
                    raise database.outage("database is locked")
                # The leader is already running it, so the caller must hear how that ends.
                self._changed.wait_for(can_go_on)
            if write.is_done:
                return False
            self._has_leader = True
            return True

    def _stop_leading(self) -> None:
        with self._changed:
            self._has_leader = False
            self._changed.notify_all()

    def _withdraw(self, write: _QueuedWrite) -> bool:
        """Take a write out of the queue, and return whether it was still there."""
        with self._changed:
            if write not in self._queue:
                return False
            self._queue.remove(write)
            return True

    def _take_next(self) -> _QueuedWrite | None:
        with self._changed:
            if self._queue:
                return self._queue.popleft()
            return None

    def _commit_some(self, database: Database) -> None:
        """Run the first writes of the queue in one transaction, and mark them as done."""
        taken: list[_QueuedWrite] = []
        try:
            with database.write() as connection:
                stop_at = time.monotonic() + _MAX_SECONDS
                for write in iter(self._take_next, None):
                    taken.append(write)
                    _attempt(write, connection)
                    if len(taken) >= _MAX_WRITES or time.monotonic() >= stop_at:
                        break
        except BaseException as error:
            _fail_all(taken, error)
            # If no transaction began, only the leader gives up. The others have deadlines of their own.
            if not taken or not isinstance(error, Exception):
                raise
            taken[-1].error = error
        finally:
            for write in taken:
                write.is_done = True


def _attempt(write: _QueuedWrite, connection: Connection) -> None:
    """Run one write. A refusal that changed nothing lets the others stand; other errors undo them all."""
    driver: Any = connection.connection.dbapi_connection
    changes_before = driver.total_changes
    try:
        write.result = write.function(connection)
    except InputError as error:
        if driver.total_changes != changes_before:
            raise
        write.error = error


def _fail_all(writes: list[_QueuedWrite], cause: BaseException) -> None:
    message = "A write beside this one failed. Try again."
    if isinstance(cause, UnavailableError):
        message = str(cause)
    for write in writes:
        write.error = UnavailableError(message)
