"""Replacing a file so that a crash leaves the old one or the new one, never half of either."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` when the block ends without an error."""
    path = path.resolve()  # write through a symbolic link, not over it
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
                _copy_owner(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def _copy_owner(path: Path, draft: Path) -> None:
    """A job that runs as root must not take a file away from its owner. Others may not give files away."""
    if hasattr(os, "chown"):
        old = path.stat()
        with suppress(OSError):
            os.chown(draft, old.st_uid, old.st_gid)


def remove_drafts(path: Path) -> None:
    """Remove what killed writers of `path` left behind. Only for a caller that excludes live ones."""
    path = path.resolve()
    name = re.compile(rf"\.{re.escape(path.name)}\.[0-9a-f]{{8}}\.tmp")
    for entry in path.parent.iterdir():
        if name.fullmatch(entry.name):
            entry.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Make a rename durable. Windows cannot open a folder, and needs no such step."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
