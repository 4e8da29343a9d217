"""Finding the verdicts that no case guards.

A case guards a verdict if it asks for that verdict and is known to pass. A failing case guards nothing, so a
file of disagreements alone lets a change lose all that worked. For the kind fields, cases guard fields.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from demur.domain.case import Case
from demur.domain.checks import wanted_verdict
from demur.domain.kinds import OutputSpec
from demur.files.case_set import newest_cases
from demur.replay.baseline import Baseline
from demur.replay.results import ERROR, PASSED, CaseResult
from demur_cli.advice import shell_quote
from demur_cli.formatting import join_names
from demur_cli.output import one_line

_SUGGESTED_PINS = 5


class Unguarded(NamedTuple):
    """The verdicts, or the fields, of one feature that no case guards."""

    feature: str
    noun: str
    names: list[str]

    def sentence(self) -> str:
        """Say what is not guarded."""
        noun = self.noun
        if len(self.names) > 1:
            noun += "s"
        return one_line(f"No case guards the {noun} {join_names(self.names)}.")

    def command(self, domains: Sequence[str] = ()) -> str:
        """Write the command that adds guards, in the domain that was chosen if there is just one."""
        command = f"demur pin {shell_quote(self.feature)} --agreed {_SUGGESTED_PINS}"
        if len(domains) == 1 and domains[0]:
            command += f" --domain {shell_quote(domains[0])}"
        return command

    def advice(self, domains: Sequence[str], store_flags: str = "") -> str:
        """Say in one line what is not guarded, and how to guard it."""
        return f"{self.sentence()} Pin what works: {self.command(domains)}{store_flags}"


def guarded_by(case: Case) -> set[str]:
    """Return the verdicts, or the fields, that a case guards once it passes."""
    if case.kind != "fields":
        verdicts = map(wanted_verdict, case.checks)
        return {verdict for verdict in verdicts if verdict is not None}
    if case.is_pin and case.checks:
        return {field.name for field in case.spec.fields}  # a pin leaves out only what cannot be guarded
    return {check["name"] for check in case.checks if "name" in check}


def find_unguarded(feature: str, spec: OutputSpec, guarded: Collection[str]) -> Unguarded | None:
    """Find what a feature has beside the `guarded`. A text has neither verdicts nor fields to guard."""
    noun, names = "verdict", list(spec.verdicts)
    if spec.kind == "fields":
        noun, names = "field", [field.name for field in spec.fields]
    missing = [name for name in names if name not in guarded]
    if not missing:
        return None
    return Unguarded(feature, noun, missing)


def unguarded_in_replay(results: Sequence[CaseResult], baseline: Baseline | None) -> list[Unguarded]:
    """Find what is not guarded for each feature that came from a store. After an error, nobody can tell."""
    guarded: dict[str, set[str]] = {}  # by feature
    for result in results:
        case = result.case
        if result.outcome == ERROR:
            return []
        accepted = (baseline or {}).get(case.id)
        if case.is_pin or PASSED in (result.outcome, accepted):
            guarded.setdefault(case.feature, set()).update(guarded_by(case))

    found = []
    for feature, newest in newest_cases(result.case for result in results).items():
        unguarded = find_unguarded(feature, newest.spec, guarded.get(feature, ()))
        if feature and unguarded:
            found.append(unguarded)
    return found
