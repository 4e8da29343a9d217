"""Writing the rows of the tables `answers` and `disagreements`."""

from collections.abc import Iterable

from sqlalchemy import bindparam, delete, insert, update

from demur.domain import clock, jsontext
from demur.domain.answers import DISAGREED
from demur.domain.resolution import AnswerState, Resolution, StoredAnswer
from demur.store.tables import answers, disagreements
from demur.store.transaction import FeatureTransaction, StoredDecision

_KEYS_IN_ONE_UPDATE = 1_000

_INSERT = insert(answers).returning(answers.c.pk)
_INSERT_DISAGREEMENT = insert(disagreements).inline()
_DELETE = delete(answers).where(answers.c.pk == bindparam("pk"))


def time_after(earlier: Iterable[StoredAnswer]) -> int:
    """Return the time for a new answer: now, or just after the latest of the earlier ones.

    Servers' clocks differ, and the order of answers decides which ruling stands and which reports are new.
    """
    at = clock.now()
    for stored in earlier:
        at = max(at, stored.at + 1)
    return at


def add(
    tx: FeatureTransaction, decision: StoredDecision, item: str, new: StoredAnswer, resolution: Resolution
) -> None:
    """Insert an answer in the state that `resolution` gives it, and fill in its `pk`, `state` and `holds`."""
    new.state = resolution.states[new]
    new.holds = resolution.holds(new)
    spot_rank = None
    if new.seen.hidden and not new.drawn and not new.person.is_viewer:
        spot_rank = decision.draws[item]
    row = {
        "feature_pk": tx.feature.pk,
        "decision_pk": decision.pk,
        "input_hash": decision.input_hash,
        "item": item,
        "is_viewer": new.person.is_viewer,
        "person": new.person.name,
        "answer": new.answer.answer,
        "ruling": new.answer.ruling,
        "source": new.answer.source,
        "why": new.why,
        "at": new.at,
        "verdict": new.seen.verdict,
        "hidden": new.seen.hidden,
        "spot_rank": spot_rank,
        "drawn": new.drawn,
        "state": new.state,
        "holds": new.holds,
        "note": new.answer.note,
        "output_hash": new.output_hash,
        "group_key": new.group_key,
        "feature_version": new.feature_version,
        "reaffirmed_version": new.reaffirmed_version,
    }
    new.pk = tx.execute_write(_INSERT, row).scalar()
    if new.answer.checks:
        checks_text = None
        if new.answer.expected is None and new.answer.before is None:
            checks_text = jsontext.dumps(new.answer.checks)
        disagreement = {
            "answer_pk": new.pk,
            "answer": DISAGREED,
            "expected": new.answer.expected,
            "before": new.answer.before,
            "checks": checks_text,
            "fault": new.answer.fault,
        }
        tx.execute_write(_INSERT_DISAGREEMENT, disagreement)


def remove(tx: FeatureTransaction, stored: StoredAnswer) -> None:
    """Delete an answer, and its disagreement if it has one."""
    tx.run(_DELETE, pk=stored.pk)


def write_states(tx: FeatureTransaction, resolution: Resolution, *, pinned: bool) -> None:
    """Update the answers whose `state` or `holds` the resolution changes."""
    changed: dict[tuple[AnswerState, bool], list[int]] = {}
    for stored, state in resolution.states.items():
        holds = resolution.holds(stored, pinned=pinned)
        if state != stored.state or holds != stored.holds:
            changed.setdefault((state, holds), []).append(stored.pk)

    # One reviewer's answer may settle thousands of reports, so they are updated together.
    for (state, holds), pks in changed.items():
        for start in range(0, len(pks), _KEYS_IN_ONE_UPDATE):
            statement = update(answers).where(answers.c.pk.in_(pks[start : start + _KEYS_IN_ONE_UPDATE]))
            tx.connection.execute(statement.values(state=state, holds=holds))
