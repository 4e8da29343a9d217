"""Finding cases that expect a verdict, a field or a choice that their feature no longer has."""

from collections.abc import Iterator, Sequence

from demur.domain.case import Case
from demur.domain.check_ops import Check
from demur.domain.checks import check_error
from demur.domain.jsontext import quote
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import FeatureInfo
from demur.files.case_set import newest_cases
from demur_cli.advice import shell_quote
from demur_cli.audit.findings import Finding
from demur_cli.formatting import count


def find_outdated_cases(cases: Sequence[Case], stored: FeatureInfo | None) -> Iterator[Finding]:
    """Yield a finding for each thing that one feature's cases expect, and that no output can give today.

    Today's feature is the store's, unless there is none or the file knows a newer version.
    """
    feature = cases[0].feature
    newest = newest_cases(cases).get(feature)
    newest_version = 0
    if newest is not None:
        newest_version = newest.rule_version or 0

    if stored is not None and stored["version"] >= newest_version:
        today = OutputSpec.from_json(stored)
        source = f"rule version {stored['version']} in the store"
    elif newest is not None:
        today = newest.spec
        source = f"rule version {newest_version}, the newest in the file,"
        # A case that was written later may be an old decision, corrected to a verdict that is newer still.
        earlier = cases[: cases.index(newest)]
        cases = [case for case in earlier if case.rule_version is not None]
    else:
        return

    cases_by_lack: dict[str, dict[str, Case]] = {}
    for case in cases:
        for check in case.checks:
            if check_error(check, today, case.items):
                cases_by_lack.setdefault(_what_is_lacking(check, today), {})[case.id] = case
    for lacking, outdated in cases_by_lack.items():
        fix = "Look at each with `demur review --case ID`, change or retract its answer, and export again."
        if today.kind == "verdict":
            command = f"demur feature {shell_quote(feature or 'FEATURE')} --rename OLD=NEW"
            fix += f" If a verdict was renamed or merged, run `{command}` instead."
        message = (
            f"{count(len(outdated), 'case needs', 'cases need')} {lacking}, which {source} does not have."
        )
        yield Finding("unsound", "outdated_check", message, fix, list(outdated.values()))


def _what_is_lacking(check: Check, today: OutputSpec) -> str:
    """Name what a check that cannot be run on today's feature asks for."""
    if "name" in check and today.field(check["name"]) is None:
        return f"the field {quote(check['name'])}"
    if "name" in check:
        return f"the value {quote(check.get('value', check.get('is')))} of {quote(check['name'])}"
    if "is" in check and check["is"] not in today.verdicts:
        return f"the verdict {quote(check['is'])}"
    return f"the op {quote(check['op'])}"
