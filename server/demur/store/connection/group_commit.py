"""Group commit: small writes that wait for SQLite at the same time share one transaction and one sync.

Each thread puts its write in a queue, and waits for its turn to lead. A leader begins a transaction, runs the
queued writes, and commits. So most threads find, when their turn comes, that their write is already done.
Nobody returns before the commit.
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
_POLL_SECONDS = 0.001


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
        self._turn_to_lead = threading.Lock()

    def run(self, function: Callable[[Connection], Result], database: Database) -> Result:
        """Have `function` run in a write transaction, and return its result once that is committed."""
        write = _QueuedWrite(function)
        self._queue.append(write)
        try:
            with deadline.within(deadline.seconds_left(WAIT_SECONDS)):
                self._finish(write, database)
        except BaseException:
            self._withdraw(write)
            raise
        if write.error is not None:
            raise write.error
        result: Result = write.result
        return result

    def _finish(self, write: _QueuedWrite, database: Database) -> None:
        """Return once this thread or another has done a queued write."""
        has_turn = self._turn_to_lead.acquire(timeout=deadline.seconds_left(WAIT_SECONDS))
        if not has_turn:
            self._give_up(write, database)
            return
        try:
            while not write.is_done:
                self._commit_some(database)
        finally:
            self._turn_to_lead.release()

    def _give_up(self, write: _QueuedWrite, database: Database) -> None:
        """Raise UnavailableError for a write that is still queued, or wait for one that a leader has taken.

        A write that was taken may be committed, so its caller must hear how it ends.
        """
        if self._withdraw(write):
            raise database.outage("database is locked")
        while not write.is_done:
            time.sleep(_POLL_SECONDS)

    def _withdraw(self, write: _QueuedWrite) -> bool:
        """Take a write out of the queue, and return whether it was still there."""
        try:
            self._queue.remove(write)
        except ValueError:
            return False
        return True

    def _take_next(self) -> _QueuedWrite | None:
        try:
            return self._queue.popleft()
        except IndexError:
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
