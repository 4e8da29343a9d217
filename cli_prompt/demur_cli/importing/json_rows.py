"""Rows of a JSON file, read one at a time: JSON Lines, an array, or an object keyed by id.

The standard parser reads each row. Only the brackets and commas around the rows are read here, so that a
file of any size needs the memory of its largest row.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, ObjectWithRepeatedKey, quote
from demur.files.jsonl import BLANK, explain_slip
from demur_cli.importing.columns import Row, fold_name, listing, starts_in, too_long

_BLOCK = 1 << 18
_CUT_TOKEN = 16  # a parser that stops this near the end of a block may only have met the end of the block

_decode = json.JSONDecoder(
    object_pairs_hook=lambda pairs: (
        plain if len(plain := dict(pairs)) == len(pairs) else ObjectWithRepeatedKey(pairs)
    )
).raw_decode


class _Scanner:
    def __init__(self, text: TextIO, path: Path) -> None:
        text.seek(0)
        self._text, self._path = text, path
        self._buffer, self._at, self._ended = "", 0, False
        self.line = 1

    def _read_more(self) -> None:
        more = self._text.read(max(_BLOCK, len(self._buffer) - self._at))
        self._buffer, self._at, self._ended = self._buffer[self._at :] + more, 0, not more

    def fault(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self._path}, line {line or self.line}: {message}")

    def peek(self) -> str:
        """The next character that is not white space. Empty at the end."""
        while True:
            if self._at == len(self._buffer):
                self._read_more()
            character = self._buffer[self._at : self._at + 1]
            if not character or character not in BLANK:
                return character
            self.line += character == "\n"
            self._at += 1

    def take(self, expected: str) -> str:
        character = self.peek()
        if not character or character not in expected:
            if not character:
                raise self.fault("the file ends before its JSON does. Was it cut short?")
            found = f"expected {' or '.join(expected)} but found {quote(character)}"
            raise self.fault(f"not valid JSON: {found}. {self._advice(self._at)}")
        self._at += 1
        return character

    def row(self, key: str | None = None) -> Row:
        self.peek()
        value, end = self._parse()
        row = Row(self.line, value, key)
        self.line += self._buffer.count("\n", self._at, end)
        self._at = end
        return row

    def _parse(self) -> tuple[Json, int]:
        while True:
            safe = len(self._buffer) - _CUT_TOKEN
            try:
                value, end = _decode(self._buffer, self._at)
                if end < safe or self._ended:
                    return value, end
            except json.JSONDecodeError as error:
                cut = error.pos >= safe or error.msg.startswith("Unterminated")
                if cut and self._ended and error.pos >= len(self._buffer.rstrip()):
                    raise self.fault("the file ends inside this JSON value. Was it cut short?") from None
                if self._ended or not cut:
                    raise self._invalid(error) from None
            except RecursionError:
                raise self.fault(
                    f"this is nested more than {limits.NESTING} levels deep. Flatten it."
                ) from None
            except ValueError:
                raise self.fault("a number has too many digits. Write it as a string.") from None
            if len(self._buffer) - self._at > limits.row_chars():
                raise self.fault(too_long("row"))
            self._read_more()

    def _invalid(self, error: json.JSONDecodeError) -> InputError:
        line = self.line + self._buffer.count("\n", self._at, error.pos)
        near = quote(self._buffer[error.pos : error.pos + 20].partition("\n")[0])
        begun = f", in the value that starts on line {self.line}" if line > self.line else ""
        return self.fault(
            f"not valid JSON{begun}: {error.msg.removesuffix(' at')} at {near}. {self._advice(error.pos)}",
            line,
        )

    def _advice(self, at: int) -> str:
        return explain_slip(self._buffer[at : at + 10]) or "Correct it there."

    def elements(self) -> Iterator[Row]:
        for _ in self._entries("[", "]"):
            yield self.row()

    def members(self) -> Iterator[str]:
        """The keys of an object. The caller reads each one's value before asking for the next."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                self.take('"')
            key = self.row().fields
            self.take(":")
            yield key

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take("," + closing) == ",":
            yield

    def skip(self) -> str:
        """Pass over one value, and say whether it was an `object`, a list of objects (`rows`) or `other`."""
        if self.peek() == "[":
            return "rows" if {isinstance(row.fields, dict) for row in self.elements()} == {True} else "other"
        return "object" if isinstance(self.row().fields, dict) else "other"


def read_rows(text: TextIO, path: Path, wanted: Sequence[str], notes: list[str]) -> Iterator[Row]:
    """`wanted` are columns that a row has, by which a lone row is told from an object that holds rows."""
    shape, holder = _shape(_Scanner(text, path), wanted)
    scanner = _Scanner(text, path)
    if shape == "keyed":
        yield from (scanner.row(key) for key in scanner.members())
    elif shape == "wrapped":
        notes.append(f"The rows were read from the list under {quote(holder)}.")
        for key in scanner.members():
            if key == holder:
                yield from scanner.elements()
            else:
                scanner.skip()
    while character := scanner.peek():
        if character == "[":
            yield from scanner.elements()
        else:
            yield scanner.row()


def _shape(scanner: _Scanner, wanted: Sequence[str]) -> tuple[str, str | None]:
    if scanner.peek() != "{":
        return "plain", None
    heads = {fold_name(column.partition(".")[0]) for column in wanted} | set(map(fold_name, wanted))
    names, kinds = set(), set()
    lists: list[str] = []
    for key in scanner.members():
        kinds.add(kind := scanner.skip())
        if fold_name(key) in heads:
            names.add(fold_name(key))
        if kind == "rows" and len(lists) < 50:
            lists.append(key)
    if scanner.peek() or all(starts_in(column, names) for column in wanted):
        return "plain", None
    if len(lists) > 1:
        raise scanner.fault(
            f"there are several lists of rows, under {listing(lists)}. Import one at a time.", 1
        )
    if lists:
        return ("plain", None) if names else ("wrapped", lists[0])
    return ("keyed", None) if kinds <= {"object"} or ("object" in kinds and not names) else ("plain", None)
