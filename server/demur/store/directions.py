"""The directions of waiting reports, such as `login → sso`: their sizes, and who has seen them.

A reviewer may defer a whole direction. That asserts nothing and changes no answer. It lasts until the next
report in that direction.
"""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Executable, bindparam, func, select

from demur.domain import clock, limits
from demur.domain.answers import Person
from demur.domain.payloads import Waiting, WaitingDirection
from demur.store import report_totals
from demur.store.connection.database import upsert
from demur.store.tables import direction_visits, report_counts
from demur.store.transaction import FeatureTransaction

_OF_ITEM = select(report_counts.c.direction).where(
    report_counts.c.feature_pk == bindparam("feature"),
    report_counts.c.input_hash == bindparam("hash"),
    report_counts.c.item == bindparam("item"),
)
_VISITS = select(direction_visits).where(
    direction_visits.c.feature_pk == bindparam("feature"),
    direction_visits.c.reviewer == bindparam("reviewer"),
)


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


@upsert
def _set_visit(insert: Any) -> Executable:
    """Build the statement that notes a visit. One without a deferral keeps the earlier deferral."""
    new = insert(direction_visits).inline()
    deferred_at = func.coalesce(new.excluded.deferred_at, direction_visits.c.deferred_at)
    statement: Executable = new.on_conflict_do_update(
        index_elements=direction_visits.primary_key,
        set_={"seen_at": new.excluded.seen_at, "deferred_at": deferred_at},
    )
    return statement


def read(tx: FeatureTransaction, reviewer: Person | None, domain: str | None) -> list[Direction]:
    """Return the directions that have waiting reports in a domain, or in any, the largest first."""
    totals_by_label: dict[str, list[Any]] = {}
    for total in report_totals.of_directions(tx):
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


def describe(tx: FeatureTransaction, directions: list[Direction], domain: str | None) -> Waiting:
    """Say how much is waiting, given what `read` returned for this domain."""
    described: list[WaitingDirection] = []
    for direction in directions[: limits.QUEUE_ITEMS]:
        described.append(
            {
                "verdict": direction.verdict,
                "expected": direction.expected,
                "count": direction.items,
                "direction": direction.label,
                "deferred": not direction.open_domains,
            }
        )
    return {"reports": report_totals.item_count(tx, domain), "directions": described}


def defer(tx: FeatureTransaction, reviewer: Person, label: str, domain: str | None) -> int:
    """Keep a direction out of a reviewer's lists until it grows, and return how many items it has."""
    for direction in read(tx, None, domain):
        if direction.label == label:
            _visit(tx, reviewer, label, domain, deferred_at=direction.latest)
            return direction.items
    return 0


def mark_seen(tx: FeatureTransaction, reviewer: Person, input_hash: str, item: str) -> None:
    """Note that a reviewer has seen the directions of an item's waiting reports."""
    rows = tx.run(_OF_ITEM, hash=input_hash, item=item)
    for label in {row.direction for row in rows}:
        _visit(tx, reviewer, label, domain=None, deferred_at=None)


def _visit(
    tx: FeatureTransaction, reviewer: Person, label: str, domain: str | None, deferred_at: int | None
) -> None:
    row = {
        "feature_pk": tx.feature.pk,
        "reviewer": reviewer.name,
        "group_hash": report_totals.Group(label, domain).key,
        "direction": label,
        "domain": domain,
        "seen_at": clock.now(),
        "deferred_at": deferred_at,
    }
    tx.execute_write(_set_visit(tx.connection), row)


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
