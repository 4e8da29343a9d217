"""Moved to `keys`."""

from demur.store import keys

every = keys.ticket_secrets
current = keys.sealing_secret
rotate = keys.rotate_secret
