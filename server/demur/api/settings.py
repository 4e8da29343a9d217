"""How one server is set up."""

import os
from dataclasses import dataclass, field

from demur.domain import limits
from demur.domain.errors import InputError


def decision_bytes() -> int:
    text = os.environ.get(limits.DECISION_SETTING)
    if not text:
        return limits.DECISION_BYTES
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= 256):
        raise InputError(f"{limits.DECISION_SETTING} is {text!r}. Use a whole number of MiB from 1 to 256.")
    return int(text) * limits.MIB


@dataclass(frozen=True)
class Settings:
    origins: tuple[str, ...] = ()  # that may use the widget routes; none means any
    decision_bytes: int = field(default_factory=decision_bytes)
    ticket_rate: int = limits.TICKET_RATE
    address_rate: int = limits.ADDRESS_RATE
