"""Time, held everywhere as whole microseconds since the epoch, so that no database can lose its zone."""

import re
import time
from datetime import UTC, datetime, timedelta

from demur.domain.errors import InputError

MILLISECOND = 1_000
SECOND = 1_000_000
DAY = 86_400 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {"m": 60 * SECOND, "h": 3_600 * SECOND, "d": DAY, "w": 7 * DAY}


def now() -> int:
    """Return the current time."""
    return time.time_ns() // 1_000


def now_in_milliseconds() -> int:
    """Return the current time as replies give it. It is rounded up, so as to follow all that has happened."""
    return now() // MILLISECOND + 1


def from_datetime(moment: datetime) -> int:
    """Convert a datetime, which must have a time zone."""
    return (moment - _EPOCH) // timedelta(microseconds=1)


def to_text(moment: int) -> str:
    """Write a time in ISO 8601, in UTC."""
    return (_EPOCH + timedelta(microseconds=moment)).isoformat().replace("+00:00", "Z")


def day_to_text(day: int) -> str:
    """Write a count of days since the epoch as a date, such as 2026-12-24."""
    return (_EPOCH + timedelta(days=day)).date().isoformat()


def parse_span(text: str) -> int | None:
    """Return the length of a span such as `7d`, or None for `all`."""
    if text == "all":
        return None
    match = re.fullmatch(r"([0-9]{1,5})([mhdw])", text)
    if not match:
        raise InputError(f"{text!r} is not a span of time. Write it like 90m, 12h, 7d or 2w, or say all.")
    return int(match[1]) * _UNITS[match[2]]
