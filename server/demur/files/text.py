"""Opens files, and turns their bytes into text. This is the only place in Demur that chooses an encoding."""

import gzip
import io
import json
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TextIO

from demur.domain.errors import InputError
from demur.domain.jsontext import quote

HEAD_BYTES = 32  # enough to tell a file's format

_GZIP_SIGNATURE = b"\x1f\x8b"
_BLOCK_BYTES = 64 * 1024
# Unicode, and Windows' encoding for each script. A second Latin one would be mistaken for the Western one.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030"),
)


@contextmanager
def open_unicode(path: Path) -> Iterator[TextIO]:
    """Open one of Demur's own files, such as a case file, to be read once from start to end.

    It may be UTF-8, UTF-16 or UTF-32, and may be a pipe. Line endings and a UTF-8 byte-order mark are left
    in the text. A byte that is not UTF-8 becomes a lone surrogate, so that the caller can name its line.
    """
    with path.open("rb") as raw:
        encoding = json.detect_encoding(raw.peek(HEAD_BYTES)).removesuffix("-sig")
        errors = "surrogateescape" if encoding == "utf-8" else "strict"
        with io.TextIOWrapper(raw, encoding, errors, newline="") as text:
            try:
                yield text
            except UnicodeDecodeError:
                raise InputError(
                    f"{path} starts as {encoding.upper()} but does not go on so. Save it as UTF-8."
                ) from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a file that a person wrote, such as a rule, in whatever encoding it has."""
    with open_bytes(path) as raw, decode(raw, path) as text:
        yield text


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


def decode(raw: IO[bytes], path: Path, encoding: str | None = None) -> TextIO:
    """Return a seekable file as text, after checking that all of it decodes. `path` is for the error.

    Without `encoding`, chardet chooses one, and the result's `encoding` says which. A byte-order mark is
    dropped, and line endings are untouched.
    """
    import chardet  # slow to import, and most commands read no such file

    encoding = encoding or chardet.detect(_sample(raw), include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    raw.seek(0)
    text = io.TextIOWrapper(raw, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")
    try:
        while text.read(_BLOCK_BYTES):
            pass
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding.upper()}{_bad_place(error)}. "
            "It has another encoding, or a mix of two. Save it as UTF-8."
        ) from None
    text.seek(0)
    return text


def _sample(raw: IO[bytes]) -> bytes:
    """Return the first part of a file that is more than plain ASCII, which reads the same in any encoding."""
    raw.seek(0)
    while block := raw.read(_BLOCK_BYTES):
        if not block.isascii() or b"\0" in block:
            return block + raw.read(4 * _BLOCK_BYTES)
    return b""


def _bad_place(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    nearby = error.object[max(error.start - 20, 0) : error.end + 20]
    return f" near {quote(nearby.decode(error.encoding, 'replace'))}"


@contextmanager
def _temporary_copy(source: IO[bytes] | gzip.GzipFile) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy)
        yield copy
