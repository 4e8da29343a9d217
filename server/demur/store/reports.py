"""The viewers' reports that wait for a reviewer, and their directions, such as `login → sso`.

The table `report_counts` has a row for each group of waiting reports about an item that come from one domain
and say the same thing. It follows from the answers, in their transaction, so that the queue never has to
count thousands of reports. `triage` chooses among these rows.

A reviewer may defer a whole direction. That asserts nothing and changes no answer. It lasts until the next
report in that direction.
"""

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Executable, bindparam, case, delete, func, select, update

from demur.domain import clock
from demur.domain.answers import Person
from demur.domain.checks import direction_of
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.domain.resolution import REPORTED, Resolution, StoredAnswer
from demur.store import answer_queries
from demur.store.connection.database import upsert
from demur.store.tables import answers, direction_visits, report_counts
from demur.store.transaction import FeatureTransaction, in_domain, replacing

NOTE_ONLY = "note only"  # the direction of a report that has no check

_DIRECTION_CHARS = 200  # keeps an index entry within what PostgreSQL allows
_MAX_NOTES = 20
_NOTES_TO_READ = 100  # more than are shown, because many viewers write the same words


class WaitingGroup(NamedTuple):
    """Waiting reports about an item that come from one domain and say the same thing."""

    first: StoredAnswer
    latest: int  # when the last one came
    viewers: int
    direction: str

    @property
    def id(self) -> str:
        """A name for just these reports, which `named_by` reads."""
        return f"{self.first.group_key}.{self.first.at}.{self.latest}"


@dataclass
class Direction:
    """The waiting reports that name one sort of mistake, as one reviewer stands to them."""

    label: str
    verdict: str | None
    expected: str | None
    items: int = 0  # an item counts once for each domain that reported it, since each is asked apart
    viewers: int = 0
    latest: int = 0  # when the last report came
    seen_at: int = 0  # when the reviewer last answered or deferred one of its items
    open_domains: set[str | None] = field(default_factory=set)
    deferred_domains: set[str | None] = field(default_factory=set)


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

_ITEM_COUNT = func.count((report_counts.c.input_hash + report_counts.c.item).distinct())
_REPORTED_ITEMS = select(_ITEM_COUNT).where(
    report_counts.c.feature_pk == bindparam("feature"), in_domain(report_counts.c.domain)
)
_TOTALS = (
    select(report_counts.c.direction, report_counts.c.domain, _ITEM_COUNT.label("item_count"))
    .add_columns(func.sum(report_counts.c.viewers).label("viewers"))
    .add_columns(*(func.max(report_counts.c[name]).label(name) for name in ("latest", "verdict", "expected")))
    .where(report_counts.c.feature_pk == bindparam("feature"))
    .group_by(report_counts.c.direction, report_counts.c.domain)
)
_VISITS = select(direction_visits).where(
    direction_visits.c.feature_pk == bindparam("feature"),
    direction_visits.c.reviewer == bindparam("reviewer"),
)
_VISIT_KEY = ["feature_pk", "reviewer", "group_hash"]
_SET_SEEN = replacing(direction_visits, key=_VISIT_KEY, columns=["seen_at"])
_SET_DEFERRED = replacing(direction_visits, key=_VISIT_KEY, columns=["seen_at", "deferred_at"])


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
    tx.run(_DELETE_ALL, hash=input_hash, item=item)
    waiting = [stored for stored, state in resolution.states.items() if state == REPORTED]
    for reports in _by_group(waiting).values():
        viewers = {report.person for report in reports}
        _add_viewers(tx, input_hash, item, reports, len(viewers))


def count_change(
    tx: FeatureTransaction, input_hash: str, item: str, *, old: list[StoredAnswer], new: list[StoredAnswer]
) -> None:
    """Adjust an item's counts after one viewer's answers about it changed from `old` to `new`.

    A viewer counts once in a group, even if they reported several twins with different outputs.
    """
    old_groups = _by_group([stored for stored in old if stored.state == REPORTED])
    new_groups = _by_group([stored for stored in new if stored.state == REPORTED])
    for key, reports in new_groups.items():
        _add_viewers(tx, input_hash, item, reports, int(key not in old_groups))
    for key in old_groups.keys() - new_groups.keys():
        _add_viewers(tx, input_hash, item, old_groups[key], -1)
        tx.run(_DELETE_EMPTY, hash=input_hash, item=item)
        tx.run(_RESET_LATEST, hash=input_hash, input_item=item, group=key)


def groups(tx: FeatureTransaction, input_hash: str, item: str, domain: str | None) -> list[WaitingGroup]:
    """Return the groups of reports about an item from one domain, oldest first."""
    found = []
    for count in tx.run(_COUNTS, hash=input_hash, item=item):
        if count.domain == domain:
            first = first_of_group(tx, count)
            found.append(WaitingGroup(first, count.latest, count.viewers, count.direction))
    return sorted(found, key=lambda group: group.first.at)


def first_of_group(tx: FeatureTransaction, count: Any) -> StoredAnswer:
    """Return the earliest waiting report of the group that a row of `report_counts` counts."""
    row = tx.run(_FIRST, hash=count.input_hash, item=count.item, group_key=count.group_key)[0]
    return answer_queries.from_row(tx, row)


