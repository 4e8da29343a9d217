"""Telling which items a reviewer is not to be asked about, because they have been answered.

An explicit answer closes an item for every reviewer, and a deferral only for the one who deferred. An answer
also closes the item's repeats: the same item of the same input, where the model said the same. An explicit
answer closes later repeats too, and a deferral only those that had arrived by then.
"""

from collections import defaultdict
from typing import Any

from sqlalchemy import bindparam, select, text

from demur.domain.answers import DEFERRED, Person
from demur.domain.evidence import repeat_key
from demur.store.connection.database import where_in
from demur.store.tables import answers
from demur.store.transaction import FeatureTransaction, StoredDecision

_REVIEWERS_ANSWERS = (
    select(answers.c.pk, answers.c.decision_pk, answers.c.input_hash, answers.c.item)
    .add_columns(answers.c.person, answers.c.answer, answers.c.at)
    .where(answers.c.feature_pk == bindparam("feature"))
    .where(text("NOT is_viewer"))  # as the index has it
)
_OF_INPUTS = where_in(_REVIEWERS_ANSWERS, answers.c.input_hash, "hashes")


class ClosedItems:
    """The answers that close items for one reviewer. With `overlap`, only their own answers do."""

    def __init__(self, tx: FeatureTransaction, reviewer: Person, *, overlap: bool = False) -> None:
        self.overlap = overlap
        self._tx = tx
        self._reviewer = reviewer
        self._hashes_read: set[str] = set()
        self._closing: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)  # by input hash and item

    def read(self, decisions: list[StoredDecision]) -> None:
        """Read the answers about these decisions' inputs in one round trip, unless that has been done."""
        hashes = {decision.input_hash for decision in decisions} - self._hashes_read
        if not hashes:
            return
        self._hashes_read |= hashes
        values = {"feature": self._tx.feature.pk, "hashes": list(hashes)}
        connection = self._tx.connection
        for row in connection.execute(_OF_INPUTS(connection), values):
            is_own = row.person == self._reviewer.name
            closes_for_others = row.answer != DEFERRED and not self.overlap
            if is_own or closes_for_others:
                self._closing[row.input_hash, row.item].append(row)

    def closing_answer(self, decision: StoredDecision, item: str, *, marked_at: int = 0) -> int | None:
        """Return the primary key of an answer that closes the item, or None if it is open.

        A deferral from before `marked_at` does not count, so that a new mark brings the item back.
        """
        self.read([decision])
        for row in self._closing.get((decision.input_hash, item), ()):
            if row.answer == DEFERRED and row.at < marked_at:
                continue
            if row.decision_pk == decision.pk:
                return int(row.pk)
            if row.answer == DEFERRED and row.at < decision.arrived:
                continue
            if repeat_key(self._tx.decision_by_pk(row.decision_pk), item) == repeat_key(decision, item):
                return int(row.pk)
        return None

    def is_open(self, decision: StoredDecision, item: str, *, marked_at: int = 0) -> bool:
        """Return whether the reviewer may be asked about the item."""
        return self.closing_answer(decision, item, marked_at=marked_at) is None
