"""Reads a cell as text, a word, a number or a time, so that it means the same however it was typed.

What could be read in two ways is refused.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache

from demur.domain import clock, jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur_cli.importing.findings import Findings, quote_all
from demur_cli.importing.paths import ABSENT

DECIMALS = 12  # a computed number is rounded to these, so that 85% is 0.85 exactly

_MAX_EXACT_FLOAT = 2**53  # past this, a float no longer holds every whole number
_LARGEST = 1e308
_WHOLE_NUMBER_WITH_ZEROS = re.compile(r"(-?\d+)[.,]0{1,2}")
_WORDS_FOR_NO_NUMBER = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?", re.ASCII)
_MAY_GROUP_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

# What a log says when the person did nothing. None of it is an answer about the rule (laws 1 and 2).
_INACTION = re.compile(
    r"ignored?|skipped|dismissed|defer(red)?|postponed|snoozed|pending|later|timed? ?out|expired"
    r"|un ?(read|seen|opened|answered|reviewed|labell?ed|marked|touched|clicked)"
    r"|(no|not|never|did ?n[o'’]t) (action|answer(ed)?|response|reply|time|read|seen?|open(ed)?"
    r"|review(ed)?|label(l?ed)?|mark(ed)?|click(ed)?)"
    r"|(did )?nothing|n/?a|null|none|nan|blank|empty|"
)

_EPOCH_NUMBER = re.compile(r"(\d+)(\.\d+)?(e\+?\d\d?)?", re.ASCII | re.IGNORECASE)
# From 2001 to 2286, a count of seconds, milliseconds, microseconds or nanoseconds has so many digits.
_UNITS_PER_SECOND = {10: 1, 13: 10**3, 16: 10**6, 19: 10**9}
_ZONE_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=[+-])")  # dateutil would turn the offset's sign round
# dateutil fills what a text lacks from a default, so a date is whole if both of these give the same.
_DEFAULT_DAYS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))


def text_of(cell: Json) -> str:
    """Return a cell as a table would show it, without the spaces around it."""
    if isinstance(cell, str):
        return cell.strip()
    if _is_missing(cell):
        return ""
    if isinstance(cell, float):
        cell = int_if_whole(cell)
    for error in jsontext.find_errors(cell):
        raise InputError(f"{error.field or 'the value'} {error.message}")
    return jsontext.dumps(cell)


def is_empty(cell: Json) -> bool:
    """Return whether a cell holds nothing. Zero and false are something."""
    if isinstance(cell, str):
        return not cell.strip()
    return _is_missing(cell) or cell in ([], {})


def _is_missing(cell: Json) -> bool:
    """Return whether a cell is absent, null, or NaN, which is how a data frame writes an empty cell."""
    return cell is ABSENT or cell is None or (isinstance(cell, float) and math.isnan(cell))


def valid_text(cell: Json, what: str, max_chars: int = limits.NAME_CHARS) -> str:
    """Return a cell that is a name or a note, or raise InputError if the store cannot hold it."""
    text = text_of(cell)
    error = jsontext.text_error(text)
    if len(text) > max_chars:
        error = f"is longer than {max_chars:,} characters. Shorten it, or keep it with --meta."
    if error:
        raise InputError(f"the {what} {error}")
    return text


def int_if_whole(number: float) -> float:
    """Turn 4.0 into 4, so that both ways of writing it make the same decision."""
    if abs(number) < _MAX_EXACT_FLOAT and number == int(number):
        return int(number)
    return number


@lru_cache(maxsize=256)  # a column has few distinct words
def fold_value(text: str) -> str:
    """Return the form in which values are compared: `Yes. ` is `yes`, and `4.0` is `4`."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = " ".join(text.split())
    text = text.removesuffix(".") or text
    whole_number = _WHOLE_NUMBER_WITH_ZEROS.fullmatch(text)
    return whole_number[1] if whole_number else text


def means_nothing(label: str) -> bool:
    """Return whether a label says only that the person did nothing, as `ignored` and `not_read` do."""
    words = re.sub(r"[\s_.-]+", " ", fold_value(label)).strip()
    return bool(_INACTION.fullmatch(words))


class Vocabulary:
    """The words of one column, each standing for a verdict. A word matches a whole cell, never a part."""

    def __init__(self, verdicts: Sequence[str], maps: Iterable[tuple[str, str]] = ()) -> None:
        self.verdicts = verdicts
        uses = Counter(map(fold_value, verdicts))  # verdicts that differ only in case must be spelled exactly
        self._by_folded_name = {fold_value(name): name for name in verdicts if uses[fold_value(name)] == 1}
        self._mapped: dict[str, str] = {}
        for value, target in maps:
            verdict = self._declared_verdict(target)
            if verdict is None:
                raise InputError(
                    f"{quote(value)} is mapped to {quote(target)}, which is not a verdict of this feature. "
                    f"Its verdicts are {quote_all(verdicts)}."
                )
            if self._mapped.setdefault(fold_value(value), verdict) != verdict:
                raise InputError(f"{quote(value)} is mapped to two verdicts. Keep one.")

    def verdict_for(self, text: str) -> str | None:
        """Return the verdict that a cell's text stands for, or None."""
        return self._mapped.get(fold_value(text)) or self._declared_verdict(text)

    def _declared_verdict(self, text: str) -> str | None:
        if text in self.verdicts:
            return text
        return self._by_folded_name.get(fold_value(text))


