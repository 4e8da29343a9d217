"""Batches: one result for each entry, and an entry that is refused does not stop the others."""

from collections.abc import Callable
from typing import TypeVar

from demur.api.routing import RequestContext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject
from demur.store.connection.database import yield_write_lock
from demur.store.transaction import FeatureTransaction, write_transaction

T = TypeVar("T")

_IN_ONE_TRANSACTION = 100


def attempt(action: Callable[[Json], T], entry: Json) -> T | InputError:
    try:
        return action(entry)
    except InputError as error:
        return error


def results(outcomes: list[JsonObject | InputError]) -> JsonObject:
    return {"results": [{"error": one.problem()} if isinstance(one, InputError) else one for one in outcomes]}


def write_each(
    call: RequestContext,
    entries: list[Json],
    read: Callable[[Json], JsonObject],
    write: Callable[[RequestContext, FeatureTransaction, JsonObject], JsonObject],
) -> JsonObject:
    """`write` refuses an entry before it changes anything, so the transaction can go on."""
    outcomes = [attempt(read, entry) for entry in entries]
    for start in range(0, len(outcomes), _IN_ONE_TRANSACTION):
        if start:
            yield_write_lock()
        with write_transaction(call.database, call.feature) as tx:
            for place, entry in enumerate(outcomes[start : start + _IN_ONE_TRANSACTION], start):
                if not isinstance(entry, InputError):
                    outcomes[place] = attempt(lambda data: write(call, tx, data), entry)
    return results(outcomes)
