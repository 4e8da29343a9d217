"""The lists that a reviewer can ask for: the queue, what they deferred, contests, and the items of a case."""

from collections.abc import Iterator

from sqlalchemy import bindparam, exists, false, func, or_, select, true

from demur.domain.answers import DEFERRED, Person
from demur.domain.errors import NotFoundError
from demur.domain.jsontext import quote
from demur.domain.queue import ACTED_OTHERWISE, RANKS, REPORTED, compose
from demur.domain.resolution import CONTESTED
from demur.store import answer_queries
from demur.store.answer_queries import constant
from demur.store.case_sync import WHOLE
from demur.store.ranking import Ranking, Ref
from demur.store.tables import actions, answers, cases, decisions
from demur.store.transaction import FeatureTransaction

a, did = answers.c, actions.c
_other = answers.alias("other")
o = _other.c

_OURS = a.feature_pk == bindparam("feature")
_MINE = (o.is_viewer == false()) & (o.person == bindparam("reviewer"))
_ON_A_TWIN = (o.feature_pk == a.feature_pk) & (o.input_hash == a.input_hash) & (o.item == a.item)

# A report that arrives after this reviewer deferred the item brings it back.
_REPORTED = (
    select(func.min(a.decision_pk), a.item)
    .where(_OURS, a.state == constant(REPORTED))
    .where(~exists().where(_MINE, _ON_A_TWIN, o.answer == DEFERRED, o.at > a.at))
    .group_by(a.input_hash, a.item)
    .order_by(func.count().desc(), func.min(a.pk))
    .limit(bindparam("limit"))
)
_ACTED = {
    overlap: select(did.decision_pk, did.item)
    .where(did.feature_pk == bindparam("feature"), did.differs == true(), did.arrived >= bindparam("since"))
    .where(~exists().where(o.decision_pk == did.decision_pk, o.item == did.item, closes))
    .order_by(did.arrived.desc(), did.pk)
    .execution_options(yield_per=64)
    for overlap, closes in {
        True: _MINE,
        False: or_(_MINE, (o.is_viewer == false()) & (o.answer != DEFERRED)),
    }.items()
}
_DEFERRED = (
    select(a.decision_pk, a.item, a.why)
    .join(decisions, decisions.c.pk == a.decision_pk)
    .where(_OURS, a.answer == constant(DEFERRED), a.is_viewer == false(), a.person == bindparam("reviewer"))
    .where(or_(decisions.c.arrived >= bindparam("since"), a.why == REPORTED))
    .order_by(a.at)
    .limit(bindparam("limit"))
)
_CONTESTED = (
    select(a.decision_pk, a.item)
    .where(_OURS, a.state == constant(CONTESTED), a.is_viewer == false())
    .group_by(a.decision_pk, a.item)
    .order_by(func.min(a.at))
    .limit(bindparam("limit"))
)
_CASE = select(cases).where(cases.c.feature_pk == bindparam("feature"), cases.c.id == bindparam("id"))


def open_items(
    tx: FeatureTransaction, reviewer: Person, limit: int, since: int, *, overlap: bool
) -> dict[Ref, str]:
    ranking = Ranking(tx, reviewer, since, overlap=overlap)
    candidates: dict[str, Iterator[Ref]] = {why: ranking.best(why) for why in RANKS}
    reported = tx.run(_REPORTED, reviewer=reviewer.name, limit=limit)
    candidates[REPORTED] = ((pk, item) for pk, item in reported)
    values = {"feature": tx.feature.pk, "reviewer": reviewer.name, "since": since}
    with tx.connection.execute(_ACTED[overlap], values) as acted:
        candidates[ACTED_OTHERWISE] = ((pk, item) for pk, item in acted)
        return compose(limit, candidates)


def deferred_items(tx: FeatureTransaction, reviewer: Person, limit: int, since: int) -> dict[Ref, str]:
    rows = tx.run(_DEFERRED, reviewer=reviewer.name, since=since, limit=limit)
    return {(pk, item): why for pk, item, why in rows}


def contested_items(tx: FeatureTransaction, limit: int) -> dict[Ref, str]:
    return {(row.decision_pk, row.item): CONTESTED for row in tx.run(_CONTESTED, limit=limit)}


def case_items(tx: FeatureTransaction, id: str, limit: int) -> dict[Ref, str]:
    """The item of a case, on each decision where a reviewer has answered it."""
    case = tx.run(_CASE, id=id).first()
    if case is None:
        raise NotFoundError.at(
            "case", f"{tx.feature.name} has no case {quote(id)}. Check the id and feature."
        )
    if case.decision_pk is None:
        raise NotFoundError.at("case", f"{id} was withdrawn ({case.why}), so it has no item to review.")
    if case.item == WHOLE:
        raise NotFoundError.at(
            "case",
            f"{id} pins the whole decision {quote(tx.decision_by_pk(case.decision_pk).id)}, "
            "so it has no item to review. To withdraw it, remove the pin.",
        )
    group = answer_queries.of_twins(tx, case.input_hash, case.item)
    pks = dict.fromkeys([case.decision_pk, *sorted(one.decision_pk for one in group if one.is_reviewed)])
    return {(pk, case.item): "case" for pk in list(pks)[:limit]}
