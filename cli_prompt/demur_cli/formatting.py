"""Writing numbers and lists as text or JSON, in the same way in every report."""

import json
from collections.abc import Sequence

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
