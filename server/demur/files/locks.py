"""Locks between processes. The system releases a lock when its process ends, however it ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def hold_lock(lock_file: Path, on_busy: Callable[[], None] | None = None) -> Iterator[None]:
    """Hold the lock that `lock_file` stands for, and leave no such file behind.

    If another process has the lock, `on_busy` is called once before waiting. It may raise to give up.
    """
    import filelock  # slow to import, and most commands lock nothing

    lock = filelock.FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        if not lock_file.exists():
            lock_file.touch()  # raises if it cannot be made, where filelock would try again for ever
        if on_busy:
            on_busy()
        lock.acquire()
    try:
        yield
    finally:
        # On Unix, filelock leaves its file. Deleting it before the release is safe, because a process that
        # then locks the deleted file notices and tries again. On Windows, filelock deletes the file itself.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()
