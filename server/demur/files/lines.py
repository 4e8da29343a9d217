"""Reading JSON Lines, with errors that name the file and the line."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json


@contextmanager
def located(path: Path, number: int) -> Iterator[None]:
    """Put the place in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}", errors=error.errors) from None


def read_json_lines(path: Path) -> Iterator[tuple[int, Json]]:
    """Each line that is not blank, with its number. Takes UTF-8, or UTF-16 as Windows shells write it."""
    try:
        with path.open("rb") as raw:
            wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            lines = io.TextIOWrapper(raw, "utf-16") if wide else raw
            with lines:
                for number, text in enumerate(lines, 1):
                    if text.strip():
                        with located(path, number):
                            value = jsontext.loads(text.rstrip())
                        yield number, value
    except UnicodeError:
        raise InputError(f"{path} starts as UTF-16 but does not go on so. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
