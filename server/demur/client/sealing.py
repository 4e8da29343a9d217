"""Sealing a decision into a ticket in this process, which needs DEMUR_SECRET and makes no request."""

from demur import forks, tickets
from demur.domain import jsontext
from demur.domain.jsontext import JsonObject


def can_seal_locally() -> bool:
    """Return whether this process shares a secret with the server."""
    return bool(tickets.shared_secrets())


def seal_locally(feature: str, request: bytes) -> str:
    """Make a ticket from the body of a ticket request, as the server would."""
    with forks.postponed():  # both are slow to import
        import cryptography.hazmat.primitives.ciphers.aead  # noqa: F401

        from demur.schemas import TICKET_REQUEST

    claims = tickets.claims_for(feature, TICKET_REQUEST.read(jsontext.loads(request)))
    assert claims.sealed is not None  # the request holds a whole decision
    return tickets.seal(claims, tickets.shared_secrets()[0], one_item=_is_about_one_item(claims.sealed))


def _is_about_one_item(decision: JsonObject) -> bool:
    """Return whether a decision is fields or text about one item.

    A verdict does not count here, because its ticket must still open on a server of release 0.1.0.
    """
    output = decision["output"]
    if not isinstance(output, dict) or "verdicts" in output or "selection" in output:
        return False
    return len(decision["input"]["items"]) == 1 and ("fields" in output or "prose" in output)
