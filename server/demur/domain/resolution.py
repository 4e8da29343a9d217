"""What all the answers about one item of one input come to, across people and across twins."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from demur.domain.answers import AGREED, DISAGREED, Answer, Person
from demur.domain.kinds import INCLUDE

RECEIPT = "receipt"  # decides nothing: a deferral, or a viewer's agreement
STANDS = "stands"  # a reviewer's answer that nothing contradicts, or a report that one confirms
REPORTED = "reported"  # a viewer's disagreement that no reviewer has answered
CONTESTED = "contested"
DISMISSED = "dismissed"  # a rejected report, or an answer that a ruling overruled
STATES = (RECEIPT, STANDS, REPORTED, CONTESTED, DISMISSED)


class Claim(NamedTuple):
    """What must be true of the item if an explicit answer is right."""

    verdict: str | None
    before: str | None = None
    agreed: bool = False
    hidden: bool = False
    ahead_of: frozenset[str] = frozenset()

    def clashes(self, other: "Claim") -> bool:
        if self.verdict != other.verdict:
            # Agreeing that an item stayed unjudged, and that it was hidden, both say "do not show it".
            return not (self.hidden and other.hidden and None in (self.verdict, other.verdict))
        return any(
            one.before is not None and two.agreed and one.before not in two.ahead_of
            for one, two in ((self, other), (other, self))
        )


@dataclass(eq=False)
class StoredAnswer:
    """A standing answer. `verdict`, `hidden` and `ahead_of` describe the output that it was given about."""

    pk: int
    decision_pk: int
    person: Person
    said: Answer
    verdict: str | None
    hidden: bool
    why: str
    at: int
    drawn: bool = False
    state: str | None = None
    holds: bool = False
    ahead_of: frozenset[str] = frozenset()

    @property
    def disagrees(self) -> bool:
        return self.said.answer == DISAGREED

    @property
    def is_reviewed(self) -> bool:
        return self.said.is_explicit and not self.person.is_viewer

    @property
    def claim(self) -> Claim:
        if self.said.answer == AGREED:
            return Claim(self.verdict, None, True, self.hidden, self.ahead_of)
        return Claim(self.said.expected or INCLUDE, self.said.before)


@dataclass
class Resolution:
    states: dict[StoredAnswer, str] = field(default_factory=dict)
    contested: bool = False  # reviewers contradict each other or, where none has answered, viewers do
    cases: list[list[StoredAnswer]] = field(
        default_factory=list
    )  # each case's disagreements, the deciding one first

    def holds(self, given: StoredAnswer, *, pinned: bool = False) -> bool:
        """Whether the answer keeps its decision from expiring."""
        if self.states[given] == CONTESTED:
            # If one side of a contest expired, the other would win without anyone saying so.
            return pinned or any(other.disagrees for other in self.states)
        return given.disagrees and self.states[given] != DISMISSED


def resolve(answers: Sequence[StoredAnswer]) -> Resolution:
    answers = sorted(answers, key=lambda given: (given.at, given.pk))
    reviewed = [given for given in answers if given.is_reviewed]
    viewed = [given for given in answers if given.person.is_viewer and given.said.is_explicit]
    reports = [given for given in viewed if given.disagrees]
    states, upheld = dict.fromkeys(answers, RECEIPT), _upheld(reviewed)
    if reviewed and not upheld:
        return Resolution(states | dict.fromkeys(reviewed + reports, CONTESTED), contested=True)

    claims, verdicts = {given.claim for given in upheld}, {given.verdict for given in upheld}
    confirmed = [report for report in reports if report.claim in claims]
    # Agreeing with a twin that got another verdict is no answer to a report that asks for that verdict.
    waiting = [
        report
        for report in reports
        if report.claim not in claims
        and report.verdict not in verdicts
        and not any(map(report.claim.clashes, claims))
    ]
    states |= dict.fromkeys(reviewed + reports, DISMISSED)
    states |= dict.fromkeys(upheld + confirmed, STANDS) | dict.fromkeys(waiting, REPORTED)
    contested = bool(waiting and _clashing(viewed))
    cases: dict[Claim, list[StoredAnswer]] = {}
    for given in upheld + confirmed + ([] if contested else waiting):
        if given.disagrees:
            cases.setdefault(given.claim, []).append(given)
    return Resolution(states, contested and not reviewed, list(cases.values()))


def _upheld(reviewed: list[StoredAnswer]) -> list[StoredAnswer]:
    """The reviewers' answers that stand: all of them, or those that the latest ruling leaves, or none."""
    rulings = [given for given in reviewed if given.said.ruling]
    if not rulings:
        return [] if _clashing(reviewed) else list(reviewed)
    ruling = rulings[-1]
    left = [given for given in reviewed if given is not ruling and not given.claim.clashes(ruling.claim)]
    clashing = _clashing(left)
    return [ruling, *(given for given in left if given.claim not in clashing)]


def _clashing(answers: Iterable[StoredAnswer]) -> set[Claim]:
    claims = {given.claim for given in answers}
    return {one for one in claims if any(one.clashes(other) for other in claims)}
