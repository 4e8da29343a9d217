"""Figures as the reports write them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

NO_DOMAIN = "(no domain)"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float, *, signed: bool = False) -> str:
    return f"{share:+.1%}".replace("-", "−") if signed and share else f"{share:.1%}"


def share(hits: int, of: int) -> float | None:
    return hits / of if of else None


def fraction(hits: int, of: int) -> str:
    """A share with its denominator, so that 1/1 cannot pass for certainty."""
    return f"{hits:,}/{of:,} = {hits / of:.3f}" if of else "unknown"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_is(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def few(names: Sequence[str], most: int = 5) -> str:
    left = len(names) - most
    return ", ".join(names[:most]) + (f" and {left:,} more" if left > 0 else "")


def interval(low: float, high: float, *, signed: bool = False) -> str:
    return f"{percent(low, signed=signed)} to {percent(high, signed=signed)}"


class Table(NamedTuple):
    """What the terminal and a page both print. The first `labels` columns are text, the rest figures."""

    header: list[str]
    rows: list[list[str]]
    labels: int = 1


def figures(row: Mapping[str, int], *names: str) -> list[str]:
    return [f"{row[name]:,}" for name in names]
