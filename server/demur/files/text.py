"""Turns the bytes of a file into text. This is the only place in Demur that chooses an encoding.

The standard library tells UTF-8, UTF-16 and UTF-32 apart by a file's first bytes. For a file that a person
saved in none of them, charset-normalizer says whether it is Windows-1252. It is not asked about other files,
since it takes some valid UTF-8 for Windows-1252. Decoding is always strict, and memory does not grow.
"""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

from demur.domain.errors import InputError
from demur.files.unpacking import HEAD_BYTES, open_bytes, read_head

WINDOWS_1252 = "cp1252"

_BLOCK_BYTES = 64 * 1024
_SAMPLE_LINES = 20
_NON_ASCII = re.compile(rb"[\x80-\xff]+")
_MIN_WORD_LETTERS = 4  # different ones
# How UTF-8 starts an accented letter, a quote or dash, an emoji, and a byte-order mark.
_UTF8_SEQUENCE = re.compile(rb"\xc3[\x80-\xbf]|\xe2[\x80\x82\x84]|\xf0\x9f|\xef\xbb\xbf")


class UndecodableError(InputError):
    """A file is not in an encoding that Demur can be sure of."""


@contextmanager
def open_unicode(path: Path) -> Iterator[TextIO]:
    """Open one of Demur's own files, such as a case file, to be read once from start to end.

    It may be UTF-8, UTF-16 or UTF-32, and may be a pipe. Line endings and a UTF-8 byte-order mark are left
    in the text. A byte that is not UTF-8 becomes a lone surrogate, so that the caller can name its line.
    """
    with path.open("rb") as raw:
        encoding = _unicode_form(raw.peek(HEAD_BYTES))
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

    if _first_bad_line(raw, WINDOWS_1252) or any(map(_UTF8_SEQUENCE.search, _non_ascii_lines(raw))):
        return False
    sample = b"".join(islice(_non_ascii_lines(raw), _SAMPLE_LINES))
    # A lone accent, or a sign that is repeated, fits any encoding. Only whole words can show another.
    words = [word for word in _NON_ASCII.findall(sample) if len(set(word)) >= _MIN_WORD_LETTERS]
    return bool(charset_normalizer.from_bytes(b" ".join(words), cp_isolation=[WINDOWS_1252]))


def _non_ascii_lines(raw: IO[bytes]) -> Iterator[bytes]:
    raw.seek(0)
    while line := raw.readline(_BLOCK_BYTES):
        if not line.isascii():
            yield line
