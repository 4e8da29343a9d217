"""Findings that `check`, `audit` and `export` share: verdicts that no case guards, and unsound inputs.

A case guards a verdict if it asks for that verdict and is known to pass. A failing case guards nothing, so a
file of disagreements alone lets a change lose all that worked. Where there are fields, cases guard those.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict

from demur.domain.case import Case
from demur.domain.checks import wanted_verdict
from demur.domain.kinds import OutputSpec
from demur.domain.soundness import find_credentials, why_unsound
from demur.files.case_file import newest_cases
from demur.replay.gate import Gate
from demur.replay.results import ERROR, PASSED, CaseResult, Fixture
from demur_cli.formatting import count, join_names, shell_quote
from demur_cli.output import one_line

# Unsound means that the cases can be passed without a working feature, or cannot be passed at all.
Severity = Literal["unsound", "warning"]


class Finding(TypedDict):
    """One problem with the cases or the runs, and how to fix it, as `--json` prints it."""

    severity: Severity
    code: str  # docs/audit.md lists them
    message: str
    fix: str
    cases: list[str]
    feature: NotRequired[str]
    cheat: NotRequired[str]
    domain: NotRequired[str | None]  # in which the cheat passes, or None for all


def finding(severity: Severity, code: str, message: str, fix: str, cases: Iterable[Case] = ()) -> Finding:
    """Build a finding that names each of its cases once."""
    ids = list(dict.fromkeys(case.id for case in cases))
    return {"severity": severity, "code": code, "message": message, "fix": fix, "cases": ids}


def pin_command(feature: str, domain: str | None = None) -> str:
    """Write the command that pins a few agreed items of each verdict."""
    command = f"demur pin {shell_quote(feature or 'FEATURE')} --agreed 5"
    if domain:
        command += f" --domain {shell_quote(domain)}"
    return command


class Unguarded(NamedTuple):
    """The verdicts, or the fields, of one feature that no case guards."""

    feature: str
    noun: str
    names: list[str]

    def advice(self, domains: Sequence[str], store_flags: str = "") -> str:
        """Say in one line what is not guarded, and how to guard it in the domain that was chosen."""
        noun = self.noun if len(self.names) == 1 else f"{self.noun}s"
        command = pin_command(self.feature, domains[0] if len(domains) == 1 else None) + store_flags
        return one_line(f"No case guards the {noun} {join_names(self.names)}. Pin what works: {command}")


def guarded_by(case: Case) -> set[str]:
    """Return the verdicts, or the fields, that a case guards once it passes."""
    if not case.spec.fields:
        verdicts = map(wanted_verdict, case.checks)
        return {verdict for verdict in verdicts if verdict is not None}
    if case.is_pin and case.checks:
        return {field.name for field in case.spec.fields}  # a pin leaves out only what cannot be guarded
    return {check["name"] for check in case.checks if "name" in check}


def find_unguarded(feature: str, spec: OutputSpec, guarded: Collection[str]) -> Unguarded | None:
    """Find what a feature has beside the `guarded`. A text has neither verdicts nor fields to guard."""
    noun, names = "verdict", list(spec.verdicts)
    if spec.fields:
        noun, names = "field", [field.name for field in spec.fields]
    missing = [name for name in names if name not in guarded]
    if not missing:
        return None
    return Unguarded(feature, noun, missing)


def unguarded_in_replay(results: Sequence[CaseResult], gate: Gate) -> list[Unguarded]:
    """Find what is not guarded for each feature that came from a store. After an error, nobody can tell."""
    if any(result.outcome == ERROR for result in results):
        return []
    guarded: dict[str, set[str]] = defaultdict(set)  # by feature
    for result in results:
        accepted = gate.accepted(result.case)
        if result.case.is_pin or result.outcome == PASSED or (accepted and accepted.outcome == PASSED):
            guarded[result.case.feature] |= guarded_by(result.case)
    newest = newest_cases(result.case for result in results)
    found = [find_unguarded(name, case.spec, guarded[name]) for name, case in newest.items() if name]
    return list(filter(None, found))


def find_unsound_inputs(fixtures: Iterable[Fixture]) -> Iterator[Finding]:
    """Yield findings for the cases whose input cannot hold what the model saw, or holds a credential."""
    groups: dict[tuple[str, str, str], list[Case]] = defaultdict(list)
    for fixture in fixtures:
        if reason := why_unsound(fixture.input):
            groups["input_incomplete", reason, "Then review a new decision in its place."] += fixture.cases
        if paths := find_credentials(fixture.input):
            reason = f"The input holds a credential, at {one_line(join_names(paths))}."
            groups["credential", reason, "Revoke it, and delete the lines that hold it."] += fixture.cases
    for (code, reason, fix), cases in groups.items():
        message = f"{count(len(cases), 'case is', 'cases are')} unsound. {reason}"
        yield finding("unsound", code, message, fix, cases)
