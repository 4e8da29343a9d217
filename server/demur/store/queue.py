"""The lists that a reviewer can ask for: the open questions, and the others that `QueueQuery` names.

Each function chooses items and says why they are listed. `queue_reply` adds what a screen needs to show them.
"""

from collections.abc import Generator, Hashable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import Any, get_args

from sqlalchemy import Boolean, Select, bindparam, exists, false, func, or_, select, true

from demur.domain import clock, limits
from demur.domain.answers import DEFERRED, Person
from demur.domain.errors import InputError, NotFoundError
from demur.domain.evidence import repeat_key, texts_in
from demur.domain.fields import PROSE
from demur.domain.jsontext import quote
from demur.domain.payloads import MarkKind
from demur.domain.queue import (
    ACTED_OTHERWISE,
    ASKED,
    DEFAULT_LIMIT,
    DEFAULT_WINDOW,
    NEAR_LINE,
    REPORTED,
    SPOT_CHECK,
    Candidates,
    Question,
    Ref,
    Why,
    compose,
)
from demur.domain.requests import QueueQuery
from demur.domain.resolution import CONTESTED
from demur.store import answer_queries, question_pool
from demur.store.answer_queries import constant
from demur.store.case_content import IN_FORCE, WHOLE_DECISION
from demur.store.ranking import ClosedItems, Ranking
from demur.store.tables import actions, answers, cases, decisions, marks, report_counts
from demur.store.transaction import FeatureTransaction, in_domain
from demur.store.triage import Triage

_ACTIONS_IN_MEMORY = 64
_HIDDEN_AFTER_A_DECISION = 5
_SEARCH_PAGE_ROWS = 50
# The parameters that each ask for another list in place of the open questions.
_OTHER_LISTS = ("deferred", "answered", "contested", "rule_changed", "case", "decision", "find", "direction")

_IN_FEATURE = answers.c.feature_pk == bindparam("feature")
_IN_DOMAIN = in_domain(decisions.c.domain)
_BY_A_REVIEWER = answers.c.is_viewer == false()
_BY_THIS_PERSON = answers.c.person == bindparam("reviewer")

_IS_ANSWERED_ACTION = exists().where(
    answers.c.decision_pk == actions.c.decision_pk,
    answers.c.item == actions.c.item,
    _BY_A_REVIEWER,
    or_(_BY_THIS_PERSON, (answers.c.answer != DEFERRED) & ~bindparam("overlap", type_=Boolean)),
)
_ACTED = (
    select(actions.c.decision_pk, actions.c.item)
    .join(decisions, decisions.c.pk == actions.c.decision_pk)
    .where(actions.c.feature_pk == bindparam("feature"), actions.c.differs == true())
    .where(actions.c.arrived >= bindparam("since"), ~_IS_ANSWERED_ACTION, _IN_DOMAIN)
    .order_by(actions.c.arrived.desc(), actions.c.pk)
    .execution_options(yield_per=_ACTIONS_IN_MEMORY)
)
_DEFERRED = (
    select(answers.c.decision_pk, answers.c.item, answers.c.why)
    .join(decisions, decisions.c.pk == answers.c.decision_pk)
    .where(_IN_FEATURE, answers.c.answer == constant(DEFERRED), _BY_A_REVIEWER, _BY_THIS_PERSON)
    .where(or_(decisions.c.arrived >= bindparam("since"), answers.c.why == REPORTED), _IN_DOMAIN)
    .order_by(answers.c.at)
    .limit(bindparam("limit"))
)
_DEFERRED_AFTER_ANSWERING = (
    select(answers.c.decision_pk, answers.c.item)
    .join(decisions, decisions.c.pk == answers.c.decision_pk)
    .where(_IN_FEATURE, answers.c.deferred_at.is_not(None), _BY_THIS_PERSON, _IN_DOMAIN)
    .where(
        exists().where(
            report_counts.c.feature_pk == answers.c.feature_pk,
            report_counts.c.input_hash == answers.c.input_hash,
            report_counts.c.item == answers.c.item,
            report_counts.c.since < answers.c.deferred_at,
        )
    )
    .order_by(answers.c.deferred_at)
    .limit(bindparam("limit"))
)
_ANSWERED = (
    select(answers.c.decision_pk, answers.c.item)
    .join(decisions, decisions.c.pk == answers.c.decision_pk)
    .where(_IN_FEATURE, answer_queries.IS_REVIEW, _BY_THIS_PERSON, _IN_DOMAIN)
    .order_by(answers.c.at.desc())
    .limit(bindparam("limit"))
)
_IS_SETTLED_MARK = exists().where(
    answers.c.decision_pk == marks.c.decision_pk,
    answers.c.item == marks.c.item,
    answer_queries.IS_REVIEW,
    or_(answers.c.said_at > marks.c.at, marks.c.because != "flagged"),
)
_MARKS = (
    select(marks.c.decision_pk, marks.c.item, marks.c.because, marks.c.at)
    .join(decisions, decisions.c.pk == marks.c.decision_pk)
    .where(marks.c.feature_pk == bindparam("feature"), marks.c.because == bindparam("because"))
    .where(marks.c.at >= bindparam("since"), ~_IS_SETTLED_MARK, _IN_DOMAIN)
    .order_by(marks.c.at.desc())
    .limit(bindparam("limit"))
)
_CONTESTED = (
    select(answers.c.decision_pk, answers.c.item)
    .join(decisions, decisions.c.pk == answers.c.decision_pk)
    .where(_IN_FEATURE, answers.c.state == constant(CONTESTED), _BY_A_REVIEWER, _IN_DOMAIN)
    .group_by(answers.c.decision_pk, answers.c.item)
    .order_by(func.min(answers.c.at))
    .limit(bindparam("limit"))
)
_CASE_BY_ID = select(cases).where(cases.c.feature_pk == bindparam("feature"), cases.c.id == bindparam("id"))


