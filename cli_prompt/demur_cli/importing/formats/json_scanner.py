"""Walks through a JSON file a value at a time, so that it needs only the memory of its largest row.

The standard parser reads each value. This module reads just the brackets and commas around them. The
streaming library ijson would break law 5: it drops repeated keys, and alters some numbers and strings.
"""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, ObjectWithRepeatedKey, quote
from demur.files.jsonl import BLANK, explain_slip
from demur_cli.importing.rows import Row, too_long

_BLOCK_CHARS = 256 * 1024
# A parser that stops this near the end of the buffer may have met half of a number or of a word like `false`.
_LONGEST_TOKEN = 16
_QUOTED_CHARS = 20  # of the text at which JSON goes wrong
_MAX_SKIP_DEPTH = 10


class _Parsed(NamedTuple):
    """A value, and the position of its end in the buffer."""

    value: Json
    end: int


def _object_keeping_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    plain = dict(pairs)
    if len(plain) == len(pairs):
        return plain
    return ObjectWithRepeatedKey(pairs)


_DECODER = json.JSONDecoder(object_pairs_hook=_object_keeping_repeats)


class JsonScanner:
    """A position in a JSON file, which starts at the file's beginning and only moves forward."""

    def __init__(self, text: TextIO, path: Path) -> None:
        text.seek(0)
        self._text = text
        self._path = path
        self._max_row_chars = limits.row_chars()
        self._buffer = ""
        self._position = 0  # in the buffer
        self._line = 1
        self._file_has_ended = False

    def peek(self) -> str:
        """Skip white space and return the next character, or "" at the end of the file."""
        while True:
            if self._position == len(self._buffer):
                self._read_more()
                if self._file_has_ended:
                    return ""
            character = self._buffer[self._position]
            if character not in BLANK:
                return character
            if character == "\n":
                self._line += 1
            self._position += 1

    def read_value(self, key: str | None = None) -> Row:
        """Read the next value whole, as a row with this key."""
        self.peek()
        parsed = self._parse_value(self._max_row_chars)
        if parsed is None:
            raise self._error(too_long("row"))
        row = Row(self._line, parsed.value, key)
        self._move_to(parsed.end)
        return row

    def array_elements(self) -> Iterator[Row]:
        """Read the array that comes next, an element at a time."""
        for _ in self._each_entry("[", "]"):
            yield self.read_value()

    def object_keys(self) -> Iterator[str]:
        """Read the object that comes next, a key at a time. The caller must read each key's value."""
        for _ in self._each_entry("{", "}"):
            if self.peek() != '"':
                raise self._unexpected('"')
            key = self.read_value().fields
            self._take(":")
            yield key

    def keys_or_indexes(self) -> Iterator[str]:
        """Read the object or array that comes next, an entry at a time. The caller must read each value."""
        if self.peek() == "{":
            yield from self.object_keys()
            return
        for index, _ in enumerate(self._each_entry("[", "]")):
            yield str(index)

    def skip_value(self, depth: int = _MAX_SKIP_DEPTH) -> None:
        """Pass over the next value. A large object or array is passed an entry at a time."""
        if not depth or self.peek() not in ("[", "{"):
            self.read_value()
            return
        parsed = self._parse_value(_BLOCK_CHARS)
        if parsed:
            self._move_to(parsed.end)
            return
        for _ in self.keys_or_indexes():
            self.skip_value(depth - 1)

    def count_listed_objects(self) -> int:
        """Pass over the next value. If it is a list of objects, return their number, and otherwise 0."""
        if self.peek() != "[":
            self.skip_value()
            return 0
        is_object: Counter[bool] = Counter()
        for _ in self._each_entry("[", "]"):
            is_object[self.peek() == "{"] += 1
            self.skip_value()
        return 0 if is_object[False] else is_object[True]

    def _move_to(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _each_entry(self, opening: str, closing: str) -> Iterator[None]:
        """Read brackets and commas, and pause before each entry for the caller to read it."""
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, expected: str) -> str:
        """Read the next character, which must be one of `expected`."""
        character = self.peek()
        if not character or character not in expected:
            raise self._unexpected(expected)
        self._position += 1
        return character

    def _read_more(self) -> None:
        """Drop what has been read from the buffer, and at least double what is left."""
        unread = self._buffer[self._position :]
        more = self._text.read(max(_BLOCK_CHARS, len(unread)))
        self._buffer = unread + more
        self._position = 0
        self._file_has_ended = not more

    def _parse_value(self, max_chars: int) -> _Parsed | None:
        """Parse the next value, reading on until the buffer holds it. Return None if it is too long."""
        while True:
            near_the_end = len(self._buffer) - _LONGEST_TOKEN
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
                if end < near_the_end or self._file_has_ended:
                    return _Parsed(value, end)
            except json.JSONDecodeError as error:
                may_be_incomplete = error.pos >= near_the_end or error.msg.startswith("Unterminated")
                if self._file_has_ended or not may_be_incomplete:
                    raise self._invalid(error) from None
            except RecursionError:
                raise self._error(
                    f"this is nested more than {limits.NESTING} levels deep. Flatten it."
                ) from None
            except ValueError:
                raise self._error("a number has too many digits. Write it as a string.") from None
            if len(self._buffer) - self._position > max_chars:
                return None
            self._read_more()

    def _error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self._path}, line {line or self._line}: {message}")

    def _unexpected(self, expected: str) -> InputError:
        character = self.peek()
        if not character:
            return self._error("the file ends before its JSON does. Was it cut short?")
        problem = f"expected {' or '.join(expected)} but found {quote(character)}"
        return self._error(f"not valid JSON: {problem}. {self._advice(self._position)}")

    def _invalid(self, error: json.JSONDecodeError) -> InputError:
        if self._file_has_ended and error.pos >= len(self._buffer.rstrip()):
            return self._error("the file ends inside this JSON value. Was it cut short?")
        line = self._line + self._buffer.count("\n", self._position, error.pos)
        subject = "not valid JSON"
        if line > self._line:
            subject += f", in the value that starts on line {self._line}"
        wrong_text, _, _ = self._buffer[error.pos : error.pos + _QUOTED_CHARS].partition("\n")
        problem = f"{error.msg.removesuffix(' at')} at {quote(wrong_text)}"
        return self._error(f"{subject}: {problem}. {self._advice(error.pos)}", line)

    def _advice(self, position: int) -> str:
        return explain_slip(self._buffer[position : position + _QUOTED_CHARS]) or "Correct it there."
