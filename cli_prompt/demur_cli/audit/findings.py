"""A finding, as each part of the audit makes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from demur.domain.case import Case
from demur_cli.advice import shell_quote
from demur_cli.audit.result import FindingCode, FindingDetails, ReportedFinding, Severity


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


def how_to_pin(feature: str) -> str:
    """Say how to add pins to a case file, as the end of a sentence."""
    command = f"demur pin {shell_quote(feature or 'FEATURE')}"
    return (
        f"press p on it in `demur review`, or agree with it and run `{command} DECISION`. "
        f"`{command} --agreed 5` chooses some for you. Then export again."
    )