def window_start(query: QueueQuery) -> int:
    """Return the earliest moment that a query looks at."""
    window = query.get("since", DEFAULT_WINDOW)
    if window is None:
        return 0
    return max(0, clock.now() - window)


def questions(tx: FeatureTransaction, triage: Triage, query: QueueQuery) -> list[Question]:
    """Return the list that a query asks for."""
    requested = [name for name in _OTHER_LISTS if query.get(name)]
    if len(requested) > 1:
        raise InputError.at(
            requested[1], f"cannot be combined with {requested[0]}. Ask for one list at a time."
        )
    reviewer, domain = triage.reviewer, triage.domain
    limit = query.get("limit", DEFAULT_LIMIT)
    match requested:
        case ["direction"]:
            return triage.of_direction(query["direction"], limit)
        case ["deferred"]:
            return _deferred_items(tx, reviewer, limit, window_start(query), domain)
        case ["answered"]:
            rows = tx.run(_ANSWERED, reviewer=reviewer.name, limit=limit, domain=domain)
            return [_revisit(tx, reviewer, (row.decision_pk, row.item)) for row in rows]
        case ["contested"]:
            rows = tx.run(_CONTESTED, limit=limit, domain=domain)
            return [Question((row.decision_pk, row.item), "contested") for row in rows]
        case ["rule_changed"]:
            return _items_to_reaffirm(tx, limit, domain)
        case ["case"]:
            return _case_items(tx, query["case"])[:limit]
        case ["decision"]:
            return _decision_items(tx, reviewer, query["decision"], query.get("limit", limits.QUEUE_ITEMS))
        case ["find"]:
            return _found_items(tx, reviewer, query["find"], domain, limit)
    return _open_items(tx, triage, limit, window_start(query), overlap=query.get("overlap", False))


def count_signals(tx: FeatureTransaction, since: int) -> tuple[int, int]:
    """Count the open questions that actions prompt, and those that marks do, each up to a list's limit."""
    nobody = Person("")
    closed = ClosedItems(tx, nobody)
    most = limits.QUEUE_ITEMS
    with closing(_acted_items(tx, nobody, closed, since, None)) as acted:
        acted_count = len(list(islice(question_pool.without_repeats(tx, acted), most)))
    marked = chain(*(_marked_items(tx, closed, because, since, None, most) for because in get_args(MarkKind)))
    return acted_count, len(list(islice(question_pool.without_repeats(tx, marked), most)))


