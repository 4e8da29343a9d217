"""Holds a log's rows and decisions on disk until all of the log is known to be sound.

That keeps memory flat, and what is sent is exactly what was validated, even if the log grows meanwhile.
"""

import hashlib
import itertools
import pickle
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeVar

import pydantic_core

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.inputs import id_error
from demur.domain.jsontext import JsonObject, quote

T = TypeVar("T")

ANNOTATOR_ADVICE = "If each row is one person's label, say whose with --annotator COL."

_DIGEST_CHARS = 20
_VALUES_PER_CHUNK = 50
_table_numbers = itertools.count()

# What a log says that people made of a decision: the entries for each batch route, without `decision`.
Feedback = dict[Literal["answers", "actions", "marks"], list[JsonObject]]


@dataclass
class LoggedDecision:
    """A decision as a log gives it."""

    position: str
    id: str | None
    fields: JsonObject  # all but the id
    feedback: Feedback = field(default_factory=dict)
    # The `at` and `meta` of a table's row. They are no part of a made id, so that a log is the same
    # decisions with and without those flags.
    history: JsonObject = field(default_factory=dict)


class StagedDecision(NamedTuple):
    """A decision that is ready to be sent."""

    position: str
    id: str
    body: bytes  # the whole decision as JSON, with its id
    feedback: Feedback


def temporary_database() -> sqlite3.Connection:
    """Open a private database on disk. It has no name there, and so cannot outlive the process."""
    database = sqlite3.connect("", isolation_level=None)
    database.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; BEGIN;")
    return database


class DiskLists(Generic[T]):
    """A list of values for each key, kept on disk. Neighbours with one key are written together."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._table = f"lists_{next(_table_numbers)}"
        self._unwritten: list[T] = []
        self._unwritten_key = ""
        database.execute(f"CREATE TABLE {self._table} (key TEXT, chunk BLOB)")
        database.execute(f"CREATE INDEX {self._table}_by_key ON {self._table} (key)")

    def append(self, key: str, value: T) -> None:
        """Add a value to a key's list."""
        if key != self._unwritten_key or len(self._unwritten) == _VALUES_PER_CHUNK:
            self._write()
        self._unwritten_key = key
        self._unwritten.append(value)

    def get(self, key: str) -> Iterator[T]:
        """Yield a key's values, in order."""
        return self._values("WHERE key = ? ORDER BY rowid", key)

    def last(self, key: str) -> T | None:
        """Return a key's last value, or None if it has none."""
        values = list(self._values("WHERE key = ? ORDER BY rowid DESC LIMIT 1", key))
        return values[-1] if values else None

    def __iter__(self) -> Iterator[T]:
        """Yield all the values, in the order in which they were added."""
        return self._values("ORDER BY rowid")

    def each_key(self) -> Iterator[str]:
        """Yield each key once, in the order in which they were first used."""
        self._write()
        for (key,) in self._database.execute(
            f"SELECT key FROM {self._table} GROUP BY key ORDER BY min(rowid)"
        ):
            yield key

    def _values(self, clause: str, *parameters: str) -> Iterator[T]:
        self._write()
        for (chunk,) in self._database.execute(f"SELECT chunk FROM {self._table} {clause}", parameters):
            yield from pickle.loads(chunk)

    def _write(self) -> None:
        if self._unwritten:
            row = (self._unwritten_key, pickle.dumps(self._unwritten))
            self._database.execute(f"INSERT INTO {self._table} VALUES (?, ?)", row)
            self._unwritten = []


class Staging:
    """The decisions of one log, in order. Iterate over it to read them back."""

    def __init__(self, database: sqlite3.Connection, id_prefix: str, run_name: str) -> None:
        """`run_name` goes into the ids that are made, to keep two runs of a model apart."""
        self._decisions = DiskLists[StagedDecision](database)
        self._uses_by_digest = DiskLists[int](database)
        self._id_prefix = id_prefix
        self._run_name = jsontext.encode(run_name)
        self.decision_count = 0
        self.has_answers = False

    def add(self, decision: LoggedDecision) -> None:
        """Keep a decision. Raise InputError if its id is unusable, or belongs to a different decision."""
        id = self._id_prefix + (decision.id or self._make_id(decision.fields))
        error = id_error(id)
        if error:
            raise InputError(f"the id {quote(id)} {error}")
        earlier = self._decisions.last(id)
        if earlier:
            _require_exact_repeat(earlier, decision)
        whole = {"id": id, **decision.history, **decision.fields}
        try:
            body = pydantic_core.to_json(whole)  # four times as fast as the standard library
        except ValueError:  # it refuses half a surrogate pair, as in a cut emoji
            body = jsontext.encode(whole)
        self._decisions.append(id, StagedDecision(decision.position, id, body, decision.feedback))
        self.decision_count += 1
        self.has_answers |= bool(decision.feedback.get("answers"))

    def __iter__(self) -> Iterator[StagedDecision]:
        return iter(self._decisions)

    def _make_id(self, fields: JsonObject) -> str:
        """Make an id from a decision's content, so that importing again gives the same one.

        Identical decisions are numbered. Stores hold these ids, so a change to what is hashed would import
        every old log a second time.
        """
        digest = "d_" + hashlib.sha256(self._run_name + jsontext.encode(fields)).hexdigest()[:_DIGEST_CHARS]
        uses = (self._uses_by_digest.last(digest) or 0) + 1
        self._uses_by_digest.append(digest, uses)
        return digest if uses == 1 else f"{digest}-{uses}"


def _require_exact_repeat(earlier: StagedDecision, decision: LoggedDecision) -> None:
    """Refuse an id's second use, unless it has the same input, output and labels. Key order counts."""
    clash = f"{quote(earlier.id)} is also the id on {earlier.position}"
    fields = jsontext.loads(earlier.body)
    for part in ("input", "output"):
        if jsontext.encode(fields[part]) != jsontext.encode(decision.fields[part]):
            raise InputError(
                f"{clash}, which differs. Give each model call its own id. "
                "In a table, --group joins the rows of one call."
            )
    if {**earlier.feedback, "marks": []} != {**decision.feedback, "marks": []}:
        raise InputError(f"{clash}, with another label. {ANNOTATOR_ADVICE}")
