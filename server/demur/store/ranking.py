"""Finding a reviewer's best open items without reading old decisions, or most new ones.

Items have no rows of their own. Instead each decision is stored with the rank of its best item, in an index
that is sorted within the day of its arrival. Merging the days of the window gives the decisions in the order
of their best items, and a decision is read only when its best item could be the next in the list.

For example, take decision A with items ranked 0.1 and 0.7, B with 0.4, and C with 0.9. To list two items,
read A and list 0.1. Before listing 0.7, see in the index that B has something better. Read B and list 0.4.
C is never read.

`open_ranks` keeps the index true as items are answered. A deferral closes an item for one reviewer only, so
deferred items stay in the index and are skipped here.
"""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, Table, bindparam, exists, false, func, select, true, tuple_

from demur.domain import clock
from demur.domain.answers import DEFERRED, Person
from demur.domain.caching import cached_property
from demur.domain.queue import RANKED, SPOT_CHECK, Why
from demur.store.tables import answers, decisions, open_ranks
from demur.store.transaction import FeatureTransaction, StoredDecision

Ref = tuple[int, str]  # a decision's primary key and an item's id

_DIRECT_ROWS = 200  # how many of the window's first decisions are read without the ranks' indexes
_PAGE_ROWS = 64
_MAX_READ_AHEAD = 16  # decisions
_BELOW_EVERY_RANK = -1e18


class _RankedDecision(NamedTuple):
    """A decision in the index. None of its open items has a lower rank."""

    rank: float
    pk: int


class _RankedItem(NamedTuple):
    """The best item that a decision still has to offer, and the items that follow it."""

    rank: float
    pk: int  # no two in a heap have the same, so the fields below are never compared
    item: str
    rest: Iterator[tuple[str, float]]


class _Window(NamedTuple):
    """The queue's window, as the few decisions that are read directly and the days after them."""

    first_rows: list[Any]
    days: list[int]


def _in_day(table: Table) -> tuple[ColumnElement[bool], ...]:
    return (
        table.c.feature_pk == bindparam("feature"),
        table.c.day == bindparam("day"),
        # Adding 0 keeps the planner on the rank's index, away from the one on `arrived`.
        table.c.arrived + 0 >= bindparam("since"),
    )


def _page_queries(table: Table, *conditions: ColumnElement[bool]) -> dict[Why, Select[Any, Any]]:
    """Build, for each part, the query for the next page of one day's decisions in the order of rank."""
    queries = {}
    for why in RANKED:
        rank, pk = table.c[why], table.c.pk
        last_seen = tuple_(bindparam("rank", type_=rank.type), bindparam("pk", type_=pk.type))
        queries[why] = (
            select(rank.label("rank"), pk)
            .where(*_in_day(table), *conditions, rank.is_not(None), tuple_(rank, pk) > last_seen)
            .order_by(rank, pk)
            .limit(_PAGE_ROWS)
        )
    return queries


_UNANSWERED_PAGE = _page_queries(decisions, decisions.c.answered == false())
_ANSWERED_PAGE = _page_queries(decisions, decisions.c.answered == true())
_PARTLY_ANSWERED_PAGE = _page_queries(open_ranks)

_IN_WINDOW = (decisions.c.feature_pk == bindparam("feature"), decisions.c.arrived >= bindparam("since"))
_FIRST_IN_WINDOW = (
    select(decisions.c.pk, decisions.c.day, decisions.c.answered)
    .add_columns(*(decisions.c[why] for why in RANKED))
    .add_columns(*(open_ranks.c[why].label(f"open_{why}") for why in RANKED))
    .outerjoin_from(decisions, open_ranks)
    .where(*_IN_WINDOW)
    .order_by(decisions.c.arrived)
    .limit(_DIRECT_ROWS)
)
_NEXT_ARRIVAL = select(func.min(decisions.c.arrived)).where(*_IN_WINDOW)
_UNTOUCHED_WITH_LOWER_DRAW = (
    select(decisions.c.pk)
    .where(*_in_day(decisions), decisions.c.answered == false(), decisions.c.spot_check < bindparam("rank"))
    .where(~exists().where(answers.c.decision_pk == decisions.c.pk))
    .order_by(decisions.c.spot_check)
    .limit(1)
)
_REVIEWERS_ANSWERS = select(answers.c.decision_pk, answers.c.item, answers.c.person, answers.c.answer).where(
    answers.c.decision_pk.in_(bindparam("pks", expanding=True)), answers.c.is_viewer == false()
)


