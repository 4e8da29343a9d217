"""What one person says about one item, and whether it can be accepted (laws 1 and 4)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final, Literal, NamedTuple, cast

from demur.domain.checks import (
    Check,
    can_all_hold,
    expectation,
    expected_text,
    follows_from,
    is_met,
    read_checks,
    short_forms,
)
from demur.domain.decision import FrozenDecision
from demur.domain.errors import InputError
from demur.domain.fields import ORDER
from demur.domain.jsontext import Json, quote
from demur.domain.kinds import OutputSpec

if TYPE_CHECKING:
    from demur.domain.requests import AnswerFields

AnswerValue = Literal["deferred", "agreed", "disagreed"]
DEFERRED: Final = "deferred"
AGREED: Final = "agreed"
DISAGREED: Final = "disagreed"

# What is wrong in a disagreement: the model, or a rule that it followed.
Fault = Literal["model", "rule"]

# Where an answer was given. The server alone sets `widget`, so a request may name only the others.
Source = Literal["api", "terminal", "browser", "import", "widget"]
IMPORT: Final = "import"
WIDGET: Final = "widget"

# What a reviewer does with a viewer's report. One that is `read` is confirmed or dismissed by their answer.
ReportOutcome = Literal["waiting", "read", "rejected"]


class Person(NamedTuple):
    """A reviewer or a viewer. A reviewer and a viewer with the same name are different people."""

    name: str
    is_viewer: bool = False


class Answer(NamedTuple):
    """What a person says about an item.

    A disagreement is a list of `checks`. `expected` and `before` are short forms for a list of one, and an
    accepted answer has both forms. A viewer may instead disagree by a note alone.
    """

    answer: AnswerValue = DEFERRED
    expected: str | None = None  # the verdict that the item should have had
    before: str | None = None  # the item that it should have come before
    checks: tuple[Check, ...] = ()
    fault: Fault | None = None
    note: str | None = None
    ruling: bool = False
    source: Source = "api"

    @property
    def is_explicit(self) -> bool:
        """Whether the person agreed or disagreed, rather than deferred."""
        return self.answer != DEFERRED

    @property
    def is_note_only(self) -> bool:
        """Whether the person disagreed without saying what should have been."""
        return self.answer == DISAGREED and not self.checks and self.expected is None and self.before is None

    def replaces(self, earlier: "Answer", *, reported_since: bool = False) -> bool:
        """Return whether this answer takes over from the one that the same person gave before.

        `reported_since` says that viewers have reported the item since the earlier answer.
        """
        if not earlier.is_explicit:
            return True
        if not self.is_explicit:
            return False
        if self.source == IMPORT and earlier.source != IMPORT:
            # Importing a log again must not undo what someone has since said in the review.
            return False
        if self.ruling:
            # A ruling is renewed even when it is unchanged, because the latest one decides.
            return True
        if reported_since and self.source != IMPORT:
            # Saying the same again is how a reviewer settles those reports. An import has not read them.
            return True
        return self != earlier


def answer_from(fields: "AnswerFields", source: Source | None) -> Answer:
    """Build an answer from a request's validated fields. Whatever is absent asserts nothing.

    Its checks have not been examined yet: `accept_answer` does that.
    """
    value: AnswerValue = fields.get("answer") or DEFERRED
    fault: Fault | None = None
    if value == DISAGREED:
        fault = fields.get("fault") or "model"
    return Answer(
        answer=value,
        expected=fields.get("expected"),
        before=fields.get("before"),
        checks=tuple(cast(list[Check], fields.get("checks") or [])),
        fault=fault,
        note=fields.get("note") or None,
        ruling=bool(fields.get("ruling")),
        source=source or "api",
    )


def accept_answer(answer: Answer, decision: FrozenDecision, item: str, spec: OutputSpec) -> Answer:
    """Return an answer in the form that is stored, or raise InputError if it cannot be given about this item.

    `spec` says what a correction may ask for, which includes whatever the feature has gained since.
    """
    decision.require_ok()
    decision.require_item(item)
    if answer.ruling and not answer.is_explicit:
        raise InputError.at("ruling", "needs an explicit answer. Say agreed or disagreed.")
    if answer.answer != DISAGREED:
        given = {"expected": answer.expected, "before": answer.before, "checks": answer.checks or None}
        for field, value in given.items():
            if value is not None:
                raise InputError.at(field, f'goes only with "answer": "disagreed", not with {answer.answer}.')
        return answer
    if answer.is_note_only:
        _require_note_may_stand_alone(answer, decision)
        return answer._replace(fault=None)

    checks = _failed_checks(answer, decision, item, spec)
    expected, before = short_forms(checks)
    return answer._replace(expected=expected, before=before, checks=tuple(checks))


def added_to(checks: list[Check], added: Sequence[Check], spec: OutputSpec) -> list[Check]:
    """Add checks to a list. Each replaces those that cannot hold beside it, or that it makes needless."""
    for new in added:
        if not follows_from(new, checks, spec):
            checks = [old for old in checks if can_all_hold([old, new], spec)]
            checks = [old for old in checks if not follows_from(old, [new], spec)] + [new]
    return checks


def with_confirmed(
    answer: Answer, confirmed: Sequence[Json], decision: FrozenDecision, item: str, spec: OutputSpec
) -> Answer:
    """Add the checks of confirmed reports to a reviewer's answer, which may be of any sort."""
    checks: list[Check] = []
    if answer.answer == DISAGREED and not answer.is_note_only:
        checks = list(accept_answer(answer, decision, item, spec).checks)
    for raw in confirmed:
        checks = added_to(checks, read_checks([raw], item, decision.parsed, spec), spec)
    # A report may be about a twin, and ask for what this output has.
    failed = tuple(check for check in checks if not is_met(check, decision.parsed, spec))
    answer = answer._replace(expected=None, before=None, checks=failed)
    if not failed:
        return answer._replace(answer=AGREED, fault=None)
    return answer._replace(answer=DISAGREED, fault=answer.fault or "model")


