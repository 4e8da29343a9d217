"""Reading JSON Lines, with errors that name the file and the line."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import InputError, MalformedError
from demur.domain.jsontext import Json
from demur.files.text import open_unicode

# What may surround a line. A byte-order mark can begin any line, in files that were joined end to end.
BLANK = " \t\r\n\ufeff"

# Advice for text that is not JSON, by how the text starts.
_ADVICE_BY_START = {
    ("<<<<<<<", "=======", ">>>>>>>"): "This is a git conflict. Keep both sides, and delete the markers.",
    ("//", "/*", "#"): "JSON has no comments. Delete this one.",
    ("```",): "This is a Markdown fence. Delete it.",
    ("'", "{'", "True", "False", "None"): "This is Python's notation. Write it with json.dumps.",
    ("]", "}"): "Delete the comma or bracket that is one too many.",
}


def read_json_lines(path: Path) -> Iterator[tuple[int, Json]]:
    """Yield the number and the value of each line that is not blank."""
    for number, text in enumerate(read_lines(path), 1):
        if text.strip(BLANK):
            with located(path, number):
                value = parse_line(text)
            yield number, value


def read_lines(path: Path) -> Iterator[str]:
    """Yield every line as it stands, with its ending. A byte that is not UTF-8 becomes a surrogate."""
    try:
        with open_unicode(path) as text:
            yield from text
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def parse_line(text: str) -> Json:
    """Parse one line from `read_lines`. Raise MalformedError, with advice, if it is not JSON."""
    text = text.strip(BLANK)
    if not text.isascii():
        try:
            text.encode()  # this fails on the lone surrogate that stands for a bad byte
        except UnicodeEncodeError:
            raise MalformedError("This is not UTF-8. Save the file as UTF-8.") from None
    try:
        return jsontext.loads(text)
    except MalformedError as error:
        advice = explain_slip(text) or "Each line holds one whole JSON object."
        raise MalformedError(f"{error} {advice}") from None


def explain_slip(text: str) -> str | None:
    """Say what to do about text that stands where JSON should, if it is a common mistake."""
    for starts, advice in _ADVICE_BY_START.items():
        if text.startswith(starts):
            return advice
    return None


@contextmanager
def located(path: Path, line_number: int) -> Iterator[None]:
    """Put the file and the line in front of the message of any InputError that is raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {line_number}: {error}", errors=error.errors) from None


class SharedValues:
    """A pool of JSON values. Nobody may change a value that came from it, as others hold it too.

    Every case repeats the whole input of its decision. Without sharing, 200 cases on one large input would
    take 200 times its memory.
    """

    def __init__(self) -> None:
        self._by_digest: dict[bytes, Json] = {}

    def share(self, value: Json) -> Json:
        """Return the first value seen that is exactly like this one, which must be valid JSON.

        Values are compared as JSON text, because `==` ignores the order of keys and takes 1 for 1.0.
        """
        digest = hashlib.sha256(jsontext.encode(value)).digest()
        return self._by_digest.setdefault(digest, value)
