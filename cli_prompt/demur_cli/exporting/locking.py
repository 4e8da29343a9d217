"""One writer at a time for a file. The system releases the lock when its process ends, however it ends."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def locked(path: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold the lock on `path`. `waiting` is called once if another process has it."""
    # The lock is on a file beside `path`, since `path` itself is replaced while the lock is held.
    path = path.resolve()
    mark = path.with_name(f".{path.name}.lock")
    while True:
        with mark.open("ab") as file:
            if not _take(file):
                waiting()
                waiting = lambda: None  # noqa: E731
                while not _take(file):
                    time.sleep(0.05)
            # The last holder removed its file on leaving, and a lock on that one excludes nobody.
            if _is_at(file, mark):
                try:
                    yield
                finally:
                    with suppress(OSError):
                        mark.unlink()
                return


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _take(file: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
