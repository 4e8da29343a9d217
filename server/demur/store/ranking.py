"""Finding candidates for the queue without reading old decisions, or most new ones.

Items have no rows of their own. Instead each decision is stored with the rank of its best item, in an index
that is sorted within the day of its arrival. Merging the days of the window gives the decisions in the order
of their best items, and a decision is read only when its best item could be the next in the list.

For example, take decision A with items ranked 0.1 and 0.7, B with 0.4, and C with 0.9. To list two items,
read A and list 0.1. Before listing 0.7, see in the index that B has something better. Read B and list 0.4.
C is never read.

Once reviewers have answered a decision's best item, its stored rank promises too much. The decision is then
flagged `answered`, and the lowest ranks among its remaining items, if any, go into the table `open_ranks`.
Deferred items and the repeats of answered ones stay in the index, and are skipped when it is read.
"""

import heapq
import random
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Executable, Table, bindparam, false, func, select, true

from demur.domain import clock
from demur.domain.answers import DEFERRED, IMPORT, Person
from demur.domain.caching import cached_property
from demur.domain.decision import FrozenDecision
from demur.domain.evidence import repeat_key
from demur.domain.queue import NEAR_LINE, RANKED, SHOWN, SPOT_CHECK, Ref, Why
from demur.domain.ranks import Ranks
from demur.store.connection.database import where_in
from demur.store.tables import answers, decisions, open_ranks
from demur.store.transaction import FeatureTransaction, StoredDecision, constant, in_domain, in_feature

_PAGE_ROWS = 200
_RANDOM_PKS = 1_000  # drawn for one list; those of other features and domains go unused
_BATCH_GROWTH = 6  # each batch of decisions is this many times the last, which saves round trips
_READ_AHEAD_CHARS = 200_000  # a batch with more input than this is not followed by a larger one
_MAX_DECISIONS = 5_000  # read for one part, however many of them turn out to have nothing open
_BELOW_EVERY_RANK = -1e18


class _RankedDecision(NamedTuple):
    """A decision in the index. None of its open items has a lower rank."""

    rank: float
    pk: int


def _in_day(table: Table) -> tuple[ColumnElement[bool], ...]:
    return (
        in_feature(table),
        table.c.day == bindparam("day"),
        # Adding 0 keeps the planner on the rank's index, away from the one on `arrived`.
        table.c.arrived + 0 >= bindparam("since"),
    )


def _page_queries(
    table: Table, domain: ColumnElement[Any], *conditions: ColumnElement[bool]
) -> dict[Why, Executable]:
    """Build, for each part, the query for the next page of one day's decisions in the order of rank."""
    queries: dict[Why, Executable] = {}
    for why in RANKED:
        rank, pk = table.c[why], table.c.pk
        last_seen = sa.tuple_(bindparam("rank", type_=rank.type), bindparam("pk", type_=pk.type))
        queries[why] = (
            select(rank.label("rank"), pk)
            .where(in_domain(domain))
            .where(*_in_day(table), *conditions, rank.is_not(None), sa.tuple_(rank, pk) > last_seen)
            .order_by(rank, pk)
            .limit(_PAGE_ROWS)
        )
    return queries


_UNANSWERED_PAGE = _page_queries(decisions, decisions.c.domain, decisions.c.answered == false())
_ANSWERED_PAGE = _page_queries(decisions, decisions.c.domain, decisions.c.answered == true())
_PARTLY_ANSWERED_PAGE = _page_queries(
    open_ranks, select(decisions.c.domain).where(decisions.c.pk == open_ranks.c.pk).scalar_subquery()
)

