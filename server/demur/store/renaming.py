"""Renaming a verdict in a feature's answers, actions, counts and cases, in one transaction.

Decisions are left as they were recorded: `domain.renaming` says how they are read afterwards. A case's id
follows from its checks, so a case that names the verdict is withdrawn, and its successor points back to it.
"""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from sqlalchemy import delete, insert, or_, select, update

from demur.domain import jsontext
from demur.domain.answers import AGREED, DEFERRED, Answer
from demur.domain.checks import case_id_of_text, is_met, short_forms
from demur.domain.claims import group_key
from demur.domain.payloads import RenameResult
from demur.domain.renaming import renamed_checks, renamed_definition, validate_rename
from demur.store import answer_queries, case_sync, counts, features, open_ranks
from demur.store.case_content import IN_FORCE, WITHDRAWN
from demur.store.connection.database import Database
from demur.store.features import FeatureRow
from demur.store.tables import actions, answers, cases, disagreements, pins, renames
from demur.store.transaction import FeatureTransaction, write_transaction

RENAMED = "renamed"  # why a case was withdrawn, when it has a successor
MERGED = "merged"  # why it was, when the model's verdict has become the one that it asked for


def rename(database: Database, feature: FeatureRow, old: str, new: str) -> RenameResult:
    """Rename a verdict, or merge it into `new` if that is one already. It makes a new version.

    Doing it again straight away changes nothing, so the request is safe to repeat.
    """
    with write_transaction(database, feature) as before:
        connection = before.connection
        latest = before.feature.version
        outcomes: Counter[str] = Counter()
        if features.renames_after(connection, before.feature, latest - 1) != [(old, new)]:
            definitions = [before.feature.definition(connection, version) for version in range(1, latest + 1)]
            validate_rename(definitions, old, new)
            after = features.add_version(
                connection, before.feature, renamed_definition(definitions[-1], old, new)
            )
            connection.execute(
                insert(renames).values(feature_pk=after.pk, version=after.version, old=old, new=new)
            )
            latest = after.version
            try:
                outcomes = _rename_rows(FeatureTransaction(connection, after), old, new)
            finally:
                features.forget_definitions()  # if this is rolled back, the version's number is used again
    return {"version": latest, "renamed": outcomes[RENAMED], "merged": outcomes[MERGED]}


def _rename_rows(tx: FeatureTransaction, old: str, new: str) -> Counter[str]:
    """Bring every table up to date, and count the cases in force that were renamed and merged."""
    counts.rename_in_saved(tx, old, new)
    _rename_actions(tx, old, new)
    _rename_pins(tx, old, new)
    items = _items_that_may_name(tx, old)
    seen_old = update(answers).where(answers.c.feature_pk == tx.feature.pk, answers.c.verdict == old)
    tx.connection.execute(seen_old.values(verdict=new))

    outcomes: Counter[str] = Counter()
    for input_hash, item in items:
        about_item = (
            cases.c.feature_pk == tx.feature.pk,
            cases.c.input_hash == input_hash,
            cases.c.item == item,
        )
        old_cases = tx.connection.execute(select(cases).where(*about_item)).all()
        for row in tx.run(answer_queries.ALL_OF_ITEM, hash=input_hash, item=item):
            _rename_answer(tx, row, old, new)
        case_sync.sync_item(tx, input_hash, item, MERGED)
        for old_case in old_cases:
            outcome = _link_to_successor(tx, old_case, old, new)
            if outcome and old_case.state == IN_FORCE:
                outcomes[outcome] += 1
    return outcomes


def _items_that_may_name(tx: FeatureTransaction, verdict: str) -> list[tuple[str, str]]:
    """List the items with an explicit answer that saw this verdict, asks for it, or has other checks."""
    query = (
        select(answers.c.input_hash, answers.c.item)
        .outerjoin_from(answers, disagreements, disagreements.c.answer_pk == answers.c.pk)
        .where(answers.c.feature_pk == tx.feature.pk, answers.c.answer != DEFERRED)
        .where(
            or_(
                answers.c.verdict == verdict,
                disagreements.c.expected == verdict,
                disagreements.c.checks.is_not(None),
            )
        )
        .distinct()
    )
    return [(row.input_hash, row.item) for row in tx.connection.execute(query)]


