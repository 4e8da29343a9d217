"""A transaction on one feature, which is what most queries take."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Executable, Select, Table, Text, bindparam, func, select

from demur import deadline
from demur.domain.decision import FrozenDecision
from demur.domain.errors import NotFoundError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import quote
from demur.store.connection import compiled_queries
from demur.store.connection.compiled_queries import Rows
from demur.store.connection.database import WAIT_SECONDS, Database, upsert, where_in
from demur.store.features import FeatureRow
from demur.store.tables import decisions, features

_DECISIONS = select(
    *decisions.c["pk", "version", "id", "domain", "subject", "model", "attempts", "at", "seed"],
    *decisions.c["arrived", "answered", "near_line", "spot_check", "meta_text", "output_text", "input_text"],
)
_BY_ID = _DECISIONS.where(decisions.c.feature_pk == bindparam("feature"), decisions.c.id == bindparam("id"))
_BY_PK = _DECISIONS.where(decisions.c.pk == bindparam("pk"))
_BY_PKS = where_in(_DECISIONS, decisions.c.pk, "pks")
# FOR NO KEY UPDATE makes other answers wait, but not recording. The time limits are set for this transaction
# only, as PgBouncer needs. They free the lock of a server that froze while it held it.
_LOCK = (
    select(
        features.c.version,
        func.set_config("lock_timeout", bindparam("wait", type_=Text), True),
        func.set_config("idle_in_transaction_session_timeout", "60s", True),
    )
    .where(features.c.pk == bindparam("feature"))
    .with_for_update(key_share=True)
)
_VERSION = select(features.c.version).where(features.c.pk == bindparam("feature"))

_MAX_CACHED_CHARS = 16_000_000  # of inputs, in one transaction
# A string of an input's JSON that is a file of more than 4 KB.
_LARGE_FILE = re.compile(
    r'"data:(?P<type>[\w.+/-]*+)[\w.;= -]{0,200};base64,(?P<content>[A-Za-z0-9+/=]{5500,}+)"'
)

T = TypeVar("T")
CountedLines = tuple[int, Iterator[bytes]]  # how many lines of JSON there are, and the lines


@dataclass
class StoredDecision(FrozenDecision):
    """A decision that has a row. `tables.decisions` explains the columns."""

    pk: int
    arrived: int
    answered: bool
    near_line: float | None
    spot_check: float | None
    size: int  # the characters of its input, with any files
    # The items that reviewers have explicitly answered. `ranking` reads them when it first needs them.
    answered_items: set[str] | None = None

    def file(self, number: int) -> str:
        """Return the large file that has this number in the input, as a `data:` address."""
        for file in itertools.islice(_LARGE_FILE.finditer(self.input_text), number - 1, None):
            return file[0].strip('"')
        raise NotFoundError.at("number", f"{quote(self.id)} has no file {number}. Use the queue's number.")


class FeatureTransaction:
    """A database connection in a transaction, with the feature that the transaction is about.

    It caches the decisions that it has read, so that each is parsed once.

    `rows`, `insert` and `delete` serve the plain cases, and `run` takes a statement that its module builds
    once. `connection.execute` is slower, and is for one that is built for the occasion or streams its rows.

    With `without_files`, the large files in its decisions' inputs are replaced by short stand-ins, so that
    a list of scans costs little more than a list of texts.
    """

    def __init__(self, connection: Connection, feature: FeatureRow, *, without_files: bool = False) -> None:
        self._without_files = without_files
        self.connection = connection
        self.feature = feature
        self._by_pk: dict[int, StoredDecision] = {}
        self._by_id: dict[str, StoredDecision] = {}
        self._cached_chars = 0
        self._parsed_earlier: dict[int, StoredDecision] = {}

    def reuse_decisions_of(self, earlier: "FeatureTransaction") -> None:
        """Reuse the parsing and ranking of the decisions that an ended transaction read."""
        if earlier.feature == self.feature:
            self._parsed_earlier = earlier._by_pk

    def run(self, statement: Executable, **values: Any) -> Rows:
        """Run a statement with these parameters, and with the feature's key as `:feature`."""
        return compiled_queries.run(self.connection, statement, {"feature": self.feature.pk, **values})

    def execute_write(self, statement: Executable, row: Mapping[str, Any]) -> Rows:
        """Run an insert or an update that sets the columns which `row` names."""
        return compiled_queries.run(self.connection, statement, row)

    def rows(self, table: Table, **equal: Any) -> Rows:
        """Return the feature's rows of a table that have these values."""
        return self.run(_matching(select, table, *equal), **equal)

    def delete(self, table: Table, **equal: Any) -> None:
        """Delete the feature's rows of a table that have these values."""
        self.run(_matching(sa.delete, table, *equal), **equal)

    def insert(self, table: Table, row: Mapping[str, Any], replacing: tuple[str, ...] = ()) -> bool:
        """Add a row to the feature, and return whether that wrote anything.

        If a row has its key already, that one stays, and only the columns in `replacing` change.
        """
        statement = inserting(table, *replacing)(self.connection)
        if "feature_pk" in table.c:
            row = {"feature_pk": self.feature.pk, **row}
        return self.execute_write(statement, row).changed > 0

    def run_with_lists(self, query: Callable[[Connection], Executable], **values: Any) -> Sequence[Any]:
        """Run a query from `where_in`, as `run` does."""
        return self.connection.execute(query(self.connection), {"feature": self.feature.pk, **values}).all()

    def definition(self, version: int | None = None) -> FeatureDefinition:
        """Return the definition of one of the feature's versions, by default the latest."""
        return self.feature.definition(self.connection, version)

    def count(self, query: Select[Any]) -> int:
        """Return how many rows a query gives."""
        return self.connection.execute(select(func.count()).select_from(query.subquery())).scalar_one()

    def lock(self) -> None:
        """Lock the feature's row until commit. On SQLite a write has locked everything already.

        It also reads the feature's version again, since a verdict may have been renamed during the wait.
        """
        if self.connection.dialect.name == "sqlite":
            version = self.run(_VERSION).scalar()
        else:
            milliseconds = int(deadline.seconds_left(WAIT_SECONDS) * 1_000)
            version = self.run(_LOCK, wait=f"{max(milliseconds, 1)}ms").scalar()  # 0 would mean no limit
        self.feature = self.feature._replace(version=version)

    def widened_definition(self, version: int, up_to: int | None = None) -> FeatureDefinition:
        """Return a version's definition with what the feature had gained by `up_to`, or has by now.

        It says what a correction to a decision of that version may ask for.
        """
        definition = self.definition(version)
        later_version = up_to or self.feature.version
        if later_version <= version:
            return definition
        return definition.widened(self.definition(later_version))

    def find(self, id: str) -> StoredDecision | None:
        """Return the decision with this id, or None."""
        if id in self._by_id:
            return self._by_id[id]
        row = self.run(_BY_ID, id=id).first()
        if row is None:
            return None
        return self._cache(row)

    def decision(self, id: str) -> StoredDecision:
        """Return the decision with this id, or raise NotFoundError."""
        decision = self.find(id)
        if decision is None:
            raise NotFoundError.at(
                "decision",
                f"{self.feature.name} has no decision {quote(id)}. It was never recorded, or it has "
                "been pruned or erased.",
            )
        return decision

    def decision_by_pk(self, pk: int) -> StoredDecision:
        """Return the decision with this primary key, which must exist."""
        if pk in self._by_pk:
            return self._by_pk[pk]
        return self._cache(self.run(_BY_PK, pk=pk).first())

    def load(self, pks: list[int]) -> None:
        """Read several decisions in one round trip, so that `decision_by_pk` finds them in the cache."""
        missing = [pk for pk in pks if pk not in self._by_pk]
        if missing:
            for row in self.run_with_lists(_BY_PKS, pks=missing):
                self._cache(row)

    def _cache(self, row: Any) -> StoredDecision:
        decision = StoredDecision(self.definition(row.version), size=len(row.input_text), **row._asdict())
        if self._without_files and ";base64," in row.input_text:
            _leave_out_files(decision)
        earlier = self._parsed_earlier.get(row.pk)
        if earlier is not None and earlier.seed == row.seed:
            # It is the same decision, and only what is known of its answers can have changed.
            earlier.answered = row.answered
            earlier.answered_items = None
            decision = earlier
        self._cached_chars += len(decision.input_text)
        if self._cached_chars > _MAX_CACHED_CHARS:
            self._by_pk.clear()
            self._by_id.clear()
            self._cached_chars = 0
        self._by_pk[decision.pk] = decision
        self._by_id[decision.id] = decision
        return decision


