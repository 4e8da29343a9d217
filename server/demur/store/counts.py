"""The daily counts. A decision and its items count on the day when the model decided.

Counts are worked out from the rows on each request. Before rows are pruned, their counts are added to the
table `counts`, so that the totals stay the same.
"""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, delete, func, select

from demur.domain import clock, jsontext
from demur.domain.checks import allowed_verdicts, directions_of
from demur.domain.feature import renamed_direction
from demur.domain.payloads import Counts
from demur.store.connection.database import upsert
from demur.store.outcomes import DAY_DECIDED, ReviewedItem, reviewed_items
from demur.store.tables import answers, counts, decisions
from demur.store.transaction import FeatureTransaction

_ListName = Literal["decisions", "answers", "items"]


class _Group(NamedTuple):
    """What one row of the counts is about. `labels` is JSON text, and its form is stored."""

    list_name: _ListName
    labels: str


_SUMS = ("count", "item_count", "hidden_count")  # Only the list `decisions` uses the last two.
_Tally = defaultdict[_Group, Counter[str]]

_ADD_SUMS = upsert(
    lambda insert: (
        insert(counts)
        .inline()
        .on_conflict_do_update(
            index_elements=["feature_pk", "labels_hash"],
            set_={name: counts.c[name] + insert(counts).excluded[name] for name in _SUMS},
        )
    )
)


def daily(tx: FeatureTransaction) -> Counts:
    """Return a feature's daily counts: those of the rows that are held, plus those of the pruned ones."""
    tally = _tally(tx, decisions.c.feature_pk == tx.feature.pk)
    saved = tx.connection.execute(select(counts).where(counts.c.feature_pk == tx.feature.pk))
    for row in saved.mappings():
        tally[_Group(row["list"], row["labels"])].update({name: row[name] for name in _SUMS})

    reply: Counts = {"decisions": [], "answers": [], "items": [], "rule_versions": _rule_versions(tx)}
    for group in sorted(tally):
        sums = tally[group]
        entry = json.loads(group.labels)
        entry["count"] = sums["count"]
        if group.list_name == "decisions":
            entry["items"] = sums["item_count"]
            entry["hidden"] = sums["hidden_count"]
        if "directions" in entry:
            entry["direction"] = ", ".join(entry["directions"])
        reply[group.list_name].append(entry)
    return reply


def _rule_versions(tx: FeatureTransaction) -> list[int]:
    """List the versions that ask something new of the model. A rename or a change of setting does not."""
    starts = []
    previous = None
    for version in range(1, tx.feature.version + 1):
        definition = tx.feature.definition(tx.connection, version)
        asked = replace(definition, public_rule=None, keep_days=None, report_days=None)
        if asked != previous:
            starts.append(version)
        previous = asked
    return starts


def save_for_decisions(tx: FeatureTransaction, pks: list[int]) -> None:
    """Save the counts of decisions that are about to be deleted, with those of their answers."""
    _save(tx, _tally(tx, decisions.c.pk.in_(pks)))


def save_for_answers(tx: FeatureTransaction, pks: list[int]) -> None:
    """Save the counts of answers that are about to be deleted."""
    tally: _Tally = defaultdict(Counter)
    _count_answers(tx, tally, answers.c.pk.in_(pks))
    _save(tx, tally)


def rename_in_saved(tx: FeatureTransaction, old: str, new: str) -> None:
    """Rename a verdict in the saved counts. A disagreement that a merge makes moot becomes an agreement."""
    of_items = (counts.c.feature_pk == tx.feature.pk, counts.c.list == "items")
    tally: _Tally = defaultdict(Counter)
    for row in tx.connection.execute(delete(counts).where(*of_items).returning(counts)).mappings().all():
        labels = json.loads(row["labels"])
        for key in ("verdict", "expected"):
            if labels[key] == old:
                labels[key] = new
        if labels["outcome"] == "disagreed" and labels["verdict"] == labels["expected"] == new:
            has_other_mistakes = "directions" in labels
            labels.update(outcome="disagreed" if has_other_mistakes else "agreed", missed=False)
        if "directions" in labels:
            labels["directions"] = [renamed_direction(each, old, new) for each in labels["directions"]]
        tally[_Group("items", jsontext.dumps(labels))]["count"] += row["count"]
    _save(tx, tally)


