"""Turns the bytes of a file into text. This is the only place in Demur that chooses an encoding.

The standard library tells UTF-8, UTF-16 and UTF-32 apart by a file's first bytes. For a file that a person
saved in none of them, charset-normalizer says whether it is Windows-1252. Decoding is always strict, and
works a block at a time, so that memory does not grow with the file.
"""

import codecs
import gzip
import io
import json
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TextIO

from demur.domain.errors import InputError

WINDOWS_1252 = "cp1252"

_HEAD_BYTES = 32
_BLOCK_BYTES = 256 * 1024
_SAMPLE_BYTES = 2048
_NON_ASCII_IN_CONTEXT = re.compile(rb"[\0-\x7f]{0,16}[\x80-\xff]+[\0-\x7f]{0,16}")
_GZIP_SIGNATURE = b"\x1f\x8b"
# The library's default of 0.2 refuses real Finnish and Portuguese, and 1.0 accepts Russian.
_MAX_MESS = 0.5
# What Latin letters and punctuation in UTF-8 turn into when they are read as Windows-1252.
_GARBLED_UTF8 = re.compile("Ã[^\0-\x7fÀ-ÿ]|â[€‚„]|ï»¿")


class UndecodableError(InputError):
    """A file is not in an encoding that Demur can be sure of."""


@contextmanager
def open_unicode(path: Path) -> Iterator[TextIO]:
    """Open one of Demur's own files, such as a case file, to be read once from start to end.

    It may be UTF-8, UTF-16 or UTF-32, and may be a pipe. Line endings and a UTF-8 byte-order mark are left
    in the text. A byte that is not UTF-8 becomes a lone surrogate, so that the caller can name its line.
    """
    with path.open("rb") as raw:
        encoding = _unicode_form(raw.peek(_HEAD_BYTES))
        errors = "surrogateescape" if encoding == "utf-8" else "strict"
        with io.TextIOWrapper(raw, encoding, errors, newline="") as text:
            try:
                yield text
            except UnicodeDecodeError:
                raise UndecodableError(
                    f"{path} starts as {encoding.upper()} but does not go on so. Save it as UTF-8."
                ) from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a file that a person wrote, such as a rule. `open_bytes` and `decode` say what it may be."""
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
    head = raw.read(_HEAD_BYTES)
    raw.seek(0)
    return head


def decode(raw: IO[bytes], path: Path, encoding: str | None = None) -> TextIO:
    """Return a seekable file as text, after checking that all of it decodes. `path` is for the error.

    Without `encoding`, the file may be UTF-8, UTF-16, UTF-32 or Windows-1252, and the result's `encoding`
    says which. A byte-order mark is dropped, and line endings are untouched.
    """
    chosen = encoding or _unicode_form(read_head(raw))
    bad_line = _first_bad_line(raw, chosen)
    if bad_line and not encoding and chosen == "utf-8" and _is_windows_1252(raw):
        chosen = WINDOWS_1252
    elif bad_line:
        raise UndecodableError(
            f"{path}, line {bad_line}: this is not {chosen.upper()}. "
            "The file has another encoding, or a mix of two. Save it as UTF-8."
        )
    raw.seek(0)
    return io.TextIOWrapper(raw, "utf-8-sig" if chosen == "utf-8" else chosen, newline="")


def _unicode_form(head: bytes) -> str:
    return json.detect_encoding(head).removesuffix("-sig")


def _first_bad_line(raw: IO[bytes], encoding: str) -> int | None:
    """Return the number of the first line that does not decode, or None if all of them do."""
    raw.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        while block := raw.read(_BLOCK_BYTES):
            line += decoder.decode(block).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object.count(b"\n", 0, error.start)
    except UnicodeError:  # UTF-16 was named, and the file has no byte-order mark
        return line
    return None


def _is_windows_1252(raw: IO[bytes]) -> bool:
    """Say whether all of a file reads as Western text in Windows-1252, with no UTF-8 mixed in."""
    import charset_normalizer  # slow to import, and few files need it

    if _first_bad_line(raw, WINDOWS_1252):
        return False
    raw.seek(0)
    sample = b""  # only the parts that are not ASCII, since the rest fits any encoding
    while line := raw.readline(_SAMPLE_BYTES):
        if line.isascii():
            continue
        if _GARBLED_UTF8.search(line.decode(WINDOWS_1252)):
            return False
        if len(sample) < _SAMPLE_BYTES:
            sample += b"".join(_NON_ASCII_IN_CONTEXT.findall(line))
    return bool(charset_normalizer.from_bytes(sample, cp_isolation=[WINDOWS_1252], threshold=_MAX_MESS))


@contextmanager
def _temporary_copy(source: IO[bytes] | gzip.GzipFile) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy)
        yield copy
