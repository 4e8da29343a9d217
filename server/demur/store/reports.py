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

from sqlalchemy import bindparam, func, select

from demur.domain import clock
from demur.domain.answers import Person
from demur.domain.checks import direction_of
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.domain.payloads import WaitingDirection
from demur.domain.resolution import REPORTED, Resolution, StoredAnswer
from demur.store import answer_queries
from demur.store.tables import answers, direction_visits, report_counts
from demur.store.transaction import FeatureTransaction, in_domain, in_feature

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

    def describe(self) -> WaitingDirection:
        """Return the direction as replies give it."""
        return {
            "verdict": self.verdict,
            "expected": self.expected,
            "count": self.items,
            "direction": self.label,
            "deferred": not self.open_domains,
        }


_IN_GROUP = answer_queries.ALL_OF_ITEM.where(
    answers.c.state == REPORTED, answers.c.group_key == bindparam("group_key")
)
_FIRST = _IN_GROUP.order_by(answers.c.at).limit(1)
_LATEST = _IN_GROUP.order_by(answers.c.at.desc()).limit(1)
_NOTES = _FIRST.with_only_columns(answers.c.note).where(answers.c.note.is_not(None)).limit(_NOTES_TO_READ)

_ITEM_COUNT = func.count((report_counts.c.input_hash + report_counts.c.item).distinct())
_REPORTED_ITEMS = select(_ITEM_COUNT).where(in_feature(report_counts), in_domain(report_counts.c.domain))
_TOTALS = (
    select(report_counts.c.direction, report_counts.c.domain, _ITEM_COUNT.label("item_count"))
    .add_columns(func.sum(report_counts.c.viewers).label("viewers"))
    .add_columns(*(func.max(report_counts.c[name]).label(name) for name in ("latest", "verdict", "expected")))
    .where(in_feature(report_counts))
    .group_by(report_counts.c.direction, report_counts.c.domain)
)


def recount(tx: FeatureTransaction, input_hash: str, item: str, resolution: Resolution) -> None:
    """Write an item's counts afresh, from a resolution of all its answers."""
    tx.delete(report_counts, input_hash=input_hash, item=item)
    waiting = [stored for stored, state in resolution.states.items() if state == REPORTED]
    for reports in _by_group(waiting).values():
        viewers = {report.person for report in reports}
        first = min(reports, key=lambda report: report.at)
        _set_count(tx, input_hash, item, first, len(viewers), max(report.at for report in reports))


def count_change(
    tx: FeatureTransaction, input_hash: str, item: str, *, old: list[StoredAnswer], new: list[StoredAnswer]
) -> None:
    """Adjust an item's counts after one viewer's answers about it changed from `old` to `new`.

    A viewer counts once in a group, even if they reported several twins with different outputs.
    """
    old_groups = _by_group([stored for stored in old if stored.state == REPORTED])
    new_groups = _by_group([stored for stored in new if stored.state == REPORTED])
    for key, reports in (old_groups | new_groups).items():
        count = tx.rows(report_counts, input_hash=input_hash, item=item, group_key=key).first()
        viewers = (count.viewers if count else 0) + (key in new_groups) - (key in old_groups)
        # The time is read again, since a report that is taken back must not go on undoing a deferral.
        latest = tx.run(_LATEST, hash=input_hash, item=item, group_key=key).first()
        if latest is None:
            tx.delete(report_counts, input_hash=input_hash, item=item, group_key=key)
        else:
            _set_count(tx, input_hash, item, reports[0], viewers, latest.at)


def groups(tx: FeatureTransaction, input_hash: str, item: str, domain: str | None) -> list[WaitingGroup]:
    """Return the groups of reports about an item from one domain, oldest first."""
    found = []
    for count in tx.rows(report_counts, input_hash=input_hash, item=item):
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


def _set_count(
    tx: FeatureTransaction, input_hash: str, item: str, first: StoredAnswer, viewers: int, latest: int
) -> None:
    """Write the count of a report's group. The report describes the group only if it has no row yet."""
    direction = NOTE_ONLY
    if not first.answer.is_note_only:
        direction = direction_of(first.answer.checks, tx.decision_by_pk(first.decision_pk).parsed, first.spec)
    row = {
        "input_hash": input_hash,
        "item": item,
        "group_key": first.group_key,
        "domain": first.domain,
        "since": first.at,
        "latest": latest,
        "viewers": viewers,
        "direction": direction[:_DIRECTION_CHARS],
        "verdict": first.seen.verdict,
        "expected": first.answer.expected,
    }
    tx.insert(report_counts, row, replacing=("viewers", "latest"))


def directions(tx: FeatureTransaction, reviewer: Person, domain: str | None) -> list[Direction]:
    """Return the directions that have waiting reports in a domain, or in any, the largest first."""
    totals_by_label: dict[str, list[Any]] = {}
    for total in tx.run(_TOTALS):
        totals_by_label.setdefault(total.direction, []).append(total)
    visits_by_label: dict[str, list[Any]] = {}
    for visit in tx.rows(direction_visits, reviewer=reviewer.name):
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
    waiting = [direction for direction in directions(tx, reviewer, domain) if direction.label == label]
    if not waiting:
        return 0
    deferred_at = None if undo else waiting[0].latest
    row = _visit(reviewer, label, domain) | {"deferred_at": deferred_at}
    tx.insert(direction_visits, row, replacing=("seen_at", "deferred_at"))
    return 0 if undo else waiting[0].items


def mark_seen(tx: FeatureTransaction, reviewer: Person, input_hash: str, item: str) -> None:
    """Note that a reviewer has seen the directions of an item's waiting reports."""
    for label in {row.direction for row in tx.rows(report_counts, input_hash=input_hash, item=item)}:
        tx.insert(direction_visits, _visit(reviewer, label, domain=None), replacing=("seen_at",))


def _visit(reviewer: Person, label: str, domain: str | None) -> dict[str, Any]:
    """Build a row of `direction_visits`."""
    return {
        "reviewer": reviewer.name,
        "group_hash": hashlib.sha256(json.dumps([label, domain]).encode()).hexdigest(),
        "direction": label,
        "domain": domain,
        "seen_at": clock.now(),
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
