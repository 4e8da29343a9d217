"""Unblinding a comparison: its counts, its tests and its verdict."""

from collections import Counter
from collections.abc import Mapping, Sequence

from demur.domain.jsontext import JsonObject
from demur_cli import statistics
from demur_cli.compare.judgements import DEFERRED, EQUIVALENT, PERSON, PROGRAM, Judgement
from demur_cli.compare.manifest import CONTROL, NEW, OLD, Fixture, Manifest, Trial
from demur_cli.formatting import NO_DOMAIN

REGRESSION, INCONCLUSIVE, IMPROVEMENT = "regression", "inconclusive", "improvement"
NO_MEASURABLE_REGRESSION = "no_measurable_regression"

ALPHA = 0.05
SUSPICIOUS = 0.2
FEWEST_FIXTURES = 6
POWER = 0.8

OUTCOMES = ("equivalent", "minor", "deferred", "unjudged", "new_worse", "old_worse")

Standing = Mapping[str, Judgement]


def broke(before: Sequence[bool | None], after: Sequence[bool | None]) -> bool:
    """Passed in every sample before, and failed in most after."""
    return all(before) and 2 * sum(passed is False for passed in after) > len(after)


def outcome(trial: Trial, standing: Standing) -> str:
    if trial.pair is None:
        return EQUIVALENT
    judgement = standing.get(trial.pair)
    if judgement is None:
        return "unjudged"
    if judgement.better in (EQUIVALENT, DEFERRED):
        return judgement.better
    if not judgement.material:
        return "minor"
    return "new_worse" if judgement.better == trial.old_side else "old_worse"


def unblind(manifest: Manifest, standing: Standing) -> JsonObject:
    fixtures = manifest.fixtures
    result = _figures({fixture.name: fixture.change for fixture in fixtures}, standing)
    result["floor"]["masked"] = {fixture.name: fixture.masked for fixture in fixtures if fixture.masked}
    changed = {*result["floor"]["broke"], *result["floor"]["fixed"]}
    result["floor"]["titles"] = {f.name: f.title for f in fixtures if f.name in changed}
    result["domains"] = _domains(fixtures, standing)
    result["control"] = _control(fixtures, standing) if CONTROL in manifest.runs else None
    result["margin"] = None
    if manifest.margin is not None:
        result["margin"] = {"margin": manifest.margin, "met": result["net_interval"][1] < manifest.margin}
    result["doubts"] = _doubts(result)
    differing = result["fixtures_new_worse"] + result["fixtures_old_worse"]
    return {
        "verdict": _verdict(result),
        **result,
        "detectable_lean": statistics.detectable_lean(differing, ALPHA, POWER),
        "judges": _judges(fixtures, standing),
        "differences": _differences(fixtures, standing),
        "runs": manifest.runs,
        "ignored": manifest.ignored,
    }


def _figures(fixtures: dict[str, list[Trial]], standing: Standing) -> JsonObject:
    tallies = [Counter(outcome(trial, standing) for trial in trials) for trials in fixtures.values()]
    # Samples of one fixture share its difficulty, so each fixture is one sign and one cluster.
    clusters = [(tally["new_worse"] - tally["old_worse"], tally.total()) for tally in tallies]
    worse, better = sum(net > 0 for net, _ in clusters), sum(net < 0 for net, _ in clusters)
    pairs = sum(size for _, size in clusters)
    return {
        "fixtures": len(fixtures),
        "pairs": pairs,
        **{name: sum(tally[name] for tally in tallies) for name in OUTCOMES},
        "identical": sum(trial.pair is None for trials in fixtures.values() for trial in trials),
        "fixtures_new_worse": worse,
        "fixtures_old_worse": better,
        "p_value": statistics.sign_test(worse, better),
        "p_new_worse": statistics.one_sided_sign_test(worse, better),
        "p_old_worse": statistics.one_sided_sign_test(better, worse),
        "net_worse": sum(net for net, _ in clusters) / max(pairs, 1),
        "net_interval": list(statistics.net_share_interval(clusters)),
        "floor": _floor(fixtures),
    }


