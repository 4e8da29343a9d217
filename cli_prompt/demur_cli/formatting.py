"""Writing numbers, lists and suggested commands, in the same way in every report."""

import json
import os
import re
import shlex
import sys
from collections.abc import Sequence

from demur.client import Feature, store_url
from demur.domain.errors import and_more
from demur.domain.jsontext import JsonObject
from demur_cli.output import one_line

NO_DOMAIN = "(no domain)"  # the name of the group that has no domain
PROSE_FLOOR = (
    "Text checks are a floor under prose, not a judgement of its quality. For that, use: demur compare"
)

_SMALLEST_P_SHOWN = 0.001


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun, such as "1 case" or "1,200 cases"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def join_names(names: Sequence[str], limit: int = 5) -> str:
    """Join the first `limit` names with commas and count the rest, such as "a, b and 3 more"."""
    text = ", ".join(names[:limit])
    if len(names) > limit:
        text += " " + and_more(len(names) - limit)
    return text


def shorten(text: str, limit: int = 500) -> str:
    """Put text on one line, and cut it if it has more than `limit` characters."""
    text = one_line(text)
    if len(text) <= limit:
        return text
    return text[: limit - 1] + "…"


def share(part: int, total: int) -> float | None:
    """Divide `part` by `total`. Return None, for unknown, when the total is 0."""
    if not total:
        return None
    return part / total


def fraction(part: int, total: int) -> str:
    """Write a share with its counts, such as "3/4 = 0.750", so that 1/1 cannot pass for certainty."""
    if not total:
        return "unknown"
    return f"{part:,}/{total:,} = {part / total:.3f}"


def percent(share: float, *, signed: bool = False) -> str:
    """Write a share as a percentage. With `signed`, any share but 0 starts with a plus or a minus."""
    if signed and share:
        return f"{share:+.1%}".replace("-", "−")
    return f"{share:.1%}"


def interval(low: float, high: float, *, signed: bool = False) -> str:
    """Write the two ends of an interval as percentages."""
    return f"{percent(low, signed=signed)} to {percent(high, signed=signed)}"


def p_statement(p: float) -> str:
    """Write a p-value, such as "p = 0.031" or "p < 0.001"."""
    if p < _SMALLEST_P_SHOWN:
        return f"p < {_SMALLEST_P_SHOWN}"
    return f"p = {p:.3f}"


def as_dict(figures: object) -> JsonObject:
    """Copy an object's attributes as JSON, with those of the objects within it."""
    return dict(json.loads(json.dumps(figures, default=vars)))


# A suggested command must work when it is pasted into the user's shell.

# A password stands before the "@" of a URL, or in a query parameter such as "password" or "sslpassword".
_PASSWORD = re.compile(r":(?!//).*(?=@)|(?<=[?&])\w*password=[^&]*&?")
_PLAIN_IN_CMD = re.compile(r"[\w@+:./\\-]+")


def shell_quote(argument: str | os.PathLike[str]) -> str:
    """Quote one argument of a suggested command: for cmd.exe on Windows, and for a POSIX shell elsewhere."""
    text = os.fspath(argument)
    if sys.platform == "win32":
        return _quote_for_cmd(text)
    return shlex.quote(text)


def _quote_for_cmd(text: str) -> str:
    """Quote an argument for cmd.exe, to which single quotes are ordinary characters."""
    if _PLAIN_IN_CMD.fullmatch(text):
        return text
    # cmd.exe expands %NAME% even between quotes, so each percent sign is escaped outside them.
    pieces = [_double_quote(piece) for piece in text.split("%")]
    return "^%".join(pieces)


def _double_quote(text: str) -> str:
    # Windows programs read a backslash before a quote as an escape, so those backslashes are doubled.
    text = re.sub(r'(\\+)(?="|\Z)', r"\1\1", text)
    return '"' + text.replace('"', '""') + '"'


def store_flags(feature: Feature) -> str:
    """Return the flags that a later command needs to reach this feature's store, without any password.

    The text starts with a space. It is empty if the command would use that store anyway.
    """
    url = feature.client.url
    if url == store_url():
        return ""
    without_password = _PASSWORD.sub("", url).rstrip("?&")
    return f" --url {shell_quote(without_password)}"
