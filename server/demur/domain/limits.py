"""The stated limits. Past one, a request is refused whole: nothing is ever cut to fit."""

import os

from demur.domain.errors import InputError

MIB = 1024 * 1024

DECISION_BYTES = 16 * MIB  # a file of 10 MB takes 13 MiB as base64
DECISION_SETTING = "DEMUR_MAX_DECISION_MIB"
BATCH_BYTES = 32 * MIB
BATCH_ENTRIES = 1_000
BODY_BYTES = MIB  # any request that carries no decision
ITEMS = 20_000
NESTING = 100
CONTAINERS = 2_000_000  # in one body: each takes 3 bytes to send and 70 to hold
ID_BYTES = 1_024  # keeps every index entry under PostgreSQL's 2,704 bytes
NAME_CHARS = 255
NOTE_CHARS = 4_000
RULE_CHARS = 200_000
VERDICTS = 1_000
CHECKS = 100  # in one answer
QUEUE_ITEMS = 1_000
KEEP_DAYS = 36_500
SPOOL_BYTES = 256 * MIB

TICKET_CHARS = 128 * 1024
SEALED_BYTES = MIB  # the decision inside a sealed ticket, expanded
TICKET_SECONDS = 90 * 86_400
TICKET_RATE = 120  # widget requests a minute, in one server process
ADDRESS_RATE = 6_000


def decision_bytes() -> int:
    """Return the size of the largest decision, which an environment variable can change."""
    text = os.environ.get(DECISION_SETTING)
    if not text:
        return DECISION_BYTES
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= 256):
        raise InputError(f"{DECISION_SETTING} is {text!r}. Use a whole number of MiB from 1 to 256.")
    return int(text) * MIB


def row_chars() -> int:
    """Return the length of the longest row of a log.

    It is larger than a decision, because white space and escapes are dropped when a row is stored.
    """
    return max(BATCH_BYTES, 4 * decision_bytes())
