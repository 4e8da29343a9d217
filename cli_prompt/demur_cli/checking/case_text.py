"""Writing the parts of a case as text, in the same way wherever a case is shown."""

from demur.domain.case import Case
from demur.domain.checks import actual_text, expected_text
from demur_cli.output import one_line

_MAX_LINE_CHARS = 500


def expected_of(case: Case) -> str:
    """Describe what a case asks for."""
    return ", ".join(expected_text(check, case.items) for check in case.checks) or "a valid output"


def recorded_of(case: Case) -> str | None:
    """Describe what the recorded output had where the checks look, or return None if the case has none."""
    recorded = case.recorded
    if recorded is None:
        return None
    parsed = case.parse(recorded)
    if not case.checks and parsed.status == "ok":
        return parsed.prose or "a valid output"
    if not case.checks:
        return f"an output with the status {parsed.status}"
    distinct = dict.fromkeys(actual_text(check, parsed) for check in case.checks)
    return ", ".join(distinct)


def heading_of(case: Case) -> str:
    """Write the line that starts a case in a list: its id, and its domain if it has one."""
    heading = f"  {shorten(case.id)}"
    if case.domain:
        heading += f"  [{shorten(case.domain)}]"
    return heading


def labelled(label: str, text: str) -> str:
    """Write one of the lines under a case's heading."""
    return f"    {label:<9} {shorten(text)}"


def shorten(text: str) -> str:
    """Put text on one line, and cut it if it is very long."""
    text = one_line(text)
    if len(text) <= _MAX_LINE_CHARS:
        return text
    return text[: _MAX_LINE_CHARS - 1] + "…"