def cases_to_reaffirm(tx: FeatureTransaction, domain: str | None) -> Select[Any]:
    """Build the query for the cases that were judged under another rule than today's."""
    rules = [tx.feature.definition(tx.connection, version + 1).rule for version in range(tx.feature.version)]
    other_versions = [version for version, rule in enumerate(rules, start=1) if rule != rules[-1]]
    judged_version = func.coalesce(cases.c.reaffirmed_version, decisions.c.version)
    return (
        select(cases)
        .join(decisions, decisions.c.pk == cases.c.decision_pk)
        .where(cases.c.feature_pk == tx.feature.pk, cases.c.state == IN_FORCE, cases.c.item != WHOLE_DECISION)
        .where(judged_version.in_(other_versions) if other_versions else false())
        .where(true() if domain is None else decisions.c.domain == domain)
    )


def _open_items(
    tx: FeatureTransaction, triage: Triage, limit: int, since: int, *, overlap: bool
) -> list[Question]:
    """List the items that are most worth a question. With `overlap`, others' answers do not close an item."""
    reviewer, domain = triage.reviewer, triage.domain
    closed = ClosedItems(tx, reviewer, overlap=overlap)
    ranking = Ranking(tx, closed, since, domain)
    pool = triage.without_reported(question_pool.gather(tx, ranking, limit))
    differing = triage.without_reported(_marked_items(tx, closed, "versions_differ", since, domain, limit))
    flagged = triage.without_reported(_marked_items(tx, closed, "flagged", since, domain, limit))
    # The draw must stay uniform, so it passes over a reported item only if the reviewer has deferred it.
    drawn = triage.without_reported(ranking.best(SPOT_CHECK), only_deferred=True)
    with closing(_acted_items(tx, reviewer, closed, since, domain)) as acted:
        candidates = Candidates(
            reported=triage.in_turns(limit),
            acted_otherwise=chain(
                _flagged_questions(tx, reviewer, flagged),
                _questions(tx, triage.without_reported(acted), ACTED_OTHERWISE),
            ),
            suspicious=question_pool.by_suspicion(tx, pool, differing),
            spot_checks=_questions(tx, drawn, SPOT_CHECK),
        )
        chosen = compose(limit, candidates)
    return _filled_with_reports(chosen, triage, limit)


def _filled_with_reports(chosen: list[Question], triage: Triage, limit: int) -> list[Question]:
    """Fill the room that a list has left with more items of the floods."""
    if len(chosen) == limit:
        return chosen
    by_ref = {question.ref: question for question in chosen}
    for question in triage.in_turns(limit, whole_floods=True):
        by_ref.setdefault(question.ref, question)
        if len(by_ref) == limit:
            break
    return sorted(by_ref.values(), key=lambda question: question.why != REPORTED)


def _decision_items(tx: FeatureTransaction, reviewer: Person, id: str, limit: int) -> list[Question]:
    """List what the product showed of one decision, in its order, and then a few suspicious hidden items."""
    decision = tx.decision(id)
    decision.require_ok()
    closed = ClosedItems(tx, reviewer)
    shown = [item for item in decision.parsed.selection or decision.items if decision.shows(item)]
    listed = [_revisit(tx, reviewer, (decision.pk, item)) for item in shown[:limit]]

    # The shown items are in the pool only for the hidden ones to be compared with.
    pool = []
    for why, size in question_pool.POOL_ITEMS.items():
        pool += [(decision.pk, item) for item in islice(decision.ranks(why), size)]
    hidden = []
    for question in question_pool.by_suspicion(tx, pool):
        if question.why == NEAR_LINE and closed.is_open(decision, question.ref[1]):
            hidden.append(question)
    return (listed + hidden[:_HIDDEN_AFTER_A_DECISION])[:limit]


