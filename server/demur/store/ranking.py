"""Finding a reviewer's best open items without reading old decisions, or most new ones.

Each decision carries the lowest rank among its items, indexed within its day of arrival. Merging the days
gives decisions in that order, and one is opened only when its best item could be the next.
"""

import heapq
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from sqlalchemy import bindparam, exists, false, func, select, tuple_

from demur.domain import clock
from demur.domain.answers import DEFERRED, Person
from demur.domain.queue import RANKS, SPOT_CHECK
from demur.store.tables import answers, decisions
from demur.store.transaction import FeatureTransaction, StoredDecision

Ref = tuple[int, str]  # a decision's key and an item's id

a, d = answers.c, decisions.c

_FEW = 200
_PAGE = 64
_AHEAD = 16
_OURS = d.feature_pk == bindparam("feature")
_RECENT = d.arrived >= bindparam("since")
_FIRST = (
    select(d.pk, d.day, d.answered, *(d[why] for why in RANKS))
    .where(_OURS, _RECENT)
    .order_by(d.arrived)
    .limit(_FEW)
)
_NEXT_ARRIVAL = select(func.min(d.arrived)).where(_OURS, _RECENT)
# `+ 0` keeps the planner on the rank's index, away from the one on `arrived`.
_IN_DAY = (_OURS, d.day == bindparam("day"), d.arrived + 0 >= bindparam("since"))
_PAGES = {
    why: select(d[why], d.pk)
    .where(*_IN_DAY, d.answered == bindparam("answered"), d[why].is_not(None))
    .where(
        tuple_(d[why], d.pk) > tuple_(bindparam("rank", type_=d[why].type), bindparam("pk", type_=d.pk.type))
    )
    .order_by(d[why], d.pk)
    .limit(_PAGE)
    for why in RANKS
}
_UNTOUCHED_LOWER = (
    select(d.pk)
    .where(*_IN_DAY, d.answered == false(), d.spot_check < bindparam("rank"))
    .where(~exists().where(a.decision_pk == d.pk))
    .order_by(d.spot_check)
    .limit(1)
)
_ANSWERED = select(a.decision_pk, a.item, a.person, a.answer).where(
    a.decision_pk.in_(bindparam("pks", expanding=True)), a.is_viewer == false()
)


class Ranking:
    def __init__(
        self, tx: FeatureTransaction, reviewer: Person, since: int, *, overlap: bool = False
    ) -> None:
        self._tx, self._reviewer, self._since, self._overlap = tx, reviewer, since, overlap
        self._closed: dict[int, set[str]] = {}

    def best(self, why: str) -> Iterator[Ref]:
        """The open items of one part of the queue, best first."""
        waiting: list[tuple[float, int, int, str]] = []
        for bound in self._opened(why):
            while waiting and waiting[0][:2] < bound:
                yield heapq.heappop(waiting)[1::2]
            closed = self._closed[bound[1]]
            for place, (item, rank) in enumerate(RANKS[why](self._tx.decision_by_pk(bound[1])).items()):
                if item not in closed:
                    heapq.heappush(waiting, (rank, bound[1], place, item))
        for entry in sorted(waiting):
            yield entry[1::2]

    def draws_next(self, decision: StoredDecision, item: str) -> bool:
        """Whether a hidden item is the next spot check."""
        rank, day = decision.draws[item], decision.arrived // clock.DAY
        if decision.arrived < self._since:
            return False
        # Nearly always, one look at the index shows that it is not.
        if self._tx.run(_UNTOUCHED_LOWER, day=day, since=self._since, rank=rank).first():
            return False
        return next(self.best(SPOT_CHECK), None) == (decision.pk, item)

    def _opened(self, why: str) -> Iterator[tuple[float, int]]:
        """`_decisions`, read ahead in growing steps: a week's answers leave many to be passed over."""
        bounds, step = self._decisions(why), 1
        while ahead := list(islice(bounds, step)):
            if pks := [pk for _, pk in ahead if pk not in self._closed]:
                self._tx.load(pks)
                self._closed |= {pk: set() for pk in pks}
                for row in self._tx.connection.execute(_ANSWERED, {"pks": pks}):
                    if row.person == self._reviewer.name or not (self._overlap or row.answer == DEFERRED):
                        self._closed[row.decision_pk].add(row.item)
            yield from ahead
            step = min(2 * step, _AHEAD)

    def _decisions(self, why: str) -> Iterator[tuple[float, int]]:
        rows, days = self._window
        few = sorted(
            (rank, row.pk)
            for row in rows
            if (rank := getattr(row, why)) is not None and (self._overlap or not row.answered)
        )
        flags = (False, True) if self._overlap else (False,)
        return heapq.merge(few, *(self._day(why, day, answered) for day in days for answered in flags))

    @cached_property
    def _window(self) -> tuple[list[Any], list[int]]:
        """The window's first decisions, and the days after them.

        Those are read directly because the window may hold only the last few decisions of its first day,
        and that day's index would be walked to its end in search of more.
        """
        rows = self._tx.run(_FIRST, since=self._since)
        if len(rows) < _FEW:
            return list(rows), []
        days = [rows[-1].day]
        while arrival := self._tx.run(_NEXT_ARRIVAL, since=(days[-1] + 1) * clock.DAY).scalar():
            days.append(arrival // clock.DAY)
        return [row for row in rows if row.day < days[0]], days

    def _day(self, why: str, day: int, answered: bool) -> Iterator[tuple[float, int]]:
        rank, pk = -1e18, 0
        while True:
            page = self._tx.run(_PAGES[why], day=day, answered=answered, since=self._since, rank=rank, pk=pk)
            for rank, pk in page:
                yield rank, pk
            if len(page) < _PAGE:
                return
