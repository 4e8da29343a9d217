"""The audit of a case file, and of any runs of it."""

from collections.abc import Iterable, Sequence

from demur.domain.case import Case
from demur.domain.jsontext import JsonObject
from demur.files.run_file import Generation
from demur.replay.results import fixtures_of
from demur_cli.audit import weak_checks
from demur_cli.audit.cheats import run_cheats
from demur_cli.audit.contradictions import contradictions
from demur_cli.audit.findings import UNSOUND, Finding
from demur_cli.audit.runs import JudgedRun, run_findings
from demur_cli.audit.shapes import coverage, uncovered


def audit(cases: Sequence[Case], runs: Iterable[tuple[str, Sequence[Generation]]] = ()) -> JsonObject:
    """Each feature is audited by itself: one's pins do not protect another."""
    by_feature: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        by_feature.setdefault((case.feature, case.kind), []).append(case)

    features: list[JsonObject] = []
    findings: list[tuple[str | None, Finding]] = []
    for (name, kind), own in by_feature.items():
        fixtures = fixtures_of(own)
        cheats, found = run_cheats(fixtures)
        shapes = coverage(fixtures)
        found += weak_checks.passed_as_recorded(own)
        found += (finding for fixture in fixtures for finding in contradictions(fixture))
        found += (finding for case in own for finding in weak_checks.weak_text_checks(case))
        found += weak_checks.one_input_dominates(fixtures)
        found += uncovered(shapes, name)
        findings += ((name, finding) for finding in found)
        counts = {"cases": len(own), "inputs": len(fixtures), "pins": sum(case.is_pin for case in own)}
        features.append({"feature": name, "kind": kind, **counts, "cheats": cheats, "shapes": shapes})

    judged = [JudgedRun(name, generations, fixtures_of(cases)) for name, generations in runs]
    findings += ((None, finding) for finding in run_findings(cases, judged))
    findings.sort(key=lambda pair: pair[1].severity != UNSOUND)
    return {
        "sound": all(finding.severity != UNSOUND for _, finding in findings),
        "cases": len(cases),
        "findings": [{**finding.to_json(), "feature": name} for name, finding in findings],
        "features": features,
        "runs": [run.to_json() for run in judged],
    }
