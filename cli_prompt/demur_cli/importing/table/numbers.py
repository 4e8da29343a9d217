"""Reads a column of numbers, written with a decimal point or a decimal comma."""

import re
import unicodedata
from typing import NamedTuple

from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur_cli.importing.cells import int_if_whole, text_of
from demur_cli.importing.findings import LogFindings

DECIMALS = 12  # a computed number is rounded to these, so that 85% is 0.85 exactly

_LARGEST = 1e308
_WORDS_FOR_NO_NUMBER = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?", re.ASCII)
_MAY_GROUP_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


class _DoubtfulNumber(NamedTuple):
    """A number such as 1,234, whose mark may be decimal or may group thousands."""

    line: int
    text: str


class NumberColumn:
    """One column of numbers. A mark is read as decimal, and `finish` refuses the file if that is in doubt."""

    def __init__(self, name: str, decimal_comma_expected: bool) -> None:
        self.name = name
        self._decimal_comma_expected = decimal_comma_expected
        self._decimal_marks: set[str] = set()  # the marks that some cell surely uses as decimal
        self._first_doubtful: dict[str, _DoubtfulNumber] = {}  # by mark

    def read(self, cell: Json, line: int) -> float | None:
        """Return a cell's number, or None if it is empty. A percentage becomes a share."""
        try:
            return self._read(cell, line)
        except InputError as error:
            raise InputError(f"in {quote(self.name)}, {error}") from None

    def finish(self, findings: LogFindings) -> None:
        """Report a number such as 1,234, unless the rest of the column shows that its mark is decimal."""
        if self._decimal_marks:
            decimal_marks = self._decimal_marks
        elif self._decimal_comma_expected and "," in self._first_doubtful:
            decimal_marks = {","}
        else:
            decimal_marks = {"."}
        for mark, number in self._first_doubtful.items():
            if decimal_marks != {mark}:
                findings.add_error(
                    f"in {quote(self.name)}, the mark in {quote(number.text)} may be decimal or may group "
                    "thousands. Write the column with decimal points and no grouping.",
                    number.line,
                )
                return

    def _read(self, cell: Json, line: int) -> float | None:
        if type(cell) in (int, float) and abs(cell) < _LARGEST:
            return int_if_whole(cell)
        written = text_of(cell)
        text = unicodedata.normalize("NFKC", written).casefold().replace("\N{MINUS SIGN}", "-")
        if text in _WORDS_FOR_NO_NUMBER:
            return None
        digits = text.removesuffix("%").rstrip()
        number = _parse(digits)
        if number is None:
            raise InputError(
                f"{quote(written)} is not a number. Write it like 0.75 or 0,75, or leave it empty."
            )
        for mark in ".,":
            if mark in digits and _MAY_GROUP_THOUSANDS.fullmatch(digits):
                self._first_doubtful.setdefault(mark, _DoubtfulNumber(line, written))
            elif mark in digits:
                self._decimal_marks.add(mark)
        if text.endswith("%"):
            number = round(number / 100, DECIMALS)
        return int_if_whole(number)


def is_percentage(cell: Json) -> bool:
    """Return whether a cell is written as a percentage."""
    return text_of(cell).endswith(("%", "\N{FULLWIDTH PERCENT SIGN}"))


def _parse(digits: str) -> float | None:
    if not _NUMBER.fullmatch(digits):
        return None
    number = float(digits.replace(",", "."))
    return number if abs(number) < _LARGEST else None
