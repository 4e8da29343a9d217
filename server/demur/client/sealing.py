"""Sealing a decision into a ticket in this process, which needs DEMUR_SECRET and makes no request."""

from demur import forks, tickets
from demur.domain import jsontext


def can_seal_locally() -> bool:
    """Return whether this process shares a secret with the server."""
    return bool(tickets.shared_secrets())


def seal_locally(feature: str, request: bytes) -> str:
    """Make the ticket that the server would make for the body of a ticket request."""
    with forks.postponed():  # both are slow to import
        import cryptography.hazmat.primitives.ciphers.aead  # noqa: F401

        from demur.schemas import TICKET_REQUEST

    claims = tickets.claims_for(feature, TICKET_REQUEST.read(jsontext.loads(request)))
    return tickets.seal(claims, tickets.shared_secrets()[0])
