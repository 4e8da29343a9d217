"""Holding a checked log until all of it is known to be sound.

It waits in a private temporary database, which has no name on disk and so cannot outlive the process. That
keeps memory flat, and what is sent is exactly what was checked, even if the log grows meanwhile.
"""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.inputs import id_error
from demur.domain.jsontext import JsonObject, quote

_RUN = 50  # a group's rows are mostly neighbours, and are set aside this many at a time
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = OFF;
-- `first` is 0 for the first entry with an id and NULL for its repeats, which UNIQUE lets pass.
CREATE TABLE entries (first INTEGER, id TEXT, line INTEGER, labels BLOB, body BLOB, UNIQUE (id, first));
CREATE TABLE made_ids (digest TEXT PRIMARY KEY, uses INTEGER) WITHOUT ROWID;
CREATE TABLE groups (name TEXT UNIQUE);
CREATE TABLE runs (group_number INTEGER, body BLOB);
CREATE INDEX runs_by_group ON runs (group_number);
BEGIN;
"""


@dataclass
class Entry:
    """A decision that has no id yet, with what the log says a person made of its items."""

    line: int
    decision: JsonObject
    answers: list[JsonObject] = field(default_factory=list)
    actions: list[JsonObject] = field(default_factory=list)


class Staged(NamedTuple):
    line: int
    id: str
    body: bytes  # the decision as JSON, with its id
    answers: list[JsonObject]
    actions: list[JsonObject]


class Staging:
    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._db = sqlite3.connect("", isolation_level=None)
        self._db.executescript(_SCHEMA)
        self._group = ""
        self._run: list[Any] = []
        self.entries = 0

    def close(self) -> None:
        self._db.close()

    def add(self, entry: Entry, id: str | None, *, run: str = "") -> None:
        """Keep an entry. Without an `id`, one is made from the decision and the name of its `run`."""
        body = jsontext.encode(entry.decision)
        id = self._prefix + (id or self._make_id(run, body))
        if fault := id_error(id):
            raise InputError(f"the id {quote(id)} {fault}")
        body = b'{"id":%b,%b' % (jsontext.encode(id), body[1:])
        row = (id, entry.line, pickle.dumps((entry.answers, entry.actions)), body)
        try:
            self._db.execute("INSERT INTO entries VALUES (0, ?, ?, ?, ?)", row)
        except sqlite3.IntegrityError:
            self._check_repeat(entry, id)
            self._db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?)", row)
        self.entries += 1

    def _make_id(self, run: str, body: bytes) -> str:
        """An id that follows from the content, so that importing again repeats it. Twins are numbered.

        Stores hold these ids, so a change to the hashed form would import every old log a second time.
        """
        digest = "d_" + hashlib.sha256(jsontext.encode(run) + body).hexdigest()[:20]
        self._db.execute(
            "INSERT INTO made_ids VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET uses = uses + 1", (digest,)
        )
        (uses,) = self._db.execute("SELECT uses FROM made_ids WHERE digest = ?", (digest,)).fetchone()
        return digest if uses == 1 else f"{digest}-{uses}"

    def _check_repeat(self, entry: Entry, id: str) -> None:
        first = next(self._select("WHERE id = ? AND first = 0", id))
        earlier = jsontext.loads(first.body)
        if (first.answers, first.actions) != (entry.answers, entry.actions) or any(
            jsontext.encode(earlier[part]) != jsontext.encode(entry.decision[part])
            for part in ("input", "output")
        ):
            raise InputError(
                f"{quote(id)} is also the id on line {first.line}, which differs. Give each model call "
                "its own id. In a table, --group joins the rows of one call."
            ) from None

    def __iter__(self) -> Iterator[Staged]:
        return self._select("ORDER BY rowid")

    def _select(self, clause: str, *values: str) -> Iterator[Staged]:
        for line, id, body, labels in self._db.execute(
            f"SELECT line, id, body, labels FROM entries {clause}", values
        ):
            yield Staged(line, id, body, *pickle.loads(labels))

    def set_aside(self, group: str, part: Any) -> None:
        """Keep a row until the rest of its group, which may be anywhere in the file, has been read."""
        if group != self._group or len(self._run) == _RUN:
            self._keep_run()
            self._group = group
        self._run.append(part)

    def _keep_run(self) -> None:
        if self._run:
            self._db.execute("INSERT OR IGNORE INTO groups VALUES (?)", (self._group,))
            self._db.execute(
                "INSERT INTO runs SELECT rowid, ? FROM groups WHERE name = ?",
                (pickle.dumps(self._run), self._group),
            )
            self._run = []

    def groups(self) -> Iterator[Iterator[Any]]:
        """What was set aside, group by group, in the order of the file."""
        self._keep_run()
        rows = self._db.execute("SELECT group_number, body FROM runs ORDER BY group_number, rowid")
        for _, runs in groupby(rows, key=lambda row: row[0]):
            yield (part for _, body in runs for part in pickle.loads(body))
