"""Working out a comparison's counts, tests and verdict from its manifest and its judgements."""

from collections import Counter
from collections.abc import Mapping

from demur_cli import statistics
from demur_cli.compare.floor import count_floor
from demur_cli.compare.judgements import PERSON, PROGRAM, Judgements
from demur_cli.compare.manifest import AnsweredPair, ComparedFixture, ComparedSample, Manifest
from demur_cli.compare.result import (
    AnsweredFigures,
    AnsweredFixture,
    ComparisonFigures,
    ComparisonVerdict,
    DomainFigures,
    Doubt,
    GroupFigures,
    JudgeCounts,
    Margin,
    OverallFloor,
    PairFigures,
    PairOutcome,
)
from demur_cli.formatting import NO_DOMAIN

ALPHA = 0.05  # A lean with a one-sided p-value below this is a regression or an improvement.
DOUBTFUL_P = 0.2  # A lean against the new arm with one below this is too uneven to pass.
MIN_FIXTURES = 6
POWER = 0.8  # the chance with which the test notices the "detectable" lean

SamplesByFixture = Mapping[str, list[ComparedSample]]


def compute_figures(manifest: Manifest, judgements: Judgements) -> ComparisonFigures:
    """Count and test the judgements overall, in each domain and in the control, and reach the verdict."""
    fixtures = manifest.fixtures
    overall = _pair_figures({fixture.name: fixture.change for fixture in fixtures}, judgements)
    floor = _overall_floor(fixtures)
    domains = _domain_figures(fixtures, judgements)

    control = None
    if "control" in manifest.runs:
        control = _group_figures({fixture.name: fixture.control for fixture in fixtures}, judgements)

    margin: Margin | None = None
    if manifest.margin is not None:
        _, highest_net_share = overall["net_interval"]
        margin = {"margin": manifest.margin, "met": highest_net_share < manifest.margin}

    doubts = _doubts(overall, margin)
    differing = overall["fixtures_new_worse"] + overall["fixtures_old_worse"]
    return {
        "verdict": _verdict(overall, floor, domains, doubts),
        **overall,
        "floor": floor,
        "domains": domains,
        "control": control,
        "margin": margin,
        "doubts": doubts,
        "detectable_lean": statistics.detectable_lean(differing, ALPHA, POWER),
        "judges": _count_judges(fixtures, judgements),
        "runs": manifest.runs,
        "ignored": manifest.ignored,
        "answered": _answered_figures(manifest.answered),
    }


def pair_outcome(sample: ComparedSample, judgements: Judgements) -> PairOutcome:
    """Say what became of one sample's pair, in terms of the arms rather than the sides."""
    if sample.pair is None:
        return "equivalent"
    judgement = judgements.get(sample.pair)
    if judgement is None:
        return "unjudged"
    if judgement.better == "equivalent" or judgement.better == "deferred":
        return judgement.better
    if not judgement.material:
        return "minor"
    if judgement.better == sample.old_side:
        return "new_worse"
    return "old_worse"


def _pair_figures(fixtures: SamplesByFixture, judgements: Judgements) -> PairFigures:
    """Count the outcomes of some fixtures' pairs, and test which way they lean.

    The samples of a fixture share its difficulty, so they are not independent. Each fixture is therefore one
    sign in the test, and one cluster in the interval.
    """
    totals: Counter[PairOutcome] = Counter()
    clusters = []
    identical = fixtures_new_worse = fixtures_old_worse = 0
    for samples in fixtures.values():
        outcomes = [pair_outcome(sample, judgements) for sample in samples]
        totals.update(outcomes)
        identical += sum(sample.pair is None for sample in samples)
        net_worse = outcomes.count("new_worse") - outcomes.count("old_worse")
        clusters.append((net_worse, len(samples)))
        if net_worse > 0:
            fixtures_new_worse += 1
        elif net_worse < 0:
            fixtures_old_worse += 1
    return {
        "fixtures": len(fixtures),
        "pairs": totals.total(),
        "equivalent": totals["equivalent"],
        "minor": totals["minor"],
        "deferred": totals["deferred"],
        "unjudged": totals["unjudged"],
        "new_worse": totals["new_worse"],
        "old_worse": totals["old_worse"],
        "identical": identical,
        "fixtures_new_worse": fixtures_new_worse,
        "fixtures_old_worse": fixtures_old_worse,
        "p_value": statistics.sign_test(fixtures_new_worse, fixtures_old_worse),
        "p_new_worse": statistics.one_sided_sign_test(fixtures_new_worse, fixtures_old_worse),
        "p_old_worse": statistics.one_sided_sign_test(fixtures_old_worse, fixtures_new_worse),
        "net_worse": (totals["new_worse"] - totals["old_worse"]) / max(totals.total(), 1),
        "net_interval": list(statistics.net_share_interval(clusters)),
    }


