"""Gathering a bounded pool of open items, and sorting it by suspicion.

Suspicion changes with every answer, so it cannot be stored with a decision. It is worked out on each request,
for a pool whose size does not depend on the store's: the newest shown items, the least confident hidden ones,
random draws of the other hidden and shown ones, and the marked ones. It learns from the latest answers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from sqlalchemy import select

from demur.domain import suspicion
from demur.domain.answers import DISAGREED
from demur.domain.evidence import chars_per_item, evidence_for, item_text, repeat_key
from demur.domain.kinds import INCLUDE, OMIT
from demur.domain.queue import NEAR_LINE, SHOWN, SPOT_CHECK, Because, Question, Ref, Why
from demur.domain.resolution import STANDS
from demur.domain.suspicion import ItemEvidence
from demur.store.answer_queries import IS_REVIEW
from demur.store.ranking import Ranking
from demur.store.tables import answers, disagreements
from demur.store.transaction import FeatureTransaction, in_feature

# How many items each source adds to the pool, unless the list itself is longer.
POOL_ITEMS: dict[Why, int] = {SHOWN: 300, NEAR_LINE: 100, SPOT_CHECK: 600}
MARKED_ITEMS = 300
_ANSWERED_ITEMS = 200
# A source also stops once the decisions that it has read have this much input, since parsing takes the time.
_SOURCE_CHARS = 1_500_000
_LOAD_AT_A_TIME = 50
_POOL_CHARS = 1_000_000  # of text that is split into words, which takes most of a list's time

_LATEST_REVIEWS = (
    select(answers.c.decision_pk, answers.c.item, answers.c.answer, answers.c.state)
    .add_columns(answers.c.verdict, disagreements.c.checks)
    .outerjoin_from(answers, disagreements, disagreements.c.answer_pk == answers.c.pk)
    .where(in_feature(answers))
    .where(IS_REVIEW)
    .order_by(answers.c.at.desc())
    .limit(_ANSWERED_ITEMS)
)


def gather(tx: FeatureTransaction, ranking: Ranking, limit: int) -> list[Ref]:
    """Return the pool for a list of `limit` questions. Items that tie in suspicion keep this order."""
    pool: list[Ref] = []
    for why, size in POOL_ITEMS.items():
        different = without_repeats(tx, ranking.best(why))
        pool += islice(different, limit)
        pool += _within_budget(tx, islice(different, max(size - limit, 0)))
    # A feature may hide nothing. The room that is left goes to shown items, from all over the window.
    room = max(sum(POOL_ITEMS.values()) - len(pool), 0)
    gathered = set(pool)
    others = (ref for ref in ranking.shown_at_random() if ref not in gathered)
    pool += _within_budget(tx, islice(others, room))
    return pool


def by_suspicion(
    tx: FeatureTransaction, pool: Iterable[Ref], differing: Iterable[Ref] = ()
) -> list[Question]:
    """Sort items, the most suspicious first. Those in `differing` have a mark, and go ahead of the others."""
    marked = dict.fromkeys(differing)
    open_refs = [ref for ref in without_repeats(tx, [*marked, *pool]) if _is_judged(tx, ref)]
    if not open_refs:
        return []
    wrong_by_ref = _latest_reviews(tx)
    lengths = [len(item_text(tx.decision_by_pk(pk), item)) for pk, item in [*open_refs, *wrong_by_ref]]
    max_chars = chars_per_item(lengths, _POOL_CHARS)
    evidence = {(pk, item): evidence_for(tx.decision_by_pk(pk), item, max_chars) for pk, item in open_refs}
    reviewed = []
    for (pk, item), wrong in wrong_by_ref.items():
        reviewed.append(replace(evidence_for(tx.decision_by_pk(pk), item, max_chars), wrong=wrong))

    estimates = suspicion.estimate([*evidence.values(), *reviewed])
    estimate_by_ref = dict(zip(evidence, estimates, strict=False))
    questions = []
    for ref in sorted(evidence, key=lambda ref: (ref not in marked, -estimate_by_ref[ref].log_odds)):
        because = "versions_differ" if ref in marked else estimate_by_ref[ref].because
        questions.append(question(tx, ref, natural_why(tx, ref), because, evidence[ref]))
    return questions


def question(
    tx: FeatureTransaction,
    ref: Ref,
    why: Why,
    because: Because | None = None,
    known: ItemEvidence | None = None,
) -> Question:
    """Build the question about an item. `known` is its evidence, if that has been gathered."""
    pk, item = ref
    decision = tx.decision_by_pk(pk)
    if not decision.parsed.is_judged(item):
        return Question(ref, why, because, repeat_key(decision, item))
    evidence = known or evidence_for(decision, item)
    return Question(ref, why, because, repeat_key(decision, item), evidence.label, evidence.words.keys())


def natural_why(tx: FeatureTransaction, ref: Ref) -> Why:
    """Return the `why` of an item that was neither reported, acted on nor drawn."""
    pk, item = ref
    if tx.decision_by_pk(pk).shows(item):
        return SHOWN
    return NEAR_LINE


def without_repeats(tx: FeatureTransaction, refs: Iterable[Ref]) -> Iterator[Ref]:
    """Yield each item, unless an earlier one had the same input and got the same from the model."""
    keys = set()
    for pk, item in refs:
        key = repeat_key(tx.decision_by_pk(pk), item)
        if key not in keys:
            keys.add(key)
            yield pk, item


def _within_budget(tx: FeatureTransaction, refs: Iterable[Ref]) -> Iterator[Ref]:
    """Yield items until their decisions' inputs add up to one source's share of the reading."""
    read = set()
    total_chars = 0
    for pk, item in refs:
        if pk not in read:
            if total_chars > _SOURCE_CHARS:
                return
            read.add(pk)
            total_chars += tx.decision_by_pk(pk).size
        yield pk, item


def _latest_reviews(tx: FeatureTransaction) -> dict[Ref, bool]:
    """Say of each item of the latest explicit answers whether it was wrong, unless that is contested."""
    wrong_by_ref: dict[Ref, bool] = {}
    for row in tx.run(_LATEST_REVIEWS):
        # An answer about a selection's prose says nothing about its item.
        is_about_prose = row.verdict in (INCLUDE, OMIT) and row.checks is not None
        if row.state == STANDS and not is_about_prose:
            wrong_by_ref.setdefault((row.decision_pk, row.item), row.answer == DISAGREED)
    affordable = _within_budget(tx, _loading_ahead(tx, list(wrong_by_ref)))
    return {ref: wrong_by_ref[ref] for ref in affordable if _is_judged(tx, ref)}


def _is_judged(tx: FeatureTransaction, ref: Ref) -> bool:
    pk, item = ref
    return tx.decision_by_pk(pk).parsed.is_judged(item)


def _loading_ahead(tx: FeatureTransaction, refs: list[Ref]) -> Iterator[Ref]:
    """Yield the items, reading their decisions several to a round trip."""
    for start in range(0, len(refs), _LOAD_AT_A_TIME):
        batch = refs[start : start + _LOAD_AT_A_TIME]
        tx.load([pk for pk, _ in batch])
        yield from batch