def require_verdict(field: str, verdict: str, spec: OutputSpec) -> None:
    """Raise an InputError that names `field` unless the spec has this verdict."""
    if verdict not in spec.verdicts:
        known = quote(spec.verdicts, 200)
        raise InputError.at(field, f"{quote(verdict)} is not a verdict here. Use one of {known}.")


def _require_note_may_stand_alone(answer: Answer, decision: FrozenDecision) -> None:
    """Raise InputError unless this is a viewer's note about prose, fields or calls."""
    may_stand_alone = answer.source == WIDGET and decision.takes_notes
    if may_stand_alone and (answer.note or "").strip():
        return
    if may_stand_alone:
        raise InputError.at("note", "A disagreement says what is wrong. Give a note, or checks.")
    problem = "A disagreement says what should have been."
    if decision.definition.verdicts:
        raise InputError.at("expected", f"{problem} Give either expected or before, or checks.")
    raise InputError.at("checks", f"{problem} Give checks that the output fails.")


def _failed_checks(answer: Answer, decision: FrozenDecision, item: str, spec: OutputSpec) -> list[Check]:
    """Return a disagreement's checks, whichever form it came in. The model's output must fail each."""
    field = "checks"
    if answer.checks:
        checks = read_checks(list(answer.checks), item, decision.parsed, spec)
        expected, before = short_forms(checks)
        named = answer.expected and spec.todays_name(answer.expected)
        if named not in (None, expected) or answer.before not in (None, before):
            raise InputError.at(field, "says something else than expected or before. Give only one of them.")
    elif answer.before is None:
        field = "expected"
        checks = [_verdict_check(spec.todays_name(str(answer.expected)), item, spec)]
    elif answer.expected is None:
        field = "before"
        checks = [_order_check(answer.before, item, decision)]
    else:
        raise InputError.at("expected", "cannot be combined with before. Give either expected or before.")

    for check in checks:
        if is_met(check, decision.parsed, spec):
            wanted = expected_text(check, decision.items)
            fix = "Say agreed." if len(checks) == 1 else "Leave that check out."
            raise InputError.at(
                field, f"The model's output already meets this ({wanted}), so it is no disagreement. {fix}"
            )
    return checks


def _verdict_check(expected: str, item: str, spec: OutputSpec) -> Check:
    if not spec.verdicts:
        raise InputError.at("expected", f"names a verdict, and the kind {spec.kind} has none. Give checks.")
    require_verdict("expected", expected, spec)
    return expectation(spec.kind, item, expected)


def _order_check(before: str, item: str, decision: FrozenDecision) -> Check:
    if ORDER not in decision.definition.spec.shared:
        raise InputError.at("before", "needs an order, which only a selection has. Give expected or checks.")
    selection = decision.parsed.selection
    if before == item or item not in selection or before not in selection:
        raise InputError.at("before", "needs two different items that were both selected.")
    return expectation("selection", item, None, before)