def _floor(fixtures: dict[str, list[Trial]]) -> JsonObject:
    broken, fixed, checked, lost, failing = [], [], 0, 0, 0
    for name, trials in fixtures.items():
        old, new = [trial.old_passed for trial in trials], [trial.other_passed for trial in trials]
        has_checks = [any(passed is not None for passed in arm) for arm in (old, new)]
        checked += all(has_checks)
        lost += has_checks[0] != has_checks[1]
        failing += all(passed is False for passed in (*old, *new))
        if broke(old, new):
            broken.append(name)
        elif broke(new, old):
            fixed.append(name)
    return {
        "new_broke": len(broken),
        "new_fixed": len(fixed),
        "checked": checked,
        "checked_in_one_arm": lost,
        "always_failed": failing,
        "broke": broken,
        "fixed": fixed,
    }


def _domains(fixtures: list[Fixture], standing: Standing) -> dict[str, JsonObject]:
    groups: dict[str, dict[str, list[Trial]]] = {}
    if any(fixture.domain for fixture in fixtures):
        for fixture in fixtures:
            groups.setdefault(fixture.domain or NO_DOMAIN, {})[fixture.name] = fixture.change
    domains = {name: _figures(groups[name], standing) for name in sorted(groups, key=str.casefold)}
    corrected = statistics.holm([domain["p_new_worse"] for domain in domains.values()])
    for domain, p in zip(domains.values(), corrected, strict=True):
        domain["p_new_worse_holm"] = p
        domain["regressed"] = p < ALPHA or domain["floor"]["new_broke"] > 0
    return domains


def _control(fixtures: list[Fixture], standing: Standing) -> JsonObject:
    """The same figures, with the second old run in the place of the new one."""
    return _figures({fixture.name: fixture.control for fixture in fixtures}, standing)


def _doubts(result: JsonObject) -> list[str]:
    """What keeps a comparison with no regression from passing."""
    applies = {
        "unfinished": result["unjudged"] or result["deferred"],
        "too_few_fixtures": result["fixtures"] < FEWEST_FIXTURES,
        "leans_worse": result["p_new_worse"] < SUSPICIOUS,
        "margin_not_met": result["margin"] and not result["margin"]["met"],
    }
    return [doubt for doubt, holds in applies.items() if holds]


def _verdict(result: JsonObject) -> str:
    in_a_domain = any(domain["regressed"] for domain in result["domains"].values())
    if result["floor"]["new_broke"] or result["p_new_worse"] < ALPHA or in_a_domain:
        return REGRESSION
    if result["doubts"]:
        return INCONCLUSIVE
    return IMPROVEMENT if result["p_old_worse"] < ALPHA else NO_MEASURABLE_REGRESSION


def _judges(fixtures: list[Fixture], standing: Standing) -> JsonObject:
    given = [
        standing[t.pair] for f in fixtures for t in f.change if t.pair is not None and t.pair in standing
    ]
    by = Counter(judgement.by for judgement in given)
    return {
        PERSON: by[PERSON],
        PROGRAM: by[PROGRAM],
        "unstated": len(given) - by[PERSON] - by[PROGRAM],
        "programs": sorted({j.judge for j in given if j.by == PROGRAM and j.judge}),
        "position_bias": sum(judgement.position_bias for judgement in given),
    }


def _differences(fixtures: list[Fixture], standing: Standing) -> list[JsonObject]:
    """Each material difference, those against the new arm first."""
    return [
        {
            "fixture": fixture.name,
            "title": fixture.title,
            "sample": trial.sample,
            "domain": fixture.domain,
            "worse": arm,
            "note": standing[trial.pair].note,
            "by": standing[trial.pair].by,
            "pair": trial.pair,
            "old_side": trial.old_side,
        }
        for arm in (NEW, OLD)
        for fixture in fixtures
        for trial in fixture.change
        if trial.pair is not None and outcome(trial, standing) == f"{arm}_worse"
    ]
