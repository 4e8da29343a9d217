"""Making and opening tickets, which let one viewer answer about one decision without a key.

A ticket's claims are written as JSON, compressed, and then encrypted and authenticated with AES-GCM. Its text
is `d1.` and the URL-safe base64 of 4 bytes that name the secret, a 12-byte nonce and the ciphertext. Products
hold tickets across upgrades, so another layout needs another prefix.

A ticket to a decision that shows its only item starts with `d1.one.` instead. The widget makes no request
until it is used, and this is how a button without `item` knows to read "Not right?".
"""

import base64
import binascii
import dataclasses
import hmac
import os
import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from demur import forks
from demur.domain import clock, jsontext, limits
from demur.domain.decision import new_id, validate_decision
from demur.domain.errors import ExpiredError, ForbiddenError, InputError, TooLargeError
from demur.domain.feature import FeatureDefinition
from demur.domain.fields import ORDER
from demur.domain.inputs import items_by_id
from demur.domain.jsontext import Json, JsonObject
from demur.domain.outputs import parse_output
from demur.domain.requests import DecisionRequest, TicketRequest

# `cryptography` is loaded with the first ticket, so a process that never sees one saves its time and memory.
if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

DEFAULT_SECONDS = 72 * 3_600

_PREFIX = "d1."
_ONE_ITEM_PREFIX = "d1.one."
_NAME_BYTES = 4
_NONCE_BYTES = 12
_TAG_BYTES = 16  # AES-GCM ends each ciphertext with these
_MIN_SECRET_CHARS = 32
_RECORD_INSTEAD = "Record the decision instead, and ask for a ticket to its id."


@dataclasses.dataclass(frozen=True)
class TicketClaims:
    """What a ticket holds: either a recorded decision's `id` and `seed`, or the whole `sealed` decision.

    The fields' names are part of the ticket's format.
    """

    feature: str
    viewer: str
    show_hidden: bool
    issued: int
    expires: int
    id: str | None = None
    seed: str | None = None
    sealed: JsonObject | None = None


class _TicketKey(NamedTuple):
    """What is derived from a secret: the bytes that name it in a ticket, and its cipher."""

    name: bytes
    cipher: "AESGCM"


def claims_for(
    feature: str, request: TicketRequest, *, id: str | None = None, seed: str | None = None
) -> TicketClaims:
    """Build the claims for a validated request. One that names a recorded decision needs its id and seed."""
    now = clock.now()
    lifetime_seconds = request.get("expires_in") or DEFAULT_SECONDS
    sealed = None
    if not isinstance(request["decision"], str):
        sealed = _with_defaults(request["decision"], request["viewer"], now)
    return TicketClaims(
        feature=feature,
        viewer=request["viewer"],
        show_hidden=bool(request.get("show_hidden")),
        issued=now,
        expires=now + lifetime_seconds * clock.SECOND,
        id=id,
        seed=seed,
        sealed=sealed,
    )


def shows_its_only_item(definition: FeatureDefinition, input: JsonObject, output: Json) -> bool:
    """Return whether a button without `item` is about the item, and not about what may be missing."""
    if ORDER in definition.spec.shared or len(input["items"]) != 1:
        return False
    (item,) = items_by_id(input)
    parsed = parse_output(definition.spec, [item], output)
    is_left_out = parsed.status == "ok" and not definition.shows_item(parsed, item)
    return not is_left_out


def shared_secrets() -> list[str]:
    """Return the secrets in DEMUR_SECRET. The first seals and all open, which is how it is rotated."""
    secrets = [part.strip() for part in os.environ.get("DEMUR_SECRET", "").split(",") if part.strip()]
    if any(len(secret) < _MIN_SECRET_CHARS for secret in secrets):
        raise InputError(
            f"Each secret in DEMUR_SECRET needs {_MIN_SECRET_CHARS} characters or more. Make one with: "
            'python -c "import secrets; print(secrets.token_hex(32))"'
        )
    return secrets