class NumberReader:
    """Reads columns of numbers. A mark is taken as decimal, and `finish` refuses a file that leaves doubt."""

    def __init__(self, findings: Findings, expects_decimal_comma: bool) -> None:
        self._findings = findings
        self._expects_decimal_comma = expects_decimal_comma
        self._decimal_marks: dict[str, set[str]] = defaultdict(set)  # those that a column surely uses
        self._doubtful: dict[tuple[str, str], tuple[str, str]] = {}  # by column and mark: a number and place

    def read(self, cell: Json, column: str) -> float | None:
        """Return a cell's number, or None if it is empty. A percentage becomes a share."""
        if type(cell) in (int, float) and abs(cell) < _LARGEST:
            return int_if_whole(cell)
        written = text_of(cell)
        text = unicodedata.normalize("NFKC", written).casefold().replace("\N{MINUS SIGN}", "-")
        if text in _WORDS_FOR_NO_NUMBER:
            return None
        digits = text.removesuffix("%").rstrip()
        number = float(digits.replace(",", ".")) if _NUMBER.fullmatch(digits) else math.inf
        if abs(number) >= _LARGEST:
            raise InputError(f"in {quote(column)}, {quote(written)} is not a number such as 0.75 or 0,75.")
        for mark in ".,":
            if mark in digits and _MAY_GROUP_THOUSANDS.fullmatch(digits):
                self._doubtful.setdefault((column, mark), (written, self._findings.place))
            elif mark in digits:
                self._decimal_marks[column].add(mark)
        if text.endswith("%"):
            number = round(number / 100, DECIMALS)
        return int_if_whole(number)

    def finish(self) -> None:
        """Refuse a number such as 1,234, unless the rest of its column shows that the mark is decimal."""
        for (column, mark), (written, place) in self._doubtful.items():
            likely_mark = "," if self._expects_decimal_comma and (column, ",") in self._doubtful else "."
            if (self._decimal_marks[column] or {likely_mark}) != {mark}:
                raise InputError(
                    f"{place}: in {quote(column)}, the mark in {quote(written)} may be decimal or may group "
                    "thousands. Write the column with decimal points and no grouping."
                )


def read_time(cell: Json, column: str, findings: Findings) -> int | None:
    """Return a cell's time in microseconds since the epoch, or None if it is empty. No zone means UTC."""
    written = text_of(cell)
    if not written:
        return None
    if _EPOCH_NUMBER.fullmatch(written):
        units_per_second = _UNITS_PER_SECOND.get(Decimal(written).adjusted() + 1)
        if units_per_second:
            return int(Decimal(written) * clock.SECOND / units_per_second)
    # The first and last years are placeholders for no date, and a zone could move them off the calendar.
    readings = sorted(moment for moment in _readings(written) if 1 < moment.year < 9999)
    if len(readings) != 1:
        days = " or ".join(str(moment.date()) for moment in readings)
        problem = f"is ambiguous: it could be {days}" if readings else "is not a time"
        raise InputError(
            f"in {quote(column)}, {quote(written)} {problem}. "
            "Write it like 2026-12-24, 2026-12-24T07:00:00Z, or as seconds since 1970."
        )
    [moment] = readings
    if moment.tzinfo is None:
        findings.counts.times_without_zone += 1
        findings.note(f"The time in {quote(column)} has no zone, and was read as UTC.")
        moment = moment.replace(tzinfo=UTC)
    return clock.from_datetime(moment)


def _readings(text: str) -> set[datetime]:
    """Return every time that a text could mean."""
    with suppress(ValueError):
        return {datetime.fromisoformat(text)}
    from dateutil import parser  # slow to import, and most logs use ISO 8601

    text = _ZONE_BEFORE_OFFSET.sub("", unicodedata.normalize("NFKC", text).upper())
    starts_with_year = text[:4].isdecimal()
    readings = set()
    for day_first, year_first in ((False, False), (not starts_with_year, False), (False, True)):
        order = parser.parserinfo(day_first, year_first)
        with suppress(ValueError, ArithmeticError):
            first, second = (parser.parse(text, order, default=day, tzinfos=_zone) for day in _DEFAULT_DAYS)
            if first == second:
                readings.add(first)
    return readings


def _zone(name: str | None, offset: int | None) -> int | None:
    """Give dateutil a zone's offset in seconds. Refuse a name such as IST, which three zones have."""
    if name and offset is None:
        raise ValueError(name)
    return offset
