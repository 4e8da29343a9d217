"""Working out a comparison's counts, tests and verdict. Only here do the judgements meet the manifest."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from demur.domain.errors import InputError
from demur_cli import statistics
from demur_cli.compare import result, wording
from demur_cli.compare.differences import describe_changes, directions, readable
from demur_cli.compare.judgements import (
    OTHER_SIDE,
    PAIRS_FILE,
    PERSON,
    PROGRAM,
    Judgements,
    Pair,
    read_judgements,
    read_pairs,
)
from demur_cli.compare.manifest import (
    MANIFEST_FILE,
    AnsweredPair,
    ComparedFixture,
    ComparedSample,
    Manifest,
    has_broken,
    read_manifest,
)
from demur_cli.compare.result import ALPHA, DOUBTFUL_P, MIN_FIXTURES, POWER, PairFigures, PairOutcome
from demur_cli.formatting import NO_DOMAIN

SamplesByFixture = Mapping[str, list[ComparedSample]]


def read_result(folder: Path) -> result.ComparisonResult:
    """Read the three files of a comparison, and work out what they show."""
    manifest = read_manifest(folder)
    pairs = read_pairs(folder)
    pairs_by_id = {pair.pair: pair for pair in pairs}
    named = {sample.pair for fixture in manifest.fixtures for sample in fixture.change + fixture.control}
    if not named <= {None, *pairs_by_id}:
        raise InputError(
            f"{folder / MANIFEST_FILE} names pairs that {PAIRS_FILE} lacks. Put back the two files that were "
            "written together, or start again in another folder."
        )
    judgements = read_judgements(folder, pairs)
    figures = compute_figures(manifest, judgements)
    changes, differences = _unblinded(manifest, pairs_by_id, judgements)
    return {
        "claim": wording.claim(figures),
        "limits": list(wording.limits(figures)),
        **figures,
        "changes": changes,
        "differences": differences,
    }


def compute_figures(manifest: Manifest, judgements: Judgements) -> result.ComparisonFigures:
    """Count and test the judgements overall, in each domain and in the control, and reach the verdict."""
    fixtures = manifest.fixtures
    overall = _pair_figures({fixture.name: fixture.change for fixture in fixtures}, judgements)
    floor = _overall_floor(fixtures)
    domains = _domain_figures(fixtures, judgements)

    control = None
    if "control" in manifest.runs:
        control = _group_figures({fixture.name: fixture.control for fixture in fixtures}, judgements)

    margin: result.Margin | None = None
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


def _pair_outcome(sample: ComparedSample, judgements: Judgements) -> PairOutcome:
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
    sign in the test, and one cluster in the interval. The interval allows for all the open pairs going either
    way, so that later judgements can only narrow it.
    """
    totals: Counter[PairOutcome] = Counter()
    best_case = []
    worst_case = []
    identical = fixtures_new_worse = fixtures_old_worse = 0
    for samples in fixtures.values():
        outcomes = [_pair_outcome(sample, judgements) for sample in samples]
        totals.update(outcomes)
        identical += sum(sample.pair is None for sample in samples)
        net_worse = outcomes.count("new_worse") - outcomes.count("old_worse")
        still_open = outcomes.count("unjudged") + outcomes.count("deferred")
        best_case.append((net_worse - still_open, len(samples)))
        worst_case.append((net_worse + still_open, len(samples)))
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
        "net_interval": [
            statistics.net_share_interval(best_case).low,
            statistics.net_share_interval(worst_case).high,
        ],
    }


def _group_figures(fixtures: SamplesByFixture, judgements: Judgements) -> result.GroupFigures:
    return {**_pair_figures(fixtures, judgements), "floor": _floor(fixtures)}


def _floor(fixtures: SamplesByFixture) -> result.Floor:
    """Find the fixtures that the other arm broke or fixed. No amount of noise excuses one that broke."""
    broken = []
    fixed = []
    checked = checked_in_one_arm = always_failed = 0
    for name, samples in fixtures.items():
        old = [sample.old_passed for sample in samples]
        other = [sample.other_passed for sample in samples]
        has_checks = [set(arm) != {None} for arm in (old, other)]
        if all(has_checks):
            checked += 1
        elif any(has_checks):
            checked_in_one_arm += 1
        if set(old + other) == {False}:
            always_failed += 1
        if has_broken(old, other):
            broken.append(name)
        elif has_broken(other, old):
            fixed.append(name)
    return {
        "new_broke": len(broken),
        "new_fixed": len(fixed),
        "checked": checked,
        "checked_in_one_arm": checked_in_one_arm,
        "always_failed": always_failed,
        "broke": broken,
        "fixed": fixed,
    }


def _overall_floor(fixtures: list[ComparedFixture]) -> result.OverallFloor:
    floor = _floor({fixture.name: fixture.change for fixture in fixtures})
    changed = {*floor["broke"], *floor["fixed"]}
    return {
        **floor,
        "masked": {fixture.name: fixture.masked for fixture in fixtures if fixture.masked},
        "titles": {fixture.name: fixture.title for fixture in fixtures if fixture.name in changed},
    }


