"""How one server is set up."""

from dataclasses import dataclass, field

from demur.domain import limits


@dataclass(frozen=True)
class Settings:
    origins: tuple[str, ...] = ()  # that may use the widget routes; none means any
    decision_bytes: int = field(default_factory=limits.decision_bytes)
    ticket_rate: int = limits.TICKET_RATE
    address_rate: int = limits.ADDRESS_RATE
