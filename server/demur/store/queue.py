"""The lists that a reviewer can ask for: the open questions, and the others that `QueueQuery` names.

A list has items and says why each is listed. `queue_reply` adds what a screen needs to show them.
"""

from collections.abc import Generator, Hashable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import Any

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
    compose,
)
from demur.domain.requests import QueueQuery
from demur.domain.resolution import CONTESTED
from demur.store import answer_queries, question_pool
from demur.store.case_content import IN_FORCE, WHOLE_DECISION
from demur.store.ranking import ClosedItems, Ranking
from demur.store.tables import actions, answers, cases, decisions, marks, report_counts
from demur.store.transaction import FeatureTransaction, constant, in_domain, in_feature
from demur.store.triage import IS_ABOUT_REPORTED_ITEM, Triage

_ACTIONS_IN_MEMORY = 64
_HIDDEN_AFTER_A_DECISION = 5
_SEARCH_PAGE_ROWS = 50
# The parameters that each ask for another list in place of the open questions.
_OTHER_LISTS = ("deferred", "answered", "contested", "rule_changed", "case", "decision", "find", "direction")

_IN_DOMAIN = in_domain(decisions.c.domain)
_BY_A_REVIEWER = answers.c.is_viewer == false()
_BY_THIS_PERSON = answers.c.person == bindparam("reviewer")

_ANSWERS = (
    select(answers.c.decision_pk, answers.c.item)
    .join_from(answers, decisions)
    .where(in_feature(answers), _IN_DOMAIN)
    .limit(bindparam("limit"))
)
_ANSWERED = _ANSWERS.where(answer_queries.IS_REVIEW, _BY_THIS_PERSON).order_by(answers.c.at.desc())
_CONTESTED = (
    _ANSWERS.where(answers.c.state == constant(CONTESTED), _BY_A_REVIEWER)
    .group_by(answers.c.decision_pk, answers.c.item)
    .order_by(func.min(answers.c.at))
)
_DEFERRED = (
    _ANSWERS.add_columns(answers.c.why)
    .where(answers.c.answer == constant(DEFERRED), _BY_A_REVIEWER, _BY_THIS_PERSON)
    .where(or_(decisions.c.arrived >= bindparam("since"), answers.c.why == REPORTED))
    .order_by(answers.c.at)
)
_HAS_DEFERRED_REPORTS = exists().where(IS_ABOUT_REPORTED_ITEM, report_counts.c.since < answers.c.deferred_at)
_DEFERRED_AFTER_ANSWERING = _ANSWERS.where(
    answers.c.deferred_at.is_not(None), _BY_THIS_PERSON, _HAS_DEFERRED_REPORTS
).order_by(answers.c.deferred_at)

_IS_ANSWERED_ACTION = exists().where(
    answers.c.decision_pk == actions.c.decision_pk,
    answers.c.item == actions.c.item,
    _BY_A_REVIEWER,
    or_(_BY_THIS_PERSON, (answers.c.answer != DEFERRED) & ~bindparam("overlap", type_=Boolean)),
)
_ACTED = (
    select(actions.c.decision_pk, actions.c.item)
    .join_from(actions, decisions)
    .where(in_feature(actions), actions.c.differs == true())
    .where(actions.c.arrived >= bindparam("since"), ~_IS_ANSWERED_ACTION, _IN_DOMAIN)
    .order_by(actions.c.arrived.desc(), actions.c.pk)
    .execution_options(yield_per=_ACTIONS_IN_MEMORY)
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
    .where(in_feature(marks), marks.c.because == bindparam("because"))
    .where(marks.c.at >= bindparam("since"), ~_IS_SETTLED_MARK, _IN_DOMAIN)
    .order_by(marks.c.at.desc())
    .limit(bindparam("limit"))
)


