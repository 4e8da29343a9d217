"""Giving, reading and retracting viewers' answers.

A viewer's answer belongs to what they saw: the input and the output. A page that is loaded again may come
with another decision id, and still shows, replaces and retracts the same answer. The answer's row lies on the
decision through which it was last given, and is erased or pruned with that decision.

A viewer's answer never changes the state of another viewer's. So a write resolves the reviewers' answers with
a small sample of the viewers', and costs the same however many viewers have answered.

A sealed decision is stored only when its viewer disagrees. A product seals it again for each load of a page,
often under a new id, and however often one viewer is shown it, it is stored only once.
"""

import hashlib
import json
from dataclasses import replace

from demur.domain.answers import Answer, Person, accept_answer
from demur.domain.claims import group_key
from demur.domain.decision import FrozenDecision
from demur.domain.resolution import StoredAnswer
from demur.store import answer_queries, case_sync, decisions, reports, tables
from demur.store.tables import answers, sealed_decisions
from demur.store.transaction import FeatureTransaction, StoredDecision

# A fallback id is the start of the product's id and the start of a digest. Stores hold such ids.
_FALLBACK_ID_CHARS = 200
_FALLBACK_DIGEST_CHARS = 16


def hash_of_output(decision: FrozenDecision) -> str:
    """Hash a decision's output, whatever the order of its keys. The store holds such hashes."""
    text = json.dumps(json.loads(decision.output_text), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def read(tx: FeatureTransaction, decision: FrozenDecision, viewer: Person) -> dict[str, StoredAnswer]:
    """Return a viewer's answers about this decision's input and output, by item."""
    return answer_queries.of_view(tx, decision.input_hash, hash_of_output(decision), viewer)


def give(tx: FeatureTransaction, decision: StoredDecision, item: str, viewer: Person, answer: Answer) -> None:
    """Store a viewer's answer, unless their earlier one stays."""
    answer = accept_answer(answer, decision, item, tx.widened_definition(decision.version).spec)
    output_hash = hash_of_output(decision)
    own = answer_queries.of_viewer(tx, decision.input_hash, item, viewer)
    earlier = _about_output(own, output_hash)
    is_repeat = earlier is not None and answer.is_explicit and answer == earlier.answer
    if earlier is not None:
        # The same answer may come through another decision. It moves there, so that erasing the old
        # decision's subject does not take it.
        moves = is_repeat and earlier.decision_pk != decision.pk
        if not moves and not answer.replaces(earlier.answer):
            return
        tx.delete(answers, pk=earlier.pk)

    others = _reviews_and_sample(tx, decision.input_hash, item)
    at = answer_queries.time_after(others + own)
    new = answer_queries.new_answer(tx, decision, item, viewer, answer, at)
    new.output_hash = output_hash
    if earlier is not None and is_repeat:  # it is no new report
        new.at, new.outcome = earlier.at, earlier.outcome
    if answer.is_explicit:
        new.group_key = group_key(answer, decision, item)
    resolution = case_sync.resolve_answers(tx, item, [*others, new])
    answer_queries.add(tx, decision, item, new, resolution)

    kept = [stored for stored in own if stored is not earlier]
    reports.count_change(tx, decision.input_hash, item, old=own, new=[*kept, new])
    is_first = not any(stored.answer.is_explicit for stored in others + own)
    case_sync.write_resolution(tx, decision.input_hash, item, resolution, "answer changed", is_first=is_first)


def retract(tx: FeatureTransaction, decision: FrozenDecision, item: str, viewer: Person) -> bool:
    """Remove a viewer's answer about this input and output, and return whether there was one."""
    input_hash = decision.input_hash
    own = answer_queries.of_viewer(tx, input_hash, item, viewer)
    retracted = _about_output(own, hash_of_output(decision))
    if retracted is None:
        return False
    tx.delete(answers, pk=retracted.pk)
    kept = [stored for stored in own if stored is not retracted]
    reports.count_change(tx, input_hash, item, old=own, new=kept)
    resolution = case_sync.resolve_answers(tx, item, _reviews_and_sample(tx, input_hash, item))
    case_sync.write_resolution(tx, input_hash, item, resolution, "retracted")
    return True


def _about_output(own: list[StoredAnswer], output_hash: str) -> StoredAnswer | None:
    """Pick out the answer about one output, from a viewer's answers about an item on all its twins."""
    return next((stored for stored in own if stored.output_hash == output_hash), None)


def _reviews_and_sample(tx: FeatureTransaction, input_hash: str, item: str) -> list[StoredAnswer]:
    reviews = answer_queries.of_reviewers(tx, input_hash, item)
    return reviews + answer_queries.sample_of_viewers(tx, input_hash, item)


def find_sealed(tx: FeatureTransaction, sealed: FrozenDecision, viewer: Person) -> StoredDecision | None:
    """Return the stored decision that this viewer's answers about a sealed one go to, if there is one."""
    return _find_by_id(tx, sealed) or _find_seen_before(tx, sealed, viewer)


def store_sealed(tx: FeatureTransaction, sealed: FrozenDecision, viewer: Person) -> StoredDecision:
    """Store a sealed decision that `find_sealed` did not find, as if it had been recorded."""
    inserted = tx.insert(tables.decisions, decisions.row_of(tx.feature, sealed))
    stored = _find_by_id(tx, sealed)
    if stored is None:
        # A product may seal many decisions under one id, such as the date. The viewer cannot mend that
        # conflict, so this one takes an id of its own.
        renamed = replace(sealed, id=_fallback_id(sealed))
        inserted = tx.insert(tables.decisions, decisions.row_of(tx.feature, renamed))
        stored = tx.decision(renamed.id)
    if inserted:
        tx.insert(
            sealed_decisions, {"decision_pk": stored.pk, "fingerprint": _fingerprint(tx, sealed, viewer)}
        )
    return stored


def _find_by_id(tx: FeatureTransaction, sealed: FrozenDecision) -> StoredDecision | None:
    """Find the same decision under the id that it was sealed with, or under its fallback id."""
    stored = tx.find(_fallback_id(sealed))
    if stored is not None:
        return stored
    stored = tx.find(sealed.id)
    if stored is not None and stored.repeats(sealed) and stored.subject in (None, sealed.subject):
        return stored
    return None


def _find_seen_before(
    tx: FeatureTransaction, sealed: FrozenDecision, viewer: Person
) -> StoredDecision | None:
    """Find the same decision under another id: one that was stored for this viewer, or has their answers."""
    for row in tx.rows(sealed_decisions, fingerprint=_fingerprint(tx, sealed, viewer)):
        return tx.decision_by_pk(row.decision_pk)
    for own_answer in read(tx, sealed, viewer).values():
        twin = tx.decision_by_pk(own_answer.decision_pk)
        if _can_stand_in(twin, sealed, viewer):
            return twin
    return None


def _can_stand_in(twin: StoredDecision, sealed: FrozenDecision, viewer: Person) -> bool:
    """Return whether a twin with the same output gives the same case, and is erased with the same people."""
    if twin.domain != sealed.domain or twin.version != sealed.version:
        return False
    if twin.subject is None:
        # The viewer is a sealed decision's subject by default, and erasing them finds their answers anywhere.
        return sealed.subject == viewer.name
    return twin.subject == sealed.subject


def _fallback_id(sealed: FrozenDecision) -> str:
    content = f"{sealed.subject}{sealed.input_text}{sealed.output_text}"
    digest = hashlib.sha256(content.encode()).hexdigest()
    return f"{sealed.id[:_FALLBACK_ID_CHARS]}~{digest[:_FALLBACK_DIGEST_CHARS]}"


def _fingerprint(tx: FeatureTransaction, sealed: FrozenDecision, viewer: Person) -> str:
    """Hash what stays the same when a page is loaded again. It finds the decision even after an undo."""
    about = [tx.feature.name, viewer.name, sealed.subject, sealed.domain, sealed.version]
    content = [sealed.input_hash, hash_of_output(sealed)]
    return hashlib.sha256(json.dumps(about + content).encode()).hexdigest()
