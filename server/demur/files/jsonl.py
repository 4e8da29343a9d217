"""Reading JSON Lines, with errors that name the file and the line."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import InputError, MalformedError
from demur.domain.jsontext import Json
from demur.files.byte_order import marked_encoding

BLANK = " \t\r\n\ufeff"  # files joined end to end keep their byte-order marks

_SLIPS = (
    (("<<<<<<<", "=======", ">>>>>>>"), "This is a git conflict. Keep both sides, and delete the markers."),
    (("//", "/*", "#"), "JSON has no comments. Delete this one."),
    (("```",), "This is a Markdown fence. Delete it."),
    (("'", "{'", "True", "False", "None"), "This is Python's notation. Write it with json.dumps."),
    (("]", "}"), "Delete the comma or bracket that is one too many."),
)


@contextmanager
def located(path: Path, number: int) -> Iterator[None]:
    """Put the place in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}", errors=error.errors) from None


def read_lines(path: Path) -> Iterator[str]:
    """Every line as it stands, with its ending. Takes UTF-8, or UTF-16 as Windows shells write it.

    A byte that is not UTF-8 becomes a lone surrogate, so that `parse_line` can name its line.
    """
    try:
        with path.open("rb") as raw:
            encoding = (marked_encoding(raw.peek(32)) or "utf-8").removesuffix("-sig")
            errors = "surrogateescape" if encoding == "utf-8" else "strict"
            with io.TextIOWrapper(raw, encoding, errors, newline="") as text:
                yield from text
    except UnicodeError:
        raise InputError(
            f"{path} starts as {encoding.upper()} but does not go on so. Save it as UTF-8."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def parse_line(text: str) -> Json:
    text = text.strip(BLANK)
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise MalformedError("This is not UTF-8. Save the file as UTF-8.") from None
    try:
        return jsontext.loads(text)
    except MalformedError as error:
        advice = explain_slip(text) or "Each line holds one whole JSON object."
        raise MalformedError(f"{error} {advice}") from None


def explain_slip(text: str) -> str | None:
    """What to do about text that stands where JSON should, if it is a common slip."""
    return next((advice for starts, advice in _SLIPS if text.startswith(starts)), None)


def read_json_lines(path: Path) -> Iterator[tuple[int, Json]]:
    """Each line that is not blank, with its number."""
    for number, text in enumerate(read_lines(path), 1):
        if text.strip(BLANK):
            with located(path, number):
                value = parse_line(text)
            yield number, value