def _found_items(
    tx: FeatureTransaction, reviewer: Person, text: str, domain: str | None, limit: int
) -> list[Question]:
    """List the held items that have these words, of any age, answered or not. Repeats are listed once."""
    with closing(_items_with(tx, text, domain)) as found:
        different = question_pool.without_repeats(tx, found)
        return [_revisit(tx, reviewer, ref) for ref in islice(different, limit)]


def _deferred_items(
    tx: FeatureTransaction, reviewer: Person, limit: int, since: int, domain: str | None
) -> list[Question]:
    """List what the reviewer deferred, oldest first. A reported item is listed however old it is."""
    rows = tx.run(_DEFERRED, reviewer=reviewer.name, since=since, limit=limit, domain=domain)
    listed = [Question((row.decision_pk, row.item), row.why) for row in rows]
    for row in tx.run(_DEFERRED_AFTER_ANSWERING, reviewer=reviewer.name, limit=limit, domain=domain):
        listed.append(Question((row.decision_pk, row.item), REPORTED))
    return listed[:limit]


def _items_to_reaffirm(tx: FeatureTransaction, limit: int, domain: str | None) -> list[Question]:
    """List the items whose cases were judged under another rule, oldest first and each once."""
    listed: dict[Ref, Question] = {}
    case_ids = cases_to_reaffirm(tx, domain).with_only_columns(cases.c.id).order_by(cases.c.pk)
    for case_id in tx.connection.scalars(case_ids).all():
        listed |= {question.ref: question for question in _case_items(tx, case_id)}
        if len(listed) >= limit:
            break
    return list(listed.values())[:limit]


def _case_items(tx: FeatureTransaction, id: str) -> list[Question]:
    """List the item of a case: on the case's own decision, and on each twin where a reviewer answered it."""
    case = _find_case(tx, id)
    if case.decision_pk is None:
        raise NotFoundError.at("case", f"{case.id} was withdrawn ({case.why}), so it has no item to review.")
    if case.item == WHOLE_DECISION:
        raise NotFoundError.at(
            "case",
            f"{case.id} pins the whole decision {quote(tx.decision_by_pk(case.decision_pk).id)}, "
            "so it has no item to review. To withdraw it, remove the pin.",
        )
    reviews = answer_queries.of_reviewers(tx, case.input_hash, case.item)
    twin_pks = {review.decision_pk for review in reviews if review.is_reviewed} - {case.decision_pk}
    return [Question((pk, case.item), "case") for pk in [case.decision_pk, *sorted(twin_pks)]]


def _find_case(tx: FeatureTransaction, id: str) -> Any:
    """Find the row of the case with this id, or of the one standing case whose id starts so.

    As in `demur cases`, the `c_` may be left out of the start.
    """
    case = tx.run(_CASE_BY_ID, id=id).first()
    if case is not None:
        return case
    starts_so = cases.c.id.startswith("c_" + id.removeprefix("c_"), autoescape=True)
    standing = select(cases).where(cases.c.feature_pk == tx.feature.pk, cases.c.decision_pk.is_not(None))
    matches = tx.connection.execute(standing.where(starts_so).limit(2)).all()
    if not matches:
        raise NotFoundError.at(
            "case", f"{tx.feature.name} has no case {quote(id)}. Check the id and feature."
        )
    if len(matches) > 1:
        raise InputError.at("case", f"{quote(id)} starts the ids of several cases. Give more of the id.")
    return matches[0]


def _questions(tx: FeatureTransaction, refs: Iterable[Ref], why: Why) -> Iterator[Question]:
    for ref in refs:
        yield question_pool.question(tx, ref, why)


def _flagged_questions(tx: FeatureTransaction, reviewer: Person, refs: Iterable[Ref]) -> Iterator[Question]:
    """Yield one question for each flagged item and all its flagged repeats."""
    repeats: dict[Hashable, list[Ref]] = {}
    for pk, item in refs:
        repeats.setdefault(repeat_key(tx.decision_by_pk(pk), item), []).append((pk, item))
    for flagged in repeats.values():
        ref = _revisit(tx, reviewer, flagged[0]).ref
        question = question_pool.question(tx, ref, ACTED_OTHERWISE, "flagged")
        yield replace(question, marked_on=[pk for pk, _ in flagged])


