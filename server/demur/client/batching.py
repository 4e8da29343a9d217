"""Splitting a long run of entries into batches that one request can carry."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from demur.domain import limits

Entry = TypeVar("Entry")

# A batch is one transaction, and SQLite has one writer, so small batches let live traffic in between them.
BATCH_ENTRIES = 500
BATCH_BYTES = 2 * limits.MIB


def in_batches(
    entries: Iterable[Entry],
    size_of: Callable[[Entry], int],
    *,
    max_entries: int = BATCH_ENTRIES,
    max_bytes: int = BATCH_BYTES,
) -> Iterator[list[Entry]]:
    """Split entries into batches, in order. An entry larger than `max_bytes` is a batch by itself."""
    batch: list[Entry] = []
    batch_bytes = 0
    for entry in entries:
        entry_bytes = size_of(entry)
        if batch and (len(batch) == max_entries or batch_bytes + entry_bytes > max_bytes):
            yield batch
            batch = []
            batch_bytes = 0
        batch.append(entry)
        batch_bytes += entry_bytes
    if batch:
        yield batch
