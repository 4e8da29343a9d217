"""What one person says about one item, and whether it can be accepted (laws 1 and 4)."""

from dataclasses import dataclass
from typing import Final, Literal, TypedDict, assert_never, get_args

from demur.domain.check_ops import Check
from demur.domain.checks import expectation, is_met
from demur.domain.decision import FrozenDecision
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote

AnswerValue = Literal["deferred", "agreed", "disagreed"]
DEFERRED: Final = "deferred"
AGREED: Final = "agreed"
DISAGREED: Final = "disagreed"
ANSWERS: Final[tuple[AnswerValue, ...]] = get_args(AnswerValue)

# What is wrong in a disagreement: the model, or a rule that it followed.
Fault = Literal["model", "rule"]
FAULTS: Final[tuple[Fault, ...]] = get_args(Fault)

# Where an answer was given. The server alone sets `widget`, so a request may name only the others.
Source = Literal["api", "terminal", "import", "widget"]
IMPORT: Final = "import"
WIDGET: Final = "widget"
SOURCES: Final[tuple[Source, ...]] = ("api", "terminal", IMPORT)


class AnswerFields(TypedDict, total=False):
    """The fields of a request in which a reviewer or a viewer says something about an item."""

    answer: AnswerValue | None
    expected: str | None
    before: str | None
    checks: list[Json] | None
    fault: Fault | None
    note: str | None
    ruling: bool | None


@dataclass(frozen=True)
class Person:
    """A reviewer or a viewer. A reviewer and a viewer with the same name are different people."""

    name: str
    is_viewer: bool = False


@dataclass(frozen=True)
class Answer:
    """What a person says about an item. A disagreement has either `expected` or `before`."""

    answer: AnswerValue = DEFERRED
    expected: str | None = None  # the verdict that the item should have had
    before: str | None = None  # the item that it should have come before
    fault: Fault | None = None
    note: str | None = None
    ruling: bool = False
    source: Source = "api"

    @property
    def is_explicit(self) -> bool:
        """Whether the person agreed or disagreed, rather than deferred."""
        return self.answer != DEFERRED

    def checks(self, decision: FrozenDecision, item: str) -> list[Check]:
        """Return the checks that this disagreement asks an output to meet."""
        return [expectation(decision.definition.kind, item, self.expected, self.before)]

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


def answer_from(fields: AnswerFields, source: Source | None) -> Answer:
    """Build an answer from a request's validated fields. Whatever is absent asserts nothing."""
    value: AnswerValue = fields.get("answer") or DEFERRED
    fault: Fault | None = None
    if value == DISAGREED:
        fault = fields.get("fault") or "model"
    return Answer(
        answer=value,
        expected=fields.get("expected"),
        before=fields.get("before"),
        fault=fault,
        note=fields.get("note") or None,
        ruling=bool(fields.get("ruling")),
        source=source or "api",
    )


def validate_answer(answer: Answer, decision: FrozenDecision, item: str) -> None:
    """Raise InputError unless this answer can be given about this item."""
    decision.require_ok()
    decision.require_item(item)
    if answer.ruling and not answer.is_explicit:
        raise InputError.at("ruling", "needs an explicit answer. Say agreed or disagreed.")
    if answer.answer == DISAGREED:
        _validate_disagreement(answer, decision, item)
        return
    for field, value in (("expected", answer.expected), ("before", answer.before)):
        if value is not None:
            raise InputError.at(field, f'goes only with "answer": "disagreed", not with {answer.answer}.')


def _validate_disagreement(answer: Answer, decision: FrozenDecision, item: str) -> None:
    """Require a disagreement to ask for one possible thing that the model's output does not do."""
    if answer.expected is not None and answer.before is None:
        field, value = "expected", answer.expected
        decision.require_verdict(field, value)
    elif answer.before is not None and answer.expected is None:
        field, value = "before", answer.before
        _validate_order(decision, item, value)
    else:
        raise InputError.at(
            "expected", "A disagreement says what should have been. Give either expected or before."
        )
    for check in answer.checks(decision, item):
        if is_met(check, decision.parsed, decision.definition.spec):
            raise InputError.at(
                field,
                f"The model's output already meets {quote(value)}, so this is no disagreement. Say agreed.",
            )


def _validate_order(decision: FrozenDecision, item: str, before: str) -> None:
    match decision.definition.kind:
        case "selection":
            selection = decision.parsed.selection
            if before == item or item not in selection or before not in selection:
                raise InputError.at("before", "needs two different items that were both selected.")
        case "verdict":
            raise InputError.at(
                "before", "needs an order, which only a selection has. Give expected instead."
            )
        case _:
            assert_never(decision.definition.kind)
