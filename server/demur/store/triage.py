"""Choosing which reported items to ask a reviewer about, so that a flood cannot hide a rare complaint.

The directions take turns. Those that the reviewer has never seen go first, the most reported ahead, and then
those seen longest ago. Within a direction, items with more viewers go first, and near-copies go last.

A direction with more items than the whole list is a flood. It gets only a few turns, and more of it is asked
only if the list would otherwise have room left.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from sqlalchemy import and_, bindparam, exists, false, func, or_, select

from demur.domain.answers import DEFERRED, Person
from demur.domain.queue import REPORTED, Question, Ref
from demur.store import answer_queries, question_pool, reports
from demur.store.connection.database import where_in
from demur.store.tables import answers, report_counts
from demur.store.transaction import FeatureTransaction, in_domain, in_feature

_TURNS_OF_A_FLOOD = 4
_SPARE_ITEMS = 20  # read beyond a list's length, to have something to take in place of near-copies
_ITEMS_AT_A_TIME = 100
_MAX_PASSED_OVER = 1_000  # in one source of a list, so that a flood cannot make reading it slow

IS_ABOUT_REPORTED_ITEM = and_(
    *(answers.c[name] == report_counts.c[name] for name in ("feature_pk", "input_hash", "item"))
)
# A report that arrives after the reviewer deferred the item brings it back.
_IS_DEFERRED = exists().where(
    IS_ABOUT_REPORTED_ITEM,
    answers.c.is_viewer == false(),
    answers.c.person == bindparam("reviewer"),
    or_(answers.c.answer == DEFERRED, answers.c.deferred_at.is_not(None)),
    func.coalesce(answers.c.deferred_at, answers.c.at) > report_counts.c.latest,
)
_IN_DIRECTION = (
    select(report_counts)
    .where(in_feature(report_counts), ~_IS_DEFERRED)
    .where(report_counts.c.direction == bindparam("direction"))
    .where(in_domain(report_counts.c.domain))
    .where(func.coalesce(report_counts.c.domain, "").not_in(bindparam("left_out", expanding=True)))
    .order_by(report_counts.c.viewers.desc(), report_counts.c.since)
    .limit(bindparam("limit"))
)
_OF_FEATURE = select(report_counts).where(in_feature(report_counts))
_OF_INPUTS = where_in(_OF_FEATURE, report_counts.c.input_hash, "hashes")


class Triage:
    """The waiting reports of one domain, or of all, for one list of one reviewer."""

    def __init__(self, tx: FeatureTransaction, reviewer: Person, domain: str | None) -> None:
        self.directions = reports.directions(tx, reviewer, domain)
        self._tx = tx
        self._reviewer = reviewer
        self._domain = domain
        self._asked: dict[tuple[str, str, str | None], Ref] = {}  # by input hash, item and domain

    def in_turns(self, limit: int, *, whole_floods: bool = False) -> Iterator[Question]:
        """Yield questions for a list of `limit`, one from each direction that is not deferred in turn."""
        sources = []
        for direction in sorted(self.directions, key=lambda each: (each.seen_at, -each.viewers)):
            if not direction.open_domains:
                continue
            source = self._varied(direction.label, limit, left_out=direction.deferred_domains)
            if direction.items > limit and not whole_floods:
                source = islice(source, _TURNS_OF_A_FLOOD)
            sources.append(source)
        while sources:
            for source in list(sources):
                question = next(source, None)
                if question is None:
                    sources.remove(source)
                else:
                    yield question

    def of_direction(self, label: str, limit: int) -> list[Question]:
        """List the items of one direction, even if the reviewer has deferred it as a whole."""
        by_ref = {}
        for question in self._varied(label, limit):
            by_ref[question.ref] = question
            if len(by_ref) == limit:
                break
        return list(by_ref.values())

    def without_reported(self, refs: Iterable[Ref], *, only_deferred: bool = False) -> Iterator[Ref]:
        """Leave out the items that have waiting reports, since those are asked about as reports.

        With `only_deferred`, leave out just those with reports in a direction that the reviewer has deferred.
        """
        groups: set[tuple[str, str | None]] = set()
        for direction in self.directions:
            groups.update((direction.label, domain) for domain in direction.deferred_domains)
            if not only_deferred:
                groups.update((direction.label, domain) for domain in direction.open_domains)
        remaining = iter(refs)
        if not groups:
            yield from remaining
        passed_over = 0
        while passed_over < _MAX_PASSED_OVER and (batch := list(islice(remaining, _ITEMS_AT_A_TIME))):
            input_hashes = {pk: self._tx.decision_by_pk(pk).input_hash for pk, _ in batch}
            rows = self._tx.run_with_lists(_OF_INPUTS, hashes=list(set(input_hashes.values())))
            reported = {(row.input_hash, row.item) for row in rows if (row.direction, row.domain) in groups}
            for pk, item in batch:
                if (input_hashes[pk], item) in reported:
                    passed_over += 1
                else:
                    yield pk, item

    def _varied(self, label: str, limit: int, left_out: Iterable[str | None] = ()) -> Iterator[Question]:
        """Yield a direction's questions, keeping near-copies for the end. `left_out` are domains."""
        values = {
            "feature": self._tx.feature.pk,
            "reviewer": self._reviewer.name,
            "direction": label,
            "domain": self._domain,
            "left_out": [domain or "" for domain in left_out],
            "limit": limit + _SPARE_ITEMS,
        }
        varied: list[Question] = []
        near_copies = []
        for row in self._tx.connection.execute(_IN_DIRECTION, values).all():
            reported = row.input_hash, row.item, row.domain
            # An item with reports in two directions is still one question.
            if reported not in self._asked:
                self._asked[reported] = self._decision_to_ask_about(row), row.item
            question = question_pool.question(self._tx, self._asked[reported], REPORTED)
            if any(map(question.is_near_copy, varied)):
                near_copies.append(question)
            else:
                varied.append(question)
                yield question
        yield from near_copies

    def _decision_to_ask_about(self, reported: Any) -> int:
        """Choose among the twins of a row of `report_counts`, and return that decision's primary key.

        It is the one that was reported first, unless the reviewer has answered a twin that did the same with
        the item. They then see that answer, and confirming adds to it.
        """
        report = reports.first_of_group(self._tx, reported)
        own = answer_queries.own_on_repeat(self._tx, self._reviewer, report.decision_pk, reported.item)
        if own is not None and own.domain == report.domain:
            return own.decision_pk
        return report.decision_pk
