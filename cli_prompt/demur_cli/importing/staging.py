"""Holds a log's rows and decisions on disk until all of the log is known to be sound.

That keeps memory flat, and what is sent is exactly what was validated, even if the log grows meanwhile.
"""

import hashlib
import pickle
import sqlite3
import weakref
from collections.abc import Iterator
from typing import Generic, Literal, NamedTuple, TypeVar

import pydantic_core

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.inputs import id_error
from demur.domain.jsontext import Json, JsonObject, quote

T = TypeVar("T")

ANNOTATOR_ADVICE = "If each row is one person's label, say whose with --annotator COL."

_DIGEST_CHARS = 20
_VALUES_PER_CHUNK = 50
_SCHEMA = """
    PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; BEGIN;
    CREATE TABLE lists (key TEXT, chunk BLOB); CREATE INDEX lists_by_key ON lists (key);
"""

# What a log says that people made of a decision: the entries for each batch route, without `decision`.
Feedback = dict[Literal["answers", "actions", "marks"], list[JsonObject]]


class StagedDecision(NamedTuple):
    """A decision that is ready to be sent."""

    position: str
    id: str
    body: bytes  # the whole decision as JSON, with its id
    feedback: Feedback


class DiskLists(Generic[T]):
    """A list of values for each key, kept on disk. Neighbours with one key are written together."""

    def __init__(self) -> None:
        self._unwritten: list[T] = []
        self._unwritten_key = ""
        # A database without a name is private, and cannot outlive the process.
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.executescript(_SCHEMA)
        weakref.finalize(self, self._database.close)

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
        for (key,) in self._database.execute("SELECT key FROM lists GROUP BY key ORDER BY min(rowid)"):
            yield key

    def _values(self, clause: str, *parameters: str) -> Iterator[T]:
        self._write()
        for (chunk,) in self._database.execute(f"SELECT chunk FROM lists {clause}", parameters):
            yield from pickle.loads(chunk)

    def _write(self) -> None:
        if self._unwritten:
            row = (self._unwritten_key, pickle.dumps(self._unwritten))
            self._database.execute("INSERT INTO lists VALUES (?, ?)", row)
            self._unwritten = []


class Staging:
    """The decisions of one log, in order."""

    def __init__(self, id_prefix: str, run_name: str) -> None:
        """`run_name` goes into the ids that are made, to keep two runs of a model apart."""
        self.decisions = DiskLists[StagedDecision]()
        self._uses_by_digest = DiskLists[int]()
        self._id_prefix = id_prefix
        self._run_name = jsontext.encode(run_name)
        self.decision_count = 0
        self.has_answers = False

    def add(
        self, position: str, id: str | None, fields: JsonObject, feedback: Feedback, **history: Json
    ) -> None:
        """Keep a decision. Raise InputError if its id is unusable, or belongs to a different decision.

        `history` is the `at` and `meta` of a table's row. Unlike `fields`, it is no part of a made id.
        """
        id = self._id_prefix + (id or self._make_id(fields))
        error = id_error(id)
        if error:
            raise InputError(f"the id {quote(id)} {error}")
        earlier = self.decisions.last(id)
        if earlier:
            _require_exact_repeat(earlier, fields, feedback)
        whole = {"id": id, **history, **fields}
        try:
            body = pydantic_core.to_json(whole)  # four times as fast as the standard library
        except ValueError:  # it refuses half a surrogate pair, as in a cut emoji
            body = jsontext.encode(whole)
        self.decisions.append(id, StagedDecision(position, id, body, feedback))
        self.decision_count += 1
        self.has_answers |= bool(feedback.get("answers"))

    def _make_id(self, fields: JsonObject) -> str:
        """Make an id from a decision's content, so that importing again gives the same one.

        Identical decisions are numbered. Stores hold these ids, so a change to what is hashed would import
        every old log a second time.
        """
        digest = "d_" + hashlib.sha256(self._run_name + jsontext.encode(fields)).hexdigest()[:_DIGEST_CHARS]
        uses = (self._uses_by_digest.last(digest) or 0) + 1
        self._uses_by_digest.append(digest, uses)
        return digest if uses == 1 else f"{digest}-{uses}"


def _require_exact_repeat(earlier: StagedDecision, fields: JsonObject, feedback: Feedback) -> None:
    """Refuse an id's second use, unless it has the same input, output and labels. Key order counts."""
    clash = f"{quote(earlier.id)} is also the id on {earlier.position}"
    earlier_fields = jsontext.loads(earlier.body)
    for part in ("input", "output"):
        if jsontext.encode(earlier_fields[part]) != jsontext.encode(fields[part]):
            raise InputError(
                f"{clash}, which differs. Give each model call its own id. "
                "In a table, --group joins the rows of one call."
            )
    if {**earlier.feedback, "marks": []} != {**feedback, "marks": []}:
        raise InputError(f"{clash}, with another label. {ANNOTATOR_ADVICE}")