def _rename_answer(tx: FeatureTransaction, row: Any, old: str, new: str) -> None:
    """Rewrite one answer in today's names, without the checks that the model's output now meets."""
    stored = answer_queries.from_row(tx, row)
    if stored.spec.kind != "verdict" or not stored.answer.is_explicit:
        return
    decision = tx.decision_by_pk(row.decision_pk)
    answer = stored.answer
    own_disagreement = disagreements.c.answer_pk == row.pk
    if stored.disagrees:
        checks = renamed_checks(answer.checks, {old: new})
        failed = [check for check in checks if not is_met(check, decision.parsed, stored.spec)]
        if failed:
            answer = replace(answer, expected=short_forms(failed)[0], checks=tuple(failed))
            checks_text = jsontext.dumps(failed) if answer.expected is None else None
            changed = update(disagreements).where(own_disagreement)
            tx.connection.execute(changed.values(expected=answer.expected, checks=checks_text))
        else:
            answer = _without_disagreement(answer)
            tx.connection.execute(delete(disagreements).where(own_disagreement))

    key = None
    if stored.group_key is not None and answer.is_explicit:
        key = group_key(answer, decision, row.item)
    if (answer.answer, key) != (row.answer, row.group_key):
        own = update(answers).where(answers.c.pk == row.pk)
        tx.connection.execute(own.values(answer=answer.answer, ruling=answer.ruling, group_key=key))
    if not answer.is_explicit:
        open_ranks.refresh(tx, decision)


def _without_disagreement(answer: Answer) -> Answer:
    """Return what a disagreement still says once the model's verdict meets it.

    Someone who named that very verdict has said that it is right, so their claim stays, as an agreement.
    Dropping it would hand a contest to the other side. A bound never said that a verdict was right.
    """
    if answer.expected is not None:
        return replace(answer, answer=AGREED, expected=None, checks=())
    return replace(answer, answer=DEFERRED, checks=(), ruling=False)


def _link_to_successor(tx: FeatureTransaction, old_case: Any, old: str, new: str) -> str | None:
    """Note which case takes an old one's place. Return why it was withdrawn, or None if it was not."""
    in_feature = select(cases).where(cases.c.feature_pk == tx.feature.pk)
    if tx.connection.execute(in_feature.where(cases.c.pk == old_case.pk)).one().state != WITHDRAWN:
        return None
    checks = renamed_checks(json.loads(old_case.checks), {old: new})
    successor_id = case_id_of_text(
        tx.feature.name, tx.decision_by_pk(old_case.decision_pk).input_text, checks
    )
    successor = tx.connection.execute(in_feature.where(cases.c.id == successor_id)).first()
    if successor is None or successor.state == WITHDRAWN:
        return MERGED

    ancestors = {old_case.id, *(old_case.replaces or "").split(), *(successor.replaces or "").split()}
    ancestors.discard(successor_id)  # a verdict may be given its first name again
    replaces = " ".join(sorted(ancestors))
    tx.connection.execute(update(cases).where(cases.c.pk == successor.pk).values(replaces=replaces))
    tx.connection.execute(update(cases).where(cases.c.pk == old_case.pk).values(why=RENAMED))
    return RENAMED


def _rename_actions(tx: FeatureTransaction, old: str, new: str) -> None:
    """Rename what people did. After a merge, an action may no longer differ from the model."""
    in_feature = actions.c.feature_pk == tx.feature.pk
    tx.connection.execute(update(actions).where(in_feature, actions.c.did == old).values(did=new))
    differing = select(actions).where(in_feature, actions.c.did == new, actions.c.differs)
    for row in tx.connection.execute(differing).all():
        if tx.decision_by_pk(row.decision_pk).parsed.verdict(row.item) == new:
            tx.connection.execute(update(actions).where(actions.c.pk == row.pk).values(differs=False))


def _rename_pins(tx: FeatureTransaction, old: str, new: str) -> None:
    """Rename the verdict in the pins whose checks a person chose. Other pins follow their decision."""
    with_checks = select(pins).where(pins.c.feature_pk == tx.feature.pk, pins.c.checks.is_not(None))
    for row in tx.connection.execute(with_checks).all():
        checks = jsontext.dumps(renamed_checks(json.loads(row.checks), {old: new}))
        tx.connection.execute(update(pins).where(pins.c.pk == row.pk).values(checks=checks))
