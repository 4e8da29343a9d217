"""One transaction on one feature."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Text, bindparam, func, select

from demur.domain.decision import FrozenDecision
from demur.domain.errors import NotFoundError
from demur.domain.jsontext import quote
from demur.store.connection import compiled_queries
from demur.store.connection.compiled_queries import Rows
from demur.store.connection.database import WAIT_SECONDS, Database
from demur.store.features import FeatureRow
from demur.store.tables import decisions, features

_COLUMNS = select(*(decisions.c[name] for name in ("version", "id", "domain", "subject", "model", "attempts",
    "at", "seed", "meta_text", "output_text", "input_text", "pk", "arrived", "answered")))  # fmt: skip
_BY_ID = _COLUMNS.where(decisions.c.feature_pk == bindparam("feature"), decisions.c.id == bindparam("id"))
_BY_PK = _COLUMNS.where(decisions.c.pk == bindparam("pk"))
_BY_PKS = _COLUMNS.where(decisions.c.pk.in_(bindparam("pks", expanding=True)))
# FOR NO KEY UPDATE: other answers wait, and recording does not. The time limits last for the transaction,
# as PgBouncer needs, and turn a server that froze while it held the lock into an outage that ends.
_LOCK = (
    select(
        func.set_config("lock_timeout", bindparam("wait", type_=Text), True),
        func.set_config("idle_in_transaction_session_timeout", "60s", True),
    )
    .where(features.c.pk == bindparam("feature"))
    .with_for_update(key_share=True)
)

_KEPT_CHARS = 16_000_000

T = TypeVar("T")


@dataclass
class StoredDecision(FrozenDecision):
    pk: int
    arrived: int
    answered: bool


class FeatureTransaction:
    """Statements get the feature's key as `:feature`. Decisions are read and parsed once."""

    def __init__(self, connection: Connection, feature: FeatureRow) -> None:
        self.connection = connection
        self.feature = feature
        self._kept: dict[int | str, StoredDecision] = {}
        self._chars = 0

    def run(self, statement: Executable, **values: Any) -> Rows:
        return compiled_queries.run(self.connection, statement, {"feature": self.feature.pk, **values})

    def execute_write(self, statement: Executable, row: Mapping[str, Any]) -> Rows:
        """Run an insert or an update, whose columns are the row's keys."""
        return compiled_queries.run(self.connection, statement, row)

    def lock(self) -> None:
        """Take the feature's turn. A write transaction on SQLite already has everyone's."""
        if self.connection.dialect.name != "sqlite":
            self.run(_LOCK, wait=f"{WAIT_SECONDS}s")

    def find(self, id: str) -> StoredDecision | None:
        if id in self._kept:
            return self._kept[id]
        row = self.run(_BY_ID, id=id).first()
        return self._keep(row) if row else None

    def decision(self, id: str) -> StoredDecision:
        if (found := self.find(id)) is None:
            raise NotFoundError.at(
                "decision",
                f"{self.feature.name} has no decision {quote(id)}. It was never recorded, or it has "
                "been pruned or erased.",
            )
        return found

    def decision_by_pk(self, pk: int) -> StoredDecision:
        return self._kept.get(pk) or self._keep(self.run(_BY_PK, pk=pk)[0])

    def load(self, pks: list[int]) -> None:
        """Read several in one round trip, ahead of `at`."""
        for row in self.connection.execute(_BY_PKS, {"pks": pks}):
            if row.pk not in self._kept:
                self._keep(row)

    def _keep(self, row: Any) -> StoredDecision:
        stored = StoredDecision(self.feature.definition(self.connection, row[0]), *row)
        self._chars += len(stored.input_text)
        if self._chars > _KEPT_CHARS:
            self._kept, self._chars = {}, 0
        self._kept[stored.pk] = self._kept[stored.id] = stored
        return stored


@contextmanager
def read_transaction(database: Database, feature: FeatureRow) -> Iterator[FeatureTransaction]:
    with database.read() as connection:
        yield FeatureTransaction(connection, feature)


@contextmanager
def write_transaction(database: Database, feature: FeatureRow) -> Iterator[FeatureTransaction]:
    """Writers of one feature take turns, so that together they leave what some serial order would."""
    with database.write() as connection:
        tx = FeatureTransaction(connection, feature)
        tx.lock()
        yield tx


def commit_write(database: Database, feature: FeatureRow, write: Callable[[FeatureTransaction], T]) -> T:
    """Like `write_transaction`, for the small writes that many callers make at once."""

    def locked(connection: Connection) -> T:
        tx = FeatureTransaction(connection, feature)
        tx.lock()
        return write(tx)

    return database.commit(locked)