def _group_figures(fixtures: SamplesByFixture, judgements: Judgements) -> GroupFigures:
    return {**_pair_figures(fixtures, judgements), "floor": count_floor(fixtures)}


def _overall_floor(fixtures: list[ComparedFixture]) -> OverallFloor:
    floor = count_floor({fixture.name: fixture.change for fixture in fixtures})
    changed = {*floor["broke"], *floor["fixed"]}
    masked = {}
    titles = {}
    for fixture in fixtures:
        if fixture.masked:
            masked[fixture.name] = fixture.masked
        if fixture.name in changed:
            titles[fixture.name] = fixture.title
    return {**floor, "masked": masked, "titles": titles}


def _domain_figures(fixtures: list[ComparedFixture], judgements: Judgements) -> dict[str, DomainFigures]:
    """Test each domain by itself. The result is empty if no fixture has a domain."""
    if not any(fixture.domain for fixture in fixtures):
        return {}
    fixtures_by_domain: dict[str, dict[str, list[ComparedSample]]] = {}
    for fixture in fixtures:
        fixtures_by_domain.setdefault(fixture.domain or NO_DOMAIN, {})[fixture.name] = fixture.change

    names = sorted(fixtures_by_domain, key=str.casefold)
    groups = [_group_figures(fixtures_by_domain[name], judgements) for name in names]
    corrected = statistics.holm([group["p_new_worse"] for group in groups])
    domains: dict[str, DomainFigures] = {}
    for name, group, p in zip(names, groups, corrected, strict=True):
        regressed = p < ALPHA or group["floor"]["new_broke"] > 0
        domains[name] = {**group, "p_new_worse_holm": p, "regressed": regressed}
    return domains


def _answered_figures(pairs: list[AnsweredPair]) -> AnsweredFigures | None:
    if not pairs:
        return None
    listed: list[AnsweredFixture] = []
    for pair in sorted(pairs, key=lambda pair: pair.outcome):
        if pair.outcome != "kept":
            listed.append(
                {
                    "fixture": pair.fixture,
                    "title": pair.title,
                    "domain": pair.domain,
                    "outcome": pair.outcome,
                    "changes": pair.changes,
                }
            )
    outcomes = Counter(pair.outcome for pair in pairs)
    return {
        "pairs": len(pairs),
        "fixed": outcomes["fixed"],
        "still_wrong": outcomes["still_wrong"],
        "kept": outcomes["kept"],
        "broke": outcomes["broke"],
        "fixtures": listed,
    }


def _doubts(overall: PairFigures, margin: Margin | None) -> list[Doubt]:
    """List what would keep the comparison from passing, even without a regression."""
    doubts: list[Doubt] = []
    if overall["unjudged"] or overall["deferred"]:
        doubts.append("unfinished")
    if overall["fixtures"] < MIN_FIXTURES:
        doubts.append("too_few_fixtures")
    if overall["p_new_worse"] < DOUBTFUL_P:
        doubts.append("leans_worse")
    if margin is not None and not margin["met"]:
        doubts.append("margin_not_met")
    return doubts


def _verdict(
    overall: PairFigures, floor: OverallFloor, domains: dict[str, DomainFigures], doubts: list[Doubt]
) -> ComparisonVerdict:
    regressed_in_a_domain = any(domain["regressed"] for domain in domains.values())
    if floor["new_broke"] or overall["p_new_worse"] < ALPHA or regressed_in_a_domain:
        return "regression"
    if doubts:
        return "inconclusive"
    if overall["p_old_worse"] < ALPHA:
        return "improvement"
    return "no_measurable_regression"


def _count_judges(fixtures: list[ComparedFixture], judgements: Judgements) -> JudgeCounts:
    counts: JudgeCounts = {"person": 0, "program": 0, "unstated": 0, "programs": [], "position_bias": 0}
    programs = set()
    for fixture in fixtures:
        for sample in fixture.change:
            if sample.pair is None or sample.pair not in judgements:
                continue
            judgement = judgements[sample.pair]
            if judgement.by == PERSON:
                counts["person"] += 1
            elif judgement.by == PROGRAM:
                counts["program"] += 1
                if judgement.judge:
                    programs.add(judgement.judge)
            else:
                counts["unstated"] += 1
            if judgement.position_bias:
                counts["position_bias"] += 1
    counts["programs"] = sorted(programs)
    return counts
