"""Renaming a verdict in a feature's answers, actions, counts and cases.

Decisions are left as they were recorded: `domain.feature` says how they are read afterwards. A case's id
follows from its checks, so a case that names the verdict is withdrawn, and its successor points back to it.

One short transaction makes the rename. The cases then follow a few at a time, so that other writers get their
turn. Until its own turn a case still has the old name, which is read as the new one.
"""

import json
from collections import Counter
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from demur.domain import jsontext
from demur.domain.answers import AGREED, DEFERRED, Answer
from demur.domain.checks import case_id_of_text, is_met, short_forms
from demur.domain.claims import group_key
from demur.domain.errors import InputError
from demur.domain.feature import renamed_checks, renamed_definition, validate_rename
from demur.domain.jsontext import quote
from demur.domain.payloads import RenameResult
from demur.store import answer_queries, case_sync, counts, features, ranking
from demur.store.case_content import IN_FORCE, WITHDRAWN
from demur.store.connection.database import Database, yield_write_lock
from demur.store.features import FeatureRow
from demur.store.tables import actions, answers, cases, disagreements, pins, renames
from demur.store.transaction import FeatureTransaction, write_transaction

RENAMED = "renamed"  # why a case was withdrawn, when it has a successor
MERGED = "merged"  # why it was, when the model's verdict has become the one that it asked for

_ITEMS_PER_TRANSACTION = 100

_CASES = select(cases).where(
    cases.c.feature_pk == bindparam("feature"),
    cases.c.input_hash == bindparam("hash"),
    cases.c.item == bindparam("item"),
)
_CASE_BY_ID = select(cases).where(cases.c.feature_pk == bindparam("feature"), cases.c.id == bindparam("id"))
_UPDATE_CASE = update(cases).where(cases.c.pk == bindparam("case"))


def rename(
    database: Database, feature: FeatureRow, old: str, new: str, *, merge: bool = False
) -> RenameResult:
    """Rename a verdict or, with `merge`, merge it into `new`. It makes a new version.

    Doing it again straight away only finishes what was interrupted, so the request is safe to repeat.
    """
    with write_transaction(database, feature) as tx:
        feature = tx.feature
        if features.renames_in(tx.connection, feature, feature.version, feature.version) != [(old, new)]:
            feature = _add_rename(tx, old, new, merge)
        items = _items_that_may_name(tx, new)

    outcomes: Counter[str | None] = Counter()
    for start in range(0, len(items), _ITEMS_PER_TRANSACTION):
        yield_write_lock()
        with write_transaction(database, feature) as tx:
            for input_hash, item in items[start : start + _ITEMS_PER_TRANSACTION]:
                outcomes.update(_rename_item(tx, input_hash, item, old, new))
    return {"version": feature.version, "renamed": outcomes[RENAMED], "merged": outcomes[MERGED]}


def _add_rename(before: FeatureTransaction, old: str, new: str, merge: bool) -> FeatureRow:
    """Add the version that has the new name, and rename it wherever one statement can."""
    connection = before.connection
    definitions = before.feature.definitions(connection)
    validate_rename(definitions, old, new)
    if not merge and any({old, new} <= set(definition.verdicts) for definition in definitions):
        raise _merge_refusal(before, old, new)
    feature = features.add_version(connection, before.feature, renamed_definition(definitions[-1], old, new))
    connection.execute(
        insert(renames).values(feature_pk=feature.pk, version=feature.version, old=old, new=new)
    )

    of_feature = answers.c.feature_pk == feature.pk
    connection.execute(update(answers).where(of_feature, answers.c.verdict == old).values(verdict=new))
    in_feature = disagreements.c.answer_pk.in_(select(answers.c.pk).where(of_feature))
    asking = update(disagreements).where(in_feature, disagreements.c.expected == old)
    connection.execute(asking.values(expected=new))
    tx = FeatureTransaction(connection, feature)
    try:
        counts.rename_in_saved(tx, old, new)
        _rename_actions(tx, old, new)
        _rename_pins(tx, old, new)
    finally:
        features.forget_definitions()  # if this is rolled back, the version's number is used again
    return feature


def _merge_refusal(tx: FeatureTransaction, old: str, new: str) -> InputError:
    """Say what a merge would lose, since it may be a mistyped rename, and cannot be undone."""
    between_the_two = (
        select(func.count())
        .join_from(answers, disagreements, disagreements.c.answer_pk == answers.c.pk)
        .where(answers.c.feature_pk == tx.feature.pk)
        .where(answers.c.verdict.in_([old, new]), disagreements.c.expected.in_([old, new]))
    )
    lost = tx.connection.scalar(between_the_two)
    return InputError(
        f"{quote(new)} is a verdict already, so this would merge {quote(old)} into it, for good. "
        f"Disagreements between the two would become agreements: there are {lost:,}. "
        "Nothing was changed. To merge them, add --merge (merge=True in Python).",
        code="merge_refused",
    )


