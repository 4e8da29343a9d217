"""Resolving all the answers about one item of one input: which stand, which are contested, which are cases.

The answers may come from many people and from several twins. `resolve` takes three steps:

1. It compares the reviewers' claims. Nobody contests themselves: of one person's answers that clash, only the
   last that they gave counts. If no others clash, all stand. If some do, the latest ruling decides, and
   without a ruling the item is contested.
2. It compares each viewer's report with the claims that stand. A report is confirmed by one that asks for as
   much or more, and a note alone by any later check on the same output. One that a reviewer has
   rejected, or has read and answered otherwise, is dismissed. Any other waits for a reviewer.
3. It groups the disagreements that are left by claim, with each confirmed report behind the answer that
   confirms it. Each group is a case. A note alone never makes one.

For example, the model says `skip`, and these answers arrive in order:

    viewer 1: should be `comment`    it waits, as an unconfirmed case
    ada:      agreed                 hers stands, and the report is dismissed
    viewer 2: should be `comment`    it waits, because ada has not seen it, but is no case while hers stands
    ada:      should be `comment`    this replaces her answer, confirms both reports and makes one case

`tests/domain/test_resolution.py` has a table of examples.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final, Literal

from demur.domain.answers import AGREED, DISAGREED, IMPORT, Answer, Person, ReportOutcome
from demur.domain.caching import cached_property
from demur.domain.claims import Claim, SeenItem, claim_of
from demur.domain.kinds import OutputSpec
from demur.domain.queue import Why

AnswerState = Literal["receipt", "stands", "reported", "contested", "dismissed"]
RECEIPT: Final = "receipt"  # a deferral or a viewer's agreement, which decides nothing
STANDS: Final = "stands"  # a reviewer's answer that nothing contradicts, or a report that one confirms
REPORTED: Final = "reported"  # a report that waits for a reviewer
CONTESTED: Final = "contested"  # an answer about an item on which reviewers contradict each other
DISMISSED: Final = "dismissed"  # a rejected report, or an answer that a ruling or a later one overruled


@dataclass(eq=False)
class StoredAnswer:
    """An answer as the store holds it, with who gave it and what they were shown."""

    decision_pk: int
    person: Person
    answer: Answer
    seen: SeenItem
    why: Why
    at: int  # when it arrived
    spec: OutputSpec  # the decision's, with whatever the feature had gained when the answer was given
    feature_version: int | None = None  # the feature's latest version then; release 0.1.0 did not store it
    reaffirmed_version: int | None = None  # the version by whose rule it was given again, if that had changed
    domain: str | None = None  # the decision's
    drawn: bool = False  # whether it belongs to the uniform sample of hidden items
    output_hash: str | None = None  # for a viewer's answer, the hash of the output that they saw
    group_key: str | None = None  # for a viewer's explicit answer; see `claims.group_key`
    said_at: int = 0  # when the person last gave it, which is earlier than `at` if it was held up on its way
    read_at: int = 0  # for a reviewer's answer: it settles every report that had come by then
    outcome: ReportOutcome = "waiting"  # for a report: what a reviewer did with it in particular
    # These three are set when the answer is written.
    pk: int = 0
    state: AnswerState = RECEIPT
    holds: bool = False  # whether it keeps its decision from expiring

    @property
    def agrees(self) -> bool:
        """Whether the person said that the model followed the rule."""
        return self.answer.answer == AGREED

    @property
    def disagrees(self) -> bool:
        """Whether the person said what should have been instead."""
        return self.answer.answer == DISAGREED

    @property
    def is_reviewed(self) -> bool:
        """Whether this is a reviewer's explicit answer."""
        return self.answer.is_explicit and not self.person.is_viewer

    @property
    def is_report(self) -> bool:
        """Whether this is a viewer's disagreement."""
        return self.disagrees and self.person.is_viewer

    @property
    def claim(self) -> Claim:
        """What must be true of the item if this explicit answer is right."""
        return claim_of(self.answer, self.seen, self.spec)


@dataclass
class Resolution:
    """What the answers about one item come to."""

    states: dict[StoredAnswer, AnswerState]
    # Whether reviewers contradict each other or, where none has answered, viewers do.
    contested: bool = False
    # The disagreements behind each case. The first of each list decides what the case says.
    cases: list[list[StoredAnswer]] = field(default_factory=list)

    def holds(self, stored: StoredAnswer, *, pinned: bool = False) -> bool:
        """Return whether an answer keeps its decision from expiring. `pinned` means the item has a pin."""
        if self.states[stored] == CONTESTED:
            # If one side of a contest expired, the other would win without anyone saying so.
            return pinned or self._has_disagreement
        return stored.disagrees and self.states[stored] != DISMISSED

    @cached_property
    def _has_disagreement(self) -> bool:
        return any(stored.disagrees for stored in self.states)


