"""Giving and taking back reviewers' answers. Viewers' answers are in `viewer_answers`."""

from sqlalchemy import bindparam, select, update

from demur.domain import clock
from demur.domain.answers import (
    DEFERRED,
    IMPORT,
    Answer,
    Person,
    ReportOutcome,
    accept_answer,
    answer_from,
    with_confirmed,
)
from demur.domain.checks import can_all_hold
from demur.domain.payloads import AnswerResult, RetractResult, RuleChange
from demur.domain.queue import (
    ACTED_OTHERWISE,
    ASKED,
    DEFAULT_WINDOW,
    NEAR_LINE,
    REPORTED,
    SHOWN,
    SPOT_CHECK,
    UNASKED,
    Why,
)
from demur.domain.requests import ItemStateRequest, PinFields
from demur.domain.resolution import STANDS, StoredAnswer, latest_reaffirmed
from demur.store import answer_queries, case_sync, last_said, pins, ranking, reports, signals
from demur.store.ranking import ClosedItems, Ranking
from demur.store.tables import answers, decisions
from demur.store.transaction import FeatureTransaction, StoredDecision, in_feature

_ARRIVED = select(decisions.c.arrived).where(decisions.c.pk == answers.c.decision_pk).scalar_subquery()
_MARK_DRAWN = (
    update(answers)
    .where(in_feature(answers), answers.c.spot_rank <= bindparam("rank"))
    .where(bindparam("since") <= _ARRIVED)
    .values(spot_rank=None, drawn=True)
)


def rule_change(
    tx: FeatureTransaction, decision: StoredDecision, item_answers: list[StoredAnswer]
) -> RuleChange | None:
    """Return the rule that an item was judged by and today's, or None if it is unjudged or they are equal.

    An answer is given by the rule of its decision's version. A reviewer who is asked again is shown how the
    rule has changed since, so the answer that they give then is by today's. That reaffirms a case.
    """
    reviews = [stored for stored in item_answers if stored.is_reviewed]
    if not reviews:
        return None
    version = max(decision.version, latest_reaffirmed(reviews) or 0)
    old = tx.definition(version).rule
    new = tx.definition().rule
    if old == new:
        return None
    return {"version": version, "old": old, "new": new}


