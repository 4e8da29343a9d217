"""Finds the reasons to distrust a report's figures."""

from collections import defaultdict

from demur_cli.formatting import count, join_names
from demur_cli.report.results import GroupFigures, ReportWarning, WarningCode

# Each warning as it reads after the names of the domains in which it holds.
_DOMAIN_MESSAGES: dict[WarningCode, str] = {
    "never_asked": "no reviewer has been asked about any item.",
    "hidden_never_asked": "no reviewer was ever asked about a hidden item, so misses are unknown.",
    "shown_never_asked": "no reviewer was ever asked about a shown item.",
    "mostly_deferred": "most answers are deferred, so the figures rest on the few others.",
    "prose_only": "some decisions are prose only.",
}


def find_warnings(overall: GroupFigures, domains: dict[str, GroupFigures]) -> list[ReportWarning]:
    """List the warnings that hold overall, and then those that hold only in some domains."""
    warnings: list[ReportWarning] = []
    overall_messages = _messages(overall)
    for code, message in overall_messages.items():
        warnings.append({"code": code, "domains": [], "message": message})
    if "never_asked" in overall_messages:
        return warnings

    domains_by_code: dict[WarningCode, list[str]] = defaultdict(list)
    for name, domain in domains.items():
        for code in _messages(domain):
            if code not in overall_messages:
                domains_by_code[code].append(name)
    for code, names in domains_by_code.items():
        message = f"In {join_names(names)}: {_DOMAIN_MESSAGES[code]}"
        warnings.append({"code": code, "domains": names, "message": message})
    return warnings


def _messages(group: GroupFigures) -> dict[WarningCode, str]:
    """Return the message of each warning that holds for one group."""
    decisions, items, answers = group["decisions"], group["items"], group["answers"]
    shown = items["total"] - items["hidden"]
    messages: dict[WarningCode, str] = {}
    if items["total"] and not items["asked"]:
        messages["never_asked"] = (
            f"No reviewer was ever asked about any of the {count(items['total'], 'item')}, so having no "
            "disagreements says nothing. Run: demur review"
        )
    elif items["hidden"] and not items["hidden_asked"]:
        messages["hidden_never_asked"] = (
            f"No reviewer was ever asked about the {count(items['hidden'], 'hidden item')}, so nobody could "
            "say what the model missed. The queue asks about them: demur review"
        )
    elif shown and items["asked"] == items["hidden_asked"]:
        messages["shown_never_asked"] = (
            f"No reviewer was ever asked about the {count(shown, 'shown item')}, so nobody could say "
            "what was shown wrongly. Run: demur review"
        )
    if answers["deferred"] > answers["asked"] / 2:
        messages["mostly_deferred"] = (
            f"Most answers are deferred ({answers['deferred']:,} of {answers['asked']:,}), and a deferred "
            "answer says nothing about the model. Ask less with --limit, or run: demur review --deferred"
        )
    if decisions["prose_only"]:
        messages["prose_only"] = (
            f"The output is prose only in {decisions['prose_only']:,} of "
            f"{count(decisions['total'], 'decision')}, which nobody can review. "
            "Have the model return its verdicts or its selection beside the prose."
        )
    return messages
