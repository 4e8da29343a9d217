"""A finding about some cases, which `demur audit` and `demur check` both report."""

from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

from demur.domain.case import Case
from demur_cli.advice import shell_quote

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
