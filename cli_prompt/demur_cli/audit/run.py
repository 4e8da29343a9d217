"""Running every part of the audit on a case file, and on any runs of it, and describing the result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from demur.domain.case import Case
from demur.domain.checks import condition_of
from demur.domain.errors import and_more
from demur.domain.fields import PROSE
from demur.domain.jsontext import quote
from demur.domain.kinds import Kind
from demur.domain.payloads import FeatureInfo
from demur.files.run_file import Generation
from demur.replay.results import group_by_input
from demur_cli.audit import bad_checks, cheats, coverage, saved_runs
from demur_cli.audit.findings import AuditResult, FeatureAudit, Finding, ReportedFinding, Score
from demur_cli.checking.guards import find_unsound_inputs
from demur_cli.document import Block, Entry, Heading, Paragraph, Table, section
from demur_cli.formatting import PROSE_FLOOR, count, join_names
from demur_cli.shapes import SHAPES

_MAX_CASES_LISTED = 10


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
        findings += bad_checks.find_outdated_cases(feature_cases, (stored or {}).get(name))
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
    cheat_scores, findings = cheats.run_cheats(fixtures)
    findings += find_unsound_inputs(fixtures)
    findings += bad_checks.find_weak_cases(cases)
    for fixture in fixtures:
        findings += bad_checks.find_contradictions(fixture)
    findings += bad_checks.find_dominant_input(fixtures)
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
    checked = [condition_of(check, case.spec).field for check in case.checks]
    return PROSE in case.spec.values or any(field.form == "text" for field in checked)


def describe(result: AuditResult) -> Iterator[Block]:
    """Give each feature's figures, the runs' scores, the findings, and a closing line."""
    for feature in result["features"]:
        yield from _describe_feature(feature)
    yield Table(["run", "passes"], [[run["run"], _score_cell(run)] for run in result["runs"]])

    entries: dict[str, list[Entry]] = {"unsound": [], "warning": []}
    for finding in result["findings"]:
        entries[finding["severity"]].append(_entry(finding, with_feature=len(result["features"]) > 1))
    yield from section("Unsound", *entries["unsound"])
    yield from section("Warnings", *entries["warning"])
    lead = "Nothing unsound"
    if entries["unsound"]:
        lead = f"Unsound: {count(len(entries['unsound']), 'finding')}"
    yield Paragraph(f"{lead}, and {count(len(entries['warning']), 'warning')}.", tone="strong")


def _describe_feature(feature: FeatureAudit) -> Iterator[Block]:
    size = f"{count(feature['cases'], 'case')} on {count(feature['inputs'], 'input')}"
    yield Heading(f"{feature['feature'] or 'Cases'}: {size}, {count(feature['pins'], 'pin')}", level=1)
    yield Table(["cheat", "passes"], [[cheat["cheat"], _score_cell(cheat)] for cheat in feature["cheats"]])
    rows = []
    for shape, found in feature["shapes"].items():
        numbers = {"detected": len(found["detected"]), "pinned": len(found["pinned"])}
        cell = ", ".join(f"{number:,} {how}" for how, number in numbers.items() if number)
        if found["possible"]:
            rows.append([shape, cell or f"none ({SHAPES[shape]})"])
    yield Table(["shape", "cases"], rows, text_columns=2)
    if feature["checks_prose"]:
        yield PROSE_FLOOR


def _score_cell(score: Score) -> str:
    return f"{score['passed']:,}/{score['cases']:,}"


def _entry(finding: ReportedFinding, *, with_feature: bool) -> Entry:
    message = finding["message"]
    if with_feature and finding["feature"]:
        message = f"{finding['feature']}: {message}"
    facts = []
    failures = finding.get("failures", [])
    for each in failures[:_MAX_CASES_LISTED]:
        name = f"{each['case']} {quote(each['title'])}"
        facts.append(("case", f"{name}: expected {each['expected']}, got {each['got']}"))
    if len(failures) > _MAX_CASES_LISTED:
        facts.append(("", f"{and_more(len(failures) - _MAX_CASES_LISTED)}, which --json lists"))
    if finding["cases"] and not failures:
        facts.append(("cases", join_names(finding["cases"], _MAX_CASES_LISTED)))
    return Entry(message, [*facts, ("fix", finding["fix"])])
