"""Running every part of the audit on a case file, and on any runs of it, and describing the result."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypedDict

from demur.domain.case import Case
from demur.domain.kinds import Kind
from demur.domain.payloads import FeatureInfo
from demur.files.run_file import Generation
from demur.replay.results import PASSED, group_by_input
from demur_cli.audit import bad_checks, cheats, coverage, saved_runs
from demur_cli.audit.findings import Finding
from demur_cli.checking.guards import find_unsound_inputs
from demur_cli.document import Block, Entry, Heading, Paragraph, Table, section
from demur_cli.formatting import count, join_names

_MAX_CASES_LISTED = 10


class FeatureAudit(TypedDict):
    """The figures for one feature's cases."""

    feature: str
    cases: int
    inputs: int
    pins: int
    cheats: dict[str, int]  # how many cases each one passes
    shapes: dict[str, int]  # how many cases have each one


class RunScore(TypedDict):
    """How one run file does on the cases whose input it holds."""

    run: str
    passed: int
    cases: int


class AuditResult(TypedDict):
    """All that an audit found, as `--json` prints it. The unsound findings come first."""

    sound: bool
    cases: int
    findings: list[Finding]
    features: list[FeatureAudit]
    runs: list[RunScore]


def audit(
    cases: Sequence[Case],
    runs: Iterable[tuple[str, Sequence[Generation]]] = (),
    stored: Mapping[str, FeatureInfo] | None = None,
) -> AuditResult:
    """Audit the cases, and the runs, each of which is given with the name of its file.

    Each feature is audited by itself, because one feature's pins do not protect another. `stored` has the
    features that a store knows, by name.
    """
    by_feature: dict[tuple[str, Kind], list[Case]] = defaultdict(list)
    for case in cases:
        by_feature[case.feature, case.kind].append(case)
    result = AuditResult(sound=True, cases=len(cases), findings=[], features=[], runs=[])
    for (name, _), of_feature in by_feature.items():
        figures, findings = _audit_feature(name, of_feature, (stored or {}).get(name))
        result["features"].append(figures)
        result["findings"] += [{**finding, "feature": name} for finding in findings]

    evaluated = [saved_runs.evaluate_run(name, generations, cases) for name, generations in runs]
    for run in evaluated:
        passed = sum(each.outcome == PASSED for each in run.results)
        result["runs"].append({"run": run.name, "passed": passed, "cases": len(run.results)})
    result["findings"] += saved_runs.find_problems(evaluated)
    result["findings"].sort(key=lambda finding: finding["severity"] != "unsound")
    result["sound"] = all(finding["severity"] != "unsound" for finding in result["findings"])
    return result


def _audit_feature(
    name: str, cases: list[Case], stored: FeatureInfo | None
) -> tuple[FeatureAudit, list[Finding]]:
    fixtures = group_by_input(cases)
    scores, findings = cheats.run_cheats(fixtures)
    findings += find_unsound_inputs(fixtures)
    findings += bad_checks.find_weak_cases(cases)
    for fixture in fixtures:
        findings += bad_checks.find_contradictions(fixture)
    findings += bad_checks.find_dominant_input(fixtures)
    findings += bad_checks.find_outdated_cases(cases, stored)
    shapes = coverage.covered_shapes(fixtures)
    findings += coverage.find_missing_shapes(shapes, name)
    pins = sum(case.is_pin for case in cases)
    figures = FeatureAudit(
        feature=name, cases=len(cases), inputs=len(fixtures), pins=pins, cheats=scores, shapes=shapes
    )
    return figures, findings


def describe(result: AuditResult) -> Iterator[Block]:
    """Give each feature's figures, the runs' scores, the findings, and a closing line."""
    for feature in result["features"]:
        size = f"{count(feature['cases'], 'case')} on {count(feature['inputs'], 'input')}"
        yield Heading(f"{feature['feature'] or 'Cases'}: {size}, {count(feature['pins'], 'pin')}", level=1)
        yield Table(["cheat", "cases passed"], list(feature["cheats"].items()))
        yield Table(["shape", "cases"], list(feature["shapes"].items()))
    yield Table(
        ["run", "passed", "of"], [(run["run"], run["passed"], run["cases"]) for run in result["runs"]]
    )

    entries: dict[str, list[Entry]] = defaultdict(list)
    for finding in result["findings"]:
        message = finding["message"]
        if len(result["features"]) > 1 and finding.get("feature"):
            message = f"{finding['feature']}: {message}"
        facts = [("cases", join_names(finding["cases"], _MAX_CASES_LISTED)), ("fix", finding["fix"])]
        entries[finding["severity"]].append(Entry(message, [fact for fact in facts if fact[1]]))
    yield from section("Unsound", *entries["unsound"])
    yield from section("Warnings", *entries["warning"])
    unsound = count(len(entries["unsound"]), "unsound finding")
    yield Paragraph(f"{unsound}, and {count(len(entries['warning']), 'warning')}.", tone="strong")
