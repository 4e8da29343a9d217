"""How answers, reasons for asking and failures are put into words."""

from demur.domain.answers import AGREED, DEFERRED, Answer
from demur.domain.jsontext import JsonObject
from demur_cli.output import count
from demur_cli.review_ui.entry import Entry

_WHY = {
    "acted_otherwise": "acted otherwise",
    "near_line": "near the line",
    "spot_check": "spot check",
    "case": "in the case",
}
_UNREVIEWABLE = {"failed": "failed call", "invalid": "invalid output", "prose_only": "prose-only output"}


def why(entry: Entry) -> str:
    viewers = sum(report["count"] for report in entry.reports)
    if entry.why == "reported" and viewers:
        return f"reported by {viewers:,}"
    return _WHY.get(entry.why, entry.why)


def claim(entry: Entry, answer: Answer) -> str:
    """What an explicit answer or a report asserts."""
    if answer.answer == AGREED:
        return "leaving it unjudged was right" if entry.verdict is None else f"{entry.verdict} was right"
    if answer.before is not None:
        return f"it should have come before “{entry.selection.get(answer.before, answer.before)}”"
    return f"it should have been {answer.expected}"


def described(entry: Entry, answer: Answer) -> str:
    if answer.answer == DEFERRED:
        return DEFERRED
    remarks = ["the rule is at fault"] * (answer.fault == "rule") + ["a ruling"] * bool(answer.ruling)
    return claim(entry, answer) + (f" ({'; '.join(remarks)})" if remarks else "")


def direction(entry: Entry, answer: Answer) -> str:
    return "order" if answer.before is not None else f"{entry.verdict_name} → {answer.expected}"


def unreviewable(counts: JsonObject) -> str:
    """Such as "1 failed call and 2 invalid outputs". Empty if there is none."""
    parts = [count(counts[status], noun) for status, noun in _UNREVIEWABLE.items() if counts.get(status)]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def answers(writes: list[JsonObject]) -> str:
    """Such as "2 answers". The writes about one item count as one."""
    return count(len({(write["decision"], write["item"]) for write in writes}), "answer")
