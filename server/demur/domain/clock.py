"""Time, held everywhere as whole microseconds since the epoch, so that no database can lose its zone."""

import re
import time
from datetime import UTC, datetime, timedelta

from demur.domain.errors import InputError

SECOND = 1_000_000
DAY = 86_400 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {"m": 60 * SECOND, "h": 3_600 * SECOND, "d": DAY, "w": 7 * DAY}


def now() -> int:
    return time.time_ns() // 1_000


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def to_text(moment: int) -> str:
    return (_EPOCH + timedelta(microseconds=moment)).isoformat().replace("+00:00", "Z")


def day_to_text(day: int) -> str:
    return to_text(day * DAY)[:10]


def parse_span(text: str) -> int | None:
    """The length of a span such as `7d`; None for `all`."""
    if text == "all":
        return None
    match = re.fullmatch(r"([0-9]{1,5})([mhdw])", text)
    if not match:
        raise InputError(f"{text!r} is not a span of time. Write it like 90m, 12h, 7d or 2w, or say all.")
    return int(match[1]) * _UNITS[match[2]]
