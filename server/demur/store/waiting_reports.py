"""Counting and reading the reports that wait for a reviewer.

The table `report_counts` has a row for each group of waiting reports about an item that come from one domain
and say the same thing. It follows from the answers, in their transaction, so that the queue never has to
count thousands of reports.
"""

from typing import NamedTuple

from sqlalchemy import Text, bindparam, delete, exists, false, func, or_, select

from demur.domain.answers import DEFERRED, Person
from demur.domain.resolution import REPORTED, Resolution, StoredAnswer
from demur.store import answer_queries
from demur.store.connection.database import upsert
from demur.store.tables import answers, report_counts
from demur.store.transaction import FeatureTransaction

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


_OF_ITEM = (
    report_counts.c.feature_pk == bindparam("feature"),
    report_counts.c.input_hash == bindparam("hash"),
    report_counts.c.item == bindparam("item"),
)
_COUNTS = select(report_counts).where(*_OF_ITEM)
_DELETE_ALL = delete(report_counts).where(*_OF_ITEM)
_DELETE_EMPTY = _DELETE_ALL.where(report_counts.c.viewers <= 0)
_ADD_VIEWERS = upsert(
    lambda insert: (
        insert(report_counts)
        .inline()
        .on_conflict_do_update(
            index_elements=report_counts.primary_key,
            set_={"viewers": report_counts.c.viewers + insert(report_counts).excluded.viewers},
        )
    )
)

_IS_IN_GROUP = (answers.c.state == REPORTED, answers.c.group_key == bindparam("group_key"))
_FIRST = (
    answer_queries.ANSWERS.where(*answer_queries.IS_ABOUT_ITEM, *_IS_IN_GROUP).order_by(answers.c.at).limit(1)
)
_NOTES = (
    select(answers.c.note)
    .where(*answer_queries.IS_ABOUT_ITEM, *_IS_IN_GROUP, answers.c.note.is_not(None))
    .order_by(answers.c.at)
    .limit(_NOTES_TO_READ)
)

_report = answers.alias("report")
_LATEST_REPORT_AT = (
    select(_report.c.at)
    .where(
        _report.c.feature_pk == report_counts.c.feature_pk,
        _report.c.input_hash == report_counts.c.input_hash,
        _report.c.item == report_counts.c.item,
        _report.c.state == REPORTED,
        _report.c.group_key == report_counts.c.group_key,
    )
    .order_by(_report.c.at.desc())
    .limit(1)
    .correlate(report_counts)
    .scalar_subquery()
)
# A report that arrives after the reviewer deferred the item brings it back.
_DEFERRED_SINCE = exists().where(
    answers.c.feature_pk == report_counts.c.feature_pk,
    answers.c.input_hash == report_counts.c.input_hash,
    answers.c.item == report_counts.c.item,
    answers.c.is_viewer == false(),
    answers.c.person == bindparam("reviewer"),
    answers.c.answer == DEFERRED,
    answers.c.at > _LATEST_REPORT_AT,
)
_DOMAIN = bindparam("domain", type_=Text)  # null means every domain
_ITEM_IN_DOMAIN = (report_counts.c.input_hash, report_counts.c.item, report_counts.c.domain)
_MOST_REPORTED = (
    select(*_ITEM_IN_DOMAIN)
    .where(report_counts.c.feature_pk == bindparam("feature"), ~_DEFERRED_SINCE)
    .where(or_(_DOMAIN.is_(None), report_counts.c.domain == _DOMAIN))
    .group_by(*_ITEM_IN_DOMAIN)
    .order_by(func.sum(report_counts.c.viewers).desc(), func.min(report_counts.c.since))
    .limit(bindparam("limit"))
)


def recount(tx: FeatureTransaction, input_hash: str, item: str, resolution: Resolution) -> None:
    """Write an item's counts afresh, from a resolution of all its answers."""
    by_group: dict[str | None, list[StoredAnswer]] = {}
    for stored, state in resolution.states.items():
        if state == REPORTED:
            by_group.setdefault(stored.group_key, []).append(stored)
    tx.run(_DELETE_ALL, hash=input_hash, item=item)
    for reports in by_group.values():
        first = min(reports, key=lambda report: report.at)
        viewers = {report.person for report in reports}
        _add_viewers(tx, input_hash, item, first, len(viewers))


def count_change(
    tx: FeatureTransaction, input_hash: str, item: str, *, old: list[StoredAnswer], new: list[StoredAnswer]
) -> None:
    """Adjust an item's counts after one viewer's answers about it changed from `old` to `new`.

    A viewer counts once in a group, even if they reported several twins with different outputs.
    """
    old_groups = _waiting_by_group(old)
    new_groups = _waiting_by_group(new)
    for key in new_groups.keys() - old_groups.keys():
        _add_viewers(tx, input_hash, item, new_groups[key], 1)
    for key in old_groups.keys() - new_groups.keys():
        _add_viewers(tx, input_hash, item, old_groups[key], -1)
        tx.run(_DELETE_EMPTY, hash=input_hash, item=item)


def most_reported(
    tx: FeatureTransaction, reviewer: Person, limit: int, domain: str | None
) -> list[ReportedItem]:
    """List the items with reports that the reviewer has not deferred, those with most viewers first."""
    rows = tx.run(_MOST_REPORTED, reviewer=reviewer.name, limit=limit, domain=domain)
    return [ReportedItem(row.input_hash, row.item, row.domain) for row in rows]


def groups(tx: FeatureTransaction, reported: ReportedItem) -> list[WaitingGroup]:
    """Return the groups of reports about an item from one domain, oldest first."""
    found = []
    for count in tx.run(_COUNTS, hash=reported.input_hash, item=reported.item):
        if count.domain == reported.domain:
            row = tx.run(_FIRST, hash=reported.input_hash, item=reported.item, group_key=count.group_key)[0]
            found.append(WaitingGroup(answer_queries.from_row(tx, row), count.viewers))
    return sorted(found, key=lambda group: group.first.at)


def notes(tx: FeatureTransaction, reported: ReportedItem, group: WaitingGroup) -> list[str]:
    """Return the first few different notes of a group's reports."""
    rows = tx.run(_NOTES, hash=reported.input_hash, item=reported.item, group_key=group.first.group_key)
    different = dict.fromkeys(row.note for row in rows)
    return list(different)[:_MAX_NOTES]


def _waiting_by_group(own: list[StoredAnswer]) -> dict[str | None, StoredAnswer]:
    return {stored.group_key: stored for stored in own if stored.state == REPORTED}


def _add_viewers(
    tx: FeatureTransaction, input_hash: str, item: str, report: StoredAnswer, viewers: int
) -> None:
    """Add to the count of the group that `report` belongs to, making its row if there is none."""
    row = {
        "feature_pk": tx.feature.pk,
        "input_hash": input_hash,
        "item": item,
        "group_key": report.group_key,
        "domain": report.domain,
        "since": report.at,
        "viewers": viewers,
    }
    tx.execute_write(_ADD_VIEWERS(tx.connection), row)
