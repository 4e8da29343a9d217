"""Holds a log's decisions on disk until all of the log is known to be sound.

They wait in a temporary database. That keeps memory flat, and what is sent is exactly what was validated,
even if the log grows meanwhile.
"""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, NotRequired, TypedDict

from demur.domain import jsontext
from demur.domain.answers import AnswerValue, Fault
from demur.domain.check_ops import Check
from demur.domain.errors import InputError
from demur.domain.inputs import id_error
from demur.domain.jsontext import JsonObject, quote

# `is_first` is 1 for the first decision with an id, and NULL for its repeats, which UNIQUE lets pass.
_CREATE_DECISIONS = """
    CREATE TABLE decisions (
        is_first INTEGER, id TEXT, line INTEGER, labels BLOB, body BLOB, UNIQUE (id, is_first)
    )
"""
_CREATE_DIGESTS = "CREATE TABLE digests (digest TEXT PRIMARY KEY, uses INTEGER) WITHOUT ROWID"
_COUNT_DIGEST = "INSERT INTO digests VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET uses = uses + 1"
_DIGEST_CHARS = 20

ANNOTATOR_ADVICE = "If each row is one person's label, say whose with --annotator COL."


class ImportedAnswer(TypedDict):
    """A judgement of one item."""

    item: str
    answer: AnswerValue
    expected: NotRequired[str]
    checks: NotRequired[list[Check]]  # in the form that the store keeps
    fault: NotRequired[Fault]
    note: NotRequired[str]
    reviewer: NotRequired[str]


class ImportedAction(TypedDict):
    """What a person did with one item."""

    item: str
    did: str


class ImportedFlag(TypedDict):
    """A thumbs-down on one item, with its comment."""

    item: str
    note: str | None


@dataclass
class LoggedDecision:
    """A decision as a log gives it, with what the log says that people made of its items."""

    line: int
    id: str | None
    fields: JsonObject  # all but the id
    answers: list[ImportedAnswer] = field(default_factory=list)
    actions: list[ImportedAction] = field(default_factory=list)
    flags: list[ImportedFlag] = field(default_factory=list)
    # The `at` and `meta` of a table's row. They are no part of a made id, so that a log is the same
    # decisions with and without those flags.
    history: JsonObject = field(default_factory=dict)


class StagedDecision(NamedTuple):
    """A decision that is ready to be sent."""

    line: int
    id: str
    body: bytes  # the whole decision as JSON, with its id
    answers: list[ImportedAnswer]
    actions: list[ImportedAction]
    flags: list[ImportedFlag]


def temporary_database() -> sqlite3.Connection:
    """Open a private database on disk. It has no name there, and so cannot outlive the process."""
    database = sqlite3.connect("", isolation_level=None)
    database.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; BEGIN;")
    return database


class Staging:
    """The decisions of one log, in order. Iterate over it to read them back."""

    def __init__(self, database: sqlite3.Connection, id_prefix: str, run_name: str) -> None:
        """`run_name` goes into the ids that are made, to keep two runs of a model apart."""
        self._database = database
        self._id_prefix = id_prefix
        self._run_name = jsontext.encode(run_name)
        self.decision_count = 0
        self.has_answers = False
        database.execute(_CREATE_DECISIONS)
        database.execute(_CREATE_DIGESTS)

    def add(self, decision: LoggedDecision) -> None:
        """Keep a decision. Raise InputError if its id is unusable, or belongs to a different decision."""
        fields_json = jsontext.encode(decision.fields)
        id = self._id_prefix + (decision.id or self._make_id(fields_json))
        error = id_error(id)
        if error:
            raise InputError(f"the id {quote(id)} {error}")
        # The id is spliced in, because encoding a large input for a second time would be slow.
        start = jsontext.encode({"id": id, **decision.history})
        body = start.removesuffix(b"}") + b"," + fields_json.removeprefix(b"{")
        labels = pickle.dumps((decision.answers, decision.actions, decision.flags))
        values = (id, decision.line, labels, body)
        try:
            self._database.execute("INSERT INTO decisions VALUES (1, ?, ?, ?, ?)", values)
        except sqlite3.IntegrityError:
            self._require_exact_repeat(decision, id)
            self._database.execute("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?)", values)
        self.decision_count += 1
        self.has_answers |= bool(decision.answers)

    def __iter__(self) -> Iterator[StagedDecision]:
        return self._select("ORDER BY rowid")

    def _make_id(self, fields_json: bytes) -> str:
        """Make an id from a decision's content, so that importing again gives the same one.

        Identical decisions are numbered. Stores hold these ids, so a change to what is hashed would import
        every old log a second time.
        """
        digest = "d_" + hashlib.sha256(self._run_name + fields_json).hexdigest()[:_DIGEST_CHARS]
        self._database.execute(_COUNT_DIGEST, (digest,))
        (uses,) = self._database.execute("SELECT uses FROM digests WHERE digest = ?", (digest,)).fetchone()
        if uses == 1:
            return digest
        return f"{digest}-{uses}"

    def _require_exact_repeat(self, decision: LoggedDecision, id: str) -> None:
        [first] = self._select("WHERE id = ? AND is_first = 1", id)
        if _input_and_output(jsontext.loads(first.body)) != _input_and_output(decision.fields):
            raise InputError(
                f"{quote(id)} is also the id on line {first.line}, which differs. Give each model call "
                "its own id. In a table, --group joins the rows of one call."
            ) from None
        if (first.answers, first.actions) != (decision.answers, decision.actions):
            raise InputError(
                f"{quote(id)} is also the id on line {first.line}, with another label. {ANNOTATOR_ADVICE}"
            ) from None

    def _select(self, clause: str, *values: str) -> Iterator[StagedDecision]:
        rows = self._database.execute(f"SELECT line, id, body, labels FROM decisions {clause}", values)
        for line, id, body, labels in rows:
            yield StagedDecision(line, id, body, *pickle.loads(labels))


def _input_and_output(fields: JsonObject) -> bytes:
    """Encode a decision's input and output, so that types and key order count when they are compared."""
    return jsontext.encode([fields["input"], fields["output"]])
