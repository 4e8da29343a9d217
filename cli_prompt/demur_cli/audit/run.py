"""Running every part of the audit on a case file, and on any runs of it."""

from collections.abc import Iterable, Mapping, Sequence

from demur.domain.case import Case
from demur.domain.checks import checked_item
from demur.domain.kinds import Kind
from demur.domain.payloads import FeatureInfo
from demur.files.run_file import Generation
from demur.replay.results import group_by_input
from demur_cli.audit import (
    cheats,
    constant_fields,
    contradictions,
    coverage,
    outdated,
    saved_runs,
    weak_checks,
)
from demur_cli.audit.findings import Finding
from demur_cli.audit.result import AuditResult, FeatureAudit, ReportedFinding


def audit(
    cases: Sequence[Case],
    runs: Iterable[tuple[str, Sequence[Generation]]] = (),
    stored: Mapping[str, FeatureInfo] | None = None,
) -> AuditResult:
    """Audit the cases, and the runs, each of which is given with the name of its file.

    Each feature is audited by itself, because one feature's pins do not protect another. `stored` has the
    features that a store knows, by name.
    """
    cases_by_feature: dict[tuple[str, Kind], list[Case]] = {}
    for case in cases:
        cases_by_feature.setdefault((case.feature, case.kind), []).append(case)

    features = []
    reported: list[ReportedFinding] = []
    for (name, kind), feature_cases in cases_by_feature.items():
        feature, findings = _audit_feature(name, kind, feature_cases)
        findings += outdated.find_outdated_cases(feature_cases, (stored or {}).get(name))
        features.append(feature)
        for finding in findings:
            reported.append(finding.to_json(name))

    evaluated_runs = [saved_runs.evaluate_run(name, generations, cases) for name, generations in runs]
    for finding in saved_runs.find_problems(cases, evaluated_runs):
        reported.append(finding.to_json(None))

    reported.sort(key=lambda finding: finding["severity"] != "unsound")
    return {
        "sound": all(finding["severity"] != "unsound" for finding in reported),
        "cases": len(cases),
        "findings": reported,
        "features": features,
        "runs": [run.score() for run in evaluated_runs],
    }


def _audit_feature(name: str, kind: Kind, cases: list[Case]) -> tuple[FeatureAudit, list[Finding]]:
    """Return the figures and the findings for one feature's cases."""
    fixtures = group_by_input(cases)
    cheat_scores, findings = cheats.run_cheats(kind, fixtures)
    if kind == "fields":
        findings += constant_fields.find_unguarded_fields(cases)
    findings += weak_checks.find_passed_as_recorded(cases)
    findings += weak_checks.find_open_bounds(cases)
    findings += weak_checks.find_weak_word_checks(cases)
    for fixture in fixtures:
        findings += contradictions.find_contradictions(fixture)
    for case in cases:
        findings += weak_checks.find_weak_prose_checks(case)
    findings += weak_checks.find_dominant_input(fixtures)
    shapes = coverage.covered_shapes(fixtures)
    findings += coverage.find_missing_shapes(shapes, name)

    feature: FeatureAudit = {
        "feature": name,
        "kind": kind,
        "cases": len(cases),
        "inputs": len(fixtures),
        "pins": sum(case.is_pin for case in cases),
        "cheats": cheat_scores,
        "shapes": shapes,
        "checks_prose": any(map(_checks_prose, cases)),
    }
    return feature, findings


def _checks_prose(case: Case) -> bool:
    return case.kind == "text" or any(checked_item(check) is None for check in case.checks)
