"""Writing a file so that a crash leaves the old one or the new one, never half of either.

The new content goes into a hidden draft, which is then renamed over the file. A draft may hold text that is
later erased, so it must not outlive its writer:

- An exception removes it. The `demur` command turns Ctrl-C and SIGTERM into exceptions.
- After SIGKILL or a power cut, the next writer of the same file removes it. A writer holds a lock for as
  long as its draft exists, which is how a live draft is told from an abandoned one.
"""

import errno
import glob
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file to write, which takes the place of `path` when the block ends without an error."""
    if path.exists() and not path.is_file() and not path.is_dir():
        # The rename would put a file in the place of the device or pipe.
        raise OSError(errno.EINVAL, "It is a device or a pipe, and only a file can be written", str(path))
    target = path.resolve()  # write through a symbolic link, not over it
    prefix = draft_prefix(target)
    try:
        with _draft_path(target.parent, prefix) as draft:
            with draft.open("xb") as file:
                _copy_permissions(target, draft)
                yield file
                file.flush()
                sync(file.fileno())
            draft.replace(target)
    except OSError as error:
        failed_on = Path(str(error.filename))
        if failed_on == target.parent or failed_on.name.startswith(prefix):
            raise _naming(path, error) from None
        raise
    sync_folder(target.parent)


@contextmanager
def draft_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """Make a private folder in `parent`, for a draft that is several files. It goes when the block ends."""
    with _draft_path(parent, prefix) as folder:
        folder.mkdir(mode=0o700)
        yield folder


def publish(draft: Path, path: Path) -> None:
    """Put a finished, closed file from a draft folder in the place of `path`, durably."""
    try:
        with draft.open("rb+") as file:
            sync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise _naming(path, error) from None
    sync_folder(path.parent)


@contextmanager
def hold_lock(lock_file: Path, on_busy: Callable[[], None] | None = None) -> Iterator[None]:
    """Hold the lock that `lock_file` stands for, and leave no such file behind. It ends with its process.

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


def draft_prefix(path: Path) -> str:
    """Return how the names of the drafts of `path` begin."""
    return f".{path.name}."


def sweep_drafts(parent: Path, prefix: str) -> None:
    """Remove the drafts in `parent` that killed processes left. A live process's draft is left alone."""

    def give_up() -> None:
        raise BlockingIOError

    for entry in parent.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}.tmp*"):
        draft = str(entry).removesuffix(".lock")
        # A draft that is in use, or that belongs to another user, raises OSError.
        with suppress(OSError), hold_lock(Path(f"{draft}.lock"), on_busy=give_up):
            _remove(Path(draft))


def sweep_drafts_of(path: Path) -> None:
    """Remove the abandoned drafts of one file. It is for a writer that may end up writing nothing."""
    target = path.resolve()
    sweep_drafts(target.parent, draft_prefix(target))


def sync(descriptor: int) -> None:
    """Wait until what was written to an open file is on the disk. Flush a buffered file first."""
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Some network file systems support nothing more.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a rename or a new file in `folder` durable. Windows cannot open a folder, and need not."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _draft_path(parent: Path, prefix: str) -> Iterator[Path]:
    """Sweep old drafts, and reserve a path for a new one. Whatever is there goes when the block ends."""
    parent.stat()  # this raises if the folder is missing, where the lock would make it
    sweep_drafts(parent, prefix)
    draft = parent / f"{prefix}{secrets.token_hex(4)}.tmp"
    with hold_lock(Path(f"{draft}.lock")):
        try:
            yield draft
        finally:
            _remove(draft)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft)
    else:
        draft.unlink(missing_ok=True)


def _copy_permissions(path: Path, draft: Path) -> None:
    """Give the draft the file's mode and owner, so that a job run as root does not take the file over."""
    with suppress(OSError):  # the file may be new, and only root may give a file away
        shutil.copymode(path, draft)
        if hasattr(os, "chown"):
            os.chown(draft, path.stat().st_uid, path.stat().st_gid)


def _naming(path: Path, error: OSError) -> OSError:
    """Return the same error about `path`. The user has never heard of the draft."""
    return OSError(error.errno, error.strerror, str(path))