def notes(tx: FeatureTransaction, input_hash: str, item: str, group: WaitingGroup) -> list[str]:
    """Return the first few different notes of a group's reports."""
    rows = tx.run(_NOTES, hash=input_hash, item=item, group_key=group.first.group_key)
    different = dict.fromkeys(row.note for row in rows)
    return list(different)[:_MAX_NOTES]


def named_by(id: str, answers: list[StoredAnswer]) -> list[StoredAnswer]:
    """Pick out the reports that a group had when the queue gave it this id."""
    parts = re.fullmatch(r"(\w+)\.([0-9]{1,20})\.([0-9]{1,20})", id)
    if parts is None:
        raise InputError.at("reports", f"{quote(id)} is no report's id. Use the id that the queue gave.")
    first, latest = int(parts[2]), int(parts[3])
    return [stored for stored in answers if stored.group_key == parts[1] and first <= stored.at <= latest]


def _by_group(reports: list[StoredAnswer]) -> dict[str | None, list[StoredAnswer]]:
    by_group: dict[str | None, list[StoredAnswer]] = {}
    for report in reports:
        by_group.setdefault(report.group_key, []).append(report)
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
        "direction": _label(tx, first),
        "verdict": first.seen.verdict,
        "expected": first.answer.expected,
    }
    tx.execute_write(_add_to_row(tx.connection), row)


def _label(tx: FeatureTransaction, report: StoredAnswer) -> str:
    if report.answer.is_note_only:
        return NOTE_ONLY
    recorded = tx.decision_by_pk(report.decision_pk).parsed
    return direction_of(report.answer.checks, recorded, report.spec)[:_DIRECTION_CHARS]


def directions(tx: FeatureTransaction, reviewer: Person | None, domain: str | None) -> list[Direction]:
    """Return the directions that have waiting reports in a domain, or in any, the largest first."""
    totals_by_label: dict[str, list[Any]] = {}
    for total in tx.run(_TOTALS):
        totals_by_label.setdefault(total.direction, []).append(total)
    visits_by_label: dict[str, list[Any]] = {}
    if reviewer is not None and totals_by_label:
        for visit in tx.run(_VISITS, reviewer=reviewer.name):
            visits_by_label.setdefault(visit.direction, []).append(visit)

    found = []
    for label, totals in totals_by_label.items():
        direction = _direction(totals, visits_by_label.get(label, []), domain)
        if direction.items:
            found.append(direction)
    return sorted(found, key=lambda direction: (-direction.items, -direction.viewers, direction.label))


def count_items(tx: FeatureTransaction, domain: str | None) -> int:
    """Return how many items have waiting reports in a domain, or in any."""
    return int(tx.run(_REPORTED_ITEMS, domain=domain).scalar())


def defer(tx: FeatureTransaction, reviewer: Person, label: str, domain: str | None, *, undo: bool) -> int:
    """Keep a direction out of a reviewer's lists until it grows, and return how many items that is."""
    waiting = [direction for direction in directions(tx, None, domain) if direction.label == label]
    if not waiting:
        return 0
    deferred_at = None if undo else waiting[0].latest
    tx.execute_write(_SET_DEFERRED(tx.connection), _visit(tx, reviewer, label, domain, deferred_at))
    return 0 if undo else waiting[0].items


def mark_seen(tx: FeatureTransaction, reviewer: Person, input_hash: str, item: str) -> None:
    """Note that a reviewer has seen the directions of an item's waiting reports."""
    for label in {row.direction for row in tx.run(_COUNTS, hash=input_hash, item=item)}:
        tx.execute_write(_SET_SEEN(tx.connection), _visit(tx, reviewer, label, domain=None))


def _visit(
    tx: FeatureTransaction, reviewer: Person, label: str, domain: str | None, deferred_at: int | None = None
) -> dict[str, Any]:
    """Build a row of `direction_visits`."""
    return {
        "feature_pk": tx.feature.pk,
        "reviewer": reviewer.name,
        "group_hash": hashlib.sha256(json.dumps([label, domain]).encode()).hexdigest(),
        "direction": label,
        "domain": domain,
        "seen_at": clock.now(),
        "deferred_at": deferred_at,
    }


def _direction(totals: list[Any], visits: list[Any], domain: str | None) -> Direction:
    """Add up one direction's totals, of which there is one for each domain."""
    direction = Direction(totals[0].direction, totals[0].verdict, totals[0].expected)
    direction.seen_at = max((visit.seen_at for visit in visits), default=0)
    deferred_at = {visit.domain: visit.deferred_at or 0 for visit in visits}
    is_deferred_everywhere = all(total.latest <= deferred_at.get(None, 0) for total in totals)
    for total in totals:
        if domain not in (None, total.domain):
            continue
        direction.items += total.item_count
        direction.viewers += total.viewers
        direction.latest = max(direction.latest, total.latest)
        is_deferred_here = total.domain is not None and total.latest <= deferred_at.get(total.domain, 0)
        if is_deferred_everywhere or is_deferred_here:
            direction.deferred_domains.add(total.domain)
        else:
            direction.open_domains.add(total.domain)
    return direction