def _items_that_may_name(tx: FeatureTransaction, verdict: str) -> list[tuple[str, str]]:
    """List the items with an explicit answer that saw this verdict, asks for it, or has other checks."""
    may_name = (answers.c.verdict == verdict) | (disagreements.c.expected == verdict)
    query = (
        select(answers.c.input_hash, answers.c.item)
        .outerjoin_from(answers, disagreements, disagreements.c.answer_pk == answers.c.pk)
        .where(answers.c.feature_pk == tx.feature.pk, answers.c.answer != DEFERRED)
        .where(may_name | disagreements.c.checks.is_not(None))
        .distinct()
    )
    return [(row.input_hash, row.item) for row in tx.connection.execute(query)]


def _rename_item(tx: FeatureTransaction, input_hash: str, item: str, old: str, new: str) -> list[str | None]:
    """Rename one item's answers and cases. Return, for each case that was in force, why it was withdrawn."""
    old_cases = tx.run(_CASES, hash=input_hash, item=item)
    for row in tx.run(answer_queries.ALL_OF_ITEM, hash=input_hash, item=item):
        _rename_answer(tx, row, old, new)
    case_sync.sync_item(tx, input_hash, item, MERGED)
    outcomes = [(case.state, _link_to_successor(tx, case, old, new)) for case in old_cases]
    return [why for state, why in outcomes if state == IN_FORCE]


def _rename_answer(tx: FeatureTransaction, row: Any, old: str, new: str) -> None:
    """Rewrite one answer in today's names, without the checks that the model's output now meets."""
    stored = answer_queries.from_row(tx, row)
    if new not in stored.spec.verdicts or not stored.answer.is_explicit:
        return
    decision = tx.decision_by_pk(row.decision_pk)
    answer = stored.answer
    own_disagreement = disagreements.c.answer_pk == row.pk
    if stored.disagrees:
        checks = renamed_checks(answer.checks, {old: new})
        failed = [check for check in checks if not is_met(check, decision.parsed, stored.spec)]
        if not failed:
            answer = _without_disagreement(answer)
            tx.connection.execute(delete(disagreements).where(own_disagreement))
        elif tuple(failed) != answer.checks:
            answer = answer._replace(expected=short_forms(failed)[0], checks=tuple(failed))
            checks_text = jsontext.dumps(failed) if answer.expected is None else None
            changed = update(disagreements).where(own_disagreement)
            tx.connection.execute(changed.values(expected=answer.expected, checks=checks_text))

    key = None
    if stored.group_key is not None and answer.is_explicit:
        key = group_key(answer, decision, row.item)
    if (answer.answer, key) != (row.answer, row.group_key):
        own = update(answers).where(answers.c.pk == row.pk)
        tx.connection.execute(own.values(answer=answer.answer, ruling=answer.ruling, group_key=key))
    if not answer.is_explicit:
        ranking.refresh_open_ranks(tx, decision)


def _without_disagreement(answer: Answer) -> Answer:
    """Return what a disagreement still says once the model's verdict meets it.

    Someone who named that very verdict has said that it is right, so their claim stays, as an agreement.
    Dropping it would hand a contest to the other side. A bound never said that a verdict was right.
    """
    if answer.expected is not None:
        return answer._replace(answer=AGREED, expected=None, checks=())
    return answer._replace(answer=DEFERRED, checks=(), ruling=False)


def _link_to_successor(tx: FeatureTransaction, old_case: Any, old: str, new: str) -> str | None:
    """Note which case takes an old one's place. Return why it was withdrawn, or None if it was not."""
    if tx.run(_CASE_BY_ID, id=old_case.id)[0].state != WITHDRAWN:
        return None
    checks = renamed_checks(json.loads(old_case.checks), {old: new})
    input_text = tx.decision_by_pk(old_case.decision_pk).input_text
    successor_id = case_id_of_text(tx.feature.name, input_text, jsontext.dumps(checks))
    successor = tx.run(_CASE_BY_ID, id=successor_id).first()
    if successor is None or successor.state == WITHDRAWN:
        return MERGED

    ancestors = {old_case.id, *(old_case.replaces or "").split(), *(successor.replaces or "").split()}
    ancestors.discard(successor_id)  # a verdict may be given its first name again
    tx.execute_write(_UPDATE_CASE, {"case": successor.pk, "replaces": " ".join(sorted(ancestors))})
    tx.execute_write(_UPDATE_CASE, {"case": old_case.pk, "why": RENAMED})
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
