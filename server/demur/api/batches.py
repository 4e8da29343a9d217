"""Batches: each entry gets its own result, and an entry that is refused does not stop the others."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from demur.api.context import RequestContext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.domain.payloads import BatchResults, Refusal
from demur.schema_fields import StrictSchema
from demur.store.connection.database import yield_write_lock
from demur.store.transaction import FeatureTransaction, write_transaction

Fields = TypeVar("Fields")
Result = TypeVar("Result")

# A transaction ends at whichever of these it reaches first, so that other writers never wait long.
_MAX_ENTRIES_PER_TRANSACTION = 100
_MAX_SECONDS_PER_TRANSACTION = 0.1


def validate_each(entries: list[Json], validate: Callable[[Json], Fields]) -> list[Fields | InputError]:
    """Validate every entry. One that is refused gives its error in place of a value."""
    outcomes: list[Fields | InputError] = []
    for entry in entries:
        try:
            outcomes.append(validate(entry))
        except InputError as error:
            outcomes.append(error)
    return outcomes


def to_reply(outcomes: Iterable[Result | InputError]) -> BatchResults[Result]:
    """Build a batch's reply from each entry's result or error."""
    results: list[Result | Refusal] = []
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            results.append(Refusal(error=outcome.problem()))
        else:
            results.append(outcome)
    return {"results": results}


def write_each(
    context: RequestContext,
    entries: list[Json],
    schema: StrictSchema[Fields],
    write: Callable[[FeatureTransaction, Fields], Result],
) -> BatchResults[Result]:
    """Validate and write the entries in order, in as many short transactions as it takes.

    `write` must refuse an entry before it changes anything, because the transaction goes on afterwards.
    """
    remaining = validate_each(entries, schema.read)
    outcomes: list[Result | InputError] = []
    previous_tx = None
    while remaining:
        with write_transaction(context.database, context.feature) as tx:
            if previous_tx is not None:
                tx.reuse_decisions_of(previous_tx)
            written = _write_some(tx, remaining, write)
        previous_tx = tx
        outcomes += written
        remaining = remaining[len(written) :]
        if remaining:
            yield_write_lock()
    return to_reply(outcomes)


def _write_some(
    tx: FeatureTransaction,
    entries: list[Fields | InputError],
    write: Callable[[FeatureTransaction, Fields], Result],
) -> list[Result | InputError]:
    """Write as many of the first entries as one transaction may take, and always at least one.

    The clock starts after the first write, which loads its decision. Otherwise a very large decision would
    use up the time alone, and be loaded again for every entry.
    """
    stop_at: float | None = None
    outcomes: list[Result | InputError] = []
    for entry in entries[:_MAX_ENTRIES_PER_TRANSACTION]:
        if isinstance(entry, InputError):
            outcomes.append(entry)
            continue
        try:
            outcomes.append(write(tx, entry))
        except InputError as error:
            outcomes.append(error)
        if stop_at is None:
            stop_at = time.monotonic() + _MAX_SECONDS_PER_TRANSACTION
        if time.monotonic() >= stop_at:
            break
    return outcomes