def _domain_figures(
    fixtures: list[ComparedFixture], judgements: Judgements
) -> dict[str, result.DomainFigures]:
    """Test each domain by itself. The result is empty if no fixture has a domain."""
    if not any(fixture.domain for fixture in fixtures):
        return {}
    fixtures_by_domain: dict[str, dict[str, list[ComparedSample]]] = {}
    for fixture in fixtures:
        fixtures_by_domain.setdefault(fixture.domain or NO_DOMAIN, {})[fixture.name] = fixture.change

    names = sorted(fixtures_by_domain, key=str.casefold)
    groups = [_group_figures(fixtures_by_domain[name], judgements) for name in names]
    corrected = statistics.holm([group["p_new_worse"] for group in groups])
    domains: dict[str, result.DomainFigures] = {}
    for name, group, p in zip(names, groups, corrected, strict=True):
        regressed = p < ALPHA or group["floor"]["new_broke"] > 0
        domains[name] = {**group, "p_new_worse_holm": p, "regressed": regressed}
    return domains


def _answered_figures(pairs: list[AnsweredPair]) -> result.AnsweredFigures | None:
    if not pairs:
        return None
    listed = [asdict(pair) for pair in sorted(pairs, key=lambda pair: pair.outcome) if pair.outcome != "kept"]
    outcomes = Counter(pair.outcome for pair in pairs)
    return {
        "pairs": len(pairs),
        "fixed": outcomes["fixed"],
        "still_wrong": outcomes["still_wrong"],
        "kept": outcomes["kept"],
        "broke": outcomes["broke"],
        "fixtures": listed,
    }


def _doubts(overall: PairFigures, margin: result.Margin | None) -> list[result.Doubt]:
    """List what would keep the comparison from passing, even without a regression."""
    doubts: list[result.Doubt] = []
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
    overall: PairFigures,
    floor: result.OverallFloor,
    domains: dict[str, result.DomainFigures],
    doubts: list[result.Doubt],
) -> result.ComparisonVerdict:
    regressed_in_a_domain = any(domain["regressed"] for domain in domains.values())
    if floor["new_broke"] or overall["p_new_worse"] < ALPHA or regressed_in_a_domain:
        return "regression"
    if doubts:
        return "inconclusive"
    if overall["p_old_worse"] < ALPHA:
        return "improvement"
    return "no_measurable_regression"


def _count_judges(fixtures: list[ComparedFixture], judgements: Judgements) -> result.JudgeCounts:
    pair_ids = [sample.pair for fixture in fixtures for sample in fixture.change if sample.pair]
    made = [judgements[pair_id] for pair_id in pair_ids if pair_id in judgements]
    by = Counter(judgement.by for judgement in made)
    return {
        "person": by[PERSON],
        "program": by[PROGRAM],
        "unstated": len(made) - by[PERSON] - by[PROGRAM],
        "programs": sorted({each.judge for each in made if each.judge and each.by == PROGRAM}),
        "position_bias": sum(judgement.position_bias for judgement in made),
    }


def _unblinded(
    manifest: Manifest, pairs_by_id: dict[str, Pair], judgements: Judgements
) -> tuple[list[result.ChangeCount], list[result.MaterialDifference]]:
    """Count the pairs with each sort of change, and list those that differ materially."""
    outcomes_by_direction: dict[str, Counter[PairOutcome]] = defaultdict(Counter)
    differences: list[result.MaterialDifference] = []
    for fixture in manifest.fixtures:
        for sample in fixture.change:
            if sample.pair is None or sample.old_side is None:
                continue
            pair = pairs_by_id[sample.pair]
            old, new = pair.output(sample.old_side), pair.output(OTHER_SIDE[sample.old_side])
            outcome = _pair_outcome(sample, judgements)
            changes = pair.changes(old, new)
            for direction in directions(changes):
                outcomes_by_direction[direction][outcome] += 1
            if outcome not in ("new_worse", "old_worse"):
                continue
            differences.append(
                {
                    "fixture": fixture.name,
                    "title": fixture.title,
                    "sample": sample.sample,
                    "domain": fixture.domain,
                    "worse": "new" if outcome == "new_worse" else "old",
                    "note": judgements[pair.pair].note,
                    "by": judgements[pair.pair].by,
                    "pair": pair.pair,
                    "old_side": sample.old_side,
                    "input": readable(pair.input),
                    "old": old,
                    "new": new,
                    "changes": describe_changes(pair.input, changes),
                }
            )

    counts: list[result.ChangeCount] = [
        {
            "change": name,
            "pairs": each.total(),
            "new_worse": each["new_worse"],
            "old_worse": each["old_worse"],
        }
        for name, each in outcomes_by_direction.items()
    ]
    counts.sort(key=lambda count: (-count["pairs"], count["change"]))
    differences.sort(key=lambda difference: difference["worse"] == "old")
    return counts, differences
