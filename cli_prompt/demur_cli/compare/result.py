"""The result of a comparison. `demur compare report --json` prints these fields, so their names are public.

In the figures of the control, "new" means the second run of the old arm.
"""

from typing import Literal, TypedDict

from demur.domain.jsontext import Json, JsonObject
from demur_cli.compare.judgements import Side
from demur_cli.compare.manifest import Arm

ALPHA = 0.05  # A lean with a one-sided p-value below this is a regression or an improvement.
DOUBTFUL_P = 0.2  # A lean against the new arm with one below this is too uneven to pass.
MIN_FIXTURES = 6
POWER = 0.8  # the chance with which the test notices the "detectable" lean

# docs/comparing.md says when each applies.
ComparisonVerdict = Literal["regression", "inconclusive", "improvement", "no_measurable_regression"]

# A reason why a comparison that shows no regression does not pass either.
Doubt = Literal["unfinished", "too_few_fixtures", "leans_worse", "margin_not_met"]

# What became of one pair. "Worse" means materially worse; any smaller difference is minor.
PairOutcome = Literal["equivalent", "minor", "deferred", "unjudged", "new_worse", "old_worse"]


class Floor(TypedDict):
    """What the checks say, in numbers of fixtures."""

    new_broke: int
    new_fixed: int
    checked: int  # with checks in both arms
    checked_in_one_arm: int
    always_failed: int
    broke: list[str]  # the names of the fixtures
    fixed: list[str]


class OverallFloor(Floor):
    """The floor of the whole comparison."""

    masked: dict[str, list[str]]  # for each fixture that the old arm already failed, the cases that broke
    titles: dict[str, str]  # for each fixture that broke or was fixed, a line of its input


class PairFigures(TypedDict):
    """What the judges found in a group of fixtures."""

    fixtures: int
    pairs: int
    # The number of pairs with each PairOutcome.
    equivalent: int
    minor: int
    deferred: int
    unjudged: int
    new_worse: int
    old_worse: int
    identical: int  # the equivalent pairs that needed no judge
    # The sign test. Each fixture counts once, on the side where more of its pairs fell.
    fixtures_new_worse: int
    fixtures_old_worse: int
    p_value: float  # two-sided
    p_new_worse: float  # one-sided
    p_old_worse: float
    # The new_worse pairs less the old_worse ones, as a share of all. Open pairs widen its 95% interval.
    net_worse: float
    net_interval: list[float]


class GroupFigures(PairFigures):
    """The figures of the control, or of one domain."""

    floor: Floor


class DomainFigures(GroupFigures):
    """The figures of one domain, with its own test."""

    p_new_worse_holm: float  # corrected for the number of domains
    regressed: bool


class Margin(TypedDict):
    """The net share of worse pairs that was to be ruled out, and whether it was."""

    margin: float
    met: bool


class JudgeCounts(TypedDict):
    """Who made the judgements of the old arm against the new one."""

    person: int
    program: int
    unstated: int
    programs: list[str]  # the names of the functions
    position_bias: int


class AnsweredFigures(TypedDict):
    """The pairs of stored traffic that reviewers' answers decide. No other figure counts them."""

    pairs: int
    fixed: int
    still_wrong: int
    kept: int
    broke: int
    fixtures: list[JsonObject]  # the fields of each AnsweredPair that was not kept, the broken ones first


class ComparisonFigures(PairFigures):
    """The verdict of a comparison, and all the figures behind it."""

    verdict: ComparisonVerdict
    floor: OverallFloor
    domains: dict[str, DomainFigures]
    control: GroupFigures | None
    margin: Margin | None
    doubts: list[Doubt]
    # The share of the differing fixtures that must truly go against the new arm for the test to be likely
    # to notice. It is None when too few differ for the test to notice anything.
    detectable_lean: float | None
    judges: JudgeCounts
    runs: dict[Arm, str]
    ignored: list[str]
    answered: AnsweredFigures | None


class ChangeCount(TypedDict):
    """How many pairs have one sort of change from old to new, and how those pairs were judged."""

    change: str  # such as `skip → comment`, `higher` or `tags: add urgent`
    pairs: int
    new_worse: int
    old_worse: int


class MaterialDifference(TypedDict):
    """A pair in which one arm is materially worse."""

    fixture: str
    title: str
    sample: int | str
    domain: str | None
    worse: Arm
    note: str | None
    by: str | None
    pair: str
    old_side: Side
    input: Json
    old: Json
    new: Json
    changes: list[str]


class ComparisonResult(ComparisonFigures):
    """The whole report: the figures, what they allow one to say, and the pairs that differ."""

    claim: str
    limits: list[str]
    changes: list[ChangeCount]
    differences: list[MaterialDifference]
