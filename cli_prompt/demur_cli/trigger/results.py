"""The result of trying a rule. `demur trigger --json` prints a `TriggerResult`, so the keys are public."""

from typing import Literal, TypedDict

TriggerVerdict = Literal["pass", "fail", "degenerate"]


class TriggerCounts(TypedDict):
    """How many settled items there are of each sort."""

    items: int
    wanted: int  # should have the rule's verdict
    matched: int  # say the phrase
    right: int  # say the phrase, and should have the rule's verdict
    disagreements: int  # should have the rule's verdict, and the model gave another
    fixes: int  # disagreements that say the phrase
    breaks: int  # say the phrase, though the model rightly gave another verdict
    structure: int  # hold the phrase only in a field's name, an id, a number or a timestamp


class TriggerFigures(TriggerCounts):
    """How the rule does on one group of items. A share with nothing behind it is None."""

    verdict: TriggerVerdict
    reasons: list[str]  # why it does not pass
    precision: float | None
    recall: float | None
    base_rate: float | None


class Thresholds(TypedDict):
    """The precision and recall that a rule needs, and the share of matches that makes it degenerate."""

    precision: float
    recall: float
    nearly_everything: float


class FalsePositive(TypedDict):
    """An item that says the phrase, and should not have the rule's verdict."""

    decision: str
    item: str
    domain: str | None
    verdict: str | None
    expected: str
    title: str
    field: str
    words: str
    excerpt: str


class TriggerResult(TriggerFigures):
    """How the rule "when an item says `when`, it should be `then`" does, overall and in each domain."""

    feature: str
    domain: str | None  # the only domain that was counted, if one was named
    when: str
    then: str
    thresholds: Thresholds
    domains: dict[str, TriggerFigures]
    false_positives: list[FalsePositive]
