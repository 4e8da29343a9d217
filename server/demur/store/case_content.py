"""What a case's row should hold, given the disagreements or the pin behind it."""

import json
from typing import Final, Literal, NamedTuple

from demur.domain import jsontext
from demur.domain.answers import Fault
from demur.domain.checks import Check, case_id_of_text, pin_checks
from demur.domain.resolution import StoredAnswer, latest_reaffirmed
from demur.store.erased_subjects import subject_hash
from demur.store.transaction import FeatureTransaction

CaseState = Literal["in_force", "unconfirmed", "withdrawn"]
IN_FORCE: Final = "in_force"
UNCONFIRMED: Final = "unconfirmed"  # only viewers' reports are behind it
WITHDRAWN: Final = "withdrawn"

WHOLE_DECISION: Final = ""  # in the place of an item's id, for a pin on the decision itself


class CaseContent(NamedTuple):
    """The columns of a case that follow from answers and pins. A withdrawn case has only an id."""

    id: str
    state: CaseState
    subjects: str = ""  # the hashes of the people whose data it holds, with spaces between
    decision_pk: int | None = None
    input_hash: str | None = None
    item: str | None = None
    checks: str | None = None  # as JSON
    fault: Fault | None = None
    source: str | None = None
    shape: str | None = None
    at: int | None = None
    note: str | None = None
    feature_version: int | None = None  # whose verdicts, fields and choices the checks may use
    reaffirmed_version: int | None = None


class Pin(NamedTuple):
    """A pin on one item of a decision, or on the whole of it."""

    pk: int
    decision_pk: int
    shape: str
    at: int
    note: str | None
    checks: str | None  # as JSON, if the person chose them


def from_disagreements(tx: FeatureTransaction, item: str, disagreements: list[StoredAnswer]) -> CaseContent:
    """Build the case for disagreements that all make one claim, and the reports that they confirm.

    The first decides the case's decision, and so its domain. The note, the source and the time come only from
    answers in that domain, because a case that is shared with one domain must not carry another's words.
    """
    deciding = disagreements[0]
    decision = tx.decision_by_pk(deciding.decision_pk)
    in_domain = [stored for stored in disagreements if stored.domain == deciding.domain]
    earliest = min(in_domain, key=lambda stored: stored.at)
    noted = next((stored for stored in in_domain if stored.answer.note), deciding)

    people = []
    for stored in (deciding, noted):
        people.append(tx.decision_by_pk(stored.decision_pk).subject)
        if stored.person.is_viewer:
            people.append(stored.person.name)

    checks_text = jsontext.dumps(deciding.answer.checks)
    return CaseContent(
        id=case_id_of_text(tx.feature.name, decision.input_text, checks_text),
        state=UNCONFIRMED if deciding.person.is_viewer else IN_FORCE,
        subjects=_subject_hashes(people),
        decision_pk=decision.pk,
        input_hash=decision.input_hash,
        item=item,
        checks=checks_text,
        fault=deciding.answer.fault,
        source=earliest.answer.source,
        at=earliest.at,
        note=noted.answer.note,
        feature_version=deciding.feature_version,
        reaffirmed_version=latest_reaffirmed(disagreements),
    )


def from_pin(tx: FeatureTransaction, item: str, pin: Pin) -> CaseContent:
    """Build the case that keeps an item as it is or, for a whole decision, asks only for a valid output."""
    decision = tx.decision_by_pk(pin.decision_pk)
    checks: list[Check] = []
    if pin.checks is not None:
        checks = json.loads(pin.checks)
    elif item != WHOLE_DECISION:
        checks = pin_checks(item, decision.parsed, decision.definition.spec)
    checks_text = jsontext.dumps(checks)
    return CaseContent(
        id=case_id_of_text(tx.feature.name, decision.input_text, checks_text),
        state=IN_FORCE,
        subjects=_subject_hashes([decision.subject]),
        decision_pk=decision.pk,
        input_hash=decision.input_hash,
        item=item,
        checks=checks_text,
        source="pin",
        shape=pin.shape,
        at=pin.at,
        note=pin.note,
    )


def _subject_hashes(people: list[str | None]) -> str:
    hashes = {subject_hash(name) for name in people if name}
    return " ".join(sorted(hashes))
