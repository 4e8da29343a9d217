"""Works out a comparison's counts, tests and verdict. Only here do the judgements meet the manifest.

`demur compare report --json` prints the attributes of a `Result`, so their names are public.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from demur.domain.errors import InputError
from demur.replay.results import group_by
from demur_cli import statistics
from demur_cli.compare.differences import describe_changes, directions, readable
from demur_cli.compare.judgements import PAIRS_FILE, Judgement, Judgements, Pair, read_judgements, read_pairs
from demur_cli.compare.manifest import (
    MANIFEST_FILE,
    AnsweredPair,
    ComparedFixture,
    ComparedSample,
    Manifest,
    has_broken,
    read_manifest,
)
from demur_cli.formatting import NO_DOMAIN

ALPHA = 0.05  # A lean with a one-sided p-value below this is a regression or an improvement.
DOUBTFUL_P = 0.2  # A lean against the new arm with one below this is too uneven to pass.
MIN_FIXTURES = 6
POWER = 0.8  # the chance with which the test notices the "detectable" lean

# docs/comparing.md says when each applies.
Verdict = Literal["regression", "inconclusive", "improvement", "no_measurable_regression"]

# A reason why a comparison that shows no regression does not pass either.
Doubt = Literal["unfinished", "too_few_fixtures", "leans_worse", "margin_not_met"]

# What became of one pair. "Worse" means materially worse; any smaller difference is minor.
Outcome = Literal["new_worse", "old_worse", "minor", "equivalent", "deferred", "unjudged"]


def _outcome(sample: ComparedSample, judgements: Judgements) -> Outcome:
    """Say what became of one sample's pair, in terms of the arms rather than the sides."""
    if sample["pair"] is None:
        return "equivalent"
    judgement = judgements.get(sample["pair"])
    if judgement is None:
        return "unjudged"
    if judgement.better == "equivalent" or judgement.better == "deferred":
        return judgement.better
    if not judgement.material:
        return "minor"
    return "new_worse" if judgement.better == sample["old_side"] else "old_worse"


class Floor:
    """What the checks say of some fixtures. No amount of noise excuses one that broke."""

    def __init__(self, fixtures: list[ComparedFixture]) -> None:
        self.checked = 0  # with checks in both arms
        self.checked_in_one_arm = 0
        self.always_failed = 0
        self.broke: list[str] = []
        self.fixed: list[str] = []
        self.titles: dict[str, str] = {}  # of those that broke or were fixed
        for fixture in fixtures:
            old = [sample["old_passed"] for sample in fixture["change"]]
            new = [sample["other_passed"] for sample in fixture["change"]]
            arms_checked = sum(set(arm) != {None} for arm in (old, new))
            self.checked += arms_checked == 2
            self.checked_in_one_arm += arms_checked == 1
            self.always_failed += set(old + new) == {False}
            if has_broken(old, new) or has_broken(new, old):
                names = self.broke if all(old) else self.fixed
                names.append(fixture["name"])
                self.titles[fixture["name"]] = fixture["title"]
        self.new_broke = len(self.broke)
        self.new_fixed = len(self.fixed)
        self.masked = {fixture["name"]: fixture["masked"] for fixture in fixtures if fixture["masked"]}


