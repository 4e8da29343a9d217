"""Opening a log as text, however it was saved."""

import codecs
import gzip
import io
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
from demur.files.byte_order import marked_encoding

_BLOCK = 1 << 18
_NOT_TEXT = {
    b"PK\x03\x04": "a spreadsheet workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet workbook",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3\0": "a SQLite database",
}
# Accented Latin letters and typographic punctuation, as UTF-8 spells them.
_SURELY_UTF8 = re.compile(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]")
_HIGH_RUNS = re.compile(rb"[\x80-\xff]+")
# Rare in Western text, but the first byte of every Japanese kana in Shift JIS.
_KANA_LEADS = re.compile(rb"[\x81-\x83]")


@contextmanager
def open_text(path: Path, encoding: str | None, notes: list[str]) -> Iterator[TextIO]:
    """The file as text that can be read more than once. `-` is the standard input."""
    with ExitStack() as stack:
        raw: IO[bytes] = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        if not raw.seekable():
            raw = _copy(raw, stack)
        if _head(raw).startswith(b"\x1f\x8b"):
            try:
                raw = _copy(gzip.GzipFile(fileobj=raw, mode="rb"), stack)  # type: ignore[arg-type]
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise InputError(f"{path} is a damaged or unfinished gzip file. Fetch it again.") from None
        chosen = _choose(raw, path, encoding, notes)
        raw.seek(0)
        yield stack.enter_context(io.TextIOWrapper(raw, chosen, newline=""))


def _copy(source: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(source, copy)
    return copy


def _head(raw: IO[bytes]) -> bytes:
    raw.seek(0)
    head = raw.read(512)
    raw.seek(0)
    return head


def _choose(raw: IO[bytes], path: Path, given: str | None, notes: list[str]) -> str:
    head = _head(raw)
    for signature, kind in _NOT_TEXT.items():
        if head.startswith(signature):
            raise InputError(f"{path} is {kind}. Save it as CSV or JSON Lines, and import that.")
    stated = _known(given) if given else marked_encoding(head)
    line = _first_bad_line(raw, stated or "utf-8")
    if line is None:
        return stated or "utf-8"
    if stated:
        raise InputError(
            f"{path}, line {line}: this is not {stated.removesuffix('-sig').upper()}. "
            "Save the file as UTF-8, or name its encoding with --encoding."
        )
    if _first_bad_line(raw, "cp1252") is None and _looks_western(raw):
        notes.append(f"{path} is not UTF-8, so it was read as Windows-1252. --encoding names another.")
        return "cp1252"
    raise InputError(
        f"{path}, line {line}: this is not UTF-8, and the file does not read as Windows-1252 either: it has "
        "another encoding, or a mix of two. Save it as UTF-8, or name it, as in --encoding cp1251."
    )


def _known(name: str) -> str:
    try:
        "a".encode(name)  # also refuses the codecs that are not for text, such as base64
    except (LookupError, ValueError):
        raise InputError(f"--encoding {name} is unknown. Try utf-8, cp1252, cp1251 or shift_jis.") from None
    name = codecs.lookup(name).name
    return "utf-8-sig" if name == "utf-8" else name


def _first_bad_line(raw: IO[bytes], encoding: str) -> int | None:
    raw.seek(0)
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        while block := raw.read(_BLOCK):
            line += decoder.decode(block).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object.count(b"\n", 0, error.start)
    except UnicodeError:
        return line
    return None


def _looks_western(raw: IO[bytes]) -> bool:
    """Almost any bytes decode as Windows-1252. In Western text, accented letters stand among plain ones."""
    raw.seek(0)
    high = foreign = 0
    while block := raw.read(_BLOCK):
        if _SURELY_UTF8.search(block) or any(map(_is_accented_utf8, block.splitlines()[1:-1])):
            return False
        runs = [len(run) for run in _HIGH_RUNS.findall(block)]
        high += sum(runs)
        foreign += sum(run for run in runs if run > 3) + 2 * len(_KANA_LEADS.findall(block))
    return foreign * 2 <= high


def _is_accented_utf8(line: bytes) -> bool:
    text = line.decode("utf-8", "replace")
    # One pair can be chance: a capital É before a closing quote is valid UTF-8.
    return len(line) - len(text) > 1 and "\ufffd" not in text
