"""Moved to `encoding`."""

from demur.client.encoding import in_batches

__all__ = ["in_batches"]
