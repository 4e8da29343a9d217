"""Tickets: claims that are compressed, then encrypted and authenticated with AES-GCM.

A ticket is `d1.` and the URL-safe base64 of: 4 bytes that name the secret, a 12-byte nonce, the ciphertext.
Products hold tickets across upgrades, so another layout needs another prefix.
"""

import base64
import binascii
import hmac
import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from demur.domain import clock, jsontext, limits
from demur.domain.decision import new_id, validate_decision
from demur.domain.errors import ExpiredError, ForbiddenError, InputError, TooLargeError
from demur.domain.jsontext import JsonObject

# Loaded with the first ticket: a process that never sees one is spared its time and memory.
if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

DEFAULT_SECONDS = 72 * 3_600

_PREFIX = "d1."
_SECRET_CHARS = 32
_RECORD_INSTEAD = "Record the decision instead, and ask for a ticket to its id."


@dataclass(frozen=True)
class Claims:
    """A ticket holds either a recorded decision's `id` and `seed`, or the whole `sealed` decision."""

    feature: str
    viewer: str
    show_hidden: bool
    issued: int
    expires: int
    id: str | None = None
    seed: str | None = None
    sealed: JsonObject | None = None


def claims_for(
    feature: str, request: JsonObject, *, id: str | None = None, seed: str | None = None
) -> Claims:
    """The claims for a validated request: by reference with `id` and `seed`, and otherwise sealed."""
    now, viewer, sealed = clock.now(), request["viewer"], None
    if id is None:
        validate_decision(request["decision"])
        given = {name: value for name, value in request["decision"].items() if value is not None}
        sealed = {"id": new_id(), "subject": viewer, "at": now, "output": None, **given}
    expires = now + (request.get("expires_in") or DEFAULT_SECONDS) * clock.SECOND
    return Claims(feature, viewer, bool(request.get("show_hidden")), now, expires, id, seed, sealed)


def shared_secrets() -> list[str]:
    """DEMUR_SECRET's secrets. The first seals and all open, which is how it is rotated."""
    secrets = [secret for part in os.environ.get("DEMUR_SECRET", "").split(",") if (secret := part.strip())]
    if any(len(secret) < _SECRET_CHARS for secret in secrets):
        raise InputError(
            f"Each secret in DEMUR_SECRET needs {_SECRET_CHARS} characters or more. Make one with: "
            'python -c "import secrets; print(secrets.token_hex(32))"'
        )
    return secrets


@lru_cache(maxsize=64)
def _cipher(secret: str) -> tuple[bytes, "AESGCM"]:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    material = secret.encode(errors="surrogateescape")
    name, key = (
        hmac.digest(material, purpose, "sha256") for purpose in (b"demur ticket name", b"demur ticket key")
    )
    return name[:4], AESGCM(key)


def _text(raw: bytes) -> str:
    return _PREFIX + base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def seal(claims: Claims, secret: str) -> str:
    plain = jsontext.encode(vars(claims))
    if len(plain) > limits.SEALED_BYTES:
        raise TooLargeError(
            f"The decision is {len(plain):,} bytes, and a ticket holds {limits.SEALED_BYTES:,}. "
            + _RECORD_INSTEAD
        )
    name, cipher = _cipher(secret)
    nonce = os.urandom(12)
    ticket = _text(name + nonce + cipher.encrypt(nonce, zlib.compress(plain, 1), _PREFIX.encode()))
    if len(ticket) > limits.TICKET_CHARS:
        raise TooLargeError(
            f"The ticket would be {len(ticket):,} characters, and the limit is {limits.TICKET_CHARS:,}. "
            + _RECORD_INSTEAD
        )
    return ticket


def unseal(ticket: str, secrets: Iterable[str]) -> Claims:
    if len(ticket) > limits.TICKET_CHARS:
        raise TooLargeError.at("ticket", f"is longer than {limits.TICKET_CHARS:,} characters, which none is.")
    try:
        raw = base64.urlsafe_b64decode(ticket[len(_PREFIX) :].encode() + b"==")
    except (binascii.Error, UnicodeError):
        raw = b""
    # Base64 has several spellings of the same bytes, and only ours is a ticket.
    if len(raw) < 32 or _text(raw) != ticket:
        raise _invalid("This is not a whole Demur ticket. Pass it on exactly as it was issued.")
    ciphers = [cipher for name, cipher in map(_cipher, secrets) if name == raw[:4]]
    expander = zlib.decompressobj()
    plain = expander.decompress(_decrypt(raw, ciphers), limits.SEALED_BYTES + 1)
    if len(plain) > limits.SEALED_BYTES:
        raise TooLargeError.at("ticket", f"expands past {limits.SEALED_BYTES:,} bytes. {_RECORD_INSTEAD}")
    fields = jsontext.loads(plain)
    # A product may run a later release than its server, so fields that we do not know are passed over.
    claims = Claims(**{name: fields.get(name) for name in Claims.__dataclass_fields__})
    if claims.expires <= clock.now():
        raise ExpiredError("The ticket has expired. Ask the product for a new one.")
    return claims


def _decrypt(raw: bytes, ciphers: Sequence["AESGCM"]) -> bytes:
    from cryptography.exceptions import InvalidTag

    if not ciphers:
        raise _invalid(
            "The ticket was sealed with a secret that this server does not have. "
            "Give the product and the server the same DEMUR_SECRET, or ask this server for the ticket."
        )
    for cipher in ciphers:
        try:
            return cipher.decrypt(raw[4:16], raw[16:], _PREFIX.encode())
        except InvalidTag:
            continue
    raise _invalid("The ticket has been altered. Pass it on exactly as it was issued.")


def _invalid(message: str) -> ForbiddenError:
    return ForbiddenError(message, code="ticket_invalid")
