"""Giving, reading and retracting viewers' answers.

A viewer's answer belongs to what they saw: the input and the output. A page that is loaded again may come
with another decision id, and still shows, replaces and retracts the same answer. The answer's row lies on the
decision through which it was last given, and is erased or pruned with that decision.

A viewer's answer never changes the state of another viewer's. So a write resolves the reviewers' answers with
a small sample of the viewers', and costs the same however many viewers have answered.
"""

import hashlib
import json

from demur.domain.answers import Answer, AnswerValue, Person, accept_answer
from demur.domain.claims import SeenItem, group_key
from demur.domain.decision import FrozenDecision
from demur.domain.queue import UNASKED
from demur.domain.resolution import REPLACED, StoredAnswer
from demur.store import answer_queries, answer_rows, case_sync, waiting_reports
from demur.store.transaction import FeatureTransaction, StoredDecision


def hash_of_output(decision: FrozenDecision) -> str:
    """Hash a decision's output, whatever the order of its keys. The store holds such hashes."""
    text = json.dumps(json.loads(decision.output_text), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def read(tx: FeatureTransaction, decision: FrozenDecision, viewer: Person) -> dict[str, StoredAnswer]:
    """Return a viewer's answers about this decision's input and output, by item."""
    return answer_queries.of_view(tx, decision.input_hash, hash_of_output(decision), viewer)


def give(
    tx: FeatureTransaction, decision: StoredDecision, item: str, viewer: Person, answer: Answer
) -> AnswerValue:
    """Store a viewer's answer, unless their earlier one stays. Return the one that now stands."""
    spec = tx.widened_definition(decision.version).spec
    answer = accept_answer(answer, decision, item, spec)
    output_hash = hash_of_output(decision)
    superseded, on_other_outputs = _own_answers(tx, decision.input_hash, output_hash, item, viewer)
    earlier = _standing(superseded)

    original_time = None
    if earlier is not None and not answer.replaces(earlier.answer):
        if answer != earlier.answer or earlier.decision_pk == decision.pk:
            return earlier.answer.answer
        # The same answer comes through another decision. It moves there, so that erasing the old decision's
        # subject does not take it, and it keeps its time, so that it does not count as a new report.
        original_time = earlier.at

    for stored in superseded:
        answer_rows.remove(tx, stored)
    others = _reviews_and_sample(tx, decision.input_hash, item)
    new = StoredAnswer(
        decision_pk=decision.pk,
        person=viewer,
        answer=answer,
        seen=SeenItem(decision.parsed.verdict(item), hidden=not decision.shows(item)),
        why=UNASKED,
        at=original_time or answer_rows.time_after(others + superseded),
        spec=spec,
        feature_version=tx.feature.version,
        domain=decision.domain,
        output_hash=output_hash,
    )
    if answer.is_explicit:
        new.group_key = group_key(answer, decision, item)
    resolution = case_sync.resolve_answers(tx, item, [*others, new])
    answer_rows.add(tx, decision, item, new, resolution)

    waiting_reports.count_change(
        tx, decision.input_hash, item, old=on_other_outputs + superseded, new=[*on_other_outputs, new]
    )
    is_first = not any(stored.answer.is_explicit for stored in others + superseded)
    case_sync.write_resolution(tx, decision.input_hash, item, resolution, "answer changed", is_first=is_first)
    return answer.answer


def retract(tx: FeatureTransaction, decision: FrozenDecision, item: str, viewer: Person) -> bool:
    """Remove a viewer's answer from every twin with this output, and return whether there was one."""
    input_hash = decision.input_hash
    retracted, on_other_outputs = _own_answers(tx, input_hash, hash_of_output(decision), item, viewer)
    if not retracted:
        return False
    for stored in retracted:
        answer_rows.remove(tx, stored)
    waiting_reports.count_change(tx, input_hash, item, old=on_other_outputs + retracted, new=on_other_outputs)
    resolution = case_sync.resolve_answers(tx, item, _reviews_and_sample(tx, input_hash, item))
    case_sync.write_resolution(tx, input_hash, item, resolution, "retracted")
    return True


def _own_answers(
    tx: FeatureTransaction, input_hash: str, output_hash: str, item: str, viewer: Person
) -> tuple[list[StoredAnswer], list[StoredAnswer]]:
    """Return a viewer's answers about an item in two lists: those about this output, and the others."""
    on_this_output = []
    on_other_outputs = []
    for stored in answer_queries.of_viewer(tx, input_hash, item, viewer):
        if stored.output_hash == output_hash:
            on_this_output.append(stored)
        else:
            on_other_outputs.append(stored)
    return on_this_output, on_other_outputs


def _standing(own: list[StoredAnswer]) -> StoredAnswer | None:
    """Pick the answer that stands from among a viewer's duplicates, which only release 0.1.0 stored."""
    for stored in own:
        if stored.state != REPLACED:
            return stored
    return None


def _reviews_and_sample(tx: FeatureTransaction, input_hash: str, item: str) -> list[StoredAnswer]:
    reviews = answer_queries.of_reviewers(tx, input_hash, item)
    return reviews + answer_queries.sample_of_viewers(tx, input_hash, item)
