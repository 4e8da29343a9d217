"""The running totals of waiting reports, so that saying how much waits never reads them all.

The table has a row for each direction in each domain. Rows under `EVERY_DIRECTION` count each reported item
once: one row for each domain, and one without a domain for the whole feature.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Executable, bindparam, case, delete, select

from demur.store.connection.database import upsert
from demur.store.tables import report_totals
from demur.store.transaction import FeatureTransaction

EVERY_DIRECTION = ""

_IN_FEATURE = report_totals.c.feature_pk == bindparam("feature")
_IS_OF_GROUP = report_totals.c.group_hash == bindparam("group")
_OF_DIRECTIONS = select(report_totals).where(_IN_FEATURE, report_totals.c.direction != EVERY_DIRECTION)
_ITEM_COUNT = select(report_totals.c.item_count).where(_IN_FEATURE, _IS_OF_GROUP)
_DELETE_IF_EMPTY = delete(report_totals).where(_IN_FEATURE, _IS_OF_GROUP, report_totals.c.item_count <= 0)


class Group(NamedTuple):
    """A direction of reports in one domain."""

    direction: str
    domain: str | None

    @property
    def key(self) -> str:
        """A hash for use in an index, for which the two together may be too long."""
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()


@upsert
def _add_to_row(insert: Any) -> Executable:
    """Build the statement that adds to a total, making its row if there is none."""
    new = insert(report_totals).inline()
    is_later = new.excluded.latest > report_totals.c.latest
    changes = {
        "item_count": report_totals.c.item_count + new.excluded.item_count,
        "viewers": report_totals.c.viewers + new.excluded.viewers,
        "latest": case((is_later, new.excluded.latest), else_=report_totals.c.latest),
    }
    statement: Executable = new.on_conflict_do_update(index_elements=report_totals.primary_key, set_=changes)
    return statement


def of_directions(tx: FeatureTransaction) -> list[Any]:
    """Return the row of each direction in each domain."""
    return tx.run(_OF_DIRECTIONS)


def item_count(tx: FeatureTransaction, domain: str | None) -> int:
    """Return how many items have waiting reports in a domain, or in any."""
    return tx.run(_ITEM_COUNT, group=Group(EVERY_DIRECTION, domain).key).scalar() or 0


def apply_change(tx: FeatureTransaction, *, old: Iterable[Any], new: Iterable[Any]) -> None:
    """Adjust the totals after one item's rows in `report_counts` changed from `old` to `new`."""
    old_by_group = _by_group(old)
    new_by_group = _by_group(new)
    for group in old_by_group | new_by_group:
        before = old_by_group.get(group, [])
        after = new_by_group.get(group, [])
        more_items = bool(after) - bool(before)
        if group.direction == EVERY_DIRECTION and not more_items:
            continue
        rows = after or before
        total = {
            "feature_pk": tx.feature.pk,
            "group_hash": group.key,
            "direction": group.direction,
            "domain": group.domain,
            "verdict": rows[0].verdict,
            "expected": rows[0].expected,
            "item_count": more_items,
            "viewers": sum(row.viewers for row in after) - sum(row.viewers for row in before),
            "latest": max(row.latest for row in rows),
        }
        tx.execute_write(_add_to_row(tx.connection), total)
        if not after:
            tx.run(_DELETE_IF_EMPTY, group=group.key)


def _by_group(rows: Iterable[Any]) -> dict[Group, list[Any]]:
    by_group: dict[Group, list[Any]] = {}
    for row in rows:
        overall = {Group(EVERY_DIRECTION, row.domain), Group(EVERY_DIRECTION, None)}
        for group in (Group(row.direction, row.domain), *overall):
            by_group.setdefault(group, []).append(row)
    return by_group