def _save(tx: FeatureTransaction, tally: _Tally) -> None:
    rows = []
    for group, sums in tally.items():
        rows.append(
            {
                "feature_pk": tx.feature.pk,
                "labels_hash": hashlib.sha256(f"{group.list_name}{group.labels}".encode()).hexdigest(),
                "list": group.list_name,
                "labels": group.labels,
                **{name: sums[name] for name in _SUMS},
            }
        )
    if rows:
        tx.connection.execute(_ADD_SUMS(tx.connection), rows)


def _group(list_name: _ListName, row: Any, **more_labels: object) -> _Group:
    labels = {"day": clock.day_to_text(row.day), "domain": row.domain, "version": row.version, **more_labels}
    return _Group(list_name, jsontext.dumps(labels))


def _tally(tx: FeatureTransaction, which: ColumnElement[bool]) -> _Tally:
    """Count the decisions that meet a condition, their answers, and their reviewed items."""
    tally: _Tally = defaultdict(Counter)
    _count_decisions(tx, tally, which)
    _count_answers(tx, tally, which)
    _count_items(tx, tally, which)
    return tally


def _count_decisions(tx: FeatureTransaction, tally: _Tally, which: ColumnElement[bool]) -> None:
    # PostgreSQL cannot group by an expression with a parameter, so a subquery names the expressions.
    labelled = (
        select(DAY_DECIDED, (decisions.c.attempts > 1).label("recovered"))
        .add_columns(*decisions.c["domain", "version", "status", "item_count", "hidden_count"])
        .where(which)
        .subquery()
    )
    labels = labelled.c["day", "domain", "version", "status", "recovered"]
    totals = (
        func.count().label("decision_count"),
        func.sum(labelled.c.item_count).label("item_count"),
        func.sum(labelled.c.hidden_count).label("hidden_count"),
    )
    for row in tx.connection.execute(select(*labels, *totals).group_by(*labels)):
        group = _group("decisions", row, status=row.status, recovered=bool(row.recovered))
        # PostgreSQL gives its sums as decimals.
        tally[group].update(
            count=row.decision_count, item_count=int(row.item_count), hidden_count=int(row.hidden_count)
        )


def _count_answers(tx: FeatureTransaction, tally: _Tally, which: ColumnElement[bool]) -> None:
    labelled = (
        select((answers.c.at // clock.DAY).label("day"), decisions.c.domain, decisions.c.version)
        .add_columns(answers.c.is_viewer, answers.c.why, answers.c.answer)
        .join_from(answers, decisions)
        .where(which)
        .subquery()
    )
    query = select(*labelled.c, func.count().label("answer_count")).group_by(*labelled.c)
    for row in tx.connection.execute(query):
        by = "viewer" if row.is_viewer else "reviewer"
        tally[_group("answers", row, by=by, why=row.why, answer=row.answer)]["count"] += row.answer_count


def _count_items(tx: FeatureTransaction, tally: _Tally, which: ColumnElement[bool]) -> None:
    for reviewed in reviewed_items(tx, which):
        row = reviewed.row
        labels = {
            "verdict": row.verdict,
            "expected": reviewed.expected,
            "outcome": reviewed.outcome,
            "hidden": row.hidden,
            "missed": row.hidden and _should_be_shown(reviewed),
            "spot_check": reviewed.drawn,
        }
        has_more_than_a_verdict = reviewed.outcome == "disagreed" and len(reviewed.checks) > 1
        if has_more_than_a_verdict or (reviewed.checks and reviewed.expected is None):
            recorded = tx.decision_by_pk(row.decision_pk).parsed
            labels["directions"] = directions_of(reviewed.checks, recorded, reviewed.definition.spec)
        tally[_group("items", row, **labels)]["count"] += 1


def _should_be_shown(reviewed: ReviewedItem) -> bool:
    """Return whether every output that reviewers would accept shows the item."""
    definition = reviewed.definition
    if reviewed.outcome != "disagreed":
        return definition.shows(reviewed.expected)
    left = set(definition.verdicts)
    for check in reviewed.checks:
        left.intersection_update(allowed_verdicts(check, definition.spec) or left)
    return left.isdisjoint(definition.hidden)