def _revisit(tx: FeatureTransaction, reviewer: Person, ref: Ref) -> Question:
    """Build the question about an item that the reviewer asked for. An answered one keeps its first `why`.

    If they answered a repeat of it, that one is listed, so that they see their answer.
    """
    pk, item = ref
    own = answer_queries.own_on_repeat(tx, reviewer, pk, item)
    if own is None:
        return Question(ref, question_pool.natural_why(tx, ref))
    why = own.why if own.why in ASKED else question_pool.natural_why(tx, ref)
    return Question((own.decision_pk, item), why)


def _marked_items(
    tx: FeatureTransaction, closed: ClosedItems, because: MarkKind, since: int, domain: str | None, limit: int
) -> Iterator[Ref]:
    """Yield the open items that have a mark of one kind, the latest first."""
    limit = max(limit, question_pool.MARKED_ITEMS)
    for mark in tx.run(_MARKS, because=because, since=since, domain=domain, limit=limit):
        if closed.is_open(tx.decision_by_pk(mark.decision_pk), mark.item, mark):
            yield mark.decision_pk, mark.item


def _acted_items(
    tx: FeatureTransaction, reviewer: Person, closed: ClosedItems, since: int, domain: str | None
) -> Generator[Ref, None, None]:
    """Yield the open items that someone treated otherwise than the model did, the newest first."""
    values = {"feature": tx.feature.pk, "reviewer": reviewer.name, "since": since, "domain": domain}
    with tx.connection.execute(_ACTED, values | {"overlap": closed.overlap}) as rows:
        for row in rows:
            if closed.is_open(tx.decision_by_pk(row.decision_pk), row.item):
                yield row.decision_pk, row.item


def _items_with(tx: FeatureTransaction, text: str, domain: str | None) -> Generator[Ref, None, None]:
    """Yield the items that have every word of `text` somewhere in them, newest first. Case is ignored.

    Its ids, its context and the model's fields or reply count as its text. It may read every decision.
    """
    words = text.casefold().split()
    query = select(decisions.c.pk).where(decisions.c.feature_pk == tx.feature.pk, decisions.c.status == "ok")
    if domain is not None:
        query = query.where(decisions.c.domain == domain)
    columns = (decisions.c.input_text, decisions.c.output_text, decisions.c.id)
    for piece in _searchable_pieces(text):
        query = query.where(or_(*(column.icontains(piece, autoescape=True) for column in columns)))
    query = query.order_by(decisions.c.arrived.desc(), decisions.c.pk.desc())

    with tx.connection.execute(query.execution_options(yield_per=_SEARCH_PAGE_ROWS)) as result:
        for page in result.scalars().partitions():
            tx.load(list(page))
            for pk in page:
                yield from _matching_items(tx, pk, words)


def _searchable_pieces(text: str) -> list[str]:
    """Return the pieces of a text by which the database can rule out most decisions.

    Those leave out what JSON escapes, and the letters whose case SQLite cannot ignore.
    """

    def is_searchable(char: str) -> bool:
        return char.isprintable() and char not in '"\\' and (char.isascii() or char.lower() == char.upper())

    return "".join(char if is_searchable(char) else " " for char in text).split()


def _matching_items(tx: FeatureTransaction, pk: int, words: list[str]) -> Iterator[Ref]:
    decision = tx.decision_by_pk(pk)
    shared_texts = [decision.id, *texts_in(decision.input.get("context"))]
    if PROSE in decision.definition.spec.values:
        shared_texts.append(decision.parsed.prose or "")
    shared_text = " ".join(shared_texts).casefold()
    missing = [word for word in words if word not in shared_text]
    for item, content in decision.items.items():
        item_text = " ".join(texts_in([content, decision.parsed.fields(item)])).casefold()
        if all(word in item_text for word in missing):
            yield pk, item
