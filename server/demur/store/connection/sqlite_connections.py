"""Opening SQLite connections, and making sure that none is open at a fork.

SQLite keeps one record in each process of the locks that it holds on a file, and all of the process's
connections share it. A child inherits that record, but not the locks. So while an inherited connection is
open, even the child's new ones believe in locks that nobody holds. Another process can then delete the
write-ahead log that they write to, and what they commit is lost.

So every connection is closed before a fork, and both processes open new ones. If one was in use and could not
be closed, the child never touches it, and refuses to open others.
"""

import sqlite3
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from demur import forks

_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;  -- on macOS, a plain fsync stops at the drive's cache
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 67108864;
"""

_FORKED_IN_USE = (
    "this process was forked while SQLite was in use, so its writes could be lost. Start it again, or use "
    "multiprocessing's spawn method"
)


class _TrackedConnection(sqlite3.Connection):
    """A connection that really closes. SQLite keeps one open for as long as a cursor has rows left."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors: weakref.WeakSet[sqlite3.Cursor] = weakref.WeakSet()
        _open_connections.all.add(self)

    def cursor(self, *arguments: Any, **options: Any) -> Any:
        cursor = super().cursor(*arguments, **options)
        self._cursors.add(cursor)
        return cursor

    def rollback(self) -> None:
        """End the transaction, and any unfinished read, which would show the next user an old moment."""
        self._close_cursors()
        super().rollback()

    def close(self) -> None:
        self._close_cursors()
        super().close()
        _open_connections.all.discard(self)

    def _close_cursors(self) -> None:
        while self._cursors:
            with suppress(KeyError):  # the last one has just been collected
                self._cursors.pop().close()


class _InheritedConnection(_TrackedConnection):
    """What a connection becomes in a child that inherited it in use.

    Even a rollback would change the index of the write-ahead log, which is in memory shared with the parent.
    """

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise sqlite3.OperationalError(_FORKED_IN_USE)

    cursor = execute = commit = _refuse

    def rollback(self) -> None:
        pass

    def close(self) -> None:
        pass


class _OpenConnections:
    """Every open connection of this process, to any file and through any `Database`."""

    def __init__(self) -> None:
        self.all: set[_TrackedConnection] = set()
        self.inherited_in_use = False
        self.creation_lock = threading.Lock()

    def before_fork(self) -> None:
        for connection in list(self.all):
            connection.close()

    def after_fork_in_child(self, *, interrupted: bool) -> None:
        self.creation_lock = threading.Lock()
        if interrupted and self.all:
            self.inherited_in_use = True
            for connection in self.all:
                connection.__class__ = _InheritedConnection
                forks.keep_forever(connection)
        else:
            # There are some only after a fork that ran no hooks. They are idle, so closing them is safe.
            for connection in list(self.all):
                connection.close()


_open_connections = _OpenConnections()
forks.register(_open_connections)


def open_connection(path: Path, busy_seconds: float) -> sqlite3.Connection:
    """Open a connection with the store's settings. Open, use and close it only within `forks.postponed`.

    If the file is locked, this fails at once. Later statements wait for a lock for `busy_seconds`.
    """
    if _open_connections.inherited_in_use:
        raise sqlite3.OperationalError(_FORKED_IN_USE)
    _create_private_file(path)
    connection = sqlite3.connect(
        path, timeout=0, isolation_level=None, check_same_thread=False, factory=_TrackedConnection
    )
    try:
        connection.executescript(_PRAGMAS)
        connection.execute(f"PRAGMA busy_timeout = {int(busy_seconds * 1_000)}").fetchall()
    except BaseException:
        connection.close()
        raise
    return connection


def _create_private_file(path: Path) -> None:
    """Make the file for its owner alone, if it is absent. It holds people's data and the ticket secret."""
    # Closing a file drops all of a process's locks on it, so no other thread may connect meanwhile.
    # If the file cannot be made, SQLite reports why.
    with _open_connections.creation_lock, suppress(OSError):
        path.touch(0o600, exist_ok=False)
