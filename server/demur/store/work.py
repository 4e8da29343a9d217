"""One transaction on one feature."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Text, bindparam, func, select

from demur.domain.decision import Frozen
from demur.domain.errors import NotFoundError
from demur.domain.jsontext import quote
from demur.store import prepared
from demur.store.database import WAIT_SECONDS, Database
from demur.store.features import Feature
from demur.store.prepared import Rows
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
class Stored(Frozen):
    pk: int
    arrived: int
    answered: bool


class Work:
    """Statements get the feature's key as `:feature`. Decisions are read and parsed once."""

    def __init__(self, connection: Connection, feature: Feature) -> None:
        self.connection = connection
        self.feature = feature
        self._kept: dict[int | str, Stored] = {}
        self._chars = 0

    def run(self, statement: Executable, **values: Any) -> Rows:
        return prepared.run(self.connection, statement, {"feature": self.feature.pk, **values})

    def put(self, statement: Executable, row: Mapping[str, Any]) -> Rows:
        """Run an insert or an update, whose columns are the row's keys."""
        return prepared.run(self.connection, statement, row)

    def lock(self) -> None:
        """Take the feature's turn. A write transaction on SQLite already has everyone's."""
        if self.connection.dialect.name != "sqlite":
            self.run(_LOCK, wait=f"{WAIT_SECONDS}s")

    def find(self, id: str) -> Stored | None:
        if id in self._kept:
            return self._kept[id]
        row = self.run(_BY_ID, id=id).first()
        return self._keep(row) if row else None

    def decision(self, id: str) -> Stored:
        if (found := self.find(id)) is None:
            raise NotFoundError.at(
                "decision",
                f"{self.feature.name} has no decision {quote(id)}. It was never recorded, or it has "
                "been pruned or erased.",
            )
        return found

    def at(self, pk: int) -> Stored:
        return self._kept.get(pk) or self._keep(self.run(_BY_PK, pk=pk)[0])

    def load(self, pks: list[int]) -> None:
        """Read several in one round trip, ahead of `at`."""
        for row in self.connection.execute(_BY_PKS, {"pks": pks}):
            if row.pk not in self._kept:
                self._keep(row)

    def _keep(self, row: Any) -> Stored:
        stored = Stored(self.feature.definition(self.connection, row[0]), *row)
        self._chars += len(stored.input_text)
        if self._chars > _KEPT_CHARS:
            self._kept, self._chars = {}, 0
        self._kept[stored.pk] = self._kept[stored.id] = stored
        return stored


@contextmanager
def reading(database: Database, feature: Feature) -> Iterator[Work]:
    with database.read() as connection:
        yield Work(connection, feature)


@contextmanager
def writing(database: Database, feature: Feature) -> Iterator[Work]:
    """Writers of one feature take turns, so that together they leave what some serial order would."""
    with database.write() as connection:
        work = Work(connection, feature)
        work.lock()
        yield work


def commit(database: Database, feature: Feature, write: Callable[[Work], T]) -> T:
    """Like `writing`, for the small writes that many callers make at once."""

    def locked(connection: Connection) -> T:
        work = Work(connection, feature)
        work.lock()
        return write(work)

    return database.commit(locked)
