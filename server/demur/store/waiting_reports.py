"""Counting and reading the reports that wait for a reviewer.

The table `report_counts` has a row for each group of waiting reports about an item that come from one domain
and say the same thing. It follows from the answers, in their transaction, so that the queue never has to
count thousands of reports. `triage` chooses among these rows.
"""

from typing import Any, NamedTuple

from sqlalchemy import Executable, bindparam, case, delete, func, select, update

from demur.domain.checks import direction_of
from demur.domain.resolution import REPORTED, Resolution, StoredAnswer
from demur.store import answer_queries, report_totals
from demur.store.connection.database import upsert
from demur.store.tables import answers, report_counts
from demur.store.transaction import FeatureTransaction

NOTE_ONLY = "note only"  # the direction of a report that has no check

_DIRECTION_CHARS = 200  # keeps an index entry within what PostgreSQL allows
_MAX_NOTES = 20
_NOTES_TO_READ = 100  # more than are shown, because many viewers write the same words


class ReportedItem(NamedTuple):
    """An item of an input that has waiting reports from one domain."""

    input_hash: str
    item: str
    domain: str | None


class WaitingGroup(NamedTuple):
    """Waiting reports that say the same thing: the earliest, and how many viewers gave one."""

    first: StoredAnswer
    viewers: int
    direction: str


_OF_ITEM = (
    report_counts.c.feature_pk == bindparam("feature"),
    report_counts.c.input_hash == bindparam("hash"),
    report_counts.c.item == bindparam("item"),
)
_COUNTS = select(report_counts).where(*_OF_ITEM)
_DELETE_ALL = delete(report_counts).where(*_OF_ITEM)
_DELETE_EMPTY = _DELETE_ALL.where(report_counts.c.viewers <= 0)

_IS_IN_GROUP = (answers.c.state == REPORTED, answers.c.group_key == bindparam("group_key"))
_FIRST = (
    answer_queries.ANSWERS.where(*answer_queries.IS_ABOUT_ITEM, *_IS_IN_GROUP).order_by(answers.c.at).limit(1)
)
_LAST_REPORT_AT = select(func.max(answers.c.at)).where(
    answers.c.feature_pk == bindparam("feature"),
    answers.c.input_hash == bindparam("hash"),
    answers.c.item == bindparam("input_item"),
    answers.c.state == REPORTED,
    answers.c.group_key == bindparam("group"),
)
# A report that is taken back must not go on undoing a deferral. An update's parameters cannot be named as
# its columns are.
_RESET_LATEST = (
    update(report_counts)
    .where(
        report_counts.c.feature_pk == bindparam("feature"), report_counts.c.input_hash == bindparam("hash")
    )
    .where(report_counts.c.item == bindparam("input_item"), report_counts.c.group_key == bindparam("group"))
    .values(latest=_LAST_REPORT_AT.scalar_subquery())
)
_NOTES = (
    select(answers.c.note)
    .where(*answer_queries.IS_ABOUT_ITEM, *_IS_IN_GROUP, answers.c.note.is_not(None))
    .order_by(answers.c.at)
    .limit(_NOTES_TO_READ)
)


@upsert
def _add_to_row(insert: Any) -> Executable:
    """Build the statement that adds viewers to a group's row, making it if there is none."""
    new = insert(report_counts).inline()
    is_later = new.excluded.latest > report_counts.c.latest
    changes = {
        "viewers": report_counts.c.viewers + new.excluded.viewers,
        "latest": case((is_later, new.excluded.latest), else_=report_counts.c.latest),
    }
    statement: Executable = new.on_conflict_do_update(index_elements=report_counts.primary_key, set_=changes)
    return statement