_IN_WINDOW = (in_feature(decisions), decisions.c.arrived >= bindparam("since"))
_NEXT_ARRIVAL = select(func.min(decisions.c.arrived)).where(*_IN_WINDOW)
_ONE_IN_WINDOW = select(decisions.c.pk).where(*_IN_WINDOW).limit(1)
_OLDEST = _ONE_IN_WINDOW.order_by(decisions.c.arrived, decisions.c.pk)
_NEWEST = _ONE_IN_WINDOW.order_by(decisions.c.arrived.desc(), decisions.c.pk.desc())
_UNANSWERED_AND_SHOWN = (
    select(decisions.c.pk, decisions.c.shown)
    .where(decisions.c.shown.is_not(None))
    # Adding 0 keeps the planner on the primary key.
    .where(decisions.c.feature_pk + 0 == bindparam("feature"), decisions.c.arrived >= bindparam("since"))
    .where(decisions.c.answered == false(), in_domain(decisions.c.domain))
)
_SHOWN_RANKS = where_in(_UNANSWERED_AND_SHOWN, decisions.c.pk, "pks")
_HAS_DEFERRAL = sa.exists().where(
    answers.c.decision_pk == decisions.c.pk, answers.c.answer == constant(DEFERRED)
)
# A decision's best item is open unless it is flagged `answered`, or someone may have deferred that item.
_OPEN_WITH_LOWER_DRAW = (
    select(decisions.c.pk)
    .where(*_in_day(decisions), decisions.c.answered == false(), decisions.c.spot_check < bindparam("rank"))
    .where(~_HAS_DEFERRAL)
    .order_by(decisions.c.spot_check)
    .limit(1)
)

LowestRanks = dict[str, float | None]  # by the name of a part, and None where it has no item

_ANSWERED_ITEMS = select(answers.c.item).where(
    answers.c.decision_pk == bindparam("decision"),
    answers.c.is_viewer == false(),
    answers.c.answer != DEFERRED,
)
_SET_FLAG = sa.update(decisions).where(decisions.c.pk == bindparam("decision"))

_REVIEWERS_ANSWERS = (
    select(answers.c.pk, answers.c.decision_pk, answers.c.input_hash, answers.c.item)
    .add_columns(*answers.c["person", "answer", "source", "at", "said_at", "deferred_at", "spot_rank"])
    .where(in_feature(answers))
    .where(sa.text("NOT is_viewer"))  # as the index has it
)
_OF_INPUTS = where_in(_REVIEWERS_ANSWERS, answers.c.input_hash, "hashes")


class ClosedItems:
    """The answers that close items for one reviewer. With `overlap`, only their own answers do.

    An explicit answer closes an item for every reviewer, and a deferral only for the one who deferred. An
    answer also closes the item's repeats: the same item of the same input, where the model said the same. An
    explicit answer closes later repeats too, and a deferral only those that had arrived by then.
    """

    def __init__(self, tx: FeatureTransaction, reviewer: Person, *, overlap: bool = False) -> None:
        self.overlap = overlap
        self._tx = tx
        self._reviewer = reviewer
        self._hashes_read: set[str] = set()
        self._closing: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)  # by input hash and item

    def read(self, decisions: list[StoredDecision]) -> None:
        """Read the answers about these decisions' inputs in one round trip, unless that has been done."""
        hashes = {decision.input_hash for decision in decisions} - self._hashes_read
        if not hashes:
            return
        self._hashes_read |= hashes
        for row in self._tx.run_with_lists(_OF_INPUTS, hashes=list(hashes)):
            is_own = row.person == self._reviewer.name
            closes_for_others = row.answer != DEFERRED and not self.overlap
            if is_own or closes_for_others:
                self._closing[row.input_hash, row.item].append(row)

    def closing_answer(self, decision: StoredDecision, item: str, mark: Any = None) -> Any:
        """Return the row of an answer that closes the item, or None if it is open.

        `mark` is a row of `marks`, if that is the reason to ask.
        """
        self.read([decision])
        for row in self._closing.get((decision.input_hash, item), ()):
            if mark is not None and self._is_reopened(row, mark):
                continue
            if row.decision_pk == decision.pk:
                return row
            if row.answer == DEFERRED and row.at < decision.arrived:
                continue
            if repeat_key(self._tx.decision_by_pk(row.decision_pk), item) == repeat_key(decision, item):
                return row
        return None

    def is_open(self, decision: StoredDecision, item: str, mark: Any = None) -> bool:
        """Return whether the reviewer may be asked about the item."""
        return self.closing_answer(decision, item, mark) is None

    def _is_reopened(self, answer: Any, mark: Any) -> bool:
        """Return whether a mark came after an answer and brings its item back. Both are rows."""
        if answer.answer == DEFERRED:
            return bool(answer.at < mark.at)
        if answer.source == IMPORT and answer.decision_pk == mark.decision_pk:
            return False  # a log's label and its thumbs-down arrive together
        is_deferred = answer.person == self._reviewer.name and (answer.deferred_at or 0) > mark.at
        return mark.because == "flagged" and answer.said_at < mark.at and not is_deferred


