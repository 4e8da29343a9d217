"""Removing one person's data: the one exception to law 7."""

from collections import Counter
from collections.abc import Iterable

from sqlalchemy import Connection, delete, func, select, true, update

from demur.domain import clock
from demur.domain.case import ERASED
from demur.store import features, retention
from demur.store.case_sync import WITHDRAWN, subject_hash
from demur.store.connection.database import Database, upsert
from demur.store.tables import actions, answers, cases, decisions, erasures
from demur.store.transaction import FeatureTransaction

a, c, d = answers.c, cases.c, decisions.c

_NOTE = upsert(
    lambda insert: (new := insert(erasures).inline()).on_conflict_do_update(
        index_elements=["subject_hash"], set_={"at": new.excluded.at}
    )
)


def erase(database: Database, subject: str, *, compact: bool = True) -> dict[str, int]:
    removed = Counter(decisions=0, answers=0, cases=0)
    with database.write() as connection:
        works = [FeatureTransaction(connection, feature) for feature in features.every(connection)]
        for tx in works:
            tx.lock()
        for tx in works:
            removed.update(_erase(tx, subject))
        connection.execute(_NOTE(connection), {"subject_hash": subject_hash(subject), "at": clock.now()})
    if compact:
        database.compact()
    return dict(removed)


def erased_since(connection: Connection, people: Iterable[str | None], moment: int) -> bool:
    hashes = [subject_hash(name) for name in people if name]
    found = select(erasures.c.at).where(erasures.c.subject_hash.in_(hashes), erasures.c.at >= moment)
    return connection.execute(found).first() is not None


def _erase(tx: FeatureTransaction, subject: str) -> dict[str, int]:
    run, pk = tx.connection.execute, tx.feature.pk
    live = select(func.count()).where(
        c.feature_pk == pk, c.state != WITHDRAWN, c.subjects.contains(subject_hash(subject))
    )
    before = run(live).scalar_one()

    theirs = delete(answers).where(a.feature_pk == pk, a.is_viewer == true(), a.person == subject)
    said = run(theirs.returning(a.input_hash, a.item)).all()
    run(delete(actions).where(actions.c.feature_pk == pk, actions.c.viewer == subject))
    pks = list(run(select(d.pk).where(d.feature_pk + 0 == pk, d.subject == subject)).scalars())
    touched = {(input_hash, item) for input_hash, item in said}
    for start in range(0, len(pks), retention.CHUNK):
        touched |= retention.remove(tx, pks[start : start + retention.CHUNK])
    retention.settle_remains(tx, touched, ERASED)

    # Files may hold older lines of these cases, also of those that were withdrawn long ago or that others
    # still keep in force.
    ended = before - run(live).scalar_one()
    marked = update(cases).where(c.feature_pk == pk, c.subjects.contains(subject_hash(subject)))
    run(marked.where(c.state == WITHDRAWN).values(why=ERASED))
    run(marked.values(redacted=True, subjects=func.replace(c.subjects, subject_hash(subject), "")))
    return {"decisions": len(pks), "answers": len(said), "cases": ended}
