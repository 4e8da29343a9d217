"""A finding, and the result of an audit. `demur audit --json` prints these fields, so they are public."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypedDict

from demur.domain.case import Case
from demur.domain.kinds import Kind
from demur_cli.advice import shell_quote

# Unsound means that the cases can be passed without a working feature, or cannot be passed at all.
Severity = Literal["unsound", "warning"]

# docs/audit.md says when each is found.
FindingCode = Literal[
    "cheat_passes",
    "cheat_nearly_passes",
    "recorded_passes",
    "contradiction",
    "outdated_check",
    "input_incomplete",
    "credential",
    "open_bound",
    "field_unguarded",
    "echo_passes",
    "silence_passes",
    "one_input",
    "shapes_missing",
    "fails_in_every_run",
    "identical_runs",
    "evaluator_differs",
]


class Score(TypedDict):
    """How many of some cases were passed."""

    passed: int
    cases: int


class CheatScore(Score):
    """How one cheat does on a feature's cases. The cases without a domain come under the empty name."""

    cheat: str
    domains: dict[str, Score]


class RunScore(Score):
    """How one run file does on the cases whose input it holds."""

    run: str


class ShapeCoverage(TypedDict):
    """The ids of the cases that have one shape of input."""

    covered: bool
    possible: bool  # whether the feature's inputs can have it
    detected: list[str]
    pinned: list[str]


class FeatureAudit(TypedDict):
    """The figures for one feature's cases."""

    feature: str
    kind: Kind
    cases: int
    inputs: int
    pins: int
    cheats: list[CheatScore]
    shapes: dict[str, ShapeCoverage]
    checks_prose: bool  # whether passing is only a floor under some prose


class SuggestedPin(TypedDict):
    """An item of a case's input that would stop a cheat, if it were pinned with its recorded verdict."""

    case: str
    item: str
    title: str
    verdict: str


class RepeatedFailure(TypedDict):
    """The way in which every run fails one case."""

    case: str
    title: str
    expected: str
    got: str


class FindingDetails(TypedDict, total=False):
    """The fields that only some findings have."""

    cheat: str  # for a cheat that passes or nearly passes, with `domain` and `pins`
    domain: str | None
    pins: list[SuggestedPin]
    shapes: list[str]  # for shapes_missing
    failures: list[RepeatedFailure]  # for fails_in_every_run


class ReportedFinding(FindingDetails):
    """One finding. `feature` is None for a finding about the run files."""

    severity: Severity
    code: FindingCode
    message: str
    fix: str
    cases: list[str]
    feature: str | None


class AuditResult(TypedDict):
    """All that an audit found. The unsound findings come first."""

    sound: bool
    cases: int
    findings: list[ReportedFinding]
    features: list[FeatureAudit]
    runs: list[RunScore]


@dataclass(frozen=True)
class Finding:
    """One problem with the cases or the runs, and how to fix it."""

    severity: Severity
    code: FindingCode
    message: str
    fix: str
    cases: Sequence[Case] = ()
    details: FindingDetails = field(default_factory=FindingDetails)

    def to_json(self, feature: str | None) -> ReportedFinding:
        """Return the finding as it is reported, naming each of its cases once."""
        case_ids = dict.fromkeys(case.id for case in self.cases)
        return {
            "severity": self.severity,
            "code": self.code,
            "message": self.message,
            "fix": self.fix,
            "cases": list(case_ids),
            **self.details,
            "feature": feature,
        }


def pin_command(feature: str, domain: str | None = None) -> str:
    """Write the command that pins a few agreed items of each verdict."""
    command = f"demur pin {shell_quote(feature or 'FEATURE')} --agreed 5"
    if domain:
        command += f" --domain {shell_quote(domain)}"
    return command


def how_to_pin(feature: str, domain: str | None = None) -> str:
    """Say how to add pins to a case file, as the end of a sentence."""
    return (
        f"press p on it in `demur review`, or let `{pin_command(feature, domain)}` choose. Then export again."
    )
