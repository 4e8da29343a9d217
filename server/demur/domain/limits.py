"""The stated limits. Past one, a request is refused whole: nothing is ever cut to fit."""

MIB = 1024 * 1024

DECISION_BYTES = 4 * MIB
DECISION_SETTING = "DEMUR_MAX_DECISION_MIB"
BATCH_BYTES = 16 * MIB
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
QUEUE_ITEMS = 1_000
KEEP_DAYS = 36_500
SPOOL_BYTES = 64 * MIB

TICKET_CHARS = 128 * 1024
SEALED_BYTES = MIB  # the decision inside a sealed ticket, expanded
TICKET_SECONDS = 90 * 86_400
TICKET_RATE = 120  # widget requests a minute, in one server process
ADDRESS_RATE = 6_000