def _leave_out_files(decision: StoredDecision) -> None:
    """Replace each large file of an input by an empty one that gives its number and its size."""
    numbers = itertools.count(1)

    def stand_in(file: re.Match[str]) -> str:
        size = len(file["content"].rstrip("=")) * 3 // 4
        return f'"data:{file["type"]};demur-file={next(numbers)};bytes={size};base64,"'

    whole_hash = decision.input_hash
    decision.input_text = _LARGE_FILE.sub(stand_in, decision.input_text)
    decision.input_hash = whole_hash


@contextmanager
def read_transaction(
    database: Database, feature: FeatureRow, *, without_files: bool = False
) -> Iterator[FeatureTransaction]:
    """Open a transaction that sees one moment of the database."""
    with database.read() as connection:
        yield FeatureTransaction(connection, feature, without_files=without_files)


@contextmanager
def write_transaction(database: Database, feature: FeatureRow) -> Iterator[FeatureTransaction]:
    """Open a transaction that holds the feature's lock, and commit it when the block ends.

    The lock makes one feature's writers run one after another, so each sees all that the last one did.
    """
    with database.write() as connection:
        tx = FeatureTransaction(connection, feature)
        tx.lock()
        yield tx


def commit_write(database: Database, feature: FeatureRow, write: Callable[[FeatureTransaction], T]) -> T:
    """Run `write` under the feature's lock, and return its result once it is committed.

    Use it for the small writes that many callers make at once: on SQLite they can share one commit.
    """

    def write_under_lock(connection: Connection) -> T:
        tx = FeatureTransaction(connection, feature)
        tx.lock()
        return write(tx)

    return database.commit(write_under_lock)


