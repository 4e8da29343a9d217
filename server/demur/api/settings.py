"""How one app is set up."""

from dataclasses import dataclass, field

from demur.domain import limits


@dataclass(frozen=True)
class Settings:
    """The limits that an app applies to requests."""

    origins: tuple[str, ...] = ()  # those that may use the widget routes; empty means any
    decision_bytes: int = field(default_factory=limits.decision_bytes)
    ticket_rate: int = limits.TICKET_RATE  # widget requests a minute with one ticket
    address_rate: int = limits.ADDRESS_RATE  # widget requests a minute from one address
