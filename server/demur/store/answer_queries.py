"""Reading the answers that stand."""

from typing import Any

from sqlalchemy import bindparam, literal_column, select

from demur.domain.answers import Answer, Person
from demur.domain.resolution import StoredAnswer
from demur.store.tables import answers, disagreements
from demur.store.transaction import FeatureTransaction

a, d = answers.c, disagreements.c

GIVEN = select(
    *(a.pk, a.decision_pk, a.person, a.is_viewer),
    *(a.answer, d.expected, d.before, d.fault, a.note, a.ruling, a.source),
    *(a.verdict, a.hidden, a.why, a.at, a.drawn, a.state, a.holds),
    a.item,
).outerjoin_from(answers, disagreements, d.answer_pk == a.pk)

_OF_TWINS = GIVEN.where(
    a.feature_pk == bindparam("feature"), a.input_hash == bindparam("hash"), a.item == bindparam("item")
)
_OF_DECISION = GIVEN.where(a.decision_pk == bindparam("decision"))
_OF_PERSON = _OF_DECISION.where(a.is_viewer == bindparam("is_viewer"), a.person == bindparam("person"))


def constant(word: str) -> Any:
    """One of our own words, written into the SQL: a partial index is not used for a bound parameter."""
    return literal_column(f"'{word}'")


def given(row: Any) -> StoredAnswer:
    return StoredAnswer(row[0], row[1], Person(*row[2:4]), Answer(*row[4:11]), *row[11:18])


def of_twins(tx: FeatureTransaction, input_hash: str, item: str) -> list[StoredAnswer]:
    return [given(row) for row in tx.run(_OF_TWINS, hash=input_hash, item=item)]


def of_decision(tx: FeatureTransaction, decision_pk: int) -> dict[str, list[StoredAnswer]]:
    found: dict[str, list[StoredAnswer]] = {}
    for row in tx.run(_OF_DECISION, decision=decision_pk):
        found.setdefault(row.item, []).append(given(row))
    return found


def of_person(tx: FeatureTransaction, decision_pk: int, person: Person) -> dict[str, Answer]:
    rows = tx.run(_OF_PERSON, decision=decision_pk, is_viewer=person.is_viewer, person=person.name)
    return {row.item: given(row).said for row in rows}


def own(answers: list[StoredAnswer], decision_pk: int, person: Person) -> StoredAnswer | None:
    return next((one for one in answers if one.decision_pk == decision_pk and one.person == person), None)