@cache
def inserting(table: Table, *replacing: str) -> Callable[[Connection], Executable]:
    """Build, as `upsert` does, the INSERT that changes only these columns of a row that has the same key."""

    def build(insert: Any) -> Any:
        new = insert(table).inline()
        if not replacing:
            return new.on_conflict_do_nothing()
        unique = (each for each in table.constraints if isinstance(each, sa.UniqueConstraint))
        changes = {name: new.excluded[name] for name in replacing}
        return new.on_conflict_do_update(index_elements=next(unique, table.primary_key), set_=changes)

    return upsert(build)


@cache
def _matching(start: Callable[[Table], Any], table: Table, *names: str) -> Any:
    """Build a SELECT or a DELETE of the feature's rows in which these columns equal their parameters."""
    statement = start(table).where(*(table.c[name] == bindparam(name) for name in names))
    if "feature_pk" in table.c:
        return statement.where(in_feature(table))
    return statement


def in_feature(table: Table) -> ColumnElement[bool]:
    """Build the condition that a row belongs to the feature `:feature`."""
    return table.c.feature_pk == bindparam("feature")


def constant(word: str) -> ColumnElement[str]:
    """Write one of our own words into the SQL, where a partial index has a condition on that column.

    With a bound parameter, the index may go unused, and SQLite plans the statement again at every run.
    """
    return sa.literal_column(f"'{word}'")


def in_domain(column: ColumnElement[Any]) -> ColumnElement[bool]:
    """Build the condition that a column is the parameter `:domain`. A null parameter means every domain."""
    domain = bindparam("domain", type_=Text)
    return sa.or_(domain.is_(None), column == domain)
