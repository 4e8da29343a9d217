"""Running every part of the audit on a case file, and on any runs of it, and describing the result."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypedDict

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.domain.payloads import FeatureInfo
from demur.files.run_file import Generation, fixture_id
from demur.replay.results import FAILED, PASSED, CaseResult, group_by, group_by_input
from demur_cli.audit import bad_checks, cheats, coverage
from demur_cli.checking.guards import Finding, find_unsound_inputs, finding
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


class _Run(NamedTuple):
    """A run file's outputs, evaluated against today's cases."""

    name: str
    outputs: dict[str, list[Json]]  # by the fixture's id
    results: list[CaseResult]
    disputed: list[Case]  # where its own `passed` is not what the checks give


def audit(
    cases: Sequence[Case],
    runs: Iterable[tuple[str, Sequence[Generation]]] = (),
    stored: Mapping[str, FeatureInfo] | None = None,
) -> AuditResult:
    """Audit the cases, and the runs, each of which is given with the name of its file.

    Each feature is audited by itself, because one feature's pins do not protect another. `stored` has the
    features that a store knows, by name.
    """
    by_feature = group_by(cases, lambda case: (case.feature, case.spec.kind))
    result = AuditResult(sound=True, cases=len(cases), findings=[], features=[], runs=[])
    for (name, _), of_feature in by_feature.items():
        figures, findings = _audit_feature(name, of_feature, (stored or {}).get(name))
        result["features"].append(figures)
        result["findings"] += [{**finding, "feature": name} for finding in findings]

    evaluated = [_evaluate_run(name, generations, cases) for name, generations in runs]
    for run in evaluated:
        passed = sum(each.outcome == PASSED for each in run.results)
        result["runs"].append({"run": run.name, "passed": passed, "cases": len(run.results)})
    result["findings"] += _find_problems(evaluated)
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


def _evaluate_run(name: str, generations: Sequence[Generation], cases: Sequence[Case]) -> _Run:
    """Match a run's generations to the cases by their input, and run the checks on them."""
    by_input = group_by(generations, lambda generation: _input_key(generation.input))
    run = _Run(name, outputs={}, results=[], disputed=[])
    for fixture in group_by_input(cases):
        for generation in by_input.get(_input_key(fixture.input), ()):
            fixture.add(_parsed_if_json(generation.output))
            if generation.passed is None or generation.cases is not None:  # only Demur writes `cases`
                continue
            # A harness may write a line for each case, under the case's id, or one for the whole input.
            named = [result for result in fixture.results if result.case.id == generation.fixture]
            covered = named or fixture.results
            if generation.passed != all(result.outcomes[-1] == PASSED for result in covered):
                run.disputed.extend(result.case for result in covered)
        run.outputs[fixture.id] = fixture.outputs
        run.results.extend(fixture.results)
    if not run.results:
        raise InputError(f"{name} has no generation for any input here. Write one with `demur check --save`.")
    return run


def _find_problems(runs: Sequence[_Run]) -> Iterator[Finding]:
    """Yield the warnings that the runs give rise to. Most need at least two runs."""
    for run in runs:
        if run.disputed:
            message = f"The `passed` in {run.name} is not what the checks give."
            fix = "Read one of those outputs. The harness that wrote the run may have a bug, or other checks."
            yield finding("warning", "evaluator_differs", message, fix, run.disputed)

    if len(runs) > 1 and all(run.outputs == runs[0].outputs for run in runs):
        message = "The runs hold the very same outputs, so they are one opinion."
        fix = "If they are meant to be different models or prompts, look for a cache or an ignored setting."
        yield finding("warning", "identical_runs", message, fix)

    by_suspect: dict[str, list[Case]] = defaultdict(list)
    all_results = (result for run in runs for result in run.results)
    for results in group_by(all_results, lambda result: result.case.id).values():
        ways = {sample.failed_checks for result in results for sample in result.samples}
        if len(results) > 1 and len(ways) == 1 and results[0].outcome != PASSED:
            by_suspect["case" if results[0].outcome == FAILED else "harness"].append(results[0].case)
    for suspect, cases in sorted(by_suspect.items()):
        message = f"Every run fails {count(len(cases), 'case')} in the same way."
        fix = f"Suspect the {suspect} before the model. See each with `demur check --case ID`."
        yield finding("warning", "fails_in_every_run", message, fix, cases)


def _input_key(input: Json) -> str:
    """Hash an input whatever the order of its keys, which another harness may have sorted."""
    return fixture_id(json.dumps(input, sort_keys=True))


def _parsed_if_json(output: Json) -> Json:
    """Parse an output that is JSON in a string, as another harness may have saved it."""
    if isinstance(output, str):
        with suppress(InputError):
            return jsontext.loads(output)
    return output


def describe(result: AuditResult) -> Iterator[Block]:
    """Give each feature's figures, the runs' scores, the findings, and a closing line."""
    for feature in result["features"]:
        size = f"{count(feature['cases'], 'case')} on {count(feature['inputs'], 'input')}"
        yield Heading(f"{feature['feature'] or 'Cases'}: {size}, {count(feature['pins'], 'pin')}", level=1)
        yield Table(["cheat", "cases passed"], list(feature["cheats"].items()))
        yield Table(["shape", "cases"], list(feature["shapes"].items()))
    scores = [(run["run"], run["passed"], run["cases"]) for run in result["runs"]]
    yield Table(["run", "passed", "of"], scores)

    entries: dict[str, list[Entry]] = defaultdict(list)
    for found in result["findings"]:
        message = found["message"]
        if len(result["features"]) > 1 and found.get("feature"):
            message = f"{found['feature']}: {message}"
        facts = [("cases", join_names(found["cases"], _MAX_CASES_LISTED)), ("fix", found["fix"])]
        entries[found["severity"]].append(Entry(message, [fact for fact in facts if fact[1]]))
    yield from section("Unsound", *entries["unsound"])
    yield from section("Warnings", *entries["warning"])
    unsound = count(len(entries["unsound"]), "unsound finding")
    yield Paragraph(f"{unsound}, and {count(len(entries['warning']), 'warning')}.", tone="strong")