def seal(claims: TicketClaims, secret: str, *, one_item: bool = False) -> str:
    """Turn claims into a ticket, or raise TooLargeError if they do not fit in one."""
    plaintext = jsontext.encode(vars(claims))
    if len(plaintext) > limits.SEALED_BYTES:
        raise TooLargeError(
            f"The decision is {len(plaintext):,} bytes, and a ticket holds {limits.SEALED_BYTES:,}. "
            + _RECORD_INSTEAD
        )
    prefix = _ONE_ITEM_PREFIX if one_item else _PREFIX
    key = _key_of(secret)
    nonce = os.urandom(_NONCE_BYTES)
    compressed = zlib.compress(plaintext, zlib.Z_BEST_SPEED)
    ciphertext = key.cipher.encrypt(nonce, compressed, prefix.encode())
    ticket = _to_text(prefix, key.name + nonce + ciphertext)
    if len(ticket) > limits.TICKET_CHARS:
        raise TooLargeError(
            f"The ticket would be {len(ticket):,} characters, and the limit is {limits.TICKET_CHARS:,}. "
            + _RECORD_INSTEAD
        )
    return ticket


def unseal(ticket: str, secrets: Iterable[str]) -> TicketClaims:
    """Return a ticket's claims, unless it is expired, altered or sealed with none of these secrets."""
    if len(ticket) > limits.TICKET_CHARS:
        raise TooLargeError.at("ticket", f"is longer than {limits.TICKET_CHARS:,} characters, which none is.")
    prefix = _ONE_ITEM_PREFIX if ticket.startswith(_ONE_ITEM_PREFIX) else _PREFIX
    compressed = _decrypt(prefix, _from_text(prefix, ticket), secrets)
    plaintext = zlib.decompressobj().decompress(compressed, limits.SEALED_BYTES + 1)
    if len(plaintext) > limits.SEALED_BYTES:
        raise TooLargeError.at("ticket", f"expands past {limits.SEALED_BYTES:,} bytes. {_RECORD_INSTEAD}")
    fields = jsontext.loads(plaintext)
    # A product may run a later release than its server, so fields that we do not know are passed over.
    known_fields = {field.name: fields.get(field.name) for field in dataclasses.fields(TicketClaims)}
    claims = TicketClaims(**known_fields)
    if claims.expires <= clock.now():
        raise ExpiredError("The ticket has expired. Ask the product for a new one.")
    return claims


def _with_defaults(decision: DecisionRequest, viewer: str, now: int) -> JsonObject:
    """Validate a decision to seal, and fill in what must stay the same whenever its ticket is opened."""
    validate_decision(decision)
    sealed: JsonObject = {"id": new_id(), "subject": viewer, "at": now, "output": None}
    for name, value in decision.items():
        if value is not None:
            sealed[name] = value
    return sealed


@lru_cache(maxsize=64)
def _key_of(secret: str) -> _TicketKey:
    with forks.postponed():
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    material = secret.encode(errors="surrogateescape")
    name = hmac.digest(material, b"demur ticket name", "sha256")[:_NAME_BYTES]
    key = hmac.digest(material, b"demur ticket key", "sha256")
    return _TicketKey(name, AESGCM(key))


def _to_text(prefix: str, raw: bytes) -> str:
    return prefix + base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def _from_text(prefix: str, ticket: str) -> bytes:
    try:
        raw = base64.urlsafe_b64decode(ticket.removeprefix(prefix).encode() + b"==")
    except (binascii.Error, UnicodeError):
        raw = b""
    # Base64 has several spellings of the same bytes, and only ours is a ticket.
    if len(raw) < _NAME_BYTES + _NONCE_BYTES + _TAG_BYTES or _to_text(prefix, raw) != ticket:
        raise _invalid_ticket("This is not a whole Demur ticket. Pass it on exactly as it was issued.")
    return raw


def _decrypt(prefix: str, raw: bytes, secrets: Iterable[str]) -> bytes:
    """Decrypt a ticket's bytes with the secret that they name."""
    name, rest = raw[:_NAME_BYTES], raw[_NAME_BYTES:]
    nonce, ciphertext = rest[:_NONCE_BYTES], rest[_NONCE_BYTES:]
    ciphers = {key.name: key.cipher for key in map(_key_of, secrets)}
    if name not in ciphers:
        raise _invalid_ticket(
            "The ticket was sealed with a secret that this server does not have. "
            "Give the product and the server the same DEMUR_SECRET, or ask this server for the ticket."
        )
    from cryptography.exceptions import InvalidTag  # `_key_of` has loaded it

    try:
        return ciphers[name].decrypt(nonce, ciphertext, prefix.encode())
    except InvalidTag:
        raise _invalid_ticket("The ticket has been altered. Pass it on exactly as it was issued.") from None


def _invalid_ticket(message: str) -> ForbiddenError:
    return ForbiddenError(message, code="ticket_invalid")