def resolve(answers: Iterable[StoredAnswer]) -> Resolution:
    """Work out the state of each answer about one item of one input, and the cases that follow."""
    oldest_first = sorted(answers, key=lambda stored: (stored.at, stored.pk))
    reviews = [stored for stored in oldest_first if stored.is_reviewed]
    reports = [stored for stored in oldest_first if stored.is_report]
    states: dict[StoredAnswer, AnswerState] = dict.fromkeys(oldest_first, RECEIPT)

    states.update(dict.fromkeys(reviews, DISMISSED))
    current = _without_changes_of_mind(reviews)
    upheld = _upheld_reviews(current)
    if current and not upheld:
        unrejected = [report for report in reports if report.outcome != "rejected"]
        states.update(dict.fromkeys(reports, DISMISSED))
        states.update(dict.fromkeys(current + unrejected, CONTESTED))
        return Resolution(states, contested=True)
    states.update(dict.fromkeys(upheld, STANDS))

    cases = _by_claim(upheld)
    unopposed = []
    for report in reports:
        confirming = _confirming_review(report, upheld)
        if confirming is not None:
            states[report] = STANDS
            cases[confirming.claim].append(report)
        elif report.outcome == "rejected":
            states[report] = DISMISSED
        elif not _is_opposed(report, upheld):
            states[report] = REPORTED
            if not report.answer.is_note_only:
                unopposed.append(report)
        elif _has_been_read(report, reviews):
            states[report] = DISMISSED
        else:
            # It brings the item back, and cannot be a case meanwhile.
            states[report] = REPORTED

    if unopposed and _viewers_clash(oldest_first):
        return Resolution(states, contested=not reviews, cases=list(cases.values()))
    return Resolution(states, cases=[*cases.values(), *_by_claim(unopposed).values()])


def _without_changes_of_mind(reviews: list[StoredAnswer]) -> list[StoredAnswer]:
    """Leave out each answer that clashes with a later one which the same reviewer gave on a twin.

    An imported answer gives way to one from the review, whenever it came, and replaces none: a log's labels
    share a reviewer's name without being one person's.
    """
    kept: list[StoredAnswer] = []
    last_first = sorted(
        reviews, key=lambda review: (review.answer.source == IMPORT, -review.said_at, -review.at)
    )
    for review in last_first:
        later = (other for other in kept if other.person == review.person and other.answer.source != IMPORT)
        if not any(other.claim.clashes(review.claim) for other in later):
            kept.append(review)
    return [review for review in reviews if review in kept]


def _upheld_reviews(reviews: list[StoredAnswer]) -> list[StoredAnswer]:
    """Return the reviewers' answers that stand: all, or those that the latest ruling leaves, or none.

    That none stands means that the item is contested.
    """
    rulings = [review for review in reviews if review.answer.ruling]
    if not rulings:
        if _clashing_claims(reviews):
            return []
        return reviews

    ruling = rulings[-1]
    compatible = []
    for review in reviews:
        if review is not ruling and not review.claim.clashes(ruling.claim):
            compatible.append(review)
    # Answers that fit the ruling may still clash with each other, and then neither stands.
    clashing = _clashing_claims(compatible)
    return [ruling] + [review for review in compatible if review.claim not in clashing]


def _confirming_review(report: StoredAnswer, upheld: list[StoredAnswer]) -> StoredAnswer | None:
    """Find the reviewer's disagreement that confirms a report. One that says just the same is preferred."""
    disagreements = [review for review in upheld if review.disagrees]
    if report.answer.is_note_only:
        for review in disagreements:
            has_read = review.read_at > report.at or report.outcome == "read"
            if has_read and review.claim.has_content_check and _saw_the_same(review, report):
                return review
        return None
    for review in disagreements:
        if review.answer.checks == report.answer.checks:
            return review
    for review in disagreements:
        if review.claim.confirms(report.claim):
            return review
    return None


def _is_opposed(report: StoredAnswer, upheld: list[StoredAnswer]) -> bool:
    """Return whether a reviewer contradicts a report, or saw the same and said something else.

    A reviewer who agreed with a twin's other verdict does not oppose a report that asks for that verdict.
    """
    return any(_saw_the_same(review, report) or review.claim.clashes(report.claim) for review in upheld)


def _saw_the_same(review: StoredAnswer, report: StoredAnswer) -> bool:
    """Return whether a reviewer judged the very thing that a report complains of."""
    if report.claim.is_about_content:
        return review.seen.content == report.seen.content
    return review.seen.verdict == report.seen.verdict and not review.claim.is_about_content


def _has_been_read(report: StoredAnswer, reviews: list[StoredAnswer]) -> bool:
    """Return whether a reviewer has answered since the report came. A note is shown only with its output."""
    later = [review for review in reviews if review.read_at >= report.at or report.outcome == "read"]
    if report.answer.is_note_only:
        return any(_saw_the_same(review, report) for review in later)
    return bool(later)


def latest_reaffirmed(answers: Iterable[StoredAnswer]) -> int | None:
    """Return the latest version under whose rule any of these answers was given again, or None."""
    return max((stored.reaffirmed_version or 0 for stored in answers), default=0) or None


def _viewers_clash(answers: list[StoredAnswer]) -> bool:
    by_viewers = [stored for stored in answers if stored.person.is_viewer and stored.answer.is_explicit]
    return bool(_clashing_claims(by_viewers))


def _clashing_claims(answers: list[StoredAnswer]) -> set[Claim]:
    """Return each of the answers' claims that clashes with another of them."""
    if len(answers) < 2:
        return set()
    claims = {stored.claim for stored in answers}
    clashing = set()
    for claim in claims:
        if any(claim.clashes(other) for other in claims):
            clashing.add(claim)
    return clashing


def _by_claim(answers: list[StoredAnswer]) -> dict[Claim, list[StoredAnswer]]:
    """Group the disagreements among these answers by claim, keeping their order."""
    by_claim: dict[Claim, list[StoredAnswer]] = {}
    for stored in answers:
        if stored.disagrees:
            by_claim.setdefault(stored.claim, []).append(stored)
    return by_claim
