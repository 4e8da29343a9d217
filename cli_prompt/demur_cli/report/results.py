"""The report's figures, as types. `demur report --json` prints a `FeatureReport`, so the keys are public.

An item is "settled" when reviewers have agreed or disagreed with it, and do not contest each other. A share
with nothing behind it is None.
"""

from typing import Literal, TypedDict

from demur.domain.kinds import Kind
from demur.domain.payloads import FeatureStatus

WarningCode = Literal[
    "never_asked", "hidden_never_asked", "shown_never_asked", "mostly_deferred", "prose_only"
]
MissRateBasis = Literal["all", "spot_checks", "bounds"]
MeasureName = Literal["wrong_items", "miss_rate", "unusable_calls"]
MeasureChange = Literal["better", "worse", "unclear"]
TrendVerdict = Literal["better", "worse", "mixed", "unclear"]


class DecisionTotals(TypedDict):
    """Decisions by status. Those that are `ok` are `recovered` if they took a retry, and else `clean`."""

    total: int
    ok: int
    failed: int
    invalid: int
    prose_only: int
    clean: int
    recovered: int


class AnswerTotals(TypedDict):
    """Answers by what they said. `asked` is the sum of the others."""

    asked: int
    deferred: int
    agreed: int
    disagreed: int


class ItemTotals(TypedDict):
    """The items of the decisions that are `ok`, and what came of asking reviewers about them."""

    total: int
    hidden: int
    asked: int
    hidden_asked: int
    agreed: int
    disagreed: int
    reordered: int
    prose: int  # items of a selection through which only its prose was judged
    contested: int
    deferred: int


class Activity(TypedDict):
    """What was recorded, what reviewers answered (`answers`), and what viewers answered."""

    decisions: DecisionTotals
    items: ItemTotals
    answers: AnswerTotals
    viewers: AnswerTotals


class DayActivity(Activity):
    """The decisions and items of the day on which the model decided, and the answers given on that day."""

    day: str


class VerdictFigures(TypedDict):
    """How the model did on one verdict, among the settled items."""

    right: int  # the model gave it, and it was the right one
    given: int  # the model gave it
    wanted: int  # it was the right one, or within the right bounds
    precision: float | None
    recall: float | None
    base_rate: float | None


class ErrorDirection(TypedDict):
    """How many items got one verdict and should have got another. An unjudged item's verdict is None."""

    verdict: str | None
    expected: str  # on a scale, this may be a bound such as "at most 2"
    count: int


class ScaleErrors(TypedDict):
    """How many items the model placed above what reviewers wanted, and how many below."""

    too_high: int
    too_low: int


class Mistake(TypedDict):
    """How many items have one sort of mistake other than a verdict, such as `tags: add urgent`."""

    direction: str
    count: int


class Agreement(TypedDict):
    """How far the model matches what reviewers settled on. A part that its kind lacks is empty or None."""

    settled: int
    right: int
    accuracy: float | None
    verdicts_settled: int  # leaves out the items of which only the calls or the prose were corrected
    majority_verdict: str | None
    majority_baseline: float | None
    verdicts: dict[str, VerdictFigures]
    directions: list[ErrorDirection]
    scale: ScaleErrors | None
    mistakes: list[Mistake]
    fields: dict[str, int]  # the items in which each field was corrected
    field_scales: dict[str, ScaleErrors]


class MissRate(TypedDict):
    """The share of hidden items that should have been shown. `figures.miss_rate` explains each basis."""

    basis: MissRateBasis | None  # what says most about the rate
    # These four describe the spot checks, or every hidden item when the basis is "all".
    estimate: float | None
    interval: list[float] | None
    missed: int
    answered: int
    # Spot checks that settled nothing.
    deferred: int
    contested: int
    # These describe all the hidden items, however they came to be asked about.
    settled: int
    found: int
    bounds: list[float] | None  # the lowest and highest that the rate could be


class GroupFigures(Activity, Agreement):
    """Every figure for one group of decisions: a domain, a rule version, or all of them."""

    miss_rate: MissRate
    days: list[DayActivity]


class LiveFigures(GroupFigures):
    """The figures of the newest rule version that has made a decision."""

    version: int
    domains: dict[str, GroupFigures]


class ReportWarning(TypedDict):
    """A reason to distrust the figures. `domains` is empty if it holds overall."""

    code: WarningCode
    domains: list[str]
    message: str


class MeasuredShare(TypedDict):
    """A share of bad outcomes in one period. Nobody has settled the `unknown` ones."""

    found: int
    unknown: int
    out_of: int
    range: list[float]


class Measure(TypedDict):
    """One fair measure in two periods. The module `trend` explains each."""

    measure: MeasureName
    before: MeasuredShare
    after: MeasuredShare
    change: MeasureChange


class TrendPeriod(TypedDict):
    """A rule version or a stretch of days, and how many of its items reviewers disagreed with."""

    name: str
    settled: int
    disagreed: int


class WorseDomain(Measure):
    """A measure that rose in one domain. Its `change` is "unclear" if the rise could well be chance."""

    domain: str


class AnswersNeeded(TypedDict):
    """Roughly how many more answers would tell two shares of a measure apart."""

    measure: MeasureName
    shares: list[float]
    answers: int
    needs_more_items: bool  # whether answering every item that the periods have would still be too little


class Trend(TypedDict):
    """Whether the latest period is better than the one before."""

    verdict: TrendVerdict
    before: TrendPeriod
    after: TrendPeriod
    measures: list[Measure]
    worse_domains: list[WorseDomain]
    needed: AnswersNeeded | None  # if the verdict is "unclear"


class FeatureReport(GroupFigures):
    """The whole report. Its own figures and its `domains` pool all the `versions`."""

    feature: str
    version: int  # the newest rule version, even if it has made no decision yet
    kind: Kind
    hides: bool  # whether there is anything for a miss rate to be about
    has_prose: bool
    waiting: FeatureStatus
    trend: Trend | None  # None until there are two periods
    live: LiveFigures
    domains: dict[str, GroupFigures]
    versions: dict[str, GroupFigures]
    warnings: list[ReportWarning]  # about the live version