def recount(tx: FeatureTransaction, input_hash: str, item: str, resolution: Resolution) -> None:
    """Write an item's counts afresh, from a resolution of all its answers."""
    by_group: dict[str | None, list[StoredAnswer]] = {}
    for stored, state in resolution.states.items():
        if state == REPORTED:
            by_group.setdefault(stored.group_key, []).append(stored)
    old_rows = tx.run(_COUNTS, hash=input_hash, item=item)
    if not old_rows and not by_group:
        return
    tx.run(_DELETE_ALL, hash=input_hash, item=item)
    for reports in by_group.values():
        viewers = {report.person for report in reports}
        _add_viewers(tx, input_hash, item, reports, len(viewers))
    report_totals.apply_change(tx, old=old_rows, new=tx.run(_COUNTS, hash=input_hash, item=item))


def count_change(
    tx: FeatureTransaction, input_hash: str, item: str, *, old: list[StoredAnswer], new: list[StoredAnswer]
) -> None:
    """Adjust an item's counts after one viewer's answers about it changed from `old` to `new`.

    A viewer counts once in a group, even if they reported several twins with different outputs.
    """
    old_groups = _waiting_by_group(old)
    new_groups = _waiting_by_group(new)
    if not old_groups and not new_groups:
        return
    old_rows = tx.run(_COUNTS, hash=input_hash, item=item)
    for key, reports in new_groups.items():
        _add_viewers(tx, input_hash, item, reports, int(key not in old_groups))
    for key in old_groups.keys() - new_groups.keys():
        _add_viewers(tx, input_hash, item, old_groups[key], -1)
        tx.run(_DELETE_EMPTY, hash=input_hash, item=item)
        tx.run(_RESET_LATEST, hash=input_hash, input_item=item, group=key)
    report_totals.apply_change(tx, old=old_rows, new=tx.run(_COUNTS, hash=input_hash, item=item))


def groups(tx: FeatureTransaction, reported: ReportedItem) -> list[WaitingGroup]:
    """Return the groups of reports about an item from one domain, oldest first."""
    found = []
    for count in tx.run(_COUNTS, hash=reported.input_hash, item=reported.item):
        if count.domain == reported.domain:
            first = first_of_group(tx, reported, count.group_key)
            found.append(WaitingGroup(first, count.viewers, count.direction))
    return sorted(found, key=lambda group: group.first.at)


def first_of_group(tx: FeatureTransaction, reported: ReportedItem, group_key: str) -> StoredAnswer:
    """Return the earliest waiting report of a group."""
    row = tx.run(_FIRST, hash=reported.input_hash, item=reported.item, group_key=group_key)[0]
    return answer_queries.from_row(tx, row)


def notes(tx: FeatureTransaction, reported: ReportedItem, group: WaitingGroup) -> list[str]:
    """Return the first few different notes of a group's reports."""
    rows = tx.run(_NOTES, hash=reported.input_hash, item=reported.item, group_key=group.first.group_key)
    different = dict.fromkeys(row.note for row in rows)
    return list(different)[:_MAX_NOTES]


def _waiting_by_group(own: list[StoredAnswer]) -> dict[str | None, list[StoredAnswer]]:
    by_group: dict[str | None, list[StoredAnswer]] = {}
    for stored in own:
        if stored.state == REPORTED:
            by_group.setdefault(stored.group_key, []).append(stored)
    return by_group


def _add_viewers(
    tx: FeatureTransaction, input_hash: str, item: str, reports: list[StoredAnswer], viewers: int
) -> None:
    """Add to the count of the group that these reports belong to."""
    first = min(reports, key=lambda report: report.at)
    row = {
        "feature_pk": tx.feature.pk,
        "input_hash": input_hash,
        "item": item,
        "group_key": first.group_key,
        "domain": first.domain,
        "since": first.at,
        "latest": max(report.at for report in reports),
        "viewers": viewers,
        "direction": _direction(tx, first),
        "verdict": first.seen.verdict,
        "expected": first.answer.expected,
    }
    tx.execute_write(_add_to_row(tx.connection), row)


def _direction(tx: FeatureTransaction, report: StoredAnswer) -> str:
    if report.answer.is_note_only:
        return NOTE_ONLY
    recorded = tx.decision_by_pk(report.decision_pk).parsed
    return direction_of(report.answer.checks, recorded, report.spec)[:_DIRECTION_CHARS]