class Listing:
    """One reviewer's request for a list."""

    def __init__(self, tx: FeatureTransaction, reviewer: Person, query: QueueQuery) -> None:
        window = query.get("since", DEFAULT_WINDOW)
        self.since = 0 if window is None else max(0, clock.now() - window)
        self.domain = query.get("domain")
        self.triage = Triage(tx, reviewer, self.domain)
        self._tx = tx
        self._reviewer = reviewer
        self._query = query
        self._limit = query.get("limit", DEFAULT_LIMIT)
        self._closed = ClosedItems(tx, reviewer, overlap=query.get("overlap", False))
        self._parameters = {"reviewer": reviewer.name, "since": self.since, "domain": self.domain}

    def questions(self) -> list[Question]:
        """Return the list that the query asks for."""
        query = self._query
        match [name for name in _OTHER_LISTS if query.get(name)]:
            case [first, second, *_]:
                raise InputError.at(second, f"cannot be combined with {first}. Ask for one list at a time.")
            case ["direction"]:
                return self.triage.of_direction(query["direction"], self._limit)
            case ["deferred"]:
                return self._deferred()
            case ["answered"]:
                return [self._revisit((pk, item)) for pk, item in self._rows(_ANSWERED)]
            case ["contested"]:
                return [Question((pk, item), "contested") for pk, item in self._rows(_CONTESTED)]
            case ["rule_changed"]:
                return self._of_cases(cases_to_reaffirm(self._tx, self.domain))
            case ["case"]:
                return self._of_cases(select(cases).where(cases.c.pk == _find_case(self._tx, query["case"])))
            case ["decision"]:
                return self._of_decision(query["decision"], query.get("limit", limits.QUEUE_ITEMS))
            case ["find"]:
                with closing(_items_with(self._tx, query["find"], self.domain)) as found:
                    return [self._revisit(ref) for ref in self._first_different(found)]
        return self._open()

    def count_signals(self) -> tuple[int, int]:
        """Count the open questions that actions prompt, and those that marks do, each up to the limit."""
        marked = chain(self._marked("flagged"), self._marked("versions_differ"))
        with closing(self._acted()) as acted:
            return len(self._first_different(acted)), len(self._first_different(marked))

    def _rows(self, query: Select[Any]) -> list[Any]:
        return self._tx.run(query, limit=self._limit, **self._parameters)

    def _first_different(self, refs: Iterable[Ref]) -> list[Ref]:
        return list(islice(question_pool.without_repeats(self._tx, refs), self._limit))

    def _open(self) -> list[Question]:
        """List the items that are most worth a question."""
        tx, limit, unreported = self._tx, self._limit, self.triage.without_reported
        ranking = Ranking(tx, self._closed, self.since, self.domain)
        pool = unreported(question_pool.gather(tx, ranking, limit))
        # The draw must stay uniform, so it passes over a reported item only if the reviewer has deferred it.
        drawn = unreported(ranking.best(SPOT_CHECK), only_deferred=True)
        with closing(self._acted()) as acted:
            acted_otherwise = (question_pool.question(tx, ref, ACTED_OTHERWISE) for ref in unreported(acted))
            candidates = Candidates(
                reported=self.triage.in_turns(limit),
                acted_otherwise=chain(self._flagged(), acted_otherwise),
                suspicious=question_pool.by_suspicion(tx, pool, unreported(self._marked("versions_differ"))),
                spot_checks=(question_pool.question(tx, ref, SPOT_CHECK) for ref in drawn),
            )
            by_ref = {question.ref: question for question in compose(limit, candidates)}
        # Any room that is left goes to more items of the floods.
        more = self.triage.in_turns(limit, whole_floods=True)
        while len(by_ref) < limit and (question := next(more, None)):
            by_ref.setdefault(question.ref, question)
        return sorted(by_ref.values(), key=lambda question: question.why != REPORTED)

    def _of_decision(self, id: str, limit: int) -> list[Question]:
        """List what the product showed of a decision, in its order, then a few suspicious hidden items."""
        decision = self._tx.decision(id)
        decision.require_ok()
        closed = ClosedItems(self._tx, self._reviewer)
        shown = [item for item in decision.parsed.selection or decision.items if decision.shows(item)]
        listed = [self._revisit((decision.pk, item)) for item in shown[:limit]]

        # The shown items are in the pool only for the hidden ones to be compared with.
        pool = []
        for why, size in question_pool.POOL_ITEMS.items():
            pool += [(decision.pk, item) for item in islice(decision.ranks(why), size)]
        hidden = []
        for question in question_pool.by_suspicion(self._tx, pool):
            if question.why == NEAR_LINE and closed.is_open(decision, question.ref[1]):
                hidden.append(question)
        return (listed + hidden[:_HIDDEN_AFTER_A_DECISION])[:limit]

    def _deferred(self) -> list[Question]:
        """List what the reviewer deferred, oldest first. A reported item is listed however old it is."""
        listed = [Question((pk, item), why) for pk, item, why in self._rows(_DEFERRED)]
        listed += [Question((pk, item), REPORTED) for pk, item in self._rows(_DEFERRED_AFTER_ANSWERING)]
        return listed[: self._limit]

    def _of_cases(self, query: Select[Any]) -> list[Question]:
        """List each case's item once: on its own decision, and on each twin where a reviewer answered it."""
        refs: list[Ref] = []
        for case in self._tx.connection.execute(query.order_by(cases.c.pk)).all():
            reviews = answer_queries.of_reviewers(self._tx, case.input_hash, case.item)
            twin_pks = sorted(review.decision_pk for review in reviews if review.is_reviewed)
            for pk in [case.decision_pk, *twin_pks]:
                if (pk, case.item) not in refs:
                    refs.append((pk, case.item))
            if len(refs) >= self._limit:
                break
        return [Question(ref, "case") for ref in refs[: self._limit]]

    def _flagged(self) -> Iterator[Question]:
        """Yield one question for each flagged item and all its flagged repeats."""
        repeats: dict[Hashable, list[Ref]] = {}
        for pk, item in self.triage.without_reported(self._marked("flagged")):
            repeats.setdefault(repeat_key(self._tx.decision_by_pk(pk), item), []).append((pk, item))
        for flagged in repeats.values():
            ref = self._revisit(flagged[0]).ref
            question = question_pool.question(self._tx, ref, ACTED_OTHERWISE, "flagged")
            yield replace(question, marked_on=[pk for pk, _ in flagged])

    def _revisit(self, ref: Ref) -> Question:
        """Build the question about an item that the reviewer asked for. An answered one keeps its `why`.

        If they answered a repeat of it, that one is listed, so that they see their answer.
        """
        pk, item = ref
        why = question_pool.natural_why(self._tx, ref)
        own = answer_queries.own_on_repeat(self._tx, self._reviewer, pk, item)
        if own is None:
            return Question(ref, why)
        return Question((own.decision_pk, item), own.why if own.why in ASKED else why)

    def _marked(self, because: MarkKind) -> Iterator[Ref]:
        """Yield the open items that have a mark of one kind, the latest first."""
        limit = max(self._limit, question_pool.MARKED_ITEMS)
        for mark in self._tx.run(_MARKS, because=because, limit=limit, **self._parameters):
            if self._closed.is_open(self._tx.decision_by_pk(mark.decision_pk), mark.item, mark):
                yield mark.decision_pk, mark.item

    def _acted(self) -> Generator[Ref, None, None]:
        """Yield the open items that someone treated otherwise than the model did, the newest first."""
        values = {"feature": self._tx.feature.pk, "overlap": self._closed.overlap, **self._parameters}
        with self._tx.connection.execute(_ACTED, values) as rows:
            for pk, item in rows:
                if self._closed.is_open(self._tx.decision_by_pk(pk), item):
                    yield pk, item


