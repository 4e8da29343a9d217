"""Opens a file that a person names, which may be gzipped or a pipe, as bytes that can be read again."""

import gzip
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from demur.domain.errors import InputError

HEAD_BYTES = 32
_GZIP_SIGNATURE = b"\x1f\x8b"


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file so that it can be read more than once, and unpack gzip. `-` is the standard input."""
    with ExitStack() as stack:
        raw: IO[bytes] = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        if not raw.seekable():
            raw = stack.enter_context(_temporary_copy(raw))
        if read_head(raw).startswith(_GZIP_SIGNATURE):
            try:
                raw = stack.enter_context(_temporary_copy(gzip.GzipFile(fileobj=raw, mode="rb")))
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise InputError(f"{path} is a damaged or unfinished gzip file. Fetch it again.") from None
        yield raw


def read_head(raw: IO[bytes]) -> bytes:
    """Return the first bytes of a file, and rewind it."""
    raw.seek(0)
    head = raw.read(HEAD_BYTES)
    raw.seek(0)
    return head


@contextmanager
def _temporary_copy(source: IO[bytes] | gzip.GzipFile) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy)
        yield copy