class Ranking:
    """The items that are open to one reviewer, among the decisions that arrived since a moment.

    With `overlap`, items that other reviewers have answered are open too.
    """

    def __init__(
        self, tx: FeatureTransaction, reviewer: Person, since: int, *, overlap: bool = False
    ) -> None:
        self._tx = tx
        self._reviewer = reviewer
        self._since = since
        self._overlap = overlap
        self._closed_items: dict[int, set[str]] = {}  # for each decision that has been read

    def best(self, why: Why) -> Iterator[Ref]:
        """Yield the open items of one part of the queue, best first."""
        heap: list[_RankedItem] = []
        for decision in self._read_ahead(self._decisions(why)):
            while heap and _RankedDecision(heap[0].rank, heap[0].pk) < decision:
                yield self._pop(heap)
            items = self._tx.decision_by_pk(decision.pk).ranks(why).items()
            self._push_next_open(heap, decision.pk, iter(items))
        while heap:
            yield self._pop(heap)

    def draws_next(self, decision: StoredDecision, item: str) -> bool:
        """Return whether a hidden item is the next spot check."""
        if decision.arrived < self._since:
            return False
        # Nearly always, one look at the index finds a better one.
        day = decision.arrived // clock.DAY
        if self._tx.run(_UNTOUCHED_WITH_LOWER_DRAW, day=day, since=self._since, rank=decision.draws[item]):
            return False
        return next(self.best(SPOT_CHECK), None) == (decision.pk, item)

    def _pop(self, heap: list[_RankedItem]) -> Ref:
        """Take the best item off the heap, and put its decision's next one on."""
        best = heapq.heappop(heap)
        self._push_next_open(heap, best.pk, best.rest)
        return best.pk, best.item

    def _push_next_open(self, heap: list[_RankedItem], pk: int, items: Iterator[tuple[str, float]]) -> None:
        for item, rank in items:
            if item not in self._closed_items[pk]:
                heapq.heappush(heap, _RankedItem(rank, pk, item, items))
                return

    def _read_ahead(self, ranked: Iterator[_RankedDecision]) -> Iterator[_RankedDecision]:
        """Yield the same decisions, having read them and their answers in batches of a growing size."""
        batch_size = 1
        while batch := list(islice(ranked, batch_size)):
            self._read([decision.pk for decision in batch if decision.pk not in self._closed_items])
            yield from batch
            batch_size = min(2 * batch_size, _MAX_READ_AHEAD)

    def _read(self, pks: list[int]) -> None:
        """Load decisions, and note which of their items are closed to this reviewer."""
        if not pks:
            return
        self._tx.load(pks)
        for pk in pks:
            self._closed_items[pk] = set()
        for row in self._tx.connection.execute(_REVIEWERS_ANSWERS, {"pks": pks}):
            is_own = row.person == self._reviewer.name
            closes_for_others = row.answer != DEFERRED and not self._overlap
            if is_own or closes_for_others:
                self._closed_items[row.decision_pk].add(row.item)

    def _decisions(self, why: Why) -> Iterator[_RankedDecision]:
        """Yield the window's decisions in the order of their best items in one part."""
        first = []
        for row in self._window.first_rows:
            rank = getattr(row, why)
            if row.answered and not self._overlap:
                rank = getattr(row, f"open_{why}")
            if rank is not None:
                first.append(_RankedDecision(rank, row.pk))

        answered_page = _ANSWERED_PAGE if self._overlap else _PARTLY_ANSWERED_PAGE
        streams = [iter(sorted(first))]
        for day in self._window.days:
            streams.append(self._pages(_UNANSWERED_PAGE[why], day))
            streams.append(self._pages(answered_page[why], day))
        return heapq.merge(*streams)

    @cached_property
    def _window(self) -> _Window:
        """The window's first decisions, and the days after them on which any arrived.

        The first ones are read directly, because the window may hold only the last few decisions of its
        first day, and that day's index would be walked to its end in search of more.
        """
        rows = self._tx.run(_FIRST_IN_WINDOW, since=self._since)
        if len(rows) < _DIRECT_ROWS:
            return _Window(list(rows), [])
        days = [rows[-1].day]
        while True:
            next_midnight = (days[-1] + 1) * clock.DAY
            arrival = self._tx.run(_NEXT_ARRIVAL, since=next_midnight).scalar()
            if arrival is None:
                return _Window([row for row in rows if row.day < days[0]], days)
            days.append(arrival // clock.DAY)

    def _pages(self, query: Select[Any, Any], day: int) -> Iterator[_RankedDecision]:
        """Yield one day's decisions in the order of rank, reading a page at a time."""
        last = _RankedDecision(_BELOW_EVERY_RANK, 0)
        while True:
            page = self._tx.run(query, day=day, since=self._since, rank=last.rank, pk=last.pk)
            for row in page:
                last = _RankedDecision(row.rank, row.pk)
                yield last
            if len(page) < _PAGE_ROWS:
                return
