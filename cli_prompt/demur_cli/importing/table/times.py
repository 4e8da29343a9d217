"""Reads a column of times. What could be read in two ways is refused."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache

from demur.domain import clock
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur_cli.importing.cells import text_of
from demur_cli.importing.findings import LogFindings

_EPOCH_NUMBER = re.compile(r"(\d+)(\.\d+)?(e\+?\d\d?)?", re.ASCII | re.IGNORECASE)
# From 2001 to 2286, a count of seconds, milliseconds, microseconds or nanoseconds has so many digits.
_UNITS_PER_SECOND = {10: 1, 13: 10**3, 16: 10**6, 19: 10**9}
_DATE_AND_TIME = re.compile(r"(.+?)(?:,?[ T](\d\d?:\d\d.*))?")
_TIME = re.compile(r"(\d\d?)(:[\d:.,]+) ?(AM|PM)? ?(Z|UTC|GMT|[+-][\d:]+)?")
_BETWEEN_DATE_PARTS = re.compile(r"[ ,./-]+")
_DATE_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y"),
    *("%y %m %d", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%a %d %b %Y"),
)
_HALF_DAY_HOURS = 12
_FIX = "Write it like 2026-12-24, 2026-12-24T07:00:00Z, or as seconds since 1970."


def read_time(cell: Json, column: str, findings: LogFindings) -> int | None:
    """Return a cell's time in microseconds since the epoch, or None if it is empty. No zone means UTC."""
    written = text_of(cell)
    if not written:
        return None
    text = " ".join(unicodedata.normalize("NFKC", written).upper().split())
    since_epoch = _from_epoch_number(text)
    if since_epoch:
        return since_epoch
    readings = _readings(text)
    if len(readings) != 1:
        raise InputError(f"in {quote(column)}, {quote(written)} {_why_unread(readings)}. {_FIX}")
    [moment] = readings
    if moment.tzinfo is None:
        findings.times_without_zone += 1
        moment = moment.replace(tzinfo=UTC)
    return clock.from_datetime(moment)


def _from_epoch_number(text: str) -> int | None:
    if not _EPOCH_NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    units_per_second = _UNITS_PER_SECOND.get(number.adjusted() + 1)
    if units_per_second is None:
        return None
    return int(number * clock.SECOND / units_per_second)


def _readings(text: str) -> list[datetime]:
    """List every time that a text could mean."""
    parts = _DATE_AND_TIME.fullmatch(text)
    if parts is None:
        return []
    time_of_day = _time_of_day(parts[2] or "00:00")
    if time_of_day is None:
        return []
    return [datetime.combine(day, time_of_day) for day in _possible_dates(parts[1])]


@lru_cache(maxsize=1024)  # a log has many rows for each day
def _possible_dates(text: str) -> list[date]:
    dates = set()
    with suppress(ValueError):
        dates.add(date.fromisoformat(text))
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            moment = datetime.strptime(_BETWEEN_DATE_PARTS.sub(" ", text), date_format).replace(tzinfo=UTC)
            dates.add(moment.date())
    # The first and last years are placeholders for no date, and a zone could move them off the calendar.
    return sorted(day for day in dates if date.min.year < day.year < date.max.year)


def _time_of_day(text: str) -> time | None:
    parts = _TIME.fullmatch(text)
    if parts is None:
        return None
    hour_text, minutes_and_seconds, half_day, zone = parts.groups()
    hour = int(hour_text)
    if half_day:
        hour %= _HALF_DAY_HOURS
    if half_day == "PM":
        hour += _HALF_DAY_HOURS
    if zone in ("UTC", "GMT"):
        zone = "Z"
    with suppress(ValueError):
        return time.fromisoformat(f"{hour:02}{minutes_and_seconds}{zone or ''}")
    return None


def _why_unread(readings: list[datetime]) -> str:
    if not readings:
        return "is not a time"
    return "is ambiguous: it could be " + " or ".join(str(moment.date()) for moment in readings)