class Group:
    """What the judges and the checks found in some fixtures, and which way that leans.

    The samples of a fixture share its difficulty, so they are not independent. Each fixture is therefore one
    sign in the test, and one cluster in the interval.
    """

    def __init__(self, fixtures: list[ComparedFixture], judgements: Judgements) -> None:
        totals: Counter[Outcome] = Counter()
        clusters = []  # each fixture's net number of worse pairs, its open pairs, and all its pairs
        for fixture in fixtures:
            outcomes = Counter(_outcome(sample, judgements) for sample in fixture["change"])
            totals += outcomes
            net = outcomes["new_worse"] - outcomes["old_worse"]
            clusters.append((net, outcomes["deferred"] + outcomes["unjudged"], outcomes.total()))
        self.fixtures = len(fixtures)
        self.floor = Floor(fixtures)
        self.pairs = totals.total()
        self.new_worse = totals["new_worse"]
        self.old_worse = totals["old_worse"]
        self.minor = totals["minor"]
        self.equivalent = totals["equivalent"]
        self.deferred = totals["deferred"]
        self.unjudged = totals["unjudged"]
        self.identical = sum(sample["pair"] is None for fixture in fixtures for sample in fixture["change"])

        self.fixtures_new_worse = sum(net > 0 for net, _, _ in clusters)
        self.fixtures_old_worse = sum(net < 0 for net, _, _ in clusters)
        self.p_value = statistics.sign_test(self.fixtures_new_worse, self.fixtures_old_worse)
        self.p_new_worse = statistics.one_sided_sign_test(self.fixtures_new_worse, self.fixtures_old_worse)
        self.p_old_worse = statistics.one_sided_sign_test(self.fixtures_old_worse, self.fixtures_new_worse)

        # The interval allows for all the open pairs going either way, so later judgements only narrow it.
        best = statistics.net_share_interval([(net - unknown, size) for net, unknown, size in clusters])
        worst = statistics.net_share_interval([(net + unknown, size) for net, unknown, size in clusters])
        self.net_worse = (self.new_worse - self.old_worse) / max(self.pairs, 1)
        self.net_interval = statistics.Interval(best.low, worst.high)

    @property
    def open_pairs(self) -> int:
        """How many pairs still need a judge."""
        return self.deferred + self.unjudged


class Domain(Group):
    """The figures of one domain, with its own test. `_test_domains` sets these two."""

    p_new_worse_holm: float  # corrected for the number of domains
    regressed: bool


def _test_domains(fixtures: list[ComparedFixture], judgements: Judgements) -> dict[str, Domain]:
    """Test each domain by itself. The result is empty if no fixture has a domain."""
    by_domain = group_by(fixtures, lambda fixture: fixture["domain"] or NO_DOMAIN)
    if by_domain.keys() == {NO_DOMAIN}:
        return {}
    domains = {name: Domain(by_domain[name], judgements) for name in sorted(by_domain, key=str.casefold)}
    corrected = statistics.holm([domain.p_new_worse for domain in domains.values()])
    for domain, p in zip(domains.values(), corrected, strict=True):
        domain.p_new_worse_holm = p
        domain.regressed = p < ALPHA or domain.floor.new_broke > 0
    return domains


@dataclass(frozen=True)
class Margin:
    """The net share of worse pairs that was to be ruled out, and whether it was."""

    margin: float
    met: bool


class Judges:
    """Who made some judgements."""

    def __init__(self, made: list[Judgement]) -> None:
        self.person = sum(judgement.by == "person" for judgement in made)
        self.program = sum(judgement.by == "program" for judgement in made)
        self.unstated = len(made) - self.person - self.program
        self.programs = sorted({judgement.judge for judgement in made if judgement.judge})
        self.position_bias = sum(judgement.position_bias for judgement in made)


class Answered:
    """The pairs of stored traffic that reviewers' answers decide. No other figure counts them."""

    def __init__(self, pairs: list[AnsweredPair]) -> None:
        outcomes = Counter(pair["outcome"] for pair in pairs)
        self.pairs = len(pairs)
        self.fixed = outcomes["fixed"]
        self.still_wrong = outcomes["still_wrong"]
        self.kept = outcomes["kept"]
        self.broke = outcomes["broke"]
        broken_first = sorted(pairs, key=lambda pair: pair["outcome"])
        self.fixtures = [pair for pair in broken_first if pair["outcome"] != "kept"]


@dataclass
class Change:
    """How many pairs have one sort of change from old to new, and how those pairs were judged."""

    change: str  # such as `skip → comment`, `higher` or `tags: add urgent`
    pairs: int = 0
    new_worse: int = 0
    old_worse: int = 0