class Ranking:
    """The open items of the decisions that arrived since a moment, in one domain or in all."""

    def __init__(
        self, tx: FeatureTransaction, closed: ClosedItems, since: int, domain: str | None = None
    ) -> None:
        self._tx = tx
        self._closed = closed
        self._since = since
        self._domain = domain

    def best(self, why: Why) -> Iterator[Ref]:
        """Yield the open items of one part of the queue, best first."""
        for pk, item in self._in_order(why):
            if self._closed.is_open(self._tx.decision_by_pk(pk), item):
                yield pk, item

    def shown_at_random(self) -> Iterator[Ref]:
        """Yield the open shown items of some decisions from all over the window, the same ones each time."""
        for drawn in self._read_ahead(self._random_decisions()):
            decision = self._tx.decision_by_pk(drawn.pk)
            for item in decision.ranks(SHOWN):
                if self._closed.is_open(decision, item):
                    yield decision.pk, item

    def draws_next(self, decision: StoredDecision, item: str) -> bool:
        """Return whether a hidden item is the next spot check."""
        if decision.arrived < self._since:
            return False
        # Nearly always, one look at the index finds a better one.
        day = decision.arrived // clock.DAY
        if self._tx.run(_OPEN_WITH_LOWER_DRAW, day=day, since=self._since, rank=decision.draws[item]):
            return False
        return next(self.best(SPOT_CHECK), None) == (decision.pk, item)

    def undrawn_answers(self, draw: float) -> list[int]:
        """Return the answers outside the sample that close hidden items with draws up to this one."""
        answer_pks = set()
        for pk, item in self._in_order(SPOT_CHECK):
            decision = self._tx.decision_by_pk(pk)
            if decision.draws[item] > draw:
                break
            answer = self._closed.closing_answer(decision, item)
            if answer is not None and answer.spot_rank is not None:
                answer_pks.add(answer.pk)
        return list(answer_pks)

    def _in_order(self, why: Why) -> Iterator[Ref]:
        """Yield the items of the decisions that may have an open one in a part of the queue, best first."""
        heap: list[tuple[float, int, int, str]] = []  # the position in its decision breaks ties
        for decision in self._read_ahead(self._decisions(why)):
            while heap and heap[0][:2] < decision:
                _, pk, _, item = heapq.heappop(heap)
                yield pk, item
            for position, (item, rank) in enumerate(self._tx.decision_by_pk(decision.pk).ranks(why).items()):
                heapq.heappush(heap, (rank, decision.pk, position, item))
        for _, pk, _, item in sorted(heap):
            yield pk, item

    def _read_ahead(self, ranked: Iterator[_RankedDecision]) -> Iterator[_RankedDecision]:
        """Yield the decisions, having read them and their answers in batches of a growing size."""
        ranked = islice(ranked, _MAX_DECISIONS)
        batch_size = 1
        while batch := list(islice(ranked, batch_size)):
            pks = [decision.pk for decision in batch]
            self._tx.load(pks)
            loaded = [self._tx.decision_by_pk(pk) for pk in pks]
            self._closed.read(loaded)
            yield from batch
            if sum(decision.size for decision in loaded) < _READ_AHEAD_CHARS:
                batch_size = min(_BATCH_GROWTH * batch_size, _PAGE_ROWS)

    def _decisions(self, why: Why) -> Iterator[_RankedDecision]:
        """Yield the window's decisions in the order of their best items in one part."""
        answered_page = _ANSWERED_PAGE if self._closed.overlap else _PARTLY_ANSWERED_PAGE
        streams = []
        for day in self._days:
            streams.append(self._pages(_UNANSWERED_PAGE[why], day))
            streams.append(self._pages(answered_page[why], day))
        return heapq.merge(*streams)

    def _random_decisions(self) -> Iterator[_RankedDecision]:
        """Draw primary keys from the window's range, and yield the unanswered decisions with shown items."""
        oldest = self._tx.run(_OLDEST, since=self._since).scalar()
        newest = self._tx.run(_NEWEST, since=self._since).scalar()
        if oldest is None:
            return
        pks = range(min(oldest, newest), max(oldest, newest) + 1)  # two servers' clocks may differ
        drawn = random.Random(0).sample(pks, min(len(pks), _RANDOM_PKS))
        rows = self._tx.run_with_lists(_SHOWN_RANKS, since=self._since, domain=self._domain, pks=drawn)
        rank_by_pk = {row.pk: row.shown for row in rows}
        for pk in drawn:
            if pk in rank_by_pk:
                yield _RankedDecision(rank_by_pk[pk], pk)

    @cached_property
    def _days(self) -> list[int]:
        """The window's days on which any decision arrived."""
        days = []
        start = self._since
        while (arrival := self._tx.run(_NEXT_ARRIVAL, since=start).scalar()) is not None:
            days.append(arrival // clock.DAY)
            start = (days[-1] + 1) * clock.DAY
        return days

    def _pages(self, query: Executable, day: int) -> Iterator[_RankedDecision]:
        """Yield one day's decisions in the order of rank, reading a page at a time."""
        last = _RankedDecision(_BELOW_EVERY_RANK, 0)
        while True:
            page = self._tx.run(
                query, day=day, since=self._since, domain=self._domain, rank=last.rank, pk=last.pk
            )
            for row in page:
                last = _RankedDecision(row.rank, row.pk)
                yield last
            if len(page) < _PAGE_ROWS:
                return


def lowest_ranks(decision: FrozenDecision, without: Container[str] = ()) -> LowestRanks:
    """Return the rank of the decision's best item in each part, leaving out the items in `without`."""
    lowest: LowestRanks = dict.fromkeys(RANKED)
    for why in RANKED:
        for item, rank in decision.ranks(why).items():
            if item not in without:
                lowest[why] = rank
                break
    return lowest


def mark_answered(tx: FeatureTransaction, decision: StoredDecision, item: str) -> None:
    """Take an item out of the queue's index. Call it after storing a reviewer's explicit answer."""
    if decision.answered_items is None:
        if decision.answered or _is_a_best_item(decision, item):
            refresh_open_ranks(tx, decision)
        return
    before = lowest_ranks(decision, without=decision.answered_items)
    decision.answered_items.add(item)
    after = lowest_ranks(decision, without=decision.answered_items)
    if after != before:
        _store_open_ranks(tx, decision, after)


def refresh_open_ranks(tx: FeatureTransaction, decision: StoredDecision) -> None:
    """Work out a decision's open ranks from its answers. Call it after deleting a reviewer's answer."""
    decision.answered_items = {row.item for row in tx.run(_ANSWERED_ITEMS, decision=decision.pk)}
    _store_open_ranks(tx, decision, lowest_ranks(decision, without=decision.answered_items))


def _is_a_best_item(decision: StoredDecision, item: str) -> bool:
    """Return whether the item has the rank that its decision is indexed by. Most answers need no more."""
    if decision.shows(item):
        return _is_lowest(decision.ranks(SHOWN), item)
    if decision.draws[item] == decision.spot_check:
        return True
    return decision.near_line is not None and _is_lowest(decision.ranks(NEAR_LINE), item)


def _is_lowest(ranks: Ranks, item: str) -> bool:
    return item in ranks and ranks[item] == min(ranks.values())


def _store_open_ranks(tx: FeatureTransaction, decision: StoredDecision, lowest: LowestRanks) -> None:
    if decision.answered:
        tx.delete(open_ranks, pk=decision.pk)
    answered = lowest != lowest_ranks(decision)
    if answered != decision.answered:
        tx.execute_write(_SET_FLAG, {"decision": decision.pk, "answered": answered})
        decision.answered = answered
    if answered and any(rank is not None for rank in lowest.values()):
        row = {"pk": decision.pk, "arrived": decision.arrived, "day": decision.arrived // clock.DAY}
        tx.insert(open_ranks, row | lowest)