class ReviewerWrite:
    """One write of a reviewer about one item. Call one of `give`, `set_state` and `retract`, once.

    `said_at` is the request's. A write changes nothing if the reviewer has said something later.
    """

    def __init__(
        self,
        tx: FeatureTransaction,
        decision: StoredDecision,
        item: str,
        reviewer: Person,
        said_at: int | None,
    ) -> None:
        decision.require_item(item)
        self._tx = tx
        self._decision = decision
        self._item = item
        self._reviewer = reviewer
        self._spec = tx.widened_definition(decision.version).spec
        self._answers = answer_queries.of_item(tx, decision.input_hash, item)
        self._own = answer_queries.find_own(self._answers, decision.pk, reviewer)
        self._is_first = not any(stored.answer.is_explicit for stored in self._answers)
        self._has_reports = any(stored.state == REPORTED for stored in self._answers)
        self._arrived = answer_queries.time_after(self._answers)
        self._said = last_said.moment(said_at, self._arrived)
        self._about = ["answer", reviewer.name, decision.seed, item]

        # Neither a deferral nor an import may cost the reviewer an answer that was held up on its way.
        own_said_at = 0
        if self._own is not None and self._own.is_reviewed and self._own.answer.source != IMPORT:
            own_said_at = self._own.said_at
        self._is_superseded = last_said.is_superseded(tx, self._about, said_at, own_said_at)

    def give(self, answer: Answer, why: Why | None) -> AnswerResult:
        """Store an answer, unless the earlier one stays. An explicit one settles the item's reports so far.

        `why` is the reason that the queue gave for asking. Without it, that is worked out.
        """
        answer = accept_answer(answer, self._decision, self._item, self._spec)
        if self._is_superseded:
            return self._finish()
        if answer.source != IMPORT:
            self._mark_reports_seen()
        own = self._own
        if own is None or self._reaffirms(answer) or self._takes_over(own, answer):
            self._replace_own(answer, why, read_at=self._arrived)
        elif answer.source != IMPORT:
            self._renew_own(own, answer)
        elif answer.is_explicit:
            self._is_superseded = (answer.answer, answer.checks) != (own.answer.answer, own.answer.checks)
        return self._finish()

    def set_state(self, state: ItemStateRequest) -> AnswerResult:
        """Set the answer, or take it back, settle just the reports that are named, and set the pin."""
        answer = answer_from(state, state.get("source"))
        if state.get("answer") == DEFERRED:
            return self.give(answer, state.get("why"))
        confirmed = state.get("confirm")
        if confirmed:
            answer = with_confirmed(answer, confirmed, self._decision, self._item, self._spec)
        answer = accept_answer(answer, self._decision, self._item, self._spec)
        if self._is_superseded:
            return self._finish()

        outcomes = state.get("reports") or {}
        self._mark_reports_seen()
        for id, outcome in outcomes.items():
            self._settle(reports.named_by(id, self._answers), outcome, answer if confirmed else Answer())
        own = self._own
        if not answer.is_explicit:
            self._remove_own()
        elif own is None or not self._only_repeats(own, answer, rejects="rejected" in outcomes.values()):
            self._replace_own(answer, state.get("why"), read_at=own.read_at if own and own.is_reviewed else 0)
        else:
            self._renew_own(own, answer)
        result = self._finish()
        if "pin" in state:
            result["case"] = self._set_pin(state["pin"], state.get("said_at")) or result["case"]
        return result

    def retract(self) -> RetractResult:
        """Take the answer back."""
        if self._is_superseded:
            return {"retracted": False, "superseded": True}
        had_answer = self._own is not None
        self._remove_own()
        self._finish()
        return {"retracted": had_answer}

    def _reaffirms(self, answer: Answer) -> bool:
        """Return whether an answer judges the item again by a changed rule. An imported one never does."""
        if not answer.is_explicit or answer.source == IMPORT:
            return False
        return rule_change(self._tx, self._decision, self._answers) is not None

    def _takes_over(self, own: StoredAnswer, answer: Answer) -> bool:
        reported_since = any(stored.state == REPORTED and stored.at > own.read_at for stored in self._answers)
        return answer.replaces(own.answer, reported_since=reported_since)

    def _only_repeats(self, own: StoredAnswer, answer: Answer, *, rejects: bool) -> bool:
        """Return whether an explicit answer adds nothing to the earlier one."""
        if answer._replace(source=own.answer.source) != own.answer:
            return False
        # To reject a report is neither to reaffirm an answer nor to rule again.
        return rejects or not (self._reaffirms(answer) or answer.ruling or own.answer.source == IMPORT)

    def _mark_reports_seen(self) -> None:
        if self._has_reports:
            reports.mark_seen(self._tx, self._reviewer, self._decision.input_hash, self._item)

    def _settle(self, group: list[StoredAnswer], outcome: ReportOutcome, confirming: Answer) -> None:
        """Give a group of reports an outcome. To confirm one is to have read those that it rules out."""
        is_left_waiting = group and outcome == "waiting" and confirming.checks
        if is_left_waiting and not can_all_hold([*group[0].answer.checks, *confirming.checks], self._spec):
            outcome = "read"
        changed = [report for report in group if report.outcome != outcome]
        answer_queries.change(self._tx, [report.pk for report in changed], outcome=outcome)
        for report in changed:
            report.outcome = outcome

    def _renew_own(self, own: StoredAnswer, answer: Answer) -> None:
        """Note that the reviewer has said the same again, or has put off what came since their answer."""
        if answer.is_explicit:
            own.said_at = self._said
            answer_queries.change(self._tx, [own.pk], said_at=self._said)
        else:
            answer_queries.change(self._tx, [own.pk], deferred_at=self._arrived)

    def _remove_own(self) -> None:
        last_said.note(self._tx, self._about, self._said)
        if self._own is not None:
            self._tx.delete(answers, pk=self._own.pk)
            self._answers.remove(self._own)
            self._own = None
            ranking.refresh_open_ranks(self._tx, self._decision)

    def _replace_own(self, answer: Answer, why: Why | None, *, read_at: int) -> None:
        """Put a new answer in the place of the earlier one, whose `why` and `drawn` it inherits."""
        earlier = self._own
        if why is None or why not in ASKED:
            why = self._why_asked(answer) if earlier is None else earlier.why
        new = answer_queries.new_answer(
            self._tx, self._decision, self._item, self._reviewer, answer, self._arrived
        )
        new.why, new.said_at, new.read_at = why, self._said, read_at
        new.drawn = new.seen.hidden and why == SPOT_CHECK
        if self._reaffirms(answer):
            new.reaffirmed_version = self._tx.feature.version
        if earlier is not None:
            new.drawn |= earlier.drawn
            new.reaffirmed_version = new.reaffirmed_version or earlier.reaffirmed_version
            self._tx.delete(answers, pk=earlier.pk)
            self._answers.remove(earlier)
        self._answers.append(new)
        self._own = new

    def _finish(self) -> AnswerResult:
        """Resolve the item's answers, and write the new one with all that follows from them."""
        tx, decision, item, own = self._tx, self._decision, self._item, self._own
        resolution = case_sync.resolve_answers(tx, item, self._answers)
        if own is not None and not own.pk:
            answer_queries.add(tx, decision, item, own, resolution)
            if own.why == SPOT_CHECK and own.seen.hidden:
                self._mark_passed_over_as_drawn()
            if own.is_reviewed:
                ranking.mark_answered(tx, decision, item)
        if any(stored.is_report for stored in self._answers):
            reports.recount(tx, decision.input_hash, item, resolution)
        cause = "retracted" if own is None else "answer changed"
        in_force = case_sync.write_resolution(
            tx, decision.input_hash, item, resolution, cause, is_first=self._is_first
        )
        result: AnswerResult = {"answer": DEFERRED, "case": None, "contested": resolution.contested}
        if own is not None:
            result["answer"] = own.answer.answer
            result["case"] = in_force.by_answer.get(own)
        if self._is_superseded:
            result["superseded"] = True
        return result

    def _set_pin(self, pin: PinFields | None, said_at: int | None) -> str | None:
        """Add or remove the item's pin, and return its case's id. Only an agreement that stands is pinned."""
        tx, decision, item = self._tx, self._decision, self._item
        if not last_said.take_turn_to_pin(tx, decision, item, said_at):
            return None
        if pin is None:
            pins.unpin(tx, decision, item)
            return None
        stored = answer_queries.find_own(
            answer_queries.of_reviewers(tx, decision.input_hash, item), decision.pk, self._reviewer
        )
        if stored is None or not stored.agrees or stored.state != STANDS:
            return None
        return pins.pin(tx, decision, item, pin.get("shape"), stored.answer.note, pin.get("checks"))[0]

    def _why_asked(self, answer: Answer) -> Why:
        """Work out the reason under which the queue would offer the item to this reviewer."""
        tx, decision, item = self._tx, self._decision, self._item
        if answer.source == IMPORT:
            return UNASKED
        if self._has_reports:
            return REPORTED
        if signals.differs(tx, decision.pk, item):
            return ACTED_OTHERWISE
        if decision.shows(item):
            return SHOWN
        open_items = Ranking(tx, ClosedItems(tx, self._reviewer), clock.now() - DEFAULT_WINDOW)
        if open_items.draws_next(decision, item):
            return SPOT_CHECK
        if decision.parsed.is_judged(item):
            return NEAR_LINE
        return UNASKED

    def _mark_passed_over_as_drawn(self) -> None:
        """Add to the sample every answered hidden item that the draw passed over on its way to this one.

        Those were answered for another reason, so they are the doubtful ones. A sample without them would
        make the miss rate look lower than it is.
        """
        tx, draw = self._tx, self._decision.draws[self._item]
        since = min(self._decision.arrived, clock.now() - DEFAULT_WINDOW)
        tx.run(_MARK_DRAWN, rank=draw, since=since)
        # The draw also passes over the repeats of an answered item, each of which has a draw of its own.
        passed_over = Ranking(tx, ClosedItems(tx, self._reviewer), since).undrawn_answers(draw)
        answer_queries.change(tx, passed_over, spot_rank=None, drawn=True)