class MaterialDifference:
    """A pair in which one arm is materially worse."""

    def __init__(self, fixture: ComparedFixture, sample: ComparedSample, pair: Pair, said: Judgement) -> None:
        self.fixture = fixture["name"]
        self.title = fixture["title"]
        self.domain = fixture["domain"]
        self.sample = sample["sample"]
        self.pair = pair.pair
        self.old_side = sample["old_side"]
        self.worse = "new" if said.better == self.old_side else "old"
        self.note = said.note
        self.by = said.by
        self.input = readable(pair.input)
        self.old, self.new = pair.outputs(first=self.old_side)
        self.changes = describe_changes(pair.input, pair.changes(first=self.old_side))


class Result(Group):
    """The verdict of a comparison, and all the figures behind it."""

    def __init__(self, manifest: Manifest, judgements: Judgements) -> None:
        fixtures = manifest["fixtures"]
        super().__init__(fixtures, judgements)
        self.runs = manifest["runs"]
        self.ignored = manifest["ignored"]
        self.domains = _test_domains(fixtures, judgements)
        self.control: Group | None = None  # In its figures, "new" means the second run of the old arm.
        if "control" in self.runs:
            second_run = [fixture | {"change": fixture["control"], "masked": []} for fixture in fixtures]
            self.control = Group(second_run, judgements)
        margin, answered = manifest["margin"], manifest.get("answered")
        self.margin = Margin(margin, met=self.net_interval.high < margin) if margin else None
        self.answered = Answered(answered) if answered else None
        pair_ids = [sample["pair"] for fixture in fixtures for sample in fixture["change"] if sample["pair"]]
        self.judges = Judges([judgements[pair_id] for pair_id in pair_ids if pair_id in judgements])
        # The share of the differing fixtures that must truly go against the new arm for the test to be
        # likely to notice. It is None when too few differ for the test to notice anything.
        differing = self.fixtures_new_worse + self.fixtures_old_worse
        self.detectable_lean = statistics.detectable_lean(differing, ALPHA, POWER)
        doubts: dict[Doubt, bool] = {
            "unfinished": self.open_pairs > 0,
            "too_few_fixtures": self.fixtures < MIN_FIXTURES,
            "leans_worse": self.p_new_worse < DOUBTFUL_P,
            "margin_not_met": self.margin is not None and not self.margin.met,
        }
        self.doubts = [doubt for doubt, holds in doubts.items() if holds]
        self.verdict = self._reach_verdict()
        # These two come from the pairs' outputs, which `read_result` reads.
        self.changes: list[Change] = []
        self.differences: list[MaterialDifference] = []

    def _reach_verdict(self) -> Verdict:
        regressed_in_a_domain = any(domain.regressed for domain in self.domains.values())
        if self.floor.new_broke or self.p_new_worse < ALPHA or regressed_in_a_domain:
            return "regression"
        if self.doubts:
            return "inconclusive"
        if self.p_old_worse < ALPHA:
            return "improvement"
        return "no_measurable_regression"


def read_result(folder: Path) -> Result:
    """Read the three files of a comparison, and work out what they show."""
    manifest = read_manifest(folder)
    pairs = read_pairs(folder)
    samples = [sample for each in manifest["fixtures"] for sample in each["change"] + each["control"]]
    if any(sample["pair"] and sample["pair"] not in pairs for sample in samples):
        raise InputError(
            f"{folder / MANIFEST_FILE} names pairs that {PAIRS_FILE} lacks. Put back the two files that were "
            "written together, or start again in another folder."
        )
    judgements = read_judgements(folder, pairs)
    result = Result(manifest, judgements)
    changes: dict[str, Change] = {}
    for fixture in manifest["fixtures"]:
        for sample in fixture["change"]:
            if sample["pair"] is None:
                continue
            pair, outcome = pairs[sample["pair"]], _outcome(sample, judgements)
            for direction in directions(pair.changes(first=sample["old_side"])):
                change = changes.setdefault(direction, Change(direction))
                change.pairs += 1
                change.new_worse += outcome == "new_worse"
                change.old_worse += outcome == "old_worse"
            if outcome in ("new_worse", "old_worse"):
                result.differences.append(MaterialDifference(fixture, sample, pair, judgements[pair.pair]))
    result.changes = sorted(changes.values(), key=lambda change: (-change.pairs, change.change))
    result.differences.sort(key=lambda difference: difference.worse == "old")
    return result