def cases_to_reaffirm(tx: FeatureTransaction, domain: str | None) -> Select[Any]:
    """Build the query for the cases that were judged under another rule than today's."""
    rules = [definition.rule for definition in tx.feature.definitions(tx.connection)]
    other_versions = [version for version, rule in enumerate(rules, start=1) if rule != rules[-1]]
    judged_version = func.coalesce(cases.c.reaffirmed_version, decisions.c.version)
    return (
        select(cases)
        .join(decisions, decisions.c.pk == cases.c.decision_pk)
        .where(cases.c.feature_pk == tx.feature.pk, cases.c.state == IN_FORCE, cases.c.item != WHOLE_DECISION)
        .where(judged_version.in_(other_versions) if other_versions else false())
        .where(true() if domain is None else decisions.c.domain == domain)
    )


def _find_case(tx: FeatureTransaction, id: str) -> int:
    """Return the primary key of the case with this id, or of the one standing case whose id starts so.

    As in `demur cases`, the `c_` may be left out of the start. The case must have an item to review.
    """
    starts_so = cases.c.id.startswith("c_" + id.removeprefix("c_"), autoescape=True)
    standing = select(cases).where(cases.c.feature_pk == tx.feature.pk, cases.c.decision_pk.is_not(None))
    matches = tx.rows(cases, id=id) or tx.connection.execute(standing.where(starts_so).limit(2)).all()
    if not matches:
        raise NotFoundError.at(
            "case", f"{tx.feature.name} has no case {quote(id)}. Check the id and feature."
        )
    if len(matches) > 1:
        raise InputError.at("case", f"{quote(id)} starts the ids of several cases. Give more of the id.")
    (case,) = matches
    if case.decision_pk is None:
        raise NotFoundError.at("case", f"{case.id} was withdrawn ({case.why}), so it has no item to review.")
    if case.item == WHOLE_DECISION:
        raise NotFoundError.at(
            "case",
            f"{case.id} pins the whole decision {quote(tx.decision_by_pk(case.decision_pk).id)}, "
            "so it has no item to review. To withdraw it, remove the pin.",
        )
    return int(case.pk)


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
