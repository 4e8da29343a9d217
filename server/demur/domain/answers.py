"""What a person says about one item, and which of their answers stands (laws 1 and 4)."""

from dataclasses import dataclass
from typing import Final, Literal, get_args

from demur.domain.check_ops import Check
from demur.domain.checks import expectation, is_met
from demur.domain.decision import FrozenDecision
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject, quote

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


@dataclass(frozen=True)
class Person:
    """Reviewers and viewers are separate namespaces."""

    name: str
    is_viewer: bool = False


@dataclass(frozen=True)
class Answer:
    answer: AnswerValue = DEFERRED
    expected: str | None = None
    before: str | None = None
    fault: Fault | None = None
    note: str | None = None
    ruling: bool = False
    source: Source = "api"

    @property
    def is_explicit(self) -> bool:
        return self.answer != DEFERRED

    def check(self, decision: FrozenDecision, item: str) -> Check:
        return expectation(decision.definition.kind, item, self.expected, self.before)

    def replaces(self, standing: "Answer") -> bool:
        """Whether this answer takes the place of the one that the same person gave before."""
        if not standing.is_explicit:
            return True
        if not self.is_explicit:
            return False
        # Importing a log again must not undo what someone has since said in the review.
        if self.source == IMPORT and standing.source != IMPORT:
            return False
        # A ruling is renewed even when unchanged, because the latest one decides.
        return self.ruling or self != standing


def answer_from(data: JsonObject) -> Answer:
    """An answer from validated fields. Whatever is absent asserts nothing."""
    answer: AnswerValue = data.get("answer") or DEFERRED
    return Answer(
        answer,
        data.get("expected"),
        data.get("before"),
        (data.get("fault") or FAULTS[0]) if answer == DISAGREED else None,
        data.get("note") or None,
        bool(data.get("ruling")),
        data.get("source") or SOURCES[0],
    )


def validate_answer(answer: Answer, decision: FrozenDecision, item: str) -> None:
    decision.require_ok()
    decision.require_item(item)
    if answer.ruling and not answer.is_explicit:
        raise InputError.at("ruling", "needs an explicit answer. Say agreed or disagreed.")
    if answer.answer != DISAGREED:
        if answer.expected is not None or answer.before is not None:
            field = "before" if answer.expected is None else "expected"
            raise InputError.at(field, f'goes only with "answer": "disagreed", not with {answer.answer}.')
        return
    if (answer.expected is None) == (answer.before is None):
        raise InputError.at(
            "expected", "A disagreement says what should have been. Give either expected or before."
        )
    if answer.expected is not None:
        decision.require_verdict("expected", answer.expected)
    elif decision.definition.kind != "selection":
        raise InputError.at("before", "needs an order, which only a selection has. Give expected instead.")
    elif answer.before == item or not {item, answer.before} <= set(decision.parsed.selection):
        raise InputError.at("before", "needs two different items that were both selected.")
    if is_met(answer.check(decision, item), decision.parsed, decision.definition.spec):
        field, value = ("before", answer.before) if answer.expected is None else ("expected", answer.expected)
        raise InputError.at(
            field, f"The model's output already meets {quote(value)}, so this is no disagreement. Say agreed."
        )
